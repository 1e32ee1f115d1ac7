// A copy whose two sides are fastest along the same axis. Neighbouring threads take neighbouring elements.
#define WALKS(X) X(0) X(1)
#define WITH_AXES(X) X()
KERNEL(THREADS) NAME(const i64 first_block, const i64 count, ARRAY_PARAMETER(dst), ARRAY_PARAMETER(src) AXES_PARAMETERS) {
    ARRAY(ELEMENT, dst) ARRAY(ELEMENT, src)
    const i64 first = (first_block + BLOCK) * THREADS * DEPTH + THREAD;
    const int pack_gap = THREADS, slot_gap = 0, remaining = (int)min_i64(count - first, THREADS * DEPTH);
    FIND_PLACES()
    ELEMENT held[DEPTH];
    EACH_SLOT if (LIVE) held[pack] = src[PLACE(1)];
    EACH_SLOT if (LIVE) dst[PLACE(0)] = held[pack];
}
#undef WALKS
#undef WITH_AXES
