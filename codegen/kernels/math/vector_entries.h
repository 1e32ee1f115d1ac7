// The entries of the functions that branch for rare arguments, for gcc on x86-64.
//
// gcc does not vectorise such a branch. It does vectorise a call, if the function is declared to have vector forms. A
// form sees all its lanes, so it can branch for them together. The forms' names are those of the vector function ABI.
#ifdef DEVMATH_VECTOR_FORMS

#define DEVMATH_CALLED __attribute__((visibility("hidden"), noipa, used))
// Unrolled, the loop would not be vectorised.
#define DEVMATH_EACH_LANE(lanes) _Pragma("GCC unroll 1") for (int lane = 0; lane < lanes; ++lane)

#define DEVMATH_VECTOR_FORM(T, name, usual, is_rare, letter, lanes) \
    typedef T name##_##letter##_vector __attribute__((vector_size(lanes * sizeof(T)))); \
    DEVMATH_CALLED name##_##letter##_vector name##_##letter(name##_##letter##_vector) \
        __asm__("_ZGV" #letter "N" #lanes "v_" #name); \
    __attribute__((noinline, cold)) static name##_##letter##_vector name##_##letter##_rare(name##_##letter##_vector x) { \
        DEVMATH_EACH_LANE(lanes) x[lane] = name##_scalar(x[lane]); \
        return x; \
    } \
    name##_##letter##_vector name##_##letter(const name##_##letter##_vector x) { \
        name##_##letter##_vector result, rare; \
        DEVMATH_EACH_LANE(lanes) rare[lane] = is_rare(x[lane]) ? (T)-1 : (T)0; \
        if (DEVMATH_ANY_##letter(rare)) return name##_##letter##_rare(x); \
        DEVMATH_EACH_LANE(lanes) result[lane] = usual(x[lane]); \
        return result; \
    }

#define DEVMATH_AS(T, bytes, x) (T __attribute__((vector_size(bytes))))(x)
#define DEVMATH_ANY_b(x) __builtin_ia32_movmskps(DEVMATH_AS(float, 16, x))
#define DEVMATH_ANY_d(x) __builtin_ia32_movmskps256(DEVMATH_AS(float, 32, x))
#define DEVMATH_ANY_e(x) __builtin_ia32_cvtd2mask512(DEVMATH_AS(int, 64, x))

#ifdef __AVX512F__
#define DEVMATH_WIDEST_FORM DEVMATH_VECTOR_FORM
#else
#define DEVMATH_WIDEST_FORM(...)
#endif
#define DEVMATH_FORMS_f32(...) \
    DEVMATH_VECTOR_FORM(__VA_ARGS__, b, 4) DEVMATH_VECTOR_FORM(__VA_ARGS__, d, 8) DEVMATH_WIDEST_FORM(__VA_ARGS__, e, 16)
#define DEVMATH_FORMS_f64(...) \
    DEVMATH_VECTOR_FORM(__VA_ARGS__, b, 2) DEVMATH_VECTOR_FORM(__VA_ARGS__, d, 4) DEVMATH_WIDEST_FORM(__VA_ARGS__, e, 8)

// The scalar form has another name in C, or gcc would make vector forms of its own.
#define DEVMATH_BRANCHING_ENTRY(T, name, definition, usual, is_rare) \
    __attribute__((simd("notinbranch"), const, nothrow, visibility("hidden"))) T name(T); \
    DEVMATH_CALLED T name##_scalar(const T x) { return definition(x); } \
    __asm__(".set " #name ", " #name "_scalar"); \
    DEVMATH_FORMS_##T(T, name, usual, is_rare)

#endif
