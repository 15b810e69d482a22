/* transfer.h: copies between the host and a device. All of these only enqueue. */
#ifndef FERRY_TRANSFER_H
#define FERRY_TRANSFER_H

#include "core/device.h"
#include "core/items.h"

/* A copy of the program's data, which the report counts. */
ferry_status ferry_copy(ferry_stream *stream, ferry_direction direction, uintptr_t to, uintptr_t from, size_t bytes);
ferry_status ferry_copy_rows(ferry_stream *stream, const ferry_transfer *transfer);
/* Sends `data` as it is now; the caller may change it at once. The report does not count it. */
ferry_status ferry_upload(ferry_stream *stream, uintptr_t to, const void *data, size_t bytes);

/* Copies mapped data, leaving attached pointers alone on both sides and joining runs that touch.
 * Set the first two members and zero the rest. The caller holds the device's lock until the flush. */
typedef struct ferry_copier {
    ferry_stream *stream;
    ferry_direction direction;
    const ferry_mapping *mapping; /* of the run that is not yet enqueued */
    uintptr_t begin, end;
} ferry_copier;

/* Copies the bytes of `record` that lie in `mapping`. */
ferry_status ferry_copier_add(ferry_copier *copier, const ferry_record *record, const ferry_mapping *mapping);
ferry_status ferry_copier_flush(ferry_copier *copier);

#endif
