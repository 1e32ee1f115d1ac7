// Several kernels that share helpers, with heads that macros write.

#define AT (POINT_X + EXTENT_X * (POINT_Y + EXTENT_Y * POINT_Z))
#define THREADS (BLOCK_SIZE_X * BLOCK_SIZE_Y * BLOCK_SIZE_Z)
#define ON_VECTORS(name) KERNEL void name(i32 *to, const i32 *from)

FUNCTION i32 twice(const i32 x) { return x + x; }

// The second statement must see the first one's store if the arrays are one.
ON_VECTORS(doubled_twice) {
    to[AT] = twice(from[AT]);
    to[AT] += from[AT];
}

// Gives each point the total of its block.
ON_VECTORS(block_totals) {
    SHARED i32 parts[THREADS];
    EACH_THREAD { parts[THREAD] = INSIDE ? from[AT] : 0; }
    for (int step = THREADS / 2; step > 0; step /= 2) {
        EACH_THREAD {
            if (THREAD >= step) continue;
            parts[THREAD] += parts[THREAD + step];
        }
    }
    // Every thread must have read it before the next phase overwrites it.
    const i32 total = parts[0];
    EACH_THREAD { parts[THREAD] = total + THREAD; }
    EACH_THREAD {
        if (INSIDE) to[AT] = parts[THREAD] - THREAD;
    }
}

ON_VECTORS(block_totals_at_barriers) {
    SHARED i32 total;
    if (THREAD == 0) total = 0;
    BARRIER();
    if (INSIDE) atomic_add_i32(&total, from[AT]);
    BARRIER();
    if (INSIDE) to[AT] = total;
}

// The results are the sum, the least, the greatest, the bits, and the points that found the last one unclaimed.
#define TALLY(T) \
    KERNEL void tally_##T(T *results, const T *x, const T &offset, T &last) { \
        const T value = x[AT] + offset; \
        atomic_add_##T(results, value); \
        atomic_min_##T(results + 1, value); \
        atomic_max_##T(results + 2, value); \
        atomic_or_##T(results + 3, value & 0x5555); \
        if (atomic_cas_##T(results + 5, 0, 7) == 0) atomic_add_##T(results + 4, 1); \
        if (POINT_X == EXTENT_X - 1) last = value; \
    }

TALLY(i32)
TALLY(i64)
