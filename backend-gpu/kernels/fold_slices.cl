// Folds the totals of each slice's chunks where they are. A thread takes one slice.
KERNEL(THREADS) NAME(const i64 first_block, const i64 slices, const i64 chunks, GLOBAL char *below, ARRAY_PARAMETER(totals)) {
    const i64 slice = (first_block + BLOCK) * THREADS + THREAD;
    if (slice < slices) { REDUCTIONS(FOLD_SLICE) }
}
