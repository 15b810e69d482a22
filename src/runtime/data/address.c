#include "data/address.h"

#include "data/sharing.h"

#include <string.h>

bool ferry_address_is_on_device(ferry_device *device, uintptr_t value)
{
    return ferry_pool_find(&device->memory, value) || ferry_pool_find(&device->memory, value - 1) ||
           ferry_present_find_on_device(&device->present, value - 1, value + 1);
}

ferry_mapping *ferry_address_find_block(ferry_device *device, uintptr_t pointer)
{
    ferry_mapping *mapping = ferry_present_find_pointer(&device->present, pointer);
    return mapping && mapping->host.end == pointer && mapping->base.begin != pointer ? NULL : mapping;
}

ferry_status ferry_address_translate(ferry_device *device, const ferry_address *address, uintptr_t *value,
                                     ferry_mapping **mapping)
{
    uintptr_t anchor = (uintptr_t)address->anchor;
    *mapping = NULL;
    if (address->rule == FERRY_ADDRESS_MAPPED)
        *mapping = address->bytes ? ferry_present_find(&device->present, anchor, anchor + address->bytes)
                                  : ferry_address_find_block(device, anchor);
    else if (*value && (address->rule == FERRY_ADDRESS_POINTER || address->rule == FERRY_ADDRESS_REQUIRED))
        *mapping = ferry_present_find_pointer(&device->present, *value);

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
