/* The OpenCL back end: its devices and their in-order queues. */
#include "backends/opencl_private.h"

#include <stdlib.h>
#include <utlist.h>

/* ---- Devices ---- */

static ferry_status opencl_describe(int ordinal, const char *options, ferry_device_info *out)
{
    ferry_opencl_properties properties;
    FERRY_TRY(ferry_opencl_examine(ordinal, options, &properties));
    *out = properties.info;
    return FERRY_OK;
}

static ferry_status create_commands(const ferry_opencl_device *device, cl_command_queue *out)
{
    cl_int error = CL_SUCCESS;
    static const cl_queue_properties timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    *out = ferry_opencl.clCreateCommandQueueWithProperties(device->context, device->properties.id, timed, &error);
    return ferry_opencl_check(error, "create a command queue");
}

static ferry_status start_device(int ordinal, const char *options, ferry_opencl_device *device)
{
    FERRY_TRY(ferry_opencl_examine(ordinal, options, &device->properties));
    const cl_context_properties platform[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->properties.platform,
                                              0};
    cl_int error = CL_SUCCESS;
    device->context = ferry_opencl.clCreateContext(platform, 1, &device->properties.id, NULL, NULL, &error);
    FERRY_TRY(ferry_opencl_check(error, "create an OpenCL context"));
    FERRY_TRY(create_commands(device, &device->service));
    /* A kernel's list of blocks can be replaced, but OpenCL 2.0 cannot empty it. With this block it never is empty. */
    void *spare = NULL;
    return ferry_opencl_allocate((ferry_driver *)device, FERRY_MEMORY_DEVICE, 1, &spare);
}

static void opencl_close(ferry_driver *driver)
{
    ferry_opencl_device *device = (ferry_opencl_device *)driver;
    ferry_opencl_release_all(device);
    if (device->service)
        ferry_opencl.clReleaseCommandQueue(device->service);
    if (device->context)
        ferry_opencl.clReleaseContext(device->context);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

static ferry_status opencl_open(int ordinal, const char *options, ferry_driver **out)
{
    ferry_opencl_device *device = calloc(1, sizeof *device);
    if (!device)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    pthread_mutex_init(&device->lock, NULL);
    ferry_status status = start_device(ordinal, options, device);
    if (status == FERRY_OK)
        *out = (ferry_driver *)device;
    else
        opencl_close((ferry_driver *)device);
    return status;
}

static ferry_status opencl_toolchain(ferry_driver *driver, const char **out)
{
    *out = ((ferry_opencl_device *)driver)->properties.toolchain;
    return FERRY_OK;
}

/* ---- Queues ---- */

static ferry_status opencl_queue_create(ferry_driver *driver, bool concurrent, ferry_queue **out)
{
    (void)concurrent;
    ferry_opencl_device *device = (ferry_opencl_device *)driver;
    cl_command_queue commands = NULL;
    FERRY_TRY(create_commands(device, &commands));
    ferry_opencl_queue *queue = malloc(sizeof *queue);
    if (!queue) {
        ferry_opencl.clReleaseCommandQueue(commands);
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    }
    *queue = (ferry_opencl_queue){.device = device, .commands = commands};
    pthread_mutex_lock(&device->lock);
    LL_PREPEND(device->queues, queue);
    pthread_mutex_unlock(&device->lock);
    *out = (ferry_queue *)queue;
    return FERRY_OK;
}

static void opencl_queue_destroy(ferry_queue *handle)
{
    ferry_opencl_queue *queue = (ferry_opencl_queue *)handle;
    ferry_opencl.clFinish(queue->commands);
    pthread_mutex_lock(&queue->device->lock);
    LL_DELETE(queue->device->queues, queue);
    pthread_mutex_unlock(&queue->device->lock);
    if (queue->last)
        ferry_opencl.clReleaseEvent(queue->last);
    ferry_opencl.clReleaseCommandQueue(queue->commands);
    free(queue);
}

static ferry_opencl_queue *lock_queue(ferry_queue *handle)
{
    ferry_opencl_queue *queue = (ferry_opencl_queue *)handle;
    pthread_mutex_lock(&queue->device->lock);
    return queue;
}

/* Ends what lock_queue began. Flushing starts the command, and lets other queues wait for its event. */
static ferry_status submit(ferry_opencl_queue *queue, cl_int error, cl_event done, const char *action)
{
    if (error == CL_SUCCESS && done) {
        if (queue->last)
            ferry_opencl.clReleaseEvent(queue->last);
        queue->last = done;
        error = ferry_opencl.clFlush(queue->commands);
    }
    pthread_mutex_unlock(&queue->device->lock);
    return ferry_opencl_check(error, action);
}

static ferry_status opencl_copy(ferry_queue *handle, const ferry_transfer *transfer)
{
    if (ferry_transfer_bytes(transfer) == 0)
        return FERRY_OK;
    ferry_opencl_queue *queue = lock_queue(handle);
    cl_event done = NULL;
    cl_int error = ferry_opencl_enqueue_copy(queue, transfer, &done);
    return submit(queue, error, done, "copy memory");
}

static ferry_status opencl_fill(ferry_queue *handle, void *address, unsigned char value, size_t bytes)
{
    if (bytes == 0)
        return FERRY_OK;
    ferry_opencl_queue *queue = lock_queue(handle);
    cl_event done = NULL;
    cl_int error = ferry_opencl.clEnqueueSVMMemFill(queue->commands, address, &value, 1, bytes, 0, NULL, &done);
    return submit(queue, error, done, "fill memory");
}

static ferry_status opencl_hand_over(ferry_queue *handle, void *allocation, ferry_direction direction)
{
    ferry_opencl_queue *queue = lock_queue(handle);
    cl_event done = NULL;
    cl_int error = ferry_opencl_enqueue_hand_over(queue, allocation, direction == FERRY_FROM_DEVICE, &done);
    return submit(queue, error, done, "hand shared memory over");
}

/* A driver may find a shortage only when the kernel runs. An argument of no bytes is an error. */
static cl_int set_shared_bytes(const ferry_opencl_device *device, const ferry_opencl_entry *entry, size_t bytes)
{
    size_t most = device->properties.info.block_shared_bytes;
    if (bytes > most || entry->static_shared_bytes > most - bytes)
        return CL_INVALID_ARG_SIZE;
    return entry->takes_shared ? ferry_opencl.clSetKernelArg(entry->kernel, 1, bytes ? bytes : 1, NULL) : CL_SUCCESS;
}

static cl_int set_arguments(ferry_opencl_device *device, ferry_opencl_entry *entry, const ferry_dispatch *dispatch)
{
    if (entry->generation != device->generation) {
        cl_int error = ferry_opencl_expose_blocks(device, entry->kernel);
        if (error != CL_SUCCESS)
            return error;
        entry->generation = device->generation;
    }
    cl_int error = ferry_opencl.clSetKernelArg(entry->kernel, 0, dispatch->argument_bytes, dispatch->arguments);
    return error == CL_SUCCESS ? set_shared_bytes(device, entry, dispatch->shared_bytes) : error;
}

static ferry_status opencl_launch(ferry_queue *handle, const ferry_dispatch *dispatch)
{
    ferry_opencl_entry *entry = (ferry_opencl_entry *)dispatch->entry;
    size_t local[3] = {(size_t)dispatch->threads};
    size_t global[3] = {local[0] * (size_t)dispatch->gangs};
    for (int i = 0; dispatch->grid[0] && i < 3; i++) {
        local[i] = dispatch->block[i];
        global[i] = local[i] * dispatch->grid[i];
    }
    ferry_opencl_queue *queue = lock_queue(handle);
    cl_event done = NULL;
    cl_int error = set_arguments(queue->device, entry, dispatch);
    if (error == CL_SUCCESS)
        error = ferry_opencl.clEnqueueNDRangeKernel(queue->commands, entry->kernel, dispatch->grid[0] ? 3 : 1, NULL,
                                                    global, local, 0, NULL, &done);
    return submit(queue, error, done, "launch the kernel");
}

/* Ends what lock_queue began. */
static ferry_status submit_wait_for(ferry_opencl_queue *queue, cl_event awaited)
{
    cl_event done = NULL;
    cl_int error =
        awaited ? ferry_opencl.clEnqueueBarrierWithWaitList(queue->commands, 1, &awaited, &done) : CL_SUCCESS;
    return submit(queue, error, done, "order two queues");
}

static ferry_status opencl_follow(ferry_queue *handle, ferry_queue *earlier)
{
    ferry_opencl_queue *queue = lock_queue(handle);
    return submit_wait_for(queue, ((ferry_opencl_queue *)earlier)->last);
}

static ferry_status poll_event(cl_event event)
{
    cl_int state = CL_COMPLETE;
    cl_int error = ferry_opencl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    FERRY_TRY(ferry_opencl_check(error, "query the queue"));
    if (state > CL_COMPLETE)
        return ferry_fail(FERRY_BUSY, "the queue is still working");
    return ferry_opencl_check(state, "finish the queued work"); /* a failed command's state is its error code */
}

static ferry_status opencl_poll(ferry_queue *handle)
{
    ferry_opencl_queue *queue = lock_queue(handle);
    ferry_status status = queue->last ? poll_event(queue->last) : FERRY_OK;
    pthread_mutex_unlock(&queue->device->lock);
    return status;
}

static ferry_status opencl_wait(ferry_queue *handle)
{
    cl_int error = ferry_opencl.clFinish(((ferry_opencl_queue *)handle)->commands);
    FERRY_TRY(ferry_opencl_check(error, "finish the queued work"));
    /* clFinish need not report a failed command. Work that remains is another thread's, and newer. */
    ferry_status status = opencl_poll(handle);
    return status == FERRY_BUSY ? FERRY_OK : status;
}

static void *opencl_native_queue(ferry_queue *handle)
{
    return ((ferry_opencl_queue *)handle)->commands;
}

/* ---- Marks, which are the events of marker commands ---- */

static ferry_status opencl_mark(ferry_queue *handle, ferry_mark **out)
{
    cl_command_queue commands = ((ferry_opencl_queue *)handle)->commands;
    cl_event event = NULL;
    FERRY_TRY(
        ferry_opencl_check(ferry_opencl.clEnqueueMarkerWithWaitList(commands, 0, NULL, &event), "mark the queue"));
    ferry_opencl.clFlush(commands);
    *out = (ferry_mark *)event;
    return FERRY_OK;
}

static ferry_status opencl_mark_follow(ferry_queue *handle, ferry_mark *mark)
{
    return submit_wait_for(lock_queue(handle), (cl_event)mark);
}

static ferry_status opencl_mark_wait(ferry_mark *mark, bool block)
{
    cl_event event = (cl_event)mark;
    return block ? ferry_opencl_check(ferry_opencl.clWaitForEvents(1, &event), "finish the queued work")
                 : poll_event(event);
}

static ferry_status passed_at(ferry_mark *mark, cl_ulong *nanoseconds)
{
    return ferry_opencl_check(ferry_opencl.clGetEventProfilingInfo((cl_event)mark, CL_PROFILING_COMMAND_END,
                                                                   sizeof *nanoseconds, nanoseconds, NULL),
                              "time the queue");
}

static ferry_status opencl_mark_seconds(ferry_mark *from, ferry_mark *to, double *out)
{
    cl_ulong start = 0;
    cl_ulong end = 0;
    FERRY_TRY(passed_at(from, &start));
    FERRY_TRY(passed_at(to, &end));
    *out = (double)(cl_long)(end - start) * 1e-9;
    return FERRY_OK;
}

static void opencl_mark_destroy(ferry_mark *mark)
{
    ferry_opencl.clReleaseEvent((cl_event)mark);
}

const ferry_backend ferry_opencl_backend = {
    .name = "opencl",
    .language = FERRY_OPENCL,
    .count = ferry_opencl_count,
    .describe = opencl_describe,
    .open = opencl_open,
    .close = opencl_close,
    .allocate = ferry_opencl_allocate,
    .release = ferry_opencl_release,
    .hand_over = opencl_hand_over,
    .queue_create = opencl_queue_create,
    .queue_destroy = opencl_queue_destroy,
    .copy = opencl_copy,
    .fill = opencl_fill,
    .launch = opencl_launch,
    .follow = opencl_follow,
    .wait = opencl_wait,
    .poll = opencl_poll,
    .mark = opencl_mark,
    .mark_follow = opencl_mark_follow,
    .mark_wait = opencl_mark_wait,
    .mark_seconds = opencl_mark_seconds,
    .mark_destroy = opencl_mark_destroy,
    .toolchain = opencl_toolchain,
    .compile = ferry_opencl_compile,
    .load = ferry_opencl_load,
    .find = ferry_opencl_find,
    .unload = ferry_opencl_unload,
    .native_queue = opencl_native_queue,
};
