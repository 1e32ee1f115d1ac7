//! A device's primary context, which any thread can make current.
//!
//! See <https://docs.nvidia.com/cuda/cuda-driver-api/group__CUDA__PRIMARY__CTX.html>.

use std::ptr::null_mut;

use cudarc::driver::sys::{CUcontext, CUdevice};
use devmath_gpu::insisting;
use devmath_hal::Result;

use crate::library::call;

pub struct PrimaryContext {
    device: CUdevice,
    context: CUcontext,
}

// SAFETY: a context may be current on any number of threads.
unsafe impl Send for PrimaryContext {}
// SAFETY: as above.
unsafe impl Sync for PrimaryContext {}

impl PrimaryContext {
    pub fn retain(device: CUdevice) -> Result<Self> {
        let mut context = null_mut();
        // SAFETY: the driver has started, and checks the device.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, device))? };
        Ok(Self { device, context })
    }

    pub fn handle(&self) -> usize {
        self.context.expose_provenance()
    }

    /// Runs `work` with this context current, and leaves the thread's own as it was, even after a panic.
    #[inline]
    pub fn within<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut current = null_mut();
        // SAFETY: it only writes to the place given.
        if unsafe { call!(cuCtxGetCurrent(&mut current)) }.is_ok() && current == self.context {
            return work();
        }
        // SAFETY: the context is retained as long as `self` lives.
        insisting(|| unsafe { call!(cuCtxPushCurrent_v2(self.context)) })?;
        let _pushed = Pushed;
        work()
    }
}

/// Pops the context that has just been pushed.
struct Pushed;

impl Drop for Pushed {
    // The work is done and may have made something, so its outcome stands even if this fails.
    fn drop(&mut self) {
        // SAFETY: it only writes to the place given.
        let _ = unsafe { call!(cuCtxPopCurrent_v2(&mut null_mut())) };
    }
}

impl Drop for PrimaryContext {
    fn drop(&mut self) {
        // SAFETY: this gives back the one reference that was retained.
        let _ = unsafe { call!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}
