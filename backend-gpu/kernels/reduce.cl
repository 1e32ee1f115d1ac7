// A program with reductions, none of them exact. A block takes one subtree.
KERNEL(THREADS) NAME(const i64 first_block, const i64 len, const i32 aligned, GLOBAL char *totals PROGRAM_PARAMETERS) {
    SHARED union { REDUCTIONS(STAGE) } stage;
    PACKS(DECLARE_OPERAND) UNIFORM_LOADS(UNIFORM_LOAD)
    const i64 block = first_block + BLOCK;
    SUBTREE(STEP)
}
