/* A program written against devmath 0.1.0. It is compiled with that version's header. */
#include <stdio.h>

#include "transcript.h"

devmath_context *ctx;

static void contexts(void) {
    devmath_context *other, *again;
    devmath_device device;
    devmath_type dtype;
    int64_t bytes;

    OK(devmath_context_create(" Reference:0, host", &other));
    OK(devmath_context_device(other, &device));
    printf("%s:%d of %d, gpu %d, host memory %d, f64 %d, same bits %d\n", device.backend, device.index, device.count,
           device.is_gpu, device.is_host_memory, device.has_f64, device.same_bits);
    OK(devmath_release(other));
    STATUS(devmath_synchronize(other));
    STATUS(devmath_context_create("no-such-backend", &other));
    STATUS(devmath_context_create("host:9", &other));
    OK(devmath_context_shared("cpu", 3, &other));
    OK(devmath_context_shared("host", -1, &again));
    OK(devmath_type_named("double precision", &dtype, &bytes));
    printf("shared %d, type %d of %d bytes, has a version %d\n", other == again, dtype, (int)bytes, *devmath_version() != 0);
}

int main(void) {
    OK(devmath_context_create(NULL, &ctx));
    contexts();
    routines();
    programs();
    memory();
    OK(devmath_release(ctx));
    return 0;
}
