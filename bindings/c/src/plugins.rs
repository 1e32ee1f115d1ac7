//! What only the modules for Neko and FUNDAL call. It is not in the header, and may change with them.

use std::ffi::{c_char, c_int, c_void};

use devmath::hal::Addressing;
use devmath::hal::fork::Lock;
use devmath::registry::{self, Policy};

use crate::context::{devmath_context, resolve};
use crate::raw::{Out, pointer, text};
use crate::status::{call, devmath_status};
use crate::{blocks, pinned};

/// Each driver's stream that Neko has been given, with its context's handle.
static STREAMS: Lock<Vec<(usize, usize)>> = Lock::new(Vec::new());

/// Gives the driver's stream on CUDA and HIP, and otherwise the context. devmath_fortran_context_of takes either.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_lend_stream(
    context: *mut devmath_context,
    stream: *mut *mut c_void,
) -> devmath_status {
    call("native_stream", || {
        // SAFETY: the modules pass a variable.
        let (found, stream) = (resolve(context)?, unsafe { Out::new("stream", stream)? });
        let native = match found.info().addressing {
            Addressing::Device => found.with_native(|native| Ok(native.stream().expose_provenance()))?,
            _ => context.addr(),
        };
        let mut streams = STREAMS.lock();
        streams.retain(|&(known, _)| known != native);
        streams.push((native, context.addr()));
        stream.set(pointer(native));
        Ok(())
    })
}

/// Gives the context of a stream that has been lent, and forgets it if it `is_returned`. Anything else stays as it is.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_fortran_context_of(stream: *mut c_void, is_returned: c_int) -> *mut c_void {
    let mut streams = STREAMS.lock();
    let Some(place) = streams.iter().position(|&(native, _)| native == stream.addr()) else { return stream };
    pointer(if is_returned != 0 { streams.swap_remove(place) } else { streams[place] }.1)
}

/// The device's compute units, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_fortran_compute_units(context: *mut devmath_context) -> i64 {
    resolve(context).ok().and_then(|context| context.info().compute_units).unwrap_or(0) as i64
}

/// Whether it is `auto` that gives the CPU if this list of backends comes to that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_is_automatic(backend: *const c_char) -> c_int {
    // SAFETY: the modules pass a text that ends with a zero.
    let list = unsafe { text(backend) };
    devmath::leaves_the_cpu_to_auto(Some(&*list).filter(|list| !list.trim().is_empty())).into()
}

/// Whether memory has never been devmath's, and the policy lets `dev_free` take such.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_fortran_is_foreign(address: *mut c_void) -> c_int {
    let first = address.addr();
    let is_known = first == 0 || registry::holds(first) || pinned::size_of_holder(first).is_some();
    let is_lenient = matches!(registry::policy(), Ok(Policy::Off | Policy::Warn));
    (is_lenient && !is_known && blocks::check_unknown(first).is_ok()).into()
}

/// Notes that `dev_free` has left such memory alone. It may be a program's own array, or lie in the pool of an OpenACC or
/// OpenMP runtime, and nothing here can tell.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_fortran_leave_foreign(address: *mut c_void) {
    if matches!(registry::policy(), Ok(Policy::Warn)) {
        devmath::warning::warn(&format!(
            "dev_free: the memory at {address:p} is not from dev_alloc, and stays allocated"
        ));
    }
}
