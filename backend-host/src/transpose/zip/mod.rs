//! Interleaves a few components, or parts them, with no table for each cell and no register that is mostly empty.
//!
//! A block has a lane of each component. It is turned as a small square of slots, each of which may hold several cells, and a shuffle
//! sorts the cells of each interleaved lane. Components that overfill a lane go in groups.

mod group;
mod picks;

use std::ops::Range;

use arrayvec::ArrayVec;
use devmath_hal::Axis;

use self::group::Group;
use super::axes::Axes;
use crate::simd::bytes::{LANE, Vector};

/// A block visits them all, so more would push each other out of the first cache where their strides collide.
const MAX_COMPONENTS: usize = 16;

/// Runs of positions, whose components lie together on one side. On the other they lie apart, each contiguous. Strides count bytes.
pub struct Zip {
    pub cell: usize,
    /// Whether they lie together in the destination, or else in the source.
    pub interleaves: bool,
    /// Where each component of a run starts, on the side where they lie apart.
    pub components: ArrayVec<isize, MAX_COMPONENTS>,
    /// Those of one run.
    pub positions: usize,
    /// The axes that number the runs.
    pub runs: Axes,
}

/// The equal parts of a lane, of which each component gets one. The components take more than half of them.
const fn slots(cell: usize, components: usize) -> usize {
    if components * cell < LANE { components.next_power_of_two() } else { LANE / cell }
}

/// An axis's strides where the components lie together, and where they lie apart.
fn strides(axis: &Axis, interleaves: bool) -> (isize, isize) {
    if interleaves { (axis.dst_stride, axis.src_stride) } else { (axis.src_stride, axis.dst_stride) }
}

/// The axis that continues so many contiguous bytes where the components lie together.
fn continuing(axes: &[Axis], interleaves: bool, bytes: usize) -> Option<usize> {
    axes.iter().position(|axis| strides(axis, interleaves).0 == bytes as isize)
}

/// The number of components, if there are several and few enough.
fn count_components(cell: usize, axes: &[Axis], interleaves: bool) -> Option<usize> {
    let mut count = 1;
    loop {
        let axis = &axes[continuing(axes, interleaves, count * cell)?];
        if strides(axis, interleaves).1 == cell as isize {
            return (count > 1).then_some(count);
        }
        count = Some(count * axis.extent).filter(|&more| count < more && more <= MAX_COMPONENTS)?;
    }
}

impl Zip {
    /// Gives `None` unless vectors turn the cells, and these axes interleave or part a few components. Runs follow the axes' order.
    #[inline]
    pub fn new(cell: usize, axes: &[Axis]) -> Option<Self> {
        let count = |interleaves| Some((count_components(cell, axes, interleaves)?, interleaves));
        let (count, interleaves) =
            [true, false].into_iter().filter_map(count).min().filter(|_| matches!(cell, 1 | 2 | 4 | 8))?;
        let (mut components, mut inner) = (ArrayVec::from_iter([0]), 0_u32);
        let positions = loop {
            let (faster, axis) = (components.len(), continuing(axes, interleaves, components.len() * cell)?);
            let (extent, step) = (axes[axis].extent, strides(&axes[axis], interleaves).1);
            inner |= 1 << axis;
            if faster == count {
                break extent;
            }
            (0..faster * (extent - 1)).for_each(|earlier| components.push(components[earlier] + step));
        };
        let runs = (0..axes.len()).filter(|axis| inner >> axis & 1 == 0).map(|axis| axes[axis]).collect();
        Some(Self { cell, interleaves, components, positions, runs })
    }

    /// The bytes that a run has of each component.
    pub fn run_bytes(&self) -> usize {
        self.positions * self.cell
    }

    /// The [`slots`] of this zip's lanes.
    pub fn slots(&self) -> usize {
        slots(self.cell, self.components.len())
    }

    /// The bytes of one position.
    pub fn width(&self) -> usize {
        self.components.len() * self.cell
    }

    /// The bytes from one position to the next, in the destination and in the source.
    pub fn strides(&self) -> [usize; 2] {
        if self.interleaves { [self.width(), self.cell] } else { [self.cell, self.width()] }
    }

    /// Copies so many positions from the start of some runs, and touches no other byte. It tells `turned` of its progress in bytes.
    ///
    /// # Safety
    /// The CPU has `V`, and `runs` lie below their count. Both sides hold those cells, and share none.
    #[inline(always)]
    pub unsafe fn copy<V: Vector>(
        &self,
        dst: *mut u8,
        src: *const u8,
        runs: Range<usize>,
        positions: usize,
        turned: impl FnMut(usize),
    ) {
        macro_rules! with_slots {
            ($count:literal) => {
                match self.interleaves {
                    true => Self::copy_runs::<V, true, { LANE / $count }, $count>,
                    false => Self::copy_runs::<V, false, { LANE / $count }, $count>,
                }
            };
        }
        let copy = match self.slots() {
            2 => with_slots!(2),
            4 => with_slots!(4),
            8 => with_slots!(8),
            _ => with_slots!(16),
        };
        // SAFETY: the caller promises it all, and the constants are this zip's.
        unsafe { copy(self, dst, src, runs, positions * self.cell, turned) }
    }

    /// Takes so many `bytes` of each component.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy), and a lane has `N` [`slots`] of `SLOT` bytes.
    #[inline(never)]
    unsafe fn copy_runs<V: Vector, const INTERLEAVES: bool, const SLOT: usize, const N: usize>(
        &self,
        dst: *mut u8,
        src: *const u8,
        runs: Range<usize>,
        bytes: usize,
        mut turned: impl FnMut(usize),
    ) {
        // SAFETY: the CPU has `V`, the group is this zip's first, and the runs are valid.
        unsafe {
            V::enabled(
                #[inline(always)]
                move || {
                    let group = Group::<V, INTERLEAVES, SLOT, N>::first(self, bytes);
                    self.runs.for_each(
                        runs.start,
                        runs.len(),
                        #[inline(always)]
                        |to, from| group.copy_run(self, dst.offset(to), src.offset(from), &mut turned),
                    );
                },
            );
        }
    }
}
