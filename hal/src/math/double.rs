//! The definitions in `f64`. Generated: edit scripts/math-constants, and run it.

#[path = "definitions/mod.rs"]
pub mod definitions;

use definitions::fma;

type Float = f64;
type Bits = u64;

const FRACTION_BITS: u32 = 52;
const SIGN_PLACE: u32 = 63;
const SIGN_MASK: Bits = 0x8000000000000000;
const FRACTION_MASK: Bits = 0xfffffffffffff;
const SQRT_HALF_BITS: Bits = 0x3fe6a09e667f3bcd;
const INFINITY: Float = Float::from_bits(0x7ff0000000000000);
const NAN: Float = Float::from_bits(0x7ff8000000000000);
const BIAS: Float = 1023.0;
const SMALLEST_NORMAL: Float = 2.2250738585072014e-308;
/// From here on, every number is an integer.
const ALL_INTEGERS: Float = 4503599627370496.0;
/// Adding it leaves the nearest integer in the last bits.
const ROUNDER: Float = 6755399441055744.0;
/// Takes any number and its rounding error to normal ones.
const MAGNIFIER: Float = 3.2451855365842673e32;
const MAGNIFIER_EXPONENT: Float = 108.0;
/// Up to here, a number can be magnified.
const LARGE: Float = 6.703903964971299e153;
/// Beyond it on either side, exp gives infinity or zero.
const EXP_LIMIT: Float = 747.0;
/// Beyond it, tanh gives 1.
const TANH_LIMIT: Float = 20.0;
/// Up to here, three parts of π/2 reduce an angle well enough.
const USUAL_ANGLES: Float = 1073741824.0;
const LOG2_E: Float = 1.4426950408889634;
/// Its last 11 bits are zero, so that small multiples are exact.
const LN_2_HIGH: Float = 0.6931471805598903;
const LN_2_LOW: Float = 5.497923018708371e-14;
const TWO_THIRDS_HIGH: Float = 0.6666666666666666;
const TWO_THIRDS_LOW: Float = 3.700743415417188e-17;
const TWO_OVER_PI: Float = 0.6366197723675814;
const HALF_PI_HIGH: Float = 1.5707963267948966;
const HALF_PI_MIDDLE: Float = 6.123233995736766e-17;
const HALF_PI_LOW: Float = -1.4973849048591698e-33;
/// Its last 2 bits are zero, so that small multiples are exact.
const QUARTER_PI_HIGH: Float = 0.7853981633974483;
const QUARTER_PI_LOW: Float = 3.061616997868383e-17;
const ONE_THIRD: Float = 0.3333333333333333;
const TWO_NINTHS: Float = 0.2222222222222222;
/// Half the difference of cbrt(2) and cbrt(1/2).
const CBRT_2_ODD: Float = 0.23311026195538673;
/// Their mean, less 1.
const CBRT_2_EVEN: Float = 0.02681078793948645;
/// A biased exponent less this is the place of the first bit of 2/π that matters to the quadrant.
const TABLE_OFFSET: u32 = 1013;
/// The bits of 2/π, with the binary point after the first word.
const TWO_OVER_PI_BITS: [u64; 20] = [
    0x0000000000000000,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
];

/// (exp(x) - 1 - x) / x², from -0.348 to 0.348. It costs a result 2^-57.6 of itself.
#[inline(always)]
fn exp_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 2.502524321850965e-08;
    odd = fma(odd, square, 2.755750774944316e-06);
    odd = fma(odd, square, 0.00019841269594054117);
    odd = fma(odd, square, 0.008333333333453949);
    odd = fma(odd, square, 0.16666666666666477);
    let mut even = 2.763176016849371e-07;
    even = fma(even, square, 2.4801488659308688e-05);
    even = fma(even, square, 0.0013888888948210228);
    even = fma(even, square, 0.04166666666651089);
    fma(fma(even, x, odd), x, 0.5000000000000013)
}

/// (2 atanh(s) - 2s) / s³ at x = s², from 0 to 0.0295. It costs a result 2^-59.4 of itself.
#[inline(always)]
fn log_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 0.15313576213346528;
    odd = fma(odd, square, 0.22222198213077984);
    odd = fma(odd, square, 0.39999999999397445);
    let mut even = 0.14800731001529535;
    even = fma(even, square, 0.18183582853289504);
    even = fma(even, square, 0.28571428745996863);
    fma(fma(even, x, odd), x, 0.6666666666666737)
}

/// (2 atanh(s) - 2s - 2s³/3) / s⁵ at x = s², from 0 to 0.0295. It costs a result 2^-73.2 of itself.
#[inline(always)]
fn wide_log_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 0.12000344490844116;
    odd = fma(odd, square, 0.13336395276110083);
    odd = fma(odd, square, 0.1818181890648195);
    odd = fma(odd, square, 0.28571428571446716);
    let mut even = 0.11673359081668876;
    even = fma(even, square, 0.15384554653292887);
    even = fma(even, square, 0.22222222217201912);
    fma(fma(even, x, odd), x, 0.39999999999999974)
}

/// (sin(s) - s) / s³ at x = s², from 0 to 0.621. It costs a result 2^-57.7 of itself.
#[inline(always)]
fn sin_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 1.5894567986497946e-10;
    odd = fma(odd, square, 2.7557313426034433e-06);
    odd = fma(odd, square, 0.008333333333321301);
    let mut even = -2.5050718330926005e-08;
    even = fma(even, square, -0.0001984126982899268);
    fma(fma(even, x, odd), x, -0.16666666666666627)
}

/// (cos(s) - 1 + s²/2) / s⁴ at x = s², from 0 to 0.621. It costs a result 2^-63.8 of itself.
#[inline(always)]
fn cos_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = -1.1357570969031371e-11;
    odd = fma(odd, square, -2.7557314039820706e-07);
    odd = fma(odd, square, -0.0013888888888872247);
    let mut even = 2.0875682082964465e-09;
    even = fma(even, square, 2.480158728836034e-05);
    fma(fma(even, x, odd), x, 0.04166666666666659)
}

/// (asin(s) - s) / s³ at x = s², from 0 to 0.25. It costs a result 2^-59.8 of itself.
#[inline(always)]
fn asin_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = -0.02080981246775407;
    odd = fma(odd, square, 0.0037619687896042024);
    odd = fma(odd, square, 0.011401549996406437);
    odd = fma(odd, square, 0.017351638714397925);
    odd = fma(odd, square, 0.0303819427587141);
    odd = fma(odd, square, 0.07499999999971792);
    let mut even = 0.032511041925434414;
    even = fma(even, square, 0.02157292878367737);
    even = fma(even, square, 0.010765491205053643);
    even = fma(even, square, 0.013980498610070365);
    even = fma(even, square, 0.022372213519528936);
    even = fma(even, square, 0.04464285717359249);
    fma(fma(even, x, odd), x, 0.16666666666666757)
}

/// (atan(s) - s) / s³ at x = s², from 0 to 0.25. It costs a result 2^-57.6 of itself.
#[inline(always)]
fn atan_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 0.0100826203482549;
    odd = fma(odd, square, 0.04183099742305275);
    odd = fma(odd, square, 0.05857988006782397);
    odd = fma(odd, square, 0.07692068653857718);
    odd = fma(odd, square, 0.11111110643283645);
    odd = fma(odd, square, 0.199999999998974);
    let mut even = -0.027383355414861636;
    even = fma(even, square, -0.051207143392301445);
    even = fma(even, square, -0.06663761134535458);
    even = fma(even, square, -0.09090895876504297);
    even = fma(even, square, -0.1428571427595821);
    fma(fma(even, x, odd), x, -0.33333333333332954)
}

/// (tanh(s) - s) / s³ at x = s², from 0 to 0.141. It costs a result 2^-60.9 of itself.
#[inline(always)]
fn tanh_tail(x: Float) -> Float {
    let square = x * x;
    let mut odd = 0.0005736901096985109;
    odd = fma(odd, square, 0.0035918737775830884);
    odd = fma(odd, square, 0.021869487976500998);
    odd = fma(odd, square, 0.13333333333321615);
    let mut even = -0.00018109931430030312;
    even = fma(even, square, -0.0014532229071751981);
    even = fma(even, square, -0.008863220200385824);
    even = fma(even, square, -0.05396825395668415);
    fma(fma(even, x, odd), x, -0.3333333333333329)
}

/// cbrt(1 + x), from -0.293 to 0.415. It costs a result 2^-22.3 of itself.
#[inline(always)]
fn cbrt_estimate(x: Float) -> Float {
    let square = x * x;
    let mut odd = 0.033318350264568565;
    odd = fma(odd, square, 0.06157820655055956);
    odd = fma(odd, square, 0.3333353360476602);
    let mut even = -0.01994667786671027;
    even = fma(even, square, -0.04187797472150639);
    even = fma(even, square, -0.11108371148906021);
    fma(fma(even, x, odd), x, 0.9999998603095798)
}
