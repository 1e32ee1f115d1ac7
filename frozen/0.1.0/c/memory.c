/* Copies, streams, tables on the device, and the registry. */
#include <stdio.h>

#include "transcript.h"

static void copies(void) {
    float *src = new_vector(DEVMATH_F32, 1, N), *dst = new_vector(DEVMATH_F32, 2, N), host[6];
    const devmath_array face = {src + 40, DEVMATH_F32, 2, {2, 3}, {100, -7}}, packed = {host, DEVMATH_F32, 2, {3, 2}, {1, 3}};

    for (int order = DEVMATH_ROW_MAJOR; order <= DEVMATH_COLUMN_MAJOR; order++) {
        OK(devmath_transposed_copy(ctx, dst, src, DEVMATH_F32, order, 3, (int64_t[]){4, 11, 25}, (int[]){2, 0, 1},
                                   DEVMATH_DEVICE_TO_DEVICE));
        printf("transposed: %016llx\n", device_digest(dst, N * sizeof *dst));
    }
    OK(devmath_copy_array(ctx, &packed, &face, (int[]){1, 0}, DEVMATH_DEVICE_TO_HOST));
    printf("section: %016llx\n", host_digest(host, sizeof host));
}

static void streams_and_tables(void) {
    double *x = new_vector(DEVMATH_F64, 1, N);
    const int32_t entries[] = {5, 2, 5};
    void *table, *address, *native;
    devmath_context *side;
    devmath_event *event;
    devmath_mask *mask;

    OK(devmath_stream_create(ctx, &side));
    OK(devmath_native_stream(side, &native));
    OK(devmath_event_create(&event));
    OK(devmath_alloc(ctx, sizeof entries, NULL, &table));
    OK(devmath_memcpy(ctx, table, entries, sizeof entries, DEVMATH_HOST_TO_DEVICE));
    OK(devmath_note_written(table));
    OK(devmath_mask_at(side, table, 3, N, 0, &mask));
    OK(devmath_cadd_mask_f64(side, x, 0.1, mask));
    OK(devmath_event_record(side, event));
    OK(devmath_event_wait(ctx, event));
    OK(devmath_event_synchronize(event));
    OK(devmath_synchronize_all(ctx));
    OK(devmath_memcpy(ctx, table, &x, sizeof x, DEVMATH_HOST_TO_DEVICE));
    OK(devmath_addresses_at(ctx, table, 1, &address));
    printf("stream: %016llx, table %d\n", device_digest(x, N * sizeof *x), address == x);
    OK(devmath_release(side));
    OK(devmath_release(event));
}

static void registry(void) {
    static double foreign[4] = {1, 2, 3, 4};
    double *x, host[4], total;
    int64_t count[2], bytes[2];
    const char *report;
    devmath_context *cpu;
    devmath_allocation found;

    OK(devmath_context_create("host", &cpu));
    OK(devmath_allocated(NULL, count, bytes));
    OK(devmath_alloc(cpu, 80, "pressure", (void **)&x));
    OK(devmath_allocated(NULL, count + 1, bytes + 1));
    OK(devmath_find(x + 3, &found));
    OK(devmath_report(&report));
    printf("%s on %s: %d bytes, first %d; %d more of %d bytes\n", found.label, found.device, (int)found.bytes,
           found.first == x, (int)(count[1] - count[0]), (int)(bytes[1] - bytes[0]));
    STATUS(devmath_rzero_f64(cpu, x, 11));
    STATUS(devmath_rzero_f64(cpu, x, -1));
    STATUS(devmath_rzero_f64(cpu, NULL, 0));
    STATUS(devmath_add2_f64(cpu, x, x + 1, 9));
    STATUS(devmath_rzero_f64(ctx, x, 10));
    OK(devmath_free(x));
    STATUS(devmath_free(x));
    OK(devmath_trim(cpu));

    /* The program runs with DEVMATH_REGISTRY=error. */
    STATUS(devmath_memcpy(cpu, host, foreign, sizeof host, DEVMATH_DEVICE_TO_HOST));
    STATUS(devmath_set_policy("off"));
    STATUS(devmath_memcpy(cpu, host, foreign, sizeof host, DEVMATH_DEVICE_TO_HOST));
    STATUS(devmath_glsum_f64(cpu, foreign, 4, &total));
    OK(devmath_adopt(cpu, foreign, sizeof foreign));
    OK(devmath_glsum_f64(cpu, foreign, 4, &total));
    OK(devmath_free(foreign));
    printf("adopted: %a\n", total);
}

void memory(void) {
    copies();
    streams_and_tables();
    registry();
}
