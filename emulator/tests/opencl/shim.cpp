// Stands in front of the OpenCL loader, makes chosen calls fail, and counts the objects that are alive.
// A function that is not here is found in the loader itself, which this library links.

#include <dlfcn.h>
#include <stdint.h>

// Every argument is an integer or a pointer, so a word passes each on unchanged and no header is needed.
using Word = uintptr_t;

// `State` in shim.rs.
struct State {
    int64_t calls_left; // The call that takes this to 0 fails.
    const char *failed;
    int64_t live;
    int32_t status;
    bool is_lasting; // Every later call fails too.
    bool is_wait_owed; // A wait has failed, and none has worked since.
};

extern "C" {
State devmath_shim;
}

static State &state = devmath_shim;

static bool fails(const char *name) {
    if (--state.calls_left == 0) state.failed = name;
    return state.calls_left == 0 || (state.is_lasting && state.failed);
}

template <class... Words> static Word real(const char *name, Words... words) {
    static void *const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    return reinterpret_cast<Word (*)(Words...)>(dlsym(loader, name))(words...);
}

template <class... Words> static Word last(Words... words) {
    const Word all[] = {words...};
    return all[sizeof...(words) - 1];
}

template <class... Words> static int32_t plain(const char *name, Words... words) {
    return fails(name) ? state.status : real(name, words...);
}

// The last argument takes the status.
template <class... Words> static Word create(const char *name, Words... words) {
    if (fails(name)) return *reinterpret_cast<int32_t *>(last(words...)) = state.status, 0;
    const Word made = real(name, words...);
    state.live += made != 0;
    return made;
}

// The last argument takes an event.
template <class... Words> static int32_t enqueue(const char *name, Words... words) {
    const int32_t status = plain(name, words...);
    state.live += status == 0 && last(words...);
    return status;
}

// The object goes even if the call fails, since the caller can do no more about it.
static int32_t release(const char *name, Word object) {
    const int32_t status = real(name, object);
    state.live--;
    return fails(name) ? state.status : status;
}

// The wait is made even if it is to fail, so that a caller which gives up is reported and corrupts nothing.
template <class... Words> static int32_t wait(const char *name, Words... words) {
    const int32_t status = real(name, words...);
    state.is_wait_owed = fails(name);
    return state.is_wait_owed ? state.status : status;
}

#define EACH1(T) T a
#define EACH2(T) EACH1(T), T b
#define EACH3(T) EACH2(T), T c
#define EACH4(T) EACH3(T), T d
#define EACH5(T) EACH4(T), T e
#define EACH6(T) EACH5(T), T f
#define EACH7(T) EACH6(T), T g
#define EACH9(T) EACH7(T), T h, T i
#define EACH10(T) EACH9(T), T j
#define WRAP(kind, name, count) \
    extern "C" Word name(EACH##count(Word)) { return kind(#name, EACH##count()); }

WRAP(plain, clGetPlatformInfo, 5)
WRAP(plain, clGetDeviceInfo, 5)
WRAP(plain, clGetEventProfilingInfo, 5)
WRAP(plain, clBuildProgram, 6)
WRAP(plain, clSetKernelArg, 4)
WRAP(plain, clFlush, 1)
WRAP(create, clCreateContext, 6)
WRAP(create, clCreateCommandQueue, 4)
WRAP(create, clCreateBuffer, 5)
WRAP(create, clCreateProgramWithSource, 5)
WRAP(create, clCreateProgramWithBinary, 7)
WRAP(create, clCreateKernel, 3)
// Its event is counted in place of the address that it gives.
WRAP(create, clEnqueueMapBuffer, 10)
WRAP(enqueue, clEnqueueUnmapMemObject, 6)
WRAP(enqueue, clEnqueueNDRangeKernel, 9)
WRAP(enqueue, clEnqueueReadBuffer, 9)
WRAP(enqueue, clEnqueueWriteBuffer, 9)
WRAP(enqueue, clEnqueueCopyBuffer, 9)
WRAP(enqueue, clEnqueueMarkerWithWaitList, 4)
WRAP(enqueue, clEnqueueBarrierWithWaitList, 4)
WRAP(wait, clFinish, 1)
WRAP(wait, clWaitForEvents, 2)
WRAP(release, clReleaseContext, 1)
WRAP(release, clReleaseCommandQueue, 1)
WRAP(release, clReleaseMemObject, 1)
WRAP(release, clReleaseProgram, 1)
WRAP(release, clReleaseKernel, 1)
WRAP(release, clReleaseEvent, 1)
