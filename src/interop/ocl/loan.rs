//! Lends a buffer to ocl.

use std::fmt;
use std::ops::Deref;
use std::ptr::with_exposed_provenance_mut;

use ocl::core::{self, CommandQueue, DeviceInfo, DeviceInfoResult, Mem};
use ocl::{OclPrm, Queue};

use super::{check_context, failure, join, known};
use crate::memory::Touch;
use crate::{Buffer, Context, Element, Error, ErrorKind, Result};

/// A buffer's memory as ocl's buffer, made by [`Context::lend_to_ocl`].
///
/// `&*loan` is ocl's buffer. Dropping the loan puts later calls on the memory behind the commands on its queue.
pub struct OclLoan<T: Element + OclPrm> {
    lent: ocl::Buffer<T>,
    ours: CommandQueue,
    theirs: Queue,
    buffer: Buffer<T>,
    context: Context,
}

/// # Buffers for ocl
impl Context {
    /// Lends a buffer without a copy, with `queue` as its default queue. That is any queue of this context's
    /// `cl_context`. Its later commands come after the calls on the buffer so far, and the host does not wait.
    ///
    /// ocl has no empty buffers. A view that starts inside its allocation becomes a sub-buffer, which must be
    /// aligned as the device asks.
    ///
    /// # Safety
    /// Until the loan is dropped, no call uses the buffer's allocation unless it goes to `queue` too. Commands on
    /// the lent buffer go to `queue`, or are ordered by events within those that do, and stay within its length.
    /// No clone, sub-buffer, mapping or kernel argument made of it is used after the loan.
    pub unsafe fn lend_to_ocl<T: Element + OclPrm>(
        &self,
        buffer: &Buffer<T>,
        queue: &Queue,
    ) -> Result<OclLoan<T>> {
        let lend = || {
            let (ours, view) = (self.own_queue()?, &buffer.untyped);
            view.check_dense("`buffer`")?;
            self.check_owner(view.owner(), "`buffer`")?;
            check_context(&ours, queue.context_ptr().map_err(failure)?, "`queue`")?;
            let lent = wrap(buffer, queue)?;
            self.turn().order(&view.allocation, Touch::Write)?;
            join(queue, &ours)?;
            known::note_lent(&view.allocation);
            Ok(OclLoan { lent, ours, theirs: queue.clone(), buffer: buffer.clone(), context: self.clone() })
        };
        lend().map_err(|error: Error| error.during("lend_to_ocl"))
    }
}

/// The buffer is of the queue's `cl_context`.
fn wrap<T: Element + OclPrm>(buffer: &Buffer<T>, queue: &Queue) -> Result<ocl::Buffer<T>> {
    let (range, location) = (buffer.untyped.range(), buffer.untyped.location());
    if range.is_empty() {
        return Err(Error::new(
            ErrorKind::InvalidArgument,
            "`buffer` is empty, and OpenCL has no empty buffers",
        ));
    }
    check_sub_buffer_offset(location.offset, queue)?;
    // ocl takes a buffer's length only when it makes one. That memory is released unused.
    let mut front = ocl::Buffer::builder().queue(queue.clone()).len(range.end).build().map_err(failure)?;
    // SAFETY: the handle is a live `cl_mem` with that many elements, and the wrapper retains it.
    *front = unsafe { Mem::from_raw_copied_ptr(with_exposed_provenance_mut(location.memory.0)) };
    if range.start == 0 {
        Ok(front)
    } else {
        front.create_sub_buffer(None, range.start, range.len()).map_err(failure)
    }
}

fn check_sub_buffer_offset(offset: usize, queue: &Queue) -> Result<()> {
    match queue.device().info(DeviceInfo::MemBaseAddrAlign).map_err(failure)? {
        DeviceInfoResult::MemBaseAddrAlign(bits) if !offset.is_multiple_of(bits as usize / 8) => {
            let message = format!(
                "`buffer` starts {offset} bytes into its allocation, but a sub-buffer must start at a multiple of {}; \
                 lend the whole buffer",
                bits / 8
            );
            Err(Error::new(ErrorKind::InvalidArgument, message))
        }
        _ => Ok(()),
    }
}

impl<T: Element + OclPrm> Deref for OclLoan<T> {
    type Target = ocl::Buffer<T>;

    fn deref(&self) -> &ocl::Buffer<T> {
        &self.lent
    }
}

impl<T: Element + OclPrm> Drop for OclLoan<T> {
    fn drop(&mut self) {
        let ordered = join(&self.ours, &self.theirs)
            .and_then(|()| self.context.turn().order(&self.buffer.untyped.allocation, Touch::Write));
        if ordered.is_err() {
            // Waiting on the host is what is left.
            let _ = core::finish(&self.theirs);
            self.context.turn().drain();
        }
    }
}

impl<T: Element + OclPrm> fmt::Debug for OclLoan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OclLoan({:?})", self.buffer)
    }
}
