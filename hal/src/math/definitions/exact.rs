//! The functions that have no error of their own.

use super::*;

/// a·b + c, rounded once.
#[inline(always)]
pub fn fma(a: Float, b: Float, c: Float) -> Float {
    a.mul_add(b, c)
}

/// The magnitude of `x` with the sign of `y`.
#[inline(always)]
pub fn copysign(x: Float, y: Float) -> Float {
    Float::from_bits((x.to_bits() & !SIGN_MASK) | (y.to_bits() & SIGN_MASK))
}

/// The largest integer that is not above `x`.
#[inline(always)]
pub fn floor(x: Float) -> Float {
    let offset = rounding_offset(x.abs());
    let nearest = copysign((x.abs() + offset) - offset, x);
    let below = nearest - 1.0;
    if nearest > x { below } else { nearest }
}

/// The smallest integer that is not below `x`.
#[inline(always)]
pub fn ceil(x: Float) -> Float {
    flip_sign(floor(flip_sign(x, SIGN_MASK)), SIGN_MASK)
}

/// What to add to a magnitude so that it is rounded to an integer.
#[inline(always)]
pub(super) fn rounding_offset(magnitude: Float) -> Float {
    if magnitude < ALL_INTEGERS { ALL_INTEGERS } else { 0.0 }
}

/// Negates `x` if the first of these bits is set.
#[inline(always)]
pub(super) fn flip_sign(x: Float, bits: Bits) -> Float {
    Float::from_bits(x.to_bits() ^ (bits & SIGN_MASK))
}

/// 2^k, from the sum of k and `ROUNDER`. It must be a normal number.
#[inline(always)]
pub(super) fn power_of_two(rounded: Float) -> Float {
    Float::from_bits((rounded + BIAS).to_bits() << FRACTION_BITS)
}
