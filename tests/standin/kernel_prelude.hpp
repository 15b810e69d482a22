// The part of NVRTC's built-in declarations that Ferry's kernel text may use, for the host's C++ compiler.
// A block's threads are fibers of one system thread and blocks run in turn, so plain operations are atomic.
extern "C" {
#include "kernel.h"
}

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// This gathers a module's shared variables in its thread-local segment, which is overwritten before each block.
#define __shared__ __thread

typedef decltype(sizeof 0) size_t;
typedef decltype((char *)0 - (char *)0) ptrdiff_t;
static const int warpSize = 32;

// ---- Kernels ----

template <class T> T standin_parameter(void (*)(T));
#define STANDIN_EXPORT(name, max_threads, ...)                                                    \
    extern "C" const standin_kernel standin_kernel_##name = {                                     \
        [](const void *argument) { name(*(const decltype(standin_parameter(name)) *)argument); }, \
        sizeof(standin_parameter(name)), max_threads};                                            \
    static_assert(sizeof(standin_parameter(name)) <= 4096, "before 12.1, NVRTC refuses larger parameters");

// Using a thread-local variable makes the loader allocate the segment.
static __thread volatile char standin_anchor;
__attribute__((constructor)) static void standin_touch_shared()
{
    standin_anchor = 0;
}

// ---- Threads ----

#define __syncthreads() ((void)standin_barrier(__COUNTER__, 0))
#define __syncthreads_count(predicate) standin_barrier(__COUNTER__, (predicate))
#define __syncthreads_or(predicate) (__syncthreads_count(predicate) != 0)
#define __syncthreads_and(predicate) (__syncthreads_count(!(predicate)) == 0)
#define __ballot_sync(mask, predicate) standin_ballot(mask, predicate)
#define __any_sync(mask, predicate) (standin_ballot(mask, predicate) != 0)
#define __all_sync(mask, predicate) (standin_ballot(mask, !(predicate)) == 0)
#define __activemask() standin_live_lanes()
#define __threadfence_block __threadfence
#define __threadfence_system __threadfence
#define __threadfence() __asm__ volatile("" ::: "memory")
#define __trap() standin_trap()

inline void __syncwarp(unsigned mask = ~0u)
{
    standin_ballot(mask, 0);
}

template <class To, class From> inline To standin_bits(From from)
{
    To to = 0;
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

#define STANDIN_SHUFFLE_OF(name, kind, T)                                                                             \
    inline T name(unsigned mask, T value, unsigned operand, int width = warpSize)                                     \
    {                                                                                                                 \
        return standin_bits<T>(standin_shuffle(kind, mask, standin_bits<unsigned long long>(value), operand, width)); \
    }
#define STANDIN_SHUFFLE(T)                                \
    STANDIN_SHUFFLE_OF(__shfl_sync, STANDIN_INDEXED, T)   \
    STANDIN_SHUFFLE_OF(__shfl_up_sync, STANDIN_UP, T)     \
    STANDIN_SHUFFLE_OF(__shfl_down_sync, STANDIN_DOWN, T) \
    STANDIN_SHUFFLE_OF(__shfl_xor_sync, STANDIN_BUTTERFLY, T)
STANDIN_SHUFFLE(int)
STANDIN_SHUFFLE(unsigned)
STANDIN_SHUFFLE(long)
STANDIN_SHUFFLE(unsigned long)
STANDIN_SHUFFLE(long long)
STANDIN_SHUFFLE(unsigned long long)
STANDIN_SHUFFLE(float)
STANDIN_SHUFFLE(double)

// ---- Atomics ----

#define STANDIN_ATOMIC(name, T, result) \
    inline T name(T *address, T value)  \
    {                                   \
        T old = *address;               \
        *address = (result);            \
        return old;                     \
    }
// A failed swap yields, since the thread may be spinning on a lock.
#define STANDIN_SWAP(T)                                 \
    inline T atomicCAS(T *address, T expected, T value) \
    {                                                   \
        T old = *address;                               \
        if (old == expected)                            \
            *address = value;                           \
        else                                            \
            standin_yield();                            \
        return old;                                     \
    }
#define STANDIN_ORDERED_ATOMICS(T)                          \
    STANDIN_ATOMIC(atomicAnd, T, old &value)                \
    STANDIN_ATOMIC(atomicOr, T, old | value)                \
    STANDIN_ATOMIC(atomicXor, T, old ^ value)               \
    STANDIN_ATOMIC(atomicMin, T, value < old ? value : old) \
    STANDIN_ATOMIC(atomicMax, T, value > old ? value : old)
#define STANDIN_INTEGER_ATOMICS(T)                                \
    STANDIN_ATOMIC(atomicAdd, T, (unsigned long long)old + value) \
    STANDIN_ATOMIC(atomicExch, T, value)                          \
    STANDIN_ORDERED_ATOMICS(T)                                    \
    STANDIN_SWAP(T)
STANDIN_INTEGER_ATOMICS(int)
STANDIN_INTEGER_ATOMICS(unsigned)
STANDIN_INTEGER_ATOMICS(unsigned long long)
STANDIN_ORDERED_ATOMICS(long long)
STANDIN_SWAP(unsigned short)
STANDIN_ATOMIC(atomicAdd, float, old + value)
STANDIN_ATOMIC(atomicAdd, double, old + value)
STANDIN_ATOMIC(atomicExch, float, value)
STANDIN_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
STANDIN_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
STANDIN_ATOMIC(atomicSub, int, (unsigned)old - value)
STANDIN_ATOMIC(atomicSub, unsigned, old - value)

// ---- Intrinsics ----

template <class T> inline T __ldg(const T *address)
{
    return *address;
}
inline int __popc(unsigned x)
{
    return __builtin_popcount(x);
}
inline int __popcll(unsigned long long x)
{
    return __builtin_popcountll(x);
}
inline int __clz(int x)
{
    return x ? __builtin_clz(x) : 32;
}
inline int __clzll(long long x)
{
    return x ? __builtin_clzll(x) : 64;
}
inline int __ffs(int x)
{
    return __builtin_ffs(x);
}
inline int __ffsll(long long x)
{
    return __builtin_ffsll(x);
}
inline unsigned __brev(unsigned x)
{
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++)
        reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}
inline int __mulhi(int x, int y)
{
    return (long long)x * y >> 32;
}
inline unsigned __umulhi(unsigned x, unsigned y)
{
    return (unsigned long long)x * y >> 32;
}
inline int __mul24(int x, int y)
{
    return (long long)((int)((unsigned)x << 8) >> 8) * ((int)((unsigned)y << 8) >> 8);
}
inline unsigned __umul24(unsigned x, unsigned y)
{
    return (x & 0xffffff) * (y & 0xffffff);
}
inline long long __double_as_longlong(double x)
{
    return standin_bits<long long>(x);
}
inline double __longlong_as_double(long long x)
{
    return standin_bits<double>(x);
}
inline int __float_as_int(float x)
{
    return standin_bits<int>(x);
}
inline unsigned __float_as_uint(float x)
{
    return standin_bits<unsigned>(x);
}
inline float __int_as_float(int x)
{
    return standin_bits<float>(x);
}
inline float __uint_as_float(unsigned x)
{
    return standin_bits<float>(x);
}

// ---- The C library. As in NVRTC, a float argument picks the float function even under the double's name. ----

extern "C" {
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
int abs(int);
long labs(long);
long long llabs(long long);
double nan(const char *);
float nanf(const char *);
}

#define STANDIN_MATH(name, Double, Float, doubles, floats, arguments) \
    extern "C" Double name doubles;                                   \
    extern "C" Float name##f floats;                                  \
    inline Float name floats                                          \
    {                                                                 \
        return name##f arguments;                                     \
    }
#define STANDIN_UNARY(name) STANDIN_MATH(name, double, float, (double), (float x), (x))
#define STANDIN_BINARY(name) STANDIN_MATH(name, double, float, (double, double), (float x, float y), (x, y))
#define STANDIN_TO_INTEGER(name, T) STANDIN_MATH(name, T, T, (double), (float x), (x))
#define STANDIN_WITH(name, T) STANDIN_MATH(name, double, float, (double, T), (float x, T y), (x, y))
#define STANDIN_CLASSIFY(name)      \
    inline bool name(double x)      \
    {                               \
        return __builtin_##name(x); \
    }                               \
    inline bool name(float x)       \
    {                               \
        return __builtin_##name(x); \
    }

// clang-format off
STANDIN_UNARY(acos) STANDIN_UNARY(acosh) STANDIN_UNARY(asin) STANDIN_UNARY(asinh) STANDIN_UNARY(atan)
STANDIN_UNARY(atanh) STANDIN_UNARY(cbrt) STANDIN_UNARY(ceil) STANDIN_UNARY(cos) STANDIN_UNARY(cosh)
STANDIN_UNARY(erf) STANDIN_UNARY(erfc) STANDIN_UNARY(exp) STANDIN_UNARY(exp10) STANDIN_UNARY(exp2)
STANDIN_UNARY(expm1) STANDIN_UNARY(fabs) STANDIN_UNARY(floor) STANDIN_UNARY(j0) STANDIN_UNARY(j1)
STANDIN_UNARY(lgamma) STANDIN_UNARY(log) STANDIN_UNARY(log10) STANDIN_UNARY(log1p) STANDIN_UNARY(log2)
STANDIN_UNARY(logb) STANDIN_UNARY(nearbyint) STANDIN_UNARY(rint) STANDIN_UNARY(round) STANDIN_UNARY(sin)
STANDIN_UNARY(sinh) STANDIN_UNARY(sqrt) STANDIN_UNARY(tan) STANDIN_UNARY(tanh) STANDIN_UNARY(tgamma)
STANDIN_UNARY(trunc) STANDIN_UNARY(y0) STANDIN_UNARY(y1)
STANDIN_BINARY(atan2) STANDIN_BINARY(copysign) STANDIN_BINARY(fdim) STANDIN_BINARY(fmax) STANDIN_BINARY(fmin)
STANDIN_BINARY(fmod) STANDIN_BINARY(hypot) STANDIN_BINARY(nextafter) STANDIN_BINARY(pow) STANDIN_BINARY(remainder)
STANDIN_TO_INTEGER(ilogb, int) STANDIN_TO_INTEGER(lrint, long) STANDIN_TO_INTEGER(lround, long)
STANDIN_TO_INTEGER(llrint, long long) STANDIN_TO_INTEGER(llround, long long)
STANDIN_WITH(frexp, int *) STANDIN_WITH(ldexp, int) STANDIN_WITH(scalbn, int) STANDIN_WITH(scalbln, long)
STANDIN_MATH(fma, double, float, (double, double, double), (float x, float y, float z), (x, y, z))
STANDIN_MATH(modf, double, float, (double, double *), (float x, float *y), (x, y))
STANDIN_MATH(remquo, double, float, (double, double, int *), (float x, float y, int *z), (x, y, z))
STANDIN_MATH(sincos, void, void, (double, double *, double *), (float x, float *y, float *z), (x, y, z))
STANDIN_MATH(jn, double, float, (int, double), (int n, float x), (n, x))
STANDIN_MATH(yn, double, float, (int, double), (int n, float x), (n, x))
STANDIN_CLASSIFY(isfinite) STANDIN_CLASSIFY(isinf) STANDIN_CLASSIFY(isnan) STANDIN_CLASSIFY(signbit)
    // clang-format on

// The fast functions are as exact as the others here.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __powf powf
inline float __fdividef(float x, float y)
{
    return x / y;
}
inline float __saturatef(float x)
{
    return x > 1 ? 1 : x > 0 ? x : 0;
}
inline float rsqrtf(float x)
{
    return 1 / sqrtf(x);
}
inline double rsqrt(double x)
{
    return 1 / sqrt(x);
}
