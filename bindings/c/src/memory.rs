//! Memory and the registry. A device address is a host pointer on the CPU, and a device pointer on CUDA and HIP.
//! On OpenCL it faults when touched. Everywhere, adding an offset to it gives the address of a later element.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_void};

use devmath::{Error, ErrorKind, registry};

use crate::blocks::{self, Origin};
use crate::context::{devmath_context, resolve};
use crate::pinned;
use crate::raw::{Out, count, kept, pointer, text};
use crate::status::{call, call_to_free, devmath_status};

/// A live allocation.
#[repr(C)]
pub struct devmath_allocation {
    pub first: *mut c_void,
    pub bytes: i64,
    /// As DEVMATH_BACKEND spells it, such as "cuda:0". Both texts last until this thread's next devmath_find.
    pub device: *const c_char,
    pub label: *const c_char,
    /// Zeros. Later versions may put more here.
    pub reserved: [i64; 8],
}

thread_local! {
    static DEVICE: RefCell<CString> = RefCell::default();
    static LABEL: RefCell<CString> = RefCell::default();
    static REPORT: RefCell<CString> = RefCell::default();
}

/// Allocates zeros, aligned for any type, and waits for them, so that other libraries may use the memory at once.
/// No bytes give null. The label is for reports, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_alloc(
    context: *mut devmath_context,
    bytes: i64,
    label: *const c_char,
    address: *mut *mut c_void,
) -> devmath_status {
    call("alloc", || {
        // SAFETY: by the header, `label` is null or terminated; `address` is null or writable.
        let (label, address) = unsafe { (text(label), Out::new("address", address)?) };
        let first = blocks::allocate(&resolve(context)?, count("bytes", bytes)?, &label, Origin::Allocated)?;
        address.set(pointer(first));
        Ok(())
    })
}

/// Lets calls use memory of the context's device that another library owns, until devmath_free gives it back.
/// OpenCL has no addresses to adopt.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_adopt(
    context: *mut devmath_context,
    address: *mut c_void,
    bytes: i64,
) -> devmath_status {
    call("adopt", || {
        // SAFETY: the caller promises that the memory is the device's, and stays until it is given back.
        let memory = unsafe {
            registry::adopt(&resolve(context)?, address.expose_provenance(), count("bytes", bytes)?)?
        };
        blocks::insert(memory, Origin::Uncounted);
        Ok(())
    })
}

/// Frees an allocation once the work on it has finished. On CUDA and HIP it waits for the whole device, as cudaFree
/// does. Before it gives adopted memory back, it waits for the context's streams. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_free(address: *mut c_void) -> devmath_status {
    call_to_free("free", || match address.addr() {
        0 => Ok(()),
        // Pinned memory that has been adopted is given back first.
        address if pinned::size_of_holder(address).is_some() && blocks::owner(address).is_none() => {
            pinned::remove(address)
        }
        address => blocks::remove(address, false),
    })
}

/// Gives the freed memory that the context keeps for reuse back to the driver.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_trim(context: *mut devmath_context) -> devmath_status {
    call("trim", || resolve(context).map(|context| _ = context.trim_pool()))
}

/// Describes the allocation that holds an address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_find(
    address: *const c_void,
    allocation: *mut devmath_allocation,
) -> devmath_status {
    call("find", || {
        // SAFETY: by the header, `allocation` is null or writable.
        let allocation = unsafe { Out::new("allocation", allocation)? };
        let record = registry::find(address.addr()).filter(|record| blocks::owner(record.address).is_some());
        let unknown =
            || Error::new(ErrorKind::NotRegistered, format_args!("no live allocation holds {address:p}"));
        let record = record.ok_or_else(unknown)?;
        let (device, label) = (kept(&DEVICE, &record.device), kept(&LABEL, &record.label));
        allocation.set(devmath_allocation {
            first: pointer(record.address),
            bytes: record.bytes as i64,
            device,
            label,
            reserved: [0; 8],
        });
        Ok(())
    })
}

/// Gives the number and the size of the live results of devmath_alloc on a device, or with null or empty text on all.
/// The text means what it does to devmath_context_create, so "cuda" is "cuda:0", and an unknown name is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_allocated(
    device: *const c_char,
    count: *mut i64,
    bytes: *mut i64,
) -> devmath_status {
    call("allocated", || {
        // SAFETY: by the header, `device` is null or terminated; `count` and `bytes` are null or writable.
        let (device, count, bytes) =
            unsafe { (text(device), Out::new("count", count)?, Out::new("bytes", bytes)?) };
        let named = Some(&*device).filter(|device| !device.trim().is_empty()).map(devmath::device_named);
        let totals = blocks::totals(named.transpose()?.as_deref());
        count.set(totals.0 as i64);
        bytes.set(totals.1 as i64);
        Ok(())
    })
}

/// Gives lines for people: each device's totals and live allocations, devmath's own included. They last until
/// this thread asks again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_report(lines: *mut *const c_char) -> devmath_status {
    call("report", || {
        // SAFETY: by the header, `lines` is null or writable.
        let lines = unsafe { Out::new("lines", lines)? };
        lines.set(kept(&REPORT, &registry::report()));
        Ok(())
    })
}

/// Sets the process's policy to "off", "warn" or "error", in place of DEVMATH_REGISTRY. Under "error", copies
/// refuse device memory that devmath does not know.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_set_policy(policy: *const c_char) -> devmath_status {
    // SAFETY: by the header, `policy` is null or terminated.
    call("set_policy", || unsafe { text(policy) }.parse().map(registry::set_policy))
}
