/* The reduction hooks, with two threads as ranks. */

#define _POSIX_C_SOURCE 200809L
#include <pthread.h>

#include "check.h"

static pthread_barrier_t barrier;
static int64_t *offered[2];

static void place(void *data, int *rank, int *size) { *rank = *(int *)data, *size = 2; }

static int add(void *data, int64_t *words, int count) {
    const int rank = *(int *)data;
    offered[rank] = words;
    pthread_barrier_wait(&barrier);
    for (int k = 0; k < count && rank == 0; k++) offered[1][k] = words[k] += offered[1][k];
    pthread_barrier_wait(&barrier);
    return 0;
}

static int fail(void *data, int64_t *words, int count) { return (void)data, (void)words, (void)count, 42; }

/* A sum that is made only when it is waited for, so that a start which waited would show. */
typedef struct {
    const int64_t *words;
    int64_t *totals;
    int count;
} postponed;
static int waits[2];

static int postpone(void *data, const int64_t *words, int64_t *totals, int count, void *request) {
    *(postponed *)request = (postponed){words, totals, count};
    return (void)data, 0;
}

static int catch_up(void *data, void *request) {
    const postponed *sum = request;
    waits[*(int *)data]++;
    return add(data, memcpy(sum->totals, sum->words, sum->count * sizeof *sum->words), sum->count);
}

static int fail_to_wait(void *data, void *request) { return (void)data, (void)request, 43; }

/* `x` holds three of the rank's number plus 1, and `script` sums it. */
static void start_on_rank(devmath_context *own, devmath_script *script, double *x, void *data) {
    const int rank = *(int *)data;
    const devmath_argument all = {DEVMATH_F64, x, 3}, one = {DEVMATH_F64, x, 1}, bad = {DEVMATH_F64, rank ? NULL : x, 3};
    devmath_pending *first, *second;
    devmath_number number;
    /* With two hooks, the sum is made at the start. */
    OK(devmath_script_start(own, script, &all, 1, 1, &first));
    OK(devmath_wait(&first, &number, 1));
    CHECK(number.re == 9);

    REFUSED(devmath_set_ranks_async(own, place, add, postpone, NULL, data), INVALID_ARGUMENT, "all four");
    OK(devmath_set_ranks_async(own, place, add, postpone, catch_up, data));
    OK(devmath_script_start(own, script, &all, 1, 1, &first));
    OK(devmath_script_start(own, script, &one, 1, 1, &second));
    CHECK(waits[rank] == 0);
    OK(devmath_wait(&second, &number, 1));
    CHECK(number.re == 3);
    OK(devmath_release(first));
    CHECK(waits[rank] == 2);

    /* Both ranks learn of a refusal when they wait. */
    OK(devmath_script_start(own, script, &bad, 1, 1, &first));
    CHECK(devmath_wait(&first, &number, 1) == (rank ? DEVMATH_ERROR_NOT_REGISTERED : DEVMATH_ERROR_OTHER_RANK));
    CHECK(strstr(devmath_error_message(), rank ? "argument 1" : "rank 1") && !first && number.re == 3);

    OK(devmath_set_ranks_async(own, place, add, postpone, fail_to_wait, data));
    OK(devmath_script_start(own, script, &all, 1, 1, &first));
    REFUSED(devmath_wait(&first, &number, 1), DEVICE, "the wait hook returned 43");
}

static void *run_rank(void *data) {
    const int rank = *(int *)data;
    const devmath_status refused = rank ? DEVMATH_ERROR_NOT_REGISTERED : DEVMATH_ERROR_OTHER_RANK;
    devmath_context *own;
    devmath_script *script;
    devmath_number number;
    double *x, total, totals[2];
    OK(devmath_context_create(rank ? "host" : NULL, &own));
    OK(devmath_set_ranks(own, place, add, data));
    OK(devmath_alloc(own, 24, NULL, (void **)&x));
    OK(devmath_cfill_f64(own, x, rank + 1, 3));
    OK(devmath_glsum_f64(own, x, 3, &total));
    CHECK(total == 9);
    OK(devmath_glmax_f64(own, rank ? NULL : x, rank ? 0 : 3, &total));
    CHECK(total == 1);
    OK(devmath_vlsc3_f64(own, x, x, x, 3, &total));
    CHECK(total == (rank ? 24 : 3));

    /* Neither rank may be left waiting, and each has its own message. */
    double *const bad = rank ? NULL : x;
    CHECK(devmath_glsum_f64(own, bad, 3, &total) == refused);
    CHECK(strstr(devmath_error_message(), rank ? "null" : "rank 1"));
    CHECK(devmath_glsc3_many_f64(own, x, (double *[]){x, bad}, x, 2, 3, totals) == refused);
    const devmath_array backwards = {rank ? NULL : x + 2, DEVMATH_F64, 1, {3}, {-1}};
    CHECK(devmath_routine_run(own, "glsum", &(devmath_argument){0, &backwards, DEVMATH_SECTION}, 1, &number, 1) == refused);
    OK(devmath_script_create("f64 *x", "sum(x)", &script));
    CHECK(devmath_script_run(own, script, &(devmath_argument){DEVMATH_F64, bad, 3}, 1, &number, 1, 1) == refused);
    OK(devmath_script_run(own, script, &(devmath_argument){DEVMATH_F64, x, 3}, 1, &number, 1, 1));
    CHECK(number.re == 9);
    start_on_rank(own, script, x, data);

    OK(devmath_set_ranks(own, place, fail, data));
    REFUSED(devmath_glsum_f64(own, x, 3, &total), DEVICE, "the sum hook returned 42");
    REFUSED(devmath_set_ranks(own, place, NULL, data), INVALID_ARGUMENT, "both or neither");
    OK(devmath_set_ranks(own, NULL, NULL, NULL));
    OK(devmath_glsum_f64(own, x, 3, &total));
    CHECK(total == 3 * (rank + 1));
    OK(devmath_release(script));
    OK(devmath_release(own));
    OK(devmath_free(x));
    return NULL;
}

void test_ranks(void) {
    pthread_t other;
    int ranks[] = {0, 1};
    CHECK(!pthread_barrier_init(&barrier, NULL, 2) && !pthread_create(&other, NULL, run_rank, ranks + 1));
    run_rank(ranks);
    CHECK(!pthread_join(other, NULL) && !pthread_barrier_destroy(&barrier));
}
