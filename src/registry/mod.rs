//! Every live allocation of the process, found by address.
//!
//! It serves to find leaks, and to check the raw addresses that C and Fortran pass. Sizes are those that
//! were asked for, and what a pool holds does not count.
//!
//! ```
//! use devmath::registry;
//! # let ctx = devmath::Context::from_env()?;
//!
//! let u = ctx.zeros::<f32>(100)?.with_label("velocity");
//! let record = registry::find(u.view(25..)?.address()).unwrap();
//! assert_eq!((record.label.as_str(), record.address, record.bytes), ("velocity", u.address(), 400));
//! print!("{}", registry::report());
//! # Ok::<(), devmath::Error>(())
//! ```

mod foreign;
mod policy;
mod raw;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Weak};

use devmath_hal::fork::Lock;

pub use self::foreign::adopt;
pub use self::policy::{Policy, policy, set_policy};
pub use self::raw::{OnError, array_at, buffer_at};
use crate::DeviceInfo;
use crate::memory::Allocation;

/// Taken last: no context's lock is taken, and no allocation is dropped, while it is held.
static REGISTRY: Lock<Registry> = Lock::new(Registry { blocks: BTreeMap::new(), totals: BTreeMap::new() });

struct Registry {
    /// Every block that a pool has had from a driver and not given back, by its address.
    blocks: BTreeMap<usize, Block>,
    totals: BTreeMap<Arc<str>, Totals>,
}

struct Block {
    capacity: usize,
    /// `None` while a pool holds it.
    user: Option<User>,
}

struct User {
    allocation: Weak<Allocation>,
    bytes: usize,
    device: Arc<str>,
    label: Arc<Lock<String>>,
}

impl Registry {
    /// The last block that has any of the addresses from `first` to `last`.
    fn block_in(&self, first: usize, last: usize) -> Option<(usize, &Block)> {
        let (&address, block) = self.blocks.range(..=last).next_back()?;
        (first < address + block.capacity).then_some((address, block))
    }
}

impl User {
    fn record(&self, address: usize) -> Record {
        Record {
            address,
            bytes: self.bytes,
            device: self.device.to_string(),
            label: self.label.lock().clone(),
        }
    }
}

/// A live allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// Its first [`address`](crate::Buffer::address).
    pub address: usize,
    /// Its size.
    pub bytes: usize,
    /// Its device, as `DEVMATH_BACKEND` names it.
    pub device: String,
    /// What it was named, or nothing.
    pub label: String,
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes at {:#x} on {}", self.bytes, self.address, self.device)?;
        // Quoted, so that a label cannot break a report's lines.
        if self.label.is_empty() { Ok(()) } else { write!(f, ", {:?}", self.label) }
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

/// The live allocation that holds an address.
pub fn find(address: usize) -> Option<Record> {
    let registry = REGISTRY.lock();
    let (first, block) = registry.block_in(address, address)?;
    block.user.as_ref().filter(|user| address - first < user.bytes).map(|user| user.record(first))
}

/// Every live allocation, by address.
pub fn live() -> Vec<Record> {
    let registry = REGISTRY.lock();
    registry
        .blocks
        .iter()
        .filter_map(|(&address, block)| Some(block.user.as_ref()?.record(address)))
        .collect()
}

/// The totals of a device.
#[doc(alias = "dev_get_alloc_stats")]
pub fn totals(device: &DeviceInfo) -> Totals {
    REGISTRY.lock().totals.get(device.spec().as_str()).copied().unwrap_or_default()
}

/// For people: a line of totals for each device that has been used, and a line for each of its live
/// allocations, largest first.
#[doc(alias = "dev_alloc_report")]
pub fn report() -> String {
    let (mut records, totals) = (live(), REGISTRY.lock().totals.clone());
    records.sort_by_key(|record| std::cmp::Reverse(record.bytes));
    let mut text = String::new();
    for (device, Totals { allocations, live_bytes, peak_bytes }) in totals {
        text += &format!("{device}: {allocations} live, {live_bytes} bytes, peak {peak_bytes} bytes\n");
        text.extend(
            records.iter().filter(|record| *record.device == *device).map(|record| format!("  {record}\n")),
        );
    }
    text
}

pub(crate) fn note_new(address: usize, capacity: usize) {
    REGISTRY.lock().blocks.insert(address, Block { capacity, user: None });
}

pub(crate) fn note_live(allocation: &Arc<Allocation>, bytes: usize) {
    let (mut registry, device) = (REGISTRY.lock(), Arc::clone(&allocation.owner.spec));
    let totals = registry.totals.entry(Arc::clone(&device)).or_default();
    totals.allocations += 1;
    totals.live_bytes += bytes;
    totals.peak_bytes = totals.peak_bytes.max(totals.live_bytes);
    if let Some(block) = registry.blocks.get_mut(&allocation.address) {
        block.user = Some(User {
            allocation: Arc::downgrade(allocation),
            bytes,
            device,
            label: Arc::clone(&allocation.label),
        });
    }
}

pub(crate) fn note_held(address: usize) {
    let mut registry = REGISTRY.lock();
    if let Some(user) = registry.blocks.get_mut(&address).and_then(|block| block.user.take())
        && let Some(totals) = registry.totals.get_mut(&user.device)
    {
        totals.allocations -= 1;
        totals.live_bytes -= user.bytes;
    }
}

pub(crate) fn note_freed(address: usize) {
    REGISTRY.lock().blocks.remove(&address);
}
