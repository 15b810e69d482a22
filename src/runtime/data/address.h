/* address.h: turns host addresses into a device's, by the rules of ferry_address. The caller holds the device's lock.
 */
#ifndef FERRY_ADDRESS_H
#define FERRY_ADDRESS_H

#include "device/device.h"

/* `mapping` becomes the one that gave the bias, or null if the value stays, as it does for a snapshot. */
ferry_status ferry_address_translate(ferry_device *device, const ferry_address *address, uintptr_t *value,
                                     ferry_mapping **mapping);
/* The mapping that holds the pointer, or is indexed from it. One that only ends there may be a neighbour's. */
ferry_mapping *ferry_address_find_block(ferry_device *device, uintptr_t pointer);
/* Whether it lies in, or at the end of, memory that Ferry allocated or was given. */
bool ferry_address_is_on_device(ferry_device *device, uintptr_t value);

/* The word of the arguments that a call's address describes. */
uintptr_t ferry_call_word(const ferry_call *call, const ferry_address *address);
void ferry_call_set_word(const ferry_call *call, const ferry_address *address, uintptr_t value);

#endif
