//! Streams the tiles of a [`Matrix`] through a buffer that stays in the cache.
//!
//! Memory sees only long runs: the next tile is prefetched column by column, while this one is turned
//! into the stage a strip at a time and written from there row by row.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::lines::{self, Lookahead};
use super::matrix::{Matrix, Tile};
use super::table::Table;
use super::tiling::{MAX_COLUMNS, MAX_ROWS, STAGE_BYTES, Strips};
use super::turn::Strip;
use crate::compiled::Aligned;
use crate::simd::bytes::Vector;

/// Bytes that are contiguous both in the stage and in the destination.
#[derive(Clone, Copy)]
struct Run {
    dst: *mut u8,
    staged: *const u8,
    bytes: usize,
}

/// # Safety
/// The matrix is of a valid transpose, `strips` are its own, the CPU has `V`, and `tiles` lie below the
/// matrix's count. The thread then calls [`crate::streaming::fence`].
#[inline(never)]
pub unsafe fn copy<V: Vector>(matrix: &Matrix, strips: Strips, tiles: Range<usize>) {
    let mut stage = Aligned(MaybeUninit::<[u8; STAGE_BYTES]>::uninit());
    let mut row_room = [MaybeUninit::uninit(); MAX_ROWS];
    let mut run_room = [MaybeUninit::uninit(); MAX_ROWS];
    let mut column_room = [MaybeUninit::uninit(); MAX_COLUMNS];
    let mut next_column_room = [MaybeUninit::uninit(); MAX_COLUMNS];
    let staged_rows = list_staged_rows(matrix, strips, stage.0.as_mut_ptr().cast(), &mut row_room);

    for index in tiles.clone() {
        let tile = matrix.tile(index);
        let columns = matrix.list_columns(&tile, &mut column_room);
        let mut ahead = if index + 1 < tiles.end {
            let next = matrix.tile(index + 1);
            // With many columns the hardware prefetches little, so turning is the slower half of the work.
            let turning_quarters = if columns.len() > 16 { 3 } else { 2 };
            let next_columns = matrix.list_columns(&next, &mut next_column_room);
            Lookahead::new(next_columns, next.rows.len() * matrix.cell, turning_quarters)
        } else {
            Lookahead::default()
        };
        for first in tile.rows.clone().step_by(strips.rows) {
            let rows = &staged_rows[..strips.rows.min(tile.rows.end - first)];
            let strip = Strip { columns, skipped: (first - tile.rows.start) * matrix.cell, rows };
            let runs = list_runs(matrix, strips, &tile, first, rows, &mut run_room);
            // SAFETY: the CPU has `V`, the tables name the cells of a valid strip, and the stage is padded.
            unsafe {
                V::enabled(
                    #[inline(always)]
                    || copy_strip::<V>(strip, matrix.cell, runs, &mut ahead),
                );
            }
        }
    }
}

/// # Safety
/// As for [`Strip::turn`] with padded rows and for [`lines::stream`], and `runs` are valid and cover
/// the strip's rows.
#[inline(always)]
unsafe fn copy_strip<V: Vector>(strip: Strip<'_>, cell: usize, runs: &[Run], lookahead: &mut Lookahead<'_>) {
    // A local copy can stay in registers across the stores.
    let mut ahead = lookahead.clone();
    runs.iter().for_each(|run| lines::prefetch_ragged_ends::<V>(run.dst, run.bytes));
    // SAFETY: the CPU has `V`, the rows are padded, and the runs are valid and are read after they have been staged.
    unsafe {
        strip.turn::<V, true>(cell, &mut ahead);
        for run in runs {
            lines::stream::<V>(run.dst, run.staged, run.bytes, &mut ahead);
        }
    }
    *lookahead = ahead;
}

/// Where each row of a strip lies in the stage. The rows of a chain lie end to end.
fn list_staged_rows<'a>(
    matrix: &Matrix,
    strips: Strips,
    stage: *mut u8,
    room: &'a mut [MaybeUninit<*mut u8>],
) -> &'a [*mut u8] {
    let Strips { chains, pitch, .. } = strips;
    let mut rows = Table::new(room);
    for link in 0..strips.rows.min(matrix.rows.len()).div_ceil(chains) {
        for chain in 0..chains {
            rows.push(stage.wrapping_add(chain * pitch + link * matrix.tiling.columns * matrix.cell));
        }
    }
    rows.finish()
}

/// The runs of the strip that starts at row `first` and is staged at `rows`.
fn list_runs<'a>(
    matrix: &Matrix,
    strips: Strips,
    tile: &Tile,
    first: usize,
    rows: &[*mut u8],
    room: &'a mut [MaybeUninit<Run>],
) -> &'a [Run] {
    let Strips { chains, links, .. } = strips;
    let left = tile.dst.wrapping_add(tile.columns.start * matrix.cell);
    let mut runs = Table::new(room);
    let mut row = 0;
    while row < rows.len() {
        let unbroken = (links - (first + row) / chains % links).min((rows.len() - row).div_ceil(chains));
        let bytes = unbroken * tile.columns.len() * matrix.cell;
        let mut head = row;
        matrix.rows.for_each(first + row, chains.min(rows.len() - row), |dst, _| {
            runs.push(Run { dst: left.wrapping_offset(dst), staged: rows[head], bytes });
            head += 1;
        });
        row += unbroken * chains;
    }
    runs.finish()
}
