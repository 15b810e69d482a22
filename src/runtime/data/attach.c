#include "data/attach.h"

#include "data/replicas.h"
#include "data/transfer.h"

#include <string.h>

enum { BATCH_POINTERS = 512 };

/* Pointers that lie side by side on the device, such as those to the rows of a matrix, go in one copy. */
typedef struct pointer_batch {
    ferry_stream *stream;
    const ferry_mapping *holder;
    uintptr_t first_place;
    size_t count;
    uintptr_t values[BATCH_POINTERS];
} pointer_batch;

static void start_batch(pointer_batch *batch, ferry_stream *stream)
{
    batch->stream = stream;
    batch->count = 0;
}

static ferry_status flush_batch(pointer_batch *batch)
{
    size_t bytes = batch->count * sizeof *batch->values;
    batch->count = 0;
    return bytes ? ferry_upload(batch->stream, batch->first_place + batch->holder->bias, batch->values, bytes)
                 : FERRY_OK;
}

static ferry_status set_device_pointer(pointer_batch *batch, const ferry_mapping *holder, uintptr_t place,
                                       uintptr_t value)
{
    bool continues = batch->count && batch->count < BATCH_POINTERS && holder == batch->holder &&
                     place == batch->first_place + batch->count * sizeof value;
    if (!continues) {
        FERRY_TRY(flush_batch(batch));
        batch->holder = holder;
        batch->first_place = place;
    }
    ferry_replicas_overwrite(holder, (ferry_interval){place, place + sizeof value});
    batch->values[batch->count++] = value;
    return FERRY_OK;
}

static uintptr_t host_pointer(uintptr_t place)
{
    uintptr_t value = 0;
    memcpy(&value, (const void *)place, sizeof value);
    return value;
}

static const ferry_mapping *find_holder(const ferry_present *table, uintptr_t place)
{
    return place ? ferry_present_find_whole(table, place, place + sizeof(void *)) : NULL;
}

static ferry_status attach_one(pointer_batch *batch, ferry_present *table, ferry_record *record, uint64_t serial)
{
    uintptr_t place = (uintptr_t)record->item.pointer;
    record->item.pointer = NULL;
    const ferry_mapping *holder = find_holder(table, place);
    /* In a copy that was there before, the program may have stored a device address itself. */
    bool is_unasked = ferry_record_has(record, FERRY_MAP_POINTER_ONLY) && ferry_record_has(record, FERRY_MAP_IMPLICIT);
    if (!holder || (is_unasked && holder->created_by != serial))
        return FERRY_OK;
    uintptr_t value = host_pointer(place);
    const ferry_mapping *target = ferry_present_find(table, record->begin, record->end);
    if (!target && value && !record->item.bytes)
        target = ferry_present_find_pointer(table, value);
    if (!target && value)
        return FERRY_OK;
    if (holder->origin == FERRY_ORIGIN_SHARED && target && target->bias)
        return ferry_fail(
            FERRY_INVALID,
            "the pointer to '%s' lies in shared memory, so it cannot lead to a device's copy: share that data too",
            record->item.name);
    if (holder->origin == FERRY_ORIGIN_SHARED)
        return FERRY_OK;
    record->item.pointer = (const void *)place;
    if (target)
        value += target->bias;

    ferry_attachment *attachment = ferry_present_find_attachment(table, place, place + 1);
    if (attachment && attachment->value == value) {
        attachment->count++;
        return FERRY_OK;
    }
    if (!attachment)
        attachment = ferry_present_add_attachment(table, place);
    attachment->count = 1;
    attachment->value = value;
    attachment->target = target ? target->device.begin : 0;
    return set_device_pointer(batch, holder, place, value);
}

ferry_status ferry_attach(ferry_stream *stream, ferry_record *records, size_t count, uint64_t serial)
{
    pointer_batch batch;
    start_batch(&batch, stream);
    for (size_t i = 0; i < count; i++)
        FERRY_TRY(attach_one(&batch, &stream->device->present, &records[i], serial));
    return flush_batch(&batch);
}

static ferry_status detach_one(pointer_batch *batch, ferry_present *table, const ferry_record *record)
{
    uintptr_t place = (uintptr_t)record->item.pointer;
    const ferry_mapping *holder = find_holder(table, place);
    ferry_attachment *attachment = holder ? ferry_present_find_attachment(table, place, place + 1) : NULL;
    if (!attachment || (--attachment->count > 0 && !ferry_record_has(record, FERRY_MAP_DELETE)))
        return FERRY_OK;
    ferry_present_remove_attachment(table, attachment);
    return set_device_pointer(batch, holder, place, host_pointer(place));
}

ferry_status ferry_detach(ferry_stream *stream, const ferry_record *records, size_t count)
{
    pointer_batch batch;
    start_batch(&batch, stream);
    for (size_t i = 0; i < count; i++)
        FERRY_TRY(detach_one(&batch, &stream->device->present, &records[i]));
    return flush_batch(&batch);
}
