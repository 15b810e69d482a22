/* cuda_runtime.h: the everyday part of CUDA's runtime API, on any of Ferry's devices.
 * Each function's symbol starts with ferry_, so a program may also hold objects that use NVIDIA's runtime. */
#ifndef FERRY_CUDA_RUNTIME_H
#define FERRY_CUDA_RUNTIME_H

#include <limits.h>
#include <stddef.h>

#define CUDART_VERSION 12000
#define CUDARTAPI
#define CUDART_CB
#define __CUDART_API_VERSION CUDART_VERSION

/* Keeps NVIDIA's headers of these declarations empty, and tells helper_cuda.h and its kin what there is. */
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __CUDA_PROFILER_API_H__
#define __CHANNEL_DESCRIPTOR_H__
#define __DEVICE_TYPES_H__
#define __DRIVER_FUNCTIONS_H__
#define __DRIVER_TYPES_H__
#define __HOST_DEFINES_H__
#define __SURFACE_TYPES_H__
#define __TEXTURE_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#define __VECTOR_TYPES_H__

/* Host code may share headers with CUDA code. */
#ifndef __CUDACC__
#define __host__
#define __device__
#define __global__
#define __constant__
#define __shared__
#define __forceinline__ __inline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif
#define __builtin_align__(bytes) __align__(bytes)
#define __device_builtin__

#include "cuda/ferry_cuda_errors.h"
#include "cuda/ferry_cuda_vector.h"

#if defined __CUDACC__ || defined __cplusplus
#define FERRY_OR(value) = value
#else
#define FERRY_OR(value)
#endif
#define FERRY_CUDA(name, ...) cudaError_t name(__VA_ARGS__) __asm__("ferry_" #name)

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

FERRY_CUDA(cudaGetLastError, void);
FERRY_CUDA(cudaPeekAtLastError, void);
const char *cudaGetErrorName(cudaError_t error) __asm__("ferry_cudaGetErrorName");
const char *cudaGetErrorString(cudaError_t error) __asm__("ferry_cudaGetErrorString");

/* ---- Devices ---- */

typedef struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    size_t memPitch, textureAlignment, texturePitchAlignment, surfaceAlignment;
    int major, minor, multiProcessorCount, warpSize, regsPerBlock, regsPerMultiprocessor;
    int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
    int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
    int asyncEngineCount, deviceOverlap, concurrentKernels, integrated;
    int canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess, pageableMemoryAccess;
    int pciDomainID, pciBusID, pciDeviceID;
    int hostRegisterSupported, canUseHostPointerForRegisteredMem, memoryPoolsSupported, cooperativeLaunch;
    int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture3D[3];
    int maxTexture1DLayered[2], maxTexture2DLayered[3];
    /* Always 0. */
    int computeMode, kernelExecTimeoutEnabled, ECCEnabled, tccDriver, isMultiGpuBoard;
    int cooperativeMultiDeviceLaunch, computePreemptionSupported, streamPrioritiesSupported, hostNativeAtomicSupported;
    int persistingL2CacheMaxSize, accessPolicyMaxWindowSize;
} cudaDeviceProp;

#define FERRY_CUDA_ATTRIBUTES(X)                                                \
    X(MaxThreadsPerBlock, 1, maxThreadsPerBlock)                                \
    X(MaxBlockDimX, 2, maxThreadsDim[0])                                        \
    X(MaxBlockDimY, 3, maxThreadsDim[1])                                        \
    X(MaxBlockDimZ, 4, maxThreadsDim[2])                                        \
    X(MaxGridDimX, 5, maxGridSize[0])                                           \
    X(MaxGridDimY, 6, maxGridSize[1])                                           \
    X(MaxGridDimZ, 7, maxGridSize[2])                                           \
    X(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock)                            \
    X(TotalConstantMemory, 9, totalConstMem)                                    \
    X(WarpSize, 10, warpSize)                                                   \
    X(MaxPitch, 11, memPitch)                                                   \
    X(MaxRegistersPerBlock, 12, regsPerBlock)                                   \
    X(ClockRate, 13, clockRate)                                                 \
    X(TextureAlignment, 14, textureAlignment)                                   \
    X(GpuOverlap, 15, deviceOverlap)                                            \
    X(MultiProcessorCount, 16, multiProcessorCount)                             \
    X(KernelExecTimeout, 17, kernelExecTimeoutEnabled)                          \
    X(Integrated, 18, integrated)                                               \
    X(CanMapHostMemory, 19, canMapHostMemory)                                   \
    X(ComputeMode, 20, computeMode)                                             \
    X(MaxTexture1DWidth, 21, maxTexture1D)                                      \
    X(MaxTexture2DWidth, 22, maxTexture2D[0])                                   \
    X(MaxTexture2DHeight, 23, maxTexture2D[1])                                  \
    X(ConcurrentKernels, 31, concurrentKernels)                                 \
    X(EccEnabled, 32, ECCEnabled)                                               \
    X(PciBusId, 33, pciBusID)                                                   \
    X(PciDeviceId, 34, pciDeviceID)                                             \
    X(TccDriver, 35, tccDriver)                                                 \
    X(MemoryClockRate, 36, memoryClockRate)                                     \
    X(GlobalMemoryBusWidth, 37, memoryBusWidth)                                 \
    X(L2CacheSize, 38, l2CacheSize)                                             \
    X(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)             \
    X(AsyncEngineCount, 40, asyncEngineCount)                                   \
    X(UnifiedAddressing, 41, unifiedAddressing)                                 \
    X(PciDomainId, 50, pciDomainID)                                             \
    X(TexturePitchAlignment, 51, texturePitchAlignment)                         \
    X(MaxTexture1DLinearWidth, 69, maxTexture1DLinear)                          \
    X(ComputeCapabilityMajor, 75, major)                                        \
    X(ComputeCapabilityMinor, 76, minor)                                        \
    X(StreamPrioritiesSupported, 78, streamPrioritiesSupported)                 \
    X(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor)         \
    X(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor)                 \
    X(ManagedMemory, 83, managedMemory)                                         \
    X(IsMultiGpuBoard, 84, isMultiGpuBoard)                                     \
    X(HostNativeAtomicSupported, 86, hostNativeAtomicSupported)                 \
    X(PageableMemoryAccess, 88, pageableMemoryAccess)                           \
    X(ConcurrentManagedAccess, 89, concurrentManagedAccess)                     \
    X(ComputePreemptionSupported, 90, computePreemptionSupported)               \
    X(CanUseHostPointerForRegisteredMem, 91, canUseHostPointerForRegisteredMem) \
    X(CooperativeLaunch, 95, cooperativeLaunch)                                 \
    X(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin)                 \
    X(HostRegisterSupported, 99, hostRegisterSupported)                         \
    X(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)              \
    X(MaxPersistingL2CacheSize, 108, persistingL2CacheMaxSize)                  \
    X(MemoryPoolsSupported, 115, memoryPoolsSupported)

#define FERRY_ENUMERATOR(name, value, member) cudaDevAttr##name = (value),
typedef enum cudaDeviceAttr { FERRY_CUDA_ATTRIBUTES(FERRY_ENUMERATOR) } cudaDeviceAttr;
#undef FERRY_ENUMERATOR

enum {
    cudaDeviceScheduleAuto = 0,
    cudaDeviceScheduleSpin = 1,
    cudaDeviceScheduleYield = 2,
    cudaDeviceScheduleBlockingSync = 4,
    cudaDeviceBlockingSync = 4,
    cudaDeviceMapHost = 8,
    cudaDeviceLmemResizeToMax = 16
};
enum cudaComputeMode {
    cudaComputeModeDefault,
    cudaComputeModeExclusive,
    cudaComputeModeProhibited,
    cudaComputeModeExclusiveProcess
};
enum { cudaCpuDeviceId = -1, cudaInvalidDeviceId = -2 };

FERRY_CUDA(cudaGetDeviceCount, int *count);
FERRY_CUDA(cudaGetDevice, int *device);
FERRY_CUDA(cudaSetDevice, int device);
FERRY_CUDA(cudaChooseDevice, int *device, const cudaDeviceProp *wanted);
FERRY_CUDA(cudaGetDeviceProperties, cudaDeviceProp *properties, int device);
FERRY_CUDA(cudaDeviceGetAttribute, int *value, cudaDeviceAttr attribute, int device);
FERRY_CUDA(cudaDeviceCanAccessPeer, int *can, int device, int peer);
FERRY_CUDA(cudaDeviceEnablePeerAccess, int peer, unsigned flags);
FERRY_CUDA(cudaDeviceDisablePeerAccess, int peer);
FERRY_CUDA(cudaDeviceGetPCIBusId, char *text, int room, int device);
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
/* There is one priority, 0, and any other is clamped to it. */
FERRY_CUDA(cudaDeviceGetStreamPriorityRange, int *least, int *greatest);
FERRY_CUDA(cudaStreamCreateWithPriority, cudaStream_t *stream, unsigned flags, int priority);
FERRY_CUDA(cudaStreamGetPriority, cudaStream_t stream, int *priority);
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
enum { cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaMemAttachSingle = 4 };
enum { cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1, cudaHostRegisterMapped = 2 };

typedef enum cudaMemoryType {
    cudaMemoryTypeUnregistered,
    cudaMemoryTypeHost,
    cudaMemoryTypeDevice,
    cudaMemoryTypeManaged
} cudaMemoryType;
typedef struct cudaPointerAttributes {
    cudaMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
} cudaPointerAttributes;

typedef struct CUmemPoolHandle_st *cudaMemPool_t;
typedef enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold = 4 } cudaMemPoolAttr;

FERRY_CUDA(cudaMalloc, void **pointer, size_t bytes);
FERRY_CUDA(cudaMallocPitch, void **pointer, size_t *pitch, size_t row_bytes, size_t rows);
FERRY_CUDA(cudaMallocManaged, void **pointer, size_t bytes, unsigned flags FERRY_OR(cudaMemAttachGlobal));
FERRY_CUDA(cudaFree, void *pointer);
FERRY_CUDA(cudaMallocHost, void **pointer, size_t bytes);
FERRY_CUDA(cudaHostAlloc, void **pointer, size_t bytes, unsigned flags);
FERRY_CUDA(cudaHostGetDevicePointer, void **device_pointer, void *host_pointer, unsigned flags);
FERRY_CUDA(cudaFreeHost, void *pointer);
FERRY_CUDA(cudaMemGetInfo, size_t *free_bytes, size_t *total_bytes);
FERRY_CUDA(cudaHostRegister, void *pointer, size_t bytes, unsigned flags);
FERRY_CUDA(cudaHostUnregister, void *pointer);
FERRY_CUDA(cudaPointerGetAttributes, cudaPointerAttributes *attributes, const void *pointer);

FERRY_CUDA(cudaMallocAsync, void **pointer, size_t bytes, cudaStream_t stream);
FERRY_CUDA(cudaFreeAsync, void *pointer, cudaStream_t stream);
FERRY_CUDA(cudaDeviceGetDefaultMemPool, cudaMemPool_t *pool, int device);
FERRY_CUDA(cudaMemPoolTrimTo, cudaMemPool_t pool, size_t kept_bytes);

FERRY_CUDA(cudaMemcpy, void *to, const void *from, size_t bytes, cudaMemcpyKind kind);
FERRY_CUDA(cudaMemcpyAsync, void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
           cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaMemcpy2D, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes, size_t rows,
           cudaMemcpyKind kind);
FERRY_CUDA(cudaMemcpy2DAsync, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes,
           size_t rows, cudaMemcpyKind kind, cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaMemcpyPeer, void *to, int to_device, const void *from, int from_device, size_t bytes);
FERRY_CUDA(cudaMemcpyPeerAsync, void *to, int to_device, const void *from, int from_device, size_t bytes,
           cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaMemset, void *pointer, int byte, size_t bytes);
FERRY_CUDA(cudaMemsetAsync, void *pointer, int byte, size_t bytes, cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaMemset2D, void *pointer, size_t pitch, int byte, size_t row_bytes, size_t rows);
FERRY_CUDA(cudaMemset2DAsync, void *pointer, size_t pitch, int byte, size_t row_bytes, size_t rows,
           cudaStream_t stream FERRY_OR(0));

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

typedef struct cudaFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, maxDynamicSharedSizeBytes, ptxVersion, binaryVersion;
    int numRegs; /* the most that such a block allows */
} cudaFuncAttributes;

FERRY_CUDA(cudaLaunchKernel, const void *kernel, dim3 grid, dim3 block, void **arguments,
           size_t shared_bytes FERRY_OR(0), cudaStream_t stream FERRY_OR(0));
/* Its blocks run at once, so they may wait for each other. */
FERRY_CUDA(cudaLaunchCooperativeKernel, const void *kernel, dim3 grid, dim3 block, void **arguments,
           size_t shared_bytes FERRY_OR(0), cudaStream_t stream FERRY_OR(0));
FERRY_CUDA(cudaFuncGetAttributes, cudaFuncAttributes *attributes, const void *kernel);
FERRY_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, const void *kernel, int threads,
           size_t shared_bytes);
FERRY_CUDA(cudaOccupancyMaxPotentialBlockSize, int *least_blocks, int *threads, const void *kernel,
           size_t shared_bytes FERRY_OR(0), int most_threads FERRY_OR(0));

#include "cuda/ferry_cuda_arrays.h"

/* ---- Limits, and hints about memory ---- */

typedef enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize } cudaLimit;
typedef enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
    cudaFuncAttributePreferredSharedMemoryCarveout = 9
} cudaFuncAttribute;
enum { cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1 = 0, cudaSharedmemCarveoutMaxShared = 100 };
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
FERRY_CUDA(cudaDeviceSetSharedMemConfig, cudaSharedMemConfig banks);
FERRY_CUDA(cudaDeviceSetCacheConfig, cudaFuncCache preference);
FERRY_CUDA(cudaFuncSetCacheConfig, const void *kernel, cudaFuncCache preference);
FERRY_CUDA(cudaFuncSetSharedMemConfig, const void *kernel, cudaSharedMemConfig banks);
FERRY_CUDA(cudaSetDeviceFlags, unsigned flags);
FERRY_CUDA(cudaMemPoolSetAttribute, cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value);
FERRY_CUDA(cudaStreamAttachMemAsync, cudaStream_t stream, void *pointer, size_t bytes FERRY_OR(0),
           unsigned flags FERRY_OR(cudaMemAttachSingle));
/* Ferry's profile covers the whole run. */
FERRY_CUDA(cudaProfilerStart, void);
FERRY_CUDA(cudaProfilerStop, void);
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig

#ifdef __cplusplus
}
#endif
#undef FERRY_CUDA
#undef FERRY_OR

#if defined __cplusplus
#include "cuda/ferry_cuda_templates.h"
#elif defined __CUDACC__
/* CUDA C names a symbol without `&`, and a kernel without a cast. */
#define cudaMemcpyToSymbol(symbol, ...) cudaMemcpyToSymbol((const void *)&(symbol), __VA_ARGS__)
#define cudaMemcpyToSymbolAsync(symbol, ...) cudaMemcpyToSymbolAsync((const void *)&(symbol), __VA_ARGS__)
#define cudaMemcpyFromSymbol(to, symbol, ...) cudaMemcpyFromSymbol(to, (const void *)&(symbol), __VA_ARGS__)
#define cudaMemcpyFromSymbolAsync(to, symbol, ...) cudaMemcpyFromSymbolAsync(to, (const void *)&(symbol), __VA_ARGS__)
#define cudaGetSymbolAddress(pointer, symbol) cudaGetSymbolAddress(pointer, (const void *)&(symbol))
#define cudaGetSymbolSize(bytes, symbol) cudaGetSymbolSize(bytes, (const void *)&(symbol))
#define cudaFuncSetAttribute(kernel, ...) cudaFuncSetAttribute((const void *)(kernel), __VA_ARGS__)
#define FERRY_PINNED(pointer, bytes, flags, ...) cudaHostAlloc(pointer, bytes, flags)
#define cudaMallocHost(...) FERRY_PINNED(__VA_ARGS__, cudaHostAllocDefault, 0)
#else
/* C has no default arguments. */
#define FERRY_PREFETCH(pointer, bytes, device, stream, ...) cudaMemPrefetchAsync(pointer, bytes, device, stream)
#define cudaMemPrefetchAsync(...) FERRY_PREFETCH(__VA_ARGS__, 0, 0)
#endif

#endif
