// The parts of slices.cl. The engine defines SIDE_BY_SIDE as 0 or 1, and WIDTH as 1.

#define LANE_TOTAL(lane) \
    { \
        const int pack_gap = LANES, slot_gap = 1; \
        const bool wide = false; \
        IN_ORDER _Pragma("unroll 1") \
        for (i64 first = chunk_start + (lane); first < len; first += DEPTH * LANES) STEP \
    }

// Here `len` is where the chunk ends, and 0 for a thread that has none.
#define FIND_CHUNK(slice, chunk) \
    const i64 chunk_start = slice * slice_len + chunk * CHUNK; \
    const i64 len = unit < slices * chunks ? min_i64(chunk_start + CHUNK, (slice + 1) * slice_len) : 0;
#define LEAVE(T, total) ((GLOBAL T *)(totals_memory + totals_offset))[slice * chunks + chunk] = total;

#define BOTH_HALVES(gap, low) \
    IN_ORDER _Pragma("unroll 1") \
    for (int lane##gap = low; lane##gap <= low + gap && chunk_start + lane##gap < len; lane##gap += gap)
#define DECLARE_LEVELS(r, T, combine, identity, term) \
    T levels[5]; \
    UNROLLED for (int level = 0; level < 5; ++level) levels[level] = identity;
#define JOIN_LANE(r, T, combine, identity, term) levels[4] = combine(levels[4], lanes##r[0]);
#define JOIN_LEVEL(r, T, combine, identity, term) \
    levels[level - 1] = combine(levels[level - 1], levels[level]); \
    levels[level] = identity;
#define PASS_UP(from) { const int level = from; REDUCTIONS(JOIN_LEVEL) }
#define LEAVE_LEVEL(r, T, combine, identity, term) LEAVE(T, levels[0])

#define FOLD_TEAM(r, T, combine, identity, term) \
    stage.of##r[team][lane] = lanes##r[0]; \
    BARRIER(); \
    if (lane == 0 && len > 0) { \
        for (int gap = LANES / 2; gap > 0; gap /= 2) \
            for (int low = 0; low < gap; ++low) \
                stage.of##r[team][low] = combine(stage.of##r[team][low], stage.of##r[team][low + gap]); \
        LEAVE(T, stage.of##r[team][0]) \
    }

#define FOLD_SLICE(r, T, combine, identity, term) \
    GLOBAL T *const own = (GLOBAL T *)below + slice * chunks; \
    for (i64 gap = 1; gap < chunks; gap *= 2) \
        IN_ORDER for (i64 left = 0; left + gap < chunks; left += 2 * gap) own[left] = combine(own[left], own[left + gap]); \
    ((GLOBAL T *)(totals_memory + totals_offset))[slice] = own[0];
