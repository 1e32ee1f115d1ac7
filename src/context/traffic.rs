//! The messages that are under way. MPI moves long ones, and takes a collective's later steps, only within its own calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};

use devmath_hal::fork::{self, Lock};
use devmath_hal::{Device, Event};

use crate::{Communicator, Result};

/// A thread of one process. MPI may allow calls on no other than the one that began the messages.
pub type Starter = (u32, ThreadId);

fn this_thread() -> Starter {
    (fork::generation(), thread::current().id())
}

/// A context's exchanges and collectives that have begun and not ended.
#[derive(Default)]
pub struct Traffic {
    count: AtomicUsize,
    flights: Lock<Vec<(Starter, Arc<dyn Communicator>)>>,
}

impl Traffic {
    pub fn add(&self, peers: &Arc<dyn Communicator>) -> Starter {
        let (starter, mut flights) = (this_thread(), self.flights.lock());
        flights.push((starter, Arc::clone(peers)));
        self.count.store(flights.len(), Relaxed);
        starter
    }

    pub fn remove(&self, starter: Starter, peers: &Arc<dyn Communicator>) {
        let mut flights = self.flights.lock();
        let place = flights.iter().position(|flight| flight.0 == starter && Arc::ptr_eq(&flight.1, peers));
        place.map(|place| flights.swap_remove(place));
        self.count.store(flights.len(), Relaxed);
    }

    #[inline]
    pub fn is_busy(&self) -> bool {
        self.count.load(Relaxed) > 0
    }

    /// Lets this thread's messages move, and says whether it has any. A messenger may run any code, so the caller must not
    /// hold the context's lock.
    #[cold]
    pub fn advance(&self) -> bool {
        let (starter, mut advanced) = (this_thread(), 0);
        let own = |number: usize| {
            let flights = self.flights.lock();
            flights
                .iter()
                .filter(|flight| flight.0 == starter)
                .nth(number)
                .map(|flight| Arc::clone(&flight.1))
        };
        while let Some(peers) = own(advanced) {
            peers.messenger().inspect(|messenger| messenger.progress());
            advanced += 1;
        }
        advanced > 0
    }

    /// Waits for an event, and keeps the messages moving meanwhile.
    ///
    /// # Safety
    /// The event is the device's.
    pub unsafe fn wait_for(&self, device: &dyn Device, event: Event) -> Result<()> {
        // SAFETY: the caller promises a live event.
        unsafe {
            while self.is_busy() && self.advance() && device.is_pending(event) {
                thread::yield_now();
            }
            device.synchronize_event(event)
        }
    }
}
