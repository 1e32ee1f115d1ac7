/* The arithmetic. Each operation is one script, and so one pass over memory, for up to MOST_ITEMS vectors. */
#include <tgmath.h>

#include "internal.h"

#define IN ", const " REAL " *"
#define OUT ", " REAL " *"
#define VALUE ", " REAL " "

#define vector N_VGetArgument_Devmath
static devmath_argument value(const real *number) { return (devmath_argument){REAL_TYPE, number, DEVMATH_SCALAR}; }

/* The list is long, and clearing its rest would cost a short call more than its arithmetic. */
static void add(Arguments *arguments, int count, const devmath_argument *more) {
    for (int k = 0; k < count; ++k) arguments->list[arguments->count++] = more[k];
}

#define LIST(...) (int)(sizeof((devmath_argument[]){__VA_ARGS__}) / sizeof(devmath_argument)), (devmath_argument[]){__VA_ARGS__}
#define ADD(...) add(&arguments, LIST(__VA_ARGS__))

/* Runs a form without items. */
static real once(Form *form, N_Vector on, enum Scope scope, int results, int count, const devmath_argument *list) {
    Arguments arguments;
    real result = 0;
    arguments.count = 0;
    add(&arguments, count, list);
    devmath_sundials_run(form, 0, on, &arguments, scope, &result, results);
    return result;
}

#define FORM(...) static Form form = {__VA_ARGS__, .made = {0}}
#define STORE(parameters, statement, ...)     \
    FORM(parameters, statement, NULL, NULL); \
    once(&form, z, LOCAL, 0, LIST(__VA_ARGS__))
#define REDUCE(parameters, statements, ...)    \
    FORM(parameters, statements, NULL, NULL); \
    const real total = once(&form, x, scope, 1, LIST(__VA_ARGS__))

static void linear_sum(real a, N_Vector x, real b, N_Vector y, N_Vector z) {
    STORE(OUT "z" VALUE "a" IN "x" VALUE "b" IN "y", "z = a * x + b * y", vector(z), value(&a), vector(x), value(&b), vector(y));
}

static void constant(real c, N_Vector z) { STORE(OUT "z" VALUE "c", "z = c", vector(z), value(&c)); }

static void product(N_Vector x, N_Vector y, N_Vector z) {
    STORE(OUT "z" IN "x" IN "y", "z = x * y", vector(z), vector(x), vector(y));
}

static void quotient(N_Vector x, N_Vector y, N_Vector z) {
    STORE(OUT "z" IN "x" IN "y", "z = x / y", vector(z), vector(x), vector(y));
}

static void scale(real c, N_Vector x, N_Vector z) { STORE(OUT "z" VALUE "c" IN "x", "z = c * x", vector(z), value(&c), vector(x)); }
static void absolute(N_Vector x, N_Vector z) { STORE(OUT "z" IN "x", "z = abs(x)", vector(z), vector(x)); }
static void inverse(N_Vector x, N_Vector z) { STORE(OUT "z" IN "x", "z = 1 / x", vector(z), vector(x)); }
static void shift(N_Vector x, real b, N_Vector z) { STORE(OUT "z" IN "x" VALUE "b", "z = x + b", vector(z), vector(x), value(&b)); }

static void compare(real c, N_Vector x, N_Vector z) {
    STORE(OUT "z" VALUE "c" IN "x", "z = " REAL "(abs(x) >= c)", vector(z), value(&c), vector(x));
}

/* Reductions, on this rank or on all. */

static real dot(enum Scope scope, N_Vector x, N_Vector y) {
    REDUCE(IN "x" IN "y", "sum(x * y)", vector(x), vector(y));
    return total;
}

static real largest(enum Scope scope, N_Vector x) {
    REDUCE(IN "x", "max(abs(x))", vector(x));
    return total < 0 ? 0 : total;
}

static real smallest(enum Scope scope, N_Vector x) {
    REDUCE(IN "x", "min(x)", vector(x));
    return total > SUN_BIG_REAL ? SUN_BIG_REAL : total;
}

static real l1_norm(enum Scope scope, N_Vector x) {
    REDUCE(IN "x", "sum(abs(x))", vector(x));
    return total;
}

static real squares(enum Scope scope, N_Vector x, N_Vector w) {
    REDUCE(IN "x" IN "w", "sum((x * w) ** 2)", vector(x), vector(w));
    return total;
}

static real some_squares(enum Scope scope, N_Vector x, N_Vector w, N_Vector id) {
    REDUCE(IN "x" IN "w" IN "id", "sum(select(id > 0, (x * w) ** 2, 0))", vector(x), vector(w), vector(id));
    return total;
}

static sunbooleantype inverts(enum Scope scope, N_Vector x, N_Vector z) {
    REDUCE(IN "x" OUT "z", "max(x == 0); z = select(x == 0, z, 1 / x)", vector(x), vector(z));
    return total <= 0;
}

static sunbooleantype satisfies(enum Scope scope, N_Vector c, N_Vector x, N_Vector m) {
    REDUCE(IN "c" IN "x" OUT "m", "m = " REAL "(abs(c) > 1.5 & x * c <= 0 | abs(c) > 0.5 & x * c < 0); max(m)", vector(c), vector(x),
        vector(m));
    return total <= 0;
}

static real smallest_quotient(enum Scope scope, N_Vector x, N_Vector y) {
    const real big = SUN_BIG_REAL;
    REDUCE(IN "x" IN "y" VALUE "big", "min(select(y == 0, big, x / y))", vector(x), vector(y), value(&big));
    return total > big ? big : total;
}

#define SCOPES(type, name, parameters, ...)                                 \
    static type name##_local parameters { return name(LOCAL, __VA_ARGS__); } \
    static type name##_global parameters { return name(GLOBAL, __VA_ARGS__); }
SCOPES(real, dot, (N_Vector x, N_Vector y), x, y)
SCOPES(real, largest, (N_Vector x), x)
SCOPES(real, smallest, (N_Vector x), x)
SCOPES(real, l1_norm, (N_Vector x), x)
SCOPES(real, squares, (N_Vector x, N_Vector w), x, w)
SCOPES(real, some_squares, (N_Vector x, N_Vector w, N_Vector id), x, w, id)
SCOPES(sunbooleantype, inverts, (N_Vector x, N_Vector z), x, z)
SCOPES(sunbooleantype, satisfies, (N_Vector c, N_Vector x, N_Vector m), c, x, m)
SCOPES(real, smallest_quotient, (N_Vector x, N_Vector y), x, y)

static real root_mean(real total, N_Vector x) { return sqrt(total / (real)content_of(x)->global_length); }
static real l2_norm(N_Vector x, N_Vector w) { return sqrt(squares_global(x, w)); }
static real rms_norm(N_Vector x, N_Vector w) { return root_mean(squares_global(x, w), x); }
static real masked_rms_norm(N_Vector x, N_Vector w, N_Vector id) { return root_mean(some_squares_global(x, w, id), x); }

/* Lists. `head` adds the arguments that all items share, and `item` those of item k. `results` has one for each item. */
#define IN_RUNS(chosen, from, count, on, scope, results, head, item)                                           \
    for (int first = from; first < count; first += MOST_ITEMS) {                                               \
        const int items = count - first < MOST_ITEMS ? count - first : MOST_ITEMS;                             \
        real *const place = results;                                                                           \
        Arguments arguments;                                                                                   \
        arguments.count = 0;                                                                                   \
        head;                                                                                                  \
        for (int k = first; k < first + items; ++k) item;                                                      \
        devmath_sundials_run(chosen, items, on, &arguments, scope, place ? place + first : NULL, place ? items : 0); \
    }

/* A later run goes on from z, times 1. */
static int combination(int count, real *c, N_Vector *x, N_Vector z) {
    FORM(OUT "z" VALUE "c" IN "x", "z = c * x", VALUE "c#" IN "x#", " + c# * x#");
    const real one = 1;
    if (count == 1) scale(c[0], x[0], z);
    IN_RUNS(&form, 1, count, z, LOCAL, NULL, ADD(vector(z), value(first == 1 ? c : &one), vector(first == 1 ? x[0] : z)),
        ADD(value(c + k), vector(x[k])))
    return 0;
}

static int scale_add_each(int count, real *a, N_Vector x, N_Vector *y, N_Vector *z) {
    FORM(IN "x", "", OUT "z#" VALUE "a#" IN "y#", "z# = a# * x + y#;");
    IN_RUNS(&form, 0, count, x, LOCAL, NULL, ADD(vector(x)), ADD(vector(z[k]), value(a + k), vector(y[k])))
    return 0;
}

static int dots(enum Scope scope, int count, N_Vector x, N_Vector *y, real *totals) {
    FORM(IN "x", "", IN "y#", "sum(x * y#);");
    IN_RUNS(&form, 0, count, x, scope, totals, ADD(vector(x)), ADD(vector(y[k])))
    return 0;
}

SCOPES(int, dots, (int count, N_Vector x, N_Vector *y, real *totals), count, x, y, totals)

/* devmath sums across ranks only what is on the device. */
static int sum_over_ranks(int count, N_Vector x, real *totals) {
    FORM("", "", IN "t#", "sum(t#);");
    devmath_context *context = content_of(x)->context;
    const int64_t bytes = count * (int64_t)sizeof(real);
    void *own;
    devmath_sundials_check(devmath_alloc(context, bytes, "N_Vector", &own));
    devmath_sundials_check(devmath_memcpy(context, own, totals, bytes, DEVMATH_HOST_TO_DEVICE));
    IN_RUNS(&form, 0, count, x, GLOBAL, totals, , ADD({REAL_TYPE, (real *)own + k, 1}))
    devmath_sundials_check(devmath_free(own));
    return 0;
}

static int linear_sums(int count, real a, N_Vector *x, real b, N_Vector *y, N_Vector *z) {
    FORM(VALUE "a" VALUE "b", "", OUT "z#" IN "x#" IN "y#", "z# = a * x# + b * y#;");
    IN_RUNS(&form, 0, count, z[0], LOCAL, NULL, ADD(value(&a), value(&b)), ADD(vector(z[k]), vector(x[k]), vector(y[k])))
    return 0;
}

static int scales(int count, real *c, N_Vector *x, N_Vector *z) {
    FORM("", "", OUT "z#" VALUE "c#" IN "x#", "z# = c# * x#;");
    IN_RUNS(&form, 0, count, z[0], LOCAL, NULL, , ADD(vector(z[k]), value(c + k), vector(x[k])))
    return 0;
}

static int constants(int count, real c, N_Vector *z) {
    FORM(VALUE "c", "", OUT "z#", "z# = c;");
    IN_RUNS(&form, 0, count, z[0], LOCAL, NULL, ADD(value(&c)), ADD(vector(z[k])))
    return 0;
}

static int rms_norms(int count, N_Vector *x, N_Vector *w, real *norms) {
    FORM("", "", IN "x#" IN "w#", "sum((x# * w#) ** 2);");
    IN_RUNS(&form, 0, count, x[0], GLOBAL, norms, , ADD(vector(x[k]), vector(w[k])))
    for (int k = 0; k < count; ++k) norms[k] = root_mean(norms[k], x[k]);
    return 0;
}

static int masked_rms_norms(int count, N_Vector *x, N_Vector *w, N_Vector id, real *norms) {
    FORM(IN "id", "", IN "x#" IN "w#", "sum(select(id > 0, (x# * w#) ** 2, 0));");
    IN_RUNS(&form, 0, count, x[0], GLOBAL, norms, ADD(vector(id)), ADD(vector(x[k]), vector(w[k])))
    for (int k = 0; k < count; ++k) norms[k] = root_mean(norms[k], x[k]);
    return 0;
}

/* The vectors of these two fall into groups that share nothing, so a run for each group still reads everything once. */

static int scale_add_each_of_many(int count, int sums, real *a, N_Vector *x, N_Vector **y, N_Vector **z) {
    if (sums < 1) return 0;
    N_Vector from[sums], to[sums];
    for (int k = 0; k < count; ++k) {
        for (int j = 0; j < sums; ++j) from[j] = y[j][k], to[j] = z[j][k];
        scale_add_each(sums, a, x[k], from, to);
    }
    return 0;
}

static int combinations(int count, int sums, real *c, N_Vector **x, N_Vector *z) {
    if (sums < 1) return 0;
    N_Vector from[sums];
    for (int k = 0; k < count; ++k) {
        for (int j = 0; j < sums; ++j) from[j] = x[j][k];
        combination(sums, c, from, z[k]);
    }
    return 0;
}

void devmath_sundials_set_operations(N_Vector_Ops ops) {
    ops->nvlinearsum = linear_sum, ops->nvconst = constant, ops->nvprod = product, ops->nvdiv = quotient;
    ops->nvscale = scale, ops->nvabs = absolute, ops->nvinv = inverse, ops->nvaddconst = shift, ops->nvcompare = compare;

    ops->nvdotprod = dot_global, ops->nvdotprodlocal = dot_local;
    ops->nvmaxnorm = largest_global, ops->nvmaxnormlocal = largest_local;
    ops->nvmin = smallest_global, ops->nvminlocal = smallest_local;
    ops->nvl1norm = l1_norm_global, ops->nvl1normlocal = l1_norm_local;
    ops->nvwl2norm = l2_norm, ops->nvwrmsnorm = rms_norm, ops->nvwsqrsumlocal = squares_local;
    ops->nvwrmsnormmask = masked_rms_norm, ops->nvwsqrsummasklocal = some_squares_local;
    ops->nvinvtest = inverts_global, ops->nvinvtestlocal = inverts_local;
    ops->nvconstrmask = satisfies_global, ops->nvconstrmasklocal = satisfies_local;
    ops->nvminquotient = smallest_quotient_global, ops->nvminquotientlocal = smallest_quotient_local;

    ops->nvlinearcombination = combination, ops->nvscaleaddmulti = scale_add_each;
    ops->nvdotprodmulti = dots_global, ops->nvdotprodmultilocal = dots_local, ops->nvdotprodmultiallreduce = sum_over_ranks;

    ops->nvlinearsumvectorarray = linear_sums, ops->nvscalevectorarray = scales, ops->nvconstvectorarray = constants;
    ops->nvwrmsnormvectorarray = rms_norms, ops->nvwrmsnormmaskvectorarray = masked_rms_norms;
    ops->nvscaleaddmultivectorarray = scale_add_each_of_many, ops->nvlinearcombinationvectorarray = combinations;
}
