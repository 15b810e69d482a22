/* curand.h: cuRAND's pseudorandom generators for the host to call. The host draws the numbers, as in curand_kernel.h,
 * and copies them to the device. */
#ifndef __cplusplus
#pragma ferry_cplusplus "curand.h"
#elif !defined CURAND_KERNEL_H_
#include "curand_kernel.h"
#elif !defined CURAND_H_
#define CURAND_H_

typedef enum curandStatus {
    CURAND_STATUS_SUCCESS = 0,
    CURAND_STATUS_VERSION_MISMATCH = 100,
    CURAND_STATUS_NOT_INITIALIZED,
    CURAND_STATUS_ALLOCATION_FAILED,
    CURAND_STATUS_TYPE_ERROR,
    CURAND_STATUS_OUT_OF_RANGE,
    CURAND_STATUS_LENGTH_NOT_MULTIPLE,
    CURAND_STATUS_DOUBLE_PRECISION_REQUIRED,
    CURAND_STATUS_LAUNCH_FAILURE = 201,
    CURAND_STATUS_PREEXISTING_FAILURE,
    CURAND_STATUS_INITIALIZATION_FAILED,
    CURAND_STATUS_ARCH_MISMATCH,
    CURAND_STATUS_INTERNAL_ERROR = 999
} curandStatus_t;

typedef enum curandRngType {
    CURAND_RNG_PSEUDO_DEFAULT = 100,
    CURAND_RNG_PSEUDO_XORWOW,
    CURAND_RNG_PSEUDO_MRG32K3A = 121,
    CURAND_RNG_PSEUDO_MTGP32 = 141,
    CURAND_RNG_PSEUDO_MT19937,
    CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161
} curandRngType_t;

typedef struct curandGenerator_st {
    ferry_random state;
    cudaMemcpyKind delivery;
    cudaStream_t stream;
    unsigned long long offset;
} * curandGenerator_t;

inline curandStatus_t ferry_random_create(curandGenerator_t *generator, cudaMemcpyKind delivery)
{
    *generator = new curandGenerator_st{{}, delivery, 0, 0};
    curand_init(0, 0, 0, &(*generator)->state);
    return CURAND_STATUS_SUCCESS;
}

inline curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t)
{
    return ferry_random_create(generator, cudaMemcpyHostToDevice);
}

inline curandStatus_t curandCreateGeneratorHost(curandGenerator_t *generator, curandRngType_t)
{
    return ferry_random_create(generator, cudaMemcpyHostToHost);
}

#define FERRY_SETTING(name, action, ...)                                   \
    inline curandStatus_t name(curandGenerator_t generator, ##__VA_ARGS__) \
    {                                                                      \
        if (!generator)                                                    \
            return CURAND_STATUS_NOT_INITIALIZED;                          \
        action;                                                            \
        return CURAND_STATUS_SUCCESS;                                      \
    }
FERRY_SETTING(curandDestroyGenerator, delete generator)
FERRY_SETTING(curandSetStream, generator->stream = stream, cudaStream_t stream)
FERRY_SETTING(curandSetPseudoRandomGeneratorSeed, curand_init(seed, 0, generator->offset, &generator->state),
              unsigned long long seed)
FERRY_SETTING(curandSetGeneratorOffset,
              curand_init(generator->state.key, 0, generator->offset = offset, &generator->state),
              unsigned long long offset)
#undef FERRY_SETTING

template <class T, class Draw>
curandStatus_t ferry_random_fill(curandGenerator_t generator, T *out, size_t count, Draw draw)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    T *numbers = new T[count];
    for (size_t i = 0; i < count; i++)
        numbers[i] = draw(&generator->state);
    cudaError_t error = cudaMemcpyAsync(out, numbers, count * sizeof *out, generator->delivery, generator->stream);
    error = error == cudaSuccess ? cudaStreamSynchronize(generator->stream) : error;
    delete[] numbers;
    return error == cudaSuccess ? CURAND_STATUS_SUCCESS : CURAND_STATUS_LAUNCH_FAILURE;
}

#define FERRY_GENERATE(name, type, value, ...)                                                       \
    inline curandStatus_t name(curandGenerator_t generator, type *out, size_t count, ##__VA_ARGS__)  \
    {                                                                                                \
        return ferry_random_fill(generator, out, count, [=](ferry_random *state) { return value; }); \
    }
FERRY_GENERATE(curandGenerate, unsigned, curand(state))
FERRY_GENERATE(curandGenerateUniform, float, curand_uniform(state))
FERRY_GENERATE(curandGenerateUniformDouble, double, curand_uniform_double(state))
FERRY_GENERATE(curandGenerateNormal, float, mean + deviation * curand_normal(state), float mean, float deviation)
FERRY_GENERATE(curandGenerateNormalDouble, double, mean + deviation * curand_normal_double(state), double mean,
               double deviation)
#undef FERRY_GENERATE

#endif
