// A program with reductions, none of them exact. A block takes one subtree.
//
// Where blocks can see each other's stores and there are at most FAN * THREADS, the one that ends last also folds all
// their totals. `ended` counts them, and is 0 between launches. Which block that is has no bearing on the tree.

#define FOLD_ALL(r, T, combine, identity, term) FOLD_TOTALS(r, T, combine, identity, FAN, totals, totals)

KERNEL(THREADS) NAME(const i64 first_block, const i64 len, const i32 aligned, GLOBAL char *totals RESULT_PARAMETERS,
                     const i32 teams, GLOBAL u32 *ended PROGRAM_PARAMETERS) {
    SHARED union { REDUCTIONS(STAGE) REDUCTIONS(FOLD_STAGE) } stage;
    PACKS(DECLARE_OPERAND) UNIFORM_LOADS(UNIFORM_LOAD)
    const i64 block = first_block + BLOCK;
    { SUBTREE(STEP) }
#ifdef DEVICE_FENCE
    SHARED bool is_last;
    if (len <= teams * CHUNK || len > teams * CHUNK * FAN * THREADS) return;
    const int count = BLOCKS, first = THREAD * FAN;
    if (THREAD == 0) {
        DEVICE_FENCE();
        is_last = ATOMIC_ADD(ended, 1u) == (u32)count - 1;
        DEVICE_FENCE();
    }
    BARRIER();
    if (!is_last) return;
    const bool is_root = true;
    REDUCTIONS(FOLD_ALL)
    if (THREAD == 0) *ended = 0;
#endif
}
