/* What the parts of the program share: its inputs, and how it prints bits and statuses. */
#include <stddef.h>

#include "devmath.h"

/* One whole chunk of a sum, and a ragged second. */
#define N 1100

extern devmath_context *ctx;

#define OK(call) require_ok((call), #call)
#define STATUS(call) show_status((call), #call)

void require_ok(devmath_status status, const char *call);
void show_status(devmath_status status, const char *call);

/* `count` elements that are never 0, and whose sizes vary so that any change of order or rounding shows. */
void *new_vector(devmath_type dtype, int seed, int count);
/* It repeats indices in no order, but too seldom for a product to overflow: the bits of a NaN are not defined. */
devmath_mask *new_mask(void);

int64_t size_of(devmath_type dtype);
unsigned long long host_digest(const void *data, size_t bytes);
unsigned long long device_digest(const void *address, size_t bytes);

void routines(void);
void programs(void);
void memory(void);
