/* ferry_cuda_library.h: the functions that device code has without a header. They are C, and also valid C++. */

#define FERRY_FORMULA(kind, type, name, value, ...) \
    kind type name(__VA_ARGS__)                     \
    {                                               \
        return value;                               \
    }

#include "ferry_cuda_arithmetic.h"
#include "ferry_cuda_atomic.h"
#include "ferry_cuda_integer.h"
#include "ferry_cuda_math.h"
#include "ferry_cuda_rounding.h"
#include "ferry_cuda_warp.h"

#undef FERRY_FORMULA
