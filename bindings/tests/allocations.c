/* Counts this thread's allocations, by standing in for glibc's functions. */
#include <stddef.h>
#include <stdint.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

static __thread int64_t count;

int64_t allocations(void) { return count; }
void *malloc(size_t bytes) { return ++count, __libc_malloc(bytes); }
void *calloc(size_t number, size_t bytes) { return ++count, __libc_calloc(number, bytes); }
void *realloc(void *old, size_t bytes) { return ++count, __libc_realloc(old, bytes); }
