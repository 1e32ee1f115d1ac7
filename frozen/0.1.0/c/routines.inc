/* Every named routine in one type. routines.c includes this once for each, with T, SUM, SUFFIX and CODE set. */

{
    T *const *v = (T *const *)vectors;
    const T s[] = {(T)(3.3 - 0.7 * I), (T)-2.1, (T)5.7, (T)1.9};
    SUM sum[2];

    start(CODE);
    STORES(copy, v[0], v[1], N);
    STORES(rzero, v[0], N);
    STORES(rone, v[0], N);
    STORES(cfill, v[0], s[0], N);
    GIVES(sum[0], glsum, v[0], N, sum);
    STORES(masked_copy, v[0], v[1], mask);
    STORES(masked_gather_copy, v[0], v[1], mask);
    STORES(masked_scatter_copy, v[0], v[1], mask);
    STORES(cfill_mask, v[0], s[0], mask);
#if CODE >= DEVMATH_I32
    STORES(cmult, v[0], s[0], N);
    STORES(cmult2, v[0], v[1], s[0], N);
    STORES(cdiv, v[0], s[0], N);
    STORES(cdiv2, v[0], v[1], s[0], N);
    STORES(cadd, v[0], s[0], N);
    STORES(cadd2, v[0], v[1], s[0], N);
    STORES(add2, v[0], v[1], N);
    STORES(add3, v[0], v[1], v[2], N);
    STORES(add4, v[0], v[1], v[2], v[3], N);
    STORES(sub2, v[0], v[1], N);
    STORES(sub3, v[0], v[1], v[2], N);
    STORES(add2s1, v[0], v[1], s[0], N);
    STORES(add2s2, v[0], v[1], s[0], N);
    STORES(addsqr2s2, v[0], v[1], s[0], N);
    STORES(add3s2, v[0], v[1], v[2], s[0], s[1], N);
    STORES(add4s3, v[0], v[1], v[2], v[3], s[0], s[1], s[2], N);
    STORES(add5s4, v[0], v[1], v[2], v[3], v[4], s[0], s[1], s[2], s[3], N);
    STORES(invcol1, v[0], N);
    STORES(invcol2, v[0], v[1], N);
    STORES(invcol3, v[0], v[1], v[2], N);
    STORES(col2, v[0], v[1], N);
    STORES(col3, v[0], v[1], v[2], N);
    STORES(subcol3, v[0], v[1], v[2], N);
    STORES(addcol3, v[0], v[1], v[2], N);
    STORES(addcol4, v[0], v[1], v[2], v[3], N);
    STORES(addcol3s2, v[0], v[1], v[2], s[0], N);
    STORES(vdot3, v[0], v[1], v[2], v[3], v[4], v[5], v[6], N);
    STORES(vcross, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], N);
    STORES(affine, v[0], s[0], s[1], N);
    GIVES(sum[0], vlsc3, v[0], v[1], v[2], N, sum);
    GIVES(sum[0], glsc2, v[0], v[1], N, sum);
    GIVES(sum[0], glsc3, v[0], v[1], v[2], N, sum);
    STORES(masked_scatter_add, v[0], v[1], mask);
    STORES(cadd_mask, v[0], s[0], mask);
    STORES(invcol1_mask, v[0], mask);
    STORES(col2_mask, v[0], v[1], mask);
    STORES(col3_mask, v[0], v[1], v[2], mask);
    STORES(sub3_mask, v[0], v[1], v[2], mask);
    STORES(add2s2_many, v[0], v + 1, s, 3, N);
    GIVES(sum, glsc3_many, v[0], v + 1, v[3], 2, N, sum);
#endif
#if CODE >= DEVMATH_I32 && CODE <= DEVMATH_F64
    T extreme;
    STORES(absval, v[0], N);
    STORES(pwmax2, v[0], v[1], N);
    STORES(pwmax3, v[0], v[1], v[2], N);
    STORES(cpwmax2, v[0], s[0], N);
    STORES(cpwmax3, v[0], v[1], s[0], N);
    STORES(pwmin2, v[0], v[1], N);
    STORES(pwmin3, v[0], v[1], v[2], N);
    STORES(cpwmin2, v[0], s[0], N);
    STORES(cpwmin3, v[0], v[1], s[0], N);
    GIVES(extreme, glmax, v[0], N, &extreme);
    GIVES(extreme, glmin, v[0], N, &extreme);
#endif
#if CODE == DEVMATH_F32 || CODE == DEVMATH_F64
    GIVES(sum[0], glsubnorm, v[0], v[1], N, sum);
#endif
#if CODE >= DEVMATH_C32
    STORES(conjugate, v[0], N);
    STORES(affine_conj, v[0], s[0], s[1], N);
    STORES(keep_part, v[0], DEVMATH_IM, N);
#endif
    finish();
}
#undef T
#undef SUM
#undef SUFFIX
#undef CODE
