// The atomics of users' kernels on OpenCL. They are macros, so that they take both global and shared memory.

// C would take a pointer to another type with a warning.
#define DEVMATH_TO(T, place) ((place) + 0 * sizeof(char[sizeof(*(place)) == sizeof(T) && sizeof(*(place) % 2) ? 1 : -1]))

#define devmath_atomic_add_i32(place, x) atomic_add(DEVMATH_TO(i32, place), (i32)(x))
#define devmath_atomic_min_i32(place, x) atomic_min(DEVMATH_TO(i32, place), (i32)(x))
#define devmath_atomic_max_i32(place, x) atomic_max(DEVMATH_TO(i32, place), (i32)(x))
#define devmath_atomic_or_i32(place, x) atomic_or(DEVMATH_TO(i32, place), (i32)(x))
#define devmath_atomic_cas_i32(place, old, x) atomic_cmpxchg(DEVMATH_TO(i32, place), (i32)(old), (i32)(x))

#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define DEVMATH_WIDE(call) call
#else
#define DEVMATH_WIDE(call) this_device_has_no_64_bit_atomics
#endif

#define devmath_atomic_add_i64(place, x) DEVMATH_WIDE(atom_add(DEVMATH_TO(i64, place), (i64)(x)))
#define devmath_atomic_min_i64(place, x) DEVMATH_WIDE(atom_min(DEVMATH_TO(i64, place), (i64)(x)))
#define devmath_atomic_max_i64(place, x) DEVMATH_WIDE(atom_max(DEVMATH_TO(i64, place), (i64)(x)))
#define devmath_atomic_or_i64(place, x) DEVMATH_WIDE(atom_or(DEVMATH_TO(i64, place), (i64)(x)))
#define devmath_atomic_cas_i64(place, old, x) DEVMATH_WIDE(atom_cmpxchg(DEVMATH_TO(i64, place), (i64)(old), (i64)(x)))
