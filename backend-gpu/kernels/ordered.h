// Reductions along the tree. A team of threads takes one chunk, each thread owning WIDTH of its lanes,
// and the chunks of a block's first `teams` teams are one subtree.
// Nothing here depends on the width of a warp.

#define TEAM (LANES / WIDTH)
#define TEAMS (THREADS / TEAM)

#define DECLARE_LANES(r, T, combine, identity, term) \
    T lanes##r[WIDTH]; \
    UNROLLED for (int slot = 0; slot < WIDTH; ++slot) lanes##r[slot] = identity;

// One more than LANES puts the chunks' first lanes in different banks.
#define STAGE(r, T, combine, identity, term) T of##r[TEAMS][LANES + 1];

#define FOLD_BLOCK(r, T, combine, identity, term) \
    UNROLLED for (int slot = 0; slot < WIDTH; ++slot) stage.of##r[team][lane + slot * slot_gap] = lanes##r[slot]; \
    BARRIER(); \
    if (THREAD < TEAMS) { \
        for (int gap = LANES / 2; gap > 0; gap /= 2) \
            for (int low = 0; low < gap; ++low) \
                stage.of##r[THREAD][low] = combine(stage.of##r[THREAD][low], stage.of##r[THREAD][low + gap]); \
    } \
    BARRIER(); \
    if (THREAD == 0) { \
        for (int gap = 1; gap < TEAMS; gap *= 2) \
            for (int left = 0; left < TEAMS; left += 2 * gap) \
                stage.of##r[left][0] = combine(stage.of##r[left][0], stage.of##r[left + gap][0]); \
        LEAVE_TOTAL(T, totals, r, stage.of##r[0][0]) \
    } \
    BARRIER();

// Runs subtree number `block`, with `step` for each of a thread's steps, and leaves its totals.
#define SUBTREE(step) \
    const int team = THREAD / TEAM; \
    const i64 chunk_start = team < teams ? (block * teams + team) * CHUNK : len; \
    const bool is_root = len <= teams * CHUNK; \
    const bool wide = RANK == 0 && aligned && len - chunk_start >= CHUNK; \
    const int lane = THREAD % TEAM * (wide ? WIDTH : 1); \
    const int pack_gap = LANES, slot_gap = wide ? 1 : TEAM; \
    REDUCTIONS(DECLARE_LANES) \
    const i64 chunk_end = len - chunk_start < CHUNK ? len : chunk_start + CHUNK; \
    IN_ORDER _Pragma("unroll 1") \
    for (i64 first = chunk_start + lane; first < chunk_end; first += DEPTH * LANES) step \
    REDUCTIONS(FOLD_BLOCK)

#define FOLD_STAGE(r, T, combine, identity, term) T folded##r[THREADS];

// Folds some of `count` subtrees' totals pairwise. A thread starts with the `fan` from `first` on. A missing one counts
// as the identity, which is the same as moving its partner up a level.
#define FOLD_TOTALS(r, T, combine, identity, fan, below, above) \
    { \
        T own[fan]; \
        UNROLLED for (int k = 0; k < fan; ++k) { \
            own[k] = identity; \
            if (first + k < count) own[k] = TOTAL(T, below, first + k, r); \
        } \
        UNROLLED for (int k = 0; k < fan; k += 4) own[k] = combine(combine(own[k], own[k + 1]), combine(own[k + 2], own[k + 3])); \
        if (fan == 8) own[0] = combine(own[0], own[fan - 4]); \
        stage.folded##r[THREAD] = own[0]; \
    } \
    BARRIER(); \
    _Pragma("unroll 1") \
    for (int gap = 1; gap < THREADS; gap *= 2) { \
        if ((THREAD & (2 * gap - 1)) == 0) stage.folded##r[THREAD] = combine(stage.folded##r[THREAD], stage.folded##r[THREAD + gap]); \
        BARRIER(); \
    } \
    if (THREAD == 0) { LEAVE_TOTAL(T, above, r, stage.folded##r[0]) } \
    BARRIER();

// Where blocks can see each other's stores, the one that ends last finishes their work. `ended` counts them, and is 0
// between launches. Which block that is has no bearing on a result.
#define RETURN_UNLESS_LAST \
    SHARED bool is_last; \
    if (THREAD == 0) { \
        DEVICE_FENCE(); \
        is_last = ATOMIC_ADD(ended, 1u) == (u32)BLOCKS - 1; \
        DEVICE_FENCE(); \
        if (is_last) *ended = 0; \
    } \
    BARRIER(); \
    if (!is_last) return;

// Folds up to FAN * THREADS subtrees' totals into the results.
#define FOLD_ONE(r, T, combine, identity, term) FOLD_TOTALS(r, T, combine, identity, FAN, totals, totals)
#define FOLD_ALL(subtrees) \
    { \
        const int count = subtrees, first = THREAD * FAN; \
        const bool is_root = true; \
        REDUCTIONS(FOLD_ONE) \
    }
