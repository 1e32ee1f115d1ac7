//! Status codes, messages and the version.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use devmath::hal::DefaultFloatMode;
use devmath::hal::fork::{self, Section};
use devmath::{Error, ErrorKind, Result};

use crate::raw::c_text;

/// What a call returns. A call that was refused has changed nothing. Later releases may add codes.
pub type devmath_status = c_int;

pub const DEVMATH_OK: c_int = 0;
/// An argument or setting is malformed: a null pointer, a released handle or a negative length, say.
pub const DEVMATH_ERROR_INVALID_ARGUMENT: c_int = 1;
pub const DEVMATH_ERROR_LENGTH_MISMATCH: c_int = 2;
pub const DEVMATH_ERROR_TYPE_MISMATCH: c_int = 3;
/// Memory or a mask belongs to another context.
pub const DEVMATH_ERROR_WRONG_CONTEXT: c_int = 4;
/// An output overlaps another argument in a way that has no single result.
pub const DEVMATH_ERROR_OVERLAP: c_int = 5;
/// A length runs past its allocation, or an index or axis is out of range.
pub const DEVMATH_ERROR_OUT_OF_RANGE: c_int = 6;
pub const DEVMATH_ERROR_NOT_CONTIGUOUS: c_int = 7;
/// A device address is null, freed or unknown.
pub const DEVMATH_ERROR_NOT_REGISTERED: c_int = 8;
pub const DEVMATH_ERROR_LIMIT_EXCEEDED: c_int = 9;
pub const DEVMATH_ERROR_OUT_OF_MEMORY: c_int = 10;
/// The device lacks a capability, such as f64.
pub const DEVMATH_ERROR_UNSUPPORTED: c_int = 11;
pub const DEVMATH_ERROR_UNKNOWN_BACKEND: c_int = 12;
/// A backend cannot start: a library, a driver or a device is missing.
pub const DEVMATH_ERROR_UNAVAILABLE: c_int = 13;
pub const DEVMATH_ERROR_COMPILE: c_int = 14;
/// A collective call went wrong on another rank.
pub const DEVMATH_ERROR_OTHER_RANK: c_int = 15;
/// The driver, or the application's hook, reported a failure.
pub const DEVMATH_ERROR_DEVICE: c_int = 16;
/// A fault in devmath. Please report it.
pub const DEVMATH_ERROR_INTERNAL: c_int = 17;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// The library's version, as major.minor.patch.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why this thread's last failed call failed. It is never null, and lasts until this thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_error_message() -> *const c_char {
    let gone = c"the message is gone, since this thread or the program is ending";
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(gone.as_ptr())
}

pub fn set_message(text: &str) {
    let _ = MESSAGE.try_with(|message| message.replace(c_text(text)));
}

/// The one way in from C: no panic gets out, and the caller's floating-point mode does not get in.
pub fn call(name: &str, work: impl FnOnce() -> Result<()>) -> devmath_status {
    // The library's own tables are locked during a call, so a fork waits for the whole of it.
    let (_mode, _section) = (DefaultFloatMode::enter(), Section::enter());
    match catch_unwind(AssertUnwindSafe(|| fork::check_whole().and_then(|()| work()))) {
        Ok(Ok(())) => DEVMATH_OK,
        Ok(Err(error)) => report(name, &error),
        Err(_) => {
            set_message(&format!("{name}: devmath has panicked, and written the cause to standard error"));
            DEVMATH_ERROR_INTERNAL
        }
    }
}

/// A [`call`] that frees something. A child whose tables were in use at the fork leaves that to its exit.
pub fn call_to_free(name: &str, work: impl FnOnce() -> Result<()>) -> devmath_status {
    if fork::check_whole().is_ok() { call(name, work) } else { DEVMATH_OK }
}

fn report(name: &str, error: &Error) -> devmath_status {
    let message = error.to_string();
    set_message(&format!("{name}: {}", message.strip_prefix(&format!("{name}: ")).unwrap_or(&message)));
    match error.kind() {
        ErrorKind::InvalidArgument => DEVMATH_ERROR_INVALID_ARGUMENT,
        ErrorKind::LengthMismatch => DEVMATH_ERROR_LENGTH_MISMATCH,
        ErrorKind::TypeMismatch => DEVMATH_ERROR_TYPE_MISMATCH,
        ErrorKind::WrongContext => DEVMATH_ERROR_WRONG_CONTEXT,
        ErrorKind::Overlap => DEVMATH_ERROR_OVERLAP,
        ErrorKind::OutOfRange => DEVMATH_ERROR_OUT_OF_RANGE,
        ErrorKind::NotContiguous => DEVMATH_ERROR_NOT_CONTIGUOUS,
        ErrorKind::NotRegistered => DEVMATH_ERROR_NOT_REGISTERED,
        ErrorKind::LimitExceeded => DEVMATH_ERROR_LIMIT_EXCEEDED,
        ErrorKind::OutOfMemory => DEVMATH_ERROR_OUT_OF_MEMORY,
        ErrorKind::Unsupported => DEVMATH_ERROR_UNSUPPORTED,
        ErrorKind::UnknownBackend => DEVMATH_ERROR_UNKNOWN_BACKEND,
        ErrorKind::Unavailable => DEVMATH_ERROR_UNAVAILABLE,
        ErrorKind::Compile => DEVMATH_ERROR_COMPILE,
        ErrorKind::OtherRank => DEVMATH_ERROR_OTHER_RANK,
        _ => DEVMATH_ERROR_DEVICE,
    }
}
