//! Making buffers, and moving their elements to and from the host.

use std::sync::Arc;

use crate::array::Arrangement;
use crate::buffer::View;
use crate::run::call;
use crate::{Buffer, Context, Element, Error, ErrorKind, Result, room};

/// The most scratch memory that a transfer takes, on the host and on the device.
pub const STAGING_BYTES: usize = 32 << 20;

/// # Buffers
impl Context {
    /// A new buffer of `len` zeros.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::uninitialised(self, len).map_err(|error| error.during("zeros"))?;
        self.run_as(call!(zeros), buffer.set(T::zero()))?;
        Ok(buffer)
    }

    /// A new buffer with a copy of `data`.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<Buffer<T>> {
        self.filled_with(data).map_err(|error| error.during("upload"))
    }

    /// Copies `src` into a buffer of the same length. `src` may be overwritten as soon as this returns.
    pub fn upload_into<T: Element>(&self, dst: &Buffer<T>, src: &[T]) -> Result<()> {
        self.write(dst, src).map_err(|error| error.during("upload_into"))
    }

    /// The elements of a buffer, once all earlier work has finished.
    pub fn download<T: Element>(&self, src: &Buffer<T>) -> Result<Vec<T>> {
        let data = room::zeroed(src.len()).and_then(|mut data| self.read(&mut data, src).map(|()| data));
        data.map_err(|error| error.during("download"))
    }

    /// Copies a buffer into a slice of the same length, once all earlier work has finished.
    pub fn download_into<T: Element>(&self, dst: &mut [T], src: &Buffer<T>) -> Result<()> {
        self.read(dst, src).map_err(|error| error.during("download_into"))
    }

    /// Copies a buffer of any context, on any backend, into one of this context that has the same length.
    ///
    /// Between two contexts the data passes through the host, 32 MiB at a time, and the call waits. Other
    /// threads' calls may come between the pieces.
    ///
    /// ```
    /// # use devmath::Context;
    /// let (ctx, other) = (Context::from_env()?, Context::new("host")?);
    /// let here = ctx.zeros(2)?;
    /// ctx.copy_across(&here, &other.upload(&[1.0, 2.0])?)?;
    /// assert_eq!(ctx.download(&here)?, [1.0, 2.0]);
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn copy_across<T: Element>(&self, dst: &Buffer<T>, src: &Buffer<T>) -> Result<()> {
        if Arc::ptr_eq(&self.shared, src.untyped.owner()) {
            return self.run_as(call!(copy_across, dst, src), dst.set(src));
        }
        self.relay(dst, src).map_err(|error| error.during("copy_across"))
    }

    fn relay<T: Element>(&self, dst: &Buffer<T>, src: &Buffer<T>) -> Result<()> {
        self.check_transfer(("dst", &dst.untyped), ("src", src.len()))?;
        Arrangement::check(("`dst`", &dst.untyped.arrangement), ("`src`", &src.untyped.arrangement))?;
        let (sender, most) = (src.context(), STAGING_BYTES / size_of::<T>());
        let mut staged = room::zeroed(most.min(src.len()))?;
        for start in (0..src.len()).step_by(most) {
            let piece = start..src.len().min(start + most);
            let staged = &mut staged[..piece.len()];
            sender.read(staged, &src.view(piece.clone())?)?;
            self.write(&dst.view(piece)?, staged)?;
        }
        Ok(())
    }

    pub(crate) fn filled_with<T: Element>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::uninitialised(self, data.len()).and_then(|dst| self.write(&dst, data).map(|()| dst))
    }

    pub(crate) fn write<T: Element>(&self, dst: &Buffer<T>, src: &[T]) -> Result<()> {
        self.check_transfer(("dst", &dst.untyped), ("src", src.len()))?;
        let mut turn = self.turn();
        // SAFETY: the two have the same length. The wait comes even after a failure, so that the device is
        // done with the host's end when its borrow ends.
        unsafe { turn.upload(&dst.untyped, src.as_ptr().cast()) }.and(turn.wait())
    }

    pub(crate) fn read<T: Element>(&self, dst: &mut [T], src: &Buffer<T>) -> Result<()> {
        self.check_transfer(("src", &src.untyped), ("dst", dst.len()))?;
        let mut turn = self.turn();
        // SAFETY: as in `write`, and any bytes are a valid element.
        unsafe { turn.download(dst.as_mut_ptr().cast(), &src.untyped) }.and(turn.wait())
    }

    pub(super) fn check_transfer(
        &self,
        (name, view): (&str, &View),
        (other, len): (&str, usize),
    ) -> Result<()> {
        self.check_owner(view.owner(), format_args!("`{name}`"))?;
        if view.len != len {
            let message = format!(
                "`{name}` has {} elements but `{other}` has {len}; take a view or a slice of the longer",
                view.len
            );
            return Err(Error::new(ErrorKind::LengthMismatch, message));
        }
        Ok(())
    }
}
