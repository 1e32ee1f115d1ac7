//! Making arrays, and copying between them.

use crate::run::call;
use crate::{Array, Buffer, Context, Element, Error, Layout, Result};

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
        Ok(Array::new(storage, layout.packed(), false))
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
