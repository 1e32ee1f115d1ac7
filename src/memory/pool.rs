//! Keeps freed memory for the next allocation, since drivers allocate slowly and wait when they free.
//!
//! A block keeps the record of its uses while it is held. Its next user is thus ordered behind its last
//! one like any other work, and neither dropping nor reusing it waits on the host.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use devmath_hal::Memory;
use devmath_hal::fork::Lock;

use super::{Reservation, Usage};

/// The capacity of every block that a pool has had from a driver and not given back, by its address. The registry
/// adds what it adopts. No other lock is taken while this is held.
pub static BLOCKS: Lock<BTreeMap<usize, usize>> = Lock::new(BTreeMap::new());

/// What the pool may add to even a small program's memory.
const LEAST_SPARE: usize = 16 << 20;

/// How many blocks of a fitting size are searched for one that no other stream is using.
const CANDIDATES: usize = 16;

/// One allocation of the driver's.
pub struct Block {
    pub memory: Memory,
    pub address: usize,
    pub capacity: usize,
    pub _reservation: Option<Reservation>,
}

/// What a context's memory pool holds and has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStatistics {
    /// Bytes in blocks that are in use.
    pub used_bytes: usize,
    /// The most that `used_bytes` has been.
    pub peak_used_bytes: usize,
    /// Bytes in blocks that wait for reuse.
    pub held_bytes: usize,
    /// Allocations that took a held block.
    pub hits: u64,
    /// Allocations that went to the driver.
    pub misses: u64,
}

/// Blocks by size, and the one that came back last first among equals: it may still be in a cache.
type Key = (usize, Reverse<u64>);

#[derive(Default)]
pub struct Pool {
    held: BTreeMap<Key, (Block, Usage)>,
    returned: u64,
    pub device_bytes: usize,
    /// The most that has been in use since the pool was last emptied.
    pub recent_peak: usize,
    pub statistics: PoolStatistics,
}

impl Pool {
    pub fn new(device_bytes: Option<usize>) -> Self {
        Self { device_bytes: device_bytes.unwrap_or(usize::MAX), ..Self::default() }
    }

    /// How much may stay held beside a new block. Where memory is overcommitted, running out is no error
    /// but the end of the process, so the pool cannot wait for that before it gives anything back.
    pub fn allowance(&self, new_bytes: usize) -> usize {
        let used = self.statistics.used_bytes.saturating_add(new_bytes);
        let peak = self.recent_peak.max(used);
        peak - used + (peak / 2).max(LEAST_SPARE).min(self.device_bytes / 16)
    }

    fn remove(&mut self, key: Key) -> Option<(Block, Usage)> {
        self.statistics.held_bytes -= key.0;
        self.held.remove(&key)
    }

    /// The smallest block that wastes at most an eighth. One that another stream still uses would make the
    /// two streams take turns, so it serves only when there is no room for a new one.
    pub fn reuse(&mut self, bytes: usize, is_free: impl Fn(&Usage) -> bool) -> Option<(Block, Usage)> {
        let largest = bytes.saturating_add((bytes / 8).max(256));
        let mut fitting = self.held.range((bytes, Reverse(u64::MAX))..=(largest, Reverse(0)));
        let free = fitting.clone().take(CANDIDATES).find(|(_, (_, usage))| is_free(usage));
        let (&key, _) =
            free.or_else(|| fitting.next().filter(|_| self.statistics.held_bytes > self.allowance(bytes)))?;
        self.statistics.hits += 1;
        self.remove(key)
    }

    pub fn note_used(&mut self, block: &Block) {
        self.statistics.used_bytes += block.capacity;
        self.recent_peak = self.statistics.used_bytes.max(self.recent_peak);
        self.statistics.peak_used_bytes = self.statistics.peak_used_bytes.max(self.statistics.used_bytes);
    }

    pub fn hold(&mut self, block: Block, usage: Usage) {
        self.returned += 1;
        // The stand-in of a forked child gets blocks that it never gave.
        self.statistics.used_bytes = self.statistics.used_bytes.saturating_sub(block.capacity);
        self.statistics.held_bytes += block.capacity;
        self.held.insert((block.capacity, Reverse(self.returned)), (block, usage));
    }

    /// The largest block, if more than `bytes` are held.
    pub fn shed(&mut self, bytes: usize) -> Option<(Block, Usage)> {
        let (&largest, _) = self.held.last_key_value().filter(|_| self.statistics.held_bytes > bytes)?;
        self.remove(largest)
    }
}
