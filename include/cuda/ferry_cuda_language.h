/* ferry_cuda_language.h: CUDA's keywords and built-in variables. The numbers are those of src/compiler/c/ast.h. */
#ifndef FERRY_CUDA_LANGUAGE_H
#define FERRY_CUDA_LANGUAGE_H

#include <iso646.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In C++ these have type bool. The sign lets #if read them too. */
#undef true
#undef false
#define true ((_Bool) + 1)
#define false ((_Bool) + 0)

/* Only ferrycc reads these attributes. */
#pragma GCC diagnostic ignored "-Wattributes"
#define __global__ __attribute__((ferry_space(1)))
#define __device__ __attribute__((ferry_space(2), unused))
#define __constant__ __device__
#define __host__ __attribute__((ferry_space(4)))
#define __shared__ __attribute__((ferry_space(8)))
#define __managed__ __attribute__((ferry_space(16)))
#define __launch_bounds__(...) __attribute__((ferry_launch_bounds(__VA_ARGS__)))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ __inline__
#define __noinline__
#define nullptr ((void *)0)
#ifndef static_assert
#define static_assert _Static_assert
#endif

#include "../cuda_runtime.h"
#include "../ferry/grid.h"

/* A function that ferrycc inlines, and one that it inlines unless CUDA has it. */
#define FERRY_COMMON static __inline__ __host__ __device__
#define FERRY_DEVICE static __inline__ __device__
#define FERRY_NATIVE static __inline__ __attribute__((ferry_space(2 | 32)))
#define FERRY_PRIMITIVE static __inline__ __attribute__((always_inline, ferry_space(64)))

extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
enum { warpSize = 32, ferry_in_device_code = 0 };

#include "ferry_cuda_library.h"

#undef FERRY_COMMON
#undef FERRY_DEVICE
#undef FERRY_NATIVE
#undef FERRY_PRIMITIVE

#endif
