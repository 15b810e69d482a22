/* The CUDA back end. It works in each device's primary context, so its pointers are valid in cuBLAS and CUDA-aware
 * MPI. Each entry pushes that context and pops it again, which leaves the calling thread's own in place. */
#include "backends/cuda_private.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_ARGUMENT_BYTES = 4096 };

struct program {
    ferry_cuda_device *device;
    CUmodule module;
};

static CUresult enter(const ferry_cuda_device *device)
{
    return ferry_cuda.cuCtxPushCurrent_v2(device->context);
}

static CUresult leave(CUresult result)
{
    CUcontext popped = NULL;
    ferry_cuda.cuCtxPopCurrent_v2(&popped);
    return result;
}

/* Evaluates `call`, a CUresult, with the device's context current. */
#define IN_CONTEXT(device, call)                           \
    ({                                                     \
        CUresult entered_ = enter(device);                 \
        entered_ == CUDA_SUCCESS ? leave(call) : entered_; \
    })

static ferry_status out_of_host_memory(void)
{
    return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
}

/* ---- Devices ---- */

struct properties {
    CUdevice handle;
    int major, minor, compute_mode, max_pitch;
    ferry_cuda_target target;
    ferry_device_info info;
};

static ferry_status cuda_count(int *out)
{
    FERRY_TRY(ferry_cuda_start());
    FERRY_TRY(ferry_cuda_check(ferry_cuda.cuDeviceGetCount(out), "count the CUDA devices"));
    return *out > 0 ? FERRY_OK : ferry_fail(FERRY_UNAVAILABLE, "the NVIDIA driver finds no GPU");
}

static CUresult query_properties(int ordinal, struct properties *out)
{
    const struct {
        CUdevice_attribute name;
        int *value;
    } attributes[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &out->major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &out->minor},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, &out->compute_mode},
        {CU_DEVICE_ATTRIBUTE_MAX_PITCH, &out->max_pitch},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &out->info.cores},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &out->info.max_threads},
    };
    FERRY_CUDA_TRY(ferry_cuda.cuDeviceGet(&out->handle, ordinal));
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        FERRY_CUDA_TRY(ferry_cuda.cuDeviceGetAttribute(attributes[i].value, attributes[i].name, out->handle));
    FERRY_CUDA_TRY(ferry_cuda.cuDeviceGetName(out->info.name, sizeof out->info.name, out->handle));
    return ferry_cuda.cuDeviceTotalMem_v2(&out->info.memory_bytes, out->handle);
}

static ferry_status examine(int ordinal, const char *options, struct properties *out)
{
    *out = (struct properties){.info = {.vendor = "NVIDIA", .is_gpu = true, .max_argument_bytes = MAX_ARGUMENT_BYTES}};
    if (*options)
        return ferry_fail(FERRY_INVALID, "a cuda device takes no options, but was given '%s'", options);
    int count = 0;
    FERRY_TRY(cuda_count(&count));
    if (ordinal < 0 || ordinal >= count)
        return ferry_fail(FERRY_UNAVAILABLE, "there is no CUDA device %d: the driver finds %d", ordinal, count);
    FERRY_TRY(ferry_cuda_check(query_properties(ordinal, out), "query the CUDA device"));
    if (out->compute_mode == CU_COMPUTEMODE_PROHIBITED)
        return ferry_fail(FERRY_UNAVAILABLE, "the compute mode of %s is 'prohibited'", out->info.name);
    FERRY_TRY(ferry_nvrtc_choose_target(10 * out->major + out->minor, &out->target));
    snprintf(out->info.driver, sizeof out->info.driver, "CUDA %d.%d, NVRTC %d.%d", ferry_cuda.version / 1000,
             ferry_cuda.version % 1000 / 10, out->target.nvrtc_major, out->target.nvrtc_minor);
    return FERRY_OK;
}

static ferry_status cuda_describe(int ordinal, const char *options, ferry_device_info *out)
{
    struct properties properties;
    FERRY_TRY(examine(ordinal, options, &properties));
    *out = properties.info;
    return FERRY_OK;
}

static ferry_status cuda_open(int ordinal, const char *options, ferry_driver **out)
{
    struct properties properties;
    FERRY_TRY(examine(ordinal, options, &properties));
    ferry_cuda_device *device = calloc(1, sizeof *device);
    if (!device)
        return out_of_host_memory();
    CUresult result = ferry_cuda.cuDevicePrimaryCtxRetain(&device->context, properties.handle);
    if (ferry_cuda_check(result, "start a CUDA context") != FERRY_OK) {
        free(device);
        return FERRY_UNAVAILABLE;
    }
    device->handle = properties.handle;
    device->target = properties.target;
    device->max_pitch = (size_t)properties.max_pitch;
    snprintf(device->toolchain, sizeof device->toolchain, "%s, %s, %s_%d", properties.info.name, properties.info.driver,
             device->target.is_virtual ? "compute" : "sm", device->target.architecture);
    *out = (ferry_driver *)device;
    return FERRY_OK;
}

static void cuda_close(ferry_driver *driver)
{
    ferry_cuda_device *device = (ferry_cuda_device *)driver;
    ferry_cuda.cuDevicePrimaryCtxRelease_v2(device->handle);
    free(device);
}

/* ---- Memory ---- */

static CUresult allocate(ferry_memory kind, size_t bytes, void **out)
{
    if (kind == FERRY_MEMORY_PINNED)
        return ferry_cuda.cuMemHostAlloc(out, bytes, CU_MEMHOSTALLOC_PORTABLE);
    CUdeviceptr address = 0;
    FERRY_CUDA_TRY(ferry_cuda.cuMemAlloc_v2(&address, bytes));
    *out = ferry_cuda_pointer(address);
    return CUDA_SUCCESS;
}

static ferry_status cuda_allocate(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out)
{
    return ferry_cuda_check(IN_CONTEXT((ferry_cuda_device *)driver, allocate(kind, bytes ? bytes : 1, out)),
                            kind == FERRY_MEMORY_PINNED ? "allocate pinned memory" : "allocate device memory");
}

static void cuda_release(ferry_driver *driver, ferry_memory kind, void *address)
{
    if (enter((ferry_cuda_device *)driver) == CUDA_SUCCESS)
        leave(kind == FERRY_MEMORY_PINNED ? ferry_cuda.cuMemFreeHost(address)
                                          : ferry_cuda.cuMemFree_v2((CUdeviceptr)address));
}

/* ---- Queues ---- */

static ferry_status cuda_queue_create(ferry_driver *driver, bool concurrent, ferry_queue **out)
{
    ferry_cuda_device *device = (ferry_cuda_device *)driver;
    ferry_cuda_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return out_of_host_memory();
    /* Such a stream keeps order with the default stream, where a library like cuBLAS works unless told otherwise. */
    CUresult result = IN_CONTEXT(device, ferry_cuda.cuStreamCreate(&queue->stream, CU_STREAM_DEFAULT));
    if (result != CUDA_SUCCESS) {
        free(queue);
        return ferry_cuda_check(result, "create a stream");
    }
    queue->device = device;
    queue->concurrent = concurrent;
    pthread_mutex_init(&queue->staging_lock, NULL);
    *out = (ferry_queue *)queue;
    return FERRY_OK;
}

static void cuda_queue_destroy(ferry_queue *handle)
{
    ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    if (enter(queue->device) == CUDA_SUCCESS) {
        ferry_cuda.cuStreamSynchronize(queue->stream);
        ferry_cuda_release_stages(queue);
        leave(ferry_cuda.cuStreamDestroy_v2(queue->stream));
    }
    pthread_mutex_destroy(&queue->staging_lock);
    free(queue);
}

static ferry_status cuda_copy(ferry_queue *handle, const ferry_transfer *transfer)
{
    ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    return ferry_cuda_check(IN_CONTEXT(queue->device, ferry_cuda_copy(queue, transfer)), "copy memory");
}

static ferry_status cuda_clear(ferry_queue *handle, void *address, size_t bytes)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    if (bytes == 0)
        return FERRY_OK;
    return ferry_cuda_check(
        IN_CONTEXT(queue->device, ferry_cuda.cuMemsetD8Async((CUdeviceptr)address, 0, bytes, queue->stream)),
        "clear memory");
}

static CUresult launch(CUstream stream, const ferry_dispatch *dispatch)
{
    size_t bytes = dispatch->argument_bytes;
    void *arguments[] = {ferry_cuda_pointer(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT), (void *)dispatch->arguments,
                         ferry_cuda_pointer(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT), &bytes, NULL};
    return ferry_cuda.cuLaunchKernel((CUfunction)dispatch->entry, (unsigned)dispatch->gangs, 1, 1,
                                     (unsigned)dispatch->threads, 1, 1, 0, stream, NULL, arguments);
}

static ferry_status cuda_launch(ferry_queue *handle, const ferry_dispatch *dispatch)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    return ferry_cuda_check(IN_CONTEXT(queue->device, launch(queue->stream, dispatch)), "launch the kernel");
}

/* An event may be destroyed while a stream still waits for it. */
static CUresult follow(CUstream stream, CUstream earlier)
{
    CUevent event = NULL;
    FERRY_CUDA_TRY(ferry_cuda.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    CUresult result = ferry_cuda.cuEventRecord(event, earlier);
    if (result == CUDA_SUCCESS)
        result = ferry_cuda.cuStreamWaitEvent(stream, event, 0);
    ferry_cuda.cuEventDestroy_v2(event);
    return result;
}

static ferry_status cuda_follow(ferry_queue *handle, ferry_queue *earlier)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    return ferry_cuda_check(IN_CONTEXT(queue->device, follow(queue->stream, ((ferry_cuda_queue *)earlier)->stream)),
                            "order two streams");
}

static ferry_status cuda_wait(ferry_queue *handle)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    return ferry_cuda_check(IN_CONTEXT(queue->device, ferry_cuda.cuStreamSynchronize(queue->stream)),
                            "finish the queued work");
}

static ferry_status cuda_poll(ferry_queue *handle)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    return ferry_cuda_check(IN_CONTEXT(queue->device, ferry_cuda.cuStreamQuery(queue->stream)),
                            "finish the queued work");
}

static void *cuda_native_queue(ferry_queue *handle)
{
    return ((ferry_cuda_queue *)handle)->stream;
}

/* ---- Programs ---- */

static ferry_status cuda_toolchain(ferry_driver *driver, const char **out)
{
    *out = ((ferry_cuda_device *)driver)->toolchain;
    return FERRY_OK;
}

static ferry_status cuda_load(ferry_driver *driver, const ferry_binary *binary, unsigned flags, ferry_program **out)
{
    (void)flags;
    struct program *program = calloc(1, sizeof *program);
    if (!program)
        return out_of_host_memory();
    program->device = (ferry_cuda_device *)driver;
    CUresult result = IN_CONTEXT(program->device, ferry_cuda.cuModuleLoadData(&program->module, binary->data));
    if (result == CUDA_SUCCESS)
        *out = (ferry_program *)program;
    else
        free(program);
    return ferry_cuda_check(result, "load the kernels");
}

static ferry_status cuda_compile(ferry_driver *driver, const char *text, unsigned flags, ferry_program **out,
                                 ferry_binary *binary)
{
    *binary = (ferry_binary){0};
    FERRY_TRY(ferry_nvrtc_compile(&((ferry_cuda_device *)driver)->target, text, flags, binary));
    ferry_status status = cuda_load(driver, binary, flags, out);
    if (status != FERRY_OK) {
        free(binary->data);
        *binary = (ferry_binary){0};
    }
    return status;
}

static CUresult find(CUmodule module, const char *name, CUfunction *out, int *max_threads)
{
    FERRY_CUDA_TRY(ferry_cuda.cuModuleGetFunction(out, module, name));
    return ferry_cuda.cuFuncGetAttribute(max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, *out);
}

static ferry_status cuda_find(ferry_program *handle, const char *name, ferry_entry **out, int *max_threads)
{
    const struct program *program = (struct program *)handle;
    CUfunction function = NULL;
    ferry_status status = ferry_cuda_check(
        IN_CONTEXT(program->device, find(program->module, name, &function, max_threads)), "find the kernel");
    if (status != FERRY_OK)
        return ferry_fail(status, "%s: %s", name, ferry_failure());
    *out = (ferry_entry *)function;
    return FERRY_OK;
}

static void cuda_unload(ferry_program *handle)
{
    struct program *program = (struct program *)handle;
    if (enter(program->device) == CUDA_SUCCESS)
        leave(ferry_cuda.cuModuleUnload(program->module));
    free(program);
}

const ferry_backend ferry_cuda_backend = {
    .name = "cuda",
    .language = FERRY_CUDA,
    .count = cuda_count,
    .describe = cuda_describe,
    .open = cuda_open,
    .close = cuda_close,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .queue_create = cuda_queue_create,
    .queue_destroy = cuda_queue_destroy,
    .copy = cuda_copy,
    .clear = cuda_clear,
    .launch = cuda_launch,
    .follow = cuda_follow,
    .wait = cuda_wait,
    .poll = cuda_poll,
    .toolchain = cuda_toolchain,
    .compile = cuda_compile,
    .load = cuda_load,
    .find = cuda_find,
    .unload = cuda_unload,
    .native_queue = cuda_native_queue,
};
