#include "data/place.h"

#include "check/checker.h"

enum { LEAST_ALIGNMENT = 16, MOST_ALIGNMENT = 64 };

/* Records that will share a block, and the host range that the block must mirror. */
typedef struct group {
    const ferry_record *first, *stop;
    uintptr_t room_begin, room_end; /* of the records and the structs around them */
    uintptr_t alignment;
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
    widen(&joined->room_begin, &joined->room_end, record->begin, record->end);
    if (record->item.struct_bytes)
        widen(&joined->room_begin, &joined->room_end, base, base + record->item.struct_bytes);
    while (joined->alignment < MOST_ALIGNMENT && base % (2 * joined->alignment) == 0)
        joined->alignment *= 2;
}

/* The checker wants arrays that merely touch kept apart, so that it sees an overrun. */
static bool reaches(const group *joined, const ferry_record *record)
{
    return record->begin < joined->room_end ||
           (record->begin == joined->room_end && (!ferry_checking || record->item.base == joined->first->item.base));
}

static group gather(const ferry_present *table, const ferry_record *first, const ferry_record *stop)
{
    group joined = {.first = first, .room_begin = UINTPTR_MAX, .alignment = LEAST_ALIGNMENT};
    join(&joined, first);
    for (joined.stop = first + 1; joined.stop < stop && reaches(&joined, joined.stop); joined.stop++)
        if (needs_mapping(table, joined.stop))
            join(&joined, joined.stop);
    return joined;
}

/* A mapping on either side of [begin, end) whose block has room for it, as that of an earlier member has. */
static const ferry_mapping *find_roomy_neighbour(const ferry_present *table, uintptr_t begin, uintptr_t end)
{
    ferry_range *sides[] = {ferry_ranges_at_or_before(&table->by_host, begin),
                            ferry_ranges_at_or_after(&table->by_host, begin)};
    for (int i = 0; i < 2; i++) {
        const ferry_mapping *mapping = FERRY_OWNER(sides[i], ferry_mapping, host);
        if (mapping && mapping->block && mapping->block->host_begin <= begin && end <= mapping->block->host_end)
            return mapping;
    }
    return NULL;
}

/* Maps `first` together with the later records that overlap it. */
static void add_mapping(ferry_present *table, const ferry_record *first, const ferry_record *stop, ferry_block *block,
                        uintptr_t bias, uint64_t serial)
{
    uintptr_t end = first->end;
    for (const ferry_record *record = first + 1; record < stop && record->begin < end; record++)
        if (record->end > end && needs_mapping(table, record))
            end = record->end;
    uintptr_t base = (uintptr_t)first->item.base;
    ferry_present_add(table, base, first->begin, end, bias, ferry_block_retain(block))->created_by = serial;
}

static ferry_status allocate_room(ferry_device *device, const group *joined, const ferry_stream *user,
                                  ferry_block **block, uintptr_t *bias)
{
    uintptr_t origin = joined->room_begin / joined->alignment * joined->alignment;
    ferry_status status = ferry_pool_allocate(&device->memory, joined->room_end - origin, user, block);
    if (status != FERRY_OK) {
        ferry_fail(status, "cannot map '%s': %s", joined->first->item.name, ferry_failure());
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
    FERRY_TRY(allocate_room(device, joined, user, &block, &bias));
    for (const ferry_record *record = joined->first; record < joined->stop; record++)
        if (needs_mapping(&device->present, record))
            add_mapping(&device->present, record, joined->stop, block, bias, serial);
    ferry_block_release(block);
    return FERRY_OK;
}

ferry_status ferry_place(ferry_device *device, const ferry_record *records, size_t count, uint64_t serial,
                         const ferry_stream *user)
{
    ferry_present *table = &device->present;
    const ferry_record *stop = records + count;
    for (const ferry_record *record = records; record < stop; record++) {
        if (!record->item.struct_bytes || !needs_mapping(table, record))
            continue;
        const ferry_mapping *sibling = find_roomy_neighbour(table, record->begin, record->end);
        if (sibling)
            add_mapping(table, record, record + 1, sibling->block, sibling->bias, serial);
    }
    for (const ferry_record *record = records; record < stop; record++) {
        if (!needs_mapping(table, record))
            continue;
        group joined = gather(table, record, stop);
        FERRY_TRY(place_group(device, &joined, serial, user));
        record = joined.stop - 1;
    }
    return FERRY_OK;
}
