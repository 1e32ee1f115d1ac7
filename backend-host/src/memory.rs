//! Host memory behind [`Memory`] handles.

use std::alloc::Layout;
use std::sync::LazyLock;

use devmath_hal::{Error, ErrorKind, Location, Memory, Result};

use crate::cgroup;

/// Allocations start on a cache line, so that no vector load straddles two.
pub const CACHE_LINE: usize = 64;

/// The machine's memory in bytes.
static INSTALLED: LazyLock<Option<usize>> = LazyLock::new(system::total);

/// The part of it that the process may use.
pub static TOTAL: LazyLock<Option<usize>> =
    LazyLock::new(|| INSTALLED.iter().copied().chain(cgroup::memory_limit()).min());

/// Whether some memory is nearer to some CPUs than to others.
pub static HAS_SEVERAL_NODES: LazyLock<bool> = LazyLock::new(|| {
    std::fs::read_to_string("/sys/devices/system/node/has_cpu").is_ok_and(|nodes| nodes.contains(['-', ',']))
});

pub use self::system::{last_cache, prefer_huge_pages};

#[inline]
pub fn pointer<T>(location: Location) -> *mut T {
    std::ptr::with_exposed_provenance_mut(location.memory.0 + location.offset)
}

pub fn alloc(bytes: usize) -> Result<Memory> {
    let refused = |reason: &str| {
        Error::new(ErrorKind::OutOfMemory, format_args!("cannot allocate {bytes} bytes: {reason}"))
    };
    // A system that overcommits would grant this, and kill the process when it is filled.
    if let Some(total) = INSTALLED.filter(|&total| bytes > total) {
        return Err(refused(&format!("this machine has {total} bytes of memory")));
    }
    cgroup::check_room(bytes).map_err(|error| refused(&error.to_string()))?;
    let layout = layout(bytes).ok_or_else(|| refused("that is more than the address space"))?;
    // SAFETY: the layout's size is not zero.
    let first = unsafe { std::alloc::alloc(layout) };
    if first.is_null() {
        return Err(refused("the system has no more memory to give"));
    }
    prefer_huge_pages(first, bytes);
    Ok(Memory(first.expose_provenance()))
}

/// # Safety
/// `memory` came from [`alloc`] with these `bytes`, and is not used again.
pub unsafe fn free(memory: Memory, bytes: usize) {
    if let Some(layout) = layout(bytes) {
        // SAFETY: this is the layout that it was allocated with.
        unsafe { std::alloc::dealloc(pointer(memory.at(0)), layout) };
    }
}

/// Writes to each page of a part of an allocation, which makes the system take those pages from this thread's node.
///
/// # Safety
/// The bytes lie in the allocation, and hold nothing yet.
pub unsafe fn touch(memory: Memory, bytes: std::ops::Range<usize>) {
    const SMALLEST_PAGE: usize = 4096;
    // SAFETY: the caller promises these bytes.
    bytes
        .step_by(SMALLEST_PAGE)
        .for_each(|offset| unsafe { pointer::<u8>(memory.at(offset)).write_volatile(0) });
}

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.max(1), CACHE_LINE).ok()
}

#[cfg(target_os = "linux")]
mod system {
    const HUGE_PAGE: usize = 2 << 20;

    pub fn total() -> Option<usize> {
        // SAFETY: sysconf has no preconditions.
        let [pages, page_size] =
            [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
        usize::try_from(pages).ok()?.checked_mul(usize::try_from(page_size).ok()?)
    }

    pub fn last_cache() -> Option<usize> {
        let sizes = (0..8).filter_map(|index| {
            let text =
                std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size"))
                    .ok()?;
            text.trim().strip_suffix('K')?.parse::<usize>().ok()
        });
        sizes.max().map(|kibibytes| kibibytes << 10)
    }

    /// A loop over several large arrays misses the TLB on every small page, and the first one takes a fault for each.
    pub fn prefer_huge_pages(first: *mut u8, bytes: usize) {
        let skipped = first.align_offset(HUGE_PAGE);
        let whole_pages = bytes.saturating_sub(skipped) / HUGE_PAGE;
        if whole_pages > 0 {
            // SAFETY: the range lies in the caller's allocation, and the advice changes no contents.
            unsafe { libc::madvise(first.add(skipped).cast(), whole_pages * HUGE_PAGE, libc::MADV_HUGEPAGE) };
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn total() -> Option<usize> {
        None
    }

    pub fn last_cache() -> Option<usize> {
        None
    }

    pub fn prefer_huge_pages(_first: *mut u8, _bytes: usize) {}
}
