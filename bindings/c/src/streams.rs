//! Streams and events. They change when work runs, never what it gives: a call waits by itself for the calls
//! on other streams that use its memory.

use std::ffi::c_void;
use std::sync::{Arc, Weak};

use devmath::{Event, Result};
use parking_lot::Mutex;

use crate::context::{Queue, devmath_context, resolve};
use crate::handle::{self, Handle};
use crate::raw::Out;
use crate::status::{call, devmath_status};

/// A point in a stream. Waiting for one that has never been recorded returns at once.
pub enum devmath_event {}

impl Handle for devmath_event {
    type Object = Mutex<Option<Arc<Event>>>;
    const NOUN: &str = "event";
}

/// Gives another handle to the context, whose calls go to a new stream. Releasing it waits for them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_stream_create(
    context: *mut devmath_context,
    stream: *mut *mut devmath_context,
) -> devmath_status {
    call("stream_create", || {
        // SAFETY: by the header, `stream` is null or writable.
        let (family, stream) = (&handle::get(context)?.family, unsafe { Out::new("stream", stream)? });
        let queue = Arc::new(Queue { family: Arc::clone(family), stream: Some(Mutex::default()) });
        let mut further = family.further.lock();
        further.retain(|queue| queue.strong_count() > 0);
        further.push(Arc::downgrade(&queue));
        stream.set(handle::new(queue));
        Ok(())
    })
}

/// Waits for the work on this handle's stream. Copies to and from the host, and reductions, wait by themselves.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_synchronize(context: *mut devmath_context) -> devmath_status {
    call("synchronize", || resolve(context)?.synchronize())
}

/// Waits for the work on all of the context's streams.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_synchronize_all(context: *mut devmath_context) -> devmath_status {
    call("synchronize_all", || synchronize_each_stream(context))
}

/// Waits for those, and on CUDA and HIP for the streams of every other context and library on the device.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_synchronize_device(context: *mut devmath_context) -> devmath_status {
    call("synchronize_device", || {
        // On OpenCL, only a stream's own wait reports its failure.
        synchronize_each_stream(context)?;
        let first = handle::get(context)?.family.context.read().clone();
        first.synchronize_device()
    })
}

fn synchronize_each_stream(context: *mut devmath_context) -> Result<()> {
    let family = &handle::get(context)?.family;
    let first = family.context.read().clone();
    let further: Vec<_> = family.further.lock().iter().filter_map(Weak::upgrade).collect();
    let mut streams = further.iter().filter_map(|queue| queue.stream.as_ref()?.lock().clone());
    streams.try_for_each(|stream| first.on(&stream).synchronize())?;
    first.synchronize()
}

/// Gives the driver's stream, for other libraries: a CUstream, a hipStream_t or a cl_command_queue, and null on
/// the CPU. What they queue there is ordered with the calls on this stream alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_native_stream(
    context: *mut devmath_context,
    stream: *mut *mut c_void,
) -> devmath_status {
    call("native_stream", || {
        // SAFETY: by the header, `stream` is null or writable.
        let stream = unsafe { Out::new("stream", stream)? };
        resolve(context)?.with_native(|native| Ok(native.stream())).map(|native| stream.set(native))
    })
}

/// Makes an event that has not been recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_event_create(event: *mut *mut devmath_event) -> devmath_status {
    call("event_create", || {
        // SAFETY: by the header, `event` is null or writable.
        unsafe { Out::new("event", event) }.map(|event| event.set(handle::new(Mutex::new(None))))
    })
}

/// Makes the event stand for the work on this stream so far.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_event_record(
    context: *mut devmath_context,
    event: *mut devmath_event,
) -> devmath_status {
    call("event_record", || {
        let (event, recorded) = (handle::get(event)?, resolve(context)?.record_event()?);
        *event.lock() = Some(Arc::new(recorded));
        Ok(())
    })
}

/// Makes later work on this stream wait for the event.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_event_wait(
    context: *mut devmath_context,
    event: *mut devmath_event,
) -> devmath_status {
    call("event_wait", || {
        let (context, recorded) = (resolve(context)?, handle::get(event)?.lock().clone());
        recorded.map_or(Ok(()), |recorded| context.wait_event(&recorded))
    })
}

/// Waits for the event.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_event_synchronize(event: *mut devmath_event) -> devmath_status {
    call("event_synchronize", || {
        let recorded = handle::get(event)?.lock().clone();
        recorded.map_or(Ok(()), |recorded| recorded.synchronize())
    })
}
