/* Every named routine in every type, each on fresh inputs. */
#include <complex.h>
#include <stdio.h>

#include "transcript.h"

#define VECTORS 9

static void *originals[VECTORS], *vectors[VECTORS];

static void start(devmath_type dtype) {
    for (int k = 0; k < VECTORS; k++) {
        originals[k] = new_vector(dtype, k, N);
        vectors[k] = new_vector(dtype, k, N);
    }
}

static void finish(void) {
    for (int k = 0; k < VECTORS; k++) {
        OK(devmath_free(originals[k]));
        OK(devmath_free(vectors[k]));
    }
}

/* No routine writes more than its first three vectors. */
static void show_and_restore(const char *name, int64_t bytes) {
    unsigned long long digests[3];
    for (int k = 0; k < 3; k++) {
        digests[k] = device_digest(vectors[k], bytes);
        OK(devmath_memcpy(ctx, vectors[k], originals[k], bytes, DEVMATH_DEVICE_TO_DEVICE));
    }
    printf("%s: %016llx\n", name, host_digest(digests, sizeof digests));
}

#define PASTE(name, suffix) devmath_##name##_##suffix
#define ROUTINE(name, suffix) PASTE(name, suffix)
#define QUOTE(text) #text
#define NAME(name, suffix) #name "_" QUOTE(suffix)

#define STORES(name, ...)                        \
    OK(ROUTINE(name, SUFFIX)(ctx, __VA_ARGS__)); \
    show_and_restore(NAME(name, SUFFIX), N * sizeof(T))

#define GIVES(result, name, ...)                                                          \
    OK(ROUTINE(name, SUFFIX)(ctx, __VA_ARGS__));                                          \
    printf("%s: %016llx", NAME(name, SUFFIX), host_digest(&result, sizeof result));       \
    OK(devmath_set_sums(ctx, DEVMATH_SUMS_EXACT));                                        \
    OK(ROUTINE(name, SUFFIX)(ctx, __VA_ARGS__));                                          \
    OK(devmath_set_sums(ctx, DEVMATH_SUMS_ORDERED));                                      \
    printf(", exact %016llx\n", host_digest(&result, sizeof result))

void routines(void) {
    devmath_mask *mask = new_mask();

#define T int8_t
#define SUM int64_t
#define SUFFIX i8
#define CODE DEVMATH_I8
#include "routines.inc"

#define T int16_t
#define SUM int64_t
#define SUFFIX i16
#define CODE DEVMATH_I16
#include "routines.inc"

#define T int32_t
#define SUM int64_t
#define SUFFIX i32
#define CODE DEVMATH_I32
#include "routines.inc"

#define T int64_t
#define SUM int64_t
#define SUFFIX i64
#define CODE DEVMATH_I64
#include "routines.inc"

#define T float
#define SUM float
#define SUFFIX f32
#define CODE DEVMATH_F32
#include "routines.inc"

#define T double
#define SUM double
#define SUFFIX f64
#define CODE DEVMATH_F64
#include "routines.inc"

#define T devmath_c32
#define SUM devmath_c32
#define SUFFIX c32
#define CODE DEVMATH_C32
#include "routines.inc"

#define T devmath_c64
#define SUM devmath_c64
#define SUFFIX c64
#define CODE DEVMATH_C64
#include "routines.inc"

    OK(devmath_release(mask));
}
