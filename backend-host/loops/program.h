// What the host's loops share. They are written with the macros of devmath_codegen::text.

// A value of any type.
typedef struct __attribute__((aligned(16))) { char bytes[16]; } slot;

typedef struct {
    void *const *operands;
    const u32 *const *masks;
    const slot *scalars;
} arguments;

// Declares the function `name`, which takes `arguments` and then these parameters, and begins its body. That is
// a function of its own, since compilers believe `restrict` only of parameters. It holds because a written operand
// overlaps no other.
#define LOOP(name, parameters, passed) \
    FUNCTION void name##_body(LIST parameters OPERANDS(OPERAND_PARAMETER) MASKS(MASK_PARAMETER) SCALARS(SCALAR_PARAMETER)); \
    __attribute__((visibility("default"))) void name(const arguments *const given, LIST parameters) { \
        name##_body(LIST passed OPERANDS(OPERAND_ARGUMENT) MASKS(MASK_ARGUMENT) SCALARS(SCALAR_ARGUMENT)); \
    } \
    FUNCTION void name##_body(LIST parameters OPERANDS(OPERAND_PARAMETER) MASKS(MASK_PARAMETER) SCALARS(SCALAR_PARAMETER))

#define LIST(...) __VA_ARGS__
#define OPERAND_PARAMETER(k, T) , T *const restrict operand##k
#define MASK_PARAMETER(m) , const u32 *const restrict mask##m
#define SCALAR_PARAMETER(k, T) , const T scalar##k
#define OPERAND_ARGUMENT(k, T) , given->operands[k]
#define MASK_ARGUMENT(m) , given->masks[m]
#define SCALAR_ARGUMENT(k, T) , *(const T *)(given->scalars + k)

#define LOADED(k) in##k
#define UNIFORM_LOAD(k, T) const T uniform##k = operand##k[0];
#define PROLOGUE const int HIDDEN_ZERO = hidden_zero(); UNIFORM_LOADS(UNIFORM_LOAD)
#define DIRECT_LOAD(k, T) const T LOADED(k) = operand##k[position];
#define MASKED_LOAD(k, T, m) const T LOADED(k) = operand##k[mask##m[position]];
#define DIRECT_STORE(k, T, value) operand##k[position] = value;
#define MASKED_STORE(k, T, m, value) operand##k[mask##m[position]] = value;

// Declares every value at `position`.
#define EVALUATE DIRECT_LOADS(DIRECT_LOAD) MASKED_LOADS(MASKED_LOAD) COMPUTE
#define STORE DIRECT_STORES(DIRECT_STORE) MASKED_STORES(MASKED_STORE)

// Keeps a loop scalar, where vectors would cost more to compile than they save.
#define NO_VECTORS __asm__ volatile("");
