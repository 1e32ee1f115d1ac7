// fma for an x86-64 CPU without the instruction. The host's loops link no library that could supply it.
#ifdef DEVMATH_FMA_IN_SOFTWARE

#define DEVMATH_FMA_f32 devmath_software_fma_f32
#define DEVMATH_FMA_f64 devmath_software_fma_f64

typedef unsigned __int128 devmath_u128;

// digits * 2^exponent.
typedef struct { devmath_u128 digits; int exponent; } devmath_scaled;

FUNCTION int devmath_leading_zeros(const devmath_u128 x) {
    return x >> 64 ? __builtin_clzll((u64)(x >> 64)) : 64 + __builtin_clzll((u64)x);
}

// The last bit stands for all that were lost, which is enough to round once more.
FUNCTION devmath_u128 devmath_sticky_shift(const devmath_u128 x, const int places) {
    return places > 127 ? x != 0 : x >> places | (x >> places << places != x);
}

// The magnitude of a finite number that is not zero, with its first digit at this bit.
FUNCTION devmath_scaled devmath_unpack(const f64 x, const int first) {
    const int field = bits_f64(x) >> 52 & 0x7ff;
    const devmath_u128 digits = (bits_f64(x) & 0xfffffffffffff) | (u64)(field != 0) << 52;
    const int shift = devmath_leading_zeros(digits) - (127 - first);
    return (devmath_scaled){digits << shift, field + (field == 0) - 1075 - shift};
}

__attribute__((noinline, const, unused)) static f64 devmath_software_fma_f64(const f64 a, const f64 b, const f64 c) {
    if (a == 0 || b == 0 || !__builtin_isfinite(a) || !__builtin_isfinite(b)) return a * b + c;
    if (!__builtin_isfinite(c)) return c;
    if (c == 0) return a * b;

    // Both terms end in zeros, so bits are lost only from one that is too small to cancel the other.
    const devmath_scaled x = devmath_unpack(a, 62), y = devmath_unpack(b, 62), z = devmath_unpack(c, 125);
    const int product_exponent = x.exponent + y.exponent;
    const int exponent = product_exponent > z.exponent ? product_exponent : z.exponent;
    const devmath_u128 product = devmath_sticky_shift(x.digits * y.digits, exponent - product_exponent);
    const devmath_u128 addend = devmath_sticky_shift(z.digits, exponent - z.exponent);
    const bool product_is_negative = (a < 0) != (b < 0);
    const devmath_u128 difference = product > addend ? product - addend : addend - product;
    const devmath_u128 sum = product_is_negative == (c < 0) ? product + addend : difference;
    if (sum == 0) return 0;

    // Keeps two bits below the result's last place. Rounding may carry into the exponent.
    const int zeros = devmath_leading_zeros(sum), field = exponent - zeros + 127 + 1023;
    const u64 kept = devmath_sticky_shift(sum << zeros, 73 + (field < 1 ? 1 - field : 0));
    const u64 rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;
    const u64 magnitude = field > 2046 ? 0x7ff0000000000000 : ((u64)(field < 1 ? 0 : field - 1) << 52) + rounded;
    return f64_from_bits(magnitude | (u64)(product > addend ? product_is_negative : c < 0) << 63);
}

// The product is exact in f64. An inexact sum is rounded to odd, so that narrowing it does not round twice.
__attribute__((noinline, const, unused)) static f32 devmath_software_fma_f32(const f32 a, const f32 b, const f32 c) {
    const f64 product = (f64)a * b, sum = product + c, from_c = sum - product;
    const f64 error = (product - (sum - from_c)) + (c - from_c);
    if (error == 0 || !__builtin_isfinite(sum)) return (f32)sum;
    return (f32)f64_from_bits((bits_f64(sum) - ((error < 0) != (sum < 0))) | 1);
}

#endif
