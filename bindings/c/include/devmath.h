
/* devmath's C interface. It is generated: edit the library's sources or the template, and run devmath-generate.
 *
 * Every call that can fail returns a devmath_status, and devmath_error_message says why. Handles and device
 * addresses are checked, with their lengths. Results are written only by a call that succeeds. */

#ifndef DEVMATH_H
#define DEVMATH_H

#include <stdint.h>

#ifdef __cplusplus
#include <complex>
typedef std::complex<float> devmath_c32;
typedef std::complex<double> devmath_c64;
extern "C" {
#else
typedef float _Complex devmath_c32;
typedef double _Complex devmath_c64;
#endif

#define DEVMATH_VERSION_MAJOR 0
#define DEVMATH_VERSION_MINOR 1
#define DEVMATH_VERSION_PATCH 0

/* ----------------------------------------------------------------------------------------------------------------
 * Status codes, messages and the version. */

/* What a call returns. A call that was refused has changed nothing. Later releases may add codes. */
typedef int devmath_status;

#define DEVMATH_OK 0
/* An argument or setting is malformed: a null pointer, a released handle or a negative length, say. */
#define DEVMATH_ERROR_INVALID_ARGUMENT 1
#define DEVMATH_ERROR_LENGTH_MISMATCH 2
#define DEVMATH_ERROR_TYPE_MISMATCH 3
/* Memory or a mask belongs to another context. */
#define DEVMATH_ERROR_WRONG_CONTEXT 4
/* An output overlaps another argument in a way that has no single result. */
#define DEVMATH_ERROR_OVERLAP 5
/* A length runs past its allocation, or an index or axis is out of range. */
#define DEVMATH_ERROR_OUT_OF_RANGE 6
#define DEVMATH_ERROR_NOT_CONTIGUOUS 7
/* A device address is null, freed or unknown. */
#define DEVMATH_ERROR_NOT_REGISTERED 8
#define DEVMATH_ERROR_LIMIT_EXCEEDED 9
#define DEVMATH_ERROR_OUT_OF_MEMORY 10
/* The device lacks a capability, such as f64. */
#define DEVMATH_ERROR_UNSUPPORTED 11
#define DEVMATH_ERROR_UNKNOWN_BACKEND 12
/* A backend cannot start: a library, a driver or a device is missing. */
#define DEVMATH_ERROR_UNAVAILABLE 13
#define DEVMATH_ERROR_COMPILE 14
/* A collective call went wrong on another rank. */
#define DEVMATH_ERROR_OTHER_RANK 15
/* The driver, or the application's hook, reported a failure. */
#define DEVMATH_ERROR_DEVICE 16
/* A fault in devmath. Please report it. */
#define DEVMATH_ERROR_INTERNAL 17

/* The library's version, as major.minor.patch. */
const char *devmath_version(void);

/* Why this thread's last failed call failed. It is never null, and lasts until this thread's next failure. */
const char *devmath_error_message(void);

/* ----------------------------------------------------------------------------------------------------------------
 * Element types and arrays. */

/* An element type. A complex number is named for the bits of each part. */
typedef int devmath_type;

#define DEVMATH_I8 1
#define DEVMATH_I16 2
#define DEVMATH_I32 3
#define DEVMATH_I64 4
#define DEVMATH_F32 5
#define DEVMATH_F64 6
#define DEVMATH_C32 7
#define DEVMATH_C64 8

/* An array or a section of one, on the host or the device. */
typedef struct devmath_array {
    /* The element whose indices are all 0. */
    void *first;
    devmath_type dtype;
    /* 1 to 7. */
    int rank;
    int64_t shape[7];
    /* The step along each axis, in elements. It may be negative. In an input of a script or a routine, 0 broadcasts. */
    int64_t strides[7];
} devmath_array;

/* A result whose type is known only at run time. */
typedef struct devmath_number {
    /* The value, or its real part. */
    double re;
    double im;
    /* The value, if it is an integer. */
    int64_t whole;
    devmath_type dtype;
} devmath_number;

/* Reads a type's name, such as f64, or one of Fortran's: integer, real, complex, their first letters, and
 * double precision. It gives the type and its size in bytes. */
devmath_status devmath_type_named(const char *name, devmath_type *dtype, int64_t *bytes);

/* ----------------------------------------------------------------------------------------------------------------
 * Handles. */

/* Releases a handle of any kind. Null does nothing. A context's device stays open for its streams, memory
 * and masks, but a new context cannot use those. */
devmath_status devmath_release(void *handle);

/* ----------------------------------------------------------------------------------------------------------------
 * Contexts. */

/* A device and one stream of work on it. Any thread may use it. */
typedef struct devmath_context devmath_context;

/* A context's device. The texts last as long as the context. A size that is not known is -1. */
typedef struct devmath_device {
    /* As DEVMATH_BACKEND spells it. */
    const char *backend;
    const char *name;
    int index;
    /* How many devices the backend has. */
    int count;
    int is_gpu;
    /* Whether the host may read and write the device's memory through its addresses. */
    int is_host_memory;
    int has_f64;
    /* Whether it gives the same bits as every other device for which this holds. */
    int same_bits;
    /* Where the driver does not tell, it is the total less devmath's live allocations. */
    int64_t free_bytes;
    int64_t total_bytes;
    /* Zeros. Later versions may put more here. */
    int64_t reserved[8];
} devmath_device;

/* Sums round after each addition, in an order that is the same on every backend. This is the default. */
#define DEVMATH_SUMS_ORDERED 0
/* Sums round once, so the order of the terms and the number of ranks do not matter. */
#define DEVMATH_SUMS_EXACT 1

/* Opens the first device of a list such as "cuda:local,host" that starts. With null or empty text, the list is
 * the environment variable DEVMATH_BACKEND. */
devmath_status devmath_context_create(const char *backend, devmath_context **context);

/* As devmath_context_create, but gives the process's one shared context for that device, as Fortran gets
 * them. Releasing it does nothing. Unless `local_rank` is negative, a backend that has no index in the list takes
 * the device `local_rank` modulo its count, which is that of its GPUs if it has any. */
devmath_status devmath_context_shared(const char *backend, int local_rank, devmath_context **context);

/* Describes the context's device. */
devmath_status devmath_context_device(devmath_context *context, devmath_device *device);

/* Sets how sums round from now on, on all of the context's streams. */
devmath_status devmath_set_sums(devmath_context *context, int sums);

/* ----------------------------------------------------------------------------------------------------------------
 * Streams and events. They change when work runs, never what it gives: a call waits by itself for the calls
 * on other streams that use its memory. */

/* A point in a stream. Waiting for one that has never been recorded returns at once. */
typedef struct devmath_event devmath_event;

/* Gives another handle to the context, whose calls go to a new stream. Releasing it waits for them. */
devmath_status devmath_stream_create(devmath_context *context, devmath_context **stream);

/* Waits for the work on this handle's stream. Copies to and from the host, and reductions, wait by themselves. */
devmath_status devmath_synchronize(devmath_context *context);

/* Waits for the work on all of the context's streams. */
devmath_status devmath_synchronize_all(devmath_context *context);

/* Waits for those, and on CUDA and HIP for the streams of every other context and library on the device. */
devmath_status devmath_synchronize_device(devmath_context *context);

/* Gives the driver's stream, for other libraries: a CUstream, a hipStream_t or a cl_command_queue, and null on
 * the CPU. What they queue there is ordered with the calls on this stream alone. */
devmath_status devmath_native_stream(devmath_context *context, void **stream);

/* Makes an event that has not been recorded. */
devmath_status devmath_event_create(devmath_event **event);

/* Makes the event stand for the work on this stream so far. */
devmath_status devmath_event_record(devmath_context *context, devmath_event *event);

/* Makes later work on this stream wait for the event. */
devmath_status devmath_event_wait(devmath_context *context, devmath_event *event);

/* Waits for the event. */
devmath_status devmath_event_synchronize(devmath_event *event);

/* ----------------------------------------------------------------------------------------------------------------
 * Reductions across ranks, through the application's own MPI. */

/* Gives this process's rank and the number of ranks. It is asked at every collective call. */
typedef void (*devmath_rank_hook)(void *data, int *rank, int *size);

/* Replaces each word by its sum over all ranks, as MPI_Allreduce does with MPI_IN_PLACE, MPI_INT64_T and MPI_SUM.
 * It returns 0 if that succeeded. */
typedef int (*devmath_sum_hook)(void *data, int64_t *words, int count);

/* Starts to sum `words` over all ranks into `totals`, as MPI_Iallreduce does. `request` is room for an MPI_Request, or
 * any 64 bytes. All three stay in place until the wait hook has returned. It returns 0 if the sum has started. */
typedef int (*devmath_start_hook)(void *data, const int64_t *words, int64_t *totals, int count, void *request);

/* Waits for a sum that has started, as MPI_Wait does. It is called once for each, and returns 0 if that succeeded. */
typedef int (*devmath_wait_hook)(void *data, void *request);

/* As the start hook, but for one element that holds all the words, and devmath_merge_totals as an operation that does not
 * commute. If `request` is null it waits, as MPI_Allreduce does. */
typedef int (*devmath_merge_hook)(void *data, const int64_t *words, int64_t *totals, int count, void *request);

/* Starts to send or receive up to 2^30 bytes, as MPI_Isend and MPI_Irecv do, and sets a ticket. It returns 0 if it has. */
typedef int (*devmath_post_hook)(void *data, int is_sent, int peer, int tag, void *address, int bytes, int64_t *ticket);

/* Waits for a ticket's message, and sets its number of bytes if it was received. It returns 0 if that succeeded. */
typedef int (*devmath_finish_hook)(void *data, int64_t ticket, int *bytes);

/* Waits until a rank has sent a message, and sets its number of bytes, as MPI_Probe does. It returns 0 if that succeeded. */
typedef int (*devmath_probe_hook)(void *data, int peer, int tag, int *bytes);

/* Lets messages and started collectives move, without waiting, as MPI_Iprobe does. While any are under way, the thread that
 * began them calls it before it queues work, and again and again while it waits for the device. */
typedef void (*devmath_progress_hook)(void *data);

/* Makes the context's `gl` routines collective, on all of its streams. With both hooks null they are local again.
 * The hooks get `data`, and run on the calling thread. A rank whose call is refused still takes part, and the
 * others get DEVMATH_ERROR_OTHER_RANK. */
devmath_status devmath_set_ranks(devmath_context *context, devmath_rank_hook rank, devmath_sum_hook sum, void *data);

/* The same with two more hooks, so that a global devmath_script_start does not wait for the other ranks. Every rank
 * gives them, or none does. */
devmath_status devmath_set_ranks_async(devmath_context *context, devmath_rank_hook rank, devmath_sum_hook sum,
    devmath_start_hook start, devmath_wait_hook wait, void *data);

/* The same with five more, which exchanges need, and which keep ordered totals short on many ranks. Their messages must
 * not meet the application's. devmath_set_comm, in devmath_mpi.h, gives all nine. */
devmath_status devmath_set_messenger(devmath_context *context, devmath_rank_hook rank, devmath_sum_hook sum,
    devmath_start_hook start, devmath_wait_hook wait, devmath_merge_hook merge, devmath_post_hook post,
        devmath_finish_hook finish, devmath_probe_hook probe, devmath_progress_hook progress, void *data);

/* Sets `later` to the join of two ranks' words, where `earlier` is from the ranks just before. */
devmath_status devmath_merge_totals(const int64_t *earlier, int64_t *later, int64_t count);

/* For devmath_mpi.h alone. It refuses an MPI_COMM_WORLD of one rank in a job of several, which is what a program gets
 * from another MPI's launcher. */
devmath_status devmath_check_world(int size);

/* ----------------------------------------------------------------------------------------------------------------
 * Memory and the registry. A device address is a host pointer on the CPU, and a device pointer on CUDA and HIP.
 * On OpenCL it faults when touched. Everywhere, adding an offset to it gives the address of a later element. */

/* A live allocation. */
typedef struct devmath_allocation {
    void *first;
    int64_t bytes;
    /* As DEVMATH_BACKEND spells it, such as "cuda:0". Both texts last until this thread's next devmath_find. */
    const char *device;
    const char *label;
    /* Zeros. Later versions may put more here. */
    int64_t reserved[8];
} devmath_allocation;

/* Allocates zeros, aligned for any type, and waits for them, so that other libraries may use the memory at once.
 * No bytes give null. The label is for reports, and may be null. */
devmath_status devmath_alloc(devmath_context *context, int64_t bytes, const char *label, void **address);

/* Lets calls use memory of the context's device that another library owns, until devmath_free gives it back.
 * OpenCL has no addresses to adopt. */
devmath_status devmath_adopt(devmath_context *context, void *address, int64_t bytes);

/* Frees an allocation once the work on it has finished. On CUDA and HIP it waits for the whole device, as cudaFree
 * does. Before it gives adopted memory back, it waits for the context's streams. Null does nothing. */
devmath_status devmath_free(void *address);

/* Gives the freed memory that the context keeps for reuse back to the driver. */
devmath_status devmath_trim(devmath_context *context);

/* Describes the allocation that holds an address. */
devmath_status devmath_find(const void *address, devmath_allocation *allocation);

/* Gives the number and the size of the live results of devmath_alloc on a device, or with null or empty text on all.
 * The text means what it does to devmath_context_create, so "cuda" is "cuda:0", and an unknown name is refused. */
devmath_status devmath_allocated(const char *device, int64_t *count, int64_t *bytes);

/* Gives lines for people: each device's totals and live allocations, devmath's own included. They last until
 * this thread asks again. */
devmath_status devmath_report(const char **lines);

/* Sets the process's policy to "off", "warn" or "error", in place of DEVMATH_REGISTRY. Under "error", copies
 * refuse device memory that devmath does not know. */
devmath_status devmath_set_policy(const char *policy);

/* ----------------------------------------------------------------------------------------------------------------
 * Copies. One to or from the host has finished when it returns, unless its name ends in _async. It runs on the
 * device that owns the memory. */

#define DEVMATH_HOST_TO_DEVICE 1
#define DEVMATH_DEVICE_TO_HOST 2
#define DEVMATH_DEVICE_TO_DEVICE 3
/* The last index is the fastest, as in C. */
#define DEVMATH_ROW_MAJOR 1
/* The first index is the fastest, as in Fortran. */
#define DEVMATH_COLUMN_MAJOR 2

/* Copies bytes. Two devices may be of different contexts and backends. */
devmath_status devmath_memcpy(devmath_context *context, void *dst, const void *src, int64_t bytes, int direction);

/* Copies an array without gaps so that axis i of `dst` is axis axes[i] of `src`, counted from 0. `shape` is that of
 * `src`, and both arrays have the same `order`. The device does the transposing. */
devmath_status devmath_transposed_copy(devmath_context *context, void *dst, const void *src, devmath_type dtype,
    int order, int rank, const int64_t *shape, const int *axes, int direction);

/* Copies between any two arrays or sections of one type, so that packing a halo face is one call. Axis i of `dst`
 * is axis axes[i] of `src`, or with null axes the same axis. */
devmath_status devmath_copy_array(devmath_context *context, const devmath_array *dst, const devmath_array *src,
    const int *axes, int direction);

/* ----------------------------------------------------------------------------------------------------------------
 * Pinned memory, and transfers that do not wait. From such a transfer until the wait for it, the host must not write
 * to its pinned bytes, nor read those of a download. devmath's own copies wait by themselves. */

/* Allocates zeros in page-locked host memory, for transfers of this context. No bytes give null. Pinning is slow, so
 * keep the memory. devmath_free frees it. */
devmath_status devmath_alloc_pinned(devmath_context *context, int64_t bytes, void **address);

/* Queues a copy of bytes between the device and any part of pinned memory, and does not wait for it. */
devmath_status devmath_memcpy_async(devmath_context *context, void *dst, const void *src, int64_t bytes, int direction);

/* The same for the arguments of devmath_copy_array. The device's side may be any section, which the device packs or
 * unpacks. The pinned side has no gaps. */
devmath_status devmath_copy_array_async(devmath_context *context, const devmath_array *dst, const devmath_array *src,
    const int *axes, int direction);

/* Waits for the transfers to and from these bytes of pinned memory, though not for work that was queued after them. */
devmath_status devmath_wait_pinned(const void *address, int64_t bytes);

/* ----------------------------------------------------------------------------------------------------------------
 * Masks, and tables that lie on the device. Whatever runs through a mask gives what a serial loop over it gives. */

/* A list of indices into vectors of one length, which may repeat. Both lengths are below 2^32. */
typedef struct devmath_mask devmath_mask;

/* Makes a mask of `count` indices on the host, of DEVMATH_I32 or DEVMATH_I64, into vectors of `n` elements whose
 * first has the index `base`. That sorts them, so keep the mask. */
devmath_status devmath_mask_create(devmath_context *context, const void *indices, devmath_type dtype, int64_t count,
    int64_t n, int base, devmath_mask **mask);

/* The same for int32_t indices at a device address. They are checked once and remembered, until devmath writes
 * to them or frees them, so asking again is quick. A handle keeps the indices that it was made from, so ask
 * at each use, and release it. */
devmath_status devmath_mask_at(devmath_context *context, const void *indices, int64_t count, int64_t n, int base,
    devmath_mask **mask);

/* Reads a device's table of `count` addresses into one on the host. It is remembered likewise. */
devmath_status devmath_addresses_at(devmath_context *context, const void *table, int64_t count, void **addresses);

/* Says that the application has written to the allocation that holds this address, so that the masks and tables in
 * it are read again. */
devmath_status devmath_note_written(const void *address);

/* ----------------------------------------------------------------------------------------------------------------
 * Sparse matrices, and tridiagonal solves along the lines of an array. */

/* A matrix on a device, of up to 2^31 rows, columns and entries. A script takes it for a parameter "sparse f64 A", and
 * "A @ x" is then a term of a formula. */
typedef struct devmath_sparse devmath_sparse;

/* A tridiagonal matrix that has been factored. */
typedef struct devmath_tridiagonal devmath_tridiagonal;

/* Makes a matrix from compressed rows on the host. `starts` has one element more than there are rows. Indices are
 * DEVMATH_I32 or DEVMATH_I64, and count from `base`, which is 0 or 1. Values are real or complex. */
devmath_status devmath_sparse_from_rows(devmath_context *context, int64_t row_count, int64_t column_count,
    int64_t entry_count, const void *starts, devmath_type start_type, const void *columns, devmath_type column_type,
        const void *values, devmath_type dtype, int base, devmath_sparse **matrix);

/* The same from each entry's row, column and value, in any order. Entries may repeat. */
devmath_status devmath_sparse_from_triplets(devmath_context *context, int64_t row_count, int64_t column_count,
    int64_t entry_count, const void *rows, devmath_type row_type, const void *columns, devmath_type column_type,
        const void *values, devmath_type dtype, int base, devmath_sparse **matrix);

/* y = matrix x, where x is contiguous. Each row starts at +0, and adds its entries in the order that they were given. */
devmath_status devmath_sparse_multiply(devmath_context *context, const devmath_array *y, devmath_sparse *matrix,
    const devmath_array *x);

/* Replaces a matrix's values by those of a device array, in the order that it was made with. */
devmath_status devmath_sparse_set_values(devmath_context *context, devmath_sparse *matrix, const devmath_array *values);

/* Sets a device array to the diagonal, which is as long as the matrix's shorter side. */
devmath_status devmath_sparse_diagonal(devmath_context *context, const devmath_array *dst, devmath_sparse *matrix);

/* Factors the matrix whose row i is lower[i] x[i-1] + diagonal[i] x[i] + upper[i] x[i+1], from lists on the host of
 * DEVMATH_F32 or DEVMATH_F64. Unless `is_periodic` is 0, lower[0] and upper[n-1] are its corners. Rows are never exchanged. */
devmath_status devmath_tridiagonal_create(devmath_context *context, const void *lower, const void *diagonal,
    const void *upper, devmath_type dtype, int64_t n, int is_periodic, devmath_tridiagonal **matrix);

/* Solves matrix x = rhs along every line of an axis, which counts from 0. The two have one shape, and are the same
 * section or share no element. */
devmath_status devmath_solve_lines(devmath_context *context, const devmath_array *x, devmath_tridiagonal *matrix,
    const devmath_array *rhs, int axis);

/* ----------------------------------------------------------------------------------------------------------------
 * Math on arrays or sections whose types are known only at run time. They have one shape. Inputs are converted to
 * the type of the output `a`, which must be no narrower. */

#define DEVMATH_ADD 1
#define DEVMATH_SUBTRACT 2
#define DEVMATH_MULTIPLY 3
#define DEVMATH_DIVIDE 4
/* The parts of a complex number, for devmath_keep_part. */
#define DEVMATH_RE 1
#define DEVMATH_IM 2

/* a = b */
devmath_status devmath_typed_copy(devmath_context *context, const devmath_array *a, const devmath_array *b);

/* a = b + c, b - c, b c or b / c, in one kernel */
devmath_status devmath_typed_binary(devmath_context *context, int operation, const devmath_array *a,
    const devmath_array *b, const devmath_array *c);

/* a = s1 a + s2, or if `conjugates` is not 0, a = s1 conj(a) + s2. The scalars have the type `dtype`, which may
 * be wider than that of `a`, if that holds their values exactly. */
devmath_status devmath_typed_affine(devmath_context *context, const devmath_array *a, const void *s1, const void *s2,
    devmath_type dtype, int conjugates);

/* a = (that part of a, 0), for complex data */
devmath_status devmath_typed_keep_part(devmath_context *context, const devmath_array *a, int part);

/* ----------------------------------------------------------------------------------------------------------------
 * Fields: the padded blocks of a finite-difference solver, of DEVMATH_F32 or DEVMATH_F64, as x3d2 lays them out. */

/* Hands out the fields of one mesh, last in, first out. */
typedef struct devmath_field_pool devmath_field_pool;

/* A block of fixed capacity. Releasing it gives it back to its pool. */
typedef struct devmath_field devmath_field;

#define DEVMATH_DIR_X 1
#define DEVMATH_DIR_Y 2
#define DEVMATH_DIR_Z 3
#define DEVMATH_DIR_C 4
/* Where in a cell the data lies. The digit worth 10, 100 or 1000 is 1 where it is cell-centred along x, y or z. */
#define DEVMATH_VERT 0
#define DEVMATH_CELL 1110
#define DEVMATH_X_FACE 1100
#define DEVMATH_Y_FACE 1010
#define DEVMATH_Z_FACE 110
#define DEVMATH_X_EDGE 10
#define DEVMATH_Y_EDGE 100
#define DEVMATH_Z_EDGE 1000
#define DEVMATH_NULL_LOC (-1)
/* The reductions of devmath_field_reduce. */
#define DEVMATH_SUM 1
#define DEVMATH_DOT 2
#define DEVMATH_MAX 3
#define DEVMATH_MIN 4

/* What a field is now. */
typedef struct devmath_field_state {
    /* The device address of the whole block, for vector math and kernels. */
    void *first;
    int64_t capacity;
    /* It counts from 1 in a pool, and is 0 outside one. */
    int64_t id;
    /* Each is -1 until it is set. */
    int64_t shape[3];
    devmath_type dtype;
    int direction;
    int location;
    /* Zeros. Later versions may put more here. */
    int64_t reserved[8];
} devmath_field_state;

/* Makes a pool for a mesh with three vertex counts, and pencils `width` wide: 16 or 32. An axis is periodic where
 * its entry is not 0. */
devmath_status devmath_field_pool_create(devmath_context *context, devmath_type dtype, const int64_t *vertices,
    const int *periodic, int width, devmath_field_pool **pool);

/* Takes a field with its direction's shape and no location. A block that is reused is not cleared. */
devmath_status devmath_field_take(devmath_field_pool *pool, int direction, devmath_field **field);

/* Makes a field of zeros outside any pool. It has no mesh, so it cannot be reordered or reduced as a field. */
devmath_status devmath_field_create(devmath_context *context, devmath_type dtype, int64_t capacity, int direction,
    devmath_field **field);

/* Describes a field. */
devmath_status devmath_field_get(devmath_field *field, devmath_field_state *state);

/* Records three extents that fit the capacity. It moves no data. */
devmath_status devmath_field_set_shape(devmath_field *field, const int64_t *shape);

/* Sets the location, which tells reductions where the padding starts. */
devmath_status devmath_field_set_location(devmath_field *field, int location);

/* Copies `src` into the direction of `dst`, which is of the same mesh and takes the location of `src`. */
devmath_status devmath_field_reorder(devmath_context *context, devmath_field *dst, devmath_field *src);

/* Reduces the points of `a` on all ranks, and skips its padding. Only DEVMATH_DOT looks at `b`. */
devmath_status devmath_field_reduce(devmath_context *context, int reduction, devmath_field *a, devmath_field *b,
    double *result);

/* ----------------------------------------------------------------------------------------------------------------
 * The arguments of scripts, of kernels and of devmath_routine_run. */

/* The lengths that mark an argument as a scalar on the host, as a mask's handle, as a devmath_array, and as a
 * sparse matrix's handle. */
#define DEVMATH_SCALAR (-1)
#define DEVMATH_MASK_HANDLE (-2)
#define DEVMATH_SECTION (-3)
#define DEVMATH_SPARSE_HANDLE (-4)

/* {DEVMATH_F64, x, n} for a vector, {DEVMATH_F64, &alpha, DEVMATH_SCALAR}, {0, mask, DEVMATH_MASK_HANDLE},
 * {0, &array, DEVMATH_SECTION}, or {0, matrix, DEVMATH_SPARSE_HANDLE}. A device scalar, declared as "f64 &s", is a
 * vector of one element.
 * Sections pair by their indices, and an input's extent of 1 is broadcast. If they are all contiguous in one order and
 * of one size, they pair by position whatever their shapes, unless a script names an axis. */
typedef struct devmath_argument {
    devmath_type dtype;
    const void *data;
    int64_t length;
} devmath_argument;

/* ----------------------------------------------------------------------------------------------------------------
 * Fused formulas written as text. A script belongs to no context. */

/* Statements that run in one pass over memory. */
typedef struct devmath_script devmath_script;

/* The results of a run that has been started. Releasing it waits, and discards them. */
typedef struct devmath_pending devmath_pending;

/* Reads parameters such as "f64 *x, const f64 *p, f64 alpha" and statements such as "x = x + alpha * p; sum(x * x)". */
devmath_status devmath_script_create(const char *parameters, const char *statements, devmath_script **script);

/* Runs a script, and gives a result for each reduction that it does not store in a device scalar. Unless `is_global`
 * is 0, its reductions span all ranks. */
devmath_status devmath_script_run(devmath_context *context, devmath_script *script,
    const devmath_argument *arguments, int argument_count, devmath_number *results, int result_count, int is_global);

/* As devmath_script_run, but it does not wait for the results. A global run waits for this rank's totals, and then
 * for the other ranks only if the context lacks the hooks of devmath_set_ranks_async. It cannot store a reduction.
 * With other ranks, even a refusal is reported only by devmath_wait, so that all learn of it at one point. */
devmath_status devmath_script_start(devmath_context *context, devmath_script *script,
    const devmath_argument *arguments, int argument_count, int is_global, devmath_pending **pending);

/* Waits for a started run's results, though not for work that was queued after it. Whether the run has succeeded or
 * not, it releases the handle and sets it to null. It keeps the handle only if it refuses its own arguments. */
devmath_status devmath_wait(devmath_pending **pending, devmath_number *results, int result_count);

/* Compiles what a run with these arguments needs, and runs nothing. The values of scalars do not matter. */
devmath_status devmath_script_prepare(devmath_context *context, devmath_script *script,
    const devmath_argument *arguments, int argument_count);

/* Gives the source that is generated for a run with these arguments, and runs nothing. It lasts until this thread
 * asks again. */
devmath_status devmath_script_source(devmath_context *context, devmath_script *script,
    const devmath_argument *arguments, int argument_count, const char **source);

/* ----------------------------------------------------------------------------------------------------------------
 * The application's own kernels. A kernel belongs to no context. */

/* One source for every backend. */
typedef struct devmath_kernel devmath_kernel;

/* What a name in a kernel's source stands for: {"N", DEVMATH_I32, &n} for a number, or {"T", DEVMATH_F64, NULL} for
 * the type itself. */
typedef struct devmath_constant {
    const char *name;
    devmath_type dtype;
    const void *value;
} devmath_constant;

/* The points x_begin <= x < x_end of one row of a grid, counted from 0. */
typedef struct devmath_row {
    int64_t x_begin;
    int64_t x_end;
    int64_t y;
    int64_t z;
    int64_t extents[3];
} devmath_row;

/* Runs a kernel's points on the CPU, given a pointer to each argument. Several threads call it at once, and it
 * must not call devmath. */
typedef void (*devmath_host_kernel)(const devmath_row *row, void *const *arguments);

/* Reads the one KERNEL in `source`. Each device compiles it at its first launch. `on_host` may be null. If it is not,
 * the CPU backends run it in place of the source, and need no C compiler. */
devmath_status devmath_kernel_create(const char *source, devmath_host_kernel on_host, devmath_kernel **kernel);

/* As devmath_kernel_create, for the kernel with this name, and with constants. With a null or empty `name`, the source
 * has only one. */
devmath_status devmath_kernel_create_named(const char *source, const char *name, const devmath_constant *constants,
    int constant_count, devmath_host_kernel on_host, devmath_kernel **kernel);

/* Compiles a kernel for launches of this rank and block, and runs nothing. */
devmath_status devmath_kernel_prepare(devmath_context *context, devmath_kernel *kernel, int dimensions,
    const int64_t *extents, const int64_t *block);

/* Queues a kernel once for each point of a grid of 1 to 3 dimensions. A null `block` gives the default shape.
 * Arguments of one type may overlap. Nothing checks the indices that the kernel uses. */
devmath_status devmath_kernel_launch(devmath_context *context, devmath_kernel *kernel, int dimensions,
    const int64_t *extents, const int64_t *block, const devmath_argument *arguments, int argument_count);

/* Gives the number of blocks along each dimension of such a launch. */
devmath_status devmath_grid_blocks(int dimensions, const int64_t *extents, const int64_t *block, int64_t *blocks);

/* ----------------------------------------------------------------------------------------------------------------
 * Exchanges between ranks: gather-scatter, halos and pencil transposes. */

/* What an exchange moves, and with whom. Making one is collective, and fails on all ranks or on none. With other ranks
 * the context needs devmath_set_comm or devmath_set_messenger. */
typedef struct devmath_plan devmath_plan;

/* An exchange that has begun. */
typedef struct devmath_exchange devmath_exchange;

/* A grid of ranks that share an array. They are numbered with the last axis fastest, as by MPI_Cart_create. */
typedef struct devmath_decomposition {
    int axes;
    /* Whether the arrays' last axis is the fastest. It changes only the speed, and is the same on all ranks. */
    int is_row_major;
    /* Of the whole array. */
    int64_t shape[7];
    /* The ranks along each axis. */
    int64_t ranks[7];
    /* The parts' lengths along the first axis, then along the second, and so on. With null they are even, and the first
     * have one more. */
    const int64_t *lengths;
} devmath_decomposition;

/* What a gather-scatter does with the copies of an id. */
#define DEVMATH_COMBINE_ADD 0
#define DEVMATH_COMBINE_MULTIPLY 1
#define DEVMATH_COMBINE_MIN 2
#define DEVMATH_COMBINE_MAX 3

/* Gives a rank's first index along each axis, counted from 0, and its number of elements there. */
devmath_status devmath_decomposition_part(const devmath_decomposition *parts, int rank, int64_t *first,
    int64_t *extents);

/* Plans a gather-scatter from the global id of each of this rank's `n` elements, on the host. A negative id takes no part.
 * An id's copies are combined by their keys, unless `keys` is null, then by rank, and then by position. */
devmath_status devmath_gather_scatter_create(devmath_context *context, const int64_t *ids, const int64_t *keys,
    int64_t n, devmath_plan **plan);

/* Sets the flag of each of a gather-scatter's `n` elements to 1 if another rank has its id too, and otherwise to 0. Only
 * those elements are read when an exchange begins. */
devmath_status devmath_gather_scatter_is_shared(devmath_plan *plan, int *flags, int64_t n);

/* Plans the filling of `widths` ghost cells on both sides of each axis of a rank's part. Beyond the ends of an axis whose
 * `periodic` is 0 they stay as they are, and so do those that are ghosts along several axes, if `corners` is 0. */
devmath_status devmath_halo_create(devmath_context *context, const devmath_decomposition *parts,
    const int64_t *widths, const int *periodic, int corners, devmath_plan **plan);

/* Plans the move of an array from one decomposition to another, such as from pencils along x to pencils along y. */
devmath_status devmath_pencils_create(devmath_context *context, const devmath_decomposition *to,
    const devmath_decomposition *from, devmath_plan **plan);

/* Begins an exchange of `count` fields, which are vectors or sections of one type. Only a gather-scatter looks at
 * `combine`, and only a pencil transpose has `sources`, from which it sets the fields. Every rank begins its exchanges in
 * the same order. A refusal of the fields is reported by devmath_exchange_end, where the rank's partners learn of it too. */
devmath_status devmath_exchange_begin(devmath_context *context, devmath_plan *plan, int combine,
    const devmath_argument *fields, const devmath_argument *sources, int count, devmath_exchange **exchange);

/* Waits for an exchange's messages, and queues the work that sets its fields. Whether that succeeds or not, it releases the
 * handle and sets it to null. */
devmath_status devmath_exchange_end(devmath_exchange **exchange);

/* ----------------------------------------------------------------------------------------------------------------
 * The named routines on sections. The functions at the end of this header take contiguous vectors. */

/* Runs the routine with a name such as "add2s2". Its arguments are its vectors, its scalars and then any mask, all of
 * one element type. A reduction has one result. "add2s2_many" takes y, each of xs and each of ss. "glsc3_many" takes w,
 * each of vs and c, and has a result for each of vs. For "keep_part" there is devmath_typed_keep_part. */
devmath_status devmath_routine_run(devmath_context *context, const char *name, const devmath_argument *arguments,
    int argument_count, devmath_number *results, int result_count);

/* ----------------------------------------------------------------------------------------------------------------
 * The named routines. Vectors are device addresses of `n` elements, and may be null if there are none. An output
 * may be the same range as an input, but may not overlap one partly. Through a mask, p is the index in entry i,
 * and the lengths are the mask's. A result goes to the host. */

/* Copies, with all bits kept: a = b */
devmath_status devmath_copy_i8(devmath_context *context, int8_t *a, const int8_t *b, int64_t n);
devmath_status devmath_copy_i16(devmath_context *context, int16_t *a, const int16_t *b, int64_t n);
devmath_status devmath_copy_i32(devmath_context *context, int32_t *a, const int32_t *b, int64_t n);
devmath_status devmath_copy_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t n);
devmath_status devmath_copy_f32(devmath_context *context, float *a, const float *b, int64_t n);
devmath_status devmath_copy_f64(devmath_context *context, double *a, const double *b, int64_t n);
devmath_status devmath_copy_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, int64_t n);
devmath_status devmath_copy_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, int64_t n);

/* Sets to zero: a = 0 */
devmath_status devmath_rzero_i8(devmath_context *context, int8_t *a, int64_t n);
devmath_status devmath_rzero_i16(devmath_context *context, int16_t *a, int64_t n);
devmath_status devmath_rzero_i32(devmath_context *context, int32_t *a, int64_t n);
devmath_status devmath_rzero_i64(devmath_context *context, int64_t *a, int64_t n);
devmath_status devmath_rzero_f32(devmath_context *context, float *a, int64_t n);
devmath_status devmath_rzero_f64(devmath_context *context, double *a, int64_t n);
devmath_status devmath_rzero_c32(devmath_context *context, devmath_c32 *a, int64_t n);
devmath_status devmath_rzero_c64(devmath_context *context, devmath_c64 *a, int64_t n);

/* Sets to one: a = 1 */
devmath_status devmath_rone_i8(devmath_context *context, int8_t *a, int64_t n);
devmath_status devmath_rone_i16(devmath_context *context, int16_t *a, int64_t n);
devmath_status devmath_rone_i32(devmath_context *context, int32_t *a, int64_t n);
devmath_status devmath_rone_i64(devmath_context *context, int64_t *a, int64_t n);
devmath_status devmath_rone_f32(devmath_context *context, float *a, int64_t n);
devmath_status devmath_rone_f64(devmath_context *context, double *a, int64_t n);
devmath_status devmath_rone_c32(devmath_context *context, devmath_c32 *a, int64_t n);
devmath_status devmath_rone_c64(devmath_context *context, devmath_c64 *a, int64_t n);

/* Sets to a scalar: a = s */
devmath_status devmath_cfill_i8(devmath_context *context, int8_t *a, int8_t s, int64_t n);
devmath_status devmath_cfill_i16(devmath_context *context, int16_t *a, int16_t s, int64_t n);
devmath_status devmath_cfill_i32(devmath_context *context, int32_t *a, int32_t s, int64_t n);
devmath_status devmath_cfill_i64(devmath_context *context, int64_t *a, int64_t s, int64_t n);
devmath_status devmath_cfill_f32(devmath_context *context, float *a, float s, int64_t n);
devmath_status devmath_cfill_f64(devmath_context *context, double *a, double s, int64_t n);
devmath_status devmath_cfill_c32(devmath_context *context, devmath_c32 *a, devmath_c32 s, int64_t n);
devmath_status devmath_cfill_c64(devmath_context *context, devmath_c64 *a, devmath_c64 s, int64_t n);

/* Scales in place: a = s * a */
devmath_status devmath_cmult_i32(devmath_context *context, int32_t *a, int32_t s, int64_t n);
devmath_status devmath_cmult_i64(devmath_context *context, int64_t *a, int64_t s, int64_t n);
devmath_status devmath_cmult_f32(devmath_context *context, float *a, float s, int64_t n);
devmath_status devmath_cmult_f64(devmath_context *context, double *a, double s, int64_t n);
devmath_status devmath_cmult_c32(devmath_context *context, devmath_c32 *a, devmath_c32 s, int64_t n);
devmath_status devmath_cmult_c64(devmath_context *context, devmath_c64 *a, devmath_c64 s, int64_t n);

/* Scales a vector: a = s * b */
devmath_status devmath_cmult2_i32(devmath_context *context, int32_t *a, const int32_t *b, int32_t s, int64_t n);
devmath_status devmath_cmult2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t s, int64_t n);
devmath_status devmath_cmult2_f32(devmath_context *context, float *a, const float *b, float s, int64_t n);
devmath_status devmath_cmult2_f64(devmath_context *context, double *a, const double *b, double s, int64_t n);
devmath_status devmath_cmult2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, devmath_c32 s,
    int64_t n);
devmath_status devmath_cmult2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, devmath_c64 s,
    int64_t n);

/* Divides a scalar by each element, in place: a = s / a */
devmath_status devmath_cdiv_i32(devmath_context *context, int32_t *a, int32_t s, int64_t n);
devmath_status devmath_cdiv_i64(devmath_context *context, int64_t *a, int64_t s, int64_t n);
devmath_status devmath_cdiv_f32(devmath_context *context, float *a, float s, int64_t n);
devmath_status devmath_cdiv_f64(devmath_context *context, double *a, double s, int64_t n);
devmath_status devmath_cdiv_c32(devmath_context *context, devmath_c32 *a, devmath_c32 s, int64_t n);
devmath_status devmath_cdiv_c64(devmath_context *context, devmath_c64 *a, devmath_c64 s, int64_t n);

/* Divides a scalar by each element: a = s / b */
devmath_status devmath_cdiv2_i32(devmath_context *context, int32_t *a, const int32_t *b, int32_t s, int64_t n);
devmath_status devmath_cdiv2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t s, int64_t n);
devmath_status devmath_cdiv2_f32(devmath_context *context, float *a, const float *b, float s, int64_t n);
devmath_status devmath_cdiv2_f64(devmath_context *context, double *a, const double *b, double s, int64_t n);
devmath_status devmath_cdiv2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, devmath_c32 s,
    int64_t n);
devmath_status devmath_cdiv2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, devmath_c64 s,
    int64_t n);

/* Adds a scalar in place: a = a + s */
devmath_status devmath_cadd_i32(devmath_context *context, int32_t *a, int32_t s, int64_t n);
devmath_status devmath_cadd_i64(devmath_context *context, int64_t *a, int64_t s, int64_t n);
devmath_status devmath_cadd_f32(devmath_context *context, float *a, float s, int64_t n);
devmath_status devmath_cadd_f64(devmath_context *context, double *a, double s, int64_t n);
devmath_status devmath_cadd_c32(devmath_context *context, devmath_c32 *a, devmath_c32 s, int64_t n);
devmath_status devmath_cadd_c64(devmath_context *context, devmath_c64 *a, devmath_c64 s, int64_t n);

/* Adds a scalar to a vector: a = b + s */
devmath_status devmath_cadd2_i32(devmath_context *context, int32_t *a, const int32_t *b, int32_t s, int64_t n);
devmath_status devmath_cadd2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t s, int64_t n);
devmath_status devmath_cadd2_f32(devmath_context *context, float *a, const float *b, float s, int64_t n);
devmath_status devmath_cadd2_f64(devmath_context *context, double *a, const double *b, double s, int64_t n);
devmath_status devmath_cadd2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, devmath_c32 s,
    int64_t n);
devmath_status devmath_cadd2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, devmath_c64 s,
    int64_t n);

/* Adds in place: a = a + b */
devmath_status devmath_add2_i32(devmath_context *context, int32_t *a, const int32_t *b, int64_t n);
devmath_status devmath_add2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t n);
devmath_status devmath_add2_f32(devmath_context *context, float *a, const float *b, int64_t n);
devmath_status devmath_add2_f64(devmath_context *context, double *a, const double *b, int64_t n);
devmath_status devmath_add2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, int64_t n);
devmath_status devmath_add2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, int64_t n);

/* Adds two vectors: a = b + c */
devmath_status devmath_add3_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c, int64_t n);
devmath_status devmath_add3_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c, int64_t n);
devmath_status devmath_add3_f32(devmath_context *context, float *a, const float *b, const float *c, int64_t n);
devmath_status devmath_add3_f64(devmath_context *context, double *a, const double *b, const double *c, int64_t n);
devmath_status devmath_add3_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, const devmath_c32 *c,
    int64_t n);
devmath_status devmath_add3_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, const devmath_c64 *c,
    int64_t n);

/* Adds three vectors: a = (b + c) + d */
devmath_status devmath_add4_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c,
    const int32_t *d, int64_t n);
devmath_status devmath_add4_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c,
    const int64_t *d, int64_t n);
devmath_status devmath_add4_f32(devmath_context *context, float *a, const float *b, const float *c, const float *d,
    int64_t n);
devmath_status devmath_add4_f64(devmath_context *context, double *a, const double *b, const double *c,
    const double *d, int64_t n);
devmath_status devmath_add4_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, const devmath_c32 *c,
    const devmath_c32 *d, int64_t n);
devmath_status devmath_add4_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, const devmath_c64 *c,
    const devmath_c64 *d, int64_t n);

/* Subtracts in place: a = a - b */
devmath_status devmath_sub2_i32(devmath_context *context, int32_t *a, const int32_t *b, int64_t n);
devmath_status devmath_sub2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t n);
devmath_status devmath_sub2_f32(devmath_context *context, float *a, const float *b, int64_t n);
devmath_status devmath_sub2_f64(devmath_context *context, double *a, const double *b, int64_t n);
devmath_status devmath_sub2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, int64_t n);
devmath_status devmath_sub2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, int64_t n);

/* Subtracts two vectors: a = b - c */
devmath_status devmath_sub3_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c, int64_t n);
devmath_status devmath_sub3_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c, int64_t n);
devmath_status devmath_sub3_f32(devmath_context *context, float *a, const float *b, const float *c, int64_t n);
devmath_status devmath_sub3_f64(devmath_context *context, double *a, const double *b, const double *c, int64_t n);
devmath_status devmath_sub3_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, const devmath_c32 *c,
    int64_t n);
devmath_status devmath_sub3_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, const devmath_c64 *c,
    int64_t n);

/* Scales in place, and adds a vector: a = s * a + b */
devmath_status devmath_add2s1_i32(devmath_context *context, int32_t *a, const int32_t *b, int32_t s, int64_t n);
devmath_status devmath_add2s1_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t s, int64_t n);
devmath_status devmath_add2s1_f32(devmath_context *context, float *a, const float *b, float s, int64_t n);
devmath_status devmath_add2s1_f64(devmath_context *context, double *a, const double *b, double s, int64_t n);
devmath_status devmath_add2s1_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, devmath_c32 s,
    int64_t n);
devmath_status devmath_add2s1_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, devmath_c64 s,
    int64_t n);

/* Adds a scaled vector: a = a + s * b */
devmath_status devmath_add2s2_i32(devmath_context *context, int32_t *a, const int32_t *b, int32_t s, int64_t n);
devmath_status devmath_add2s2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t s, int64_t n);
devmath_status devmath_add2s2_f32(devmath_context *context, float *a, const float *b, float s, int64_t n);
devmath_status devmath_add2s2_f64(devmath_context *context, double *a, const double *b, double s, int64_t n);
devmath_status devmath_add2s2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, devmath_c32 s,
    int64_t n);
devmath_status devmath_add2s2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, devmath_c64 s,
    int64_t n);

/* Adds a scaled square: a = a + s * (b * b) */
devmath_status devmath_addsqr2s2_i32(devmath_context *context, int32_t *a, const int32_t *b, int32_t s, int64_t n);
devmath_status devmath_addsqr2s2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t s, int64_t n);
devmath_status devmath_addsqr2s2_f32(devmath_context *context, float *a, const float *b, float s, int64_t n);
devmath_status devmath_addsqr2s2_f64(devmath_context *context, double *a, const double *b, double s, int64_t n);
devmath_status devmath_addsqr2s2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, devmath_c32 s,
    int64_t n);
devmath_status devmath_addsqr2s2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, devmath_c64 s,
    int64_t n);

/* Combines two vectors: a = s1 * b + s2 * c */
devmath_status devmath_add3s2_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c,
    int32_t s1, int32_t s2, int64_t n);
devmath_status devmath_add3s2_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c,
    int64_t s1, int64_t s2, int64_t n);
devmath_status devmath_add3s2_f32(devmath_context *context, float *a, const float *b, const float *c, float s1,
    float s2, int64_t n);
devmath_status devmath_add3s2_f64(devmath_context *context, double *a, const double *b, const double *c, double s1,
    double s2, int64_t n);
devmath_status devmath_add3s2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, devmath_c32 s1, devmath_c32 s2, int64_t n);
devmath_status devmath_add3s2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, devmath_c64 s1, devmath_c64 s2, int64_t n);

/* Combines three vectors: a = (s1 * b + s2 * c) + s3 * d */
devmath_status devmath_add4s3_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c,
    const int32_t *d, int32_t s1, int32_t s2, int32_t s3, int64_t n);
devmath_status devmath_add4s3_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c,
    const int64_t *d, int64_t s1, int64_t s2, int64_t s3, int64_t n);
devmath_status devmath_add4s3_f32(devmath_context *context, float *a, const float *b, const float *c, const float *d,
    float s1, float s2, float s3, int64_t n);
devmath_status devmath_add4s3_f64(devmath_context *context, double *a, const double *b, const double *c,
    const double *d, double s1, double s2, double s3, int64_t n);
devmath_status devmath_add4s3_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, const devmath_c32 *d, devmath_c32 s1, devmath_c32 s2, devmath_c32 s3, int64_t n);
devmath_status devmath_add4s3_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, const devmath_c64 *d, devmath_c64 s1, devmath_c64 s2, devmath_c64 s3, int64_t n);

/* Accumulates four vectors, unlike add4s3: a = (((a + s1 * b) + s2 * c) + s3 * d) + s4 * e */
devmath_status devmath_add5s4_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c,
    const int32_t *d, const int32_t *e, int32_t s1, int32_t s2, int32_t s3, int32_t s4, int64_t n);
devmath_status devmath_add5s4_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c,
    const int64_t *d, const int64_t *e, int64_t s1, int64_t s2, int64_t s3, int64_t s4, int64_t n);
devmath_status devmath_add5s4_f32(devmath_context *context, float *a, const float *b, const float *c, const float *d,
    const float *e, float s1, float s2, float s3, float s4, int64_t n);
devmath_status devmath_add5s4_f64(devmath_context *context, double *a, const double *b, const double *c,
    const double *d, const double *e, double s1, double s2, double s3, double s4, int64_t n);
devmath_status devmath_add5s4_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, const devmath_c32 *d, const devmath_c32 *e, devmath_c32 s1, devmath_c32 s2, devmath_c32 s3,
        devmath_c32 s4, int64_t n);
devmath_status devmath_add5s4_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, const devmath_c64 *d, const devmath_c64 *e, devmath_c64 s1, devmath_c64 s2, devmath_c64 s3,
        devmath_c64 s4, int64_t n);

/* Inverts in place: a = 1 / a */
devmath_status devmath_invcol1_i32(devmath_context *context, int32_t *a, int64_t n);
devmath_status devmath_invcol1_i64(devmath_context *context, int64_t *a, int64_t n);
devmath_status devmath_invcol1_f32(devmath_context *context, float *a, int64_t n);
devmath_status devmath_invcol1_f64(devmath_context *context, double *a, int64_t n);
devmath_status devmath_invcol1_c32(devmath_context *context, devmath_c32 *a, int64_t n);
devmath_status devmath_invcol1_c64(devmath_context *context, devmath_c64 *a, int64_t n);

/* Divides in place: a = a / b */
devmath_status devmath_invcol2_i32(devmath_context *context, int32_t *a, const int32_t *b, int64_t n);
devmath_status devmath_invcol2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t n);
devmath_status devmath_invcol2_f32(devmath_context *context, float *a, const float *b, int64_t n);
devmath_status devmath_invcol2_f64(devmath_context *context, double *a, const double *b, int64_t n);
devmath_status devmath_invcol2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, int64_t n);
devmath_status devmath_invcol2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, int64_t n);

/* Divides two vectors: a = b / c */
devmath_status devmath_invcol3_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c, int64_t n);
devmath_status devmath_invcol3_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c, int64_t n);
devmath_status devmath_invcol3_f32(devmath_context *context, float *a, const float *b, const float *c, int64_t n);
devmath_status devmath_invcol3_f64(devmath_context *context, double *a, const double *b, const double *c, int64_t n);
devmath_status devmath_invcol3_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, int64_t n);
devmath_status devmath_invcol3_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, int64_t n);

/* Multiplies in place: a = a * b */
devmath_status devmath_col2_i32(devmath_context *context, int32_t *a, const int32_t *b, int64_t n);
devmath_status devmath_col2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t n);
devmath_status devmath_col2_f32(devmath_context *context, float *a, const float *b, int64_t n);
devmath_status devmath_col2_f64(devmath_context *context, double *a, const double *b, int64_t n);
devmath_status devmath_col2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, int64_t n);
devmath_status devmath_col2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, int64_t n);

/* Multiplies two vectors: a = b * c */
devmath_status devmath_col3_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c, int64_t n);
devmath_status devmath_col3_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c, int64_t n);
devmath_status devmath_col3_f32(devmath_context *context, float *a, const float *b, const float *c, int64_t n);
devmath_status devmath_col3_f64(devmath_context *context, double *a, const double *b, const double *c, int64_t n);
devmath_status devmath_col3_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b, const devmath_c32 *c,
    int64_t n);
devmath_status devmath_col3_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b, const devmath_c64 *c,
    int64_t n);

/* Subtracts a product: a = a - b * c */
devmath_status devmath_subcol3_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c, int64_t n);
devmath_status devmath_subcol3_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c, int64_t n);
devmath_status devmath_subcol3_f32(devmath_context *context, float *a, const float *b, const float *c, int64_t n);
devmath_status devmath_subcol3_f64(devmath_context *context, double *a, const double *b, const double *c, int64_t n);
devmath_status devmath_subcol3_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, int64_t n);
devmath_status devmath_subcol3_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, int64_t n);

/* Adds a product: a = a + b * c */
devmath_status devmath_addcol3_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c, int64_t n);
devmath_status devmath_addcol3_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c, int64_t n);
devmath_status devmath_addcol3_f32(devmath_context *context, float *a, const float *b, const float *c, int64_t n);
devmath_status devmath_addcol3_f64(devmath_context *context, double *a, const double *b, const double *c, int64_t n);
devmath_status devmath_addcol3_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, int64_t n);
devmath_status devmath_addcol3_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, int64_t n);

/* Adds a product of three: a = a + (b * c) * d */
devmath_status devmath_addcol4_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c,
    const int32_t *d, int64_t n);
devmath_status devmath_addcol4_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c,
    const int64_t *d, int64_t n);
devmath_status devmath_addcol4_f32(devmath_context *context, float *a, const float *b, const float *c,
    const float *d, int64_t n);
devmath_status devmath_addcol4_f64(devmath_context *context, double *a, const double *b, const double *c,
    const double *d, int64_t n);
devmath_status devmath_addcol4_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, const devmath_c32 *d, int64_t n);
devmath_status devmath_addcol4_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, const devmath_c64 *d, int64_t n);

/* Adds a scaled product: a = a + (s * b) * c */
devmath_status devmath_addcol3s2_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c,
    int32_t s, int64_t n);
devmath_status devmath_addcol3s2_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c,
    int64_t s, int64_t n);
devmath_status devmath_addcol3s2_f32(devmath_context *context, float *a, const float *b, const float *c, float s,
    int64_t n);
devmath_status devmath_addcol3s2_f64(devmath_context *context, double *a, const double *b, const double *c, double s,
    int64_t n);
devmath_status devmath_addcol3s2_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, devmath_c32 s, int64_t n);
devmath_status devmath_addcol3s2_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, devmath_c64 s, int64_t n);

/* Drops the sign: a = abs(a) */
devmath_status devmath_absval_i32(devmath_context *context, int32_t *a, int64_t n);
devmath_status devmath_absval_i64(devmath_context *context, int64_t *a, int64_t n);
devmath_status devmath_absval_f32(devmath_context *context, float *a, int64_t n);
devmath_status devmath_absval_f64(devmath_context *context, double *a, int64_t n);

/* Takes the square root in place: a = sqrt(a) */
devmath_status devmath_sqrt_inplace_f32(devmath_context *context, float *a, int64_t n);
devmath_status devmath_sqrt_inplace_f64(devmath_context *context, double *a, int64_t n);

/* Takes the larger in place: a = maximum(a, b) */
devmath_status devmath_pwmax2_i32(devmath_context *context, int32_t *a, const int32_t *b, int64_t n);
devmath_status devmath_pwmax2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t n);
devmath_status devmath_pwmax2_f32(devmath_context *context, float *a, const float *b, int64_t n);
devmath_status devmath_pwmax2_f64(devmath_context *context, double *a, const double *b, int64_t n);

/* Takes the larger of two vectors: a = maximum(b, c) */
devmath_status devmath_pwmax3_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c, int64_t n);
devmath_status devmath_pwmax3_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c, int64_t n);
devmath_status devmath_pwmax3_f32(devmath_context *context, float *a, const float *b, const float *c, int64_t n);
devmath_status devmath_pwmax3_f64(devmath_context *context, double *a, const double *b, const double *c, int64_t n);

/* Clips from below, in place: a = maximum(a, s) */
devmath_status devmath_cpwmax2_i32(devmath_context *context, int32_t *a, int32_t s, int64_t n);
devmath_status devmath_cpwmax2_i64(devmath_context *context, int64_t *a, int64_t s, int64_t n);
devmath_status devmath_cpwmax2_f32(devmath_context *context, float *a, float s, int64_t n);
devmath_status devmath_cpwmax2_f64(devmath_context *context, double *a, double s, int64_t n);

/* Clips a vector from below: a = maximum(b, s) */
devmath_status devmath_cpwmax3_i32(devmath_context *context, int32_t *a, const int32_t *b, int32_t s, int64_t n);
devmath_status devmath_cpwmax3_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t s, int64_t n);
devmath_status devmath_cpwmax3_f32(devmath_context *context, float *a, const float *b, float s, int64_t n);
devmath_status devmath_cpwmax3_f64(devmath_context *context, double *a, const double *b, double s, int64_t n);

/* Takes the smaller in place: a = minimum(a, b) */
devmath_status devmath_pwmin2_i32(devmath_context *context, int32_t *a, const int32_t *b, int64_t n);
devmath_status devmath_pwmin2_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t n);
devmath_status devmath_pwmin2_f32(devmath_context *context, float *a, const float *b, int64_t n);
devmath_status devmath_pwmin2_f64(devmath_context *context, double *a, const double *b, int64_t n);

/* Takes the smaller of two vectors: a = minimum(b, c) */
devmath_status devmath_pwmin3_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c, int64_t n);
devmath_status devmath_pwmin3_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c, int64_t n);
devmath_status devmath_pwmin3_f32(devmath_context *context, float *a, const float *b, const float *c, int64_t n);
devmath_status devmath_pwmin3_f64(devmath_context *context, double *a, const double *b, const double *c, int64_t n);

/* Clips from above, in place: a = minimum(a, s) */
devmath_status devmath_cpwmin2_i32(devmath_context *context, int32_t *a, int32_t s, int64_t n);
devmath_status devmath_cpwmin2_i64(devmath_context *context, int64_t *a, int64_t s, int64_t n);
devmath_status devmath_cpwmin2_f32(devmath_context *context, float *a, float s, int64_t n);
devmath_status devmath_cpwmin2_f64(devmath_context *context, double *a, double s, int64_t n);

/* Clips a vector from above: a = minimum(b, s) */
devmath_status devmath_cpwmin3_i32(devmath_context *context, int32_t *a, const int32_t *b, int32_t s, int64_t n);
devmath_status devmath_cpwmin3_i64(devmath_context *context, int64_t *a, const int64_t *b, int64_t s, int64_t n);
devmath_status devmath_cpwmin3_f32(devmath_context *context, float *a, const float *b, float s, int64_t n);
devmath_status devmath_cpwmin3_f64(devmath_context *context, double *a, const double *b, double s, int64_t n);

/* The dot product at each point: a = (u1 * v1 + u2 * v2) + u3 * v3 */
devmath_status devmath_vdot3_i32(devmath_context *context, int32_t *a, const int32_t *u1, const int32_t *u2,
    const int32_t *u3, const int32_t *v1, const int32_t *v2, const int32_t *v3, int64_t n);
devmath_status devmath_vdot3_i64(devmath_context *context, int64_t *a, const int64_t *u1, const int64_t *u2,
    const int64_t *u3, const int64_t *v1, const int64_t *v2, const int64_t *v3, int64_t n);
devmath_status devmath_vdot3_f32(devmath_context *context, float *a, const float *u1, const float *u2,
    const float *u3, const float *v1, const float *v2, const float *v3, int64_t n);
devmath_status devmath_vdot3_f64(devmath_context *context, double *a, const double *u1, const double *u2,
    const double *u3, const double *v1, const double *v2, const double *v3, int64_t n);
devmath_status devmath_vdot3_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *u1,
    const devmath_c32 *u2, const devmath_c32 *u3, const devmath_c32 *v1, const devmath_c32 *v2,
        const devmath_c32 *v3, int64_t n);
devmath_status devmath_vdot3_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *u1,
    const devmath_c64 *u2, const devmath_c64 *u3, const devmath_c64 *v1, const devmath_c64 *v2,
        const devmath_c64 *v3, int64_t n);

/* The cross product, where u may be v or w: u1 = v2 * w3 - v3 * w2; u2 = v3 * w1 - v1 * w3; u3 = v1 * w2 - v2 * w1 */
devmath_status devmath_vcross_i32(devmath_context *context, int32_t *u1, int32_t *u2, int32_t *u3, const int32_t *v1,
    const int32_t *v2, const int32_t *v3, const int32_t *w1, const int32_t *w2, const int32_t *w3, int64_t n);
devmath_status devmath_vcross_i64(devmath_context *context, int64_t *u1, int64_t *u2, int64_t *u3, const int64_t *v1,
    const int64_t *v2, const int64_t *v3, const int64_t *w1, const int64_t *w2, const int64_t *w3, int64_t n);
devmath_status devmath_vcross_f32(devmath_context *context, float *u1, float *u2, float *u3, const float *v1,
    const float *v2, const float *v3, const float *w1, const float *w2, const float *w3, int64_t n);
devmath_status devmath_vcross_f64(devmath_context *context, double *u1, double *u2, double *u3, const double *v1,
    const double *v2, const double *v3, const double *w1, const double *w2, const double *w3, int64_t n);
devmath_status devmath_vcross_c32(devmath_context *context, devmath_c32 *u1, devmath_c32 *u2, devmath_c32 *u3,
    const devmath_c32 *v1, const devmath_c32 *v2, const devmath_c32 *v3, const devmath_c32 *w1,
        const devmath_c32 *w2, const devmath_c32 *w3, int64_t n);
devmath_status devmath_vcross_c64(devmath_context *context, devmath_c64 *u1, devmath_c64 *u2, devmath_c64 *u3,
    const devmath_c64 *v1, const devmath_c64 *v2, const devmath_c64 *v3, const devmath_c64 *w1,
        const devmath_c64 *w2, const devmath_c64 *w3, int64_t n);

/* Scales and shifts: a = s1 * a + s2 */
devmath_status devmath_affine_i32(devmath_context *context, int32_t *a, int32_t s1, int32_t s2, int64_t n);
devmath_status devmath_affine_i64(devmath_context *context, int64_t *a, int64_t s1, int64_t s2, int64_t n);
devmath_status devmath_affine_f32(devmath_context *context, float *a, float s1, float s2, int64_t n);
devmath_status devmath_affine_f64(devmath_context *context, double *a, double s1, double s2, int64_t n);
devmath_status devmath_affine_c32(devmath_context *context, devmath_c32 *a, devmath_c32 s1, devmath_c32 s2, int64_t n);
devmath_status devmath_affine_c64(devmath_context *context, devmath_c64 *a, devmath_c64 s1, devmath_c64 s2, int64_t n);

/* Conjugates complex data: a = conj(a) */
devmath_status devmath_conjugate_c32(devmath_context *context, devmath_c32 *a, int64_t n);
devmath_status devmath_conjugate_c64(devmath_context *context, devmath_c64 *a, int64_t n);

/* Conjugates, scales and shifts complex data: a = s1 * conj(a) + s2 */
devmath_status devmath_affine_conj_c32(devmath_context *context, devmath_c32 *a, devmath_c32 s1, devmath_c32 s2,
    int64_t n);
devmath_status devmath_affine_conj_c64(devmath_context *context, devmath_c64 *a, devmath_c64 s1, devmath_c64 s2,
    int64_t n);

/* A weighted dot product on this rank alone: sum((u * v) * w) */
devmath_status devmath_vlsc3_i32(devmath_context *context, const int32_t *u, const int32_t *v, const int32_t *w,
    int64_t n, int64_t *result);
devmath_status devmath_vlsc3_i64(devmath_context *context, const int64_t *u, const int64_t *v, const int64_t *w,
    int64_t n, int64_t *result);
devmath_status devmath_vlsc3_f32(devmath_context *context, const float *u, const float *v, const float *w, int64_t n,
    float *result);
devmath_status devmath_vlsc3_f64(devmath_context *context, const double *u, const double *v, const double *w,
    int64_t n, double *result);
devmath_status devmath_vlsc3_c32(devmath_context *context, const devmath_c32 *u, const devmath_c32 *v,
    const devmath_c32 *w, int64_t n, devmath_c32 *result);
devmath_status devmath_vlsc3_c64(devmath_context *context, const devmath_c64 *u, const devmath_c64 *v,
    const devmath_c64 *w, int64_t n, devmath_c64 *result);

/* The sum over all ranks: sum(a) */
devmath_status devmath_glsum_i8(devmath_context *context, const int8_t *a, int64_t n, int64_t *result);
devmath_status devmath_glsum_i16(devmath_context *context, const int16_t *a, int64_t n, int64_t *result);
devmath_status devmath_glsum_i32(devmath_context *context, const int32_t *a, int64_t n, int64_t *result);
devmath_status devmath_glsum_i64(devmath_context *context, const int64_t *a, int64_t n, int64_t *result);
devmath_status devmath_glsum_f32(devmath_context *context, const float *a, int64_t n, float *result);
devmath_status devmath_glsum_f64(devmath_context *context, const double *a, int64_t n, double *result);
devmath_status devmath_glsum_c32(devmath_context *context, const devmath_c32 *a, int64_t n, devmath_c32 *result);
devmath_status devmath_glsum_c64(devmath_context *context, const devmath_c64 *a, int64_t n, devmath_c64 *result);

/* The dot product over all ranks, without conjugation: sum(a * b) */
devmath_status devmath_glsc2_i32(devmath_context *context, const int32_t *a, const int32_t *b, int64_t n,
    int64_t *result);
devmath_status devmath_glsc2_i64(devmath_context *context, const int64_t *a, const int64_t *b, int64_t n,
    int64_t *result);
devmath_status devmath_glsc2_f32(devmath_context *context, const float *a, const float *b, int64_t n, float *result);
devmath_status devmath_glsc2_f64(devmath_context *context, const double *a, const double *b, int64_t n, double *result);
devmath_status devmath_glsc2_c32(devmath_context *context, const devmath_c32 *a, const devmath_c32 *b, int64_t n,
    devmath_c32 *result);
devmath_status devmath_glsc2_c64(devmath_context *context, const devmath_c64 *a, const devmath_c64 *b, int64_t n,
    devmath_c64 *result);

/* A weighted dot product over all ranks: sum((a * b) * c) */
devmath_status devmath_glsc3_i32(devmath_context *context, const int32_t *a, const int32_t *b, const int32_t *c,
    int64_t n, int64_t *result);
devmath_status devmath_glsc3_i64(devmath_context *context, const int64_t *a, const int64_t *b, const int64_t *c,
    int64_t n, int64_t *result);
devmath_status devmath_glsc3_f32(devmath_context *context, const float *a, const float *b, const float *c, int64_t n,
    float *result);
devmath_status devmath_glsc3_f64(devmath_context *context, const double *a, const double *b, const double *c,
    int64_t n, double *result);
devmath_status devmath_glsc3_c32(devmath_context *context, const devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, int64_t n, devmath_c32 *result);
devmath_status devmath_glsc3_c64(devmath_context *context, const devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, int64_t n, devmath_c64 *result);

/* The Euclidean distance over all ranks: norm(a - b) */
devmath_status devmath_glsubnorm_f32(devmath_context *context, const float *a, const float *b, int64_t n,
    float *result);
devmath_status devmath_glsubnorm_f64(devmath_context *context, const double *a, const double *b, int64_t n,
    double *result);

/* The largest element of all ranks: max(a) */
devmath_status devmath_glmax_i32(devmath_context *context, const int32_t *a, int64_t n, int32_t *result);
devmath_status devmath_glmax_i64(devmath_context *context, const int64_t *a, int64_t n, int64_t *result);
devmath_status devmath_glmax_f32(devmath_context *context, const float *a, int64_t n, float *result);
devmath_status devmath_glmax_f64(devmath_context *context, const double *a, int64_t n, double *result);

/* The smallest element of all ranks: min(a) */
devmath_status devmath_glmin_i32(devmath_context *context, const int32_t *a, int64_t n, int32_t *result);
devmath_status devmath_glmin_i64(devmath_context *context, const int64_t *a, int64_t n, int64_t *result);
devmath_status devmath_glmin_f32(devmath_context *context, const float *a, int64_t n, float *result);
devmath_status devmath_glmin_f64(devmath_context *context, const double *a, int64_t n, double *result);

/* Copies some elements: a[p] = b[p] */
devmath_status devmath_masked_copy_i8(devmath_context *context, int8_t *a, const int8_t *b, devmath_mask *mask);
devmath_status devmath_masked_copy_i16(devmath_context *context, int16_t *a, const int16_t *b, devmath_mask *mask);
devmath_status devmath_masked_copy_i32(devmath_context *context, int32_t *a, const int32_t *b, devmath_mask *mask);
devmath_status devmath_masked_copy_i64(devmath_context *context, int64_t *a, const int64_t *b, devmath_mask *mask);
devmath_status devmath_masked_copy_f32(devmath_context *context, float *a, const float *b, devmath_mask *mask);
devmath_status devmath_masked_copy_f64(devmath_context *context, double *a, const double *b, devmath_mask *mask);
devmath_status devmath_masked_copy_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    devmath_mask *mask);
devmath_status devmath_masked_copy_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    devmath_mask *mask);

/* Gathers: a[i] = b[p] */
devmath_status devmath_masked_gather_copy_i8(devmath_context *context, int8_t *a, const int8_t *b, devmath_mask *mask);
devmath_status devmath_masked_gather_copy_i16(devmath_context *context, int16_t *a, const int16_t *b,
    devmath_mask *mask);
devmath_status devmath_masked_gather_copy_i32(devmath_context *context, int32_t *a, const int32_t *b,
    devmath_mask *mask);
devmath_status devmath_masked_gather_copy_i64(devmath_context *context, int64_t *a, const int64_t *b,
    devmath_mask *mask);
devmath_status devmath_masked_gather_copy_f32(devmath_context *context, float *a, const float *b, devmath_mask *mask);
devmath_status devmath_masked_gather_copy_f64(devmath_context *context, double *a, const double *b, devmath_mask *mask);
devmath_status devmath_masked_gather_copy_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    devmath_mask *mask);
devmath_status devmath_masked_gather_copy_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    devmath_mask *mask);

/* Scatters, and an element's last entry wins: a[p] = b[i] */
devmath_status devmath_masked_scatter_copy_i8(devmath_context *context, int8_t *a, const int8_t *b, devmath_mask *mask);
devmath_status devmath_masked_scatter_copy_i16(devmath_context *context, int16_t *a, const int16_t *b,
    devmath_mask *mask);
devmath_status devmath_masked_scatter_copy_i32(devmath_context *context, int32_t *a, const int32_t *b,
    devmath_mask *mask);
devmath_status devmath_masked_scatter_copy_i64(devmath_context *context, int64_t *a, const int64_t *b,
    devmath_mask *mask);
devmath_status devmath_masked_scatter_copy_f32(devmath_context *context, float *a, const float *b, devmath_mask *mask);
devmath_status devmath_masked_scatter_copy_f64(devmath_context *context, double *a, const double *b,
    devmath_mask *mask);
devmath_status devmath_masked_scatter_copy_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    devmath_mask *mask);
devmath_status devmath_masked_scatter_copy_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    devmath_mask *mask);

/* Scatters and adds, in the mask's order: a[p] = a[p] + b[i] */
devmath_status devmath_masked_scatter_add_i32(devmath_context *context, int32_t *a, const int32_t *b,
    devmath_mask *mask);
devmath_status devmath_masked_scatter_add_i64(devmath_context *context, int64_t *a, const int64_t *b,
    devmath_mask *mask);
devmath_status devmath_masked_scatter_add_f32(devmath_context *context, float *a, const float *b, devmath_mask *mask);
devmath_status devmath_masked_scatter_add_f64(devmath_context *context, double *a, const double *b, devmath_mask *mask);
devmath_status devmath_masked_scatter_add_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    devmath_mask *mask);
devmath_status devmath_masked_scatter_add_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    devmath_mask *mask);

/* Sets some elements to a scalar: a[p] = s */
devmath_status devmath_cfill_mask_i8(devmath_context *context, int8_t *a, int8_t s, devmath_mask *mask);
devmath_status devmath_cfill_mask_i16(devmath_context *context, int16_t *a, int16_t s, devmath_mask *mask);
devmath_status devmath_cfill_mask_i32(devmath_context *context, int32_t *a, int32_t s, devmath_mask *mask);
devmath_status devmath_cfill_mask_i64(devmath_context *context, int64_t *a, int64_t s, devmath_mask *mask);
devmath_status devmath_cfill_mask_f32(devmath_context *context, float *a, float s, devmath_mask *mask);
devmath_status devmath_cfill_mask_f64(devmath_context *context, double *a, double s, devmath_mask *mask);
devmath_status devmath_cfill_mask_c32(devmath_context *context, devmath_c32 *a, devmath_c32 s, devmath_mask *mask);
devmath_status devmath_cfill_mask_c64(devmath_context *context, devmath_c64 *a, devmath_c64 s, devmath_mask *mask);

/* Adds a scalar to some elements: a[p] = a[p] + s */
devmath_status devmath_cadd_mask_i32(devmath_context *context, int32_t *a, int32_t s, devmath_mask *mask);
devmath_status devmath_cadd_mask_i64(devmath_context *context, int64_t *a, int64_t s, devmath_mask *mask);
devmath_status devmath_cadd_mask_f32(devmath_context *context, float *a, float s, devmath_mask *mask);
devmath_status devmath_cadd_mask_f64(devmath_context *context, double *a, double s, devmath_mask *mask);
devmath_status devmath_cadd_mask_c32(devmath_context *context, devmath_c32 *a, devmath_c32 s, devmath_mask *mask);
devmath_status devmath_cadd_mask_c64(devmath_context *context, devmath_c64 *a, devmath_c64 s, devmath_mask *mask);

/* Inverts some elements: a[p] = 1 / a[p] */
devmath_status devmath_invcol1_mask_i32(devmath_context *context, int32_t *a, devmath_mask *mask);
devmath_status devmath_invcol1_mask_i64(devmath_context *context, int64_t *a, devmath_mask *mask);
devmath_status devmath_invcol1_mask_f32(devmath_context *context, float *a, devmath_mask *mask);
devmath_status devmath_invcol1_mask_f64(devmath_context *context, double *a, devmath_mask *mask);
devmath_status devmath_invcol1_mask_c32(devmath_context *context, devmath_c32 *a, devmath_mask *mask);
devmath_status devmath_invcol1_mask_c64(devmath_context *context, devmath_c64 *a, devmath_mask *mask);

/* Multiplies some elements in place: a[p] = a[p] * b[p] */
devmath_status devmath_col2_mask_i32(devmath_context *context, int32_t *a, const int32_t *b, devmath_mask *mask);
devmath_status devmath_col2_mask_i64(devmath_context *context, int64_t *a, const int64_t *b, devmath_mask *mask);
devmath_status devmath_col2_mask_f32(devmath_context *context, float *a, const float *b, devmath_mask *mask);
devmath_status devmath_col2_mask_f64(devmath_context *context, double *a, const double *b, devmath_mask *mask);
devmath_status devmath_col2_mask_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    devmath_mask *mask);
devmath_status devmath_col2_mask_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    devmath_mask *mask);

/* Multiplies some elements of two vectors: a[p] = b[p] * c[p] */
devmath_status devmath_col3_mask_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c,
    devmath_mask *mask);
devmath_status devmath_col3_mask_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c,
    devmath_mask *mask);
devmath_status devmath_col3_mask_f32(devmath_context *context, float *a, const float *b, const float *c,
    devmath_mask *mask);
devmath_status devmath_col3_mask_f64(devmath_context *context, double *a, const double *b, const double *c,
    devmath_mask *mask);
devmath_status devmath_col3_mask_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, devmath_mask *mask);
devmath_status devmath_col3_mask_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, devmath_mask *mask);

/* Subtracts some elements of two vectors: a[p] = b[p] - c[p] */
devmath_status devmath_sub3_mask_i32(devmath_context *context, int32_t *a, const int32_t *b, const int32_t *c,
    devmath_mask *mask);
devmath_status devmath_sub3_mask_i64(devmath_context *context, int64_t *a, const int64_t *b, const int64_t *c,
    devmath_mask *mask);
devmath_status devmath_sub3_mask_f32(devmath_context *context, float *a, const float *b, const float *c,
    devmath_mask *mask);
devmath_status devmath_sub3_mask_f64(devmath_context *context, double *a, const double *b, const double *c,
    devmath_mask *mask);
devmath_status devmath_sub3_mask_c32(devmath_context *context, devmath_c32 *a, const devmath_c32 *b,
    const devmath_c32 *c, devmath_mask *mask);
devmath_status devmath_sub3_mask_c64(devmath_context *context, devmath_c64 *a, const devmath_c64 *b,
    const devmath_c64 *c, devmath_mask *mask);

/* y = y + t, where t starts at 0 and takes t = t + xs[k] ss[k] for each k in order. `xs` and `ss` are on the host. */
devmath_status devmath_add2s2_many_i32(devmath_context *context, int32_t *y, int32_t *const *xs, const int32_t *ss,
    int64_t count, int64_t n);
devmath_status devmath_add2s2_many_i64(devmath_context *context, int64_t *y, int64_t *const *xs, const int64_t *ss,
    int64_t count, int64_t n);
devmath_status devmath_add2s2_many_f32(devmath_context *context, float *y, float *const *xs, const float *ss,
    int64_t count, int64_t n);
devmath_status devmath_add2s2_many_f64(devmath_context *context, double *y, double *const *xs, const double *ss,
    int64_t count, int64_t n);
devmath_status devmath_add2s2_many_c32(devmath_context *context, devmath_c32 *y, devmath_c32 *const *xs,
    const devmath_c32 *ss, int64_t count, int64_t n);
devmath_status devmath_add2s2_many_c64(devmath_context *context, devmath_c64 *y, devmath_c64 *const *xs,
    const devmath_c64 *ss, int64_t count, int64_t n);

/* For each k, the sum of (w vs[k]) c over all ranks, in one collective. `vs` and `results` are on the host. */
devmath_status devmath_glsc3_many_i32(devmath_context *context, const int32_t *w, int32_t *const *vs,
    const int32_t *c, int64_t count, int64_t n, int64_t *results);
devmath_status devmath_glsc3_many_i64(devmath_context *context, const int64_t *w, int64_t *const *vs,
    const int64_t *c, int64_t count, int64_t n, int64_t *results);
devmath_status devmath_glsc3_many_f32(devmath_context *context, const float *w, float *const *vs, const float *c,
    int64_t count, int64_t n, float *results);
devmath_status devmath_glsc3_many_f64(devmath_context *context, const double *w, double *const *vs, const double *c,
    int64_t count, int64_t n, double *results);
devmath_status devmath_glsc3_many_c32(devmath_context *context, const devmath_c32 *w, devmath_c32 *const *vs,
    const devmath_c32 *c, int64_t count, int64_t n, devmath_c32 *results);
devmath_status devmath_glsc3_many_c64(devmath_context *context, const devmath_c64 *w, devmath_c64 *const *vs,
    const devmath_c64 *c, int64_t count, int64_t n, devmath_c64 *results);

/* a = (that part of a, 0), where `part` is DEVMATH_RE or DEVMATH_IM */
devmath_status devmath_keep_part_c32(devmath_context *context, devmath_c32 *a, int part, int64_t n);
devmath_status devmath_keep_part_c64(devmath_context *context, devmath_c64 *a, int part, int64_t n);

#ifdef __cplusplus
}
#endif

#endif
