//! Several axes counted through as one.

use devmath_hal::{Axis, MAX_RANK};

/// Axes under one index, in which the first is the fastest. Their strides count bytes.
pub struct Axes {
    axes: [Axis; MAX_RANK],
    rank: usize,
    len: usize,
}

impl Axes {
    pub fn new() -> Self {
        Self { axes: [Axis { extent: 1, dst_stride: 0, src_stride: 0 }; MAX_RANK], rank: 0, len: 1 }
    }

    pub fn push(&mut self, axis: Axis) {
        self.axes[self.rank] = axis;
        self.rank += 1;
        self.len *= axis.extent;
    }

    pub fn as_slice(&self) -> &[Axis] {
        &self.axes[..self.rank]
    }

    /// The number of indices.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The offsets of an index in the destination and in the source.
    #[inline]
    pub fn offsets(&self, index: usize) -> (isize, isize) {
        let (mut dst, mut src, mut rest) = (0, 0, index);
        for axis in self.as_slice() {
            let position = (rest % axis.extent) as isize;
            rest /= axis.extent;
            dst += position * axis.dst_stride;
            src += position * axis.src_stride;
        }
        (dst, src)
    }

    /// Visits the offsets of `count` indices from `first`. It divides only to find the first.
    #[inline(always)]
    pub fn for_each(&self, first: usize, mut count: usize, mut visit: impl FnMut(isize, isize)) {
        let (mut positions, mut rest, [fastest, slower @ ..]) = ([0; MAX_RANK], first, &self.axes);
        let (mut dst, mut src) = (0, 0);
        for (axis, position) in self.as_slice().iter().zip(&mut positions) {
            if rest > 0 {
                (*position, rest) = (rest % axis.extent, rest / axis.extent);
                (dst, src) =
                    (dst + *position as isize * axis.dst_stride, src + *position as isize * axis.src_stride);
            }
        }
        let [mut start, mut positions @ ..] = positions;
        loop {
            let steps = (fastest.extent - start).min(count);
            for step in 0..steps as isize {
                visit(dst + step * fastest.dst_stride, src + step * fastest.src_stride);
            }
            count -= steps;
            if count == 0 {
                return;
            }
            (dst, src, start) =
                (dst - start as isize * fastest.dst_stride, src - start as isize * fastest.src_stride, 0);
            for (axis, position) in slower.iter().zip(&mut positions) {
                let step = if *position + 1 < axis.extent { 1 } else { -(*position as isize) };
                (dst, src) = (dst + step * axis.dst_stride, src + step * axis.src_stride);
                *position = position.wrapping_add_signed(step);
                if step == 1 {
                    break;
                }
            }
        }
    }
}
