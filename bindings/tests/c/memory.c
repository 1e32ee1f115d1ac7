/* The registry, copies, streams, and what is remembered of masks and tables. */

#include "check.h"

void test_memory(void) {
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", DEVMATH_VERSION_MAJOR, DEVMATH_VERSION_MINOR, DEVMATH_VERSION_PATCH);
    CHECK(!strcmp(version, devmath_version()));

    devmath_device device;
    devmath_allocation found;
    const char *report;
    int64_t live, bytes;
    void *block, *none = &block;
    OK(devmath_context_device(ctx, &device));
    CHECK(device.index < device.count && device.has_f64 && device.same_bits && *device.name);
    OK(devmath_alloc(ctx, 100, "say \"u\"", &block));
    CHECK(holds(block, (char[100]){0}, 100));
    OK(devmath_find((char *)block + 99, &found));
    CHECK(found.first == block && found.bytes == 100 && !strcmp(found.label, "say \"u\""));
    CHECK(!strncmp(found.device, device.backend, strlen(device.backend)));
    OK(devmath_allocated(found.device, &live, &bytes));
    CHECK(live == 1 && bytes == 100);
    OK(devmath_allocated(device.backend, &live, &bytes));
    CHECK(live == (device.index == 0));
    OK(devmath_allocated(" CPU ", &live, &bytes));
    CHECK(live == !strcmp(device.backend, "host"));
    REFUSED(devmath_allocated("hots", &live, &bytes), UNKNOWN_BACKEND, "hots");
    OK(devmath_report(&report));
    CHECK(strstr(report, "bytes=100 "));
    OK(devmath_free(block));
    OK(devmath_trim(ctx));
    OK(devmath_alloc(ctx, 0, NULL, &none));
    CHECK(none == NULL);
    OK(devmath_free(none));

    devmath_context *host, *same;
    double own[3] = {1, 2, 3};
    OK(devmath_context_shared(" CPU ", -1, &host));
    OK(devmath_context_shared("host", 5, &same));
    OK(devmath_release(same));
    CHECK(host == same);
    REFUSED(devmath_cmult_f64(host, own + 1, 10, 2), NOT_REGISTERED, "no live allocation");
    OK(devmath_adopt(host, own + 1, 16));
    REFUSED(devmath_adopt(host, own, 24), OVERLAP, "known memory");
    REFUSED(devmath_cmult_f64(host, own + 1, 10, 3), OUT_OF_RANGE, "adopted");
    OK(devmath_cmult_f64(host, own + 1, 10, 2));
    CHECK(own[0] == 1 && own[1] == 20 && own[2] == 30);

    double *here = uploaded((double[2]){0}, 16);
    OK(devmath_memcpy(ctx, here, own + 1, 16, DEVMATH_DEVICE_TO_DEVICE));
    CHECK(holds(here, own + 1, 16));
    REFUSED(devmath_add2_f64(ctx, here, own + 1, 2), WRONG_CONTEXT, "`b` belongs to another context");
    OK(devmath_free(own + 1));
    REFUSED(devmath_cmult_f64(host, own + 1, 10, 2), NOT_REGISTERED, "no live allocation");
    OK(devmath_free(here));
}

void test_copies(void) {
    int16_t cube[2][3][4], turned[4][2][3], back[2][3][4], face[3][2];
    for (int n = 0; n < 24; n++) cube[n / 12][n / 4 % 3][n % 4] = turned[n % 4][n / 12][n / 4 % 3] = (int16_t)n;
    int16_t *a = uploaded(cube, sizeof cube), *b = uploaded(cube, sizeof cube);
    const int64_t shape[] = {2, 3, 4}, turned_shape[] = {4, 2, 3}, reversed_shape[] = {3, 2, 4};
    const int last_first[] = {2, 0, 1}, first_last[] = {1, 2, 0};
    OK(devmath_transposed_copy(ctx, a, cube, DEVMATH_I16, DEVMATH_ROW_MAJOR, 3, shape, last_first, DEVMATH_HOST_TO_DEVICE));
    CHECK(holds(a, turned, sizeof turned));
    OK(devmath_transposed_copy(ctx, back, a, DEVMATH_I16, DEVMATH_ROW_MAJOR, 3, turned_shape, first_last,
                               DEVMATH_DEVICE_TO_HOST));
    SAME(back, cube);
    OK(devmath_rzero_i16(ctx, b, 24));
    OK(devmath_transposed_copy(ctx, b, a, DEVMATH_I16, DEVMATH_COLUMN_MAJOR, 3, reversed_shape, last_first,
                               DEVMATH_DEVICE_TO_DEVICE));
    CHECK(holds(b, cube, sizeof cube));

    /* The last face, with its second axis reversed, and transposed on the way. */
    const devmath_array section = {b + 11, DEVMATH_I16, 2, {2, 3}, {12, -4}}, packed = {face, DEVMATH_I16, 2, {3, 2}, {2, 1}};
    OK(devmath_copy_array(ctx, &packed, &section, (int[]){1, 0}, DEVMATH_DEVICE_TO_HOST));
    for (int n = 0; n < 6; n++) CHECK(face[n / 2][n % 2] == cube[n % 2][2 - n / 2][3]);

    OK(devmath_memcpy(ctx, b + 1, b, 6, DEVMATH_DEVICE_TO_DEVICE));
    CHECK(holds(b, (int16_t[]){0, 0, 1, 2, 4}, 10));
    OK(devmath_memcpy(ctx, NULL, NULL, 0, DEVMATH_DEVICE_TO_HOST));
    OK(devmath_free(a));
    OK(devmath_free(b));
}

void test_streams(void) {
    devmath_context *side;
    devmath_event *event;
    devmath_device device;
    void *native, *other;
    double *x = uploaded((double[]){1e100, 1, -1e100, 1e50, -1e50}, 40), total;
    OK(devmath_stream_create(ctx, &side));
    OK(devmath_event_create(&event));
    OK(devmath_event_synchronize(event));
    OK(devmath_event_wait(ctx, event));
    for (int k = 0; k < 100; k++) OK(devmath_cadd_f64(k % 3 ? side : ctx, x + 1, 1, 1));
    OK(devmath_event_record(side, event));
    OK(devmath_event_wait(ctx, event));
    OK(devmath_event_synchronize(event));
    OK(devmath_synchronize(side));
    OK(devmath_synchronize_all(ctx));
    OK(devmath_synchronize_device(side));

    OK(devmath_set_sums(ctx, DEVMATH_SUMS_EXACT));
    OK(devmath_glsum_f64(side, x, 5, &total));
    CHECK(total == 101);
    OK(devmath_set_sums(side, DEVMATH_SUMS_ORDERED));
    OK(devmath_glsum_f64(ctx, x, 5, &total));
    CHECK(total != 101);

    OK(devmath_context_device(side, &device));
    OK(devmath_native_stream(ctx, &native));
    OK(devmath_native_stream(side, &other));
    CHECK(device.is_host_memory || native != other);
    OK(devmath_release(side));
    OK(devmath_release(event));
    OK(devmath_free(x));
}

static double gathered(const void *indices, const double *from, double *to) {
    devmath_mask *mask;
    double first;
    OK(devmath_mask_at(ctx, indices, 1, 3, 0, &mask));
    OK(devmath_masked_gather_copy_f64(ctx, to, from, mask));
    OK(devmath_release(mask));
    OK(devmath_memcpy(ctx, &first, to, 8, DEVMATH_DEVICE_TO_HOST));
    return first;
}

/* Each mask of these indices has a table of 256 KiB or so, which the report lists as "mask". */
static void remembered_masks_stay_few(void) {
    enum { COUNT = 1 << 16 };
    int32_t *all = malloc(4 * COUNT);
    for (int k = 0; k < COUNT; k++) all[k] = k;
    void *indices = uploaded(all, 4 * COUNT);
    for (int asked = 1; asked <= 10; asked++) {
        devmath_mask *mask;
        const char *report;
        int kept = 0;
        OK(devmath_mask_at(ctx, indices, COUNT - asked, COUNT, 0, &mask));
        OK(devmath_release(mask));
        OK(devmath_report(&report));
        while ((report = strstr(report + 1, "\"mask\""))) kept++;
        CHECK(asked <= 4 ? kept == asked : 1 <= kept && kept <= 4);
    }
    OK(devmath_free(indices));
    free(all);
}

void test_remembered(void) {
    remembered_masks_stay_few();
    devmath_device device;
    devmath_mask *mask;
    double *from = uploaded((double[]){10, 20, 30}, 24), *to = uploaded((double[]){0}, 8);
    int32_t *indices = uploaded((int32_t[]){0, 0}, 8);
    CHECK(gathered(indices, from, to) == 10);
    OK(devmath_cadd_i32(ctx, indices, 1, 1));
    CHECK(gathered(indices, from, to) == 20);
    REFUSED(devmath_mask_at(ctx, indices, 1, 1, 0, &mask), OUT_OF_RANGE, "`indices[0]` is 1");

    /* Only on the CPU can a test write behind the library's back. */
    OK(devmath_context_device(ctx, &device));
    if (device.is_host_memory) {
        indices[0] = 2;
        OK(devmath_cadd_i32(ctx, indices + 1, 1, 1));
        CHECK(gathered(indices, from, to) == 20);
        OK(devmath_note_written(indices + 1));
        CHECK(gathered(indices, from, to) == 30);
    }

    void *table = uploaded((void *[]){from, to}, 16), *read[2];
    OK(devmath_addresses_at(ctx, table, 2, read));
    CHECK(read[0] == from && read[1] == to);
    OK(devmath_memcpy(ctx, table, (void *[]){to}, 8, DEVMATH_HOST_TO_DEVICE));
    OK(devmath_addresses_at(ctx, table, 2, read));
    CHECK(read[0] == to && read[1] == to);

    void *all[] = {from, to, indices, table};
    for (int k = 0; k < 4; k++) OK(devmath_free(all[k]));
    REFUSED(devmath_mask_at(ctx, indices, 1, 3, 0, &mask), NOT_REGISTERED, "freed");
    REFUSED(devmath_addresses_at(ctx, table, 2, read), NOT_REGISTERED, "freed");
    REFUSED(devmath_note_written(table), NOT_REGISTERED, "no live allocation");
}
