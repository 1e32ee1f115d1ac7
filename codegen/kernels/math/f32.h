// Generated: edit hal/src/math, and run devmath-generate.

// DEVMATH_F32_SIGN_MASK
#define DEVMATH_F32_SIGN_MASK ((u32)0x80000000u)

// devmath_f32_flip_sign
FUNCTION f32 devmath_f32_flip_sign(const f32 x, const u32 bits) {
    return f32_from_bits(bits_f32(x) ^ (bits & DEVMATH_F32_SIGN_MASK));
}

// devmath_f32_Wide
typedef struct { f32 high; f32 low; } devmath_f32_Wide;
FUNCTION devmath_f32_Wide devmath_f32_Wide_of(const f32 high, const f32 low) {
    devmath_f32_Wide made;
    made.high = high;
    made.low = low;
    return made;
}

// devmath_f32_ordered_sum
FUNCTION devmath_f32_Wide devmath_f32_ordered_sum(const f32 a, const f32 b) {
    const f32 high = a + b;
    return DEVMATH_MAKE(devmath_f32_Wide)(high, (a - high) + b);
}

// DEVMATH_F32_QUARTER_PI_HIGH
#define DEVMATH_F32_QUARTER_PI_HIGH ((f32)0.78539824f)

// devmath_f32_fma
FUNCTION f32 devmath_f32_fma(const f32 a, const f32 b, const f32 c) {
    return DEVMATH_FMA_f32(a, b, c);
}

// DEVMATH_F32_QUARTER_PI_LOW
#define DEVMATH_F32_QUARTER_PI_LOW ((f32)(-8.146034e-08f))

// devmath_f32_add_eighth_turns
FUNCTION f32 devmath_f32_add_eighth_turns(const f32 eighths, const f32 factor, const devmath_f32_Wide angle) {
    const devmath_f32_Wide head = devmath_f32_ordered_sum(eighths * DEVMATH_F32_QUARTER_PI_HIGH, factor * angle.high);
    return head.high + devmath_f32_fma(factor, angle.low, devmath_f32_fma(eighths, DEVMATH_F32_QUARTER_PI_LOW, head.low));
}

// DEVMATH_F32_SMALLEST_NORMAL
#define DEVMATH_F32_SMALLEST_NORMAL ((f32)1.1754944e-38f)

// devmath_f32_asin_tail
FUNCTION f32 devmath_f32_asin_tail(const f32 x) {
    const f32 square = x * x;
    f32 odd = 0.03752511f;
    odd = devmath_f32_fma(odd, square, 0.031813342f);
    odd = devmath_f32_fma(odd, square, 0.07500514f);
    f32 even = 0.014426251f;
    even = devmath_f32_fma(even, square, 0.044515852f);
    return devmath_f32_fma(devmath_f32_fma(even, x, odd), x, 0.1666666f);
}

// devmath_f32_reduced_arcsine
FUNCTION devmath_f32_Wide devmath_f32_reduced_arcsine(const f32 a) {
    const bool is_small = a <= 0.5f;
    const f32 folded = devmath_f32_fma(-0.5f, a, 0.5f);
    const f32 root = sqrt_f32(folded);
    const f32 root_error = div_f32(devmath_f32_fma(-root, root, folded), devmath_f32_fma(2.0f, root, DEVMATH_F32_SMALLEST_NORMAL));
    const f32 own_square = a * a;
    const f32 square = is_small ? own_square : folded;
    const f32 s = is_small ? a : root;
    return DEVMATH_MAKE(devmath_f32_Wide)(s, devmath_f32_fma(s * square, devmath_f32_asin_tail(square), is_small ? 0.0f : root_error));
}

// devmath_f32_acos
FUNCTION f32 devmath_f32_acos(const f32 x) {
    const bool is_small = abs_f32(x) <= 0.5f;
    const f32 end = (x < 0.0f) ? 4.0f : 0.0f;
    const f32 factor = devmath_f32_flip_sign(is_small ? (-1.0f) : 2.0f, bits_f32(x));
    return devmath_f32_add_eighth_turns(is_small ? 2.0f : end, factor, devmath_f32_reduced_arcsine(abs_f32(x)));
}

// devmath_acos_f32
DEVMATH_ENTRY(f32, 1, devmath_acos_f32, devmath_f32_acos)

// devmath_f32_copysign
FUNCTION f32 devmath_f32_copysign(const f32 x, const f32 y) {
    return f32_from_bits((bits_f32(x) & (~DEVMATH_F32_SIGN_MASK)) | (bits_f32(y) & DEVMATH_F32_SIGN_MASK));
}

// devmath_f32_asin
FUNCTION f32 devmath_f32_asin(const f32 x) {
    const bool is_small = abs_f32(x) <= 0.5f;
    const f32 eighths = is_small ? 0.0f : 2.0f;
    return devmath_f32_copysign(devmath_f32_add_eighth_turns(eighths, is_small ? 1.0f : (-2.0f), devmath_f32_reduced_arcsine(abs_f32(x))), x);
}

// devmath_asin_f32
DEVMATH_ENTRY(f32, 1, devmath_asin_f32, devmath_f32_asin)

// DEVMATH_F32_LARGE
#define DEVMATH_F32_LARGE ((f32)9.223372e18f)

// DEVMATH_F32_MAGNIFIER
#define DEVMATH_F32_MAGNIFIER ((f32)1125899900000000.0f)

// DEVMATH_F32_INFINITY
#define DEVMATH_F32_INFINITY ((f32)f32_from_bits(0x7f800000u))

// devmath_f32_wide_quotient
FUNCTION devmath_f32_Wide devmath_f32_wide_quotient(const devmath_f32_Wide top, const devmath_f32_Wide bottom) {
    const f32 reciprocal = div_f32(1.0f, bottom.high);
    const f32 high = top.high * reciprocal;
    const f32 remainder = devmath_f32_fma(-high, bottom.high, top.high) + devmath_f32_fma(-high, bottom.low, top.low);
    return DEVMATH_MAKE(devmath_f32_Wide)(high, remainder * reciprocal);
}

// devmath_f32_atan_tail
FUNCTION f32 devmath_f32_atan_tail(const f32 x) {
    const f32 square = x * x;
    f32 odd = 0.038338944f;
    odd = devmath_f32_fma(odd, square, 0.10932297f);
    odd = devmath_f32_fma(odd, square, 0.19999418f);
    f32 even = -0.07954323f;
    even = devmath_f32_fma(even, square, -0.14270902f);
    return devmath_f32_fma(devmath_f32_fma(even, x, odd), x, -0.33333325f);
}

// DEVMATH_F32_NAN
#define DEVMATH_F32_NAN ((f32)f32_from_bits(0x7fc00000u))

// devmath_f32_atan2
FUNCTION f32 devmath_f32_atan2(const f32 y, const f32 x) {
    const bool is_steep = abs_f32(y) > abs_f32(x);
    const f32 smaller = is_steep ? abs_f32(x) : abs_f32(y);
    const f32 larger = is_steep ? abs_f32(y) : abs_f32(x);
    const f32 scale = (larger > DEVMATH_F32_LARGE) ? 0.0625f : DEVMATH_F32_MAGNIFIER;
    const f32 scaled_smaller = smaller * scale;
    const f32 scaled_larger = larger * scale;
    const bool is_limit = (larger == DEVMATH_F32_INFINITY) | (larger == 0.0f);
    const f32 limit = (smaller == DEVMATH_F32_INFINITY) ? 1.0f : 0.0f;
    const f32 a = is_limit ? limit : scaled_smaller;
    const f32 b = is_limit ? 1.0f : scaled_larger;
    const f32 shift = ((a + a) > b) ? 1.0f : 0.0f;
    const devmath_f32_Wide t = devmath_f32_wide_quotient(DEVMATH_MAKE(devmath_f32_Wide)(devmath_f32_fma(-shift, b, a), 0.0f), devmath_f32_ordered_sum(b, shift * a));
    const f32 square = t.high * t.high;
    const f32 slope = devmath_f32_fma(square, square, 1.0f - square);
    const devmath_f32_Wide series = DEVMATH_MAKE(devmath_f32_Wide)(t.high, devmath_f32_fma(t.high * square, devmath_f32_atan_tail(square), t.low * slope));
    const f32 side = devmath_f32_copysign(1.0f, x);
    const f32 direction = is_steep ? (-side) : side;
    const f32 level_axis = devmath_f32_fma(-2.0f, side, 2.0f);
    const f32 eighths = devmath_f32_fma(direction, shift, is_steep ? 2.0f : level_axis);
    const f32 angle = devmath_f32_copysign(devmath_f32_add_eighth_turns(eighths, direction, series), y);
    return (is_nan_f32(x) | is_nan_f32(y)) ? DEVMATH_F32_NAN : angle;
}

// devmath_atan2_f32
DEVMATH_ENTRY(f32, 2, devmath_atan2_f32, devmath_f32_atan2)

// devmath_f32_Split
typedef struct { f32 exponent; f32 fraction; } devmath_f32_Split;
FUNCTION devmath_f32_Split devmath_f32_Split_of(const f32 exponent, const f32 fraction) {
    devmath_f32_Split made;
    made.exponent = exponent;
    made.fraction = fraction;
    return made;
}

// DEVMATH_F32_FRACTION_MASK
#define DEVMATH_F32_FRACTION_MASK ((u32)0x7fffffu)

// DEVMATH_F32_SQRT_HALF_BITS
#define DEVMATH_F32_SQRT_HALF_BITS ((u32)0x3f3504f3u)

// DEVMATH_F32_FRACTION_BITS
#define DEVMATH_F32_FRACTION_BITS ((u32)23)

// DEVMATH_F32_ROUNDER
#define DEVMATH_F32_ROUNDER ((f32)12582912.0f)

// DEVMATH_F32_BIAS
#define DEVMATH_F32_BIAS ((f32)127.0f)

// DEVMATH_F32_MAGNIFIER_EXPONENT
#define DEVMATH_F32_MAGNIFIER_EXPONENT ((f32)50.0f)

// devmath_f32_split
FUNCTION devmath_f32_Split devmath_f32_split(const f32 x) {
    const f32 scale = (x < DEVMATH_F32_SMALLEST_NORMAL) ? DEVMATH_F32_MAGNIFIER : 1.0f;
    const u32 carried = bits_f32(x * scale) + ((DEVMATH_F32_FRACTION_MASK + 1) - (DEVMATH_F32_SQRT_HALF_BITS & DEVMATH_F32_FRACTION_MASK));
    const u32 field = (carried + (bits_f32(DEVMATH_F32_MAGNIFIER) - bits_f32(scale))) >> DEVMATH_F32_FRACTION_BITS;
    return DEVMATH_MAKE(devmath_f32_Split)(f32_from_bits(field | bits_f32(DEVMATH_F32_ROUNDER)) - ((DEVMATH_F32_ROUNDER + DEVMATH_F32_BIAS) + DEVMATH_F32_MAGNIFIER_EXPONENT), f32_from_bits((carried & DEVMATH_F32_FRACTION_MASK) + DEVMATH_F32_SQRT_HALF_BITS));
}

// DEVMATH_F32_ONE_THIRD
#define DEVMATH_F32_ONE_THIRD ((f32)0.33333334f)

// devmath_f32_cbrt_estimate
FUNCTION f32 devmath_f32_cbrt_estimate(const f32 x) {
    const f32 odd = 0.33859402f;
    const f32 even = -0.106252305f;
    return devmath_f32_fma(devmath_f32_fma(even, x, odd), x, 0.999818f);
}

// DEVMATH_F32_CBRT_2_EVEN
#define DEVMATH_F32_CBRT_2_EVEN ((f32)0.026810788f)

// DEVMATH_F32_CBRT_2_ODD
#define DEVMATH_F32_CBRT_2_ODD ((f32)0.23311026f)

// devmath_f32_exact_product
FUNCTION devmath_f32_Wide devmath_f32_exact_product(const f32 a, const f32 b) {
    const f32 high = a * b;
    return DEVMATH_MAKE(devmath_f32_Wide)(high, devmath_f32_fma(a, b, -high));
}

// DEVMATH_F32_TWO_NINTHS
#define DEVMATH_F32_TWO_NINTHS ((f32)0.22222222f)

// devmath_f32_power_of_two
FUNCTION f32 devmath_f32_power_of_two(const f32 rounded) {
    return f32_from_bits(bits_f32(rounded + DEVMATH_F32_BIAS) << DEVMATH_F32_FRACTION_BITS);
}

// devmath_f32_cbrt
FUNCTION f32 devmath_f32_cbrt(const f32 x) {
    const devmath_f32_Split parts = devmath_f32_split(abs_f32(x));
    const f32 rounded = devmath_f32_fma(parts.exponent, DEVMATH_F32_ONE_THIRD, DEVMATH_F32_ROUNDER);
    const f32 rest = devmath_f32_fma(rounded - DEVMATH_F32_ROUNDER, -3.0f, parts.exponent);
    const f32 reduced = parts.fraction * devmath_f32_fma(devmath_f32_fma(rest, 0.25f, 0.75f), rest, 1.0f);
    const f32 estimate = devmath_f32_cbrt_estimate(parts.fraction - 1.0f) * devmath_f32_fma(devmath_f32_fma(rest, DEVMATH_F32_CBRT_2_EVEN, DEVMATH_F32_CBRT_2_ODD), rest, 1.0f);
    const devmath_f32_Wide square = devmath_f32_exact_product(estimate, estimate);
    const f32 shortfall = div_f32(devmath_f32_fma(-square.low, estimate, devmath_f32_fma(-square.high, estimate, reduced)), reduced);
    const f32 root = devmath_f32_fma(estimate * shortfall, devmath_f32_fma(shortfall, DEVMATH_F32_TWO_NINTHS, DEVMATH_F32_ONE_THIRD), estimate);
    const f32 result = devmath_f32_copysign(root * devmath_f32_power_of_two(rounded), x);
    return ((x != 0.0f) & (abs_f32(x) < DEVMATH_F32_INFINITY)) ? result : x;
}

// devmath_cbrt_f32
DEVMATH_ENTRY(f32, 1, devmath_cbrt_f32, devmath_f32_cbrt)

// DEVMATH_F32_ALL_INTEGERS
#define DEVMATH_F32_ALL_INTEGERS ((f32)8388608.0f)

// devmath_f32_rounding_offset
FUNCTION f32 devmath_f32_rounding_offset(const f32 magnitude) {
    return (magnitude < DEVMATH_F32_ALL_INTEGERS) ? DEVMATH_F32_ALL_INTEGERS : 0.0f;
}

// devmath_f32_floor
FUNCTION f32 devmath_f32_floor(const f32 x) {
    const f32 offset = devmath_f32_rounding_offset(abs_f32(x));
    const f32 nearest = devmath_f32_copysign((abs_f32(x) + offset) - offset, x);
    const f32 below = nearest - 1.0f;
    return (nearest > x) ? below : nearest;
}

// devmath_f32_ceil
FUNCTION f32 devmath_f32_ceil(const f32 x) {
    return devmath_f32_flip_sign(devmath_f32_floor(devmath_f32_flip_sign(x, DEVMATH_F32_SIGN_MASK)), DEVMATH_F32_SIGN_MASK);
}

// devmath_ceil_f32
DEVMATH_ENTRY(f32, 1, devmath_ceil_f32, devmath_f32_ceil)

// devmath_copysign_f32
DEVMATH_ENTRY(f32, 2, devmath_copysign_f32, devmath_f32_copysign)

// devmath_f32_Angle
typedef struct { u32 quadrant; f32 high; f32 low; } devmath_f32_Angle;
FUNCTION devmath_f32_Angle devmath_f32_Angle_of(const u32 quadrant, const f32 high, const f32 low) {
    devmath_f32_Angle made;
    made.quadrant = quadrant;
    made.high = high;
    made.low = low;
    return made;
}

// devmath_f32_sin_tail
FUNCTION f32 devmath_f32_sin_tail(const f32 x) {
    const f32 square = x * x;
    f32 odd = 2.8000259e-06f;
    odd = devmath_f32_fma(odd, square, 0.008333372f);
    const f32 even = -0.00019849885f;
    return devmath_f32_fma(devmath_f32_fma(even, x, odd), x, -0.16666667f);
}

// devmath_f32_sine_correction
FUNCTION f32 devmath_f32_sine_correction(const devmath_f32_Angle angle) {
    return angle.low * devmath_f32_fma((-0.5f) * angle.high, angle.high, 1.0f);
}

// devmath_f32_wide_fma
FUNCTION devmath_f32_Wide devmath_f32_wide_fma(const f32 a, const f32 b, const f32 c) {
    const f32 high = devmath_f32_fma(a, b, c);
    return DEVMATH_MAKE(devmath_f32_Wide)(high, devmath_f32_fma(a, b, c - high));
}

// devmath_f32_cos_tail
FUNCTION f32 devmath_f32_cos_tail(const f32 x) {
    const f32 odd = -0.0013887307f;
    const f32 even = 2.443187e-05f;
    return devmath_f32_fma(devmath_f32_fma(even, x, odd), x, 0.041666646f);
}

// devmath_f32_reduced_cosine
FUNCTION devmath_f32_Wide devmath_f32_reduced_cosine(const devmath_f32_Angle angle) {
    const f32 square = angle.high * angle.high;
    const devmath_f32_Wide head = devmath_f32_wide_fma((-0.5f) * angle.high, angle.high, 1.0f);
    return DEVMATH_MAKE(devmath_f32_Wide)(head.high, devmath_f32_fma(square * square, devmath_f32_cos_tail(square), devmath_f32_fma(-angle.high, angle.low, head.low)));
}

// DEVMATH_F32_SIGN_PLACE
#define DEVMATH_F32_SIGN_PLACE ((u32)31)

// devmath_f32_sine
FUNCTION f32 devmath_f32_sine(const devmath_f32_Angle angle, const u32 further) {
    const u32 quadrant = angle.quadrant + further;
    const f32 square = angle.high * angle.high;
    const f32 of_even = angle.high + devmath_f32_fma(square * angle.high, devmath_f32_sin_tail(square), devmath_f32_sine_correction(angle));
    const devmath_f32_Wide cosine = devmath_f32_reduced_cosine(angle);
    const f32 of_odd = cosine.high + cosine.low;
    return devmath_f32_flip_sign(((quadrant & 1) == 0) ? of_even : of_odd, quadrant << (DEVMATH_F32_SIGN_PLACE - 1));
}

// DEVMATH_F32_USUAL_ANGLES
#define DEVMATH_F32_USUAL_ANGLES ((f32)32768.0f)

// devmath_f32_is_rare_angle
FUNCTION bool devmath_f32_is_rare_angle(const f32 x) {
    return (abs_f32(x) > DEVMATH_F32_USUAL_ANGLES) & (abs_f32(x) < DEVMATH_F32_INFINITY);
}

// DEVMATH_F32_TABLE_OFFSET
#define DEVMATH_F32_TABLE_OFFSET ((u32)88)

// DEVMATH_F32_TWO_OVER_PI_BITS
DEVMATH_TABLE u64 DEVMATH_F32_TWO_OVER_PI_BITS[] = {
    0,
    0xa2f9836e4e441529u,
    0xfc2757d1f534ddc0u,
    0xdb6295993c439041u,
    0xfe5163abdebbc561u,
    0xb7246e3a424dd2e0u,
};

// devmath_f32_two_over_pi_from
FUNCTION u64 devmath_f32_two_over_pi_from(const u32 place) {
    const u32 word = (u32)(place >> 6);
    const u32 shift = place & 63;
    return (DEVMATH_F32_TWO_OVER_PI_BITS[word] << shift) | ((DEVMATH_F32_TWO_OVER_PI_BITS[word + 1] >> 1) >> (63 - shift));
}

// devmath_f32_upper_product
FUNCTION u64 devmath_f32_upper_product(const u64 a, const u64 b) {
    const u64 first = ((a >> 32) * (b & 0xffffffffu)) + (((a & 0xffffffffu) * (b & 0xffffffffu)) >> 32);
    const u64 second = ((a & 0xffffffffu) * (b >> 32)) + (first & 0xffffffffu);
    return (((a >> 32) * (b >> 32)) + (first >> 32)) + (second >> 32);
}

// DEVMATH_F32_PIECE_UNIT
#define DEVMATH_F32_PIECE_UNIT ((f32)4.76837158203125e-7f)

// devmath_f32_exact_sum
FUNCTION devmath_f32_Wide devmath_f32_exact_sum(const f32 a, const f32 b) {
    const f32 high = a + b;
    const f32 from_b = high - a;
    return DEVMATH_MAKE(devmath_f32_Wide)(high, (a - (high - from_b)) + (b - from_b));
}

// devmath_f32_add_piece
FUNCTION devmath_f32_Wide devmath_f32_add_piece(const devmath_f32_Wide sum, const u64 piece, const f32 unit) {
    const devmath_f32_Wide next = devmath_f32_exact_sum(sum.high, ((f32)((i32)piece)) * unit);
    return DEVMATH_MAKE(devmath_f32_Wide)(next.high, sum.low + next.low);
}

// DEVMATH_F32_PIECE_MASK
#define DEVMATH_F32_PIECE_MASK ((u64)0x1fffffu)

// DEVMATH_F32_HALF_PI_HIGH
#define DEVMATH_F32_HALF_PI_HIGH ((f32)1.5707964f)

// DEVMATH_F32_HALF_PI_MIDDLE
#define DEVMATH_F32_HALF_PI_MIDDLE ((f32)(-4.371139e-08f))

// devmath_f32_reduce_rare
FUNCTION devmath_f32_Angle devmath_f32_reduce_rare(const f32 x) {
    const u64 digits = (u64)((bits_f32(x) & DEVMATH_F32_FRACTION_MASK) | (DEVMATH_F32_FRACTION_MASK + 1));
    const u32 place = ((u32)(bits_f32(x) >> DEVMATH_F32_FRACTION_BITS)) - DEVMATH_F32_TABLE_OFFSET;
    const u64 middle_bits = devmath_f32_two_over_pi_from(place + 64);
    const u64 carried = devmath_f32_upper_product(digits, devmath_f32_two_over_pi_from(place + 128));
    const u64 lower = (digits * middle_bits) + carried;
    const u64 carry = devmath_f32_upper_product(digits, middle_bits) + ((u64)(lower < carried));
    const u64 upper = (digits * devmath_f32_two_over_pi_from(place)) + carry;
    const u64 is_past_half = (upper >> 61) & 1;
    devmath_f32_Wide sum = DEVMATH_MAKE(devmath_f32_Wide)(-((f32)((i32)is_past_half)), 0.0f);
    f32 unit = DEVMATH_F32_PIECE_UNIT;
    sum = devmath_f32_add_piece(sum, (upper >> 41) & DEVMATH_F32_PIECE_MASK, unit);
    unit *= DEVMATH_F32_PIECE_UNIT;
    sum = devmath_f32_add_piece(sum, (upper >> 20) & DEVMATH_F32_PIECE_MASK, unit);
    unit *= DEVMATH_F32_PIECE_UNIT;
    sum = devmath_f32_add_piece(sum, (upper << 1) & DEVMATH_F32_PIECE_MASK, unit);
    unit *= DEVMATH_F32_PIECE_UNIT;
    sum = devmath_f32_add_piece(sum, lower >> 42, unit);
    unit *= DEVMATH_F32_PIECE_UNIT;
    sum = devmath_f32_add_piece(sum, (lower >> 21) & DEVMATH_F32_PIECE_MASK, unit);
    unit *= DEVMATH_F32_PIECE_UNIT;
    sum = devmath_f32_add_piece(sum, lower & DEVMATH_F32_PIECE_MASK, unit);
    const devmath_f32_Wide product = devmath_f32_exact_product(sum.high, DEVMATH_F32_HALF_PI_HIGH);
    const devmath_f32_Wide angle = devmath_f32_ordered_sum(product.high, devmath_f32_fma(sum.low, DEVMATH_F32_HALF_PI_HIGH, devmath_f32_fma(sum.high, DEVMATH_F32_HALF_PI_MIDDLE, product.low)));
    return DEVMATH_MAKE(devmath_f32_Angle)((u32)((upper >> 62) + is_past_half), angle.high, angle.low);
}

// DEVMATH_F32_TWO_OVER_PI
#define DEVMATH_F32_TWO_OVER_PI ((f32)0.63661975f)

// DEVMATH_F32_HALF_PI_LOW
#define DEVMATH_F32_HALF_PI_LOW ((f32)(-1.7151245e-15f))

// devmath_f32_reduce_usual
FUNCTION devmath_f32_Angle devmath_f32_reduce_usual(const f32 x) {
    const f32 rounded = devmath_f32_fma(x, DEVMATH_F32_TWO_OVER_PI, DEVMATH_F32_ROUNDER);
    const f32 k = rounded - DEVMATH_F32_ROUNDER;
    const devmath_f32_Wide middle = devmath_f32_exact_product(k, -DEVMATH_F32_HALF_PI_MIDDLE);
    const devmath_f32_Wide sum = devmath_f32_ordered_sum(devmath_f32_fma(k, -DEVMATH_F32_HALF_PI_HIGH, x), middle.high);
    return DEVMATH_MAKE(devmath_f32_Angle)(bits_f32(rounded), sum.high, sum.low + devmath_f32_fma(k, -DEVMATH_F32_HALF_PI_LOW, middle.low));
}

// devmath_f32_reduce
FUNCTION devmath_f32_Angle devmath_f32_reduce(const f32 x) {
    return devmath_f32_is_rare_angle(x) ? devmath_f32_reduce_rare(x) : devmath_f32_reduce_usual(x);
}

// devmath_f32_cos
FUNCTION f32 devmath_f32_cos(const f32 x) {
    return devmath_f32_sine(devmath_f32_reduce(abs_f32(x)), 1);
}

// devmath_f32_cos_usual
FUNCTION f32 devmath_f32_cos_usual(const f32 x) {
    return devmath_f32_sine(devmath_f32_reduce_usual(abs_f32(x)), 1);
}

// devmath_cos_f32
DEVMATH_BRANCHING_ENTRY(f32, devmath_cos_f32, devmath_f32_cos,
    devmath_f32_cos_usual, devmath_f32_is_rare_angle)

// devmath_f32_Exponential
typedef struct { f32 rounded; f32 first; f32 rest; } devmath_f32_Exponential;
FUNCTION devmath_f32_Exponential devmath_f32_Exponential_of(const f32 rounded, const f32 first, const f32 rest) {
    devmath_f32_Exponential made;
    made.rounded = rounded;
    made.first = first;
    made.rest = rest;
    return made;
}

// DEVMATH_F32_LOG2_E
#define DEVMATH_F32_LOG2_E ((f32)1.442695f)

// DEVMATH_F32_LN_2_HIGH
#define DEVMATH_F32_LN_2_HIGH ((f32)0.69314575f)

// DEVMATH_F32_LN_2_LOW
#define DEVMATH_F32_LN_2_LOW ((f32)1.4286068e-06f)

// devmath_f32_exp_tail
FUNCTION f32 devmath_f32_exp_tail(const f32 x) {
    const f32 square = x * x;
    f32 odd = 0.00836915f;
    odd = devmath_f32_fma(odd, square, 0.16666517f);
    f32 even = 0.0013746418f;
    even = devmath_f32_fma(even, square, 0.041669644f);
    return devmath_f32_fma(devmath_f32_fma(even, x, odd), x, 0.49999988f);
}

// devmath_f32_exponential
FUNCTION devmath_f32_Exponential devmath_f32_exponential(const f32 x, const f32 correction) {
    const f32 rounded = devmath_f32_fma(x, DEVMATH_F32_LOG2_E, DEVMATH_F32_ROUNDER + (2.0f * DEVMATH_F32_BIAS));
    const f32 k = rounded - (DEVMATH_F32_ROUNDER + (2.0f * DEVMATH_F32_BIAS));
    const f32 first = devmath_f32_fma(k, -DEVMATH_F32_LN_2_HIGH, x);
    const f32 small = devmath_f32_fma(k, -DEVMATH_F32_LN_2_LOW, correction);
    const f32 r = first + small;
    return DEVMATH_MAKE(devmath_f32_Exponential)(rounded, first, devmath_f32_fma(r * r, devmath_f32_exp_tail(r), small));
}

// devmath_f32_exp_of_wide
FUNCTION f32 devmath_f32_exp_of_wide(const devmath_f32_Wide x) {
    const devmath_f32_Exponential parts = devmath_f32_exponential(x.high, x.low);
    const devmath_f32_Wide head = devmath_f32_ordered_sum(1.0f, parts.first);
    const f32 fraction = head.high + (head.low + parts.rest);
    const u32 first_factor = (bits_f32(parts.rounded) >> 1) << DEVMATH_F32_FRACTION_BITS;
    const u32 second_factor = (bits_f32(parts.rounded) << DEVMATH_F32_FRACTION_BITS) - first_factor;
    return (fraction * f32_from_bits(first_factor)) * f32_from_bits(second_factor);
}

// DEVMATH_F32_EXP_LIMIT
#define DEVMATH_F32_EXP_LIMIT ((f32)106.0f)

// devmath_f32_limit_exponent
FUNCTION f32 devmath_f32_limit_exponent(const f32 x) {
    const f32 limit = devmath_f32_copysign(DEVMATH_F32_EXP_LIMIT, x);
    return (abs_f32(x) > DEVMATH_F32_EXP_LIMIT) ? limit : x;
}

// devmath_f32_exp
FUNCTION f32 devmath_f32_exp(const f32 x) {
    return devmath_f32_exp_of_wide(DEVMATH_MAKE(devmath_f32_Wide)(devmath_f32_limit_exponent(x), -0.0f));
}

// devmath_exp_f32
DEVMATH_ENTRY(f32, 1, devmath_exp_f32, devmath_f32_exp)

// devmath_floor_f32
DEVMATH_ENTRY(f32, 1, devmath_floor_f32, devmath_f32_floor)

// devmath_fma_f32
DEVMATH_ENTRY(f32, 3, devmath_fma_f32, devmath_f32_fma)

// devmath_f32_log_tail
FUNCTION f32 devmath_f32_log_tail(const f32 x) {
    const f32 odd = 0.3997698f;
    const f32 even = 0.2988499f;
    return devmath_f32_fma(devmath_f32_fma(even, x, odd), x, 0.6666678f);
}

// devmath_f32_with_log_limits
FUNCTION f32 devmath_f32_with_log_limits(const f32 logarithm, const f32 x) {
    const f32 unless_zero = (x < DEVMATH_F32_INFINITY) ? logarithm : x;
    return (x == 0.0f) ? (-DEVMATH_F32_INFINITY) : unless_zero;
}

// devmath_f32_log
FUNCTION f32 devmath_f32_log(const f32 x) {
    const devmath_f32_Split parts = devmath_f32_split(x);
    const f32 f = parts.fraction - 1.0f;
    const f32 s = div_f32(f, parts.fraction + 1.0f);
    const f32 square = s * s;
    const devmath_f32_Wide head = devmath_f32_ordered_sum(parts.exponent * DEVMATH_F32_LN_2_HIGH, f);
    const f32 tail = devmath_f32_fma(s, devmath_f32_fma(square, devmath_f32_log_tail(square), -f), devmath_f32_fma(parts.exponent, DEVMATH_F32_LN_2_LOW, head.low));
    const f32 result = devmath_f32_with_log_limits(head.high + tail, x);
    return (x < 0.0f) ? DEVMATH_F32_NAN : result;
}

// devmath_log_f32
DEVMATH_ENTRY(f32, 1, devmath_log_f32, devmath_f32_log)

// devmath_f32_wide_log_tail
FUNCTION f32 devmath_f32_wide_log_tail(const f32 x) {
    const f32 odd = 0.28546566f;
    const f32 even = 0.23430814f;
    return devmath_f32_fma(devmath_f32_fma(even, x, odd), x, 0.4000016f);
}

// DEVMATH_F32_TWO_THIRDS_HIGH
#define DEVMATH_F32_TWO_THIRDS_HIGH ((f32)0.6666667f)

// DEVMATH_F32_TWO_THIRDS_LOW
#define DEVMATH_F32_TWO_THIRDS_LOW ((f32)(-1.9868216e-08f))

// devmath_f32_wide_log
FUNCTION devmath_f32_Wide devmath_f32_wide_log(const f32 x) {
    const devmath_f32_Split parts = devmath_f32_split(x);
    const f32 f = parts.fraction - 1.0f;
    const f32 reciprocal = div_f32(2.0f, parts.fraction + 1.0f);
    const f32 twice_s = f * reciprocal;
    const f32 s = 0.5f * twice_s;
    const f32 twice_s_error = devmath_f32_fma(-s, f, f - twice_s) * reciprocal;
    const devmath_f32_Wide square = devmath_f32_exact_product(s, s);
    const devmath_f32_Wide cube = devmath_f32_exact_product(square.high, s);
    const f32 tail = devmath_f32_wide_log_tail(square.high);
    const devmath_f32_Wide series = devmath_f32_wide_fma(square.high, tail, DEVMATH_F32_TWO_THIRDS_HIGH);
    const f32 cube_low = devmath_f32_fma(square.low, s, cube.low);
    const f32 series_low = series.low + devmath_f32_fma(square.low, tail, DEVMATH_F32_TWO_THIRDS_LOW);
    const devmath_f32_Wide head = devmath_f32_ordered_sum(parts.exponent * DEVMATH_F32_LN_2_HIGH, twice_s);
    const devmath_f32_Wide sum = devmath_f32_wide_fma(cube.high, series.high, head.high);
    const f32 slope = devmath_f32_fma(devmath_f32_fma(square.high, square.high, square.high), square.high, 1.0f + square.high);
    const f32 early = devmath_f32_fma(twice_s_error, slope, devmath_f32_fma(parts.exponent, DEVMATH_F32_LN_2_LOW, head.low));
    const f32 low = devmath_f32_fma(cube.high, series_low, devmath_f32_fma(cube_low, series.high, early)) + sum.low;
    return DEVMATH_MAKE(devmath_f32_Wide)(devmath_f32_with_log_limits(sum.high, x), low);
}

// devmath_f32_pow
FUNCTION f32 devmath_f32_pow(const f32 x, const f32 y) {
    const devmath_f32_Wide logarithm = devmath_f32_wide_log(abs_f32(x));
    const devmath_f32_Wide product = devmath_f32_exact_product(y, logarithm.high);
    const f32 low = devmath_f32_fma(y, logarithm.low, product.low);
    const bool is_out_of_range = abs_f32(product.high) > DEVMATH_F32_EXP_LIMIT;
    const f32 magnitude = devmath_f32_exp_of_wide(DEVMATH_MAKE(devmath_f32_Wide)(devmath_f32_limit_exponent(product.high), is_out_of_range ? 0.0f : low));
    const f32 offset = devmath_f32_rounding_offset(abs_f32(y));
    const f32 rounded = abs_f32(y) + offset;
    const bool is_integer = (rounded - offset) == abs_f32(y);
    const u32 last_bit = bits_f32(rounded) << DEVMATH_F32_SIGN_PLACE;
    const u32 if_odd = (is_integer & (abs_f32(y) < (2.0f * DEVMATH_F32_ALL_INTEGERS))) ? last_bit : 0;
    const f32 power = devmath_f32_flip_sign(magnitude, bits_f32(x) & if_odd);
    const bool is_complex = ((!is_integer) & (x < 0.0f)) & (x > (-DEVMATH_F32_INFINITY));
    const bool is_one = ((y == 0.0f) | (x == 1.0f)) | ((x == (-1.0f)) & (abs_f32(y) == DEVMATH_F32_INFINITY));
    const f32 unless_one = is_complex ? DEVMATH_F32_NAN : power;
    return is_one ? 1.0f : unless_one;
}

// devmath_pow_f32
DEVMATH_ENTRY(f32, 2, devmath_pow_f32, devmath_f32_pow)

// devmath_f32_sin
FUNCTION f32 devmath_f32_sin(const f32 x) {
    return devmath_f32_flip_sign(devmath_f32_sine(devmath_f32_reduce(abs_f32(x)), 0), bits_f32(x));
}

// devmath_f32_sin_usual
FUNCTION f32 devmath_f32_sin_usual(const f32 x) {
    return devmath_f32_flip_sign(devmath_f32_sine(devmath_f32_reduce_usual(abs_f32(x)), 0), bits_f32(x));
}

// devmath_sin_f32
DEVMATH_BRANCHING_ENTRY(f32, devmath_sin_f32, devmath_f32_sin,
    devmath_f32_sin_usual, devmath_f32_is_rare_angle)

// devmath_f32_choose
FUNCTION devmath_f32_Wide devmath_f32_choose(const bool is_first, const devmath_f32_Wide first, const devmath_f32_Wide second) {
    return DEVMATH_MAKE(devmath_f32_Wide)(is_first ? first.high : second.high, is_first ? first.low : second.low);
}

// devmath_f32_tangent
FUNCTION f32 devmath_f32_tangent(const devmath_f32_Angle angle) {
    const devmath_f32_Wide square = devmath_f32_exact_product(angle.high, angle.high);
    const devmath_f32_Wide cube = devmath_f32_exact_product(square.high, angle.high);
    const f32 tail = devmath_f32_sin_tail(square.high);
    const devmath_f32_Wide head = devmath_f32_wide_fma(cube.high, tail, angle.high);
    const f32 rest = devmath_f32_fma(devmath_f32_fma(square.low, angle.high, cube.low), tail, devmath_f32_sine_correction(angle));
    const devmath_f32_Wide s = devmath_f32_ordered_sum(head.high, head.low + rest);
    const devmath_f32_Wide cosine = devmath_f32_reduced_cosine(angle);
    const devmath_f32_Wide c = devmath_f32_ordered_sum(cosine.high, cosine.low);
    const bool is_even = (angle.quadrant & 1) == 0;
    const devmath_f32_Wide quotient = devmath_f32_wide_quotient(devmath_f32_choose(is_even, s, c), devmath_f32_choose(is_even, c, s));
    return devmath_f32_flip_sign(quotient.high + quotient.low, angle.quadrant << DEVMATH_F32_SIGN_PLACE);
}

// devmath_f32_tan
FUNCTION f32 devmath_f32_tan(const f32 x) {
    return devmath_f32_flip_sign(devmath_f32_tangent(devmath_f32_reduce(abs_f32(x))), bits_f32(x));
}

// devmath_f32_tan_usual
FUNCTION f32 devmath_f32_tan_usual(const f32 x) {
    return devmath_f32_flip_sign(devmath_f32_tangent(devmath_f32_reduce_usual(abs_f32(x))), bits_f32(x));
}

// devmath_tan_f32
DEVMATH_BRANCHING_ENTRY(f32, devmath_tan_f32, devmath_f32_tan,
    devmath_f32_tan_usual, devmath_f32_is_rare_angle)

// DEVMATH_F32_TANH_LIMIT
#define DEVMATH_F32_TANH_LIMIT ((f32)10.0f)

// devmath_f32_tanh_tail
FUNCTION f32 devmath_f32_tanh_tail(const f32 x) {
    const f32 square = x * x;
    f32 odd = 0.0190606f;
    odd = devmath_f32_fma(odd, square, 0.13331799f);
    const f32 even = -0.05364127f;
    return devmath_f32_fma(devmath_f32_fma(even, x, odd), x, -0.3333331f);
}

// devmath_f32_tanh
FUNCTION f32 devmath_f32_tanh(const f32 x) {
    const f32 a = (abs_f32(x) > DEVMATH_F32_TANH_LIMIT) ? DEVMATH_F32_TANH_LIMIT : abs_f32(x);
    const f32 square = a * a;
    const f32 near_zero = devmath_f32_fma(a * square, devmath_f32_tanh_tail(square), a);
    const devmath_f32_Exponential parts = devmath_f32_exponential(a + a, -0.0f);
    const f32 scale = devmath_f32_power_of_two(parts.rounded - (2.0f * DEVMATH_F32_BIAS));
    const devmath_f32_Wide head = devmath_f32_ordered_sum(scale - 1.0f, scale * parts.first);
    const devmath_f32_Wide t = devmath_f32_ordered_sum(head.high, devmath_f32_fma(scale, parts.rest, head.low));
    const devmath_f32_Wide bottom = devmath_f32_exact_sum(t.high, 2.0f);
    const devmath_f32_Wide quotient = devmath_f32_wide_quotient(t, DEVMATH_MAKE(devmath_f32_Wide)(bottom.high, bottom.low + t.low));
    const f32 elsewhere = quotient.high + quotient.low;
    return devmath_f32_copysign((a < 0.375f) ? near_zero : elsewhere, x);
}

// devmath_tanh_f32
DEVMATH_ENTRY(f32, 1, devmath_tanh_f32, devmath_f32_tanh)
