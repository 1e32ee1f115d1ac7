//! Handles.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use devmath::Result;
use devmath::hal::fork::{self, Section};
use parking_lot::{Mutex, RwLock};

use crate::raw::invalid;
use crate::status::{call_to_free, devmath_status};

/// A handle is a slot's place in its lower half, and in its upper half how often the slot has been filled. So none is
/// given twice, and a stale one is always found out.
static SLOTS: boxcar::Vec<Slot> = boxcar::Vec::new();
const FILLING: usize = 1 << (usize::BITS / 2);
const SPACING: usize = 16;

/// The next handle of each empty slot. A thread keeps one for itself, since Neko's masks come and go at every call.
static EMPTY: Mutex<Vec<usize>> = Mutex::new(Vec::new());
thread_local! {
    static SPARE: Cell<Option<Spare>> = const { Cell::new(None) };
}

/// Goes back among the empty ones when it is dropped, as at its thread's end.
struct Spare(usize);

impl Drop for Spare {
    fn drop(&mut self) {
        let _no_fork_meanwhile = Section::enter();
        // After a fork that was cut short, the lock may be held for good.
        if fork::check_whole().is_ok() {
            EMPTY.lock().push(self.0);
        }
    }
}

/// Each has a lock and a cache line of its own, so calls with different handles do not meet.
#[derive(Default)]
#[repr(align(64))]
struct Slot(RwLock<Option<Entry>>);

type Object = Arc<dyn Any + Send + Sync>;

struct Entry {
    handle: usize,
    object: Object,
    is_permanent: bool,
}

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
        let refusal = || invalid(format_args!("{handle:p} is no handle, or has been released"));
        (handle.is_null() || remove(handle)).then_some(()).ok_or_else(refusal)
    })
}

/// Ends a handle unless it is permanent, and says whether it was one.
pub fn remove<T>(handle: *mut T) -> bool {
    let Some(mut slot) = slot(handle.addr()).map(RwLock::write) else { return false };
    let is_live = slot.as_ref().is_some_and(|entry| entry.handle == handle.addr());
    let removed = slot.take_if(|entry| is_live && !entry.is_permanent);
    // The object is dropped after the lock, since that may wait for the device.
    drop(slot);
    if let Some(spare) = removed.and_then(|entry| entry.handle.checked_add(FILLING)).map(Spare) {
        let _ = SPARE.try_with(|kept| kept.set(Some(spare)));
    }
    is_live
}

pub fn new<H: Handle>(object: impl Into<Arc<H::Object>>) -> *mut H {
    fill(object.into(), false)
}

/// Releasing a permanent handle does nothing.
pub fn fill<H: Handle>(object: Arc<H::Object>, is_permanent: bool) -> *mut H {
    let empty = SPARE
        .try_with(Cell::take)
        .ok()
        .flatten()
        .map(|spare| ManuallyDrop::new(spare).0)
        .or_else(|| EMPTY.lock().pop());
    let handle = empty.unwrap_or_else(|| FILLING + SPACING * SLOTS.push(Slot::default()));
    *slot(handle).expect("no slot is ever removed").write() = Some(Entry { handle, object, is_permanent });
    std::ptr::without_provenance_mut(handle)
}

pub fn get<H: Handle>(handle: *mut H) -> Result<Arc<H::Object>> {
    look_at(handle, |object| Arc::clone(object).downcast().ok())
}

/// Lends the object for a short look, which is quicker than sharing it.
#[inline]
pub fn with<H: Handle, T>(handle: *mut H, look: impl FnOnce(&H::Object) -> T) -> Result<T> {
    look_at(handle, |object| object.downcast_ref().map(look))
}

#[inline]
fn look_at<H: Handle, T>(handle: *mut H, look: impl FnOnce(&Object) -> Option<T>) -> Result<T> {
    let slot = slot(handle.addr()).map(RwLock::read);
    let entry = slot.as_deref().and_then(Option::as_ref).filter(|entry| entry.handle == handle.addr());
    entry.and_then(|entry| look(&entry.object)).ok_or_else(|| match handle.is_null() {
        true => invalid(format_args!("the {} is null", H::NOUN)),
        false => invalid(format_args!("{handle:p} is no {}, or has been released", H::NOUN)),
    })
}

fn slot(handle: usize) -> Option<&'static RwLock<Option<Entry>>> {
    SLOTS.get(handle % FILLING / SPACING).map(|slot| &slot.0)
}
