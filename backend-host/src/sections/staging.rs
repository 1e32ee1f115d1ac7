//! Copies a row of a section to or from a buffer.

/// Each end is an address and a step in elements.
///
/// # Safety
/// Both have `count` elements of `size` bytes, which are aligned to that or to 8, and the two are apart.
#[inline(always)]
pub unsafe fn copy(size: usize, dst: (*mut u8, isize), src: (*mut u8, isize), count: usize) {
    // SAFETY: each type has that size, and no greater alignment.
    unsafe {
        match size {
            1 => copy_as::<u8>(dst, src, count),
            2 => copy_as::<u16>(dst, src, count),
            4 => copy_as::<u32>(dst, src, count),
            8 => copy_as::<u64>(dst, src, count),
            _ => copy_as::<[u64; 2]>(dst, src, count),
        }
    }
}

#[inline(always)]
unsafe fn copy_as<T: Copy>((dst, to): (*mut u8, isize), (src, from): (*mut u8, isize), count: usize) {
    let (dst, src) = (dst.cast::<T>(), src.cast::<T>().cast_const());
    let each = |to: isize, from: isize| {
        // SAFETY: both ends have `count` elements at these steps.
        (0..count as isize).for_each(|k| unsafe { *dst.offset(k * to) = *src.offset(k * from) })
    };
    // Steps that are constants are vectorised.
    match (to, from) {
        // SAFETY: as above, and they are apart.
        (1, 1) if count >= 8 => unsafe { dst.copy_from_nonoverlapping(src, count) },
        // SAFETY: as above.
        (1, 0) => unsafe {
            std::slice::from_raw_parts_mut(dst.cast(), count).fill(std::mem::MaybeUninit::new(*src))
        },
        (1, -1) => each(1, -1),
        _ => each(to, from),
    }
}

/// # Safety
/// `row` has room for `count` values.
#[inline(always)]
pub unsafe fn count(row: *mut i64, first: isize, step: isize, count: usize) {
    // SAFETY: the row has room.
    (0..count).for_each(|k| unsafe { *row.add(k) = (first + k as isize * step) as i64 });
}
