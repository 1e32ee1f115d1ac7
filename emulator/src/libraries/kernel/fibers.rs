//! Runs a grid one block at a time, with each thread as a fiber that runs until it needs the others.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ops::Range;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use parking_lot::Mutex;

use super::access::{self, SharedMemory};
use super::link::{Link, Trap};
use super::module::{Function, Module};
use crate::libraries::failure::{Code, Failure, Result};
use crate::libraries::hardware::Dim;

/// As much local memory as NVIDIA gives a thread. Only what is touched is ever backed.
const STACK_BYTES: usize = 512 << 10;

static SPARE_STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

/// Why a thread is not running. A site is the number of a call in the kernel's text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    Barrier { site: u32 },
    Shuffle { site: u32, value: u64, distance: u32 },
    Returned,
    Failed,
}

impl Stop {
    fn meets(self, other: Self) -> bool {
        match (self, other) {
            (Self::Shuffle { site, .. }, Self::Shuffle { site: other, .. }) => site == other,
            _ => self == other,
        }
    }
}

/// It is resumed with the result of its shuffle, if it stopped for one.
type Fiber = Coroutine<u64, Stop, (), DefaultStack>;

struct Thread {
    index: Dim,
    /// A thread that returns gives up its stack at once, so a kernel with no barrier needs only one.
    fiber: Option<(Fiber, Range<usize>)>,
    stop: Stop,
    shuffled: u64,
}

impl Drop for Thread {
    fn drop(&mut self) {
        if let Some((fiber, _)) = &mut self.fiber {
            // SAFETY: a stopped thread has nothing on its stack that needs dropping.
            unsafe { fiber.force_reset() };
        }
    }
}

pub struct Grid<'a> {
    pub function: &'a Function,
    pub arguments: &'a [*const c_void],
    pub allocations: &'a [Range<usize>],
    pub size: Dim,
    pub block_size: Dim,
    pub warp_width: u32,
}

impl Grid<'_> {
    pub fn run(&self, module: &Module) -> Result {
        let mut shared = module.shared.lock();
        let running = Running {
            grid: self,
            link: module.link(),
            shared_region: shared.region.clone(),
            shared: RefCell::new(&mut shared),
            thread: Cell::new(0),
            stack: Cell::new((0, 0)),
            yielder: Cell::new(std::ptr::null()),
            failure: Cell::new(None),
        };
        let link = Link {
            shared_start: running.shared_region.start,
            shared_end: running.shared_region.end,
            thread: [0; 3],
            block: [0; 3],
            block_size: self.block_size,
            grid_size: self.size,
            warp_width: self.warp_width,
            launch: (&raw const running).cast(),
            access: on_access,
            barrier: on_barrier,
            shuffle_down: on_shuffle_down,
            trap: on_trap,
        };
        // SAFETY: the lock on the shared memory covers the link.
        unsafe { running.link.write(link) };

        let new_thread = |index| Thread { index, fiber: None, stop: Stop::Returned, shuffled: 0 };
        let mut threads: Vec<Thread> = indices(self.block_size).map(new_thread).collect();
        let mut stacks = SPARE_STACKS.lock();
        // No order is promised, and a kernel that counts on one most likely counts on the other.
        indices(self.size).rev().try_for_each(|block| {
            running.run_block(block, &mut threads, &mut stacks).map_err(|failure| {
                let (name, thread) = (&self.function.name, running.thread.get());
                let place = |misuse| format!("{name}, block {block:?}, thread {thread}: {misuse}");
                Failure { code: failure.code, misuse: failure.misuse.map(place) }
            })
        })
    }
}

fn indices([width, height, depth]: Dim) -> impl DoubleEndedIterator<Item = Dim> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

/// What the scheduler and the hooks that a kernel calls both see.
struct Running<'a> {
    grid: &'a Grid<'a>,
    link: *mut Link,
    shared_region: Range<usize>,
    shared: RefCell<&'a mut SharedMemory>,
    /// The running thread's number, the ends of its stack, and its way back to the scheduler.
    thread: Cell<u32>,
    stack: Cell<(usize, usize)>,
    yielder: Cell<*const Yielder<u64, Stop>>,
    failure: Cell<Option<Failure>>,
}

impl Running<'_> {
    fn run_block(&self, block: Dim, threads: &mut [Thread], stacks: &mut Vec<DefaultStack>) -> Result {
        // SAFETY: the link is this launch's, and no fiber is running.
        unsafe { (*self.link).block = block };
        self.shared.borrow_mut().start_block();
        let width = self.grid.warp_width as usize;
        loop {
            for (first, warp) in (0..).step_by(width).zip(threads.chunks_mut(width)) {
                self.run_warp(first, warp, stacks)?;
            }
            self.check_together(0, threads, "a divergent barrier")?;
            if threads[0].stop == Stop::Returned {
                return Ok(());
            }
            self.shared.borrow_mut().pass_barrier();
        }
    }

    /// Runs a warp until each of its threads is at a barrier or has returned.
    fn run_warp(&self, first: u32, warp: &mut [Thread], stacks: &mut Vec<DefaultStack>) -> Result {
        loop {
            (first..).zip(&mut *warp).try_for_each(|(number, thread)| self.resume(number, thread, stacks))?;
            if !warp.iter().any(|thread| matches!(thread.stop, Stop::Shuffle { .. })) {
                return Ok(());
            }
            self.check_together(first, warp, "a divergent shuffle")?;
            for lane in 0..warp.len() {
                if let Stop::Shuffle { value: own, distance, .. } = warp[lane].stop {
                    warp[lane].shuffled = match warp.get(lane + distance as usize).map(|source| source.stop) {
                        Some(Stop::Shuffle { value, .. }) => value,
                        _ => own,
                    };
                }
            }
        }
    }

    fn check_together(&self, first: u32, threads: &[Thread], problem: &str) -> Result {
        let Some(stray) = threads.iter().position(|thread| !thread.stop.meets(threads[0].stop)) else {
            return Ok(());
        };
        self.thread.set(first + stray as u32);
        Err(Code::LaunchFailed.misuse(format_args!("{problem}: it did not stop where thread {first} did")))
    }

    fn resume(&self, number: u32, thread: &mut Thread, stacks: &mut Vec<DefaultStack>) -> Result {
        let (fiber, stack) = match &mut thread.fiber {
            Some(started) => started,
            none => none.insert(self.new_fiber(stacks)?),
        };
        self.thread.set(number);
        self.stack.set((stack.start, stack.end));
        // SAFETY: the link is this launch's, and no fiber is running.
        unsafe { (*self.link).thread = thread.index };
        thread.stop = match fiber.resume(thread.shuffled) {
            CoroutineResult::Yield(Stop::Failed) => return Err(self.failure.take().expect("`fail` set it")),
            CoroutineResult::Yield(stop) => stop,
            CoroutineResult::Return(()) => {
                stacks.extend(thread.fiber.take().map(|(fiber, _)| fiber.into_stack()));
                Stop::Returned
            }
        };
        Ok(())
    }

    fn new_fiber(&self, stacks: &mut Vec<DefaultStack>) -> Result<(Fiber, Range<usize>)> {
        let stack = stacks.pop().or_else(|| DefaultStack::new(STACK_BYTES).ok()).ok_or(Code::OutOfMemory)?;
        let region = stack.limit().get()..stack.base().get();
        let launch: *const c_void = (&raw const *self).cast();
        // SAFETY: no fiber is resumed after its launch has ended, and the arguments match the signature.
        let body = move |yielder: &Yielder<u64, Stop>, _| unsafe {
            let running = Running::from_link(launch);
            running.yielder.set(yielder);
            let Grid { function, arguments, .. } = running.grid;
            (function.call)(function.entry, arguments.as_ptr());
        };
        Ok((Fiber::with_stack(stack, body), region))
    }

    /// # Safety
    /// `launch` is what a link holds, and the caller is on one of that launch's fibers.
    unsafe fn from_link<'a>(launch: *const c_void) -> &'a Running<'a> {
        // SAFETY: a link holds the address of its `Running`, which is live while one of its fibers runs.
        unsafe { &*launch.cast() }
    }

    /// Leaves the running fiber until the scheduler comes back to it.
    fn stop(&self, stop: Stop) -> u64 {
        let yielder = self.yielder.get();
        // SAFETY: only hooks call this, and the running fiber has put its own yielder there.
        let shuffled = unsafe { (*yielder).suspend(stop) };
        self.yielder.set(yielder);
        shuffled
    }

    /// Ends the launch. The fiber is never resumed.
    #[cold]
    fn fail(&self, failure: Failure) {
        self.failure.set(Some(failure));
        self.stop(Stop::Failed);
    }
}

unsafe extern "C" fn on_access(launch: *const c_void, address: usize, bytes: usize, is_write: bool) {
    // SAFETY: a kernel calls its hooks with its link's launch.
    let running = unsafe { Running::from_link(launch) };
    let (holds, (low, high)) = (|region: &_| access::holds(region, address, bytes), running.stack.get());
    if holds(&(low..high)) {
        return;
    }
    if holds(&running.shared_region) {
        let outcome = running.shared.borrow_mut().access(running.thread.get(), address, bytes, is_write);
        outcome.unwrap_or_else(|failure| running.fail(failure));
    } else if !running.grid.allocations.iter().any(|region| access::holds(region, address, bytes)) {
        running.fail(access::illegal(running.grid.allocations, address, bytes, is_write));
    }
}

unsafe extern "C" fn on_barrier(launch: *const c_void, site: u32) {
    // SAFETY: a kernel calls its hooks with its link's launch.
    unsafe { Running::from_link(launch) }.stop(Stop::Barrier { site });
}

unsafe extern "C" fn on_shuffle_down(launch: *const c_void, site: u32, value: u64, distance: u32) -> u64 {
    // SAFETY: a kernel calls its hooks with its link's launch.
    unsafe { Running::from_link(launch) }.stop(Stop::Shuffle { site, value, distance })
}

unsafe extern "C" fn on_trap(launch: *const c_void, trap: Trap, line: u32) {
    let (code, problem) = match trap {
        Trap::Misaligned => (Code::MisalignedAddress, "a misaligned access"),
        Trap::OutOfBounds => (Code::IllegalAddress, "an index outside its array"),
        Trap::Division => (Code::LaunchFailed, "an integer division by zero"),
    };
    // SAFETY: a kernel calls its hooks with its link's launch.
    unsafe { Running::from_link(launch) }.fail(code.misuse(format_args!("{problem} in line {line}")));
}
