//! Moves blocks between a context's pool and its device.

use devmath_hal::{Addressing, Device, DeviceKind};

use super::Turn;
use crate::memory::{BLOCKS, Block, Reservation, Touch, Usage, sanitizer};
use crate::{ErrorKind, Result, room};

/// Every pinned buffer up to this size takes a block of this size, which is kept for reuse.
pub const SMALL_PINNED_BYTES: usize = 4096;

impl Turn<'_> {
    pub fn take_block(&mut self, bytes: usize) -> Result<(Block, Usage)> {
        let state = &mut *self.state;
        let held = state.pool.reuse(bytes, |usage| state.streams.is_free_for(self.name, usage));
        let (block, usage) = held.map_or_else(|| self.new_block(bytes), Ok)?;
        self.mark_used(&block, bytes);
        self.state.pool.note_used(&block);
        Ok((block, usage))
    }

    pub fn return_block(&mut self, block: Block, usage: Usage) {
        self.mark_used(&block, 0);
        self.state.pool.hold(block, usage);
        self.free_down_to(self.state.pool.device_bytes / 4);
    }

    /// Gives all held memory back to the driver, and says how much device memory that was.
    pub fn trim_pool(&mut self) -> usize {
        let statistics = self.state.pool.statistics;
        self.state.pool.recent_peak = statistics.used_bytes;
        self.free_down_to(0);
        for block in std::mem::take(&mut self.state.spare_pinned) {
            // SAFETY: it came from this device with this size, and its last buffer waited for it.
            unsafe { self.device.free_pinned(block, SMALL_PINNED_BYTES) };
        }
        statistics.held_bytes
    }

    /// Does something that changes nothing when it runs out of memory. If it does, it is done again with
    /// the pool emptied. Not only allocations need this: OpenCL may find memory at a buffer's first use.
    #[inline(always)]
    pub fn with_room<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        loop {
            match attempt(self) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory && self.trim_pool() > 0 => {}
                outcome => return outcome,
            }
        }
    }

    /// Compiles, without holding up the context's other calls.
    pub fn compile(&mut self, compile: impl Fn(&dyn Device) -> Result<()>) -> Result<()> {
        self.with_room(|turn| turn.unlocked(&compile))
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
        BLOCKS.lock().insert(address, bytes);
        self.state.pool.statistics.misses += 1;
        let block = Block { memory, address, capacity: bytes, _reservation: reservation };
        Ok((block, self.state.streams.fresh_usage()))
    }

    fn mark_used(&self, block: &Block, bytes: usize) {
        // SAFETY: a `Block` lasts only from this device's `alloc` to its `free`.
        unsafe { sanitizer::mark(self.device.info(), block.address, bytes, block.capacity) };
    }

    /// Frees held blocks, largest first, until at most `bytes` are held.
    fn free_down_to(&mut self, bytes: usize) {
        while let Some((block, mut usage)) = self.state.pool.shed(bytes) {
            let _span = tracing::debug_span!("free", bytes = block.capacity).entered();
            BLOCKS.lock().remove(&block.address);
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
