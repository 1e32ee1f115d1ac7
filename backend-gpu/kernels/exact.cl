// A program with exact sums, and perhaps other reductions. A block takes `run` subtrees, so that there are few rows to
// merge whatever the length, and leaves each subtree's totals.
//
// Where blocks can see each other's stores, they add their rows to one set, which follows `ended` and is 0 between launches
// too. The last to end leaves it normalised in `rows`, and rounds it. Elsewhere each leaves a set there for merge.cl.

// More rows than this would not fit in registers anyway, and unrolled they take a minute to compile.
#if ROW_COUNT <= 16
#define EACH_ROW UNROLLED for (int row = 0; row < ROW_COUNT; ++row)
#else
#define EACH_ROW IN_ORDER _Pragma("unroll 1") for (int row = 0; row < ROW_COUNT; ++row)
#endif

KERNEL(THREADS) NAME(const i64 first_block, const i64 len, const i32 aligned, GLOBAL char *totals RESULT_PARAMETERS,
                     const i32 teams, GLOBAL u32 *ended, const i64 subtrees, const i64 run,
                     GLOBAL i64 *rows PROGRAM_PARAMETERS) {
    enum { AT_ONCE = ROW_COUNT < 8 ? ROW_COUNT : 8 };
    SHARED union { i64 rows[AT_ONCE][LIMBS]; REDUCTIONS(STAGE) REDUCTIONS(FOLD_STAGE) } stage;
    SHARED u32 words[ROW_COUNT][LIMBS];
    PACKS(DECLARE_OPERAND) UNIFORM_LOADS(UNIFORM_LOAD)
#ifdef DEVICE_FENCE
    // These wait in shared memory, since a math function's constants leave AMD's scalar registers no room for them.
    SHARED struct { u32 *ended; i64 *rows; char *results; i64 gap; } later;
    if (THREAD == 0) later = {ended, rows, results + results_offset, results_gap};
#endif
    if (THREAD < LIMBS) {
        EACH_ROW words[row][THREAD] = EMPTY_WORD(THREAD);
    }
    BARRIER();

    expansion sums[ROW_COUNT];
    EACH_ROW sums[row].high = sums[row].low = f64_from_bits(SIGN_BIT);
    const i64 start = (first_block + BLOCK) * run;
    const i64 end = subtrees - start < run ? subtrees : start + run;
    i64 block = start;
    IN_ORDER _Pragma("unroll 1")
    for (; block < end; ++block) { SUBTREE(EXACT_STEP) }
    EACH_ROW spill_all(sums[row], words[row]);
    BARRIER();

#define OWN_LIMB ((i64)words[row][THREAD] - (i64)EMPTY_WORD(THREAD))
#ifdef DEVICE_FENCE
    ended = later.ended, rows = later.rows;
    u64 *const common = (u64 *)ended + 1;
    if (THREAD < LIMBS) {
        EACH_ROW if (OWN_LIMB != 0) ATOMIC_ADD(common + row * LIMBS + THREAD, (u64)OWN_LIMB);
        DEVICE_FENCE();
    }
    BARRIER();
    RETURN_UNLESS_LAST
    if (subtrees > 1 && subtrees <= FAN * THREADS) FOLD_ALL((int)subtrees)
    _Pragma("unroll 1")
    for (int top = 0; top < ROW_COUNT; top += AT_ONCE) {
        const int height = ROW_COUNT - top < AT_ONCE ? ROW_COUNT - top : AT_ONCE, place = top * LIMBS + THREAD;
        for (int row = 0; row < height && THREAD < LIMBS; ++row) {
            stage.rows[row][THREAD] = (i64)common[place + row * LIMBS];
            common[place + row * LIMBS] = 0;
        }
        BARRIER();
        if (THREAD < height) normalise_row(stage.rows[THREAD]);
        BARRIER();
        for (int row = 0; row < height && THREAD < LIMBS; ++row) rows[place + row * LIMBS] = stage.rows[row][THREAD];
        BARRIER();
        if (THREAD < height) deliver_row(stage.rows[THREAD], top + THREAD, ROW_PARTS, NARROW_ROWS, later.results, later.gap);
        BARRIER();
    }
#else
    if (THREAD < LIMBS) {
        GLOBAL i64 *const own = rows + (first_block + BLOCK) * ROW_COUNT * LIMBS + THREAD;
        EACH_ROW own[row * LIMBS] = OWN_LIMB;
    }
#endif
}

#undef OWN_LIMB
#undef EACH_ROW
