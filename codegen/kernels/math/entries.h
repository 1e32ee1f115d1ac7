// Gives the definitions of the math functions their names, such as devmath_exp_f64.

#define DEVMATH_MAKE(T) T##_of

#define DEVMATH_LIST_1(F, T) F(T, x)
#define DEVMATH_LIST_2(F, T) F(T, x), F(T, y)
#define DEVMATH_LIST_3(F, T) F(T, x), F(T, y), F(T, z)
#define DEVMATH_DECLARED(T, name) const T name
#define DEVMATH_PASSED(T, name) name

#define DEVMATH_ENTRY(T, arity, name, definition) \
    FUNCTION T name(DEVMATH_LIST_##arity(DEVMATH_DECLARED, T)) { \
        return definition(DEVMATH_LIST_##arity(DEVMATH_PASSED, T)); \
    }

// For a function that has a form without its branch.
#ifndef DEVMATH_VECTOR_FORMS
#define DEVMATH_BRANCHING_ENTRY(T, name, definition, usual, is_rare) DEVMATH_ENTRY(T, 1, name, definition)
#endif
