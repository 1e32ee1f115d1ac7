//! Device memory that goes back to the pool when its last handle goes, and the list of all that lives.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use devmath_hal::fork::Lock;
use devmath_hal::{DefaultFloatMode, Memory};
use parking_lot::Mutex;

use crate::context::{Lender, Shared, Turn};
use crate::memory::{Block, Touch, Usage};
use crate::{Context, ErrorKind, Result};

/// Taken last: no context's lock is taken, and no allocation is dropped, while it is held.
pub static LIVE: Lock<Live> = Lock::new(Live { users: BTreeMap::new(), totals: BTreeMap::new() });

/// What the registry shows.
pub struct Live {
    /// The allocation in each block that no pool holds, by its address.
    pub users: BTreeMap<usize, User>,
    pub totals: BTreeMap<Arc<str>, Totals>,
}

pub struct User {
    pub allocation: Weak<Allocation>,
    pub bytes: usize,
    pub device: Arc<str>,
    pub label: Arc<Lock<String>>,
}

impl User {
    pub fn of(allocation: &Arc<Allocation>, bytes: usize) -> Self {
        let (device, label) = (Arc::clone(&allocation.owner.spec), Arc::clone(&allocation.label));
        Self { allocation: Arc::downgrade(allocation), bytes, device, label }
    }
}

/// The allocations of all contexts on one device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// How many are live.
    pub allocations: usize,
    /// Their size.
    pub live_bytes: usize,
    /// The most that `live_bytes` has been in this process.
    pub peak_bytes: usize,
}

impl Live {
    fn add(&mut self, address: usize, user: User) {
        let totals = self.totals.entry(Arc::clone(&user.device)).or_default();
        totals.allocations += 1;
        totals.live_bytes += user.bytes;
        totals.peak_bytes = totals.peak_bytes.max(totals.live_bytes);
        self.users.insert(address, user);
    }

    fn remove(&mut self, address: usize) {
        if let Some(user) = self.users.remove(&address)
            && let Some(totals) = self.totals.get_mut(&user.device)
        {
            totals.allocations -= 1;
            totals.live_bytes -= user.bytes;
        }
    }
}

pub struct Allocation {
    pub owner: Arc<Shared>,
    /// Meaningless where there are no bytes, since empty work never reaches a device.
    pub memory: Memory,
    pub address: usize,
    /// Locked only during a turn, and only while the context has several streams.
    pub usage: Mutex<Usage>,
    /// Shared with the registry, which knows only of memory that is ours.
    pub label: Arc<Lock<String>>,
    /// `None` for memory that is not ours to free.
    block: Option<Block>,
    pub lender: Option<Lender>,
    /// Whether other libraries' streams may use it, of which `usage` knows nothing.
    pub is_exposed: AtomicBool,
}

impl Allocation {
    /// Uninitialised memory.
    pub fn new(context: &Context, bytes: usize) -> Result<Arc<Self>> {
        if bytes == 0 {
            return Ok(Self::foreign(context, Memory(0), 0, None));
        }
        let _span = tracing::debug_span!("allocate", bytes).entered();
        let take = || context.turn().take_block(bytes);
        let (block, usage) = match take() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && trim_neighbours(&context.shared) => {
                take()
            }
            taken => taken,
        }?;
        let allocation = Arc::new(Self {
            owner: Arc::clone(&context.shared),
            memory: block.memory,
            address: block.address,
            usage: Mutex::new(usage),
            label: Arc::default(),
            block: Some(block),
            lender: None,
            is_exposed: AtomicBool::new(false),
        });
        LIVE.lock().add(allocation.address, User::of(&allocation, bytes));
        Ok(allocation)
    }

    /// Memory that someone else frees, whose handle need not be its address.
    pub fn foreign(context: &Context, memory: Memory, address: usize, lender: Option<Lender>) -> Arc<Self> {
        let usage = Mutex::new(context.turn().state.streams.fresh_usage());
        let owner = Arc::clone(&context.shared);
        let (label, is_exposed) = Default::default();
        Arc::new(Self { owner, memory, address, usage, label, block: None, lender, is_exposed })
    }
}

/// Empties the pool of every context on the device, and says whether any held something.
fn trim_neighbours(shared: &Shared) -> bool {
    shared.on_same_device().iter().map(|context| context.turn().trim_pool()).sum::<usize>() > 0
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            if *self.is_exposed.get_mut() {
                let _mode = DefaultFloatMode::enter();
                let _ = self.owner.usable_device().synchronize_device();
            }
            LIVE.lock().remove(block.address);
            self.owner.turn().return_block(block, std::mem::take(self.usage.get_mut()));
        } else if self.lender.is_some() {
            self.owner.turn().drain();
        }
    }
}

impl Turn<'_> {
    /// Puts the work that is queued next behind the uses of this allocation that conflict with it.
    pub fn order(&mut self, allocation: &Allocation, touch: Touch) -> Result<()> {
        if !self.state.streams.has_company() {
            return Ok(());
        }
        // SAFETY: the streams are the device's, and the turn keeps other threads off them.
        unsafe { self.state.streams.order(self.device, self.name, &mut allocation.usage.lock(), touch) }
    }
}
