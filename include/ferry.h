/* ferry.h: what Ferry offers beside the standards. Any thread may call any function. */
#ifndef FERRY_H
#define FERRY_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ----
 * They are numbered from 0: the accelerators, or the host if there is none. A function that returns an int other than a
 * count gives 0 or one of CUDA's error codes. Each device does its work in the order of the calls. */

typedef struct ferry_device_description {
    const char *kind; /* "cuda", "opencl", "sim" or "host" */
    const char *name;
    size_t memory_bytes;
    int cores;
    int block_threads; /* at most */
} ferry_device_description;

/* The second and third extents may be 0, for 1. */
typedef struct ferry_grid_shape {
    unsigned blocks[3], threads[3];
    size_t shared_bytes;
} ferry_grid_shape;

/* A __global__ function of some .cu file, which C declares as an ordinary one and converts to this type. */
typedef void (*ferry_kernel_function)(void);

int ferry_device_count(void);
int ferry_device_describe(int device, ferry_device_description *out);
int ferry_device_allocate(int device, size_t bytes, void **out);
int ferry_device_deallocate(void *pointer);
/* Each side is the host's memory or any device's. The host's may be used again as soon as this returns. */
int ferry_device_copy(void *to, const void *from, size_t bytes);
/* `arguments` has the address of each. It does not wait for the kernel. */
int ferry_device_launch(int device, ferry_kernel_function kernel, const ferry_grid_shape *shape, void **arguments);
int ferry_device_wait(int device);
const char *ferry_error_text(int error);

/* ---- Shared memory ---- */

/* Memory with one address on the host and the devices, which regions use with no data clause. Null if exhausted. */
void *ferry_shared_malloc(size_t bytes);
void ferry_shared_free(void *pointer);

/* ---- Batches ---- */

/* Calls `work` for each of `count` batches, on a thread for each device and on host workers. Regions inside `work` go
 * to the calling thread's device. `merge`, which may be null, gets each result on the caller's thread, in batch order.
 * Returns 0, or an errno value if no batch ran. */
int ferry_farm(size_t count, void *(*work)(size_t batch, void *context),
               void (*merge)(size_t batch, void *result, void *context), void *context);
/* Inside `work`: the number of the calling thread's accelerator. -1 on a host worker, and outside a farm. */
int ferry_farm_device(void);

/* ---- The checker ---- */

/* Tells -fsanitize=offload that the copies of these bytes differ on purpose. Each counts as current until the next
 * write to another. Without that flag, it does nothing. */
void ferry_accept_stale(const void *data, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
