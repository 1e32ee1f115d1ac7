/* SUNDIALS 6's tests of vectors, with what they need from 7. */
#include <nvector_devmath.h>
#if SUNDIALS_VERSION_MAJOR >= 7
#define realtype sunrealtype
#define booleantype sunbooleantype
#define RCONST SUN_RCONST
#define BIG_REAL SUN_BIG_REAL
#define UNIT_ROUNDOFF SUN_UNIT_ROUNDOFF
#define NO_COMMUNICATOR SUN_COMM_NULL
#else
#define NO_COMMUNICATOR NULL
#endif
