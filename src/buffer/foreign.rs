//! Memory that another library owns.

use devmath_hal::Addressing;

use crate::buffer::View;
use crate::{Buffer, Context, Element, Error, ErrorKind, Result};

/// # Foreign memory
impl Context {
    /// Uses `len` elements at a native address in place: a host pointer on the CPU, and a device pointer on
    /// CUDA and HIP. OpenCL has no addresses.
    ///
    /// `lender` is whatever keeps the memory alive. It is dropped after the buffer's last handle, once the
    /// context's streams have finished their work.
    ///
    /// # Safety
    /// The elements are initialised, lie on this device, and last as long as `lender`. Nothing else writes to
    /// them while a call's work reads them, or touches them while it writes. Memory that is read-only is
    /// never an output.
    pub unsafe fn adopt<T: Element>(
        &self,
        address: usize,
        len: usize,
        lender: impl Send + Sync + 'static,
    ) -> Result<Buffer<T>> {
        let refusal = |kind, message: String| Err(Error::new(kind, message).during("adopt"));
        self.check_type(T::DTYPE)?;
        if len == 0 {
            return Buffer::uninitialised(self, 0);
        }
        if self.info().addressing == Addressing::Opaque {
            let message = format!("{} has no addresses; upload the data instead", self.info());
            return refusal(ErrorKind::Unsupported, message);
        }
        // A complex number too is loaded whole.
        let alignment = size_of::<T>();
        if address == 0 || !address.is_multiple_of(alignment) {
            let message = format!(
                "the address {address:#x} is null, or not a multiple of {alignment} as {} needs",
                T::DTYPE
            );
            return refusal(ErrorKind::InvalidArgument, message);
        }
        if len.checked_mul(size_of::<T>()).and_then(|bytes| address.checked_add(bytes)).is_none() {
            return refusal(
                ErrorKind::OutOfRange,
                format!("{len} elements of {} overflow 64 bits", T::DTYPE),
            );
        }
        // SAFETY: the elements have been found aligned. They are initialised, here, and last as long as `lender`.
        Ok(Buffer::typed(unsafe { View::foreign(self, address, T::DTYPE, len, Some(Box::new(lender))) }))
    }
}
