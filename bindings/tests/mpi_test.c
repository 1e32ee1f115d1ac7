/* devmath_mpi.h, on three ranks of `host`. */
#include <devmath_mpi.h>
#include <stdio.h>

#define CHECK(holds) \
    if (!(holds)) fprintf(stderr, "line %d: %s\n", __LINE__, devmath_error_message()), MPI_Abort(MPI_COMM_WORLD, 1)
#define OK(call) CHECK((call) == DEVMATH_OK)

static devmath_status exchange(devmath_context *ctx, devmath_plan *plan, devmath_argument field, const devmath_argument *source) {
    devmath_exchange *begun;
    OK(devmath_exchange_begin(ctx, plan, DEVMATH_COMBINE_ADD, &field, source, 1, &begun));
    const devmath_status status = devmath_exchange_end(&begun);
    CHECK(begun == NULL);
    return status;
}

int main(void) {
    int rank;
    devmath_context *ctx;
    devmath_plan *plan;
    void *memory;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    OK(devmath_context_create("host", &ctx));
    OK(devmath_set_comm(ctx, MPI_COMM_WORLD));
    OK(devmath_alloc(ctx, 8 * sizeof(double), "u", &memory));
    double *u = (double *)memory, total;

    /* Only the order of the ranks gives 1. */
    const double terms[] = {1e100, -1e100, 1};
    u[0] = terms[rank];
    OK(devmath_glsum_f64(ctx, u, 1, &total));
    CHECK(total == 1);
    devmath_script *script;
    devmath_pending *pending;
    devmath_number sum;
    const devmath_argument first = {DEVMATH_F64, u, 1};
    OK(devmath_script_create("const f64 *u", "sum(u)", &script));
    OK(devmath_script_start(ctx, script, &first, 1, 1, &pending));
    OK(devmath_wait(&pending, &sum, 1));
    CHECK(sum.re == 1);

    const int64_t id = 5, key = -rank;
    OK(devmath_gather_scatter_create(ctx, &id, &key, 1, &plan));
    OK(exchange(ctx, plan, first, NULL));
    CHECK(u[0] == 0);
    CHECK(exchange(ctx, plan, (devmath_argument){rank ? DEVMATH_F64 : 99, u, 1}, NULL) == (rank ? DEVMATH_ERROR_OTHER_RANK : DEVMATH_ERROR_INVALID_ARGUMENT));
    OK(devmath_release(plan));
    CHECK(devmath_gather_scatter_create(ctx, rank ? &id : NULL, NULL, 1, &plan) == (rank ? DEVMATH_ERROR_OTHER_RANK : DEVMATH_ERROR_INVALID_ARGUMENT));

    const devmath_decomposition even = {1, 0, {3}, {3}, NULL}, last = {1, 0, {3}, {3}, (const int64_t[]){0, 0, 3}};
    OK(devmath_halo_create(ctx, &even, (const int64_t[]){1}, (const int[]){1}, 0, &plan));
    u[1] = rank;
    OK(exchange(ctx, plan, (devmath_argument){DEVMATH_F64, u, 3}, NULL));
    CHECK(u[0] == (rank + 2) % 3 && u[2] == (rank + 1) % 3);
    OK(devmath_release(plan));

    int64_t start, extent;
    OK(devmath_decomposition_part(&last, rank, &start, &extent));
    OK(devmath_pencils_create(ctx, &last, &even, &plan));
    OK(exchange(ctx, plan, (devmath_argument){DEVMATH_F64, u + 4, extent}, &(devmath_argument){DEVMATH_F64, u + 1, 1}));
    CHECK(start == 0 && (rank < 2 || (u[4] == 0 && u[5] == 1 && u[6] == 2)));
    if (rank == 0) puts("the C exchanges pass");
    return MPI_Finalize();
}
