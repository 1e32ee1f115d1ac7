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
    OK(devmath_release(busy));
    OK(devmath_free(x));
}
