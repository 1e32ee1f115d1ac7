//! `exp` and `tanh`, from exp(x) = 2^k exp(r) with |r| ≤ ln(2)/2.

use super::*;

/// 2^k (1 + first + rest).
#[derive(Clone, Copy)]
struct Exponential {
    /// k + `ROUNDER` + 2 `BIAS`.
    rounded: Float,
    first: Float,
    rest: Float,
}

/// Of `x + correction`, where |x| ≤ `EXP_LIMIT`.
#[inline(always)]
fn exponential(x: Float, correction: Float) -> Exponential {
    let rounded = fma(x, LOG2_E, ROUNDER + 2.0 * BIAS);
    let k = rounded - (ROUNDER + 2.0 * BIAS);
    let first = fma(k, -LN_2_HIGH, x);
    let small = fma(k, -LN_2_LOW, correction);
    let r = first + small;
    Exponential { rounded, first, rest: fma(r * r, exp_tail(r), small) }
}

/// exp(high + low), where |high| ≤ `EXP_LIMIT`.
#[inline(always)]
pub(super) fn exp_of_wide(x: Wide) -> Float {
    let parts = exponential(x.high, x.low);
    let head = ordered_sum(1.0, parts.first);
    let fraction = head.high + (head.low + parts.rest);
    // 2^k may be out of range, so it comes as two factors. Only the second product can round.
    let first_factor = (parts.rounded.to_bits() >> 1) << FRACTION_BITS;
    let second_factor = (parts.rounded.to_bits() << FRACTION_BITS).wrapping_sub(first_factor);
    (fraction * Float::from_bits(first_factor)) * Float::from_bits(second_factor)
}

/// Brings `x` within `EXP_LIMIT` of zero. NaN stays.
#[inline(always)]
pub(super) fn limit_exponent(x: Float) -> Float {
    let limit = copysign(EXP_LIMIT, x);
    if x.abs() > EXP_LIMIT { limit } else { x }
}

/// e^x.
#[inline(always)]
pub fn exp(x: Float) -> Float {
    // Adding −0 changes nothing, so compilers leave it out.
    exp_of_wide(Wide { high: limit_exponent(x), low: -0.0 })
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh(x: Float) -> Float {
    let a = if x.abs() > TANH_LIMIT { TANH_LIMIT } else { x.abs() };
    let square = a * a;
    let near_zero = fma(a * square, tanh_tail(square), a);

    // tanh(a) = t / (t + 2), where t = exp(2a) − 1.
    let parts = exponential(a + a, -0.0);
    let scale = power_of_two(parts.rounded - 2.0 * BIAS);
    let head = ordered_sum(scale - 1.0, scale * parts.first);
    let t = ordered_sum(head.high, fma(scale, parts.rest, head.low));
    let bottom = exact_sum(t.high, 2.0);
    let quotient = wide_quotient(t, Wide { high: bottom.high, low: bottom.low + t.low });
    let elsewhere = quotient.high + quotient.low;
    copysign(if a < 0.375 { near_zero } else { elsewhere }, x)
}
