//! A user's kernel, compiled and loaded.

use std::ops::Range;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use devmath_hal::Form;

use super::Order;
use crate::jit::Library;
use crate::operands::Slot;

type RunRange = unsafe extern "C" fn(*const Slot, &[usize; 3], usize, usize);
type RunThread = unsafe extern "C" fn(*const Slot, &[usize; 3], usize, u32, &Turn<'_>);

/// `devmath_turn` of `kernels/fibers.c`, and what it needs to yield.
#[repr(C)]
struct Turn<'a> {
    yield_now: extern "C" fn(&Turn<'_>),
    yielder: &'a Yielder<(), ()>,
}

enum Entry {
    /// Of points, or of blocks.
    Range(RunRange),
    Thread(RunThread),
}

pub struct Code {
    entry: Entry,
    order: Order,
    _library: Library,
}

impl Code {
    /// # Safety
    /// The library was compiled from the source of a kernel in this form and this order, for this CPU.
    pub unsafe fn new(library: Library, form: Form, order: Order) -> Result<Self, String> {
        // SAFETY: these are the types of the functions in `kernels/`, and the library is kept.
        let entry = unsafe {
            match form {
                Form::Barriers => library.function("devmath_run_thread").map(Entry::Thread),
                Form::Points | Form::Phases => library.function("devmath_run").map(Entry::Range),
            }
        };
        Ok(Self { entry: entry.ok_or("the compiler's output has no kernel")?, order, _library: library })
    }

    /// Runs a range of the points, or of the blocks if the kernel's threads meet.
    ///
    /// # Safety
    /// The slots and the extents are those of a valid launch of this kernel, and nothing else runs this range. There
    /// is a stack for each of a block's threads if they are fibers, and otherwise one for blocks.
    pub unsafe fn run(
        &self,
        slots: &[Slot],
        extents: &[usize; 3],
        range: Range<usize>,
        stacks: &mut [DefaultStack],
    ) {
        match self.entry {
            Entry::Range(run) => corosensei::on_stack(&mut stacks[0], || {
                // SAFETY: the launch is valid, and the compiler has checked that the frame fits the stack.
                unsafe { run(slots.as_ptr(), extents, range.start, range.end) }
            }),
            Entry::Thread(run) => self.in_order(range).for_each(|block| {
                // SAFETY: as for a range, and `run_block` gives each of the block's threads once.
                self.run_block(stacks, &|thread, turn| unsafe {
                    run(slots.as_ptr(), extents, block, thread, turn)
                });
            }),
        }
    }

    /// Gives the threads turns, each up to its next barrier, until all have returned.
    fn run_block(&self, stacks: &mut [DefaultStack], run: &dyn Fn(u32, &Turn<'_>)) {
        extern "C" fn yield_now(turn: &Turn<'_>) {
            turn.yielder.suspend(());
        }
        let threads = self.in_order(0..stacks.len());
        let start = |(thread, stack)| {
            let work = move |yielder: &Yielder<(), ()>, ()| run(thread as u32, &Turn { yield_now, yielder });
            // SAFETY: each fiber runs to its end below, while `run` is still borrowed.
            unsafe { Coroutine::with_stack_unchecked(stack, work) }
        };
        let mut fibers: Vec<Coroutine<(), (), (), &mut DefaultStack>> =
            threads.zip(stacks).map(start).collect();
        while !fibers.is_empty() {
            fibers.retain_mut(|fiber| fiber.resume(()).as_yield().is_some());
        }
    }

    fn in_order(&self, range: Range<usize>) -> impl Iterator<Item = usize> + use<> {
        let (is_backward, ends) = (self.order == Order::Backward, range.start + range.end);
        range.map(move |k| if is_backward { ends - 1 - k } else { k })
    }
}
