//! Prefetches for strided tiles. The hardware follows neither long steps nor rows that go backward.

use arrayvec::ArrayVec;
use devmath_hal::Axis;

use super::cut::{Cut, FAR_TILE_BYTES, TILE_RANK};
use crate::simd::bytes::Vector;
use crate::transpose::lines::{self, LINE};

/// The most elements between two batches of prefetches. The CPU drops prefetches that come in bursts.
pub const BATCH: usize = 64;

/// Short runs have more lines than they fill. A tile that has even more goes without its last.
const MOST_LINES: usize = 8 * FAR_TILE_BYTES / LINE;

/// The bytes by which prefetching leads rows that do not wait for the next tile.
pub const LEAD_BYTES: usize = 4096;

/// The way to the row that is that far ahead, where each has so many `bytes`.
#[inline(always)]
pub fn lead_of_rows(bytes: usize, stride: isize) -> isize {
    LEAD_BYTES.div_ceil(bytes) as isize * stride
}

/// Where the lines of a whole tile of single elements lie on one side, from its first element.
#[derive(Default)]
pub struct LineList {
    offsets: ArrayVec<isize, MOST_LINES>,
    /// So many are fetched in a batch.
    pace: usize,
}

impl LineList {
    pub fn list(&mut self, cut: &Cut, stride: fn(&Axis) -> isize) {
        let mut axes: [_; TILE_RANK] =
            std::array::from_fn(|axis| (cut.lengths[axis] as isize, stride(&cut.axes[axis])));
        axes.sort_unstable_by_key(|(_, stride)| stride.abs());
        let lowest: isize = axes.iter().map(|(length, stride)| (length - 1) * stride.min(&0)).sum();
        // From a run's first element to its last. It goes on over gaps that are shorter than a line.
        let mut last = 0;
        for (length, stride) in &mut axes {
            *stride = stride.abs();
            if *stride < last + (cut.size + LINE) as isize {
                last += (std::mem::replace(length, 1) - 1) * *stride;
            }
        }
        let [first, second, third] =
            axes.map(|(length, stride)| (0..length).map(move |index| index * stride));
        for plane in third {
            for row in second.clone() {
                for run in first.clone().map(|run| lowest + plane + row + run) {
                    (0..last).step_by(LINE).chain([last]).for_each(|at| _ = self.offsets.try_push(run + at));
                }
            }
        }
        let [columns, rows, planes] = cut.lengths;
        self.pace = self.offsets.len().div_ceil(columns.div_ceil(BATCH) * rows * planes);
    }

    /// For the tile whose first element is there.
    #[inline(always)]
    pub fn ahead(&self, first: *const u8) -> Ahead<'_> {
        Ahead { first, offsets: &self.offsets, pace: self.pace }
    }
}

/// The lines of a tile that are still to be fetched.
pub struct Ahead<'a> {
    first: *const u8,
    offsets: &'a [isize],
    pace: usize,
}

impl Ahead<'_> {
    #[inline(always)]
    pub fn fetch_batch<V: Vector>(&mut self) {
        for _ in 0..self.pace {
            let Some(&offset) = self.offsets.split_off_first() else { return };
            lines::prefetch::<V>(self.first.wrapping_offset(offset));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use devmath_hal::{Memory, Transpose};

    use super::*;
    use crate::transpose::matrix::Plan;

    #[test]
    fn the_batches_of_a_tile_fetch_its_lines_and_no_others_wherever_it_starts() {
        for [along, across, beside] in
            [[2, 404, 90_000], [-1, 203, 50_000], [9, -2000, 500_000], [300, 2, 70_000], [0; 3]]
        {
            let axes = [(200, 1, along), (70, 202, across), (5, 20_000, beside)]
                .map(|(extent, dst_stride, src_stride)| Axis { extent, dst_stride, src_stride });
            let transpose = Transpose::new(Memory(1 << 30).at(0), Memory(2 << 30).at(0), 8, &axes).unwrap();
            let (cut, mut lines) = (Cut::new(&transpose, Plan::Streamed), LineList::default());
            lines.list(&cut, |axis| axis.src_stride);
            let [columns, rows, planes] = cut.lengths;
            assert!(lines.pace * columns.div_ceil(BATCH) * rows * planes >= lines.offsets.len());
            let element = |number: usize| {
                let index = [number % columns, number / columns % rows, number / columns / rows];
                (0..TILE_RANK).map(|axis| index[axis] as isize * cut.axes[axis].src_stride).sum::<isize>()
            };
            for phase in (0..LINE as isize).step_by(8) {
                let line = |offset: isize| (phase + offset).div_euclid(LINE as isize);
                let used = BTreeSet::from_iter((0..columns * rows * planes).map(element).map(line));
                assert_eq!(BTreeSet::from_iter(lines.offsets.iter().copied().map(line)), used, "{axes:?}");
            }
        }
    }
}
