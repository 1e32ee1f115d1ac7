//! Several axes counted through as one.

use arrayvec::ArrayVec;
use devmath_hal::{Axis, MAX_RANK, Transpose};

pub type PerAxis<T> = ArrayVec<T, MAX_RANK>;

/// A copy's axes, with strides that count bytes.
pub fn in_bytes(transpose: &Transpose) -> impl Iterator<Item = Axis> {
    let size = transpose.element_size() as isize;
    let scaled = move |axis: &Axis| Axis {
        dst_stride: axis.dst_stride * size,
        src_stride: axis.src_stride * size,
        ..*axis
    };
    transpose.axes().iter().map(scaled)
}

/// Whether it is so on both sides, where its strides count elements.
fn is_contiguous(axis: &Axis) -> bool {
    (axis.dst_stride, axis.src_stride) == (1, 1)
}

/// The bytes of a cell: an element, or a whole axis that is contiguous on both sides.
#[inline]
pub fn cell(transpose: &Transpose) -> usize {
    let first = transpose.axes()[0];
    transpose.element_size() * if is_contiguous(&first) { first.extent } else { 1 }
}

/// Those bytes, and the axes that number the cells.
#[inline]
pub fn in_cells(transpose: &Transpose) -> (usize, PerAxis<Axis>) {
    let cell = cell(transpose);
    (cell, in_bytes(transpose).skip((cell > transpose.element_size()).into()).collect())
}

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

    /// The first axis, or one of extent 1 if there are none.
    pub fn fastest(&self) -> Axis {
        self.axes[0]
    }

    /// The number of indices.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The offsets of an index in the destination and in the source.
    #[inline]
    pub fn offsets(&self, index: usize) -> (isize, isize) {
        self.locate(index).0
    }

    /// Those offsets, and the index's position along each axis.
    #[inline(always)]
    fn locate(&self, index: usize) -> ((isize, isize), [usize; MAX_RANK]) {
        let (mut dst, mut src, mut rest, mut positions) = (0, 0, index, [0; MAX_RANK]);
        for (axis, position) in self.as_slice().iter().zip(&mut positions) {
            if rest > 0 {
                (*position, rest) = (rest % axis.extent, rest / axis.extent);
                dst += *position as isize * axis.dst_stride;
                src += *position as isize * axis.src_stride;
            }
        }
        ((dst, src), positions)
    }

    /// Visits the offsets of `count` indices from `first`. It divides only to find the first.
    #[inline(always)]
    pub fn for_each(&self, first: usize, mut count: usize, mut visit: impl FnMut(isize, isize)) {
        let [fastest, slower @ ..] = &self.axes;
        let ((mut dst, mut src), [mut start, mut positions @ ..]) = self.locate(first);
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

impl FromIterator<Axis> for Axes {
    fn from_iter<I: IntoIterator<Item = Axis>>(axes: I) -> Self {
        let mut all = Self::new();
        axes.into_iter().for_each(|axis| all.push(axis));
        all
    }
}
