//! One tile arrives on the shelf while the one before it leaves.

use super::ahead::{Ahead, Bands};
use super::leaving::{ALIGNED, AT_AN_EDGE, Leaving, SHIFTED, Step};
use super::shelf::Sizes;
use crate::simd::bytes::Vector;
use crate::transpose::lines::LINE;
use crate::transpose::turn::written_out;

pub struct Round<'a, V: Vector> {
    pub shelf: *mut u8,
    /// Whether passes and slots have changed places.
    pub is_flipped: bool,
    pub arriving: Bands<'a>,
    pub leaving: Leaving<'a, V::Line>,
}

impl<V: Vector> Round<'_, V> {
    /// Each kind of round has a loop of its own, which is short and finds the slots at constant distances.
    ///
    /// # Safety
    /// The CPU has `V`, which is two lanes or a line, `N` cells of `CELL` bytes fill a lane, and a whole tile is `LINES` lines wide. The shelf
    /// has room for one, and holds the leaving rows as [`Leaving::write`] needs. The matrix's columns have a line at least.
    #[inline(always)]
    pub unsafe fn run<const CELL: usize, const N: usize, const LINES: usize>(self) {
        macro_rules! with {
            ($flipped:literal, $way:ident) => {
                V::enabled(
                    #[inline(always)]
                    || self.take_steps::<CELL, N, LINES, $flipped, $way>(),
                )
            };
        }
        // SAFETY: the caller promises it all, and the constants are this round's.
        unsafe {
            match (self.is_flipped, self.leaving.way(LINES)) {
                (false, ALIGNED) => with!(false, ALIGNED),
                (true, ALIGNED) => with!(true, ALIGNED),
                (false, SHIFTED) => with!(false, SHIFTED),
                (true, SHIFTED) => with!(true, SHIFTED),
                (false, _) => with!(false, AT_AN_EDGE),
                (true, _) => with!(true, AT_AN_EDGE),
            }
        }
    }

    /// Rows leave a step before their slots are filled again, so that writing and turning can alternate within a step. The
    /// streaming stores then drain while the core turns.
    ///
    /// # Safety
    /// As for [`run`](Self::run), and `FLIPPED` and `WAY` are the round's.
    #[inline(always)]
    unsafe fn take_steps<
        const CELL: usize,
        const N: usize,
        const LINES: usize,
        const FLIPPED: bool,
        const WAY: u8,
    >(
        self,
    ) {
        let Self { shelf, arriving, leaving, .. } = self;
        let (slot_rows, parts) = (Sizes::<CELL, LINES>::SLOT_ROWS, Sizes::<CELL, LINES>::PARTS);
        let end = arriving.height.max(leaving.rows.len() * CELL);
        let mut unfetched = arriving;
        let mut ahead = Ahead::<CELL>::new::<V>(&mut unfetched);
        let mut step = Step::first_of(0, shelf, &leaving);
        // SAFETY: slots are filled once their rows are written. A last strip that overlaps the one before lies in the columns.
        unsafe {
            for number in 0..slot_rows {
                leaving.write::<CELL, LINES, FLIPPED, WAY>(&step, number);
            }
            for pass in 0..Sizes::<CELL, LINES>::PASSES {
                let columns = arriving.columns.get(pass * Sizes::<CELL, LINES>::BAND..).unwrap_or_default();
                let height = if columns.is_empty() { 0 } else { arriving.height };
                for top in (0..end.div_ceil(LINE)).map(|strip| strip * LINE) {
                    let (emptied, down) = (step.slots, height.min(top + LINE) as isize - LINE as isize);
                    if top + LINE < end {
                        step.go_down();
                    } else {
                        step = Step::first_of(pass + 1, shelf, &leaving);
                    }
                    written_out!(@ part, Sizes::<CELL, LINES>::PARTS, {
                        ahead.fetch::<V>(part);
                        written_out!(@ row, Sizes::<CELL, LINES>::SLOT_ROWS.div_ceil(Sizes::<CELL, LINES>::PARTS), {
                            let number = part * slot_rows.div_ceil(parts) + row;
                            if number < slot_rows {
                                leaving.write::<CELL, LINES, FLIPPED, WAY>(&step, number);
                            }
                        }, 0 1 2 3);
                        if top < height {
                            emptied.fill::<V, N>(columns, down, part);
                        }
                    }, 0 1 2 3);
                    if top < height {
                        ahead.advance::<V>(&mut unfetched);
                    }
                }
            }
        }
    }
}
