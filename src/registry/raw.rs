//! From raw addresses back to buffers and arrays.

use std::sync::Arc;

use devmath_hal::{Addressing, DType};

use super::{Policy, block_in, policy, record};
use crate::buffer::{Allocation, LIVE, View};
use crate::memory::BLOCKS;
use crate::{Array, Buffer, Context, Element, Error, ErrorKind, Layout, Result};

/// What a caller does with an error. Under [`Policy::Warn`], that decides whether gaps are one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnError {
    /// It handles it, as a Fortran call with `ierr` does.
    Report,
    /// It stops the program, as a Fortran call without `ierr` does.
    Stop,
}

/// The `len` elements at an address, as a buffer that keeps their allocation alive. They must lie in one
/// live allocation, whatever the policy. With no elements any address will do, and the buffer is one of `context`.
///
/// # Safety
/// If the address lies in an allocation, it derives from [`Buffer::address`] of a buffer in that
/// allocation, and the allocation is not on loan to another library. A stale address whose memory has been
/// reused cannot be detected.
pub unsafe fn buffer_at<T: Element>(context: &Context, address: usize, len: usize) -> Result<Buffer<T>> {
    if len == 0 {
        return Buffer::uninitialised(context, 0);
    }
    // SAFETY: an address in an allocation derives from one of its buffers, which is not on loan.
    let found = unsafe { registered(address, T::DTYPE, len) };
    let view = found.and_then(|view| view.ok_or_else(|| unknown(address, "")));
    view.map(Buffer::typed).map_err(|error| error.during("buffer_at"))
}

/// The device side of a copy, from the address of the element at the layout's lower bounds.
///
/// | The elements | [`Policy::Off`] | [`Policy::Warn`] | [`Policy::Error`] |
/// |---|---|---|---|
/// | Lie inside an allocation | Pass | Pass | Pass |
/// | Have gaps | Pass | `NotContiguous`, or with [`OnError::Stop`] pass with a warning | `NotContiguous` |
/// | Run past an end of their allocation | `OutOfRange` | `OutOfRange` | `OutOfRange` |
/// | Are unknown to the registry | Pass | Pass | `NotRegistered` |
///
/// Null, memory that has been dropped to a pool, and an unknown address on OpenCL are always
/// `NotRegistered`. An empty layout passes with any address. The array belongs to the context that owns
/// the memory, which [`Array::context`] gives. Unknown memory is taken to be on the device of `context`.
///
/// # Safety
/// As for [`buffer_at`]. Unknown memory holds the elements on that device until the array has been
/// dropped and the work on it has finished, and nothing else touches them meanwhile.
pub unsafe fn array_at<T: Element>(
    context: &Context,
    address: usize,
    layout: &Layout,
    on_error: OnError,
) -> Result<Array<T>> {
    let layout = layout.trimmed();
    // SAFETY: an address in an allocation derives from one of its buffers, which is not on loan.
    let view = unsafe { storage(context, address, T::DTYPE, &layout, on_error) };
    Array::from_buffer(Buffer::typed(view.map_err(|error| error.during("array_at"))?), layout)
}

/// # Safety
/// As for [`array_at`].
unsafe fn storage(
    context: &Context,
    address: usize,
    dtype: DType,
    layout: &Layout,
    on_error: OnError,
) -> Result<View> {
    let (policy, len) = (policy()?, layout.storage_len());
    if len == 0 {
        return View::uninitialised(context, dtype, 0);
    }
    let first = address.saturating_sub(layout.origin().saturating_mul(dtype.size()));
    // SAFETY: `first` derives from `address`, and so from a buffer that is not on loan, if any has it.
    let view = match unsafe { registered(first, dtype, len)? } {
        Some(view) => view,
        None if policy == Policy::Error => {
            return Err(unknown(address, ", which the policy `error` refuses"));
        }
        None if context.info().addressing == Addressing::Opaque => {
            return Err(unknown(address, ", and this device has no addresses of its own"));
        }
        None => {
            context.check_type(dtype)?;
            // SAFETY: `registered` found it aligned, and unknown memory holds the elements while the array lives.
            unsafe { View::foreign(context, first, dtype, len, None) }
        }
    };
    if !layout.is_contiguous() && policy != Policy::Off {
        let (shape, strides) = (layout.shape(), layout.strides());
        let message =
            format!("the array at {address:#x} is not contiguous: shape {shape:?}, strides {strides:?}");
        if (policy, on_error) != (Policy::Warn, OnError::Stop) {
            return Err(Error::new(ErrorKind::NotContiguous, message));
        }
        crate::warning::warn(&message);
    }
    Ok(view)
}

/// The elements as a view, or `None` if no block has any of them.
///
/// # Safety
/// As for [`buffer_at`].
unsafe fn registered(address: usize, dtype: DType, len: usize) -> Result<Option<View>> {
    if address == 0 {
        return Err(Error::new(ErrorKind::NotRegistered, "the address is null"));
    }
    if !address.is_multiple_of(dtype.size()) {
        let message =
            format!("the address {address:#x} is not a multiple of {}, the size of {dtype}", dtype.size());
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    let Some((allocation, offset)) = holder(address, len.saturating_mul(dtype.size()))? else {
        return Ok(None);
    };
    Context::of(&allocation.owner).check_type(dtype)?;
    // SAFETY: the elements are aligned, and lie in the initialised allocation that `holder` found.
    Ok(Some(unsafe { View::within(allocation, offset, dtype, len) }))
}

/// The allocation that holds a range of bytes, and where the range starts in it.
fn holder(address: usize, bytes: usize) -> Result<Option<(Arc<Allocation>, usize)>> {
    let (blocks, end) = (BLOCKS.lock(), address.saturating_add(bytes));
    let touched = block_in(&blocks, address, address).or_else(|| block_in(&blocks, address, end - 1));
    drop(blocks);
    let Some(first) = touched else { return Ok(None) };
    let freed =
        || Error::new(ErrorKind::NotRegistered, format_args!("the memory at {address:#x} has been freed"));
    let live = LIVE.lock();
    let user = live.users.get(&first).ok_or_else(freed)?;
    if address < first || end > first + user.bytes {
        let message = format!(
            "{bytes} bytes at {address:#x} run outside their allocation of {} ({})",
            user.bytes,
            record((&first, user))
        );
        return Err(Error::new(ErrorKind::OutOfRange, message));
    }
    let allocation = user.allocation.upgrade().ok_or_else(freed)?;
    let offset = address - allocation.address;
    Ok(Some((allocation, offset)))
}

fn unknown(address: usize, reason: &str) -> Error {
    Error::new(
        ErrorKind::NotRegistered,
        format_args!("no live allocation holds the address {address:#x}{reason}"),
    )
}
