// A program with reductions, none of them exact. There are positions, and they are a subtree: see devmath_hal::tree.

#define DECLARE(r, T, combine, identity, term) T unpaired##r[64], strands##r[STRANDS][LANES] __attribute__((aligned(64)));
#define START(r, T, combine, identity, term) for (int lane = 0; lane < LANES; ++lane) strands##r[strand][lane] = identity;
#define TAKE_LANES(r, T, combine, identity, term) \
    T lanes##r[LANES] __attribute__((aligned(64))); \
    for (int lane = 0; lane < LANES; ++lane) lanes##r[lane] = strands##r[strand][lane];
#define KEEP_LANES(r, T, combine, identity, term) \
    for (int lane = 0; lane < LANES; ++lane) strands##r[strand][lane] = lanes##r[lane];
#define ACCUMULATE(r, T, combine, identity, term) lanes##r[lane] = combine(lanes##r[lane], term);
#define ACCUMULATE_KEPT(r, T, combine, identity, term) strands##r[strand][lane] = combine(strands##r[strand][lane], term);
#define HALVE(lanes, combine, half) \
    for (int lane = 0; lane < half; ++lane) lanes[lane] = combine(lanes[lane], lanes[lane + half]);
#define FOLD_LANES(r, T, combine, identity, term) \
    T *const kept##r = strands##r[strand]; \
    HALVE(kept##r, combine, 16) HALVE(kept##r, combine, 8) HALVE(kept##r, combine, 4) HALVE(kept##r, combine, 2) \
    unpaired##r[waiting] = combine(kept##r[0], kept##r[1]);
#define TAKE_EARLIER(r, T, combine, identity, term) unpaired##r[waiting - 1] = combine(unpaired##r[waiting - 1], unpaired##r[waiting]);
#define TAKE_LATER(r, T, combine, identity, term) unpaired##r[waiting - 1] = combine(unpaired##r[waiting], unpaired##r[waiting - 1]);
#define REPORT(r, T, combine, identity, term) *(T *)(totals + r) = unpaired##r[0];

LOOP(reduce, (const i64 first, const i64 end, const int traversal, slot *const totals), (first, end, traversal, totals)) {
    PROLOGUE REDUCTIONS(DECLARE)
    const i64 count = (end - first + CHUNK - 1) / CHUNK;
    // The parts are subtrees, which come from the last to the first. Any loop but a backward one is a single part.
    i64 part = 1;
    while (part * (traversal == BACKWARD ? BACKWARD_PARTS : 1) < count) part *= 2;
    i64 part_start = (count - 1) & -part, part_end = count;
    // So many totals wait for a partner, and the first of them are those of later parts.
    int waiting = 0, later = 0;
    for (i64 chunk = part_start; chunk < part_end;) {
        const i64 from = first + chunk * CHUNK;
        const int weaves = traversal == WOVEN && end - from >= STRANDS * CHUNK;
        const int strands = weaves ? STRANDS : 1, turn = weaves ? TURN : CHUNK;
        for (int strand = 0; strand < strands; ++strand) { NO_VECTORS REDUCTIONS(START) }
        for (int offset = 0; offset < CHUNK; offset += turn) {
            for (int strand = 0; strand < strands; ++strand) {
                i64 start = from + strand * CHUNK + offset;
                const i64 turn_end = end - start < turn ? end : start + turn;
                REDUCTIONS(TAKE_LANES)
                for (; turn_end - start >= LANES; start += LANES) {
                    _Pragma("GCC unroll 8")
                    for (int lane = 0; lane < LANES; ++lane) {
                        const i64 position = start + lane;
                        EVALUATE STORE REDUCTIONS(ACCUMULATE)
                    }
                }
                REDUCTIONS(KEEP_LANES)
                for (int lane = 0; start < turn_end; ++lane, ++start) {
                    const i64 position = start;
                    NO_VECTORS EVALUATE STORE REDUCTIONS(ACCUMULATE_KEPT)
                }
            }
        }
        for (int strand = 0; strand < strands; ++strand, ++waiting) {
            NO_VECTORS REDUCTIONS(FOLD_LANES)
            // A chunk completes a pair for each trailing one of its number, and a part's last all that are left of it. The part
            // then completes one for each trailing zero of its own number.
            const int ends_part = chunk + 1 == part_end;
            for (i64 pairs = ends_part ? -1 : chunk; pairs & 1 && waiting > later; pairs >>= 1, --waiting) {
                NO_VECTORS REDUCTIONS(TAKE_EARLIER)
            }
            for (i64 pairs = part; ends_part && !(part_start & pairs) && waiting > 0; pairs *= 2, --waiting) {
                NO_VECTORS REDUCTIONS(TAKE_LATER)
            }
            ++chunk;
        }
        if (chunk == part_end && part_start > 0) {
            later = waiting, part_end = part_start;
            chunk = part_start -= part;
        }
    }
    REDUCTIONS(REPORT)
}
