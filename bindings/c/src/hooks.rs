//! The application's hooks as a communicator.

use std::ffi::c_int;

use devmath::{Communicator, DeviceInfo, Error, ErrorKind, Message, Messenger, Request, Result};

use crate::ranks::{
    devmath_finish_hook, devmath_merge_hook, devmath_post_hook, devmath_probe_hook, devmath_progress_hook,
    devmath_rank_hook, devmath_start_hook, devmath_sum_hook, devmath_wait_hook,
};
use crate::raw::{invalid, pointer};

pub struct Hooks {
    pub rank: devmath_rank_hook,
    pub sum: devmath_sum_hook,
    pub start: devmath_start_hook,
    pub wait: devmath_wait_hook,
    pub messages: Option<MessageHooks>,
    pub data: usize,
}

/// None of them is null.
#[derive(Clone, Copy, Default)]
pub struct MessageHooks {
    pub merge: devmath_merge_hook,
    pub post: devmath_post_hook,
    pub finish: devmath_finish_hook,
    pub probe: devmath_probe_hook,
    pub progress: devmath_progress_hook,
}

impl Hooks {
    /// Starts a sum or a merge.
    fn start(&self, (name, hook): (&str, devmath_start_hook), words: Vec<i64>) -> Result<Box<dyn Request>> {
        let (count, data) = (count(&words)?, pointer(self.data));
        self.check_place()?;
        let (mut totals, mut request) = (vec![0; words.len()], vec![0; REQUEST_BYTES / size_of::<u128>()]);
        // SAFETY: the application gave the hook for this. The three vectors' elements stay in place in `StartedSum`,
        // which waits before it frees them.
        let status = hook.map_or(-1, |hook| unsafe {
            hook(data, words.as_ptr(), totals.as_mut_ptr(), count, request.as_mut_ptr().cast())
        });
        outcome(name, status)?;
        Ok(Box::new(StartedSum { wait: self.wait, data: self.data, _words: words, totals, request }))
    }

    fn messages(&self) -> MessageHooks {
        self.messages.unwrap_or_default()
    }

    fn place(&self) -> (c_int, c_int) {
        let (mut rank, mut size) = (0, 1);
        // SAFETY: the application gave the hook and its data for this.
        self.rank.inspect(|hook| unsafe { hook(pointer(self.data), &mut rank, &mut size) });
        (rank, size)
    }

    fn check_place(&self) -> Result<()> {
        let (rank, size) = self.place();
        if !(0..size).contains(&rank) {
            return Err(invalid(format_args!("the rank hook gave rank {rank} of {size}")));
        }
        Ok(())
    }
}

impl Communicator for Hooks {
    // A rank that is out of range is refused by `check_place`.
    fn rank(&self) -> usize {
        (self.place().0.max(0) as usize).min(self.size() - 1)
    }

    fn size(&self) -> usize {
        self.place().1.max(1) as usize
    }

    fn sum(&self, words: &mut [i64]) -> Result<()> {
        self.check_place()?;
        for part in words.chunks_mut(c_int::MAX as usize) {
            // SAFETY: the application gave the hook and its data for this.
            let status = self.sum.map_or(0, |hook| unsafe {
                hook(pointer(self.data), part.as_mut_ptr(), part.len() as c_int)
            });
            outcome("sum", status)?;
        }
        Ok(())
    }

    fn start_sum(&self, mut words: Vec<i64>) -> Result<Box<dyn Request>> {
        if self.start.is_none() || count(&words).is_err() {
            self.sum(&mut words)?;
            return Ok(Box::new(words));
        }
        self.start(("start", self.start), words)
    }

    fn messenger(&self) -> Option<&dyn Messenger> {
        self.messages.and(Some(self))
    }
}

impl Messenger for Hooks {
    unsafe fn post(&self, Message { is_sent, peer, tag, address, bytes, .. }: Message) -> Result<u64> {
        let (data, mut ticket) = (pointer(self.data), 0);
        // SAFETY: the application gave the hook for this, and the caller keeps the memory.
        let status = self.messages().post.map_or(-1, |hook| unsafe {
            hook(data, is_sent.into(), peer as c_int, tag.into(), address.cast(), bytes as c_int, &mut ticket)
        });
        outcome("post", status).map(|()| ticket as u64)
    }

    unsafe fn wait(&self, ticket: u64) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: the application gave the hook for this, and its post hook gave the ticket.
        let status = self
            .messages()
            .finish
            .map_or(-1, |hook| unsafe { hook(pointer(self.data), ticket as i64, &mut bytes) });
        outcome("finish", status).map(|()| bytes.max(0) as usize)
    }

    fn probe(&self, peer: usize, tag: i16) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: the application gave the hook for this.
        let status = self
            .messages()
            .probe
            .map_or(-1, |hook| unsafe { hook(pointer(self.data), peer as c_int, tag.into(), &mut bytes) });
        outcome("probe", status).map(|()| bytes.max(0) as usize)
    }

    fn progress(&self) {
        // SAFETY: the application gave the hook and its data for this.
        self.messages().progress.inspect(|hook| unsafe { hook(pointer(self.data)) });
    }

    fn merge(&self, words: &mut [i64]) -> Result<()> {
        let (count, own, data) = (count(words)?, words.to_vec(), pointer(self.data));
        self.check_place()?;
        // SAFETY: the application gave the hook for this, and both lists have that many words.
        let status = self.messages().merge.map_or(-1, |hook| unsafe {
            hook(data, own.as_ptr(), words.as_mut_ptr(), count, std::ptr::null_mut())
        });
        outcome("merge", status)
    }

    fn start_merge(&self, words: Vec<i64>) -> Result<Box<dyn Request>> {
        self.start(("merge", self.messages().merge), words)
    }

    fn takes_memory_of(&self, device: &DeviceInfo) -> bool {
        devmath::mpi_takes_memory_of(device)
    }
}

fn count(words: &[i64]) -> Result<c_int> {
    let refusal = |_| {
        Error::new(
            ErrorKind::LimitExceeded,
            format_args!("{} words are more than one collective takes", words.len()),
        )
    };
    words.len().try_into().map_err(refusal)
}

/// What the header promises a start hook.
const REQUEST_BYTES: usize = 64;

struct StartedSum {
    /// `None` once it has been called.
    wait: devmath_wait_hook,
    data: usize,
    _words: Vec<i64>,
    totals: Vec<i64>,
    request: Vec<u128>,
}

impl StartedSum {
    fn finish(&mut self) -> Result<()> {
        let request = self.request.as_mut_ptr().cast();
        // SAFETY: the start hook filled this request, and `take` makes this the only wait for it.
        outcome("wait", self.wait.take().map_or(0, |hook| unsafe { hook(pointer(self.data), request) }))
    }
}

impl Request for StartedSum {
    fn wait(mut self: Box<Self>) -> Result<Vec<i64>> {
        self.finish().map(|()| std::mem::take(&mut self.totals))
    }
}

impl Drop for StartedSum {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

fn outcome(hook: &str, status: c_int) -> Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(Error::new(ErrorKind::Device, format_args!("the {hook} hook returned {status}"))),
    }
}
