//! A program's compiled loops, loaded into the process.

use std::ops::Range;

use arrayvec::ArrayVec;
use devmath_hal::{
    Frame, HostLoop, InstructionSet, MAX_REDUCTIONS, Program, Scalar, TakeTerms, Terms, Traversal,
};

use super::library::Library;
use crate::operands::Slot;

/// `arguments` of `loops/program.h`.
#[repr(C)]
struct LoopAddresses {
    operands: *const usize,
    masks: *const usize,
    scalars: *const Slot,
}

/// The functions of the files in `loops/`. A program has only those that its kind needs.
pub struct Object {
    run: Option<unsafe extern "C" fn(&LoopAddresses, usize, usize)>,
    reduce: Option<unsafe extern "C" fn(&LoopAddresses, usize, usize, Traversal, *mut Slot)>,
    run_streaming: Option<unsafe extern "C" fn(&LoopAddresses, usize, usize)>,
    run_terms: Option<unsafe extern "C" fn(&LoopAddresses, usize, usize, *mut Terms)>,
    run_in_order: Option<unsafe extern "C" fn(&LoopAddresses, usize, usize, *const u32)>,
    run_sorted: Option<unsafe extern "C" fn(&LoopAddresses, usize, *const u32, *const u32)>,
    _library: Library,
}

impl Object {
    /// # Safety
    /// The library was compiled from [`source::of`](super::source::of), for instructions that the CPU has.
    pub unsafe fn new(library: Library) -> Result<Self, String> {
        // SAFETY: these are the types of the source's functions, and the object keeps the library.
        let object = unsafe {
            Self {
                run: library.function("run"),
                reduce: library.function("reduce"),
                run_streaming: library.function("run_streaming"),
                run_terms: library.function("run_terms"),
                run_in_order: library.function("run_in_order"),
                run_sorted: library.function("run_sorted"),
                _library: library,
            }
        };
        let has_loop = object.run.is_some()
            || object.reduce.is_some()
            || object.run_terms.is_some()
            || object.run_in_order.is_some() && object.run_sorted.is_some();
        if has_loop { Ok(object) } else { Err("the compiler's output has no loop".into()) }
    }
}

/// An object with its program and scalars.
pub struct Native<'a> {
    pub object: &'a Object,
    pub program: &'a Program,
    pub scalars: &'a [Slot],
}

impl Native<'_> {
    fn arguments(&self, frame: &Frame) -> LoopAddresses {
        let (operands, masks) = frame.addresses();
        LoopAddresses { operands: operands.as_ptr(), masks: masks.as_ptr(), scalars: self.scalars.as_ptr() }
    }
}

const WRITTEN: &str = "the source of this kind of program has this loop";

// SAFETY: the loops were generated from the program, and touch what it says at the positions given.
unsafe impl HostLoop for Native<'_> {
    unsafe fn run(
        &self,
        instructions: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        totals: &mut [Scalar],
    ) {
        // SAFETY: the caller has a valid launch.
        unsafe {
            match self.object.run {
                Some(run) => run(&self.arguments(frame), positions.start, positions.end),
                None => self.reduce(instructions, frame, positions, Traversal::Forward, totals),
            }
        }
    }

    /// Each call would work out a function of the scalars again.
    fn takes_any_traversal(&self) -> bool {
        !super::is_costly(self.program)
    }

    unsafe fn reduce(
        &self,
        _: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        traversal: Traversal,
        totals: &mut [Scalar],
    ) {
        let (run, reductions) = (self.object.reduce.expect(WRITTEN), self.program.reductions());
        let mut slots = ArrayVec::<Slot, MAX_REDUCTIONS>::new();
        slots.extend(reductions.iter().map(|_| Slot::default()));
        // SAFETY: the caller has a valid launch, and there is a slot for each reduction.
        unsafe { run(&self.arguments(frame), positions.start, positions.end, traversal, slots.as_mut_ptr()) };
        for ((total, slot), &(_, term)) in totals.iter_mut().zip(&slots).zip(reductions) {
            *total = slot.get(self.program.dtype(term));
        }
    }

    unsafe fn run_terms(
        &self,
        _: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        terms: &mut [Terms],
        take: &mut TakeTerms<'_>,
    ) {
        let (run, arguments) = (self.object.run_terms.expect(WRITTEN), self.arguments(frame));
        for batch in Terms::batches(positions) {
            // SAFETY: the caller has a valid launch and terms for each reduction, which hold a batch.
            unsafe { run(&arguments, batch.start, batch.end, terms.as_mut_ptr()) };
            take.whole(batch, terms);
        }
    }

    unsafe fn run_streaming(&self, frame: &Frame, positions: Range<usize>) -> bool {
        let Some(run) = self.object.run_streaming else { return false };
        // SAFETY: the caller has a valid launch, with whole steps from an aligned position.
        unsafe { run(&self.arguments(frame), positions.start, positions.end) };
        true
    }

    unsafe fn run_in_order(&self, frame: &Frame, entries: Range<usize>, order: Option<&[u32]>) {
        let (run, order) =
            (self.object.run_in_order.expect(WRITTEN), order.map_or(std::ptr::null(), <[_]>::as_ptr));
        // SAFETY: the caller has a valid launch, and the order has these entries.
        unsafe { run(&self.arguments(frame), entries.start, entries.end, order) };
    }

    unsafe fn run_sorted(&self, frame: &Frame, _: usize, starts: &[u32], indices: &[u32]) {
        let run = self.object.run_sorted.expect(WRITTEN);
        // SAFETY: the caller has a valid launch, and one more start than indices.
        unsafe { run(&self.arguments(frame), indices.len(), starts.as_ptr(), indices.as_ptr()) };
    }
}
