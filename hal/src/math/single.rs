//! The definitions in `f32`. Generated: edit scripts/math-constants, and run it.

#[path = "definitions/mod.rs"]
pub mod definitions;

use definitions::fma;

type Float = f32;
type Bits = u32;

const FRACTION_BITS: u32 = 23;
const SIGN_PLACE: u32 = 31;
const SIGN_MASK: Bits = 0x80000000;
const FRACTION_MASK: Bits = 0x7fffff;
const SQRT_HALF_BITS: Bits = 0x3f3504f3;
const INFINITY: Float = Float::from_bits(0x7f800000);
const NAN: Float = Float::from_bits(0x7fc00000);
const BIAS: Float = 127.0;
const SMALLEST_NORMAL: Float = 1.1754944e-38;
/// From here on, every number is an integer.
const ALL_INTEGERS: Float = 8388608.0;
/// Adding it leaves the nearest integer in the last bits.
const ROUNDER: Float = 12582912.0;
/// Takes any number and its rounding error to normal ones.
const MAGNIFIER: Float = 1125899900000000.0;
const MAGNIFIER_EXPONENT: Float = 50.0;
/// Up to here, a number can be magnified.
const LARGE: Float = 9.223372e18;
/// Beyond it on either side, exp gives infinity or zero.
const EXP_LIMIT: Float = 106.0;
/// Beyond it, tanh gives 1.
const TANH_LIMIT: Float = 10.0;
/// Up to here, three parts of π/2 reduce an angle well enough.
const USUAL_ANGLES: Float = 32768.0;
const LOG2_E: Float = 1.442695;
/// Its last 8 bits are zero, so that small multiples are exact.
const LN_2_HIGH: Float = 0.69314575;
const LN_2_LOW: Float = 1.4286068e-06;
const TWO_THIRDS_HIGH: Float = 0.6666667;
const TWO_THIRDS_LOW: Float = -1.9868216e-08;
const TWO_OVER_PI: Float = 0.63661975;
const HALF_PI_HIGH: Float = 1.5707964;
const HALF_PI_MIDDLE: Float = -4.371139e-08;
const HALF_PI_LOW: Float = -1.7151245e-15;
/// Its last 2 bits are zero, so that small multiples are exact.
const QUARTER_PI_HIGH: Float = 0.78539824;
const QUARTER_PI_LOW: Float = -8.146034e-08;
const ONE_THIRD: Float = 0.33333334;
const TWO_NINTHS: Float = 0.22222222;
/// Half the difference of cbrt(2) and cbrt(1/2).
const CBRT_2_ODD: Float = 0.23311026;
/// Their mean, less 1.
const CBRT_2_EVEN: Float = 0.026810788;
/// A biased exponent less this is the place of the first bit of 2/π that matters to the quadrant.
const TABLE_OFFSET: u32 = 88;
/// The bits of 2/π, with the binary point after the first word.
const TWO_OVER_PI_BITS: [u64; 6] = [
    0x0000000000000000,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
];

/// (exp(x) - 1 - x) / x², from -0.348 to 0.348. It costs a result 2^-28.0 of itself.
#[inline(always)]
fn exp_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 0.00836915;
    odd = fma(odd, square, 0.16666517);
    let mut even = 0.0013746418;
    even = fma(even, square, 0.041669644);
    fma(fma(even, x, odd), x, 0.49999988)
}

/// (2 atanh(s) - 2s) / s³ at x = s², from 0 to 0.0295. It costs a result 2^-30.1 of itself.
#[inline(always)]
fn log_tail(x: Float) -> Float {
    let odd = 0.3997698;
    let even = 0.2988499;
    fma(fma(even, x, odd), x, 0.6666678)
}

/// (2 atanh(s) - 2s - 2s³/3) / s⁵ at x = s², from 0 to 0.0295. It costs a result 2^-36.7 of itself.
#[inline(always)]
fn wide_log_tail(x: Float) -> Float {
    let odd = 0.28546566;
    let even = 0.23430814;
    fma(fma(even, x, odd), x, 0.4000016)
}

/// (sin(s) - s) / s³ at x = s², from 0 to 0.621. It costs a result 2^-32.2 of itself.
#[inline(always)]
fn sin_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 2.8000259e-06;
    odd = fma(odd, square, 0.008333372);
    let even = -0.00019849885;
    fma(fma(even, x, odd), x, -0.16666667)
}

/// (cos(s) - 1 + s²/2) / s⁴ at x = s², from 0 to 0.621. It costs a result 2^-32.9 of itself.
#[inline(always)]
fn cos_tail(x: Float) -> Float {
    let odd = -0.0013887307;
    let even = 2.443187e-05;
    fma(fma(even, x, odd), x, 0.041666646)
}

/// (asin(s) - s) / s³ at x = s², from 0 to 0.25. It costs a result 2^-31.7 of itself.
#[inline(always)]
fn asin_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 0.03752511;
    odd = fma(odd, square, 0.031813342);
    odd = fma(odd, square, 0.07500514);
    let mut even = 0.014426251;
    even = fma(even, square, 0.044515852);
    fma(fma(even, x, odd), x, 0.1666666)
}

/// (atan(s) - s) / s³ at x = s², from 0 to 0.25. It costs a result 2^-31.4 of itself.
#[inline(always)]
fn atan_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 0.038338944;
    odd = fma(odd, square, 0.10932297);
    odd = fma(odd, square, 0.19999418);
    let mut even = -0.07954323;
    even = fma(even, square, -0.14270902);
    fma(fma(even, x, odd), x, -0.33333325)
}

/// (tanh(s) - s) / s³ at x = s², from 0 to 0.141. It costs a result 2^-29.8 of itself.
#[inline(always)]
fn tanh_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 0.0190606;
    odd = fma(odd, square, 0.13331799);
    let even = -0.05364127;
    fma(fma(even, x, odd), x, -0.3333331)
}

/// cbrt(1 + x), from -0.293 to 0.415. It costs a result 2^-10.5 of itself.
#[inline(always)]
fn cbrt_estimate(x: Float) -> Float {
    let odd = 0.33859402;
    let even = -0.106252305;
    fma(fma(even, x, odd), x, 0.999818)
}
