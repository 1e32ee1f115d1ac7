/* Scripts with device scalars and outputs set together or with math functions, and those that are started, prepared or shown. */

#include "check.h"

void test_device_scalars(void) {
    devmath_script *measure, *divide, *rotate;
    devmath_number largest;
    double *x = uploaded((double[]){1, 2, 3}, 24), *y = uploaded((double[]){4, 0, 2}, 24);
    double *s = uploaded((double[]){-1, -1, -1}, 24);
    const devmath_argument xs = {DEVMATH_F64, x, 3}, ys = {DEVMATH_F64, y, 3};
    const devmath_argument xy = {DEVMATH_F64, s, 1}, yy = {DEVMATH_F64, s + 1, 1}, ratio = {DEVMATH_F64, s + 2, 1};
    OK(devmath_script_create("const f64 *x, const f64 *y, f64 &xy, f64 &yy", "xy = dot(x, y); max(y); yy = sum(y * y)", &measure));
    OK(devmath_script_create("f64 &ratio, const f64 &xy, const f64 &yy", "ratio = xy / yy", &divide));
    OK(devmath_script_create("f64 *x, f64 *y, const f64 &ratio", "x, y = ratio * y, x", &rotate));

    REFUSED(devmath_script_run(ctx, measure, (devmath_argument[]){xs, ys, xy, {DEVMATH_F64, s + 1, 2}}, 4, &largest, 1, 0),
            LENGTH_MISMATCH, "`yy`");
    REFUSED(devmath_script_run(ctx, rotate, (devmath_argument[]){xs, ys, {DEVMATH_F64, &(double){1}, DEVMATH_SCALAR}}, 3, NULL, 0, 0),
            TYPE_MISMATCH, "`ratio`");
    CHECK(holds(s, (double[]){-1, -1, -1}, 24));
    OK(devmath_script_run(ctx, measure, (devmath_argument[]){xs, ys, xy, yy}, 4, &largest, 1, 0));
    OK(devmath_script_run(ctx, divide, (devmath_argument[]){ratio, xy, yy}, 3, NULL, 0, 0));
    OK(devmath_script_run(ctx, rotate, (devmath_argument[]){xs, ys, ratio}, 3, NULL, 0, 0));
    CHECK(largest.re == 4 && holds(s, (double[]){10, 20, 0.5}, 24));
    CHECK(holds(x, (double[]){2, 0, 1}, 24) && holds(y, (double[]){1, 2, 3}, 24));

    devmath_script *scripts[] = {measure, divide, rotate};
    double *arrays[] = {x, y, s};
    for (int k = 0; k < 3; k++) OK(devmath_release(scripts[k]));
    for (int k = 0; k < 3; k++) OK(devmath_free(arrays[k]));
}

void test_functions(void) {
    devmath_script *script;
    devmath_number inside;
    double *x = uploaded((double[]){0, 1, 8}, 24);
    const devmath_argument xs = {DEVMATH_F64, x, 3};
    REFUSED(devmath_script_create("i32 *k", "k = exp(k)", &script), TYPE_MISMATCH, "convert the value to f32 or f64");
    OK(devmath_script_create("f64 *exp", "exp = -exp**2 + cbrt(exp) * exp(0) + f64(index() % 2); sum(exp > -9 & ~(exp == 0))", &script));
    OK(devmath_script_run(ctx, script, &xs, 1, &inside, 1, 0));
    CHECK(inside.whole == 1 && holds(x, (double[]){0, 1, -62}, 24));
    OK(devmath_release(script));
    OK(devmath_free(x));
}

void test_started(void) {
    devmath_script *script;
    devmath_pending *first, *second = NULL;
    devmath_number results[2] = {{0}};
    double *x = uploaded((double[]){1, 2, 3}, 24);
    const devmath_argument xs = {DEVMATH_F64, x, 3}, too_long = {DEVMATH_F64, x, 4};
    OK(devmath_script_create("f64 *x", "x = 2 * x; sum(x); max(index())", &script));
    for (int is_global = 0; is_global < 2; is_global++) {
        REFUSED(devmath_script_start(ctx, script, &too_long, 1, is_global, &second), OUT_OF_RANGE, "argument 1");
        REFUSED(devmath_script_start(ctx, script, &xs, 0, is_global, &second), LENGTH_MISMATCH, "0 arguments for 1");
        REFUSED(devmath_script_start(ctx, script, &xs, 1, is_global, NULL), INVALID_ARGUMENT, "`pending` is null");
    }
    CHECK(!second && holds(x, (double[]){1, 2, 3}, 24));

    OK(devmath_script_start(ctx, script, &xs, 1, 0, &first));
    OK(devmath_script_start(ctx, script, &xs, 1, 1, &second));
    OK(devmath_wait(&second, results, 2));
    CHECK(!second && results[0].re == 24 && results[1].whole == 2);
    REFUSED(devmath_wait(&second, results, 2), INVALID_ARGUMENT, "the pending run is null");
    REFUSED(devmath_wait(&first, results, 1), LENGTH_MISMATCH, "room for 1");
    devmath_pending *stale = first;
    OK(devmath_wait(&first, results, 2));
    CHECK(results[0].re == 12);
    REFUSED(devmath_wait(&stale, results, 2), INVALID_ARGUMENT, "has been released");

    /* The run outlasts its script, and happens although nobody asks for its results. */
    OK(devmath_script_start(ctx, script, &xs, 1, 0, &first));
    OK(devmath_release(script));
    OK(devmath_release(first));
    CHECK(holds(x, (double[]){8, 16, 24}, 24));
    OK(devmath_free(x));
}

void test_prepared(void) {
    devmath_script *root, *plain;
    const char *source = NULL;
    double *x = uploaded((double[]){1, 4, 9}, 24);
    const devmath_argument xs = {DEVMATH_F64, x, 3}, mistyped = {DEVMATH_I64, x, 3};
    OK(devmath_script_create("f64 *x", "x = sqrt(x)", &root));
    OK(devmath_script_create("f64 *x", "x = x * x", &plain));
    REFUSED(devmath_script_prepare(ctx, root, &mistyped, 1), TYPE_MISMATCH, "`x` must be an array of f64");
    REFUSED(devmath_script_source(ctx, root, &mistyped, 1, &source), TYPE_MISMATCH, "`x` must be an array of f64");
    REFUSED(devmath_script_source(ctx, root, &xs, 1, NULL), INVALID_ARGUMENT, "`source` is null");
    CHECK(!source);

    OK(devmath_script_prepare(ctx, root, &xs, 1));
    OK(devmath_script_source(ctx, root, &xs, 1, &source));
    char *of_root = strcpy(malloc(strlen(source) + 1), source);
    OK(devmath_script_source(ctx, plain, &xs, 1, &source));
    CHECK(strstr(of_root, "sqrt") && strcmp(of_root, source));
    CHECK(holds(x, (double[]){1, 4, 9}, 24));
    OK(devmath_script_run(ctx, root, &xs, 1, NULL, 0, 0));
    CHECK(holds(x, (double[]){1, 2, 3}, 24));
    free(of_root);
    OK(devmath_release(root));
    OK(devmath_release(plain));
    OK(devmath_free(x));
}
