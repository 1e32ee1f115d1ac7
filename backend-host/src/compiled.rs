//! Turns a formula's type into SIMD loops. The `devmath` crate implements [`Body`] for its statements.
//!
//! A body works on a few positions at a time: each statement computes them into a local array and
//! then stores it. The compiler vectorises that without having to prove that operands do not overlap.
//! Its steps are inlined into one function for each instruction set.

use std::ops::Range;

use devmath_hal::tree::LANES;
use devmath_hal::{Frame, HostLoop, InstructionSet, Scalar, TakeTerms, Terms, Traversal};

pub use crate::operands::Operands;
use crate::simd::{Simd, for_stores, narrowed, with_simd};
pub use crate::streaming::store as store_streaming;
use crate::subtree::{Lanes, Rows, Subtree};

/// The positions of one step: a cache line of f64. With more, the arrays of a long formula take turns too
/// slowly for the hardware's prefetcher, and its values spill from registers.
const STEP: usize = LANES / 4;

/// With more, a pause's prefetches come in too long a burst. Fewer take longer to call.
const ROWS_BETWEEN_PAUSES: usize = 2;

/// A value on cache lines of its own. A vector access that straddles two lines is slow, and one that straddles
/// two pages is ten times slower, in whichever process the stack happens to lie so.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Aligned<T>(pub T);

/// The statements of a run, as code. Every method should be `#[inline(always)]`.
///
/// # Safety
/// [`step`](Self::step) and [`terms`](Self::terms) touch only what the body's program touches at those positions.
pub unsafe trait Body: Sync {
    /// [`LANES`] running totals for each reduction.
    type Lanes: Copy;
    /// One total for each reduction.
    type Totals: Copy;
    /// The number of reductions.
    const REDUCTIONS: usize;
    /// Whether any statement stores through a mask.
    const SCATTERS: bool;
    /// Whether any reduction is a sum that may be asked to be exact.
    const SUMS_FLOATS: bool;

    /// Whether any statement has a function such as `exp`. Its steps are then long, and not written out. A short one
    /// would be unrolled before it could be vectorised.
    const IS_COSTLY: bool;

    /// Whether every statement is a direct store.
    const STREAMS: bool = false;

    /// Runs [`devmath_hal::STREAMING_STEP`] positions from `first`, with stores that bypass the cache.
    ///
    /// # Safety
    /// As for [`HostLoop::run_streaming`], and the body [`STREAMS`](Self::STREAMS).
    #[inline(always)]
    unsafe fn stream(&self, _frame: Operands<'_>, _first: usize) {}

    /// Runs in turn the positions of one group of a mask, of which there is at least one.
    ///
    /// # Safety
    /// As for [`HostLoop::run_sorted`].
    #[inline(always)]
    unsafe fn run_group(&self, frame: Operands<'_>, positions: Range<usize>) {
        // SAFETY: each position is an entry of the group, which no other thread runs.
        positions.for_each(|position| unsafe { self.step::<1>(frame, position, &mut Self::start(), 0) });
    }

    /// The lanes at the start of a chunk.
    fn start() -> Self::Lanes;

    /// Runs `N` positions from `first`. Their terms go to the `N` lanes from `lane`.
    ///
    /// # Safety
    /// As for [`HostLoop`].
    unsafe fn step<const N: usize>(
        &self,
        frame: Operands<'_>,
        first: usize,
        lanes: &mut Self::Lanes,
        lane: usize,
    );

    /// Runs `N` positions from `first`. Their terms go to the `N` places from `at` in the first
    /// [`REDUCTIONS`](Self::REDUCTIONS) of `terms`.
    ///
    /// # Safety
    /// As for [`HostLoop`].
    unsafe fn terms<const N: usize>(&self, frame: Operands<'_>, first: usize, terms: &mut [Terms], at: usize);

    /// Folds the lanes at the end of a chunk.
    fn fold(lanes: &Self::Lanes) -> Self::Totals;

    /// Combines the totals of two subtrees.
    fn combine(left: Self::Totals, right: Self::Totals) -> Self::Totals;

    /// Writes the totals to the front of `out`.
    fn report(totals: Self::Totals, out: &mut [Scalar]);
}

/// The [`HostLoop`] of a [`Body`].
#[derive(Debug)]
pub struct BodyLoop<B>(pub B);

// SAFETY: each position given goes to `Body::step` or `Body::terms` once, and nothing else is touched.
unsafe impl<B: Body> HostLoop for BodyLoop<B> {
    unsafe fn run(
        &self,
        instructions: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        totals: &mut [Scalar],
    ) {
        if const { B::REDUCTIONS > 0 } {
            // SAFETY: the caller promises what it needs.
            return unsafe { self.reduce(instructions, frame, positions, Traversal::Forward, totals) };
        }
        let instructions = if const { B::IS_COSTLY } {
            instructions
        } else {
            without_gathers(frame, for_stores(instructions))
        };
        // SAFETY: the CPU has `instructions`, which `run` is compiled for.
        with_simd!(instructions, S => unsafe { run(&self.0, frame, positions) }, where
            #[inline(never)]
            unsafe fn run<B: Body>(body: &B, frame: &Frame, positions: Range<usize>) {
                if const { B::REDUCTIONS == 0 } {
                    // SAFETY: the frame is that of the body's launch, and the positions are this thread's.
                    unsafe { run_stores::<B, S>(body, frame, positions) }
                }
            }
        )
    }

    fn takes_any_traversal(&self) -> bool {
        !B::IS_COSTLY
    }

    unsafe fn reduce(
        &self,
        instructions: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        traversal: Traversal,
        totals: &mut [Scalar],
    ) {
        if const { B::REDUCTIONS > 0 } {
            let instructions =
                if const { B::IS_COSTLY } { instructions } else { without_gathers(frame, instructions) };
            // The rows have a function to themselves. Beside the fold, the vectoriser would split their loads.
            let rows: Rows<B> = with_simd!(instructions, S => run::<B>, where
                #[inline(never)]
                unsafe fn run<B: Body>(body: &B, frame: &Frame, positions: Range<usize>, starts: bool, lanes: *mut Lanes<B>) {
                    // SAFETY: the caller has a launch's frame, its positions, and lanes.
                    unsafe { run_rows::<B, S>(body, frame, positions, starts, lanes) }
                }
            );
            // SAFETY: the CPU has `instructions`, and the frame and the positions are the caller's.
            if let Some(total) = unsafe { Subtree { body: &self.0, frame, rows }.total(positions, traversal) }
            {
                B::report(total, totals);
            }
        }
    }

    unsafe fn run_terms(
        &self,
        instructions: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        terms: &mut [Terms],
        take: &mut TakeTerms<'_>,
    ) {
        // No other formula can have an exact sum, so none needs these loops compiled.
        if const { B::SUMS_FLOATS } {
            // Wider terms are no quicker to come from memory, and on Zen 5 a sixth slower.
            let whole_rows: unsafe fn(&B, &Frame, usize, Range<usize>, &mut [Terms]) = with_simd!(narrowed: instructions, S => run::<B>, where
                unsafe fn run<B: Body>(body: &B, frame: &Frame, first: usize, rows: Range<usize>, terms: &mut [Terms]) {
                    let terms = &mut terms[..B::REDUCTIONS];
                    if const { S::HAS_FORMULAS } {
                        for row in rows {
                            // SAFETY: the row lies in a batch of this thread's positions.
                            unsafe { body.terms::<LANES>(frame.into(), first + row * LANES, terms, row * LANES) };
                        }
                    }
                }
            );
            for batch in Terms::batches(positions) {
                let rows =
                    if with_simd!(instructions, S => S::HAS_FORMULAS) { batch.len() / LANES } else { 0 };
                // SAFETY: the CPU has `instructions`, and the batch lies among this thread's positions.
                unsafe {
                    let (mut done, each) = (0, if take.pause.is_some() { ROWS_BETWEEN_PAUSES } else { rows });
                    while done < rows {
                        let end = rows.min(done + each);
                        take.pause
                            .inspect(|pause| pause(batch.start + done * LANES..batch.start + end * LANES));
                        whole_rows(&self.0, frame, batch.start, done..end, terms);
                        done = end;
                    }
                    for at in rows * LANES..batch.len() {
                        self.0.terms::<1>(frame.into(), batch.start + at, terms, at);
                    }
                }
                (take.batch)(batch, terms);
            }
        }
    }

    #[cfg(target_arch = "x86_64")]
    unsafe fn run_streaming(&self, frame: &Frame, positions: Range<usize>) -> bool {
        if const { B::STREAMS } {
            // SAFETY: the CPU has AVX2, the body streams, and the positions are whole steps from an aligned one.
            unsafe { stream_avx2(&self.0, frame, positions) };
        }
        B::STREAMS
    }

    unsafe fn run_sorted(&self, frame: &Frame, mask: usize, starts: &[u32], indices: &[u32]) {
        if const { B::SCATTERS } {
            for (&[start, end], &index) in starts.array_windows().zip(indices) {
                let operands = Operands::from(frame).in_group(mask, index as usize);
                // SAFETY: the mask is sorted, so these positions are the whole group that holds `index`.
                unsafe { self.0.run_group(operands, start as usize..end as usize) };
            }
        }
    }

    unsafe fn run_in_order(&self, frame: &Frame, entries: Range<usize>, order: Option<&[u32]>) {
        // Only a scatter is ever grouped, so no other formula needs this loop compiled.
        if const { B::SCATTERS } {
            let mut unused = B::start();
            for entry in entries {
                let position = order.map_or(entry, |order| order[entry] as usize);
                // SAFETY: each entry names a position of the launch that no other thread runs.
                unsafe { self.0.step::<1>(frame.into(), position, &mut unused, 0) };
            }
        }
    }
}

/// The CPU's gathers are slower than single loads, so a cheap loop with a mask keeps to a set whose loops have none.
#[inline(always)]
fn without_gathers(frame: &Frame, instructions: InstructionSet) -> InstructionSet {
    if frame.addresses().1.is_empty() { instructions } else { narrowed(instructions) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
unsafe fn stream_avx2<B: Body>(body: &B, frame: &Frame, Range { mut start, end }: Range<usize>) {
    while start < end {
        // SAFETY: the positions are whole steps from an aligned one, so this step is aligned and lies among them.
        unsafe { body.stream(frame.into(), start) };
        start += devmath_hal::STREAMING_STEP;
    }
}

/// Stores need no whole rows, and each step that is written out is as much again to compile for every formula.
#[inline(always)]
unsafe fn run_stores<B: Body, S: Simd>(
    body: &B,
    frame: &Frame,
    Range { start: mut first, end }: Range<usize>,
) {
    let mut no_lanes = B::start();
    // SAFETY: the steps and the rest cover this thread's positions, each once.
    unsafe {
        while const { S::HAS_FORMULAS } && end - first >= 2 * STEP {
            if const { B::IS_COSTLY } {
                body.step::<{ 2 * STEP }>(frame.into(), first, &mut no_lanes, 0);
            } else {
                body.step::<STEP>(frame.into(), first, &mut no_lanes, 0);
                body.step::<STEP>(frame.into(), first + STEP, &mut no_lanes, 0);
            }
            first += 2 * STEP;
        }
        if first < end {
            run_partial_row(body, frame, first..end, &mut no_lanes);
        }
    }
}

#[inline(always)]
unsafe fn run_rows<B: Body, S: Simd>(
    body: &B,
    frame: &Frame,
    Range { start: mut first, end }: Range<usize>,
    starts: bool,
    kept: *mut Lanes<B>,
) {
    // SAFETY: an earlier call has left them.
    let mut lanes = if starts { Aligned(B::start()) } else { unsafe { *kept } };
    // SAFETY: each row ends by `end`, so it lies among this thread's positions.
    unsafe {
        while const { S::HAS_FORMULAS } && end - first >= LANES {
            if const { B::IS_COSTLY } {
                body.step::<LANES>(frame.into(), first, &mut lanes.0, 0);
            } else {
                // Written out, since the lanes stay in registers only if their numbers are constants.
                body.step::<STEP>(frame.into(), first, &mut lanes.0, 0);
                body.step::<STEP>(frame.into(), first + STEP, &mut lanes.0, STEP);
                body.step::<STEP>(frame.into(), first + 2 * STEP, &mut lanes.0, 2 * STEP);
                body.step::<STEP>(frame.into(), first + 3 * STEP, &mut lanes.0, 3 * STEP);
            }
            first += LANES;
        }
    }
    // SAFETY: the caller has room for lanes there, and the rest are the positions that the whole rows have left.
    unsafe {
        kept.write(lanes);
        if first < end {
            run_partial_row(body, frame, first..end, &mut (*kept).0);
        }
    }
}

/// Out of line, so that it is compiled once for all instruction sets.
#[inline(never)]
unsafe fn run_partial_row<B: Body>(body: &B, frame: &Frame, positions: Range<usize>, lanes: &mut B::Lanes) {
    for (lane, position) in positions.enumerate() {
        // SAFETY: the frame is that of the body's launch, and the position is this thread's.
        unsafe { body.step::<1>(frame.into(), position, lanes, lane % LANES) };
    }
}
