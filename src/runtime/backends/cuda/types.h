/* types.h: the types and constants of cuda.h and nvrtc.h that Ferry uses, so that building needs no toolkit.
 * tests/backends compares them with the toolkit's. */
#ifndef FERRY_CUDA_TYPES_H
#define FERRY_CUDA_TYPES_H

#include <stddef.h>

typedef unsigned CUresult, CUdevice_attribute, CUfunction_attribute, CUpointer_attribute, CUmemorytype, nvrtcResult;
typedef unsigned CUlimit, CUmem_advise;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUarray_st *CUarray;
typedef struct ferry_nvrtc_program *nvrtcProgram;
typedef void (*CUhostFn)(void *data);

typedef struct CUipcMemHandle {
    char reserved[64];
} CUipcMemHandle;

typedef struct CUDA_MEMCPY2D {
    size_t srcXInBytes, srcY;
    CUmemorytype srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    CUarray srcArray;
    size_t srcPitch;
    size_t dstXInBytes, dstY;
    CUmemorytype dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    CUarray dstArray;
    size_t dstPitch;
    size_t WidthInBytes, Height;
} CUDA_MEMCPY2D;

enum {
#define FERRY_CUDA_CONSTANT(name, value) name = (value),
#include "backends/cuda/constants.h"
#undef FERRY_CUDA_CONSTANT
};

enum { FERRY_CU_DEVICE_CPU = -1 }; /* the host, where a call takes a CUdevice */

/* The driver passes device addresses, and the keys of a launch's `extra` list, as integers. */
static inline void *ferry_cuda_pointer(CUdeviceptr value)
{
    return (void *)value; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
