//! Keeps freed memory for the next allocation, since drivers allocate slowly and wait when they free.
//!
//! A block keeps the record of its uses while it is held. Its next user is thus ordered behind its last
//! one like any other work, and neither dropping nor reusing it waits on the host.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use devmath_hal::{Addressing, DeviceKind, Memory};

use super::reservation::Reservation;
use super::sanitizer;
use crate::context::{Touch, Turn, Usage};
use crate::{Context, ErrorKind, Result, registry, room};

/// What the pool may add to even a small program's memory.
const LEAST_SPARE: usize = 16 << 20;

/// How many blocks of a fitting size are searched for one that no other stream is using.
const CANDIDATES: usize = 16;

/// One allocation of the driver's.
pub struct Block {
    pub memory: Memory,
    pub address: usize,
    capacity: usize,
    _reservation: Option<Reservation>,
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

pub struct Pool {
    held: BTreeMap<Key, (Block, Usage)>,
    returned: u64,
    device_bytes: usize,
    /// The most that has been in use since the pool was last emptied.
    recent_peak: usize,
    statistics: PoolStatistics,
}

impl Pool {
    pub fn new(device_bytes: Option<usize>) -> Self {
        let device_bytes = device_bytes.unwrap_or(usize::MAX);
        Self {
            held: BTreeMap::new(),
            returned: 0,
            device_bytes,
            recent_peak: 0,
            statistics: PoolStatistics::default(),
        }
    }

    /// How much may stay held beside a new block. Where memory is overcommitted, running out is no error
    /// but the end of the process, so the pool cannot wait for that before it gives anything back.
    fn allowance(&self, new_bytes: usize) -> usize {
        let used = self.statistics.used_bytes.saturating_add(new_bytes);
        let peak = self.recent_peak.max(used);
        peak - used + (peak / 2).max(LEAST_SPARE).min(self.device_bytes / 16)
    }

    fn remove(&mut self, key: Key) -> Option<(Block, Usage)> {
        self.statistics.held_bytes -= key.0;
        self.held.remove(&key)
    }
}

impl Turn<'_> {
    pub(super) fn take_block(&mut self, bytes: usize) -> Result<(Block, Usage)> {
        let (block, usage) = match self.held_block(bytes) {
            Some(held) => held,
            None => self.new_block(bytes)?,
        };
        self.mark_used(&block, bytes);
        let Pool { statistics, recent_peak, .. } = &mut self.state.pool;
        statistics.used_bytes += block.capacity;
        *recent_peak = statistics.used_bytes.max(*recent_peak);
        statistics.peak_used_bytes = statistics.peak_used_bytes.max(statistics.used_bytes);
        Ok((block, usage))
    }

    pub(super) fn return_block(&mut self, block: Block, usage: Usage) {
        self.mark_used(&block, 0);
        let pool = &mut self.state.pool;
        pool.returned += 1;
        // The stand-in of a forked child gets blocks that it never gave.
        pool.statistics.used_bytes = pool.statistics.used_bytes.saturating_sub(block.capacity);
        pool.statistics.held_bytes += block.capacity;
        pool.held.insert((block.capacity, Reverse(pool.returned)), (block, usage));
        let most = pool.device_bytes / 4;
        self.free_down_to(most);
    }

    /// Gives all held memory back to the driver, and says how much device memory that was.
    pub fn trim_pool(&mut self) -> usize {
        let Pool { statistics, recent_peak, .. } = &mut self.state.pool;
        *recent_peak = statistics.used_bytes;
        let bytes = statistics.held_bytes;
        self.free_down_to(0);
        self.free_spare_pinned();
        bytes
    }

    /// Does something that changes nothing when it runs out of memory. If it does, it is done again with
    /// the pool emptied. Not only allocations need this: OpenCL may find memory at a buffer's first use.
    #[inline]
    pub fn with_room<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        loop {
            match attempt(self) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory && self.trim_pool() > 0 => {}
                outcome => return outcome,
            }
        }
    }

    /// The smallest block that wastes at most an eighth. One that another stream still uses would make the
    /// two streams take turns, so it serves only when there is no room for a new one.
    fn held_block(&mut self, bytes: usize) -> Option<(Block, Usage)> {
        let (pool, streams) = (&self.state.pool, &self.state.streams);
        let largest = bytes.saturating_add((bytes / 8).max(256));
        let mut fitting = pool.held.range((bytes, Reverse(u64::MAX))..=(largest, Reverse(0)));
        let free =
            fitting.clone().take(CANDIDATES).find(|(_, (_, usage))| streams.is_free_for(self.name, usage));
        let (&key, _) =
            free.or_else(|| fitting.next().filter(|_| pool.statistics.held_bytes > pool.allowance(bytes)))?;
        self.state.pool.statistics.hits += 1;
        self.state.pool.remove(key)
    }

    fn new_block(&mut self, bytes: usize) -> Result<(Block, Usage)> {
        self.free_down_to(self.state.pool.allowance(bytes));
        let opaque = self.device.info().addressing == Addressing::Opaque;
        let memory = self.with_room(|turn| {
            // An OpenCL runtime on the CPU takes the host's memory, whatever a cgroup allows.
            if opaque && turn.device.info().kind == DeviceKind::Cpu {
                room::check_room(bytes)
                    .map_err(|error| error.during(format_args!("cannot allocate {bytes} bytes")))?;
            }
            turn.device.alloc(bytes)
        })?;
        let reservation = opaque.then(|| Reservation::new(bytes)).transpose().inspect_err(|_| {
            // SAFETY: it has just come from this device with this size.
            unsafe { self.device.free(self.stream, memory, bytes) }
        })?;
        let address = reservation.as_ref().map_or(memory.0, |reservation| reservation.address);
        registry::note_new(address, bytes);
        self.state.pool.statistics.misses += 1;
        Ok((
            Block { memory, address, capacity: bytes, _reservation: reservation },
            self.state.streams.fresh_usage(),
        ))
    }

    fn mark_used(&self, block: &Block, bytes: usize) {
        // SAFETY: a `Block` lasts only from this device's `alloc` to its `free`.
        unsafe { sanitizer::mark(self.device.info(), block.address, bytes, block.capacity) };
    }

    /// Frees held blocks, largest first, until at most `bytes` are held.
    fn free_down_to(&mut self, bytes: usize) {
        while self.state.pool.statistics.held_bytes > bytes
            && let Some((&largest, _)) = self.state.pool.held.last_key_value()
            && let Some((block, mut usage)) = self.state.pool.remove(largest)
        {
            let _span = tracing::debug_span!("free", bytes = block.capacity).entered();
            registry::note_freed(block.address);
            self.mark_used(&block, block.capacity);
            // SAFETY: the block came from this device with this size, and this stream comes after every
            // other that has used it.
            unsafe {
                if self.state.streams.order(self.device, self.name, &mut usage, Touch::Write).is_err() {
                    self.drain();
                }
                self.device.free(self.stream, block.memory, block.capacity);
            }
        }
    }
}

/// # The memory pool
///
/// Dropped memory goes to the context's pool, and serves later allocations of about its size without a
/// wait. When the device runs out, the pools on it are emptied before an error is reported.
impl Context {
    /// What the pool holds and has done.
    pub fn pool_statistics(&self) -> PoolStatistics {
        self.turn().state.pool.statistics
    }

    /// Gives what the pool holds back to the driver, for other libraries to use, and says how many bytes
    /// that was. It may wait for work that still uses them.
    pub fn trim_pool(&self) -> usize {
        self.turn().trim_pool()
    }
}
