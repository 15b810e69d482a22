/* cuda_bf16.h: __nv_bfloat16 and __nv_bfloat162. */
#ifndef __cplusplus
#pragma ferry_cplusplus "cuda_bf16.h"
#elif !defined __CUDA_BF16_H__
#define __CUDA_BF16_H__

#include "cuda_fp16.h"

#define FERRY_ONE __nv_bfloat16
#define FERRY_TWO __nv_bfloat162
#define FERRY_ONE_RAW __nv_bfloat16_raw
#define FERRY_TWO_RAW __nv_bfloat162_raw
#define FERRY_TWICE __bfloat162bfloat162
#define FERRY_NAME(before, after) before##bfloat16##after
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define FERRY_NO_OPERATORS
#endif
#include "ferry_cuda_narrow.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#endif
