/* ferry_cuda_cxx.h: CUDA as clang reads it. Device code is lowered to C that follows ferry_cuda_language.h, and
 * whatever both headers declare with C's linkage is used there by name. */
#ifndef FERRY_CUDA_CXX_H
#define FERRY_CUDA_CXX_H

/* Programs that also build with HIP tell the two apart by these. */
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __managed__ __attribute__((device, annotate("ferry_managed")))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ __inline__
#define __grid_constant__

/* The C library's functions that devices have too. They come first, so that `using ::sin` in <cmath> takes them in. */
extern "C" {
#define FERRY_MATH(T, f)                                                                                              \
    __device__ T acos##f(T), acosh##f(T), asin##f(T), asinh##f(T), atan##f(T), atanh##f(T), cbrt##f(T), ceil##f(T),   \
        cos##f(T), cosh##f(T), erf##f(T), erfc##f(T), exp##f(T), exp2##f(T), exp10##f(T), expm1##f(T), fabs##f(T),    \
        floor##f(T), lgamma##f(T), log##f(T), log10##f(T), log1p##f(T), log2##f(T), logb##f(T), nearbyint##f(T),      \
        rint##f(T), round##f(T), sin##f(T), sinh##f(T), sqrt##f(T), tan##f(T), tanh##f(T), tgamma##f(T), trunc##f(T), \
        j0##f(T), j1##f(T), y0##f(T), y1##f(T), jn##f(int, T), yn##f(int, T), atan2##f(T, T), copysign##f(T, T),      \
        fdim##f(T, T), fmax##f(T, T), fmin##f(T, T), fmod##f(T, T), hypot##f(T, T), nextafter##f(T, T), pow##f(T, T), \
        remainder##f(T, T), fma##f(T, T, T), frexp##f(T, int *), modf##f(T, T *), remquo##f(T, T, int *),             \
        ldexp##f(T, int), scalbn##f(T, int), scalbln##f(T, long), nan##f(const char *);                               \
    __device__ int ilogb##f(T);                                                                                       \
    __device__ long lrint##f(T), lround##f(T);                                                                        \
    __device__ long long llrint##f(T), llround##f(T);                                                                 \
    __device__ void sincos##f(T, T *, T *);
FERRY_MATH(double, )
FERRY_MATH(float, f)
#undef FERRY_MATH

__device__ int abs(int);
__device__ long labs(long), clock();
__device__ long long llabs(long long);
__device__ void *memcpy(void *, const void *, __SIZE_TYPE__), *memmove(void *, const void *, __SIZE_TYPE__),
    *memset(void *, int, __SIZE_TYPE__), *malloc(__SIZE_TYPE__);
__device__ void free(void *);
__device__ int memcmp(const void *, const void *, __SIZE_TYPE__), printf(const char *, ...), puts(const char *);
__device__ __attribute__((noreturn)) void __assert_fail(const char *, const char *, unsigned, const char *);
}

/* The library's forms of these are not constexpr, so they are the host's alone. */
inline __device__ long abs(long x)
{
    return labs(x);
}
inline __device__ long long abs(long long x)
{
    return llabs(x);
}
inline __device__ float frexp(float x, int *exponent)
{
    return frexpf(x, exponent);
}
inline __device__ float modf(float x, float *whole)
{
    return modff(x, whole);
}
inline __device__ float remquo(float x, float y, int *quotient)
{
    return remquof(x, y, quotient);
}
inline __device__ void sincos(float x, float *sine, float *cosine)
{
    sincosf(x, sine, cosine);
}

#include <assert.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../cuda_runtime.h"

extern "C" {
#pragma clang force_cuda_host_device begin
#include "../ferry/grid.h"
#pragma clang force_cuda_host_device end

#define FERRY_COMMON static inline __host__ __device__
#define FERRY_DEVICE static inline __device__
#define FERRY_NATIVE FERRY_DEVICE
#define FERRY_PRIMITIVE FERRY_DEVICE

extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
const int warpSize = 32;

/* clang has this name as a builtin, which cannot be defined. */
#define __syncthreads ferry_syncthreads
#include "ferry_cuda_library.h"
#undef __syncthreads
__device__ void __syncthreads();

#undef FERRY_COMMON
#undef FERRY_DEVICE
#undef FERRY_NATIVE
#undef FERRY_PRIMITIVE
}

/* clang turns a launch into a call of the first, and then of the kernel's stub, which calls the other two by these
 * symbols. They are static, so that a program can also link NVIDIA's. */
static inline unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes = 0,
                                                   cudaStream_t stream = 0)
{
    ferry_grid_configure(grid, block, shared_bytes, stream);
    return 0;
}

static inline int ferry_pop_configuration(void *, void *, void *, void *) __asm__("__cudaPopCallConfiguration");
static inline int ferry_pop_configuration(void *, void *, void *, void *)
{
    return 0;
}

static inline int ferry_launch_stub(const void *, dim3, dim3, void **, size_t,
                                    cudaStream_t) __asm__("cudaLaunchKernel");
static inline int ferry_launch_stub(const void *kernel, dim3, dim3, void **values, size_t, cudaStream_t)
{
    ferry_grid_start_function(kernel, values);
    return 0;
}

#include "ferry_cuda_overloads.h"
#include "ferry_cuda_textures.h"

#endif
