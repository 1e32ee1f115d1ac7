//! Writes a strip of the [piped](super::piped) route from its stage, in whole lines however its rows lie.

use std::mem::MaybeUninit;

use super::lines::{self, LINE};
use super::turn::written_out;
use crate::simd::bytes::{LANE, LINE_LANES, Vector};

/// A strip whose lanes have been turned, as `N` groups of [`LINE_LANES`] rows that are `LINES` vectors long. Lane `l` of entry
/// `[g][v][k]` is lane `k` of vector `v` of row `l * N + g`.
pub type Stage<V, const N: usize, const LINES: usize> = [[[MaybeUninit<V>; LINE_LANES]; LINES]; N];

/// The bytes that a tile takes of each of its rows.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub bytes: usize,
    /// Whether a row may start inside a line. Its last vector is then carried over to the next tile, and begins a line there.
    pub is_ragged: bool,
    /// Whether nothing is carried in, and whether nothing is carried out.
    pub is_first: bool,
    pub is_last: bool,
}

/// Where a staged strip goes.
pub struct Outlet<V> {
    /// Where each row starts in its matrix. A strip at the matrix's end has only the last rows of its stage.
    pub rows: *const [*mut u8],
    /// A place for each row of the stage, if the span carries anything.
    pub carries: *mut V,
    pub span: Span,
}

impl<V: Vector> Outlet<V> {
    /// Prefetches the lines that will be written only in part, for the reason that [`lines::prefetch_ragged_ends`] gives.
    ///
    /// # Safety
    /// The list of rows is there.
    #[inline(always)]
    pub unsafe fn prefetch_ends(&self) {
        let Span { start, bytes, is_first, is_last, .. } = self.span;
        for (is_end, at) in [(is_first, start), (is_last, start + bytes)] {
            if is_end {
                // SAFETY: the list is there.
                unsafe { &*self.rows }.iter().for_each(|row| lines::prefetch_if_ragged(row.wrapping_add(at)));
            }
        }
    }

    /// Writes one group's rows.
    ///
    /// # Safety
    /// The CPU has `V`, which is a line. The stage is full, the rows hold the span, and they are aligned as [`Vector::shift`]
    /// needs. Unless the span is the first, the one before it has been written with the same carries.
    #[inline(always)]
    pub unsafe fn write<const CELL: usize, const N: usize, const LINES: usize>(
        &self,
        stage: &Stage<V, N, LINES>,
        group: usize,
    ) {
        let Span { start, bytes, is_ragged, is_first, is_last } = self.span;
        let skipped = LINE_LANES * N - self.rows.len();
        let is_plain = skipped == 0 && bytes == LINES * LINE && !(is_ragged && (is_first || is_last));
        // SAFETY: the caller vouches for the stage, the rows and the carries. Only a plain strip goes unchecked.
        unsafe {
            let turned = |vector: usize| {
                V::transpose_lanes(stage.get_unchecked(group)[vector].map(|v| v.assume_init()))
            };
            let mut vectors = [turned(0); LINES];
            written_out!(vector < LINES - 1 => vectors[vector + 1] = turned(vector + 1));
            let place =
                |lane: usize| (*self.rows.cast::<*mut u8>().add(lane * N + group - skipped)).add(start);
            let carry = |lane: usize| self.carries.wrapping_add(group * LINE_LANES + lane);
            let gathered = |vector: usize, lane: usize| {
                V::gather(|k| stage.get_unchecked(group)[vector][k].as_ptr().cast::<u8>().add(lane * LANE))
            };
            macro_rules! each_row {
                ($lane:ident, $row:ident => $body:expr) => {
                    written_out!(@ $lane, LINE_LANES, {
                        // Split lines would not all fit in the registers, so each row is gathered when its turn comes.
                        let $row = if V::IS_SPLIT {
                            let mut row = [gathered(0, $lane); LINES];
                            written_out!(vector < LINES - 1 => row[vector + 1] = gathered(vector + 1, $lane));
                            row
                        } else {
                            vectors.map(|lanes| lanes[$lane])
                        };
                        $body
                    }, 0 1 2 3)
                };
            }
            if !is_plain {
                each_row!(lane, row => if lane * N + group >= skipped {
                    write_edge::<V, CELL, LINES>(place(lane), row, carry(lane), self.span);
                });
            } else if is_ragged {
                each_row!(lane, row => write_shifted::<V, CELL, LINES>(place(lane), row, carry(lane)));
            } else {
                each_row!(lane, row => {
                    let dst = place(lane);
                    written_out!(line < LINES => row[line].stream(dst.add(line * LINE)));
                });
            }
        }
    }
}

/// # Safety
/// As for [`Outlet::write`], for one row of a whole span that is neither the first nor the last.
#[inline(always)]
unsafe fn write_shifted<V: Vector, const CELL: usize, const LINES: usize>(
    dst: *mut u8,
    row: [V; LINES],
    carry: *mut V,
) {
    let phase = dst.addr() % LINE;
    // SAFETY: the carry has the bytes that lie before `dst` in its line, and those are the row's.
    unsafe {
        let (shift, mut before) = (V::shift::<CELL>(phase), *carry);
        written_out!(line < LINES => {
            shift(before, row[line]).stream(dst.sub(phase).add(line * LINE));
            before = row[line];
        });
        *carry = before;
    }
}

/// # Safety
/// As for [`Outlet::write`], for one row.
#[inline(always)]
unsafe fn write_edge<V: Vector, const CELL: usize, const LINES: usize>(
    dst: *mut u8,
    row: [V; LINES],
    carry: *mut V,
    Span { bytes, is_ragged, is_first, is_last, .. }: Span,
) {
    let phase = dst.addr() % LINE;
    let (start, end) = (if is_first { phase } else { 0 }, if is_last { phase + bytes } else { LINES * LINE });
    // SAFETY: `start..end` are the span's bytes and those that were carried in, less those that are carried out.
    unsafe {
        let (shift, mut before) =
            (V::shift::<CELL>(phase), if is_ragged && !is_first { *carry } else { row[0] });
        written_out!(line < LINES + 1 => {
            let (own, place) = (row[line.min(LINES - 1)], dst.wrapping_sub(phase).wrapping_add(line * LINE));
            let part = if line == 0 { start } else { 0 }..end.saturating_sub(line * LINE).min(LINE);
            match part.len() {
                0 => {}
                LINE => shift(before, own).stream(place),
                _ => shift(before, own).store_part(place, part),
            }
            before = own;
        });
        if is_ragged && !is_last {
            *carry = before;
        }
    }
}
