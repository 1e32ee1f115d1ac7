// The CUDA and HIP spelling of the portable dialect. Contraction is turned off by compiler options.

typedef signed char i8;
typedef long long i64;
typedef unsigned long long u64;

// PAIR declares T as two F named x and y. hiprtc may copy a struct through memory, but not a vector.
#if defined(__clang__) && defined(__HIP__)
typedef unsigned int u128 __attribute__((ext_vector_type(4)));
#define PAIR(T, F) typedef F T __attribute__((ext_vector_type(2)));
#else
typedef struct __attribute__((aligned(16))) { unsigned int x, y, z, w; } u128;
#define PAIR(T, F) typedef struct __attribute__((aligned(2 * sizeof(F)))) { F x, y; } T;
#endif

// Without the 1, ptxas spills a few registers to fit more blocks on a multiprocessor.
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads, 1)
#define IN_ORDER
#define FUNCTION static __device__ inline
#define GLOBAL
#define SHARED __shared__
#define CONSTANT static __device__ const
#define IN_SHARED
#define ATOMIC_ADD atomicAdd
#define ATOMIC_OR atomicOr
#define THREAD ((int)threadIdx.x)
#define BLOCK ((i64)blockIdx.x)
#define BLOCKS ((int)gridDim.x)
#define BARRIER() __syncthreads()
// OpenCL 1.2 has no counterpart.
#define DEVICE_FENCE() __threadfence()

#define HIDDEN_ZERO 0

#define ABS_INTEGER(U, x) (x < 0 ? (U)0 - (U)x : (U)x)
#define ABS_f32 fabsf
#define ABS_f64 fabs
#define SQRT_f32 sqrtf
#define SQRT_f64 sqrt
#define DEVMATH_FMA_f32 __fmaf_rn
#define DEVMATH_FMA_f64 __fma_rn
#define DEVMATH_TABLE CONSTANT
