//! Finds and starts NVIDIA's driver library, and makes calls on it.

use std::ffi::CStr;
use std::sync::LazyLock;

use devmath_gpu::{SharedLibrary, loaded_copies};
use devmath_hal::{Error, ErrorKind, Result};

use crate::api::{self, Api, Status};

/// The second is often the toolkit's stub. Once loaded, that would hide the driver from every library.
const NAMES: [&str; 2] = ["libcuda.so.1", "libcuda.so"];

const INSTALL: &str = "install NVIDIA's driver, version 525 or later";

static API: LazyLock<Result<Api>> = LazyLock::new(|| {
    // A loaded file goes by the driver's version, but the loader knows it by the first name too.
    let mut files = loaded_copies(&NAMES).into_iter().chain(NAMES.map(Into::into));
    // SAFETY: a library of these names is NVIDIA's driver.
    let library = files.find_map(|file| unsafe { SharedLibrary::load(&file) }.ok()).ok_or_else(|| {
        unavailable(format!("NVIDIA's driver library (libcuda.so.1) was not found; {INSTALL}"))
    })?;
    // SAFETY: the library was found by the driver's names.
    unsafe { Api::load(&library) }.map_err(|error| unavailable(format!("{error}; {INSTALL}")))
});

#[inline]
pub fn api() -> &'static Api {
    API.as_ref().expect("every call comes after `start` has found the library")
}

/// Calls a function of the driver, and turns its status into a `Result` that names it.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        $crate::library::check(($crate::library::api().$function)($($argument),*), stringify!($function))
    };
}
pub(crate) use call;

/// Initialises the driver, and gives the number of devices, which is not 0.
pub fn start() -> Result<usize> {
    API.as_ref().map_err(Error::clone)?;
    let mut count = 0;
    // SAFETY: the library is loaded, and neither function has other preconditions.
    let remedy = match unsafe { (api().cuInit)(0) } {
        api::SUCCESS => {
            // SAFETY: as above.
            unsafe { call!(cuDeviceGetCount(&mut count))? };
            None
        }
        api::NO_DEVICE => None,
        api::STUB_LIBRARY => Some(format!(
            "the libcuda that was found is a stub for linking; take its folder off LD_LIBRARY_PATH, or {INSTALL}"
        )),
        status => Some(format!("cuInit failed with {}; check that nvidia-smi works", describe(status))),
    };
    if count > 0 {
        return Ok(count as usize);
    }
    Err(match remedy {
        Some(remedy) => Error::new(ErrorKind::Device, remedy),
        None => unavailable("NVIDIA's driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES".into()),
    })
}

/// The newest CUDA version that the driver serves, as major and minor.
pub fn version() -> Result<(i32, i32)> {
    let mut version = 0;
    // SAFETY: `start` has loaded the library.
    unsafe { call!(cuDriverGetVersion(&mut version))? };
    let (major, minor) = (version / 1000, version % 1000 / 10);
    if major < 12 {
        return Err(unavailable(format!(
            "the driver serves CUDA {major}.{minor}, but 12.0 is needed; {INSTALL}"
        )));
    }
    Ok((major, minor))
}

#[inline]
pub fn check(status: Status, function: &str) -> Result<()> {
    match status {
        api::SUCCESS => Ok(()),
        _ => Err(devmath_gpu::vendor_failure(function, status, &describe(status))),
    }
}

/// In the driver's own words, since it may have errors that are newer than this crate.
#[cold]
fn describe(status: Status) -> String {
    let [name, text] = [api().cuGetErrorName, api().cuGetErrorString].map(|get| {
        let mut text = std::ptr::null();
        // SAFETY: on success, the driver gives a static C string.
        unsafe {
            (get(status, &mut text) == api::SUCCESS && !text.is_null())
                .then(|| CStr::from_ptr(text).to_string_lossy())
        }
    });
    name.zip(text).map_or(format!("error {status}"), |(name, text)| format!("{name} ({text})"))
}

fn unavailable(message: String) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}
