/* The named routines: all of them in both precisions, and a sample in the other types. */

#include <complex.h>
#include <tgmath.h>

#include "check.h"

enum { VECTORS = 9, LONGEST = 2500 };

#define maximum(x, y) ((x) > (y) ? (x) : (y))
#define minimum(x, y) ((x) < (y) ? (x) : (y))
#define h TYPED(host)

#define PLAIN(loop, vectors, is_positive, name, ...)     \
    TYPED(refill)(vectors, is_positive);                 \
    OK(TYPED(devmath_##name)(ctx, __VA_ARGS__, n));      \
    for (int64_t i = 0; i < n; i++) loop;                \
    CHECK(TYPED(all_match)(vectors))
#define MASKED(loop, vectors, is_positive, name, ...)                \
    TYPED(refill)(vectors, is_positive);                             \
    OK(TYPED(devmath_##name)(ctx, __VA_ARGS__, mask));               \
    for (int64_t i = 0, p; i < n; i++) p = indices[i] - 1, loop;     \
    CHECK(TYPED(all_match)(vectors))
#define REDUCE(fold, term, vectors, is_positive, name, ...)      \
    TYPED(refill)(vectors, is_positive);                         \
    OK(TYPED(devmath_##name)(ctx, __VA_ARGS__, n, &found));      \
    for (int64_t i = 0; i < n; i++) terms[i] = term;             \
    expected = (T)fold##_of(n);                                  \
    SAME(found, expected);                                       \
    CHECK(TYPED(all_match)(vectors))

static double terms[LONGEST];

static double max_of(int64_t n) { return n ? fmax(terms[n - 1], max_of(n - 1)) : -INFINITY; }
static double min_of(int64_t n) { return n ? fmin(terms[n - 1], min_of(n - 1)) : INFINITY; }
#define sum_of(n) ordered_sum(terms, n)
#define norm_of TYPED(root_of_squares)

#define T float
#define TYPED(name) name##_f32
#include "routines.inc"
#undef T
#undef TYPED

#define T double
#define TYPED(name) name##_f64
#include "routines.inc"

/* Each type passes its scalars and results in other registers. */
void test_other_types(void) {
    int64_t total;
    int8_t *bytes = uploaded((int8_t[]){0, 0, 0}, 3);
    OK(devmath_cfill_i8(ctx, bytes, -100, 2));
    OK(devmath_glsum_i8(ctx, bytes, 3, &total));
    CHECK(total == -200);

    int16_t *shorts = uploaded((int16_t[]){1, 2}, 4);
    OK(devmath_cfill_i16(ctx, shorts + 1, -300, 1));
    CHECK(holds(shorts, (int16_t[]){1, -300}, 4));

    int32_t *ints = uploaded((int32_t[]){INT32_MAX, 5}, 8), least;
    OK(devmath_cadd_i32(ctx, ints, 1, 2));
    OK(devmath_glmin_i32(ctx, ints, 2, &least));
    CHECK(least == INT32_MIN);

    int64_t *longs = uploaded((int64_t[]){3, 4}, 16);
    OK(devmath_affine_i64(ctx, longs, INT64_C(1) << 40, -1, 2));
    OK(devmath_glsum_i64(ctx, longs, 2, &total));
    CHECK(total == (INT64_C(7) << 40) - 2);

    devmath_c32 *singles = uploaded((devmath_c32[]){1 + 2 * I, 3 - I}, 16), single;
    OK(devmath_affine_conj_c32(ctx, singles, 2 * I, 1 + I, 2));
    OK(devmath_glsum_c32(ctx, singles, 2, &single));
    CHECK(single == 4 + 10 * I);
    OK(devmath_keep_part_c32(ctx, singles, DEVMATH_IM, 2));
    CHECK(holds(singles, (devmath_c32[]){3, 7}, 16));

    devmath_c64 *doubles = uploaded((devmath_c64[]){1 + 2 * I, 3 - I}, 32), dot;
    OK(devmath_conjugate_c64(ctx, doubles, 1));
    OK(devmath_add3s2_c64(ctx, doubles, doubles, doubles, 1 + I, 2 - I, 2));
    OK(devmath_glsc2_c64(ctx, doubles, doubles, 2, &dot));
    CHECK(dot == 45 - 90 * I);

    void *all[] = {bytes, shorts, ints, longs, singles, doubles};
    for (int k = 0; k < 6; k++) OK(devmath_free(all[k]));
}
