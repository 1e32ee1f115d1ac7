//! The CUDA backend of devmath: a driver for the shared GPU engine.
//!
//! NVIDIA's driver library and NVRTC are loaded at run time, so a program builds and starts without
//! either. It serves drivers from CUDA 12.0 on.
//!
//! # Decisions
//!
//! - **The primary context**, so that pointers can be shared with other libraries. Each call makes it
//!   current if it is not, and puts back what was.
//! - **cudarc's types, and a table of our own.** cudarc's calls give an enum that lacks a newer driver's errors,
//!   and it looks on the loader's path even if the process has loaded a driver from elsewhere.
//! - **NVRTC is loaded here**, since cudarc looks only for the version that it was built for.

mod api;
mod context;
mod driver;
mod library;
#[doc(hidden)]
pub mod nvrtc;

use std::sync::Arc;

use devmath_gpu::Engine;
use devmath_hal::fork::DriverHome;
use devmath_hal::process::Guest;
use devmath_hal::{Backend, Device, DeviceKind, Error, Result};

const NAME: &str = "cuda";

static HOME: DriverHome = DriverHome::new("CUDA");

/// The `cuda` backend.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cuda;

impl Backend for Cuda {
    fn name(&self) -> &str {
        NAME
    }

    fn devices(&self) -> Result<Vec<DeviceKind>> {
        let _guest = Guest::enter();
        HOME.devices(|| Ok(vec![DeviceKind::Gpu; library::start()?]))
    }

    fn open(&self, index: usize) -> Result<Arc<dyn Device>> {
        HOME.claim()?;
        let _guest = Guest::enter();
        let count = library::start()?;
        if index >= count {
            return Err(Error::no_such_device(NAME, index, count));
        }
        Ok(Arc::new(Engine::open(driver::CudaDriver::open(index)?)?))
    }
}
