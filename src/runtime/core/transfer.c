#include "core/transfer.h"

#include <string.h>

ferry_status ferry_copy_rows(ferry_stream *stream, const ferry_transfer *transfer)
{
    size_t bytes = transfer->bytes * transfer->rows;
    if (!bytes)
        return FERRY_OK;
    if (transfer->direction != FERRY_WITHIN_DEVICE)
        ferry_emit(stream->device,
                   transfer->direction == FERRY_TO_DEVICE ? FERRY_EVENT_BYTES_TO : FERRY_EVENT_BYTES_FROM, bytes);
    return ferry_stream_copy(stream, transfer);
}

ferry_status ferry_copy(ferry_stream *stream, ferry_direction direction, uintptr_t to, uintptr_t from, size_t bytes)
{
    ferry_transfer transfer = {
        .direction = direction, .to = (void *)to, .from = (void *)from, .bytes = bytes, .rows = 1};
    return ferry_copy_rows(stream, &transfer);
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
                                ferry_stride rows)
{
    bool to_device = copier->direction == FERRY_TO_DEVICE;
    ferry_transfer transfer = {.direction = copier->direction,
                               .to = (void *)(to_device ? host + bias : host),
                               .from = (void *)(to_device ? host : host + bias),
                               .bytes = bytes,
                               .rows = rows.count,
                               .to_pitch = (size_t)rows.bytes,
                               .from_pitch = (size_t)rows.bytes};
    return ferry_copy_rows(copier->stream, &transfer);
}

ferry_status ferry_copier_flush(ferry_copier *copier)
{
    const ferry_mapping *mapping = copier->mapping;
    if (!mapping)
        return FERRY_OK;
    copier->mapping = NULL;
    return copy_mapped(copier, copier->begin, mapping->bias, copier->end - copier->begin, (ferry_stride){.count = 1});
}

static ferry_status add_run(ferry_copier *copier, const ferry_mapping *mapping, uintptr_t begin, uintptr_t end)
{
    if (begin >= end)
        return FERRY_OK;
    const ferry_mapping *pending = copier->mapping;
    bool same_memory = pending && (pending == mapping || (mapping->block && pending->block == mapping->block));
    if (same_memory && begin >= copier->begin && begin <= copier->end) {
        if (end > copier->end)
            copier->end = end;
        return FERRY_OK;
    }
    FERRY_TRY(ferry_copier_flush(copier));
    copier->mapping = mapping;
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
    while ((attachment = ferry_present_find_attachment(&copier->stream->device->present, begin, end))) {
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
        return copy_mapped(copier, begin, mapping->bias, item->bytes, stride);
    for (size_t i = 0; i < stride.count; i++)
        FERRY_TRY(add_strided(copier, mapping, item, begin + i * (uintptr_t)stride.bytes, dimension + 1));
    return FERRY_OK;
}

ferry_status ferry_copier_add(ferry_copier *copier, const ferry_record *record, const ferry_mapping *mapping)
{
    if (copier->direction == FERRY_FROM_DEVICE && ferry_record_has(record, FERRY_MAP_READ_ONLY))
        return FERRY_OK;
    return add_strided(copier, mapping, &record->item, (uintptr_t)record->item.begin, 0);
}
