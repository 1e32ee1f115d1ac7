//! Finds and starts the HIP runtime, and makes calls on a chosen device.

use std::ffi::{CStr, c_int};
use std::path::PathBuf;
use std::sync::LazyLock;

use devmath_gpu::{insisting, vendor_failure};
use devmath_hal::{Error, ErrorKind, Result};

use crate::api::{self, Api, Status};

pub const HOMES: [&str; 2] = ["ROCM_PATH", "HIP_PATH"];
pub const USUAL_HOME: &str = "/opt/rocm";

static RUNTIME: LazyLock<Result<Runtime>> = LazyLock::new(Runtime::find);

pub struct Runtime {
    pub api: Api,
    /// Its file, if it was loaded at run time.
    pub file: Option<PathBuf>,
}

/// Calls a function of the runtime, and turns its status into a `Result` that names it.
macro_rules! call {
    ($runtime:expr, $function:ident($($argument:expr),*)) => {
        $runtime.check(($runtime.api.$function)($($argument),*), stringify!($function))
    };
}
pub(crate) use call;

impl Runtime {
    pub fn get() -> Result<&'static Self> {
        RUNTIME.as_ref().map_err(Error::clone)
    }

    #[cfg(not(feature = "linked"))]
    fn find() -> Result<Self> {
        let search = devmath_gpu::Search {
            what: "the HIP runtime",
            remedy: "install ROCm 5, 6 or 7",
            variable: "DEVMATH_HIP",
            names: &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"],
            beside: None,
            homes: &HOMES,
            usual: &[USUAL_HOME.as_ref()],
        };
        // SAFETY: a library of these names is the HIP runtime.
        unsafe {
            search.find(|library| {
                Ok(Self { api: Api::load(&library)?, file: Some(library.file_of("hipInit")) })
            })
        }
    }

    #[cfg(feature = "linked")]
    #[allow(clippy::unnecessary_wraps)]
    fn find() -> Result<Self> {
        Ok(Self { api: Api::linked(), file: None })
    }

    /// Initialises the runtime, and gives the number of devices, which is not 0.
    pub fn start(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: neither function has preconditions.
        let (status, function) = match unsafe { (self.api.hipInit)(0) } {
            // SAFETY: as above.
            api::SUCCESS => (unsafe { (self.api.hipGetDeviceCount)(&mut count) }, "hipGetDeviceCount"),
            failure => (failure, "hipInit"),
        };
        let started = self.check(status, function);
        // With no GPU, some versions say that the device is invalid.
        if !matches!(status, api::NO_DEVICE | api::INVALID_DEVICE) {
            started?;
        }
        if count < 1 {
            let message = "the HIP runtime sees no GPU; check rocminfo, HIP_VISIBLE_DEVICES and your access to /dev/kfd";
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        Ok(count as usize)
    }

    /// The major and the minor version.
    pub fn version(&self) -> Result<(c_int, c_int)> {
        let mut version = 0;
        // SAFETY: it writes one int.
        unsafe { call!(self, hipRuntimeGetVersion(&mut version))? };
        Ok((version / 10_000_000, version / 100_000 % 100))
    }

    /// A device's architecture with its features, such as `gfx90a:sramecc+:xnack-`, and its compute units.
    pub fn properties(&self, device: c_int) -> Result<(String, usize)> {
        let api::Properties { get, size, architecture_at, units_at } = self.api.properties;
        let mut properties = vec![0_u64; size.div_ceil(8)];
        // SAFETY: the buffer has the size and the alignment of this function's struct.
        self.check(unsafe { get(properties.as_mut_ptr().cast(), device) }, "hipGetDeviceProperties")?;
        let bytes: Vec<u8> = properties.into_iter().flat_map(u64::to_ne_bytes).collect();
        let name =
            CStr::from_bytes_until_nul(&bytes[architecture_at..]).unwrap_or_default().to_string_lossy();
        if !name.starts_with("gfx") {
            return Err(Error::new(
                ErrorKind::Unavailable,
                format_args!("{name:?} is not an AMD GPU architecture"),
            ));
        }
        Ok((name.into_owned(), u32::from_ne_bytes(std::array::from_fn(|k| bytes[units_at + k])) as usize))
    }

    /// Runs `work` with a device current, and leaves the thread's own as it was, even after a panic.
    #[inline]
    pub fn on<T>(&self, device: c_int, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut current = 0;
        // SAFETY: it writes one int.
        insisting(|| unsafe { call!(self, hipGetDevice(&mut current)) })?;
        if current == device {
            return work();
        }
        self.set_device(device)?;
        let _callers = CallersDevice { runtime: self, device: current };
        work()
    }

    fn set_device(&self, device: c_int) -> Result<()> {
        // SAFETY: the runtime checks device numbers.
        insisting(|| unsafe { call!(self, hipSetDevice(device)) })
    }

    #[inline]
    pub fn check(&self, status: Status, function: &str) -> Result<()> {
        if status == api::SUCCESS { Ok(()) } else { Err(self.failure(status, function)) }
    }

    #[cold]
    fn failure(&self, status: Status, function: &str) -> Error {
        // From ROCm 7 a failure stays the thread's last error until that is read. The application's next check of
        // a launch would take ours for its own.
        // SAFETY: it has no arguments.
        unsafe { (self.api.hipGetLastError)() };
        // SAFETY: it gives a static C string, or null.
        let name = unsafe {
            (self.api.hipGetErrorName)(status)
                .as_ref()
                .map_or(c"an unknown error", |name| CStr::from_ptr(name))
        };
        vendor_failure(function, status, &format!("{} ({status})", name.to_string_lossy()))
    }
}

/// Makes the device current again when it is dropped.
struct CallersDevice<'a> {
    runtime: &'a Runtime,
    device: c_int,
}

impl Drop for CallersDevice<'_> {
    // The work is done and may have made something, so its outcome stands even if this fails.
    fn drop(&mut self) {
        let _ = self.runtime.set_device(self.device);
    }
}
