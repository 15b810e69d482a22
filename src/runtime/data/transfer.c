#include "data/transfer.h"

#include "base/pages.h"
#include "data/replicas.h"
#include "device/tools.h"

#include <stdlib.h>
#include <string.h>

static ferry_status copy_counted(ferry_stream *stream, const ferry_transfer *transfer, ferry_event kind,
                                 const char *name)
{
    size_t bytes = ferry_transfer_bytes(transfer);
    if (!bytes)
        return FERRY_OK;
    bool is_upload = kind != FERRY_EVENT_BYTES_FROM;
    ferry_tool_event event = {.stream = stream,
                              .info.data_event = {.var_name = name,
                                                  .bytes = bytes,
                                                  .host_ptr = is_upload ? transfer->from : transfer->to,
                                                  .device_ptr = is_upload ? transfer->to : transfer->from}};
    ferry_tools_tell(is_upload ? acc_ev_enqueue_upload_start : acc_ev_enqueue_download_start, &event);
    ferry_span span = ferry_span_start(stream);
    ferry_status status = ferry_stream_copy(stream, transfer);
    FERRY_FINISH(&span, .kind = kind, .name = name, .bytes = status == FERRY_OK ? bytes : 0);
    ferry_tools_tell(is_upload ? acc_ev_enqueue_upload_end : acc_ev_enqueue_download_end, &event);
    return status;
}

static ferry_status copy_rows(ferry_stream *stream, const ferry_transfer *transfer, const char *name)
{
    if (transfer->direction == FERRY_WITHIN_DEVICE)
        return ferry_transfer_bytes(transfer) ? ferry_stream_copy(stream, transfer) : FERRY_OK;
    bool to_device = transfer->direction == FERRY_TO_DEVICE;
    return copy_counted(stream, transfer, to_device ? FERRY_EVENT_BYTES_TO : FERRY_EVENT_BYTES_FROM, name);
}

ferry_status ferry_copy_rows(ferry_stream *stream, const ferry_transfer *transfer)
{
    return copy_rows(stream, transfer, NULL);
}

static ferry_transfer one_row(ferry_direction direction, uintptr_t to, uintptr_t from, size_t bytes)
{
    return (ferry_transfer){.direction = direction, .to = (void *)to, .from = (void *)from, .bytes = bytes, .rows = 1};
}

ferry_status ferry_copy_named(ferry_stream *stream, ferry_direction direction, uintptr_t to, uintptr_t from,
                              size_t bytes, const char *name)
{
    ferry_transfer transfer = one_row(direction, to, from, bytes);
    return copy_rows(stream, &transfer, name);
}

ferry_status ferry_copy(ferry_stream *stream, ferry_direction direction, uintptr_t to, uintptr_t from, size_t bytes)
{
    return ferry_copy_named(stream, direction, to, from, bytes, NULL);
}

bool ferry_devices_connect(ferry_device *device, ferry_device *peer)
{
    const ferry_backend *backend = device->backend;
    return backend == peer->backend && backend->connect && backend->connect(device->driver, peer->driver) == FERRY_OK;
}

ferry_status ferry_copy_from_peer(ferry_stream *stream, ferry_transfer transfer, const char *name)
{
    transfer.direction = FERRY_WITHIN_DEVICE;
    return copy_counted(stream, &transfer, FERRY_EVENT_BYTES_PEER, name);
}

static ferry_status download(uintptr_t to, ferry_device *source, uintptr_t from, size_t bytes, const char *name)
{
    if (source->is_host) {
        memcpy((void *)to, (void *)from, bytes);
        return FERRY_OK;
    }
    ferry_stream *stream = ferry_stream_of(source, FERRY_QUEUE_SYNC);
    FERRY_TRY(ferry_copy_named(stream, FERRY_FROM_DEVICE, to, from, bytes, name));
    return ferry_stream_wait(stream);
}

ferry_status ferry_copy_between(ferry_stream *stream, uintptr_t to, ferry_device *source, uintptr_t from, size_t bytes,
                                const char *name)
{
    if (!stream)
        return download(to, source, from, bytes, name);
    if (source->is_host)
        return ferry_copy_named(stream, FERRY_TO_DEVICE, to, from, bytes, name);
    if (ferry_devices_connect(stream->device, source))
        return ferry_copy_from_peer(stream, one_row(FERRY_WITHIN_DEVICE, to, from, bytes), name);
    void *stopover = ferry_new(bytes);
    ferry_status status = download((uintptr_t)stopover, source, from, bytes, name);
    if (status == FERRY_OK)
        status = ferry_copy_named(stream, FERRY_TO_DEVICE, to, (uintptr_t)stopover, bytes, name);
    if (status == FERRY_OK)
        status = ferry_stream_wait(stream);
    free(stopover);
    return status;
}

ferry_status ferry_upload(ferry_stream *stream, uintptr_t to, const void *data, size_t bytes)
{
    ferry_block *staging = NULL;
    FERRY_TRY(ferry_pool_allocate(&stream->device->pinned, bytes, NULL, &staging));
    ferry_transfer transfer = {.direction = FERRY_TO_DEVICE,
                               .to = (void *)to,
                               .from = memcpy((void *)staging->address, data, bytes),
                               .bytes = bytes,
                               .rows = 1};
    ferry_status status = ferry_stream_copy(stream, &transfer);
    ferry_block_release(staging);
    return status;
}

static ferry_status copy_mapped(const ferry_copier *copier, uintptr_t host, uintptr_t bias, size_t bytes,
                                ferry_stride rows, const char *name)
{
    bool to_device = copier->direction == FERRY_TO_DEVICE;
    ferry_transfer transfer = {.direction = copier->direction,
                               .to = (void *)(to_device ? host + bias : host),
                               .from = (void *)(to_device ? host : host + bias),
                               .bytes = bytes,
                               .rows = rows.count,
                               .to_pitch = (size_t)rows.bytes,
                               .from_pitch = (size_t)rows.bytes};
    return copy_rows(copier->stream, &transfer, name);
}

/* What the home has goes in the order of its queue, where a kernel may still be writing it. */
static ferry_status copy_out_replicated(const ferry_copier *copier, const ferry_replicas *replicas, ferry_interval run)
{
    const ferry_replica *own = &replicas->on[ferry_device_index(replicas->home)];
    FERRY_EACH_INTERVAL(valid, &own->valid) {
        ferry_interval part = ferry_interval_common(*valid, run);
        FERRY_TRY(ferry_copy_named(copier->stream, FERRY_FROM_DEVICE, part.begin, part.begin + own->bias,
                                   ferry_interval_bytes(part), copier->name));
    }
    ferry_intervals elsewhere = {0};
    ferry_intervals_add(&elsewhere, run);
    ferry_intervals_remove_all(&elsewhere, &own->valid);
    return ferry_replicas_read(replicas->on, copier->name, NULL, 0, &elsewhere);
}

/* For a mapping in pinned memory, on a synchronous stream. It is filled when it is new, before any kernel has it. */
static ferry_status copy_by_host(const ferry_copier *copier, ferry_interval run, uintptr_t bias)
{
    bool to_device = copier->direction == FERRY_TO_DEVICE;
    void *original = (void *)run.begin, *copy = (void *)(run.begin + bias);
    if (!to_device)
        FERRY_TRY(ferry_stream_wait(copier->stream));
    memcpy(to_device ? copy : original, to_device ? original : copy, ferry_interval_bytes(run));
    FERRY_FINISH(NULL, .kind = to_device ? FERRY_EVENT_BYTES_TO : FERRY_EVENT_BYTES_FROM,
                 .device = copier->stream->device, .name = copier->name, .bytes = ferry_interval_bytes(run));
    return FERRY_OK;
}

ferry_status ferry_copier_flush(ferry_copier *copier)
{
    const ferry_mapping *mapping = copier->mapping;
    if (!mapping)
        return FERRY_OK;
    copier->mapping = NULL;
    ferry_interval run = {copier->begin, copier->end};
    if (copier->direction == FERRY_TO_DEVICE)
        ferry_replicas_overwrite(mapping, run);
    else if (ferry_mapping_replicas(mapping))
        return copy_out_replicated(copier, mapping->block->replicas, run);
    if (ferry_mapping_is_spilled(mapping)) {
        FERRY_TRY(ferry_stream_wait(copier->stream));
        memcpy((void *)(run.begin + mapping->bias), (void *)run.begin, ferry_interval_bytes(run));
        return FERRY_OK;
    }
    if (mapping->block && mapping->block->pool->kind == FERRY_MEMORY_PINNED && copier->stream->synchronous)
        return copy_by_host(copier, run, mapping->bias);
    return copy_mapped(copier, run.begin, mapping->bias, run.end - run.begin, (ferry_stride){.count = 1}, copier->name);
}

static ferry_status add_run(ferry_copier *copier, const ferry_mapping *mapping, uintptr_t begin, uintptr_t end)
{
    if (begin >= end)
        return FERRY_OK;
    const ferry_mapping *pending = copier->mapping;
    bool same_memory = pending && (pending == mapping || (mapping->block && pending->block == mapping->block));
    bool is_reported_apart = ferry_events_wanted && begin == copier->end && copier->name != copier->next_name;
    if (same_memory && !is_reported_apart && begin >= copier->begin && begin <= copier->end) {
        if (end > copier->end)
            copier->end = end;
        return FERRY_OK;
    }
    FERRY_TRY(ferry_copier_flush(copier));
    copier->mapping = mapping;
    copier->name = copier->next_name;
    copier->begin = begin;
    copier->end = end;
    return FERRY_OK;
}

static ferry_status add_around_attachments(ferry_copier *copier, const ferry_mapping *mapping, uintptr_t begin,
                                           uintptr_t end)
{
    begin = begin > mapping->host.begin ? begin : mapping->host.begin;
    end = end < mapping->host.end ? end : mapping->host.end;
    const ferry_attachment *attachment = NULL;
    for (uintptr_t at = begin; (attachment = ferry_present_find_attachment(&copier->stream->device->present, at, end));
         at = attachment->place.end) {
        if (!attachment->count)
            continue;
        FERRY_TRY(add_run(copier, mapping, begin, attachment->place.begin));
        begin = attachment->place.end;
    }
    return add_run(copier, mapping, begin, end);
}

static bool is_one_pitched_copy(const ferry_copier *copier, const ferry_mapping *mapping, uintptr_t begin, size_t bytes,
                                ferry_stride rows)
{
    uintptr_t end = begin + (rows.count - 1) * (uintptr_t)rows.bytes + bytes;
    return rows.bytes > (long)bytes && begin >= mapping->host.begin && end <= mapping->host.end &&
           !ferry_mapping_replicas(mapping) &&
           !ferry_present_find_attachment(&copier->stream->device->present, begin, end);
}

static ferry_status add_strided(ferry_copier *copier, const ferry_mapping *mapping, const ferry_item *item,
                                uintptr_t begin, int dimension)
{
    if (dimension == item->rank)
        return add_around_attachments(copier, mapping, begin, begin + item->bytes);
    ferry_stride stride = item->strides[dimension];
    bool innermost = dimension + 1 == item->rank;
    if (innermost && stride.bytes == (long)item->bytes)
        return add_around_attachments(copier, mapping, begin, begin + stride.count * item->bytes);
    if (innermost && is_one_pitched_copy(copier, mapping, begin, item->bytes, stride))
        return copy_mapped(copier, begin, mapping->bias, item->bytes, stride, item->name);
    for (size_t i = 0; i < stride.count; i++)
        FERRY_TRY(add_strided(copier, mapping, item, begin + i * (uintptr_t)stride.bytes, dimension + 1));
    return FERRY_OK;
}

/* A section that is far too long would crash its copy. Beside a large copy, asking the system costs little. */
static ferry_status check_host_memory(const ferry_record *record)
{
    enum { LEAST_CHECKED = 64 << 10 };
    if (record->item.rank || record->end - record->begin < LEAST_CHECKED || ferry_has_pages(record->begin, record->end))
        return FERRY_OK;
    return ferry_fail(FERRY_INVALID, "'%s' has %zu bytes, and the host has not allocated them all: check its length",
                      record->item.name, (size_t)(record->end - record->begin));
}

ferry_status ferry_copier_add(ferry_copier *copier, const ferry_record *record, const ferry_mapping *mapping)
{
    if (mapping->origin == FERRY_ORIGIN_SHARED ||
        (copier->direction == FERRY_FROM_DEVICE && ferry_record_has(record, FERRY_MAP_READ_ONLY)))
        return FERRY_OK;
    FERRY_TRY(check_host_memory(record));
    copier->next_name = record->item.name;
    return add_strided(copier, mapping, &record->item, (uintptr_t)record->item.begin, 0);
}
