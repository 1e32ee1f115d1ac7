//! Prefetches the strips of a shelved tile, some steps before they are turned.

use std::ptr::without_provenance;

use crate::lookahead::prefetch_into;
use crate::simd::bytes::{LANE, Vector};
use crate::transpose::lines::{self, LINE};
use crate::transpose::tiling::shelved_band;

/// The lines by which the prefetches run ahead on Zen 5. Half as many again push the shelf's own out of the first cache.
const DEEP_LEAD_LINES: usize = 160;

/// The steps by which the prefetches run ahead.
#[inline(always)]
pub fn lead<V: Vector>(cell: usize) -> usize {
    if V::CORE.is_zen_5() { DEEP_LEAD_LINES / shelved_band(cell) } else { 6 }
}

/// Stands for the columns of a band that is fetched as one run: a step takes the next so many lines.
const IN_ORDER: [*const u8; LANE] = {
    let (mut lines, mut line) = ([without_provenance(0); _], 0);
    while line < lines.len() {
        lines[line] = without_provenance(line * LINE);
        line += 1;
    }
    lines
};

/// The bands that are still to be fetched.
#[derive(Clone, Copy)]
pub struct Bands<'a> {
    /// Whole bands of the tile that arrives, and of the one after it.
    pub columns: &'a [*const u8],
    pub next_tile: &'a [*const u8],
    /// The bytes of a column.
    pub height: usize,
    /// As [`Matrix::columns_adjoin`](crate::transpose::matrix::Matrix::columns_adjoin).
    pub columns_adjoin: bool,
}

/// The step that is prefetched. It is apart from its [`Bands`], so that it can stay in registers.
pub struct Ahead<'a, const CELL: usize> {
    /// Its lines are so far from each of these.
    starts: &'a [*const u8],
    at: usize,
    /// What a step adds to that, and what it is for the band's last.
    stride: usize,
    last: usize,
}

impl<'a, const CELL: usize> Ahead<'a, CELL> {
    const BAND: usize = shelved_band(CELL);

    /// For the first step of a tile.
    #[inline(always)]
    pub fn new<V: Vector>(bands: &mut Bands<'a>) -> Self {
        let strips = bands.height.div_ceil(LINE);
        // A run has to be whole before its first strip is.
        let lead = lead::<V>(CELL).next_multiple_of(if bands.columns_adjoin { strips } else { 1 });
        let steps = lead.min(bands.columns.len() / Self::BAND * strips);
        let mut ahead = Self::next_band::<V>(bands);
        (0..steps).for_each(|_| ahead.advance::<V>(bands));
        ahead
    }

    #[inline(always)]
    fn next_band<V: Vector>(bands: &mut Bands<'a>) -> Self {
        let columns = if bands.columns.is_empty() { bands.next_tile } else { bands.columns };
        let ((band, rest), height) = (columns.split_at(Self::BAND), bands.height);
        bands.columns = rest;
        // A column that starts inside a line has one more than its strips end in.
        if bands.columns_adjoin && band[Self::BAND - 1] == band[0].wrapping_add((Self::BAND - 1) * height) {
            lines::prefetch::<V>(band[0]);
            let (at, stride) = (band[0].addr() + LINE - 1, Self::BAND * LINE);
            Self { starts: &IN_ORDER, at, stride, last: at + (height - 1) / LINE * stride }
        } else {
            band.iter().for_each(|&column| lines::prefetch::<V>(column));
            Self { starts: band, at: height.min(LINE) - 1, stride: LINE, last: height - 1 }
        }
    }

    /// Prefetches four of the step's lines. The CPU would drop some if they all came at once.
    ///
    /// # Safety
    /// A step has this part.
    #[inline(always)]
    pub unsafe fn fetch<V: Vector>(&self, part: usize) {
        // SAFETY: there is a start for each column of a band, and a band has four for each part.
        let starts = unsafe { self.starts.get_unchecked(4 * part..4 * part + 4) };
        for line in starts.iter().map(|start| start.wrapping_add(self.at)) {
            // Where columns collide, a set of the first cache would not hold sixteen.
            if part < 2 { lines::prefetch::<V>(line) } else { prefetch_into::<2>(line.addr()) }
        }
    }

    #[inline(always)]
    pub fn advance<V: Vector>(&mut self, bands: &mut Bands<'a>) {
        if self.at == self.last {
            *self = Self::next_band::<V>(bands);
        } else {
            self.at = self.last.min(self.at + self.stride);
        }
    }
}
