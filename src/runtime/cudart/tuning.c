/* tuning.c: limits that a program may raise, and hints about its memory. A device that has no such mechanism accepts
 * the call and does nothing. */
#include "cudart/private.h"
#include "device/segments.h"
#include "launch/stacks.h"
#include "services/lifecycle.h"

enum { LIMITS = cudaLimitMallocHeapSize + 1 };

/* ---- Limits ---- */

/* What was last asked for, where it has no effect. They start as CUDA's do. */
static atomic_size_t idle_limits[LIMITS] = {
    [cudaLimitStackSize] = 1 << 10, [cudaLimitPrintfFifoSize] = 1 << 20, [cudaLimitMallocHeapSize] = 8 << 20};

/* Sets it unless `*bytes` is 0, and then reads it. */
static cudaError_t exchange_limit(cudaLimit limit, size_t *bytes)
{
    ferry_device *device = ferry_cudart_current();
    CUDA_REQUIRE((unsigned)limit < LIMITS, cudaErrorUnsupportedLimit);
    if (limit != cudaLimitStackSize || !device->backend->size_stacks) {
        if (*bytes)
            idle_limits[limit] = *bytes;
        *bytes = idle_limits[limit];
        return cudaSuccess;
    }
    CUDA_TRY(ferry_cudart_outcome(device, ferry_device_prepare(device)));
    return ferry_cudart_outcome(device, ferry_stacks_choose(device, bytes));
}

FERRY_API cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t bytes)
{
    return exchange_limit(limit, &bytes);
}

FERRY_API cudaError_t cudaDeviceGetLimit(size_t *bytes, cudaLimit limit)
{
    CUDA_REQUIRE(bytes, cudaErrorInvalidValue);
    *bytes = 0;
    return exchange_limit(limit, bytes);
}

FERRY_API cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value)
{
    ferry_grid_kernel *grid = NULL;
    CUDA_TRY(ferry_cudart_kernel(kernel, &grid));
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
        CUDA_REQUIRE(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared,
                     cudaErrorInvalidValue);
        return cudaSuccess;
    }
    size_t most = ferry_cudart_properties(ferry_cudart_current()).sharedMemPerBlockOptin - grid->shared_bytes;
    CUDA_REQUIRE(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0 && (size_t)value <= most,
                 cudaErrorInvalidValue);
    __atomic_store_n(&grid->granted_shared_bytes, (size_t)value, __ATOMIC_RELAXED);
    return cudaSuccess;
}

/* ---- Managed memory ---- */

/* The host has no back end that could move it, so a hint about the host goes to `otherwise`. */
static ferry_device *hinted_device(int number, ferry_device *otherwise)
{
    return number == cudaCpuDeviceId ? otherwise : ferry_cudart_device(number);
}

static bool is_managed(const void *pointer, size_t bytes)
{
    const ferry_segment *segment = ferry_segment_of(pointer);
    return segment && bytes && bytes <= segment->begin + segment->bytes - (uintptr_t)pointer;
}

FERRY_API cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, int number, cudaStream_t handle)
{
    ferry_stream *stream = NULL;
    CUDA_TRY(ferry_cudart_enter(handle, &stream));
    ferry_device *device = hinted_device(number, stream->device);
    CUDA_REQUIRE(device, cudaErrorInvalidDevice);
    if (!device->backend->prefetch || !is_managed(pointer, bytes))
        return cudaSuccess;
    if (device != stream->device)
        CUDA_TRY(ferry_cudart_enter_default(device, &stream));
    ferry_direction direction = number == cudaCpuDeviceId ? FERRY_FROM_DEVICE : FERRY_TO_DEVICE;
    return ferry_cudart_outcome(device, device->backend->prefetch(stream->queue, pointer, bytes, direction));
}

FERRY_API cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice, int number)
{
    CUDA_REQUIRE(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy, cudaErrorInvalidValue);
    bool names_device = advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
    ferry_device *device = hinted_device(names_device ? number : cudaCpuDeviceId, ferry_cudart_current());
    CUDA_REQUIRE(device, cudaErrorInvalidDevice);
    if (!device->backend->advise || !is_managed(pointer, bytes))
        return cudaSuccess;
    CUDA_TRY(ferry_cudart_outcome(device, ferry_device_prepare(device)));
    return ferry_cudart_outcome(
        device, device->backend->advise(device->driver, pointer, bytes, (int)advice, number == cudaCpuDeviceId));
}

/* ---- Preferences that change no result, and that Ferry ignores ---- */

static cudaError_t ignore_if(bool is_valid)
{
    return ferry_cudart_note(is_valid ? cudaSuccess : cudaErrorInvalidValue);
}

FERRY_API cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig *banks)
{
    CUDA_REQUIRE(banks, cudaErrorInvalidValue);
    *banks = cudaSharedMemBankSizeFourByte;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks)
{
    return ignore_if((unsigned)banks <= cudaSharedMemBankSizeEightByte);
}

FERRY_API cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference)
{
    return ignore_if((unsigned)preference <= cudaFuncCachePreferEqual);
}

FERRY_API cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, cudaSharedMemConfig banks)
{
    CUDA_REQUIRE(kernel, cudaErrorInvalidDeviceFunction);
    return cudaDeviceSetSharedMemConfig(banks);
}

FERRY_API cudaError_t cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache preference)
{
    CUDA_REQUIRE(kernel, cudaErrorInvalidDeviceFunction);
    return cudaDeviceSetCacheConfig(preference);
}

FERRY_API cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return ignore_if(flags < 2 * cudaDeviceLmemResizeToMax);
}

FERRY_API cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value)
{
    return ignore_if(pool && value && attribute == cudaMemPoolAttrReleaseThreshold);
}

FERRY_API cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t bytes, unsigned flags)
{
    ferry_stream *entered = NULL;
    CUDA_TRY(ferry_cudart_enter(stream, &entered));
    return ignore_if(is_managed(pointer, bytes ? bytes : 1) && flags <= cudaMemAttachSingle);
}

FERRY_API cudaError_t cudaProfilerStart(void)
{
    return cudaSuccess;
}

FERRY_API cudaError_t cudaProfilerStop(void)
{
    return cudaSuccess;
}
