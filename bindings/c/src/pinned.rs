//! Pinned memory, and transfers that do not wait. From such a transfer until the wait for it, the host must not write
//! to its pinned bytes, nor read those of a download. devmath's own copies wait by themselves.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::Arc;

use devmath::hal::with_type;
use devmath::{Array, Buffer, Context, Element, Error, ErrorKind, Event, PinnedBuffer, Result};
use parking_lot::Mutex;

use crate::context::{devmath_context, resolve};
use crate::copies::{
    DEVMATH_DEVICE_TO_HOST, DEVMATH_HOST_TO_DEVICE, Side, as_bytes, owner, sides, transposed,
};
use crate::raw::{List, Out, count, given, pointer};
use crate::status::{call, devmath_status};
use crate::types::{choice, devmath_array};

/// The most transfers that a region tracks, for a caller that only ever waits for whole streams.
const MOST_TRACKED: usize = 1024;

static REGIONS: Mutex<BTreeMap<usize, Arc<PinnedRegion>>> = Mutex::new(BTreeMap::new());

struct PinnedRegion {
    owner: Context,
    memory: PinnedBuffer<i8>,
    addresses: Range<usize>,
    /// Those that may not have finished, oldest first.
    transfers: Mutex<VecDeque<Transfer>>,
}

struct Transfer {
    addresses: Range<usize>,
    done: Arc<Event>,
}

/// Allocates zeros in page-locked host memory, for transfers of this context. No bytes give null. Pinning is slow, so
/// keep the memory. devmath_free frees it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_alloc_pinned(
    context: *mut devmath_context,
    bytes: i64,
    address: *mut *mut c_void,
) -> devmath_status {
    call("alloc_pinned", || {
        // SAFETY: by the header, `address` is null or writable.
        let (context, address) = (resolve(context)?, unsafe { Out::new("address", address)? });
        let first = match count("bytes", bytes)? {
            0 => 0,
            bytes => allocate(context, bytes)?,
        };
        address.set(pointer(first));
        Ok(())
    })
}

/// Queues a copy of bytes between the device and any part of pinned memory, and does not wait for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_memcpy_async(
    context: *mut devmath_context,
    dst: *mut c_void,
    src: *const c_void,
    bytes: i64,
    direction: c_int,
) -> devmath_status {
    // SAFETY: by the header, foreign device memory has `bytes` bytes; the pinned side is checked.
    call("memcpy_async", || unsafe {
        queue_copy(&resolve(context)?, &as_bytes(dst, bytes)?, &as_bytes(src, bytes)?, direction)
    })
}

/// The same for the arguments of devmath_copy_array. The device's side may be any section, which the device packs or
/// unpacks. The pinned side has no gaps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_copy_array_async(
    context: *mut devmath_context,
    dst: *const devmath_array,
    src: *const devmath_array,
    axes: List<c_int>,
    direction: c_int,
) -> devmath_status {
    // SAFETY: by the header, what is on the host, or foreign, is as large as its description.
    call("copy_array_async", || unsafe {
        queue_copy(&resolve(context)?, given("dst", dst)?, &transposed(given("src", src)?, axes)?, direction)
    })
}

/// Waits for the transfers to and from these bytes of pinned memory, though not for work that was queued after them.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_wait_pinned(address: *const c_void, bytes: i64) -> devmath_status {
    call("wait_pinned", || wait(&(address.addr()..address.addr().saturating_add(count("bytes", bytes)?))))
}

pub fn wait(addresses: &Range<usize>) -> Result<()> {
    if addresses.is_empty() { Ok(()) } else { region_of(addresses)?.wait(addresses) }
}

/// As `wait`, for host memory that need not be pinned.
pub fn wait_for_transfers(addresses: &Range<usize>) -> Result<()> {
    holder(addresses.start).map_or(Ok(()), |region| region.wait(addresses))
}

pub fn size_of_holder(address: usize) -> Option<usize> {
    holder(address).map(|region| region.addresses.len())
}

pub fn remove(address: usize) -> Result<()> {
    // The region is dropped after the lock, since that waits for the device.
    let region = REGIONS.lock().remove(&address);
    region.map(drop).ok_or_else(|| {
        Error::new(
            ErrorKind::NotRegistered,
            format_args!("{address:#x} lies inside pinned memory; give the start"),
        )
    })
}

fn allocate(owner: Context, bytes: usize) -> Result<usize> {
    let mut memory = owner.pinned::<i8>(bytes)?;
    let first = memory.wait()?.as_mut_ptr().expose_provenance();
    let region = PinnedRegion { owner, addresses: first..first + bytes, memory, transfers: Mutex::default() };
    REGIONS.lock().insert(first, Arc::new(region));
    Ok(first)
}

fn holder(address: usize) -> Option<Arc<PinnedRegion>> {
    let regions = REGIONS.lock();
    let (_, region) = regions.range(..=address).next_back()?;
    region.addresses.contains(&address).then(|| Arc::clone(region))
}

/// The region that holds all of these addresses.
fn region_of(addresses: &Range<usize>) -> Result<Arc<PinnedRegion>> {
    let first = addresses.start;
    let region = holder(first).ok_or_else(|| {
        let message =
            format!("the memory at {first:#x} is not pinned, or has been freed; use devmath_alloc_pinned");
        Error::new(ErrorKind::NotRegistered, message)
    })?;
    if addresses.end > region.addresses.end {
        let (bytes, left) = (addresses.len(), region.addresses.end - first);
        let message = format!(
            "{bytes} bytes at {first:#x} run outside their pinned memory, which has {left} from there"
        );
        return Err(Error::new(ErrorKind::OutOfRange, message));
    }
    Ok(region)
}

unsafe fn queue_copy(
    context: &Context,
    dst: &devmath_array,
    src: &devmath_array,
    direction: c_int,
) -> Result<()> {
    let directions = [(DEVMATH_HOST_TO_DEVICE, "host to device"), (DEVMATH_DEVICE_TO_HOST, "device to host")];
    choice("the direction", direction, &directions)?;
    let ((dtype, dst, src), is_upload) = (sides(dst, src)?, direction == DEVMATH_HOST_TO_DEVICE);
    let (device, host) = if is_upload { (dst, src) } else { (src, dst) };
    if !host.layout.is_contiguous() {
        let message = "it has gaps; use a part of the pinned memory that has none, or a copy that waits";
        return Err(host.named(Error::new(ErrorKind::NotContiguous, message)));
    }
    let region = (!host.span.is_empty()).then(|| region_of(&host.span)).transpose();
    let region = region.map_err(|error| host.named(error))?;
    if host.overlaps(&device) {
        return Err(Error::new(ErrorKind::Overlap, "`dst` overlaps `src`"));
    }
    with_type!(dtype, T => {
        // SAFETY: by the header, foreign device memory is as large as its description.
        let array = unsafe { device.on_device::<T>(context, None)? };
        queue_elements(&owner(context, &array), &array, (region.as_deref(), &host), is_upload)
    })
}

/// There is no region if the host's side has no elements.
fn queue_elements<T: Element>(
    context: &Context,
    array: &Array<T>,
    (region, host): (Option<&PinnedRegion>, &Side),
    is_upload: bool,
) -> Result<()> {
    let transfer = |buffer: &Buffer<T>| {
        region.map_or(Ok(()), |region| region.queue(context, buffer, host.span.start, is_upload))
    };
    if *array.layout() == host.layout {
        return transfer(array.storage());
    }
    // The pool orders the next use of this memory behind the work that is queued here.
    let packed = Array::from_buffer(context.zeros(host.layout.storage_len())?, host.layout.clone())?;
    if is_upload {
        transfer(packed.storage()).and_then(|()| context.copy_array(array, &packed))
    } else {
        context.copy_array(&packed, array).and_then(|()| transfer(packed.storage()))
    }
}

impl PinnedRegion {
    fn queue<T: Element>(
        &self,
        context: &Context,
        buffer: &Buffer<T>,
        first: usize,
        is_upload: bool,
    ) -> Result<()> {
        let addresses = first..first + buffer.len() * size_of::<T>();
        assert!(
            self.addresses.start <= first && addresses.end <= self.addresses.end,
            "`region_of` has checked it"
        );
        let mut transfers = self.transfers.lock();
        if transfers.len() == MOST_TRACKED
            && let Some(oldest) = transfers.pop_front()
        {
            oldest.done.synchronize()?;
        }
        // They may be on other streams.
        for earlier in transfers.iter().filter(|earlier| earlier.overlaps(&addresses)) {
            context.wait_event(&earlier.done)?;
        }
        let part = (&self.memory, first - self.addresses.start);
        // SAFETY: the bytes lie in the region, as asserted, which waits for the event before it is freed. Other transfers
        // of them have been ordered above, and the header tells the application to leave them alone.
        let done = Arc::new(unsafe { context.transfer_part(buffer, part, is_upload)? });
        // This event now stands for the transfers that it covers.
        transfers.retain(|earlier| earlier.addresses.start < first || addresses.end < earlier.addresses.end);
        transfers.push_back(Transfer { addresses, done });
        Ok(())
    }

    /// It holds no lock meanwhile, so that other threads can queue transfers of other parts.
    fn wait(&self, addresses: &Range<usize>) -> Result<()> {
        let overlapping =
            |transfer: &Transfer| transfer.overlaps(addresses).then(|| Arc::clone(&transfer.done));
        let events: Vec<_> = self.transfers.lock().iter().filter_map(overlapping).collect();
        // After a failure too, nothing is pending.
        let waited = events.iter().try_for_each(|event| event.synchronize());
        self.transfers
            .lock()
            .retain(|transfer| !events.iter().any(|event| Arc::ptr_eq(event, &transfer.done)));
        waited
    }
}

impl Drop for PinnedRegion {
    fn drop(&mut self) {
        let _ = self.wait(&self.addresses);
        // Other libraries may have queued copies too.
        let _ = self.owner.synchronize_device();
    }
}

impl Transfer {
    fn overlaps(&self, addresses: &Range<usize>) -> bool {
        self.addresses.start.max(addresses.start) < self.addresses.end.min(addresses.end)
    }
}
