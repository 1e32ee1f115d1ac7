/* What the files of the N_Vector share. */
#ifndef DEVMATH_SUNDIALS_INTERNAL_H
#define DEVMATH_SUNDIALS_INTERNAL_H

#include <stdbool.h>

#include "nvector_devmath.h"

#if defined(SUNDIALS_DOUBLE_PRECISION)
#define REAL "f64"
#define REAL_TYPE DEVMATH_F64
#elif defined(SUNDIALS_SINGLE_PRECISION)
#define REAL "f32"
#define REAL_TYPE DEVMATH_F32
#else
#error "devmath has no extended precision"
#endif

typedef sunrealtype real;

typedef struct {
    devmath_context *context;
    real *data;
    sunindextype length, global_length;
    bool is_on_host;
    /* What the vector has allocated. SUNDIALS may point `data` elsewhere for a while, and then back. */
    void *owned;
    /* The host's memory that `data` lies in, if a vector has made that known to devmath. */
    struct Loan *loan;
    /* The address of an MPI_Comm, or null. */
    void *communicator;
} Content;

static inline Content *content_of(N_Vector v) { return v->content; }

/* The most items of a list in one run. Three vectors for each are within a run's 64. */
enum { MOST_ITEMS = 21 };

/* A script for lists of any length up to that. Each text is followed by its repeated part for each item, in which `#` is the
 * item's number. */
typedef struct {
    const char *parameters, *statements, *item_parameters, *item_statements;
    /* By the number of items. */
    _Atomic(devmath_script *) made[MOST_ITEMS + 1];
} Form;

typedef struct {
    devmath_argument list[4 + 3 * MOST_ITEMS];
    int count;
} Arguments;

enum Scope { LOCAL, GLOBAL };

/* Runs a form on the device of `on`, and sets so many results. */
void devmath_sundials_run(Form *form, int items, N_Vector on, const Arguments *arguments, enum Scope scope, real *results, int count);

/* Ends the process unless the status is DEVMATH_OK. */
void devmath_sundials_check(devmath_status status);

/* Fills in all the arithmetic. */
void devmath_sundials_set_operations(N_Vector_Ops ops);

#endif
