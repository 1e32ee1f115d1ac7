//! OpenCL objects that are released when they are dropped. opencl3's own wrappers panic if that fails.

use std::ffi::c_void;

use devmath_hal::Result;
use opencl3::types::cl_int;

use crate::error::Checked;

type Release = unsafe fn(*mut c_void) -> Result<(), cl_int>;

pub struct Owned {
    handle: *mut c_void,
    release: Release,
}

// SAFETY: any thread may use an OpenCL object. The exception is a kernel's arguments, which the driver locks.
unsafe impl Send for Owned {}
// SAFETY: as for `Send`, and the handle never changes.
unsafe impl Sync for Owned {}

impl Owned {
    /// Takes what `function` gave.
    ///
    /// # Safety
    /// That is a reference which the caller owns, and `release` is the function for its kind of object.
    pub unsafe fn new(made: Result<*mut c_void, cl_int>, function: &str, release: Release) -> Result<Self> {
        made.checked(function).map(|handle| Self { handle, release })
    }

    pub fn get(&self) -> *mut c_void {
        self.handle
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: `new` was given this reference and the function for it.
        let _ = unsafe { (self.release)(self.handle) };
    }
}
