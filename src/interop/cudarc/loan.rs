//! Lends a buffer to cudarc.

use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, CudaViewMut};

use super::{check_stream, failure, shared_handle};
use crate::{Buffer, Context, Element, Result};

/// A buffer's memory as cudarc's slice, made by [`Context::lend_to_cudarc`].
///
/// `&*loan` is the slice for reading, and [`as_view_mut`](Self::as_view_mut) for writing. Dropping the loan puts
/// later calls on the buffer behind the work that cudarc has queued.
pub struct CudarcLoan<'a, T: Element> {
    context: Context,
    /// Dropping it would free the memory, so no `&mut` to it is ever handed out.
    slice: ManuallyDrop<CudaSlice<T>>,
    buffer: Buffer<T>,
    /// Holds an empty buffer meanwhile, so that forgetting the loan leaks the memory and races with nothing.
    home: &'a mut Buffer<T>,
}

/// # Buffers for cudarc
impl Context {
    /// Lends a buffer as a slice of `stream`, without a copy. cudarc's work on it comes after the calls on the buffer
    /// so far, and the host does not wait.
    ///
    /// `buffer` must be the only handle to its memory, so that no call can reach it during the loan.
    ///
    /// # Panics
    /// cudarc does if the driver cannot make the slice's events.
    pub fn lend_to_cudarc<'a, T: Element>(
        &self,
        buffer: &'a mut Buffer<T>,
        stream: &Arc<CudaStream>,
    ) -> Result<CudarcLoan<'a, T>> {
        CudarcLoan::new(self, buffer, stream).map_err(|error| error.during("lend_to_cudarc"))
    }
}

impl<'a, T: Element> CudarcLoan<'a, T> {
    fn new(context: &Context, home: &'a mut Buffer<T>, stream: &Arc<CudaStream>) -> Result<Self> {
        home.untyped.check_dense("`buffer`")?;
        context.check_owner(home.untyped.owner(), "`buffer`")?;
        check_stream(context.shared.usable_device(), stream, "`stream`")?;
        // The registry's weak reference does not count: only unsafe calls make a buffer of it.
        if Arc::strong_count(&home.untyped.allocation) > 1 {
            return Err(shared_handle());
        }
        let empty = Buffer::uninitialised(context, 0)?;
        // An error that cudarc has put aside would be a panic in the next call.
        stream.context().bind_to_thread().map_err(failure)?;
        // SAFETY: the elements are initialised and in the stream's context. The loan keeps them alive, and never
        // drops the slice.
        let slice =
            ManuallyDrop::new(unsafe { stream.upgrade_device_ptr(home.address() as u64, home.len()) });
        let mut loan = Self { context: context.clone(), slice, buffer: std::mem::replace(home, empty), home };
        context.precede_slice(&loan.buffer.untyped.allocation, &mut loan.slice)?;
        Ok(loan)
    }

    /// The elements, for cudarc to write.
    pub fn as_view_mut(&mut self) -> CudaViewMut<'_, T> {
        self.slice.as_view_mut()
    }
}

impl<T: Element> Deref for CudarcLoan<'_, T> {
    type Target = CudaSlice<T>;

    fn deref(&self) -> &CudaSlice<T> {
        &self.slice
    }
}

impl<T: Element> Drop for CudarcLoan<'_, T> {
    fn drop(&mut self) {
        if self.context.follow_slice(&mut self.slice).is_err() {
            // Waiting for the whole device is what is left. cudarc reports a failure of that at its next call.
            let theirs = self.slice.context();
            let _ = theirs.check_err();
            theirs.record_err(theirs.synchronize());
        }
        self.context.claim(&self.buffer.untyped.allocation);
        // SAFETY: the slice is not used again. `leak` gives up its events and its stream, but not the memory.
        unsafe { ManuallyDrop::take(&mut self.slice) }.leak();
        std::mem::swap(self.home, &mut self.buffer);
    }
}

impl<T: Element> fmt::Debug for CudarcLoan<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CudarcLoan({:?})", self.buffer)
    }
}
