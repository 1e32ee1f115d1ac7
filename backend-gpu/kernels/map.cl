// A program with independent positions and no reduction. A block takes one tile.
KERNEL(THREADS) NAME(const i64 first_block, const i64 len, const i32 aligned PROGRAM_PARAMETERS) {
    PACKS(DECLARE_OPERAND) UNIFORM_LOADS(UNIFORM_LOAD)
    const int pack_gap = THREADS * WIDTH, tile = DEPTH * pack_gap;
    const i64 tile_start = (first_block + BLOCK) * tile;
    // Each path has the arithmetic to itself. Where they met, a CPU's compiler would take the packs apart.
    if (RANK == 0 && aligned && len - tile_start >= tile) {
        const bool wide = true;
        const i64 first = tile_start + THREAD * WIDTH;
        const int slot_gap = 1;
        STEP
    } else {
        const bool wide = false;
        const i64 first = tile_start + THREAD;
        const int slot_gap = THREADS;
        STEP
    }
}
