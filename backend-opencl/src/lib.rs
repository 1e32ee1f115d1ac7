//! The OpenCL backend of devmath: a driver for the shared GPU engine.
//!
//! The OpenCL loader is opened at run time, so a program starts without one. Any OpenCL 1.2 device
//! with a compiler and work-groups of 256 will do. Devices are numbered across platforms, GPUs first.

mod driver;
mod error;
mod owned;
mod pocl;

use std::ffi::c_void;
use std::sync::{Arc, LazyLock};

use devmath_gpu::Engine;
use devmath_hal::fork::DriverHome;
use devmath_hal::process::Guest;
use devmath_hal::{Backend, DeviceKind, Error, ErrorKind, Result};
use opencl3::context::{Context, context::retain_context};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::Platform;

use crate::driver::OpenClDriver;
use crate::error::Checked;

const NAME: &str = "opencl";

static HOME: DriverHome = DriverHome::new("OpenCL");

/// Found once: some runtimes crash when two threads make the first call together.
static DEVICES: LazyLock<Result<Vec<(Device, DeviceKind)>>> = LazyLock::new(find_devices);

/// The `opencl` backend.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenCl;

impl OpenCl {
    /// Opens a device in an application's context, which it retains.
    ///
    /// # Safety
    /// `context` is a live `cl_context`, and `device` the `cl_device_id` of one of its devices.
    pub unsafe fn open_in(context: *mut c_void, device: *mut c_void) -> Result<Arc<dyn devmath_hal::Device>> {
        HOME.claim()?;
        let (devices, device) = (DEVICES.clone()?, Device::new(device));
        // A sub-device goes by the index of the device that it is a part of.
        let parent = |part: &Device| part.parent_device().ok().filter(|id| !id.is_null()).map(Device::new);
        let index = std::iter::successors(Some(device), parent)
            .find_map(|part| devices.iter().position(|(known, _)| known.id() == part.id()))
            .ok_or_else(|| Error::new(ErrorKind::Unavailable, "no OpenCL platform lists the device"))?;
        // SAFETY: `context` is a live `cl_context`. The wrapper releases this reference.
        unsafe { retain_context(context) }.checked("clRetainContext")?;
        let context = Context::wrap_cl_context(context, &device);
        start(device, index, Some(context))
    }
}

impl Backend for OpenCl {
    fn name(&self) -> &str {
        NAME
    }

    fn devices(&self) -> Result<Vec<DeviceKind>> {
        HOME.devices(|| Ok(DEVICES.clone()?.into_iter().map(|(_, kind)| kind).collect()))
    }

    fn lacks_f64(&self, index: usize) -> bool {
        let devices = HOME.claim().ok().and_then(|()| DEVICES.as_ref().ok());
        let extensions = devices.and_then(|devices| devices.get(index)?.0.extensions().ok());
        extensions.is_some_and(|names| !names_f64(&names))
    }

    fn open(&self, index: usize) -> Result<Arc<dyn devmath_hal::Device>> {
        HOME.claim()?;
        let devices = DEVICES.clone()?;
        let &(device, _) =
            devices.get(index).ok_or_else(|| Error::no_such_device(NAME, index, devices.len()))?;
        start(device, index, None)
    }
}

fn start(device: Device, index: usize, context: Option<Context>) -> Result<Arc<dyn devmath_hal::Device>> {
    let _guest = Guest::enter();
    let engine = Engine::open(OpenClDriver::open(device, index, kind(device)?, context)?);
    let platform = || device.platform().ok().map(Platform::new);
    Ok(Arc::new(engine.map_err(|error| pocl::with_cache_remedy(error, platform().as_slice()))?))
}

fn find_devices() -> Result<Vec<(Device, DeviceKind)>> {
    let _guest = Guest::enter();
    let platforms = match opencl3::platform::get_platforms() {
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            return Err(Error::new(
                ErrorKind::Unavailable,
                "the OpenCL loader (libOpenCL.so.1) was not found; install it, for example with \
                 `apt install ocl-icd-libopencl1`, and a driver for your device",
            ));
        }
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        found => found.checked("clGetPlatformIDs")?,
    };
    // One broken platform must not hide the others.
    let ids = platforms.iter().filter_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).ok()).flatten();
    let mut devices: Vec<_> =
        ids.map(Device::new).map(|device| (device, kind(device).unwrap_or(DeviceKind::Other))).collect();
    devices.sort_by_key(|&(_, kind)| kind != DeviceKind::Gpu);
    if devices.is_empty() { Err(no_device(&platforms)) } else { Ok(devices) }
}

fn no_device(platforms: &[Platform]) -> Error {
    let names: Vec<String> = platforms.iter().filter_map(|platform| platform.name().ok()).collect();
    let detail = if names.is_empty() {
        "; install your GPU vendor's, or one for the CPU with `apt install pocl-opencl-icd`".to_owned()
    } else {
        format!(", although these are installed: {}", names.join(", "))
    };
    let error = Error::new(ErrorKind::Unavailable, format_args!("no OpenCL driver offers a device{detail}"));
    pocl::with_cache_remedy(error, platforms)
}

fn names_f64(extensions: &str) -> bool {
    extensions.split_whitespace().any(|name| name == "cl_khr_fp64")
}

/// A simulator claims every type at once, and is not to be chosen as a GPU.
fn kind(device: Device) -> Result<DeviceKind> {
    Ok(match device.dev_type().checked("clGetDeviceInfo")? & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU) {
        CL_DEVICE_TYPE_GPU => DeviceKind::Gpu,
        CL_DEVICE_TYPE_CPU => DeviceKind::Cpu,
        _ => DeviceKind::Other,
    })
}
