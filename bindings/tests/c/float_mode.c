/* A caller that flushes subnormals, rounds upward and traps gets the same bits, and keeps its settings and flags. */

#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "check.h"

enum { N = 1 << 17 };

static unsigned settings(void) {
#ifdef __x86_64__
    return _mm_getcsr() & 0xffc0;
#else
    return 0;
#endif
}

/* It does no arithmetic of its own. */
static void compute(float *values, float *sums, devmath_number *number) {
    devmath_script *script;
    OK(devmath_context_create(NULL, &ctx));
    float *a = uploaded(values, N * sizeof *values);
    OK(devmath_script_create("f32 *a", "sum(f64(a) * 0.3)", &script));
    OK(devmath_script_run(ctx, script, &(devmath_argument){DEVMATH_F32, a, N}, 1, number, 1, 0));
    OK(devmath_glsum_f32(ctx, a + 3, N - 3, sums));
    OK(devmath_cmult_f32(ctx, a, 0x1p-130f, N));
    OK(devmath_glsubnorm_f32(ctx, a, a + 1, N - 1, sums + 1));
    OK(devmath_glsum_f32(ctx, a, N, sums + 2));
    OK(devmath_invcol1_f32(ctx, a, 3));
    OK(devmath_memcpy(ctx, values, a, N * sizeof *values, DEVMATH_DEVICE_TO_HOST));
    OK(devmath_release(script));
    OK(devmath_free(a));
    OK(devmath_release(ctx));
}

void test_float_mode(void) {
    static float found[N], expected[N];
    float found_sums[3], expected_sums[3];
    devmath_number found_number, expected_number;
    for (int i = 1; i < N; i++) found[i] = expected[i] = (float)ordinary();

    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
    const unsigned before = settings();
    const int traps = fegetexcept();
    compute(found, found_sums, &found_number);
    CHECK(settings() == before && fegetexcept() == traps && fegetround() == FE_UPWARD);
    CHECK(!fetestexcept(FE_ALL_EXCEPT));

    fesetenv(FE_DFL_ENV);
    compute(expected, expected_sums, &expected_number);
    SAME(found, expected);
    SAME(found_sums, expected_sums);
    SAME(found_number, expected_number);
    CHECK(isinf(found[0]) && fpclassify(found[9]) == FP_SUBNORMAL);
}
