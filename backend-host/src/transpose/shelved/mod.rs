//! Streams the tiles of a [`Matrix`] over a shelf in the second cache, so that the source is read in a few long runs and a row
//! gets several lines at a time.
//!
//! A pass follows one band of a tile's columns from top to bottom. Each of its steps turns a strip, which is a line of each column,
//! into a block on the shelf. A block has a slot for each pass, and the next tile's pass takes the rows in that slot from the blocks
//! of all bands, and writes them.
//!
//! A step puts its block in slots that have just been emptied, since a store that missed the first cache would hold up the
//! streaming ones. So passes and slots change places on the shelf with every tile.

mod ahead;
mod joints;
mod leaving;
mod round;
mod shelf;

use std::mem::MaybeUninit;
use std::ops::Range;

use self::ahead::Bands;
pub use self::joints::Joints;
use self::leaving::Leaving;
use self::round::Round;
use self::shelf::Sizes;
use super::cached;
use super::lines::LINE;
use super::matrix::{Matrix, Tile};
use super::span::Span;
use super::tiling::{CACHED_EDGE, MAX_TALL_ROWS, shelved_rows};
use crate::compiled::Aligned;
use crate::room;
use crate::simd::bytes::{LANE, Vector};

/// The most columns of a tile.
const WIDEST: usize = 4 * LINE;
const _: () = assert!(WIDEST <= CACHED_EDGE);

/// # Safety
/// The matrix is of a valid transpose and takes the shelved route, the CPU has `V`, and `tiles` lie below the matrix's count. The
/// thread then calls [`crate::streaming::fence`].
pub unsafe fn copy<V: Vector>(matrix: &Matrix, is_ragged: bool, tiles: Range<usize>) {
    assert!(V::BYTES >= 2 * LANE);
    if tiles.is_empty() {
        return;
    }
    macro_rules! with_cell {
        ($cell:literal, $lines:literal) => {
            copy_cells::<V, $cell, { LANE / $cell }, $lines>(matrix, is_ragged, tiles)
        };
    }
    // SAFETY: the caller promises it all, and the route has only these sizes.
    unsafe {
        match (matrix.cell, matrix.tiling.columns * matrix.cell / LINE) {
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
/// As for [`copy`], `N` cells of `CELL` bytes fill a lane, and a whole tile is `LINES` lines wide. There is at least one tile.
#[inline(never)]
unsafe fn copy_cells<V: Vector, const CELL: usize, const N: usize, const LINES: usize>(
    matrix: &Matrix,
    is_ragged: bool,
    tiles: Range<usize>,
) {
    let (width, tallest) = (LINES * LINE / CELL, matrix.tiling.rows);
    assert!(matrix.tiling.columns == width && tallest <= shelved_rows(LINES * LINE));
    let lines = Sizes::<CELL, LINES>::SHELF_LINES;
    let joints = Joints::of(matrix).filter(|_| is_ragged);
    let row_lines = usize::from(is_ragged) + usize::from(joints.is_some());
    let Ok(mut room) = room::reserved::<Aligned<[u8; LINE]>>(lines + row_lines * tallest) else {
        // SAFETY: the caller promises it all.
        return unsafe { copy_without_room::<V>(matrix, tiles) };
    };
    let shelf = room.as_mut_ptr();
    let mut row_room = [MaybeUninit::uninit(); MAX_TALL_ROWS];
    // The columns of the tile that arrives, and then those of the next.
    let mut column_room = [MaybeUninit::uninit(); 2 * WIDEST];
    let (mut rows, mut span, mut has_both_ends) = (&[][..], Span::default(), false);
    let mut next = matrix.tile(tiles.start);
    matrix.list_padded_columns(&next, &mut column_room[width..][..width]);
    // In the first round no tile leaves, and in the last none arrives.
    for index in tiles.start..=tiles.end {
        let tile = std::mem::replace(&mut next, matrix.tile((index + 1).min(tiles.end - 1)));
        column_room.copy_within(width..2 * width, 0);
        matrix.list_padded_columns(&next, &mut column_room[width..][..width]);
        // SAFETY: both lists have been padded to a tile's width.
        let (columns, next_tile) = unsafe { column_room[..2 * width].assume_init_ref() }.split_at(width);
        // A row is read from the shelf in whole lines, so padding fills the last.
        let padded = tile.columns.len().next_multiple_of(Sizes::<CELL, LINES>::BAND.max(LINE / CELL));
        let round = Round::<V> {
            shelf: shelf.cast(),
            is_flipped: index % 2 == 1,
            arriving: Bands {
                columns: &columns[..if index < tiles.end { padded } else { 0 }],
                next_tile,
                height: tile.rows.len() * CELL,
                columns_adjoin: matrix.columns_adjoin,
            },
            leaving: Leaving {
                rows,
                span,
                carries: shelf.wrapping_add(lines).cast(),
                pass_carries: tallest / Sizes::<CELL, LINES>::PASSES,
                joints: joints.filter(|_| has_both_ends),
            },
        };
        // SAFETY: the room has the shelf, the carries and the heads, and the round before has turned the rows, the other way round.
        unsafe { round.run::<CELL, N, LINES>() };
        span = Span::of([&tile, &next], index, &tiles, CELL, is_ragged);
        if span.is_first {
            has_both_ends = span.start == 0 && index + matrix.columns.len().div_ceil(width) <= tiles.end;
            rows = matrix.list_rows(&Tile { columns: 0..0, ..tile }, &mut row_room);
        }
    }
}
