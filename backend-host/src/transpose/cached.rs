//! Turns the tiles of a [`Matrix`] into the destination, for copies that fit in the caches.

use std::mem::MaybeUninit;

use super::lines::{self, LINE, Lookahead, PAGE};
use super::matrix::{Matrix, Tile};
use super::table::Table;
use super::tiling::{CACHED_EDGE, crowding_stride};
use super::turn::Strip;
use crate::compiled::Aligned;
use crate::simd::bytes::{Core, Vector};

/// The rows of the highest strip, each with a line to spare.
const STRIP_BYTES: usize = 2 * LINE * (CACHED_EDGE + LINE);

/// Whether more of a strip's lines fall into one set of the first cache than it holds. Each would then be fetched again for its
/// second vector, so the strip is better staged.
pub fn rows_crowd(matrix: &Matrix) -> bool {
    let (down, along) = (matrix.rows.fastest().dst_stride, matrix.columns.fastest().src_stride);
    let repeats = |stride: isize, bytes: usize| stride.unsigned_abs().is_multiple_of(bytes);
    match matrix.cell {
        cell @ ..=4 => repeats(down, crowding_stride(cell)),
        _ => repeats(down, PAGE) && repeats(along, PAGE),
    }
}

/// # Safety
/// The matrix is of a valid transpose, the CPU has `V`, and the `tiles` lie in the matrix. Vectors turn their cells, neither of
/// their edges is longer than [`CACHED_EDGE`], and none is wider than the matrix's tiling says.
#[inline(never)]
pub unsafe fn copy<V: Vector>(matrix: &Matrix, tiles: &mut dyn Iterator<Item = Tile>) {
    let mut row_room = [MaybeUninit::uninit(); CACHED_EDGE];
    let mut column_room = [MaybeUninit::uninit(); CACHED_EDGE];
    let strip_rows = LINE / matrix.cell;
    let mut stage = Aligned(MaybeUninit::<[u8; STRIP_BYTES]>::uninit());
    let mut staged_room = [MaybeUninit::uninit(); 2 * LINE];
    let mut staged = Table::new(&mut staged_room);
    if V::CORE == Core::Zen3 && rows_crowd(matrix) {
        let pitch = matrix.tiling.columns * matrix.cell + LINE;
        assert!(2 * strip_rows * pitch <= STRIP_BYTES);
        (0..2 * strip_rows)
            .for_each(|row| staged.push(stage.0.as_mut_ptr().cast::<u8>().wrapping_add(row * pitch)));
    }
    let staged = &*staged.finish();
    for tile in tiles {
        let (rows, columns) =
            (matrix.list_rows(&tile, &mut row_room), matrix.list_columns(&tile, &mut column_room));
        // SAFETY: the CPU has `V`, and the tables name the cells of a tile of a valid transpose.
        unsafe {
            V::enabled(
                #[inline(always)]
                || {
                    let mut first = 0;
                    while first < rows.len() {
                        // The last strip takes the odd rows too, which might not fill a block by themselves.
                        let end =
                            if first + 2 * strip_rows > rows.len() { rows.len() } else { first + strip_rows };
                        let strip = Strip { columns, skipped: first * matrix.cell, rows: &rows[first..end] };
                        let staged = staged.get(..end - first);
                        Strip { rows: staged.unwrap_or(strip.rows), ..strip }
                            .turn::<V, false>(matrix.cell, &mut Lookahead::default());
                        for (&to, &from) in strip.rows.iter().zip(staged.unwrap_or_default()) {
                            lines::copy::<V>(to, from, columns.len() * matrix.cell);
                        }
                        first = end;
                    }
                },
            );
        }
    }
}
