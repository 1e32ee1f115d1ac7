// The spelling of the portable dialect for the host's C compiler. It includes no header, which saves most of a
// compilation's time. Contraction is turned off by compiler options.

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || __FINITE_MATH_ONLY__ || __FLT_EVAL_METHOD__ == 1 || __FLT_EVAL_METHOD__ == 2
#error "the compiler uses fast math or excess precision, whatever devmath's options say"
#endif

// gcc 12 fuses complex products wherever it has an instruction for them, whatever it is told. The math functions
// need FMA, so their options define DEVMATH_WITH_FMA, and the assembler refuses the instructions that gcc would misuse.
#if defined(DEVMATH_WITH_FMA) && !defined(__FMA4__)
#ifndef __clang__
#define DEVMATH_REFUSE(operation) \
    __asm__(".irp form, 132ps, 213ps, 231ps, 132pd, 213pd, 231pd\n.macro " #operation "\\form operands:vararg\n" \
            ".error \"the compiler fused a product\"\n.endm\n.endr");
DEVMATH_REFUSE(vfmaddsub)
DEVMATH_REFUSE(vfmsubadd)
#define DEVMATH_VECTOR_FORMS
#endif
#elif defined(__FMA__) || defined(__FMA4__) || defined(__AVX512F__) || defined(__ARM_FEATURE_COMPLEX)
#error "the compiler may fuse products, since it overrides the instruction set that devmath names"
#endif

#define HAS_F64 1
#define WIDEN_F32_DIVISION 0

typedef _Bool bool;
typedef signed char i8;
typedef long long i64;
typedef unsigned long long u64;

// Declares T as two F named x and y.
#define PAIR(T, F) typedef struct { F x, y; } T;

#define FUNCTION static inline __attribute__((always_inline, unused))
// gcc 12 takes a float through an integer and back for `trunc`, which keeps the sign of a zero. It can also drop a
// conversion to f32 and back.
FUNCTION int hidden_zero(void) { int zero = 0; __asm__("" : "+r"(zero)); return zero; }
#define HIDDEN_ZERO zero_in_disguise

#define ABS_INTEGER(U, x) (x < 0 ? (U)0 - (U)x : (U)x)
#define ABS_f32 __builtin_fabsf
#define ABS_f64 __builtin_fabs
#define SQRT_f32 __builtin_sqrtf
#define SQRT_f64 __builtin_sqrt

#if defined(__x86_64__) && !defined(__FMA__)
#define DEVMATH_FMA_IN_SOFTWARE
#else
#define DEVMATH_FMA_f32 __builtin_fmaf
#define DEVMATH_FMA_f64 __builtin_fma
#endif
#define DEVMATH_TABLE static const
