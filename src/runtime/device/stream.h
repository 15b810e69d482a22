/* stream.h: a device's queues, and what is known of their progress. Any thread may call.
 * All synchronous work of a device shares one stream, so what one thread maps is in place before another uses it.
 * The user's queue numbers are folded onto the rest, as OpenACC allows. */
#ifndef FERRY_STREAM_H
#define FERRY_STREAM_H

#include "backends/backend.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

enum { FERRY_ASYNC_STREAMS = 32, FERRY_FEEDERS = 2, FERRY_STREAMS = FERRY_ASYNC_STREAMS + 1 + FERRY_FEEDERS };

typedef struct ferry_stream {
    struct ferry_device *device;
    _Atomic(ferry_queue *) queue; /* null until first used */
    bool synchronous;
    atomic_bool lent;  /* the program may add work of its own at any time */
    atomic_bool leads; /* the synchronous one may hold work that nobody waited for, which the others must follow */
    uint64_t oldest, newest; /* on the device's clock, its work that may be unfinished; 0 if none */

    pthread_mutex_t buffers_lock;
    struct ferry_block *output, *ticket; /* see ferry_frame; made on first need */
    atomic_bool has_output;
} ferry_stream;

typedef struct ferry_streams {
    pthread_mutex_t lock;
    _Atomic uint64_t clock; /* ticks with each piece of work */
    ferry_stream all[FERRY_STREAMS];
} ferry_streams;

void ferry_streams_init(struct ferry_device *device);
/* `queue` is 0 or more, or FERRY_QUEUE_SYNC. The first may give a stream that has no queue, and so no work, yet. */
ferry_stream *ferry_stream_of(struct ferry_device *device, int queue);
ferry_status ferry_stream_open(struct ferry_device *device, int queue, ferry_stream **out);
/* A synchronous stream besides the program's, for one of the threads that feed the device in a spread loop. */
ferry_status ferry_stream_open_feeder(struct ferry_device *device, int feeder, ferry_stream **out);
/* Gives the program the vendor's handle of an open stream. */
void *ferry_stream_lend(ferry_stream *stream);

/* These enqueue, as the back end's do. They emit no event. */
ferry_status ferry_stream_copy(ferry_stream *stream, const ferry_transfer *transfer);
ferry_status ferry_stream_clear(ferry_stream *stream, uintptr_t address, size_t bytes);
ferry_status ferry_stream_fill(ferry_stream *stream, uintptr_t address, unsigned char value, size_t bytes);
ferry_status ferry_stream_launch(ferry_stream *stream, const ferry_dispatch *dispatch);
/* Notes that the caller has just enqueued work through the back end, and returns `status`. */
ferry_status ferry_stream_stamp(ferry_stream *stream, ferry_status status);
/* Later work of `stream` follows what is now in `earlier`. Blocks if `stream` is null, synchronous, or elsewhere. */
ferry_status ferry_stream_follow(ferry_stream *stream, ferry_stream *earlier);
ferry_status ferry_streams_follow_all(ferry_stream *stream, struct ferry_device *device);

/* When these succeed the work is done, and what it printed has appeared. `poll` gives FERRY_BUSY instead of waiting. */
ferry_status ferry_stream_wait(ferry_stream *stream);
ferry_status ferry_stream_poll(ferry_stream *stream);
ferry_status ferry_streams_wait(struct ferry_device *device);
ferry_status ferry_streams_poll(struct ferry_device *device);
/* Waits unless the stream's work up to that time is known to be done. */
ferry_status ferry_stream_reach(ferry_stream *stream, uint64_t time);
/* From now on the calling thread sleeps when it waits, and so leaves its core to others. */
void ferry_streams_prefer_sleep(void);
/* Waits only if the stream is synchronous, its device has not been given up, and no batch takes the wait over. */
ferry_status ferry_stream_settle(ferry_stream *stream);

/* All work enqueued before this time is known to be done, apart from that of `except`, which may be null. */
uint64_t ferry_streams_horizon(struct ferry_device *device, const ferry_stream *except);
/* Advances the horizon as far as it can, with or without waiting. It prints nothing, and takes no other lock. */
ferry_status ferry_streams_catch_up(struct ferry_device *device, bool wait);

#endif
