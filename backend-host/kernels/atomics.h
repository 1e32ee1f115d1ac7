// The atomics of users' kernels on a CPU. Like a GPU's, they order no other access.

#define DEVMATH_KEEPING(T, name, is_better) \
    FUNCTION T name(T *place, const T x) { \
        T old = __atomic_load_n(place, __ATOMIC_RELAXED); \
        while (x is_better old && !__atomic_compare_exchange_n(place, &old, x, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {} \
        return old; \
    }

#define DEVMATH_ATOMICS(T) \
    FUNCTION T devmath_atomic_add_##T(T *place, const T x) { return __atomic_fetch_add(place, x, __ATOMIC_RELAXED); } \
    FUNCTION T devmath_atomic_or_##T(T *place, const T x) { return __atomic_fetch_or(place, x, __ATOMIC_RELAXED); } \
    FUNCTION T devmath_atomic_cas_##T(T *place, T old, const T x) { \
        __atomic_compare_exchange_n(place, &old, x, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return old; \
    } \
    DEVMATH_KEEPING(T, devmath_atomic_min_##T, <) \
    DEVMATH_KEEPING(T, devmath_atomic_max_##T, >)

DEVMATH_ATOMICS(i32)
DEVMATH_ATOMICS(i64)
