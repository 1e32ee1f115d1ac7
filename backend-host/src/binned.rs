//! Exact sums of terms that are too far apart for slices: an integer for each sign and exponent takes their significands.

use devmath_hal::exact::Limbs;

use crate::lookahead::Lookahead;

const FRACTION_BITS: u32 = 52;
const EXPONENTS: usize = 1 << 11;
const NOT_FINITE: usize = EXPONENTS - 1;

/// By the top twelve bits of a term.
pub struct Bins(Box<[u64; 2 * EXPONENTS]>);

impl Bins {
    pub fn new() -> Self {
        Self(bytemuck::zeroed_box())
    }

    /// Adds terms that are not all -0. What a bin cannot hold goes to the limbs.
    #[inline(always)]
    pub fn add(&mut self, terms: &[f64], limbs: &mut Limbs, lookahead: Lookahead<'_>) {
        for (step, terms) in terms.chunks(Lookahead::STEP).enumerate() {
            lookahead.fetch(step * Lookahead::STEP);
            // In a loop of its own, this part is vectorised.
            let mut significands = [0; Lookahead::STEP];
            for (significand, term) in significands.iter_mut().zip(terms) {
                let bits = term.to_bits();
                let is_normal = !((bits >> FRACTION_BITS) as usize).is_multiple_of(EXPONENTS);
                *significand = (bits % (1 << FRACTION_BITS)) | (u64::from(is_normal) << FRACTION_BITS);
            }
            for (significand, term) in significands.iter().zip(terms) {
                let bin = (term.to_bits() >> FRACTION_BITS) as usize;
                let (sum, overflows) = self.0[bin].overflowing_add(*significand);
                self.0[bin] = sum;
                if overflows {
                    spill(limbs, bin, 1, u64::BITS);
                }
            }
        }
        // A batch is too short to take these two round to 0.
        if std::mem::take(&mut self.0[NOT_FINITE]) | std::mem::take(&mut self.0[EXPONENTS + NOT_FINITE]) != 0
        {
            terms.iter().filter(|term| !term.is_finite()).for_each(|&term| limbs.add(term));
        }
        limbs.add(0.0);
    }

    pub fn add_to(&self, limbs: &mut Limbs) {
        for (bin, &sum) in self.0.iter().enumerate().filter(|&(_, &sum)| sum != 0) {
            spill(limbs, bin, sum as u32, 0);
            spill(limbs, bin, (sum >> u32::BITS) as u32, u32::BITS);
        }
    }
}

/// Adds `count` times 2^`shift` of a bin's units.
#[cold]
fn spill(limbs: &mut Limbs, bin: usize, count: u32, shift: u32) {
    let sign = if bin < EXPONENTS { 1 } else { -1 };
    limbs.add_scaled(sign * i64::from(count), (bin % EXPONENTS).saturating_sub(1) + shift as usize);
}
