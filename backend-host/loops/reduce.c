// A program with reductions, none of them exact. The positions are a subtree: see devmath_hal::tree.

#define DECLARE_UNPAIRED(r, T, combine, identity, term) T unpaired##r[64];
#define DECLARE_LANES(r, T, combine, identity, term) \
    T lanes##r[LANES] __attribute__((aligned(64))); \
    for (int lane = 0; lane < LANES; ++lane) lanes##r[lane] = identity;
#define ACCUMULATE(r, T, combine, identity, term) lanes##r[lane] = combine(lanes##r[lane], term);
#define HALVE(r, combine, half) \
    for (int lane = 0; lane < half; ++lane) lanes##r[lane] = combine(lanes##r[lane], lanes##r[lane + half]);
#define FOLD_LANES(r, T, combine, identity, term) \
    HALVE(r, combine, 16) HALVE(r, combine, 8) HALVE(r, combine, 4) HALVE(r, combine, 2) \
    unpaired##r[waiting] = combine(lanes##r[0], lanes##r[1]);
#define PAIR_UP(r, T, combine, identity, term) \
    unpaired##r[waiting - 1] = combine(unpaired##r[waiting - 1], unpaired##r[waiting]);
#define REPORT(r, T, combine, identity, term) *(T *)(totals + r) = unpaired##r[0];

LOOP(run, (const i64 first, const i64 end, slot *const totals), (first, end, totals)) {
    PROLOGUE REDUCTIONS(DECLARE_UNPAIRED)
    int waiting = 0;
    for (i64 start = first, chunks = 0; start < end; ++chunks, ++waiting) {
        REDUCTIONS(DECLARE_LANES)
        const i64 chunk_end = end - start < CHUNK ? end : start + CHUNK;
        for (; chunk_end - start >= LANES; start += LANES) {
            _Pragma("GCC unroll 8")
            for (int lane = 0; lane < LANES; ++lane) {
                const i64 position = start + lane;
                EVALUATE STORE REDUCTIONS(ACCUMULATE)
            }
        }
        for (int lane = 0; start < chunk_end; ++lane, ++start) {
            const i64 position = start;
            NO_VECTORS EVALUATE STORE REDUCTIONS(ACCUMULATE)
        }
        REDUCTIONS(FOLD_LANES)
        // A chunk completes a pair for each trailing one of its number, and the last chunk all that are left.
        for (i64 pairs = start < end ? chunks : -1; pairs & 1 && waiting > 0; pairs >>= 1, --waiting) {
            NO_VECTORS REDUCTIONS(PAIR_UP)
        }
    }
    REDUCTIONS(REPORT)
}
