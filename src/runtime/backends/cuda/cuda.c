/* The CUDA back end. It works in each device's primary context, so its pointers are valid in cuBLAS and CUDA-aware
 * MPI. */
#include "backends/cuda/private.h"

#include <limits.h>
#include <stdlib.h>

struct mark {
    const ferry_cuda_device *device;
    CUevent event;
};

struct program {
    ferry_cuda_device *device;
    CUmodule module;
};

static ferry_status out_of_host_memory(void)
{
    return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
}

/* ---- Queues ---- */

static ferry_status cuda_queue_create(ferry_driver *driver, bool concurrent, ferry_queue **out)
{
    ferry_cuda_device *device = (ferry_cuda_device *)driver;
    ferry_cuda_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return out_of_host_memory();
    /* Such a stream keeps order with the default stream, where a library like cuBLAS works unless told otherwise. */
    CUresult result = FERRY_IN_CONTEXT(device, ferry_cuda.cuStreamCreate(&queue->stream, CU_STREAM_DEFAULT));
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

static CUresult destroy_stream(ferry_cuda_queue *queue)
{
    ferry_cuda.cuStreamSynchronize(queue->stream);
    ferry_cuda_release_stages(queue);
    return ferry_cuda.cuStreamDestroy_v2(queue->stream);
}

static void cuda_queue_destroy(ferry_queue *handle)
{
    ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    FERRY_IN_CONTEXT(queue->device, destroy_stream(queue));
    pthread_mutex_destroy(&queue->staging_lock);
    free(queue);
}

static ferry_status cuda_copy(ferry_queue *handle, const ferry_transfer *transfer)
{
    ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    return ferry_cuda_check(FERRY_IN_CONTEXT(queue->device, ferry_cuda_copy(queue, transfer)), "copy memory");
}

static ferry_status cuda_fill(ferry_queue *handle, void *address, unsigned char value, size_t bytes)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    if (bytes == 0)
        return FERRY_OK;
    return ferry_cuda_check(
        FERRY_IN_CONTEXT(queue->device, ferry_cuda.cuMemsetD8Async((CUdeviceptr)address, value, bytes, queue->stream)),
        "fill memory");
}

/* A kernel has to opt in to a block's larger limit. It always takes all, so threads that launch it cannot disagree. */
static CUresult allow_shared_bytes(const ferry_device_info *info, CUfunction function, size_t dynamic_bytes)
{
    int static_bytes = 0;
    FERRY_CUDA_TRY(ferry_cuda.cuFuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
    if ((size_t)static_bytes + dynamic_bytes <= info->block_shared_bytes)
        return CUDA_SUCCESS;
    return ferry_cuda.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         (int)info->most_block_shared_bytes - static_bytes);
}

static CUresult launch(const ferry_cuda_queue *queue, const ferry_dispatch *dispatch)
{
    size_t bytes = dispatch->argument_bytes;
    void *arguments[] = {ferry_cuda_pointer(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT), (void *)dispatch->arguments,
                         ferry_cuda_pointer(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT), &bytes, NULL};
    const unsigned *grid = dispatch->grid[0] ? dispatch->grid : (unsigned[]){(unsigned)dispatch->gangs, 1, 1};
    const unsigned *block = dispatch->grid[0] ? dispatch->block : (unsigned[]){(unsigned)dispatch->threads, 1, 1};
    if (dispatch->shared_bytes > UINT_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    if (dispatch->shared_bytes)
        FERRY_CUDA_TRY(allow_shared_bytes(&queue->device->info, (CUfunction)dispatch->entry, dispatch->shared_bytes));
    return ferry_cuda.cuLaunchKernel((CUfunction)dispatch->entry, grid[0], grid[1], grid[2], block[0], block[1],
                                     block[2], (unsigned)dispatch->shared_bytes, queue->stream, NULL, arguments);
}

static ferry_status cuda_launch(ferry_queue *handle, const ferry_dispatch *dispatch)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    return ferry_cuda_check(FERRY_IN_CONTEXT(queue->device, launch(queue, dispatch)), "launch the kernel");
}

/* An event may be destroyed while a stream still waits for it. */
CUresult ferry_cuda_follow(CUstream stream, CUstream earlier)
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
    return ferry_cuda_check(
        FERRY_IN_CONTEXT(queue->device, ferry_cuda_follow(queue->stream, ((ferry_cuda_queue *)earlier)->stream)),
        "order two streams");
}

static ferry_status cuda_wait(ferry_queue *handle)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    return ferry_cuda_check(FERRY_IN_CONTEXT(queue->device, ferry_cuda.cuStreamSynchronize(queue->stream)),
                            "finish the queued work");
}

static ferry_status cuda_poll(ferry_queue *handle)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    return ferry_cuda_check(FERRY_IN_CONTEXT(queue->device, ferry_cuda.cuStreamQuery(queue->stream)),
                            "finish the queued work");
}

static ferry_status cuda_wait_for_all(ferry_driver *driver)
{
    return ferry_cuda_check(FERRY_IN_CONTEXT((ferry_cuda_device *)driver, ferry_cuda.cuCtxSynchronize()),
                            "finish the queued work");
}

static void *cuda_native_queue(ferry_queue *handle)
{
    return ((ferry_cuda_queue *)handle)->stream;
}

/* ---- Marks ---- */

static CUresult record(CUstream stream, CUevent *out)
{
    FERRY_CUDA_TRY(ferry_cuda.cuEventCreate(out, CU_EVENT_BLOCKING_SYNC));
    CUresult result = ferry_cuda.cuEventRecord(*out, stream);
    if (result != CUDA_SUCCESS)
        ferry_cuda.cuEventDestroy_v2(*out);
    return result;
}

static ferry_status cuda_mark(ferry_queue *handle, ferry_mark **out)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    struct mark *mark = malloc(sizeof *mark);
    if (!mark)
        return out_of_host_memory();
    mark->device = queue->device;
    CUresult result = FERRY_IN_CONTEXT(queue->device, record(queue->stream, &mark->event));
    if (result == CUDA_SUCCESS)
        *out = (ferry_mark *)mark;
    else
        free(mark);
    return ferry_cuda_check(result, "record an event");
}

static ferry_status cuda_mark_follow(ferry_queue *handle, ferry_mark *mark)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    CUevent event = ((struct mark *)mark)->event;
    return ferry_cuda_check(FERRY_IN_CONTEXT(queue->device, ferry_cuda.cuStreamWaitEvent(queue->stream, event, 0)),
                            "make a stream wait for an event");
}

static ferry_status cuda_mark_wait(ferry_mark *handle, bool block)
{
    const struct mark *mark = (struct mark *)handle;
    CUresult result = FERRY_IN_CONTEXT(mark->device, block ? ferry_cuda.cuEventSynchronize(mark->event)
                                                           : ferry_cuda.cuEventQuery(mark->event));
    return ferry_cuda_check(result, "finish the queued work");
}

static ferry_status cuda_mark_seconds(ferry_mark *from, ferry_mark *to, double *out)
{
    const struct mark *first = (struct mark *)from;
    float milliseconds = 0;
    CUresult result = FERRY_IN_CONTEXT(
        first->device, ferry_cuda.cuEventElapsedTime(&milliseconds, first->event, ((struct mark *)to)->event));
    *out = milliseconds * 1e-3;
    return ferry_cuda_check(result, "time two events");
}

static void cuda_mark_destroy(ferry_mark *handle)
{
    struct mark *mark = (struct mark *)handle;
    FERRY_IN_CONTEXT(mark->device, ferry_cuda.cuEventDestroy_v2(mark->event));
    free(mark);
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
    CUresult result = FERRY_IN_CONTEXT(program->device, ferry_cuda.cuModuleLoadData(&program->module, binary->data));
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
        FERRY_IN_CONTEXT(program->device, find(program->module, name, &function, max_threads)), "find the kernel");
    if (status != FERRY_OK)
        return ferry_fail(status, "%s: %s", name, ferry_failure());
    *out = (ferry_entry *)function;
    return FERRY_OK;
}

static int cuda_occupancy(ferry_driver *driver, ferry_entry *entry, int threads)
{
    int gangs = 0;
    FERRY_IN_CONTEXT((ferry_cuda_device *)driver,
                     ferry_cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(&gangs, (CUfunction)entry, threads, 0));
    return gangs;
}

static void cuda_unload(ferry_program *handle)
{
    struct program *program = (struct program *)handle;
    FERRY_IN_CONTEXT(program->device, ferry_cuda.cuModuleUnload(program->module));
    free(program);
}

static void cuda_set_builder(ferry_driver *driver, ferry_builder *builder)
{
    ((ferry_cuda_device *)driver)->builder = builder;
}

const ferry_backend ferry_cuda_backend = {
    .name = "cuda",
    .language = FERRY_CUDA,
    .allows_recursion = true,
    .finishes_in_one_launch = true,
    .has_warps = true,
    .specialises_pointers = true,
    .loads_images = true,
    .reaches_pinned_memory = true,
    .is_nvidia = true,
    .count = ferry_cuda_count,
    .describe = ferry_cuda_describe,
    .open = ferry_cuda_open,
    .close = ferry_cuda_close,
    .allocate = ferry_cuda_allocate,
    .release = ferry_cuda_release,
    .free_bytes = ferry_cuda_free_bytes,
    .pin = ferry_cuda_pin,
    .unpin = ferry_cuda_unpin,
    .prefetch = ferry_cuda_prefetch,
    .advise = ferry_cuda_advise,
    .connect = ferry_cuda_connect,
    .export_memory = ferry_cuda_export,
    .import_memory = ferry_cuda_import,
    .forget_import = ferry_cuda_forget_import,
    .queue_create = cuda_queue_create,
    .queue_destroy = cuda_queue_destroy,
    .copy = cuda_copy,
    .fill = cuda_fill,
    .launch = cuda_launch,
    .follow = cuda_follow,
    .wait = cuda_wait,
    .poll = cuda_poll,
    .mark = cuda_mark,
    .mark_follow = cuda_mark_follow,
    .mark_wait = cuda_mark_wait,
    .mark_seconds = cuda_mark_seconds,
    .mark_destroy = cuda_mark_destroy,
    .toolchain = cuda_toolchain,
    .compile = cuda_compile,
    .load = cuda_load,
    .find = cuda_find,
    .occupancy = cuda_occupancy,
    .unload = cuda_unload,
    .size_stacks = ferry_cuda_size_stacks,
    .set_builder = cuda_set_builder,
    .native_queue = cuda_native_queue,
    .make_current = ferry_cuda_make_current,
    .wait_for_all = cuda_wait_for_all,
};
