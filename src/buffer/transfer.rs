//! Moves the elements of buffers to and from the host.

use devmath_hal::Memcpy;

use super::View;
use crate::context::Turn;
use crate::memory::Touch;
use crate::{Buffer, Context, Element, Error, ErrorKind, Result, room};

/// The most scratch memory that a transfer takes, on the host and on the device.
pub const STAGING_BYTES: usize = 32 << 20;

/// # Uploads and downloads
impl Context {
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

    pub(crate) fn filled_with<T: Element>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::uninitialised(self, data.len()).and_then(|dst| self.write(&dst, data).map(|()| dst))
    }

    pub(crate) fn write<T: Element>(&self, dst: &Buffer<T>, src: &[T]) -> Result<()> {
        self.check_transfer(("dst", &dst.untyped), ("src", src.len()))?;
        let mut turn = self.turn_to_copy()?;
        // SAFETY: the two have the same length. The wait comes even after a failure, so that the device is
        // done with the host's end when its borrow ends.
        unsafe { turn.upload(&dst.untyped, src.as_ptr().cast()) }.and(turn.wait())
    }

    pub(crate) fn read<T: Element>(&self, dst: &mut [T], src: &Buffer<T>) -> Result<()> {
        self.check_transfer(("src", &src.untyped), ("dst", dst.len()))?;
        let mut turn = self.turn_to_copy()?;
        // SAFETY: as in `write`, and any bytes are a valid element.
        unsafe { turn.download(dst.as_mut_ptr().cast(), &src.untyped) }.and(turn.wait())
    }

    pub(crate) fn check_transfer(
        &self,
        (name, view): (&str, &View),
        (other, len): (&str, usize),
    ) -> Result<()> {
        self.check_owner(view.owner(), format_args!("`{name}`"))?;
        view.check_dense(format_args!("`{name}`"))?;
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

impl Turn<'_> {
    /// Queues an upload.
    ///
    /// # Safety
    /// `dst` is this context's. `src` has its size, and stays as it is until the stream has passed the copy.
    pub unsafe fn upload(&mut self, dst: &View, src: *const u8) -> Result<()> {
        let _span = tracing::debug_span!("upload", bytes = dst.bytes()).entered();
        // SAFETY: the copy writes `dst`, and reads as many bytes of `src`, which stay until it has run.
        unsafe { self.memcpy(dst, Touch::Write, Memcpy::ToDevice { dst: dst.location(), src }) }
    }

    /// Queues a download.
    ///
    /// # Safety
    /// `src` is this context's. `dst` has its size, and is left alone until the stream has passed the copy.
    pub unsafe fn download(&mut self, dst: *mut u8, src: &View) -> Result<()> {
        let _span = tracing::debug_span!("download", bytes = src.bytes()).entered();
        // SAFETY: the copy reads `src`, and writes as many bytes of `dst`, which are left alone until it has run.
        unsafe { self.memcpy(src, Touch::Read, Memcpy::ToHost { dst, src: src.location() }) }
    }

    /// # Safety
    /// `copy` is between `view` and host memory, as `upload` or `download` needs it.
    unsafe fn memcpy(&mut self, view: &View, touch: Touch, copy: Memcpy) -> Result<()> {
        if view.len == 0 {
            return Ok(());
        }
        self.order(&view.allocation, touch)?;
        // SAFETY: both ends have the view's size, the view is ordered, and the turn keeps other threads away.
        self.with_room(|turn| unsafe { turn.device.memcpy(turn.stream, copy, view.bytes()) })
    }
}
