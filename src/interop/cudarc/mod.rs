//! Shares streams and memory with cudarc.
//!
//! # Decisions
//!
//! - **Memory has one user at a time.** A slice moves into a buffer, and a buffer is lent only through its sole
//!   handle. A buffer's clones could outlive any borrow of a slice.
//! - **The slice's own stream is the meeting point.** cudarc tracks events only while it has several streams, and
//!   otherwise relies on that stream's order. Going through the stream serves both cases.

mod adopt;
mod loan;
mod refused;

use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, DevicePtrMut, DriverError};
use devmath_hal::{self as hal, Backend, DefaultFloatMode};

pub use self::loan::CudarcLoan;
pub use self::refused::Refused;
use crate::buffer::Allocation;
use crate::context::Shared;
use crate::memory::Touch;
use crate::{Context, Error, ErrorKind, Result};

/// `CU_STREAM_PER_THREAD`.
const PER_THREAD_STREAM: usize = 2;

/// # cudarc
///
/// A stream or a slice must be of the primary context of this context's device, which is what
/// `CudaContext::new` gives. As cudarc's own calls do, these leave that context current on the thread.
impl Context {
    /// Makes a context that queues its work on an application's stream, and keeps that stream alive.
    ///
    /// It opens the device anew, so make one context and keep it. The stream must not be capturing a graph while
    /// the context uses it.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        let open = || {
            let _mode = DefaultFloatMode::enter();
            let device = devmath_cuda::Cuda.open(stream.context().ordinal())?;
            check_stream(&*device, stream, "`stream`")?;
            let handle = hal::Stream(stream.cu_stream().expose_provenance());
            // SAFETY: the stream has just been checked, and lives as long as a reference to it.
            unsafe { Shared::open_on(device, Some((handle, Box::new(Arc::clone(stream))))) }
        };
        open().map(|shared| Self::of(&shared)).map_err(|error| error.during("from_cudarc"))
    }

    /// Puts this stream's later work behind all that cudarc has queued on the slice, and gives its address.
    fn follow_slice<T>(&self, slice: &mut CudaSlice<T>) -> Result<usize> {
        let theirs = Arc::clone(slice.stream());
        let address = note_write(slice)?;
        self.with_own_stream(&theirs, |ours| ours.join(&theirs)).map(|()| address)
    }

    /// Puts cudarc's later work on the slice behind all that this context has queued on the allocation.
    fn precede_slice<T>(&self, allocation: &Allocation, slice: &mut CudaSlice<T>) -> Result<()> {
        let theirs = slice.stream();
        self.turn().order(allocation, Touch::Write)?;
        self.with_own_stream(theirs, |ours| theirs.join(ours))?;
        note_write(slice).map(drop)
    }

    /// Makes the context's other streams wait for this one before they touch the allocation.
    fn claim(&self, allocation: &Allocation) {
        let mut turn = self.turn();
        if turn.order(allocation, Touch::Write).is_err() {
            turn.drain();
        }
    }

    /// Calls `join` with this stream as cudarc sees it, unless it is the checked stream `theirs`.
    fn with_own_stream(
        &self,
        theirs: &CudaStream,
        join: impl FnOnce(&CudaStream) -> Result<(), DriverError>,
    ) -> Result<()> {
        let turn = self.turn();
        if turn.stream.0 == theirs.cu_stream().addr() {
            return Ok(());
        }
        // SAFETY: both streams are of one CUDA context, and ours outlives the wrapper, which `join` cannot keep.
        let ours =
            unsafe { theirs.context().wrap_borrowed_stream(with_exposed_provenance_mut(turn.stream.0)) };
        join(&ours).map_err(failure)
    }
}

/// Has cudarc treat the present point of the slice's stream as a write: it comes after every use that cudarc has
/// tracked, and before every later one. Gives the slice's address.
fn note_write<T>(slice: &mut CudaSlice<T>) -> Result<usize> {
    let stream = Arc::clone(slice.stream());
    let (address, record) = slice.device_ptr_mut(&stream);
    drop(record);
    // Neither step returns its failure.
    stream.context().check_err().map_err(failure)?;
    Ok(address as usize)
}

/// Refuses a stream that the device cannot use, or whose memory it cannot reach.
fn check_stream(device: &dyn hal::Device, stream: &CudaStream, argument: &str) -> Result<()> {
    let (theirs, mut ours) = (stream.context(), 0);
    device.while_current(&mut |context| ours = context)?;
    if theirs.cu_ctx().addr() != ours {
        let message = if theirs.is_primary() {
            let (there, here) = (theirs.ordinal(), device.info());
            format!(
                "{argument} is on cuda:{there}, but this context is on {here}; make one with `from_cudarc`"
            )
        } else {
            format!(
                "{argument} belongs to a non-primary CUDA context; make the context with `CudaContext::new`"
            )
        };
        return Err(Error::new(ErrorKind::WrongContext, message));
    }
    if stream.cu_stream().addr() == PER_THREAD_STREAM {
        let message = format!(
            "{argument} uses the per-thread stream, which is another stream on each thread; use `new_stream` or \
             `default_stream`"
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(())
}

fn shared_handle() -> Error {
    let message =
        "`buffer` shares its memory with a clone, a view or an array; drop those first, or use `with_native`";
    Error::new(ErrorKind::Overlap, message)
}

fn failure(error: DriverError) -> Error {
    Error::new(ErrorKind::Device, format_args!("cudarc failed with {error}"))
}
