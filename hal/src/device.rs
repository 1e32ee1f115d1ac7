//! The trait that every backend implements.

use std::sync::Arc;
use std::time::Duration;

use crate::{
    DeviceInfo, DeviceKind, Error, Event, KernelLaunch, Launch, LineSolve, Memcpy, Memory, MemoryInfo,
    Pinned, Program, Result, Scalar, Stream, Transpose, UserKernel,
};

/// A device: memory, copies, transposes, programs, and the streams that order them.
///
/// Work is queued on a stream and may run after the call returns. Every `unsafe` method trusts that
///
/// - each handle came from this device and has not been freed or destroyed;
/// - no other thread is in a call that names the same stream;
/// - work on two streams is ordered by an event if one writes memory that the other touches. A CPU
///   backend works inside the call, so two such calls must not be under way together either;
/// - the calling thread has the default floating-point mode.
///
/// # Safety
/// The safe API stands on an implementation's doing what each method says. It must touch no memory
/// but what a call names, write all that it is asked to write before it reports success, and leave no
/// access to host memory pending once [`synchronize`](Self::synchronize) returns, even with an error.
pub unsafe trait Device: Send + Sync {
    /// The device's identity and capabilities.
    fn info(&self) -> &DeviceInfo;

    /// Whether [`launch`](Self::launch) takes programs that have [axes](Program::rank). If not, devmath refuses runs on
    /// sections with gaps, and most that broadcast. It is no part of [`DeviceInfo`], which a wrapper may copy unread.
    fn takes_sections(&self) -> bool {
        false
    }

    /// Whether [`launch`](Self::launch) takes [sparse products](crate::Indexing::Product). If not, devmath refuses to make
    /// a sparse matrix. Their layout is not public, so only a device that wraps one of devmath's can say yes.
    fn takes_matrices(&self) -> bool {
        false
    }

    /// How much memory the device has.
    fn memory_info(&self) -> Result<MemoryInfo>;

    /// Allocates at least one byte, uninitialised, and aligned for every element type.
    fn alloc(&self, bytes: usize) -> Result<Memory>;

    /// Frees memory once the work queued on `stream` so far has finished.
    ///
    /// # Safety
    /// `bytes` is what was allocated. No other stream has work left that uses the memory.
    unsafe fn free(&self, stream: Stream, memory: Memory, bytes: usize);

    /// Allocates at least one byte of uninitialised host memory for copies that overlap other work.
    fn alloc_pinned(&self, bytes: usize) -> Result<Pinned>;

    /// Frees pinned memory.
    ///
    /// # Safety
    /// `bytes` is what was allocated, and no queued copy uses the memory.
    unsafe fn free_pinned(&self, pinned: Pinned, bytes: usize);

    /// Queues a copy of at least one byte.
    ///
    /// # Safety
    /// Both ends hold `bytes` bytes and do not overlap. A host end stays valid, and is not touched by
    /// the host (a source may be read), until the stream has passed the copy.
    unsafe fn memcpy(&self, stream: Stream, copy: Memcpy, bytes: usize) -> Result<()>;

    /// Compiles what this transposed copy needs.
    fn prepare_transpose(&self, transpose: &Transpose) -> Result<()> {
        let _ = transpose;
        Ok(())
    }

    /// Queues a transposed copy.
    ///
    /// # Safety
    /// What [`Transpose`] lists holds.
    unsafe fn transpose(&self, stream: Stream, transpose: &Transpose) -> Result<()>;

    /// Compiles what this solve needs.
    fn prepare_line_solve(&self, solve: &LineSolve) -> Result<()> {
        let _ = solve;
        Ok(())
    }

    /// Queues tridiagonal solves. After [`OutOfMemory`](crate::ErrorKind::OutOfMemory) nothing has been stored.
    ///
    /// # Safety
    /// What [`LineSolve`] lists holds.
    unsafe fn solve_lines(&self, stream: Stream, solve: &LineSolve) -> Result<()> {
        let _ = (stream, solve);
        Err(Error::unknown_operation(format_args!("tridiagonal solves")))
    }

    /// Compiles programs together, which is quicker than compiling each at its first launch.
    /// The device has every capability that they need.
    fn prepare(&self, programs: &[Program]) -> Result<()> {
        let _ = programs;
        Ok(())
    }

    /// As [`prepare`](Self::prepare), for programs whose launches will have no
    /// [`host_loop`](Launch::host_loop). Only those leave `host` something to compile.
    fn prepare_without_loops(&self, programs: &[Program]) -> Result<()> {
        self.prepare(programs)
    }

    /// The text that the device's compiler is given for these programs, for a person to read. With `None`,
    /// devmath shows the C that it writes for the CPU.
    fn source(&self, programs: &[Program]) -> Result<Option<String>> {
        let _ = programs;
        Ok(None)
    }

    /// Queues vector math and reductions. If any reduction goes to the host, it waits, and writes the
    /// total of each such reduction `k` to `totals[k]`.
    ///
    /// After [`OutOfMemory`](crate::ErrorKind::OutOfMemory) nothing has been stored, so it may be tried again.
    ///
    /// # Safety
    /// What [`Launch`] lists holds, and `totals` has a place for every reduction.
    unsafe fn launch(&self, stream: Stream, launch: &Launch<'_>, totals: &mut [Scalar]) -> Result<()>;

    /// Compiles a user's kernel for blocks of this shape. The device has its types.
    fn prepare_kernel(&self, kernel: &UserKernel, block: [usize; 3]) -> Result<()> {
        let _ = (kernel, block);
        Ok(())
    }

    /// Queues a user's kernel. [`OutOfMemory`](crate::ErrorKind::OutOfMemory) means that none of it was queued.
    ///
    /// # Safety
    /// What [`KernelLaunch`] lists holds.
    unsafe fn launch_kernel(&self, stream: Stream, launch: &KernelLaunch<'_>) -> Result<()> {
        let _ = (stream, launch);
        Err(Error::unknown_operation(format_args!("user kernels")))
    }

    /// Calls `work` once with the device current on this thread, for other libraries' sake, and gives it the
    /// driver's handle of the context, or 0. A device that gives one has that driver's own handles for streams and
    /// memory, and if it goes by a built-in backend's name, the driver is that backend's.
    fn while_current(&self, work: &mut dyn FnMut(usize)) -> Result<()> {
        work(0);
        Ok(())
    }

    /// Makes a stream, which no other stream waits for unless told to.
    fn create_stream(&self) -> Result<Stream>;

    /// Waits for a stream and destroys it.
    ///
    /// # Safety
    /// As the trait says.
    unsafe fn destroy_stream(&self, stream: Stream);

    /// Waits for a stream that an application made in the driver's context and lent, and frees what the device
    /// kept for it. The stream lives on. Until this call, it counts as one that came from this device.
    ///
    /// # Safety
    /// As the trait says.
    unsafe fn leave_stream(&self, stream: Stream) {
        // SAFETY: a lent stream counts as this device's until this returns, and no other thread names it.
        let _ = unsafe { self.synchronize(stream) };
    }

    /// Waits until the work queued on the stream has finished.
    ///
    /// # Safety
    /// As the trait says.
    unsafe fn synchronize(&self, stream: Stream) -> Result<()>;

    /// Waits for the work that other libraries have queued on the device, and that can reach its memory through
    /// addresses. It may wait for the device's own streams too. Other threads may be in any call meanwhile.
    fn synchronize_device(&self) -> Result<()> {
        Ok(())
    }

    /// Makes an event that happens when the work queued on the stream so far has finished.
    ///
    /// # Safety
    /// As the trait says.
    unsafe fn record_event(&self, stream: Stream) -> Result<Event>;

    /// Makes later work on the stream wait for the event. The host need not wait.
    ///
    /// # Safety
    /// As the trait says.
    unsafe fn wait_event(&self, stream: Stream, event: Event) -> Result<()>;

    /// Whether the event is known not to have happened yet. It does not wait, and leaves any error to
    /// [`synchronize_event`](Self::synchronize_event).
    ///
    /// # Safety
    /// As the trait says.
    unsafe fn is_pending(&self, event: Event) -> bool {
        let _ = event;
        false
    }

    /// Waits until the event has happened.
    ///
    /// # Safety
    /// As the trait says.
    unsafe fn synchronize_event(&self, event: Event) -> Result<()>;

    /// Waits for both events, and gives the time from `start` to `end`, or zero if `end` came first.
    /// On a device with no timer, the error is [`Unsupported`](crate::ErrorKind::Unsupported).
    ///
    /// # Safety
    /// As the trait says.
    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration>;

    /// Destroys an event. A stream that was told to wait for it still does.
    ///
    /// # Safety
    /// As the trait says.
    unsafe fn destroy_event(&self, event: Event);

    /// As [`record_event`](Self::record_event), for an event that is only waited for. It needs no timer, and may be
    /// one that was released earlier. A device that implements this implements the next too.
    ///
    /// # Safety
    /// As the trait says.
    #[doc(hidden)]
    unsafe fn record_marker(&self, stream: Stream) -> Result<Event> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.record_event(stream) }
    }

    /// As [`destroy_event`](Self::destroy_event), for an event from [`record_marker`](Self::record_marker).
    ///
    /// # Safety
    /// As the trait says.
    #[doc(hidden)]
    unsafe fn release_marker(&self, marker: Event) {
        // SAFETY: the caller's promise is the same.
        unsafe { self.destroy_event(marker) }
    }
}

/// A family of devices that `DEVMATH_BACKEND` can name.
pub trait Backend: Send + Sync {
    /// The name, in lower case.
    fn name(&self) -> &str;

    /// The kind of each device, in the order of their indices, found without opening any.
    /// With no device it is an error that says what is missing and how to get it.
    fn devices(&self) -> Result<Vec<DeviceKind>>;

    /// Whether a device is known, without opening it, to have no f64. `auto` passes over such a GPU.
    #[doc(hidden)]
    fn lacks_f64(&self, _index: usize) -> bool {
        false
    }

    /// Opens a device.
    fn open(&self, index: usize) -> Result<Arc<dyn Device>>;
}

/// Writes methods that call their namesakes on `self.$inner()`, whose contracts must ask no more than their own.
#[doc(hidden)]
#[macro_export]
macro_rules! pass_on {
    ($inner:ident: $(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        fn $name(&self, $($argument: $type),*) $(-> $result)? {
            self.$inner().$name($($argument),*)
        }
    )*};
    ($inner:ident: $(unsafe fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        unsafe fn $name(&self, $($argument: $type),*) $(-> $result)? {
            // SAFETY: the namesake has this method's contract, and gets its arguments, whose handles it made.
            unsafe { self.$inner().$name($($argument),*) }
        }
    )*};
}
