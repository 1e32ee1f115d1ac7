//! Copies with any strides, an element or a contiguous run at a time, in tiles that stay in the cache.

use std::ops::Range;

use devmath_hal::{Axis, Transpose};
use smallvec::SmallVec;

use super::lines::{self, Lookahead};
use crate::memory::pointer;
use crate::simd::bytes::Vector;

/// The edge of a tile, in elements.
const TILE: usize = 32;

/// The length of a tile where both sides are fastest along one axis and nothing is gained by turning it.
const RUN: usize = 4096;

/// In a shorter run, the ragged ends cost more than streaming the lines between them saves.
const STREAMED_RUN_BYTES: usize = 512;

/// A copy cut into tiles that threads can take in any order.
pub struct Strided<'a> {
    transpose: &'a Transpose,
    /// The axis along which the destination is fastest, and the tile's length along it.
    inner: (Axis, usize),
    /// The axis along which the source is fastest, or else the next one.
    across: Axis,
    outer: SmallVec<[Axis; 8]>,
}

impl<'a> Strided<'a> {
    pub fn new(transpose: &'a Transpose) -> Self {
        let mut outer = SmallVec::from_slice(transpose.axes());
        let inner: Axis = outer.remove(0);
        let step = |axis: &Axis| axis.src_stride.unsigned_abs();
        let across = match (0..outer.len()).min_by_key(|&axis| step(&outer[axis])) {
            Some(axis) => outer.remove(axis),
            None => Axis { extent: 1, ..inner },
        };
        let length = if step(&inner) <= step(&across) { RUN } else { TILE };
        Self { transpose, inner: (inner, length), across, outer }
    }

    pub fn count(&self) -> usize {
        let (inner, length) = self.inner;
        let planes: usize = self.outer.iter().map(|axis| axis.extent).product();
        inner.extent.div_ceil(length) * self.across.extent.div_ceil(TILE) * planes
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
        let ((inner, length), across) = (self.inner, self.across);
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
            let (columns, rows) = (advance(inner, length), advance(across, TILE));
            self.outer.iter().for_each(|&axis| _ = advance(axis, 1));

            let (contiguous, bytes) =
                ((inner.dst_stride, inner.src_stride) == (1, 1), columns * size_of::<T>());
            let streams = streaming && contiguous && bytes >= STREAMED_RUN_BYTES;
            for row in 0..rows as isize {
                // SAFETY: these are elements of the transpose, whose two sides share none, and the CPU has `V`.
                unsafe {
                    let (dst, src) =
                        (dst.offset(row * across.dst_stride), src.offset(row * across.src_stride));
                    if streams {
                        let next = [src.wrapping_offset(across.src_stride).cast_const().cast()];
                        let mut ahead = Lookahead::new(&next, bytes, 0);
                        lines::prefetch_ragged_ends(dst.wrapping_offset(across.dst_stride).cast(), bytes);
                        V::enabled(
                            #[inline(always)]
                            move || lines::stream::<V>(dst.cast(), src.cast(), bytes, &mut ahead),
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
