//! The calls on buffers that take a run.

use std::sync::Arc;

use super::call;
use crate::buffer::STAGING_BYTES;
use crate::layout::Arrangement;
use crate::{Buffer, Context, Element, Error, ErrorKind, Result, room};

/// # Buffers
impl Context {
    /// A new buffer of `len` zeros.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::uninitialised(self, len).map_err(|error| error.during("zeros"))?;
        self.run_as(call!(zeros), buffer.set(T::zero()))?;
        Ok(buffer)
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
        src.untyped.check_dense("`src`")?;
        if dst.untyped.section.as_ref().zip(src.untyped.section.as_ref()).is_some_and(|(dst, src)| dst != src)
        {
            let message = "`dst` and `src` are arrays of different layouts; use `copy_array`";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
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
}
