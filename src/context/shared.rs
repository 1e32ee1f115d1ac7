//! What all handles of one context share.

use std::any::Any;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};

use devmath_hal::fork::{self, Lock};
use devmath_hal::{self as hal, Addressing, DefaultFloatMode, Device};

use super::refusing::Refusing;
use super::traffic::Traffic;
use super::turn::{Guarded, Turn};
use crate::memory::{StreamName, Streams};
use crate::{Error, ErrorKind, Result};

/// Every open context, so that one which runs out of memory can empty the pools of the others.
static OPEN: Lock<Vec<Weak<Shared>>> = Lock::new(Vec::new());

/// What keeps foreign memory or a foreign stream alive.
pub type Lender = Box<dyn Any + Send + Sync>;

pub struct Shared {
    pub device: Arc<dyn Device>,
    /// The device as `DEVMATH_BACKEND` names it.
    pub spec: Arc<str>,
    pub has_f64: bool,
    pub first_stream: StreamName,
    /// Whether work may still be running when a call returns.
    pub queues_work: bool,
    guarded: Guarded,
    /// The process in which the context is known to work, as `fork::generation` counts them.
    generation: AtomicU32,
    /// What stands in for the device and the state in a process where it does not, with that one's generation.
    stand_in: Lock<Option<(u32, &'static StandIn)>>,
    /// What keeps the first stream alive, if that is an application's.
    stream_lender: Option<Lender>,
}

struct StandIn {
    device: Refusing,
    guarded: Guarded,
}

impl Shared {
    pub fn open(device: Arc<dyn Device>) -> Result<Arc<Self>> {
        // SAFETY: no stream is lent.
        unsafe { Self::open_on(device, None) }
    }

    /// # Safety
    /// A lent stream is one of the driver's context for this device. It runs in order, is the same stream on every
    /// thread, and lasts as long as its lender.
    pub unsafe fn open_on(device: Arc<dyn Device>, lent: Option<(hal::Stream, Lender)>) -> Result<Arc<Self>> {
        let _mode = DefaultFloatMode::enter();
        crate::profiling::start()?;
        let device_bytes = device.memory_info()?.total;
        let mut streams = Streams::default();
        let (lent_stream, stream_lender) = lent.unzip();
        let first_stream = streams.add(lent_stream.map_or_else(|| device.create_stream(), Ok)?);
        let shared = Arc::new(Self {
            spec: device.info().spec().into(),
            has_f64: device.info().has_f64,
            queues_work: device.info().addressing != Addressing::Host,
            device,
            first_stream,
            guarded: Guarded::new(streams, device_bytes),
            generation: fork::generation().into(),
            stand_in: Lock::default(),
            stream_lender,
        });
        let mut open = OPEN.lock();
        open.retain(|context| context.strong_count() > 0);
        open.push(Arc::downgrade(&shared));
        Ok(shared)
    }

    /// Every context on this device, this one included.
    pub fn on_same_device(&self) -> Vec<Arc<Self>> {
        let mut open: Vec<Arc<Self>> = OPEN.lock().iter().filter_map(Weak::upgrade).collect();
        open.retain(|context| context.spec == self.spec);
        open
    }

    pub fn turn(&self) -> Turn<'_> {
        self.turn_on(self.first_stream)
    }

    #[inline]
    pub(super) fn turn_on(&self, name: StreamName) -> Turn<'_> {
        let (device, guarded) = self.usable();
        guarded.turn(device, name)
    }

    #[inline]
    pub(super) fn traffic(&self) -> &Traffic {
        &self.guarded.traffic
    }

    /// The device, for a call that needs no turn. It refuses everything where the context does not work.
    pub fn usable_device(&self) -> &dyn Device {
        self.usable().0
    }

    #[inline]
    fn usable(&self) -> (&dyn Device, &Guarded) {
        match self.stand_in() {
            None => (&*self.device, &self.guarded),
            Some(stand_in) => (&stand_in.device, &stand_in.guarded),
        }
    }

    #[inline]
    fn stand_in(&self) -> Option<&StandIn> {
        if self.is_at_home() { None } else { self.after_fork() }
    }

    #[inline]
    fn is_at_home(&self) -> bool {
        self.generation.load(SeqCst) == fork::generation()
    }

    /// Decides whether an inherited context works in this process. A CPU device does, unless it was in use.
    #[cold]
    fn after_fork(&self) -> Option<&StandIn> {
        let relatives = self.on_same_device();
        let mut stand_in = self.stand_in.lock();
        if let Some((_, known)) = stand_in.filter(|&(generation, _)| generation == fork::generation()) {
            return Some(known);
        }
        let was_in_use = |context: &Self| context.guarded.is_in_use() && !context.is_at_home();
        let shares_device = |other: &&Arc<Self>| Arc::ptr_eq(&other.device, &self.device);
        let reason = if self.queues_work {
            let message = format!("{} does not survive `fork`; {}", self.spec, fork::REMEDY);
            Error::new(ErrorKind::InvalidArgument, message)
        } else if was_in_use(self) || relatives.iter().filter(shares_device).any(|other| was_in_use(other)) {
            fork::was_in_use()
        } else {
            self.generation.store(fork::generation(), SeqCst);
            return None;
        };
        // Closing the device would call the driver, or wait for threads that are gone.
        std::mem::forget(Arc::clone(&self.device));
        let device = Refusing { info: self.device.info().clone(), reason };
        let made = &*Box::leak(Box::new(StandIn { device, guarded: Guarded::new(Streams::default(), None) }));
        *stand_in = Some((fork::generation(), made));
        Some(made)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let mut turn = self.turn();
        turn.trim_pool();
        // SAFETY: the stream is the device's, and nothing else holds this context.
        unsafe {
            match self.stream_lender {
                Some(_) => turn.device.leave_stream(turn.stream),
                None => turn.device.destroy_stream(turn.stream),
            }
        }
        turn.forget_stream(self.first_stream);
    }
}
