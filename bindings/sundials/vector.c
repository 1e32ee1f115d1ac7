/* Making, cloning and copying vectors. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

static int64_t bytes_of(N_Vector v) { return (int64_t)content_of(v)->length * (int64_t)sizeof(real); }

static _Noreturn void stop(const char *reason) {
    fprintf(stderr, "devmath: N_Vector: %s\n", reason);
    exit(1);
}

static N_Vector_ID id(N_Vector v) { return (void)v, SUNDIALS_NVEC_CUSTOM; }

devmath_argument N_VGetArgument_Devmath(N_Vector v) {
    if (v->ops->nvgetvectorid != id) stop("an operation was given a vector of another kind, and not from N_VNew_Devmath");
    return (devmath_argument){REAL_TYPE, content_of(v)->data, content_of(v)->length};
}

devmath_status N_VCopyToDevice_Devmath(N_Vector v, const real *host) {
    return devmath_memcpy(content_of(v)->context, content_of(v)->data, host, bytes_of(v), DEVMATH_HOST_TO_DEVICE);
}

devmath_status N_VCopyFromDevice_Devmath(N_Vector v, real *host) {
    return devmath_memcpy(content_of(v)->context, host, content_of(v)->data, bytes_of(v), DEVMATH_DEVICE_TO_HOST);
}

void N_VSetCommunicator_Devmath(N_Vector v, void *communicator) { content_of(v)->communicator = communicator; }

/* MPIManyVector would count the whole length of a vector without one on every rank, and its norms would be too small. */
static void *communicator_address(N_Vector v) {
    const Content *content = content_of(v);
    if (!content->communicator && content->length != content->global_length)
        stop("SUNDIALS asks for the communicator of a vector that spans ranks; give it with N_VSetCommunicator_Devmath");
    return content->communicator;
}

#if SUNDIALS_VERSION_MAJOR >= 7
static SUNComm communicator(N_Vector v) { return communicator_address(v) ? *(SUNComm *)communicator_address(v) : SUN_COMM_NULL; }
#define GET_COMMUNICATOR communicator
#else
#define GET_COMMUNICATOR communicator_address
#endif

static sunindextype global_length(N_Vector v) { return content_of(v)->global_length; }
static real *device_pointer(N_Vector v) { return content_of(v)->data; }
static real *host_pointer(N_Vector v) { return content_of(v)->is_on_host ? content_of(v)->data : NULL; }
static void space(N_Vector v, sunindextype *reals, sunindextype *integers) { *reals = global_length(v), *integers = 2; }
static int buffer_size(N_Vector v, sunindextype *size) { return *size = (sunindextype)bytes_of(v), 0; }
static int pack(N_Vector v, void *buffer) { return devmath_sundials_check(N_VCopyFromDevice_Devmath(v, buffer)), 0; }
static int unpack(N_Vector v, void *buffer) { return devmath_sundials_check(N_VCopyToDevice_Devmath(v, buffer)), 0; }

#define HAS_LOCAL_LENGTH (100 * SUNDIALS_VERSION_MAJOR + SUNDIALS_VERSION_MINOR >= 605)
#if HAS_LOCAL_LENGTH
static sunindextype local_length(N_Vector v) { return content_of(v)->length; }
#endif

static void print_to(N_Vector v, FILE *file) {
    real *host = malloc((size_t)bytes_of(v) + 1);
    pack(v, host);
    for (sunindextype i = 0; i < content_of(v)->length; ++i) fprintf(file, "%.17g\n", (double)host[i]);
    free(host);
}

static void print(N_Vector v) { print_to(v, stdout); }

/* Adopted memory, which several vectors may point into. */
typedef struct Loan {
    const void *first;
    int users;
    struct Loan *next;
} Loan;

static Loan *loans;
static atomic_flag loans_are_busy = ATOMIC_FLAG_INIT;

static Loan *borrow(N_Vector v, real *data) {
    devmath_allocation known;
    Loan *loan = loans;
    if (devmath_find(data, &known) == DEVMATH_OK) {
        while (loan && loan->first != known.first) loan = loan->next;
        if (loan) ++loan->users;
        return loan;
    }
    devmath_sundials_check(devmath_adopt(content_of(v)->context, data, bytes_of(v)));
    if (!(loan = malloc(sizeof *loan))) stop("out of memory");
    *loan = (Loan){data, 1, loans};
    return loans = loan;
}

static void give_back(Loan *loan) {
    if (!loan || --loan->users > 0) return;
    Loan **link = &loans;
    while (*link != loan) link = &(*link)->next;
    *link = loan->next;
    devmath_sundials_check(devmath_free((void *)loan->first));
    free(loan);
}

/* SUNDIALS points a vector at memory of its own this way, such as a column of a matrix. */
static void set_host_pointer(real *data, N_Vector v) {
    Content *content = content_of(v);
    if (data == content->data) return;
    if (data && !content->is_on_host) stop("N_VSetArrayPointer takes the host's memory, so it needs DEVMATH_BACKEND=host");
    while (atomic_flag_test_and_set(&loans_are_busy)) {}
    give_back(content->loan);
    content->loan = data && content->length > 0 ? borrow(v, data) : NULL;
    atomic_flag_clear(&loans_are_busy);
    content->data = data;
}

static void destroy(N_Vector v) {
    if (!v) return;
    if (v->content) set_host_pointer(NULL, v);
    if (v->content && content_of(v)->owned) devmath_sundials_check(devmath_free(content_of(v)->owned));
    free(v->content);
    v->content = NULL;
    N_VFreeEmpty(v);
}

/* It has no operations yet. */
static N_Vector with_content(Content content, SUNContext sunctx) {
    N_Vector v = N_VNewEmpty(sunctx);
    if (!v || !(v->content = malloc(sizeof content))) return destroy(v), NULL;
    *content_of(v) = content;
    return v;
}

static N_Vector clone_empty(N_Vector model) {
    Content content = *content_of(model);
    content.data = NULL, content.owned = NULL, content.loan = NULL;
    N_Vector v = with_content(content, model->sunctx);
    if (v) *v->ops = *model->ops;
    return v;
}

static N_Vector failure(N_Vector v) {
    fprintf(stderr, "devmath: N_Vector: %s\n", devmath_error_message());
    return destroy(v), NULL;
}

static N_Vector filled(N_Vector v) {
    void *data;
    if (!v) return NULL;
    if (devmath_alloc(content_of(v)->context, bytes_of(v), "N_Vector", &data) != DEVMATH_OK) return failure(v);
    content_of(v)->data = data, content_of(v)->owned = data;
    return v;
}

static N_Vector clone(N_Vector model) { return filled(clone_empty(model)); }

static N_Vector first_of_kind(devmath_context *context, sunindextype length, real *data, SUNContext sunctx) {
    devmath_device device;
    if (devmath_context_device(context, &device) != DEVMATH_OK) return failure(NULL);
    N_Vector v = with_content((Content){context, data, length, length, device.is_host_memory, NULL, NULL, NULL}, sunctx);
    if (!v) return fputs("devmath: N_Vector: SUNDIALS cannot make a vector; check its context\n", stderr), NULL;
    N_Vector_Ops ops = v->ops;
    ops->nvgetvectorid = id, ops->nvgetlength = global_length, ops->nvspace = space;
    ops->nvclone = clone, ops->nvcloneempty = clone_empty, ops->nvdestroy = destroy;
    ops->nvgetarraypointer = host_pointer, ops->nvsetarraypointer = set_host_pointer;
    ops->nvgetdevicearraypointer = device_pointer, ops->nvgetcommunicator = GET_COMMUNICATOR;
    ops->nvbufsize = buffer_size, ops->nvbufpack = pack, ops->nvbufunpack = unpack;
    ops->nvprint = print, ops->nvprintfile = print_to;
#if HAS_LOCAL_LENGTH
    ops->nvgetlocallength = local_length;
#endif
    devmath_sundials_set_operations(ops);
    return v;
}

/* Adds up the ranks' lengths by counting their elements, which also checks the memory. A rank with no vector gives the script
 * no arguments, so the others get an error. */
static N_Vector counted(devmath_context *context, N_Vector v) {
    devmath_script *script;
    devmath_number count;
    const devmath_argument x = v ? N_VGetArgument_Devmath(v) : (devmath_argument){0};
    devmath_sundials_check(devmath_script_create("const " REAL " *x", "sum(select(x == x, i64(1), i64(1)))", &script));
    const devmath_status status = devmath_script_run(context, script, &x, v != NULL, &count, 1, 1);
    if (v && status != DEVMATH_OK) v = failure(v);
    devmath_release(script);
    if (v) content_of(v)->global_length = (sunindextype)count.whole;
    return v;
}

N_Vector N_VNew_Devmath(devmath_context *context, sunindextype length, SUNContext sunctx) {
    return counted(context, filled(first_of_kind(context, length, NULL, sunctx)));
}

N_Vector N_VMake_Devmath(devmath_context *context, sunindextype length, real *data, SUNContext sunctx) {
    return counted(context, first_of_kind(context, length, data, sunctx));
}
