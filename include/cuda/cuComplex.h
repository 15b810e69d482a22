/* cuComplex.h: complex numbers as float2 and double2. */
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_

#include "../cuda_runtime.h"

#include <math.h>

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define FERRY_DEFINE(type, name, value, ...)                     \
    static __inline__ __host__ __device__ type name(__VA_ARGS__) \
    {                                                            \
        return value;                                            \
    }

/* A division scales both numbers first, so that the square of the divisor does not overflow. */
#define FERRY_COMPLEX(real, f, Z)                                                                          \
    FERRY_DEFINE(Z, make_##Z, make_##real##2(x, y), real x, real y)                                        \
    FERRY_DEFINE(real, cuCreal##f, z.x, Z z)                                                               \
    FERRY_DEFINE(real, cuCimag##f, z.y, Z z)                                                               \
    FERRY_DEFINE(real, cuCabs##f, hypot##f(z.x, z.y), Z z)                                                 \
    FERRY_DEFINE(Z, cuConj##f, make_##Z(z.x, -z.y), Z z)                                                   \
    FERRY_DEFINE(Z, cuCadd##f, make_##Z(a.x + b.x, a.y + b.y), Z a, Z b)                                   \
    FERRY_DEFINE(Z, cuCsub##f, make_##Z(a.x - b.x, a.y - b.y), Z a, Z b)                                   \
    FERRY_DEFINE(Z, cuCmul##f, make_##Z(a.x *b.x - a.y * b.y, a.x * b.y + a.y * b.x), Z a, Z b)            \
    FERRY_DEFINE(Z, cuCfma##f, cuCadd##f(cuCmul##f(a, b), c), Z a, Z b, Z c)                               \
    FERRY_DEFINE(Z, ferry_shrink##f, make_##Z(z.x / by, z.y / by), Z z, real by)                           \
    static __inline__ __host__ __device__ Z cuCdiv##f(Z a, Z b)                                            \
    {                                                                                                      \
        real scale = fmax##f(fabs##f(b.x), fabs##f(b.y));                                                  \
        b = ferry_shrink##f(b, scale);                                                                     \
        return ferry_shrink##f(cuCmul##f(ferry_shrink##f(a, scale), cuConj##f(b)), b.x * b.x + b.y * b.y); \
    }
FERRY_COMPLEX(float, f, cuFloatComplex)
FERRY_COMPLEX(double, , cuDoubleComplex)
FERRY_DEFINE(cuComplex, make_cuComplex, make_float2(x, y), float x, float y)
FERRY_DEFINE(cuDoubleComplex, cuComplexFloatToDouble, make_double2(z.x, z.y), cuFloatComplex z)
FERRY_DEFINE(cuFloatComplex, cuComplexDoubleToFloat, make_float2((float)z.x, (float)z.y), cuDoubleComplex z)
#undef FERRY_COMPLEX
#undef FERRY_DEFINE

#endif
