//! Contexts.

use std::ffi::{CString, c_char, c_int};
use std::sync::{Arc, OnceLock, Weak};

use devmath::hal::Addressing;
use devmath::{Context, DeviceKind, Result, Stream, Sums};
use parking_lot::{Mutex, RwLock};

use crate::handle::{self, Handle};
use crate::raw::{Out, c_text, text};
use crate::status::{call, devmath_status};
use crate::types::choice;

/// A device and one stream of work on it. Any thread may use it.
pub enum devmath_context {}

/// A context's device. The texts last as long as the context. A size that is not known is -1.
#[repr(C)]
pub struct devmath_device {
    /// As DEVMATH_BACKEND spells it.
    pub backend: *const c_char,
    pub name: *const c_char,
    pub index: c_int,
    /// How many devices the backend has.
    pub count: c_int,
    pub is_gpu: c_int,
    /// Whether the host may read and write the device's memory through its addresses.
    pub is_host_memory: c_int,
    pub has_f64: c_int,
    /// Whether it gives the same bits as every other device for which this holds.
    pub same_bits: c_int,
    /// Where the driver does not tell, it is the total less devmath's live allocations.
    pub free_bytes: i64,
    pub total_bytes: i64,
    /// Zeros. Later versions may put more here.
    pub reserved: [i64; 8],
}

/// Sums round after each addition, in an order that is the same on every backend. This is the default.
pub const DEVMATH_SUMS_ORDERED: c_int = 0;
/// Sums round once, so the order of the terms and the number of ranks do not matter.
pub const DEVMATH_SUMS_EXACT: c_int = 1;

impl Handle for devmath_context {
    type Object = Queue;
    const NOUN: &str = "context";
}

/// What a context and its further streams share.
pub struct Family {
    /// It carries the sums and the communicator.
    pub context: RwLock<Context>,
    pub further: Mutex<Vec<Weak<Queue>>>,
    backend: CString,
    name: CString,
    /// The backend's devices. Fortran describes the device often, and listing them is slow.
    device_count: OnceLock<Result<usize>>,
}

pub struct Queue {
    pub family: Arc<Family>,
    /// A further stream is made at its first use, since calls have to be ordered once there are two.
    pub stream: Option<Mutex<Option<Stream>>>,
}

/// A request for a shared context, its device, and its handle.
static SHARED: Mutex<Vec<(String, c_int, String, usize)>> = Mutex::new(Vec::new());

/// Opens the first device of a list such as "cuda:local,host" that starts. With null or empty text, the list is
/// the environment variable DEVMATH_BACKEND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_context_create(
    backend: *const c_char,
    context: *mut *mut devmath_context,
) -> devmath_status {
    // SAFETY: by the header, `backend` is null or terminated; `context` is null or writable.
    call("context_create", || unsafe {
        let context = Out::new("context", context)?;
        open(&text(backend), -1).map(|opened| context.set(new_family(opened, false)))
    })
}

/// As devmath_context_create, but gives the process's one shared context for that device, as Fortran gets
/// them. Releasing it does nothing. Unless `local_rank` is negative, a backend that has no index in the list takes
/// the device `local_rank` modulo its count, which is that of its GPUs if it has any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_context_shared(
    backend: *const c_char,
    local_rank: c_int,
    context: *mut *mut devmath_context,
) -> devmath_status {
    call("context_shared", || {
        // SAFETY: by the header, `backend` is null or terminated; `context` is null or writable.
        let (request, context) = unsafe { (text(backend), Out::new("context", context)?) };
        let mut shared = SHARED.lock();
        let asked_before = |(list, rank, device, _): &&(String, c_int, String, usize)| {
            (list.as_str(), *rank) == (&request, local_rank) || *device == request
        };
        let number = match shared.iter().find(asked_before) {
            Some(&(.., number)) => number,
            None => {
                let opened = open(&request, local_rank)?;
                let device = opened.info().spec();
                let same = shared.iter().find(|(_, _, known, _)| *known == device);
                let number = same.map_or_else(|| new_family(opened, true).addr(), |&(.., number)| number);
                shared.push((request.into_owned(), local_rank, device, number));
                number
            }
        };
        context.set(std::ptr::without_provenance_mut(number));
        Ok(())
    })
}

/// Describes the context's device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_context_device(
    context: *mut devmath_context,
    device: *mut devmath_device,
) -> devmath_status {
    call("context_device", || {
        // SAFETY: by the header, `device` is null or writable.
        let (family, device) = (&handle::get(context)?.family, unsafe { Out::new("device", device)? });
        let context = family.context.read().clone();
        let (info, memory) = (context.info(), context.memory_info()?);
        let count = family.device_count.get_or_init(|| {
            let backend = devmath::backends().into_iter().find(|backend| backend.name() == info.backend);
            backend.map_or(Ok(1), |backend| backend.devices().map(|all| all.len()))
        });
        let live = devmath::registry::totals(info).live_bytes;
        let bytes = |bytes: Option<usize>| bytes.map_or(-1, |bytes| bytes as i64);
        device.set(devmath_device {
            backend: family.backend.as_ptr(),
            name: family.name.as_ptr(),
            index: info.index as c_int,
            count: count.clone()? as c_int,
            is_gpu: (info.kind == DeviceKind::Gpu).into(),
            is_host_memory: (info.addressing == Addressing::Host).into(),
            has_f64: info.has_f64.into(),
            same_bits: info.same_bits().into(),
            free_bytes: bytes(memory.free.or(memory.total.map(|total| total.saturating_sub(live)))),
            total_bytes: bytes(memory.total),
            reserved: [0; 8],
        });
        Ok(())
    })
}

/// Sets how sums round from now on, on all of the context's streams.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_set_sums(context: *mut devmath_context, sums: c_int) -> devmath_status {
    call("set_sums", || {
        let sums = choice(
            "`sums`",
            sums,
            &[(DEVMATH_SUMS_ORDERED, Sums::Ordered), (DEVMATH_SUMS_EXACT, Sums::Exact)],
        )?;
        configure(context, |context| context.with_sums(sums))
    })
}

pub fn configure(context: *mut devmath_context, change: impl FnOnce(&Context) -> Context) -> Result<()> {
    let queue = handle::get(context)?;
    let mut context = queue.family.context.write();
    *context = change(&context);
    Ok(())
}

/// The context that a handle stands for, on its stream.
pub fn resolve(context: *mut devmath_context) -> Result<Context> {
    handle::with(context, |queue| {
        let context = queue.family.context.read().clone();
        let Some(mut stream) = queue.stream.as_ref().map(Mutex::lock) else { return Ok(context) };
        let made = stream.clone().map_or_else(|| context.create_stream(), Ok)?;
        Ok(context.on(stream.insert(made)))
    })?
}

fn new_family(context: Context, is_shared: bool) -> *mut devmath_context {
    let (backend, name) = (c_text(&context.info().backend), c_text(&context.info().name));
    let family = Arc::new(Family {
        context: RwLock::new(context),
        further: Mutex::default(),
        backend,
        name,
        device_count: OnceLock::new(),
    });
    handle::fill(Arc::new(Queue { family, stream: None }), is_shared)
}

fn open(list: &str, local_rank: c_int) -> Result<Context> {
    Context::select(Some(list).filter(|list| !list.trim().is_empty()), local_rank.try_into().ok())
}
