//! Device memory that goes back to the pool when its last user goes.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use devmath_hal::fork::Lock;
use devmath_hal::{DefaultFloatMode, Memory};
use parking_lot::Mutex;

use super::pool::Block;
use crate::context::{Shared, Usage};
use crate::{Context, ErrorKind, Result, registry};

/// What keeps foreign memory alive.
pub type Lender = Box<dyn Any + Send + Sync>;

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
            return Ok(Self::foreign(context, 0, None));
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
        registry::note_live(&allocation, bytes);
        Ok(allocation)
    }

    /// Memory at a native address that someone else frees.
    pub fn foreign(context: &Context, address: usize, lender: Option<Lender>) -> Arc<Self> {
        Self::foreign_handle(context, Memory(address), address, lender)
    }

    /// Memory that someone else frees, whose handle need not be its address.
    pub fn foreign_handle(
        context: &Context,
        memory: Memory,
        address: usize,
        lender: Option<Lender>,
    ) -> Arc<Self> {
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
            registry::note_held(block.address);
            self.owner.turn().return_block(block, std::mem::take(self.usage.get_mut()));
        } else if self.lender.is_some() {
            self.owner.turn().drain();
        }
    }
}
