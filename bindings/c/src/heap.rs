//! Frees an array that may have come from `malloc`, or may be static, on a stack or a part of another.

use std::ffi::c_void;

/// Frees the array if the word before it is what glibc's `malloc` writes for a block of just this size.
///
/// # Safety
/// The array is readable, and is not used again.
pub unsafe fn free_if_whole(first: *mut c_void, bytes: usize) -> bool {
    const WORD: usize = size_of::<usize>();
    const SMALLEST_PAGE: usize = 4096;
    const IS_MAPPED: usize = 2;
    // At a page's start, the word before may not be readable.
    if !cfg!(target_env = "gnu")
        || !first.addr().is_multiple_of(2 * WORD)
        || first.addr().is_multiple_of(SMALLEST_PAGE)
    {
        return false;
    }
    // SAFETY: the word is on the array's page, and `free` gets only what has the marks of a block.
    unsafe {
        let header = first.cast::<usize>().wrapping_sub(1).read_volatile();
        let (size, least) = (header & !7, (bytes + WORD).next_multiple_of(2 * WORD).max(4 * WORD));
        let is_block = if header & IS_MAPPED != 0 {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            first.addr() % page == 2 * WORD && size == (least + WORD).next_multiple_of(page)
        } else {
            // A remainder that is too small to be a block stays with this one.
            [least, least + 2 * WORD].contains(&size)
        };
        is_block.then(|| libc::free(first)).is_some()
    }
}
