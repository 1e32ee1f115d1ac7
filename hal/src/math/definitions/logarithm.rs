//! `log`, from log(2^k m) = k ln(2) + 2 atanh(s), where s = (m − 1) / (m + 1).

use super::*;

/// 2^exponent · fraction, with the fraction between √½ and √2.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub exponent: Float,
    pub fraction: Float,
}

/// Of a positive, finite number.
#[inline(always)]
pub(super) fn split(x: Float) -> Split {
    let scale = if x < SMALLEST_NORMAL { MAGNIFIER } else { 1.0 };
    // This carries into the exponent from √2 on.
    let carried = (x * scale).to_bits().wrapping_add((FRACTION_MASK + 1) - (SQRT_HALF_BITS & FRACTION_MASK));
    let field = carried.wrapping_add(MAGNIFIER.to_bits().wrapping_sub(scale.to_bits())) >> FRACTION_BITS;
    Split {
        // By way of the bits, since AVX2 cannot convert 64-bit integers.
        exponent: Float::from_bits(field | ROUNDER.to_bits()) - (ROUNDER + BIAS + MAGNIFIER_EXPONENT),
        fraction: Float::from_bits((carried & FRACTION_MASK).wrapping_add(SQRT_HALF_BITS)),
    }
}

/// The natural logarithm.
#[inline(always)]
pub fn log(x: Float) -> Float {
    let parts = split(x);
    let f = parts.fraction - 1.0;
    let s = f / (parts.fraction + 1.0);
    let square = s * s;
    // 2s = f − sf, so the exact f leads and the error of s counts for little.
    let head = ordered_sum(parts.exponent * LN_2_HIGH, f);
    let tail = fma(s, fma(square, log_tail(square), -f), fma(parts.exponent, LN_2_LOW, head.low));
    let result = with_log_limits(head.high + tail, x);
    if x < 0.0 { NAN } else { result }
}

/// The logarithm of a magnitude, with enough digits that `pow` can multiply it up to `EXP_LIMIT`.
#[inline(always)]
pub(super) fn wide_log(x: Float) -> Wide {
    let parts = split(x);
    let f = parts.fraction - 1.0;
    let reciprocal = 2.0 / (parts.fraction + 1.0);
    let twice_s = f * reciprocal;
    let s = 0.5 * twice_s;
    let twice_s_error = fma(-s, f, f - twice_s) * reciprocal;

    // 2 atanh(s) = 2s + s³ · series.
    let square = exact_product(s, s);
    let cube = exact_product(square.high, s);
    let tail = wide_log_tail(square.high);
    let series = wide_fma(square.high, tail, TWO_THIRDS_HIGH);
    let cube_low = fma(square.low, s, cube.low);
    let series_low = series.low + fma(square.low, tail, TWO_THIRDS_LOW);
    let head = ordered_sum(parts.exponent * LN_2_HIGH, twice_s);
    let sum = wide_fma(cube.high, series.high, head.high);

    // The derivative of atanh, 1 / (1 − s²), carries the error of s.
    let slope = fma(fma(square.high, square.high, square.high), square.high, 1.0 + square.high);
    let early = fma(twice_s_error, slope, fma(parts.exponent, LN_2_LOW, head.low));
    let low = fma(cube.high, series_low, fma(cube_low, series.high, early)) + sum.low;
    Wide { high: with_log_limits(sum.high, x), low }
}

/// Puts in the logarithms of zero, infinity and NaN.
#[inline(always)]
fn with_log_limits(logarithm: Float, x: Float) -> Float {
    let unless_zero = if x < INFINITY { logarithm } else { x };
    if x == 0.0 { -INFINITY } else { unless_zero }
}
