/* cuda_runtime.h: the everyday part of CUDA's runtime API, on any of Ferry's devices.
 * Each function's symbol starts with ferry_, so a program may also hold objects that use NVIDIA's runtime. */
#ifndef FERRY_CUDA_RUNTIME_H
#define FERRY_CUDA_RUNTIME_H

#include <stddef.h>

#define CUDART_VERSION 12000
#define CUDARTAPI
#define CUDART_CB

#ifdef __CUDACC__
#define FERRY_OR(value) = value
#else
#define FERRY_OR(value)
#endif
#define FERRY_CUDA(name, ...) cudaError_t name(__VA_ARGS__) __asm__("ferry_" #name)

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

#define FERRY_CUDA_ERRORS(X)                                                         \
    X(cudaSuccess, 0, "no error")                                                    \
    X(cudaErrorInvalidValue, 1, "invalid argument")                                  \
    X(cudaErrorMemoryAllocation, 2, "out of memory")                                 \
    X(cudaErrorInitializationError, 3, "the device cannot be started")               \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")            \
    X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                      \
    X(cudaErrorInvalidSymbol, 13, "invalid device symbol")                           \
    X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer")                   \
    X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction")                 \
    X(cudaErrorInsufficientDriver, 35, "the driver is too old")                      \
    X(cudaErrorMissingConfiguration, 52, "the launch has no configuration")          \
    X(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                 \
    X(cudaErrorNoDevice, 100, "there is no device")                                  \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                         \
    X(cudaErrorInvalidKernelImage, 200, "the kernel cannot be built for the device") \
    X(cudaErrorUnsupportedLimit, 215, "there is no such limit")                      \
    X(cudaErrorPeerAccessUnsupported, 217, "these devices cannot reach each other")  \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                \
    X(cudaErrorNotReady, 600, "device not ready")                                    \
    X(cudaErrorIllegalAddress, 700, "a kernel used an illegal address")              \
    X(cudaErrorLaunchOutOfResources, 701, "the kernel cannot have so many threads")  \
    X(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is enabled already")      \
    X(cudaErrorAssert, 710, "an assertion failed on the device")                     \
    X(cudaErrorHostMemoryAlreadyRegistered, 712, "the memory is registered already") \
    X(cudaErrorHostMemoryNotRegistered, 713, "the memory is not registered")         \
    X(cudaErrorLaunchFailure, 719, "a kernel failed")                                \
    X(cudaErrorNotSupported, 801, "operation not supported")                         \
    X(cudaErrorUnknown, 999, "unknown error")

#define FERRY_ENUMERATOR(name, value, text) name = (value),
typedef enum cudaError { FERRY_CUDA_ERRORS(FERRY_ENUMERATOR) } cudaError_t;
#undef FERRY_ENUMERATOR

FERRY_CUDA(cudaGetLastError, void);
FERRY_CUDA(cudaPeekAtLastError, void);
const char *cudaGetErrorName(cudaError_t error) __asm__("ferry_cudaGetErrorName");
const char *cudaGetErrorString(cudaError_t error) __asm__("ferry_cudaGetErrorString");

/* ---- Devices ---- */

typedef struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    size_t memPitch, textureAlignment;
    int major, minor, multiProcessorCount, warpSize, regsPerBlock, regsPerMultiprocessor;
    int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
    int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
    int asyncEngineCount, deviceOverlap, concurrentKernels, integrated;
    int canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess, pageableMemoryAccess;
    int pciDomainID, pciBusID, pciDeviceID;
    /* Always 0. */
    int computeMode, kernelExecTimeoutEnabled, ECCEnabled, tccDriver, cooperativeLaunch;
    int maxTexture1D, maxTexture2D[2], maxTexture3D[3], maxTexture1DLayered[2], maxTexture2DLayered[3];
} cudaDeviceProp;

#define FERRY_CUDA_ATTRIBUTES(X)                                        \
    X(MaxThreadsPerBlock, 1, maxThreadsPerBlock)                        \
    X(MaxBlockDimX, 2, maxThreadsDim[0])                                \
    X(MaxBlockDimY, 3, maxThreadsDim[1])                                \
    X(MaxBlockDimZ, 4, maxThreadsDim[2])                                \
    X(MaxGridDimX, 5, maxGridSize[0])                                   \
    X(MaxGridDimY, 6, maxGridSize[1])                                   \
    X(MaxGridDimZ, 7, maxGridSize[2])                                   \
    X(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock)                    \
    X(TotalConstantMemory, 9, totalConstMem)                            \
    X(WarpSize, 10, warpSize)                                           \
    X(MaxRegistersPerBlock, 12, regsPerBlock)                           \
    X(ClockRate, 13, clockRate)                                         \
    X(MultiProcessorCount, 16, multiProcessorCount)                     \
    X(CanMapHostMemory, 19, canMapHostMemory)                           \
    X(ConcurrentKernels, 31, concurrentKernels)                         \
    X(MemoryClockRate, 36, memoryClockRate)                             \
    X(GlobalMemoryBusWidth, 37, memoryBusWidth)                         \
    X(L2CacheSize, 38, l2CacheSize)                                     \
    X(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)     \
    X(AsyncEngineCount, 40, asyncEngineCount)                           \
    X(UnifiedAddressing, 41, unifiedAddressing)                         \
    X(ComputeCapabilityMajor, 75, major)                                \
    X(ComputeCapabilityMinor, 76, minor)                                \
    X(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
    X(ManagedMemory, 83, managedMemory)                                 \
    X(PageableMemoryAccess, 88, pageableMemoryAccess)                   \
    X(ConcurrentManagedAccess, 89, concurrentManagedAccess)             \
    X(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin)

#define FERRY_ENUMERATOR(name, value, member) cudaDevAttr##name = (value),
typedef enum cudaDeviceAttr { FERRY_CUDA_ATTRIBUTES(FERRY_ENUMERATOR) } cudaDeviceAttr;
#undef FERRY_ENUMERATOR

enum {
    cudaDeviceScheduleAuto = 0,
    cudaDeviceScheduleSpin = 1,
    cudaDeviceScheduleYield = 2,
    cudaDeviceScheduleBlockingSync = 4,
    cudaDeviceMapHost = 8
};
enum { cudaCpuDeviceId = -1 };

FERRY_CUDA(cudaGetDeviceCount, int *count);
FERRY_CUDA(cudaGetDevice, int *device);
FERRY_CUDA(cudaSetDevice, int device);
FERRY_CUDA(cudaChooseDevice, int *device, const cudaDeviceProp *wanted);
FERRY_CUDA(cudaGetDeviceProperties, cudaDeviceProp *properties, int device);
FERRY_CUDA(cudaDeviceGetAttribute, int *value, cudaDeviceAttr attribute, int device);
FERRY_CUDA(cudaDeviceCanAccessPeer, int *can, int device, int peer);
FERRY_CUDA(cudaDeviceEnablePeerAccess, int peer, unsigned flags);
FERRY_CUDA(cudaDeviceSynchronize, void);
FERRY_CUDA(cudaDeviceReset, void);
FERRY_CUDA(cudaRuntimeGetVersion, int *version);
#define cudaDriverGetVersion cudaRuntimeGetVersion
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset

/* ---- Streams and events ---- */

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef void (*cudaHostFn_t)(void *data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void *data);

#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
enum { cudaStreamDefault = 0, cudaStreamNonBlocking = 1 };
enum { cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2 };

FERRY_CUDA(cudaStreamCreate, cudaStream_t *stream);
FERRY_CUDA(cudaStreamCreateWithFlags, cudaStream_t *stream, unsigned flags);
FERRY_CUDA(cudaStreamDestroy, cudaStream_t stream);
FERRY_CUDA(cudaStreamSynchronize, cudaStream_t stream);
FERRY_CUDA(cudaStreamQuery, cudaStream_t stream);
FERRY_CUDA(cudaStreamWaitEvent, cudaStream_t stream, cudaEvent_t event, unsigned flags FERRY_OR(0));
FERRY_CUDA(cudaStreamAddCallback, cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags);
FERRY_CUDA(cudaLaunchHostFunc, cudaStream_t stream, cudaHostFn_t function, void *data);

FERRY_CUDA(cudaEventCreate, cudaEvent_t *event);
FERRY_CUDA(cudaEventCreateWithFlags, cudaEvent_t *event, unsigned flags);
FERRY_CUDA(cudaEventDestroy, cudaEvent_t event);
FERRY_CUDA(cudaEventRecord, cudaEvent_t event, cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaEventSynchronize, cudaEvent_t event);
FERRY_CUDA(cudaEventQuery, cudaEvent_t event);
FERRY_CUDA(cudaEventElapsedTime, float *milliseconds, cudaEvent_t start, cudaEvent_t end);

/* ---- Memory ---- */

typedef enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
} cudaMemcpyKind;

enum { cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2, cudaHostAllocWriteCombined = 4 };
enum { cudaMemAttachGlobal = 1, cudaMemAttachHost = 2 };

FERRY_CUDA(cudaMalloc, void **pointer, size_t bytes);
FERRY_CUDA(cudaMallocPitch, void **pointer, size_t *pitch, size_t row_bytes, size_t rows);
FERRY_CUDA(cudaMallocManaged, void **pointer, size_t bytes, unsigned flags FERRY_OR(cudaMemAttachGlobal));
FERRY_CUDA(cudaFree, void *pointer);
FERRY_CUDA(cudaMallocHost, void **pointer, size_t bytes);
FERRY_CUDA(cudaHostAlloc, void **pointer, size_t bytes, unsigned flags);
FERRY_CUDA(cudaHostGetDevicePointer, void **device_pointer, void *host_pointer, unsigned flags);
FERRY_CUDA(cudaFreeHost, void *pointer);
FERRY_CUDA(cudaMemGetInfo, size_t *free_bytes, size_t *total_bytes);

FERRY_CUDA(cudaMemcpy, void *to, const void *from, size_t bytes, cudaMemcpyKind kind);
FERRY_CUDA(cudaMemcpyAsync, void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
           cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaMemcpy2D, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes, size_t rows,
           cudaMemcpyKind kind);
FERRY_CUDA(cudaMemcpy2DAsync, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes,
           size_t rows, cudaMemcpyKind kind, cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaMemcpyPeer, void *to, int to_device, const void *from, int from_device, size_t bytes);
FERRY_CUDA(cudaMemset, void *pointer, int byte, size_t bytes);
FERRY_CUDA(cudaMemsetAsync, void *pointer, int byte, size_t bytes, cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaMemset2D, void *pointer, size_t pitch, int byte, size_t row_bytes, size_t rows);

FERRY_CUDA(cudaMemcpyToSymbol, const void *symbol, const void *from, size_t bytes, size_t offset FERRY_OR(0),
           cudaMemcpyKind kind FERRY_OR(cudaMemcpyHostToDevice));
FERRY_CUDA(cudaMemcpyToSymbolAsync, const void *symbol, const void *from, size_t bytes, size_t offset FERRY_OR(0),
           cudaMemcpyKind kind FERRY_OR(cudaMemcpyHostToDevice), cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaMemcpyFromSymbol, void *to, const void *symbol, size_t bytes, size_t offset FERRY_OR(0),
           cudaMemcpyKind kind FERRY_OR(cudaMemcpyDeviceToHost));
FERRY_CUDA(cudaMemcpyFromSymbolAsync, void *to, const void *symbol, size_t bytes, size_t offset FERRY_OR(0),
           cudaMemcpyKind kind FERRY_OR(cudaMemcpyDeviceToHost), cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaGetSymbolAddress, void **pointer, const void *symbol);
FERRY_CUDA(cudaGetSymbolSize, size_t *bytes, const void *symbol);

/* ---- Launches ---- */

typedef struct dim3 {
    unsigned x, y, z;
} dim3, uint3;

FERRY_CUDA(cudaLaunchKernel, const void *kernel, dim3 grid, dim3 block, void **arguments,
           size_t shared_bytes FERRY_OR(0), cudaStream_t stream FERRY_OR(0));

/* ---- Limits, and hints about memory ---- */

typedef enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize } cudaLimit;
typedef enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
    cudaFuncAttributePreferredSharedMemoryCarveout = 9
} cudaFuncAttribute;
enum { cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1 = 0, cudaSharedmemCarveoutMaxShared = 100 };
enum { cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1 };
typedef enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1,
    cudaMemAdviseUnsetReadMostly,
    cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation,
    cudaMemAdviseSetAccessedBy,
    cudaMemAdviseUnsetAccessedBy
} cudaMemoryAdvise;

FERRY_CUDA(cudaDeviceSetLimit, cudaLimit limit, size_t bytes);
FERRY_CUDA(cudaDeviceGetLimit, size_t *bytes, cudaLimit limit);
FERRY_CUDA(cudaFuncSetAttribute, const void *kernel, cudaFuncAttribute attribute, int value);
FERRY_CUDA(cudaHostRegister, void *pointer, size_t bytes, unsigned flags);
FERRY_CUDA(cudaHostUnregister, void *pointer);
FERRY_CUDA(cudaMemPrefetchAsync, const void *pointer, size_t bytes, int device, cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaMemAdvise, const void *pointer, size_t bytes, cudaMemoryAdvise advice, int device);

/* ---- Preferences that Ferry ignores ---- */

typedef enum cudaFuncCache {
    cudaFuncCachePreferNone,
    cudaFuncCachePreferShared,
    cudaFuncCachePreferL1,
    cudaFuncCachePreferEqual
} cudaFuncCache;
typedef enum cudaSharedMemConfig {
    cudaSharedMemBankSizeDefault,
    cudaSharedMemBankSizeFourByte,
    cudaSharedMemBankSizeEightByte
} cudaSharedMemConfig;
FERRY_CUDA(cudaDeviceGetSharedMemConfig, cudaSharedMemConfig *banks);

cudaError_t ferry_cuda_advice(int unused, ...);
#define cudaSetDeviceFlags(flags) ferry_cuda_advice(0, flags)
#define cudaDeviceSetCacheConfig(preference) ferry_cuda_advice(0, preference)
#define cudaFuncSetCacheConfig(kernel, preference) ferry_cuda_advice(0, kernel, preference)
#define cudaDeviceSetSharedMemConfig(banks) ferry_cuda_advice(0, banks)

#ifdef __cplusplus
}
#endif
#undef FERRY_CUDA
#undef FERRY_OR

/* C has no default arguments. */
#ifndef __CUDACC__
#define FERRY_PREFETCH(pointer, bytes, device, stream, ...) cudaMemPrefetchAsync(pointer, bytes, device, stream)
#define cudaMemPrefetchAsync(...) FERRY_PREFETCH(__VA_ARGS__, 0, 0)
#endif

/* In a .cu file, a symbol is named without `&`, and a kernel without a cast. */
#ifdef __CUDACC__
#define cudaMemcpyToSymbol(symbol, ...) cudaMemcpyToSymbol((const void *)&(symbol), __VA_ARGS__)
#define cudaMemcpyToSymbolAsync(symbol, ...) cudaMemcpyToSymbolAsync((const void *)&(symbol), __VA_ARGS__)
#define cudaMemcpyFromSymbol(to, symbol, ...) cudaMemcpyFromSymbol(to, (const void *)&(symbol), __VA_ARGS__)
#define cudaMemcpyFromSymbolAsync(to, symbol, ...) cudaMemcpyFromSymbolAsync(to, (const void *)&(symbol), __VA_ARGS__)
#define cudaGetSymbolAddress(pointer, symbol) cudaGetSymbolAddress(pointer, (const void *)&(symbol))
#define cudaFuncSetAttribute(kernel, ...) cudaFuncSetAttribute((const void *)(kernel), __VA_ARGS__)
#define cudaGetSymbolSize(bytes, symbol) cudaGetSymbolSize(bytes, (const void *)&(symbol))
#endif

#endif
