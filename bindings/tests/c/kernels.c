/* The application's own kernels. */

#include "check.h"

static void number_points(const devmath_row *row, void *const *arguments) {
    int64_t *const a = arguments[0];
    for (int64_t x = row->x_begin; x < row->x_end; x++)
        a[x + row->extents[0] * (row->y + row->extents[1] * row->z)] = x + *(int32_t *)arguments[1] * (row->y + 100 * row->z);
}

void test_kernels(void) {
    const char *source = "KERNEL void number_points(i64 *a, i32 step) {\n"
                         "    a[POINT_X + EXTENT_X * (POINT_Y + EXTENT_Y * POINT_Z)] = POINT_X + step * (POINT_Y + 100 * POINT_Z);\n"
                         "}";
    enum { NX = 67, NY = 45, NZ = 3 };
    static int64_t expected[NZ][NY][NX];
    const int64_t extents[] = {NX, NY, NZ}, block[] = {8, 8, 2};
    int64_t blocks[3], *a = uploaded(expected, sizeof expected);
    int32_t step = 100;
    for (int n = 0; n < NX * NY * NZ; n++) expected[n / NX / NY][n / NX % NY][n % NX] = n % NX + 100 * (n / NX % NY + 100 * (n / NX / NY));
    const devmath_argument arguments[] = {{DEVMATH_I64, a, NX * NY * NZ}, {DEVMATH_I32, &step, DEVMATH_SCALAR}};
    devmath_kernel *kernel, *broken;
    OK(devmath_kernel_create(source, number_points, &kernel));
    OK(devmath_kernel_launch(ctx, kernel, 3, extents, block, arguments, 2));
    CHECK(holds(a, expected, sizeof expected));
    OK(devmath_grid_blocks(3, extents, block, blocks));
    CHECK(blocks[0] == 9 && blocks[1] == 6 && blocks[2] == 2);
    REFUSED(devmath_kernel_launch(ctx, kernel, 4, extents, NULL, arguments, 2), INVALID_ARGUMENT, "1 to 3");

    OK(devmath_kernel_create("KERNEL void broken(i64 *a) {\n    a[0] = misspelt;\n}", NULL, &broken));
    REFUSED(devmath_kernel_launch(ctx, broken, 1, extents, NULL, arguments, 1), COMPILE, "line 2");
    OK(devmath_release(kernel));
    OK(devmath_release(broken));
    OK(devmath_free(a));
}

void test_kernels_from_source(void) {
    const char *source = "KERNEL void other(T *x) {}\n"
                         "KERNEL void reverse(T *to, const T *from, const T &scale) {\n"
                         "    SHARED T tile[N];\n"
                         "    EACH_THREAD { tile[THREAD] = from[POINT_X]; }\n"
                         "    EACH_THREAD { to[POINT_X] = scale * tile[N - 1 - THREAD]; }\n"
                         "}";
    const int32_t n = 2;
    const int64_t extent = 4, block = n, too_many = 1 << 14;
    const devmath_constant constants[] = {{"N", DEVMATH_I32, &n}, {"T", DEVMATH_F32, NULL}};
    float *x = uploaded((float[]){1, 2, 3, 4, 10}, 20);
    const devmath_argument arguments[] = {{DEVMATH_F32, x, 4}, {DEVMATH_F32, x, 4}, {DEVMATH_F32, x + 4, 1}};
    devmath_kernel *kernel;
    REFUSED(devmath_kernel_create_named(source, NULL, constants, 2, NULL, &kernel), COMPILE, "reverse");
    OK(devmath_kernel_create_named(source, "reverse", constants, 2, NULL, &kernel));
    REFUSED(devmath_kernel_prepare(ctx, kernel, 1, &extent, &too_many), LIMIT_EXCEEDED, "limit of");
    OK(devmath_kernel_prepare(ctx, kernel, 1, &extent, &block));
    OK(devmath_kernel_launch(ctx, kernel, 1, &extent, &block, arguments, 3));
    CHECK(holds(x, (float[]){20, 10, 40, 30, 10}, 20));
    OK(devmath_release(kernel));
    OK(devmath_free(x));
}
