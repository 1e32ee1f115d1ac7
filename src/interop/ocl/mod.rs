//! Shares queues and buffers with ocl.
//!
//! # Decisions
//!
//! - **Sharing a buffer is `unsafe`.** ocl's buffers are shared handles that any queue may use at any time, so
//!   neither a move nor a borrow shows that one is left alone.
//! - **ocl's types are made and then given our handle**, since it has no way to wrap one.

mod adopt;
mod known;
mod loan;

use std::ffi::c_void;
use std::ptr::with_exposed_provenance_mut;

use devmath_hal::{self as hal, Backend, DefaultFloatMode};
use ocl::core::{self, CommandQueue, CommandQueueInfo, CommandQueueInfoResult};
use ocl::flags::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
use ocl::{Event, Queue};

pub use self::loan::OclLoan;
use crate::context::Shared;
use crate::{Context, Error, ErrorKind, Result};

/// # ocl
impl Context {
    /// Makes a context in the queue's `cl_context` that puts its work on that queue, and retains both. The queue
    /// must run in order.
    ///
    /// It opens the device anew, so make one context and keep it.
    pub fn from_ocl(queue: &Queue) -> Result<Self> {
        let open = || {
            let _mode = DefaultFloatMode::enter();
            check_in_order(queue)?;
            let queue = queue.as_core();
            let (context, device) = (queue.context().map_err(failure)?, queue.device().map_err(failure)?);
            // SAFETY: the context and the device are the queue's. It runs in order, and its clone retains it.
            unsafe {
                let device = devmath_opencl::OpenCl::open_in(context.as_ptr(), device.as_raw())?;
                let handle = hal::Stream(queue.as_ptr().expose_provenance());
                Shared::open_on(device, Some((handle, Box::new(queue.clone()))))
            }
        };
        open().map(|shared| Self::of(&shared)).map_err(|error| error.during("from_ocl"))
    }

    /// The queue of this stream, retained, for an application that has none yet. Its `context()` is the one in which
    /// to make buffers and programs.
    pub fn ocl_queue(&self) -> Result<Queue> {
        let wrap = || {
            let ours = self.own_queue()?;
            let (context, device) = (ours.context().map_err(failure)?, ours.device().map_err(failure)?);
            let mut queue = Queue::new(&context.into(), device.into(), None).map_err(failure)?;
            *queue = ours;
            Ok(queue)
        };
        wrap().map_err(|error: Error| error.during("ocl_queue"))
    }

    fn own_queue(&self) -> Result<CommandQueue> {
        let (info, mut context) = (self.info(), 0);
        self.shared.usable_device().while_current(&mut |handle| context = handle)?;
        if info.backend != devmath_opencl::OpenCl.name() || context == 0 {
            let message = format!("this context is on {info}, not on OpenCL; make one with `from_ocl`");
            return Err(Error::new(ErrorKind::WrongContext, message));
        }
        // SAFETY: a stream of OpenCL is a queue that lives as long as this handle. The wrapper retains it.
        Ok(unsafe { CommandQueue::from_raw_copied_ptr(with_exposed_provenance_mut(self.turn().stream.0)) })
    }
}

fn check_in_order(queue: &Queue) -> Result<()> {
    match queue.info(CommandQueueInfo::Properties).map_err(failure)? {
        CommandQueueInfoResult::Properties(flags) if !flags.contains(QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) => {
            Ok(())
        }
        _ => Err(Error::new(
            ErrorKind::Unsupported,
            "`queue` runs out of order; make an in-order queue in the same `cl_context`",
        )),
    }
}

/// Refuses an argument that belongs to the `cl_context` `theirs`, unless our queue does too.
fn check_context(ours: &CommandQueue, theirs: *mut c_void, argument: &str) -> Result<()> {
    if ours.context_ptr().map_err(failure)? == theirs {
        return Ok(());
    }
    let message = format!(
        "{argument} belongs to another `cl_context`; make this context in that one with `from_ocl`, or work in the one of `ocl_queue`"
    );
    Err(Error::new(ErrorKind::WrongContext, message))
}

/// Puts the later commands of `waiter` behind those of `other` so far, even if either runs out of order.
fn join(waiter: &CommandQueue, other: &CommandQueue) -> Result<()> {
    if waiter.as_ptr() == other.as_ptr() {
        return Ok(());
    }
    let mut marker = Event::empty();
    core::enqueue_marker_with_wait_list(other, None::<&Event>, Some(&mut marker), None)
        // Another queue may wait for an event only once its own queue has been flushed.
        .and_then(|()| core::flush(other))
        .and_then(|()| core::enqueue_barrier_with_wait_list(waiter, Some(&marker), None::<&mut Event>, None))
        .map_err(failure)
}

fn failure(error: impl std::fmt::Display) -> Error {
    // ocl's messages run over many lines.
    let text = error.to_string();
    let words: Vec<&str> = text.split_whitespace().filter(|word| !word.starts_with('#')).collect();
    Error::new(ErrorKind::Device, format_args!("ocl failed: {}", words.join(" ")))
}
