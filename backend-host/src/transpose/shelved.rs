//! Streams the tiles of a [`Matrix`] over a shelf in the second cache, so that the source is read in a few long runs and a row
//! gets several lines at a time.
//!
//! A pass follows one band of a tile's columns from top to bottom. Each of its steps turns a strip, which is a line of each column,
//! into a block on the shelf. A block has a slot for each pass, and the next tile's pass takes the rows in that slot from the blocks
//! of all bands, and writes them.
//!
//! A step puts its block in the slots that it has just emptied, since a store that missed the first cache would hold up the
//! streaming ones. So passes and slots change places on the shelf with every tile.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::cached;
use super::lines::{self, LINE};
use super::matrix::{Matrix, Tile};
use super::span::{Span, write_edge, write_shifted};
use super::tiling::{CACHED_EDGE, MAX_TALL_ROWS, shelved_band};
use super::turn::{load_turned, turn_lanes, written_out};
use crate::compiled::Aligned;
use crate::lookahead::prefetch;
use crate::room;
use crate::simd::bytes::{LANE, LINE_LANES, Vector};

/// The steps by which the prefetches run ahead.
const LEAD: usize = 6;

/// The rows by which those of the carries do.
const CARRIES_AHEAD: usize = 16;

/// The most columns of a tile.
const WIDEST: usize = 4 * LINE;
const _: () = assert!(WIDEST <= CACHED_EDGE);

/// # Safety
/// The matrix is of a valid transpose and takes the shelved route, the CPU has `V`, and `tiles` lie below the matrix's count. The
/// thread then calls [`crate::streaming::fence`].
#[inline(never)]
pub unsafe fn copy<V: Vector>(matrix: &Matrix, is_ragged: bool, tiles: Range<usize>) {
    assert_eq!(V::BYTES, 2 * LANE);
    if tiles.is_empty() {
        return;
    }
    let (cell, rows) = (matrix.cell, matrix.tiling.rows);
    let (block, passes) = (shelved_band(cell) * LINE, matrix.tiling.columns / shelved_band(cell));
    // An odd number of blocks spreads the slots that a step takes over the first cache's sets.
    let pitch = ((rows * cell / LINE) | 1) * block;
    let lines = passes * pitch / LINE + if is_ragged { rows } else { 0 };
    let Ok(mut room) = room::reserved::<Aligned<[u8; LINE]>>(lines) else {
        // SAFETY: the caller promises it all.
        return unsafe { copy_without_room::<V>(matrix, tiles) };
    };
    let shelf = Shelf { start: room.as_mut_ptr().cast(), to_pass: pitch, to_slot: block / passes };
    let carries = shelf.start.wrapping_add(passes * pitch).cast();
    macro_rules! with_cell {
        ($cell:literal, $lines:literal) => {
            V::enabled(
                #[inline(always)]
                || copy_cells::<V, $cell, { LANE / $cell }, $lines>(matrix, is_ragged, shelf, carries, tiles),
            )
        };
    }
    // SAFETY: the caller promises it all, the room has the shelf and the carries, and the route has only these sizes.
    unsafe {
        match (cell, matrix.tiling.columns * cell / LINE) {
            (1, 1) => with_cell!(1, 1),
            (1, 2) => with_cell!(1, 2),
            (1, _) => with_cell!(1, 4),
            (2, 2) => with_cell!(2, 2),
            (2, _) => with_cell!(2, 4),
            (4, 4) => with_cell!(4, 4),
            (4, _) => with_cell!(4, 8),
            (8, _) => with_cell!(8, 8),
            _ => with_cell!(16, 8),
        }
    }
}

/// A copy never fails, so where memory has run out it takes ordinary stores.
///
/// # Safety
/// As for [`copy`].
pub unsafe fn copy_without_room<V: Vector>(matrix: &Matrix, tiles: Range<usize>) {
    let parts = |Tile { dst, src, rows, columns }| {
        let end = rows.end;
        rows.step_by(CACHED_EDGE).map(move |top| Tile {
            dst,
            src,
            rows: top..end.min(top + CACHED_EDGE),
            columns: columns.clone(),
        })
    };
    // SAFETY: the parts cover the tiles and are as wide, which is no wider than a cached one.
    unsafe { cached::copy::<V>(matrix, &mut tiles.flat_map(|index| parts(matrix.tile(index)))) }
}

/// # Safety
/// As for [`copy`], `N` cells of `CELL` bytes fill a lane, and a whole tile is `LINES` lines wide. There is at least one tile. The
/// shelf has room for one, and if `is_ragged` there is a carry for each of its rows.
#[inline(always)]
unsafe fn copy_cells<V: Vector, const CELL: usize, const N: usize, const LINES: usize>(
    matrix: &Matrix,
    is_ragged: bool,
    mut shelf: Shelf,
    carries: *mut V::Line,
    tiles: Range<usize>,
) {
    let (band, passes) = (Sizes::<CELL, LINES>::BAND, Sizes::<CELL, LINES>::PASSES);
    assert_eq!(matrix.tiling.columns, band * passes);
    let mut row_room = [MaybeUninit::uninit(); MAX_TALL_ROWS];
    // The columns of the tile that arrives, and then those of the next.
    let mut column_room = [MaybeUninit::uninit(); 2 * WIDEST];
    let (mut rows, mut span) = (&[][..], Span::default());
    let mut next = matrix.tile(tiles.start);
    matrix.list_padded_columns(&next, &mut column_room[band * passes..][..band * passes]);
    // In the first round no tile leaves, and in the last none arrives.
    for index in tiles.start..=tiles.end {
        let tile = std::mem::replace(&mut next, matrix.tile((index + 1).min(tiles.end - 1)));
        column_room.copy_within(band * passes..2 * band * passes, 0);
        matrix.list_padded_columns(&next, &mut column_room[band * passes..][..band * passes]);
        // SAFETY: both lists have been padded to a tile's width.
        let columns = unsafe { column_room[..2 * band * passes].assume_init_ref() };
        let (height, arriving) =
            (tile.rows.len() * CELL, Span::of([&tile, &next], index, &tiles, CELL, is_ragged));
        // A row is read from the shelf in whole lines, so padding fills the last.
        let padded = tile.columns.len().next_multiple_of(band.max(LINE / CELL));
        let mut ahead = Ahead::<CELL>::new(&columns[..padded], &columns[band * passes..], height);
        let strips = height.max(rows.len() * CELL).div_ceil(LINE);
        for (pass, columns) in columns.chunks_exact(band).take(passes).enumerate() {
            let height = if index < tiles.end && pass * band < padded { height } else { 0 };
            let leaving = Leaving {
                rows,
                span,
                pass,
                carries: carries.wrapping_add(pass * matrix.tiling.rows / passes),
            };
            for strip in 0..strips {
                // SAFETY: the slots hold the rows that the round before has turned, and are free once those are written. The
                // matrix's columns have a line at least, so a last strip that overlaps the one before lies in them.
                unsafe {
                    let slots = shelf.slots::<CELL, LINES>(pass, strip);
                    leaving.write::<CELL, N, LINES>(
                        slots,
                        strip,
                        #[inline(always)]
                        |row| ahead.fetch(row, Sizes::<CELL, LINES>::SLOT_ROWS),
                    );
                    if strip * LINE < height {
                        let down = height.min((strip + 1) * LINE) as isize - LINE as isize;
                        slots.fill::<V, N>(columns, down);
                        ahead.advance();
                    }
                }
            }
        }
        (shelf.to_pass, shelf.to_slot, span) = (shelf.to_slot, shelf.to_pass, arriving);
        if span.is_first {
            rows = matrix.list_rows(&Tile { columns: 0..0, ..tile }, &mut row_room);
        }
    }
}

/// The sizes that follow from a cell's.
struct Sizes<const CELL: usize, const LINES: usize>;

impl<const CELL: usize, const LINES: usize> Sizes<CELL, LINES> {
    const BAND: usize = shelved_band(CELL);
    const PASSES: usize = LINES * LINE / Self::PIECE;
    /// The bytes that a band has of a row.
    const PIECE: usize = Self::BAND * CELL;
    const STRIP_ROWS: usize = LINE / CELL;
    const SLOT_ROWS: usize = Self::STRIP_ROWS / Self::PASSES;
}

#[derive(Clone, Copy)]
struct Shelf {
    start: *mut u8,
    /// The bytes from a step's slots to those of the next pass, and from one of its slots to the next.
    to_pass: usize,
    to_slot: usize,
}

impl Shelf {
    #[inline(always)]
    fn slots<const CELL: usize, const LINES: usize>(self, pass: usize, strip: usize) -> Slots<CELL, LINES> {
        let first = self.start.wrapping_add(pass * self.to_pass + strip * Sizes::<CELL, LINES>::BAND * LINE);
        Slots { first, apart: self.to_slot }
    }
}

/// The slots of one step. It finds a band's piece of its own rows in each, and leaves its own band's piece of a pass's rows there.
#[derive(Clone, Copy)]
struct Slots<const CELL: usize, const LINES: usize> {
    first: *mut u8,
    apart: usize,
}

impl<const CELL: usize, const LINES: usize> Slots<CELL, LINES> {
    /// Where a slot has one of its pieces.
    #[inline(always)]
    fn piece(self, slot: usize, number: usize) -> *mut u8 {
        self.first.wrapping_add(slot * self.apart + number * Sizes::<CELL, LINES>::PIECE)
    }

    /// The row of a strip that has this place in its block. Where a piece is a lane, the two rows of a vector stay together.
    #[inline(always)]
    fn row<const N: usize>(place: usize) -> usize {
        if Sizes::<CELL, LINES>::PIECE > LANE {
            place
        } else {
            place - place % (2 * N) + place / 2 % N + place % 2 * N
        }
    }

    /// Turns a strip into the slots.
    ///
    /// # Safety
    /// The CPU has `V`, which is two lanes, and `N` cells fill a lane. Each of a band's columns has a line so far `down`, and the slots
    /// can be written.
    #[inline(always)]
    unsafe fn fill<V: Vector, const N: usize>(self, columns: &[*const u8], down: isize) {
        let rows = Sizes::<CELL, LINES>::SLOT_ROWS;
        let piece = |place: usize| self.piece(place / rows, place % rows);
        // SAFETY: the loads lie in those lines, and the stores in the block's pieces.
        unsafe {
            let column = |column: usize, at: usize| columns.get_unchecked(column).offset(down).add(at);
            written_out!(@ half, if Sizes::<CELL, LINES>::PIECE == LANE { 2 } else { 0 }, {
                let turned = turn_lanes::<V, CELL, N, true>(
                    #[inline(always)]
                    |number| V::load(column(number, half * V::BYTES)),
                );
                written_out!(row < N => turned[row].store(piece(2 * (half * N + row))));
            }, 0 1);
            written_out!(@ part, Sizes::<CELL, LINES>::PIECE / V::BYTES, written_out!(@ lane, LINE_LANES, {
                let turned = load_turned::<V, CELL, N, true>(
                    #[inline(always)]
                    |number| column(part * V::BYTES / CELL + number, lane * LANE),
                );
                written_out!(@ row, N, turned[row].store(piece(lane * N + row).add(part * V::BYTES)), 0 1 2 3);
            }, 0 1 2 3), 0 1 2 3);
        }
    }

    /// A line of one of the step's rows.
    ///
    /// # Safety
    /// The CPU has `L`, which is a line, and the bands of that line have been turned.
    #[inline(always)]
    unsafe fn line<L: Vector>(self, number: usize, line: usize) -> L {
        let piece = Sizes::<CELL, LINES>::PIECE;
        // SAFETY: each lane lies in a piece of the row.
        unsafe {
            L::gather(
                #[inline(always)]
                |lane| {
                    let at = line * LINE + lane * LANE;
                    self.piece(at / piece, number).add(at % piece)
                },
            )
        }
    }
}

/// A pass over the tile that is on the shelf.
struct Leaving<'a, L> {
    /// Where each row starts in its matrix.
    rows: &'a [*mut u8],
    span: Span,
    pass: usize,
    /// One for each row of the pass.
    carries: *mut L,
}

impl<L: Vector> Leaving<'_, L> {
    /// Writes the rows of a step, if the tile has them, and calls `before` with the number of each.
    ///
    /// # Safety
    /// As for [`write_edge`] with each of those rows, and the slots hold them, in whole lines.
    #[inline(always)]
    unsafe fn write<const CELL: usize, const N: usize, const LINES: usize>(
        &self,
        slots: Slots<CELL, LINES>,
        strip: usize,
        before: impl Fn(usize),
    ) {
        let (&Self { rows, span, pass, carries }, count) = (self, Sizes::<CELL, LINES>::SLOT_ROWS);
        let (strip_rows, row) = (Sizes::<CELL, LINES>::STRIP_ROWS, Slots::<CELL, LINES>::row::<N>);
        let (top, first, carries) =
            (strip * strip_rows, row(pass * count), carries.wrapping_add(strip * count));
        // A last strip begins with rows that the one before has had.
        let overlap = (top + strip_rows).saturating_sub(rows.len());
        macro_rules! each_row {
            ($number:ident, $dst:ident => $body:expr) => {
                written_out!($number < Sizes::<CELL, LINES>::SLOT_ROWS => {
                    before($number);
                    let $dst = rows.get_unchecked(top + first + row($number)).add(span.start);
                    $body
                })
            };
        }
        // SAFETY: each row lies in the tile, and only lines that the span has are read.
        unsafe {
            if overlap > 0 || !span.is_plain(LINES) {
                for number in 0..count {
                    before(number);
                    if let Some(in_strip) = (first + row(number)).checked_sub(overlap) {
                        let (soon, last) = (top + in_strip + LEAD * strip_rows, (span.bytes - 1) / LINE);
                        span.prefetch_ends(rows.get(soon..=soon).unwrap_or_default());
                        write_edge::<L, CELL, LINES>(
                            rows[top + in_strip].add(span.start),
                            #[inline(always)]
                            |line| slots.line(number, line.min(last)),
                            carries.wrapping_add(number),
                            span,
                        );
                    }
                }
            } else if span.is_ragged {
                each_row!(number, dst => {
                    prefetch(carries.add(number).addr() + CARRIES_AHEAD * LINE);
                    write_shifted::<L, CELL, LINES>(dst, #[inline(always)] |line| slots.line(number, line), carries.add(number));
                });
            } else {
                each_row!(number, dst => {
                    written_out!(line < LINES => slots.line::<L>(number, line).stream(dst.add(line * LINE)));
                });
            }
        }
    }
}

/// The step that is prefetched.
struct Ahead<'a, const CELL: usize> {
    /// Its band, and those that follow in its tile.
    columns: &'a [*const u8],
    next_tile: &'a [*const u8],
    down: usize,
    height: usize,
}

impl<'a, const CELL: usize> Ahead<'a, CELL> {
    const BAND: usize = shelved_band(CELL);

    /// For the first step of a tile whose `columns` are whole bands.
    #[inline(always)]
    fn new(columns: &'a [*const u8], next_tile: &'a [*const u8], height: usize) -> Self {
        let mut ahead = Self { columns, next_tile, down: 0, height };
        (0..LEAD.min(columns.len() / Self::BAND * height.div_ceil(LINE))).for_each(|_| ahead.advance());
        ahead
    }

    /// Prefetches one of so many `shares` of the strip. The CPU would drop some if they all came at once.
    #[inline(always)]
    fn fetch(&self, share: usize, shares: usize) {
        let (each, last) = (Self::BAND / shares, self.height.min(self.down + LINE) - 1);
        let columns = &self.columns[..Self::BAND][share * each..][..each];
        columns.iter().for_each(|column| lines::prefetch(column.wrapping_add(last)));
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.down += LINE;
        if self.down >= self.height {
            let rest = &self.columns[Self::BAND..];
            (self.columns, self.down) = (if rest.is_empty() { self.next_tile } else { rest }, 0);
            // A column that starts inside a line has one more than its strips end in.
            self.columns[..Self::BAND].iter().for_each(|&column| lines::prefetch_if_ragged(column));
        }
    }
}
