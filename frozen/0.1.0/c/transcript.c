#include "transcript.h"

#include <stdio.h>
#include <stdlib.h>

void require_ok(devmath_status status, const char *call) {
    if (status == DEVMATH_OK) return;
    fprintf(stderr, "%s gave %d: %s\n", call, status, devmath_error_message());
    exit(1);
}

void show_status(devmath_status status, const char *call) { printf("%s: %d\n", call, status); }

int64_t size_of(devmath_type dtype) {
    static const int64_t sizes[] = {0, 1, 2, 4, 8, 4, 8, 8, 16};
    return sizes[dtype];
}

void *new_vector(devmath_type dtype, int seed, int count) {
    const int64_t bytes = count * size_of(dtype);
    void *host = malloc(bytes), *device;
    for (int i = 0; i < (dtype >= DEVMATH_C32 ? 2 * count : count); i++) {
        const int odd = 2 * ((i * 7919 + seed * 104729) % 1009) - 1009;
        const double real = (odd | 1) / 194.0 * (1 << i % 7);
        switch (dtype) {
        case DEVMATH_I8: ((int8_t *)host)[i] = odd % 128; break;
        case DEVMATH_I16: ((int16_t *)host)[i] = odd; break;
        case DEVMATH_I32: ((int32_t *)host)[i] = odd * (1 << i % 20); break;
        case DEVMATH_I64: ((int64_t *)host)[i] = odd * ((int64_t)1 << i % 50); break;
        case DEVMATH_F32:
        case DEVMATH_C32: ((float *)host)[i] = (float)real; break;
        default: ((double *)host)[i] = real;
        }
    }
    OK(devmath_alloc(ctx, bytes, "vector", &device));
    OK(devmath_memcpy(ctx, device, host, bytes, DEVMATH_HOST_TO_DEVICE));
    free(host);
    return device;
}

devmath_mask *new_mask(void) {
    int32_t indices[N];
    devmath_mask *mask;
    for (int i = 0; i < N; i++) indices[i] = i * i % 1097 / 2 + 1;
    OK(devmath_mask_create(ctx, indices, DEVMATH_I32, N, N, 1, &mask));
    return mask;
}

/* FNV-1a */
unsigned long long host_digest(const void *data, size_t bytes) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < bytes; i++) hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    return hash;
}

unsigned long long device_digest(const void *address, size_t bytes) {
    void *host = malloc(bytes);
    OK(devmath_memcpy(ctx, host, address, bytes, DEVMATH_DEVICE_TO_HOST));
    const unsigned long long hash = host_digest(host, bytes);
    free(host);
    return hash;
}
