//! Adds batches of terms to an exact sum, with SIMD.
//!
//! Adding 1.5 × 2^(u + 52) to a small enough term rounds it to a multiple of 2^u, and leaves that multiple
//! as an integer in the low bits. What the rounding lost is exact, and goes to the next slice, 52 bits
//! lower. Where a few slices take every bit of a batch, the limbs get one integer for each slice.

use std::ops::BitOr;

use devmath_hal::InstructionSet;
use devmath_hal::exact::Limbs;

use crate::binned::Bins;
use crate::lookahead::Lookahead;
use crate::simd::floats::FloatVector;
use crate::simd::{Simd, with_simd};

const SLICE_BITS: usize = 52;

/// With more slices than this, adding each term to the limbs is as quick.
const MOST_SLICES: usize = 4;

/// Room in the top slice for later batches, whose terms may be larger.
const HEADROOM_BITS: usize = 3;

/// The highest place of a slice whose bias is finite.
const HIGHEST_PLACE: usize = 2045;

/// How many batches keep one window, in case they have come to need fewer slices.
const WINDOW_LIFE: u32 = 32;

/// Clearing and reading the bins costs as much as adding this many terms without them.
const BINNED_FROM: usize = 2048;

const SIGN: u64 = 1 << 63;

/// Consecutive slices. Places are those of [`Limbs::add_scaled`].
#[derive(Clone, Copy)]
struct Window {
    top: usize,
    slices: usize,
}

/// One real exact sum under way.
#[derive(Default)]
pub struct Slicer {
    limbs: Limbs,
    /// The terms that no window has suited, and their bins once they are many.
    unsliced: usize,
    bins: Option<Bins>,
    /// What suited the last batch, and probably suits the next. `None` where no window did.
    window: Option<Window>,
    batches_left: u32,
}

impl Slicer {
    pub fn total(&self) -> Limbs {
        let mut limbs = self.limbs;
        self.bins.iter().for_each(|bins| bins.add_to(&mut limbs));
        limbs
    }

    /// Adds from 1 to 2047 terms, which is as many as an integer can take.
    ///
    /// # Safety
    /// The CPU has `instructions`.
    pub unsafe fn add(&mut self, instructions: InstructionSet, terms: &[f64], lookahead: Lookahead<'_>) {
        // SAFETY: the CPU has `instructions`, which `add` is compiled for.
        with_simd!(instructions, S => unsafe { add(self, terms, lookahead) }, where
            unsafe fn add(slicer: &mut Slicer, terms: &[f64], lookahead: Lookahead<'_>) {
                // SAFETY: the register is that of the same set.
                unsafe { slicer.add_batch::<<S as Simd>::Floats>(terms, lookahead) }
            }
        )
    }

    /// # Safety
    /// The CPU has the instructions of `V`.
    #[inline(always)]
    unsafe fn add_batch<V: FloatVector>(&mut self, terms: &[f64], lookahead: Lookahead<'_>) {
        // Slices cannot tell -0 from +0, so they take a batch only if it has another term.
        if terms.iter().all(|term| term.to_bits() == SIGN) {
            return self.limbs.add(-0.0);
        }
        loop {
            let is_new = self.batches_left == 0;
            if is_new {
                self.window = Window::around(terms);
                self.batches_left = if self.window.is_some() { WINDOW_LIFE } else { WINDOW_LIFE / 8 };
            }
            self.batches_left -= 1;
            let Some(Window { top, slices }) = self.window else { break };
            // SAFETY: the CPU has the instructions of `V`.
            let fitted = unsafe {
                match slices {
                    2 => add_sliced::<V, 2>(&mut self.limbs, top, terms, lookahead),
                    3 => add_sliced::<V, 3>(&mut self.limbs, top, terms, lookahead),
                    _ => add_sliced::<V, MOST_SLICES>(&mut self.limbs, top, terms, lookahead),
                }
            };
            if fitted {
                return;
            }
            if is_new {
                break;
            }
            self.batches_left = 0;
        }
        self.unsliced += terms.len();
        if self.unsliced > BINNED_FROM {
            return self.bins.get_or_insert_with(Bins::new).add(terms, &mut self.limbs, lookahead);
        }
        for (step, terms) in terms.chunks(Lookahead::STEP).enumerate() {
            lookahead.fetch(step * Lookahead::STEP);
            terms.iter().for_each(|&term| self.limbs.add(term));
        }
    }
}

impl Window {
    /// The fewest slices that cover every bit of the terms, if a few do.
    #[inline(always)]
    fn around(terms: &[f64]) -> Option<Self> {
        let (mut largest, mut smallest) = (0, u32::MAX);
        for term in terms {
            let magnitude = term.to_bits() & !SIGN;
            largest = largest.max((magnitude >> 32) as u32);
            // A zero wraps round, and so is never the smallest.
            smallest = smallest.min((magnitude.wrapping_sub(1) >> 32) as u32);
        }
        let [largest, smallest] = [largest, smallest].map(|high_bits| (high_bits >> 20) as usize);
        // A term with the exponent field e ends at the place e - 1, and is below 2^51 units of e + 1.
        let top = largest + 1 + HEADROOM_BITS;
        let slices = 1 + top.saturating_sub(smallest.saturating_sub(1)).div_ceil(SLICE_BITS).max(1);
        let top = top.max((slices - 1) * SLICE_BITS);
        (slices <= MOST_SLICES && top <= HIGHEST_PLACE).then_some(Self { top, slices })
    }
}

/// What slicing has found so far, in each lane.
struct Lanes<V, const SLICES: usize> {
    biases: [V; SLICES],
    /// The sum of the bits of each slice's biased values.
    sums: [V; SLICES],
    /// The bits in which any value of the top slice differs from its bias.
    too_large: V,
    /// The bits in which what the last slice took ever differs from what it was given.
    left_over: V,
}

impl<V: FloatVector, const SLICES: usize> Lanes<V, SLICES> {
    #[inline(always)]
    fn add(&mut self, mut rest: V) {
        for slice in 0..SLICES {
            let bias = self.biases[slice];
            let biased = rest.add(bias);
            let taken = biased.sub(bias);
            self.sums[slice] = self.sums[slice].add_bits(biased);
            if slice == 0 {
                self.too_large = self.too_large.or_difference(biased, bias);
            }
            if slice == SLICES - 1 {
                self.left_over = self.left_over.or_difference(taken, rest);
            }
            rest = rest.sub(taken);
        }
    }
}

/// Adds the terms and says so, if the slices from the place `top` down take all their bits.
///
/// # Safety
/// The CPU has the instructions of `V`.
#[inline(always)]
unsafe fn add_sliced<V: FloatVector, const SLICES: usize>(
    limbs: &mut Limbs,
    top: usize,
    terms: &[f64],
    lookahead: Lookahead<'_>,
) -> bool {
    let place = |slice: usize| top - slice * SLICE_BITS;
    let bias = |slice: usize| (place(slice) as u64 + 1) << 52 | 1 << 51;
    let (steps, tail) = terms.as_chunks::<{ Lookahead::STEP }>();
    // SAFETY: the CPU has the instructions of `V`, which is all that `splat` and `load` ask.
    let lanes = unsafe {
        let zero = V::splat(0.0);
        let mut lanes =
            Lanes { biases: [zero; SLICES], sums: [zero; SLICES], too_large: zero, left_over: zero };
        for slice in 0..SLICES {
            lanes.biases[slice] = V::splat(f64::from_bits(bias(slice)));
        }
        for (step, terms) in steps.iter().enumerate() {
            lookahead.fetch(step * Lookahead::STEP);
            for vector in terms.chunks_exact(V::WIDTH) {
                lanes.add(V::load(vector));
            }
        }
        if !tail.is_empty() {
            let mut padded = [0.0; Lookahead::STEP];
            padded[..tail.len()].copy_from_slice(tail);
            for vector in padded.chunks_exact(V::WIDTH) {
                lanes.add(V::load(vector));
            }
        }
        lanes
    };
    // A term that is too large, infinite or NaN changes the sign or the exponent of the top bias.
    let fitted = lanes.too_large.fold_bits(u64::bitor) >> 52 == 0
        && lanes.left_over.fold_bits(u64::bitor) & !SIGN == 0;
    if fitted {
        let count = terms.len().next_multiple_of(Lookahead::STEP) as u64;
        for slice in 0..SLICES {
            let sum = lanes.sums[slice].fold_bits(u64::wrapping_add);
            limbs.add_scaled(sum.wrapping_sub(bias(slice).wrapping_mul(count)) as i64, place(slice));
        }
    }
    fitted
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn slices_give_the_row_that_single_terms_give_as_the_range_moves() {
        let mut rng = Rng::with_seed(1);
        let mut windows_seen = [false; MOST_SLICES + 1];
        for instructions in crate::simd::available(true).cycle().take(6000) {
            let (mut slicer, mut expected) = (Slicer::default(), Limbs::default());
            let mut highest = [rng.u64(..200), rng.u64(..2048), rng.u64(2030..2048)][rng.usize(..3)];
            for _ in 0..6 {
                highest = (highest + rng.u64(..9)).saturating_sub(4).min(2047);
                let (spread, count) = (rng.u64(1..200), rng.usize(1..70));
                let term = |_| {
                    let fraction = [0, 1 << 51, (1 << 52) - 1, rng.u64(..1 << 52)][rng.usize(..4)];
                    f64::from_bits(
                        rng.u64(..2) << 63 | highest.saturating_sub(rng.u64(..spread)) << 52 | fraction,
                    )
                };
                let terms: Vec<f64> = (0..count).map(term).collect();
                // SAFETY: the set is an available one.
                unsafe { slicer.add(instructions, &terms, Lookahead::default()) };
                terms.iter().for_each(|&term| expected.add(term));
                windows_seen[slicer.window.map_or(0, |window| window.slices)] = true;
            }
            slicer.limbs.normalise();
            expected.normalise();
            assert_eq!(slicer.limbs, expected);
        }
        assert_eq!(windows_seen, [true, false, true, true, true]);
    }

    #[test]
    fn a_new_window_fits_the_terms_that_it_was_made_for() {
        let terms = [0.0, 2.0_f64.next_down(), -1.1e-13, -0.0];
        let Window { top, slices } = Window::around(&terms).unwrap();
        // SAFETY: one lane needs no special instructions.
        let fitted =
            unsafe { add_sliced::<u64, 2>(&mut Limbs::default(), top, &terms, Lookahead::default()) };
        assert!(slices == 2 && fitted);
    }
}
