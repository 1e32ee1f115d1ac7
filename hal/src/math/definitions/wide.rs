//! Numbers with more digits than a `Float`, as the sum of two.

use super::*;

/// `high + low`, where `low` is the smaller.
#[derive(Clone, Copy)]
pub(super) struct Wide {
    pub high: Float,
    pub low: Float,
}

#[inline(always)]
pub(super) fn exact_sum(a: Float, b: Float) -> Wide {
    let high = a + b;
    let from_b = high - a;
    Wide { high, low: (a - (high - from_b)) + (b - from_b) }
}

/// The exact sum, where `a` is a multiple of the last place of `b`. So it is if `a` is the larger, or zero.
#[inline(always)]
pub(super) fn ordered_sum(a: Float, b: Float) -> Wide {
    let high = a + b;
    Wide { high, low: (a - high) + b }
}

#[inline(always)]
pub(super) fn exact_product(a: Float, b: Float) -> Wide {
    let high = a * b;
    Wide { high, low: fma(a, b, -high) }
}

/// a·b + c and its rounding error, where the sum is within a factor of two of `c`.
#[inline(always)]
pub(super) fn wide_fma(a: Float, b: Float, c: Float) -> Wide {
    let high = fma(a, b, c);
    Wide { high, low: fma(a, b, c - high) }
}

/// The quotient, where each `low` is within a few last places of its `high`.
#[inline(always)]
pub(super) fn wide_quotient(top: Wide, bottom: Wide) -> Wide {
    let reciprocal = 1.0 / bottom.high;
    let high = top.high * reciprocal;
    let remainder = fma(-high, bottom.high, top.high) + fma(-high, bottom.low, top.low);
    Wide { high, low: remainder * reciprocal }
}
