/* ferry_cuda_atomic.h: atomics, fences, and loads and stores with hints. A name like atomicAdd__int is one version of
 * an overloaded function. */

/* The GPUs' preludes have these too. A version "alone" is for shared variables, which one CPU thread has to itself. */
#define FERRY_PRIMITIVES(size, bits, real)                                                         \
    FERRY_PRIMITIVE bits ferry_swap_##size(bits *at, bits old, bits value)                         \
    {                                                                                              \
        return __sync_val_compare_and_swap(at, old, value);                                        \
    }                                                                                              \
    FERRY_PRIMITIVE bits ferry_add_##size(bits *at, bits x)                                        \
    {                                                                                              \
        return __atomic_fetch_add(at, x, __ATOMIC_RELAXED);                                        \
    }                                                                                              \
    FERRY_PRIMITIVE real ferry_add_real_##size(real *at, real x)                                   \
    {                                                                                              \
        real old, sum;                                                                             \
        __atomic_load(at, &old, __ATOMIC_RELAXED);                                                 \
        do                                                                                         \
            sum = old + x;                                                                         \
        while (!__atomic_compare_exchange(at, &old, &sum, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
        return old;                                                                                \
    }                                                                                              \
    FERRY_PRIMITIVE bits ferry_swap_##size##_alone(bits *at, bits old, bits value)                 \
    {                                                                                              \
        bits seen;                                                                                 \
        __builtin_memcpy(&seen, at, sizeof seen);                                                  \
        __builtin_memcpy(at, seen == old ? &value : &seen, sizeof seen);                           \
        return seen;                                                                               \
    }                                                                                              \
    FERRY_PRIMITIVE bits ferry_add_##size##_alone(bits *at, bits x)                                \
    {                                                                                              \
        bits old;                                                                                  \
        __builtin_memcpy(&old, at, sizeof old);                                                    \
        return ferry_swap_##size##_alone(at, old, old + x);                                        \
    }                                                                                              \
    FERRY_PRIMITIVE real ferry_add_real_##size##_alone(real *at, real x)                           \
    {                                                                                              \
        real old = *at;                                                                            \
        *at = old + x;                                                                             \
        return old;                                                                                \
    }
/* The host compiler cannot see that some thread has set a shared variable. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
FERRY_PRIMITIVES(4, unsigned, float)
FERRY_PRIMITIVES(8, unsigned long, double)
#pragma GCC diagnostic pop
#undef FERRY_PRIMITIVES
FERRY_PRIMITIVE void ferry_fence(void);

/* Replaces `old` by `result`, and gives `old`. */
#define FERRY_ATOMIC(kind, name, type, bits, size, result)                                \
    kind type name(type *at, type x)                                                      \
    {                                                                                     \
        union {                                                                           \
            type value;                                                                   \
            bits word;                                                                    \
        } was, now;                                                                       \
        bits seen = 0;                                                                    \
        do {                                                                              \
            was.word = seen;                                                              \
            type old = was.value;                                                         \
            now.value = result;                                                           \
        } while ((seen = ferry_swap_##size((bits *)at, was.word, now.word)) != was.word); \
        return was.value;                                                                 \
    }

#define FERRY_INTEGER_ATOMICS(kind, suffix, type, bits, size)                    \
    kind type atomicAdd__##suffix(type *at, type x)                              \
    {                                                                            \
        return (type)ferry_add_##size((bits *)at, (bits)x);                      \
    }                                                                            \
    kind type atomicSub__##suffix(type *at, type x)                              \
    {                                                                            \
        return (type)ferry_add_##size((bits *)at, -(bits)x);                     \
    }                                                                            \
    kind type atomicCAS__##suffix(type *at, type old, type x)                    \
    {                                                                            \
        return (type)ferry_swap_##size((bits *)at, (bits)old, (bits)x);          \
    }                                                                            \
    FERRY_ATOMIC(kind, atomicExch__##suffix, type, bits, size, x)                \
    FERRY_ATOMIC(kind, atomicMin__##suffix, type, bits, size, x < old ? x : old) \
    FERRY_ATOMIC(kind, atomicMax__##suffix, type, bits, size, x > old ? x : old) \
    FERRY_ATOMIC(kind, atomicAnd__##suffix, type, bits, size, (old & x))         \
    FERRY_ATOMIC(kind, atomicOr__##suffix, type, bits, size, old | x)            \
    FERRY_ATOMIC(kind, atomicXor__##suffix, type, bits, size, old ^ x)

FERRY_INTEGER_ATOMICS(FERRY_NATIVE, int, int, unsigned, 4)
FERRY_INTEGER_ATOMICS(FERRY_NATIVE, uint, unsigned, unsigned, 4)
FERRY_INTEGER_ATOMICS(FERRY_DEVICE, llong, long long, unsigned long, 8)
FERRY_INTEGER_ATOMICS(FERRY_DEVICE, ullong, unsigned long long, unsigned long, 8)
FERRY_ATOMIC(FERRY_NATIVE, atomicExch__float, float, unsigned, 4, x)
FERRY_ATOMIC(FERRY_NATIVE, atomicInc__uint, unsigned, unsigned, 4, old >= x ? 0 : old + 1)
FERRY_ATOMIC(FERRY_NATIVE, atomicDec__uint, unsigned, unsigned, 4, old == 0 || old > x ? x : old - 1)
#undef FERRY_INTEGER_ATOMICS
#undef FERRY_ATOMIC

FERRY_DEVICE float atomicAdd__float(float *at, float x)
{
    return ferry_add_real_4(at, x);
}

FERRY_DEVICE double atomicAdd__double(double *at, double x)
{
    return ferry_add_real_8(at, x);
}

/* Only CUDA has a scope beyond the device. */
#define FERRY_SYSTEM(name, suffix, type) \
    FERRY_FORMULA(FERRY_NATIVE, type, name##_system__##suffix, name##__##suffix(at, x), type *at, type x)
#define FERRY_SYSTEM_ATOMICS(suffix, type)                                                                             \
    FERRY_FORMULA(FERRY_NATIVE, type, atomicCAS_system__##suffix, atomicCAS__##suffix(at, old, x), type *at, type old, \
                  type x)                                                                                              \
    FERRY_SYSTEM(atomicAdd, suffix, type)                                                                              \
    FERRY_FORMULA(FERRY_DEVICE, type, atomicSub_system__##suffix, atomicAdd_system__##suffix(at, -x), type *at,        \
                  type x)                                                                                              \
    FERRY_SYSTEM(atomicExch, suffix, type)                                                                             \
    FERRY_SYSTEM(atomicMin, suffix, type)                                                                              \
    FERRY_SYSTEM(atomicMax, suffix, type)                                                                              \
    FERRY_SYSTEM(atomicAnd, suffix, type)                                                                              \
    FERRY_SYSTEM(atomicOr, suffix, type)                                                                               \
    FERRY_SYSTEM(atomicXor, suffix, type)
FERRY_SYSTEM_ATOMICS(int, int)
FERRY_SYSTEM_ATOMICS(uint, unsigned)
FERRY_SYSTEM_ATOMICS(ullong, unsigned long long)
FERRY_SYSTEM(atomicAdd, float, float)
FERRY_SYSTEM(atomicAdd, double, double)
FERRY_SYSTEM(atomicExch, float, float)
FERRY_SYSTEM(atomicInc, uint, unsigned)
FERRY_SYSTEM(atomicDec, uint, unsigned)
#undef FERRY_SYSTEM_ATOMICS
#undef FERRY_SYSTEM

/* The device's scope includes the block's. */
#define atomicAdd_block atomicAdd
#define atomicSub_block atomicSub
#define atomicExch_block atomicExch
#define atomicMin_block atomicMin
#define atomicMax_block atomicMax
#define atomicInc_block atomicInc
#define atomicDec_block atomicDec
#define atomicCAS_block atomicCAS
#define atomicAnd_block atomicAnd
#define atomicOr_block atomicOr
#define atomicXor_block atomicXor

#define FERRY_FENCE(name)        \
    FERRY_NATIVE void name(void) \
    {                            \
        ferry_fence();           \
    }
FERRY_FENCE(__threadfence)
FERRY_FENCE(__threadfence_block)
FERRY_FENCE(__threadfence_system)
#undef FERRY_FENCE

/* Hints about caches are dropped. But programs use __ldcv and __ldcg to see what other blocks write. */
#ifndef __cplusplus
#define __ldcv(pointer) (*(volatile __typeof__(*(pointer)) *)(pointer))
#define __ldg(pointer) (*(pointer))
#define __stwb(pointer, value) ((void)(*(pointer) = (value)))
#endif
#define __ldcg __ldcv
#define __ldca __ldg
#define __ldcs __ldg
#define __ldlu __ldg
#define __stcg __stwb
#define __stcs __stwb
#define __stwt __stwb
