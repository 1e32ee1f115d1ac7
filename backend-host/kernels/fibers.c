// A kernel with BARRIER: each thread of a block is a fiber, and they take turns on one thread of the system.

#define SHARED static __thread

// How the running fiber gives up its turn.
typedef struct devmath_turn { void (*yield)(const struct devmath_turn *); } devmath_turn;
static __thread const devmath_turn *devmath_running;

FUNCTION void devmath_barrier(void) {
    const devmath_turn *const turn = devmath_running;
    const int x = devmath_x, y = devmath_y, z = devmath_z;
    turn->yield(turn);
    // The compiler sees every use of a SHARED array, and would not think that the call can change one.
    __asm__ volatile("" ::: "memory");
    devmath_running = turn;
    devmath_tell_helpers(x, y, z);
}
#define BARRIER() devmath_barrier()

#define DEVMATH_PARAMETERS \
    const i64 devmath_block, const int devmath_x, const int devmath_y, const int devmath_z, DEVMATH_EXTENTS
#define DEVMATH_PROLOGUE DEVMATH_FIND_BLOCK devmath_tell_helpers(devmath_x, devmath_y, devmath_z);

#define DEVMATH_KERNEL __attribute__((noinline)) static void devmath_kernel
DEVMATH_KERNEL(DEVMATH_PARAMETERS DEVMATH_DECLARED_ARGUMENTS());

DEVMATH_ENTRY_POINT void devmath_run_thread(const devmath_slot *slots, const i64 *extents, const i64 block,
                                            const u32 thread, const devmath_turn *turn) {
    // The stacks start at the same place in their pages, and would all meet in a few sets of the cache.
    char *const gap = __builtin_alloca(thread % 16 * 256 + 1);
    devmath_running = turn;
    devmath_kernel(block, thread % BLOCK_SIZE_X, thread / BLOCK_SIZE_X % BLOCK_SIZE_Y,
                   thread / (BLOCK_SIZE_X * BLOCK_SIZE_Y), DEVMATH_READ_EXTENTS(extents) DEVMATH_READ_ARGUMENTS(slots));
    __asm__ volatile("" ::"r"(gap));
}
