// A program with exact sums, and perhaps other reductions. A block takes `run` subtrees, so that there are
// few rows to merge whatever the length. It leaves each subtree's totals, and its own rows.

// More rows than this would not fit in registers anyway, and unrolled they take a minute to compile.
#if ROW_COUNT <= 16
#define EACH_ROW UNROLLED for (int row = 0; row < ROW_COUNT; ++row)
#else
#define EACH_ROW IN_ORDER _Pragma("unroll 1") for (int row = 0; row < ROW_COUNT; ++row)
#endif

KERNEL(THREADS) NAME(const i64 first_block, const i64 len, const i32 aligned, GLOBAL char *totals RESULT_PARAMETERS,
                     const i64 run, GLOBAL i64 *rows PROGRAM_PARAMETERS) {
    SHARED union { i64 unused; REDUCTIONS(STAGE) } stage;
    SHARED u32 words[ROW_COUNT][LIMBS];
    PACKS(DECLARE_OPERAND) UNIFORM_LOADS(UNIFORM_LOAD)
    if (THREAD < LIMBS) {
        EACH_ROW words[row][THREAD] = EMPTY_WORD(THREAD);
    }
    BARRIER();

    const int teams = TEAMS;
    expansion sums[ROW_COUNT];
    EACH_ROW sums[row].high = sums[row].low = f64_from_bits(SIGN_BIT);
    const i64 start = (first_block + BLOCK) * run, subtrees = (len - 1) / (TEAMS * CHUNK) + 1;
    const i64 end = subtrees - start < run ? subtrees : start + run;
    IN_ORDER _Pragma("unroll 1")
    for (i64 block = start; block < end; ++block) { SUBTREE(EXACT_STEP) }
    EACH_ROW spill_all(sums[row], words[row]);
    BARRIER();

    if (THREAD < LIMBS) {
        GLOBAL i64 *const own = rows + (first_block + BLOCK) * ROW_COUNT * LIMBS + THREAD;
        EACH_ROW own[row * LIMBS] = (i64)words[row][THREAD] - (i64)EMPTY_WORD(THREAD);
    }
}

#undef EACH_ROW
