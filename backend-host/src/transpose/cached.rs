//! Turns the tiles of a [`Matrix`] straight into the destination, for copies that fit in the caches.

use std::mem::MaybeUninit;

use super::lines::{LINE, Lookahead};
use super::matrix::{Matrix, Tile};
use super::tiling::CACHED_EDGE;
use super::turn::Strip;
use crate::simd::bytes::Vector;

/// # Safety
/// The matrix is of a valid transpose, the CPU has `V`, and the `tiles` lie in the matrix. Vectors turn their cells, and neither of
/// their edges is longer than [`CACHED_EDGE`].
#[inline(never)]
pub unsafe fn copy<V: Vector>(matrix: &Matrix, tiles: &mut dyn Iterator<Item = Tile>) {
    let mut row_room = [MaybeUninit::uninit(); CACHED_EDGE];
    let mut column_room = [MaybeUninit::uninit(); CACHED_EDGE];
    let strip_rows = LINE / matrix.cell;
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
                        strip.turn::<V, false>(matrix.cell, &mut Lookahead::default());
                        first = end;
                    }
                },
            );
        }
    }
}
