//! Writes the rows of the tile that is on the shelf.

use super::ahead::lead;
use super::joints::Joints;
use super::shelf::{Sizes, Slots};
use crate::lookahead::prefetch;
use crate::simd::bytes::Vector;
use crate::transpose::lines::LINE;
use crate::transpose::span::{Span, write_edge, write_shifted};
use crate::transpose::turn::written_out;

/// The rows by which the prefetches of the carries and of the heads run ahead.
const ROWS_AHEAD: usize = 16;

/// The ways in which rows leave.
pub const ALIGNED: u8 = 0;
pub const SHIFTED: u8 = 1;
pub const AT_AN_EDGE: u8 = 2;

#[derive(Clone, Copy)]
pub struct Leaving<'a, L> {
    /// Where each row starts in its matrix.
    pub rows: &'a [*mut u8],
    pub span: Span,
    /// One for each row, in the order of the steps, and how many of them belong to each pass.
    pub carries: *mut L,
    pub pass_carries: usize,
    /// With these, each row also has a head, where its first line waits. The heads follow the carries, and lie as those do.
    pub joints: Option<Joints>,
}

/// The rows that a pass takes from a strip.
pub struct Step<L, const CELL: usize, const LINES: usize, const FLIPPED: bool> {
    pub slots: Slots<CELL, LINES, FLIPPED>,
    /// The strip's first row in the tile, and the pass's first row in the strip.
    top: isize,
    first: isize,
    carries: *mut L,
}

impl<L, const CELL: usize, const LINES: usize, const FLIPPED: bool> Step<L, CELL, LINES, FLIPPED> {
    /// The first of a pass. After the last pass, it has no rows.
    #[inline(always)]
    pub fn first_of(pass: usize, shelf: *mut u8, leaving: &Leaving<'_, L>) -> Self {
        Self {
            slots: Slots::of(shelf, pass),
            top: if pass < Sizes::<CELL, LINES>::PASSES { 0 } else { isize::MAX },
            first: Sizes::<CELL, LINES>::row(pass * Sizes::<CELL, LINES>::SLOT_ROWS) as isize,
            carries: leaving.carries.wrapping_add(pass * leaving.pass_carries),
        }
    }

    #[inline(always)]
    pub fn go_down(&mut self) {
        self.slots = self.slots.below();
        self.top += Sizes::<CELL, LINES>::STRIP_ROWS as isize;
        self.carries = self.carries.wrapping_add(Sizes::<CELL, LINES>::SLOT_ROWS);
    }
}

impl<L: Vector> Leaving<'_, L> {
    /// For a tile that is so many `lines` wide when it is whole.
    pub fn way(&self, lines: usize) -> u8 {
        match self.span {
            Span { is_ragged: false, bytes, .. } if bytes.is_multiple_of(LINE) => ALIGNED,
            span if span.is_plain(lines) => SHIFTED,
            _ => AT_AN_EDGE,
        }
    }

    /// Writes one of a step's rows, if the tile has it.
    ///
    /// # Safety
    /// As for [`write_edge`] with that row, which the slots hold in whole lines. `WAY` is the tile's [way](Self::way), and with
    /// joints the first tile of these rows has left with them too.
    #[inline(always)]
    pub unsafe fn write<const CELL: usize, const LINES: usize, const FLIPPED: bool, const WAY: u8>(
        &self,
        &Step { slots, top, first, carries }: &Step<L, CELL, LINES, FLIPPED>,
        number: usize,
    ) {
        let Self { rows, span, .. } = *self;
        // A last strip begins with rows that the one before has had.
        let lowest = rows.len() as isize - Sizes::<CELL, LINES>::STRIP_ROWS as isize;
        let row = top.min(lowest) + first + Sizes::<CELL, LINES>::row(number) as isize;
        if row < top {
            return;
        }
        let (row, carry) = (row as usize, carries.wrapping_add(number));
        // SAFETY: the row lies in the tile, and only lines that the span has are read. A head is written with the first tile, and
        // has the rest of the line in which the row before it ends.
        unsafe {
            let dst = rows.get_unchecked(row).add(span.start);
            if const { WAY == ALIGNED } {
                written_out!(line < LINES => if line == 0 || line * LINE < span.bytes {
                    slots.line::<L>(number, line).stream(dst.add(line * LINE));
                });
            } else if const { WAY == SHIFTED } {
                prefetch(carry.addr() + ROWS_AHEAD * LINE);
                write_shifted::<L, CELL, LINES>(
                    dst,
                    #[inline(always)]
                    |line| slots.line(number, line),
                    carry,
                );
            } else {
                let head = self.prepare_end::<CELL, LINES>(row, carry);
                write_edge::<L, CELL, LINES>(
                    dst,
                    #[inline(always)]
                    |line| slots.line(number, line.min((span.bytes - 1) / LINE)),
                    carry,
                    span,
                    #[inline(always)]
                    |line, place, part| match head {
                        Some(head) if part.start > 0 => *head = line,
                        Some(head) => line.splice(*head, part.end).stream(place),
                        None => line.store_part(place, part),
                    },
                );
            }
        }
    }

    /// Gives the head for the joint that a row has at this edge, if it has one, and prefetches what later rows will need.
    #[inline(always)]
    fn prepare_end<const CELL: usize, const LINES: usize>(
        &self,
        row: usize,
        carry: *mut L,
    ) -> Option<*mut L> {
        let Some(joints) = self.joints else {
            let soon = row + lead::<L>(CELL) * Sizes::<CELL, LINES>::STRIP_ROWS;
            self.span.prefetch_ends::<L>(self.rows.get(soon..=soon).unwrap_or_default());
            return None;
        };
        let carry = match self.span.is_first {
            true => joints.has_one_before(self.rows, row).then_some(carry)?,
            false => self.carry_of::<CELL, LINES>(joints.after(self.rows, row)?),
        };
        let head = carry.wrapping_add(Sizes::<CELL, LINES>::PASSES * self.pass_carries);
        prefetch(head.addr() + ROWS_AHEAD * LINE);
        Some(head)
    }

    #[inline(always)]
    fn carry_of<const CELL: usize, const LINES: usize>(&self, row: usize) -> *mut L {
        let (strip_rows, slot_rows) = (Sizes::<CELL, LINES>::STRIP_ROWS, Sizes::<CELL, LINES>::SLOT_ROWS);
        let strip = row / strip_rows;
        let overlap = ((strip + 1) * strip_rows).saturating_sub(self.rows.len());
        let place = Sizes::<CELL, LINES>::place(row % strip_rows + overlap);
        self.carries
            .wrapping_add(place / slot_rows * self.pass_carries + strip * slot_rows + place % slot_rows)
    }
}
