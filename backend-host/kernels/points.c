// A kernel whose threads do not meet: a loop over a range of the grid's points.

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
__attribute__((noinline)) static void devmath_box(const i64 *first, const i64 *count,
                                                  DEVMATH_EXTENTS DEVMATH_DECLARED_ARGUMENTS(DEVMATH_RESTRICT)) {
    const DEVMATH_COLUMN x_first = first[0], x_end = first[0] + count[0];
    const i64 y_first = DEVMATH_RANK > 1 ? first[1] : 0, y_end = DEVMATH_RANK > 1 ? first[1] + count[1] : 1;
    const i64 z_first = DEVMATH_RANK > 2 ? first[2] : 0, z_end = DEVMATH_RANK > 2 ? first[2] + count[2] : 1;
    DEVMATH_FOR(i64, z, z_first, z_end) DEVMATH_FOR(i64, y, y_first, y_end)
        DEVMATH_SIDE_BY_SIDE DEVMATH_FOR(DEVMATH_COLUMN, x, x_first, x_end)
            devmath_kernel(x, y, z, EXTENT_X, EXTENT_Y, EXTENT_Z DEVMATH_PASSED_ARGUMENTS);
}

// A range is at most five boxes. Within one, all rows are alike, which saves much on short rows.
DEVMATH_ENTRY_POINT void devmath_run(const devmath_slot *slots, const i64 *extents, i64 point, const i64 end) {
    const i64 row = extents[0], plane = row * extents[1];
    while (point < end) {
        const i64 left = end - point, first[3] = {point % row, point % plane / row, point / plane};
        i64 count[3] = {min_i64(row - first[0], left), 1, 1};
        if (count[0] == row) count[1] = min_i64(extents[1] - first[1], left / row);
        if (count[0] * count[1] == plane) count[2] = left / plane;
        devmath_box(first, count, DEVMATH_READ_EXTENTS(extents) DEVMATH_READ_ARGUMENTS(slots));
        point += count[0] * count[1] * count[2];
    }
}
