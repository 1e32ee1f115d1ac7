//! Vectors on a device, and how their elements get there and back.

mod allocation;
mod foreign;
mod pinned;
mod scalar;
mod transfer;
mod view;

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

pub use self::allocation::{Allocation, LIVE, Totals, User};
pub use self::pinned::PinnedBuffer;
pub use self::scalar::DeviceScalar;
pub use self::transfer::STAGING_BYTES;
pub(crate) use self::view::View;
use crate::{Context, Element, Result};

/// A vector on a device, made by [`Context::upload`] or [`Context::zeros`].
///
/// A buffer is a shared handle. A clone or a [`view`](Self::view) names the same memory, which lives
/// until the last of them is dropped. To copy the elements, use [`Context::copy`].
#[repr(transparent)]
pub struct Buffer<T> {
    pub(crate) untyped: View,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    /// A buffer that must be written whole before it is read or handed out.
    pub(crate) fn uninitialised(context: &Context, len: usize) -> Result<Self> {
        View::uninitialised(context, T::DTYPE, len).map(Self::typed)
    }

    pub(crate) fn typed(untyped: View) -> Self {
        assert_eq!(untyped.dtype, T::DTYPE);
        Self { untyped, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.untyped.count()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A range of this buffer, as a buffer that shares its memory.
    ///
    /// ```
    /// # let ctx = devmath::Context::from_env()?;
    /// let u = ctx.upload(&[1.0, 4.0, 9.0, 16.0])?;
    /// let du = ctx.zeros(3)?;
    /// ctx.sub3(&du, &u.view(1..)?, &u.view(..3)?)?;
    /// assert_eq!(ctx.download(&du)?, [3.0, 5.0, 7.0]);
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.untyped.checked_part(range).map(Self::typed)
    }

    /// The context that the buffer belongs to, on its first stream, with ordered sums and no communicator. Keep
    /// your own handle for reductions that must be exact or span ranks.
    pub fn context(&self) -> Context {
        Context::of(self.untyped.owner())
    }

    /// The address of the first element, by which the [`registry`](crate::registry) knows it. It is 0 if nothing was allocated.
    ///
    /// It is a host pointer on the CPU, and a device pointer on CUDA and HIP. On OpenCL it lies in a range
    /// that is reserved for the allocation, and that cannot be read or written.
    pub fn address(&self) -> usize {
        self.untyped.address()
    }

    /// Names the buffer's whole allocation in the [`registry`](crate::registry).
    #[must_use]
    pub fn with_label(self, label: &str) -> Self {
        *self.untyped.allocation.label.lock() = label.into();
        self
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self { untyped: self.untyped.clone(), element: PhantomData }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let view = &self.untyped;
        write!(f, "Buffer([{}; {}] on {})", view.dtype, view.count(), view.owner().spec)
    }
}
