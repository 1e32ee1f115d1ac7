//! `sin`, `cos` and `tan`, from the sine and cosine of the reduced angle.

use super::*;

/// The sine.
#[inline(always)]
pub fn sin(x: Float) -> Float {
    flip_sign(sine(reduce(x.abs()), 0), x.to_bits())
}

/// The sine, unless `is_rare_angle`.
#[inline(always)]
pub fn sin_usual(x: Float) -> Float {
    flip_sign(sine(reduce_usual(x.abs()), 0), x.to_bits())
}

/// The cosine.
#[inline(always)]
pub fn cos(x: Float) -> Float {
    sine(reduce(x.abs()), 1)
}

/// The cosine, unless `is_rare_angle`.
#[inline(always)]
pub fn cos_usual(x: Float) -> Float {
    sine(reduce_usual(x.abs()), 1)
}

/// The tangent.
#[inline(always)]
pub fn tan(x: Float) -> Float {
    flip_sign(tangent(reduce(x.abs())), x.to_bits())
}

/// The tangent, unless `is_rare_angle`.
#[inline(always)]
pub fn tan_usual(x: Float) -> Float {
    flip_sign(tangent(reduce_usual(x.abs())), x.to_bits())
}

/// Of the angle that is some quadrants further on.
#[inline(always)]
fn sine(angle: Angle, further: Bits) -> Float {
    let quadrant = angle.quadrant.wrapping_add(further);
    let square = angle.high * angle.high;
    let of_even = angle.high + fma(square * angle.high, sin_tail(square), sine_correction(angle));
    let cosine = reduced_cosine(angle);
    let of_odd = cosine.high + cosine.low;
    flip_sign(if quadrant & 1 == 0 { of_even } else { of_odd }, quadrant << (SIGN_PLACE - 1))
}

#[inline(always)]
fn tangent(angle: Angle) -> Float {
    // The errors of the sine and the cosine add up, so here the cube is exact.
    let square = exact_product(angle.high, angle.high);
    let cube = exact_product(square.high, angle.high);
    let tail = sin_tail(square.high);
    let head = wide_fma(cube.high, tail, angle.high);
    let rest = fma(fma(square.low, angle.high, cube.low), tail, sine_correction(angle));
    let s = ordered_sum(head.high, head.low + rest);
    let cosine = reduced_cosine(angle);
    let c = ordered_sum(cosine.high, cosine.low);

    let is_even = angle.quadrant & 1 == 0;
    let quotient = wide_quotient(choose(is_even, s, c), choose(is_even, c, s));
    flip_sign(quotient.high + quotient.low, angle.quadrant << SIGN_PLACE)
}

#[inline(always)]
fn choose(is_first: bool, first: Wide, second: Wide) -> Wide {
    Wide {
        high: if is_first { first.high } else { second.high },
        low: if is_first { first.low } else { second.low },
    }
}

/// What `low` adds to the sine of `high`.
#[inline(always)]
fn sine_correction(angle: Angle) -> Float {
    angle.low * fma(-0.5 * angle.high, angle.high, 1.0)
}

/// The cosine of `high + low`.
#[inline(always)]
fn reduced_cosine(angle: Angle) -> Wide {
    let square = angle.high * angle.high;
    let head = wide_fma(-0.5 * angle.high, angle.high, 1.0);
    Wide {
        high: head.high,
        low: fma(square * square, cos_tail(square), fma(-angle.high, angle.low, head.low)),
    }
}
