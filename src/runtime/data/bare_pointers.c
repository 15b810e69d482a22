#include "data/bare_pointers.h"

static void add_mapping(const ferry_present *table, ferry_items *items, ferry_item item, const ferry_mapping *mapping)
{
    item.begin = (const void *)mapping->host.begin;
    item.bytes = mapping->host.end - mapping->host.begin;
    ferry_items_add(items, &item);
    const ferry_attachment *row = NULL;
    for (uintptr_t at = mapping->host.begin;
         mapping->is_row_table && (row = ferry_present_find_attachment(table, at, mapping->host.end));
         at = row->place.end) {
        /* The host may have freed its table, so the attachment tells where the row is. */
        const ferry_mapping *data = ferry_present_find_on_device(table, row->target, row->target + 1);
        item.pointer = (const void *)row->place.begin;
        item.base = data ? (const void *)(row->value - data->bias) : NULL;
        if (data && data != mapping)
            add_mapping(table, items, item, data);
    }
}

/* Adds each mapping that is indexed from `item.base`, or else the one that holds it. */
static void add_pointee(const ferry_present *table, ferry_items *items, ferry_item item)
{
    uintptr_t pointer = (uintptr_t)item.base;
    const ferry_mapping *own = ferry_present_find_pointee(table, pointer);
    add_mapping(table, items, item, own);
    const ferry_mapping *section = NULL;
    while ((section = ferry_present_next_section(table, pointer, section)))
        if (section != own)
            add_mapping(table, items, item, section);
}

static bool exits_itself(ferry_mapping *holder, const ferry_record *record, bool has_data)
{
    if (holder && holder->pointer_entries) {
        holder->pointer_entries = ferry_record_has(record, FERRY_MAP_DELETE) ? 0 : holder->pointer_entries - 1;
        return true;
    }
    return holder && !has_data && holder->host.begin == record->begin && holder->host.end == record->end;
}

static bool updates_itself(const ferry_present *table, const ferry_mapping *holder, const ferry_record *record,
                           bool has_data)
{
    const ferry_attachment *attachment = ferry_present_find_attachment(table, record->begin, record->end);
    return !has_data || (holder && (holder->pointer_entries || !attachment || !attachment->count));
}

static ferry_status resolve(ferry_present *table, ferry_items *items, ferry_record *record, bool is_exit)
{
    uintptr_t pointer = record->begin < record->end ? ferry_host_pointer(record->begin) : 0;
    ferry_mapping *holder = ferry_present_find(table, record->begin, record->end);
    const ferry_mapping *data = pointer ? ferry_present_find_pointee(table, pointer) : NULL;
    if (is_exit ? exits_itself(holder, record, data) : updates_itself(table, holder, record, data))
        return FERRY_OK;
    ferry_item item = {.name = record->item.name,
                       .flags = record->item.flags & ~(unsigned)FERRY_MAP_BARE_POINTER,
                       .base = (const void *)pointer,
                       .pointer = record->item.begin};
    *record = (ferry_record){.item.name = item.name};
    if (!data || data->origin == FERRY_ORIGIN_SHARED)
        return FERRY_OK;
    if (!is_exit && data->base.begin != pointer && data->host.begin != pointer)
        return ferry_fail(FERRY_INVALID, "'%s' points into the middle of mapped data: give the section to update",
                          item.name);
    add_pointee(table, items, item);
    return FERRY_OK;
}

ferry_status ferry_bare_pointers_resolve(ferry_present *table, ferry_items *items, bool is_exit)
{
    for (size_t i = items->held, count = items->count; i < count; i++)
        if (ferry_record_has(&items->records[i], FERRY_MAP_BARE_POINTER))
            FERRY_TRY(resolve(table, items, &items->records[i], is_exit));
    return FERRY_OK;
}
