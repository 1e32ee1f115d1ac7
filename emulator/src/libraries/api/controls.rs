//! The emulator's own entry points, which [`Control`](crate::Control) calls.

use std::ffi::c_void;

use super::{cuda, hip, programs};
use crate::Live;
use crate::control::{Append, Controls};
use crate::libraries::ledger::LEDGER;

#[unsafe(no_mangle)]
static DEVMATH_EMULATOR_CONTROLS: Controls =
    Controls { live, fail_call, failed_calls, take_misuses, note_calls, take_calls };

extern "C" fn live() -> Live {
    let mut live = Live { programs: programs::live(), ..Live::default() };
    cuda::add_live(&mut live);
    hip::add_live(&mut live);
    live
}

extern "C" fn fail_call(n: u64, is_fatal: bool) {
    let mut ledger = LEDGER.lock();
    (ledger.countdown, ledger.is_fatal, ledger.failed_call) = (n, is_fatal, None);
}

unsafe extern "C" fn failed_calls(list: *mut c_void, append: Append) {
    if let Some(name) = LEDGER.lock().failed_call {
        // SAFETY: the caller passed the two together.
        unsafe { append(list, name.as_ptr(), name.len()) };
    }
}

unsafe extern "C" fn take_misuses(list: *mut c_void, append: Append) {
    for misuse in std::mem::take(&mut LEDGER.lock().misuses) {
        // SAFETY: the caller passed the two together.
        unsafe { append(list, misuse.as_ptr(), misuse.len()) };
    }
}

extern "C" fn note_calls() {
    LEDGER.lock().calls = Some(Vec::new());
}

unsafe extern "C" fn take_calls(list: *mut c_void, append: Append) {
    for name in LEDGER.lock().calls.take().into_iter().flatten() {
        // SAFETY: the caller passed the two together.
        unsafe { append(list, name.as_ptr(), name.len()) };
    }
}
