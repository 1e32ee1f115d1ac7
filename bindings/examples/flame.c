/* A hot spot ignites, and a flame crosses a periodic square. CVODE integrates it with BDF and GMRES, on any backend and ranks:
 *
 *     du/dt = laplacian(u) + rate (2 - u) exp(-20 / u)
 *
 * u is the temperature: 1 before burning, and 2 after. With exact sums the steps and the bits do not depend on the ranks.
 *
 *     usage: flame [POINTS_ON_A_SIDE] */
#include <cvode/cvode.h>
#include <devmath_mpi.h>
#include <inttypes.h>
#include <nvector_devmath.h>
#include <stdio.h>
#include <stdlib.h>
#include <sunlinsol/sunlinsol_spgmr.h>

#define SIDE 8.0
#define RATE 1.2e8

static void stop(const char *why) {
    fprintf(stderr, "flame: %s\n", why);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

#define OK(call) ((call) == DEVMATH_OK ? (void)0 : stop(devmath_error_message()))
#define SUN(call) ((call) >= 0 ? (void)0 : stop(#call " failed"))
#define SECTION(array) {0, &(array), DEVMATH_SECTION}
#define NUMBER(x) {DEVMATH_F64, &(x), DEVMATH_SCALAR}

/* This rank's rows of the grid. */
typedef struct {
    devmath_context *ctx;
    int64_t first_row, rows, n;
    /* The same rows with a ghost cell all around. */
    double *padded;
    devmath_plan *halo;
    devmath_script *change;
} Grid;

static devmath_array rows_of(const Grid *grid, N_Vector v) {
    return (devmath_array){N_VGetDeviceArrayPointer(v), DEVMATH_F64, 2, {grid->rows, grid->n}, {grid->n, 1}};
}

static devmath_array shifted(const Grid *grid, int down, int right) {
    const int64_t width = grid->n + 2;
    return (devmath_array){grid->padded + (1 + down) * width + 1 + right, DEVMATH_F64, 2, {grid->rows, grid->n}, {width, 1}};
}

static int right_hand_side(sunrealtype t, N_Vector u, N_Vector dudt, void *data) {
    const Grid *grid = data;
    const devmath_array given = rows_of(grid, u), result = rows_of(grid, dudt), here = shifted(grid, 0, 0);
    const devmath_array whole = {grid->padded, DEVMATH_F64, 2, {grid->rows + 2, grid->n + 2}, {grid->n + 2, 1}};
    const devmath_array around[] = {shifted(grid, -1, 0), shifted(grid, 1, 0), shifted(grid, 0, -1), shifted(grid, 0, 1)};
    const double per_area = grid->n * grid->n / (SIDE * SIDE), rate = RATE;
    devmath_exchange *exchange;
    (void)t;
    OK(devmath_copy_array(grid->ctx, &here, &given, NULL, DEVMATH_DEVICE_TO_DEVICE));
    OK(devmath_exchange_begin(grid->ctx, grid->halo, 0, &(devmath_argument)SECTION(whole), NULL, 1, &exchange));
    OK(devmath_exchange_end(&exchange));
    const devmath_argument arguments[] = {SECTION(result), SECTION(here), SECTION(around[0]), SECTION(around[1]), SECTION(around[2]),
        SECTION(around[3]), NUMBER(per_area), NUMBER(rate)};
    OK(devmath_script_run(grid->ctx, grid->change, arguments, 8, NULL, 0, 0));
    return 0;
}

static Grid make_grid(int64_t n, int rank, int ranks) {
    const devmath_decomposition parts = {2, 1, {n, n}, {ranks, 1}, NULL};
    Grid grid = {.n = n};
    int64_t first[2], extents[2];
    void *padded;
    OK(devmath_context_create(NULL, &grid.ctx));
    OK(devmath_set_comm(grid.ctx, MPI_COMM_WORLD));
    OK(devmath_set_sums(grid.ctx, DEVMATH_SUMS_EXACT));
    OK(devmath_decomposition_part(&parts, rank, first, extents));
    OK(devmath_halo_create(grid.ctx, &parts, (const int64_t[]){1, 1}, (const int[]){1, 1}, 0, &grid.halo));
    OK(devmath_alloc(grid.ctx, (extents[0] + 2) * (n + 2) * (int64_t)sizeof(double), "padded", &padded));
    OK(devmath_script_create("f64 *dudt, const f64 *u, const f64 *s, const f64 *n, const f64 *w, const f64 *e, f64 per_area, f64 rate",
        "dudt = per_area * ((s + n) + (w + e) - 4 * u) + rate * (2 - u) * exp(-20 / u)", &grid.change));
    grid.first_row = first[0], grid.rows = extents[0], grid.padded = padded;
    return grid;
}

static void ignite(const Grid *grid, N_Vector u) {
    const devmath_array rows = rows_of(grid, u);
    const double h = SIDE / grid->n, middle = grid->n / 2.0, above = middle - grid->first_row;
    devmath_script *spot;
    OK(devmath_script_create("f64 *u, f64 h, f64 middle, f64 above",
        "u = 1 + 0.3 * exp(-h * h * ((f64(index(axis=0)) - above) ** 2 + (f64(index(axis=1)) - middle) ** 2))", &spot));
    OK(devmath_script_run(grid->ctx, spot, (devmath_argument[]){SECTION(rows), NUMBER(h), NUMBER(middle), NUMBER(above)}, 4, NULL, 0, 0));
    OK(devmath_release(spot));
}

/* Of every element's bits and place, whichever rank has it. */
static uint64_t checksum(const Grid *grid, N_Vector u) {
    const int64_t count = grid->rows * grid->n;
    double *host = malloc((size_t)count * sizeof *host + 1);
    uint64_t sum = 0, bits;
    OK(N_VCopyFromDevice_Devmath(u, host));
    for (int64_t i = 0; i < count; ++i) {
        memcpy(&bits, host + i, sizeof bits);
        sum += bits * (2 * (uint64_t)(grid->first_row * grid->n + i) + 1);
    }
    free(host);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

int main(int count, char **words) {
    int rank, ranks;
    char *rest = "";
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const long n = count > 1 ? strtol(words[1], &rest, 10) : 128;
    if (count > 2 || *rest || n < 4 || n > 30000) stop("give one number of points on a side, from 4 to 30000");
    Grid grid = make_grid(n, rank, ranks);

    SUNContext sunctx;
    SUN(SUNContext_Create(0, &sunctx));
    N_Vector u = N_VNew_Devmath(grid.ctx, (sunindextype)(grid.rows * n), sunctx);
    if (!u) stop("there is no vector");
    ignite(&grid, u);
    void *cvode = CVodeCreate(CV_BDF, sunctx);
    SUNLinearSolver gmres = SUNLinSol_SPGMR(u, SUN_PREC_NONE, 10, sunctx);
    SUN(SUNLinSol_SPGMRSetGSType(gmres, SUN_CLASSICAL_GS));
    SUN(CVodeInit(cvode, right_hand_side, 0, u));
    SUN(CVodeSetUserData(cvode, &grid));
    SUN(CVodeSStolerances(cvode, 1e-5, 1e-5));
    SUN(CVodeSetLinearSolver(cvode, gmres, NULL));
    SUN(CVodeSetMaxNumSteps(cvode, 100000));

    if (rank == 0) puts(" time   burnt   steps  GMRES iterations");
    for (int output = 1; output <= 5; ++output) {
        sunrealtype t;
        long steps, iterations;
        SUN(CVode(cvode, 0.02 * output, u, &t, CV_NORMAL));
        SUN(CVodeGetNumSteps(cvode, &steps));
        SUN(CVodeGetNumLinIters(cvode, &iterations));
        const double burnt = N_VL1Norm(u) / (double)(n * n) - 1;
        if (rank == 0) printf("%5.2f  %6.4f  %6ld  %6ld\n", t, burnt, steps, iterations);
    }
    const uint64_t sum = checksum(&grid, u);
    if (rank == 0) printf("checksum: %016" PRIx64 "\n", sum);

    CVodeFree(&cvode);
    SUNLinSolFree(gmres);
    N_VDestroy(u);
    SUNContext_Free(&sunctx);
    return MPI_Finalize();
}
