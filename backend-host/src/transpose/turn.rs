//! Turns the columns of a strip into rows, in vector registers where the cells fit them.

use super::lines::{self, LINE, Lookahead};
use super::tiling::crowding_stride;
use crate::simd::bytes::{LANE, Vector};

/// Runs a body for each index below a constant of up to 16. The compiler would leave such a long loop rolled, and its
/// vectors in memory.
macro_rules! written_out {
    ($index:ident < $count:expr => $body:expr) => {
        written_out!(@ $index, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@ $index:ident, $count:expr, $body:expr, $($value:literal)*) => {
        $(if const { $value < $count } {
            let $index: usize = $value;
            $body;
        })*
    };
}
pub(super) use written_out;

/// A few rows of a tile, on their way from the source.
#[derive(Clone, Copy)]
pub struct Strip<'a> {
    /// Where each column of the tile starts in the source.
    pub columns: &'a [*const u8],
    /// The bytes from there to the strip's first row.
    pub skipped: usize,
    /// Where each row of the strip goes.
    pub rows: &'a [*mut u8],
}

impl Strip<'_> {
    /// # Safety
    /// The CPU has `V`, and the columns and rows hold the strip's cells. If `PADDED`, each row is
    /// followed by a lane of bytes that are spare or belong to later rows.
    #[inline(always)]
    pub unsafe fn turn<V: Vector, const PADDED: bool>(&self, cell: usize, ahead: &mut Lookahead<'_>) {
        // SAFETY: the CPU has `V`, the strip holds its cells, and each arm's cells fill a lane.
        unsafe {
            match cell {
                1 => self.turn_cells::<V, PADDED, 1, 16>(ahead),
                2 => self.turn_cells::<V, PADDED, 2, 8>(ahead),
                4 => self.turn_cells::<V, PADDED, 4, 4>(ahead),
                8 => self.turn_cells::<V, PADDED, 8, 2>(ahead),
                16 => self.turn_cells::<V, PADDED, 16, 1>(ahead),
                _ => self.move_cells::<V>(cell, ahead),
            }
        }
    }

    /// # Safety
    /// As for [`turn`](Self::turn), and `N` cells of `CELL` bytes fill a lane.
    #[inline(always)]
    unsafe fn turn_cells<V: Vector, const PADDED: bool, const CELL: usize, const N: usize>(
        &self,
        ahead: &mut Lookahead<'_>,
    ) {
        // SAFETY: the CPU has `V`, and each branch has the rows, the columns or the padding that it needs.
        unsafe {
            if self.rows.len() < N || !PADDED && self.columns.len() < N {
                self.move_cells::<V>(CELL, ahead);
            } else if const { N >= 4 && V::BYTES > LANE }
                && self.is_tall::<V>(CELL)
                && self.columns.len() >= N
            {
                self.turn_tall_blocks::<V, CELL, N>(ahead);
            } else if self.columns.len() * CELL >= V::BYTES {
                self.turn_blocks::<V, CELL, N>(ahead);
            } else if self.columns.len() >= N {
                self.turn_blocks::<V::Narrow, CELL, N>(ahead);
            } else {
                // The first column stands in for the missing ones. Later rows overwrite what it leaves.
                let mut columns = [self.columns[0]; N];
                columns[..self.columns.len()].copy_from_slice(self.columns);
                Strip { columns: &columns, ..*self }.turn_blocks::<V::Narrow, CELL, N>(ahead);
            }
        }
    }

    /// Covers the strip with blocks of `N` rows that are one vector long. At a ragged edge the last block
    /// overlaps the one before, so that none reads past the strip.
    ///
    /// # Safety
    /// As for [`turn_cells`](Self::turn_cells), and the strip has room for a block.
    #[inline(always)]
    unsafe fn turn_blocks<V: Vector, const CELL: usize, const N: usize>(&self, ahead: &mut Lookahead<'_>) {
        let (Self { columns, skipped, rows }, width) = (*self, V::BYTES / CELL);
        for column in 0..columns.len().div_ceil(width) {
            let column = (column * width).min(columns.len() - width);
            let columns = &columns[column..][..width];
            for row in 0..rows.len().div_ceil(N) {
                let row = (row * N).min(rows.len() - N);
                // SAFETY: the CPU has `V`, and the block lies in the strip.
                unsafe {
                    let rows = rows.get_unchecked(row..row + N);
                    turn_lanes_to::<V, CELL, N, false>(
                        gathering::<V, N>(|column| columns[column].add(skipped + row * CELL)),
                        #[inline(always)]
                        |index, turned| turned.store(rows[index].add(column * CELL)),
                    );
                }
                // Small blocks are too quick to report one by one.
                if N >= 8 {
                    ahead.turned::<V>(N * V::BYTES);
                }
            }
            if N < 8 {
                ahead.turned::<V>(rows.len() * V::BYTES);
            }
        }
    }

    /// Whether blocks that are a vector long would be slow. Where a row is only a few vectors and a bit, they mostly overlap, and
    /// straddle lines. Where their many columns collide in the first cache, a line is fetched again for each of its lanes.
    #[inline(always)]
    fn is_tall<V: Vector>(&self, cell: usize) -> bool {
        let row = self.columns.len() * cell;
        let apart = |pair: &[*const u8; 2]| pair[0].addr().abs_diff(pair[1].addr());
        let collide = V::CORE.is_zen()
            && cell <= 2
            && self
                .columns
                .first_chunk()
                .is_some_and(|pair| apart(pair).is_multiple_of(crowding_stride(cell)));
        (collide || row < 3 * V::BYTES && !row.is_multiple_of(V::BYTES)) && self.rows.len() * cell >= V::BYTES
    }

    /// [`turn_blocks`](Self::turn_blocks) with blocks of `N` columns that are one vector high.
    ///
    /// # Safety
    /// As for that.
    #[inline(always)]
    unsafe fn turn_tall_blocks<V: Vector, const CELL: usize, const N: usize>(
        &self,
        ahead: &mut Lookahead<'_>,
    ) {
        let (Self { columns, skipped, rows }, height) = (*self, V::BYTES / CELL);
        for column in 0..columns.len().div_ceil(N) {
            let column = (column * N).min(columns.len() - N);
            let columns = &columns[column..][..N];
            for row in 0..rows.len().div_ceil(height) {
                let row = (row * height).min(rows.len() - height);
                let rows = &rows[row..][..height];
                // SAFETY: the CPU has `V`, and the block lies in the strip.
                unsafe {
                    let place = |row: usize| rows[row].add(column * CELL);
                    turn_lanes_to::<V, CELL, N, false>(
                        #[inline(always)]
                        |index| V::load(columns[index].add(skipped + row * CELL)),
                        #[inline(always)]
                        |index, turned| turned.scatter(|lane| place(lane * N + index)),
                    );
                }
                ahead.turned::<V>(N * V::BYTES);
            }
        }
    }

    /// # Safety
    /// As for [`turn`](Self::turn).
    #[inline(always)]
    unsafe fn move_cells<V: Vector>(&self, cell: usize, ahead: &mut Lookahead<'_>) {
        let Self { columns, skipped, rows } = *self;
        for (row, dst) in rows.iter().enumerate() {
            for (column, src) in columns.iter().enumerate() {
                // SAFETY: the CPU has `V`, and the strip holds this cell on both sides.
                unsafe { lines::copy::<V>(dst.add(column * cell), src.add(skipped + row * cell), cell) };
                if cell > LANE {
                    ahead.turned::<V>(cell);
                }
            }
            if cell <= LANE {
                ahead.turned::<V>(columns.len() * cell);
            }
        }
    }
}

/// Sets cell `c` of row `r` to cell `r` of column `c`, for a caller that does its own prefetching.
///
/// # Safety
/// As for [`Strip::turn`].
#[inline(always)]
pub unsafe fn turn_strip<V: Vector>(columns: &[*mut u8], rows: &[*mut u8], cell: usize) {
    // SAFETY: a pointer that may write is also one that reads, and the caller vouches for the cells.
    unsafe {
        let columns = std::slice::from_raw_parts(columns.as_ptr().cast(), columns.len());
        Strip { columns, skipped: 0, rows }.turn::<V, false>(cell, &mut Lookahead::default());
    }
}

/// Gives what loads a lane from each column of a vector's cells.
///
/// # Safety
/// The CPU has `V`, `N` cells fill a lane, and each column's address holds a lane.
#[inline(always)]
pub unsafe fn gathering<V: Vector, const N: usize>(
    column: impl Fn(usize) -> *const u8,
) -> impl Fn(usize) -> V {
    #[inline(always)]
    // SAFETY: the CPU has `V`, and each column holds a lane.
    move |index| unsafe {
        V::gather(
            #[inline(always)]
            |lane| column(lane * N + index),
        )
    }
}

/// Loads those lanes, and gives the `N` rows of their cells.
///
/// # Safety
/// The CPU has `V`, `N` cells of `CELL` bytes fill a lane, and each column's address holds a lane.
#[inline(always)]
pub unsafe fn load_turned<V: Vector, const CELL: usize, const N: usize, const WRITTEN_OUT: bool>(
    column: impl Fn(usize) -> *const u8,
) -> [V; N] {
    // SAFETY: the CPU has `V`, and each column holds a lane.
    unsafe { turn_lanes::<V, CELL, N, WRITTEN_OUT>(gathering::<V, N>(column)) }
}

/// Loads `N` vectors, and transposes the square of cells in each lane. A round of interleaving rotates the bits of a cell's
/// index by one, so half a turn swaps its row and its column.
///
/// Rounds that are `WRITTEN_OUT` overlap the loads and make only the rows that are used, but leave few registers to the caller.
///
/// # Safety
/// The CPU has `V`.
#[inline(always)]
pub unsafe fn turn_lanes<V: Vector, const CELL: usize, const N: usize, const WRITTEN_OUT: bool>(
    load: impl Fn(usize) -> V,
) -> [V; N] {
    let mut block = [load(0); N];
    written_out!(index < N - 1 => block[index + 1] = load(index + 1));
    // SAFETY: the CPU has `V`.
    unsafe {
        if WRITTEN_OUT {
            written_out!(_round < N.ilog2() => block = interleaved::<V, CELL, N>(block));
        } else {
            for _ in 0..N.ilog2() {
                block = interleaved::<V, CELL, N>(block);
            }
        }
    }
    block
}

/// [`turn_lanes`] that hands each row to `store` with its index, in order.
///
/// Sixteen vectors are turned as four groups of four, twice over, so that the loads and the stores lie among the interleaving. Zen 3
/// does not overlap them by itself. AVX-512 has not been timed that way.
///
/// # Safety
/// The CPU has `V`.
#[inline(always)]
pub unsafe fn turn_lanes_to<V: Vector, const CELL: usize, const N: usize, const WRITTEN_OUT: bool>(
    load: impl Fn(usize) -> V,
    mut store: impl FnMut(usize, V),
) {
    // SAFETY: the CPU has `V`.
    unsafe {
        if const { N < 16 || V::BYTES == LINE } {
            let block = turn_lanes::<V, CELL, N, WRITTEN_OUT>(load);
            written_out!(index < N => store(index, block[index]));
            return;
        }
        macro_rules! group {
            ($first:literal) => {
                turn_lanes::<V, CELL, 4, true>(
                    #[inline(always)]
                    |index| load($first + 4 * index),
                )
            };
        }
        let groups = [group!(0), group!(1), group!(2), group!(3)];
        written_out!(@ quarter, 4, {
            let rows = turn_lanes::<V, CELL, 4, true>(
                #[inline(always)]
                |group| groups[group][quarter],
            );
            written_out!(@ row, 4, store(4 * quarter + row, rows[row]), 0 1 2 3);
        }, 0 1 2 3);
    }
}

/// # Safety
/// The CPU has `V`.
#[inline(always)]
unsafe fn interleaved<V: Vector, const CELL: usize, const N: usize>(before: [V; N]) -> [V; N] {
    let mut block = before;
    written_out!(index < N / 2 => {
        // SAFETY: the CPU has `V`.
        let pair = unsafe { before[index].interleave::<CELL>(before[index + N / 2]) };
        [block[2 * index], block[2 * index + 1]] = pair;
    });
    block
}
