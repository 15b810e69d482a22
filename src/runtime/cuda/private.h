/* private.h: what the files of CUDA's runtime API share. Any thread may call.
 * Its devices are the accelerators, or else the host. The default stream is the device's synchronous one, so it has one
 * order with directives; on the host, every stream is that one. */
#ifndef FERRY_CUDA_PRIVATE_H
#define FERRY_CUDA_PRIVATE_H

#include "core/device.h"
#include "core/entry.h"
#include "cuda_runtime.h"
#include "ferry/grid_kernel.h"

#define CUDA_TRY(call)                 \
    do {                               \
        cudaError_t tried_ = (call);   \
        if (tried_ != cudaSuccess)     \
            return ferry_cuda_note(tried_); \
    } while (0)

#define CUDA_REQUIRE(condition, error) CUDA_TRY((condition) ? cudaSuccess : (error))

/* errors.c */
/* Keeps an error as the calling thread's last, and returns it. */
cudaError_t ferry_cuda_note(cudaError_t error);
/* For the result of enqueuing or waiting. A failure of the device's work stays with the device. */
cudaError_t ferry_cuda_outcome(ferry_device *device, ferry_status status);
/* Returns whether it is the device's first. `device` is OpenMP's number for it. */
bool ferry_cuda_fault(int device, cudaError_t error);
void ferry_cuda_forget_fault(const ferry_device *device);

/* devices.c */
/* Null if there is none with this number. */
ferry_device *ferry_cuda_device(int number);
ferry_device *ferry_cuda_current(void);
cudaDeviceProp ferry_cuda_properties(const ferry_device *device);

/* objects.c: what the program has made, by address. */
typedef enum ferry_cuda_kind {
    FERRY_CUDA_NOTHING,
    FERRY_CUDA_DEVICE_MEMORY,
    FERRY_CUDA_PINNED,
    FERRY_CUDA_MAPPED,
    FERRY_CUDA_MANAGED,
    FERRY_CUDA_EVENT,
    FERRY_CUDA_KERNEL
} ferry_cuda_kind;

typedef struct ferry_cuda_object {
    ferry_cuda_kind kind;
    uintptr_t begin;
    size_t bytes;
    ferry_device *device;
    void *data; /* the pool's block, or the kernel */
} ferry_cuda_object;

void ferry_cuda_remember(ferry_cuda_object object);
/* These give FERRY_CUDA_NOTHING if there is none. The first finds the one that holds the address. */
ferry_cuda_object ferry_cuda_find(const void *address);
/* `kinds` has a bit for each that may start at this address. */
ferry_cuda_object ferry_cuda_forget(const void *address, unsigned kinds);
ferry_cuda_object ferry_cuda_forget_memory_of(const ferry_device *device);

/* streams.c: prepares a stream for work that follows what CUDA says it must. */
cudaError_t ferry_cuda_enter(cudaStream_t handle, ferry_stream **out);
cudaError_t ferry_cuda_enter_default(ferry_device *device, ferry_stream **out);
cudaError_t ferry_cuda_finish(ferry_device *device);

/* memory.c */
cudaError_t ferry_cuda_allocate(ferry_device *device, size_t bytes, void **out);

/* launch.c */
cudaError_t ferry_cuda_launch(ferry_stream *stream, ferry_grid_kernel *kernel,
                              const ferry_geometry *geometry, void **values);

#endif
