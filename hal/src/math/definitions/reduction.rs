//! Takes whole quarter turns off an angle that is not negative.

use super::*;

/// quadrant · π/2 + high + low, where |high| is at most about π/4.
#[derive(Clone, Copy)]
pub(super) struct Angle {
    /// Only its last two bits count.
    pub quadrant: Bits,
    pub high: Float,
    pub low: Float,
}

/// Whether `x` is too large for the `_usual` forms. They do take infinity and NaN.
#[inline(always)]
pub fn is_rare_angle(x: Float) -> bool {
    (x.abs() > USUAL_ANGLES) & (x.abs() < INFINITY)
}

#[inline(always)]
pub(super) fn reduce(x: Float) -> Angle {
    if is_rare_angle(x) { reduce_rare(x) } else { reduce_usual(x) }
}

/// Cody and Waite's method. The first difference is exact.
#[inline(always)]
pub(super) fn reduce_usual(x: Float) -> Angle {
    let rounded = fma(x, TWO_OVER_PI, ROUNDER);
    let k = rounded - ROUNDER;
    let middle = exact_product(k, -HALF_PI_MIDDLE);
    let sum = ordered_sum(fma(k, -HALF_PI_HIGH, x), middle.high);
    Angle { quadrant: rounded.to_bits(), high: sum.high, low: sum.low + fma(k, -HALF_PI_LOW, middle.low) }
}

/// Payne and Hanek's method: x · 2/π modulo 4, in 128-bit fixed point. No `f64` comes closer to a multiple of π/2 than
/// 2^−62 quadrants, so 64 bits are left.
#[cold]
#[inline(never)]
fn reduce_rare(x: Float) -> Angle {
    let digits = ((x.to_bits() & FRACTION_MASK) | (FRACTION_MASK + 1)) as u64;
    let place = (x.to_bits() >> FRACTION_BITS) as u32 - TABLE_OFFSET;
    let middle_bits = two_over_pi_from(place + 64);
    let carried = upper_product(digits, two_over_pi_from(place + 128));
    let lower = digits.wrapping_mul(middle_bits).wrapping_add(carried);
    let carry = upper_product(digits, middle_bits) + (lower < carried) as u64;
    let upper = digits.wrapping_mul(two_over_pi_from(place)).wrapping_add(carry);

    // The fraction of a quadrant, from −½ to ½, in pieces that are exact in any `Float`.
    let is_past_half = (upper >> 61) & 1;
    let mut sum = Wide { high: -(is_past_half as i32 as Float), low: 0.0 };
    let mut unit = PIECE_UNIT;
    sum = add_piece(sum, (upper >> 41) & PIECE_MASK, unit);
    unit *= PIECE_UNIT;
    sum = add_piece(sum, (upper >> 20) & PIECE_MASK, unit);
    unit *= PIECE_UNIT;
    sum = add_piece(sum, (upper << 1) & PIECE_MASK, unit);
    unit *= PIECE_UNIT;
    // This has a bit more. Joining the two words would take an LLVM intrinsic that Oclgrind lacks.
    sum = add_piece(sum, lower >> 42, unit);
    unit *= PIECE_UNIT;
    sum = add_piece(sum, (lower >> 21) & PIECE_MASK, unit);
    unit *= PIECE_UNIT;
    sum = add_piece(sum, lower & PIECE_MASK, unit);

    let product = exact_product(sum.high, HALF_PI_HIGH);
    let angle =
        ordered_sum(product.high, fma(sum.low, HALF_PI_HIGH, fma(sum.high, HALF_PI_MIDDLE, product.low)));
    Angle { quadrant: ((upper >> 62) + is_past_half) as Bits, high: angle.high, low: angle.low }
}

/// A piece has 21 bits.
const PIECE_MASK: u64 = 0x1f_ffff;
const PIECE_UNIT: Float = 4.76837158203125e-7;

#[inline(always)]
fn add_piece(sum: Wide, piece: u64, unit: Float) -> Wide {
    let next = exact_sum(sum.high, piece as i32 as Float * unit);
    Wide { high: next.high, low: sum.low + next.low }
}

/// 64 bits of the table.
#[inline(always)]
fn two_over_pi_from(place: u32) -> u64 {
    let word = (place >> 6) as usize;
    let shift = place & 63;
    (TWO_OVER_PI_BITS[word] << shift) | ((TWO_OVER_PI_BITS[word + 1] >> 1) >> (63 - shift))
}

/// The upper half of a 128-bit product.
#[inline(always)]
fn upper_product(a: u64, b: u64) -> u64 {
    let first = (a >> 32) * (b & 0xffff_ffff) + (((a & 0xffff_ffff) * (b & 0xffff_ffff)) >> 32);
    let second = (a & 0xffff_ffff) * (b >> 32) + (first & 0xffff_ffff);
    (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)
}
