//! The application's hooks as a communicator.

use std::ffi::c_int;

use devmath::{Communicator, Error, ErrorKind, Request, Result};

use crate::ranks::{devmath_rank_hook, devmath_start_hook, devmath_sum_hook, devmath_wait_hook};
use crate::raw::{invalid, pointer};

pub struct Hooks {
    pub rank: devmath_rank_hook,
    pub sum: devmath_sum_hook,
    pub start: devmath_start_hook,
    pub wait: devmath_wait_hook,
    pub data: usize,
}

impl Hooks {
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
        let (Some(start), Ok(count)) = (self.start, c_int::try_from(words.len())) else {
            self.sum(&mut words)?;
            return Ok(Box::new(words));
        };
        self.check_place()?;
        let (mut totals, mut request) = (vec![0; words.len()], vec![0; REQUEST_BYTES / size_of::<u128>()]);
        // SAFETY: the application gave the hook for this. The three vectors' elements stay in place in `StartedSum`,
        // which waits before it frees them.
        let status = unsafe {
            start(pointer(self.data), words.as_ptr(), totals.as_mut_ptr(), count, request.as_mut_ptr().cast())
        };
        outcome("start", status)?;
        Ok(Box::new(StartedSum { wait: self.wait, data: self.data, _words: words, totals, request }))
    }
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
