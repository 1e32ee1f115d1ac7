//! Copies whose destination takes the bounds of their source.

use super::{Array, Layout};
use crate::{Buffer, Context, Element, Error, ErrorKind, Result, room};

/// # Assignment that reallocates
///
/// `dst` takes the bounds and the elements of `src`. If the shapes are equal it keeps its memory. If not,
/// it becomes a new array with the same label and, at the same rank, the same order of axes in memory;
/// other handles keep the old one. A section of a device array cannot change its shape. After a refusal `dst`
/// is as it was, so the old and the new memory are needed together.
impl Context {
    /// Assigns an array of this context.
    pub fn assign<T: Element>(&self, dst: &mut Array<T>, src: &Array<T>) -> Result<()> {
        self.reassign(dst, &src.layout, |dst| self.copy_strided(dst.strided(), src.strided()))
            .map_err(|error| error.during("assign"))
    }

    /// Assigns the array that `layout` finds in `src`.
    ///
    /// ```
    /// # use devmath::Layout;
    /// # let ctx = devmath::Context::from_env()?;
    /// let mut a = ctx.array(&Layout::column_major(&[0, 0])?, 0)?;
    /// ctx.assign_from_host(&mut a, &[11, 12, 13, 21, 22, 23], &Layout::row_major(&[1..=2, 1..=3])?)?;
    /// assert_eq!(a.layout().to_string(), "(1:2, 1:3)");
    /// assert_eq!(ctx.download(&a.buffer()?)?, [11, 21, 12, 22, 13, 23]); // still column-major
    /// # Ok::<(), devmath::Error>(())
    /// ```
    #[doc(alias = "dev_assign_to_device")]
    pub fn assign_from_host<T: Element>(&self, dst: &mut Array<T>, src: &[T], layout: &Layout) -> Result<()> {
        self.reassign(dst, layout, |dst| self.upload_strided(dst.strided(), src, layout))
            .map_err(|error| error.during("assign_from_host"))
    }

    /// Assigns to an array on the host, which is a vector with its layout.
    #[doc(alias = "dev_assign_from_device")]
    pub fn assign_to_host<T: Element>(
        &self,
        dst: &mut Vec<T>,
        layout: &mut Layout,
        src: &Array<T>,
    ) -> Result<()> {
        let mut assign = || {
            if layout.shape() == src.layout.shape() && dst.len() == layout.storage_len() {
                self.download_strided(dst, layout, src.strided())?;
                *layout = layout.with_lower_bounds(src.layout.lower_bounds())?;
            } else {
                let (mut data, packed) =
                    (room::zeroed(src.layout.len())?, src.layout.packed_in_order_of(layout));
                self.download_strided(&mut data, &packed, src.strided())?;
                (*dst, *layout) = (data, packed);
            }
            Ok(())
        };
        assign().map_err(|error: Error| error.during("assign_to_host"))
    }

    /// `fill` must write every element of the array that it is given, or fail.
    fn reassign<T: Element>(
        &self,
        dst: &mut Array<T>,
        bounds: &Layout,
        fill: impl FnOnce(&Array<T>) -> Result<()>,
    ) -> Result<()> {
        self.check_owner(dst.storage.untyped.owner(), "`dst`")?;
        let assigned = if dst.layout.shape() == bounds.shape() {
            dst.with_lower_bounds(bounds.lower_bounds())?
        } else {
            if dst.layout.len() != dst.layout.storage_len() {
                let message =
                    format!("`dst` is the section {}, which cannot take the bounds {bounds}", dst.layout);
                return Err(Error::new(ErrorKind::LengthMismatch, message));
            }
            let label = dst.storage.untyped.allocation.label.lock().clone();
            let storage = Buffer::uninitialised(self, bounds.len())?.with_label(&label);
            Array::new(storage, bounds.packed_in_order_of(&dst.layout), dst.is_ndarray)
        };
        fill(&assigned)?;
        *dst = assigned;
        Ok(())
    }
}
