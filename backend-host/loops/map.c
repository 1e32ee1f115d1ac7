// A program with independent positions and no reduction.
LOOP(run, (const i64 first, const i64 end), (first, end)) {
    PROLOGUE
    UNROLLING
    for (i64 position = first; position < end; ++position) { EVALUATE STORE }
}
