//! Orders work across streams by what each allocation remembers of its uses.
//!
//! A stream's life is cut into epochs by its events and waits. A use is stamped with the epoch, so a
//! stream that has waited once for another need not wait again for anything earlier.
//!
//! Nothing is stamped while the first stream is alone. When it gets company, every older record stands for a write
//! by that stream, which covers whatever it did meanwhile. The streams of any earlier company have been waited for.

use devmath_hal::{self as hal, Device};
use smallvec::SmallVec;

use crate::Result;

/// A stream of a context. Drivers reuse handles, but the number is never given twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamName {
    number: u64,
    pub handle: hal::Stream,
}

/// All work on a stream up to the end of an epoch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamp {
    stream: u64,
    epoch: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
}

/// The uses of an allocation that later ones may have to wait for.
#[derive(Debug, Default)]
pub struct Usage {
    /// The company during which this was recorded.
    company: u64,
    write: Option<Stamp>,
    /// The last read by each stream since then.
    reads: SmallVec<[Stamp; 2]>,
}

/// How far a stream may be ahead of its device.
#[derive(Default)]
pub struct Backlog {
    /// An event some calls back, and the calls that have been queued since.
    pub marker: Option<hal::Event>,
    pub calls: u32,
}

struct Clock {
    backlog: Backlog,
    name: StreamName,
    epoch: u64,
    /// The last epoch that the host has seen finish.
    finished: u64,
    /// What this stream has waited for on each other.
    awaited: Vec<Stamp>,
}

/// The live streams of a context.
#[derive(Default)]
pub struct Streams {
    clocks: Vec<Clock>,
    made: u64,
    /// How often the first stream has got company, and its work until the last time.
    company: u64,
    unstamped: Stamp,
}

impl Streams {
    pub fn add(&mut self, handle: hal::Stream) -> StreamName {
        let name = StreamName { number: self.made, handle };
        self.made += 1;
        if let [first] = &self.clocks[..] {
            self.company += 1;
            self.unstamped = Stamp { stream: first.name.number, epoch: first.epoch };
        }
        let (backlog, awaited) = Default::default();
        self.clocks.push(Clock { backlog, name, epoch: 1, finished: 0, awaited });
        name
    }

    /// Forgets a stream that has been waited for. Its stamps count as finished from now on. It gives the
    /// stream's marker, which is left to destroy.
    pub fn remove(&mut self, name: StreamName) -> Option<hal::Event> {
        let marker = self.backlog(name)?.marker;
        self.clocks.retain(|clock| clock.name != name);
        self.clocks.iter_mut().for_each(|clock| clock.awaited.retain(|stamp| stamp.stream != name.number));
        marker
    }

    pub fn backlog(&mut self, name: StreamName) -> Option<&mut Backlog> {
        self.clock_mut(name.number).map(|clock| &mut clock.backlog)
    }

    /// Whether there is more than one stream now.
    #[inline]
    pub fn has_company(&self) -> bool {
        self.clocks.len() > 1
    }

    /// The usage of memory that the driver has just given.
    pub fn fresh_usage(&self) -> Usage {
        Usage { company: self.company, ..Usage::default() }
    }

    /// Ends a stream's epoch, and gives the stamp of all its work so far.
    pub fn end_epoch(&mut self, name: StreamName) -> Stamp {
        let epoch = self.clock_mut(name.number).map_or(0, |clock| {
            clock.epoch += 1;
            clock.epoch - 1
        });
        Stamp { stream: name.number, epoch }
    }

    /// Notes that the host has seen this work finish.
    pub fn note_finished(&mut self, stamp: Stamp) {
        if let Some(clock) = self.clock_mut(stamp.stream) {
            clock.finished = clock.finished.max(stamp.epoch);
        }
    }

    /// Notes that a stream has been told to wait for this work.
    pub fn note_awaited(&mut self, waiter: StreamName, stamp: Stamp) {
        if let Some(clock) = self.clock_mut(waiter.number) {
            match clock.awaited.iter_mut().find(|known| known.stream == stamp.stream) {
                Some(known) => known.epoch = known.epoch.max(stamp.epoch),
                None => clock.awaited.push(stamp),
            }
        }
    }

    /// Whether a stream can write without waiting for another.
    pub fn is_free_for(&self, user: StreamName, usage: &Usage) -> bool {
        self.conflicts(usage, Touch::Write).all(|stamp| self.blocker(user, stamp).is_none())
    }

    /// Makes a stream wait for the uses that conflict with the one it is about to queue, and stamps that.
    ///
    /// # Safety
    /// The streams are this device's, and no other thread is in a call that names one of them.
    pub unsafe fn order(
        &mut self,
        device: &dyn Device,
        user: StreamName,
        usage: &mut Usage,
        touch: Touch,
    ) -> Result<()> {
        if usage.company != self.company {
            *usage = Usage { write: Some(self.unstamped), ..self.fresh_usage() };
        }
        for stamp in self.conflicts(usage, touch) {
            if let Some(blocker) = self.blocker(user, stamp) {
                // SAFETY: both streams are the device's and in no other call, and a wait outlasts its event.
                unsafe {
                    let event = device.record_marker(blocker.handle)?;
                    let waited = device.wait_event(user.handle, event);
                    device.release_marker(event);
                    waited?;
                }
                let so_far = self.end_epoch(blocker);
                self.note_awaited(user, so_far);
            }
        }
        let now =
            Stamp { stream: user.number, epoch: self.clock(user.number).map_or(0, |clock| clock.epoch) };
        match touch {
            Touch::Write => *usage = Usage { write: Some(now), ..self.fresh_usage() },
            Touch::Read => {
                usage.reads.retain(|read| read.stream != user.number && self.clock(read.stream).is_some());
                usage.reads.push(now);
            }
        }
        Ok(())
    }

    /// Waits for every stream. This is what is left when an event fails, so it reports nothing itself.
    ///
    /// # Safety
    /// As for [`order`](Self::order).
    pub unsafe fn drain(&self, device: &dyn Device) {
        // SAFETY: the stream is the device's, and in no other thread's call.
        self.clocks.iter().for_each(|clock| _ = unsafe { device.synchronize(clock.name.handle) });
    }

    fn conflicts<'u>(&self, usage: &'u Usage, touch: Touch) -> impl Iterator<Item = Stamp> + use<'u> {
        let write = if usage.company == self.company { usage.write } else { Some(self.unstamped) };
        let reads = if touch == Touch::Write { &usage.reads[..] } else { &[] };
        write.into_iter().chain(reads.iter().copied())
    }

    /// The stream that `user` must wait for before it comes after this work.
    fn blocker(&self, user: StreamName, stamp: Stamp) -> Option<StreamName> {
        let owner =
            self.clock(stamp.stream).filter(|owner| owner.name != user && owner.finished < stamp.epoch)?;
        let covers = |known: &Stamp| known.stream == stamp.stream && known.epoch >= stamp.epoch;
        (!self.clock(user.number)?.awaited.iter().any(covers)).then_some(owner.name)
    }

    fn clock(&self, number: u64) -> Option<&Clock> {
        self.clocks.iter().find(|clock| clock.name.number == number)
    }

    fn clock_mut(&mut self, number: u64) -> Option<&mut Clock> {
        self.clocks.iter_mut().find(|clock| clock.name.number == number)
    }
}
