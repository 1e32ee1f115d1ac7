// Where a step's positions lie, in a launch that has axes. The engine defines:
//
//   RANK                  the number of axes, or 0
//   INNER_AXES(X)         X(n) for each axis but the last
//   WALKS(X)              X(w) for each walk
//   WALK_STEPS(X, w)      X(w, n) for each axis
//   WITH_AXES(X)          X(), unless the rank is 0

// A GPU has no instruction that divides integers, so the engine gives each extent's reciprocal. It holds below 2^31.
FUNCTION u32 by_reciprocal(const u32 x, const i32 reciprocal, const i32 shift) {
    return (u32)((u64)x * (u32)reciprocal >> shift);
}

#define EXTENT_PARAMETERS(n) , const i64 extent##n, const i32 reciprocal##n, const i32 shift##n
#define STEP_PARAMETER(w, n) , const i64 step##w##_##n
#define WALK_PARAMETERS(w) , const i64 start##w WALK_STEPS(STEP_PARAMETER, w)
#define AXES_PARAMETERS WITH_AXES(IS_SHORT_PARAMETER) INNER_AXES(EXTENT_PARAMETERS) WALKS(WALK_PARAMETERS)
#define IS_SHORT_PARAMETER() , const i32 is_short

#define PLACE(w) places##w[pack][slot]
#define DECLARE_PLACES(w) i64 places##w[DEPTH][WIDTH];

// Each leaves the index along its axis, and the number of the row for the next.
#define SHORT_INDEX(n) \
    indices[n + 1] = by_reciprocal(indices[n], reciprocal##n, shift##n); \
    indices[n] -= indices[n + 1] * (u32)extent##n;
#define LONG_INDEX(n) \
    indices[n + 1] = indices[n] / (u64)extent##n; \
    indices[n] -= indices[n + 1] * (u64)extent##n;
#define ADD_STEP(w, n) + (i64)indices[n] * step##w##_##n
#define SET_PLACE(w) PLACE(w) = start##w WALK_STEPS(ADD_STEP, w);
#define PLACES_BY(Index, divide) \
    EACH_SLOT { Index indices[RANK]; indices[0] = (Index)(first + AHEAD); INNER_AXES(divide) WALKS(SET_PLACE) }
#define FIND_PLACES() \
    WALKS(DECLARE_PLACES) \
    if (is_short) { PLACES_BY(u32, SHORT_INDEX) } else { PLACES_BY(u64, LONG_INDEX) }
