// A kernel whose threads do not meet: a loop over a range of the grid's points, a row at a time.

#define SHARED
// Only a helper that this kernel never calls can have one.
#define BARRIER()

#undef POINT_X
#undef POINT_Y
#undef POINT_Z
#define DEVMATH_PARAMETERS const i64 POINT_X, const i64 POINT_Y, const i64 POINT_Z, DEVMATH_EXTENTS
#define DEVMATH_PROLOGUE \
    const i64 BLOCK_X = (u64)POINT_X / BLOCK_SIZE_X, BLOCK_Y = (u64)POINT_Y / BLOCK_SIZE_Y; \
    const i64 BLOCK_Z = (u64)POINT_Z / BLOCK_SIZE_Z; \
    const int devmath_x = (u64)POINT_X % BLOCK_SIZE_X, devmath_y = (u64)POINT_Y % BLOCK_SIZE_Y; \
    const int devmath_z = (u64)POINT_Z % BLOCK_SIZE_Z; \
    devmath_tell_helpers(devmath_x, devmath_y, devmath_z);

#define DEVMATH_KERNEL FUNCTION void devmath_kernel
DEVMATH_KERNEL(DEVMATH_PARAMETERS DEVMATH_DECLARED_ARGUMENTS());

// DEVMATH_COLUMN is `int` where that will do, so that a kernel that counts in `int` is vectorised too.
__attribute__((noinline)) static void devmath_rows(const i64 first, const i64 end,
                                                   DEVMATH_EXTENTS DEVMATH_DECLARED_ARGUMENTS(DEVMATH_RESTRICT)) {
    const i64 first_row = DEVMATH_RANK > 1 ? first / EXTENT_X : 0;
    const i64 last_row = DEVMATH_RANK > 1 ? (end - 1) / EXTENT_X : 0;
    DEVMATH_FOR(i64, z, first_row / EXTENT_Y, last_row / EXTENT_Y + 1) {
        const i64 below = z * EXTENT_Y, y_first = first_row > below ? first_row - below : 0;
        const i64 y_end = last_row < below + EXTENT_Y ? last_row - below + 1 : EXTENT_Y;
        DEVMATH_FOR(i64, y, y_first, y_end) {
            const i64 before = (below + y) * EXTENT_X;
            const DEVMATH_COLUMN x_first = first > before ? first - before : 0;
            const DEVMATH_COLUMN x_end = end < before + EXTENT_X ? end - before : EXTENT_X;
            DEVMATH_SIDE_BY_SIDE DEVMATH_FOR(DEVMATH_COLUMN, x, x_first, x_end)
                devmath_kernel(x, y, z, EXTENT_X, EXTENT_Y, EXTENT_Z DEVMATH_PASSED_ARGUMENTS);
        }
    }
}

DEVMATH_ENTRY_POINT void devmath_run(const devmath_slot *slots, const i64 *extents, const i64 first, const i64 end) {
    devmath_rows(first, end, DEVMATH_READ_EXTENTS(extents) DEVMATH_READ_ARGUMENTS(slots));
}
