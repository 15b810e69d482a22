#include "device/stream.h"

#include "device/batch.h"
#include "device/device.h"
#include "device/output.h"
#include "device/segments.h"

#include <string.h>

enum { MOST_DETACHED = 4096 };

static _Thread_local bool prefers_sleep;

void ferry_streams_init(ferry_device *device)
{
    pthread_mutex_init(&device->streams.lock, NULL);
    for (int i = 0; i < FERRY_STREAMS; i++) {
        device->streams.all[i].device = device;
        device->streams.all[i].synchronous = i >= FERRY_ASYNC_STREAMS;
        pthread_mutex_init(&device->streams.all[i].buffers_lock, NULL);
    }
}

ferry_stream *ferry_stream_of(ferry_device *device, int queue)
{
    return &device->streams.all[queue == FERRY_QUEUE_SYNC ? FERRY_ASYNC_STREAMS : queue % FERRY_ASYNC_STREAMS];
}

static ferry_status open_stream(ferry_stream *stream)
{
    ferry_device *device = stream->device;
    if (stream->queue)
        return FERRY_OK;
    ferry_status status = FERRY_OK;
    pthread_mutex_lock(&device->streams.lock);
    if (!stream->queue) {
        ferry_queue *created = NULL;
        status = device->backend->queue_create(device->driver, !stream->synchronous, &created);
        if (status == FERRY_OK)
            stream->queue = created;
    }
    pthread_mutex_unlock(&device->streams.lock);
    return status;
}

ferry_status ferry_stream_open(ferry_device *device, int queue, ferry_stream **out)
{
    *out = ferry_stream_of(device, queue);
    FERRY_TRY(open_stream(*out));
    if ((*out)->lent) /* the program's own work there may use what the caller is about to release */
        ferry_stream_stamp(*out, FERRY_OK);
    ferry_stream *first = ferry_stream_of(device, FERRY_QUEUE_SYNC);
    return *out != first && first->leads ? ferry_stream_follow(*out, first) : FERRY_OK;
}

ferry_status ferry_stream_open_feeder(ferry_device *device, int feeder, ferry_stream **out)
{
    *out = &device->streams.all[FERRY_ASYNC_STREAMS + 1 + feeder];
    return open_stream(*out);
}

void *ferry_stream_lend(ferry_stream *stream)
{
    stream->lent = true;
    return stream->device->backend->native_queue(stream->queue);
}

/* Work is stamped after it is enqueued, so a wait that starts later than the stamp covers it. */
ferry_status ferry_stream_stamp(ferry_stream *stream, ferry_status status)
{
    ferry_streams *streams = &stream->device->streams;
    pthread_mutex_lock(&streams->lock);
    stream->newest = ++streams->clock;
    if (!stream->oldest)
        stream->oldest = stream->newest;
    pthread_mutex_unlock(&streams->lock);
    return ferry_batch_blame(stream, status);
}

/* In a batch, a few bytes start from the stack. The host may then change the original before the copy has ended. */
static bool can_detach(ferry_stream *stream, const ferry_transfer *transfer)
{
    return ferry_batch_covers(stream) && stream->device->backend->is_nvidia && transfer->direction == FERRY_TO_DEVICE &&
           transfer->bytes <= MOST_DETACHED && ferry_transfer_bytes(transfer) == transfer->bytes &&
           !ferry_segment_count && !ferry_pool_find(&stream->device->pinned, (uintptr_t)transfer->from);
}

ferry_status ferry_stream_copy(ferry_stream *stream, const ferry_transfer *transfer)
{
    if (can_detach(stream, transfer)) {
        char pageable[MOST_DETACHED];
        ferry_transfer detached = *transfer;
        detached.from = memcpy(pageable, transfer->from, transfer->bytes);
        return ferry_stream_stamp(stream, ferry_coherent_copy(stream, &detached));
    }
    ferry_batch_note(stream, NULL, true);
    return ferry_stream_stamp(stream, ferry_coherent_copy(stream, transfer));
}

ferry_status ferry_stream_clear(ferry_stream *stream, uintptr_t address, size_t bytes)
{
    return ferry_stream_fill(stream, address, 0, bytes);
}

ferry_status ferry_stream_fill(ferry_stream *stream, uintptr_t address, unsigned char value, size_t bytes)
{
    return ferry_stream_stamp(stream, stream->device->backend->fill(stream->queue, (void *)address, value, bytes));
}

/* A GPU's driver takes the memory for a kernel's stacks at the launch, and idle blocks may be in its way. */
ferry_status ferry_stream_launch(ferry_stream *stream, const ferry_dispatch *dispatch)
{
    ferry_status status = ferry_coherent_launch(stream, dispatch);
    if (status == FERRY_NO_MEMORY && ferry_pool_give_back(&stream->device->memory) == FERRY_OK)
        status = ferry_coherent_launch(stream, dispatch);
    return ferry_stream_stamp(stream, status);
}

/* 0 if the stream is idle. */
static uint64_t newest_work(ferry_stream *stream)
{
    if (!stream->queue)
        return 0;
    if (stream->lent)
        ferry_stream_stamp(stream, FERRY_OK);
    pthread_mutex_lock(&stream->device->streams.lock);
    uint64_t newest = stream->newest;
    pthread_mutex_unlock(&stream->device->streams.lock);
    return newest;
}

void ferry_streams_prefer_sleep(void)
{
    prefers_sleep = true;
}

static ferry_status await_queue(const ferry_backend *backend, ferry_queue *queue)
{
    if (prefers_sleep && backend->mark) {
        ferry_mark *mark = NULL;
        FERRY_TRY(backend->mark(queue, &mark));
        ferry_status status = backend->mark_wait(mark, true);
        backend->mark_destroy(mark);
        FERRY_TRY(status);
    }
    return backend->wait(queue);
}

static ferry_status catch_up(ferry_stream *stream, bool wait)
{
    FERRY_TRY(ferry_device_check_process(stream->device));
    uint64_t done = newest_work(stream);
    if (!done)
        return FERRY_OK;
    ferry_device *device = stream->device;
    FERRY_TRY(wait ? await_queue(device->backend, stream->queue) : device->backend->poll(stream->queue));
    pthread_mutex_lock(&device->streams.lock);
    if (stream->newest <= done)
        stream->oldest = stream->newest = 0;
    else if (stream->oldest <= done)
        stream->oldest = done + 1;
    pthread_mutex_unlock(&device->streams.lock);
    return FERRY_OK;
}

/* The work that was waited for may have followed other streams, so what those printed is due as well. */
static ferry_status print_due_output(ferry_stream *finished)
{
    if (finished->device->backend->runs_cpu_code)
        return FERRY_OK;
    for (int i = 0; i < FERRY_STREAMS; i++) {
        ferry_stream *stream = &finished->device->streams.all[i];
        if (stream != finished && stream->has_output && catch_up(stream, false) == FERRY_OK)
            FERRY_TRY(ferry_output_flush(stream));
    }
    return finished->has_output ? ferry_output_flush(finished) : FERRY_OK;
}

ferry_status ferry_stream_wait(ferry_stream *stream)
{
    FERRY_TRY(ferry_batch_blame(stream, catch_up(stream, true)));
    ferry_batch_forget(stream);
    ferry_coherence_settle(stream->device);
    return print_due_output(stream);
}

ferry_status ferry_stream_poll(ferry_stream *stream)
{
    FERRY_TRY(catch_up(stream, false));
    ferry_coherence_settle(stream->device);
    return print_due_output(stream);
}

ferry_status ferry_stream_reach(ferry_stream *stream, uint64_t time)
{
    pthread_mutex_lock(&stream->device->streams.lock);
    bool is_behind = stream->oldest && stream->oldest <= time;
    pthread_mutex_unlock(&stream->device->streams.lock);
    return is_behind ? catch_up(stream, true) : FERRY_OK;
}

ferry_status ferry_stream_settle(ferry_stream *stream)
{
    if (!stream->synchronous || stream->device->is_lost || ferry_batch_defer(stream))
        return FERRY_OK;
    return ferry_stream_wait(stream);
}

ferry_status ferry_stream_follow(ferry_stream *stream, ferry_stream *earlier)
{
    if (!earlier->queue)
        return FERRY_OK;
    if (!stream || stream->synchronous || stream->device != earlier->device)
        return ferry_stream_wait(earlier);
    if (stream == earlier || !newest_work(earlier))
        return FERRY_OK;
    return ferry_stream_stamp(stream, stream->device->backend->follow(stream->queue, earlier->queue));
}

ferry_status ferry_streams_follow_all(ferry_stream *stream, ferry_device *device)
{
    for (int i = 0; i < FERRY_STREAMS; i++)
        FERRY_TRY(ferry_stream_follow(stream, &device->streams.all[i]));
    return FERRY_OK;
}

ferry_status ferry_streams_wait(ferry_device *device)
{
    return device->is_lost ? FERRY_OK : ferry_streams_follow_all(NULL, device);
}

ferry_status ferry_streams_poll(ferry_device *device)
{
    for (int i = 0; i < FERRY_ASYNC_STREAMS; i++)
        if (device->streams.all[i].queue)
            FERRY_TRY(ferry_stream_poll(&device->streams.all[i]));
    return FERRY_OK;
}

uint64_t ferry_streams_horizon(ferry_device *device, const ferry_stream *except)
{
    uint64_t horizon = UINT64_MAX;
    pthread_mutex_lock(&device->streams.lock);
    for (int i = 0; i < FERRY_STREAMS; i++) {
        const ferry_stream *stream = &device->streams.all[i];
        if (stream != except && stream->oldest && stream->oldest < horizon)
            horizon = stream->oldest;
    }
    pthread_mutex_unlock(&device->streams.lock);
    return horizon;
}

ferry_status ferry_streams_catch_up(ferry_device *device, bool wait)
{
    for (int i = 0; i < FERRY_STREAMS; i++) {
        ferry_status status = catch_up(&device->streams.all[i], wait);
        if (status != FERRY_OK && status != FERRY_BUSY)
            return status;
    }
    return FERRY_OK;
}
