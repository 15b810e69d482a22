/* items.h: the data items of one construct. One thread uses a list at a time. */
#ifndef FERRY_ITEMS_H
#define FERRY_ITEMS_H

#include "ferry/abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct ferry_record {
    ferry_item item;      /* owns its strides */
    uintptr_t begin, end; /* the span that it acts on, which may be empty */
    char *first_contents; /* owned; see ferry_tentative_watch */
    uintptr_t room_end;   /* if not 0, where the last absent section of its array ends */
} ferry_record;

/* Zeroed, it is empty. The first `held` records are mapped until the construct ends; the rest await an operation. */
typedef struct ferry_items {
    ferry_record *records;
    size_t held, count;
    uint64_t serial; /* of its first operation */
} ferry_items;

void ferry_items_add(ferry_items *items, const ferry_item *item);
/* Puts the waiting records in order of address, and returns the first. */
ferry_record *ferry_items_sort(ferry_items *items);
/* Among sorted records from `first` on, the nearest before `record` that is part of the same struct or array, which a
 * kernel reaches through one address; or null. */
ferry_record *ferry_record_earlier_part(ferry_record *first, const ferry_record *record);
void ferry_items_drop_waiting(ferry_items *items);
void ferry_items_destroy(ferry_items *items);

static inline bool ferry_record_has(const ferry_record *record, unsigned flags)
{
    return (record->item.flags & flags) != 0;
}

static inline uintptr_t ferry_host_pointer(uintptr_t place)
{
    uintptr_t value = 0;
    memcpy(&value, (const void *)place, sizeof value);
    return value;
}

#endif
