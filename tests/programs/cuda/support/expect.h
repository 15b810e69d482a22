/* expect.h: checks of CUDA's error codes. */
#include "../../support/check.h"

#define OK(call) CHECK((call) == cudaSuccess)
/* The call fails with this code, which is then the last error, once. */
#define FAILS(call, error) CHECK((call) == (error) && cudaGetLastError() == (error) && !cudaGetLastError())
