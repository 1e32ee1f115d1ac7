// The dialect of users' kernels on a CPU. One of points.c, phases.c and fibers.c follows, and then the user's source,
// whose kernel is the function devmath_kernel.

// C lets these pass, and CUDA does not.
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wimplicit-int"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic error "-Wvla"
#ifdef __clang__
#pragma GCC diagnostic error "-Wframe-larger-than"
#endif

// With -fno-trapping-math, gcc 12 takes (f64)(i64)x for trunc(x), which keeps the sign of a zero. The assembler then
// refuses the instructions for that, and the kernel is compiled again without the option.
#if defined(__NO_TRAPPING_MATH__) && defined(__x86_64__) && !defined(__clang__)
__asm__(".irp operation, vround, vrndscale\n.irp form, ss, sd, ps, pd\n.macro \\operation\\form operands:vararg\n"
        ".error \"the compiler may have changed a conversion\"\n.endm\n.endr\n.endr");
#endif

#define GLOBAL
#define IN_SHARED
#define CONSTANT static const
#define IN_ORDER
#define true 1
#define false 0
typedef __SIZE_TYPE__ size_t;

#define DEVMATH_ENTRY_POINT __attribute__((visibility("default")))

// One argument: a value, or an array's address.
typedef struct __attribute__((aligned(16))) { char bytes[16]; } devmath_slot;

// The thread's place in its block. The kernel and each phase have variables that hide these, which are for helpers.
static __thread int devmath_x, devmath_y, devmath_z;
#define THREAD_X (0 + devmath_x)
#define THREAD_Y (0 + devmath_y)
#define THREAD_Z (0 + devmath_z)
#define THREAD (devmath_x + BLOCK_SIZE_X * (devmath_y + BLOCK_SIZE_Y * devmath_z))

FUNCTION void devmath_tell_helpers(const int x, const int y, const int z) {
    if (DEVMATH_HELPERS_ASK) devmath_x = x, devmath_y = y, devmath_z = z;
}

#if DEVMATH_BACKWARD
#define DEVMATH_FOR(T, name, first, end) for (T name = (end) - 1; name >= (first); --name)
#else
#define DEVMATH_FOR(T, name, first, end) for (T name = (first); name < (end); ++name)
#endif

// No thread touches what another writes, so the loop over x may be vectorised whatever the compiler can prove.
#if DEVMATH_APART
#define DEVMATH_RESTRICT __restrict__
#else
#define DEVMATH_RESTRICT
#endif
#if !DEVMATH_APART || DEVMATH_HELPERS_ASK || DEVMATH_BACKWARD
#define DEVMATH_SIDE_BY_SIDE
#elif defined(__clang__)
#define DEVMATH_SIDE_BY_SIDE _Pragma("clang loop vectorize(assume_safety)")
#else
#define DEVMATH_SIDE_BY_SIDE _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

#define DEVMATH_PHASE \
    { DEVMATH_FOR(int, devmath_z, 0, BLOCK_SIZE_Z) DEVMATH_FOR(int, devmath_y, 0, BLOCK_SIZE_Y) \
      DEVMATH_SIDE_BY_SIDE DEVMATH_FOR(int, devmath_x, 0, BLOCK_SIZE_X) { \
          devmath_tell_helpers(devmath_x, devmath_y, devmath_z); do
#define DEVMATH_PHASE_AFTER_READ DEVMATH_PHASE
#define DEVMATH_PHASE_END while (0); } }
#define DEVMATH_PER_THREAD [BLOCK_SIZE_Z][BLOCK_SIZE_Y][BLOCK_SIZE_X]
#define DEVMATH_OF_THREAD [devmath_z][devmath_y][devmath_x]
#define DEVMATH_BOUND(name, value) value

#define DEVMATH_EXTENTS const i64 EXTENT_X, const i64 EXTENT_Y, const i64 EXTENT_Z
#define DEVMATH_READ_EXTENTS(extents) extents[0], DEVMATH_RANK > 1 ? extents[1] : 1, DEVMATH_RANK > 2 ? extents[2] : 1

// Where blocks matter, they are numbered with x fastest.
#define DEVMATH_FIND_BLOCK \
    const i64 devmath_across = (EXTENT_X + BLOCK_SIZE_X - 1) / BLOCK_SIZE_X; \
    const i64 devmath_down = (EXTENT_Y + BLOCK_SIZE_Y - 1) / BLOCK_SIZE_Y; \
    const i64 devmath_strip = DEVMATH_RANK > 1 ? devmath_block / devmath_across : 0; \
    const i64 BLOCK_X = devmath_block - devmath_strip * devmath_across; \
    const i64 BLOCK_Z = DEVMATH_RANK > 2 ? devmath_strip / devmath_down : 0; \
    const i64 BLOCK_Y = devmath_strip - BLOCK_Z * devmath_down;
#define POINT_X (BLOCK_X * BLOCK_SIZE_X + devmath_x)
#define POINT_Y (BLOCK_Y * BLOCK_SIZE_Y + devmath_y)
#define POINT_Z (BLOCK_Z * BLOCK_SIZE_Z + devmath_z)
