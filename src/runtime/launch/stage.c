#include "launch/stage.h"

#include "base/entry.h"
#include "data/transfer.h"
#include "device/segments.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

typedef struct ferry_staged {
    ferry_range device, copy;
    ferry_block *block; /* held; or null */
    void *storage;
    char *original; /* the copy as the kernel got it */
    bool is_mapped;
} ferry_staged;

static size_t size_of(const ferry_staged *part)
{
    return part->device.end - part->device.begin;
}

static ferry_status fetch_part(ferry_stage *stage, uintptr_t begin, uintptr_t end, ferry_staged **out)
{
    ferry_staged *part = ferry_new(sizeof *part);
    part->storage = ferry_new(end - begin + ALIGNMENT);
    uintptr_t copy = (uintptr_t)part->storage + (begin - (uintptr_t)part->storage) % ALIGNMENT;
    part->device = (ferry_range){.begin = begin, .end = end};
    part->copy = (ferry_range){.begin = copy, .end = copy + size_of(part)};
    ferry_range_map_insert(&stage->by_device, &part->device);
    ferry_range_map_insert(&stage->by_copy, &part->copy);
    stage->parts = ferry_grow(stage->parts, stage->count, sizeof(ferry_staged *));
    *out = stage->parts[stage->count++] = part;
    FERRY_TRY(ferry_copy(stage->stream, FERRY_FROM_DEVICE, copy, begin, size_of(part)));
    return ferry_stream_wait(stage->stream);
}

ferry_status ferry_stage_add(ferry_stage *stage, uintptr_t anchor, uintptr_t *value)
{
    ferry_device *device = stage->stream->device;
    ferry_staged *part =
        FERRY_OWNER(ferry_range_map_overlap(&stage->by_device, anchor, anchor + 1), ferry_staged, device);
    if (!part) {
        ferry_block *block = ferry_pool_find(&device->memory, anchor);
        const ferry_mapping *mapping = ferry_present_find_on_device(&device->present, anchor, anchor + 1);
        if (!block && !mapping)
            return ferry_fail(FERRY_ABSENT, "it uses device memory that Ferry did not allocate");
        const ferry_range *range = block ? &block->range : &mapping->device;
        FERRY_TRY(fetch_part(stage, range->begin, range->end, &part));
        part->block = block ? ferry_block_retain(block) : NULL;
        part->is_mapped = mapping != NULL;
    }
    *value += part->copy.begin - part->device.begin;
    return FERRY_OK;
}

/* `place` is where the copy has the attached pointer. */
typedef ferry_status attachment_visitor(ferry_stage *stage, const ferry_staged *part,
                                        const ferry_attachment *attachment, void *place);

static ferry_status visit_attachments(ferry_stage *stage, const ferry_staged *part, attachment_visitor *visit)
{
    const ferry_present *table = &stage->stream->device->present;
    const ferry_mapping *mapping = NULL;
    for (uintptr_t at = part->device.begin; (mapping = ferry_present_find_on_device(table, at, part->device.end));
         at = mapping->device.end) {
        const ferry_attachment *attachment = NULL;
        for (uintptr_t host = mapping->host.begin;
             (attachment = ferry_present_find_attachment(table, host, mapping->host.end));
             host = attachment->place.end) {
            uintptr_t place = attachment->place.begin + mapping->bias - part->device.begin + part->copy.begin;
            FERRY_TRY(visit(stage, part, attachment, (void *)place));
        }
    }
    return FERRY_OK;
}

/* A pointer that is still attached to data that has left the device leads nowhere, and stays as it is. */
static ferry_status point_at_copy(ferry_stage *stage, const ferry_staged *part, const ferry_attachment *attachment,
                                  void *place)
{
    (void)part;
    uintptr_t value = 0;
    memcpy(&value, place, sizeof value);
    if (value != attachment->value && attachment->count)
        return ferry_fail(FERRY_ABSENT, "a kernel has changed an attached pointer in its data");
    uintptr_t target = value == attachment->value ? attachment->target : value;
    if (ferry_shared_holds((void *)target) ||
        !ferry_present_find_on_device(&stage->stream->device->present, target, target + 1))
        return FERRY_OK;
    FERRY_TRY(ferry_stage_add(stage, target, &value));
    memcpy(place, &value, sizeof value);
    return FERRY_OK;
}

ferry_status ferry_stage_follow_attached(ferry_stage *stage)
{
    for (size_t i = 0; i < stage->count; i++) {
        ferry_staged *part = stage->parts[i];
        FERRY_TRY(visit_attachments(stage, part, point_at_copy));
        part->original = ferry_duplicate((void *)part->copy.begin, size_of(part));
    }
    return FERRY_OK;
}

/* The value itself, unless it is an address in a copy. */
static uintptr_t device_address(const ferry_stage *stage, uintptr_t value)
{
    const ferry_staged *part =
        FERRY_OWNER(ferry_range_map_overlap(&stage->by_copy, value - 1, value + 1), ferry_staged, copy);
    return part ? value - part->copy.begin + part->device.begin : value;
}

static ferry_status point_at_device(ferry_stage *stage, const ferry_staged *part, const ferry_attachment *attachment,
                                    void *place)
{
    char *original = part->original + ((uintptr_t)place - part->copy.begin);
    uintptr_t value = attachment->value;
    if (!attachment->count) { /* a relocated pointer, which the program may move */
        value = device_address(stage, ferry_host_pointer((uintptr_t)original));
        memcpy(original, &value, sizeof value);
        value = device_address(stage, ferry_host_pointer((uintptr_t)place));
        memcpy(place, &value, sizeof value);
    } else if (memcmp(place, original, sizeof value) == 0) {
        memcpy(place, &value, sizeof value);
        memcpy(original, &value, sizeof value);
    }
    return FERRY_OK;
}

static bool has_new_address_of_copy(const ferry_stage *stage, const ferry_staged *part)
{
    uintptr_t word = 0;
    for (size_t at = -part->copy.begin % sizeof word; at + sizeof word <= size_of(part); at += sizeof word) {
        memcpy(&word, (void *)(part->copy.begin + at), sizeof word);
        if (memcmp(&word, part->original + at, sizeof word) != 0 &&
            ferry_range_map_overlap(&stage->by_copy, word - 1, word + 1))
            return true;
    }
    return false;
}

/* Other threads may have changed other bytes meanwhile. */
static ferry_status send_changes(ferry_stage *stage, const ferry_staged *part)
{
    ferry_device *device = stage->stream->device;
    if (part->is_mapped && !ferry_present_find_on_device(&device->present, part->device.begin, part->device.end))
        return ferry_fail(FERRY_ABSENT, "another thread has removed or moved its data");
    const char *changed = (const char *)part->copy.begin;
    size_t begin = 0, end = size_of(part);
    while (changed[begin] == part->original[begin])
        begin++;
    while (changed[end - 1] == part->original[end - 1])
        end--;
    FERRY_TRY(ferry_streams_wait(device));
    char *now = ferry_new(end - begin);
    ferry_status status =
        ferry_copy(stage->stream, FERRY_FROM_DEVICE, (uintptr_t)now, part->device.begin + begin, end - begin);
    if (status == FERRY_OK)
        status = ferry_stream_wait(stage->stream);
    for (size_t at = begin; at < end; at++)
        if (changed[at] != part->original[at])
            now[at - begin] = changed[at];
    if (status == FERRY_OK)
        status = ferry_copy(stage->stream, FERRY_TO_DEVICE, part->device.begin + begin, (uintptr_t)now, end - begin);
    if (status == FERRY_OK)
        status = ferry_stream_wait(stage->stream);
    free(now);
    return status;
}

ferry_status ferry_stage_write_back(ferry_stage *stage)
{
    for (size_t i = 0; i < stage->count; i++) {
        const ferry_staged *part = stage->parts[i];
        FERRY_TRY(visit_attachments(stage, part, point_at_device));
        if (memcmp((void *)part->copy.begin, part->original, size_of(part)) == 0)
            continue;
        if (has_new_address_of_copy(stage, part))
            return ferry_fail(FERRY_INVALID, "it stores a pointer in the device's data");
        FERRY_TRY(send_changes(stage, part));
    }
    return FERRY_OK;
}

void ferry_stage_destroy(ferry_stage *stage)
{
    for (size_t i = 0; i < stage->count; i++) {
        ferry_block_release(stage->parts[i]->block);
        free(stage->parts[i]->original);
        free(stage->parts[i]->storage);
        free(stage->parts[i]);
    }
    free(stage->parts);
}
