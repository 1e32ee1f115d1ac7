//! Tells AddressSanitizer which of the pool's bytes are in use, since to the allocator they all are.
//!
//! It is found by the linker, so that an ordinary build of devmath serves a sanitized application too.

use std::ffi::c_void;

use devmath_hal::{Addressing, DeviceInfo};

type Mark = Option<unsafe extern "C" fn(first: *const c_void, bytes: usize)>;

/// The functions that forbid a range and allow it, or null without the sanitizer. Stable Rust has no weak
/// references of its own, and `dlsym` does not see a sanitizer that is linked statically.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linked {
    std::arch::global_asm!(
        ".weak __asan_poison_memory_region, __asan_unpoison_memory_region, devmath_sanitizer_marks",
        ".hidden devmath_sanitizer_marks",
        ".pushsection .data.rel.ro, \"aw\"",
        ".balign 8",
        "devmath_sanitizer_marks: .quad __asan_poison_memory_region, __asan_unpoison_memory_region",
        ".popsection",
    );

    // SAFETY: the two words above never change, and sanitizer/asan_interface.h gives both functions that type.
    unsafe extern "C" {
        #[link_name = "devmath_sanitizer_marks"]
        pub safe static MARKS: [super::Mark; 2];
    }
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod linked {
    pub static MARKS: [super::Mark; 2] = [None; 2];
}

/// Makes it an error to touch a block beyond its first `used` bytes.
///
/// # Safety
/// The device has allocated `capacity` bytes at `address`, and not freed them.
#[inline(never)]
pub unsafe fn mark(device: &DeviceInfo, address: usize, used: usize, capacity: usize) {
    // Another backend's work on a block may still be queued when the pool gets it back.
    if let [Some(forbid), Some(allow)] = linked::MARKS
        && device.addressing == Addressing::Host
        && matches!(&*device.backend, "host" | "reference")
    {
        // SAFETY: the caller promises the block, which on these backends is host memory.
        unsafe {
            allow(std::ptr::without_provenance(address), used);
            forbid(std::ptr::without_provenance(address + used), capacity - used);
        }
    }
}
