/* The N_Vector on `host` beside SUNDIALS's OpenMP vector, with its fused operations on. docs/performance.md has the method.
 *
 *     usage: nvector [LENGTH [ROUNDS]] */
#define _POSIX_C_SOURCE 200809L
#include <nvector/nvector_openmp.h>
#include <nvector_devmath.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LIST = 5, VECTORS = 2 * LIST + 1, MOST_ROUNDS = 99, OURS = 0, THEIRS = 1 };

static sunrealtype weights[LIST] = {0.5, 0.25, -0.125, 0.375, 0.0625}, results[LIST];

static const char *const names[] = {"N_VLinearSum", "N_VLinearSum, in place", "N_VConst", "N_VProd", "N_VDiv", "N_VScale", "N_VAbs",
    "N_VInv", "N_VAddConst", "N_VDotProd", "N_VMaxNorm", "N_VWrmsNorm", "N_VMin", "N_VL1Norm", "N_VLinearCombination",
    "N_VScaleAddMulti", "N_VDotProdMulti"};
enum { OPERATIONS = sizeof names / sizeof *names, FIRST_FUSED = OPERATIONS - 3 };

static void operate(int operation, N_Vector *v) {
    N_Vector x = v[0], y = v[1], z = v[VECTORS - 1];
    switch (operation) {
    case 0: N_VLinearSum(0.5, x, 0.25, y, z); break;
    case 1: N_VLinearSum(0.5, x, 1, z, z); break;
    case 2: N_VConst(2, z); break;
    case 3: N_VProd(x, y, z); break;
    case 4: N_VDiv(x, y, z); break;
    case 5: N_VScale(3, x, z); break;
    case 6: N_VAbs(x, z); break;
    case 7: N_VInv(x, z); break;
    case 8: N_VAddConst(x, 2, z); break;
    case 9: *results = N_VDotProd(x, y); break;
    case 10: *results = N_VMaxNorm(x); break;
    case 11: *results = N_VWrmsNorm(x, y); break;
    case 12: *results = N_VMin(x); break;
    case 13: *results = N_VL1Norm(x); break;
    case 14: N_VLinearCombination(LIST, weights, v, z); break;
    case 15: N_VScaleAddMulti(LIST, weights, z, v + LIST, v + LIST); break;
    default: N_VDotProdMulti(LIST, z, v, results);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The seconds of a call, after a wait in which the other side's threads stop spinning. */
static double turn(int operation, N_Vector *v, double seconds) {
    nanosleep(&(struct timespec){0, 20000000}, NULL);
    const double start = now();
    int calls = 0;
    do operate(operation, v), ++calls;
    while (now() - start < seconds);
    return (now() - start) / calls;
}

static int by_size(const void *a, const void *b) { return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b); }

int main(int count, char **words) {
    const long length = count > 1 ? atol(words[1]) : 1 << 22, rounds = count > 2 ? atol(words[2]) : 9;
    if (count > 3 || length < 1 || length > 1 << 30 || rounds < 1 || rounds > MOST_ROUNDS) {
        return fputs("usage: nvector [LENGTH [ROUNDS]], with 1 to 2^30 elements and 1 to 99 rounds\n", stderr), 2;
    }
    SUNContext sunctx;
    devmath_context *ctx;
    if (SUNContext_Create(0, &sunctx) || devmath_context_create("host", &ctx)) return fputs(devmath_error_message(), stderr), 1;
    const char *setting = getenv("DEVMATH_THREADS");
    const int threads = setting ? atoi(setting) : (int)sysconf(_SC_NPROCESSORS_ONLN);
    N_Vector models[] = {N_VNew_Devmath(ctx, (sunindextype)length, sunctx), N_VNew_OpenMP((sunindextype)length, threads, sunctx)}, *v[2];
    N_VEnableFusedOps_OpenMP(models[THEIRS], SUNTRUE);
    for (int side = 0; side < 2; ++side) {
        v[side] = N_VCloneVectorArray(VECTORS, models[side]);
        for (int k = 0; k < VECTORS; ++k) N_VConst(k + 1, v[side][k]);
    }
    printf("%ld elements, lists of %d, %d threads\n\n| Operation | Ratio | Target |\n|---|---|---|\n", length, LIST, threads);
    for (int operation = 0; operation < OPERATIONS; ++operation) {
        double ratios[MOST_ROUNDS], found[2];
        for (int side = 0; side < 2; ++side) {
            N_VConst(1, v[side][VECTORS - 1]);
            operate(operation, v[side]);
            found[side] = *results + N_VMaxNorm(v[side][VECTORS - 1]);
        }
        if (found[OURS] != found[THEIRS]) return fprintf(stderr, "%s gives another result\n", names[operation]), 1;
        /* Long enough for the script to have been compiled. */
        turn(operation, v[OURS], rounds > 1 ? 1 : 0);
        for (int round = 0; round < rounds; ++round) ratios[round] = turn(operation, v[THEIRS], 0.03) / turn(operation, v[OURS], 0.03);
        qsort(ratios, (size_t)rounds, sizeof *ratios, by_size);
        printf("| %s | %.2f | %s |\n", names[operation], ratios[rounds / 2], operation < FIRST_FUSED ? "1.0" : "1.3");
    }
    return 0;
}
