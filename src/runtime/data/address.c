#include "data/address.h"

#include "check/checker.h"
#include "data/tentative.h"
#include "device/segments.h"

#include <string.h>

bool ferry_address_is_on_device(ferry_device *device, uintptr_t value)
{
    return ferry_pool_find(&device->memory, value) || ferry_pool_find(&device->memory, value - 1) ||
           ferry_present_find_on_device(&device->present, value - 1, value + 1);
}

bool ferry_address_is_unambiguous(ferry_device *device, uintptr_t pointer)
{
    const ferry_present *table = &device->present;
    const ferry_mapping *own = ferry_present_find_pointee(table, pointer);
    if (!own)
        return ferry_address_is_on_device(device, pointer);
    const ferry_mapping *before = ferry_present_find(table, pointer - 1, pointer);
    const ferry_mapping *section = NULL;
    while ((section = ferry_present_next_section(table, pointer, section)))
        if (section->bias != own->bias)
            return false;
    return !before || before->bias == own->bias;
}

uintptr_t ferry_address_settle_extent(ferry_device *device, ferry_item *item)
{
    const ferry_present *table = &device->present;
    uintptr_t pointer = (uintptr_t)item->base;
    if (pointer && (item->flags & FERRY_MAP_TENTATIVE) && !ferry_address_is_on_device(device, pointer) &&
        !ferry_tentative_clip(table, item))
        return 0;
    uintptr_t begin = (uintptr_t)item->begin;
    uintptr_t end = begin + item->bytes;
    const ferry_mapping *own = ferry_present_find_pointee(table, pointer);
    const ferry_mapping *part = ferry_present_find(table, begin, end);
    if (!pointer || (!own && ferry_address_is_on_device(device, pointer)))
        return 0;
    if (own && own->host.begin <= begin && end <= own->host.end)
        return 0;
    if (end <= pointer) /* a pointer with this value that counts forward means the next array */
        item->base = item->begin;
    /* The standards give the pointer its own mapping, unless it is the end of the array before that, or the region is
     * certain to leave it. The checker reports such an access itself. */
    bool needs_all = !own || ((item->flags & FERRY_MAP_EXACT) && !ferry_checking && !ferry_uses_host_memory(device));
    if (!part)
        return needs_all || (end <= pointer && own->host.begin == pointer) ? begin : 0;
    bool has_both_ends = part->host.begin <= begin && ferry_present_find(table, end - 1, end);
    if (needs_all && !has_both_ends)
        item->flags &= ~(unsigned)FERRY_MAP_IMPLICIT; /* so that it is refused as partly present */
    bool own_serves = own && own->host.begin < end && begin < own->host.end;
    const ferry_mapping *serving = own_serves ? own : part;
    return serving->host.begin > begin ? serving->host.begin : begin;
}

static ferry_mapping *find_unsized(const ferry_present *table, const ferry_address *address, uintptr_t value)
{
    uintptr_t anchor = (uintptr_t)address->anchor;
    if (!anchor)
        return ferry_present_find_pointer(table, value);
    ferry_mapping *own = anchor == value ? ferry_present_find_pointee(table, value) : NULL;
    return own ? own : ferry_present_find(table, anchor, anchor + (address->bytes ? address->bytes : 1));
}

ferry_status ferry_address_translate(ferry_device *device, const ferry_address *address, uintptr_t *value,
                                     ferry_mapping **mapping)
{
    uintptr_t anchor = (uintptr_t)address->anchor;
    *mapping = NULL;
    if (address->rule == FERRY_ADDRESS_MAPPED)
        *mapping = address->bytes ? ferry_present_find(&device->present, anchor, anchor + address->bytes)
                                  : ferry_present_find_pointee(&device->present, anchor);
    else if (*value && (address->rule == FERRY_ADDRESS_POINTER || address->rule == FERRY_ADDRESS_REQUIRED))
        *mapping = find_unsized(&device->present, address, *value);

    if (*mapping)
        *value += (*mapping)->bias;
    else if (address->rule == FERRY_ADDRESS_REQUIRED && *value && !ferry_uses_host_memory(device) &&
             !ferry_address_is_on_device(device, *value))
        return ferry_fail(FERRY_ABSENT, "'%s' is not present (it points to %p): give its extent in a data clause",
                          address->name, (void *)*value);
    return FERRY_OK;
}

uintptr_t ferry_call_word(const ferry_call *call, const ferry_address *address)
{
    uintptr_t value = 0;
    memcpy(&value, (const uint64_t *)call->arguments + address->slot, sizeof value);
    return value;
}

void ferry_call_set_word(const ferry_call *call, const ferry_address *address, uintptr_t value)
{
    memcpy((uint64_t *)call->arguments + address->slot, &value, sizeof value);
}
