#include "data/allocate.h"

#include "check/checker.h"
#include "data/attach.h"
#include "data/replicas.h"
#include "data/spill.h"
#include "data/transfer.h"
#include "device/tools.h"

enum { LEAST_ALIGNMENT = 16, MOST_ALIGNMENT = 64 };

/* Records that will share a block, and the host range that the block must mirror. */
typedef struct group {
    const ferry_record *first, *stop;
    uintptr_t room_begin, room_end; /* of the records and the structs around them */
    uintptr_t alignment;
    bool has_only_results;
} group;

static bool needs_mapping(const ferry_present *table, const ferry_record *record)
{
    return !ferry_record_has(record, FERRY_MAP_PRESENT | FERRY_MAP_NO_CREATE) &&
           !ferry_present_find(table, record->begin, record->end);
}

static void widen(uintptr_t *begin, uintptr_t *end, uintptr_t other_begin, uintptr_t other_end)
{
    if (other_begin < *begin)
        *begin = other_begin;
    if (other_end > *end)
        *end = other_end;
}

/* The device's copy keeps whatever alignment the program may count on, and otherwise starts a block, where a GPU
 * reads it fastest. */
static void join(group *joined, const ferry_record *record)
{
    uintptr_t base = (uintptr_t)record->item.base;
    joined->has_only_results &= ferry_record_has(record, FERRY_MAP_RESULT);
    widen(&joined->room_begin, &joined->room_end, record->begin, record->end);
    widen(&joined->room_begin, &joined->room_end, record->begin, record->room_end);
    if (record->item.struct_bytes)
        widen(&joined->room_begin, &joined->room_end, base, base + record->item.struct_bytes);
    while (joined->alignment < MOST_ALIGNMENT && base % (2 * joined->alignment) == 0)
        joined->alignment *= 2;
}

/* The checker wants arrays that merely touch kept apart, so that it sees an overrun. Results stay apart from other
 * data, which must not follow them into pinned memory. */
static bool reaches(const group *joined, const ferry_record *record)
{
    bool may_mix = !ferry_checking && joined->has_only_results == ferry_record_has(record, FERRY_MAP_RESULT);
    return record->begin < joined->room_end ||
           (record->begin == joined->room_end && (may_mix || record->item.base == joined->first->item.base));
}

static group gather(const ferry_present *table, const ferry_record *first, const ferry_record *stop)
{
    group joined = {.first = first, .room_begin = UINTPTR_MAX, .alignment = LEAST_ALIGNMENT, .has_only_results = true};
    join(&joined, first);
    for (joined.stop = first + 1; joined.stop < stop && reaches(&joined, joined.stop); joined.stop++)
        if (needs_mapping(table, joined.stop))
            join(&joined, joined.stop);
    return joined;
}

/* A mapping on either side of the record whose block has room for it, as that of an earlier member has. */
static const ferry_mapping *find_roomy_neighbour(const ferry_present *table, const ferry_record *record)
{
    uintptr_t begin = record->begin;
    bool is_part = record->item.struct_bytes || ferry_record_has(record, FERRY_MAP_TOGETHER);
    ferry_range *sides[] = {ferry_range_map_at_or_before(&table->by_host, begin),
                            ferry_range_map_at_or_after(&table->by_host, begin)};
    for (int i = 0; i < 2; i++) {
        const ferry_mapping *mapping = FERRY_OWNER(sides[i], ferry_mapping, host);
        if (mapping && mapping->block && mapping->block->host_begin <= begin &&
            record->end <= mapping->block->host_end && (is_part || mapping->base.begin == (uintptr_t)record->item.base))
            return mapping;
    }
    return NULL;
}

static uintptr_t end_of_overlapping(const ferry_present *table, const ferry_record *first, const ferry_record *stop)
{
    uintptr_t end = first->end;
    for (const ferry_record *record = first + 1; record < stop && record->begin < end; record++)
        if (record->end > end && needs_mapping(table, record))
            end = record->end;
    return end;
}

/* Maps `first` together with the later records that overlap it. */
static void add_mapping(ferry_present *table, const ferry_record *first, const ferry_record *stop, ferry_block *block,
                        uintptr_t bias, uint64_t serial)
{
    uintptr_t base = (uintptr_t)first->item.base;
    uintptr_t end = end_of_overlapping(table, first, stop);
    ferry_present_add(table, base, first->begin, end, bias, ferry_block_retain(block))->created_by = serial;
    ferry_tools_tell_data(acc_ev_create, block->pool->device, first->item.name, end - first->begin, first->begin,
                          first->begin + bias);
}

/* A reduction's result goes where both the kernel and the host reach it, so that neither way needs the driver's copy.
 */
static bool belongs_in_pinned_memory(const group *joined, const ferry_stream *user)
{
    const ferry_backend *backend = user ? user->device->backend : NULL;
    return joined->has_only_results && user && user->synchronous && backend->reaches_pinned_memory &&
           !backend->runs_cpu_code;
}

/* `spiller` is the operation that may spill data to make room, or 0. */
static ferry_status allocate_room(ferry_device *device, const group *joined, const char *name, const ferry_stream *user,
                                  uint64_t spiller, ferry_block **block, uintptr_t *bias)
{
    uintptr_t origin = joined->room_begin / joined->alignment * joined->alignment;
    size_t bytes = joined->room_end - origin;
    ferry_status status = belongs_in_pinned_memory(joined, user)
                              ? ferry_pool_allocate(&device->pinned, bytes, NULL, block)
                              : ferry_pool_allocate(&device->memory, bytes, user, block);
    if (status == FERRY_NO_MEMORY && spiller)
        status = ferry_spill_allocate(device, bytes, spiller, block);
    if (status != FERRY_OK) {
        ferry_fail(status, "cannot map '%s': %s", name, ferry_failure());
        return status;
    }
    (*block)->host_begin = joined->room_begin;
    (*block)->host_end = joined->room_end;
    *bias = (*block)->address - origin;
    return FERRY_OK;
}

static ferry_status place_group(ferry_device *device, const group *joined, uint64_t serial, const ferry_stream *user)
{
    ferry_block *block = NULL;
    uintptr_t bias = 0;
    FERRY_TRY(allocate_room(device, joined, joined->first->item.name, user, serial, &block, &bias));
    for (const ferry_record *record = joined->first; record < joined->stop; record++)
        if (needs_mapping(&device->present, record))
            add_mapping(&device->present, record, joined->stop, block, bias, serial);
    ferry_spill_adopt(device, ferry_present_find(&device->present, joined->first->begin, joined->first->end),
                      joined->first->item.name);
    ferry_block_release(block);
    return FERRY_OK;
}

static void plan_room_for_sections(const ferry_present *table, ferry_record *records, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        const ferry_record *record = &records[i];
        ferry_record *earlier = ferry_record_earlier_part(records, record);
        uintptr_t end = earlier && needs_mapping(table, record) ? record->end : 0;
        if (earlier)
            earlier->room_end = end > record->room_end ? end : record->room_end;
    }
}

ferry_status ferry_mappings_allocate(ferry_device *device, ferry_record *records, size_t count, uint64_t serial,
                                     const ferry_stream *user)
{
    ferry_present *table = &device->present;
    const ferry_record *stop = records + count;
    for (const ferry_record *record = records; record < stop; record++) {
        if (!needs_mapping(table, record))
            continue;
        const ferry_mapping *sibling = find_roomy_neighbour(table, record);
        if (sibling && end_of_overlapping(table, record, stop) <= sibling->block->host_end)
            add_mapping(table, record, stop, sibling->block, sibling->bias, serial);
    }
    plan_room_for_sections(table, records, count);
    for (const ferry_record *record = records; record < stop; record++) {
        if (!needs_mapping(table, record))
            continue;
        group joined = gather(table, record, stop);
        FERRY_TRY(place_group(device, &joined, serial, user));
        record = joined.stop - 1;
    }
    return FERRY_OK;
}

/* ---- Joining ---- */

bool ferry_block_can_move(const ferry_present *table, const ferry_block *block)
{
    if (!block || block->is_pinned || !block->host_end)
        return false;
    FERRY_EACH_MAPPING(mapping, table, block->host_begin, block->host_end)
        if (mapping->block == block && mapping->origin != FERRY_ORIGIN_CLAUSE)
            return false;
    return true;
}

static ferry_status move_block(ferry_stream *stream, const ferry_mapping *member, ferry_block *to, uintptr_t bias,
                               uint64_t serial)
{
    ferry_present *table = &stream->device->present;
    uintptr_t old_bias = member->bias;
    if (member->block->replicas) {
        FERRY_TRY(ferry_replicas_recall(member->block->replicas));
        ferry_replicas_destroy(member->block->replicas);
    }
    ferry_block *from = ferry_block_retain(member->block);
    ferry_status status = FERRY_OK;
    FERRY_EACH_MAPPING(mapping, table, from->host_begin, from->host_end) {
        if (mapping->block != from)
            continue;
        ferry_present_rebase(table, mapping, bias, ferry_block_retain(to));
        if (status != FERRY_OK || mapping->created_by == serial)
            continue;
        status = ferry_copy(stream, FERRY_WITHIN_DEVICE, mapping->device.begin, mapping->host.begin + old_bias,
                            mapping->host.end - mapping->host.begin);
        if (ferry_checking)
            ferry_checker_moved(mapping);
    }
    if (status == FERRY_OK)
        status = ferry_attachments_shift(stream, from, bias - old_bias);
    ferry_block_release(from);
    return status;
}

ferry_status ferry_mappings_join(ferry_stream *stream, const ferry_mapping *first, const ferry_mapping *second,
                                 uint64_t serial, const char *name)
{
    ferry_device *device = stream->device;
    if (first->bias == second->bias)
        return FERRY_OK;
    FERRY_TRY(ferry_spill_restore(first));
    FERRY_TRY(ferry_spill_restore(second));
    if (!ferry_block_can_move(&device->present, first->block) || !ferry_block_can_move(&device->present, second->block))
        return ferry_fail(FERRY_PARTIAL,
                          "'%s' needs parts of one array or struct that were mapped apart, and the program has their "
                          "device addresses: map them with one directive",
                          name);
    group both = {
        .room_begin = first->block->host_begin, .room_end = first->block->host_end, .alignment = MOST_ALIGNMENT};
    widen(&both.room_begin, &both.room_end, second->block->host_begin, second->block->host_end);
    ferry_block *block = NULL;
    uintptr_t bias = 0;
    FERRY_TRY(ferry_streams_wait(device));
    FERRY_TRY(allocate_room(device, &both, name, NULL, 0, &block, &bias));
    ferry_status status = move_block(stream, first, block, bias, serial);
    if (status == FERRY_OK)
        status = move_block(stream, second, block, bias, serial);
    ferry_block_release(block);
    return status == FERRY_OK ? ferry_stream_wait(stream) : status;
}
