//! The part of `cuda.h` that the driver uses.
//!
//! See <https://docs.nvidia.com/cuda/cuda-driver-api/>.

use std::ffi::{c_char, c_int, c_uint, c_void};

use cudarc::driver::sys::{
    CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction, CUmodule, CUstream,
};
use devmath_gpu::SharedLibrary;
use devmath_hal::Result;

/// A `CUresult`. A driver may give a number that cudarc's enum lacks, which would be undefined behaviour there.
pub type Status = c_int;

pub const SUCCESS: Status = 0;
pub const STUB_LIBRARY: Status = 34;
pub const NO_DEVICE: Status = 100;
pub const NOT_READY: Status = 600;

type Describe = unsafe extern "C" fn(Status, *mut *const c_char) -> Status;

macro_rules! api {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
            pub cuGetErrorName: Describe,
            pub cuGetErrorString: Describe,
        }

        impl Api {
            /// Finds every function, so that a missing one is an error here and not later.
            ///
            /// # Safety
            /// The library is NVIDIA's driver.
            pub unsafe fn load(library: &SharedLibrary) -> Result<Self> {
                // SAFETY: the library is NVIDIA's driver, and the parameters are held against cudarc's below.
                unsafe {
                    Ok(Self {
                        $($name: library.function(stringify!($name))?,)*
                        cuGetErrorName: library.function("cuGetErrorName")?,
                        cuGetErrorString: library.function("cuGetErrorString")?,
                    })
                }
            }
        }

        // Other versions of cudarc's bindings give some of these functions another name.
        $(#[cfg(all(test, feature = "cuda-12000"))]
        const _: unsafe fn($($parameter),*) -> cudarc::driver::sys::CUresult = cudarc::driver::sys::$name;)*
    };
}

api! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut CUdevice, c_int);
    cuDeviceGetName(*mut c_char, c_int, CUdevice);
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuDevicePrimaryCtxGetState(CUdevice, *mut c_uint, *mut c_int);
    cuCtxGetCurrent(*mut CUcontext);
    cuCtxSetCurrent(CUcontext);
    cuCtxPushCurrent_v2(CUcontext);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuCtxSynchronize();
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemFree_v2(CUdeviceptr);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemFreeHost(*mut c_void);
    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
    cuMemcpyDtoDAsync_v2(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuStreamCreate(*mut CUstream, c_uint);
    cuStreamDestroy_v2(CUstream);
    cuStreamSynchronize(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, c_uint);
    cuEventCreate(*mut CUevent, c_uint);
    cuEventRecord(CUevent, CUstream);
    cuEventQuery(CUevent);
    cuEventSynchronize(CUevent);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
    cuEventDestroy_v2(CUevent);
    cuModuleLoadData(*mut CUmodule, *const c_void);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleUnload(CUmodule);
    cuLaunchKernel(CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream, *mut *mut c_void, *mut *mut c_void);
}

#[cfg(test)]
mod tests {
    use cudarc::driver::sys::CUresult::{
        CUDA_ERROR_NO_DEVICE, CUDA_ERROR_NOT_READY, CUDA_ERROR_STUB_LIBRARY, CUDA_SUCCESS,
    };

    use super::*;

    #[test]
    fn every_constant_is_that_of_the_bindings() {
        let statuses = [CUDA_SUCCESS, CUDA_ERROR_STUB_LIBRARY, CUDA_ERROR_NO_DEVICE, CUDA_ERROR_NOT_READY];
        assert_eq!([SUCCESS, STUB_LIBRARY, NO_DEVICE, NOT_READY], statuses.map(|status| status as Status));
    }
}
