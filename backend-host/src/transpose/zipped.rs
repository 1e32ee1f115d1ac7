//! Cuts a [`Zip`] into tiles along its runs, for copies that fit in the caches.

use std::ops::Range;

use devmath_hal::{Location, Transpose};

use super::axes::in_cells;
use super::zip::Zip;
use crate::memory::pointer;
use crate::simd::bytes::{LANE, Vector};

/// The most positions of a tile.
const TILE: usize = 1024;

pub struct Zipped {
    dst: Location,
    src: Location,
    pub zip: Zip,
}

impl Zipped {
    /// Gives `None` unless the copy is a zip whose runs have a lane of each component.
    #[inline]
    pub fn new(transpose: &Transpose) -> Option<Self> {
        let (cell, axes) = in_cells(transpose);
        let zip = Zip::new(cell, &axes).filter(|zip| zip.run_bytes() >= LANE)?;
        Some(Self { dst: transpose.dst, src: transpose.src, zip })
    }

    fn tiles_in_run(&self) -> usize {
        self.zip.positions.div_ceil(TILE)
    }

    pub fn count(&self) -> usize {
        self.tiles_in_run() * self.zip.runs.len()
    }

    /// # Safety
    /// The transpose is valid, the CPU has `V`, and `tiles` lie below [`count`](Self::count).
    pub unsafe fn copy<V: Vector>(&self, Range { start: mut tile, end }: Range<usize>) {
        let (zip, in_run, [to, from]) = (&self.zip, self.tiles_in_run(), self.zip.strides());
        while tile < end {
            let (run, skipped) = (tile / in_run, tile % in_run);
            let taken = (in_run - skipped).min(end - tile);
            let runs = if taken == in_run { (end - tile) / in_run } else { 1 };
            let (first, last) = (skipped * TILE, zip.positions.min((skipped + taken) * TILE));
            // SAFETY: the CPU has `V`, and these positions of these runs are the tiles'.
            unsafe {
                let (dst, src) =
                    (pointer::<u8>(self.dst).add(first * to), pointer::<u8>(self.src).add(first * from));
                zip.copy::<V>(dst, src, run..run + runs, last - first, |_| {});
            }
            tile += runs * taken;
        }
    }
}
