/* ferry_cuda_overloads.h: C++'s names for the versions in ferry_cuda_library.h. */

#define FERRY_OVERLOAD(kind, type, name, value, ...) \
    static inline kind type name(__VA_ARGS__)        \
    {                                                \
        return value;                                \
    }

/* ---- Math ---- */

/* Of two types, the arguments take the usual arithmetic conversions. */
#define FERRY_EXTREMES(suffix, type, left, right)                                                    \
    FERRY_OVERLOAD(__host__ __device__, type, min, min__##suffix((type)a, (type)b), left a, right b) \
    FERRY_OVERLOAD(__host__ __device__, type, max, max__##suffix((type)a, (type)b), left a, right b)
#define FERRY_PAIRS(narrow_suffix, narrow, wide_suffix, wide) \
    FERRY_EXTREMES(narrow_suffix, narrow, narrow, narrow)     \
    FERRY_EXTREMES(wide_suffix, wide, wide, wide)             \
    FERRY_EXTREMES(wide_suffix, wide, narrow, wide)           \
    FERRY_EXTREMES(wide_suffix, wide, wide, narrow)
FERRY_PAIRS(int, int, uint, unsigned)
FERRY_PAIRS(long, long, ulong, unsigned long)
FERRY_PAIRS(llong, long long, ullong, unsigned long long)
FERRY_PAIRS(float, float, double, double)
#undef FERRY_PAIRS
#undef FERRY_EXTREMES

#define FERRY_FOR_FLOAT(name) FERRY_OVERLOAD(__host__ __device__, float, name, name##f(x), float x)
FERRY_FOR_FLOAT(rsqrt)
FERRY_FOR_FLOAT(rcbrt)
FERRY_FOR_FLOAT(sinpi)
FERRY_FOR_FLOAT(cospi)
FERRY_FOR_FLOAT(erfinv)
FERRY_FOR_FLOAT(erfcinv)
FERRY_FOR_FLOAT(erfcx)
FERRY_FOR_FLOAT(normcdf)
FERRY_FOR_FLOAT(normcdfinv)
#undef FERRY_FOR_FLOAT
FERRY_OVERLOAD(__host__ __device__, void, sincospi, sincospif(x, sine, cosine), float x, float *sine, float *cosine)

#define FERRY_NORMS(real, f)                                             \
    static inline __device__ real norm##f(int count, const real *values) \
    {                                                                    \
        real length = 0;                                                 \
        for (int i = 0; i < count; i++)                                  \
            length = hypot##f(length, values[i]);                        \
        return length;                                                   \
    }                                                                    \
    FERRY_OVERLOAD(__device__, real, rnorm##f, 1 / norm##f(count, values), int count, const real *values)
FERRY_NORMS(float, f)
FERRY_NORMS(double, )
#undef FERRY_NORMS

FERRY_OVERLOAD(__device__, int, __dp4a, __dp4a__int(a, b, sum), int a, int b, int sum)
FERRY_OVERLOAD(__device__, unsigned, __dp4a, __dp4a__uint(a, b, sum), unsigned a, unsigned b, unsigned sum)

/* ---- Memory ---- */

#define FERRY_ATOMIC(name, suffix, type) \
    FERRY_OVERLOAD(__device__, type, name, name##__##suffix(at, x), type *at, type x)
#define FERRY_INTEGER_ATOMICS(scope, suffix, type)                                                                   \
    FERRY_OVERLOAD(__device__, type, atomicCAS##scope, atomicCAS##scope##__##suffix(at, old, x), type *at, type old, \
                   type x)                                                                                           \
    FERRY_ATOMIC(atomicAdd##scope, suffix, type)                                                                     \
    FERRY_ATOMIC(atomicSub##scope, suffix, type)                                                                     \
    FERRY_ATOMIC(atomicExch##scope, suffix, type)                                                                    \
    FERRY_ATOMIC(atomicMin##scope, suffix, type)                                                                     \
    FERRY_ATOMIC(atomicMax##scope, suffix, type)                                                                     \
    FERRY_ATOMIC(atomicAnd##scope, suffix, type)                                                                     \
    FERRY_ATOMIC(atomicOr##scope, suffix, type)                                                                      \
    FERRY_ATOMIC(atomicXor##scope, suffix, type)
#define FERRY_ATOMICS(scope)                                                                     \
    FERRY_INTEGER_ATOMICS(scope, int, int)                                                       \
    FERRY_INTEGER_ATOMICS(scope, uint, unsigned)                                                 \
    FERRY_INTEGER_ATOMICS(scope, ullong, unsigned long long)                                     \
    FERRY_ATOMIC(atomicAdd##scope, float, float)                                                 \
    template <class = void> /* older programs define their own, which then wins */               \
    FERRY_ATOMIC(atomicAdd##scope, double, double) FERRY_ATOMIC(atomicExch##scope, float, float) \
        FERRY_ATOMIC(atomicInc##scope, uint, unsigned) FERRY_ATOMIC(atomicDec##scope, uint, unsigned)
FERRY_ATOMICS()
FERRY_ATOMICS(_system)
FERRY_INTEGER_ATOMICS(, llong, long long)
#undef FERRY_ATOMICS
#undef FERRY_INTEGER_ATOMICS
#undef FERRY_ATOMIC

/* It swaps the word around it. */
static inline __device__ unsigned short atomicCAS(unsigned short *at, unsigned short old, unsigned short x)
{
    unsigned shift = (size_t)at & 2 ? 16 : 0, *word = (unsigned *)(at - shift / 16), seen = (unsigned)old << shift, was;
    do {
        was = seen;
        seen = atomicCAS__uint(word, was, was ^ (unsigned)(old ^ x) << shift);
    } while (seen != was && (unsigned short)(seen >> shift) == old);
    return (unsigned short)(seen >> shift);
}

template <class T> struct ferry_exactly {
    typedef T type;
};

template <class T> static inline __device__ T __ldg(const T *at)
{
    return *at;
}

template <class T> static inline __device__ void __stwb(T *at, typename ferry_exactly<T>::type value)
{
    *at = value;
}

/* A struct cannot be copied from volatile memory as a whole. */
template <class T, bool is_record = __is_class(T)> struct ferry_fresh {
    static __device__ T load(const T *at)
    {
        return *(const volatile T *)at;
    }
};
template <class T> struct ferry_fresh<T, true> {
    static __device__ T load(const T *at)
    {
        T value;
        for (size_t i = 0; i < sizeof value; i++)
            ((char *)&value)[i] = ((const volatile char *)at)[i];
        return value;
    }
};
template <class T> static inline __device__ T __ldcv(const T *at)
{
    return ferry_fresh<T>::load(at);
}

/* ---- Warps ---- */

#define FERRY_SHUFFLE(name, suffix, type, amount)                                                                  \
    FERRY_OVERLOAD(__device__, type, name##_sync, name##_sync__##suffix(mask, x, n, width), unsigned mask, type x, \
                   amount n, int width = warpSize)                                                                 \
    FERRY_OVERLOAD(__device__, type, name, name##__##suffix(x, n, width), type x, amount n, int width = warpSize)
#define FERRY_EXCHANGES(suffix, type)                                                                                  \
    FERRY_SHUFFLE(__shfl, suffix, type, int)                                                                           \
    FERRY_SHUFFLE(__shfl_up, suffix, type, unsigned)                                                                   \
    FERRY_SHUFFLE(__shfl_down, suffix, type, unsigned)                                                                 \
    FERRY_SHUFFLE(__shfl_xor, suffix, type, int)                                                                       \
    FERRY_OVERLOAD(__device__, unsigned, __match_any_sync, __match_any_sync__##suffix(mask, x), unsigned mask, type x) \
    FERRY_OVERLOAD(__device__, unsigned, __match_all_sync, __match_all_sync__##suffix(mask, x, are_equal),             \
                   unsigned mask, type x, int *are_equal)
FERRY_EXCHANGES(int, int)
FERRY_EXCHANGES(uint, unsigned)
FERRY_EXCHANGES(long, long)
FERRY_EXCHANGES(ulong, unsigned long)
FERRY_EXCHANGES(llong, long long)
FERRY_EXCHANGES(ullong, unsigned long long)
FERRY_EXCHANGES(float, float)
FERRY_EXCHANGES(double, double)
#undef FERRY_EXCHANGES
#undef FERRY_SHUFFLE

#define FERRY_REDUCTION(name)                                                         \
    FERRY_OVERLOAD(__device__, int, name, name##__int(mask, x), unsigned mask, int x) \
    FERRY_OVERLOAD(__device__, unsigned, name, name##__uint(mask, x), unsigned mask, unsigned x)
FERRY_REDUCTION(__reduce_add_sync)
FERRY_REDUCTION(__reduce_min_sync)
FERRY_REDUCTION(__reduce_max_sync)
#undef FERRY_REDUCTION
#undef FERRY_OVERLOAD
