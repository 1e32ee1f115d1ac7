/* An N_Vector for SUNDIALS 6 and 7 whose elements are on a devmath device.
 *
 * Its reductions span the context's ranks, and round as devmath_set_sums says. An operation cannot report an error to
 * SUNDIALS, so one that fails prints why and ends the process with the status 1. */
#ifndef NVECTOR_DEVMATH_H
#define NVECTOR_DEVMATH_H

#include <devmath.h>
#include <sundials/sundials_nvector.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Makes a vector of zeros with this rank's `length`. All of the context's ranks call this together, and the context must
 * outlast the vector and its clones. After a failure on any rank it is null on all, and the reason has been printed. */
N_Vector N_VNew_Devmath(devmath_context *context, sunindextype length, SUNContext sunctx);

/* The same on device memory that devmath knows, which stays the caller's. */
N_Vector N_VMake_Devmath(devmath_context *context, sunindextype length, sunrealtype *data, SUNContext sunctx);

/* Gives N_VGetCommunicator its answer, which MPIManyVector needs of a vector that spans ranks. It is the address of the MPI_Comm
 * that the context was given, and must outlast the vector and its later clones. */
void N_VSetCommunicator_Devmath(N_Vector v, void *communicator);

/* The vector as an argument of a script or a kernel. Its `data` is the device address, and its `length` this rank's. */
devmath_argument N_VGetArgument_Devmath(N_Vector v);

/* Copy this rank's elements from and to the host, and wait. */
devmath_status N_VCopyToDevice_Devmath(N_Vector v, const sunrealtype *host);
devmath_status N_VCopyFromDevice_Devmath(N_Vector v, sunrealtype *host);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
