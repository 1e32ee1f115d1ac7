//! Neko's pairings and FUNDAL's mirrors: the device memory that stands for a host array. Only the Fortran modules
//! call these, so they are not in the header.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{c_int, c_void};

use devmath::hal::Addressing;
use devmath::{Error, ErrorKind, Result};
use parking_lot::Mutex;

use crate::blocks::{self, Origin};
use crate::context::{devmath_context, resolve};
use crate::raw::{Out, given, pointer};
use crate::status::{call, devmath_status};
use crate::types::{devmath_array, dtype};

/// Neko's pairings: a host array's first address, and a device address.
static PAIRS: Mutex<(BTreeMap<usize, usize>, ByDevice)> = Mutex::new((BTreeMap::new(), BTreeSet::new()));
type ByDevice = BTreeSet<(usize, usize)>;

/// FUNDAL's mirrors: a host array's first address, the mirror's, and their size.
static MIRRORS: Mutex<BTreeMap<usize, (usize, usize)>> = Mutex::new(BTreeMap::new());

/// Pairs a host address with a device's, or if `is_paired` is 0 ends its pairing.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_fortran_pair(host: *const c_void, device: *mut c_void, is_paired: c_int) {
    let (host, device, (by_host, by_device)) = (host.addr(), device.expose_provenance(), &mut *PAIRS.lock());
    by_host.remove(&host).map(|earlier| by_device.remove(&(earlier, host)));
    if is_paired != 0 {
        by_host.insert(host, device);
        by_device.insert((device, host));
    }
}

/// Says whether a host address is paired, and then gives the device's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_paired(host: *const c_void, device: *mut *mut c_void) -> c_int {
    let found = PAIRS.lock().0.get(&host.addr()).copied();
    // SAFETY: by the header, `device` is null or writable.
    if let (Some(found), Ok(device)) = (found, unsafe { Out::new("device", device) }) {
        device.set(pointer(found));
    }
    found.is_some().into()
}

/// Ends every pairing with an address in these bytes.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_fortran_unpair(device: *const c_void, bytes: i64) {
    let (by_host, by_device) = &mut *PAIRS.lock();
    for (_, host) in by_device.extract_if((device.addr(), 0)..(device.addr() + bytes as usize, 0), |_| true) {
        by_host.remove(&host);
    }
}

/// Gives a contiguous host array a mirror, unless it has one of its size. On the CPU that is the array itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_mirror_create(
    context: *mut devmath_context,
    array: *const devmath_array,
) -> devmath_status {
    call("mirror", || {
        // SAFETY: by the header, `array` is null or readable.
        let (context, array) = (resolve(context)?, unsafe { given("array", array)? });
        let (host, bytes) =
            (array.first.addr(), array.packed_len()?.saturating_mul(dtype(array.dtype)?.size()));
        let mut mirrors = MIRRORS.lock();
        if mirrors.get(&host).is_some_and(|&(_, known)| known == bytes) {
            return Ok(());
        }
        let mirror = match context.info().addressing {
            Addressing::Host => host,
            _ => blocks::allocate(&context, bytes, "mirror", Origin::Uncounted)?,
        };
        mirrors.insert(host, (mirror, bytes)).map_or(Ok(()), |(earlier, _)| free_mirror(host, earlier))
    })
}

/// Gives the address in a mirror that matches the first of a host array or section.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_fortran_mirror_find(
    host: *const c_void,
    address: *mut *mut c_void,
) -> devmath_status {
    call("mirror", || {
        let mirrors = MIRRORS.lock();
        let found = mirrors
            .range(..=host.addr())
            .next_back()
            .filter(|&(&first, &(_, bytes))| host.addr() - first < bytes);
        let (first, (mirror, _)) = found.ok_or_else(|| no_mirror(host))?;
        // SAFETY: by the header, `address` is null or writable.
        unsafe { Out::new("address", address) }
            .map(|address| address.set(pointer(mirror + (host.addr() - first))))
    })
}

/// Frees the mirror of the host array with this first address.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_fortran_mirror_free(host: *const c_void) -> devmath_status {
    call("mirror", || {
        let (mirror, _) = MIRRORS.lock().remove(&host.addr()).ok_or_else(|| no_mirror(host))?;
        free_mirror(host.addr(), mirror)
    })
}

fn free_mirror(host: usize, mirror: usize) -> Result<()> {
    if mirror == host { Ok(()) } else { blocks::remove(mirror, false) }
}

fn no_mirror(host: *const c_void) -> Error {
    Error::new(
        ErrorKind::NotRegistered,
        format_args!("the array at {host:p} has none; call dev_alloc_unstr first"),
    )
}
