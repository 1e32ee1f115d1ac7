//! The part of `hip_runtime_api.h` that the driver uses.
//!
//! See <https://rocm.docs.amd.com/projects/HIP/en/latest/>.

use std::ffi::{c_char, c_int, c_uint, c_void};

use devmath_gpu::SharedLibrary;
use devmath_hal::Result;

pub type Status = c_int;
/// A stream, an event, a module, a function or an address.
pub type Handle = *mut c_void;

pub const SUCCESS: Status = 0;
pub const NO_DEVICE: Status = 100;
pub const INVALID_DEVICE: Status = 101;
pub const NOT_READY: Status = 600;
pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const HOST_MALLOC_DEFAULT: c_uint = 0;

/// A function that fills a `hipDeviceProp_t`, with that version's size, and the places of `gcnArchName` and
/// `multiProcessorCount`.
pub struct Properties {
    pub get: unsafe extern "C" fn(*mut c_void, c_int) -> Status,
    pub size: usize,
    pub architecture_at: usize,
    pub units_at: usize,
}

impl Properties {
    fn before_rocm_6(get: unsafe extern "C" fn(*mut c_void, c_int) -> Status) -> Self {
        Self { get, size: 792, architecture_at: 396, units_at: 336 }
    }

    /// # Safety
    /// The library is the HIP runtime.
    unsafe fn load(library: &SharedLibrary) -> Result<Self> {
        // SAFETY: the library is the HIP runtime, where both names take a buffer and a device's number.
        unsafe {
            match library.function("hipGetDevicePropertiesR0600") {
                Ok(get) => Ok(Self { get, size: 1472, architecture_at: 1160, units_at: 388 }),
                Err(_) => library.function("hipGetDeviceProperties").map(Self::before_rocm_6),
            }
        }
    }
}

macro_rules! api {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
            pub properties: Properties,
        }

        impl Api {
            /// Finds every function, so that a missing one is an error here and not later.
            ///
            /// # Safety
            /// The library is the HIP runtime.
            #[cfg_attr(feature = "linked", allow(dead_code))]
            pub unsafe fn load(library: &SharedLibrary) -> Result<Self> {
                // SAFETY: the library is the HIP runtime, and the table has the signatures of its header.
                unsafe { Ok(Self { $($name: library.function(stringify!($name))?,)* properties: Properties::load(library)? }) }
            }

            #[cfg(feature = "linked")]
            #[allow(clippy::missing_transmute_annotations)]
            pub fn linked() -> Self {
                use std::mem::transmute;
                // SAFETY: the signatures differ only in the names of opaque types, as a test below shows.
                unsafe {
                    let properties = Properties::before_rocm_6(transmute(hip_sys::hiprt::hipGetDeviceProperties as *const ()));
                    Self { $($name: transmute(hip_sys::hiprt::$name as *const ()),)* properties }
                }
            }
        }

        /// Each function's name, with its type here and in hip-sys.
        #[cfg(all(test, feature = "linked"))]
        fn signatures() -> Vec<(&'static str, &'static str, &'static str)> {
            macro_rules! inferred { ($ours:ty) => { _ }; }
            vec![$((
                stringify!($name),
                std::any::type_name::<unsafe extern "C" fn($($parameter),*) -> $result>(),
                std::any::type_name_of_val(&(hip_sys::hiprt::$name as unsafe extern "C" fn($(inferred!($parameter)),*) -> _)),
            )),*]
        }
    };
}

api! {
    hipInit(c_uint) -> Status;
    hipRuntimeGetVersion(*mut c_int) -> Status;
    hipGetErrorName(Status) -> *const c_char;
    hipGetLastError() -> Status;
    hipGetDeviceCount(*mut c_int) -> Status;
    hipGetDevice(*mut c_int) -> Status;
    hipSetDevice(c_int) -> Status;
    hipDeviceGetName(*mut c_char, c_int, c_int) -> Status;
    hipDeviceSynchronize() -> Status;
    hipMemGetInfo(*mut usize, *mut usize) -> Status;
    hipMalloc(*mut Handle, usize) -> Status;
    hipFree(Handle) -> Status;
    hipHostMalloc(*mut Handle, usize, c_uint) -> Status;
    hipHostFree(Handle) -> Status;
    hipMemcpyHtoDAsync(Handle, Handle, usize, Handle) -> Status;
    hipMemcpyDtoHAsync(Handle, Handle, usize, Handle) -> Status;
    hipMemcpyDtoDAsync(Handle, Handle, usize, Handle) -> Status;
    hipStreamCreateWithFlags(*mut Handle, c_uint) -> Status;
    hipStreamDestroy(Handle) -> Status;
    hipStreamSynchronize(Handle) -> Status;
    hipStreamWaitEvent(Handle, Handle, c_uint) -> Status;
    hipEventCreate(*mut Handle) -> Status;
    hipEventCreateWithFlags(*mut Handle, c_uint) -> Status;
    hipEventRecord(Handle, Handle) -> Status;
    hipEventQuery(Handle) -> Status;
    hipEventSynchronize(Handle) -> Status;
    hipEventElapsedTime(*mut f32, Handle, Handle) -> Status;
    hipEventDestroy(Handle) -> Status;
    hipModuleLoadData(*mut Handle, *const c_void) -> Status;
    hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> Status;
    hipModuleUnload(Handle) -> Status;
    hipModuleLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut Handle, *mut Handle) -> Status;
}

#[cfg(all(test, feature = "linked"))]
mod tests {
    use std::any::type_name;

    use hip_sys::hiprt::{self, hipDeviceProp_t, hipError_t};

    use super::*;

    #[test]
    fn every_signature_is_that_of_the_bindings() {
        let opaque = [
            type_name::<hiprt::ihipStream_t>(),
            type_name::<hiprt::ihipEvent_t>(),
            type_name::<hiprt::ihipModule_t>(),
            type_name::<hiprt::ihipModuleSymbol_t>(),
        ];
        assert_eq!(size_of::<hipError_t>(), size_of::<Status>());
        for (name, ours, theirs) in signatures() {
            let theirs = theirs.replace(type_name::<hipError_t>(), type_name::<Status>());
            assert_eq!(
                ours,
                opaque.iter().fold(theirs, |text, name| text.replace(name, type_name::<c_void>())),
                "{name}"
            );
        }
    }

    #[test]
    fn every_constant_is_that_of_the_bindings() {
        use hipError_t::{hipErrorInvalidDevice, hipErrorNoDevice, hipErrorOutOfMemory, hipSuccess};
        let statuses = [hipSuccess, hipErrorNoDevice, hipErrorInvalidDevice, hipError_t::hipErrorNotReady];
        assert_eq!([SUCCESS, NO_DEVICE, INVALID_DEVICE, NOT_READY], statuses.map(|status| status as Status));
        let failure = |status: hipError_t| devmath_gpu::vendor_failure("", status as Status, "");
        assert_eq!(failure(hipErrorOutOfMemory).kind(), devmath_hal::ErrorKind::OutOfMemory);
        for status in [hipError_t::hipErrorIllegalAddress, hipError_t::hipErrorLaunchFailure] {
            assert!(failure(status).to_string().contains("lost"));
        }
        assert_eq!(
            (STREAM_NON_BLOCKING, EVENT_DISABLE_TIMING, HOST_MALLOC_DEFAULT),
            (hiprt::hipStreamNonBlocking, hiprt::hipEventDisableTiming, hiprt::hipHostMallocDefault)
        );

        let _: unsafe extern "C" fn(*mut hipDeviceProp_t, c_int) -> hipError_t =
            hiprt::hipGetDeviceProperties;
        let Properties { size, architecture_at, units_at, .. } = Api::linked().properties;
        assert_eq!(units_at, std::mem::offset_of!(hipDeviceProp_t, multiProcessorCount));
        assert_eq!(
            (size, architecture_at),
            (size_of::<hipDeviceProp_t>(), std::mem::offset_of!(hipDeviceProp_t, gcnArchName))
        );
    }

    #[test]
    fn the_linked_table_reaches_the_runtime() {
        // SAFETY: it gives a static C string.
        let name = unsafe { std::ffi::CStr::from_ptr((Api::linked().hipGetErrorName)(NO_DEVICE)) };
        assert_eq!(name, c"hipErrorNoDevice");
    }
}
