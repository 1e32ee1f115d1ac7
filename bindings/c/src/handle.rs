//! Handles.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use devmath::Result;
use parking_lot::RwLock;

use crate::raw::invalid;
use crate::status::{call_to_free, devmath_status};

/// A handle is a number that is never given twice, so a stale one is always found out.
static LIVE: RwLock<BTreeMap<usize, Arc<dyn Any + Send + Sync>>> = RwLock::new(BTreeMap::new());
static MADE: AtomicUsize = AtomicUsize::new(0);

/// What a kind of handle stands for.
pub trait Handle {
    type Object: Any + Send + Sync;
    const NOUN: &str;
}

/// Releases a handle of any kind. Null does nothing. A context's device stays open for its streams, memory
/// and masks, but a new context cannot use those.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_release(handle: *mut c_void) -> devmath_status {
    call_to_free("release", || {
        if handle.is_null() || crate::context::is_shared(handle.addr()) {
            return Ok(());
        }
        // The object is dropped after the lock, since that may wait for the device.
        let object = LIVE.write().remove(&handle.addr());
        object.map(drop).ok_or_else(|| invalid(format_args!("{handle:p} is no handle, or has been released")))
    })
}

/// Ends a handle that has been looked up.
pub fn remove<H: Handle>(handle: *mut H) {
    let _dropped_after_the_lock = LIVE.write().remove(&handle.addr());
}

pub fn new<H: Handle>(object: impl Into<Arc<H::Object>>) -> *mut H {
    let number = 16 * (MADE.fetch_add(1, Ordering::Relaxed) + 1);
    LIVE.write().insert(number, object.into());
    std::ptr::without_provenance_mut(number)
}

pub fn get<H: Handle>(handle: *mut H) -> Result<Arc<H::Object>> {
    let object = LIVE.read().get(&handle.addr()).cloned();
    object.and_then(|object| object.downcast().ok()).ok_or_else(|| match handle.is_null() {
        true => invalid(format_args!("the {} is null", H::NOUN)),
        false => invalid(format_args!("{handle:p} is no {}, or has been released", H::NOUN)),
    })
}
