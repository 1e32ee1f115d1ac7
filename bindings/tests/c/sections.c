/* Scripts and named routines on sections, beside plain loops over a copy on the host. */

#include "check.h"

enum { ROWS = 5, COLUMNS = 6 };

#define SECTION(array) {0, &(array), DEVMATH_SECTION}

static devmath_array plane(double *first, int64_t rows, int64_t columns, int64_t down, int64_t across) {
    return (devmath_array){first, DEVMATH_F64, 2, {rows, columns}, {down, across}};
}

static double (*seeded(double host[ROWS][COLUMNS]))[COLUMNS] {
    for (int k = 0; k < ROWS * COLUMNS; k++) host[k / COLUMNS][k % COLUMNS] = ordinary();
    return uploaded(host, ROWS * sizeof *host);
}

void test_routines_by_name(void) {
    double hu[ROWS][COLUMNS], hv[ROWS][COLUMNS], (*u)[COLUMNS] = seeded(hu), (*v)[COLUMNS] = seeded(hv), terms[12];
    const double s = 0.3;
    const devmath_array inner = plane(&u[1][1], 3, 4, COLUMNS, 1), turned = plane(&v[4][2], 3, 4, -1, -COLUMNS);
    const devmath_array repeated = plane(v[2], 3, 4, 0, 1), other_shape = plane(v[0], 4, 3, COLUMNS, 1);
    const devmath_argument scalar = {DEVMATH_F64, &s, DEVMATH_SCALAR};
    devmath_number sum;

    OK(devmath_routine_run(ctx, "add2s2", (devmath_argument[]){SECTION(inner), SECTION(turned), scalar}, 3, NULL, 0));
    OK(devmath_routine_run(ctx, "add2s2_many", (devmath_argument[]){SECTION(inner), SECTION(repeated), scalar}, 3, NULL, 0));
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++) {
            hu[i + 1][j + 1] = (hu[i + 1][j + 1] + s * hv[4 - j][2 - i]) + hv[2][j] * s;
            terms[4 * i + j] = hu[i + 1][j + 1] * hv[4 - j][2 - i] * hv[2][j];
        }
    CHECK(holds(u, hu, sizeof hu));
    const devmath_argument three[] = {SECTION(inner), SECTION(turned), SECTION(repeated)};
    for (int k = 0; k < 2; k++) {
        sum.re = 0;
        OK(devmath_routine_run(ctx, k ? "glsc3" : "glsc3_many", three, 3, &sum, 1));
        CHECK(sum.re == ordered_sum(terms, 12));
    }

    /* Both are contiguous, so they pair by position. */
    const devmath_array wide = plane(u[0], 2, 3, 3, 1), tall = plane(v[0], 3, 2, 2, 1);
    OK(devmath_routine_run(ctx, "copy", (devmath_argument[]){SECTION(wide), SECTION(tall)}, 2, NULL, 0));
    memcpy(hu, hv, sizeof *hu);
    /* So are these, but in different orders. */
    const devmath_array by_rows = plane(u[4], 2, 2, 2, 1), by_columns = plane(v[4], 2, 2, 1, 2);
    OK(devmath_typed_copy(ctx, &by_rows, &by_columns));
    for (int k = 0; k < 4; k++) hu[4][k] = hv[4][k / 2 + k % 2 * 2];

    const devmath_array past_end = plane(&u[3][1], 3, 4, COLUMNS, 1), huge = plane(v[0], 3, 4, INT64_MIN, 1);
    REFUSED(devmath_routine_run(ctx, "add2", (devmath_argument[]){SECTION(inner), SECTION(other_shape)}, 2, NULL, 0),
            LENGTH_MISMATCH, "[3, 4] but `b` has the shape [4, 3]");
    REFUSED(devmath_routine_run(ctx, "rzero", three + 2, 1, NULL, 0), OVERLAP, "repeat");
    REFUSED(devmath_routine_run(ctx, "rzero", &(devmath_argument)SECTION(past_end), 1, NULL, 0), OUT_OF_RANGE, "argument 1");
    REFUSED(devmath_routine_run(ctx, "rzero", &(devmath_argument)SECTION(huge), 1, NULL, 0), OUT_OF_RANGE, "strides");
    REFUSED(devmath_routine_run(ctx, "add2", (devmath_argument[]){SECTION(inner), {0, NULL, DEVMATH_SECTION}}, 2, NULL, 0),
            INVALID_ARGUMENT, "argument 2: `data` is null");
    REFUSED(devmath_routine_run(ctx, "add2_f64", three, 2, NULL, 0), INVALID_ARGUMENT, "no routine");
    REFUSED(devmath_routine_run(ctx, "add2", three, 3, NULL, 0), LENGTH_MISMATCH, "there are 3 arguments");
    REFUSED(devmath_routine_run(ctx, "add2s2", three, 3, NULL, 0), TYPE_MISMATCH, "argument 3 must be a scalar of f64");
    REFUSED(devmath_routine_run(ctx, "glsc3", three, 3, NULL, 0), LENGTH_MISMATCH, "room for 0");
    CHECK(holds(u, hu, sizeof hu) && holds(v, hv, sizeof hv));
    OK(devmath_free(u));
    OK(devmath_free(v));
}

void test_scripts_on_sections(void) {
    double hu[ROWS][COLUMNS], (*u)[COLUMNS] = seeded(hu), *p = uploaded((double[]){-1, -1, -1, -1, -1}, 40);
    const devmath_array inner = plane(&u[1][1], 3, 4, COLUMNS, 1);
    devmath_script *script;
    OK(devmath_script_create("f64 *p, const f64 *u", "p = sum(u, axis=1)", &script));
    OK(devmath_script_run(ctx, script, (devmath_argument[]){{DEVMATH_F64, p + 1, 3}, SECTION(inner)}, 2, NULL, 0, 0));
    double expected[] = {-1, 0, 0, 0, -1};
    for (int i = 1; i < 4; i++) expected[i] = ordered_sum(hu[i] + 1, 4);
    CHECK(holds(p, expected, sizeof expected));
    OK(devmath_release(script));
    OK(devmath_free(u));
    OK(devmath_free(p));
}

/* The mask lies below the section's first element, and beyond as many elements as the section has. */
void test_masks_in_sections(void) {
    int32_t *indices = uploaded((int32_t[]){0, 0, 0, 0, 0, 0, 0}, 28);
    double *x = uploaded((double[]){0, 0, 0}, 24);
    for (int32_t k = 0; k < 3; k++) {
        const devmath_array section = {indices + (k == 1 ? 0 : 6), DEVMATH_I32, 1, {3}, {k == 1 ? 3 : -3}};
        const double value = k + 1;
        devmath_mask *mask;
        OK(devmath_routine_run(ctx, "cfill", (devmath_argument[]){SECTION(section), {DEVMATH_I32, &k, DEVMATH_SCALAR}}, 2, NULL, 0));
        OK(devmath_mask_at(ctx, indices + 3, 1, 3, 0, &mask));
        const devmath_argument arguments[] = {{DEVMATH_F64, x, 3}, {DEVMATH_F64, &value, DEVMATH_SCALAR}, {0, mask, DEVMATH_MASK_HANDLE}};
        OK(devmath_routine_run(ctx, "cfill_mask", arguments, 3, NULL, 0));
        OK(devmath_release(mask));
    }
    CHECK(holds(x, (double[]){1, 2, 3}, 24));
    OK(devmath_free(indices));
    OK(devmath_free(x));
}
