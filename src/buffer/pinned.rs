//! Host memory for transfers that overlap other work.
//!
//! A transfer borrows the buffer only while it is queued. What keeps it sound is that the buffer owns its
//! memory, and waits for its last transfer before it shows its elements or frees them.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use devmath_hal::Pinned;

use crate::buffer::View;
use crate::context::{SMALL_PINNED_BYTES, Shared, Turn};
use crate::{Buffer, Context, Element, Error, ErrorKind, Event, Result};

/// A vector in page-locked host memory, made by [`Context::pinned`].
///
/// Its elements are reached through methods that first wait for its last transfer. Dropping it waits too.
pub struct PinnedBuffer<T> {
    owner: Arc<Shared>,
    block: Pinned,
    len: usize,
    /// Happens when the last transfer has finished.
    pending: Option<Event>,
    element: PhantomData<T>,
}

impl<T> PinnedBuffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The elements, once the last transfer to or from them has finished. Later work on its stream is
    /// not waited for.
    pub fn wait(&mut self) -> Result<&mut [T]> {
        self.pending.take().map_or(Ok(()), |event| event.synchronize())?;
        // SAFETY: the block holds `len` initialised elements, no transfer is pending, and none can start
        // while `self` is borrowed.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.block.address.as_ptr().cast(), self.len) })
    }
}

impl<T> Drop for PinnedBuffer<T> {
    fn drop(&mut self) {
        let _ = self.wait();
        let (mut turn, bytes) = (self.owner.turn(), self.len * size_of::<T>());
        if bytes <= SMALL_PINNED_BYTES {
            turn.state.spare_pinned.push(self.block);
        } else {
            // SAFETY: it came from this device with this size, and no transfer is pending.
            unsafe { turn.device.free_pinned(self.block, bytes) };
        }
    }
}

impl<T: Element> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PinnedBuffer([{}; {}] for {})", T::DTYPE, self.len, self.owner.spec)
    }
}

/// # Asynchronous transfers
impl Context {
    /// A new pinned buffer of `len` zeros. Pinning is slow, so make it once and keep it.
    ///
    /// ```
    /// # let ctx = devmath::Context::from_env()?;
    /// let (x, mut staged) = (ctx.zeros(3)?, ctx.pinned(3)?);
    /// staged.wait()?.copy_from_slice(&[1.0, 2.0, 3.0]);
    /// ctx.upload_async(&x, &mut staged)?;
    /// ctx.cmult(&x, 2.0)?;
    /// ctx.download_async(&mut staged, &x)?; // the host has not waited yet
    /// assert_eq!(staged.wait()?, [2.0, 4.0, 6.0]);
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn pinned<T: Element>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let bytes = len.checked_mul(size_of::<T>()).ok_or_else(|| {
            let message = format!("pinned: the size of {len} elements of {} overflows 64 bits", T::DTYPE);
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        let _span = tracing::debug_span!("pin", bytes).entered();
        let mut turn = self.turn();
        let block = match turn.state.spare_pinned.pop_if(|_| bytes <= SMALL_PINNED_BYTES) {
            Some(spare) => spare,
            None => turn
                .with_room(|turn| turn.device.alloc_pinned(bytes.max(SMALL_PINNED_BYTES)))
                .map_err(|error| error.during("pinned"))?,
        };
        // SAFETY: the block has that many bytes, and zeros are an element of every type.
        unsafe { block.address.write_bytes(0, bytes) };
        Ok(PinnedBuffer { owner: Arc::clone(&self.shared), block, len, pending: None, element: PhantomData })
    }

    /// Queues a copy of `src` into a buffer of the same length, and does not wait for it.
    pub fn upload_async<T: Element>(&self, dst: &Buffer<T>, src: &mut PinnedBuffer<T>) -> Result<()> {
        // SAFETY: `queue_transfer` checks owner and size, and nothing touches `host` until the copy has run.
        self.queue_transfer(("dst", &dst.untyped), ("src", src), |turn, host| unsafe {
            turn.upload(&dst.untyped, host)
        })
        .map_err(|error| error.during("upload_async"))
    }

    /// Queues a copy of a buffer into `dst`, which has the same length, and does not wait for it.
    pub fn download_async<T: Element>(&self, dst: &mut PinnedBuffer<T>, src: &Buffer<T>) -> Result<()> {
        // SAFETY: `queue_transfer` checks owner and size, and nothing touches `host` until the copy has run.
        self.queue_transfer(("src", &src.untyped), ("dst", dst), |turn, host| unsafe {
            turn.download(host, &src.untyped)
        })
        .map_err(|error| error.during("download_async"))
    }

    /// Gives `queue` host memory of the view's size, which nothing else touches until the stream has passed
    /// what it queues.
    fn queue_transfer<T>(
        &self,
        device: (&str, &View),
        (name, pinned): (&str, &mut PinnedBuffer<T>),
        queue: impl FnOnce(&mut Turn<'_>, *mut u8) -> Result<()>,
    ) -> Result<()> {
        self.check_owner(&pinned.owner, format_args!("`{name}`"))?;
        self.check_transfer(device, (name, pinned.len))?;
        if let Some(earlier) = &pinned.pending {
            self.wait_event(earlier)?;
        }
        pinned.pending = Some(self.queue_marked(|turn| queue(turn, pinned.block.address.as_ptr()))?);
        Ok(())
    }

    /// Gives the event that follows what `queue` queues. After an error nothing is pending.
    fn queue_marked(&self, queue: impl FnOnce(&mut Turn<'_>) -> Result<()>) -> Result<Event> {
        let mut turn = self.turn_to_queue();
        queue(&mut turn)
            .and_then(|()| Event::record(&self.shared, &mut turn, false))
            .inspect_err(|_| turn.drain())
    }

    /// Queues a copy between a buffer and as many bytes of `pinned` from `offset` on, for the C library, which
    /// tracks the parts of a pinned buffer itself.
    ///
    /// # Safety
    /// `pinned` has those bytes. Until the event has happened it stays alive, and nothing else writes to them, or
    /// reads those of a download.
    #[doc(hidden)]
    pub unsafe fn transfer_part<T: Element>(
        &self,
        device: &Buffer<T>,
        (pinned, offset): (&PinnedBuffer<i8>, usize),
        is_upload: bool,
    ) -> Result<Event> {
        self.check_owner(&pinned.owner, "the pinned memory")?;
        self.check_owner(device.untyped.owner(), "the device memory")?;
        // SAFETY: the caller promises that the bytes lie in the block, and are left alone until the event.
        self.queue_marked(|turn| unsafe {
            let host = pinned.block.address.as_ptr().add(offset);
            if is_upload { turn.upload(&device.untyped, host) } else { turn.download(host, &device.untyped) }
        })
    }
}
