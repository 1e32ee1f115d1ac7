//! A [`Device`] made of a [`Driver`] and the engine's kernels.

use std::time::Duration;

use devmath_hal::{
    Device, DeviceInfo, Event, KernelLaunch, Launch, LineSolve, Memcpy, Memory, MemoryInfo, Pinned, Program,
    Result, Scalar, Stream, Transpose, UserKernel, pass_on,
};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::kernel::Kernel;
use crate::library::Library;
use crate::scratch::Scratch;
use crate::{Driver, line_solve, probe, program, source, transpose, user};

/// The [`Device`] of a [`Driver`]. Its memory, stream and event handles are the driver's.
pub struct Engine<D: Driver> {
    info: DeviceInfo,
    scratch: Mutex<FxHashMap<Stream, Scratch>>,
    /// Markers that are not in use. It is `None` once the driver has said that it has none.
    markers: Mutex<Option<Vec<Event>>>,
    library: Library<D>,
}

impl<D: Driver> Drop for Engine<D> {
    fn drop(&mut self) {
        for marker in self.markers.get_mut().take().into_iter().flatten() {
            // SAFETY: the marker is the driver's, and nothing else has it.
            unsafe { self.driver().destroy_event(marker) };
        }
    }
}

impl<D: Driver> Engine<D> {
    /// Starts the engine, and probes whether the device gives the same bits as the others.
    pub fn open(driver: D) -> Result<Self> {
        let mut info = driver.info();
        let target = driver.target();
        (info.has_f64, info.block_threads, info.has_whole_dialect) =
            (target.has_f64, target.block_threads, true);
        let markers = Mutex::new(Some(Vec::new()));
        let mut engine = Self { info, scratch: Mutex::default(), markers, library: Library::new(driver)? };
        engine.info.bits_caveat =
            probe::caveat(&engine).map_err(|error| error.during("running a first kernel"))?;
        Ok(engine)
    }

    fn driver(&self) -> &D {
        &self.library.driver
    }
}

// SAFETY: the kernels touch only the positions of a launch, and the driver vouches for the rest.
unsafe impl<D: Driver> Device for Engine<D> {
    fn takes_sections(&self) -> bool {
        true
    }

    fn takes_matrices(&self) -> bool {
        true
    }

    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn alloc(&self, bytes: usize) -> Result<Memory> {
        self.driver()
            .alloc(bytes)
            .map_err(|error| error.during(format_args!("cannot allocate {bytes} bytes")))
    }

    unsafe fn free(&self, stream: Stream, memory: Memory, _bytes: usize) {
        // SAFETY: the memory and the stream are the driver's, and no other stream still uses the memory.
        unsafe { self.driver().free(stream, memory) }
    }

    fn alloc_pinned(&self, bytes: usize) -> Result<Pinned> {
        self.driver()
            .alloc_pinned(bytes)
            .map_err(|error| error.during(format_args!("cannot pin {bytes} bytes")))
    }

    unsafe fn free_pinned(&self, pinned: Pinned, _bytes: usize) {
        // SAFETY: the driver pinned it, and no queued copy uses it.
        unsafe { self.driver().free_pinned(pinned) }
    }

    fn prepare_transpose(&self, transpose: &Transpose) -> Result<()> {
        transpose::prepare(&self.library, transpose)
    }

    unsafe fn transpose(&self, stream: Stream, transpose: &Transpose) -> Result<()> {
        // SAFETY: the transpose is valid, and its handles are those of the library's driver.
        unsafe { transpose::run(&self.library, stream, transpose) }
    }

    fn prepare_line_solve(&self, solve: &LineSolve) -> Result<()> {
        self.library.get(&line_solve::kernel(solve)).map(drop)
    }

    unsafe fn solve_lines(&self, stream: Stream, solve: &LineSolve) -> Result<()> {
        // SAFETY: the solve is valid, and its handles are those of the library's driver.
        unsafe { line_solve::run(&self.library, stream, solve) }
    }

    fn prepare(&self, programs: &[Program]) -> Result<()> {
        self.library.prepare(Kernel::all_for(programs, self.driver().target()))
    }

    fn source(&self, programs: &[Program]) -> Result<Option<String>> {
        let target = self.driver().target();
        source::module(target, &Kernel::all_for(programs, target)).map(Some)
    }

    unsafe fn launch(&self, stream: Stream, launch: &Launch<'_>, totals: &mut [Scalar]) -> Result<()> {
        if launch.program.reductions().is_empty() {
            // SAFETY: the launch is valid, and its handles are those of the library's driver.
            return unsafe { program::map(&self.library, stream, launch) };
        }
        // Taken out for the call, so that a wait on this stream holds up no other.
        let mut scratch = self.scratch.lock().remove(&stream).unwrap_or_default();
        // SAFETY: the launch is valid, `totals` has a place for each reduction, and the scratch is this stream's.
        let outcome = unsafe { program::reduce(&self.library, stream, launch, &mut scratch, totals) };
        self.scratch.lock().insert(stream, scratch);
        outcome
    }

    fn prepare_kernel(&self, kernel: &UserKernel, block: [usize; 3]) -> Result<()> {
        user::load(&self.library, kernel, block).map(drop)
    }

    unsafe fn launch_kernel(&self, stream: Stream, launch: &KernelLaunch<'_>) -> Result<()> {
        // SAFETY: the launch is valid, and its handles are those of the library's driver.
        unsafe { user::launch(&self.library, stream, launch) }
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        let scratch = self.scratch.lock().remove(&stream).unwrap_or_default();
        // SAFETY: the stream is live until the last call, no other thread names it, and the scratch is its own.
        unsafe {
            scratch.free(self.driver(), stream);
            self.driver().destroy_stream(stream);
        }
    }

    unsafe fn leave_stream(&self, stream: Stream) {
        let scratch = self.scratch.lock().remove(&stream).unwrap_or_default();
        // SAFETY: the stream is live, no other thread names it, and the scratch is its own.
        unsafe {
            scratch.free(self.driver(), stream);
            let _ = self.driver().synchronize(stream);
        }
    }

    unsafe fn record_marker(&self, stream: Stream) -> Result<Event> {
        let (spare, driver) = (self.markers.lock().as_mut().and_then(Vec::pop), self.driver());
        // SAFETY: the stream is live, and the marker is the driver's.
        unsafe {
            let Some(marker) = spare.map_or_else(|| driver.create_marker(), |spare| Ok(Some(spare)))? else {
                *self.markers.lock() = None;
                return driver.record_event(stream);
            };
            driver.record_again(stream, marker).map(|()| marker).inspect_err(|_| driver.destroy_event(marker))
        }
    }

    unsafe fn release_marker(&self, marker: Event) {
        match &mut *self.markers.lock() {
            Some(spare) => spare.push(marker),
            // SAFETY: it is an ordinary event of the driver's, which the caller gives up.
            None => unsafe { self.driver().destroy_event(marker) },
        }
    }

    pass_on! { driver:
        fn memory_info() -> Result<MemoryInfo>;
        fn while_current(work: &mut dyn FnMut(usize)) -> Result<()>;
        fn create_stream() -> Result<Stream>;
        fn synchronize_device() -> Result<()>;
    }

    pass_on! { driver:
        unsafe fn memcpy(stream: Stream, copy: Memcpy, bytes: usize) -> Result<()>;
        unsafe fn synchronize(stream: Stream) -> Result<()>;
        unsafe fn record_event(stream: Stream) -> Result<Event>;
        unsafe fn wait_event(stream: Stream, event: Event) -> Result<()>;
        unsafe fn synchronize_event(event: Event) -> Result<()>;
        unsafe fn is_pending(event: Event) -> bool;
        unsafe fn elapsed(start: Event, end: Event) -> Result<Duration>;
        unsafe fn destroy_event(event: Event);
    }
}
