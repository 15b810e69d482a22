/* The stand-in's streams and events. Work runs as late as it may, which is when something waits for it.
 * Work in the null stream follows, and is followed by, that of the context's other streams. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <utlist.h>

struct work {
    CUresult (*run)(CUcontext context, void *data);
    struct work *prev, *next;
    _Alignas(max_align_t) char data[];
};

/* Never freed, because events may refer to a stream after it is destroyed. */
struct CUstream_st {
    CUcontext context; /* null once destroyed */
    struct work *pending;
    size_t queued, started;
    struct CUstream_st *next;
};

/* The first `count` pieces of a stream's work. */
struct point {
    CUstream stream;
    size_t count;
};

struct CUevent_st {
    CUcontext context;
    struct point point;
    bool keeps_time;
    double milliseconds;
    int holders; /* the caller, and work that is to note the time */
};

struct host_call {
    CUhostFn function;
    void *data;
};

static CUstream streams;

static CUresult check_stream(CUstream stream)
{
    if (!stream || stream->context != standin_current())
        return standin_refuse(CUDA_ERROR_INVALID_HANDLE, "a stream is null, destroyed, or of another context");
    return CUDA_SUCCESS;
}

static CUresult advance(CUstream stream, size_t count)
{
    while (stream && stream->pending && stream->started < count) {
        struct work *work = stream->pending;
        DL_DELETE(stream->pending, work);
        stream->started++;
        if (stream->context->fault == CUDA_SUCCESS)
            stream->context->fault = work->run(stream->context, work->data);
        free(work);
    }
    return stream && stream->context ? stream->context->fault : CUDA_SUCCESS;
}

static CUresult run_wait(CUcontext context, void *data)
{
    (void)context;
    const struct point *point = data;
    return advance(point->stream, point->count);
}

static CUresult append(CUstream stream, CUresult (*run)(CUcontext context, void *data), const void *data, size_t bytes)
{
    struct work *work = malloc(sizeof *work + bytes);
    if (!work)
        return CUDA_ERROR_OUT_OF_MEMORY;
    work->run = run;
    memcpy(work->data, data, bytes);
    DL_APPEND(stream->pending, work);
    stream->queued++;
    return CUDA_SUCCESS;
}

static CUresult follow(CUstream stream, CUstream earlier)
{
    if (!earlier || !earlier->pending || earlier == stream || earlier->context != stream->context)
        return CUDA_SUCCESS;
    return append(stream, run_wait, &(struct point){earlier, earlier->queued}, sizeof(struct point));
}

static CUresult create_stream(CUstream *out)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*out)->context = standin_current();
    LL_PREPEND(streams, *out);
    return CUDA_SUCCESS;
}

CUresult standin_enqueue(CUstream stream, CUresult (*run)(CUcontext context, void *data), const void *data,
                         size_t bytes)
{
    CUstream *legacy = &standin_current()->legacy_stream;
    if (stream) {
        STANDIN_TRY(check_stream(stream));
        STANDIN_TRY(follow(stream, *legacy));
        return append(stream, run, data, bytes);
    }
    if (!*legacy)
        STANDIN_TRY(create_stream(legacy));
    for (CUstream other = streams; other; other = other->next)
        STANDIN_TRY(follow(*legacy, other));
    return append(*legacy, run, data, bytes);
}

CUresult cuStreamCreate(CUstream *out, unsigned flags)
{
    STANDIN_ENTER();
    return flags == CU_STREAM_DEFAULT ? create_stream(out)
                                      : standin_refuse(CUDA_ERROR_INVALID_VALUE, "such a stream is not modelled");
}

CUresult cuCtxSynchronize(void)
{
    STANDIN_ENTER();
    for (CUstream stream = streams; stream; stream = stream->next)
        if (stream->context == standin_current())
            STANDIN_TRY(advance(stream, stream->queued));
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    STANDIN_LOCK();
    STANDIN_TRY(check_stream(stream));
    CUresult result = advance(stream, stream->queued);
    stream->context = NULL;
    return result;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    if (!stream)
        return cuCtxSynchronize();
    STANDIN_ENTER();
    STANDIN_TRY(check_stream(stream));
    return advance(stream, stream->queued);
}

/* A query that finds work runs it, as if time had passed, but reports what it found. */
CUresult cuStreamQuery(CUstream stream)
{
    STANDIN_ENTER();
    STANDIN_TRY(check_stream(stream));
    if (!stream->pending)
        return CUDA_SUCCESS;
    advance(stream, stream->queued);
    return CUDA_ERROR_NOT_READY;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    STANDIN_ENTER();
    return flags ? CUDA_ERROR_INVALID_VALUE : standin_enqueue(stream, run_wait, &event->point, sizeof event->point);
}

static CUresult run_host_call(CUcontext context, void *data)
{
    (void)context;
    const struct host_call *call = data;
    call->function(call->data);
    return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    STANDIN_ENTER();
    return standin_enqueue(stream, run_host_call, &(struct host_call){function, data}, sizeof(struct host_call));
}

CUresult cuEventCreate(CUevent *out, unsigned flags)
{
    STANDIN_ENTER();
    if (flags & ~(unsigned)(CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC))
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "such an event is not modelled");
    *out = malloc(sizeof **out);
    if (!*out)
        return CUDA_ERROR_OUT_OF_MEMORY;
    **out = (struct CUevent_st){
        .context = standin_current(), .keeps_time = !(flags & CU_EVENT_DISABLE_TIMING), .holders = 1};
    return CUDA_SUCCESS;
}

static void let_go(CUevent event)
{
    if (--event->holders == 0)
        free(event);
}

CUresult cuEventDestroy_v2(CUevent event)
{
    STANDIN_LOCK();
    let_go(event);
    return standin_check_context();
}

static CUresult run_timing(CUcontext context, void *data)
{
    (void)context;
    CUevent event = *(CUevent *)data;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
    let_go(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    STANDIN_ENTER();
    STANDIN_TRY(check_stream(stream));
    if (event->context != stream->context)
        return standin_refuse(CUDA_ERROR_INVALID_HANDLE, "an event is recorded in a stream of another context");
    if (event->keeps_time) {
        STANDIN_TRY(standin_enqueue(stream, run_timing, &event, sizeof(CUevent)));
        event->holders++;
    }
    event->point = (struct point){.stream = stream, .count = stream->queued};
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event)
{
    STANDIN_ENTER();
    return advance(event->point.stream, event->point.count);
}

static bool is_pending(CUevent event)
{
    return event->point.stream && event->point.stream->started < event->point.count;
}

/* Like cuStreamQuery. */
CUresult cuEventQuery(CUevent event)
{
    STANDIN_ENTER();
    if (!is_pending(event))
        return CUDA_SUCCESS;
    advance(event->point.stream, event->point.count);
    return CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float *out, CUevent start, CUevent end)
{
    STANDIN_ENTER();
    if (!start->keeps_time || !end->keeps_time || !start->point.stream || !end->point.stream ||
        start->context != end->context)
        return standin_refuse(CUDA_ERROR_INVALID_HANDLE,
                              "timing events that are untimed, unrecorded or of two contexts");
    if (is_pending(start) || is_pending(end))
        return CUDA_ERROR_NOT_READY;
    *out = (float)(end->milliseconds - start->milliseconds);
    return CUDA_SUCCESS;
}
