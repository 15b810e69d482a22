/* The OpenCL back end: its devices and their in-order queues. */
#include "backends/opencl/private.h"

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

/* A command that fails says so only through its own event, so each is kept until it is seen to have ended. */
struct ferry_opencl_command {
    cl_event event;
    struct ferry_opencl_command *prev, *next;
};

static cl_int state_of(cl_event event)
{
    cl_int state = CL_COMPLETE; /* a failed command's is its error code */
    cl_int error = ferry_opencl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return error == CL_SUCCESS ? state : error;
}

static cl_event newest_event(const ferry_opencl_queue *queue)
{
    return queue->pending ? queue->pending->prev->event : NULL;
}

static void forget_oldest(ferry_opencl_queue *queue)
{
    struct ferry_opencl_command *oldest = queue->pending;
    DL_DELETE(queue->pending, oldest);
    ferry_opencl.clReleaseEvent(oldest->event);
    free(oldest);
}

/* Notes a failure among the commands that have ended, and forgets them, all but the newest. */
static void review_commands(ferry_opencl_queue *queue)
{
    while (queue->pending) {
        cl_int state = state_of(queue->pending->event);
        if (state < CL_COMPLETE && queue->device->fault == CL_SUCCESS)
            queue->device->fault = state;
        if (state > CL_COMPLETE || !queue->pending->next)
            return;
        forget_oldest(queue);
    }
}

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
    while (queue->pending)
        forget_oldest(queue);
    ferry_opencl.clReleaseCommandQueue(queue->commands);
    free(queue);
}

static ferry_opencl_queue *lock_queue(ferry_queue *handle)
{
    ferry_opencl_queue *queue = (ferry_opencl_queue *)handle;
    pthread_mutex_lock(&queue->device->lock);
    return queue;
}

/* Flushing starts the command, and lets other queues wait for its event. */
static cl_int start_command(ferry_opencl_queue *queue, cl_event done)
{
    struct ferry_opencl_command *command = malloc(sizeof *command);
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;
    command->event = done;
    review_commands(queue);
    DL_APPEND(queue->pending, command);
    return ferry_opencl.clFlush(queue->commands);
}

/* Ends what lock_queue began. Once a command has failed, OpenCL promises nothing of the context. */
static ferry_status submit(ferry_opencl_queue *queue, cl_int error, cl_event done, const char *action)
{
    if (error == CL_SUCCESS && done)
        error = start_command(queue, done);
    cl_int fault = queue->device->fault;
    pthread_mutex_unlock(&queue->device->lock);
    if (fault == CL_SUCCESS)
        return ferry_opencl_check(error, action);
    ferry_opencl_check(fault, "finish the queued work");
    return FERRY_DEVICE_LOST;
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

static cl_int set_arguments(ferry_opencl_device *device, ferry_opencl_entry *entry, const ferry_dispatch *dispatch)
{
    if (entry->generation != device->generation) {
        cl_int error = ferry_opencl_expose_blocks(device, entry->kernel);
        if (error != CL_SUCCESS)
            return error;
        entry->generation = device->generation;
    }
    return ferry_opencl.clSetKernelArg(entry->kernel, 0, dispatch->argument_bytes, dispatch->arguments);
}

static ferry_status opencl_launch(ferry_queue *handle, const ferry_dispatch *dispatch)
{
    ferry_opencl_entry *entry = (ferry_opencl_entry *)dispatch->entry;
    size_t local = (size_t)dispatch->threads;
    size_t global = local * (size_t)dispatch->gangs;
    ferry_opencl_queue *queue = lock_queue(handle);
    cl_event done = NULL;
    cl_int error = set_arguments(queue->device, entry, dispatch);
    if (error == CL_SUCCESS)
        error = ferry_opencl.clEnqueueNDRangeKernel(queue->commands, entry->kernel, 1, NULL, &global, &local, 0, NULL,
                                                    &done);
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
    return submit_wait_for(queue, newest_event((ferry_opencl_queue *)earlier));
}

/* A query does not make a command's writes visible to the host. Only a wait does. */
static ferry_status await_event(cl_event event, bool block)
{
    if (!block && state_of(event) > CL_COMPLETE)
        return ferry_fail(FERRY_BUSY, "the queue is still working");
    return ferry_opencl_check(ferry_opencl.clWaitForEvents(1, &event), "finish the queued work");
}

/* Ends what lock_queue began. */
static ferry_status conclude(ferry_opencl_queue *queue, ferry_status status)
{
    review_commands(queue);
    FERRY_TRY(submit(queue, CL_SUCCESS, NULL, ""));
    return status;
}

static ferry_status opencl_poll(ferry_queue *handle)
{
    ferry_opencl_queue *queue = lock_queue(handle);
    return conclude(queue, queue->pending ? await_event(newest_event(queue), false) : FERRY_OK);
}

static ferry_status opencl_wait(ferry_queue *handle)
{
    cl_int error = ferry_opencl.clFinish(((ferry_opencl_queue *)handle)->commands);
    return conclude(lock_queue(handle), ferry_opencl_check(error, "finish the queued work"));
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
    return await_event((cl_event)mark, block);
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
    .emulates_grids = true,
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
};
