// What both GPU languages share. ferry_frame and the output records are those of ferry/abi.h.
typedef struct {
    unsigned long begin, end, globals, output, scratch, gang_stride, gang_bytes, thread_stride, ticket;
    int gangs, threads, device, device_type;
} ferry_frame;

typedef struct {
    FERRY_GLOBAL const unsigned long *globals;
    FERRY_GLOBAL unsigned *output;
    FERRY_GLOBAL char *arena;
    int gang, gangs, thread, threads, level, device, device_type;
} ferry_context;

#define FERRY_ENTER(arguments_type, gang_number)                                                                   \
    FERRY_SHARED long ferry_exchange[FERRY_EXCHANGE_WORDS];                                                        \
    FERRY_PER_THREAD int ferry_skip;                                                                               \
    int ferry_half = 0;                                                                                            \
    const arguments_type *ferry_arguments = &ferry_all;                                                            \
    FERRY_GLOBAL char *ferry_gang_scratch =                                                                        \
        (FERRY_GLOBAL char *)(ferry_all.frame.scratch + (gang_number) * ferry_all.frame.gang_stride);              \
    ferry_context ferry = {(FERRY_GLOBAL const unsigned long *)ferry_all.frame.globals,                            \
                           (FERRY_GLOBAL unsigned *)ferry_all.frame.output,                                        \
                           ferry_gang_scratch + ferry_all.frame.gang_bytes + FERRY_THREAD * ferry_all.frame.thread_stride, \
                           gang_number, ferry_all.frame.gangs, 0, 1, 0, ferry_all.frame.device, ferry_all.frame.device_type}

// A group of up to 32 threads shares its slots: element e of lane l lies in the slot of lane e % group, at the place of
// element e - e % group + l. A driver for CPUs runs the threads in turn, so there each keeps its own.
#define FERRY_INTERLEAVED(array, element, size) \
    ferry_interleaved((FERRY_GLOBAL char *)(array), (FERRY_GLOBAL char *)(element), size, ferry_arguments->frame.thread_stride)
FERRY_FUNCTION FERRY_GLOBAL char *ferry_interleaved(FERRY_GLOBAL char *array, FERRY_GLOBAL char *element, long size, long stride)
{
    const int threads = FERRY_BLOCK_THREADS | 32, last = ferry_in_blocks ? 0 : (threads & -threads) - 1;
    const int shift = ((int)((unsigned long)(element - array) / size) & last) - (FERRY_THREAD & last);
    return element + shift * (stride - size);
}

FERRY_FUNCTION int ferry_team_size(long request)
{
    return request > 0 && request < FERRY_BLOCK_THREADS ? (int)request : FERRY_BLOCK_THREADS;
}

FERRY_FUNCTION int ferry_on_device(int type, int asked) { return asked == 4 || asked == type; }

#define FERRY_EXTREMES(name, type)                                                 \
    FERRY_FUNCTION type ferry_min_##name(type a, type b) { return a < b ? a : b; } \
    FERRY_FUNCTION type ferry_max_##name(type a, type b) { return a > b ? a : b; }
FERRY_EXTREMES(int, int)
FERRY_EXTREMES(uint, unsigned)
FERRY_EXTREMES(long, long)
FERRY_EXTREMES(ulong, unsigned long)

// 64-bit division is slow, and seldom needed.
FERRY_FUNCTION long ferry_quotient(long a, long b) { return (a | b) >> 32 ? a / b : (long)((unsigned)a / (unsigned)b); }

FERRY_FUNCTION long ferry_share(long size, long number, long count)
{
    long rest = size % count;
    return size / count * number + (number < rest ? number : rest);
}

#define FERRY_SWAP_PART(size, type)                                                                 \
    FERRY_FUNCTION type ferry_swap_##size(FERRY_GLOBAL type *at, type old, type value)              \
    {                                                                                               \
        FERRY_GLOBAL unsigned *word = (FERRY_GLOBAL unsigned *)((unsigned long)at & ~3UL);          \
        unsigned shift = ((unsigned long)at & 3) * 8, seen = *(volatile FERRY_GLOBAL unsigned *)word, before; \
        do {                                                                                        \
            before = seen;                                                                          \
            if ((type)(before >> shift) != old)                                                     \
                break;                                                                              \
            seen = ferry_swap_4(word, before, before ^ (unsigned)(type)(old ^ value) << shift);     \
        } while (seen != before);                                                                   \
        return (type)(before >> shift);                                                             \
    }
FERRY_SWAP_PART(1, unsigned char)
FERRY_SWAP_PART(2, unsigned short)

// ---- string.h ----

#define FERRY_BYTES(pointer) ((FERRY_GLOBAL unsigned char *)(pointer))
#define FERRY_ZERO(name, space)                                   \
    FERRY_FUNCTION void name(space char *at, unsigned long bytes) \
    {                                                             \
        while (bytes--)                                           \
            *at++ = 0;                                            \
    }
FERRY_ZERO(ferry_zero_global, FERRY_GLOBAL)
FERRY_ZERO(ferry_zero_shared, FERRY_LOCAL)
FERRY_ZERO(ferry_zero_private, )
#define FERRY_ZERO_GLOBAL(x) ferry_zero_global((FERRY_GLOBAL char *)&(x), sizeof(x))
#define FERRY_ZERO_SHARED(x) ferry_zero_shared((FERRY_LOCAL char *)&(x), sizeof(x))
#define FERRY_ZERO_PRIVATE(x) ferry_zero_private((char *)&(x), sizeof(x))

FERRY_FUNCTION FERRY_GLOBAL void *ferry_memmove(FERRY_GLOBAL void *to, FERRY_GLOBAL void *from, unsigned long bytes)
{
    for (unsigned long i = 0; i < bytes; i++) {
        unsigned long at = (unsigned long)to < (unsigned long)from ? i : bytes - 1 - i;
        FERRY_BYTES(to)[at] = FERRY_BYTES(from)[at];
    }
    return to;
}

FERRY_FUNCTION FERRY_GLOBAL void *ferry_memset(FERRY_GLOBAL void *to, int byte, unsigned long bytes)
{
    for (unsigned long i = 0; i < bytes; i++)
        FERRY_BYTES(to)[i] = (unsigned char)byte;
    return to;
}

FERRY_FUNCTION int ferry_compare(FERRY_GLOBAL void *a, FERRY_GLOBAL void *b, unsigned long bytes, int is_string)
{
    for (unsigned long i = 0; i < bytes; i++)
        if (FERRY_BYTES(a)[i] != FERRY_BYTES(b)[i] || (is_string && !FERRY_BYTES(a)[i]))
            return FERRY_BYTES(a)[i] - FERRY_BYTES(b)[i];
    return 0;
}

FERRY_FUNCTION unsigned long ferry_strlen(FERRY_GLOBAL void *string)
{
    unsigned long length = 0;
    while (FERRY_BYTES(string)[length])
        length++;
    return length;
}

FERRY_FUNCTION FERRY_GLOBAL void *ferry_strcpy(FERRY_GLOBAL void *to, FERRY_GLOBAL void *from)
{
    return ferry_memmove(to, from, ferry_strlen(from) + 1);
}
#define ferry_memcpy ferry_memmove
#define ferry_memcmp(a, b, bytes) ferry_compare(a, b, bytes, 0)
#define ferry_strncmp(a, b, bytes) ferry_compare(a, b, bytes, 1)
#define ferry_strcmp(a, b) ferry_compare(a, b, ~0UL, 1)

// ---- printf ----

FERRY_FUNCTION unsigned ferry_string_words(FERRY_GLOBAL void *string) { return string ? ferry_strlen(string) / 8 + 1 : 1; }

FERRY_FUNCTION FERRY_GLOBAL unsigned long *ferry_begin_record(ferry_context ferry, int kind, unsigned words)
{
    unsigned old, used = *(volatile FERRY_GLOBAL unsigned *)ferry.output;
    do {
        old = used;
        if (words > ferry.output[1] - old) {
            ferry_add_4(&ferry.output[2], 1);
            return 0;
        }
    } while ((used = ferry_swap_4(ferry.output, old, old + words)) != old);
    FERRY_GLOBAL unsigned long *at = (FERRY_GLOBAL unsigned long *)(ferry.output + 4) + old;
    *at = (unsigned long)words << 8 | kind;
    return at + 1;
}

FERRY_FUNCTION FERRY_GLOBAL unsigned long *ferry_put_value(FERRY_GLOBAL unsigned long *at, unsigned long value)
{
    at[0] = 0;
    at[1] = value;
    return at + 2;
}

FERRY_FUNCTION FERRY_GLOBAL unsigned long *ferry_put_string(FERRY_GLOBAL unsigned long *at, FERRY_GLOBAL void *string)
{
    unsigned words = ferry_string_words(string);
    at[0] = words;
    at[1] = 0;
    if (string)
        ferry_strcpy(at + 1, string);
    return at + 1 + words;
}

// ---- stdlib.h and builtins ----

FERRY_FUNCTION long ferry_labs(long x) { return x < 0 ? -x : x; }
FERRY_FUNCTION int ferry_abs(int x) { return x < 0 ? -x : x; }
FERRY_FUNCTION int ferry_ffsl(unsigned long x) { return 64 - ferry_clzl(x & -x); }
FERRY_FUNCTION unsigned ferry_bswap32(unsigned x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }
FERRY_FUNCTION unsigned long ferry_bswap64(unsigned long x) { return (unsigned long)ferry_bswap32(x) << 32 | ferry_bswap32(x >> 32); }
#define ferry_llabs ferry_labs
#define ferry_popcount(x) ferry_popcountl((unsigned)(x))
#define ferry_popcountll ferry_popcountl
#define ferry_clz(x) (ferry_clzl((unsigned)(x)) - 32)
#define ferry_clzll ferry_clzl
#define ferry_ffs(x) ferry_ffsl((unsigned)(x))
#define ferry_ffsll ferry_ffsl
#define ferry_ctzl(x) (ferry_ffsl(x) - 1)
#define ferry_ctz ferry_ctzl
#define ferry_ctzll ferry_ctzl
#define ferry_expect(x, likely) (x)
#define ferry_prefetch(at, ...) ((void)(at))

// ---- math.h and complex.h ----

#ifdef FERRY_DEVICE_LACKS_DOUBLES
typedef float ferry_widest;
#else
typedef double ferry_widest;
#endif

#define ferry_inf() ((double)ferry_inff())
#define ferry_huge_val ferry_inf
#define ferry_huge_valf ferry_inff
#define ferry_isnan(x) (isnan(x) != 0)
#define ferry_isinf(x) ferry_isinf_sign(x)
#define ferry_isfinite(x) (isfinite(x) != 0)
#define ferry_signbit(x) (signbit(x) != 0)
#define ferry_signbitf ferry_signbit
#define ferry_isgreater(a, b) ((a) > (b))
#define ferry_isgreaterequal(a, b) ((a) >= (b))
#define ferry_isless(a, b) ((a) < (b))
#define ferry_islessequal(a, b) ((a) <= (b))
#define ferry_isunordered(a, b) (ferry_isnan(a) | ferry_isnan(b))
#define ferry_fpclassify(nan, infinite, normal, subnormal, zero, x) \
    ferry_classify(x, sizeof(x) == 4 ? 1.17549435082228751e-38 : 2.2250738585072014e-308, nan, infinite, normal, subnormal, zero)
#define ferry_isnormal(x) ferry_fpclassify(0, 0, 1, 0, 0, x)
FERRY_FUNCTION int ferry_isinf_sign(ferry_widest x) { return isinf(x) ? (x < 0 ? -1 : 1) : 0; }
FERRY_FUNCTION int ferry_islessgreater(ferry_widest a, ferry_widest b) { return a < b || a > b; }
FERRY_FUNCTION int ferry_classify(ferry_widest x, ferry_widest least, int nan, int infinite, int normal, int subnormal, int zero)
{
    return isnan(x) ? nan : isinf(x) ? infinite : x == 0 ? zero : fabs(x) < least ? subnormal : normal;
}

#define FERRY_REAL_FUNCTIONS(real, f)                                                                                  \
    typedef struct { real re, im; } ferry_complex##f;                                                                  \
    FERRY_FUNCTION long ferry_lround##f(real x) { return (long)FERRY_MATH(round, f)(x); }                              \
    FERRY_FUNCTION long ferry_llround##f(real x) { return ferry_lround##f(x); }                                        \
    FERRY_FUNCTION real ferry_nearbyint##f(real x) { return FERRY_MATH(rint, f)(x); }                                  \
    FERRY_FUNCTION long ferry_lrint##f(real x) { return (long)ferry_nearbyint##f(x); }                                 \
    FERRY_FUNCTION long ferry_llrint##f(real x) { return ferry_lrint##f(x); }                                          \
    FERRY_FUNCTION real ferry_scalbn##f(real x, int n) { return FERRY_MATH(ldexp, f)(x, n); }                          \
    FERRY_FUNCTION real ferry_scalbln##f(real x, long n) { return ferry_scalbn##f(x, n > 9999 ? 9999 : n < -9999 ? -9999 : n); } \
    FERRY_FUNCTION void ferry_sincos##f(real x, FERRY_GLOBAL real *s, FERRY_GLOBAL real *c) { *s = FERRY_MATH(sin, f)(x), *c = FERRY_MATH(cos, f)(x); } \
    FERRY_FUNCTION ferry_complex##f ferry_cmake##f(real re, real im) { ferry_complex##f z = {re, im}; return z; }      \
    FERRY_COMPLEX_FUNCTIONS(real, f, ferry_complex##f, ferry_cmake##f)

#define FERRY_COMPLEX_FUNCTIONS(real, f, Z, make)                                                                      \
    FERRY_FUNCTION real ferry_creal##f(Z z) { return z.re; }                                                           \
    FERRY_FUNCTION real ferry_cimag##f(Z z) { return z.im; }                                                           \
    FERRY_FUNCTION real ferry_cabs##f(Z z) { return FERRY_MATH(hypot, f)(z.re, z.im); }                                \
    FERRY_FUNCTION real ferry_carg##f(Z z) { return FERRY_MATH(atan2, f)(z.im, z.re); }                                \
    FERRY_FUNCTION int ferry_ctrue##f(Z z) { return z.re != 0 || z.im != 0; }                                          \
    FERRY_FUNCTION int ferry_cequal##f(Z a, Z b) { return a.re == b.re && a.im == b.im; }                              \
    FERRY_FUNCTION int ferry_cunequal##f(Z a, Z b) { return !ferry_cequal##f(a, b); }                                  \
    FERRY_FUNCTION Z ferry_conj##f(Z z) { return make(z.re, -z.im); }                                                  \
    FERRY_FUNCTION Z ferry_cnegate##f(Z z) { return make(-z.re, -z.im); }                                              \
    FERRY_FUNCTION Z ferry_cadd##f(Z a, Z b) { return make(a.re + b.re, a.im + b.im); }                                \
    FERRY_FUNCTION Z ferry_csubtract##f(Z a, Z b) { return make(a.re - b.re, a.im - b.im); }                           \
    FERRY_FUNCTION Z ferry_cmultiply##f(Z a, Z b) { return make(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re); } \
    FERRY_FUNCTION Z ferry_cdivide##f(Z a, Z b) /* Smith's method, which does not overflow early */                    \
    {                                                                                                                  \
        if (FERRY_MATH(fabs, f)(b.re) < FERRY_MATH(fabs, f)(b.im))                                                     \
            a = make(a.im, -a.re), b = make(b.im, -b.re);                                                              \
        real ratio = b.im == 0 ? 0 : b.im / b.re, scale = b.re + b.im * ratio;                                         \
        return make((a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale);                                     \
    }                                                                                                                  \
    FERRY_FUNCTION Z ferry_cexp##f(Z z)                                                                                \
    {                                                                                                                  \
        real size = FERRY_MATH(exp, f)(z.re);                                                                          \
        return make(size * FERRY_MATH(cos, f)(z.im), size * FERRY_MATH(sin, f)(z.im));                                 \
    }                                                                                                                  \
    FERRY_FUNCTION Z ferry_clog##f(Z z) { return make(FERRY_MATH(log, f)(ferry_cabs##f(z)), ferry_carg##f(z)); }       \
    FERRY_FUNCTION Z ferry_cpow##f(Z a, Z b)                                                                           \
    {                                                                                                                  \
        return ferry_ctrue##f(a) ? ferry_cexp##f(ferry_cmultiply##f(b, ferry_clog##f(a))) : make(!ferry_ctrue##f(b), 0); \
    }                                                                                                                  \
    FERRY_FUNCTION Z ferry_csqrt##f(Z z)                                                                               \
    {                                                                                                                  \
        real large = FERRY_MATH(sqrt, f)((ferry_cabs##f(z) + FERRY_MATH(fabs, f)(z.re)) / 2);                          \
        real small = large == 0 ? 0 : FERRY_MATH(fabs, f)(z.im) / (2 * large);                                         \
        return make(z.re < 0 ? small : large, FERRY_MATH(copysign, f)(z.re < 0 ? large : small, z.im));                \
    }                                                                                                                  \
    FERRY_FUNCTION Z ferry_csinh##f(Z z)                                                                               \
    {                                                                                                                  \
        return make(FERRY_MATH(sinh, f)(z.re) * FERRY_MATH(cos, f)(z.im), FERRY_MATH(cosh, f)(z.re) * FERRY_MATH(sin, f)(z.im)); \
    }                                                                                                                  \
    FERRY_FUNCTION Z ferry_ccosh##f(Z z)                                                                               \
    {                                                                                                                  \
        return make(FERRY_MATH(cosh, f)(z.re) * FERRY_MATH(cos, f)(z.im), FERRY_MATH(sinh, f)(z.re) * FERRY_MATH(sin, f)(z.im)); \
    }                                                                                                                  \
    FERRY_FUNCTION Z ferry_ctanh##f(Z z) { return ferry_cdivide##f(ferry_csinh##f(z), ferry_ccosh##f(z)); }            \
    FERRY_FUNCTION Z ferry_ccos##f(Z z) { return ferry_ccosh##f(make(-z.im, z.re)); }                                  \
    FERRY_FUNCTION Z ferry_csin##f(Z z) { z = ferry_csinh##f(make(-z.im, z.re)); return make(z.im, -z.re); }           \
    FERRY_FUNCTION Z ferry_ctan##f(Z z) { return ferry_cdivide##f(ferry_csin##f(z), ferry_ccos##f(z)); }

FERRY_REAL_FUNCTIONS(float, f)
#ifdef FERRY_DEVICE_LACKS_DOUBLES
typedef struct { double re, im; } ferry_complex;
#else
FERRY_REAL_FUNCTIONS(double, )
FERRY_FUNCTION ferry_complex ferry_cconvert(ferry_complexf z) { return ferry_cmake(z.re, z.im); }
FERRY_FUNCTION ferry_complexf ferry_cconvertf(ferry_complex z) { return ferry_cmakef((float)z.re, (float)z.im); }
#endif
