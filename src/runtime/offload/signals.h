/* signals.h: the queues of asynchronous offloads, and the tags and streams that name their work. Any thread may call.
 * Where there is no accelerator, `device` is the host, and all work is done already. */
#ifndef FERRY_SIGNALS_H
#define FERRY_SIGNALS_H

#include "device/device.h"

#include <limits.h>

/* A device's regions run in order, as on a coprocessor, and transfers overlap them. Streams share the queues before
 * these. */
enum { FERRY_QUEUE_TRANSFERS = FERRY_ASYNC_STREAMS - 2, FERRY_QUEUE_REGIONS };

/* The device that `target(mic:number)` means. */
ferry_status ferry_offload_device(int number, ferry_device **out);

/* Makes `tag` stand for what is now in `stream`, which is null if the work is done. */
ferry_status ferry_signal_set(ferry_device *device, ferry_size tag, ferry_stream *stream);
/* Consumes the tag. Later work of `follower` follows the tag's; if that is null or synchronous, this blocks. */
ferry_status ferry_signal_await(ferry_device *device, ferry_size tag, ferry_stream *follower);

/* A device's bit among those that a function has spawned work on. Devices may share one. */
static inline ferry_size ferry_spawn_bit(const ferry_device *device)
{
    return (ferry_size)1 << (unsigned)device->omp_number % (CHAR_BIT * sizeof(ferry_size));
}

/* The device and queue of a handle from _Offload_stream_create. */
ferry_status ferry_offload_stream(ferry_size handle, ferry_device **device, int *queue);

#endif
