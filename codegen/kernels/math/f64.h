// Generated: edit hal/src/math, and run devmath-generate.

// DEVMATH_F64_SIGN_MASK
#define DEVMATH_F64_SIGN_MASK ((u64)0x8000000000000000u)

// devmath_f64_flip_sign
FUNCTION f64 devmath_f64_flip_sign(const f64 x, const u64 bits) {
    return f64_from_bits(bits_f64(x) ^ (bits & DEVMATH_F64_SIGN_MASK));
}

// devmath_f64_Wide
typedef struct { f64 high; f64 low; } devmath_f64_Wide;
FUNCTION devmath_f64_Wide devmath_f64_Wide_of(const f64 high, const f64 low) {
    devmath_f64_Wide made;
    made.high = high;
    made.low = low;
    return made;
}

// devmath_f64_ordered_sum
FUNCTION devmath_f64_Wide devmath_f64_ordered_sum(const f64 a, const f64 b) {
    const f64 high = a + b;
    return DEVMATH_MAKE(devmath_f64_Wide)(high, (a - high) + b);
}

// DEVMATH_F64_QUARTER_PI_HIGH
#define DEVMATH_F64_QUARTER_PI_HIGH ((f64)0.7853981633974483)

// devmath_f64_fma
FUNCTION f64 devmath_f64_fma(const f64 a, const f64 b, const f64 c) {
    return DEVMATH_FMA_f64(a, b, c);
}

// DEVMATH_F64_QUARTER_PI_LOW
#define DEVMATH_F64_QUARTER_PI_LOW ((f64)3.061616997868383e-17)

// devmath_f64_add_eighth_turns
FUNCTION f64 devmath_f64_add_eighth_turns(const f64 eighths, const f64 factor, const devmath_f64_Wide angle) {
    const devmath_f64_Wide head = devmath_f64_ordered_sum(eighths * DEVMATH_F64_QUARTER_PI_HIGH, factor * angle.high);
    return head.high + devmath_f64_fma(factor, angle.low, devmath_f64_fma(eighths, DEVMATH_F64_QUARTER_PI_LOW, head.low));
}

// DEVMATH_F64_SMALLEST_NORMAL
#define DEVMATH_F64_SMALLEST_NORMAL ((f64)2.2250738585072014e-308)

// devmath_f64_asin_tail
FUNCTION f64 devmath_f64_asin_tail(const f64 x) {
    const f64 square = x * x;
    f64 odd = -0.02080981246775407;
    odd = devmath_f64_fma(odd, square, 0.0037619687896042024);
    odd = devmath_f64_fma(odd, square, 0.011401549996406437);
    odd = devmath_f64_fma(odd, square, 0.017351638714397925);
    odd = devmath_f64_fma(odd, square, 0.0303819427587141);
    odd = devmath_f64_fma(odd, square, 0.07499999999971792);
    f64 even = 0.032511041925434414;
    even = devmath_f64_fma(even, square, 0.02157292878367737);
    even = devmath_f64_fma(even, square, 0.010765491205053643);
    even = devmath_f64_fma(even, square, 0.013980498610070365);
    even = devmath_f64_fma(even, square, 0.022372213519528936);
    even = devmath_f64_fma(even, square, 0.04464285717359249);
    return devmath_f64_fma(devmath_f64_fma(even, x, odd), x, 0.16666666666666757);
}

// devmath_f64_reduced_arcsine
FUNCTION devmath_f64_Wide devmath_f64_reduced_arcsine(const f64 a) {
    const bool is_small = a <= 0.5;
    const f64 folded = devmath_f64_fma(-0.5, a, 0.5);
    const f64 root = sqrt_f64(folded);
    const f64 root_error = div_f64(devmath_f64_fma(-root, root, folded), devmath_f64_fma(2.0, root, DEVMATH_F64_SMALLEST_NORMAL));
    const f64 own_square = a * a;
    const f64 square = is_small ? own_square : folded;
    const f64 s = is_small ? a : root;
    return DEVMATH_MAKE(devmath_f64_Wide)(s, devmath_f64_fma(s * square, devmath_f64_asin_tail(square), is_small ? 0.0 : root_error));
}

// devmath_f64_acos
FUNCTION f64 devmath_f64_acos(const f64 x) {
    const bool is_small = abs_f64(x) <= 0.5;
    const f64 end = (x < 0.0) ? 4.0 : 0.0;
    const f64 factor = devmath_f64_flip_sign(is_small ? (-1.0) : 2.0, bits_f64(x));
    return devmath_f64_add_eighth_turns(is_small ? 2.0 : end, factor, devmath_f64_reduced_arcsine(abs_f64(x)));
}

// devmath_acos_f64
DEVMATH_ENTRY(f64, 1, devmath_acos_f64, devmath_f64_acos)

// devmath_f64_copysign
FUNCTION f64 devmath_f64_copysign(const f64 x, const f64 y) {
    return f64_from_bits((bits_f64(x) & (~DEVMATH_F64_SIGN_MASK)) | (bits_f64(y) & DEVMATH_F64_SIGN_MASK));
}

// devmath_f64_asin
FUNCTION f64 devmath_f64_asin(const f64 x) {
    const bool is_small = abs_f64(x) <= 0.5;
    const f64 eighths = is_small ? 0.0 : 2.0;
    return devmath_f64_copysign(devmath_f64_add_eighth_turns(eighths, is_small ? 1.0 : (-2.0), devmath_f64_reduced_arcsine(abs_f64(x))), x);
}

// devmath_asin_f64
DEVMATH_ENTRY(f64, 1, devmath_asin_f64, devmath_f64_asin)

// DEVMATH_F64_LARGE
#define DEVMATH_F64_LARGE ((f64)6.703903964971299e153)

// DEVMATH_F64_MAGNIFIER
#define DEVMATH_F64_MAGNIFIER ((f64)3.2451855365842673e32)

// DEVMATH_F64_INFINITY
#define DEVMATH_F64_INFINITY ((f64)f64_from_bits(0x7ff0000000000000u))

// devmath_f64_wide_quotient
FUNCTION devmath_f64_Wide devmath_f64_wide_quotient(const devmath_f64_Wide top, const devmath_f64_Wide bottom) {
    const f64 reciprocal = div_f64(1.0, bottom.high);
    const f64 high = top.high * reciprocal;
    const f64 remainder = devmath_f64_fma(-high, bottom.high, top.high) + devmath_f64_fma(-high, bottom.low, top.low);
    return DEVMATH_MAKE(devmath_f64_Wide)(high, remainder * reciprocal);
}

// devmath_f64_atan_tail
FUNCTION f64 devmath_f64_atan_tail(const f64 x) {
    const f64 square = x * x;
    f64 odd = 0.0100826203482549;
    odd = devmath_f64_fma(odd, square, 0.04183099742305275);
    odd = devmath_f64_fma(odd, square, 0.05857988006782397);
    odd = devmath_f64_fma(odd, square, 0.07692068653857718);
    odd = devmath_f64_fma(odd, square, 0.11111110643283645);
    odd = devmath_f64_fma(odd, square, 0.199999999998974);
    f64 even = -0.027383355414861636;
    even = devmath_f64_fma(even, square, -0.051207143392301445);
    even = devmath_f64_fma(even, square, -0.06663761134535458);
    even = devmath_f64_fma(even, square, -0.09090895876504297);
    even = devmath_f64_fma(even, square, -0.1428571427595821);
    return devmath_f64_fma(devmath_f64_fma(even, x, odd), x, -0.33333333333332954);
}

// DEVMATH_F64_NAN
#define DEVMATH_F64_NAN ((f64)f64_from_bits(0x7ff8000000000000u))

// devmath_f64_atan2
FUNCTION f64 devmath_f64_atan2(const f64 y, const f64 x) {
    const bool is_steep = abs_f64(y) > abs_f64(x);
    const f64 smaller = is_steep ? abs_f64(x) : abs_f64(y);
    const f64 larger = is_steep ? abs_f64(y) : abs_f64(x);
    const f64 scale = (larger > DEVMATH_F64_LARGE) ? 0.0625 : DEVMATH_F64_MAGNIFIER;
    const f64 scaled_smaller = smaller * scale;
    const f64 scaled_larger = larger * scale;
    const bool is_limit = (larger == DEVMATH_F64_INFINITY) | (larger == 0.0);
    const f64 limit = (smaller == DEVMATH_F64_INFINITY) ? 1.0 : 0.0;
    const f64 a = is_limit ? limit : scaled_smaller;
    const f64 b = is_limit ? 1.0 : scaled_larger;
    const f64 shift = ((a + a) > b) ? 1.0 : 0.0;
    const devmath_f64_Wide t = devmath_f64_wide_quotient(DEVMATH_MAKE(devmath_f64_Wide)(devmath_f64_fma(-shift, b, a), 0.0), devmath_f64_ordered_sum(b, shift * a));
    const f64 square = t.high * t.high;
    const f64 slope = devmath_f64_fma(square, square, 1.0 - square);
    const devmath_f64_Wide series = DEVMATH_MAKE(devmath_f64_Wide)(t.high, devmath_f64_fma(t.high * square, devmath_f64_atan_tail(square), t.low * slope));
    const f64 side = devmath_f64_copysign(1.0, x);
    const f64 direction = is_steep ? (-side) : side;
    const f64 level_axis = devmath_f64_fma(-2.0, side, 2.0);
    const f64 eighths = devmath_f64_fma(direction, shift, is_steep ? 2.0 : level_axis);
    const f64 angle = devmath_f64_copysign(devmath_f64_add_eighth_turns(eighths, direction, series), y);
    return (is_nan_f64(x) | is_nan_f64(y)) ? DEVMATH_F64_NAN : angle;
}

// devmath_atan2_f64
DEVMATH_ENTRY(f64, 2, devmath_atan2_f64, devmath_f64_atan2)

// devmath_f64_Split
typedef struct { f64 exponent; f64 fraction; } devmath_f64_Split;
FUNCTION devmath_f64_Split devmath_f64_Split_of(const f64 exponent, const f64 fraction) {
    devmath_f64_Split made;
    made.exponent = exponent;
    made.fraction = fraction;
    return made;
}

// DEVMATH_F64_FRACTION_MASK
#define DEVMATH_F64_FRACTION_MASK ((u64)0xfffffffffffffu)

// DEVMATH_F64_SQRT_HALF_BITS
#define DEVMATH_F64_SQRT_HALF_BITS ((u64)0x3fe6a09e667f3bcdu)

// DEVMATH_F64_FRACTION_BITS
#define DEVMATH_F64_FRACTION_BITS ((u32)52)

// DEVMATH_F64_ROUNDER
#define DEVMATH_F64_ROUNDER ((f64)6755399441055744.0)

// DEVMATH_F64_BIAS
#define DEVMATH_F64_BIAS ((f64)1023.0)

// DEVMATH_F64_MAGNIFIER_EXPONENT
#define DEVMATH_F64_MAGNIFIER_EXPONENT ((f64)108.0)

// devmath_f64_split
FUNCTION devmath_f64_Split devmath_f64_split(const f64 x) {
    const f64 scale = (x < DEVMATH_F64_SMALLEST_NORMAL) ? DEVMATH_F64_MAGNIFIER : 1.0;
    const u64 carried = bits_f64(x * scale) + ((DEVMATH_F64_FRACTION_MASK + 1) - (DEVMATH_F64_SQRT_HALF_BITS & DEVMATH_F64_FRACTION_MASK));
    const u64 field = (carried + (bits_f64(DEVMATH_F64_MAGNIFIER) - bits_f64(scale))) >> DEVMATH_F64_FRACTION_BITS;
    return DEVMATH_MAKE(devmath_f64_Split)(f64_from_bits(field | bits_f64(DEVMATH_F64_ROUNDER)) - ((DEVMATH_F64_ROUNDER + DEVMATH_F64_BIAS) + DEVMATH_F64_MAGNIFIER_EXPONENT), f64_from_bits((carried & DEVMATH_F64_FRACTION_MASK) + DEVMATH_F64_SQRT_HALF_BITS));
}

// DEVMATH_F64_ONE_THIRD
#define DEVMATH_F64_ONE_THIRD ((f64)0.3333333333333333)

// devmath_f64_cbrt_estimate
FUNCTION f64 devmath_f64_cbrt_estimate(const f64 x) {
    const f64 square = x * x;
    f64 odd = 0.033318350264568565;
    odd = devmath_f64_fma(odd, square, 0.06157820655055956);
    odd = devmath_f64_fma(odd, square, 0.3333353360476602);
    f64 even = -0.01994667786671027;
    even = devmath_f64_fma(even, square, -0.04187797472150639);
    even = devmath_f64_fma(even, square, -0.11108371148906021);
    return devmath_f64_fma(devmath_f64_fma(even, x, odd), x, 0.9999998603095798);
}

// DEVMATH_F64_CBRT_2_EVEN
#define DEVMATH_F64_CBRT_2_EVEN ((f64)0.02681078793948645)

// DEVMATH_F64_CBRT_2_ODD
#define DEVMATH_F64_CBRT_2_ODD ((f64)0.23311026195538673)

// devmath_f64_exact_product
FUNCTION devmath_f64_Wide devmath_f64_exact_product(const f64 a, const f64 b) {
    const f64 high = a * b;
    return DEVMATH_MAKE(devmath_f64_Wide)(high, devmath_f64_fma(a, b, -high));
}

// DEVMATH_F64_TWO_NINTHS
#define DEVMATH_F64_TWO_NINTHS ((f64)0.2222222222222222)

// devmath_f64_power_of_two
FUNCTION f64 devmath_f64_power_of_two(const f64 rounded) {
    return f64_from_bits(bits_f64(rounded + DEVMATH_F64_BIAS) << DEVMATH_F64_FRACTION_BITS);
}

// devmath_f64_cbrt
FUNCTION f64 devmath_f64_cbrt(const f64 x) {
    const devmath_f64_Split parts = devmath_f64_split(abs_f64(x));
    const f64 rounded = devmath_f64_fma(parts.exponent, DEVMATH_F64_ONE_THIRD, DEVMATH_F64_ROUNDER);
    const f64 rest = devmath_f64_fma(rounded - DEVMATH_F64_ROUNDER, -3.0, parts.exponent);
    const f64 reduced = parts.fraction * devmath_f64_fma(devmath_f64_fma(rest, 0.25, 0.75), rest, 1.0);
    const f64 estimate = devmath_f64_cbrt_estimate(parts.fraction - 1.0) * devmath_f64_fma(devmath_f64_fma(rest, DEVMATH_F64_CBRT_2_EVEN, DEVMATH_F64_CBRT_2_ODD), rest, 1.0);
    const devmath_f64_Wide square = devmath_f64_exact_product(estimate, estimate);
    const f64 shortfall = div_f64(devmath_f64_fma(-square.low, estimate, devmath_f64_fma(-square.high, estimate, reduced)), reduced);
    const f64 root = devmath_f64_fma(estimate * shortfall, devmath_f64_fma(shortfall, DEVMATH_F64_TWO_NINTHS, DEVMATH_F64_ONE_THIRD), estimate);
    const f64 result = devmath_f64_copysign(root * devmath_f64_power_of_two(rounded), x);
    return ((x != 0.0) & (abs_f64(x) < DEVMATH_F64_INFINITY)) ? result : x;
}

// devmath_cbrt_f64
DEVMATH_ENTRY(f64, 1, devmath_cbrt_f64, devmath_f64_cbrt)

// DEVMATH_F64_ALL_INTEGERS
#define DEVMATH_F64_ALL_INTEGERS ((f64)4503599627370496.0)

// devmath_f64_rounding_offset
FUNCTION f64 devmath_f64_rounding_offset(const f64 magnitude) {
    return (magnitude < DEVMATH_F64_ALL_INTEGERS) ? DEVMATH_F64_ALL_INTEGERS : 0.0;
}

// devmath_f64_floor
FUNCTION f64 devmath_f64_floor(const f64 x) {
    const f64 offset = devmath_f64_rounding_offset(abs_f64(x));
    const f64 nearest = devmath_f64_copysign((abs_f64(x) + offset) - offset, x);
    const f64 below = nearest - 1.0;
    return (nearest > x) ? below : nearest;
}

// devmath_f64_ceil
FUNCTION f64 devmath_f64_ceil(const f64 x) {
    return devmath_f64_flip_sign(devmath_f64_floor(devmath_f64_flip_sign(x, DEVMATH_F64_SIGN_MASK)), DEVMATH_F64_SIGN_MASK);
}

// devmath_ceil_f64
DEVMATH_ENTRY(f64, 1, devmath_ceil_f64, devmath_f64_ceil)

// devmath_copysign_f64
DEVMATH_ENTRY(f64, 2, devmath_copysign_f64, devmath_f64_copysign)

// devmath_f64_Angle
typedef struct { u64 quadrant; f64 high; f64 low; } devmath_f64_Angle;
FUNCTION devmath_f64_Angle devmath_f64_Angle_of(const u64 quadrant, const f64 high, const f64 low) {
    devmath_f64_Angle made;
    made.quadrant = quadrant;
    made.high = high;
    made.low = low;
    return made;
}

// devmath_f64_sin_tail
FUNCTION f64 devmath_f64_sin_tail(const f64 x) {
    const f64 square = x * x;
    f64 odd = 1.5894567986497946e-10;
    odd = devmath_f64_fma(odd, square, 2.7557313426034433e-06);
    odd = devmath_f64_fma(odd, square, 0.008333333333321301);
    f64 even = -2.5050718330926005e-08;
    even = devmath_f64_fma(even, square, -0.0001984126982899268);
    return devmath_f64_fma(devmath_f64_fma(even, x, odd), x, -0.16666666666666627);
}

// devmath_f64_sine_correction
FUNCTION f64 devmath_f64_sine_correction(const devmath_f64_Angle angle) {
    return angle.low * devmath_f64_fma((-0.5) * angle.high, angle.high, 1.0);
}

// devmath_f64_wide_fma
FUNCTION devmath_f64_Wide devmath_f64_wide_fma(const f64 a, const f64 b, const f64 c) {
    const f64 high = devmath_f64_fma(a, b, c);
    return DEVMATH_MAKE(devmath_f64_Wide)(high, devmath_f64_fma(a, b, c - high));
}

// devmath_f64_cos_tail
FUNCTION f64 devmath_f64_cos_tail(const f64 x) {
    const f64 square = x * x;
    f64 odd = -1.1357570969031371e-11;
    odd = devmath_f64_fma(odd, square, -2.7557314039820706e-07);
    odd = devmath_f64_fma(odd, square, -0.0013888888888872247);
    f64 even = 2.0875682082964465e-09;
    even = devmath_f64_fma(even, square, 2.480158728836034e-05);
    return devmath_f64_fma(devmath_f64_fma(even, x, odd), x, 0.04166666666666659);
}

// devmath_f64_reduced_cosine
FUNCTION devmath_f64_Wide devmath_f64_reduced_cosine(const devmath_f64_Angle angle) {
    const f64 square = angle.high * angle.high;
    const devmath_f64_Wide head = devmath_f64_wide_fma((-0.5) * angle.high, angle.high, 1.0);
    return DEVMATH_MAKE(devmath_f64_Wide)(head.high, devmath_f64_fma(square * square, devmath_f64_cos_tail(square), devmath_f64_fma(-angle.high, angle.low, head.low)));
}

// DEVMATH_F64_SIGN_PLACE
#define DEVMATH_F64_SIGN_PLACE ((u32)63)

// devmath_f64_sine
FUNCTION f64 devmath_f64_sine(const devmath_f64_Angle angle, const u64 further) {
    const u64 quadrant = angle.quadrant + further;
    const f64 square = angle.high * angle.high;
    const f64 of_even = angle.high + devmath_f64_fma(square * angle.high, devmath_f64_sin_tail(square), devmath_f64_sine_correction(angle));
    const devmath_f64_Wide cosine = devmath_f64_reduced_cosine(angle);
    const f64 of_odd = cosine.high + cosine.low;
    return devmath_f64_flip_sign(((quadrant & 1) == 0) ? of_even : of_odd, quadrant << (DEVMATH_F64_SIGN_PLACE - 1));
}

// DEVMATH_F64_USUAL_ANGLES
#define DEVMATH_F64_USUAL_ANGLES ((f64)1073741824.0)

// devmath_f64_is_rare_angle
FUNCTION bool devmath_f64_is_rare_angle(const f64 x) {
    return (abs_f64(x) > DEVMATH_F64_USUAL_ANGLES) & (abs_f64(x) < DEVMATH_F64_INFINITY);
}

// DEVMATH_F64_TABLE_OFFSET
#define DEVMATH_F64_TABLE_OFFSET ((u32)1013)

// DEVMATH_F64_TWO_OVER_PI_BITS
DEVMATH_TABLE u64 DEVMATH_F64_TWO_OVER_PI_BITS[] = {
    0,
    0xa2f9836e4e441529u,
    0xfc2757d1f534ddc0u,
    0xdb6295993c439041u,
    0xfe5163abdebbc561u,
    0xb7246e3a424dd2e0u,
    0x6492eea09d1921cu,
    0xfe1deb1cb129a73eu,
    0xe88235f52ebb4484u,
    0xe99c7026b45f7e41u,
    0x3991d639835339f4u,
    0x9c845f8bbdf9283bu,
    0x1ff897ffde05980fu,
    0xef2f118b5a0a6d1fu,
    0x6d367ecf27cb09b7u,
    0x4f463f669e5fea2du,
    0x7527bac7ebe5f17bu,
    0x3d0739f78a5292eau,
    0x6bfb5fb11f8d5d08u,
    0x56033046fc7b6babu,
};

// devmath_f64_two_over_pi_from
FUNCTION u64 devmath_f64_two_over_pi_from(const u32 place) {
    const u32 word = (u32)(place >> 6);
    const u32 shift = place & 63;
    return (DEVMATH_F64_TWO_OVER_PI_BITS[word] << shift) | ((DEVMATH_F64_TWO_OVER_PI_BITS[word + 1] >> 1) >> (63 - shift));
}

// devmath_f64_upper_product
FUNCTION u64 devmath_f64_upper_product(const u64 a, const u64 b) {
    const u64 first = ((a >> 32) * (b & 0xffffffffu)) + (((a & 0xffffffffu) * (b & 0xffffffffu)) >> 32);
    const u64 second = ((a & 0xffffffffu) * (b >> 32)) + (first & 0xffffffffu);
    return (((a >> 32) * (b >> 32)) + (first >> 32)) + (second >> 32);
}

// DEVMATH_F64_PIECE_UNIT
#define DEVMATH_F64_PIECE_UNIT ((f64)4.76837158203125e-7)

// devmath_f64_exact_sum
FUNCTION devmath_f64_Wide devmath_f64_exact_sum(const f64 a, const f64 b) {
    const f64 high = a + b;
    const f64 from_b = high - a;
    return DEVMATH_MAKE(devmath_f64_Wide)(high, (a - (high - from_b)) + (b - from_b));
}

// devmath_f64_add_piece
FUNCTION devmath_f64_Wide devmath_f64_add_piece(const devmath_f64_Wide sum, const u64 piece, const f64 unit) {
    const devmath_f64_Wide next = devmath_f64_exact_sum(sum.high, ((f64)((i32)piece)) * unit);
    return DEVMATH_MAKE(devmath_f64_Wide)(next.high, sum.low + next.low);
}

// DEVMATH_F64_PIECE_MASK
#define DEVMATH_F64_PIECE_MASK ((u64)0x1fffffu)

// DEVMATH_F64_HALF_PI_HIGH
#define DEVMATH_F64_HALF_PI_HIGH ((f64)1.5707963267948966)

// DEVMATH_F64_HALF_PI_MIDDLE
#define DEVMATH_F64_HALF_PI_MIDDLE ((f64)6.123233995736766e-17)

// devmath_f64_reduce_rare
FUNCTION devmath_f64_Angle devmath_f64_reduce_rare(const f64 x) {
    const u64 digits = (u64)((bits_f64(x) & DEVMATH_F64_FRACTION_MASK) | (DEVMATH_F64_FRACTION_MASK + 1));
    const u32 place = ((u32)(bits_f64(x) >> DEVMATH_F64_FRACTION_BITS)) - DEVMATH_F64_TABLE_OFFSET;
    const u64 middle_bits = devmath_f64_two_over_pi_from(place + 64);
    const u64 carried = devmath_f64_upper_product(digits, devmath_f64_two_over_pi_from(place + 128));
    const u64 lower = (digits * middle_bits) + carried;
    const u64 carry = devmath_f64_upper_product(digits, middle_bits) + ((u64)(lower < carried));
    const u64 upper = (digits * devmath_f64_two_over_pi_from(place)) + carry;
    const u64 is_past_half = (upper >> 61) & 1;
    devmath_f64_Wide sum = DEVMATH_MAKE(devmath_f64_Wide)(-((f64)((i32)is_past_half)), 0.0);
    f64 unit = DEVMATH_F64_PIECE_UNIT;
    sum = devmath_f64_add_piece(sum, (upper >> 41) & DEVMATH_F64_PIECE_MASK, unit);
    unit *= DEVMATH_F64_PIECE_UNIT;
    sum = devmath_f64_add_piece(sum, (upper >> 20) & DEVMATH_F64_PIECE_MASK, unit);
    unit *= DEVMATH_F64_PIECE_UNIT;
    sum = devmath_f64_add_piece(sum, (upper << 1) & DEVMATH_F64_PIECE_MASK, unit);
    unit *= DEVMATH_F64_PIECE_UNIT;
    sum = devmath_f64_add_piece(sum, lower >> 42, unit);
    unit *= DEVMATH_F64_PIECE_UNIT;
    sum = devmath_f64_add_piece(sum, (lower >> 21) & DEVMATH_F64_PIECE_MASK, unit);
    unit *= DEVMATH_F64_PIECE_UNIT;
    sum = devmath_f64_add_piece(sum, lower & DEVMATH_F64_PIECE_MASK, unit);
    const devmath_f64_Wide product = devmath_f64_exact_product(sum.high, DEVMATH_F64_HALF_PI_HIGH);
    const devmath_f64_Wide angle = devmath_f64_ordered_sum(product.high, devmath_f64_fma(sum.low, DEVMATH_F64_HALF_PI_HIGH, devmath_f64_fma(sum.high, DEVMATH_F64_HALF_PI_MIDDLE, product.low)));
    return DEVMATH_MAKE(devmath_f64_Angle)((u64)((upper >> 62) + is_past_half), angle.high, angle.low);
}

// DEVMATH_F64_TWO_OVER_PI
#define DEVMATH_F64_TWO_OVER_PI ((f64)0.6366197723675814)

// DEVMATH_F64_HALF_PI_LOW
#define DEVMATH_F64_HALF_PI_LOW ((f64)(-1.4973849048591698e-33))

// devmath_f64_reduce_usual
FUNCTION devmath_f64_Angle devmath_f64_reduce_usual(const f64 x) {
    const f64 rounded = devmath_f64_fma(x, DEVMATH_F64_TWO_OVER_PI, DEVMATH_F64_ROUNDER);
    const f64 k = rounded - DEVMATH_F64_ROUNDER;
    const devmath_f64_Wide middle = devmath_f64_exact_product(k, -DEVMATH_F64_HALF_PI_MIDDLE);
    const devmath_f64_Wide sum = devmath_f64_ordered_sum(devmath_f64_fma(k, -DEVMATH_F64_HALF_PI_HIGH, x), middle.high);
    return DEVMATH_MAKE(devmath_f64_Angle)(bits_f64(rounded), sum.high, sum.low + devmath_f64_fma(k, -DEVMATH_F64_HALF_PI_LOW, middle.low));
}

// devmath_f64_reduce
FUNCTION devmath_f64_Angle devmath_f64_reduce(const f64 x) {
    return devmath_f64_is_rare_angle(x) ? devmath_f64_reduce_rare(x) : devmath_f64_reduce_usual(x);
}

// devmath_f64_cos
FUNCTION f64 devmath_f64_cos(const f64 x) {
    return devmath_f64_sine(devmath_f64_reduce(abs_f64(x)), 1);
}

// devmath_f64_cos_usual
FUNCTION f64 devmath_f64_cos_usual(const f64 x) {
    return devmath_f64_sine(devmath_f64_reduce_usual(abs_f64(x)), 1);
}

// devmath_cos_f64
DEVMATH_BRANCHING_ENTRY(f64, devmath_cos_f64, devmath_f64_cos,
    devmath_f64_cos_usual, devmath_f64_is_rare_angle)

// devmath_f64_Exponential
typedef struct { f64 rounded; f64 first; f64 rest; } devmath_f64_Exponential;
FUNCTION devmath_f64_Exponential devmath_f64_Exponential_of(const f64 rounded, const f64 first, const f64 rest) {
    devmath_f64_Exponential made;
    made.rounded = rounded;
    made.first = first;
    made.rest = rest;
    return made;
}

// DEVMATH_F64_LOG2_E
#define DEVMATH_F64_LOG2_E ((f64)1.4426950408889634)

// DEVMATH_F64_LN_2_HIGH
#define DEVMATH_F64_LN_2_HIGH ((f64)0.6931471805598903)

// DEVMATH_F64_LN_2_LOW
#define DEVMATH_F64_LN_2_LOW ((f64)5.497923018708371e-14)

// devmath_f64_exp_tail
FUNCTION f64 devmath_f64_exp_tail(const f64 x) {
    const f64 square = x * x;
    f64 odd = 2.502524321850965e-08;
    odd = devmath_f64_fma(odd, square, 2.755750774944316e-06);
    odd = devmath_f64_fma(odd, square, 0.00019841269594054117);
    odd = devmath_f64_fma(odd, square, 0.008333333333453949);
    odd = devmath_f64_fma(odd, square, 0.16666666666666477);
    f64 even = 2.763176016849371e-07;
    even = devmath_f64_fma(even, square, 2.4801488659308688e-05);
    even = devmath_f64_fma(even, square, 0.0013888888948210228);
    even = devmath_f64_fma(even, square, 0.04166666666651089);
    return devmath_f64_fma(devmath_f64_fma(even, x, odd), x, 0.5000000000000013);
}

// devmath_f64_exponential
FUNCTION devmath_f64_Exponential devmath_f64_exponential(const f64 x, const f64 correction) {
    const f64 rounded = devmath_f64_fma(x, DEVMATH_F64_LOG2_E, DEVMATH_F64_ROUNDER + (2.0 * DEVMATH_F64_BIAS));
    const f64 k = rounded - (DEVMATH_F64_ROUNDER + (2.0 * DEVMATH_F64_BIAS));
    const f64 first = devmath_f64_fma(k, -DEVMATH_F64_LN_2_HIGH, x);
    const f64 small = devmath_f64_fma(k, -DEVMATH_F64_LN_2_LOW, correction);
    const f64 r = first + small;
    return DEVMATH_MAKE(devmath_f64_Exponential)(rounded, first, devmath_f64_fma(r * r, devmath_f64_exp_tail(r), small));
}

// devmath_f64_exp_of_wide
FUNCTION f64 devmath_f64_exp_of_wide(const devmath_f64_Wide x) {
    const devmath_f64_Exponential parts = devmath_f64_exponential(x.high, x.low);
    const devmath_f64_Wide head = devmath_f64_ordered_sum(1.0, parts.first);
    const f64 fraction = head.high + (head.low + parts.rest);
    const u64 first_factor = (bits_f64(parts.rounded) >> 1) << DEVMATH_F64_FRACTION_BITS;
    const u64 second_factor = (bits_f64(parts.rounded) << DEVMATH_F64_FRACTION_BITS) - first_factor;
    return (fraction * f64_from_bits(first_factor)) * f64_from_bits(second_factor);
}

// DEVMATH_F64_EXP_LIMIT
#define DEVMATH_F64_EXP_LIMIT ((f64)747.0)

// devmath_f64_limit_exponent
FUNCTION f64 devmath_f64_limit_exponent(const f64 x) {
    const f64 limit = devmath_f64_copysign(DEVMATH_F64_EXP_LIMIT, x);
    return (abs_f64(x) > DEVMATH_F64_EXP_LIMIT) ? limit : x;
}

// devmath_f64_exp
FUNCTION f64 devmath_f64_exp(const f64 x) {
    return devmath_f64_exp_of_wide(DEVMATH_MAKE(devmath_f64_Wide)(devmath_f64_limit_exponent(x), -0.0));
}

// devmath_exp_f64
DEVMATH_ENTRY(f64, 1, devmath_exp_f64, devmath_f64_exp)

// devmath_floor_f64
DEVMATH_ENTRY(f64, 1, devmath_floor_f64, devmath_f64_floor)

// devmath_fma_f64
DEVMATH_ENTRY(f64, 3, devmath_fma_f64, devmath_f64_fma)

// devmath_f64_log_tail
FUNCTION f64 devmath_f64_log_tail(const f64 x) {
    const f64 square = x * x;
    f64 odd = 0.15313576213346528;
    odd = devmath_f64_fma(odd, square, 0.22222198213077984);
    odd = devmath_f64_fma(odd, square, 0.39999999999397445);
    f64 even = 0.14800731001529535;
    even = devmath_f64_fma(even, square, 0.18183582853289504);
    even = devmath_f64_fma(even, square, 0.28571428745996863);
    return devmath_f64_fma(devmath_f64_fma(even, x, odd), x, 0.6666666666666737);
}

// devmath_f64_with_log_limits
FUNCTION f64 devmath_f64_with_log_limits(const f64 logarithm, const f64 x) {
    const f64 unless_zero = (x < DEVMATH_F64_INFINITY) ? logarithm : x;
    return (x == 0.0) ? (-DEVMATH_F64_INFINITY) : unless_zero;
}

// devmath_f64_log
FUNCTION f64 devmath_f64_log(const f64 x) {
    const devmath_f64_Split parts = devmath_f64_split(x);
    const f64 f = parts.fraction - 1.0;
    const f64 s = div_f64(f, parts.fraction + 1.0);
    const f64 square = s * s;
    const devmath_f64_Wide head = devmath_f64_ordered_sum(parts.exponent * DEVMATH_F64_LN_2_HIGH, f);
    const f64 tail = devmath_f64_fma(s, devmath_f64_fma(square, devmath_f64_log_tail(square), -f), devmath_f64_fma(parts.exponent, DEVMATH_F64_LN_2_LOW, head.low));
    const f64 result = devmath_f64_with_log_limits(head.high + tail, x);
    return (x < 0.0) ? DEVMATH_F64_NAN : result;
}

// devmath_log_f64
DEVMATH_ENTRY(f64, 1, devmath_log_f64, devmath_f64_log)

// devmath_f64_wide_log_tail
FUNCTION f64 devmath_f64_wide_log_tail(const f64 x) {
    const f64 square = x * x;
    f64 odd = 0.12000344490844116;
    odd = devmath_f64_fma(odd, square, 0.13336395276110083);
    odd = devmath_f64_fma(odd, square, 0.1818181890648195);
    odd = devmath_f64_fma(odd, square, 0.28571428571446716);
    f64 even = 0.11673359081668876;
    even = devmath_f64_fma(even, square, 0.15384554653292887);
    even = devmath_f64_fma(even, square, 0.22222222217201912);
    return devmath_f64_fma(devmath_f64_fma(even, x, odd), x, 0.39999999999999974);
}

// DEVMATH_F64_TWO_THIRDS_HIGH
#define DEVMATH_F64_TWO_THIRDS_HIGH ((f64)0.6666666666666666)

// DEVMATH_F64_TWO_THIRDS_LOW
#define DEVMATH_F64_TWO_THIRDS_LOW ((f64)3.700743415417188e-17)

// devmath_f64_wide_log
FUNCTION devmath_f64_Wide devmath_f64_wide_log(const f64 x) {
    const devmath_f64_Split parts = devmath_f64_split(x);
    const f64 f = parts.fraction - 1.0;
    const f64 reciprocal = div_f64(2.0, parts.fraction + 1.0);
    const f64 twice_s = f * reciprocal;
    const f64 s = 0.5 * twice_s;
    const f64 twice_s_error = devmath_f64_fma(-s, f, f - twice_s) * reciprocal;
    const devmath_f64_Wide square = devmath_f64_exact_product(s, s);
    const devmath_f64_Wide cube = devmath_f64_exact_product(square.high, s);
    const f64 tail = devmath_f64_wide_log_tail(square.high);
    const devmath_f64_Wide series = devmath_f64_wide_fma(square.high, tail, DEVMATH_F64_TWO_THIRDS_HIGH);
    const f64 cube_low = devmath_f64_fma(square.low, s, cube.low);
    const f64 series_low = series.low + devmath_f64_fma(square.low, tail, DEVMATH_F64_TWO_THIRDS_LOW);
    const devmath_f64_Wide head = devmath_f64_ordered_sum(parts.exponent * DEVMATH_F64_LN_2_HIGH, twice_s);
    const devmath_f64_Wide sum = devmath_f64_wide_fma(cube.high, series.high, head.high);
    const f64 slope = devmath_f64_fma(devmath_f64_fma(square.high, square.high, square.high), square.high, 1.0 + square.high);
    const f64 early = devmath_f64_fma(twice_s_error, slope, devmath_f64_fma(parts.exponent, DEVMATH_F64_LN_2_LOW, head.low));
    const f64 low = devmath_f64_fma(cube.high, series_low, devmath_f64_fma(cube_low, series.high, early)) + sum.low;
    return DEVMATH_MAKE(devmath_f64_Wide)(devmath_f64_with_log_limits(sum.high, x), low);
}

// devmath_f64_pow
FUNCTION f64 devmath_f64_pow(const f64 x, const f64 y) {
    const devmath_f64_Wide logarithm = devmath_f64_wide_log(abs_f64(x));
    const devmath_f64_Wide product = devmath_f64_exact_product(y, logarithm.high);
    const f64 low = devmath_f64_fma(y, logarithm.low, product.low);
    const bool is_out_of_range = abs_f64(product.high) > DEVMATH_F64_EXP_LIMIT;
    const f64 magnitude = devmath_f64_exp_of_wide(DEVMATH_MAKE(devmath_f64_Wide)(devmath_f64_limit_exponent(product.high), is_out_of_range ? 0.0 : low));
    const f64 offset = devmath_f64_rounding_offset(abs_f64(y));
    const f64 rounded = abs_f64(y) + offset;
    const bool is_integer = (rounded - offset) == abs_f64(y);
    const u64 last_bit = bits_f64(rounded) << DEVMATH_F64_SIGN_PLACE;
    const u64 if_odd = (is_integer & (abs_f64(y) < (2.0 * DEVMATH_F64_ALL_INTEGERS))) ? last_bit : 0;
    const f64 power = devmath_f64_flip_sign(magnitude, bits_f64(x) & if_odd);
    const bool is_complex = ((!is_integer) & (x < 0.0)) & (x > (-DEVMATH_F64_INFINITY));
    const bool is_one = ((y == 0.0) | (x == 1.0)) | ((x == (-1.0)) & (abs_f64(y) == DEVMATH_F64_INFINITY));
    const f64 unless_one = is_complex ? DEVMATH_F64_NAN : power;
    return is_one ? 1.0 : unless_one;
}

// devmath_pow_f64
DEVMATH_ENTRY(f64, 2, devmath_pow_f64, devmath_f64_pow)

// devmath_f64_sin
FUNCTION f64 devmath_f64_sin(const f64 x) {
    return devmath_f64_flip_sign(devmath_f64_sine(devmath_f64_reduce(abs_f64(x)), 0), bits_f64(x));
}

// devmath_f64_sin_usual
FUNCTION f64 devmath_f64_sin_usual(const f64 x) {
    return devmath_f64_flip_sign(devmath_f64_sine(devmath_f64_reduce_usual(abs_f64(x)), 0), bits_f64(x));
}

// devmath_sin_f64
DEVMATH_BRANCHING_ENTRY(f64, devmath_sin_f64, devmath_f64_sin,
    devmath_f64_sin_usual, devmath_f64_is_rare_angle)

// devmath_f64_choose
FUNCTION devmath_f64_Wide devmath_f64_choose(const bool is_first, const devmath_f64_Wide first, const devmath_f64_Wide second) {
    return DEVMATH_MAKE(devmath_f64_Wide)(is_first ? first.high : second.high, is_first ? first.low : second.low);
}

// devmath_f64_tangent
FUNCTION f64 devmath_f64_tangent(const devmath_f64_Angle angle) {
    const devmath_f64_Wide square = devmath_f64_exact_product(angle.high, angle.high);
    const devmath_f64_Wide cube = devmath_f64_exact_product(square.high, angle.high);
    const f64 tail = devmath_f64_sin_tail(square.high);
    const devmath_f64_Wide head = devmath_f64_wide_fma(cube.high, tail, angle.high);
    const f64 rest = devmath_f64_fma(devmath_f64_fma(square.low, angle.high, cube.low), tail, devmath_f64_sine_correction(angle));
    const devmath_f64_Wide s = devmath_f64_ordered_sum(head.high, head.low + rest);
    const devmath_f64_Wide cosine = devmath_f64_reduced_cosine(angle);
    const devmath_f64_Wide c = devmath_f64_ordered_sum(cosine.high, cosine.low);
    const bool is_even = (angle.quadrant & 1) == 0;
    const devmath_f64_Wide quotient = devmath_f64_wide_quotient(devmath_f64_choose(is_even, s, c), devmath_f64_choose(is_even, c, s));
    return devmath_f64_flip_sign(quotient.high + quotient.low, angle.quadrant << DEVMATH_F64_SIGN_PLACE);
}

// devmath_f64_tan
FUNCTION f64 devmath_f64_tan(const f64 x) {
    return devmath_f64_flip_sign(devmath_f64_tangent(devmath_f64_reduce(abs_f64(x))), bits_f64(x));
}

// devmath_f64_tan_usual
FUNCTION f64 devmath_f64_tan_usual(const f64 x) {
    return devmath_f64_flip_sign(devmath_f64_tangent(devmath_f64_reduce_usual(abs_f64(x))), bits_f64(x));
}

// devmath_tan_f64
DEVMATH_BRANCHING_ENTRY(f64, devmath_tan_f64, devmath_f64_tan,
    devmath_f64_tan_usual, devmath_f64_is_rare_angle)

// DEVMATH_F64_TANH_LIMIT
#define DEVMATH_F64_TANH_LIMIT ((f64)20.0)

// devmath_f64_tanh_tail
FUNCTION f64 devmath_f64_tanh_tail(const f64 x) {
    const f64 square = x * x;
    f64 odd = 0.0005736901096985109;
    odd = devmath_f64_fma(odd, square, 0.0035918737775830884);
    odd = devmath_f64_fma(odd, square, 0.021869487976500998);
    odd = devmath_f64_fma(odd, square, 0.13333333333321615);
    f64 even = -0.00018109931430030312;
    even = devmath_f64_fma(even, square, -0.0014532229071751981);
    even = devmath_f64_fma(even, square, -0.008863220200385824);
    even = devmath_f64_fma(even, square, -0.05396825395668415);
    return devmath_f64_fma(devmath_f64_fma(even, x, odd), x, -0.3333333333333329);
}

// devmath_f64_tanh
FUNCTION f64 devmath_f64_tanh(const f64 x) {
    const f64 a = (abs_f64(x) > DEVMATH_F64_TANH_LIMIT) ? DEVMATH_F64_TANH_LIMIT : abs_f64(x);
    const f64 square = a * a;
    const f64 near_zero = devmath_f64_fma(a * square, devmath_f64_tanh_tail(square), a);
    const devmath_f64_Exponential parts = devmath_f64_exponential(a + a, -0.0);
    const f64 scale = devmath_f64_power_of_two(parts.rounded - (2.0 * DEVMATH_F64_BIAS));
    const devmath_f64_Wide head = devmath_f64_ordered_sum(scale - 1.0, scale * parts.first);
    const devmath_f64_Wide t = devmath_f64_ordered_sum(head.high, devmath_f64_fma(scale, parts.rest, head.low));
    const devmath_f64_Wide bottom = devmath_f64_exact_sum(t.high, 2.0);
    const devmath_f64_Wide quotient = devmath_f64_wide_quotient(t, DEVMATH_MAKE(devmath_f64_Wide)(bottom.high, bottom.low + t.low));
    const f64 elsewhere = quotient.high + quotient.low;
    return devmath_f64_copysign((a < 0.375) ? near_zero : elsewhere, x);
}

// devmath_tanh_f64
DEVMATH_ENTRY(f64, 1, devmath_tanh_f64, devmath_f64_tanh)
