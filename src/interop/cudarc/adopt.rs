//! Moves a slice into a buffer, and out again.

use std::sync::Arc;

use cudarc::driver::CudaSlice;

use super::{Refused, check_stream, shared_handle};
use crate::{Buffer, Context, Element, Error, ErrorKind, Result};

/// # cudarc's slices
impl Context {
    /// Makes a buffer of a slice, without a copy. Calls on it come after the work that cudarc has queued on the
    /// slice, on any stream, and the host does not wait.
    ///
    /// [`release_to_cudarc`](Self::release_to_cudarc) gives the slice back. Otherwise it is dropped with the
    /// buffer's last handle, once the context's streams have finished their work.
    pub fn adopt_cudarc<T: Element>(
        &self,
        mut slice: CudaSlice<T>,
    ) -> Result<Buffer<T>, Refused<CudaSlice<T>>> {
        let adopted = check_stream(self.shared.usable_device(), slice.stream(), "`slice`")
            .and_then(|()| self.follow_slice(&mut slice))
            // SAFETY: a slice's elements are initialised and are its alone. The buffer owns it before any use.
            .and_then(|address| unsafe { self.adopt::<T>(address, slice.len(), ()) });
        let mut buffer = match adopted {
            Ok(buffer) => buffer,
            Err(error) => return Err(Refused { error: error.during("adopt_cudarc"), argument: slice }),
        };
        let allocation = Arc::get_mut(&mut buffer.untyped.allocation).expect("a new buffer has one handle");
        allocation.lender = Some(Box::new(slice));
        self.claim(allocation);
        Ok(buffer)
    }

    /// Gives back the whole slice that [`adopt_cudarc`](Self::adopt_cudarc) took, for the last handle to its
    /// memory. cudarc's work on it comes after the calls on the buffer, and the host does not wait.
    pub fn release_to_cudarc<T: Element>(
        &self,
        mut buffer: Buffer<T>,
    ) -> Result<CudaSlice<T>, Refused<Buffer<T>>> {
        self.take_slice(&mut buffer)
            .map_err(|error| Refused { error: error.during("release_to_cudarc"), argument: buffer })
    }

    /// After success the buffer must not be used.
    fn take_slice<T: Element>(&self, buffer: &mut Buffer<T>) -> Result<CudaSlice<T>> {
        buffer.untyped.check_dense("`buffer`")?;
        self.check_owner(buffer.untyped.owner(), "`buffer`")?;
        let not_adopted = || {
            let message = "`buffer` did not come from `adopt_cudarc`; use `lend_to_cudarc`";
            Error::new(ErrorKind::InvalidArgument, message)
        };
        if !buffer.untyped.allocation.lender.as_ref().is_some_and(|lender| lender.is::<CudaSlice<T>>()) {
            return Err(not_adopted());
        }
        let allocation = Arc::get_mut(&mut buffer.untyped.allocation).ok_or_else(shared_handle)?;
        let lender = allocation.lender.take().and_then(|lender| lender.downcast::<CudaSlice<T>>().ok());
        let mut slice = lender.ok_or_else(not_adopted)?;
        if let Err(error) = self.precede_slice(allocation, &mut slice) {
            allocation.lender = Some(slice);
            return Err(error);
        }
        Ok(*slice)
    }
}
