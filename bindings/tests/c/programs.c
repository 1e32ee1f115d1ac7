/* Scripts, typed arrays and fields. */

#include <complex.h>
#include <math.h>

#include "check.h"

void test_scripts(void) {
    devmath_script *script;
    devmath_mask *mask;
    devmath_number results[2] = {{0}};
    double *x = uploaded((double[]){1, 2, 3}, 24), *rows = uploaded((double[]){0, 0}, 16), alpha = 0.5;
    int32_t *p = uploaded((int32_t[]){2, 4, 8}, 12);
    OK(devmath_mask_create(ctx, (int64_t[]){1, 0, 1}, DEVMATH_I64, 3, 2, 0, &mask));
    OK(devmath_script_create("f64 *x, const i32 *p, f64 *rows, f64 alpha, mask m",
                             "x = x + alpha * f64(p); rows[m] = rows[m] + x; dot(x, x); max(p)", &script));
    devmath_argument arguments[] = {{DEVMATH_F64, x, 3},
                                    {DEVMATH_I32, p, 3},
                                    {DEVMATH_F64, rows, 2},
                                    {DEVMATH_F64, &alpha, DEVMATH_SCALAR},
                                    {0, mask, DEVMATH_MASK_HANDLE}};
    REFUSED(devmath_script_run(ctx, script, arguments, 4, results, 2, 0), LENGTH_MISMATCH, "4 arguments for 5");
    REFUSED(devmath_script_run(ctx, script, arguments, 5, results, 1, 0), LENGTH_MISMATCH, "room for 1");
    arguments[1].dtype = DEVMATH_F32;
    REFUSED(devmath_script_run(ctx, script, arguments, 5, results, 2, 0), TYPE_MISMATCH, "`p` must be an array of i32");
    arguments[1].dtype = DEVMATH_I32;
    OK(devmath_script_run(ctx, script, arguments, 5, results, 2, 0));
    CHECK(results[0].re == 69 && results[1].whole == 8);
    CHECK(holds(x, (double[]){2, 4, 7}, 24) && holds(rows, (double[]){4, 9}, 16));
    OK(devmath_release(script));
    OK(devmath_release(mask));
    REFUSED(devmath_script_create("f64 *x", "x = y", &script), INVALID_ARGUMENT, "found `y`");
    void *all[] = {x, rows, p};
    for (int k = 0; k < 3; k++) OK(devmath_free(all[k]));
}

void test_variables(void) {
    devmath_type type;
    int64_t bytes;
    OK(devmath_type_named(" Complex ", &type, &bytes));
    CHECK(type == DEVMATH_C32 && bytes == 8);
    const devmath_array n = {uploaded((int32_t[]){3, 4}, 8), DEVMATH_I32, 1, {2}, {1}};
    const devmath_array x = {uploaded((float[]){0.5f, 2}, 8), DEVMATH_F32, 1, {2}, {1}};
    const devmath_array z = {uploaded((devmath_c32[2]){0}, 16), type, 1, {2}, {1}};
    OK(devmath_typed_binary(ctx, DEVMATH_DIVIDE, &z, &n, &x));
    OK(devmath_typed_affine(ctx, &z, &(devmath_c64){I}, &(devmath_c64){1}, DEVMATH_C64, 1));
    CHECK(holds(z.first, (devmath_c32[]){1 + 6 * I, 1 + 2 * I}, 16));
    OK(devmath_typed_keep_part(ctx, &z, DEVMATH_IM));
    CHECK(holds(z.first, (devmath_c32[]){6, 2}, 16));
    REFUSED(devmath_typed_copy(ctx, &n, &x), TYPE_MISMATCH, "narrowed");
    OK(devmath_typed_copy(ctx, &x, &n));
    CHECK(holds(x.first, (float[]){3, 4}, 8));
    void *all[] = {n.first, x.first, z.first};
    for (int k = 0; k < 3; k++) OK(devmath_free(all[k]));
}

void test_fields(void) {
    devmath_field_pool *pool;
    devmath_field *u, *v, *alone;
    devmath_field_state state, again;
    double total;
    OK(devmath_field_pool_create(ctx, DEVMATH_F64, (int64_t[]){17, 5, 3}, (int[3]){0}, 16, &pool));
    OK(devmath_field_take(pool, DEVMATH_DIR_X, &u));
    OK(devmath_field_take(pool, DEVMATH_DIR_Z, &v));
    OK(devmath_field_get(u, &state));
    CHECK(state.id == 1 && state.capacity == 32 * 16 * 3 && state.shape[1] == 32 && state.location == DEVMATH_NULL_LOC);
    OK(devmath_cfill_f64(ctx, state.first, 2, state.capacity));
    OK(devmath_field_set_location(u, DEVMATH_VERT));
    OK(devmath_field_reorder(ctx, v, u));
    OK(devmath_field_reduce(ctx, DEVMATH_DOT, v, v, &total));
    CHECK(total == 4 * 255);
    REFUSED(devmath_free(state.first), NOT_REGISTERED, "release the field");

    OK(devmath_release(u));
    REFUSED(devmath_rzero_f64(ctx, state.first, 1), NOT_REGISTERED, "freed");
    OK(devmath_field_take(pool, DEVMATH_DIR_Y, &u));
    OK(devmath_field_get(u, &again));
    CHECK(again.id == 1 && again.first == state.first && again.direction == DEVMATH_DIR_Y);

    OK(devmath_field_create(ctx, DEVMATH_F32, 10, DEVMATH_DIR_C, &alone));
    REFUSED(devmath_field_set_shape(alone, (int64_t[]){2, 2, 3}), OUT_OF_RANGE, "capacity of 10");
    REFUSED(devmath_field_reorder(ctx, alone, u), TYPE_MISMATCH, "f32");
    void *all[] = {pool, u, v, alone};
    for (int k = 0; k < 4; k++) OK(devmath_release(all[k]));
}
