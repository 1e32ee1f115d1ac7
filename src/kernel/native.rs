//! The driver's own handles, for calling cuBLAS, hipFFT, CLBlast and the like.

use std::ffi::c_void;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use devmath_hal::{Addressing, DefaultFloatMode};

use crate::buffer::Allocation;
use crate::memory::Touch;
use crate::{Buffer, Context, Element, Error, ErrorKind, Result};

/// The native handles of a context, during [`Context::with_native`].
///
/// | | `context` | `stream` | `pointer` | `memory` |
/// |---|---|---|---|---|
/// | CUDA | `CUcontext` | `CUstream` | Device pointer | The allocation's pointer |
/// | HIP | Null | `hipStream_t` | Device pointer | The allocation's pointer |
/// | OpenCL | `cl_context` | `cl_command_queue` | An error | `cl_mem` |
/// | CPU | Null | Null | Host pointer | The allocation's pointer |
pub struct Native<'a> {
    owner: &'a Context,
    context: usize,
    stream: usize,
    lent: Vec<Arc<Allocation>>,
}

impl Native<'_> {
    /// The driver's context.
    pub fn context(&self) -> *mut c_void {
        with_exposed_provenance_mut(self.context)
    }

    /// The stream on which to queue the work.
    pub fn stream(&self) -> *mut c_void {
        with_exposed_provenance_mut(self.stream)
    }

    /// A buffer's first element. Work that is queued on the stream may read and write the buffer.
    pub fn pointer<T: Element>(&mut self, buffer: &Buffer<T>) -> Result<*mut T> {
        if self.owner.info().addressing == Addressing::Opaque {
            let message = format!("pointer: {} has no pointers; use `memory`", self.owner.info());
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        self.memory(buffer).map(|_| with_exposed_provenance_mut(buffer.address()))
    }

    /// As [`pointer`](Self::pointer), but the buffer's allocation and the number of elements before it there.
    pub fn memory<T: Element>(&mut self, buffer: &Buffer<T>) -> Result<(*mut c_void, usize)> {
        let view = &buffer.untyped;
        view.check_dense("`buffer`")?;
        self.owner.check_owner(view.owner(), "with_native: the buffer")?;
        self.owner.turn().order(&view.allocation, Touch::Write)?;
        self.lent.push(Arc::clone(&view.allocation));
        Ok((with_exposed_provenance_mut(view.location().memory.0), view.range().start))
    }

    /// Notes the work as a write. An event may have been recorded since a handle was given, and would not cover it.
    fn take_back(&mut self) -> Result<()> {
        let lent = std::mem::take(&mut self.lent);
        lent.iter().try_for_each(|allocation| self.owner.turn().order(allocation, Touch::Write))
    }
}

/// What was queued before a panic still runs.
impl Drop for Native<'_> {
    fn drop(&mut self) {
        let _ = self.take_back();
    }
}

/// # Other libraries
impl Context {
    /// Calls `work` with the native handles, and with the device current on this thread.
    ///
    /// What `work` queues on the stream is ordered with devmath's calls on the buffers whose handles it asks
    /// for, on every stream. No other thread may use those buffers until it returns.
    pub fn with_native<R>(&self, work: impl FnOnce(&mut Native<'_>) -> Result<R>) -> Result<R> {
        let mut native = Native { owner: self, context: 0, stream: self.turn().stream.0, lent: Vec::new() };
        let (mut work, mut outcome) = (Some(work), None);
        self.shared.usable_device().while_current(&mut |context| {
            native.context = context;
            outcome = work.take().map(|work| work(&mut native));
        })?;
        native.take_back()?;
        outcome.unwrap_or_else(|| {
            Err(Error::new(ErrorKind::Device, "with_native: the device did not run the work"))
        })
    }

    /// Waits for all of the context's streams. On CUDA and HIP it also waits for those of every other context and
    /// library on the device, as `cudaDeviceSynchronize` does.
    #[doc(alias = "device_sync")]
    pub fn synchronize_device(&self) -> Result<()> {
        let _mode = DefaultFloatMode::enter();
        self.synchronize()?;
        self.shared
            .usable_device()
            .synchronize_device()
            .map_err(|error| error.during("synchronize_device"))?;
        self.turn().drain();
        Ok(())
    }
}

/// # Other libraries
impl<T: Element> Buffer<T> {
    /// Says that another library may queue work on the buffer's [`address`](Self::address), on streams of its own.
    ///
    /// On CUDA and HIP, dropping the last handle to the memory then waits for the whole device, as `cudaFree` does.
    /// So the pool cannot give it to a new buffer under that work. This call neither waits nor orders anything.
    pub fn expose(&self) {
        self.untyped.allocation.is_exposed.store(true, Ordering::Relaxed);
    }
}
