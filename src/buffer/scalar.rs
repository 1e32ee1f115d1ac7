//! Scalars that stay on the device.

use std::fmt;

use crate::{Buffer, Context, Element, Error, ErrorKind, Result};

/// One value on a device. A reduction can leave its result in it, and a formula can use it like any
/// scalar, so neither makes the host wait.
///
/// It is a shared handle, as a [`Buffer`] is.
///
/// ```
/// # use devmath::norm;
/// # let ctx = devmath::Context::from_env()?;
/// let (x, length) = (ctx.upload(&[3.0, 4.0])?, ctx.device_scalar(0.0)?);
/// ctx.run(norm(&x).store(&length))?;
/// ctx.run(x.set(&x / &length))?;
/// assert_eq!((ctx.download(&x)?, ctx.download_scalar(&length)?), (vec![0.6, 0.8], 5.0));
/// # Ok::<(), devmath::Error>(())
/// ```
#[derive(Clone)]
pub struct DeviceScalar<T>(pub(crate) Buffer<T>);

impl<T: Element> DeviceScalar<T> {
    /// The same memory as a buffer of one element, for your own kernels.
    pub fn buffer(&self) -> &Buffer<T> {
        &self.0
    }
}

impl<T> fmt::Debug for DeviceScalar<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceScalar({} on {})", self.0.untyped.dtype, self.0.untyped.owner().spec)
    }
}

impl<T: Element> Buffer<T> {
    /// One element of the buffer, as a scalar that shares its memory.
    pub fn element(&self, index: usize) -> Result<DeviceScalar<T>> {
        self.view(index..=index).map(DeviceScalar).map_err(|_| {
            let message = format!("element: index {index} is outside the buffer's 0..{}", self.len());
            Error::new(ErrorKind::OutOfRange, message)
        })
    }
}

/// # Scalars on the device
impl Context {
    /// A new scalar with this value.
    pub fn device_scalar<T: Element>(&self, value: T) -> Result<DeviceScalar<T>> {
        self.filled_with(&[value]).map(DeviceScalar).map_err(|error| error.during("device_scalar"))
    }

    /// A scalar's value, once all earlier work has finished.
    pub fn download_scalar<T: Element>(&self, src: &DeviceScalar<T>) -> Result<T> {
        let mut value = [T::zero()];
        self.read(&mut value, &src.0).map_err(|error| error.during("download_scalar"))?;
        Ok(value[0])
    }
}
