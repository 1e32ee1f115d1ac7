/* Calls NVIDIA's libraries, or the emulator's, without their headers. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Calls a function whose parameters have these types. */
#define CALL_IN(library, name, parameters, ...)                    \
    do {                                                           \
        int(*function) parameters;                                 \
        void *const symbol = dlsym(library, name);                 \
        memcpy(&function, &symbol, sizeof symbol);                 \
        if (!symbol || function(__VA_ARGS__)) {                    \
            fputs("the other library: " name " failed\n", stderr); \
            exit(1);                                               \
        }                                                          \
    } while (0)

#define CALL(...) CALL_IN(dlopen("libcuda.so.1", RTLD_NOW), __VA_ARGS__)
