// The atomics of users' kernels on CUDA and HIP. They are macros, so that an old HIP need have only those in use.

// Where the sign makes no difference, the vendors have only unsigned 64-bit atomics.
FUNCTION u64 *devmath_unsigned(i64 *place) { return (u64 *)place; }
FUNCTION i64 *devmath_wide(i64 *place) { return place; }
FUNCTION i32 *devmath_narrow(i32 *place) { return place; }

#define devmath_atomic_add_i32(place, x) atomicAdd(devmath_narrow(place), (i32)(x))
#define devmath_atomic_min_i32(place, x) atomicMin(devmath_narrow(place), (i32)(x))
#define devmath_atomic_max_i32(place, x) atomicMax(devmath_narrow(place), (i32)(x))
#define devmath_atomic_or_i32(place, x) atomicOr(devmath_narrow(place), (i32)(x))
#define devmath_atomic_cas_i32(place, old, x) atomicCAS(devmath_narrow(place), (i32)(old), (i32)(x))

#define devmath_atomic_add_i64(place, x) ((i64)atomicAdd(devmath_unsigned(place), (u64)(i64)(x)))
#define devmath_atomic_min_i64(place, x) atomicMin(devmath_wide(place), (i64)(x))
#define devmath_atomic_max_i64(place, x) atomicMax(devmath_wide(place), (i64)(x))
#define devmath_atomic_or_i64(place, x) ((i64)atomicOr(devmath_unsigned(place), (u64)(i64)(x)))
#define devmath_atomic_cas_i64(place, old, x) ((i64)atomicCAS(devmath_unsigned(place), (u64)(i64)(old), (u64)(i64)(x)))
