/* The plain threaded loops that devmath's routines are measured against.
 *
 * Each takes its arrays in the order of the routine's arguments, and gives a reduction's value or 0. */

#include <math.h>
#include <stddef.h>

#define HEAD(name) double plain_##name(size_t n, int threads, double *const *arrays, const double *scalars)

/* The caller pads both lists to these lengths. */
#define ARGUMENTS                                                                                      \
    double *restrict v0 = arrays[0], *restrict v1 = arrays[1], *restrict v2 = arrays[2];               \
    double *restrict v3 = arrays[3], *restrict v4 = arrays[4], *restrict v5 = arrays[5];               \
    double *restrict v6 = arrays[6], *restrict v7 = arrays[7], *restrict v8 = arrays[8];               \
    const double s0 = scalars[0], s1 = scalars[1], s2 = scalars[2], s3 = scalars[3];

#define PRAGMA(text) _Pragma(#text)

#define LOOP(name, ...)                                                                                \
    HEAD(name) {                                                                                       \
        ARGUMENTS                                                                                      \
        PRAGMA(omp parallel for simd schedule(static) num_threads(threads))                            \
        for (size_t i = 0; i < n; i++) {                                                               \
            __VA_ARGS__;                                                                               \
        }                                                                                              \
        return 0;                                                                                      \
    }

#define REDUCE(name, operation, start, step, result)                                                   \
    HEAD(name) {                                                                                       \
        ARGUMENTS                                                                                      \
        double t = start;                                                                              \
        PRAGMA(omp parallel for simd schedule(static) num_threads(threads) reduction(operation : t))   \
        for (size_t i = 0; i < n; i++) {                                                               \
            t = step;                                                                                  \
        }                                                                                              \
        return result;                                                                                 \
    }

#define SUM(name, term) REDUCE(name, +, 0, t + (term), t)
#define NORM(name, term) REDUCE(name, +, 0, t + (term) * (term), sqrt(t))
#define MAX(name, term) REDUCE(name, max, -INFINITY, maximum(term, t), t)
#define MIN(name, term) REDUCE(name, min, INFINITY, minimum(term, t), t)

/* One instruction each. Unlike devmath's, they ignore NaN and the sign of zero. */
static inline double maximum(double x, double y) { return x > y ? x : y; }
static inline double minimum(double x, double y) { return x < y ? x : y; }

/* y = A x, for a matrix of n compressed rows. */
void csr_product(size_t n, int threads, double *restrict y, const double *values, const double *x,
                 const int *starts, const int *columns) {
#pragma omp parallel for schedule(static) num_threads(threads)
    for (size_t row = 0; row < n; row++) {
        double t = 0;
        for (int entry = starts[row]; entry < starts[row + 1]; entry++) {
            t += values[entry] * x[columns[entry]];
        }
        y[row] = t;
    }
}

/* Generated from here on: edit src/routines/table.txt or the template, and run devmath-generate. */
LOOP(copy, v0[i] = v1[i])
LOOP(rzero, v0[i] = 0)
LOOP(rone, v0[i] = 1)
LOOP(cfill, v0[i] = s0)
LOOP(cmult, v0[i] = s0 * v0[i])
LOOP(cmult2, v0[i] = s0 * v1[i])
LOOP(cdiv, v0[i] = s0 / v0[i])
LOOP(cdiv2, v0[i] = s0 / v1[i])
LOOP(cadd, v0[i] = v0[i] + s0)
LOOP(cadd2, v0[i] = v1[i] + s0)
LOOP(add2, v0[i] = v0[i] + v1[i])
LOOP(add3, v0[i] = v1[i] + v2[i])
LOOP(add4, v0[i] = (v1[i] + v2[i]) + v3[i])
LOOP(sub2, v0[i] = v0[i] - v1[i])
LOOP(sub3, v0[i] = v1[i] - v2[i])
LOOP(add2s1, v0[i] = s0 * v0[i] + v1[i])
LOOP(add2s2, v0[i] = v0[i] + s0 * v1[i])
LOOP(addsqr2s2, v0[i] = v0[i] + s0 * (v1[i] * v1[i]))
LOOP(add3s2, v0[i] = s0 * v1[i] + s1 * v2[i])
LOOP(add4s3, v0[i] = (s0 * v1[i] + s1 * v2[i]) + s2 * v3[i])
LOOP(add5s4, v0[i] = (((v0[i] + s0 * v1[i]) + s1 * v2[i]) + s2 * v3[i]) + s3 * v4[i])
LOOP(invcol1, v0[i] = 1 / v0[i])
LOOP(invcol2, v0[i] = v0[i] / v1[i])
LOOP(invcol3, v0[i] = v1[i] / v2[i])
LOOP(col2, v0[i] = v0[i] * v1[i])
LOOP(col3, v0[i] = v1[i] * v2[i])
LOOP(subcol3, v0[i] = v0[i] - v1[i] * v2[i])
LOOP(addcol3, v0[i] = v0[i] + v1[i] * v2[i])
LOOP(addcol4, v0[i] = v0[i] + (v1[i] * v2[i]) * v3[i])
LOOP(addcol3s2, v0[i] = v0[i] + (s0 * v1[i]) * v2[i])
LOOP(absval, v0[i] = fabs(v0[i]))
LOOP(sqrt_inplace, v0[i] = sqrt(v0[i]))
LOOP(pwmax2, v0[i] = maximum(v0[i], v1[i]))
LOOP(pwmax3, v0[i] = maximum(v1[i], v2[i]))
LOOP(cpwmax2, v0[i] = maximum(v0[i], s0))
LOOP(cpwmax3, v0[i] = maximum(v1[i], s0))
LOOP(pwmin2, v0[i] = minimum(v0[i], v1[i]))
LOOP(pwmin3, v0[i] = minimum(v1[i], v2[i]))
LOOP(cpwmin2, v0[i] = minimum(v0[i], s0))
LOOP(cpwmin3, v0[i] = minimum(v1[i], s0))
LOOP(vdot3, v0[i] = (v1[i] * v4[i] + v2[i] * v5[i]) + v3[i] * v6[i])
LOOP(vcross, const double t0 = v4[i] * v8[i] - v5[i] * v7[i], t1 = v5[i] * v6[i] - v3[i] * v8[i],
    t2 = v3[i] * v7[i] - v4[i] * v6[i]; v0[i] = t0; v1[i] = t1; v2[i] = t2)
LOOP(affine, v0[i] = s0 * v0[i] + s1)
SUM(vlsc3, (v0[i] * v1[i]) * v2[i])
SUM(glsum, v0[i])
SUM(glsc2, v0[i] * v1[i])
SUM(glsc3, (v0[i] * v1[i]) * v2[i])
NORM(glsubnorm, v0[i] - v1[i])
MAX(glmax, v0[i])
MIN(glmin, v0[i])
