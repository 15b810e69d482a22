#include "data/items.h"

#include "base/entry.h"

#include <stdlib.h>

static void find_span(ferry_record *record, const ferry_stride *strides)
{
    ferry_item *item = &record->item;
    record->begin = (uintptr_t)item->begin;
    record->end = record->begin + item->bytes;
    bool empty = !item->bytes || !item->begin || (item->flags & FERRY_MAP_POINTER_ONLY);
    for (int i = 0; i < item->rank; i++) {
        const ferry_stride *stride = &strides[i];
        empty |= stride->count == 0;
        *(stride->bytes < 0 ? &record->begin : &record->end) += (stride->count - 1) * (uintptr_t)stride->bytes;
    }
    if (!empty)
        return;
    /* In OpenMP a zero-length section names the mapping that holds its address, but creates and copies nothing. */
    bool names_mapping = item->begin && (item->flags & FERRY_MAP_ONE_COUNT) && !(item->flags & FERRY_MAP_POINTER_ONLY);
    record->begin = (uintptr_t)item->begin;
    record->end = record->begin + names_mapping;
    item->bytes = 0;
    item->flags = (item->flags | FERRY_MAP_NO_CREATE) & ~(unsigned)(FERRY_MAP_TO | FERRY_MAP_FROM | FERRY_MAP_ZERO);
}

void ferry_items_add(ferry_items *items, const ferry_item *item)
{
    items->records = ferry_grow(items->records, items->count, sizeof *items->records);
    ferry_record *record = &items->records[items->count++];
    *record = (ferry_record){.item = *item};
    record->item.strides =
        item->rank > 0 ? ferry_duplicate(item->strides, (size_t)item->rank * sizeof(ferry_stride)) : NULL;
    if (!item->name)
        record->item.name = "the data";
    find_span(record, item->strides);
}

static int compare_records(const void *first, const void *second)
{
    const ferry_record *a = first;
    const ferry_record *b = second;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return (a->end < b->end) - (a->end > b->end);
}

ferry_record *ferry_items_sort(ferry_items *items)
{
    ferry_record *waiting = items->records + items->held;
    qsort(waiting, items->count - items->held, sizeof *waiting, compare_records);
    return waiting;
}

static bool is_part(const ferry_record *record)
{
    return record->begin < record->end && (record->item.struct_bytes || ferry_record_has(record, FERRY_MAP_TOGETHER));
}

ferry_record *ferry_record_earlier_part(ferry_record *first, const ferry_record *record)
{
    for (ptrdiff_t i = is_part(record) ? record - first - 1 : -1; i >= 0; i--) {
        if (is_part(&first[i]) && first[i].item.base == record->item.base)
            return &first[i];
        if (is_part(&first[i]) && first[i].begin < (uintptr_t)record->item.base)
            break;
    }
    return NULL;
}

void ferry_items_drop_waiting(ferry_items *items)
{
    while (items->count > items->held) {
        ferry_record *record = &items->records[--items->count];
        free((void *)record->item.strides);
        free(record->first_contents);
    }
}

void ferry_items_destroy(ferry_items *items)
{
    items->held = 0;
    ferry_items_drop_waiting(items);
    free(items->records);
}
