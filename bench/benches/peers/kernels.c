/* What the kernels in bench/kernels do, as loops written for the CPU. */

#include <stddef.h>

#define HEAD(name) void name##_loops(const size_t *sizes, int threads, double *const *arrays, double rate)

HEAD(stencil) {
    double *restrict w = arrays[0];
    const double *restrict u = arrays[1];
    const size_t row = sizes[0], plane = row * row;
#pragma omp parallel for schedule(static) num_threads(threads)
    for (size_t k = 1; k < row - 1; k++)
        for (size_t j = 1; j < row - 1; j++)
#pragma omp simd
            for (size_t i = 1; i < row - 1; i++) {
                const size_t at = i + row * j + plane * k;
                w[at] = u[at] + rate * (u[at - 1] + u[at + 1] + u[at - row] + u[at + row] + u[at - plane] + u[at + plane]);
            }
}

HEAD(lines) {
    double *restrict w = arrays[0];
    const double *restrict u = arrays[1];
    const size_t count = sizes[0], length = sizes[1];
#pragma omp parallel for schedule(static) num_threads(threads)
    for (size_t line = 0; line < count; line++) {
        double last = 0;
        for (size_t at = length * line; at < length * (line + 1); at++) w[at] = last = u[at] - rate * last;
    }
}

enum { N = 8, POINTS = N * N * N };
typedef double Element[N][N][N];

#define EACH_POINT for (int k = 0; k < N; k++) for (int j = 0; j < N; j++) _Pragma("omp simd") for (int i = 0; i < N; i++)

static void one_element(Element *restrict w, const Element *restrict u, const double (*restrict d)[N],
                        const double (*restrict turned)[N], const Element *restrict g, double h) {
    Element flux_r, flux_s, flux_t;
    EACH_POINT {
        double r = 0, s = 0, t = 0;
        for (int l = 0; l < N; l++) {
            r += d[l][i] * (*u)[k][j][l];
            s += d[l][j] * (*u)[k][l][i];
            t += d[l][k] * (*u)[l][j][i];
        }
        flux_r[k][j][i] = h * (g[0][k][j][i] * r + g[1][k][j][i] * s + g[2][k][j][i] * t);
        flux_s[k][j][i] = h * (g[1][k][j][i] * r + g[3][k][j][i] * s + g[4][k][j][i] * t);
        flux_t[k][j][i] = h * (g[2][k][j][i] * r + g[4][k][j][i] * s + g[5][k][j][i] * t);
    }
    EACH_POINT {
        double sum = 0;
        for (int l = 0; l < N; l++)
            sum += turned[l][i] * flux_r[k][j][l] + turned[l][j] * flux_s[k][l][i] + turned[l][k] * flux_t[l][j][i];
        (*w)[k][j][i] = sum;
    }
}

HEAD(laplacian) {
    const double (*d)[N] = (const void *)arrays[2];
    double turned[N][N];
    for (int at = 0; at < N * N; at++) turned[at % N][at / N] = d[at / N][at % N];
#pragma omp parallel for schedule(static) num_threads(threads)
    for (size_t e = 0; e < sizes[0]; e++)
        one_element((Element *)arrays[0] + e, (const Element *)arrays[1] + e, d, turned,
                    (const Element *)arrays[3] + 6 * e, rate / 64);
}
