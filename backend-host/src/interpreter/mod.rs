//! Runs a program that has no compiled loop.
//!
//! The program is lowered once to a tape of vector loops. Each takes a whole batch of positions before the next
//! starts, which spreads the cost of finding out what it is.

mod analysis;
mod lowering;
mod tape;
mod update;

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::OnceLock;

use devmath_hal::{Frame, HostLoop, InstructionSet, Program, Result, Scalar, TakeTerms, Terms};
use smallvec::SmallVec;

use self::lowering::{Way, lower};
use self::tape::{BATCH, Instruction, Place, Tape, base};
use crate::compiled::Aligned;
use crate::lookahead::{Lookahead, Reach, Streams};
use crate::operands::Slot;
use crate::ordered::Ordered;

/// A program's tapes. Few programs need more than the plain one.
pub struct Tapes {
    program: Program,
    instructions: InstructionSet,
    plain: Tape,
    streaming: OnceLock<Tape>,
    reordered: OnceLock<Tape>,
}

impl Tapes {
    /// Refuses what it cannot run, so that the loops need not.
    pub fn new(program: &Program, instructions: InstructionSet) -> Result<Self> {
        let plain = lower(program, instructions, Way::Plain)?;
        let (streaming, reordered) = Default::default();
        Ok(Self { program: program.clone(), instructions, plain, streaming, reordered })
    }

    fn get(&self, way: Way) -> &Tape {
        let lowered =
            || lower(&self.program, self.instructions, way).expect("the plain tape has every operation");
        match way {
            Way::Plain => &self.plain,
            Way::Streaming => self.streaming.get_or_init(lowered),
            Way::Reordered => self.reordered.get_or_init(lowered),
        }
    }
}

/// A program with its scalars.
pub struct Interpreter<'a> {
    pub tapes: &'a Tapes,
    pub scalars: &'a [Slot],
    /// Whether the arrays are too long for the cache.
    pub is_long: bool,
}

/// The addresses of one call.
struct Machine([*mut u8; base::COUNT]);

impl Machine {
    #[inline(always)]
    fn address(&self, place: Place, first: usize) -> *mut u8 {
        place.address(&self.0, first, 0)
    }

    /// Runs `count` lanes from `lane`, of the batch that starts at `first`.
    ///
    /// # Safety
    /// The instructions are those of this machine's tape, and the lanes are positions of its call.
    #[inline(always)]
    unsafe fn run(&self, instructions: &[Instruction], first: usize, lane: usize, count: usize) {
        for &Instruction { run, out, inputs: [x, y, z] } in instructions {
            let address = |place: Place| place.address(&self.0, first, lane);
            // SAFETY: lowering gives each loop places of its types, which are rows of a whole batch or operands. It
            // makes an output an input only where both are the same elements.
            unsafe { run(address(out), address(x), address(y), address(z), count) };
        }
    }

    /// Runs a batch in strips so short that one's stores are still on their way during the next one's loads. Afterwards
    /// its rows hold nothing of use, since values of two sizes may have shared one.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn run_in_strips(&self, instructions: &[Instruction], batch: Range<usize>, streams: &Streams) {
        const STRIP: usize = 64;
        const { assert!(STRIP.is_multiple_of(devmath_hal::STREAMING_STEP)) };
        let lookahead = streams.lookahead(batch.start);
        for lane in (0..batch.len()).step_by(STRIP) {
            (lane..lane + STRIP).step_by(Lookahead::STEP).for_each(|at| lookahead.fetch(at));
            // SAFETY: the strip lies within the batch, and is whole streaming steps if that is.
            unsafe { self.run(instructions, batch.start, lane, STRIP.min(batch.len() - lane)) };
        }
    }

    /// Runs a batch, and asks for a later one's elements between its loops. Memory would otherwise idle during every
    /// loop that has only rows to read.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn run_ahead(&self, instructions: &[Instruction], batch: Range<usize>, streams: &Streams) {
        let (lookahead, mut asked) = (streams.lookahead(batch.start), 0);
        for (done, instruction) in (1..).zip(instructions.chunks(1)) {
            while asked * instructions.len() < done * BATCH {
                lookahead.fetch(asked);
                asked += Lookahead::STEP;
            }
            // SAFETY: the caller vouches for the instructions and the positions.
            unsafe { self.run(instruction, batch.start, 0, batch.len()) };
        }
    }
}

impl Interpreter<'_> {
    /// Runs a tape's batches, and calls `finish` after each. `extra` is a base with its address.
    ///
    /// # Safety
    /// As for [`HostLoop`], and `extra` is valid if the tape uses it.
    #[inline(always)]
    unsafe fn batches(
        &self,
        tape: &Tape,
        frame: &Frame,
        positions: Range<usize>,
        extra: (usize, *mut u8),
        mut finish: impl FnMut(&mut Machine, Range<usize>),
    ) {
        // Seven rows of f64 fit the stack. A longer program allocates, once for the whole call.
        type Line = MaybeUninit<Aligned<[u8; 64]>>;
        let mut scratch = SmallVec::<[Line; 256]>::new();
        scratch.reserve_exact(tape.scratch_bytes / size_of::<Line>());

        let (mut machine, (operands, masks)) =
            (Machine([std::ptr::null_mut(); base::COUNT]), frame.addresses());
        for (first, addresses) in [(0, operands), (base::MASKS, masks)] {
            for (base, &address) in machine.0[first..].iter_mut().zip(addresses) {
                *base = std::ptr::with_exposed_provenance_mut(address);
            }
        }
        machine.0[base::SCALARS] = self.scalars.as_ptr().cast_mut().cast();
        machine.0[base::SCRATCH] = scratch.as_mut_ptr().cast();
        machine.0[extra.0] = extra.1;

        // An exact sum looks ahead by itself, and a reordered scatter has no next lines to ask for.
        let streams =
            (self.is_long && extra == NO_EXTRA).then(|| Streams::new(&self.tapes.program, frame, Reach::Far));
        // SAFETY: the machine has every base of the tape, and no batch is longer than the first.
        unsafe {
            machine.run(&tape.once, 0, 0, positions.len().min(BATCH));
            for batch in Terms::batches(positions) {
                match &streams {
                    Some(streams) if tape.suits_strips() => {
                        machine.run_in_strips(&tape.each_batch, batch.clone(), streams)
                    }
                    Some(streams) => machine.run_ahead(&tape.each_batch, batch.clone(), streams),
                    None => machine.run(&tape.each_batch, batch.start, 0, batch.len()),
                }
                finish(&mut machine, batch);
            }
        }
    }
}

const NO_EXTRA: (usize, *mut u8) = (base::NULL, std::ptr::null_mut());

// SAFETY: a tape loads and stores what its program says, at the positions given.
unsafe impl HostLoop for Interpreter<'_> {
    unsafe fn run(&self, _: InstructionSet, frame: &Frame, positions: Range<usize>, totals: &mut [Scalar]) {
        let (Tapes { program, instructions, plain: tape, .. }, end) = (self.tapes, positions.end);
        if tape.terms.is_empty() {
            // SAFETY: the caller has a valid launch.
            return unsafe { self.batches(tape, frame, positions, NO_EXTRA, |_, _| {}) };
        }
        let mut running = SmallVec::<[Ordered; 4]>::new();
        for &(op, term) in program.reductions() {
            running.push(Ordered::new(*instructions, op, program.dtype(term)));
        }
        // SAFETY: the caller has a valid launch, whose positions start at a chunk. A batch divides a chunk.
        unsafe {
            self.batches(tape, frame, positions, NO_EXTRA, |machine, batch| {
                for (total, &terms) in running.iter_mut().zip(&tape.terms) {
                    total.add(machine.address(terms, batch.start), batch.clone(), end);
                }
            });
        }
        totals.iter_mut().zip(&mut running).for_each(|(total, running)| *total = running.finish());
    }

    unsafe fn run_terms(
        &self,
        _: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        terms: &mut [Terms],
        take: &mut TakeTerms<'_>,
    ) {
        // SAFETY: the caller has a valid launch, and terms for each reduction.
        unsafe {
            self.batches(
                &self.tapes.plain,
                frame,
                positions,
                (base::TERMS, terms.as_mut_ptr().cast()),
                |machine, batch| {
                    take.whole(batch, terms);
                    // Lending the terms has ended the last pointer's right to write.
                    machine.0[base::TERMS] = terms.as_mut_ptr().cast();
                },
            );
        }
    }

    #[cfg(target_arch = "x86_64")]
    unsafe fn run_streaming(&self, frame: &Frame, positions: Range<usize>) -> bool {
        // SAFETY: the caller has a valid launch, and a batch is whole steps too.
        unsafe { self.batches(self.tapes.get(Way::Streaming), frame, positions, NO_EXTRA, |_, _| {}) };
        true
    }

    unsafe fn run_in_order(&self, frame: &Frame, entries: Range<usize>, order: Option<&[u32]>) {
        let tape = self.tapes.get(if order.is_some() { Way::Reordered } else { Way::Plain });
        let order = order.map_or(NO_EXTRA, |order| (base::ORDER, order.as_ptr().cast_mut().cast()));
        // SAFETY: the caller has a valid launch, and the order, which is only read, has these entries.
        unsafe {
            self.batches(tape, frame, entries, order, |machine, batch| {
                let address = |place| machine.address(place, batch.start);
                if let Some(scatter) = &tape.scatter {
                    let [array, terms, indices] =
                        [scatter.array, scatter.terms, scatter.indices].map(address);
                    (scatter.update.by_entry)(array, terms, indices.cast(), batch.len());
                } else if !tape.each_entry.is_empty() {
                    (0..batch.len()).for_each(|lane| machine.run(&tape.each_entry, batch.start, lane, 1));
                }
            });
        }
    }

    unsafe fn run_sorted(&self, frame: &Frame, _: usize, starts: &[u32], indices: &[u32]) {
        let (tape, entries) = (&self.tapes.plain, starts[0] as usize..starts[indices.len()] as usize);
        // SAFETY: the caller has a valid launch, and these groups hold these entries.
        unsafe {
            let Some(scatter) = &tape.scatter else { return self.run_in_order(frame, entries, None) };
            let mut done = 0;
            self.batches(tape, frame, entries, NO_EXTRA, |machine, batch| {
                let [array, terms] =
                    [scatter.array, scatter.terms].map(|place| machine.address(place, batch.start));
                done += (scatter.update.by_group)(array, terms, batch, &starts[done..], &indices[done..]);
            });
        }
    }
}
