/* private.h: what the files of CUDA's runtime API share. Any thread may call.
 * Its devices are the accelerators, or else the host. The default stream is the device's synchronous one, so it has one
 * order with directives; on the host, every stream is that one. */
#ifndef FERRY_CUDART_PRIVATE_H
#define FERRY_CUDART_PRIVATE_H

#include "base/entry.h"
#include "cuda_runtime.h"
#include "device/device.h"
#include "ferry/grid_kernel.h"

#define CUDA_TRY(call)                                \
    do {                                              \
        cudaError_t tried_ = (call);                  \
        if (tried_ != cudaSuccess)                    \
            return ferry_cudart_note(tried_), tried_; \
    } while (0)

#define CUDA_REQUIRE(condition, error) CUDA_TRY((condition) ? cudaSuccess : (error))

/* errors.c */
/* Keeps an error as the calling thread's last, and returns it. */
cudaError_t ferry_cudart_note(cudaError_t error);
/* For the result of enqueuing or waiting. A failure of the device's work stays with the device. */
cudaError_t ferry_cudart_outcome(ferry_device *device, ferry_status status);
/* Returns whether it is the device's first. `device` is OpenMP's number for it. */
bool ferry_cudart_fault(int device, cudaError_t error);
void ferry_cudart_forget_fault(const ferry_device *device);

/* devices.c */
/* Null if there is none with this number. */
ferry_device *ferry_cudart_device(int number);
ferry_device *ferry_cudart_current(void);
cudaDeviceProp ferry_cudart_properties(const ferry_device *device);

/* objects.c: what the program has made, by address. */
typedef enum ferry_cudart_kind {
    FERRY_CUDART_NOTHING,
    FERRY_CUDART_DEVICE_MEMORY,
    FERRY_CUDART_PINNED,
    FERRY_CUDART_MAPPED,
    FERRY_CUDART_MANAGED,
    FERRY_CUDART_ARRAY,
    FERRY_CUDART_EVENT,
    FERRY_CUDART_KERNEL
} ferry_cudart_kind;

typedef struct ferry_cudart_object {
    ferry_cudart_kind kind;
    uintptr_t begin;
    size_t bytes;
    ferry_device *device;
    void *data; /* the pool's block, or the kernel */
} ferry_cudart_object;

void ferry_cudart_remember(ferry_cudart_object object);
/* These give FERRY_CUDART_NOTHING if there is none. The first finds the one that holds the address. */
ferry_cudart_object ferry_cudart_find(const void *address);
/* `kinds` has a bit for each that may start at this address. */
ferry_cudart_object ferry_cudart_forget(const void *address, unsigned kinds);
ferry_cudart_object ferry_cudart_forget_memory_of(const ferry_device *device);

/* streams.c: prepares a stream for work that follows what CUDA says it must. */
cudaError_t ferry_cudart_enter(cudaStream_t handle, ferry_stream **out);
cudaError_t ferry_cudart_enter_default(ferry_device *device, ferry_stream **out);
cudaError_t ferry_cudart_finish(ferry_device *device);

/* memory.c */
cudaError_t ferry_cudart_allocate(ferry_device *device, size_t bytes, void **out);

/* registered.c */
bool ferry_cudart_reaches_registered(const ferry_device *device);
/* The current device's address for registered memory, or null. */
void *ferry_cudart_map_registered(const void *host);
/* The host's address for registered memory that either side's address names, or null. */
void *ferry_cudart_registered_host(const void *pointer);
/* If the first gives true, the second must follow the launch. */
bool ferry_cudart_fill_mirrors(const ferry_device *device);
cudaError_t ferry_cudart_drain_mirrors(ferry_device *device);

/* arrays.c */
/* Dense texels, with no address yet. An extent of 0 along y or z means 1. */
cudaError_t ferry_cudart_lay_out(const cudaChannelFormatDesc *format, cudaExtent extent, ferry_texture *out);
cudaError_t ferry_cudart_array_layout(cudaArray_const_t array, ferry_texture *out);

/* textures.c: sends the settings that the program has changed since it bound its texture references. */
cudaError_t ferry_cudart_update_textures(void);

/* launch.c */
struct ferry_variant;
cudaError_t ferry_cudart_kernel(const void *function, ferry_grid_kernel **out);
/* Builds it for the device. Gives null where the kernel runs as CPU code. */
cudaError_t ferry_cudart_gpu_code(ferry_device *device, ferry_grid_kernel *kernel, const struct ferry_variant **out);
size_t ferry_cudart_dynamic_shared_limit(const cudaDeviceProp *limits, const ferry_grid_kernel *kernel);
cudaError_t ferry_cudart_launch(ferry_stream *stream, ferry_grid_kernel *kernel, const ferry_geometry *geometry,
                                void **values);

#endif
