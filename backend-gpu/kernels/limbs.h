// Rows of limbs, laid out and rounded as devmath_hal::exact defines. The engine gives DIGITS and LIMBS.

#define POSITIVE_INFINITY DIGITS
#define NEGATIVE_INFINITY (DIGITS + 1)
#define NOT_NEGATIVE_ZERO (DIGITS + 2)
#define NEGATIVE_ZERO (DIGITS + 3)

#define SIGN_BIT ((u64)1 << 63)
#define FRACTION_BITS (((u64)1 << 52) - 1)

FUNCTION int exponent_field(const f64 x) { return (int)(bits_f64(x) >> 52) & 0x7ff; }

// A block's threads share a row of 32-bit words, which is one long integer. Each digit starts half way
// through its range, so that a carry or a borrow seldom goes further than the next.
#define EMPTY_WORD(limb) ((limb) < DIGITS ? 0x80000000u : 0u)

// Adds a term to a shared row, but leaves the sign of zero to the caller. Integer additions commute, and
// each thread passes on the carries that it causes, so the row does not depend on timing.
FUNCTION void add_to_words(IN_SHARED u32 *words, const f64 term) {
    const u64 bits = bits_f64(term), fraction = bits & FRACTION_BITS;
    const int exponent = exponent_field(term);
    const bool negative = bits >> 63 != 0;
    if (exponent == 0x7ff) {
        if (fraction != 0 || !negative) ATOMIC_OR(words + POSITIVE_INFINITY, 1u);
        if (fraction != 0 || negative) ATOMIC_OR(words + NEGATIVE_INFINITY, 1u);
        return;
    }
    const int place = exponent == 0 ? 0 : exponent - 1;
    const i64 magnitude = (i64)(exponent == 0 ? fraction : fraction + FRACTION_BITS + 1);
    const i64 multiple = negative ? -magnitude : magnitude;
    u32 piece = (u32)multiple << (place & 31);
    i64 rest = multiple >> (32 - (place & 31));
    IN_ORDER _Pragma("unroll 1")
    for (int digit = place >> 5; digit < DIGITS && (piece != 0 || rest != 0); ++digit) {
        const u32 before = ATOMIC_ADD(words + digit, piece);
        if (before + piece < before) ++rest;
        piece = (u32)rest;
        rest >>= 32;
    }
}

// Multiplies the digits by `sign`, and brings all but the last into 0 to 2^32 - 1.
FUNCTION void carry_digits(IN_SHARED i64 *row, const i64 sign) {
    i64 carry = 0;
    IN_ORDER _Pragma("unroll 4")
    for (int digit = 0; digit < DIGITS - 1; ++digit) {
        carry += sign * row[digit];
        row[digit] = (i64)(u32)carry;
        carry >>= 32;
    }
    row[DIGITS - 1] = sign * row[DIGITS - 1] + carry;
}

// Blocks do not count -0. A launch has terms, so if none is anything else, one is -0.
FUNCTION void normalise_row(IN_SHARED i64 *row) {
    carry_digits(row, 1);
    row[POSITIVE_INFINITY] = row[POSITIVE_INFINITY] != 0;
    row[NEGATIVE_INFINITY] = row[NEGATIVE_INFINITY] != 0;
    row[NOT_NEGATIVE_ZERO] = (row[NOT_NEGATIVE_ZERO] | row[POSITIVE_INFINITY] | row[NEGATIVE_INFINITY]) != 0;
    row[NEGATIVE_ZERO] = 1 - row[NOT_NEGATIVE_ZERO];
}

FUNCTION u64 digit_at(IN_SHARED const i64 *row, const int digit) { return digit < DIGITS ? (u64)row[digit] : 0; }

// The 64 bits from `place` up.
FUNCTION u64 bits_from(IN_SHARED const i64 *row, const int place) {
    const int digit = place >> 5, shift = place & 31;
    const u64 upper = digit_at(row, digit + 1) | digit_at(row, digit + 2) << 32;
    return digit_at(row, digit) >> shift | upper << (32 - shift);
}

// The bits of a normalised row's value as an f32 if `narrow`, or else as an f64. It spoils the row.
FUNCTION u64 round_row(IN_SHARED i64 *row, const bool narrow) {
    const int precision = narrow ? 24 : 53, least = narrow ? 1074 - 149 : 0;
    const u64 infinity = (u64)(narrow ? 0xff : 0x7ff) << (precision - 1), sign = (u64)1 << (narrow ? 31 : 63);
    if (row[POSITIVE_INFINITY] != 0) return row[NEGATIVE_INFINITY] != 0 ? infinity | infinity >> 1 : infinity;
    if (row[NEGATIVE_INFINITY] != 0) return sign | infinity;
    if (row[NEGATIVE_ZERO] != 0) return sign;

    const bool negative = row[DIGITS - 1] < 0;
    if (negative) carry_digits(row, -1);
    int top = 0, bottom = DIGITS;
    IN_ORDER _Pragma("unroll 4")
    for (int digit = 0; digit < DIGITS; ++digit) {
        if (row[digit] != 0) top = digit;
        if (row[digit] != 0 && bottom == DIGITS) bottom = digit;
    }
    int length = 32 * top;
    UNROLLED for (int gap = 16; gap > 0; gap /= 2) if (row[top] >> ((length & 31) + gap) != 0) length += gap;
    ++length;

    const int unit = length - precision > least ? length - precision : least;
    u64 kept = bits_from(row, unit);
    if (unit > 0) {
        const int midpoint = unit - 1, digit = midpoint >> 5, shift = midpoint & 31;
        const bool sticky = bottom < digit || (row[digit] & (((i64)1 << shift) - 1)) != 0;
        if ((row[digit] >> shift & 1) != 0 && (sticky || (kept & 1) != 0)) ++kept;
    }
    // The leading bit of `kept` adds one to the exponent, and so does a carry out of it.
    const u64 magnitude = ((u64)(unit - least) << (precision - 1)) + kept;
    return (negative ? sign : 0) | (magnitude < infinity ? magnitude : infinity);
}

// Rounds the row with this number into its result. `parts` has bit 2 r + p for each row, which is part p of reduction r.
// `narrow` has it if that is an f32.
FUNCTION void deliver_row(IN_SHARED i64 *row, const int number, const u64 parts, const u64 narrow, GLOBAL char *results,
                          const i64 gap) {
    int bit = 0;
    IN_ORDER for (int passed = (int)(parts & 1); passed <= number; passed += (int)(parts >> bit & 1)) ++bit;
    const bool is_narrow = (narrow >> bit & 1) != 0;
    const u64 rounded = round_row(row, is_narrow);
    GLOBAL char *const total = results + bit / 2 * gap;
    if (is_narrow) ((GLOBAL u32 *)total)[bit % 2] = (u32)rounded;
    else ((GLOBAL u64 *)total)[bit % 2] = rounded;
}
