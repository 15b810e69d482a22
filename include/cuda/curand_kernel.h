/* curand_kernel.h: cuRAND's pseudorandom numbers in kernels. Every kind of state runs Philox4x32-10 (Salmon and others,
 * 2011), which reaches any subsequence and offset at once. So only Philox's states give the same bits as in cuRAND. */
#ifndef __cplusplus
#pragma ferry_cplusplus "curand_kernel.h"
#elif !defined CURAND_KERNEL_H_
#define CURAND_KERNEL_H_

#include "../cuda_runtime.h"

#include <math.h>

#define FERRY_BOTH inline __host__ __device__

struct ferry_random {
    unsigned long long key, subsequence, position; /* the last counts words */
    uint4 words;                                   /* the four around the position */
    float spare_normal;
    int has_spare_normal;
};
typedef struct curandStateXORWOW : ferry_random {
} curandStateXORWOW_t, curandState, curandState_t;
typedef struct curandStateMRG32k3a : ferry_random {
} curandStateMRG32k3a_t;
typedef struct curandStatePhilox4_32_10 : ferry_random {
} curandStatePhilox4_32_10_t;

FERRY_BOTH void ferry_random_refill(ferry_random *state)
{
    unsigned long long block = state->position / 4;
    unsigned a = (unsigned)block, b = (unsigned)(block >> 32), c = (unsigned)state->subsequence,
             d = (unsigned)(state->subsequence >> 32);
    for (unsigned round = 0; round < 10; round++) {
        unsigned long long left = 0xD2511F53ULL * a, right = 0xCD9E8D57ULL * c;
        a = (unsigned)(right >> 32) ^ b ^ ((unsigned)state->key + round * 0x9E3779B9U);
        c = (unsigned)(left >> 32) ^ d ^ ((unsigned)(state->key >> 32) + round * 0xBB67AE85U);
        b = (unsigned)right;
        d = (unsigned)left;
    }
    state->words = make_uint4(a, b, c, d);
}

FERRY_BOTH void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                            ferry_random *state)
{
    state->key = seed;
    state->subsequence = subsequence;
    state->position = offset;
    state->spare_normal = 0;
    state->has_spare_normal = 0;
    ferry_random_refill(state);
}

FERRY_BOTH void skipahead(unsigned long long count, ferry_random *state)
{
    curand_init(state->key, state->subsequence, state->position + count, state);
}

FERRY_BOTH void skipahead_sequence(unsigned long long count, ferry_random *state)
{
    curand_init(state->key, state->subsequence + count, state->position, state);
}

FERRY_BOTH unsigned curand(ferry_random *state)
{
    unsigned which = state->position++ & 3;
    unsigned word = which == 0   ? state->words.x
                    : which == 1 ? state->words.y
                    : which == 2 ? state->words.z
                                 : state->words.w;
    if (which == 3)
        ferry_random_refill(state);
    return word;
}

/* These two exclude 0 and include 1. */
FERRY_BOTH float curand_uniform(ferry_random *state)
{
    return ((float)curand(state) + 0.5f) / 4294967296.0f;
}

FERRY_BOTH double curand_uniform_double(ferry_random *state)
{
    unsigned long long high = curand(state);
    return (double)((high << 21 | curand(state) >> 11) + 1) / 9007199254740992.0;
}

/* The Box-Muller transform. */
#define FERRY_NORMALS(real, f, suffix)                                         \
    FERRY_BOTH real##2 curand_normal2##suffix(ferry_random *state)             \
    {                                                                          \
        real radius = sqrt##f(-2 * log##f(curand_uniform##suffix(state)));     \
        real angle = (real)(2 * M_PI) * curand_uniform##suffix(state);         \
        return make_##real##2(radius * sin##f(angle), radius * cos##f(angle)); \
    }
FERRY_NORMALS(float, f, )
FERRY_NORMALS(double, , _double)
#undef FERRY_NORMALS

FERRY_BOTH float curand_normal(ferry_random *state)
{
    state->has_spare_normal = !state->has_spare_normal;
    if (!state->has_spare_normal)
        return state->spare_normal;
    float2 pair = curand_normal2(state);
    state->spare_normal = pair.y;
    return pair.x;
}

FERRY_BOTH double curand_normal_double(ferry_random *state)
{
    return curand_normal2_double(state).x;
}

FERRY_BOTH float curand_log_normal(ferry_random *state, float mean, float deviation)
{
    return expf(mean + deviation * curand_normal(state));
}

FERRY_BOTH double curand_log_normal_double(ferry_random *state, double mean, double deviation)
{
    return exp(mean + deviation * curand_normal_double(state));
}

FERRY_BOTH uint4 curand4(ferry_random *state)
{
    return uint4{curand(state), curand(state), curand(state), curand(state)};
}

FERRY_BOTH float4 curand_uniform4(ferry_random *state)
{
    return float4{curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state)};
}

FERRY_BOTH double2 curand_uniform2_double(ferry_random *state)
{
    return double2{curand_uniform_double(state), curand_uniform_double(state)};
}

FERRY_BOTH float4 curand_normal4(ferry_random *state)
{
    float2 first = curand_normal2(state), second = curand_normal2(state);
    return make_float4(first.x, first.y, second.x, second.y);
}

#undef FERRY_BOTH

#include "curand.h"

#endif
