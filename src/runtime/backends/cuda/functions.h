/* functions.h: the functions that Ferry takes from the CUDA driver and NVRTC, as X(result, symbol, parameters).
 * A symbol has the version suffix that cuda.h gives it, unless that version is newer than the rest. All are in
 * CUDA 11.2 and later. */
#ifndef FERRY_CUDA_FUNCTIONS_H
#define FERRY_CUDA_FUNCTIONS_H

#define FERRY_CUDA_FUNCTIONS(X)                                                                                   \
    X(CUresult, cuInit, unsigned)                                                                                 \
    X(CUresult, cuDriverGetVersion, int *)                                                                        \
    X(CUresult, cuGetErrorName, CUresult, const char **)                                                          \
    X(CUresult, cuGetErrorString, CUresult, const char **)                                                        \
    X(CUresult, cuDeviceGetCount, int *)                                                                          \
    X(CUresult, cuDeviceGet, CUdevice *, int)                                                                     \
    X(CUresult, cuDeviceGetName, char *, int, CUdevice)                                                           \
    X(CUresult, cuDeviceTotalMem_v2, size_t *, CUdevice)                                                          \
    X(CUresult, cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice)                                        \
    X(CUresult, cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                                                  \
    X(CUresult, cuDevicePrimaryCtxRelease_v2, CUdevice)                                                           \
    X(CUresult, cuCtxPushCurrent_v2, CUcontext)                                                                   \
    X(CUresult, cuCtxPopCurrent_v2, CUcontext *)                                                                  \
    X(CUresult, cuCtxGetCurrent, CUcontext *)                                                                     \
    X(CUresult, cuCtxSetCurrent, CUcontext)                                                                       \
    X(CUresult, cuCtxSynchronize, void)                                                                           \
    X(CUresult, cuCtxSetLimit, CUlimit, size_t)                                                                   \
    X(CUresult, cuCtxGetLimit, size_t *, CUlimit)                                                                 \
    X(CUresult, cuCtxEnablePeerAccess, CUcontext, unsigned)                                                       \
    X(CUresult, cuMemGetInfo_v2, size_t *, size_t *)                                                              \
    X(CUresult, cuMemAlloc_v2, CUdeviceptr *, size_t)                                                             \
    X(CUresult, cuMemAllocManaged, CUdeviceptr *, size_t, unsigned)                                               \
    X(CUresult, cuMemFree_v2, CUdeviceptr)                                                                        \
    X(CUresult, cuMemHostAlloc, void **, size_t, unsigned)                                                        \
    X(CUresult, cuMemFreeHost, void *)                                                                            \
    X(CUresult, cuMemHostRegister_v2, void *, size_t, unsigned)                                                   \
    X(CUresult, cuMemHostUnregister, void *)                                                                      \
    X(CUresult, cuMemPrefetchAsync, CUdeviceptr, size_t, CUdevice, CUstream)                                      \
    X(CUresult, cuMemAdvise, CUdeviceptr, size_t, CUmem_advise, CUdevice)                                         \
    X(CUresult, cuMemGetAddressRange_v2, CUdeviceptr *, size_t *, CUdeviceptr)                                    \
    X(CUresult, cuIpcGetMemHandle, CUipcMemHandle *, CUdeviceptr)                                                 \
    X(CUresult, cuIpcOpenMemHandle_v2, CUdeviceptr *, CUipcMemHandle, unsigned)                                   \
    X(CUresult, cuIpcCloseMemHandle, CUdeviceptr)                                                                 \
    X(CUresult, cuPointerGetAttributes, unsigned, CUpointer_attribute *, void **, CUdeviceptr)                    \
    X(CUresult, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, size_t, CUstream)                                \
    X(CUresult, cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, size_t, CUstream)                                      \
    X(CUresult, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, size_t, CUstream)                                 \
    X(CUresult, cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *, CUstream)                                              \
    X(CUresult, cuMemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream)                                    \
    X(CUresult, cuStreamCreate, CUstream *, unsigned)                                                             \
    X(CUresult, cuStreamDestroy_v2, CUstream)                                                                     \
    X(CUresult, cuStreamSynchronize, CUstream)                                                                    \
    X(CUresult, cuStreamQuery, CUstream)                                                                          \
    X(CUresult, cuStreamWaitEvent, CUstream, CUevent, unsigned)                                                   \
    X(CUresult, cuEventCreate, CUevent *, unsigned)                                                               \
    X(CUresult, cuEventDestroy_v2, CUevent)                                                                       \
    X(CUresult, cuEventRecord, CUevent, CUstream)                                                                 \
    X(CUresult, cuEventSynchronize, CUevent)                                                                      \
    X(CUresult, cuEventQuery, CUevent)                                                                            \
    X(CUresult, cuEventElapsedTime, float *, CUevent, CUevent)                                                    \
    X(CUresult, cuModuleLoadData, CUmodule *, const void *)                                                       \
    X(CUresult, cuModuleUnload, CUmodule)                                                                         \
    X(CUresult, cuModuleGetFunction, CUfunction *, CUmodule, const char *)                                        \
    X(CUresult, cuFuncGetAttribute, int *, CUfunction_attribute, CUfunction)                                      \
    X(CUresult, cuFuncSetAttribute, CUfunction, CUfunction_attribute, int)                                        \
    X(CUresult, cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, CUfunction, int, size_t)                      \
    X(CUresult, cuLaunchHostFunc, CUstream, CUhostFn, void *)                                                     \
    X(CUresult, cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
      CUstream, void **, void **)

#define FERRY_NVRTC_FUNCTIONS(X)                                                                             \
    X(const char *, nvrtcGetErrorString, nvrtcResult)                                                        \
    X(nvrtcResult, nvrtcVersion, int *, int *)                                                               \
    X(nvrtcResult, nvrtcGetNumSupportedArchs, int *)                                                         \
    X(nvrtcResult, nvrtcGetSupportedArchs, int *)                                                            \
    X(nvrtcResult, nvrtcCreateProgram, nvrtcProgram *, const char *, const char *, int, const char *const *, \
      const char *const *)                                                                                   \
    X(nvrtcResult, nvrtcDestroyProgram, nvrtcProgram *)                                                      \
    X(nvrtcResult, nvrtcCompileProgram, nvrtcProgram, int, const char *const *)                              \
    X(nvrtcResult, nvrtcGetProgramLogSize, nvrtcProgram, size_t *)                                           \
    X(nvrtcResult, nvrtcGetProgramLog, nvrtcProgram, char *)                                                 \
    X(nvrtcResult, nvrtcGetCUBINSize, nvrtcProgram, size_t *)                                                \
    X(nvrtcResult, nvrtcGetCUBIN, nvrtcProgram, char *)                                                      \
    X(nvrtcResult, nvrtcGetPTXSize, nvrtcProgram, size_t *)                                                  \
    X(nvrtcResult, nvrtcGetPTX, nvrtcProgram, char *)

#define FERRY_FUNCTION_POINTER(result, symbol, ...) __typeof__(result(__VA_ARGS__)) *(symbol);

#endif
