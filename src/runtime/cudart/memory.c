/* memory.c: device memory and pinned memory come from the device's pools; what both sides use, from the shared heap. */
#include "backends/cpu/cpu.h"
#include "cudart/private.h"
#include "device/segments.h"
#include "services/lifecycle.h"
#include "shared/heap.h"

enum { SHARED_ALIGNMENT = 256, PITCH_GRAIN = 256, HOST_SLACK = 256 };

static cudaError_t take_from_pool(ferry_pool *pool, ferry_cudart_kind kind, size_t bytes, void **out)
{
    ferry_cpu_allow_stray_reads(); /* many CUDA programs read a row beyond their arrays, and discard it */
    ferry_device *device = pool->device;
    ferry_block *block = NULL;
    CUDA_REQUIRE(out, cudaErrorInvalidValue);
    *out = NULL;
    ferry_events_at(FERRY_ROUTINE_SITE("cudaMalloc"));
    CUDA_TRY(ferry_cudart_outcome(device, ferry_device_prepare(device)));
    if (!bytes)
        return cudaSuccess;
    /* A GPU forgives a store just past the end. So does the host, while sim is there to find it. */
    size_t room = device->is_host && bytes < SIZE_MAX - HOST_SLACK ? bytes + HOST_SLACK : bytes;
    CUDA_TRY(ferry_cudart_outcome(device, ferry_pool_allocate(pool, room, NULL, &block)));
    ferry_cudart_remember((ferry_cudart_object){kind, block->address, bytes, device, block});
    *out = (void *)block->address;
    return cudaSuccess;
}

static cudaError_t take_from_heap(ferry_cudart_kind kind, size_t bytes, void **out)
{
    CUDA_REQUIRE(out, cudaErrorInvalidValue);
    *out = bytes ? ferry_heap_allocate(bytes, SHARED_ALIGNMENT) : NULL;
    CUDA_REQUIRE(*out || !bytes, cudaErrorMemoryAllocation);
    if (*out)
        ferry_cudart_remember((ferry_cudart_object){kind, (uintptr_t)*out, bytes, ferry_cudart_current(), NULL});
    return cudaSuccess;
}

/* Like CUDA's, this waits for the device. */
static cudaError_t give_back(void *pointer, ferry_cudart_kind pooled, ferry_cudart_kind shared)
{
    if (!pointer)
        return cudaSuccess;
    ferry_cudart_object memory = ferry_cudart_forget(pointer, 1U << pooled | 1U << shared);
    CUDA_REQUIRE(memory.kind, cudaErrorInvalidValue);
    cudaError_t error = ferry_cudart_finish(memory.device);
    if (memory.kind == pooled)
        ferry_block_release(memory.data);
    else
        ferry_heap_free(pointer, "cudaFree");
    return error;
}

cudaError_t ferry_cudart_allocate(ferry_device *device, size_t bytes, void **out)
{
    CUDA_TRY(take_from_pool(&device->memory, FERRY_CUDART_DEVICE_MEMORY, bytes, out));
    ferry_device_expose(device);
    return cudaSuccess;
}

FERRY_API cudaError_t cudaMalloc(void **pointer, size_t bytes)
{
    return ferry_cudart_allocate(ferry_cudart_current(), bytes, pointer);
}

FERRY_API cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t row_bytes, size_t rows)
{
    size_t bytes = 0;
    CUDA_REQUIRE(pitch, cudaErrorInvalidValue);
    *pitch = (row_bytes + PITCH_GRAIN - 1) / PITCH_GRAIN * PITCH_GRAIN;
    CUDA_REQUIRE(*pitch >= row_bytes && !__builtin_mul_overflow(*pitch, rows, &bytes), cudaErrorMemoryAllocation);
    return cudaMalloc(pointer, bytes);
}

FERRY_API cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags)
{
    CUDA_REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost, cudaErrorInvalidValue);
    return take_from_heap(FERRY_CUDART_MANAGED, bytes, pointer);
}

FERRY_API cudaError_t cudaFree(void *pointer)
{
    return give_back(pointer, FERRY_CUDART_DEVICE_MEMORY, FERRY_CUDART_MANAGED);
}

/* Kernels may use this memory too, and OpenCL's cannot reach what is merely pinned. */
FERRY_API cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    ferry_device *device = ferry_cudart_current();
    (void)flags;
    if (!device->backend->reaches_pinned_memory)
        return take_from_heap(FERRY_CUDART_MAPPED, bytes, pointer);
    return take_from_pool(&device->pinned, FERRY_CUDART_PINNED, bytes, pointer);
}

FERRY_API cudaError_t cudaMallocHost(void **pointer, size_t bytes)
{
    return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

FERRY_API cudaError_t cudaHostGetDevicePointer(void **device_pointer, void *host_pointer, unsigned flags)
{
    cudaPointerAttributes known;
    CUDA_TRY(cudaPointerGetAttributes(&known, host_pointer));
    CUDA_REQUIRE(device_pointer && !flags && known.hostPointer, cudaErrorInvalidValue);
    CUDA_REQUIRE(known.devicePointer, cudaErrorMemoryAllocation);
    *device_pointer = known.devicePointer;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer)
{
    CUDA_REQUIRE(attributes, cudaErrorInvalidValue);
    ferry_cudart_object known = ferry_cudart_find(pointer);
    int device = (known.device ? known.device : ferry_cudart_current())->omp_number;
    void *same = (void *)pointer, *registered = ferry_cudart_registered_host(pointer);
    if (registered)
        *attributes =
            (cudaPointerAttributes){cudaMemoryTypeHost, device, ferry_cudart_map_registered(registered), registered};
    else if (known.kind == FERRY_CUDART_DEVICE_MEMORY)
        *attributes = (cudaPointerAttributes){cudaMemoryTypeDevice, device, same, NULL};
    else if (known.kind == FERRY_CUDART_PINNED || known.kind == FERRY_CUDART_MAPPED)
        *attributes = (cudaPointerAttributes){cudaMemoryTypeHost, device, same, same};
    else if (ferry_shared_holds(pointer))
        *attributes = (cudaPointerAttributes){cudaMemoryTypeManaged, device, same, same};
    else
        *attributes = (cudaPointerAttributes){cudaMemoryTypeUnregistered, cudaInvalidDeviceId, NULL, NULL};
    return cudaSuccess;
}

FERRY_API cudaError_t cudaFreeHost(void *pointer)
{
    return give_back(pointer, FERRY_CUDART_PINNED, FERRY_CUDART_MAPPED);
}

FERRY_API cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    ferry_device *device = ferry_cudart_current();
    CUDA_REQUIRE(free_bytes && total_bytes, cudaErrorInvalidValue);
    CUDA_TRY(ferry_cudart_outcome(device, ferry_device_prepare(device)));
    *total_bytes = device->info.memory_bytes;
    *free_bytes = ferry_pool_room(&device->memory);
    return cudaSuccess;
}

/* ---- In a stream's order. A pool hands out no block that enqueued work could still see, so nothing waits. ---- */

FERRY_API cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream)
{
    ferry_stream *entered = NULL;
    CUDA_TRY(ferry_cudart_enter(stream, &entered));
    return ferry_cudart_allocate(entered->device, bytes, pointer);
}

FERRY_API cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    ferry_stream *entered = NULL;
    CUDA_TRY(ferry_cudart_enter(stream, &entered));
    ferry_cudart_object memory = ferry_cudart_forget(pointer, 1U << FERRY_CUDART_DEVICE_MEMORY);
    CUDA_REQUIRE(memory.kind || !pointer, cudaErrorInvalidValue);
    ferry_block_release(memory.data);
    return cudaSuccess;
}

FERRY_API cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    CUDA_REQUIRE(pool, cudaErrorInvalidValue);
    CUDA_REQUIRE(ferry_cudart_device(device), cudaErrorInvalidDevice);
    *pool = (cudaMemPool_t)&ferry_cudart_device(device)->memory;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept_bytes)
{
    ferry_pool *memory = (ferry_pool *)pool;
    CUDA_REQUIRE(memory, cudaErrorInvalidValue);
    if (kept_bytes > memory->held_bytes)
        return cudaSuccess;
    CUDA_TRY(ferry_cudart_outcome(memory->device, ferry_device_prepare(memory->device)));
    return ferry_cudart_outcome(memory->device, ferry_pool_give_back(memory));
}
