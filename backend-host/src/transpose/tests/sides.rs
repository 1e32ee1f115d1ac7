//! Random layouts of a copy's two sides, and its result by index arithmetic.

use fastrand::Rng;

use super::watched::READABLE;
use crate::transpose::lines::LINE;

/// The bytes around each side, which must stay as they are.
const GUARD: usize = 2 * LINE;

/// One side of a copy, with random bytes in its elements, its gaps and its guards.
pub struct Side {
    pub bytes: Vec<u8>,
    /// Where the element at index 0 lies in `bytes`.
    pub origin: usize,
    pub strides: Vec<isize>,
}

impl Side {
    /// A `tidy` side has no gaps and no reversed axes.
    pub fn new(rng: &mut Rng, size: usize, extents: &[usize], order: &[usize], tidy: bool) -> Self {
        let (mut strides, mut first) = (vec![0; extents.len()], 0);
        let mut span = if !tidy && rng.u8(..6) == 0 { 2 } else { 1 };
        for &axis in order {
            strides[axis] = span as isize;
            if !tidy && rng.u8(..4) == 0 {
                strides[axis] *= -1;
                first += (extents[axis] - 1) * span;
            }
            span *= extents[axis];
            match rng.u8(..6) {
                0 if !tidy => span += rng.usize(1..4),
                1 if !tidy => span = span.next_multiple_of(LINE / size),
                _ => {}
            }
        }
        Self::holding(rng, size, span, first, strides)
    }

    /// The inner part of an array that has a `halo` around each axis of more than three. Along the fastest it takes every `step`th
    /// element, and a step of 0 repeats one element throughout.
    pub fn inside(
        rng: &mut Rng,
        size: usize,
        extents: &[usize],
        order: &[usize],
        halo: usize,
        step: isize,
    ) -> Self {
        let (mut strides, mut span) = (vec![0; extents.len()], step.unsigned_abs());
        for &axis in order {
            strides[axis] = span as isize;
            span *= extents[axis] + if extents[axis] > 3 { 2 * halo } else { 0 };
        }
        strides[order[0]] = step;
        let first = if step < 0 { (extents[order[0]] - 1) * step.unsigned_abs() } else { 0 };
        Self::holding(rng, size, span.max(1), first, strides)
    }

    /// With room for `span` elements, among which the one at index 0 is the `first`.
    fn holding(rng: &mut Rng, size: usize, span: usize, first: usize, strides: Vec<isize>) -> Self {
        let mut bytes = vec![0; span * size + 2 * (GUARD + LINE)];
        rng.fill(&mut bytes);
        let phase = if rng.bool() { 0 } else { rng.usize(..LINE / size) * size };
        Self { origin: bytes.as_ptr().align_offset(LINE) + GUARD + phase + first * size, bytes, strides }
    }

    /// Where the element with this column-major number lies in `bytes`.
    fn place(&self, size: usize, extents: &[usize], mut number: usize) -> usize {
        let mut place = self.origin as isize;
        for (extent, stride) in extents.iter().zip(&self.strides) {
            place += (number % extent * size) as isize * stride;
            number /= extent;
        }
        place as usize
    }
}

/// Gives the destination's bytes after a copy, and lets watched vectors load the source's elements.
pub fn expect_copy(size: usize, extents: &[usize], dst: &Side, src: &Side) -> Vec<u8> {
    let (mut expected, mut readable) = (dst.bytes.clone(), vec![false; src.bytes.len()]);
    for number in 0..extents.iter().product() {
        let from = src.place(size, extents, number);
        expected[dst.place(size, extents, number)..][..size].copy_from_slice(&src.bytes[from..][..size]);
        readable[from..][..size].fill(true);
    }
    READABLE.set((src.bytes.as_ptr().addr(), readable));
    expected
}
