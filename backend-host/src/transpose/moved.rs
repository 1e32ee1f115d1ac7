//! Streams the tiles of a [`Matrix`] whose cells are not turned in vectors, such as the three components of a velocity.
//!
//! A row's cells are moved one by one into a small stage, while the row before it leaves and the next tile is prefetched.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::lines::{self, LINE, Lookahead, Paged};
use super::matrix::Matrix;
use super::tiling::{MAX_MOVED_COLUMNS, MAX_MOVED_ROW_BYTES, MAX_ROWS};
use crate::lookahead::prefetch;
use crate::simd::bytes::{LANE, Vector};

/// The bytes that are moved between two turns of prefetching and writing.
const STEP_BYTES: usize = 4 * LINE;

/// # Safety
/// The matrix is of a valid transpose and takes the moved route, the CPU has `V`, and `tiles` lie below the matrix's count. The
/// thread then calls [`crate::streaming::fence`].
#[inline(never)]
pub unsafe fn copy<V: Vector>(matrix: &Matrix, tiles: Range<usize>) {
    // SAFETY: the caller promises it all, and each arm's pieces cover a cell with less than a line to spare.
    unsafe {
        V::enabled(
            #[inline(always)]
            || match matrix.cell {
                ..=4 => copy_in::<V, u32>(matrix, tiles, 1),
                5..=8 => copy_in::<V, u64>(matrix, tiles, 1),
                9..=LANE => copy_in::<V, V::Narrow>(matrix, tiles, 1),
                // A piece that is longer than it need be straddles more lines.
                cell if cell <= 2 * LANE && V::BYTES == LINE => copy_in::<V, V::Narrow>(matrix, tiles, 2),
                cell if cell <= 3 * LANE && V::BYTES == LINE => copy_in::<V, V::Narrow>(matrix, tiles, 3),
                cell if cell <= V::BYTES => copy_in::<V, V>(matrix, tiles, 1),
                cell if cell <= 2 * V::BYTES => copy_in::<V, V>(matrix, tiles, 2),
                cell => copy_in::<V, V>(matrix, tiles, cell.div_ceil(V::BYTES)),
            },
        );
    }
}

/// What a cell is moved in. On Zen 3 a vector's store takes five cycles if it straddles 32 bytes at an odd place, so the smallest
/// cells take words.
trait Piece: Sized {
    /// # Safety
    /// The CPU has the type, and both ends hold one.
    #[inline(always)]
    unsafe fn copy(dst: *mut u8, src: *const u8) {
        // SAFETY: both ends hold one.
        unsafe { dst.cast::<Self>().write_unaligned(src.cast::<Self>().read_unaligned()) }
    }
}

impl Piece for u32 {}
impl Piece for u64 {}

impl<V: Vector> Piece for V {
    #[inline(always)]
    unsafe fn copy(dst: *mut u8, src: *const u8) {
        // SAFETY: the CPU has `V`, and both ends hold one.
        unsafe { V::load(src).store(dst) }
    }
}

/// What has yet to be written of a staged row.
struct Leaving {
    dst: *mut u8,
    staged: *const u8,
    bytes: usize,
}

/// Each of the methods needs a CPU that has `V`, and both ends to hold the bytes.
impl Leaving {
    /// Writes a ragged end, with ordinary stores.
    #[inline(always)]
    unsafe fn write<V: Vector>(&mut self, bytes: usize) {
        // SAFETY: the row has these bytes.
        unsafe { lines::copy::<V>(self.dst, self.staged, bytes) };
        self.pass(bytes);
    }

    /// Streams lines while so many bytes are left after them. The row's head has been written.
    #[inline(always)]
    unsafe fn stream_down_to<V: Vector>(&mut self, left: usize) {
        while self.bytes >= left + LINE {
            // SAFETY: the row has this line, which is aligned.
            unsafe { lines::stream_line::<V>(self.dst, self.staged) };
            self.pass(LINE);
        }
    }

    #[inline(always)]
    unsafe fn finish<V: Vector>(&mut self) {
        // SAFETY: the caller vouches for the row.
        unsafe {
            self.stream_down_to::<V>(0);
            self.write::<V>(self.bytes);
        }
    }

    #[inline(always)]
    fn pass(&mut self, bytes: usize) {
        (self.dst, self.staged) = (self.dst.wrapping_add(bytes), self.staged.wrapping_add(bytes));
        self.bytes -= bytes;
    }
}

/// # Safety
/// As for [`copy`], and so many `pieces` of `P` cover a cell with less than a line to spare.
#[inline(always)]
unsafe fn copy_in<V: Vector, P: Piece>(matrix: &Matrix, tiles: Range<usize>, pieces: usize) {
    // A row starts as far into a line as it does in the destination, and its last piece may go past its end.
    let mut stages = Paged([[MaybeUninit::<u8>::uninit(); MAX_MOVED_ROW_BYTES + 2 * LINE]; 2]);
    let [mut filling, mut other] = stages.0.each_mut().map(|stage| stage.as_mut_ptr().cast::<u8>());
    let mut row_room = [MaybeUninit::uninit(); MAX_ROWS];
    let [mut column_room, mut next_column_room] = [[MaybeUninit::uninit(); MAX_MOVED_COLUMNS]; 2];
    let (cell, reach) = (matrix.cell, pieces * size_of::<P>());
    // What the pieces read past their cell must be later rows of its column.
    let loose_rows = matrix.rows.len().saturating_sub((reach - 1) / cell);
    let (step, mut leaving) = ((STEP_BYTES / cell).max(1), Leaving { dst: filling, staged: other, bytes: 0 });
    for index in tiles.clone() {
        let tile = matrix.tile(index);
        let (rows, columns) =
            (matrix.list_rows(&tile, &mut row_room), matrix.list_columns(&tile, &mut column_room));
        let next = matrix.tile((index + 1).min(tiles.end - 1));
        let mut ahead =
            Lookahead::within(matrix.list_columns(&next, &mut next_column_room), 0..next.rows.len() * cell);
        let bytes = columns.len() * cell;
        for (row, &dst) in rows.iter().enumerate() {
            lines::prefetch_ragged_ends::<V>(dst, bytes);
            // SAFETY: the CPU has `V`, the tables name a valid tile's cells, and the stage has room for a row and its spare bytes.
            unsafe {
                let (staged, down, mut done) = (filling.add(dst.addr() % LINE), row * cell, 0);
                let is_loose = tile.rows.start + row < loose_rows;
                for columns in columns.chunks(step) {
                    for column in columns {
                        match is_loose {
                            true => move_loosely::<P>(staged.add(done), column.add(down), pieces, cell),
                            false => lines::copy::<V>(staged.add(done), column.add(down), cell),
                        }
                        done += cell;
                    }
                    ahead.turned::<V>(columns.len() * cell);
                    leaving.stream_down_to::<V>(bytes - done);
                }
                leaving.finish::<V>();
                leaving = Leaving { dst, staged, bytes };
                leaving.write::<V>(lines::to_boundary(dst).min(bytes));
            }
            std::mem::swap(&mut filling, &mut other);
        }
    }
    // SAFETY: the last row is in its stage.
    unsafe { leaving.finish::<V>() };
}

/// Moves a cell and what follows it, and prefetches the column's next one into the first cache, unless cells are so small that
/// most share a line with it.
///
/// # Safety
/// The CPU has `P`, and both ends hold the pieces.
#[inline(always)]
unsafe fn move_loosely<P: Piece>(dst: *mut u8, src: *const u8, pieces: usize, cell: usize) {
    for at in (0..pieces).map(|piece| piece * size_of::<P>()) {
        // SAFETY: both ends hold this piece.
        unsafe { P::copy(dst.add(at), src.add(at)) };
        if pieces * size_of::<P>() > LANE && at % LINE == 0 {
            prefetch(src.addr() + cell + pieces * size_of::<P>() - 1 - at);
        }
    }
}
