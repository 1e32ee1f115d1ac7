// A kernel in phases: it runs once for each block of a range, and each phase is a nest of loops over the threads.

#define SHARED __attribute__((aligned(64)))
// Only a helper that this kernel never calls can have one.
#define BARRIER()

#define DEVMATH_PARAMETERS const i64 devmath_block, DEVMATH_EXTENTS
#define DEVMATH_PROLOGUE DEVMATH_FIND_BLOCK

#define DEVMATH_KERNEL FUNCTION void devmath_kernel
DEVMATH_KERNEL(DEVMATH_PARAMETERS DEVMATH_DECLARED_ARGUMENTS());

__attribute__((noinline)) static void devmath_blocks(const i64 first, const i64 end,
                                                     DEVMATH_EXTENTS DEVMATH_DECLARED_ARGUMENTS(DEVMATH_RESTRICT)) {
    DEVMATH_FOR(i64, block, first, end) devmath_kernel(block, EXTENT_X, EXTENT_Y, EXTENT_Z DEVMATH_PASSED_ARGUMENTS);
}

DEVMATH_ENTRY_POINT void devmath_run(const devmath_slot *slots, const i64 *extents, const i64 first, const i64 end) {
    devmath_blocks(first, end, DEVMATH_READ_EXTENTS(extents) DEVMATH_READ_ARGUMENTS(slots));
}
