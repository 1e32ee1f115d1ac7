//! Masks, and tables that lie on the device. Whatever runs through a mask gives what a serial loop over it gives.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use devmath::{Context, DType, Element, Error, ErrorKind, Mask, Result};

use crate::blocks::{self, Answer};
use crate::context::{devmath_context, resolve};
use crate::handle::{self, Handle};
use crate::raw::{self, ListOut, Out, list, list_out, pointer};
use crate::status::{call, devmath_status};
use crate::types::{self, devmath_type};

/// A list of indices into vectors of one length, which may repeat. Both lengths are below 2^32.
pub enum devmath_mask {}

impl Handle for devmath_mask {
    type Object = Mask;
    const NOUN: &str = "mask";
}

/// Makes a mask of `count` indices on the host, of DEVMATH_I32 or DEVMATH_I64, into vectors of `n` elements whose
/// first has the index `base`. That sorts them, so keep the mask.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_mask_create(
    context: *mut devmath_context,
    indices: *const c_void,
    dtype: devmath_type,
    count: i64,
    n: i64,
    base: c_int,
    mask: *mut *mut devmath_mask,
) -> devmath_status {
    // SAFETY: by the header, `indices` is null or as long as counted; `mask` is null or writable.
    call("mask_create", || unsafe {
        let (context, mask) = (resolve(context)?, Out::new("mask", mask)?);
        let (count, n, base) = (raw::count("count", count)?, raw::count("n", n)?, raw::count("base", base)?);
        let made = match types::dtype(dtype)? {
            DType::I32 => context.mask_with_base(list::<i32>("indices", indices.cast(), count)?, n, base),
            DType::I64 => context.mask_with_base(list::<i64>("indices", indices.cast(), count)?, n, base),
            other => {
                Err(Error::new(ErrorKind::TypeMismatch, format_args!("indices are i32 or i64, not {other}")))
            }
        };
        made.map(|made| mask.set(handle::new(made)))
    })
}

/// The same for int32_t indices at a device address. They are checked once and remembered, until devmath writes
/// to them or frees them, so asking again is quick. A handle keeps the indices that it was made from, so ask
/// at each use, and release it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_mask_at(
    context: *mut devmath_context,
    indices: *const c_void,
    count: i64,
    n: i64,
    base: c_int,
    mask: *mut *mut devmath_mask,
) -> devmath_status {
    call("mask_at", || {
        // SAFETY: by the header, `mask` is null or writable.
        let (context, mask) = (resolve(context)?, unsafe { Out::new("mask", mask)? });
        let (count, n, base) = (raw::count("count", count)?, raw::count("n", n)?, raw::count("base", base)?);
        let answer = read_once::<i32>(&context, indices.addr(), count, Some((n, base)), |indices| {
            context.mask_with_base(&indices, n, base).map(|mask| Answer::Mask(Arc::new(mask)))
        })?;
        if let Answer::Mask(known) = answer {
            mask.set(handle::new(known));
        }
        Ok(())
    })
}

/// Reads a device's table of `count` addresses into one on the host. It is remembered likewise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_addresses_at(
    context: *mut devmath_context,
    table: *const c_void,
    count: i64,
    addresses: ListOut<*mut c_void>,
) -> devmath_status {
    call("addresses_at", || {
        let count = raw::count("count", count)?;
        // SAFETY: by the header, `addresses` is null or as long as counted.
        let addresses = unsafe { list_out("addresses", addresses, count)? };
        let answer = read_once(&resolve(context)?, table.addr(), count, None, |all| {
            Ok(Answer::Addresses(all.into()))
        })?;
        if let Answer::Addresses(known) = answer {
            addresses
                .iter_mut()
                .zip(known.iter())
                .for_each(|(place, &address)| *place = pointer(address as usize));
        }
        Ok(())
    })
}

/// Says that the application has written to the allocation that holds this address, so that the masks and tables in
/// it are read again.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_note_written(address: *const c_void) -> devmath_status {
    call("note_written", || {
        let record = devmath::registry::find(address.addr());
        let is_known =
            record.is_some_and(|record| blocks::touch(record.address..record.address + record.bytes, true));
        let unknown =
            || Error::new(ErrorKind::NotRegistered, format_args!("no live allocation holds {address:p}"));
        is_known.then_some(()).ok_or_else(unknown)
    })
}

fn read_once<T: Element>(
    context: &Context,
    address: usize,
    count: usize,
    as_mask: Option<(usize, usize)>,
    check: impl FnOnce(Vec<T>) -> Result<Answer>,
) -> Result<Answer> {
    let addresses = address..address.saturating_add(count.saturating_mul(size_of::<T>()));
    blocks::remembered(context, (addresses, as_mask), || {
        check(context.download(blocks::vector(context, T::DTYPE, address, count, false)?.as_buffer()?)?)
    })
}
