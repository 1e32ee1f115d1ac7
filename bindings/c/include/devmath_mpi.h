/* devmath on MPI. The library links no MPI, so these hooks are compiled with your program. Only devmath_set_comm is public. */
#ifndef DEVMATH_MPI_H
#define DEVMATH_MPI_H

#include <devmath.h>
#include <mpi.h>
#include <stdint.h>
#include <string.h>

/* The hooks' data is the communicator's number, so nothing has to be kept alive. */
static inline MPI_Comm devmath_mpi_comm_(void *data) { return MPI_Comm_f2c((MPI_Fint)(intptr_t)data); }

static inline void devmath_mpi_rank_(void *data, int *rank, int *size) {
    MPI_Comm_rank(devmath_mpi_comm_(data), rank);
    MPI_Comm_size(devmath_mpi_comm_(data), size);
}

static inline int devmath_mpi_sum_(void *data, int64_t *words, int count) {
    return MPI_Allreduce(MPI_IN_PLACE, words, count, MPI_INT64_T, MPI_SUM, devmath_mpi_comm_(data));
}

static inline int devmath_mpi_start_(void *data, const int64_t *words, int64_t *totals, int count, void *request) {
    return MPI_Iallreduce(words, totals, count, MPI_INT64_T, MPI_SUM, devmath_mpi_comm_(data), (MPI_Request *)request);
}

static inline int devmath_mpi_wait_(void *data, void *request) {
    (void)data;
    return MPI_Wait((MPI_Request *)request, MPI_STATUS_IGNORE);
}

static inline void devmath_mpi_join_(void *earlier, void *later, int *count, MPI_Datatype *element) {
    MPI_Count bytes;
    MPI_Type_size_x(*element, &bytes);
    const int64_t words = bytes / (MPI_Count)sizeof(int64_t);
    for (int k = 0; k < *count; ++k) devmath_merge_totals((int64_t *)earlier + k * words, (int64_t *)later + k * words, words);
}

static inline MPI_Op devmath_mpi_op_(void) {
    static MPI_Op op;
    static int is_made;
    if (!is_made) is_made = MPI_Op_create(devmath_mpi_join_, 0, &op) == MPI_SUCCESS;
    return op;
}

static inline int devmath_mpi_merge_(void *data, const int64_t *words, int64_t *totals, int count, void *request) {
    MPI_Datatype element;
    MPI_Type_contiguous(count, MPI_INT64_T, &element);
    MPI_Type_commit(&element);
    const MPI_Comm comm = devmath_mpi_comm_(data);
    const int status = request ? MPI_Iallreduce(words, totals, 1, element, devmath_mpi_op_(), comm, (MPI_Request *)request)
                               : MPI_Allreduce(words, totals, 1, element, devmath_mpi_op_(), comm);
    MPI_Type_free(&element);
    return status;
}

static inline int devmath_mpi_post_(void *data, int is_sent, int peer, int tag, void *address, int bytes, int64_t *ticket) {
    MPI_Request request = MPI_REQUEST_NULL;
    const int status = is_sent ? MPI_Isend(address, bytes, MPI_BYTE, peer, tag, devmath_mpi_comm_(data), &request)
                               : MPI_Irecv(address, bytes, MPI_BYTE, peer, tag, devmath_mpi_comm_(data), &request);
    memcpy(ticket, &request, sizeof(MPI_Request));
    return status;
}

static inline int devmath_mpi_finish_(void *data, int64_t ticket, int *bytes) {
    MPI_Request request;
    MPI_Status found;
    (void)data;
    memcpy(&request, &ticket, sizeof(MPI_Request));
    const int status = MPI_Wait(&request, &found);
    return status == MPI_SUCCESS ? MPI_Get_count(&found, MPI_BYTE, bytes) : status;
}

static inline int devmath_mpi_probe_(void *data, int peer, int tag, int *bytes) {
    MPI_Status found;
    const int status = MPI_Probe(peer, tag, devmath_mpi_comm_(data), &found);
    return status == MPI_SUCCESS ? MPI_Get_count(&found, MPI_BYTE, bytes) : status;
}

/* A probe that finds something may do nothing else, and no rank sends to itself. */
static inline void devmath_mpi_progress_(void *data) {
    int has_ended, rank, is_found;
    MPI_Finalized(&has_ended);
    if (has_ended) return;
    MPI_Comm_rank(devmath_mpi_comm_(data), &rank);
    MPI_Iprobe(rank, 0, devmath_mpi_comm_(data), &is_found, MPI_STATUS_IGNORE);
}

/* Makes the context's `gl` routines and its later plans span a communicator. All of its ranks call this. It works on a
 * duplicate, which lasts until MPI ends. */
static inline devmath_status devmath_set_comm(devmath_context *context, MPI_Comm comm) {
    int size;
    MPI_Comm duplicate;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const devmath_status status = devmath_check_world(size);
    if (status != DEVMATH_OK) return status;
    devmath_mpi_op_();
    MPI_Comm_dup(comm, &duplicate);
    return devmath_set_messenger(context, devmath_mpi_rank_, devmath_mpi_sum_, devmath_mpi_start_, devmath_mpi_wait_,
        devmath_mpi_merge_, devmath_mpi_post_, devmath_mpi_finish_, devmath_mpi_probe_, devmath_mpi_progress_,
        (void *)(intptr_t)MPI_Comm_c2f(duplicate));
}

#endif
