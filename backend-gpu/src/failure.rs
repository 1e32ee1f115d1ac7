//! How CUDA and HIP calls fail. The two vendors share these status numbers.

use devmath_hal::{Error, ErrorKind, Result};

const OUT_OF_MEMORY: i32 = 2;

/// The error of a CUDA or HIP function that gave this status, which the vendor describes so.
#[cold]
pub fn vendor_failure(function: &str, status: i32, description: &str) -> Error {
    let (kind, remedy) = match status {
        OUT_OF_MEMORY => (ErrorKind::OutOfMemory, ""),
        // The hardware or a kernel has faulted or timed out, and every later call gives the same status.
        226 | 700 | 702 | 710 | 714..=719 | 721 => {
            (ErrorKind::Device, "; the device is lost, so restart the process")
        }
        _ => (ErrorKind::Device, ""),
    };
    Error::new(kind, format_args!("{function} failed with {description}{remedy}"))
}

/// Makes a call that reads or sets the thread's device, and repeats it if it fails. Without that call, nothing
/// can wait for a copy into the caller's memory, or be freed.
#[inline]
pub fn insisting(mut switch: impl FnMut() -> Result<()>) -> Result<()> {
    switch().or_else(|_| switch())
}
