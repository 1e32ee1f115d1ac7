//! What only the Fortran modules call. It is not in the header, and may change with them.

use std::ffi::{c_char, c_int, c_void};
use std::io::Write;

use arrayvec::ArrayVec;
use devmath::registry::OnError;
use devmath::{Error, ErrorKind, Result, Scalar, room};
use devmath_named::ROUTINES;

use crate::context::{devmath_context, resolve};
use crate::copies::{DEVMATH_DEVICE_TO_HOST, Side, copy, transposed};
use crate::masks::devmath_mask;
use crate::raw::{self, List, given, list, text};
use crate::status::{call, devmath_error_message, devmath_status, set_message};
use crate::types::{devmath_array, dtype};
use crate::{handle, pinned, routines};

/// The length that marks an argument as a section with gaps.
pub const DEVMATH_FORTRAN_GAPS: c_int = -2147483647;

/// Sets this thread's message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_message(message: *const c_char) {
    // SAFETY: by the header, `message` is null or terminated.
    set_message(&unsafe { text(message) });
}

/// Writes this thread's message to standard error.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_fortran_print_message() {
    // SAFETY: it is this thread's text, which nothing changes meanwhile.
    let line = format!("devmath: {}\n", unsafe { text(devmath_error_message()) });
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Runs a routine on contiguous arrays of one type. `number` is from its `devmath_fortran_number_` function, and its
/// scalars lie side by side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_routine(
    context: *mut devmath_context,
    number: c_int,
    vectors: List<devmath_array>,
    scalars: *const c_void,
    mask: *mut devmath_mask,
    result: *mut c_void,
) -> devmath_status {
    let routine = &ROUTINES[number as usize];
    // SAFETY: the modules pass as many vectors and scalars as the routine's row has, and room for its result.
    call(routine.name, || unsafe {
        let (context, vectors) = (resolve(context)?, list("vectors", vectors, routine.vectors.len())?);
        let dtype = dtype(vectors[0].dtype)?;
        let mut values = ArrayVec::<Scalar, 4>::new();
        raw::scalars("scalars", dtype, scalars, routine.scalars.len())?.for_each(|value| values.push(value));
        let mask = routine.is_masked.then(|| handle::get(mask)).transpose()?;
        let vector = |k: usize, _| Ok((vectors[k].first.addr(), vectors[k].packed_len()?));
        routines::run(routine, &context, dtype, vector, &values, mask.as_deref(), result)
    })
}

/// add2s2_many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_add_many(
    context: *mut devmath_context,
    y: *const devmath_array,
    xs: List<devmath_array>,
    ss: *const c_void,
    count: c_int,
) -> devmath_status {
    // SAFETY: by the header, `y` is null or readable; `xs` and `ss` are null or as long as counted.
    call("add2s2_many", || unsafe {
        let (y, xs) = (given("y", y)?, list("xs", xs, raw::count("count", count)?)?);
        let (dtype, n) = (dtype(y.dtype)?, y.packed_len().map_err(|error| error.during("`y`"))?);
        let ss = room::collect(raw::scalars("ss", dtype, ss, xs.len())?)?;
        routines::add_many(&resolve(context)?, dtype, (y.first.addr(), n), &addresses("xs", xs, n)?, &ss)
    })
}

/// glsc3_many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_dot_many(
    context: *mut devmath_context,
    w: *const devmath_array,
    vs: List<devmath_array>,
    c: *const devmath_array,
    count: c_int,
    results: *mut c_void,
) -> devmath_status {
    // SAFETY: the modules pass `count` vectors, and room for as many results.
    call("glsc3_many", || unsafe {
        let (w, vs, c) = (given("w", w)?, list("vs", vs, raw::count("count", count)?)?, given("c", c)?);
        let checked = w.packed_len().map_err(|error| error.during("`w`")).and_then(|n| {
            addresses("c", &[*c], n).and(addresses("vs", vs, n)).map(|addresses| (addresses, n))
        });
        let arguments = checked
            .as_ref()
            .map(|(vs, n)| (w.first.addr(), &vs[..], c.first.addr(), *n))
            .map_err(Error::clone);
        routines::dot_many(&resolve(context)?, dtype(w.dtype)?, vs.len(), arguments, results)
    })
}

fn addresses(name: &str, vectors: &[devmath_array], n: usize) -> Result<Vec<*const c_void>> {
    let address = |vector: &devmath_array| match vector
        .packed_len()
        .map_err(|error| error.during(format_args!("`{name}`")))?
    {
        len if len == n => Ok(vector.first.cast_const()),
        len => Err(Error::new(
            ErrorKind::LengthMismatch,
            format_args!("`{name}` has vectors of {len} elements, not {n}"),
        )),
    };
    room::try_collect(vectors.iter().map(address))
}

/// A copy by FUNDAL's rules: the size is the source's, and the registry's policy judges gaps on the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_copy(
    context: *mut devmath_context,
    dst: *const devmath_array,
    src: *const devmath_array,
    axes: List<c_int>,
    direction: c_int,
    stops: c_int,
) -> devmath_status {
    // SAFETY: the modules describe whole Fortran arrays or sections, and an axis for each of `src`'s.
    call("copy", || unsafe {
        let (mut dst, mut src) = (*given("dst", dst)?, transposed(given("src", src)?, axes)?);
        let (room, len) = (dst.layout()?.len(), src.layout()?.len());
        if dst.extents()? != src.extents()? {
            // The registry knows how far a device's array goes, but only its shape tells that of the host's.
            if dst.packed_len().is_ok() && (len <= room || direction != DEVMATH_DEVICE_TO_HOST) {
                dst = devmath_array::packed(dst.first, dst.dtype, src.extents()?);
            } else if src.packed_len().is_ok() && len == room {
                src = devmath_array::packed(src.first, src.dtype, dst.extents()?);
            }
        }
        let on_error = if stops != 0 { OnError::Stop } else { OnError::Report };
        copy(&resolve(context)?, &dst, &src, direction, Some(on_error))
    })
}

/// devmath_wait_pinned, for all from a section's lowest element to its highest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_wait_pinned(array: *const devmath_array) -> devmath_status {
    call("wait", || {
        // SAFETY: by the header, `array` is null or readable.
        let array = unsafe { given("array", array)? };
        pinned::wait(&Side::new("array", array, dtype(array.dtype)?.size())?.span)
    })
}

/// The size of the pinned allocation that holds an address, or -1 if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_fortran_pinned_bytes(address: *const c_void) -> i64 {
    pinned::size_of_holder(address.addr()).map_or(-1, |bytes| bytes as i64)
}
