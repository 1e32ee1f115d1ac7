//! What the two CPU backends share: memory, and streams on which nothing is ever pending.

use std::ptr::NonNull;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use devmath_hal::fork::Section;
use devmath_hal::{
    Addressing, Destination, Device, DeviceInfo, Error, Event, KernelLaunch, Launch, LineSolve, Memcpy,
    Memory, MemoryInfo, Pinned, Program, Result, Scalar, Schedule, Stream, Transpose, UserKernel,
};

use crate::kernel::BLOCK_THREADS;
use crate::memory::{self, pointer};

/// How a CPU backend does its work. Each method trusts what its namesake in [`Device`] does.
pub trait Executor: Send + Sync {
    /// Comes first for a new allocation of this size.
    unsafe fn place(&self, _memory: Memory, _bytes: usize) {}

    unsafe fn memcpy(&self, dst: *mut u8, src: *const u8, bytes: usize, is_on_device: bool);

    unsafe fn transpose(&self, transpose: &Transpose);

    unsafe fn solve_lines(&self, solve: &LineSolve) -> Result<()>;

    fn prepare_kernel(&self, kernel: &UserKernel, block: [usize; 3]) -> Result<()>;

    unsafe fn launch_kernel(&self, launch: &KernelLaunch<'_>) -> Result<()>;

    fn prepare_without_loops(&self, _programs: &[Program]) -> Result<()> {
        Ok(())
    }

    /// Writes every total to `totals`, whatever its destination, and delivers the limbs and the totals of slices.
    unsafe fn launch(&self, launch: &Launch<'_>, totals: &mut [Scalar]) -> Result<()>;
}

pub struct CpuDevice<E> {
    info: DeviceInfo,
    executor: E,
    opened: Instant,
}

impl<E> CpuDevice<E> {
    pub fn new(mut info: DeviceInfo, executor: E) -> Result<Self> {
        if info.index != 0 {
            return Err(Error::no_such_device(&info.backend, info.index, 1));
        }
        // A child of `fork` would wait for good on what another thread was in the middle of reading.
        let _section = Section::enter();
        LazyLock::force(&memory::TOTAL);
        (info.addressing, info.block_threads, info.has_whole_dialect) =
            (Addressing::Host, BLOCK_THREADS, true);
        Ok(Self { info, executor, opened: Instant::now() })
    }
}

// SAFETY: the executors touch only what a call names, and finish before they return.
unsafe impl<E: Executor> Device for CpuDevice<E> {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn takes_sections(&self) -> bool {
        true
    }

    fn takes_matrices(&self) -> bool {
        true
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        Ok(MemoryInfo::new(None, *memory::TOTAL))
    }

    fn alloc(&self, bytes: usize) -> Result<Memory> {
        // SAFETY: the allocation is new, and has this size.
        memory::alloc(bytes).inspect(|&memory| unsafe { self.executor.place(memory, bytes) })
    }

    unsafe fn free(&self, _: Stream, memory: Memory, bytes: usize) {
        // SAFETY: `alloc` made it with these bytes, and no work is ever pending on it.
        unsafe { memory::free(memory, bytes) }
    }

    fn alloc_pinned(&self, bytes: usize) -> Result<Pinned> {
        let memory = memory::alloc(bytes)?;
        // SAFETY: an allocation's address is not null.
        Ok(Pinned { address: unsafe { NonNull::new_unchecked(pointer(memory.at(0))) }, handle: memory.0 })
    }

    unsafe fn free_pinned(&self, pinned: Pinned, bytes: usize) {
        // SAFETY: `alloc_pinned` made it with these bytes, and no copy is ever pending on it.
        unsafe { memory::free(Memory(pinned.handle), bytes) }
    }

    unsafe fn memcpy(&self, _: Stream, copy: Memcpy, bytes: usize) -> Result<()> {
        let (dst, src) = match copy {
            Memcpy::ToDevice { dst, src } => (pointer(dst), src),
            Memcpy::ToHost { dst, src } => (dst, pointer::<u8>(src).cast_const()),
            Memcpy::OnDevice { dst, src } => (pointer(dst), pointer::<u8>(src).cast_const()),
            other => return Err(Error::unknown_operation(other)),
        };
        // SAFETY: a handle is its memory's address, and both ends hold `bytes` and do not overlap.
        unsafe { self.executor.memcpy(dst, src, bytes, matches!(copy, Memcpy::OnDevice { .. })) };
        Ok(())
    }

    unsafe fn transpose(&self, _: Stream, transpose: &Transpose) -> Result<()> {
        // SAFETY: the transpose is valid, and its handles are addresses from this device.
        unsafe { self.executor.transpose(transpose) };
        Ok(())
    }

    unsafe fn solve_lines(&self, _: Stream, solve: &LineSolve) -> Result<()> {
        // SAFETY: the solve is valid, and its handles are addresses from this device.
        unsafe { self.executor.solve_lines(solve) }
    }

    fn prepare_without_loops(&self, programs: &[Program]) -> Result<()> {
        self.executor.prepare_without_loops(programs)
    }

    unsafe fn launch(&self, _: Stream, launch: &Launch<'_>, totals: &mut [Scalar]) -> Result<()> {
        // SAFETY: the launch is valid, and `totals` has a place for each reduction.
        unsafe { self.executor.launch(launch, totals)? };
        if matches!(launch.program.schedule(), Schedule::Slices { .. }) {
            return Ok(());
        }
        for (&destination, total) in launch.destinations.iter().zip(totals) {
            match destination {
                Destination::Host | Destination::Limbs(_) => {}
                Destination::Device(place) => {
                    let bytes = total.as_bytes();
                    // SAFETY: a destination holds one element of the total's type.
                    unsafe { pointer::<u8>(place).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
                }
                other => return Err(Error::unknown_operation(other)),
            }
        }
        Ok(())
    }

    fn prepare_kernel(&self, kernel: &UserKernel, block: [usize; 3]) -> Result<()> {
        self.executor.prepare_kernel(kernel, block)
    }

    unsafe fn launch_kernel(&self, _: Stream, launch: &KernelLaunch<'_>) -> Result<()> {
        // SAFETY: the launch is valid, and its handles are addresses from this device.
        unsafe { self.executor.launch_kernel(launch) }
    }

    fn create_stream(&self) -> Result<Stream> {
        Ok(Stream(0))
    }

    unsafe fn destroy_stream(&self, _: Stream) {}

    unsafe fn synchronize(&self, _: Stream) -> Result<()> {
        Ok(())
    }

    // An event has happened as soon as it is recorded, so its handle is just that time.
    unsafe fn record_event(&self, _: Stream) -> Result<Event> {
        Ok(Event(self.opened.elapsed().as_nanos() as usize))
    }

    unsafe fn wait_event(&self, _: Stream, _: Event) -> Result<()> {
        Ok(())
    }

    unsafe fn synchronize_event(&self, _: Event) -> Result<()> {
        Ok(())
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration> {
        Ok(Duration::from_nanos(end.0.saturating_sub(start.0) as u64))
    }

    unsafe fn destroy_event(&self, _: Event) {}
}
