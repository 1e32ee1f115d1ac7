//! `pow`, as exp(y log|x|) with C's rules for signs and limits.

use super::*;

/// x^y.
#[inline(always)]
pub fn pow(x: Float, y: Float) -> Float {
    let logarithm = wide_log(x.abs());
    let product = exact_product(y, logarithm.high);
    let low = fma(y, logarithm.low, product.low);
    let is_out_of_range = product.high.abs() > EXP_LIMIT;
    let magnitude = exp_of_wide(Wide {
        high: limit_exponent(product.high),
        low: if is_out_of_range { 0.0 } else { low },
    });

    let offset = rounding_offset(y.abs());
    let rounded = y.abs() + offset;
    let is_integer = rounded - offset == y.abs();
    let last_bit = rounded.to_bits() << SIGN_PLACE;
    let if_odd = if is_integer & (y.abs() < 2.0 * ALL_INTEGERS) { last_bit } else { 0 };
    let power = flip_sign(magnitude, x.to_bits() & if_odd);

    let is_complex = !is_integer & (x < 0.0) & (x > -INFINITY);
    let is_one = (y == 0.0) | (x == 1.0) | ((x == -1.0) & (y.abs() == INFINITY));
    let unless_one = if is_complex { NAN } else { power };
    if is_one { 1.0 } else { unless_one }
}
