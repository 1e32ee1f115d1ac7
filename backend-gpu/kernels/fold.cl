// Folds `count` subtrees' totals, 4 * THREADS to a block.

#define FOLD_LEVEL(r, T, combine, identity, term) FOLD_TOTALS(r, T, combine, identity, 4, below, above)

KERNEL(THREADS) NAME(const i64 first_block, const i64 count, GLOBAL char *below, GLOBAL char *above RESULT_PARAMETERS) {
    SHARED union { REDUCTIONS(FOLD_STAGE) } stage;
    const i64 block = first_block + BLOCK;
    const i64 first = (block * THREADS + THREAD) * 4;
    const bool is_root = count <= 4 * THREADS;
    REDUCTIONS(FOLD_LEVEL)
}
