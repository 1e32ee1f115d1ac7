//! Entries for memory that another library owns.

use std::sync::Arc;

use parking_lot::Mutex;

use super::block_in;
use crate::buffer::{LIVE, User};
use crate::memory::BLOCKS;
use crate::{Buffer, Context, Error, ErrorKind, Result};

/// Removes an entry, if it was made, when the memory's last handle goes.
struct Registration(Arc<Mutex<Option<usize>>>);

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some(address) = *self.0.lock() {
            LIVE.lock().users.remove(&address);
            BLOCKS.lock().remove(&address);
        }
    }
}

/// As [`Context::adopt`], and the registry knows the memory while the buffer lives. It has the label `adopted`,
/// and is not in the [`totals`](super::totals). It must overlap nothing that the registry knows already.
///
/// # Safety
/// As for [`Context::adopt`]. The memory outlives the buffer, and all that are found by its addresses.
pub unsafe fn adopt(context: &Context, address: usize, bytes: usize) -> Result<Buffer<i8>> {
    let entered = Arc::new(Mutex::new(None));
    // SAFETY: the bytes are initialised, on this device, and outlive the buffer and so the `Registration`.
    let buffer = unsafe { context.adopt(address, bytes, Registration(Arc::clone(&entered)))? };
    if bytes == 0 {
        return Ok(buffer);
    }
    let (buffer, mut blocks) = (buffer.with_label("adopted"), BLOCKS.lock());
    if let Some(first) = block_in(&blocks, address, address + bytes - 1) {
        let message = format!("adopt: {bytes} bytes at {address:#x} overlap the known memory at {first:#x}");
        return Err(Error::new(ErrorKind::Overlap, message));
    }
    blocks.insert(address, bytes);
    drop(blocks);
    LIVE.lock().users.insert(address, User::of(&buffer.untyped.allocation, bytes));
    *entered.lock() = Some(address);
    Ok(buffer)
}
