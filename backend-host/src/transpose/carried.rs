//! Streams the tiles of a [`Matrix`] from bands, as [`direct`](super::direct) does, where its rows start anywhere in a line.
//!
//! Each row carries the line that it got from one band over to the next, and writes the destination's line that lies across the
//! two. A tile writes the lines that end in it. So it first turns the columns before its own, which for a chained row are the last
//! ones of the row that it follows. Only the ends of a chain are ragged.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::direct::{BAND, ahead_bytes, prefetch_in_order};
use super::lines::LINE;
use super::matrix::{Matrix, Tile};
use super::tiling::{Chains, MAX_CARRIED_ROWS, MAX_COLUMNS};
use super::turn::{load_turned, written_out};
use crate::lookahead::prefetch;
use crate::simd::bytes::{LANE, LINE_LANES, Vector};

/// A line of the columns before a tile, and its own.
type ColumnRoom = [MaybeUninit<*const u8>; BAND + MAX_COLUMNS];

/// # Safety
/// The matrix is of a valid transpose and takes the carried route with these `chains`, the CPU has `V`, which makes up a line, and
/// `tiles` lie below the matrix's count. The thread then calls [`crate::streaming::fence`].
#[inline(never)]
pub unsafe fn copy<V: Vector>(matrix: &Matrix, chains: Chains, tiles: Range<usize>) {
    let mut carries = [MaybeUninit::<V::Line>::uninit(); MAX_CARRIED_ROWS];
    let (mut row_room, mut break_room) =
        ([MaybeUninit::uninit(); MAX_CARRIED_ROWS], [Breaks::default(); MAX_CARRIED_ROWS]);
    let [mut column_room, mut next_room]: [ColumnRoom; 2] = [[MaybeUninit::uninit(); _]; 2];
    for index in tiles.clone() {
        let (tile, mut next) = (matrix.tile(index), matrix.tile((index + 1).min(tiles.end - 1)));
        next.columns.end = next.columns.end.min(next.columns.start + BAND);
        let first_led = if tile.columns.start == 0 { chains.count } else { 0 };
        let cells = Cells {
            rows: matrix.list_rows(&tile, &mut row_room),
            breaks: list_breaks(matrix, chains, &tile, &mut break_room),
            carries: carries.as_mut_ptr().cast(),
            columns: list_columns(matrix, chains, &tile, &mut column_room),
            next_columns: list_columns(matrix, chains, &next, &mut next_room),
            row_bytes: tile.columns.len() * matrix.cell,
            first_led: first_led as isize - tile.rows.start as isize,
            columns_adjoin: matrix.columns_adjoin,
        };
        // SAFETY: the CPU has `V`, the tables name a valid tile's cells, and the route has only these sizes.
        unsafe {
            V::enabled(
                #[inline(always)]
                || match matrix.cell {
                    4 => cells.stream::<V, 4, 4>(),
                    _ => cells.stream::<V, 8, 2>(),
                },
            );
        }
    }
}

/// A line of the columns before a tile, and then its own. The last stands in for those that a whole line lacks.
fn list_columns<'a>(
    matrix: &Matrix,
    chains: Chains,
    tile: &Tile,
    room: &'a mut ColumnRoom,
) -> &'a [*const u8] {
    let (per_line, count) = (LINE / matrix.cell, tile.columns.len());
    let (end, src) = match tile.columns.start {
        0 => (matrix.columns.len(), tile.src.wrapping_sub(chains.count * matrix.cell)),
        start => (start, tile.src),
    };
    let room = &mut room[..per_line + count.next_multiple_of(per_line)];
    matrix.list_columns(&Tile { src, rows: tile.rows.clone(), columns: end - per_line..end, ..*tile }, room);
    let last = matrix.list_columns(tile, &mut room[per_line..])[count - 1];
    room[per_line + count..].fill(MaybeUninit::new(last));
    // SAFETY: the two lists and the padding fill it.
    unsafe { room.assume_init_ref() }
}

/// Whether a row's part of a tile starts a chain, and whether it ends one.
#[derive(Clone, Copy, Default)]
struct Breaks {
    before: bool,
    after: bool,
}

fn list_breaks<'a>(matrix: &Matrix, chains: Chains, tile: &Tile, room: &'a mut [Breaks]) -> &'a [Breaks] {
    let (is_first, is_last) = (tile.columns.start == 0, tile.columns.end == matrix.columns.len());
    let (rows, period) = (&mut room[..tile.rows.len()], chains.count * chains.links);
    for (row, place) in rows.iter_mut().zip((tile.rows.start % period..period).chain((0..period).cycle())) {
        *row = Breaks {
            before: is_first && place < chains.count,
            after: is_last && place + chains.count >= period,
        };
    }
    rows
}

/// The cells of a tile.
#[derive(Clone, Copy)]
struct Cells<'a, L> {
    /// Where each row starts in the destination.
    rows: &'a [*mut u8],
    breaks: &'a [Breaks],
    /// A line for each row.
    carries: *mut L,
    /// As [`list_columns`] gives them, for this tile and for the start of the next.
    columns: &'a [*const u8],
    next_columns: &'a [*const u8],
    row_bytes: usize,
    /// The first row that the columns before the tile have. It may lie above the tile, or below it.
    first_led: isize,
    /// As [`Matrix::columns_adjoin`].
    columns_adjoin: bool,
}

/// A block's rows, which fill a lane of each column.
#[derive(Clone, Copy)]
struct RowLane {
    /// The last block overlaps the one before, which may be in the tile above.
    top: isize,
    /// The rows that the block before had.
    overlap: usize,
}

/// Each of the methods needs a CPU that has `V`, valid cells, and `N` cells of `CELL` bytes to fill a lane. The matrix has `N` rows at
/// least, and a tile that starts a row has a line of it.
impl<L: Vector> Cells<'_, L> {
    /// Makes a pass down the rows for each band.
    #[inline(always)]
    unsafe fn stream<V: Vector<Line = L>, const CELL: usize, const N: usize>(self) {
        let per_line = LINE / CELL;
        let has_heads = self.breaks.iter().any(|row| row.before);
        let has_tails = !self.row_bytes.is_multiple_of(LINE) || self.breaks.iter().any(|row| row.after);
        let plain =
            (1 + usize::from(has_heads)) * per_line..self.columns.len() - usize::from(has_tails) * per_line;
        for first in (0..self.columns.len()).step_by(BAND) {
            let (own, rest) = self.columns[first..].split_at(BAND.min(self.columns.len() - first));
            let next = if rest.is_empty() { self.next_columns } else { rest };
            macro_rules! pass {
                ($block:ident, $line:ident => $body:expr) => {
                    self.pass::<CELL, N>(
                        [own, &next[..BAND.min(next.len())]],
                        #[inline(always)]
                        |$block| {
                            written_out!(@ $line, BAND * CELL / LINE, $body, 0 1);
                        },
                    )
                };
            }
            let columns = |line: usize| own.as_ptr().wrapping_add(line * per_line);
            let along = |line: usize| first * CELL + line * LINE - LINE;
            // SAFETY: each block lies in its matrix, each row's lines come in their order, and only the last band may lack one.
            unsafe {
                if first == 0 {
                    pass!(block, line => match line {
                        0 => self.lead_in::<V, CELL, N>(columns(0), block),
                        _ => self.write::<V, CELL, N, true>(columns(line), block, 0),
                    });
                } else if plain.start <= first && first + BAND <= plain.end {
                    pass!(block, line => self.write::<V, CELL, N, false>(columns(line), block, along(line)));
                } else {
                    pass!(block, line => if line * per_line < own.len() {
                        self.write::<V, CELL, N, true>(columns(line), block, along(line));
                    });
                }
            }
        }
    }

    /// Visits a band's blocks, and prefetches what follows in it and in the next.
    #[inline(always)]
    fn pass<const CELL: usize, const N: usize>(
        self,
        [own, next]: [&[*const u8]; 2],
        visit: impl Fn(RowLane),
    ) {
        const SHARE: usize = BAND / LINE_LANES;
        let (count, height) = (self.rows.len(), self.rows.len() * CELL);
        for block in 0..count / N {
            if self.columns_adjoin {
                prefetch_in_order::<L, SHARE>(next, height, block * SHARE);
            } else {
                let down = block / LINE_LANES * LINE + ahead_bytes::<L>();
                let (wanted, down) =
                    down.checked_sub(height.next_multiple_of(LINE)).map_or((own, down), |down| (next, down));
                if let Some(wanted) = wanted.as_chunks::<SHARE>().0.get(block % LINE_LANES) {
                    wanted.iter().for_each(|column| prefetch(column.addr().wrapping_add(down)));
                }
            }
            visit(RowLane { top: (block * N) as isize, overlap: 0 });
        }
        if !count.is_multiple_of(N) {
            visit(RowLane { top: count as isize - N as isize, overlap: N - count % N });
        }
    }

    /// Fills the carries of those rows of a block that the columns before the tile have. A row that starts a chain gets
    /// the cells of some other, and never uses them.
    #[inline(always)]
    unsafe fn lead_in<V: Vector<Line = L>, const CELL: usize, const N: usize>(
        self,
        columns: *const *const u8,
        block: RowLane,
    ) {
        let own = block.top + block.overlap as isize..block.top + N as isize;
        if self.first_led < own.end {
            let top = block.top.max(self.first_led);
            // SAFETY: these columns have a block from their first row on, and each row of the tile has a carry.
            unsafe {
                let lines = turn_lines::<V, CELL, N>(columns, top);
                written_out!(row < N => if own.contains(&(top + row as isize)) {
                    self.carries.offset(top + row as isize).write(lines[row]);
                });
            }
        }
    }

    /// Turns the line of a block's rows that starts so far `along` them, and writes the lines that end in it. Unless it `IS_EDGE`,
    /// it is whole and has no end of a chain.
    #[inline(always)]
    unsafe fn write<V: Vector<Line = L>, const CELL: usize, const N: usize, const IS_EDGE: bool>(
        self,
        columns: *const *const u8,
        block: RowLane,
        along: usize,
    ) {
        // SAFETY: the rows past the overlap are the tile's. Each one's carry has the bytes that lie before these in their line.
        unsafe {
            let lines = turn_lines::<V, CELL, N>(columns, block.top);
            written_out!(index < N => if index >= block.overlap {
                let (row, own) = (index.wrapping_add_signed(block.top), lines[index]);
                let (dst, carry) = (self.rows.get_unchecked(row).add(along), self.carries.add(row));
                if IS_EDGE {
                    let Breaks { before, after } = *self.breaks.get_unchecked(row);
                    let left = self.row_bytes - along;
                    let breaks = Breaks { before: before && along == 0, after: after && left <= LINE };
                    write_edge::<L, CELL>(dst, if breaks.before { own } else { *carry }, own, left, breaks);
                } else {
                    let phase = dst.addr() % LINE;
                    L::shift::<CELL>(phase)(*carry, own).stream(dst.sub(phase));
                }
                carry.write(own);
            });
        }
    }
}

/// Writes the line around `dst`, if it ends in the bytes that are `left` of the row, and the ragged ends where the chain breaks.
///
/// # Safety
/// The CPU has `L`, and the row has those bytes at `dst`. They are a line at least if the chain breaks before them, and
/// otherwise it has `before` there.
#[inline(always)]
unsafe fn write_edge<L: Vector, const CELL: usize>(
    dst: *mut u8,
    before: L,
    own: L,
    left: usize,
    breaks: Breaks,
) {
    let phase = dst.addr() % LINE;
    // SAFETY: each part is of the chain.
    unsafe {
        let (shift, place, end) = (L::shift::<CELL>(phase), dst.wrapping_sub(phase), phase + left);
        let line = shift(before, own);
        if breaks.before && phase > 0 {
            line.store_part(place, phase..LINE);
        } else if end >= LINE {
            line.stream(place);
        } else if breaks.after {
            line.store_part(place, 0..end);
        }
        if breaks.after && end > LINE {
            shift(own, own).store_part(place.add(LINE), 0..end - LINE);
        }
    }
}

/// A line of each of `N` rows.
///
/// # Safety
/// The CPU has `V`, which makes up a line, `N` cells of `CELL` bytes fill a lane, and a line of `columns` hold one from that row.
#[inline(always)]
unsafe fn turn_lines<V: Vector, const CELL: usize, const N: usize>(
    columns: *const *const u8,
    top: isize,
) -> [V::Line; N] {
    const { assert!(N * CELL == LANE) };
    let mut lines = MaybeUninit::<[V::Line; N]>::uninit();
    // SAFETY: each column holds a lane there, and the parts fill the lines.
    unsafe {
        written_out!(@ part, LINE / V::BYTES, {
            let turned = load_turned::<V, CELL, N, true>(
                #[inline(always)]
                |column| (*columns.add(part * V::BYTES / CELL + column)).wrapping_offset(top * CELL as isize),
            );
            written_out!(row < N => lines.as_mut_ptr().cast::<V::Line>().add(row).cast::<V>().add(part).write(turned[row]));
        }, 0 1 2 3);
        lines.assume_init()
    }
}
