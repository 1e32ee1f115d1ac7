/* The plain loop that formulas.py measures a stencil on sections beside. */

#include <stddef.h>

void seven_points(double *restrict w, const double *restrict u, ptrdiff_t n) {
#pragma omp parallel for
    for (ptrdiff_t k = 1; k < n - 1; k++) {
        for (ptrdiff_t j = 1; j < n - 1; j++) {
            for (ptrdiff_t i = 1; i < n - 1; i++) {
                const ptrdiff_t c = (k * n + j) * n + i;
                w[c] = u[c - n * n] + u[c + n * n] + u[c - n] + u[c + n] + u[c - 1] + u[c + 1] - 6.0 * u[c];
            }
        }
    }
}
