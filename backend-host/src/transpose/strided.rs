//! Copies with any strides, an element or a contiguous run at a time, in tiles that stay in the cache.

use std::ops::Range;

use devmath_hal::{Axis, Transpose};
use smallvec::SmallVec;

use super::axes::is_contiguous;
use super::lines::{self, LINE, LONG_RUN_BYTES};
use crate::lookahead::prefetch;
use crate::memory::pointer;
use crate::simd::bytes::Vector;

/// The edge of a tile, in elements.
const TILE: usize = 32;

/// The length of a tile where both sides are fastest along one axis and nothing is gained by turning it.
const RUN: usize = 4096;

/// In a shorter run, the ragged ends cost more than streaming the lines between them saves.
const STREAMED_RUN_BYTES: usize = 512;

/// The bytes by which prefetching leads streamed runs.
const LEAD_BYTES: usize = 4096;

/// The height of a tile whose rows are no longer than a line, and the rows by which prefetching leads there.
const SHORT_ROWS: usize = 256;
const LEAD_ROWS: isize = 16;

/// A copy cut into tiles that threads can take in any order.
pub struct Strided<'a> {
    transpose: &'a Transpose,
    /// The axis along which the destination is fastest, and the tile's length along it.
    inner: (Axis, usize),
    /// The axis along which the source is fastest, or else the next one, and the tile's length along it.
    across: (Axis, usize),
    outer: SmallVec<[Axis; 8]>,
}

impl<'a> Strided<'a> {
    pub fn new(transpose: &'a Transpose) -> Self {
        let mut outer = SmallVec::from_slice(transpose.axes());
        let inner: Axis = outer.remove(0);
        let step = |axis: &Axis| axis.src_stride.unsigned_abs();
        let row_bytes = is_contiguous(&inner).then_some(inner.extent * transpose.element_size());
        // Short rows need a long loop around them. An axis too short for that comes next, since it may join opposite faces.
        let is_too_short =
            |axis: &Axis| matches!(row_bytes, Some(..=LINE)) && axis.extent < LEAD_ROWS as usize;
        outer.sort_by_key(|axis| !is_too_short(axis));
        let across =
            match (0..outer.len()).min_by_key(|&axis| (is_too_short(&outer[axis]), step(&outer[axis]))) {
                Some(axis) => outer.remove(axis),
                None => Axis { extent: 1, ..inner },
            };
        let (length, height) = match row_bytes {
            Some(..=LINE) => (RUN, SHORT_ROWS),
            Some(LONG_RUN_BYTES..) => (8 * LONG_RUN_BYTES / transpose.element_size(), 1),
            _ => (if step(&inner) <= step(&across) { RUN } else { TILE }, TILE),
        };
        Self { transpose, inner: (inner, length), across: (across, height), outer }
    }

    pub fn count(&self) -> usize {
        let ((inner, length), (across, height)) = (self.inner, self.across);
        let planes: usize = self.outer.iter().map(|axis| axis.extent).product();
        inner.extent.div_ceil(length) * across.extent.div_ceil(height) * planes
    }

    /// # Safety
    /// The transpose is valid, the CPU has `V`, and `tiles` lie below [`count`](Self::count). After
    /// `streaming`, the thread calls [`crate::streaming::fence`].
    pub unsafe fn copy<V: Vector>(&self, tiles: Range<usize>, streaming: bool) {
        // SAFETY: the transpose is valid, the tiles are its own, the CPU has `V`, and each type has the element's size.
        unsafe {
            match self.transpose.element_size() {
                1 => self.copy_as::<V, u8>(tiles, streaming),
                2 => self.copy_as::<V, u16>(tiles, streaming),
                4 => self.copy_as::<V, u32>(tiles, streaming),
                8 => self.copy_as::<V, u64>(tiles, streaming),
                _ => self.copy_as::<V, [u64; 2]>(tiles, streaming),
            }
        }
    }

    unsafe fn copy_as<V: Vector, T: Copy>(&self, tiles: Range<usize>, streaming: bool) {
        let ((inner, length), (across, height)) = (self.inner, self.across);
        for tile in tiles {
            let (mut dst, mut src) = (pointer::<T>(self.transpose.dst), pointer::<T>(self.transpose.src));
            let mut rest = tile;
            // Moves to this tile's start along an axis, and gives the tile's extent there.
            let mut advance = |axis: Axis, length: usize| {
                let count = axis.extent.div_ceil(length);
                let start = rest % count * length;
                rest /= count;
                dst = dst.wrapping_offset(start as isize * axis.dst_stride);
                src = src.wrapping_offset(start as isize * axis.src_stride);
                length.min(axis.extent - start)
            };
            let (columns, rows) = (advance(inner, length), advance(across, height));
            self.outer.iter().for_each(|&axis| _ = advance(axis, 1));

            let (contiguous, bytes) = (is_contiguous(&inner), columns * size_of::<T>());
            if contiguous && bytes <= LINE {
                // SAFETY: these are rows of the transpose, whose two sides share no element, and the CPU has `V`.
                unsafe { copy_short_rows::<V, T>(dst, src, bytes, Axis { extent: rows, ..across }) };
                continue;
            }
            let streams = streaming && contiguous && bytes >= STREAMED_RUN_BYTES;
            for row in 0..rows as isize {
                // SAFETY: these are elements of the transpose, whose two sides share none, and the CPU has `V`.
                unsafe {
                    let (dst, src) =
                        (dst.offset(row * across.dst_stride), src.offset(row * across.src_stride));
                    if streams {
                        let lead =
                            LEAD_BYTES.div_ceil(bytes) as isize * across.src_stride * size_of::<T>() as isize;
                        lines::prefetch_ragged_ends::<V>(
                            dst.wrapping_offset(across.dst_stride).cast(),
                            bytes,
                        );
                        V::enabled(
                            #[inline(always)]
                            move || lines::stream_run::<V>(dst.cast(), src.cast(), bytes, lead),
                        );
                    } else if contiguous {
                        dst.copy_from_nonoverlapping(src, columns);
                    } else {
                        for column in 0..columns as isize {
                            *dst.offset(column * inner.dst_stride) = *src.offset(column * inner.src_stride);
                        }
                    }
                }
            }
        }
    }
}

/// Each row is a miss of the cache, and the CPU's own prefetching does not follow such long steps.
///
/// # Safety
/// As for [`lines::copy`], for each row.
unsafe fn copy_short_rows<V: Vector, T>(dst: *mut T, src: *mut T, bytes: usize, rows: Axis) {
    let row = |number: isize| {
        [dst.wrapping_offset(number * rows.dst_stride), src.wrapping_offset(number * rows.src_stride)]
    };
    for number in 0..rows.extent as isize {
        row(number + LEAD_ROWS).into_iter().for_each(|later| prefetch(later.addr()));
        let [dst, src] = row(number);
        // SAFETY: the caller vouches for the row, and a CPU that has `V` has its narrow vector.
        unsafe { lines::copy::<V::Narrow>(dst.cast(), src.cast(), bytes) };
    }
}
