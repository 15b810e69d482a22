#include "data/attach.h"

#include "backends/cpu/cpu.h"
#include "check/checker.h"
#include "data/address.h"
#include "data/replicas.h"
#include "data/transfer.h"
#include "device/segments.h"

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
    if (ferry_mapping_is_spilled(holder))
        return ferry_fail(FERRY_NO_MEMORY, "a pointer cannot be attached in '%s', which does not fit the device",
                          holder->block->replicas->name);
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

static const ferry_mapping *find_holder(const ferry_present *table, uintptr_t place)
{
    return place ? ferry_present_find_whole(table, place, place + sizeof(void *)) : NULL;
}

static ferry_status add_attachment(pointer_batch *batch, const ferry_mapping *holder, uintptr_t place, uintptr_t value,
                                   uintptr_t target)
{
    ferry_present *table = &batch->stream->device->present;
    ferry_attachment *attachment = ferry_present_find_attachment(table, place, place + 1);
    if (attachment && attachment->value == value && attachment->count) {
        attachment->count++;
        return FERRY_OK;
    }
    if (!attachment)
        attachment = ferry_present_add_attachment(table, place);
    attachment->is_relocated &= attachment->value == value;
    attachment->count = 1;
    attachment->value = value;
    attachment->target = target;
    return set_device_pointer(batch, holder, place, value);
}

/* In a copy that was there before, the program may have stored a device address itself. */
static ferry_status holds_host_value(ferry_stream *stream, const ferry_mapping *holder, uintptr_t place,
                                     uint64_t serial, bool *out)
{
    *out = holder->created_by == serial;
    if (*out || ferry_present_find_attachment(&stream->device->present, place, place + 1))
        return FERRY_OK;
    uintptr_t value = 0;
    FERRY_TRY(ferry_streams_wait(stream->device));
    FERRY_TRY(ferry_replicas_gather(holder, (ferry_interval){place, place + sizeof value}));
    FERRY_TRY(ferry_stream_copy(stream, &(ferry_transfer){.direction = FERRY_FROM_DEVICE,
                                                          .to = &value,
                                                          .from = (const void *)(place + holder->bias),
                                                          .bytes = sizeof value,
                                                          .rows = 1}));
    FERRY_TRY(ferry_stream_wait(stream));
    *out = value == ferry_host_pointer(place);
    return FERRY_OK;
}

static ferry_status attach_one(pointer_batch *batch, ferry_present *table, ferry_record *record, uint64_t serial)
{
    uintptr_t place = (uintptr_t)record->item.pointer;
    record->item.pointer = NULL;
    const ferry_mapping *holder = find_holder(table, place);
    if (!holder)
        return FERRY_OK;
    uintptr_t value = ferry_host_pointer(place);
    const ferry_mapping *target = ferry_present_find(table, record->begin, record->end);
    if (!target && value && !record->item.bytes)
        target = ferry_present_find_pointer(table, value);
    if (!target && value)
        return FERRY_OK;
    bool is_wanted = !ferry_record_has(record, FERRY_MAP_POINTER_ONLY) ||
                     !ferry_record_has(record, FERRY_MAP_IMPLICIT) || (target && holder->created_by == serial);
    if (!is_wanted && target && target->bias && ferry_record_has(record, FERRY_MAP_PRESENT))
        FERRY_TRY(holds_host_value(batch->stream, holder, place, serial, &is_wanted));
    if (!is_wanted)
        return FERRY_OK;
    if (holder->origin == FERRY_ORIGIN_SHARED && target && target->bias)
        return ferry_fail(
            FERRY_INVALID,
            "the pointer to '%s' lies in shared memory, so it cannot lead to a device's copy: share that data too",
            record->item.name);
    if (holder->origin == FERRY_ORIGIN_SHARED)
        return FERRY_OK;
    record->item.pointer = (const void *)place;
    return add_attachment(batch, holder, place, value + (target ? target->bias : 0), target ? target->device.begin : 0);
}

/* A device that works in this process could follow a host address, where a GPU would fault. */
static ferry_status set_trap(pointer_batch *batch, ferry_record *record, uint64_t serial)
{
    ferry_device *device = batch->stream->device;
    uintptr_t place = (uintptr_t)record->item.pointer;
    record->item.pointer = NULL;
    const ferry_mapping *holder = find_holder(&device->present, place);
    if (!holder || !holder->block || ferry_present_find_attachment(&device->present, place, place + 1))
        return FERRY_OK;
    /* A queue would remove the trap at an unknown time, perhaps after the program has attached the pointer. */
    if (!batch->stream->synchronous && holder->created_by != serial)
        return FERRY_OK;
    uintptr_t value = ferry_host_pointer(place);
    const ferry_mapping *target = ferry_present_find_pointer(&device->present, value);
    if (!value || (target && !target->bias) || ferry_address_is_on_device(device, value) ||
        ferry_pool_find(&device->pinned, value))
        return FERRY_OK;
    bool is_stray = false;
    FERRY_TRY(holds_host_value(batch->stream, holder, place, serial, &is_stray));
    if (!is_stray)
        return FERRY_OK;
    record->item.pointer = (const void *)place;
    return add_attachment(batch, holder, place, ferry_cpu_trap_address(record->item.name), 0);
}

/* The checker explains such an access itself. */
static bool sets_traps(const ferry_stream *stream)
{
    return stream->device->backend->runs_cpu_code && !ferry_checking && !ferry_uses_host_memory(stream->device);
}

/* The region cannot see the pointer's value, so attaching it in a new copy can only mend the program. */
static ferry_status attach_followed(pointer_batch *batch, ferry_record *record, uint64_t serial)
{
    ferry_present *table = &batch->stream->device->present;
    uintptr_t place = (uintptr_t)record->item.pointer;
    for (int hop = 0; hop < record->item.rank; hop++)
        place = find_holder(table, place) ? ferry_host_pointer(place) + (uintptr_t)record->item.strides[hop].bytes : 0;
    record->item.pointer = (const void *)place;
    const ferry_mapping *holder = find_holder(table, place);
    if (holder && holder->created_by == serial && !ferry_present_find_attachment(table, place, place + 1) &&
        ferry_present_find_pointee(table, ferry_host_pointer(place)))
        return attach_one(batch, table, record, serial);
    if (sets_traps(batch->stream))
        return set_trap(batch, record, serial);
    record->item.pointer = NULL;
    return FERRY_OK;
}

ferry_status ferry_attach(ferry_stream *stream, ferry_record *records, size_t count, uint64_t serial)
{
    pointer_batch batch;
    start_batch(&batch, stream);
    for (size_t i = 0; i < count; i++)
        if (!ferry_record_has(&records[i], FERRY_MAP_FOLLOWED))
            FERRY_TRY(attach_one(&batch, &stream->device->present, &records[i], serial));
    for (size_t i = 0; i < count; i++) {
        if (ferry_record_has(&records[i], FERRY_MAP_FOLLOWED))
            FERRY_TRY(attach_followed(&batch, &records[i], serial));
    }
    return flush_batch(&batch);
}

ferry_status ferry_attach_initial(ferry_stream *stream, uintptr_t place, const ferry_mapping *target, uintptr_t value)
{
    ferry_present *table = &stream->device->present;
    if (ferry_present_find_attachment(table, place, place + 1))
        return FERRY_OK;
    ferry_attachment *attachment = ferry_present_add_attachment(table, place);
    attachment->is_relocated = true;
    attachment->value = value + target->bias;
    attachment->target = target->device.begin;
    return ferry_upload(stream, place + find_holder(table, place)->bias, &attachment->value, sizeof attachment->value);
}

ferry_status ferry_attachments_shift(ferry_stream *stream, const ferry_block *block, uintptr_t distance)
{
    const ferry_present *table = &stream->device->present;
    pointer_batch batch;
    start_batch(&batch, stream);
    ferry_attachment *attachment = NULL;
    for (uintptr_t at = 0; (attachment = ferry_present_find_attachment(table, at, UINTPTR_MAX));
         at = attachment->place.end) {
        if (attachment->target - block->address >= block->bytes)
            continue;
        attachment->value += distance;
        attachment->target += distance;
        uintptr_t place = attachment->place.begin;
        FERRY_TRY(set_device_pointer(&batch, find_holder(table, place), place, attachment->value));
    }
    return flush_batch(&batch);
}

static ferry_status detach_one(pointer_batch *batch, ferry_present *table, const ferry_record *record)
{
    uintptr_t place = (uintptr_t)record->item.pointer;
    const ferry_mapping *holder = find_holder(table, place);
    ferry_attachment *attachment = holder ? ferry_present_find_attachment(table, place, place + 1) : NULL;
    if (!attachment || !attachment->count)
        return FERRY_OK;
    attachment->count = ferry_record_has(record, FERRY_MAP_DELETE) ? 0 : attachment->count - 1;
    if (attachment->count || attachment->is_relocated)
        return FERRY_OK;
    ferry_present_remove_attachment(table, attachment);
    return set_device_pointer(batch, holder, place, ferry_host_pointer(place));
}

ferry_status ferry_detach(ferry_stream *stream, const ferry_record *records, size_t count)
{
    pointer_batch batch;
    start_batch(&batch, stream);
    for (size_t i = 0; i < count; i++)
        FERRY_TRY(detach_one(&batch, &stream->device->present, &records[i]));
    return flush_batch(&batch);
}
