// The OpenCL C 1.2 spelling of the portable dialect.

#pragma OPENCL FP_CONTRACT OFF
#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef char i8;
typedef long i64;
typedef ulong u64;
typedef uint4 u128;

// Declares T as two F named x and y.
#define PAIR(T, F) typedef PAIR_OF_##F T;
#define PAIR_OF_f32 float2
#define PAIR_OF_f64 double2

// Intel's vectorisers reorder additions and lose NaNs. The hint turns off the one across work-items, and
// IN_ORDER the one for a loop.
#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1), vec_type_hint(float4))) void
#define IN_ORDER _Pragma("clang loop vectorize(disable)")
// PoCL crashes on a function that is left out of line with a kernel's shared array folded into it.
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local
#define CONSTANT __constant
#define IN_SHARED __local
#define ATOMIC_ADD atomic_add
#define ATOMIC_OR atomic_or
#define THREAD ((int)get_local_id(0))
#define BLOCK ((i64)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

// Mesa would simplify 0 * x and x + 0, whatever x may be.
#define HIDDEN_ZERO (first_block >> 62)

// The built-in, since the plain form becomes an LLVM intrinsic that Oclgrind lacks.
#define ABS_INTEGER(U, x) abs(x)
#define ABS_f32 fabs
#define ABS_f64 fabs
#define SQRT_f32 sqrt
#define SQRT_f64 sqrt
#define DEVMATH_FMA_f32 fma
#define DEVMATH_FMA_f64 fma
#define DEVMATH_TABLE CONSTANT
