/* cuda_fp16.h: __half and __half2. */
#ifndef __cplusplus
#pragma ferry_cplusplus "cuda_fp16.h"
#elif !defined __CUDA_FP16_H__
#define __CUDA_FP16_H__

#define FERRY_ONE __half
#define FERRY_TWO __half2
#define FERRY_ONE_RAW __half_raw
#define FERRY_TWO_RAW __half2_raw
#define FERRY_TWICE __half2half2
#define FERRY_NAME(before, after) before##half##after
#ifdef __CUDA_NO_HALF_OPERATORS__
#define FERRY_NO_OPERATORS
#endif
#include "ferry_cuda_narrow.h"

typedef __half half;
typedef __half2 half2;

#endif
