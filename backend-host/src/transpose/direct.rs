//! Streams the tiles of a [`Matrix`] from registers, where its rows all start alike in a cache line.
//!
//! A band of a few columns is followed down many rows. The source is then read as a few long streams,
//! which the CPU prefetches well, and streaming stores of whole lines do not mind being scattered.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::lines::{self, LINE};
use super::matrix::Matrix;
use super::tiling::{MAX_COLUMNS, MAX_ROWS};
use super::turn::load_turned;
use crate::simd::bytes::{LANE, Vector};

/// The columns of a band. With twice as many, the hardware's prefetcher loses track and the speed halves.
pub const BAND: usize = 16;

/// The columns of a band of cells that are whole lines.
const WIDE_BAND: usize = 8;

/// How far down a column the prefetches run ahead of the loads.
#[inline(always)]
pub fn ahead_bytes<V: Vector>() -> usize {
    if V::CORE.is_zen_5() { 12 * LINE } else { 4 * LINE }
}

/// # Safety
/// The matrix is of a valid transpose and takes the direct route, the CPU has `V`, and `tiles` lie below
/// the matrix's count. The thread then calls [`crate::streaming::fence`].
#[inline(never)]
pub unsafe fn copy<V: Vector>(matrix: &Matrix, tiles: Range<usize>) {
    let mut row_room = [MaybeUninit::uninit(); MAX_ROWS];
    let mut column_room = [MaybeUninit::uninit(); MAX_COLUMNS];
    let mut next_room = [MaybeUninit::uninit(); BAND];
    for index in tiles.clone() {
        let (tile, mut next) = (matrix.tile(index), matrix.tile((index + 1).min(tiles.end - 1)));
        next.columns.end = next.columns.end.min(next.columns.start + BAND);
        let cells = Cells {
            rows: matrix.list_rows(&tile, &mut row_room),
            columns: matrix.list_columns(&tile, &mut column_room),
            next_band: matrix.list_columns(&next, &mut next_room),
            columns_adjoin: matrix.columns_adjoin,
        };
        // SAFETY: the CPU has `V`, the tables name a valid tile's cells, and the route has only these sizes.
        unsafe {
            V::enabled(
                #[inline(always)]
                || match matrix.cell {
                    4 => cells.stream::<V, 4, 4>(),
                    8 => cells.stream::<V, 8, 2>(),
                    16 => cells.stream::<V, 16, 1>(),
                    cell => cells.stream_wide::<V>(cell),
                },
            );
        }
    }
}

/// Prefetches so many `LINES` of a band from its `first`, where most of its columns [adjoin](Matrix::columns_adjoin).
#[inline(always)]
pub fn prefetch_in_order<V: Vector, const LINES: usize>(
    band: &[*const u8],
    column_bytes: usize,
    first: usize,
) {
    if let Some(column) = band.get(first * LINE / column_bytes) {
        let start = column.wrapping_add(first * LINE % column_bytes);
        (0..LINES).for_each(|line| lines::prefetch::<V>(start.wrapping_add(line * LINE)));
    }
}

/// The cells of a tile.
#[derive(Clone, Copy)]
struct Cells<'a> {
    /// Where each row starts in the destination. All start alike in a line.
    rows: &'a [*mut u8],
    /// Where each column starts in the source.
    columns: &'a [*const u8],
    /// The same for the first columns of the next tile.
    next_band: &'a [*const u8],
    columns_adjoin: bool,
}

impl<'a> Cells<'a> {
    /// How many rows ahead the prefetches run. That is at most the start of the next band.
    #[inline(always)]
    fn rows_ahead<V: Vector>(self, cell: usize) -> usize {
        ahead_bytes::<V>().div_ceil(cell).min(self.rows.len())
    }

    /// The columns to prefetch for a place that lies `down` bytes into a band, and how far into them.
    #[inline(always)]
    fn wanted(self, [band, next]: [Range<usize>; 2], down: usize, cell: usize) -> (&'a [*const u8], usize) {
        match down.checked_sub(self.rows.len() * cell) {
            None => (&self.columns[band], down),
            Some(down) if next.is_empty() => (self.next_band, down),
            Some(down) => (&self.columns[next], down),
        }
    }

    /// Makes a pass down the rows for each band.
    ///
    /// # Safety
    /// The CPU has `V`, the cells are valid, `N` cells of `CELL` bytes fill a lane, and `CELL` is 4 or more.
    #[inline(always)]
    unsafe fn stream<V: Vector, const CELL: usize, const N: usize>(self) {
        let (Self { rows, columns, .. }, per_line, height) = (self, LINE / CELL, self.rows.len() * CELL);
        let first = (lines::to_boundary(rows[0]) / CELL).min(columns.len());
        let end = first + (columns.len() - first) / per_line * per_line;
        let band = |index: usize| end.min(first + index * BAND)..end.min(first + (index + 1) * BAND);
        let ((blocks, last_rows), lead) = (rows.as_chunks::<N>(), self.rows_ahead::<V>(CELL) * CELL);

        for pass in 0..(end - first).div_ceil(BAND) {
            // A group of rows uses up one line of each column.
            for (group, blocks) in blocks.chunks(LINE / LANE).enumerate() {
                let bands = [band(pass), band(pass + 1)];
                if V::CORE.is_zen() && self.columns_adjoin {
                    prefetch_in_order::<V, BAND>(self.wanted(bands, height, CELL).0, height, group * BAND);
                } else {
                    let (wanted, ahead) = self.wanted(bands, group * LINE + lead, CELL);
                    wanted.iter().for_each(|column| lines::prefetch::<V>(column.wrapping_add(ahead)));
                }

                for (line, columns) in columns[band(pass)].chunks_exact(per_line).enumerate() {
                    let along = band(pass).start * CELL + line * LINE;
                    for (block, rows) in blocks.iter().enumerate() {
                        // SAFETY: the CPU has `V`, and the block lies in the tile and starts on a line.
                        unsafe {
                            stream_block::<V, CELL, N>(rows, along, columns, group * LINE + block * LANE)
                        };
                    }
                }
            }
        }
        // SAFETY: the cells are valid and have `CELL` bytes, and the ranges lie in the tile.
        unsafe {
            self.copy_edge::<CELL>(0..rows.len(), 0..first);
            self.copy_edge::<CELL>(0..rows.len(), end..columns.len());
            self.copy_edge::<CELL>(rows.len() - last_rows.len()..rows.len(), first..end);
        }
    }

    /// Copies cells that fill no line or no block, with ordinary stores.
    ///
    /// # Safety
    /// The cells are valid and have `CELL` bytes.
    unsafe fn copy_edge<const CELL: usize>(self, rows: Range<usize>, columns: Range<usize>) {
        for row in rows {
            for column in columns.clone() {
                // SAFETY: this is one valid cell, and a transpose's two sides share no bytes.
                unsafe {
                    let src = self.columns[column].add(row * CELL);
                    self.rows[row].add(column * CELL).copy_from_nonoverlapping(src, CELL);
                }
            }
        }
    }

    /// # Safety
    /// The CPU has `V`, and the cells are valid and are whole lines of the destination.
    #[inline(always)]
    unsafe fn stream_wide<V: Vector>(self, cell: usize) {
        let (lead, count) = (self.rows_ahead::<V>(cell) * cell, self.columns.len());
        let band = |index: usize| count.min(index * WIDE_BAND)..count.min((index + 1) * WIDE_BAND);
        for pass in 0..count.div_ceil(WIDE_BAND) {
            for (row, dst) in self.rows.iter().enumerate() {
                let (wanted, ahead) = self.wanted([band(pass), band(pass + 1)], row * cell + lead, cell);
                for (column, src) in band(pass).zip(&self.columns[band(pass)]) {
                    let later = wanted.get(column % WIDE_BAND).unwrap_or(src).wrapping_add(ahead);
                    for line in 0..cell / LINE {
                        lines::prefetch::<V>(later.wrapping_add(line * LINE));
                        // SAFETY: the CPU has `V`, and this is one line of a valid cell that is whole lines.
                        unsafe {
                            let src = src.add(row * cell + line * LINE);
                            lines::stream_line::<V>(dst.add(column * cell + line * LINE), src);
                        }
                    }
                }
            }
        }
    }
}

/// Turns a lane from `down` bytes into each column, and streams a line to `along` bytes into each row.
///
/// # Safety
/// The CPU has `V`, `N` cells of `CELL` bytes fill a lane, there is a column for each cell of a line, the
/// lanes are valid, and the lines are valid and aligned.
#[inline(always)]
unsafe fn stream_block<V: Vector, const CELL: usize, const N: usize>(
    rows: &[*mut u8; N],
    along: usize,
    columns: &[*const u8],
    down: usize,
) {
    let (count, width) = (LINE / V::BYTES, V::BYTES / CELL);
    // SAFETY: the CPU has `V`, each lane that is loaded is valid, and each part lies in an aligned line.
    unsafe {
        let mut parts = [load_turned::<V, CELL, N, false>(|column| columns[column].add(down)); LINE / LANE];
        for part in 1..count {
            parts[part] = load_turned::<V, CELL, N, false>(|column| columns[part * width + column].add(down));
        }
        // Each line is finished before the next is begun, so that it leaves the core in one piece.
        for (row, dst) in rows.iter().enumerate() {
            for (part, vectors) in parts[..count].iter().enumerate() {
                vectors[row].stream(dst.add(along + part * V::BYTES));
            }
        }
    }
}
