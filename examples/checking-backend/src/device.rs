//! The device: three methods check, and the rest pass their calls on.

use std::backtrace::Backtrace;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use devmath::hal::{
    Destination, Device, Event, Indexing, KernelArgument, KernelLaunch, Launch, LineSolve, Memcpy, Memory,
    Node, Parameter, Pinned, Program, Schedule, Stream, Transpose, UserKernel,
};
use devmath::{DeviceInfo, Error, ErrorKind, MemoryInfo, Result, Scalar};
use parking_lot::Mutex;

use crate::Finding;
use crate::programs::{Nans, Written, find_nans, poison};

pub struct CheckingDevice {
    inner: Arc<dyn Device>,
    info: DeviceInfo,
    /// `alloc` is given no stream, so poisoning has its own.
    own_stream: Mutex<Stream>,
    sizes: Mutex<HashMap<Memory, usize>>,
    launches: AtomicU64,
    first_nan: Arc<OnceLock<Finding>>,
}

impl CheckingDevice {
    pub fn new(name: &str, inner: Arc<dyn Device>, first_nan: Arc<OnceLock<Finding>>) -> Result<Self> {
        let mut info = inner.info().clone();
        name.clone_into(&mut info.backend);
        let own_stream = Mutex::new(inner.create_stream()?);
        Ok(Self { inner, info, own_stream, sizes: Mutex::default(), launches: AtomicU64::new(0), first_nan })
    }

    /// # Safety
    /// As for [`find_nans`].
    unsafe fn nans(&self, stream: Stream, written: Written<'_>) -> Result<Nans> {
        // SAFETY: the stream is the inner device's, and a launch on it may load the elements.
        let found = unsafe { find_nans(&*self.inner, stream, written) };
        // `OutOfMemory` would say that the kernel has not run, and it would be run again.
        found.map_err(|error| Error::new(ErrorKind::Device, error).during("looking for NaN"))
    }

    fn report(&self, launch: u64, kernel: impl FnOnce() -> String, position: usize) {
        self.first_nan.get_or_init(|| {
            let finding = Finding { launch, kernel: kernel(), position, backtrace: Backtrace::capture() };
            tracing::warn!("{finding}");
            finding
        });
    }
}

impl Drop for CheckingDevice {
    fn drop(&mut self) {
        // SAFETY: the stream is the inner device's, and is not used again.
        unsafe { self.inner.destroy_stream(*self.own_stream.get_mut()) }
    }
}

fn operations(program: &Program) -> String {
    let name = |(node, dtype): &(Node, _)| match node {
        Node::Unary(op, _) => Some(format!("{op:?} {dtype}")),
        Node::Binary(op, ..) => Some(format!("{op:?} {dtype}")),
        _ => None,
    };
    let names: Vec<_> = program.nodes().iter().filter_map(name).collect();
    if names.is_empty() { "no arithmetic".into() } else { names.join(", ") }
}

/// Each method's caller makes the promises that the inner device needs.
macro_rules! pass_on {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> $result {
            self.inner.$name($($argument),*)
        }
    )*};
    ($(unsafe fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        unsafe fn $name(&self, $($argument: $type),*) -> $result {
            // SAFETY: the namesake has this method's contract, and every handle is the inner device's.
            unsafe { self.inner.$name($($argument),*) }
        }
    )*};
}

// SAFETY: the inner device does all that is asked. The checks write only to memory that nobody has been given yet.
unsafe impl Device for CheckingDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn alloc(&self, bytes: usize) -> Result<Memory> {
        let (memory, stream) = (self.inner.alloc(bytes)?, self.own_stream.lock());
        // SAFETY: the memory is new, and the lock keeps other threads off the stream.
        unsafe {
            poison(&*self.inner, *stream, memory.at(0), bytes)
                .inspect_err(|_| self.inner.free(*stream, memory, bytes))?
        };
        self.sizes.lock().insert(memory, bytes);
        Ok(memory)
    }

    unsafe fn free(&self, stream: Stream, memory: Memory, bytes: usize) {
        self.sizes.lock().remove(&memory);
        // SAFETY: the inner device made the memory with these bytes, and no other stream still uses it.
        unsafe { self.inner.free(stream, memory, bytes) }
    }

    unsafe fn launch(&self, stream: Stream, launch: &Launch<'_>, totals: &mut [Scalar]) -> Result<()> {
        // SAFETY: the launch is valid, and its handles are the inner device's.
        unsafe { self.inner.launch(stream, launch, totals)? };
        let (program, number) = (launch.program, self.launches.fetch_add(1, Ordering::Relaxed));
        let stores = program.stores().iter().map(|&(operand, value)| {
            let (mask, section) = match program.operands()[operand].indexing {
                Indexing::Masked(mask) => (Some(launch.masks[mask]), None),
                Indexing::Strided(walk) => (None, Some((launch.extents, &launch.walks[walk]))),
                _ => (None, None),
            };
            Written {
                dtype: program.dtype(value),
                first: launch.operands[operand],
                len: launch.len,
                mask,
                section,
            }
        });
        let len = match program.schedule() {
            Schedule::Slices { axes, .. } => launch.extents[axes..].iter().product(),
            _ => 1,
        };
        let results =
            program.reductions().iter().zip(launch.destinations).filter_map(|(&(_, term), destination)| {
                let Destination::Device(first) = *destination else { return None };
                Some(Written { dtype: program.dtype(term), first, len, mask: None, section: None })
            });
        for written in stores.chain(results) {
            // SAFETY: the launch has just written these elements, on this stream.
            let nans = unsafe { self.nans(stream, written)? };
            if nans.count > 0 {
                self.report(number, || operations(program), nans.first_position);
            }
        }
        Ok(())
    }

    /// What a user's kernel writes is unknown, so it is reported if an output has more NaNs afterwards. Each is
    /// scanned to the end of its allocation, and adopted memory, which has no known end, is left out.
    unsafe fn launch_kernel(&self, stream: Stream, launch: &KernelLaunch<'_>) -> Result<()> {
        let outputs = launch.kernel.parameters().iter().zip(launch.arguments).filter_map(|pair| {
            let (&(_, Parameter::Output(dtype)), &KernelArgument::Array(first)) = pair else { return None };
            let bytes = self.sizes.lock().get(&first.memory)?.saturating_sub(first.offset);
            Some(Written { dtype, first, len: bytes / dtype.size(), mask: None, section: None })
        });
        // SAFETY: all of an allocation has been poisoned or written, and this stream has its turn on it.
        let nans = |written| unsafe { self.nans(stream, written) };
        let scan = || outputs.clone().map(nans).collect::<Result<Vec<_>>>();
        let before = scan()?;
        // SAFETY: the launch is valid, and its handles are the inner device's.
        unsafe { self.inner.launch_kernel(stream, launch)? };
        let number = self.launches.fetch_add(1, Ordering::Relaxed);
        if let Some((after, _)) =
            scan()?.iter().zip(&before).find(|(after, before)| after.count > before.count)
        {
            self.report(number, || launch.kernel.name().into(), after.first_position);
        }
        Ok(())
    }

    pass_on! {
        fn takes_sections() -> bool;
        fn takes_matrices() -> bool;
        fn memory_info() -> Result<MemoryInfo>;
        fn alloc_pinned(bytes: usize) -> Result<Pinned>;
        fn prepare(programs: &[Program]) -> Result<()>;
        fn prepare_without_loops(programs: &[Program]) -> Result<()>;
        fn source(programs: &[Program]) -> Result<Option<String>>;
        fn prepare_transpose(transpose: &Transpose) -> Result<()>;
        fn prepare_line_solve(solve: &LineSolve) -> Result<()>;
        fn prepare_kernel(kernel: &UserKernel, block: [usize; 3]) -> Result<()>;
        fn while_current(work: &mut dyn FnMut(usize)) -> Result<()>;
        fn create_stream() -> Result<Stream>;
        fn synchronize_device() -> Result<()>;
    }

    pass_on! {
        unsafe fn free_pinned(pinned: Pinned, bytes: usize) -> ();
        unsafe fn memcpy(stream: Stream, copy: Memcpy, bytes: usize) -> Result<()>;
        unsafe fn transpose(stream: Stream, transpose: &Transpose) -> Result<()>;
        unsafe fn solve_lines(stream: Stream, solve: &LineSolve) -> Result<()>;
        unsafe fn destroy_stream(stream: Stream) -> ();
        unsafe fn leave_stream(stream: Stream) -> ();
        unsafe fn synchronize(stream: Stream) -> Result<()>;
        unsafe fn record_event(stream: Stream) -> Result<Event>;
        unsafe fn wait_event(stream: Stream, event: Event) -> Result<()>;
        unsafe fn synchronize_event(event: Event) -> Result<()>;
        unsafe fn is_pending(event: Event) -> bool;
        unsafe fn elapsed(start: Event, end: Event) -> Result<Duration>;
        unsafe fn destroy_event(event: Event) -> ();
    }
}
