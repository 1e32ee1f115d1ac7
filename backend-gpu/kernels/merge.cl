// Adds up `count` sets of `row_count` rows. A block takes one row of DEPTH sets, and a thread one limb.
//
// The launch that leaves one set also normalises it, and rounds each row into its result.
KERNEL(THREADS) NAME(const i64 first_block, const i64 count, const i32 row_count, GLOBAL const i64 *below,
                     GLOBAL i64 *above, const u64 parts, const u64 narrow RESULT_PARAMETERS) {
    SHARED i64 merged[LIMBS];
    const int block = (int)(first_block + BLOCK), row = block % row_count, first = block / row_count * DEPTH;
    if (THREAD < LIMBS) {
        const int end = count - first < DEPTH ? (int)count : first + DEPTH;
        i64 limb = 0;
        IN_ORDER _Pragma("unroll 16")
        for (int set = first; set < end; ++set) limb += below[(set * row_count + row) * LIMBS + THREAD];
        merged[THREAD] = limb;
    }
    const bool finishes = count <= DEPTH && THREAD == 0;
    BARRIER();
    if (finishes) normalise_row(merged);
    BARRIER();
    if (THREAD < LIMBS) above[block * LIMBS + THREAD] = merged[THREAD];
    BARRIER();
    if (finishes) deliver_row(merged, row, parts, narrow, results + results_offset, results_gap);
}
