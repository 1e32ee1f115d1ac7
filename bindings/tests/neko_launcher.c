/* A launcher as Neko has them: it links to the module's variables, takes one for a CUDA stream, and knows nothing of devmath.
 * It calls the driver where Neko writes <<< >>>, since the emulator has no CUDA runtime. */
#include "driver_calls.h"

extern void *glb_cmd_queue, *aux_cmd_queue;

void *queue_seen_from_c(void) { return glb_cmd_queue; }

static void *compiled(void) {
    const char *source = "extern \"C\" __global__ void triple(double *a) { *a *= 3; }", *option = "--gpu-architecture=sm_90";
    void *nvrtc = dlopen(getenv("DEVMATH_NVRTC"), RTLD_NOW), *context, *program, *module, *kernel;
    size_t bytes;
    CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, 0);
    CALL("cuCtxPushCurrent_v2", (void *), context);
    CALL_IN(nvrtc, "nvrtcCreateProgram", (void **, const char *, const char *, int, void *, void *), &program, source, "t.cu", 0, NULL, NULL);
    CALL_IN(nvrtc, "nvrtcCompileProgram", (void *, int, const char **), program, 1, &option);
    CALL_IN(nvrtc, "nvrtcGetCUBINSize", (void *, size_t *), program, &bytes);
    char *image = malloc(bytes);
    CALL_IN(nvrtc, "nvrtcGetCUBIN", (void *, char *), program, image);
    CALL("cuModuleLoadData", (void **, void *), &module, image);
    CALL("cuModuleGetFunction", (void **, void *, const char *), &kernel, module, "triple");
    free(image);
    return kernel;
}

void launch_tripling(void *address, int is_aux) {
    static void *kernel;
    void *arguments[] = {&address};
    if (!kernel) kernel = compiled();
    CALL("cuLaunchKernel", (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **),
        kernel, 1, 1, 1, 1, 1, 1, 0, is_aux ? aux_cmd_queue : glb_cmd_queue, arguments, NULL);
}
