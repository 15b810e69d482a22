#include "offload/signals.h"

#include "base/entry.h"
#include "ferry/request.h"

#include <offload.h>
#include <stdlib.h>

enum { STREAM_QUEUES = 16, FIRST_STREAM_QUEUE = FERRY_QUEUE_TRANSFERS - STREAM_QUEUES };

typedef struct pending {
    ferry_range tag;
    ferry_device *device;
    ferry_stream *stream;
    ferry_mark *mark; /* null if the work was done at once */
} pending;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ferry_range_map signals;
static ferry_device **streams; /* by handle - 1; null once destroyed */
static size_t stream_count;

ferry_status ferry_offload_device(int number, ferry_device **out)
{
    const ferry_machine *machine = ferry_machine_get();
    int count = machine->host->omp_number;
    *out = count ? machine->devices[number < 0 ? 0 : number % count] : machine->host;
    return number < -1 ? ferry_fail(FERRY_INVALID, "%d is not a valid device number", number) : FERRY_OK;
}

/* ---- Tags ---- */

static pending *find_signal(const ferry_device *device, ferry_size tag)
{
    for (ferry_range *range = ferry_range_map_at_or_after(&signals, tag); range && range->begin == tag;
         range = ferry_range_map_next(&signals, range))
        if (FERRY_OWNER(range, pending, tag)->device == device)
            return FERRY_OWNER(range, pending, tag);
    return NULL;
}

/* Replaces the tag's record by `next`, which may be null, and gives the old one. */
static pending *exchange_signal(const ferry_device *device, ferry_size tag, pending *next)
{
    pthread_mutex_lock(&lock);
    pending *old = find_signal(device, tag);
    if (old)
        ferry_range_map_remove(&signals, &old->tag);
    if (next)
        ferry_range_map_insert(&signals, &next->tag);
    pthread_mutex_unlock(&lock);
    return old;
}

static void destroy_signal(pending *signal)
{
    if (signal && signal->mark)
        signal->device->backend->mark_destroy(signal->mark);
    free(signal);
}

static ferry_status fail_unknown(ferry_size tag)
{
    return ferry_fail(FERRY_ABSENT, "no offload to this device has signalled it (%#lx), or a wait has consumed it",
                      tag);
}

ferry_status ferry_signal_set(ferry_device *device, ferry_size tag, ferry_stream *stream)
{
    pending signal = {.tag.begin = tag, .device = device, .stream = stream};
    ferry_status status = stream ? device->backend->mark(stream->queue, &signal.mark) : FERRY_OK;
    destroy_signal(exchange_signal(device, tag, ferry_duplicate(&signal, sizeof signal)));
    return status;
}

/* Later work of the signal's queue is waited for only to get what the signal's own has printed. */
static ferry_status await_work(const pending *signal, ferry_stream *follower)
{
    if ((follower && !follower->synchronous) || signal->stream->has_output)
        return ferry_stream_follow(follower, signal->stream);
    FERRY_TRY(signal->device->backend->mark_wait(signal->mark, true));
    ferry_status status = ferry_stream_poll(signal->stream);
    return status == FERRY_BUSY ? FERRY_OK : status;
}

ferry_status ferry_signal_await(ferry_device *device, ferry_size tag, ferry_stream *follower)
{
    pending *signal = exchange_signal(device, tag, NULL);
    ferry_status status = !signal ? fail_unknown(tag) : signal->mark ? await_work(signal, follower) : FERRY_OK;
    destroy_signal(signal);
    return status;
}

/* For routines that ask whether work is done. */
static int is_done(const char *routine, const ferry_device *device, ferry_status status)
{
    ferry_check(FERRY_ROUTINE_SITE(routine), device, status == FERRY_BUSY ? FERRY_OK : status);
    return status == FERRY_OK;
}

static ferry_device *device_for(const char *routine, int number)
{
    ferry_device *device = NULL;
    ferry_check(FERRY_ROUTINE_SITE(routine), NULL, ferry_offload_device(number, &device));
    return device;
}

FERRY_API int _Offload_signaled(int device, void *tag)
{
    ferry_device *owner = device_for(__func__, device);
    ferry_status status = FERRY_OK;
    pthread_mutex_lock(&lock);
    const pending *signal = find_signal(owner, (ferry_size)tag);
    if (!signal)
        status = ferry_fail(fail_unknown((ferry_size)tag), "the tag is unknown: %s", ferry_failure());
    else if (signal->mark)
        status = owner->backend->mark_wait(signal->mark, false);
    pthread_mutex_unlock(&lock);
    return is_done(__func__, owner, status);
}

/* The bits stay set, because the threads of an OpenMP team may share them. */
FERRY_API void ferry_sync_spawned(ferry_size *spawned)
{
    ferry_size devices = __atomic_load_n(spawned, __ATOMIC_RELAXED);
    for (int i = 0; devices && i < ferry_machine_get()->accelerators; i++) {
        ferry_device *device = ferry_machine_get()->devices[i];
        if (devices & ferry_spawn_bit(device))
            ferry_check(FERRY_ROUTINE_SITE("_Cilk_sync"), device,
                        ferry_stream_wait(ferry_stream_of(device, FERRY_QUEUE_REGIONS)));
    }
}

/* ---- Streams ---- */

FERRY_API _Offload_stream _Offload_stream_create(int device, int cpus)
{
    (void)cpus;
    ferry_device *owner = device_for(__func__, device);
    pthread_mutex_lock(&lock);
    streams = ferry_grow(streams, stream_count, sizeof(ferry_device *));
    streams[stream_count] = owner;
    size_t handle = ++stream_count;
    pthread_mutex_unlock(&lock);
    return handle;
}

ferry_status ferry_offload_stream(ferry_size handle, ferry_device **device, int *queue)
{
    pthread_mutex_lock(&lock);
    *device = handle - 1 < stream_count ? streams[handle - 1] : NULL;
    pthread_mutex_unlock(&lock);
    *queue = FIRST_STREAM_QUEUE + (int)(handle % STREAM_QUEUES);
    return *device ? FERRY_OK : ferry_fail(FERRY_INVALID, "%lu is not a stream, or it was destroyed", handle);
}

static ferry_stream *stream_for(const char *routine, ferry_size handle)
{
    ferry_device *device = NULL;
    int queue = 0;
    ferry_check(FERRY_ROUTINE_SITE(routine), NULL, ferry_offload_stream(handle, &device, &queue));
    return ferry_stream_of(device, queue);
}

FERRY_API int _Offload_stream_destroy(int device, _Offload_stream stream)
{
    (void)device;
    ferry_stream *queue = stream_for(__func__, stream);
    ferry_check(FERRY_ROUTINE_SITE(__func__), queue->device, ferry_stream_wait(queue));
    pthread_mutex_lock(&lock);
    streams[stream - 1] = NULL;
    pthread_mutex_unlock(&lock);
    return 1;
}

FERRY_API int _Offload_stream_completed(int device, _Offload_stream stream)
{
    if (stream)
        return is_done(__func__, NULL, ferry_stream_poll(stream_for(__func__, stream)));
    return is_done(__func__, NULL, ferry_streams_poll(device_for(__func__, device)));
}
