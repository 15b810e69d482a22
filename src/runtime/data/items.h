/* items.h: the data items of one construct. One thread uses a list at a time. */
#ifndef FERRY_ITEMS_H
#define FERRY_ITEMS_H

#include "ferry/abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ferry_record {
    ferry_item item;      /* owns its strides */
    uintptr_t begin, end; /* the span that it acts on, which may be empty */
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
void ferry_items_drop_waiting(ferry_items *items);
void ferry_items_destroy(ferry_items *items);

static inline bool ferry_record_has(const ferry_record *record, unsigned flags)
{
    return (record->item.flags & flags) != 0;
}

#endif
