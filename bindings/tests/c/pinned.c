/* Pinned memory, and transfers that do not wait. */

#include "check.h"

#define UP DEVMATH_HOST_TO_DEVICE
#define DOWN DEVMATH_DEVICE_TO_HOST
#define IS(address, ...) (!memcmp(address, (double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__}))

static void test_parts(devmath_context *side, double *x, double *pinned) {
    CHECK(IS(pinned, 0, 0, 0, 0, 0, 0));
    pinned[0] = 10, pinned[1] = 20;
    OK(devmath_memcpy_async(ctx, x + 4, pinned, 16, UP));
    OK(devmath_cmult_f64(ctx, x, 2, 6));
    OK(devmath_memcpy_async(side, pinned + 3, x + 3, 24, DOWN));
    OK(devmath_wait_pinned(pinned + 4, 8));
    CHECK(IS(pinned, 10, 20, 0, 8, 20, 40));

    /* Transfers of one part keep their order across streams, and a copy that waits comes after them too. They share
     * no allocation on the device, which would order them by itself. */
    double *y = uploaded((double[]){0, 0}, 16);
    OK(devmath_memcpy_async(side, pinned, x, 16, DOWN));
    OK(devmath_memcpy_async(ctx, y, pinned + 1, 8, UP));
    CHECK(holds(y, (double[]){4, 0}, 16));
    OK(devmath_memcpy_async(side, pinned + 2, x + 5, 8, DOWN));
    OK(devmath_memcpy(ctx, y + 1, pinned + 2, 8, UP));
    CHECK(holds(y, (double[]){4, 40}, 16));
    OK(devmath_free(y));
    OK(devmath_wait_pinned(pinned, 48));
}

static void test_sections(double *x, double *pinned) {
    const devmath_array odd = {x + 1, DEVMATH_F64, 1, {3}, {2}}, face = {pinned, DEVMATH_F64, 1, {3}, {1}};
    const devmath_array backwards = {x + 4, DEVMATH_F64, 1, {3}, {-2}};
    OK(devmath_memcpy(ctx, x, (double[]){1, 2, 3, 4, 5, 6}, 48, UP));
    OK(devmath_copy_array_async(ctx, &face, &odd, NULL, DOWN));
    OK(devmath_copy_array_async(ctx, &backwards, &face, NULL, UP));
    CHECK(holds(x, (double[]){6, 2, 4, 4, 2, 6}, 48));

    const devmath_array matrix = {x, DEVMATH_F64, 2, {2, 3}, {3, 1}}, turned = {pinned, DEVMATH_F64, 2, {3, 2}, {2, 1}};
    OK(devmath_copy_array_async(ctx, &turned, &matrix, (int[]){1, 0}, DOWN));
    OK(devmath_wait_pinned(pinned, 48));
    CHECK(IS(pinned, 6, 4, 2, 2, 4, 6));

    const devmath_array gaps = {pinned, DEVMATH_F64, 1, {3}, {2}};
    REFUSED(devmath_copy_array_async(ctx, &gaps, &odd, NULL, DOWN), NOT_CONTIGUOUS, "`dst`: it has gaps");
    REFUSED(devmath_copy_array_async(ctx, &turned, &matrix, NULL, DOWN), LENGTH_MISMATCH, "shape");
    REFUSED(devmath_copy_array_async(ctx, &matrix, &turned, NULL, UP), LENGTH_MISMATCH, "shape");
}

static void test_mistakes(double *x, double *pinned) {
    devmath_context *other;
    double plain[1] = {0}, *foreign;
    REFUSED(devmath_memcpy_async(ctx, x, plain, 8, UP), NOT_REGISTERED, "use devmath_alloc_pinned");
    REFUSED(devmath_memcpy_async(ctx, x, pinned, 8, DOWN), NOT_REGISTERED, "`dst`");
    REFUSED(devmath_memcpy_async(ctx, x, pinned + 1, 48, UP), OUT_OF_RANGE, "outside their pinned memory");
    REFUSED(devmath_memcpy_async(ctx, pinned, x + 1, 48, DOWN), OUT_OF_RANGE, "outside their allocation");
    REFUSED(devmath_memcpy_async(ctx, x, pinned, -8, UP), INVALID_ARGUMENT, "negative");
    REFUSED(devmath_memcpy_async(ctx, x, x + 1, 8, DEVMATH_DEVICE_TO_DEVICE), INVALID_ARGUMENT, "direction");
    REFUSED(devmath_wait_pinned(plain, 8), NOT_REGISTERED, "not pinned");
    REFUSED(devmath_free(pinned + 1), NOT_REGISTERED, "give the start");
    REFUSED(devmath_alloc_pinned(ctx, -1, (void **)&foreign), INVALID_ARGUMENT, "negative");

    OK(devmath_context_create("reference", &other));
    OK(devmath_alloc_pinned(other, 8, (void **)&foreign));
    REFUSED(devmath_memcpy_async(ctx, x, foreign, 8, UP), WRONG_CONTEXT, "the pinned memory");
    OK(devmath_release(other));
    OK(devmath_free(foreign));
    REFUSED(devmath_memcpy_async(ctx, x, foreign, 8, UP), NOT_REGISTERED, "has been freed");
    OK(devmath_synchronize_all(ctx));
    CHECK(holds(x, (double[]){6, 2, 4, 4, 2, 6}, 48) && IS(pinned, 6, 4, 2, 2, 4, 6));
}

/* More parts are in flight than the library keeps track of. */
static void test_many_parts(void) {
    enum { PARTS = 1100 };
    int32_t numbers[PARTS], *pinned;
    for (int k = 0; k < PARTS; k++) numbers[k] = k + 1;
    int32_t *x = uploaded(numbers, sizeof numbers);
    OK(devmath_alloc_pinned(ctx, sizeof numbers, (void **)&pinned));
    for (int k = 0; k < PARTS; k++) OK(devmath_memcpy_async(ctx, pinned + k, x + k, 4, DOWN));
    OK(devmath_wait_pinned(pinned, 4));
    CHECK(pinned[0] == 1);
    OK(devmath_wait_pinned(pinned, sizeof numbers));
    CHECK(!memcmp(pinned, numbers, sizeof numbers));

    /* Freeing waits for the upload. */
    pinned[0] = numbers[0] = -1;
    OK(devmath_memcpy_async(ctx, x, pinned, sizeof numbers, UP));
    OK(devmath_free(pinned));
    CHECK(holds(x, numbers, sizeof numbers));
    OK(devmath_free(x));
}

void test_pinned(void) {
    devmath_context *side;
    double *x = uploaded((double[]){1, 2, 3, 4, 5, 6}, 48), *pinned;
    void *nothing = x;
    OK(devmath_stream_create(ctx, &side));
    OK(devmath_alloc_pinned(ctx, 48, (void **)&pinned));
    test_parts(side, x, pinned);
    test_sections(x, pinned);
    test_mistakes(x, pinned);
    test_many_parts();

    OK(devmath_alloc_pinned(ctx, 0, &nothing));
    CHECK(!nothing);
    OK(devmath_memcpy_async(ctx, NULL, NULL, 0, UP));
    OK(devmath_wait_pinned(NULL, 0));
    OK(devmath_release(side));
    OK(devmath_free(pinned));
    REFUSED(devmath_free(pinned), NOT_REGISTERED, "has been freed");
    OK(devmath_free(x));
}
