// A scatter through a mask with duplicates. The loads leave out what is stored.

LOOP(run_in_order, (const i64 first, const i64 end, const u32 *const order), (first, end, order)) {
#define FETCH(k, T, m, value) MASKED_LOAD(k, T, m)
    PROLOGUE
    for (i64 entry = first; entry < end; ++entry) {
        const i64 position = order ? order[entry] : entry;
        NO_VECTORS MASKED_STORES(FETCH) EVALUATE STORE
    }
#undef FETCH
}

// Where the mask is sorted, a group's element stays in a register. Through memory, each addition of a sparse row
// would wait for the store of the one before.
LOOP(run_sorted, (const i64 groups, const u32 *const starts, const u32 *const targets), (groups, starts, targets)) {
#define FETCH(k, T, m, value) T LOADED(k) = operand##k[target];
#define CARRY(k, T, m, value) LOADED(k) = value;
#define PUT_BACK(k, T, m, value) operand##k[target] = LOADED(k);
    PROLOGUE
    i64 position = starts[0];
    for (i64 group = 0; group < groups; ++group) {
        const i64 target = targets[group], end = starts[group + 1];
        MASKED_STORES(FETCH)
        do { NO_VECTORS EVALUATE MASKED_STORES(CARRY) } while (++position < end);
        MASKED_STORES(PUT_BACK)
    }
}
