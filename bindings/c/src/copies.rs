//! Copies. One to or from the host has finished when it returns, unless its name ends in _async. It runs on the
//! device that owns the memory.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::Arc;

use devmath::hal::{Addressing, with_type};
use devmath::registry::{self, OnError};
use devmath::{Array, Context, DType, Element, Error, ErrorKind, Layout, Result};

use crate::blocks;
use crate::context::{devmath_context, resolve};
use crate::pinned;
use crate::raw::{List, count, counts, given, invalid, list, list_out, pointer};
use crate::status::{call, devmath_status};
use crate::types::{DEVMATH_I8, checked_rank, choice, devmath_array, devmath_type, dtype};

pub const DEVMATH_HOST_TO_DEVICE: c_int = 1;
pub const DEVMATH_DEVICE_TO_HOST: c_int = 2;
pub const DEVMATH_DEVICE_TO_DEVICE: c_int = 3;

/// The last index is the fastest, as in C.
pub const DEVMATH_ROW_MAJOR: c_int = 1;
/// The first index is the fastest, as in Fortran.
pub const DEVMATH_COLUMN_MAJOR: c_int = 2;

/// Copies bytes. Two devices may be of different contexts and backends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_memcpy(
    context: *mut devmath_context,
    dst: *mut c_void,
    src: *const c_void,
    bytes: i64,
    direction: c_int,
) -> devmath_status {
    call("memcpy", || {
        let (dst, src) = (as_bytes(dst, bytes)?, as_bytes(src, bytes)?);
        // SAFETY: by the header, a side that is on the host, or foreign, has `bytes` bytes.
        unsafe { copy(&resolve(context)?, &dst, &src, direction, None) }
    })
}

/// Copies an array without gaps so that axis i of `dst` is axis axes[i] of `src`, counted from 0. `shape` is that of
/// `src`, and both arrays have the same `order`. The device does the transposing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_transposed_copy(
    context: *mut devmath_context,
    dst: *mut c_void,
    src: *const c_void,
    dtype: devmath_type,
    order: c_int,
    rank: c_int,
    shape: List<i64>,
    axes: List<c_int>,
    direction: c_int,
) -> devmath_status {
    // SAFETY: by the header, `shape` and `axes` have `rank` entries, and both arrays that shape.
    call("transposed_copy", || unsafe {
        choice(
            "`order`",
            order,
            &[(DEVMATH_ROW_MAJOR, "row-major"), (DEVMATH_COLUMN_MAJOR, "column-major")],
        )?;
        let dense = |first: *const c_void, shape: &[usize]| {
            let layout = if order == DEVMATH_ROW_MAJOR {
                Layout::row_major(shape)
            } else {
                Layout::column_major(shape)
            };
            layout.map(|layout| described(first.cast_mut(), dtype, &layout))
        };
        let src =
            transposed(&dense(src, &counts("shape", list("shape", shape, checked_rank(rank)?)?)?)?, axes)?;
        copy(&resolve(context)?, &dense(dst, src.layout()?.shape())?, &src, direction, None)
    })
}

/// Copies between any two arrays or sections of one type, so that packing a halo face is one call. Axis i of `dst`
/// is axis axes[i] of `src`, or with null axes the same axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_copy_array(
    context: *mut devmath_context,
    dst: *const devmath_array,
    src: *const devmath_array,
    axes: List<c_int>,
    direction: c_int,
) -> devmath_status {
    // SAFETY: by the header, what is on the host, or foreign, is as large as its description.
    call("copy_array", || unsafe {
        copy(&resolve(context)?, given("dst", dst)?, &transposed(given("src", src)?, axes)?, direction, None)
    })
}

pub fn as_bytes(first: *const c_void, bytes: i64) -> Result<devmath_array> {
    count("bytes", bytes).map(|_| devmath_array::packed(first, DEVMATH_I8, &[bytes]))
}

fn described(first: *mut c_void, dtype: devmath_type, layout: &Layout) -> devmath_array {
    let mut array =
        devmath_array { first, dtype, rank: layout.rank() as c_int, shape: [0; 7], strides: [0; 7] };
    for (axis, (&extent, &stride)) in layout.shape().iter().zip(layout.strides()).enumerate() {
        (array.shape[axis], array.strides[axis]) = (extent as i64, stride as i64);
    }
    array
}

pub unsafe fn transposed(array: &devmath_array, axes: List<c_int>) -> Result<devmath_array> {
    if axes.is_null() {
        return Ok(*array);
    }
    let layout = array.layout()?;
    // SAFETY: by the header, `axes` is null or as long as counted.
    let axes = counts("axes", unsafe { list("axes", axes, layout.rank())? })?;
    Ok(described(array.first, array.dtype, &layout.transposed(&axes)?))
}

/// With `gaps`, the registry's policy decides whether a device array may have any.
pub unsafe fn copy(
    context: &Context,
    dst: &devmath_array,
    src: &devmath_array,
    direction: c_int,
    gaps: Option<OnError>,
) -> Result<()> {
    let directions = [
        (DEVMATH_HOST_TO_DEVICE, "host to device"),
        (DEVMATH_DEVICE_TO_HOST, "device to host"),
        (DEVMATH_DEVICE_TO_DEVICE, "device to device"),
    ];
    choice("the direction", direction, &directions)?;
    let (dtype, dst, src) = sides(dst, src)?;
    // SAFETY: the sides lie within the arrays, whose memory `copy` requires.
    with_type!(dtype, T => unsafe { copy_elements::<T>(context, &dst, &src, direction, gaps) })
}

/// The two ends of a copy, and the type that they share.
pub fn sides(dst: &devmath_array, src: &devmath_array) -> Result<(DType, Side, Side)> {
    let (written, read) = (dtype(dst.dtype)?, dtype(src.dtype)?);
    if written != read {
        return Err(Error::new(
            ErrorKind::TypeMismatch,
            format_args!("`dst` holds {written} but `src` holds {read}"),
        ));
    }
    Ok((read, Side::new("dst", dst, read.size())?, Side::new("src", src, read.size())?))
}

unsafe fn copy_elements<T: Element>(
    context: &Context,
    dst: &Side,
    src: &Side,
    direction: c_int,
    gaps: Option<OnError>,
) -> Result<()> {
    // SAFETY: the sides' memory is there, as `copy` requires, and one on the host is apart from the other.
    unsafe {
        if direction == DEVMATH_DEVICE_TO_DEVICE {
            let (to, from) = (dst.on_device::<T>(context, gaps)?, src.on_device::<T>(context, gaps)?);
            let owner = owner(context, &to);
            let is_alike = to.layout().is_contiguous() && to.layout() == from.layout();
            return match is_alike && (to.layout().is_empty() || !dst.overlaps(src)) {
                true => owner.copy_across(to.storage(), from.storage()),
                false => owner.copy_array(&to, &from),
            };
        }
        let (device, host) = if direction == DEVMATH_HOST_TO_DEVICE { (dst, src) } else { (src, dst) };
        let array = device.on_device::<T>(context, gaps)?;
        let owner = owner(context, &array);
        host.check_on_host()?;
        if owner.info().addressing == Addressing::Host && host.overlaps(device) {
            let is_itself = (host.first, &host.layout) == (device.first, &device.layout);
            return if is_itself {
                Ok(())
            } else {
                Err(Error::new(ErrorKind::Overlap, "`dst` overlaps `src`"))
            };
        }
        pinned::wait_for_transfers(&host.span)?;
        let (lowest, len) = (pointer(host.span.start).cast::<T>(), host.layout.storage_len());
        match direction {
            DEVMATH_HOST_TO_DEVICE => {
                owner.upload_array_into(&array, list(host.name, lowest, len)?, &host.layout)
            }
            _ => owner.download_array_into(list_out(host.name, lowest, len)?, &host.layout, &array),
        }
    }
}

/// The caller's context, with its stream, unless the memory is another's.
pub fn owner<T: Element>(context: &Context, array: &Array<T>) -> Context {
    Some(array.context())
        .filter(|owner| !Arc::ptr_eq(owner.device(), context.device()))
        .unwrap_or_else(|| context.clone())
}

pub struct Side {
    name: &'static str,
    first: usize,
    pub layout: Layout,
    /// From the lowest address to just past the highest.
    pub span: Range<usize>,
}

impl Side {
    pub fn new(name: &'static str, array: &devmath_array, element_size: usize) -> Result<Self> {
        let (first, layout) =
            (array.first.expose_provenance(), array.layout().map_err(|error| error.during(name))?);
        let origin = layout.position(layout.lower_bounds()).unwrap_or(0);
        let lowest = first.saturating_sub(origin.saturating_mul(element_size));
        let span = lowest..lowest.saturating_add(layout.storage_len().saturating_mul(element_size));
        Ok(Self { name, first, layout, span })
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.span.start.max(other.span.start) < self.span.end.min(other.span.end)
    }

    pub fn named(&self, error: Error) -> Error {
        blocks::plainly(error).during(format_args!("`{}`", self.name))
    }

    /// Notes a write, and refuses memory that the registry knows but C does not have.
    fn touch(&self) -> Result<()> {
        if self.span.is_empty() || blocks::touch(self.span.clone(), self.name == "dst") {
            return Ok(());
        }
        let checked = match registry::find(self.span.start) {
            Some(_) => Err(blocks::freed(self.first)),
            None => blocks::check_unknown(self.span.start),
        };
        checked.map_err(|error| self.named(error))
    }

    pub unsafe fn on_device<T: Element>(&self, context: &Context, gaps: Option<OnError>) -> Result<Array<T>> {
        let whole = Layout::column_major(&[self.layout.storage_len()])?;
        // SAFETY: memory that the registry does not know is there, as `copy` requires; `touch` checks the rest.
        let array = unsafe {
            match gaps {
                Some(on_error) => registry::array_at(context, self.first, &self.layout, on_error),
                None => registry::array_at(context, self.span.start, &whole, OnError::Report)
                    .and_then(|whole| Array::from_buffer(whole.storage().clone(), self.layout.clone())),
            }
        };
        array.map_err(|error| self.named(error)).and_then(|array| self.touch().map(|()| array))
    }

    /// Arguments that were swapped must not fault. On the CPU, a device's memory is the host's too.
    fn check_on_host(&self) -> Result<()> {
        let Some(owner) = blocks::owner(self.span.start).filter(|_| !self.span.is_empty()) else {
            return Ok(());
        };
        if owner.info().addressing != Addressing::Host {
            let message = format!(
                "it must be on the host, but is memory of {}; check the direction",
                owner.info().spec()
            );
            return Err(self.named(invalid(message)));
        }
        blocks::vector(&owner, DType::I8, self.span.start, self.span.len(), self.name == "dst")
            .map(drop)
            .map_err(|error| self.named(error))
    }
}
