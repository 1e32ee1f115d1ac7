//! Queued work, which runs only when something waits for it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::failure::{Code, Failure, Result};
use super::hardware::DEVICES;
use super::kernel::Launch;
use super::memory::Memory;
use super::table::{Handle, new_handle};

/// The moment at which a queue has finished its first `count` pieces of work.
#[derive(Clone, Copy)]
pub struct Point {
    queue: Handle,
    count: usize,
}

pub enum Work {
    Wait(Point),
    Stamp(Arc<OnceLock<Instant>>),
    Copy { dst: usize, src: usize, bytes: usize },
    Fill { dst: usize, byte: u8, bytes: usize },
    Launch(Launch),
}

struct Queue {
    device: usize,
    pending: VecDeque<Work>,
    finished: usize,
    /// Its stream is gone, and it goes too when its work is done.
    is_closed: bool,
}

#[derive(Default)]
pub struct Queues {
    queues: BTreeMap<Handle, Queue>,
    /// Work that fails leaves its device unusable, as on hardware.
    faults: [Option<Code>; DEVICES],
}

impl Queues {
    pub fn open(&mut self, device: usize) -> Handle {
        let handle = new_handle();
        self.queues.insert(handle, Queue { device, pending: VecDeque::new(), finished: 0, is_closed: false });
        handle
    }

    pub fn close(&mut self, queue: Handle) {
        self.queues.entry(queue).and_modify(|queue| queue.is_closed = true);
        self.queues.retain(|_, queue| !(queue.is_closed && queue.pending.is_empty()));
    }

    /// Discards a device's queues and its fault.
    pub fn reset(&mut self, device: usize) {
        self.queues.retain(|_, queue| queue.device != device);
        self.faults[device] = None;
    }

    pub fn check(&self, device: usize) -> Result {
        self.faults[device].map_or(Ok(()), |code| Err(code.into()))
    }

    pub fn push(&mut self, queue: Handle, work: Work) {
        self.queues.get_mut(&queue).expect("a live stream has a queue").pending.push_back(work);
    }

    /// The point after all that a live stream's queue has been given.
    pub fn end(&self, queue: Handle) -> Point {
        let Queue { pending, finished, .. } = &self.queues[&queue];
        Point { queue, count: finished + pending.len() }
    }

    /// Runs what must come before a point, and nothing else.
    pub fn run_to(&mut self, point: Point, memory: &Memory) -> Result {
        while let Some(queue) = self.queues.get_mut(&point.queue)
            && queue.finished < point.count
        {
            let (device, work) = (queue.device, queue.pending.pop_front().expect("some is unfinished"));
            queue.finished += 1;
            self.check(device)?;
            self.run(device, work, memory).inspect_err(|failure| self.faults[device] = Some(failure.code))?;
        }
        Ok(())
    }

    /// Fails with `NotReady` unless the point has been reached, and then runs one piece of work, so that asking ends.
    pub fn step_to(&mut self, point: Point, memory: &Memory) -> Result {
        let Some(queue) = self.queues.get(&point.queue).filter(|queue| queue.finished < point.count) else {
            return Ok(());
        };
        self.run_to(Point { count: queue.finished + 1, ..point }, memory)?;
        Err(Code::NotReady.into())
    }

    pub fn run_all(&mut self, device: usize, memory: &Memory) -> Result {
        let queues = self.queues.iter().filter(|(_, queue)| queue.device == device);
        let ends: Vec<Point> = queues.map(|(&handle, _)| self.end(handle)).collect();
        ends.into_iter().try_for_each(|end| self.run_to(end, memory))
    }

    fn run(&mut self, device: usize, work: Work, memory: &Memory) -> Result {
        let locate = |address, bytes| {
            memory.locate(device, address, bytes).map_err(|_: Failure| {
                Code::IllegalAddress.misuse(format_args!("{address:#x} was freed under a queued copy"))
            })
        };
        match work {
            Work::Wait(point) => self.run_to(point, memory)?,
            Work::Stamp(time) => _ = time.set(Instant::now()),
            Work::Launch(launch) => launch.run(device, memory)?,
            Work::Copy { dst, src, bytes } => {
                // SAFETY: an end is either in a live allocation, or pageable memory that the caller
                // must keep until the copy has run.
                unsafe { std::ptr::copy(locate(src, bytes)?, locate(dst, bytes)?, bytes) };
            }
            // SAFETY: the bytes are in a live allocation of device memory.
            Work::Fill { dst, byte, bytes } => unsafe { locate(dst, bytes)?.write_bytes(byte, bytes) },
        }
        Ok(())
    }
}
