/* Every routine beside a plain loop, for the type T with the suffix that TYPED adds. */

/* Each vector has a guard element after its last, and the inputs are checked too. */
static T TYPED(host)[VECTORS][LONGEST + 1], *TYPED(device)[VECTORS];

static void TYPED(refill)(int vectors, int is_positive) {
    for (int k = 0; k < vectors; k++) {
        for (int i = 0; i <= LONGEST; i++) TYPED(host)[k][i] = (T)(is_positive ? fabs(ordinary()) : ordinary());
        OK(devmath_memcpy(ctx, TYPED(device)[k], TYPED(host)[k], sizeof TYPED(host)[k], DEVMATH_HOST_TO_DEVICE));
    }
}

static int TYPED(all_match)(int vectors) {
    for (int k = 0; k < vectors; k++)
        if (!holds(TYPED(device)[k], TYPED(host)[k], sizeof TYPED(host)[k])) return 0;
    return 1;
}

static double TYPED(root_of_squares)(int64_t n) {
    for (int64_t i = 0; i < n; i++) terms[i] = (T)terms[i] * (T)terms[i];
    return sqrt(ordered_sum(terms, n));
}

static void TYPED(plain)(T *const *v, const T *s, int64_t n);
static void TYPED(masked)(T *const *v, const T *s, int64_t n, const int32_t *indices, devmath_mask *mask);

static void TYPED(with_length)(int64_t n, int64_t entries) {
    T *v[VECTORS], s[5], many[6];
    for (int k = 0; k < 5; k++) s[k] = (T)ordinary();
    for (int k = 0; k < VECTORS; k++) v[k] = n ? TYPED(device)[k] : NULL;

    TYPED(plain)(v, s, n);
    PLAIN(h[0][i] += 0 + h[1][i] * s[0] + h[2][i] * s[1] + h[3][i] * s[2] + h[4][i] * s[3] + h[5][i] * s[4], 6, 0,
          add2s2_many, v[0], v + 1, s, 5);
    TYPED(refill)(VECTORS, 0);
    OK(TYPED(devmath_glsc3_many)(ctx, v[0], v + 2, v[1], 6, n, many));
    for (int k = 0; k < 6; k++) {
        for (int64_t i = 0; i < n; i++) terms[i] = h[0][i] * h[k + 2][i] * h[1][i];
        const T expected = (T)ordered_sum(terms, n);
        SAME(many[k], expected);
    }
    CHECK(TYPED(all_match)(VECTORS));

    static int32_t indices[LONGEST];
    devmath_mask *mask;
    for (int64_t i = 0; i < entries; i++) indices[i] = 1 + (int32_t)((int64_t)(fabs(ordinary()) * 1e6) % n);
    OK(devmath_mask_create(ctx, indices, DEVMATH_I32, entries, n, 1, &mask));
    if (!entries) v[0] = v[1] = v[2] = NULL;
    TYPED(masked)(v, s, entries, indices, mask);
    OK(devmath_release(mask));
}

void TYPED(test_routines)(void) {
    for (int k = 0; k < VECTORS; k++) TYPED(device)[k] = uploaded(TYPED(host)[k], sizeof TYPED(host)[k]);
    TYPED(with_length)(0, 0);
    TYPED(with_length)(1, 0);
    TYPED(with_length)(700, LONGEST);
    TYPED(with_length)(LONGEST, 900);
    for (int k = 0; k < VECTORS; k++) OK(devmath_free(TYPED(device)[k]));
}

/* Generated from here on: edit src/routines/table.txt or the template, and run devmath-generate. */
static void TYPED(plain)(T *const *v, const T *s, int64_t n) {
    T found, expected, t[VECTORS];
    PLAIN((h[0][i] = h[1][i]), 2, 0, copy, v[0], v[1]);
    PLAIN((h[0][i] = 0), 1, 0, rzero, v[0]);
    PLAIN((h[0][i] = 1), 1, 0, rone, v[0]);
    PLAIN((h[0][i] = s[0]), 1, 0, cfill, v[0], s[0]);
    PLAIN((h[0][i] = s[0] * h[0][i]), 1, 0, cmult, v[0], s[0]);
    PLAIN((h[0][i] = s[0] * h[1][i]), 2, 0, cmult2, v[0], v[1], s[0]);
    PLAIN((h[0][i] = s[0] / h[0][i]), 1, 0, cdiv, v[0], s[0]);
    PLAIN((h[0][i] = s[0] / h[1][i]), 2, 0, cdiv2, v[0], v[1], s[0]);
    PLAIN((h[0][i] = h[0][i] + s[0]), 1, 0, cadd, v[0], s[0]);
    PLAIN((h[0][i] = h[1][i] + s[0]), 2, 0, cadd2, v[0], v[1], s[0]);
    PLAIN((h[0][i] = h[0][i] + h[1][i]), 2, 0, add2, v[0], v[1]);
    PLAIN((h[0][i] = h[1][i] + h[2][i]), 3, 0, add3, v[0], v[1], v[2]);
    PLAIN((h[0][i] = (h[1][i] + h[2][i]) + h[3][i]), 4, 0, add4, v[0], v[1], v[2], v[3]);
    PLAIN((h[0][i] = h[0][i] - h[1][i]), 2, 0, sub2, v[0], v[1]);
    PLAIN((h[0][i] = h[1][i] - h[2][i]), 3, 0, sub3, v[0], v[1], v[2]);
    PLAIN((h[0][i] = s[0] * h[0][i] + h[1][i]), 2, 0, add2s1, v[0], v[1], s[0]);
    PLAIN((h[0][i] = h[0][i] + s[0] * h[1][i]), 2, 0, add2s2, v[0], v[1], s[0]);
    PLAIN((h[0][i] = h[0][i] + s[0] * (h[1][i] * h[1][i])), 2, 0, addsqr2s2, v[0], v[1], s[0]);
    PLAIN((h[0][i] = s[0] * h[1][i] + s[1] * h[2][i]), 3, 0, add3s2, v[0], v[1], v[2], s[0], s[1]);
    PLAIN((h[0][i] = (s[0] * h[1][i] + s[1] * h[2][i]) + s[2] * h[3][i]), 4, 0, add4s3, v[0], v[1], v[2], v[3], s[0],
        s[1], s[2]);
    PLAIN((h[0][i] = (((h[0][i] + s[0] * h[1][i]) + s[1] * h[2][i]) + s[2] * h[3][i]) + s[3] * h[4][i]), 5, 0,
        add5s4, v[0], v[1], v[2], v[3], v[4], s[0], s[1], s[2], s[3]);
    PLAIN((h[0][i] = 1 / h[0][i]), 1, 0, invcol1, v[0]);
    PLAIN((h[0][i] = h[0][i] / h[1][i]), 2, 0, invcol2, v[0], v[1]);
    PLAIN((h[0][i] = h[1][i] / h[2][i]), 3, 0, invcol3, v[0], v[1], v[2]);
    PLAIN((h[0][i] = h[0][i] * h[1][i]), 2, 0, col2, v[0], v[1]);
    PLAIN((h[0][i] = h[1][i] * h[2][i]), 3, 0, col3, v[0], v[1], v[2]);
    PLAIN((h[0][i] = h[0][i] - h[1][i] * h[2][i]), 3, 0, subcol3, v[0], v[1], v[2]);
    PLAIN((h[0][i] = h[0][i] + h[1][i] * h[2][i]), 3, 0, addcol3, v[0], v[1], v[2]);
    PLAIN((h[0][i] = h[0][i] + (h[1][i] * h[2][i]) * h[3][i]), 4, 0, addcol4, v[0], v[1], v[2], v[3]);
    PLAIN((h[0][i] = h[0][i] + (s[0] * h[1][i]) * h[2][i]), 3, 0, addcol3s2, v[0], v[1], v[2], s[0]);
    PLAIN((h[0][i] = fabs(h[0][i])), 1, 0, absval, v[0]);
    PLAIN((h[0][i] = sqrt(h[0][i])), 1, 1, sqrt_inplace, v[0]);
    PLAIN((h[0][i] = maximum(h[0][i], h[1][i])), 2, 0, pwmax2, v[0], v[1]);
    PLAIN((h[0][i] = maximum(h[1][i], h[2][i])), 3, 0, pwmax3, v[0], v[1], v[2]);
    PLAIN((h[0][i] = maximum(h[0][i], s[0])), 1, 0, cpwmax2, v[0], s[0]);
    PLAIN((h[0][i] = maximum(h[1][i], s[0])), 2, 0, cpwmax3, v[0], v[1], s[0]);
    PLAIN((h[0][i] = minimum(h[0][i], h[1][i])), 2, 0, pwmin2, v[0], v[1]);
    PLAIN((h[0][i] = minimum(h[1][i], h[2][i])), 3, 0, pwmin3, v[0], v[1], v[2]);
    PLAIN((h[0][i] = minimum(h[0][i], s[0])), 1, 0, cpwmin2, v[0], s[0]);
    PLAIN((h[0][i] = minimum(h[1][i], s[0])), 2, 0, cpwmin3, v[0], v[1], s[0]);
    PLAIN((h[0][i] = (h[1][i] * h[4][i] + h[2][i] * h[5][i]) + h[3][i] * h[6][i]), 7, 0, vdot3, v[0], v[1], v[2],
        v[3], v[4], v[5], v[6]);
    PLAIN((t[0] = h[4][i] * h[8][i] - h[5][i] * h[7][i], t[1] = h[5][i] * h[6][i] - h[3][i] * h[8][i],
        t[2] = h[3][i] * h[7][i] - h[4][i] * h[6][i], h[0][i] = t[0], h[1][i] = t[1], h[2][i] = t[2]), 9, 0, vcross,
            v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8]);
    PLAIN((h[0][i] = s[0] * h[0][i] + s[1]), 1, 0, affine, v[0], s[0], s[1]);
    REDUCE(sum, (h[0][i] * h[1][i]) * h[2][i], 3, 0, vlsc3, v[0], v[1], v[2]);
    REDUCE(sum, h[0][i], 1, 0, glsum, v[0]);
    REDUCE(sum, h[0][i] * h[1][i], 2, 0, glsc2, v[0], v[1]);
    REDUCE(sum, (h[0][i] * h[1][i]) * h[2][i], 3, 0, glsc3, v[0], v[1], v[2]);
    REDUCE(norm, h[0][i] - h[1][i], 2, 0, glsubnorm, v[0], v[1]);
    REDUCE(max, h[0][i], 1, 0, glmax, v[0]);
    REDUCE(min, h[0][i], 1, 0, glmin, v[0]);
}
static void TYPED(masked)(T *const *v, const T *s, int64_t n, const int32_t *indices, devmath_mask *mask) {
    MASKED((h[0][p] = h[1][p]), 2, 0, masked_copy, v[0], v[1]);
    MASKED((h[0][i] = h[1][p]), 2, 0, masked_gather_copy, v[0], v[1]);
    MASKED((h[0][p] = h[1][i]), 2, 0, masked_scatter_copy, v[0], v[1]);
    MASKED((h[0][p] = h[0][p] + h[1][i]), 2, 0, masked_scatter_add, v[0], v[1]);
    MASKED((h[0][p] = s[0]), 1, 0, cfill_mask, v[0], s[0]);
    MASKED((h[0][p] = h[0][p] + s[0]), 1, 0, cadd_mask, v[0], s[0]);
    MASKED((h[0][p] = 1 / h[0][p]), 1, 0, invcol1_mask, v[0]);
    MASKED((h[0][p] = h[0][p] * h[1][p]), 2, 0, col2_mask, v[0], v[1]);
    MASKED((h[0][p] = h[1][p] * h[2][p]), 3, 0, col3_mask, v[0], v[1], v[2]);
    MASKED((h[0][p] = h[1][p] - h[2][p]), 3, 0, sub3_mask, v[0], v[1], v[2]);
}
