/* ferry_cuda_narrow.h: a 16-bit real type and its pairs, for cuda_fp16.h and cuda_bf16.h. Every device computes in
 * float, which has bits enough that rounding once more gives the same result as computing in the narrow type. The
 * includer defines the names of the types and of the function that makes a pair of one value; and FERRY_NAME(before,
 * after), which puts the name of the format between the two. */
#include "ferry_cuda_half_bits.h"

#include <math.h>

#define FERRY_BOTH inline __host__ __device__
#define FERRY_DEFINE(type, name, value, ...) \
    FERRY_BOTH type name(__VA_ARGS__)        \
    {                                        \
        return value;                        \
    }

struct __align__(2) FERRY_ONE_RAW
{
    unsigned short x;
};
struct __align__(4) FERRY_TWO_RAW
{
    unsigned short x, y;
};

struct __align__(2) FERRY_ONE
{
    unsigned short ferry_bits;

    FERRY_ONE() = default;
    __host__ __device__ constexpr FERRY_ONE(FERRY_ONE_RAW raw) : ferry_bits(raw.x)
    {
    }
#define FERRY_FROM(type)                                                                                  \
    __host__ __device__ FERRY_ONE(type x) : ferry_bits(FERRY_NAME(ferry_, _of_float)(ferry_odd_float(x))) \
    {                                                                                                     \
    }
    FERRY_FROM(float)
    FERRY_FROM(double)
    FERRY_FROM(int)
    FERRY_FROM(unsigned)
    FERRY_FROM(long)
    FERRY_FROM(unsigned long)
    FERRY_FROM(long long)
    FERRY_FROM(unsigned long long)
#undef FERRY_FROM
    __host__ __device__ operator float() const
    {
        return FERRY_NAME(ferry_float_of_, )(ferry_bits);
    }
    __host__ __device__ operator FERRY_ONE_RAW() const
    {
        return FERRY_ONE_RAW{ferry_bits};
    }
};

struct __align__(4) FERRY_TWO
{
    FERRY_ONE x, y;

    FERRY_TWO() = default;
    __host__ __device__ constexpr FERRY_TWO(const FERRY_ONE &low, const FERRY_ONE &high) : x(low), y(high)
    {
    }
    __host__ __device__ constexpr FERRY_TWO(FERRY_TWO_RAW raw) : x(FERRY_ONE_RAW{raw.x}), y(FERRY_ONE_RAW{raw.y})
    {
    }
    __host__ __device__ operator FERRY_TWO_RAW() const
    {
        return FERRY_TWO_RAW{x.ferry_bits, y.ferry_bits};
    }
};

/* ---- Conversions ---- */

FERRY_DEFINE(FERRY_ONE, FERRY_NAME(__ushort_as_, ), FERRY_ONE_RAW{x}, unsigned short x)
FERRY_DEFINE(FERRY_ONE, FERRY_NAME(__short_as_, ), FERRY_ONE_RAW{(unsigned short)x}, short x)
FERRY_DEFINE(unsigned short, FERRY_NAME(__, _as_ushort), x.ferry_bits, FERRY_ONE x)
FERRY_DEFINE(short, FERRY_NAME(__, _as_short), (short)x.ferry_bits, FERRY_ONE x)
FERRY_DEFINE(float, FERRY_NAME(__, 2float), x, FERRY_ONE x)
FERRY_DEFINE(FERRY_ONE, FERRY_NAME(__float2, ), x, float x)
FERRY_DEFINE(FERRY_ONE, FERRY_NAME(__float2, _rn), x, float x)
FERRY_DEFINE(FERRY_ONE, FERRY_NAME(__double2, ), x, double x)

#define FERRY_INTEGER(name, type)                                                 \
    FERRY_DEFINE(FERRY_ONE, FERRY_NAME(__##name##2, _rn), x, type x)              \
    FERRY_DEFINE(type, FERRY_NAME(__, 2##name##_rz), (type)(float)x, FERRY_ONE x) \
    FERRY_DEFINE(type, FERRY_NAME(__, 2##name##_rn), (type)rintf(x), FERRY_ONE x) \
    FERRY_DEFINE(type, FERRY_NAME(__, 2##name##_ru), (type)ceilf(x), FERRY_ONE x) \
    FERRY_DEFINE(type, FERRY_NAME(__, 2##name##_rd), (type)floorf(x), FERRY_ONE x)
FERRY_INTEGER(int, int)
FERRY_INTEGER(uint, unsigned)
FERRY_INTEGER(ll, long long)
FERRY_INTEGER(ull, unsigned long long)
#undef FERRY_INTEGER

FERRY_DEFINE(FERRY_TWO, FERRY_NAME(make_, 2), FERRY_TWO(low, high), FERRY_ONE low, FERRY_ONE high)
FERRY_DEFINE(FERRY_TWO, FERRY_NAME(__halves2, 2), FERRY_TWO(low, high), FERRY_ONE low, FERRY_ONE high)
FERRY_DEFINE(FERRY_TWO, FERRY_TWICE, FERRY_TWO(x, x), FERRY_ONE x)
FERRY_DEFINE(FERRY_TWO, FERRY_NAME(__float2, 2_rn), FERRY_TWICE(x), float x)
FERRY_DEFINE(FERRY_TWO, FERRY_NAME(__floats2, 2_rn), FERRY_TWO(low, high), float low, float high)
FERRY_DEFINE(FERRY_TWO, FERRY_NAME(__float22, 2_rn), FERRY_TWO(v.x, v.y), float2 v)
FERRY_DEFINE(float2, FERRY_NAME(__, 22float2), make_float2(v.x, v.y), FERRY_TWO v)
FERRY_DEFINE(float, __low2float, v.x, FERRY_TWO v)
FERRY_DEFINE(float, __high2float, v.y, FERRY_TWO v)
FERRY_DEFINE(FERRY_ONE, FERRY_NAME(__low2, ), v.x, FERRY_TWO v)
FERRY_DEFINE(FERRY_ONE, FERRY_NAME(__high2, ), v.y, FERRY_TWO v)
FERRY_DEFINE(FERRY_TWO, FERRY_NAME(__low2, 2), FERRY_TWO(v.x, v.x), FERRY_TWO v)
FERRY_DEFINE(FERRY_TWO, FERRY_NAME(__high2, 2), FERRY_TWO(v.y, v.y), FERRY_TWO v)
FERRY_DEFINE(FERRY_TWO, FERRY_NAME(__lows2, 2), FERRY_TWO(a.x, b.x), FERRY_TWO a, FERRY_TWO b)
FERRY_DEFINE(FERRY_TWO, FERRY_NAME(__highs2, 2), FERRY_TWO(a.y, b.y), FERRY_TWO a, FERRY_TWO b)
FERRY_DEFINE(FERRY_TWO, __lowhigh2highlow, FERRY_TWO(v.y, v.x), FERRY_TWO v)

/* ---- Arithmetic ---- */

#define FERRY_UNARY(one, two, value)                 \
    FERRY_DEFINE(FERRY_ONE, one, value, FERRY_ONE x) \
    FERRY_DEFINE(FERRY_TWO, two, FERRY_TWO(one(v.x), one(v.y)), FERRY_TWO v)
#define FERRY_BINARY(one, two, value)                             \
    FERRY_DEFINE(FERRY_ONE, one, value, FERRY_ONE a, FERRY_ONE b) \
    FERRY_DEFINE(FERRY_TWO, two, FERRY_TWO(one(a.x, b.x), one(a.y, b.y)), FERRY_TWO a, FERRY_TWO b)
#define FERRY_TERNARY(one, two, value)                                                                        \
    FERRY_DEFINE(FERRY_ONE, one, value, FERRY_ONE a, FERRY_ONE b, FERRY_ONE c)                                \
    FERRY_DEFINE(FERRY_TWO, two, FERRY_TWO(one(a.x, b.x, c.x), one(a.y, b.y, c.y)), FERRY_TWO a, FERRY_TWO b, \
                 FERRY_TWO c)
#define FERRY_OPERATION(name, sign)                                       \
    FERRY_BINARY(__h##name, __h##name##2, (float)a sign(float) b)         \
    FERRY_BINARY(__h##name##_rn, __h##name##2_rn, (float)a sign(float) b) \
    FERRY_BINARY(__h##name##_sat, __h##name##2_sat, fminf(fmaxf((float)a sign(float) b, 0), 1))
FERRY_OPERATION(add, +)
FERRY_OPERATION(sub, -)
FERRY_OPERATION(mul, *)
FERRY_BINARY(__hdiv, __h2div, (float)a / (float)b)
FERRY_BINARY(__hmin, __hmin2, fminf(a, b))
FERRY_BINARY(__hmax, __hmax2, fmaxf(a, b))
FERRY_TERNARY(__hfma, __hfma2, ferry_odd_fma(a, b, c))
FERRY_TERNARY(__hfma_sat, __hfma2_sat, fminf(fmaxf(ferry_odd_fma(a, b, c), 0), 1))
FERRY_UNARY(__hneg, __hneg2, FERRY_ONE_RAW{(unsigned short)(x.ferry_bits ^ 0x8000)})
FERRY_UNARY(__habs, __habs2, FERRY_ONE_RAW{(unsigned short)(x.ferry_bits & 0x7fff)})
FERRY_UNARY(hrcp, h2rcp, 1 / (float)x)
FERRY_UNARY(hrsqrt, h2rsqrt, 1 / sqrtf(x))
#define FERRY_MATH(name) FERRY_UNARY(h##name, h2##name, name##f(x))
FERRY_MATH(ceil)
FERRY_MATH(cos)
FERRY_MATH(exp)
FERRY_MATH(exp2)
FERRY_MATH(exp10)
FERRY_MATH(floor)
FERRY_MATH(log)
FERRY_MATH(log2)
FERRY_MATH(log10)
FERRY_MATH(rint)
FERRY_MATH(sin)
FERRY_MATH(sqrt)
FERRY_MATH(tanh)
FERRY_MATH(trunc)

/* A name with `u` also holds for NaN. A pair's comparison gives 1 or 0 in each half, or with `b`, whether both hold. */
#define FERRY_TEST(name, holds)                                                                              \
    FERRY_DEFINE(bool, __h##name, holds, FERRY_ONE a, FERRY_ONE b)                                           \
    FERRY_DEFINE(FERRY_TWO, __h##name##2, FERRY_TWO((float)__h##name(a.x, b.x), (float)__h##name(a.y, b.y)), \
                 FERRY_TWO a, FERRY_TWO b)                                                                   \
    FERRY_DEFINE(bool, __hb##name##2, __h##name(a.x, b.x) && __h##name(a.y, b.y), FERRY_TWO a, FERRY_TWO b)
#define FERRY_OPPOSITES(name, opposite, holds) \
    FERRY_TEST(name, holds)                    \
    FERRY_TEST(opposite##u, !(holds))
FERRY_OPPOSITES(eq, ne, (float)a == (float)b)
FERRY_OPPOSITES(ne, eq, (float)a<(float)b || (float)a>(float) b)
FERRY_OPPOSITES(lt, ge, (float)a < (float)b)
FERRY_OPPOSITES(le, gt, (float)a <= (float)b)
FERRY_OPPOSITES(gt, le, (float)a > (float)b)
FERRY_OPPOSITES(ge, lt, (float)a >= (float)b)
FERRY_DEFINE(bool, __hisnan, __hneu(x, x), FERRY_ONE x)
FERRY_DEFINE(int, __hisinf, ((float)x == INFINITY) - ((float)x == -INFINITY), FERRY_ONE x)

/* ---- Operators ---- */

#define FERRY_OPERATOR(type, sign, update, function)                                \
    FERRY_DEFINE(type, operator sign, function(a, b), const type &a, const type &b) \
    FERRY_DEFINE(type &, operator update, a = function(a, b), type & a, const type &b)
#define FERRY_COMPARISON(type, sign, function) \
    FERRY_DEFINE(bool, operator sign, function(a, b), const type &a, const type &b)
#define FERRY_OPERATORS(type, two, both, divide)                 \
    FERRY_OPERATOR(type, +, +=, __hadd##two)                     \
    FERRY_OPERATOR(type, -, -=, __hsub##two)                     \
    FERRY_OPERATOR(type, *, *=, __hmul##two)                     \
    FERRY_OPERATOR(type, /, /=, divide)                          \
    FERRY_DEFINE(type, operator+, x, const type &x)              \
    FERRY_DEFINE(type, operator-, __hneg##two(x), const type &x) \
    FERRY_COMPARISON(type, ==, both##eq##two)                    \
    FERRY_COMPARISON(type, !=, both##neu##two)                   \
    FERRY_COMPARISON(type, <, both##lt##two)                     \
    FERRY_COMPARISON(type, <=, both##le##two)                    \
    FERRY_COMPARISON(type, >, both##gt##two)                     \
    FERRY_COMPARISON(type, >=, both##ge##two)
#ifndef FERRY_NO_OPERATORS
FERRY_OPERATORS(FERRY_ONE, , __h, __hdiv)
FERRY_OPERATORS(FERRY_TWO, 2, __hb, __h2div)
#endif

/* ---- Among threads ---- */

#ifdef __CUDACC__
#define FERRY_SHUFFLE(name, amount)                                                              \
    inline __device__ FERRY_ONE name(unsigned mask, FERRY_ONE x, amount n, int width = warpSize) \
    {                                                                                            \
        return FERRY_ONE_RAW{(unsigned short)name(mask, (unsigned)x.ferry_bits, n, width)};      \
    }                                                                                            \
    inline __device__ FERRY_TWO name(unsigned mask, FERRY_TWO v, amount n, int width = warpSize) \
    {                                                                                            \
        return ferry_same_bits<FERRY_TWO>(name(mask, ferry_same_bits<unsigned>(v), n, width));   \
    }
FERRY_SHUFFLE(__shfl_sync, int)
FERRY_SHUFFLE(__shfl_up_sync, unsigned)
FERRY_SHUFFLE(__shfl_down_sync, unsigned)
FERRY_SHUFFLE(__shfl_xor_sync, int)
#undef FERRY_SHUFFLE

#define FERRY_ATOMIC_ADD(type, word, add)                                                                 \
    inline __device__ type atomicAdd(type *at, type x)                                                    \
    {                                                                                                     \
        word seen = *(word *)at, was;                                                                     \
        do {                                                                                              \
            was = seen;                                                                                   \
            seen = atomicCAS((word *)at, was, ferry_same_bits<word>(add(ferry_same_bits<type>(was), x))); \
        } while (seen != was);                                                                            \
        return ferry_same_bits<type>(was);                                                                \
    }
FERRY_ATOMIC_ADD(FERRY_ONE, unsigned short, __hadd)
FERRY_ATOMIC_ADD(FERRY_TWO, unsigned, __hadd2)
#undef FERRY_ATOMIC_ADD
#endif

#undef FERRY_OPERATORS
#undef FERRY_COMPARISON
#undef FERRY_OPERATOR
#undef FERRY_OPPOSITES
#undef FERRY_TEST
#undef FERRY_MATH
#undef FERRY_OPERATION
#undef FERRY_TERNARY
#undef FERRY_BINARY
#undef FERRY_UNARY
#undef FERRY_DEFINE
#undef FERRY_BOTH
#undef FERRY_NO_OPERATORS
#undef FERRY_NAME
#undef FERRY_TWICE
#undef FERRY_TWO_RAW
#undef FERRY_ONE_RAW
#undef FERRY_TWO
#undef FERRY_ONE
