//! Streams the tiles of a [`Matrix`] with vectors that are whole lines, so that each line is loaded once and stored once.
//!
//! A strip is a line of each of a tile's columns. Its lanes are turned into a small stage while the strip before it leaves
//! through its [`Outlet`], so that memory is never idle. Tiles are tall and narrow, and follow each other along the rows.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::lines::{LINE, Lookahead};
use super::matrix::{Matrix, Tile};
use super::outlet::{Outlet, Stage};
use super::span::Span;
use super::tiling::{MAX_TALL_ROWS, RUN_BYTES, piped_lines};
use super::turn::{turn_lanes, written_out};
use crate::lookahead::prefetch;
use crate::pieces::even;
use crate::room;
use crate::simd::bytes::{LINE_LANES, Vector};

const WIDEST: usize = piped_lines(1) * LINE;

type ColumnRoom = [MaybeUninit<*const u8>; WIDEST];

/// # Safety
/// The matrix is of a valid transpose and takes the piped route, the CPU has `V`, which is a line, and `tiles` lie below the
/// matrix's count. The thread then calls [`crate::streaming::fence`].
#[inline(never)]
pub unsafe fn copy<V: Vector>(matrix: &Matrix, is_ragged: bool, tiles: Range<usize>) {
    macro_rules! with_cell {
        ($cell:literal, $carries:expr, $tiles:expr) => {
            V::enabled(
                #[inline(always)]
                || {
                    copy_cells::<V, $cell, { 16 / $cell }, { piped_lines($cell) }>(
                        matrix, is_ragged, $carries, $tiles,
                    )
                },
            )
        };
    }
    // The carries are too many for a small stack. A tile that is copied by itself needs none.
    let mut room = room::reserved::<V>(if is_ragged { matrix.tiling.rows } else { 0 });
    let (carries, at_once) =
        room.as_mut().map_or((std::ptr::null_mut(), 1), |room| (room.as_mut_ptr(), tiles.len().max(1)));
    for tiles in tiles.step_by(at_once).map(|first| first..first + at_once) {
        // SAFETY: the caller promises it all, and the route has only these sizes.
        unsafe {
            match matrix.cell {
                1 => with_cell!(1, carries, tiles),
                2 => with_cell!(2, carries, tiles),
                4 => with_cell!(4, carries, tiles),
                _ => with_cell!(8, carries, tiles),
            }
        }
    }
}

/// A line of each column of a tile that is padded to its whole width.
#[derive(Clone, Copy)]
struct Strip<'a> {
    columns: &'a [*const u8],
    /// The last strip of a column overlaps the one before, which may be in the tile above.
    down: isize,
}

/// # Safety
/// As for [`copy`], `N` cells of `CELL` bytes fill a lane, and a whole tile is `LINES` lines wide. There is at least one tile.
/// If there are several and `is_ragged`, there is a carry for each row of one.
#[inline(always)]
unsafe fn copy_cells<V: Vector, const CELL: usize, const N: usize, const LINES: usize>(
    matrix: &Matrix,
    is_ragged: bool,
    carries: *mut V,
    tiles: Range<usize>,
) {
    let mut stages: [Stage<V, N, LINES>; 2] = [[[[MaybeUninit::uninit(); LINE_LANES]; LINES]; N]; 2];
    // The last strip of a band of rows is still leaving when the next band is listed.
    let mut row_rooms = [[MaybeUninit::uninit(); MAX_TALL_ROWS]; 2];
    let mut column_rooms: [ColumnRoom; 2] = [[MaybeUninit::uninit(); WIDEST]; 2];
    let [mut filling, mut leaving] = stages.each_mut();
    let [mut row_room, mut other_row_room] = row_rooms.each_mut().map(std::ptr::from_mut);
    let [mut column_room, mut next_column_room] = column_rooms.each_mut();
    let (width, mut rows, mut outlet) = (LINES * LINE / CELL, &[][..], None);

    let mut next = matrix.tile(tiles.start);
    matrix.list_padded_columns(&next, &mut next_column_room[..width]);
    for index in tiles.clone() {
        let tile = std::mem::replace(&mut next, matrix.tile((index + 1).min(tiles.end - 1)));
        std::mem::swap(&mut column_room, &mut next_column_room);
        matrix.list_padded_columns(&next, &mut next_column_room[..width]);
        // SAFETY: both lists have been padded to this width.
        let [columns, next_columns] =
            [&column_room, &next_column_room].map(|room| unsafe { room[..width].assume_init_ref() });
        let span = Span::of([&tile, &next], index, &tiles, CELL, is_ragged);
        if span.is_first {
            std::mem::swap(&mut row_room, &mut other_row_room);
            // SAFETY: the outlet's rows are in the other room.
            rows = matrix.list_rows(&Tile { columns: 0..0, rows: tile.rows.clone(), ..tile }, unsafe {
                &mut *row_room
            });
        }

        let height = rows.len() * CELL;
        let run = even(height, RUN_BYTES).next_multiple_of(LINE);
        for top in (0..height).step_by(run) {
            let end = height.min(top + run);
            // The line that two runs share has come with the first.
            let mut ahead = match end < height {
                true => Lookahead::within(
                    &columns[..tile.columns.len()],
                    end + LINE - 1..(end + run).min(height + LINE - 1),
                ),
                false => {
                    Lookahead::within(&next_columns[..next.columns.len()], 0..run.min(next.rows.len() * CELL))
                }
            };
            for down in (top..end).step_by(LINE) {
                let bytes = (height - down).min(LINE);
                let strip = Strip { columns, down: (down + bytes) as isize - LINE as isize };
                let following = match down + LINE < height {
                    true => Strip { columns, down: (down + LINE) as isize },
                    false => Strip { columns: next_columns, down: 0 },
                };
                let own = Outlet {
                    rows: &rows[down / CELL..][..bytes / CELL],
                    carries: carries.wrapping_add(down / CELL),
                    span,
                };
                // SAFETY: the strip lies in its matrix, whose columns have a line at least, and the outlet is that of the strip in
                // the other stage. Tiles are whole strips high, so the carries have room for the last.
                unsafe {
                    span.prefetch_ends::<V>(&*own.rows);
                    pass::<V, CELL, N, LINES>(
                        [strip, following],
                        filling,
                        outlet.as_ref(),
                        leaving,
                        &mut ahead,
                    );
                }
                std::mem::swap(&mut filling, &mut leaving);
                outlet = Some(own);
            }
        }
    }
    if let Some(outlet) = outlet {
        for group in 0..N {
            // SAFETY: the last strip is in this stage.
            unsafe { outlet.write::<CELL, N, LINES>(leaving, group) };
        }
    }
}

/// Turns a strip into one stage while the other leaves. Each step takes in as many lines as it gives out, and prefetches those
/// of the next step into the first cache: a load that misses there would queue behind the streaming stores.
///
/// # Safety
/// As for [`copy_cells`] and for [`Outlet::write`], and the strip's lines can be read.
#[inline(always)]
unsafe fn pass<V: Vector, const CELL: usize, const N: usize, const LINES: usize>(
    [Strip { columns, down }, following]: [Strip<'_>; 2],
    filling: &mut Stage<V, N, LINES>,
    outlet: Option<&Outlet<V>>,
    leaving: &Stage<V, N, LINES>,
    ahead: &mut Lookahead<'_>,
) {
    let (blocks, groups) = const { ((LINE_LANES * LINES).div_ceil(N), N.div_ceil(LINE_LANES * LINES)) };
    for step in 0..N / groups {
        // SAFETY: both strips have `N` columns for each of the stage's blocks, and the caller vouches for the rest.
        unsafe {
            for block in step * blocks..(step + 1) * blocks {
                let own = columns.get_unchecked(block * N..(block + 1) * N);
                let (soon, at) = match (block + blocks).checked_sub(LINE_LANES * LINES) {
                    None => (columns.as_ptr().add((block + blocks) * N), down),
                    Some(block) => (following.columns.as_ptr().add(block * N), following.down),
                };
                let turned = turn_lanes::<V, CELL, N, true>(
                    #[inline(always)]
                    |column| V::load(own[column].offset(down)),
                );
                // Left in sight, each address below would be chosen and kept by itself.
                let (soon, place) = black_box((soon, filling.as_mut_ptr().cast::<V>().add(block)));
                written_out!(column < N => prefetch((*soon.add(column)).wrapping_offset(at).addr() + LINE - 1));
                written_out!(row < N => place.add(row * LINE_LANES * LINES).write(turned[row]));
            }
            ahead.turned::<V>(blocks * N * LINE);
            if let Some(outlet) = outlet {
                for group in step * groups..(step + 1) * groups {
                    outlet.write::<CELL, N, LINES>(leaving, group);
                }
            }
        }
    }
}
