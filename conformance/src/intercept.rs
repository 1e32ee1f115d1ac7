//! A device that forwards to another. It counts calls, can ration memory, and lets a hook stand in the
//! way of its launches.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use devmath::hal::{
    Destination, Device, Event, KernelLaunch, Launch, LineSolve, Memcpy, Memory, Pinned, Program, Scalar,
    Stream, Transpose, UserKernel, pass_on,
};
use devmath::{Context, DeviceInfo, Error, ErrorKind, MemoryInfo, Result};
use parking_lot::Mutex;

/// Runs a launch on the inner device.
pub type Forward<'a> = &'a mut dyn FnMut(&Launch<'_>) -> Result<()>;

type Hook = Box<dyn Fn(&Launch<'_>, Forward<'_>) -> Result<()> + Send + Sync>;

/// What has reached the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    pub allocations: usize,
    pub allocated_bytes: usize,
    pub launches: usize,
    pub transposes: usize,
    pub host_waits: usize,
    pub stream_waits: usize,
    pub events: usize,
}

pub struct Intercept {
    inner: Arc<dyn Device>,
    pub info: DeviceInfo,
    /// The most bytes that may be allocated at once.
    pub ration: usize,
    calls: Mutex<Calls>,
    hook: Hook,
    /// Called before whatever may take long: a compilation, or a wait on the host.
    pub before_delay: Box<dyn Fn() + Send + Sync>,
}

impl Intercept {
    pub fn new(inner: &Arc<dyn Device>) -> Self {
        Self {
            inner: Arc::clone(inner),
            info: inner.info().clone(),
            ration: usize::MAX,
            calls: Mutex::default(),
            hook: Box::new(|launch, forward| forward(launch)),
            before_delay: Box::new(|| {}),
        }
    }

    /// A wrapper with a name of its own, so that no other case shares its totals or empties its pools.
    pub fn apart(ctx: &Context) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let mut device = Self::new(ctx.device());
        device.info.backend += &format!("-apart{}", MADE.fetch_add(1, Relaxed));
        device
    }

    pub fn open(self) -> Result<(Arc<Self>, Context)> {
        let device = Arc::new(self);
        Ok((Arc::clone(&device), Context::from_device(device)?))
    }

    pub fn calls(&self) -> Calls {
        *self.calls.lock()
    }

    fn inner(&self) -> &dyn Device {
        &*self.inner
    }

    fn note_wait(&self) {
        self.calls.lock().host_waits += 1;
        (self.before_delay)();
    }

    /// The hook may forward only launches that are valid for the memory that they name.
    pub fn on_launch(
        self,
        hook: impl Fn(&Launch<'_>, Forward<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { hook: Box::new(hook), ..self }
    }
}

// SAFETY: the inner device does all that is asked.
unsafe impl Device for Intercept {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    unsafe fn launch(&self, stream: Stream, launch: &Launch<'_>, totals: &mut [Scalar]) -> Result<()> {
        self.calls.lock().launches += 1;
        if launch.destinations.contains(&Destination::Host) {
            self.note_wait();
        }
        // SAFETY: a hook forwards only launches that are valid, as `on_launch` asks.
        (self.hook)(launch, &mut |launch| unsafe { self.inner.launch(stream, launch, totals) })
    }

    fn prepare(&self, programs: &[Program]) -> Result<()> {
        (self.before_delay)();
        self.inner.prepare(programs)
    }

    fn prepare_transpose(&self, transpose: &Transpose) -> Result<()> {
        (self.before_delay)();
        self.inner.prepare_transpose(transpose)
    }

    fn prepare_kernel(&self, kernel: &UserKernel, block: [usize; 3]) -> Result<()> {
        (self.before_delay)();
        self.inner.prepare_kernel(kernel, block)
    }

    fn alloc(&self, bytes: usize) -> Result<Memory> {
        let mut calls = self.calls.lock();
        if bytes > self.ration - calls.allocated_bytes {
            return Err(Error::new(
                ErrorKind::OutOfMemory,
                format_args!("cannot allocate {bytes} bytes of the ration"),
            ));
        }
        let memory = self.inner.alloc(bytes)?;
        calls.allocations += 1;
        calls.allocated_bytes += bytes;
        Ok(memory)
    }

    unsafe fn free(&self, stream: Stream, memory: Memory, bytes: usize) {
        self.calls.lock().allocated_bytes -= bytes;
        // SAFETY: the inner device made the memory with these bytes, and no other stream still uses it.
        unsafe { self.inner.free(stream, memory, bytes) }
    }

    unsafe fn transpose(&self, stream: Stream, transpose: &Transpose) -> Result<()> {
        self.calls.lock().transposes += 1;
        // SAFETY: the transpose is valid, and its handles are the inner device's.
        unsafe { self.inner.transpose(stream, transpose) }
    }

    unsafe fn synchronize(&self, stream: Stream) -> Result<()> {
        self.note_wait();
        // SAFETY: the stream is a live one of the inner device's, which no other thread names.
        unsafe { self.inner.synchronize(stream) }
    }

    unsafe fn record_event(&self, stream: Stream) -> Result<Event> {
        self.calls.lock().events += 1;
        // SAFETY: the stream is a live one of the inner device's, which no other thread names.
        unsafe { self.inner.record_event(stream) }
    }

    unsafe fn wait_event(&self, stream: Stream, event: Event) -> Result<()> {
        self.calls.lock().stream_waits += 1;
        // SAFETY: both are live and the inner device's, and no other thread names the stream.
        unsafe { self.inner.wait_event(stream, event) }
    }

    unsafe fn synchronize_event(&self, event: Event) -> Result<()> {
        self.note_wait();
        // SAFETY: the event is a live one of the inner device's.
        unsafe { self.inner.synchronize_event(event) }
    }

    pass_on! { inner:
        fn prepare_without_loops(programs: &[Program]) -> Result<()>;
        fn source(programs: &[Program]) -> Result<Option<String>>;
        fn while_current(work: &mut dyn FnMut(usize)) -> Result<()>;
        fn takes_sections() -> bool;
        fn takes_matrices() -> bool;
        fn prepare_line_solve(solve: &LineSolve) -> Result<()>;
        fn memory_info() -> Result<MemoryInfo>;
        fn alloc_pinned(bytes: usize) -> Result<Pinned>;
        fn create_stream() -> Result<Stream>;
        fn synchronize_device() -> Result<()>;
    }

    pass_on! { inner:
        unsafe fn launch_kernel(stream: Stream, launch: &KernelLaunch<'_>) -> Result<()>;
        unsafe fn solve_lines(stream: Stream, solve: &LineSolve) -> Result<()>;
        unsafe fn free_pinned(pinned: Pinned, bytes: usize);
        unsafe fn memcpy(stream: Stream, copy: Memcpy, bytes: usize) -> Result<()>;
        unsafe fn destroy_stream(stream: Stream);
        unsafe fn leave_stream(stream: Stream);
        unsafe fn is_pending(event: Event) -> bool;
        unsafe fn elapsed(start: Event, end: Event) -> Result<Duration>;
        unsafe fn destroy_event(event: Event);
    }
}
