// Makes CUDA C++ compile as ordinary C++, and sends what a kernel does to the emulator.

struct uint3 { unsigned x, y, z; };

#define UNCHECKED __attribute__((no_sanitize("thread", "undefined")))
#define EXPORTED __attribute__((visibility("default")))

// The linker's names for the ends of .bss, where only __shared__ variables lie.
extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];

namespace emulator {

using Size = __SIZE_TYPE__;
using Bits = unsigned long long;

// link.rs has the same definitions.
enum class Trap : int { misaligned, out_of_bounds, division };
struct Link {
    const char *shared_start, *shared_end;
    uint3 thread, block, block_size, grid_size;
    unsigned warp_width;
    const void *launch;
    void (*access)(const void *launch, Size address, Size bytes, bool is_write);
    void (*barrier)(const void *launch, unsigned site);
    Bits (*shuffle_down)(const void *launch, unsigned site, Bits value, unsigned distance);
    void (*trap)(const void *launch, Trap trap, unsigned line);
};
struct Parameter { unsigned bytes; bool is_pointer; };
struct Kernel {
    void (*call)(void (*function)(), void *const *arguments);
    const Parameter *parameters;
    unsigned parameter_count, thread_bound;
};

extern "C" { EXPORTED Link emulator_link = {__bss_start, _end}; }

// Each of these is the same for the whole life of a thread.
#define CONSTANT(T, name) UNCHECKED __attribute__((const, noinline)) static T name() { return emulator_link.name; }
CONSTANT(uint3, thread) CONSTANT(uint3, block) CONSTANT(uint3, block_size) CONSTANT(uint3, grid_size)
CONSTANT(int, warp_width)
#undef CONSTANT

UNCHECKED __attribute__((noinline)) static void barrier(unsigned site) {
    emulator_link.barrier(emulator_link.launch, site);
}

template <class T> UNCHECKED static T shuffle_down(unsigned site, T value, unsigned distance) {
    union { Bits bits; T value; } pun = {0};
    static_assert(sizeof pun == sizeof(Bits), "a shuffle moves at most 8 bytes");
    pun.value = value;
    pun.bits = emulator_link.shuffle_down(emulator_link.launch, site, pun.bits, distance);
    return pun.value;
}

// Threads take turns, so any update is atomic. It is checked as a read: that may meet other atomics
// between two barriers, but not a plain write.
template <class T> struct Exactly { using Type = T; };
#define ATOMIC(name, after, ...) \
    template <class T> UNCHECKED __attribute__((noinline)) \
    static T name(T *word, __VA_ARGS__ __VA_OPT__(,) typename Exactly<T>::Type value) { \
        emulator_link.access(emulator_link.launch, (Size)word, sizeof *word, false); \
        const T before = *word; \
        *word = after; \
        return before; \
    }
ATOMIC(atomic_add, (T)((Bits)before + (Bits)value)) ATOMIC(atomic_or, before | value)
ATOMIC(atomic_min, value < before ? value : before) ATOMIC(atomic_max, value > before ? value : before)
ATOMIC(atomic_cas, before == expected ? value : before, T expected)
#undef ATOMIC

template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T *> = true;

// A kernel's own signature says how to copy and unpack its arguments.
template <class Function, unsigned... I> struct Signature;
template <class... P, unsigned... I> struct Signature<void(P...), I...> {
    static constexpr Parameter parameters[] = {{sizeof(P), is_pointer<P>}..., {}};
    UNCHECKED static void call(void (*function)(), void *const *arguments) {
        ((void (*)(P...))function)(*(P *)arguments[I]...);
    }
};
template <class... P> constexpr Kernel describe(void (*)(P...), unsigned thread_bound = ~0u, unsigned = 0) {
    using Unpacked = Signature<void(P...), __integer_pack((unsigned)sizeof...(P))...>;
    return {Unpacked::call, Unpacked::parameters, sizeof...(P), thread_bound};
}

// g++ calls these from the code that -fsanitize instruments. Its own libraries are not linked.
#define HOOK extern "C" UNCHECKED __attribute__((used)) void
#define ACCESS(name, size, is_write, ...) \
    HOOK __tsan_##name(void *address __VA_ARGS__) { \
        emulator_link.access(emulator_link.launch, (Size)address, size, is_write); \
    }
#define ACCESSES(size) ACCESS(read##size, size, false) ACCESS(write##size, size, true)
ACCESSES(1) ACCESSES(2) ACCESSES(4) ACCESSES(8) ACCESSES(16)
ACCESS(read_range, bytes, false, , Size bytes) ACCESS(write_range, bytes, true, , Size bytes)
HOOK __tsan_init() {}

struct SourceLocation { const char *file; unsigned line; };
#define TRAP(name, kind, ...) \
    HOOK __ubsan_handle_##name##_abort(void *where, __VA_ARGS__) { \
        emulator_link.trap(emulator_link.launch, Trap::kind, ((SourceLocation *)where)->line); \
        __builtin_trap(); \
    }
TRAP(type_mismatch_v1, misaligned, void *)
TRAP(out_of_bounds, out_of_bounds, void *)
TRAP(divrem_overflow, division, void *, void *)
#undef HOOK
#undef ACCESS
#undef ACCESSES
#undef TRAP

}  // namespace emulator

#undef UNCHECKED
#undef EXPORTED

// The first pass leaves these two in the text, to find the kernels by.
#ifndef EMULATOR_FINDING_KERNELS
#define __global__ __attribute__((visibility("default")))
#define __launch_bounds__(...)
#endif
#define EMULATOR_EXPORT(name, ...) \
    extern "C" __global__ constexpr ::emulator::Kernel emulator_kernel_##name = \
        ::emulator::describe(name __VA_OPT__(,) __VA_ARGS__);

#define __device__
#define __host__
#define __forceinline__ inline
#define __shared__ static

#define threadIdx (::emulator::thread())
#define blockIdx (::emulator::block())
#define blockDim (::emulator::block_size())
#define gridDim (::emulator::grid_size())
#define warpSize (::emulator::warp_width())
#define __syncthreads() ::emulator::barrier(__COUNTER__)
// Blocks run one after another.
#define __threadfence() ((void)0)
#define atomicAdd ::emulator::atomic_add
#define atomicOr ::emulator::atomic_or
#define atomicMin ::emulator::atomic_min
#define atomicMax ::emulator::atomic_max
#define atomicCAS ::emulator::atomic_cas

// Each vendor has only its own spelling, and every lane of the warp must take part.
#ifdef __CUDACC_RTC__
#define __shfl_down_sync(mask, value, distance) \
    ({ \
        static_assert((mask) == ~0u, "only whole warps are emulated"); \
        ::emulator::shuffle_down(__COUNTER__, value, distance); \
    })
#endif
#ifdef __HIPCC_RTC__
#define __shfl_down(value, distance) ::emulator::shuffle_down(__COUNTER__, value, distance)
#endif

#define fabsf __builtin_fabsf
#define fabs __builtin_fabs
#define sqrtf __builtin_sqrtf
#define sqrt __builtin_sqrt

// No math library is linked, so these must be instructions.
#ifdef __x86_64__
#pragma GCC push_options
#pragma GCC target("fma")
#endif
__attribute__((unused)) static float __fmaf_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
__attribute__((unused)) static double __fma_rn(double a, double b, double c) { return __builtin_fma(a, b, c); }
#ifdef __x86_64__
#pragma GCC pop_options
#endif
