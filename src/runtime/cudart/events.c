/* events.c: events. Threads may record one and wait for it at once, so each works on the recording that it found. */
#include "cudart/private.h"

#include <stdlib.h>

typedef struct recording {
    ferry_stream *stream;
    ferry_mark *mark;
    atomic_int holders;
} recording;

struct CUevent_st {
    unsigned flags;
    recording *latest; /* null until it is recorded */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards each event's `latest` */

static recording *hold_latest(cudaEvent_t event)
{
    pthread_mutex_lock(&lock);
    recording *latest = event->latest;
    if (latest)
        latest->holders++;
    pthread_mutex_unlock(&lock);
    return latest;
}

static void let_go(recording *held)
{
    if (!held || --held->holders > 0)
        return;
    held->stream->device->backend->mark_destroy(held->mark);
    free(held);
}

static void replace_latest(cudaEvent_t event, recording *next)
{
    pthread_mutex_lock(&lock);
    recording *old = event->latest;
    event->latest = next;
    pthread_mutex_unlock(&lock);
    let_go(old);
}

static cudaError_t check_event(cudaEvent_t event)
{
    return ferry_cudart_find(event).kind == FERRY_CUDART_EVENT ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

FERRY_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    CUDA_REQUIRE(event && flags <= (cudaEventBlockingSync | cudaEventDisableTiming), cudaErrorInvalidValue);
    *event = ferry_duplicate(&(struct CUevent_st){.flags = flags}, sizeof **event);
    ferry_cudart_remember((ferry_cudart_object){.kind = FERRY_CUDART_EVENT, .begin = (uintptr_t)*event, .bytes = 1});
    return cudaSuccess;
}

FERRY_API cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

FERRY_API cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    CUDA_REQUIRE(ferry_cudart_forget(event, 1U << FERRY_CUDART_EVENT).kind, cudaErrorInvalidResourceHandle);
    replace_latest(event, NULL);
    free(event);
    return cudaSuccess;
}

FERRY_API cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    recording made = {.holders = 1};
    CUDA_TRY(check_event(event));
    CUDA_TRY(ferry_cudart_enter(stream, &made.stream));
    ferry_device *device = made.stream->device;
    ferry_status status = device->backend->mark(made.stream->queue, &made.mark);
    replace_latest(event, status == FERRY_OK ? ferry_duplicate(&made, sizeof made) : NULL);
    return ferry_cudart_outcome(device, ferry_stream_stamp(made.stream, status));
}

/* Polling the stream brings out what kernels printed and wrote to managed memory, if nothing follows the event. */
static cudaError_t reach(const recording *point, bool blocks)
{
    if (!point)
        return cudaSuccess;
    ferry_device *device = point->stream->device;
    CUDA_TRY(ferry_cudart_outcome(device, device->backend->mark_wait(point->mark, blocks)));
    ferry_status status = ferry_stream_poll(point->stream);
    return ferry_cudart_outcome(device, status == FERRY_BUSY ? FERRY_OK : status);
}

static cudaError_t reach_latest(cudaEvent_t event, bool blocks)
{
    CUDA_TRY(check_event(event));
    recording *point = hold_latest(event);
    cudaError_t error = reach(point, blocks);
    let_go(point);
    return error;
}

FERRY_API cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return reach_latest(event, true);
}

FERRY_API cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return reach_latest(event, false);
}

static cudaError_t follow(ferry_stream *stream, const recording *point)
{
    if (!point || point->stream->device != stream->device)
        return reach(point, true);
    ferry_status status = stream->device->backend->mark_follow(stream->queue, point->mark);
    return ferry_cudart_outcome(stream->device, ferry_stream_stamp(stream, status));
}

FERRY_API cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    ferry_stream *entered = NULL;
    CUDA_REQUIRE(!flags, cudaErrorInvalidValue);
    CUDA_TRY(check_event(event));
    CUDA_TRY(ferry_cudart_enter(stream, &entered));
    recording *point = hold_latest(event);
    cudaError_t error = follow(entered, point);
    let_go(point);
    return error;
}

static cudaError_t measure(const recording *from, const recording *to, float *milliseconds)
{
    CUDA_REQUIRE(from && to && from->stream->device == to->stream->device, cudaErrorInvalidResourceHandle);
    CUDA_TRY(reach(from, false));
    CUDA_TRY(reach(to, false));
    ferry_device *device = from->stream->device;
    double seconds = 0;
    CUDA_TRY(ferry_cudart_outcome(device, device->backend->mark_seconds(from->mark, to->mark, &seconds)));
    *milliseconds = (float)(seconds * 1e3);
    return cudaSuccess;
}

FERRY_API cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    CUDA_REQUIRE(milliseconds, cudaErrorInvalidValue);
    CUDA_TRY(check_event(start));
    CUDA_TRY(check_event(end));
    CUDA_REQUIRE(!((start->flags | end->flags) & cudaEventDisableTiming), cudaErrorInvalidResourceHandle);
    recording *from = hold_latest(start), *to = hold_latest(end);
    cudaError_t error = measure(from, to, milliseconds);
    let_go(from);
    let_go(to);
    return error;
}
