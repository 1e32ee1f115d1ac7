/* A child of fork, while work is queued and another thread allocates. */

#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static pthread_mutex_t until_done = PTHREAD_MUTEX_INITIALIZER;

static void *allocate(void *busy) {
    while (pthread_mutex_trylock(&until_done)) {
        void *address;
        OK(devmath_alloc(busy, 8, "busy", &address));
        OK(devmath_free(address));
    }
    pthread_mutex_unlock(&until_done);
    return NULL;
}

static void in_child(double *x, int is_host_memory, double expected) {
    devmath_context *own;
    double total;
    /* A child that hangs is ended by the signal. */
    alarm(60);
    if (is_host_memory) {
        OK(devmath_glsum_f64(ctx, x, 2, &total));
        CHECK(total == expected);
    } else {
        REFUSED(devmath_glsum_f64(ctx, x, 2, &total), INVALID_ARGUMENT, "`fork`");
        REFUSED(devmath_context_create(NULL, &own), UNAVAILABLE, "`fork`");
    }
    OK(devmath_context_create("host", &own));
    OK(devmath_free(x));
    OK(devmath_release(ctx));
    exit(0);
}

static pthread_barrier_t meeting;

static void first_of_two(void *data, int *rank, int *size) { (void)data, *rank = 0, *size = 2; }

static int stall(void *data, int64_t *words, int count) {
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    return (void)data, (void)words, (void)count, 42;
}

static void *sum_slowly(void *busy) {
    void *x;
    double total;
    OK(devmath_alloc(busy, 8, "busy", &x));
    CHECK(devmath_glsum_f64(busy, x, 1, &total) == DEVMATH_ERROR_DEVICE);
    OK(devmath_free(x));
    return NULL;
}

/* The fork gives up waiting for another thread's call. The child is refused, but can tidy up. */
static void fork_during_a_call(devmath_context *busy, double *x) {
    pthread_t thread;
    int status = -1;
    OK(devmath_set_ranks(busy, first_of_two, stall, NULL));
    CHECK(!pthread_barrier_init(&meeting, NULL, 2) && !pthread_create(&thread, NULL, sum_slowly, busy));
    pthread_barrier_wait(&meeting);
    const pid_t child = fork();
    if (!child) {
        alarm(60);
        REFUSED(devmath_cadd_f64(ctx, x, 1, 2), INVALID_ARGUMENT, "in the middle of a call");
        OK(devmath_free(x));
        OK(devmath_release(busy));
        exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    pthread_barrier_wait(&meeting);
    CHECK(!pthread_join(thread, NULL));
}

void test_forking(void) {
    double *x = uploaded((double[]){0, 0}, 16);
    devmath_context *busy;
    devmath_device device;
    pthread_t thread;
    OK(devmath_context_device(ctx, &device));
    OK(devmath_context_create("host", &busy));
    pthread_mutex_lock(&until_done);
    CHECK(!pthread_create(&thread, NULL, allocate, busy));
    fflush(NULL);
    for (int round = 1; round <= 50; round++) {
        int status = -1;
        OK(devmath_cadd_f64(ctx, x, 1, 2));
        const pid_t child = fork();
        if (!child) in_child(x, device.is_host_memory, 2 * round);
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    pthread_mutex_unlock(&until_done);
    CHECK(!pthread_join(thread, NULL));
    fork_during_a_call(busy, x);
    OK(devmath_release(busy));
    OK(devmath_free(x));
}
