//! The HIP backend of devmath: a driver for the shared GPU engine.
//!
//! The HIP runtime and hiprtc are loaded at run time, so a program builds and starts without ROCm. It
//! serves ROCm 5 to 7. With the `linked` feature, the runtime is linked at build time through `hip-sys`.

mod api;
mod driver;
#[doc(hidden)]
pub mod hiprtc;
mod runtime;

use std::sync::Arc;

use devmath_gpu::Engine;
use devmath_hal::fork::DriverHome;
use devmath_hal::process::Guest;
use devmath_hal::{Backend, Device, DeviceKind, Error, Result};

use crate::runtime::Runtime;

const NAME: &str = "hip";

static HOME: DriverHome = DriverHome::new("HIP");

/// The `hip` backend.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hip;

impl Backend for Hip {
    fn name(&self) -> &str {
        NAME
    }

    fn devices(&self) -> Result<Vec<DeviceKind>> {
        let _guest = Guest::enter();
        HOME.devices(|| Ok(vec![DeviceKind::Gpu; Runtime::get()?.start()?]))
    }

    fn open(&self, index: usize) -> Result<Arc<dyn Device>> {
        HOME.claim()?;
        let _guest = Guest::enter();
        let runtime = Runtime::get()?;
        let count = runtime.start()?;
        if index >= count {
            return Err(Error::no_such_device(NAME, index, count));
        }
        Ok(Arc::new(Engine::open(driver::HipDriver::open(runtime, index)?)?))
    }
}
