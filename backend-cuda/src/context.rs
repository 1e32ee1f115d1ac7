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

    /// Runs `work` with this context current. A thread that had none keeps it, which saves two calls of the driver
    /// from then on. Any other gets its own back, even after a panic.
    #[inline]
    pub fn within<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let current = current();
        // SAFETY: the context is retained as long as `self` lives.
        let keep = || unsafe { call!(cuCtxSetCurrent(self.context)) }.is_ok();
        if current == Some(self.context) || current == Some(null_mut()) && keep() {
            return work();
        }
        // SAFETY: the context is retained as long as `self` lives.
        insisting(|| unsafe { call!(cuCtxPushCurrent_v2(self.context)) })?;
        let _pushed = Pushed;
        work()
    }
}

fn current() -> Option<CUcontext> {
    let mut current = null_mut();
    // SAFETY: it only writes to the place given.
    unsafe { call!(cuCtxGetCurrent(&mut current)) }.ok().map(|()| current)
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
        let mut is_active = 1;
        // SAFETY: this gives back the one reference that was retained, and writes to the places given.
        unsafe {
            let _ = call!(cuDevicePrimaryCtxRelease_v2(self.device));
            let _ = call!(cuDevicePrimaryCtxGetState(self.device, &mut 0, &mut is_active));
            // While anyone else holds the context, they may count on its being current.
            if is_active == 0 && current() == Some(self.context) {
                let _ = call!(cuCtxSetCurrent(null_mut()));
            }
        }
    }
}
