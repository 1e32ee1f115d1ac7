//! Writes a tile's part of a row in whole lines, however the row lies, where tiles follow each other along their rows.

use std::ops::Range;

use super::lines::{self, LINE};
use super::matrix::Tile;
use super::turn::written_out;
use crate::simd::bytes::Vector;

/// The bytes that a tile takes of each of its rows.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: usize,
    pub bytes: usize,
    /// Whether a row may start inside a line. Its last vector is then carried over to the next tile, and begins a line there.
    pub is_ragged: bool,
    /// Whether nothing is carried in, and whether nothing is carried out.
    pub is_first: bool,
    pub is_last: bool,
}

impl Span {
    /// For the tile with this `index` among a thread's `tiles`, and the one after it.
    #[inline(always)]
    pub fn of(
        [tile, next]: [&Tile; 2],
        index: usize,
        tiles: &Range<usize>,
        cell: usize,
        is_ragged: bool,
    ) -> Self {
        Self {
            start: tile.columns.start * cell,
            bytes: tile.columns.len() * cell,
            is_ragged,
            is_first: index == tiles.start || tile.columns.start == 0,
            is_last: index + 1 == tiles.end || next.columns.start == 0,
        }
    }

    /// Whether each row gets so many whole lines, and nothing else.
    #[inline(always)]
    pub fn is_plain(self, lines: usize) -> bool {
        self.bytes == lines * LINE && !(self.is_ragged && (self.is_first || self.is_last))
    }

    /// Prefetches the lines that will be written only in part, for the reason that [`lines::prefetch_ragged_ends`] gives.
    #[inline(always)]
    pub fn prefetch_ends<V: Vector>(self, rows: &[*mut u8]) {
        for (is_end, at) in [(self.is_first, self.start), (self.is_last, self.start + self.bytes)] {
            if is_end {
                rows.iter().for_each(|row| lines::prefetch_if_ragged::<V>(row.wrapping_add(at)));
            }
        }
    }
}

/// # Safety
/// As for [`write_edge`], for a ragged span that [is plain](Span::is_plain).
#[inline(always)]
pub unsafe fn write_shifted<V: Vector, const CELL: usize, const LINES: usize>(
    dst: *mut u8,
    row: impl Fn(usize) -> V,
    carry: *mut V,
) {
    let phase = dst.addr() % LINE;
    // SAFETY: the carry has the bytes that lie before `dst` in its line, and those are the row's.
    unsafe {
        let (shift, mut before) = (V::shift::<CELL>(phase), *carry);
        written_out!(line < LINES => {
            let own = row(line);
            shift(before, own).stream(dst.sub(phase).add(line * LINE));
            before = own;
        });
        *carry = before;
    }
}

/// Writes any span of up to so many `LINES`. It asks `row` for each of those, even past the span's end. Of a line that the
/// row has only in part, `write_part` is told as [`Vector::store_part`] would be.
///
/// # Safety
/// The CPU has `V`, which is a line. The row holds the span at `dst`, and is aligned as [`Vector::shift`] needs. Unless the span is
/// the first, the one before it has been written with the same carry. Unless it is the last, it has all the `LINES`, and unless it
/// is ragged, it starts on a line.
#[inline(always)]
pub unsafe fn write_edge<V: Vector, const CELL: usize, const LINES: usize>(
    dst: *mut u8,
    row: impl Fn(usize) -> V,
    carry: *mut V,
    Span { bytes, is_ragged, is_first, is_last, .. }: Span,
    write_part: impl Fn(V, *mut u8, Range<usize>),
) {
    let phase = dst.addr() % LINE;
    let (start, end) = (if is_first { phase } else { 0 }, if is_last { phase + bytes } else { LINES * LINE });
    // SAFETY: `start..end` are the span's bytes and those that were carried in, less those that are carried out.
    unsafe {
        let (shift, mut before) =
            (V::shift::<CELL>(phase), if is_ragged && !is_first { *carry } else { row(0) });
        written_out!(line < LINES + 1 => {
            let (own, place) = (row(line.min(LINES - 1)), dst.wrapping_sub(phase).wrapping_add(line * LINE));
            let part = if line == 0 { start } else { 0 }..end.saturating_sub(line * LINE).min(LINE);
            match part.len() {
                0 => {}
                LINE => shift(before, own).stream(place),
                _ => write_part(shift(before, own), place, part),
            }
            before = own;
        });
        if is_ragged && !is_last {
            *carry = before;
        }
    }
}
