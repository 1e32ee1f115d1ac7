// A scatter through a mask with duplicates. A thread takes the entries that name one element, in order,
// and keeps that element in a register. WIDTH and DEPTH are 1, and the loads leave out what is stored.

#define FETCH(k, T, m, value) T in##k[1][1]; LOADED(k) = operand##k[target];
#define GATHER(k, T, m) LOADED(k) = operand##k[mask##m[position]];
#define CARRY(k, T, m, value) LOADED(k) = value;
#define PUT_BACK(k, T, m, value) operand##k[target] = LOADED(k);

KERNEL(THREADS) NAME(const i64 first_block, const i64 groups, GLOBAL const u32 *starts, const i32 sorted,
                     GLOBAL const u32 *order, GLOBAL const u32 *targets PROGRAM_PARAMETERS) {
    PACKS(DECLARE_OPERAND) UNIFORM_LOADS(UNIFORM_LOAD)
    const int pack = 0, slot = 0, pack_gap = 0, slot_gap = 0;
    const i64 group = (first_block + BLOCK) * THREADS + THREAD;
    if (group < groups) {
        const u32 start = starts[group], end = starts[group + 1];
        const u32 target = targets[group];
        MASKED_STORES(FETCH)
        // A group is never empty, but Mesa loses a value that leaves a divergent do-while loop.
        IN_ORDER for (u32 entry = start; entry < end; ++entry) {
            const i64 position = sorted ? entry : order[entry], first = position;
            DIRECT_LOADS(DECLARE_DIRECT_INPUT) MASKED_LOADS(DECLARE_MASKED_INPUT)
            DIRECT_LOADS(NARROW_LOAD) MASKED_LOADS(GATHER)
            COMPUTE
            MASKED_STORES(CARRY)
        }
        MASKED_STORES(PUT_BACK)
    }
}
