/* plain.c: the devices, memory and launches of ferry.h. They are CUDA's, with the device named in each call. */
#include "cudart/private.h"
#include "ferry.h"

FERRY_API int ferry_device_count(void)
{
    int count = 0;
    cudaGetDeviceCount(&count);
    return count;
}

FERRY_API int ferry_device_describe(int device, ferry_device_description *out)
{
    const ferry_device *known = ferry_cudart_device(device);
    CUDA_REQUIRE(known, cudaErrorInvalidDevice);
    CUDA_REQUIRE(out, cudaErrorInvalidValue);
    *out = (ferry_device_description){.kind = known->backend->name,
                                      .name = known->info.name,
                                      .memory_bytes = known->info.memory_bytes,
                                      .cores = known->info.cores,
                                      .block_threads = ferry_cudart_properties(known).maxThreadsPerBlock};
    return cudaSuccess;
}

FERRY_API int ferry_device_allocate(int device, size_t bytes, void **out)
{
    CUDA_REQUIRE(ferry_cudart_device(device), cudaErrorInvalidDevice);
    return (int)ferry_cudart_allocate(ferry_cudart_device(device), bytes, out);
}

FERRY_API int ferry_device_deallocate(void *pointer)
{
    return (int)cudaFree(pointer);
}

FERRY_API int ferry_device_copy(void *to, const void *from, size_t bytes)
{
    return (int)cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
}

FERRY_API int ferry_device_launch(int device, ferry_kernel_function kernel, const ferry_grid_shape *shape,
                                  void **arguments)
{
    ferry_grid_kernel *known = NULL;
    ferry_stream *stream = NULL;
    CUDA_REQUIRE(ferry_cudart_device(device), cudaErrorInvalidDevice);
    CUDA_TRY(ferry_cudart_kernel((const void *)kernel, &known));
    CUDA_REQUIRE(shape, cudaErrorInvalidValue);
    ferry_geometry geometry = {.shared_bytes = shape->shared_bytes};
    for (int axis = 0; axis < 3; axis++) {
        geometry.grid[axis] = shape->blocks[axis] || !axis ? shape->blocks[axis] : 1;
        geometry.block[axis] = shape->threads[axis] || !axis ? shape->threads[axis] : 1;
    }
    CUDA_TRY(ferry_cudart_enter_default(ferry_cudart_device(device), &stream));
    return (int)ferry_cudart_launch(stream, known, &geometry, arguments);
}

FERRY_API int ferry_device_wait(int device)
{
    CUDA_REQUIRE(ferry_cudart_device(device), cudaErrorInvalidDevice);
    return (int)ferry_cudart_finish(ferry_cudart_device(device));
}

FERRY_API const char *ferry_error_text(int error)
{
    return cudaGetErrorString((cudaError_t)error);
}
