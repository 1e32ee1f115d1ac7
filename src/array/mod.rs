//! Arrays with bounds, and copies between their sections.

mod arrangement;
mod assign;
mod layout;
mod staging;
mod subscript;
mod transpose;

use std::fmt;

pub(crate) use self::arrangement::Arrangement;
pub use self::layout::{Extent, Layout};
pub use self::subscript::{Subscript, Subscripts, step};
use crate::buffer::View;
use crate::run::call;
use crate::{Buffer, Context, Element, Error, ErrorKind, Result};

/// An array of rank 1 to 7 on a device: a [`Buffer`] seen through a [`Layout`].
///
/// Like a buffer it is a shared handle. Its clones, sections and transposes name the same memory, and
/// move nothing until they are copied.
#[derive(Clone)]
pub struct Array<T> {
    storage: Buffer<T>,
    layout: Layout,
    /// Whether its order in memory came from an ndarray.
    pub(crate) is_ndarray: bool,
}

/// One side of a copy, without its static type.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    storage: &'a View,
    layout: &'a Layout,
}

impl<T: Element> Array<T> {
    /// Sees a buffer of the layout's [`storage_len`](Layout::storage_len) as an array.
    pub fn from_buffer(mut storage: Buffer<T>, layout: Layout) -> Result<Self> {
        check_storage("from_buffer: `storage`", storage.len(), &layout)?;
        storage.untyped.arrangement = Arrangement::NONE;
        Ok(Self { storage, layout, is_ndarray: false })
    }

    /// The bounds, and where each element lies.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The elements in the order that they lie in memory, for vector math. The array must be
    /// [contiguous](Layout::is_contiguous).
    pub fn buffer(&self) -> Result<Buffer<T>> {
        if !self.layout.is_contiguous() {
            let (layout, strides) = (&self.layout, self.layout.strides());
            let message = format!(
                "buffer: the section {layout} with strides {strides:?} is not contiguous; copy it to an array of its own first"
            );
            return Err(Error::new(ErrorKind::NotContiguous, message));
        }
        let mut buffer = self.storage.view(if self.layout.is_empty() { 0..0 } else { self.layout.span() })?;
        buffer.untyped.arrangement = Arrangement::of(&self.layout, self.is_ndarray);
        Ok(buffer)
    }

    /// The whole vector that the layout indexes, for your own kernels.
    pub fn storage(&self) -> &Buffer<T> {
        &self.storage
    }

    /// The context that the array belongs to, as it was made: on its first stream.
    pub fn context(&self) -> Context {
        self.storage.context()
    }

    /// Names the array's whole allocation in the [`registry`](crate::registry).
    #[must_use]
    pub fn with_label(self, label: &str) -> Self {
        Self { storage: self.storage.with_label(label), ..self }
    }

    /// A part of the array, as [`Layout::section`] gives it.
    pub fn section(&self, subscripts: impl Subscripts) -> Result<Self> {
        self.layout.section(subscripts).map(|layout| self.seen_as(layout))
    }

    /// The same elements with their axes permuted: axis `i` of the result is axis `axes[i]` of this one.
    pub fn transposed(&self, axes: &[usize]) -> Result<Self> {
        self.layout.transposed(axes).map(|layout| self.seen_as(layout))
    }

    /// The same elements with two different axes exchanged.
    pub fn swapped(&self, first: usize, second: usize) -> Result<Self> {
        self.layout.swapped(first, second).map(|layout| self.seen_as(layout))
    }

    /// The same elements with their indices shifted to start at these.
    pub fn with_lower_bounds(&self, lower: &[i64]) -> Result<Self> {
        self.layout.with_lower_bounds(lower).map(|layout| self.seen_as(layout))
    }

    fn seen_as(&self, layout: Layout) -> Self {
        Self { storage: self.storage.clone(), layout, is_ndarray: self.is_ndarray }
    }

    pub(crate) fn strided(&self) -> Strided<'_> {
        Strided { storage: &self.storage.untyped, layout: &self.layout }
    }
}

impl<T> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let storage = &self.storage.untyped;
        write!(f, "Array({} {} on {})", storage.dtype, self.layout, storage.owner().spec)
    }
}

/// # Arrays
///
/// A copy gives each element of `dst` the element of `src` that is as far from the lower bounds. The
/// shapes must be equal, while lower bounds and the order in memory may differ. So a copy from a
/// [`transposed`](Array::transposed) array, or between a row-major and a column-major one, is a transpose,
/// and it runs on the device. An array on the host is a slice with a [`Layout`].
impl Context {
    /// A new array with `value` everywhere. It has the layout's bounds and order of axes, and no gaps.
    #[doc(alias = "dev_alloc")]
    pub fn array<T: Element>(&self, layout: &Layout, value: T) -> Result<Array<T>> {
        let storage = Buffer::uninitialised(self, layout.len()).map_err(|error| error.during("array"))?;
        self.run_as(call!(array), storage.set(value))?;
        Ok(Array { storage, layout: layout.packed(), is_ndarray: false })
    }

    /// Sets every element of an array or a section to `value`.
    pub fn fill_array<T: Element>(&self, dst: &Array<T>, value: T) -> Result<()> {
        let named = |error: Error| error.during("fill_array");
        self.check_owner(dst.storage.untyped.owner(), "`dst`").map_err(named)?;
        if let Ok(whole) = dst.buffer() {
            return self.run_as(call!(fill_array), whole.set(value));
        }
        let one = Buffer::uninitialised(self, 1).map_err(named)?;
        self.run_as(call!(fill_array), one.set(value))?;
        // SAFETY: both are this context's, and the new element is none of `dst`, which has gaps and so elements.
        unsafe { self.broadcast(dst.strided(), &one.untyped) }.map_err(named)
    }

    /// Copies between two arrays of this context. If they share elements, all of `src` is read first.
    ///
    /// ```
    /// # use devmath::Layout;
    /// # let ctx = devmath::Context::from_env()?;
    /// let u = ctx.array(&Layout::column_major(&[0..=9, 0..=9, 0..=9])?, 1.0)?;
    /// let face = ctx.array(&Layout::column_major(&[8, 8])?, 0.0)?;
    /// ctx.copy_array(&face, &u.section((1..=8, 8, 1..=8))?)?; // packs a halo face
    /// assert_eq!(ctx.glsum(&face.buffer()?)?, 64.0);
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn copy_array<T: Element>(&self, dst: &Array<T>, src: &Array<T>) -> Result<()> {
        self.copy_strided(dst.strided(), src.strided()).map_err(|error| error.during("copy_array"))
    }

    /// Copies the array that `layout` finds in `src` to the device. `src` may be overwritten as soon as
    /// this returns.
    ///
    /// It takes at most 32 MiB of scratch memory, and less if the device is short of it.
    #[doc(alias = "dev_memcpy_to_device")]
    pub fn upload_array_into<T: Element>(&self, dst: &Array<T>, src: &[T], layout: &Layout) -> Result<()> {
        self.upload_strided(dst.strided(), src, layout).map_err(|error| error.during("upload_array_into"))
    }

    /// Copies an array into the one that `layout` finds in `dst`, once all earlier work has finished. The
    /// rest of `dst` stays as it is. It takes scratch memory as [`upload_array_into`](Self::upload_array_into) does.
    ///
    /// ```
    /// # use devmath::Layout;
    /// # let ctx = devmath::Context::from_env()?;
    /// let layout = Layout::column_major(&[2, 3])?;
    /// let a = ctx.array(&layout, 0)?;
    /// ctx.upload_array_into(&a, &[11, 21, 12, 22, 13, 23], &layout)?;
    /// let mut host = [0; 6];
    /// ctx.download_array_into(&mut host, &Layout::column_major(&[3, 2])?, &a.swapped(0, 1)?)?;
    /// assert_eq!(host, [11, 12, 13, 21, 22, 23]);
    /// # Ok::<(), devmath::Error>(())
    /// ```
    #[doc(alias = "dev_memcpy_from_device")]
    pub fn download_array_into<T: Element>(
        &self,
        dst: &mut [T],
        layout: &Layout,
        src: &Array<T>,
    ) -> Result<()> {
        self.download_strided(dst, layout, src.strided()).map_err(|error| error.during("download_array_into"))
    }
}

fn check_storage(name: &str, len: usize, layout: &Layout) -> Result<()> {
    if len == layout.storage_len() {
        return Ok(());
    }
    let message =
        format!("{name} has {len} elements, but the layout {layout} is stored in {}", layout.storage_len());
    Err(Error::new(ErrorKind::LengthMismatch, message))
}

fn check_shapes(dst: &Layout, src: &Layout) -> Result<()> {
    if dst.shape() == src.shape() {
        return Ok(());
    }
    let message = format!(
        "`dst` has the bounds {dst} but `src` has {src}; the shapes {:?} and {:?} must be equal",
        dst.shape(),
        src.shape()
    );
    Err(Error::new(ErrorKind::LengthMismatch, message))
}
