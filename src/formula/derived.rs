//! The operations that are written with others, so that every backend has them. Formulas and scripts share them.

use devmath_hal::BinaryOp::{Add, Div, Mul, Sub};
use devmath_hal::{CompareOp, ProgramBuilder, Value};

use crate::Result;

/// The remainder of integers. It has the sign of `x`, or that of `y` if it `is_floored`. Either way `x % 0` is `x`
/// and `MIN % -1` is 0, since the quotients are 0 and `MIN`.
pub fn remainder(builder: &mut ProgramBuilder, x: Value, y: Value, is_floored: bool) -> Result<Value> {
    let quotient = builder.binary(Div, x, y)?;
    let multiple = builder.binary(Mul, quotient, y)?;
    let truncated = builder.binary(Sub, x, multiple)?;
    if !is_floored {
        return Ok(truncated);
    }
    let zero = zero_like(builder, y)?;
    let mut is_below = |x, y| builder.compare(CompareOp::Lt, x, y);
    let (falls, is_positive, is_negative) =
        (is_below(y, zero)?, is_below(zero, truncated)?, is_below(truncated, zero)?);
    let (has_wrong_sign, moved) =
        (builder.select(falls, is_positive, is_negative)?, builder.binary(Add, truncated, y)?);
    builder.select(has_wrong_sign, moved, truncated)
}

/// 1 where a condition is 0, and 0 elsewhere.
pub fn denial(builder: &mut ProgramBuilder, condition: Value) -> Result<Value> {
    let zero = zero_like(builder, condition)?;
    builder.compare(CompareOp::Eq, condition, zero)
}

/// A program has no constants, and a scalar would count towards its limit.
fn zero_like(builder: &mut ProgramBuilder, integer: Value) -> Result<Value> {
    builder.binary(Sub, integer, integer)
}

/// `x` to the power of `n`, which is not 0. For each bit of `n` below the highest it squares, and then multiplies
/// by `x` if the bit is set.
#[inline(always)]
pub fn power<V: Copy, E>(x: V, n: u32, mut multiply: impl FnMut(V, V) -> Result<V, E>) -> Result<V, E> {
    let (mut product, mut bit) = (x, n.ilog2());
    while bit > 0 {
        bit -= 1;
        product = multiply(product, product)?;
        if n >> bit & 1 == 1 {
            product = multiply(product, x)?;
        }
    }
    Ok(product)
}
