//! The lock that a call holds on its context.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use devmath_hal::{self as hal, DefaultFloatMode, Device, Pinned};
use parking_lot::{Mutex, MutexGuard};

use super::traffic::Traffic;
use crate::Result;
use crate::memory::{Pool, StreamName, Streams};
use crate::plan::Plans;

/// The calls after which a stream gets a marker. A call waits for the marker before last, so at most twice as many
/// are ever queued. That is about what CUDA's own queue holds.
const QUEUE_STEP: u32 = 512;

pub struct State {
    pub plans: Plans,
    pub streams: Streams,
    pub pool: Pool,
    /// Small pinned blocks for reuse, since pinning is slow.
    pub spare_pinned: Vec<Pinned>,
}

/// Buffers are shared handles, so this lock is all that keeps two threads' calls from racing.
pub struct Guarded {
    state: Mutex<State>,
    /// The calls under way that do not hold the lock: they wait for it, or have given it up for a while.
    waiting: AtomicUsize,
    pub traffic: Traffic,
}

/// Counts a call as waiting, also through a panic.
struct Waiting<'a>(&'a AtomicUsize);

impl<'a> Waiting<'a> {
    fn begin(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, SeqCst);
        Self(count)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl Guarded {
    pub fn new(streams: Streams, device_bytes: Option<usize>) -> Self {
        let state =
            State { plans: Plans::NONE, streams, pool: Pool::new(device_bytes), spare_pinned: Vec::new() };
        Self { state: Mutex::new(state), waiting: AtomicUsize::new(0), traffic: Traffic::default() }
    }

    /// Whether any call is under way. In a child of `fork`, that is for good.
    pub fn is_in_use(&self) -> bool {
        self.state.is_locked() || self.waiting.load(SeqCst) > 0
    }

    #[inline]
    pub fn turn<'a>(&'a self, device: &'a dyn Device, name: StreamName) -> Turn<'a> {
        let state = self.state.try_lock().unwrap_or_else(|| self.wait_for_lock());
        Turn { device, stream: name.handle, name, state, guarded: self, _mode: DefaultFloatMode::enter() }
    }

    #[cold]
    fn wait_for_lock(&self) -> MutexGuard<'_, State> {
        let _waiting = Waiting::begin(&self.waiting);
        self.state.lock()
    }
}

/// The sole use of a context's device and of all its streams, in the default floating-point mode.
///
/// Nothing that holds memory, a stream or an event may be dropped meanwhile, since that takes the same lock.
pub struct Turn<'a> {
    pub device: &'a dyn Device,
    pub stream: hal::Stream,
    pub name: StreamName,
    pub state: MutexGuard<'a, State>,
    guarded: &'a Guarded,
    _mode: DefaultFloatMode,
}

impl Turn<'_> {
    /// Does slow work that names no stream, while other threads have their turns.
    pub fn unlocked<T>(&mut self, work: impl FnOnce(&dyn Device) -> T) -> T {
        let (_waiting, device) = (Waiting::begin(&self.guarded.waiting), self.device);
        MutexGuard::unlocked(&mut self.state, || work(device))
    }

    /// Whether a wait within the turn would hold up another stream, or messages.
    #[inline]
    pub fn is_in_the_way(&self) -> bool {
        self.state.streams.has_company() || self.guarded.traffic.is_busy()
    }

    /// # Safety
    /// The event is the device's.
    unsafe fn wait_unlocked(&mut self, event: hal::Event) -> Result<()> {
        let traffic = &self.guarded.traffic;
        // SAFETY: the caller promises a live event, and waiting for one names no stream.
        self.unlocked(|device| unsafe { traffic.wait_for(device, event) })
    }

    /// Comes before a call queues anything, and waits if the stream is far ahead of the device. Nothing else bounds
    /// what some drivers keep for queued work, or how long an interrupted program takes to stop.
    #[inline(never)]
    pub fn hold_back(&mut self) {
        let name = self.name;
        let Some(backlog) = self.state.streams.backlog(name) else { return };
        backlog.calls += 1;
        if backlog.calls < QUEUE_STEP {
            return;
        }
        backlog.calls = 0;
        // SAFETY: the stream and its markers are the device's. Only a marker is named while the lock is given up.
        unsafe {
            let newer = self.device.record_marker(self.stream).ok();
            let older = std::mem::replace(&mut backlog.marker, newer);
            let waited = older.map_or(Ok(()), |older| self.wait_unlocked(older));
            older.inspect(|&older| self.device.release_marker(older));
            // A fault of the device's shows again in the call that follows.
            if newer.is_none() || waited.is_err() {
                let _ = self.pause();
            }
        }
    }

    /// Forgets a stream that has been waited for.
    pub(super) fn forget_stream(&mut self, name: StreamName) {
        if let Some(marker) = self.state.streams.remove(name) {
            // SAFETY: the event is the device's, and only the stream knew of it.
            unsafe { self.device.release_marker(marker) };
        }
    }

    /// Waits for the stream in the middle of a call, which no other thread may interrupt.
    pub fn pause(&self) -> Result<()> {
        // SAFETY: the stream is the device's, and the turn keeps other threads off it.
        unsafe { self.device.synchronize(self.stream) }
    }

    /// Waits for the stream at the end of a call. If that would be in their way, other threads and messages go on meanwhile.
    ///
    /// Even after an error, nothing is pending on host memory.
    pub fn wait(&mut self) -> Result<()> {
        let (device, stream) = (self.device, self.stream);
        // A program that waits by itself needs no markers.
        if let Some(backlog) = self.state.streams.backlog(self.name) {
            backlog.calls = 0;
        }
        // SAFETY: the streams are the device's, and only the event is named while the lock is given up.
        unsafe {
            if !self.is_in_the_way() {
                return self.pause();
            }
            let so_far = self.state.streams.end_epoch(self.name);
            let waited = device.record_marker(stream).and_then(|event| {
                let waited = self.wait_unlocked(event);
                device.release_marker(event);
                waited
            });
            waited.inspect_err(|_| self.drain())?;
            self.state.streams.note_finished(so_far);
        }
        Ok(())
    }

    /// Waits for every stream, whatever fails.
    pub fn drain(&self) {
        // SAFETY: the streams are the device's, and the turn keeps other threads off them.
        unsafe { self.state.streams.drain(self.device) };
    }
}
