// A program with reductions, none of them exact. A block takes one subtree, and the last to end folds them if it can.

KERNEL(THREADS) NAME(const i64 first_block, const i64 len, const i32 aligned, GLOBAL char *totals RESULT_PARAMETERS,
                     const i32 teams, GLOBAL u32 *ended PROGRAM_PARAMETERS) {
    SHARED union { REDUCTIONS(STAGE) REDUCTIONS(FOLD_STAGE) } stage;
    PACKS(DECLARE_OPERAND) UNIFORM_LOADS(UNIFORM_LOAD)
    const i64 block = first_block + BLOCK;
    { SUBTREE(STEP) }
#ifdef DEVICE_FENCE
    if (len <= teams * CHUNK || len > teams * CHUNK * FAN * THREADS) return;
    RETURN_UNLESS_LAST
    FOLD_ALL(BLOCKS)
#endif
}
