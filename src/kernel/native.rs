//! The driver's own handles, for calling cuBLAS, hipFFT, CLBlast and the like.

use std::ffi::c_void;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

use devmath_hal::Addressing;

use crate::context::Touch;
use crate::memory::Allocation;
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
        self.owner.check_owner(view.owner(), "with_native: the buffer")?;
        self.owner.turn().order(&view.allocation, Touch::Write)?;
        self.lent.push(Arc::clone(&view.allocation));
        Ok((with_exposed_provenance_mut(view.location().memory.0), view.range().start))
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
        // An event may have been recorded since a handle was given, and it would not cover the work.
        native.lent.iter().try_for_each(|allocation| self.turn().order(allocation, Touch::Write))?;
        outcome.unwrap_or_else(|| {
            Err(Error::new(ErrorKind::Device, "with_native: the device did not run the work"))
        })
    }
}
