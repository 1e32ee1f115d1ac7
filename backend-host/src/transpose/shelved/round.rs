//! One tile arrives on the shelf while the one before it leaves.

use super::ahead::{Ahead, Bands, LEAD};
use super::joints::Joints;
use super::shelf::{Sizes, Slots};
use crate::lookahead::prefetch;
use crate::simd::bytes::Vector;
use crate::transpose::lines::LINE;
use crate::transpose::span::{Span, write_edge, write_shifted};
use crate::transpose::turn::written_out;

/// The rows by which the prefetches of the carries run ahead.
const CARRIES_AHEAD: usize = 16;

/// How the rows leave. Each way has a loop of its own, since one with all three would not fit the cache of decoded instructions.
const ALIGNED: u8 = 0;
const SHIFTED: u8 = 1;
const AT_AN_EDGE: u8 = 2;

pub struct Round<'a, L> {
    pub shelf: *mut u8,
    /// Whether passes and slots have changed places.
    pub is_flipped: bool,
    /// The tile that arrives.
    pub bands: Bands<'a>,
    /// Where each row of the one that leaves starts in its matrix.
    pub rows: &'a [*mut u8],
    pub span: Span,
    /// One for each row, and how many of them belong to each pass.
    pub carries: *mut L,
    pub pass_carries: usize,
    /// With these, each row also has a place for its first line. They lie as the carries do, and after them.
    pub joints: Option<Joints>,
}

/// The step whose rows are written.
struct Leaving<S, L> {
    slots: S,
    pass: usize,
    /// The first row of its strip, and the first of the strip's rows that is the pass's.
    top: isize,
    first: isize,
    carries: *mut L,
}

impl<L: Vector> Round<'_, L> {
    /// # Safety
    /// The CPU has `V`, which is two lanes, `N` cells of `CELL` bytes fill a lane, and a whole tile is `LINES` lines wide. The shelf
    /// has room for one, and holds the rows in whole lines, each of which is as [`write_edge`] needs. The matrix's columns have a line at least.
    #[inline(always)]
    pub unsafe fn run<V: Vector<Line = L>, const CELL: usize, const N: usize, const LINES: usize>(self) {
        macro_rules! with {
            ($flipped:literal, $way:ident) => {
                V::enabled(
                    #[inline(always)]
                    || self.take_steps::<V, CELL, N, LINES, $flipped, $way>(),
                )
            };
        }
        // SAFETY: the caller promises it all, and the way suits the span.
        unsafe {
            match (self.is_flipped, self.span.is_plain(LINES), self.span.is_ragged) {
                (false, true, false) => with!(false, ALIGNED),
                (true, true, false) => with!(true, ALIGNED),
                (false, true, true) => with!(false, SHIFTED),
                (true, true, true) => with!(true, SHIFTED),
                (false, false, _) => with!(false, AT_AN_EDGE),
                (true, false, _) => with!(true, AT_AN_EDGE),
            }
        }
    }

    /// Rows leave a step before their slots are filled again, so that the parts of the two can alternate.
    ///
    /// # Safety
    /// As for [`run`](Self::run), and `FLIPPED` and `WAY` are the round's.
    #[inline(always)]
    unsafe fn take_steps<
        V: Vector<Line = L>,
        const CELL: usize,
        const N: usize,
        const LINES: usize,
        const FLIPPED: bool,
        const WAY: u8,
    >(
        mut self,
    ) {
        let (Bands { columns, height, .. }, band) = (self.bands, Sizes::<CELL, LINES>::BAND);
        let strips = height.max(self.rows.len() * CELL).div_ceil(LINE);
        let mut ahead = Ahead::<CELL>::new(&mut self.bands);
        let mut leaving = self.first_step::<CELL, LINES, FLIPPED>(0);
        // SAFETY: slots are filled once their rows are written. A last strip that overlaps the one before lies in the columns.
        unsafe {
            for number in 0..Sizes::<CELL, LINES>::SLOT_ROWS {
                self.write::<CELL, LINES, FLIPPED, WAY>(&leaving, number);
            }
            for pass in 0..Sizes::<CELL, LINES>::PASSES {
                let columns = columns.get(pass * band..).unwrap_or_default();
                let height = if columns.is_empty() { 0 } else { height as isize };
                for bottom in (1..strips + 1).map(|strip| (strip * LINE) as isize) {
                    let (slots, down) = (leaving.slots, bottom.min(height) - LINE as isize);
                    let arrives = bottom - (LINE as isize) < height;
                    if bottom < (strips * LINE) as isize {
                        leaving.go_down();
                    } else {
                        leaving = self.first_step(leaving.pass + 1);
                    }
                    written_out!(@ part, Sizes::<CELL, LINES>::PARTS, {
                        ahead.fetch(part);
                        let (rows, parts) = (Sizes::<CELL, LINES>::SLOT_ROWS, Sizes::<CELL, LINES>::PARTS);
                        written_out!(@ row, Sizes::<CELL, LINES>::SLOT_ROWS.div_ceil(Sizes::<CELL, LINES>::PARTS), {
                            let number = part * rows.div_ceil(parts) + row;
                            if number < rows {
                                self.write::<CELL, LINES, FLIPPED, WAY>(&leaving, number);
                            }
                        }, 0 1 2 3);
                        if arrives {
                            slots.fill::<V, N>(columns, down, part);
                        }
                    }, 0 1 2 3);
                    if arrives {
                        ahead.advance(&mut self.bands);
                    }
                }
            }
        }
    }

    /// After the last pass, it has no rows.
    #[inline(always)]
    fn first_step<const CELL: usize, const LINES: usize, const FLIPPED: bool>(
        &self,
        pass: usize,
    ) -> Leaving<Slots<CELL, LINES, FLIPPED>, L> {
        let is_past = pass == Sizes::<CELL, LINES>::PASSES;
        let first = Sizes::<CELL, LINES>::row(pass * Sizes::<CELL, LINES>::SLOT_ROWS);
        Leaving {
            slots: Slots::of(self.shelf, pass),
            pass,
            top: if is_past { isize::MAX } else { 0 },
            first: first as isize,
            carries: self.carries.wrapping_add(pass * self.pass_carries),
        }
    }

    /// The number of a row's carry.
    #[inline(always)]
    fn carry_of<const CELL: usize, const LINES: usize>(&self, row: usize) -> usize {
        let (strip_rows, slot_rows) = (Sizes::<CELL, LINES>::STRIP_ROWS, Sizes::<CELL, LINES>::SLOT_ROWS);
        let strip = row / strip_rows;
        let overlap = ((strip + 1) * strip_rows).saturating_sub(self.rows.len());
        let place = Sizes::<CELL, LINES>::place(row % strip_rows + overlap);
        place / slot_rows * self.pass_carries + strip * slot_rows + place % slot_rows
    }

    /// Writes one of a step's rows, if the tile has it.
    ///
    /// # Safety
    /// As for [`take_steps`](Self::take_steps), and the slots have not been filled again.
    #[inline(always)]
    unsafe fn write<const CELL: usize, const LINES: usize, const FLIPPED: bool, const WAY: u8>(
        &self,
        &Leaving { slots, top, first, carries, .. }: &Leaving<Slots<CELL, LINES, FLIPPED>, L>,
        number: usize,
    ) {
        let (&Self { rows, span, .. }, strip_rows) = (self, Sizes::<CELL, LINES>::STRIP_ROWS);
        // A last strip begins with rows that the one before has had.
        let in_strip = first + Sizes::<CELL, LINES>::row(number) as isize;
        let row = top.min(rows.len() as isize - strip_rows as isize) + in_strip;
        if row < top {
            return;
        }
        // SAFETY: the row lies in the tile, and only lines that the span has are read.
        unsafe {
            let (dst, carry) =
                (rows.get_unchecked(row as usize).add(span.start), carries.wrapping_add(number));
            match WAY {
                ALIGNED => {
                    written_out!(line < LINES => slots.line::<L>(number, line).stream(dst.add(line * LINE)));
                }
                SHIFTED => {
                    prefetch(carry.addr() + CARRIES_AHEAD * LINE);
                    write_shifted::<L, CELL, LINES>(
                        dst,
                        #[inline(always)]
                        |line| slots.line(number, line),
                        carry,
                    );
                }
                _ => {
                    let (soon, last) = (row as usize + LEAD * strip_rows, (span.bytes - 1) / LINE);
                    let heads = self.carries.wrapping_add(Sizes::<CELL, LINES>::PASSES * self.pass_carries);
                    // Where the first line of the row waits, or that of the next one.
                    let head = match self.joints {
                        Some(joints) if span.is_first => joints
                            .has_one_before(rows, row as usize)
                            .then(|| heads.wrapping_offset(carry.offset_from(self.carries))),
                        Some(joints) => joints
                            .after(rows, row as usize)
                            .map(|next| heads.add(self.carry_of::<CELL, LINES>(next))),
                        None => {
                            span.prefetch_ends(rows.get(soon..=soon).unwrap_or_default());
                            None
                        }
                    };
                    if let Some(head) = head {
                        prefetch(head.addr() + CARRIES_AHEAD * LINE);
                    }
                    write_edge::<L, CELL, LINES>(
                        dst,
                        #[inline(always)]
                        |line| slots.line(number, line.min(last)),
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
    }
}

impl<L, const CELL: usize, const LINES: usize, const FLIPPED: bool> Leaving<Slots<CELL, LINES, FLIPPED>, L> {
    #[inline(always)]
    fn go_down(&mut self) {
        self.slots = self.slots.below();
        self.top += Sizes::<CELL, LINES>::STRIP_ROWS as isize;
        self.carries = self.carries.wrapping_add(Sizes::<CELL, LINES>::SLOT_ROWS);
    }
}
