// A program with an exact sum. It leaves each reduction's terms for one batch, and the caller adds them.
// TERMS(X) is X(r, T, term), with an exact sum's term widened to f64 or c64.

#define KEEP_TERM(r, T, term) ((T *)(terms + r * TERMS_BYTES))[position - first] = term;

LOOP(run_terms, (const i64 first, const i64 end, char *const restrict terms), (first, end, terms)) {
    PROLOGUE
    _Pragma("GCC unroll 4")
    for (i64 position = first; position < end; ++position) { EVALUATE STORE TERMS(KEEP_TERM) }
}
