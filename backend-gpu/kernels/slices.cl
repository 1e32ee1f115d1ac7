// A program with one reduction, and a total for each slice. It leaves one for each chunk of each slice.
KERNEL(THREADS) NAME(const i64 first_block, const i64 slices, const i64 slice_len, ARRAY_PARAMETER(totals) PROGRAM_PARAMETERS) {
#if !SIDE_BY_SIDE
    SHARED struct { REDUCTIONS(STAGE) } stage;
#endif
    PACKS(DECLARE_OPERAND) UNIFORM_LOADS(UNIFORM_LOAD)
    const i64 chunks = (slice_len + CHUNK - 1) / CHUNK;
#if SIDE_BY_SIDE
    // A thread takes a chunk, and its neighbour that of the next slice. It visits the lanes in the order in which the
    // tree joins them, so it holds one total for each of five levels.
    const i64 unit = (first_block + BLOCK) * THREADS + THREAD;
    const i64 chunk = quotient(unit, slices), slice = unit - chunk * slices;
    FIND_CHUNK(slice, chunk)
    REDUCTIONS(DECLARE_LEVELS)
    BOTH_HALVES(1, 0) {
        BOTH_HALVES(2, lane1) {
            BOTH_HALVES(4, lane2) {
                BOTH_HALVES(8, lane4) {
                    BOTH_HALVES(16, lane8) {
                        REDUCTIONS(DECLARE_LANES)
                        LANE_TOTAL(lane16)
                        REDUCTIONS(JOIN_LANE)
                    }
                    PASS_UP(4)
                }
                PASS_UP(3)
            }
            PASS_UP(2)
        }
        PASS_UP(1)
    }
    if (len > 0) { REDUCTIONS(LEAVE_LEVEL) }
#else
    // A team of threads takes a chunk, with a lane each.
    const int team = THREAD / LANES, lane = THREAD % LANES;
    const i64 unit = (first_block + BLOCK) * TEAMS + team;
    const i64 slice = quotient(unit, chunks), chunk = unit - slice * chunks;
    FIND_CHUNK(slice, chunk)
    REDUCTIONS(DECLARE_LANES)
    LANE_TOTAL(lane)
    REDUCTIONS(FOLD_TEAM)
#endif
}
