//! One allocation for each `cl_mem` that a context shares with ocl.
//!
//! Overlaps are found by address and streams are ordered by allocation, so memory that is adopted twice, or lent and
//! then adopted, must come to the same one.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use devmath_hal::Memory;
use devmath_hal::fork::Lock;
use ocl::core::Mem;

use crate::buffer::Allocation;
use crate::memory::Reservation;
use crate::{Context, Result};

/// By the address of the context and the handle. A live allocation keeps both from being used again.
/// It is locked before a context is.
static KNOWN: Lock<Known> = Lock::new(BTreeMap::new());

type Known = BTreeMap<(usize, usize), Weak<Allocation>>;

/// The allocation of a buffer of `bytes` bytes that is no sub-buffer.
pub fn allocation_of(context: &Context, whole: Mem, bytes: usize) -> Result<Arc<Allocation>> {
    let (memory, mut known) = (Memory(whole.as_ptr().expose_provenance()), KNOWN.lock());
    if let Some(allocation) =
        known.get(&(Arc::as_ptr(&context.shared).addr(), memory.0)).and_then(Weak::upgrade)
    {
        return Ok(allocation);
    }
    let reservation = Reservation::new(bytes)?;
    let allocation =
        Allocation::foreign(context, memory, reservation.address, Some(Box::new((whole, reservation))));
    insert(&mut known, &allocation);
    Ok(allocation)
}

pub fn note_lent(allocation: &Arc<Allocation>) {
    insert(&mut KNOWN.lock(), allocation);
}

fn insert(known: &mut Known, allocation: &Arc<Allocation>) {
    known.retain(|_, allocation| allocation.strong_count() > 0);
    known.insert((Arc::as_ptr(&allocation.owner).addr(), allocation.memory.0), Arc::downgrade(allocation));
}
