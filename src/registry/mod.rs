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

pub use self::foreign::adopt;
pub use self::policy::{Policy, policy, set_policy};
pub use self::raw::{OnError, array_at, buffer_at};
use crate::DeviceInfo;
pub use crate::buffer::Totals;
use crate::buffer::{LIVE, User};
use crate::memory::BLOCKS;

/// The address of the last block that has any of the addresses from `first` to `last`.
fn block_in(blocks: &BTreeMap<usize, usize>, first: usize, last: usize) -> Option<usize> {
    let (&address, capacity) = blocks.range(..=last).next_back()?;
    (first < address + capacity).then_some(address)
}

fn record((&address, user): (&usize, &User)) -> Record {
    Record { address, bytes: user.bytes, device: user.device.to_string(), label: user.label.lock().clone() }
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
        write!(f, "address={:#x} bytes={} device={}", self.address, self.bytes, self.device)?;
        // Quoted, so that a label cannot break a report's lines.
        if self.label.is_empty() { Ok(()) } else { write!(f, " label={:?}", self.label) }
    }
}

/// The live allocation that holds an address.
pub fn find(address: usize) -> Option<Record> {
    LIVE.lock()
        .users
        .range(..=address)
        .next_back()
        .filter(|(first, user)| address - *first < user.bytes)
        .map(record)
}

/// Whether devmath has the memory at an address, in use or in a pool.
#[doc(hidden)]
pub fn holds(address: usize) -> bool {
    block_in(&BLOCKS.lock(), address, address).is_some()
}

/// Every live allocation, by address.
pub fn live() -> Vec<Record> {
    LIVE.lock().users.iter().map(record).collect()
}

/// The totals of a device.
#[doc(alias = "dev_get_alloc_stats")]
pub fn totals(device: &DeviceInfo) -> Totals {
    LIVE.lock().totals.get(device.spec().as_str()).copied().unwrap_or_default()
}

/// For people: a line of totals for each device that has been used, and a line for each of its live
/// allocations, largest first.
#[doc(alias = "dev_alloc_report")]
pub fn report() -> String {
    let (mut records, totals) = (live(), LIVE.lock().totals.clone());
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
