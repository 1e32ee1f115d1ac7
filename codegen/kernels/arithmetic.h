// Element types and their operations, each named operation_type. They give the bits that
// devmath_hal::Arithmetic defines.

typedef short i16;
typedef int i32;
typedef unsigned int u32;
typedef float f32;

#define ZERO_i8 0
#define ZERO_i16 0
#define ZERO_i32 0
#define ZERO_i64 0
#define ZERO_f32 0
#define ZERO_f64 0
#define ZERO_c32 make_c32(0, 0)
#define ZERO_c64 make_c64(0, 0)

// HIDDEN_ZERO is an integer 0 that a dialect keeps from its compiler, if that would otherwise simplify wrongly. These
// use it for the imaginary part of a real number, and for the result of a conversion that rounds.
#define POSITIVE_ZERO(F) F##_from_bits(HIDDEN_ZERO)
#define ROUNDED_INTEGER(T, x) ((T)((x) ^ (T)HIDDEN_ZERO))
#define ROUNDED_F32(x) f32_from_bits(bits_f32(x) ^ (u32)HIDDEN_ZERO)

#define UNROLLED _Pragma("unroll")

// Arrays arrive as an allocation and a byte offset.
#define ARRAY_PARAMETER(name) GLOBAL char *name##_memory, const i64 name##_offset
#define ARRAY(T, name) GLOBAL T *const name = (GLOBAL T *)(name##_memory + name##_offset);

#define UNARY(T, name, result) FUNCTION T name##_##T(const T x) { return result; }
#define BINARY(T, name, result) FUNCTION T name##_##T(const T x, const T y) { return result; }
#define COMPARISON(T, name, holds) FUNCTION i32 name##_##T(const T x, const T y) { return (holds) ? 1 : 0; }

#define REAL_COMPARISONS(T) \
    COMPARISON(T, eq, x == y) \
    COMPARISON(T, ne, x != y) \
    COMPARISON(T, lt, x < y) \
    COMPARISON(T, le, x <= y)

// Signed overflow is undefined in C, so integers wrap in their unsigned type U.
#define INTEGER(T, U) \
    UNARY(T, neg, (T)((U)0 - (U)x)) \
    UNARY(T, abs, (T)ABS_INTEGER(U, x)) \
    BINARY(T, add, (T)((U)x + (U)y)) \
    BINARY(T, sub, (T)((U)x - (U)y)) \
    BINARY(T, mul, (T)((U)x * (U)y)) \
    BINARY(T, div, y == 0 ? 0 : y == -1 ? neg_##T(x) : x / y) \
    BINARY(T, min, x < y ? x : y) \
    BINARY(T, max, x > y ? x : y) \
    REAL_COMPARISONS(T)

// A float's conversion to an integer saturates, and gives 0 for NaN. -smallest is a power of two, so it
// is exact in F where largest is not. NaN is told by its bits, which no compiler can assume away.
#define SATURATE(F, T, largest) \
    FUNCTION T T##_from_##F(const F x) { \
        const T smallest = (T)(-largest - 1); \
        return is_nan_##F(x) ? (T)0 : x <= (F)smallest ? smallest : x >= -(F)smallest ? (T)largest : (T)x; \
    }

// By way of i32, since Mesa's compiler crashes on the direct form for i8.
#define NARROW(F, T, largest) \
    FUNCTION T T##_from_##F(const F x) { return (T)max_i32(min_i32(i32_from_##F(x), largest), -largest - 1); }

// In min and max, the two picks differ only for a NaN or for zeros of either sign. The union of their
// bits is then a NaN, or -0 if one of them is; max keeps the sign only where both have it.
#define FLOAT(T, U, infinity, divide, root) \
    FUNCTION U bits_##T(const T x) { union { T value; U bits; } pun; pun.value = x; return pun.bits; } \
    FUNCTION T T##_from_bits(const U x) { union { T value; U bits; } pun; pun.bits = x; return pun.value; } \
    FUNCTION bool is_nan_##T(const T x) { return bits_##T(x) << 1 > (U)(infinity) << 1; } \
    UNARY(T, neg, -x) \
    UNARY(T, abs, ABS_##T(x)) \
    UNARY(T, sqrt, root) \
    BINARY(T, add, x + y) \
    BINARY(T, sub, x - y) \
    BINARY(T, mul, x * y) \
    BINARY(T, div, divide) \
    BINARY(T, min, T##_from_bits(bits_##T(x < y ? x : y) | bits_##T(y < x ? y : x))) \
    FUNCTION T max_##T(const T x, const T y) { \
        const U first = bits_##T(x > y ? x : y), second = bits_##T(y > x ? y : x); \
        const U sign = (U)1 << (8 * sizeof(U) - 1); \
        return T##_from_bits((first | second) ^ ((first ^ second) & sign)); \
    } \
    REAL_COMPARISONS(T) \
    SATURATE(T, i32, 0x7fffffff) \
    NARROW(T, i16, 0x7fff) \
    NARROW(T, i8, 0x7f) \
    SATURATE(T, i64, 0x7fffffffffffffffL)

#define RE(z) z.x
#define IM(z) z.y

#define COMPLEX(T, F) \
    PAIR(T, F) \
    FUNCTION T make_##T(const F re, const F im) { T z; RE(z) = re; IM(z) = im; return z; } \
    UNARY(T, neg, make_##T(-RE(x), -IM(x))) \
    UNARY(T, conj, make_##T(RE(x), -IM(x))) \
    BINARY(T, add, make_##T(RE(x) + RE(y), IM(x) + IM(y))) \
    BINARY(T, sub, make_##T(RE(x) - RE(y), IM(x) - IM(y))) \
    BINARY(T, mul, make_##T(RE(x) * RE(y) - IM(x) * IM(y), RE(x) * IM(y) + IM(x) * RE(y))) \
    FUNCTION T div_##T(const T x, const T y) { \
        const bool wide = ABS_##F(RE(y)) >= ABS_##F(IM(y)); \
        const F r = div_##F(wide ? IM(y) : RE(y), wide ? RE(y) : IM(y)); \
        const F t = wide ? RE(y) + IM(y) * r : RE(y) * r + IM(y); \
        const F re = wide ? RE(x) + IM(x) * r : RE(x) * r + IM(x); \
        const F im = wide ? IM(x) - RE(x) * r : IM(x) * r - RE(x); \
        return make_##T(div_##F(re, t), div_##F(im, t)); \
    } \
    COMPARISON(T, eq, RE(x) == RE(y) && IM(x) == IM(y)) \
    COMPARISON(T, ne, RE(x) != RE(y) || IM(x) != IM(y))

INTEGER(i32, u32)
INTEGER(i64, u64)

#if HAS_F64
typedef double f64;
FLOAT(f64, u64, 0x7ff0000000000000L, x / y, SQRT_f64(x))
COMPLEX(c64, f64)
#endif

#if WIDEN_F32_DIVISION
// f64 has more than twice the digits of f32, so rounding twice gives the correctly rounded result.
FLOAT(f32, u32, 0x7f800000, (f32)((f64)x / (f64)y), (f32)SQRT_f64((f64)x))
#else
FLOAT(f32, u32, 0x7f800000, x / y, SQRT_f32(x))
#endif
COMPLEX(c32, f32)
