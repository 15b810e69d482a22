/* private.h: what the files of the CUDA back end share. Any thread may call. */
#ifndef FERRY_CUDA_PRIVATE_H
#define FERRY_CUDA_PRIVATE_H

#include "backends/backend.h"
#include "backends/cuda/functions.h"
#include "backends/cuda/types.h"

#include <pthread.h>
#include <stdatomic.h>

/* ---- driver.c ---- */

typedef struct ferry_cuda_api {
    FERRY_CUDA_FUNCTIONS(FERRY_FUNCTION_POINTER)
    int version; /* the newest CUDA that the driver runs, as 1000 * major + 10 * minor */
} ferry_cuda_api;

/* Filled once ferry_cuda_start has succeeded. */
extern ferry_cuda_api ferry_cuda;
ferry_status ferry_cuda_start(void);
/* Turns a result into a status, explained as "cannot <action>: <the driver's text>". */
ferry_status ferry_cuda_check(CUresult result, const char *action);

/* ---- nvrtc.c ---- */

typedef struct ferry_cuda_target {
    int architecture;              /* 10 * major + minor */
    bool is_virtual;               /* NVRTC does not know the device, so it writes PTX for the driver to finish */
    const struct nvrtc_api *nvrtc; /* null if none compiles for the device */
    char compiler[32];             /* its name and version */
} ferry_cuda_target;

/* Finds the newest NVRTC that suits the driver and the device, and what it should compile for.
 * The driver must have been started. */
ferry_status ferry_nvrtc_choose_target(int device_architecture, ferry_cuda_target *out);
ferry_status ferry_nvrtc_compile(const ferry_cuda_target *target, const char *text, unsigned flags, ferry_binary *out);

/* ---- device.c and memory.c: entries of the back end ---- */

typedef struct ferry_cuda_device {
    CUdevice handle;
    CUcontext context;
    ferry_device_info info;
    ferry_cuda_target target;
    size_t max_pitch;
    atomic_size_t deferred_writes; /* queued host functions that have yet to write pageable memory */
    char toolchain[256];

    pthread_mutex_t copier_lock; /* guards the building of the copier */
    bool copier_was_built;
    ferry_builder *builder; /* without one there is no copier */
    ferry_program *copier_program;
    ferry_entry *copier;
} ferry_cuda_device;

ferry_status ferry_cuda_count(int *out);
ferry_status ferry_cuda_describe(int ordinal, const char *options, ferry_device_info *out);
ferry_status ferry_cuda_open(int ordinal, const char *options, ferry_driver **out);
void ferry_cuda_make_current(ferry_driver *driver, bool replaces);
ferry_status ferry_cuda_size_stacks(ferry_driver *driver, size_t *bytes);
void ferry_cuda_close(ferry_driver *driver);
ferry_status ferry_cuda_allocate(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out);
void ferry_cuda_release(ferry_driver *driver, ferry_memory kind, void *address);
ferry_status ferry_cuda_free_bytes(ferry_driver *driver, size_t *out);
ferry_status ferry_cuda_pin(ferry_driver *driver, void *address, size_t bytes);
ferry_status ferry_cuda_unpin(ferry_driver *driver, void *address);
ferry_status ferry_cuda_prefetch(ferry_queue *handle, const void *address, size_t bytes, ferry_direction direction);
ferry_status ferry_cuda_advise(ferry_driver *driver, const void *address, size_t bytes, int advice, bool is_about_host);
ferry_status ferry_cuda_connect(ferry_driver *driver, ferry_driver *peer);
ferry_status ferry_cuda_export(ferry_driver *driver, const void *address, ferry_export *out);
ferry_status ferry_cuda_import(ferry_driver *driver, const ferry_export *exported, void **out);
void ferry_cuda_forget_import(ferry_driver *driver, const ferry_export *exported, void *address);

/* Evaluates `call`, a CUresult, with the device's context current. The calling thread's own is in place afterwards. */
#define FERRY_IN_CONTEXT(device, call)                                               \
    ({                                                                               \
        CUresult ferry_outcome_ = ferry_cuda.cuCtxPushCurrent_v2((device)->context); \
        if (ferry_outcome_ == CUDA_SUCCESS) {                                        \
            ferry_outcome_ = (call);                                                 \
            ferry_cuda.cuCtxPopCurrent_v2(&(CUcontext){NULL});                       \
        }                                                                            \
        ferry_outcome_;                                                              \
    })

/* ---- cuda.c, copy.c and copier.c: the device's context must be current ---- */

enum { FERRY_CUDA_STAGES = 3, FERRY_CUDA_STAGE_BYTES = 4 << 20 };

typedef struct ferry_cuda_queue {
    ferry_cuda_device *device;
    CUstream stream;
    bool concurrent;
    pthread_mutex_t staging_lock;
    CUstream host_stream; /* fills and empties the stages beside `stream`; null until a copy needs it */
    struct ferry_cuda_stage {
        void *memory;            /* pinned; null until a copy needs it */
        CUevent filled, emptied; /* follow the latest such work in a stream */
    } stages[FERRY_CUDA_STAGES];
} ferry_cuda_queue;

/* Later work of `stream` follows what is now in `earlier`. */
CUresult ferry_cuda_follow(CUstream stream, CUstream earlier);
CUresult ferry_cuda_copy(ferry_cuda_queue *queue, const ferry_transfer *transfer);
/* The queue must be idle. */
void ferry_cuda_release_stages(ferry_cuda_queue *queue);

/* Whether a kernel is the better way for a simplified transfer, and could be built. */
bool ferry_cuda_copier_takes(ferry_cuda_device *device, const ferry_transfer *transfer);
CUresult ferry_cuda_copier_run(const ferry_cuda_queue *queue, const ferry_transfer *transfer);

#define FERRY_CUDA_TRY(call)               \
    do {                                   \
        CUresult ferry_result_ = (call);   \
        if (ferry_result_ != CUDA_SUCCESS) \
            return ferry_result_;          \
    } while (0)

#endif
