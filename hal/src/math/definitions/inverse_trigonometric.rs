//! `asin`, `acos` and `atan2`. Each is a multiple of π/4 and a series in a number that is at most ½.

use super::*;

/// The angle from −π/2 to π/2 whose sine is `x`.
#[inline(always)]
pub fn asin(x: Float) -> Float {
    let is_small = x.abs() <= 0.5;
    let eighths = if is_small { 0.0 } else { 2.0 };
    copysign(add_eighth_turns(eighths, if is_small { 1.0 } else { -2.0 }, reduced_arcsine(x.abs())), x)
}

/// The angle from 0 to π whose cosine is `x`.
#[inline(always)]
pub fn acos(x: Float) -> Float {
    let is_small = x.abs() <= 0.5;
    let end = if x < 0.0 { 4.0 } else { 0.0 };
    let factor = flip_sign(if is_small { -1.0 } else { 2.0 }, x.to_bits());
    add_eighth_turns(if is_small { 2.0 } else { end }, factor, reduced_arcsine(x.abs()))
}

/// asin(a) up to ½. Beyond that it is asin(√((1 − a) / 2)), which is half of acos(a).
#[inline(always)]
fn reduced_arcsine(a: Float) -> Wide {
    let is_small = a <= 0.5;
    let folded = fma(-0.5, a, 0.5);
    let root = folded.sqrt();
    // The smallest number only keeps 0 / 0 away.
    let root_error = fma(-root, root, folded) / fma(2.0, root, SMALLEST_NORMAL);
    let own_square = a * a;
    let square = if is_small { own_square } else { folded };
    let s = if is_small { a } else { root };
    Wide { high: s, low: fma(s * square, asin_tail(square), if is_small { 0.0 } else { root_error }) }
}

/// The angle of the point (x, y), from −π to π.
#[inline(always)]
pub fn atan2(y: Float, x: Float) -> Float {
    let is_steep = y.abs() > x.abs();
    let smaller = if is_steep { x.abs() } else { y.abs() };
    let larger = if is_steep { y.abs() } else { x.abs() };

    // Neither the sum nor the reciprocal may leave the normal range, and the remainder must not vanish.
    let scale = if larger > LARGE { 0.0625 } else { MAGNIFIER };
    let scaled_smaller = smaller * scale;
    let scaled_larger = larger * scale;
    let is_limit = (larger == INFINITY) | (larger == 0.0);
    let limit = if smaller == INFINITY { 1.0 } else { 0.0 };
    let a = if is_limit { limit } else { scaled_smaller };
    let b = if is_limit { 1.0 } else { scaled_larger };

    // atan(a / b) = π/4 + atan((a − b) / (a + b)), and the difference is exact.
    let shift = if a + a > b { 1.0 } else { 0.0 };
    let t = wide_quotient(Wide { high: fma(-shift, b, a), low: 0.0 }, ordered_sum(b, shift * a));
    let square = t.high * t.high;
    let slope = fma(square, square, 1.0 - square);
    let series = Wide { high: t.high, low: fma(t.high * square, atan_tail(square), t.low * slope) };

    // The angle is measured from the nearest axis.
    let side = copysign(1.0, x);
    let direction = if is_steep { -side } else { side };
    let level_axis = fma(-2.0, side, 2.0);
    let eighths = fma(direction, shift, if is_steep { 2.0 } else { level_axis });
    let angle = copysign(add_eighth_turns(eighths, direction, series), y);
    if x.is_nan() | y.is_nan() { NAN } else { angle }
}

/// eighths · π/4 + factor · angle, where the factor is ±1 or ±2.
#[inline(always)]
fn add_eighth_turns(eighths: Float, factor: Float, angle: Wide) -> Float {
    let head = ordered_sum(eighths * QUARTER_PI_HIGH, factor * angle.high);
    head.high + fma(factor, angle.low, fma(eighths, QUARTER_PI_LOW, head.low))
}
