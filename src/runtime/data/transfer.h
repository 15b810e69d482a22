/* transfer.h: copies between the host and devices. They only enqueue, unless a comment says more. */
#ifndef FERRY_TRANSFER_H
#define FERRY_TRANSFER_H

#include "data/items.h"
#include "data/present.h"

/* A copy of the program's data, which the report counts. */
ferry_status ferry_copy(ferry_stream *stream, ferry_direction direction, uintptr_t to, uintptr_t from, size_t bytes);
ferry_status ferry_copy_rows(ferry_stream *stream, const ferry_transfer *transfer);
/* Likewise for the variable `name`. */
ferry_status ferry_copy_named(ferry_stream *stream, ferry_direction direction, uintptr_t to, uintptr_t from,
                              size_t bytes, const char *name);
/* Whether copies on `device` may use the memory of `peer`. Both are open. */
bool ferry_devices_connect(ferry_device *device, ferry_device *peer);
/* Copies from `source`, which may be the host, to the stream's device, or to the host if `stream` is null. The source's
 * work on that memory is done. The copy is done when this returns if there is no stream, or else when the stream is. */
ferry_status ferry_copy_between(ferry_stream *stream, uintptr_t to, ferry_device *source, uintptr_t from, size_t bytes,
                                const char *name);
/* Counts it as the arrival of a connected device's data. */
ferry_status ferry_copy_from_peer(ferry_stream *stream, ferry_transfer transfer, const char *name);
/* Sends `data` as it is now; the caller may change it at once. The report does not count it. */
ferry_status ferry_upload(ferry_stream *stream, uintptr_t to, const void *data, size_t bytes);

/* Copies mapped data, leaving attached pointers alone on both sides and joining runs that touch.
 * Set the first two members and zero the rest. The caller holds the device's lock until the flush. */
typedef struct ferry_copier {
    ferry_stream *stream;
    ferry_direction direction;
    const ferry_mapping *mapping; /* of the run that is not yet enqueued */
    uintptr_t begin, end;
    const char *name, *next_name; /* of that run, and of the record being added */
} ferry_copier;

/* Copies the bytes of `record` that lie in `mapping`. */
ferry_status ferry_copier_add(ferry_copier *copier, const ferry_record *record, const ferry_mapping *mapping);
ferry_status ferry_copier_flush(ferry_copier *copier);

#endif
