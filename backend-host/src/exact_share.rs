//! One thread's share of a program that has an exact sum.
//!
//! The program's loop only yields terms. Everything here is compiled once, whatever the formula.

use std::ops::Range;

use devmath_hal::exact::Limbs;
use devmath_hal::{
    Complex, DType, Frame, HostLoop, InstructionSet, Launch, Program, ReduceOp, Scalar, TakeTerms, Terms,
};

use crate::delivery::deliver_exact;
use crate::lookahead::{Lookahead, Reach, Streams};
use crate::ordered::Ordered;
use crate::slices::Slicer;

/// A reduction under way.
#[allow(
    clippy::large_enum_variant,
    reason = "a box for each would cost a short call more than the space does"
)]
enum Running {
    /// The real and the imaginary part, and the arrays that this sum prefetches.
    Exact([Slicer; 2], Streams),
    Ordered(Ordered),
}

pub struct ExactShare {
    instructions: InstructionSet,
    reductions: Vec<(DType, Running)>,
    terms: Vec<Terms>,
    /// The arrays that are prefetched while the terms are made, if any are.
    in_pauses: Option<Streams>,
}

impl ExactShare {
    pub fn new(program: &Program, frame: &Frame, instructions: InstructionSet, reach: Reach) -> Self {
        let streams = Streams::new(program, frame, reach);
        let exact_sums = program.reductions().iter().filter(|(op, _)| *op == ReduceOp::ExactSum).count();
        let shares = exact_sums + usize::from(reach == Reach::Throughout && streams.len() > exact_sums);
        let in_pauses = (shares > exact_sums).then(|| streams.share(exact_sums, shares));
        let mut started = 0;
        let start = |&(op, term)| {
            let dtype = program.dtype(term);
            if op == ReduceOp::ExactSum {
                started += 1;
                return (dtype, Running::Exact(Default::default(), streams.share(started - 1, shares)));
            }
            (dtype, Running::Ordered(Ordered::new(instructions, op, dtype)))
        };
        let reductions: Vec<_> = program.reductions().iter().map(start).collect();
        Self { instructions, terms: vec![Terms::default(); reductions.len()], reductions, in_pauses }
    }

    /// Runs a subtree, and writes the totals of its ordered reductions. Exact sums go on from call to call.
    ///
    /// # Safety
    /// As for [`HostLoop::run`], with the share's program and instructions.
    pub unsafe fn run(
        &mut self,
        body: &dyn HostLoop,
        frame: &Frame,
        positions: Range<usize>,
        totals: &mut [Scalar],
    ) {
        let Self { instructions, reductions, terms, in_pauses } = self;
        let end = positions.end;
        let pause = in_pauses.as_ref().map(|streams| |positions| streams.fetch(positions));
        let mut add = |batch: Range<usize>, terms: &[Terms]| {
            for ((dtype, running), terms) in reductions.iter_mut().zip(terms) {
                match running {
                    Running::Exact(parts, streams) => {
                        let lookahead = streams.lookahead(batch.start);
                        // SAFETY: the CPU has the instructions that this share was made with.
                        unsafe { add_exact(parts, *instructions, *dtype, terms, batch.len(), lookahead) }
                    }
                    // SAFETY: the terms are this reduction's, and a batch divides a chunk.
                    Running::Ordered(total) => unsafe {
                        total.add(std::ptr::from_ref(terms).cast(), batch.clone(), end)
                    },
                }
            }
        };
        let mut take = TakeTerms { batch: &mut add, pause: pause.as_ref().map(|pause| pause as _) };
        // SAFETY: the CPU has the instructions, the program has an exact sum, and `new` made terms for each reduction.
        unsafe { body.run_terms(*instructions, frame, positions, terms, &mut take) };
        for (total, (_, running)) in totals.iter_mut().zip(reductions) {
            if let Running::Ordered(running) = running {
                *total = running.finish();
            }
        }
    }
}

/// Merges the threads' exact sums, writes their totals, and delivers the limbs that are asked for.
///
/// # Safety
/// The launch is valid.
pub unsafe fn deliver<'a>(
    launch: &Launch<'_>,
    shares: impl Iterator<Item = &'a ExactShare> + Clone,
    totals: &mut [Scalar],
) {
    for (r, &destination) in launch.destinations.iter().enumerate() {
        let mut sums = shares.clone().filter_map(|share| match &share.reductions[r] {
            (dtype, Running::Exact(parts, _)) => Some((*dtype, parts)),
            (_, Running::Ordered(_)) => None,
        });
        let Some((dtype, [re, im])) = sums.next() else { continue };
        let mut parts: [Limbs; 2] = [re.total(), im.total()];
        for (_, sum) in sums {
            (0..dtype.parts()).for_each(|part| parts[part].merge(&sum[part].total()));
        }
        // SAFETY: the launch is valid, and its reduction `r` is an exact sum of this type.
        totals[r] = unsafe { deliver_exact(&parts, dtype, destination) };
    }
}

/// # Safety
/// The CPU has `instructions`.
unsafe fn add_exact(
    parts: &mut [Slicer; 2],
    instructions: InstructionSet,
    dtype: DType,
    terms: &Terms,
    count: usize,
    lookahead: Lookahead<'_>,
) {
    if !dtype.is_complex() {
        // SAFETY: the CPU has `instructions`.
        return unsafe { parts[0].add(instructions, &terms.values()[..count], lookahead) };
    }
    let terms = terms.values::<Complex<f64>>();
    let (mut re, mut im) = ([0.0; Terms::CAPACITY], [0.0; Terms::CAPACITY]);
    for k in 0..count {
        (re[k], im[k]) = (terms[k].re, terms[k].im);
    }
    // SAFETY: the CPU has `instructions`.
    unsafe {
        parts[0].add(instructions, &re[..count], lookahead);
        parts[1].add(instructions, &im[..count], Lookahead::default());
    }
}

/// The type in which a reduction's terms of this type lie in [`Terms`].
pub fn term_type(op: ReduceOp, dtype: DType) -> DType {
    if op == ReduceOp::ExactSum { dtype.accumulator(true) } else { dtype }
}
