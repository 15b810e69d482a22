/* ferry_cuda_math.h: what CUDA adds to <math.h>. Away from CUDA, a fast function is the accurate one. */

#define FERRY_FORMULA(kind, type, name, value, ...) \
    kind type name(__VA_ARGS__)                     \
    {                                               \
        return value;                               \
    }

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

FERRY_FORMULA(FERRY_COMMON, int, abs__int, x < 0 ? -x : x, int x)
FERRY_FORMULA(FERRY_COMMON, long, abs__long, x < 0 ? -x : x, long x)
FERRY_FORMULA(FERRY_COMMON, long long, abs__llong, x < 0 ? -x : x, long long x)
FERRY_FORMULA(FERRY_COMMON, float, abs__float, fabsf(x), float x)
FERRY_FORMULA(FERRY_COMMON, double, abs__double, fabs(x), double x)

FERRY_FORMULA(FERRY_NATIVE __host__, float, rsqrtf, 1 / sqrtf(x), float x)
FERRY_FORMULA(FERRY_NATIVE __host__, double, rsqrt, 1 / sqrt(x), double x)
FERRY_FORMULA(FERRY_NATIVE, float, __fdividef, a / b, float a, float b)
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

FERRY_FORMULA(FERRY_DEVICE, float, __fmaf_rn, fmaf(a, b, c), float a, float b, float c)
FERRY_FORMULA(FERRY_DEVICE, double, __fma_rn, fma(a, b, c), double a, double b, double c)
FERRY_FORMULA(FERRY_DEVICE, float, __fdiv_rn, a / b, float a, float b)
FERRY_FORMULA(FERRY_DEVICE, float, __frcp_rn, 1 / x, float x)
FERRY_FORMULA(FERRY_DEVICE, float, __fsqrt_rn, sqrtf(x), float x)
FERRY_FORMULA(FERRY_DEVICE, double, __dsqrt_rn, sqrt(x), double x)
FERRY_FORMULA(FERRY_DEVICE, float, __int2float_rn, (float)x, int x)
FERRY_FORMULA(FERRY_DEVICE, int, __float2int_rz, (int)x, float x)
FERRY_FORMULA(FERRY_DEVICE, int, __float2int_rn, __float2int_rz(rintf(x)), float x)
FERRY_FORMULA(FERRY_DEVICE, int, __float2int_rd, __float2int_rz(floorf(x)), float x)
FERRY_FORMULA(FERRY_DEVICE, int, __float2int_ru, __float2int_rz(ceilf(x)), float x)

FERRY_FORMULA(FERRY_DEVICE, int, __popc, __builtin_popcount(x), unsigned x)
FERRY_FORMULA(FERRY_DEVICE, int, __popcll, __builtin_popcountll(x), unsigned long long x)
FERRY_FORMULA(FERRY_DEVICE, int, __ffs, __builtin_ffs(x), int x)
FERRY_FORMULA(FERRY_DEVICE, int, __ffsll, __builtin_ffsll(x), long long x)
FERRY_FORMULA(FERRY_DEVICE, int, __clz, x ? __builtin_clz((unsigned)x) : 32, int x)
FERRY_FORMULA(FERRY_DEVICE, int, __clzll, x ? __builtin_clzll((unsigned long long)x) : 64, long long x)
FERRY_FORMULA(FERRY_NATIVE, int, __mulhi, (int)((long)a *b >> 32), int a, int b)
FERRY_FORMULA(FERRY_NATIVE, unsigned, __umulhi, (unsigned)((unsigned long)a *b >> 32), unsigned a, unsigned b)
FERRY_FORMULA(FERRY_NATIVE, unsigned, __umul24, (a & 0xffffff) * (b & 0xffffff), unsigned a, unsigned b)
FERRY_FORMULA(FERRY_NATIVE, int, __mul24, (int)((long)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8)),
              int a, int b)
#undef FERRY_FORMULA

FERRY_NATIVE unsigned __brev(unsigned x)
{
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

/* Never fused with another operation. */
#define FERRY_ROUNDED(name, type, value)   \
    FERRY_DEVICE type name(type a, type b) \
    {                                      \
        volatile type kept = a;            \
        kept = (value);                    \
        return kept;                       \
    }
FERRY_ROUNDED(__fadd_rn, float, kept + b)
FERRY_ROUNDED(__fmul_rn, float, (kept)*b)
FERRY_ROUNDED(__dadd_rn, double, kept + b)
FERRY_ROUNDED(__dmul_rn, double, (kept)*b)
#undef FERRY_ROUNDED

#define FERRY_SAME_BITS(name, to, from) \
    FERRY_DEVICE to name(from x)        \
    {                                   \
        union {                         \
            from given;                 \
            to wanted;                  \
        } both;                         \
        both.given = x;                 \
        return both.wanted;             \
    }
FERRY_SAME_BITS(__float_as_int, int, float)
FERRY_SAME_BITS(__float_as_uint, unsigned, float)
FERRY_SAME_BITS(__int_as_float, float, int)
FERRY_SAME_BITS(__uint_as_float, float, unsigned)
FERRY_SAME_BITS(__double_as_longlong, long long, double)
FERRY_SAME_BITS(__longlong_as_double, double, long long)
#undef FERRY_SAME_BITS

#define __ldg(pointer) (*(pointer))
