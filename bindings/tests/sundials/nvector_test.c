/* Runs SUNDIALS's own tests on the N_Vector, and then some of ours, on any number of ranks. */
#include "theirs.h"

#include <devmath_mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <test_nvector.h>
#ifdef HAS_MANY_VECTOR
#include <nvector/nvector_mpimanyvector.h>
#endif

enum { LENGTH = 1500, MANY = 50 };

#define CHECK(holds) \
    if (!(holds)) fprintf(stderr, "line %d: %s\n", __LINE__, devmath_error_message()), MPI_Abort(MPI_COMM_WORLD, 1)
#define OK(call) CHECK((call) == DEVMATH_OK)

static devmath_context *ctx;
static sunrealtype host[LENGTH];

/* What those tests ask of a vector's author. */

int check_ans(sunrealtype expected, N_Vector x, sunindextype length) {
    int wrong = 0;
    OK(N_VCopyFromDevice_Devmath(x, host));
    for (sunindextype i = 0; i < length; ++i) wrong |= host[i] != expected;
    return wrong;
}

sunbooleantype has_data(N_Vector x) { return N_VGetDeviceArrayPointer(x) != NULL; }

void set_element_range(N_Vector x, sunindextype first, sunindextype last, sunrealtype value) {
    OK(devmath_cfill_f64(ctx, N_VGetDeviceArrayPointer(x) + first, value, last - first + 1));
}

void set_element(N_Vector x, sunindextype i, sunrealtype value) { set_element_range(x, i, i, value); }

sunrealtype get_element(N_Vector x, sunindextype i) {
    OK(devmath_memcpy(ctx, host, N_VGetDeviceArrayPointer(x) + i, sizeof *host, DEVMATH_DEVICE_TO_HOST));
    return *host;
}

double max_time(N_Vector x, double time) { return (void)x, time; }

void sync_device(N_Vector x) {
    (void)x;
    OK(devmath_synchronize(ctx));
}

static int their_failures(N_Vector x, N_Vector y, N_Vector z, int rank) {
    int (*const on_one[])(N_Vector, sunindextype, int) = {Test_N_VMake, Test_N_VClone, Test_N_VConst, Test_N_VMaxNorm, Test_N_VMin,
        Test_N_VL1Norm, Test_N_VLinearCombination, Test_N_VScaleAddMulti, Test_N_VDotProdMulti, Test_N_VLinearSumVectorArray,
        Test_N_VScaleVectorArray, Test_N_VConstVectorArray, Test_N_VWrmsNormVectorArray, Test_N_VWrmsNormMaskVectorArray,
        Test_N_VScaleAddMultiVectorArray, Test_N_VLinearCombinationVectorArray, Test_N_VMaxNormLocal, Test_N_VMinLocal,
        Test_N_VL1NormLocal, Test_N_VDotProdMultiLocal, Test_N_VDotProdMultiAllReduce, Test_N_VBufSize, Test_N_VBufPack,
        Test_N_VBufUnpack};
    int (*const on_two[])(N_Vector, N_Vector, sunindextype, int) = {Test_N_VScale, Test_N_VAbs, Test_N_VInv, Test_N_VAddConst,
        Test_N_VDotProd, Test_N_VWrmsNorm, Test_N_VWL2Norm, Test_N_VCompare, Test_N_VInvTest, Test_N_VMinQuotient, Test_N_VDotProdLocal,
        Test_N_VWSqrSumLocal, Test_N_VInvTestLocal, Test_N_VMinQuotientLocal};
    int (*const on_three[])(N_Vector, N_Vector, N_Vector, sunindextype, int) = {Test_N_VLinearSum, Test_N_VProd, Test_N_VDiv,
        Test_N_VWrmsNormMask, Test_N_VConstrMask, Test_N_VWSqrSumMaskLocal, Test_N_VConstrMaskLocal};
    int failures = Test_N_VGetVectorID(x, SUNDIALS_NVEC_CUSTOM, rank) + Test_N_VGetLength(x, rank) + Test_N_VCloneEmpty(x, rank);
    failures += Test_N_VCloneEmptyVectorArray(5, x, rank) + Test_N_VCloneVectorArray(5, x, LENGTH, rank);
    if (N_VGetArrayPointer(x)) {
        N_Vector empty = N_VCloneEmpty(x);
        failures += Test_N_VGetArrayPointer(x, LENGTH, rank) + Test_N_VSetArrayPointer(empty, LENGTH, rank);
        N_VDestroy(empty);
    }
    for (size_t k = 0; k < sizeof on_one / sizeof *on_one; ++k) failures += on_one[k](x, LENGTH, rank);
    for (size_t k = 0; k < sizeof on_two / sizeof *on_two; ++k) failures += on_two[k](x, y, LENGTH, rank);
    for (size_t k = 0; k < sizeof on_three / sizeof *on_three; ++k) failures += on_three[k](x, y, z, LENGTH, rank);
    return failures;
}

/* Lists that take several runs. */
static void test_long_lists(N_Vector x, int ranks) {
    N_Vector *many = N_VCloneVectorArray(MANY, x);
    sunrealtype numbers[MANY], totals[MANY];
    for (int k = 0; k < MANY; ++k) numbers[k] = k;
    N_VConst(2, x);
    N_VConstVectorArray(MANY, 1, many);
    N_VScaleAddMulti(MANY, numbers, x, many, many);
    N_VLinearSumVectorArray(MANY, 3, many, -2, many, many);
    N_VDotProdMulti(MANY, x, many, totals);
    for (int k = 0; k < MANY; ++k) CHECK(totals[k] == 2 * (2 * k + 1) * LENGTH * ranks);
    N_VLinearCombination(MANY, numbers, many, many[0]);
    CHECK(!check_ans(MANY * (MANY - 1) * (4 * MANY + 1) / 6, many[0], LENGTH));
    N_VDestroyVectorArray(many, MANY);
}

/* The last rank has one element, and the others have none. Then the last has too few. */
static void test_edges(int is_last) {
    N_Vector x = N_VNew_Devmath(ctx, is_last, sunctx), z = N_VClone(x);
    N_VConst(-4, x);
    CHECK(N_VGetLength(x) == 1 && N_VMaxNorm(x) == 4 && N_VMin(x) == -4 && N_VWrmsNorm(x, x) == 16);
    CHECK(N_VMaxNormLocal(x) == 4 * is_last && N_VMinQuotient(x, z) == SUN_BIG_REAL && !N_VInvTest(z, z));
    CHECK(N_VInvTest(x, x) && N_VMin(x) == -0.25 && N_VConstrMaskLocal(z, x, z));
    CHECK(!N_VMake_Devmath(ctx, 2 * is_last, N_VGetDeviceArrayPointer(x), sunctx) && !N_VNew_Devmath(ctx, -is_last, sunctx));
    N_VDestroy(x), N_VDestroy(z);
}

/* As SUNDIALS does for a Jacobian by differences. Two vectors share the column. */
static void test_lent_memory(N_Vector own) {
    static sunrealtype column[LENGTH];
    sunrealtype *saved = N_VGetArrayPointer(own);
    if (!saved) return;
    N_Vector other = N_VCloneEmpty(own);
    N_VConst(3, own);
    N_VSetArrayPointer(column, own), N_VSetArrayPointer(column, other);
    N_VConst(4, own);
    N_VSetArrayPointer(saved, own);
    N_VProd(own, other, other);
    CHECK(column[0] == 12 && column[LENGTH - 1] == 12 && saved[0] == 3);
    N_VDestroy(other);
}

static void test_communicator(N_Vector x) {
    static MPI_Comm world;
    world = MPI_COMM_WORLD;
    N_VSetCommunicator_Devmath(x, &world);
#ifdef HAS_MANY_VECTOR
    N_Vector part = N_VClone(x), many = N_VMake_MPIManyVector(world, 1, &part, sunctx);
    N_VConst(1, many);
    CHECK(N_VGetLength(many) == N_VGetLength(x) && N_VWrmsNorm(many, many) == 1);
    N_VDestroy(many), N_VDestroy(part);
#endif
}

int main(void) {
    int rank, ranks;
    void *memory;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(!SUNContext_Create(NO_COMMUNICATOR, &sunctx));
    OK(devmath_context_create(NULL, &ctx));
    OK(devmath_set_comm(ctx, MPI_COMM_WORLD));
    OK(devmath_alloc(ctx, sizeof host, "x", &memory));
    N_Vector x = N_VMake_Devmath(ctx, LENGTH, memory, sunctx), y = N_VNew_Devmath(ctx, LENGTH, sunctx), z = N_VClone(x);
    CHECK(x && y && z && their_failures(x, y, z, rank) == 0);
    test_long_lists(x, ranks);
    test_lent_memory(y);
    test_communicator(y);
    test_edges(rank == ranks - 1);
    N_VDestroy(x), N_VDestroy(y), N_VDestroy(z);
    OK(devmath_free(memory));
    int64_t live, bytes;
    OK(devmath_allocated(NULL, &live, &bytes));
    CHECK(live == 0);
    if (rank == 0) puts("the N_Vector passes");
    return MPI_Finalize();
}
