/* ferry_cuda_integer.h: intrinsics on integers and on bits. */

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

FERRY_NATIVE unsigned __brev(unsigned x)
{
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

FERRY_FORMULA(FERRY_NATIVE, unsigned long long, __brevll,
              (unsigned long long)__brev((unsigned)x) << 32 | __brev((unsigned)(x >> 32)), unsigned long long x)
FERRY_FORMULA(FERRY_NATIVE, unsigned, __sad, (a > b ? (unsigned)a - b : (unsigned)b - a) + sum, int a, int b,
              unsigned sum)
FERRY_FORMULA(FERRY_NATIVE, unsigned, __usad, (a > b ? a - b : b - a) + sum, unsigned a, unsigned b, unsigned sum)
FERRY_FORMULA(FERRY_DEVICE, int, __hadd, (int)(((long)a + b) >> 1), int a, int b)
FERRY_FORMULA(FERRY_DEVICE, int, __rhadd, (int)(((long)a + b + 1) >> 1), int a, int b)
FERRY_FORMULA(FERRY_DEVICE, unsigned, __uhadd, (unsigned)(((long)a + b) >> 1), unsigned a, unsigned b)
FERRY_FORMULA(FERRY_DEVICE, unsigned, __urhadd, (unsigned)(((long)a + b + 1) >> 1), unsigned a, unsigned b)

#define FERRY_FUNNEL(name, shifted)                                                                                  \
    FERRY_FORMULA(FERRY_NATIVE, unsigned, name, (unsigned)(((unsigned long)high << 32 | low) shifted), unsigned low, \
                  unsigned high, unsigned by)
FERRY_FUNNEL(__funnelshift_l, << (by & 31) >> 32)
FERRY_FUNNEL(__funnelshift_lc, << (by < 32 ? by : 32) >> 32)
FERRY_FUNNEL(__funnelshift_r, >> (by & 31))
FERRY_FUNNEL(__funnelshift_rc, >> (by < 32 ? by : 32))
#undef FERRY_FUNNEL

FERRY_NATIVE unsigned long long __umul64hi(unsigned long long a, unsigned long long b)
{
    unsigned long long a_low = (unsigned)a, b_low = (unsigned)b, first = (a >> 32) * b_low + (a_low * b_low >> 32);
    return (a >> 32) * (b >> 32) + (first >> 32) + ((a_low * (b >> 32) + (unsigned)first) >> 32);
}

FERRY_NATIVE long long __mul64hi(long long a, long long b)
{
    return (long long)(__umul64hi(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0));
}

FERRY_NATIVE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned long bytes = (unsigned long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return result;
}

#define FERRY_DOT_PRODUCT(suffix, type, byte)                                \
    FERRY_NATIVE type __dp4a__##suffix(type a, type b, type sum)             \
    {                                                                        \
        for (int at = 0; at < 32; at += 8)                                   \
            sum = (type)((unsigned)sum + (byte)(a >> at) * (byte)(b >> at)); \
        return sum;                                                          \
    }
FERRY_DOT_PRODUCT(int, int, signed char)
FERRY_DOT_PRODUCT(uint, unsigned, unsigned char)
#undef FERRY_DOT_PRODUCT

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

FERRY_FORMULA(FERRY_DEVICE, int, __double2hiint, (int)(__double_as_longlong(x) >> 32), double x)
FERRY_FORMULA(FERRY_DEVICE, int, __double2loint, (int)__double_as_longlong(x), double x)
FERRY_FORMULA(FERRY_DEVICE, double, __hiloint2double,
              __longlong_as_double((long long)((unsigned long long)high << 32 | (unsigned)low)), int high, int low)
