// What the kernels of programs share. Beside the macros of devmath_codegen::text, the engine defines:
//
//   NAME, THREADS         the kernel's name and block size
//   WIDTH, DEPTH          a thread's step is DEPTH packs of WIDTH elements; a pack is one wide access
//   PACKS(X)              X(k, T, Bits) for each operand, where Bits is a type of a pack's size
//   MATRICES(X)           X(m, T) for each mask that is a sparse matrix
//   EXACT_ROWS(X)         see expansion.h

#define OPERAND_PARAMETER(k, T) , ARRAY_PARAMETER(operand##k)
#define MASK_PARAMETER(m) , GLOBAL const u32 *mask##m
#define SCALAR_PARAMETER(k, T) , const T scalar##k
#define PROGRAM_PARAMETERS \
    OPERANDS(OPERAND_PARAMETER) MASKS(MASK_PARAMETER) MATRICES(MATRIX_PARAMETERS) SCALARS(SCALAR_PARAMETER) AXES_PARAMETERS

#define DECLARE_OPERAND(k, T, Bits) \
    ARRAY(T, operand##k) \
    typedef Bits bits##k; \
    typedef union { Bits bits; T at[WIDTH]; } pack##k;

#define UNIFORM_LOAD(k, T) const T uniform##k = operand##k[0];

// A step covers the positions first + pack * pack_gap + slot * slot_gap.
//
// A wide step has slot_gap 1, aligned operands and no position past the end, so each pack is one access.
// Any other step spreads a pack's slots over the threads, which keeps its narrow accesses coalesced.
// A launch with axes has only such steps. Either way all loads are issued before the first is needed, and
// all of a mask's indices before any access through it.
#define EACH_PACK UNROLLED for (int pack = 0; pack < DEPTH; ++pack)
#define IN_PACK UNROLLED for (int slot = 0; slot < WIDTH; ++slot)
#define EACH_SLOT EACH_PACK IN_PACK
#define AHEAD (pack * pack_gap + slot * slot_gap)
#define LIVE (AHEAD < remaining)
#define LOADED(k) in##k[pack][slot]

#define DECLARE_DIRECT_INPUT(k, T) T in##k[DEPTH][WIDTH]; EACH_SLOT LOADED(k) = ZERO_##T;
#define DECLARE_MASKED_INPUT(k, T, m) DECLARE_DIRECT_INPUT(k, T)
#define DECLARE_OUTPUT(k, T, ...) T out##k[DEPTH][WIDTH];
#define WHOLE_PACK(k) (*(GLOBAL bits##k *)(operand##k + first + pack * pack_gap))
#define WIDE_LOAD(k, T) { pack##k whole; whole.bits = WHOLE_PACK(k); IN_PACK LOADED(k) = whole.at[slot]; }
#define NARROW_LOAD(k, T) LOADED(k) = (operand##k + first)[AHEAD];
#define INDICES(name, m) u32 name[DEPTH][WIDTH]; EACH_SLOT name[pack][slot] = wide || LIVE ? (mask##m + first)[AHEAD] : 0;
#define FIND_SOURCES(k, T, m) INDICES(from##k, m)
#define FIND_TARGETS(k, T, m, value) INDICES(to##k, m)
#define MASKED_LOAD(k, T, m) LOADED(k) = operand##k[from##k[pack][slot]];
#define STRIDED_LOAD(k, T, w) LOADED(k) = operand##k[PLACE(w)];
#define KEEP_DIRECT(k, T, value) out##k[pack][slot] = value;
#define KEEP_MASKED(k, T, m, value) KEEP_DIRECT(k, T, value)
#define WIDE_STORE(k, T, value) { pack##k whole; IN_PACK whole.at[slot] = out##k[pack][slot]; WHOLE_PACK(k) = whole.bits; }
#define NARROW_STORE(k, T, value) (operand##k + first)[AHEAD] = out##k[pack][slot];
#define MASKED_STORE(k, T, m, value) operand##k[to##k[pack][slot]] = out##k[pack][slot];
#define STRIDED_STORE(k, T, w, value) operand##k[PLACE(w)] = out##k[pack][slot];
#define ACCUMULATE(r, T, combine, identity, term) lanes##r[slot] = combine(lanes##r[slot], term);

#define STEP \
    { \
        const int remaining = (int)(len - first < 0x40000000 ? len - first : 0x40000000); \
        DIRECT_LOADS(DECLARE_DIRECT_INPUT) MASKED_LOADS(DECLARE_MASKED_INPUT) STRIDED_LOADS(DECLARE_MASKED_INPUT) \
        DIRECT_STORES(DECLARE_OUTPUT) MASKED_STORES(DECLARE_OUTPUT) STRIDED_STORES(DECLARE_OUTPUT) \
        PRODUCT_LOADS(DECLARE_MASKED_INPUT) \
        WITH_AXES(FIND_PLACES) \
        MASKED_LOADS(FIND_SOURCES) MASKED_STORES(FIND_TARGETS) \
        if (wide) { \
            EACH_PACK { DIRECT_LOADS(WIDE_LOAD) } \
            EACH_SLOT { MASKED_LOADS(MASKED_LOAD) } \
        } else { \
            EACH_SLOT if (LIVE) { DIRECT_LOADS(NARROW_LOAD) MASKED_LOADS(MASKED_LOAD) STRIDED_LOADS(STRIDED_LOAD) } \
        } \
        EACH_SLOT if (LIVE) { PRODUCT_LOADS(PRODUCT_LOAD) } \
        EACH_SLOT { \
            const i64 position = first + AHEAD; \
            COMPUTE \
            DIRECT_STORES(KEEP_DIRECT) MASKED_STORES(KEEP_MASKED) STRIDED_STORES(KEEP_MASKED) \
            if (LIVE) { REDUCTIONS(ACCUMULATE) EXACT_ROWS(KEEP_TERM) } \
        } \
        if (wide) { \
            EACH_PACK { DIRECT_STORES(WIDE_STORE) } \
            EACH_SLOT { MASKED_STORES(MASKED_STORE) } \
        } else { \
            EACH_SLOT if (LIVE) { DIRECT_STORES(NARROW_STORE) MASKED_STORES(MASKED_STORE) STRIDED_STORES(STRIDED_STORE) } \
        } \
    }

// The tree of additions: see devmath_hal::tree.
#define LANES 32
#define CHUNK 1024

// Totals lie in slots of 16 bytes, all reductions of one subtree together.
#define TOTAL(T, totals, subtree, r) (*(GLOBAL T *)(totals + 16 * ((subtree) * REDUCTION_COUNT + r)))

// The totals of the whole tree go to evenly spaced places, which are their destinations where that is possible.
#define RESULT_PARAMETERS , GLOBAL char *results, const i64 results_offset, const i64 results_gap
#define RESULT(T, r) (*(GLOBAL T *)(results + results_offset + (r) * results_gap))
#define LEAVE_TOTAL(T, totals, r, value) if (is_root) RESULT(T, r) = value; else TOTAL(T, totals, block, r) = value;
