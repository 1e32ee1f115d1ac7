//! Writes a strip of the [piped](super::piped) route from its stage, in whole lines however its rows lie.

use std::mem::MaybeUninit;

use super::lines::LINE;
use super::span::{Span, write_edge, write_shifted};
use super::turn::written_out;
use crate::simd::bytes::{LINE_LANES, Vector};

/// A strip whose lanes have been turned, as `N` groups of [`LINE_LANES`] rows that are `LINES` vectors long. Lane `l` of entry
/// `[g][v][k]` is lane `k` of vector `v` of row `l * N + g`.
pub type Stage<V, const N: usize, const LINES: usize> = [[[MaybeUninit<V>; LINE_LANES]; LINES]; N];

/// Where a staged strip goes.
pub struct Outlet<V> {
    /// Where each row starts in its matrix. A strip at the matrix's end has only the last rows of its stage.
    pub rows: *const [*mut u8],
    /// A place for each row of the stage, if the span carries anything.
    pub carries: *mut V,
    pub span: Span,
}

impl<V: Vector> Outlet<V> {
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
        let Span { start, is_ragged, .. } = self.span;
        let skipped = LINE_LANES * N - self.rows.len();
        let is_plain = skipped == 0 && self.span.is_plain(LINES);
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
            macro_rules! each_row {
                ($lane:ident, $row:ident => $body:expr) => {
                    written_out!(@ $lane, LINE_LANES, {
                        let $row = vectors.map(|lanes| lanes[$lane]);
                        $body
                    }, 0 1 2 3)
                };
            }
            if !is_plain {
                each_row!(lane, row => if lane * N + group >= skipped {
                    write_edge::<V, CELL, LINES>(
                        place(lane),
                        |line| row[line],
                        carry(lane),
                        self.span,
                        #[inline(always)]
                        |line, place, part| line.store_part(place, part),
                    );
                });
            } else if is_ragged {
                each_row!(lane, row => write_shifted::<V, CELL, LINES>(place(lane), |line| row[line], carry(lane)));
            } else {
                each_row!(lane, row => {
                    let dst = place(lane);
                    written_out!(line < LINES => row[line].stream(dst.add(line * LINE)));
                });
            }
        }
    }
}
