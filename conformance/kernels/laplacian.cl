// The spectral-element Laplacian: w = h D' G D u on each element of N³ points, in the type T. A block of N × N
// threads takes one element, a layer at a time. `d` is the derivative along one axis, column by column, and `g`
// has six geometric factors for each element.

#if !IN_PHASES
#define EACH_THREAD BARRIER();
#define PRIVATE
#endif

#define LAYER (N * N)
#define POINTS (N * N * N)
#define ALONG(l) IN_ORDER for (int l = 0; l < N; l++)

KERNEL void laplacian(T *w, const T *u, const T *d, const T *g, T h) {
    SHARED T by_column[N][N], by_row[N][N], layer[N][N], flux_r[N][N], flux_s[N][N];
    PRIVATE T column[N], result[N], flux_t;
    const i64 first = BLOCK_X * POINTS;

    EACH_THREAD {
        by_column[THREAD_Y][THREAD_X] = d[THREAD];
        by_row[THREAD_X][THREAD_Y] = d[THREAD];
        for (int k = 0; k < N; k++) {
            column[k] = u[first + LAYER * k + THREAD];
            result[k] = 0;
        }
    }
    // Unrolled, it lets a GPU keep the PRIVATE arrays in registers.
#pragma unroll
    for (int k = 0; k < N; k++) {
        EACH_THREAD { layer[THREAD_Y][THREAD_X] = column[k]; }
        EACH_THREAD {
            const int i = THREAD_X, j = THREAD_Y;
            T r = 0, s = 0, t = 0;
            ALONG(l) {
                r += by_column[l][i] * layer[j][l];
                s += by_column[l][j] * layer[l][i];
                t += by_column[l][k] * column[l];
            }
            GLOBAL const T *factors = g + 6 * first + LAYER * k + THREAD;
            const T rr = factors[0], rs = factors[POINTS], rt = factors[2 * POINTS];
            const T ss = factors[3 * POINTS], st = factors[4 * POINTS], tt = factors[5 * POINTS];
            flux_r[j][i] = h * (rr * r + rs * s + rt * t);
            flux_s[j][i] = h * (rs * r + ss * s + st * t);
            flux_t = h * (rt * r + st * s + tt * t);
        }
        EACH_THREAD {
            const int i = THREAD_X, j = THREAD_Y;
            T in_layer = 0;
            ALONG(l) {
                in_layer += by_row[l][i] * flux_r[j][l] + by_row[l][j] * flux_s[l][i];
                result[l] += by_row[k][l] * flux_t;
            }
            result[k] += in_layer;
        }
    }
    EACH_THREAD {
        for (int k = 0; k < N; k++) w[first + LAYER * k + THREAD] = result[k];
    }
}
