/* ferry_cuda_math.h: what CUDA adds to <math.h>. Away from CUDA, a fast function is the accurate one. */

#define FERRY_EXTREMES(suffix, type, least, greatest)                       \
    FERRY_FORMULA(FERRY_COMMON, type, min__##suffix, least, type a, type b) \
    FERRY_FORMULA(FERRY_COMMON, type, max__##suffix, greatest, type a, type b)
#define FERRY_INTEGER_EXTREMES(suffix, type) FERRY_EXTREMES(suffix, type, a<b ? a : b, a> b ? a : b)
FERRY_INTEGER_EXTREMES(int, int)
FERRY_INTEGER_EXTREMES(uint, unsigned)
FERRY_INTEGER_EXTREMES(long, long)
FERRY_INTEGER_EXTREMES(ulong, unsigned long)
FERRY_INTEGER_EXTREMES(llong, long long)
FERRY_INTEGER_EXTREMES(ullong, unsigned long long)
FERRY_EXTREMES(float, float, fminf(a, b), fmaxf(a, b))
FERRY_EXTREMES(double, double, fmin(a, b), fmax(a, b))
#undef FERRY_INTEGER_EXTREMES
#undef FERRY_EXTREMES
FERRY_FORMULA(FERRY_COMMON, unsigned, umin, min__uint(a, b), unsigned a, unsigned b)
FERRY_FORMULA(FERRY_COMMON, unsigned, umax, max__uint(a, b), unsigned a, unsigned b)
FERRY_FORMULA(FERRY_COMMON, long long, llmin, min__llong(a, b), long long a, long long b)
FERRY_FORMULA(FERRY_COMMON, long long, llmax, max__llong(a, b), long long a, long long b)
FERRY_FORMULA(FERRY_COMMON, unsigned long long, ullmin, min__ullong(a, b), unsigned long long a, unsigned long long b)
FERRY_FORMULA(FERRY_COMMON, unsigned long long, ullmax, max__ullong(a, b), unsigned long long a, unsigned long long b)

FERRY_FORMULA(FERRY_COMMON, int, abs__int, x < 0 ? -x : x, int x)
FERRY_FORMULA(FERRY_COMMON, long, abs__long, x < 0 ? -x : x, long x)
FERRY_FORMULA(FERRY_COMMON, long long, abs__llong, x < 0 ? -x : x, long long x)
FERRY_FORMULA(FERRY_COMMON, float, abs__float, fabsf(x), float x)
FERRY_FORMULA(FERRY_COMMON, double, abs__double, fabs(x), double x)

FERRY_FORMULA(FERRY_NATIVE __host__, float, rsqrtf, 1 / sqrtf(x), float x)
FERRY_FORMULA(FERRY_NATIVE __host__, double, rsqrt, 1 / sqrt(x), double x)
FERRY_FORMULA(FERRY_NATIVE, float, __fdividef, a / b, float a, float b)
FERRY_FORMULA(FERRY_NATIVE, float, fdividef, a / b, float a, float b)
FERRY_FORMULA(FERRY_NATIVE, float, __frsqrt_rn, 1 / sqrtf(x), float x)
FERRY_FORMULA(FERRY_NATIVE, float, __saturatef, x > 0 ? (x < 1 ? x : 1) : 0, float x)

/* glibc declares these names for itself, so they are macros for versions. */
#define FERRY_FAST(name) FERRY_FORMULA(FERRY_NATIVE, float, __##name##__float, name(x), float x)
FERRY_FAST(expf)
FERRY_FAST(exp10f)
FERRY_FAST(logf)
FERRY_FAST(log2f)
FERRY_FAST(log10f)
FERRY_FAST(sinf)
FERRY_FAST(cosf)
FERRY_FAST(tanf)
#undef FERRY_FAST
FERRY_FORMULA(FERRY_NATIVE, float, __powf__float, powf(a, b), float a, float b)
#define __expf __expf__float
#define __exp10f __exp10f__float
#define __logf __logf__float
#define __log2f __log2f__float
#define __log10f __log10f__float
#define __sinf __sinf__float
#define __cosf __cosf__float
#define __tanf __tanf__float
#define __powf __powf__float
#define __sincosf sincosf

/* Newer versions of glibc declare these. */
#define sinpi ferry_sinpi
#define sinpif ferry_sinpif
#define cospi ferry_cospi
#define cospif ferry_cospif

#define FERRY_SPECIAL(real, name, value, ...) FERRY_FORMULA(FERRY_NATIVE __host__, real, name, value, __VA_ARGS__)
#define FERRY_HALF_ROOT_PI 0.88622692545275801365

/* `f` is the suffix of the type's functions. The inverses take steps of Newton's method, whose number is `steps`. */
#define FERRY_SPECIAL_FUNCTIONS(real, f, steps)                                                                    \
    FERRY_COMMON real ferry_sinpi##f(real x)                                                                       \
    {                                                                                                              \
        real turn = x - 2 * rint##f(x / 2), size = fabs##f(turn);                                                  \
        real sine = sin##f((real)M_PI * fmin##f(size, 1 - size));                                                  \
        return copysign##f(sine, sine == 0 ? x : turn);                                                            \
    }                                                                                                              \
    FERRY_COMMON real ferry_cospi##f(real x)                                                                       \
    {                                                                                                              \
        real size = fabs##f(x - 2 * rint##f(x / 2));                                                               \
        return sin##f((real)M_PI * ((real)0.5 - size));                                                            \
    }                                                                                                              \
    FERRY_COMMON void sincospi##f(real x, real *sine, real *cosine)                                                \
    {                                                                                                              \
        *sine = ferry_sinpi##f(x);                                                                                 \
        *cosine = ferry_cospi##f(x);                                                                               \
    }                                                                                                              \
    /* Laplace's continued fraction, where erfc would underflow. */                                                \
    FERRY_NATIVE __host__ real erfcx##f(real x)                                                                    \
    {                                                                                                              \
        real square = x * x, fraction = x;                                                                         \
        if (x < 8)                                                                                                 \
            return x < -27 ? (real)INFINITY : exp##f(square) * erfc##f(x) * (1 + fma##f(x, x, -square));           \
        for (int k = 14; k > 0; k--)                                                                               \
            fraction = x + (real)k / 2 / fraction;                                                                 \
        return (real)(0.5 / FERRY_HALF_ROOT_PI) / fraction;                                                        \
    }                                                                                                              \
    /* The x whose erf is `y`, and whose erfc is `rest` by size. The tails start from Winitzki's approximation. */ \
    FERRY_COMMON real ferry_invert_erf##f(real y, real rest)                                                       \
    {                                                                                                              \
        real slope = (real)FERRY_HALF_ROOT_PI, x = slope * y * (1 + y * y * (real)(M_PI / 12));                    \
        if (rest >= (real)0.5) {                                                                                   \
            for (int step = 0; step < steps; step++)                                                               \
                x -= (erf##f(x) - y) * slope * exp##f(x * x);                                                      \
            return y == 0 ? y : x;                                                                                 \
        }                                                                                                          \
        real wanted = log##f(rest), w = wanted + log##f(2 - rest), t = (real)(2 / M_PI / 0.147) + w / 2;           \
        x = sqrt##f(sqrt##f(t * t - w / (real)0.147) - t);                                                         \
        for (int step = 0; step < steps; step++) {                                                                 \
            real scaled = erfcx##f(x);                                                                             \
            x += (log##f(scaled) - fma##f(x, x, wanted)) * scaled * slope;                                         \
        }                                                                                                          \
        return copysign##f(rest == 0 ? (real)INFINITY : x, y);                                                     \
    }                                                                                                              \
    FERRY_SPECIAL(real, erfinv##f, ferry_invert_erf##f(y, 1 - fabs##f(y)), real y)                                 \
    FERRY_SPECIAL(real, erfcinv##f, ferry_invert_erf##f(1 - y, fmin##f(y, 2 - y)), real y)                         \
    FERRY_SPECIAL(real, normcdf##f, erfc##f(x *(real)-M_SQRT1_2) / 2, real x)                                      \
    FERRY_SPECIAL(real, normcdfinv##f, (real)-M_SQRT2 *erfcinv##f(2 * p), real p)                                  \
    FERRY_SPECIAL(real, rcbrt##f, 1 / cbrt##f(x), real x)                                                          \
    FERRY_SPECIAL(real, rhypot##f, 1 / hypot##f(x, y), real x, real y)                                             \
    FERRY_SPECIAL(real, norm3d##f, hypot##f(hypot##f(x, y), z), real x, real y, real z)                            \
    FERRY_SPECIAL(real, rnorm3d##f, 1 / norm3d##f(x, y, z), real x, real y, real z)                                \
    FERRY_SPECIAL(real, norm4d##f, hypot##f(hypot##f(x, y), hypot##f(z, w)), real x, real y, real z, real w)       \
    FERRY_SPECIAL(real, rnorm4d##f, 1 / norm4d##f(x, y, z, w), real x, real y, real z, real w)
FERRY_SPECIAL_FUNCTIONS(float, f, 2)
FERRY_SPECIAL_FUNCTIONS(double, , 3)
#undef FERRY_SPECIAL_FUNCTIONS
#undef FERRY_HALF_ROOT_PI
#undef FERRY_SPECIAL
