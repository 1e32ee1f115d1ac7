//! Events, and a context's calls on streams.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use devmath_hal::{self as hal, DefaultFloatMode};

use super::stream::{OpenStream, Stream};
use super::{Shared, Turn};
use crate::memory::Stamp;
use crate::{Context, Result};

/// A point in a stream, made by [`Context::record_event`].
pub struct Event {
    owner: Arc<Shared>,
    handle: hal::Event,
    stamp: Stamp,
    is_timed: bool,
}

impl Event {
    pub(crate) fn record(owner: &Arc<Shared>, turn: &mut Turn<'_>, is_timed: bool) -> Result<Self> {
        let (device, name) = (turn.device, turn.name);
        // SAFETY: the stream is the device's, and the turn keeps other threads off it.
        let handle = unsafe {
            if is_timed { device.record_event(turn.stream)? } else { device.record_marker(turn.stream)? }
        };
        Ok(Self { owner: Arc::clone(owner), handle, stamp: turn.state.streams.end_epoch(name), is_timed })
    }

    /// Waits until the work before the event has finished.
    pub fn synchronize(&self) -> Result<()> {
        let _mode = DefaultFloatMode::enter();
        // SAFETY: the event is the device's, and names no stream.
        let waited = unsafe { self.owner.traffic().wait_for(self.owner.usable_device(), self.handle) };
        let mut turn = self.owner.turn();
        // A pinned buffer relies on nothing being pending, whatever the outcome.
        waited.inspect_err(|_| turn.drain()).map_err(|error| error.during("synchronize"))?;
        turn.state.streams.note_finished(self.stamp);
        Ok(())
    }

    /// Waits for both events of one context, and gives the device's time from `start` to this one. That
    /// is zero if this one came first.
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        let _mode = DefaultFloatMode::enter();
        let elapsed = Context::of(&self.owner).check_owner(&start.owner, "`start`").and_then(|()| {
            // SAFETY: both events are the device's.
            unsafe { self.owner.usable_device().elapsed(start.handle, self.handle) }
        });
        elapsed.map_err(|error| error.during("elapsed_since"))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let device = self.owner.usable_device();
        // SAFETY: the event is the device's, and is not used again.
        unsafe {
            if self.is_timed { device.destroy_event(self.handle) } else { device.release_marker(self.handle) }
        };
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event(on {})", self.owner.spec)
    }
}

/// # Streams and events
///
/// Streams change when work runs, never what it gives: a call that reads or writes a buffer waits by
/// itself for the calls on other streams that conflict with it.
impl Context {
    /// Makes a stream whose work may overlap that of the context's others.
    ///
    /// ```
    /// # let ctx = devmath::Context::from_env()?;
    /// let side = ctx.on(&ctx.create_stream()?);
    /// let x = ctx.upload(&[1.0, 2.0])?;
    /// side.cmult(&x, 10.0)?;
    /// assert_eq!(ctx.download(&x)?, [10.0, 20.0]); // waits for the other stream
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn create_stream(&self) -> Result<Stream> {
        let mut turn = self.turn();
        let handle = turn.device.create_stream().map_err(|error| error.during("create_stream"))?;
        let name = turn.state.streams.add(handle);
        Ok(Stream(Arc::new(OpenStream { owner: Arc::clone(&self.shared), name })))
    }

    /// A handle to the stream's context whose calls go to that stream. It keeps the stream alive.
    #[must_use]
    pub fn on(&self, stream: &Stream) -> Self {
        Self {
            shared: Arc::clone(&stream.0.owner),
            stream: Some(stream.clone()),
            sums: self.sums,
            communicator: self.communicator.clone(),
        }
    }

    /// Makes an event that happens when the work on this stream so far has finished.
    pub fn record_event(&self) -> Result<Event> {
        Event::record(&self.shared, &mut self.turn_to_queue(), true)
            .map_err(|error| error.during("record_event"))
    }

    /// Makes later work on this stream wait for an event. The host waits only if the event is another
    /// context's.
    pub fn wait_event(&self, event: &Event) -> Result<()> {
        if !Arc::ptr_eq(&self.shared, &event.owner) {
            return event.synchronize();
        }
        let mut turn = self.turn_to_queue();
        // SAFETY: both are the device's, and the turn keeps other threads off the stream.
        unsafe { turn.device.wait_event(turn.stream, event.handle) }
            .map_err(|error| error.during("wait_event"))?;
        let name = turn.name;
        turn.state.streams.note_awaited(name, event.stamp);
        Ok(())
    }
}
