//! Ends the program like any other failure when memory runs out. devmath reports that as an error, but the
//! crates that read and build the matrix would abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

struct Reporting;

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

fn granted(first: *mut u8, bytes: usize) -> *mut u8 {
    if first.is_null() {
        let _ = writeln!(std::io::stderr(), "cg: out of memory: cannot allocate {bytes} more bytes");
        // SAFETY: `_exit` has no preconditions. Unlike `exit` it runs no handler, which might allocate.
        unsafe { libc::_exit(1) }
    }
    first
}

// SAFETY: it passes every call on to the system's allocator, and never unwinds.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller promises a size that is not zero.
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn realloc(&self, first: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the block came from `System` with this layout, and the caller promises a valid size.
        granted(unsafe { System.realloc(first, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, first: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System` with this layout.
        unsafe { System.dealloc(first, layout) }
    }
}
