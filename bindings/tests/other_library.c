/* Stands for another library on the GPU of the backend `cuda`, with a stream of its own that copies single ints.
 * On the emulator its copies run only when something waits for them. */

#include <stdint.h>

#include "driver_calls.h"

static void *stream;
/* Pinned: what is written to the device, and what was read from it. */
static int *written, *seen;

/* devmath has started the driver. */
void other_open(void) {
    enum { NON_BLOCKING = 1 };
    void *context, *pinned;
    CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, 0);
    CALL("cuCtxPushCurrent_v2", (void *), context);
    CALL("cuStreamCreate", (void **, unsigned), &stream, NON_BLOCKING);
    CALL("cuMemHostAlloc", (void **, size_t, unsigned), &pinned, 2 * sizeof(int), 0);
    written = pinned;
    seen = written + 1;
}

void other_write(void *address, int value) {
    *written = value;
    CALL("cuMemcpyHtoDAsync_v2", (uintptr_t, void *, size_t, void *), (uintptr_t)address, written, sizeof(int), stream);
}

void other_read(void *address) {
    *seen = -1;
    CALL("cuMemcpyDtoHAsync_v2", (void *, uintptr_t, size_t, void *), seen, (uintptr_t)address, sizeof(int), stream);
}

void other_wait(void) { CALL("cuStreamSynchronize", (void *), stream); }

/* It does not wait. */
int other_seen(void) { return *seen; }
