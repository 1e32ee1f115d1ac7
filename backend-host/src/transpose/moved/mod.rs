//! Streams the tiles of a [`Matrix`] whose cells do not fill lanes evenly, such as the three components of a velocity.
//!
//! A tile is a band of few columns, so the source is read in long runs. A strip of it is moved into a small stage, column by
//! column, and each row then leaves in whole lines. What is left of a row is carried over to the next tile.

mod ahead;
mod cells;

use std::mem::MaybeUninit;
use std::ops::Range;

use self::ahead::Ahead;
use self::cells::{Exactly, Loosely, Mover, Shuffled};
use super::lines::{self, LINE, Paged};
use super::matrix::{Matrix, Tile};
use super::span::Span;
use super::tiling::{MAX_CARRIED_ROWS, MAX_MOVED_COLUMNS, MOVED_STAGE_BYTES, moved_pitch, moved_rows};
use crate::compiled::Aligned;
use crate::lookahead::prefetch;
use crate::simd::bytes::{LANE, Vector};

/// The strips by which the prefetches of the rows' ragged ends run ahead.
const ENDS_AHEAD: usize = 2;

/// # Safety
/// The matrix is of a valid transpose and takes the moved route, the CPU has `V`, and `tiles` lie below the matrix's count. The
/// thread then calls [`crate::streaming::fence`].
pub unsafe fn copy<V: Vector>(matrix: &Matrix, tiles: Range<usize>) {
    macro_rules! with {
        ($most:literal, $mover:ty) => {
            copy_by::<V, $mover, { moved_rows($most) }>(matrix, tiles)
        };
    }
    // SAFETY: the caller promises it all, and each mover suits its arm's cells.
    unsafe {
        match matrix.cell {
            ..=4 if const { V::SHUFFLES } => with!(4, Shuffled<V, 4, 4>),
            5..=8 if const { V::SHUFFLES } => with!(8, Shuffled<V, 8, 2>),
            ..=16 => with!(16, Loosely<V::Narrow>),
            17..=32 if const { V::BYTES == 2 * LANE } => with!(32, Loosely<V>),
            17..=64 => with!(64, Exactly<V>),
            65..=128 => with!(128, Exactly<V>),
            129..=256 => with!(256, Exactly<V>),
            _ => with!(512, Exactly<V>),
        }
    }
}

/// # Safety
/// As for [`copy`]. `M` suits the cells, and a strip has `ROWS` of them.
#[inline(never)]
unsafe fn copy_by<V: Vector, M: Mover, const ROWS: usize>(matrix: &Matrix, tiles: Range<usize>) {
    let (cell, width) = (matrix.cell, matrix.tiling.columns);
    assert!(width * cell >= LINE && LINE + width * cell + M::OVERSHOOT <= moved_pitch(ROWS));
    assert!(width.is_multiple_of(M::COLUMNS) && matrix.tiling.rows <= MAX_CARRIED_ROWS);
    let mut stage = Paged(MaybeUninit::<[u8; MOVED_STAGE_BYTES]>::uninit());
    let mut carries = Aligned(MaybeUninit::<[[u8; LINE]; MAX_CARRIED_ROWS]>::uninit());
    let mut row_room = [MaybeUninit::uninit(); MAX_CARRIED_ROWS];
    let [mut column_room, mut next_room] = [[MaybeUninit::uninit(); MAX_MOVED_COLUMNS]; 2];
    // What a mover reads past a cell must be later rows of its column.
    let loose_rows = matrix.rows.len().saturating_sub(M::OVERSHOOT.div_ceil(cell));
    let mut rows = &[][..];
    for index in tiles.clone() {
        let (tile, next) = (matrix.tile(index), matrix.tile((index + 1).min(tiles.end - 1)));
        let span = Span::of([&tile, &next], index, &tiles, cell, true);
        if span.is_first {
            rows = matrix.list_rows(&Tile { columns: 0..0, rows: tile.rows.clone(), ..tile }, &mut row_room);
        }
        let columns = matrix.list_padded_columns(&tile, &mut column_room[..width]);
        let band = Band {
            cell,
            rows,
            loose_rows: loose_rows.saturating_sub(tile.rows.start).min(rows.len()),
            columns: &columns[..tile.columns.len().next_multiple_of(M::COLUMNS)],
            next_columns: matrix.list_columns(&next, &mut next_room),
            span,
            stage: stage.0.as_mut_ptr().cast(),
            carries: carries.0.as_mut_ptr().cast(),
        };
        // SAFETY: the CPU has `V`, and the tables name a valid tile's cells. Unless it is the first, the one before it has left the carries.
        unsafe {
            V::enabled(
                #[inline(always)]
                || band.copy::<V, M, ROWS>(),
            );
        }
    }
}

/// One tile.
#[derive(Clone, Copy)]
struct Band<'a> {
    cell: usize,
    /// Where each row starts in its matrix, and how many of them a mover may read past.
    rows: &'a [*mut u8],
    loose_rows: usize,
    /// They are padded for the mover.
    columns: &'a [*const u8],
    next_columns: &'a [*const u8],
    span: Span,
    /// Each row of a strip has a line there for its carry, and then its cells.
    stage: *mut u8,
    /// The last bytes that each row has had, a line of them.
    carries: *mut u8,
}

/// Each of the methods is as unsafe as [`copy_by`], for one of its tiles.
impl Band<'_> {
    #[inline(always)]
    unsafe fn copy<V: Vector, M: Mover, const ROWS: usize>(self) {
        let Self { cell, columns, span, .. } = self;
        let piece = |row: usize| self.stage.wrapping_add(row * moved_pitch(ROWS) + LINE);
        // Half of the prefetches are left for the writing, unless the mover takes much longer than that.
        let early = |columns: usize| if M::COLUMNS > 1 { columns } else { columns.div_ceil(2) };
        let late = columns.len() - early(columns.len());
        span.prefetch_ends::<V>(&self.rows[..self.rows.len().min(ENDS_AHEAD * ROWS)]);
        // SAFETY: each strip lies in the tile, and the stage has room for its rows and for what the mover writes past them.
        unsafe {
            let mover = M::new(cell);
            for (strip, rows) in self.rows.chunks(ROWS).enumerate() {
                let top = strip * ROWS;
                let mut ahead = Ahead::new::<V>(
                    [columns, self.next_columns],
                    self.rows.len() * cell,
                    ROWS * cell,
                    top * cell,
                );
                let carry = |row: usize| self.carries.wrapping_add((top + row) * LINE);
                span.prefetch_ends::<V>(self.rows.chunks(ROWS).nth(strip + ENDS_AHEAD).unwrap_or_default());
                for row in 0..rows.len() {
                    piece(row).sub(LINE).copy_from_nonoverlapping(carry(row), LINE);
                    prefetch(carry(row + ROWS).addr());
                }
                if top + ROWS <= self.loose_rows {
                    for (group, own) in columns.chunks_exact(M::COLUMNS).enumerate() {
                        let left = group * M::COLUMNS;
                        ahead.fetch_up_to::<V>(early(left + M::COLUMNS));
                        mover.copy::<ROWS>(piece(0).add(left * cell), own, top * cell);
                    }
                } else {
                    for (column, src) in columns.iter().enumerate() {
                        ahead.fetch_up_to::<V>(early(column + 1));
                        for row in 0..rows.len() {
                            let (dst, src) = (piece(row).add(column * cell), src.add((top + row) * cell));
                            lines::copy::<V>(dst, src, cell);
                        }
                    }
                }
                for (row, dst) in rows.iter().map(|dst| dst.add(span.start)).enumerate() {
                    let (piece, held) = (piece(row), if span.is_first { 0 } else { dst.addr() % LINE });
                    ahead.fetch_up_to::<V>(early(columns.len()) + (row + 1) * late / ROWS);
                    carry(row).copy_from_nonoverlapping(piece.add(span.bytes).sub(LINE), LINE);
                    lines::stream_part::<V>(
                        dst.sub(held),
                        piece.sub(held),
                        held + span.bytes,
                        span.is_last,
                        |_| {},
                    );
                }
                ahead.fetch_up_to::<V>(usize::MAX);
            }
        }
    }
}
