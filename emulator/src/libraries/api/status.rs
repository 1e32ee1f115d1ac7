//! Each library's numbers and names for failures.

use std::ffi::{CStr, c_int};

use crate::libraries::failure::Code::{self, *};
use crate::libraries::failure::Result;
use crate::libraries::ledger;

/// A number, its name, its description, and the failures that it reports.
type Status = (c_int, &'static CStr, &'static CStr, &'static [Code]);

/// Success comes first, and last comes the status for any failure that is not listed.
pub struct Statuses(&'static [Status]);

impl Statuses {
    /// Runs the body of an entry point, and gives its status.
    pub fn call(&self, name: &'static str, body: impl FnOnce() -> Result) -> c_int {
        let Err(code) = ledger::call(name, body) else { return 0 };
        self.0.iter().find(|status| status.3.contains(&code)).unwrap_or(&self.0[self.0.len() - 1]).0
    }

    pub fn name(&self, number: c_int) -> Option<&'static CStr> {
        self.0.iter().find(|status| status.0 == number).map(|status| status.1)
    }

    pub fn description(&self, number: c_int) -> Option<&'static CStr> {
        self.0.iter().find(|status| status.0 == number).map(|status| status.2)
    }
}

pub const CUDA: Statuses = Statuses(&[
    (0, c"CUDA_SUCCESS", c"no error", &[]),
    (1, c"CUDA_ERROR_INVALID_VALUE", c"invalid argument", &[InvalidValue, InvalidLaunch]),
    (2, c"CUDA_ERROR_OUT_OF_MEMORY", c"out of memory", &[OutOfMemory]),
    (3, c"CUDA_ERROR_NOT_INITIALIZED", c"initialization error", &[NotInitialized]),
    (101, c"CUDA_ERROR_INVALID_DEVICE", c"invalid device ordinal", &[InvalidDevice]),
    (200, c"CUDA_ERROR_INVALID_IMAGE", c"invalid kernel image", &[InvalidImage]),
    (201, c"CUDA_ERROR_INVALID_CONTEXT", c"invalid device context", &[InvalidContext]),
    (209, c"CUDA_ERROR_NO_BINARY_FOR_GPU", c"no kernel image for the device", &[WrongArchitecture]),
    // CUDA 12.0 does not have this one, so it shows a caller that takes only the numbers that it was built with.
    (226, c"CUDA_ERROR_CONTAINED", c"an error was contained on the device", &[DeviceLost]),
    (400, c"CUDA_ERROR_INVALID_HANDLE", c"invalid resource handle", &[InvalidHandle]),
    (500, c"CUDA_ERROR_NOT_FOUND", c"named symbol not found", &[NotFound]),
    (600, c"CUDA_ERROR_NOT_READY", c"device not ready", &[NotReady]),
    (700, c"CUDA_ERROR_ILLEGAL_ADDRESS", c"illegal memory access", &[IllegalAddress]),
    (709, c"CUDA_ERROR_CONTEXT_IS_DESTROYED", c"context is destroyed", &[ContextDestroyed]),
    (716, c"CUDA_ERROR_MISALIGNED_ADDRESS", c"misaligned address", &[MisalignedAddress]),
    (719, c"CUDA_ERROR_LAUNCH_FAILED", c"unspecified launch failure", &[LaunchFailed]),
    (801, c"CUDA_ERROR_NOT_SUPPORTED", c"operation not supported", &[NotSupported]),
    (999, c"CUDA_ERROR_UNKNOWN", c"unknown error", &[]),
]);

pub const HIP: Statuses = Statuses(&[
    (0, c"hipSuccess", c"no error", &[]),
    (1, c"hipErrorInvalidValue", c"invalid argument", &[InvalidValue]),
    (2, c"hipErrorOutOfMemory", c"out of memory", &[OutOfMemory]),
    (9, c"hipErrorInvalidConfiguration", c"invalid configuration argument", &[InvalidLaunch]),
    (101, c"hipErrorInvalidDevice", c"invalid device ordinal", &[InvalidDevice]),
    (200, c"hipErrorInvalidImage", c"invalid kernel image", &[InvalidImage]),
    (209, c"hipErrorNoBinaryForGpu", c"no kernel image for the device", &[WrongArchitecture]),
    (400, c"hipErrorInvalidHandle", c"invalid resource handle", &[InvalidHandle]),
    (500, c"hipErrorNotFound", c"named symbol not found", &[NotFound]),
    (600, c"hipErrorNotReady", c"device not ready", &[NotReady]),
    (700, c"hipErrorIllegalAddress", c"illegal memory access", &[IllegalAddress, MisalignedAddress]),
    (719, c"hipErrorLaunchFailure", c"unspecified launch failure", &[LaunchFailed, DeviceLost]),
    (801, c"hipErrorNotSupported", c"operation not supported", &[NotSupported]),
    (999, c"hipErrorUnknown", c"unknown error", &[]),
]);

/// The compilers describe a status by its name.
const fn named(number: c_int, name: &'static CStr, codes: &'static [Code]) -> Status {
    (number, name, name, codes)
}

pub const NVRTC: Statuses = Statuses(&[
    named(0, c"NVRTC_SUCCESS", &[]),
    named(3, c"NVRTC_ERROR_INVALID_INPUT", &[InvalidValue, NotSupported]),
    named(4, c"NVRTC_ERROR_INVALID_PROGRAM", &[InvalidHandle]),
    named(5, c"NVRTC_ERROR_INVALID_OPTION", &[InvalidOption]),
    named(6, c"NVRTC_ERROR_COMPILATION", &[Compilation]),
    named(11, c"NVRTC_ERROR_INTERNAL_ERROR", &[]),
]);

pub const HIPRTC: Statuses = Statuses(&[
    named(0, c"HIPRTC_SUCCESS", &[]),
    named(3, c"HIPRTC_ERROR_INVALID_INPUT", &[InvalidValue, NotSupported]),
    named(4, c"HIPRTC_ERROR_INVALID_PROGRAM", &[InvalidHandle]),
    named(5, c"HIPRTC_ERROR_INVALID_OPTION", &[InvalidOption]),
    named(6, c"HIPRTC_ERROR_COMPILATION", &[Compilation]),
    named(11, c"HIPRTC_ERROR_INTERNAL_ERROR", &[]),
]);
