// What a user's kernel knows of its place. The engine defines BLOCK_SIZE_X, _Y and _Z and DEVMATH_RANK, and writes the
// kernel's head so that it starts with DEVMATH_PARAMETERS and its body with DEVMATH_PROLOGUE.
//
// The grid has one dimension on every backend, so its blocks are not bound by any vendor's limits in y and z. Each
// further axis costs a division, so the rank is a constant.

// Mesa gets an unsigned remainder by 1 wrong.
#define DEVMATH_REMAINDER(x, size) (size == 1 ? 0 : (int)((u32)(x) % size))
#define THREAD_X (BLOCK_SIZE_Y * BLOCK_SIZE_Z == 1 ? THREAD : DEVMATH_REMAINDER(THREAD, BLOCK_SIZE_X))
#define THREAD_Y DEVMATH_REMAINDER((u32)THREAD / BLOCK_SIZE_X, BLOCK_SIZE_Y)
#define THREAD_Z (BLOCK_SIZE_Z == 1 ? 0 : (int)((u32)THREAD / (BLOCK_SIZE_X * BLOCK_SIZE_Y)))
#define POINT_X (BLOCK_X * BLOCK_SIZE_X + THREAD_X)
#define POINT_Y (BLOCK_Y * BLOCK_SIZE_Y + THREAD_Y)
#define POINT_Z (BLOCK_Z * BLOCK_SIZE_Z + THREAD_Z)

#if DEVMATH_RANK == 1
#define DEVMATH_PARAMETERS const i64 devmath_first_block, const i64 EXTENT_X
#define DEVMATH_UNIT_EXTENTS const i64 EXTENT_Y = 1, EXTENT_Z = 1;
#elif DEVMATH_RANK == 2
#define DEVMATH_PARAMETERS const i64 devmath_first_block, const i64 EXTENT_X, const i64 EXTENT_Y
#define DEVMATH_UNIT_EXTENTS const i64 EXTENT_Z = 1;
#else
#define DEVMATH_PARAMETERS const i64 devmath_first_block, const i64 EXTENT_X, const i64 EXTENT_Y, const i64 EXTENT_Z
#define DEVMATH_UNIT_EXTENTS
#endif

FUNCTION i64 devmath_block(void) { return BLOCK; }

// A GPU divides 32-bit numbers several times faster than 64-bit ones.
FUNCTION i64 devmath_quotient(const i64 x, const i64 y) {
    return (x | y) >> 32 == 0 ? (i64)((u32)x / (u32)y) : x / y;
}

#define DEVMATH_PROLOGUE \
    DEVMATH_UNIT_EXTENTS \
    const i64 devmath_across = (EXTENT_X + BLOCK_SIZE_X - 1) / BLOCK_SIZE_X; \
    const i64 devmath_down = (EXTENT_Y + BLOCK_SIZE_Y - 1) / BLOCK_SIZE_Y; \
    const i64 devmath_number = devmath_first_block + devmath_block(); \
    const i64 devmath_strip = DEVMATH_RANK > 1 ? devmath_quotient(devmath_number, devmath_across) : 0; \
    const i64 BLOCK_X = devmath_number - devmath_strip * devmath_across; \
    const i64 BLOCK_Z = DEVMATH_RANK > 2 ? devmath_quotient(devmath_strip, devmath_down) : 0; \
    const i64 BLOCK_Y = devmath_strip - BLOCK_Z * devmath_down;

// The loop lets `continue` end a thread's phase, as it does on a CPU.
#define DEVMATH_PHASE { do
#define DEVMATH_PHASE_AFTER_READ { BARRIER(); do
#define DEVMATH_PHASE_END while (0); BARRIER(); }
#define DEVMATH_PER_THREAD
#define DEVMATH_OF_THREAD
#define DEVMATH_BOUND(name, value) name
