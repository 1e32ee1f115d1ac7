// A thread's share of an exact sum: two f64 in registers, whose true sum is that of its terms. What they
// cannot hold goes to the block's shared row. The engine lists the real sums, or parts of complex ones:
//
//   EXACT_ROWS(X)         X(row, term), where the term is an f64
//   ROW_COUNT
//   ROW_PARTS, NARROW_ROWS  see deliver_row in limbs.h

typedef struct { f64 high, low; } expansion;

// Knuth's two-sum: the rounded sum, and what the rounding lost.
FUNCTION expansion two_sum(const f64 x, const f64 y) {
    expansion sum;
    sum.high = x + y;
    const f64 from_y = sum.high - x;
    sum.low = (x - (sum.high - from_y)) + (y - from_y);
    return sum;
}

// Adds a term, and gives what did not fit. That is not finite if the term is not, or anything overflows.
FUNCTION f64 grow(expansion *sum, const f64 term) {
    const expansion high = two_sum(sum->high, term), low = two_sum(sum->low, high.low);
    sum->high = high.high;
    sum->low = low.high;
    return low.low;
}

FUNCTION void grow_or_spill(expansion *sum, IN_SHARED u32 *words, const f64 term) {
    expansion grown = *sum;
    const f64 left_over = grow(&grown, term);
    const bool finite = exponent_field(left_over) != 0x7ff;
    if (finite) *sum = grown;
    add_to_words(words, finite ? left_over : term);
}

// `high` starts at -0, and stays so only while every finite term is -0.
FUNCTION void spill_all(const expansion sum, IN_SHARED u32 *words) {
    if (bits_f64(sum.high) != SIGN_BIT) ATOMIC_OR(words + NOT_NEGATIVE_ZERO, 1u);
    IN_ORDER _Pragma("unroll 1")
    for (int part = 0; part < 2; ++part) add_to_words(words, part == 0 ? sum.high : sum.low);
}

#define STEP_TERMS (DEPTH * WIDTH)
#define EACH_TERM UNROLLED for (int k = 0; k < STEP_TERMS; ++k)
#define KEEP_TERM(row, term) terms[row][pack * WIDTH + slot] = term;

// A step's terms are first added without a branch, and added again with care if anything was left over.
// That loop moves the terms down, since an index that varies would keep them out of registers.
#define EXACT_STEP \
    { \
        f64 terms[ROW_COUNT][STEP_TERMS]; \
        EACH_ROW EACH_TERM terms[row][k] = f64_from_bits(SIGN_BIT); \
        STEP \
        EACH_ROW { \
            expansion hopeful = sums[row]; \
            u64 left_over = 0; \
            EACH_TERM left_over |= bits_f64(grow(&hopeful, terms[row][k])); \
            if (left_over << 1 != 0) { \
                hopeful = sums[row]; \
                IN_ORDER _Pragma("unroll 1") \
                for (int taken = 0; taken < STEP_TERMS; ++taken) { \
                    grow_or_spill(&hopeful, words[row], terms[row][0]); \
                    UNROLLED for (int k = 1; k < STEP_TERMS; ++k) terms[row][k - 1] = terms[row][k]; \
                } \
            } \
            sums[row] = hopeful; \
        } \
    }
