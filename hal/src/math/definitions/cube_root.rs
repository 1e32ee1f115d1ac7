//! `cbrt`, from an estimate and one step of the third order.

use super::*;

/// The cube root.
#[inline(always)]
pub fn cbrt(x: Float) -> Float {
    let parts = split(x.abs());
    let rounded = fma(parts.exponent, ONE_THIRD, ROUNDER);
    // It is −1, 0 or 1, so parabolas give 2^rest and its cube root.
    let rest = fma(rounded - ROUNDER, -3.0, parts.exponent);
    let reduced = parts.fraction * fma(fma(rest, 0.25, 0.75), rest, 1.0);
    let estimate = cbrt_estimate(parts.fraction - 1.0) * fma(fma(rest, CBRT_2_EVEN, CBRT_2_ODD), rest, 1.0);

    // The root is estimate / cbrt(1 − shortfall).
    let square = exact_product(estimate, estimate);
    let shortfall = fma(-square.low, estimate, fma(-square.high, estimate, reduced)) / reduced;
    let root = fma(estimate * shortfall, fma(shortfall, TWO_NINTHS, ONE_THIRD), estimate);
    let result = copysign(root * power_of_two(rounded), x);
    if (x != 0.0) & (x.abs() < INFINITY) { result } else { x }
}
