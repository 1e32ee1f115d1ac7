//! A copy seen as a stack of matrices, whose rows and columns may each span several axes.

use std::mem::MaybeUninit;
use std::ops::Range;

use devmath_hal::{Axis, Location, Transpose};

use super::axes::{Axes, PerAxis, in_bytes};
use super::lines::{LINE, PAGE};
use super::table::Table;
use super::tiling::{
    Alignment, COLLIDING_ROW_CELLS, COLLIDING_STRIDE, LEAST_STAGED_BYTES, LineTuning, MAX_CELL_BYTES,
    MIN_CELLS, RUN_BYTES, Route, Tiling, chain_length,
};
use crate::memory::pointer;
use crate::simd::bytes::{Core, LANE};

/// Matrices of cells, each row contiguous in the destination and each column in the source.
///
/// Short axes are joined to make both long.
pub struct Matrix {
    dst: Location,
    src: Location,
    /// The bytes of an element, or of a whole axis that is contiguous on both sides.
    pub cell: usize,
    /// The axes that number the rows, along which the source is contiguous.
    pub rows: Axes,
    /// The axes that number the columns, along which the destination is contiguous.
    pub columns: Axes,
    planes: Axes,
    pub tiling: Tiling,
    /// Whether it is for Zen, and a tile's columns are so short that several of them lie end to end in a page. The hardware then
    /// prefetches none of them, unless they are asked for in that order.
    pub columns_adjoin: bool,
}

/// A part of one matrix.
pub struct Tile {
    /// The matrix's first cell in the destination.
    pub dst: *mut u8,
    /// The matrix's first cell in the source.
    pub src: *const u8,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// What a copy is cut up for.
#[derive(Clone, Copy, Debug)]
pub enum Plan {
    Cached,
    Streamed,
    /// Streamed, by a route that needs whole lines if one suits.
    InLines(LineTuning),
}

impl Plan {
    /// The one that it streams whole lines on.
    pub fn core(self) -> Option<Core> {
        if let Self::InLines(LineTuning { core, .. }) = self { Some(core) } else { None }
    }

    pub fn is_for_zen(self) -> bool {
        self.core().is_some_and(Core::is_zen)
    }
}

impl Matrix {
    /// Gives `None` if a side has no contiguous axis, the matrices would be tiny, or the cells are long.
    pub fn new(transpose: &Transpose, plan: Plan) -> Option<Self> {
        // An axis that continues both sides serves both if the rows take it and can be chained.
        let is_streamed = !matches!(plan, Plan::Cached);
        let chaining = Self::joined(transpose, plan, |cell, rows, columns| {
            rows <= columns || is_streamed && chain_length(cell, rows, columns).is_some()
        });
        if !matches!(plan, Plan::InLines(_)) || chaining.as_ref().is_some_and(|matrix| !matrix.is_awkward()) {
            return chaining;
        }
        // Where that leaves short runs, the columns may take it instead: the routes for whole lines need only a line of each.
        let takes_lines = |matrix: &Self| {
            matches!(matrix.tiling.route, Route::Carried(_) | Route::Piped { .. } | Route::Shelved { .. })
        };
        Self::joined(transpose, plan, |cell, rows, _| rows * cell < LINE).filter(takes_lines).or(chaining)
    }

    /// `rows_take` decides on an axis that continues both sides, from the cell and the numbers of rows and columns so far.
    fn joined(
        transpose: &Transpose,
        plan: Plan,
        rows_take: impl Fn(usize, usize, usize) -> bool,
    ) -> Option<Self> {
        if transpose.element_count() < MIN_CELLS {
            return None;
        }
        let (mut dst, mut src, mut cell) = (transpose.dst, transpose.src, transpose.element_size());
        let mut rest = PerAxis::from_iter(in_bytes(transpose));
        // Takes an axis out of `rest`, to be walked in the direction in which its `stride` is positive.
        let mut claim = |rest: &mut PerAxis<Axis>, index: usize, stride: fn(&Axis) -> isize| {
            let axis = rest.remove(index);
            if stride(&axis) >= 0 {
                return axis;
            }
            let last = axis.extent as isize - 1;
            dst.offset = dst.offset.wrapping_add_signed(last * axis.dst_stride);
            src.offset = src.offset.wrapping_add_signed(last * axis.src_stride);
            Axis { extent: axis.extent, dst_stride: -axis.dst_stride, src_stride: -axis.src_stride }
        };

        if rest[0].dst_stride == rest[0].src_stride && rest[0].dst_stride.unsigned_abs() == cell {
            cell *= claim(&mut rest, 0, |axis| axis.dst_stride).extent;
            if cell > if matches!(plan, Plan::Cached) { LANE } else { MAX_CELL_BYTES } {
                return None;
            }
        }
        let (mut rows, mut columns) = (Axes::new(), Axes::new());
        loop {
            let down = rest.iter().position(|axis| axis.src_stride.unsigned_abs() == rows.len() * cell);
            let along = rest.iter().position(|axis| axis.dst_stride.unsigned_abs() == columns.len() * cell);
            let is_contested = down == along && columns.len() > 1;
            let rows_first = if is_contested {
                rows_take(cell, rows.len(), columns.len())
            } else {
                rows.len() <= columns.len()
            };
            match (down, along) {
                (Some(index), _) if rows_first || along.is_none() => {
                    rows.push(claim(&mut rest, index, |axis| axis.src_stride));
                }
                (_, Some(index)) => columns.push(claim(&mut rest, index, |axis| axis.dst_stride)),
                _ => break,
            }
        }
        let planes = Axes::from_iter(rest);

        let (first, outer) = (pointer::<u8>(dst).addr(), rows.as_slice().iter().chain(planes.as_slice()));
        let steps = outer.fold(0, |bits, axis| bits | axis.dst_stride.unsigned_abs());
        let is_for_zen = plan.is_for_zen();
        let alignment = Alignment {
            phase: steps.is_multiple_of(LINE).then_some(first % LINE),
            is_whole_words: (first | steps).is_multiple_of(4),
            columns_collide: columns
                .as_slice()
                .first()
                .is_some_and(|axis| axis.src_stride % COLLIDING_STRIDE == 0),
            rows_collide: is_for_zen
                && cell < LANE
                && rows
                    .as_slice()
                    .first()
                    .is_some_and(|axis| axis.dst_stride % (COLLIDING_ROW_CELLS * cell) as isize == 0),
        };
        let streamed = || Tiling::streamed(cell, &rows, columns.len(), alignment);
        let tiling = match plan {
            Plan::Cached => Tiling::cached(cell, rows.len(), columns.len()),
            Plan::Streamed => streamed(),
            Plan::InLines(LineTuning { tile_bytes, .. }) if is_for_zen => {
                Tiling::on_zen(cell, &rows, &columns, alignment, tile_bytes).or_else(streamed)
            }
            Plan::InLines(LineTuning { tile_bytes, .. }) => {
                Tiling::piped(cell, &rows, columns.len(), alignment, tile_bytes).or_else(streamed)
            }
        }?;
        let column = rows.len() * cell;
        let columns_adjoin = is_for_zen
            && rows.len() <= tiling.rows
            && column < PAGE
            && columns.fastest().src_stride == column as isize;
        Some(Self { dst, src, cell, rows, columns, planes, tiling, columns_adjoin })
    }

    /// Whether its cells suit no vector, or a side is so short that its tables cost more than its cells.
    pub fn is_awkward(&self) -> bool {
        let Tiling { route, columns, .. } = self.tiling;
        let (least_column, written_run) = match route {
            Route::Carried(_)
            | Route::Direct
            | Route::Moved
            | Route::Piped { .. }
            | Route::Shelved { .. } => return false,
            Route::Cached => (2 * LANE, usize::MAX),
            Route::Staged(_) if self.rows.len() * self.columns.len() * self.cell < LEAST_STAGED_BYTES => {
                return true;
            }
            // Each row of a chain would be padded to a lane.
            Route::Staged(strips) if strips.chains > 1 && columns * self.cell < LANE => return true,
            Route::Staged(strips) => {
                (LINE, strips.links.min(strips.rows / strips.chains) * columns * self.cell)
            }
        };
        // Narrow cells take long to turn in boxes too.
        let least_run = if self.cell < 4 { 3 * LINE } else { RUN_BYTES };
        match self.cell {
            1 | 2 | 4 | 8 => self.rows.len() * self.cell < least_column || written_run < least_run,
            cell => cell < 2 * LINE,
        }
    }

    /// Whether its rows or its columns fill half of a lane at most.
    pub fn has_hollow_lanes(&self) -> bool {
        2 * self.rows.len().min(self.columns.len()) * self.cell <= LANE
    }

    /// Whether it is piped or shelved, and a quarter of the turning is in vain, where the last strip overlaps.
    pub fn has_hollow_strips(&self) -> bool {
        let column = self.rows.len() * self.cell;
        matches!(self.tiling.route, Route::Piped { .. } | Route::Shelved { .. })
            && 4 * column <= 3 * column.next_multiple_of(LINE)
    }

    pub fn tile_count(&self) -> usize {
        let (across, down) = self.tiles_in_plane();
        across * down * self.planes.len()
    }

    fn tiles_in_plane(&self) -> (usize, usize) {
        let Tiling { rows, columns, shift, .. } = self.tiling;
        ((shift + self.columns.len()).div_ceil(columns), self.rows.len().div_ceil(rows))
    }

    /// Where each row of a tile starts in the destination.
    pub fn list_rows<'a>(&self, tile: &Tile, room: &'a mut [MaybeUninit<*mut u8>]) -> &'a [*mut u8] {
        let left = tile.dst.wrapping_add(tile.columns.start * self.cell);
        let mut rows = Table::new(room);
        self.rows.for_each(tile.rows.start, tile.rows.len(), |dst, _| rows.push(left.wrapping_offset(dst)));
        rows.finish()
    }

    /// Where each column of a tile starts in the source.
    pub fn list_columns<'a>(&self, tile: &Tile, room: &'a mut [MaybeUninit<*const u8>]) -> &'a [*const u8] {
        let top = tile.src.wrapping_add(tile.rows.start * self.cell);
        let mut columns = Table::new(room);
        self.columns.for_each(tile.columns.start, tile.columns.len(), |_, src| {
            columns.push(top.wrapping_offset(src))
        });
        columns.finish()
    }

    /// The same, for as many columns as there is room. The first stands in for those that a narrow tile lacks.
    #[inline(always)]
    pub fn list_padded_columns<'a>(
        &self,
        tile: &Tile,
        room: &'a mut [MaybeUninit<*const u8>],
    ) -> &'a [*const u8] {
        let first = self.list_columns(tile, room)[0];
        room[tile.columns.len()..].fill(MaybeUninit::new(first));
        // SAFETY: the columns and the padding fill it.
        unsafe { room.assume_init_ref() }
    }

    /// Successive tiles go down the columns, so that reading goes on where it stopped. Moved, piped and shelved ones go along the rows.
    pub fn tile(&self, index: usize) -> Tile {
        let (Tiling { rows, columns, shift, route }, (across, down)) = (&self.tiling, self.tiles_in_plane());
        let (dst, src) = self.planes.offsets(index / (across * down));
        let (top, left) = match route {
            Route::Moved | Route::Piped { .. } | Route::Shelved { .. } => {
                (index / across % down * rows, index % across * columns)
            }
            _ => (index % down * rows, index / down % across * columns),
        };
        Tile {
            dst: pointer::<u8>(self.dst).wrapping_offset(dst),
            src: pointer::<u8>(self.src).wrapping_offset(src),
            rows: top..self.rows.len().min(top + rows),
            columns: left.saturating_sub(*shift)..self.columns.len().min(left + columns - shift),
        }
    }
}
