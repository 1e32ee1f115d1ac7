//! The exported entry points. Each takes what its vendor's header declares, and trusts its pointers as
//! far as the vendor does.

#![allow(non_snake_case, reason = "the vendors chose the names")]

mod controls;
mod cuda;
mod hip;
mod hiprtc;
mod nvrtc;
mod programs;
mod status;

use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;

use super::failure::{Code, Result};
use super::hardware::DEVICES;

/// A pointer through which a call gives a result.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// Gives a result. It is made only if there is somewhere to put it.
fn give<T>(out: Out<'_, T>, make: impl FnOnce() -> Result<T>) -> Result {
    out.ok_or_else(|| Code::InvalidValue.misuse("the pointer for a result is null"))?.write(make()?);
    Ok(())
}

/// # Safety
/// `out` is null or has room for the values.
unsafe fn give_all<T: Copy>(out: *mut T, values: &[T]) -> Result {
    Code::InvalidValue.unless(!out.is_null(), "the pointer for a result is null")?;
    // SAFETY: `out` is not null, so it has room for the values.
    unsafe { out.copy_from(values.as_ptr(), values.len()) };
    Ok(())
}

/// Gives as much of the text as fits, and a NUL.
///
/// # Safety
/// `out` is null or has `room` bytes.
unsafe fn give_text(out: *mut u8, room: c_int, text: &str) -> Result {
    Code::InvalidValue.unless(room > 0, "there is no room for the text")?;
    let kept: Vec<u8> = text.bytes().take(room as usize - 1).chain([0]).collect();
    // SAFETY: `out` is null or has `room` bytes, and no more than that are kept.
    unsafe { give_all(out, &kept) }
}

/// # Safety
/// `text` is null or ends in a NUL.
unsafe fn take_text<'a>(text: *const c_char) -> Result<&'a CStr> {
    Code::InvalidValue.unless(!text.is_null(), "a string is null")?;
    // SAFETY: `text` is not null, so it ends in a NUL.
    Ok(unsafe { CStr::from_ptr(text) })
}

fn device_number(ordinal: c_int) -> Result<usize> {
    Ok(usize::try_from(ordinal).ok().filter(|&device| device < DEVICES).ok_or(Code::InvalidDevice)?)
}
