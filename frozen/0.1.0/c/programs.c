/* Scripts, kernels, ranks, typed arrays and fields. */
#include <stdio.h>

#include "transcript.h"

static void show_numbers(const devmath_number *numbers, int count) {
    for (const devmath_number *x = numbers; x < numbers + count; x++) {
        if (x->dtype <= DEVMATH_I64) printf("type %d: %lld\n", x->dtype, (long long)x->whole);
        else printf("type %d: %a %a\n", x->dtype, x->re, x->im);
    }
}

/* The first of two ranks, whose transport is broken. */
static void place(void *data, int *rank, int *size) {
    (void)data;
    *rank = 0;
    *size = 2;
}

static int fail_to_add(void *calls, int64_t *words, int count) {
    (void)words;
    *(int *)calls += count > 0;
    return 1;
}

static void scripts(void) {
    double *r = new_vector(DEVMATH_F64, 1, N), *w = new_vector(DEVMATH_F64, 2, N), alpha = 0.3, dot;
    devmath_c32 *z = new_vector(DEVMATH_C32, 3, N);
    devmath_mask *mask = new_mask();
    devmath_script *script, *refused;
    devmath_number results[4];
    devmath_argument arguments[] = {{DEVMATH_F64, r, N}, {DEVMATH_F64, w, N}, {DEVMATH_C32, z, N},
                                    {DEVMATH_F64, &alpha, DEVMATH_SCALAR}, {0, mask, DEVMATH_MASK_HANDLE}};
    const char *parameters = "f64 *r, const f64 *w, c32 *z, f64 alpha, mask m";
    int calls = 0;

    OK(devmath_script_create(parameters, "r[m] = r[m] + alpha * w; z = conj(z) / c32(w)", &script));
    OK(devmath_script_run(ctx, script, arguments, 5, NULL, 0, 0));
    OK(devmath_release(script));
    STATUS(devmath_script_run(ctx, script, arguments, 5, NULL, 0, 0));

    OK(devmath_script_create(parameters, "r = r - alpha * w[m]; sum(r * r); sum(r < w); sum(z); max(f32(r))", &script));
    for (int sums = DEVMATH_SUMS_EXACT; sums >= DEVMATH_SUMS_ORDERED; sums--, alpha /= 7) {
        OK(devmath_set_sums(ctx, sums));
        OK(devmath_script_run(ctx, script, arguments, 5, results, 4, sums));
        show_numbers(results, 4);
    }

    STATUS(devmath_script_create(parameters, "r = (w", &refused));
    STATUS(devmath_script_create(parameters, "r = z", &refused));
    STATUS(devmath_script_create(parameters, "w = r", &refused));
    STATUS(devmath_script_create(NULL, "sum(r)", &refused));
    STATUS(devmath_script_run(ctx, script, arguments, 4, results, 4, 0));
    STATUS(devmath_script_run(ctx, script, arguments, 5, results, 3, 0));
    STATUS(devmath_script_run(ctx, script, arguments, 5, NULL, 4, 0));
    const devmath_argument wrong[] = {{DEVMATH_F32, w, N}, {DEVMATH_F64, w, N - 1}, {DEVMATH_F64, w, N + 1},
                                      {DEVMATH_F64, r, N}, {DEVMATH_F64, NULL, N},  {DEVMATH_F64, &alpha, DEVMATH_SCALAR}};
    for (int k = 0; k < 6; k++) {
        arguments[1] = wrong[k];
        STATUS(devmath_script_run(ctx, script, arguments, 5, results, 4, 0));
    }
    printf("scripts: %016llx %016llx\n", device_digest(r, N * sizeof *r), device_digest(z, N * sizeof *z));

    OK(devmath_set_ranks(ctx, place, fail_to_add, &calls));
    STATUS(devmath_vlsc3_f64(ctx, r, w, w, N, &dot));
    STATUS(devmath_glsc2_f64(ctx, r, w, N, &dot));
    OK(devmath_set_ranks(ctx, NULL, NULL, NULL));
    printf("collectives: %d\n", calls);
}

static void slope(const devmath_row *row, void *const *arguments) {
    const double *u = arguments[0], h = *(const double *)arguments[2];
    double *du = arguments[1];
    for (int64_t x = row->x_begin; x < row->x_end; x++) {
        const int64_t i = x + row->extents[0] * row->y;
        du[i] = (u[i + 1] - u[i]) / h;
    }
}

static void kernels(void) {
    const char *source = "KERNEL void slope(const f64 *u, f64 *du, f64 h) {"
                         " i64 i = POINT_X + EXTENT_X * POINT_Y; du[i] = (u[i + 1] - u[i]) / h; }";
    double *u = new_vector(DEVMATH_F64, 1, N + 1), *du = new_vector(DEVMATH_F64, 2, N), h = 0.3;
    const devmath_argument arguments[] = {{DEVMATH_F64, u, N + 1}, {DEVMATH_F64, du, N}, {DEVMATH_F64, &h, DEVMATH_SCALAR}};
    const int64_t extents[] = {100, 11};
    int64_t blocks[2];
    devmath_kernel *kernel;

    OK(devmath_kernel_create(source, slope, &kernel));
    OK(devmath_kernel_launch(ctx, kernel, 2, extents, NULL, arguments, 3));
    OK(devmath_grid_blocks(2, extents, NULL, blocks));
    printf("kernel: %016llx in %d by %d blocks\n", device_digest(du, N * sizeof *du), (int)blocks[0], (int)blocks[1]);
}

static void typed_arrays(void) {
    const devmath_array a = {new_vector(DEVMATH_C64, 1, N), DEVMATH_C64, 1, {N}, {1}};
    const devmath_array b = {new_vector(DEVMATH_I32, 2, N), DEVMATH_I32, 1, {N}, {1}};
    const devmath_array c = {new_vector(DEVMATH_C32, 3, N), DEVMATH_C32, 1, {N}, {1}};
    const double s[] = {0.1, 0.7};

    OK(devmath_typed_copy(ctx, &a, &b));
    OK(devmath_typed_binary(ctx, DEVMATH_DIVIDE, &a, &a, &c));
    OK(devmath_typed_affine(ctx, &a, s, s + 1, DEVMATH_F64, 1));
    OK(devmath_typed_keep_part(ctx, &a, DEVMATH_IM));
    STATUS(devmath_typed_copy(ctx, &c, &a));
    printf("typed: %016llx\n", device_digest(a.first, N * size_of(a.dtype)));
}

static void fields(void) {
    devmath_field_pool *pool;
    devmath_field *a, *b;
    devmath_field_state state;
    double result;

    OK(devmath_field_pool_create(ctx, DEVMATH_F64, (int64_t[]){17, 5, 3}, (int[]){0, 1, 0}, 16, &pool));
    OK(devmath_field_take(pool, DEVMATH_DIR_C, &a));
    OK(devmath_field_take(pool, DEVMATH_DIR_Z, &b));
    OK(devmath_field_get(a, &state));
    OK(devmath_copy_f64(ctx, state.first, new_vector(DEVMATH_F64, 1, (int)state.capacity), state.capacity));
    OK(devmath_field_set_location(a, DEVMATH_X_FACE));
    OK(devmath_field_reorder(ctx, b, a));
    for (int reduction = DEVMATH_SUM; reduction <= DEVMATH_MIN; reduction++) {
        OK(devmath_field_reduce(ctx, reduction, b, b, &result));
        printf("field: %a\n", result);
    }
    OK(devmath_field_get(b, &state));
    printf("field %d of type %d along %d at %d: %d %d %d, %016llx\n", (int)state.id, state.dtype, state.direction,
           state.location, (int)state.shape[0], (int)state.shape[1], (int)state.shape[2],
           device_digest(state.first, state.capacity * sizeof result));
    OK(devmath_field_create(ctx, DEVMATH_F32, 24, DEVMATH_DIR_X, &a));
    STATUS(devmath_field_set_shape(a, (int64_t[]){2, 3, 4}));
    STATUS(devmath_field_set_shape(a, (int64_t[]){2, 3, 5}));
}

void programs(void) {
    scripts();
    kernels();
    typed_arrays();
    fields();
}
