/* address.h: turns host addresses into a device's, by the rules of ferry_address. The caller holds the device's lock.
 */
#ifndef FERRY_ADDRESS_H
#define FERRY_ADDRESS_H

#include "data/present.h"

/* `mapping` becomes the one that gave the bias, or null if the value stays, as it does for a snapshot. */
ferry_status ferry_address_translate(ferry_device *device, const ferry_address *address, uintptr_t *value,
                                     ferry_mapping **mapping);
/* Whether the pointer can belong to one mapped array only, or needs no mapping. */
bool ferry_address_is_unambiguous(ferry_device *device, uintptr_t pointer);
/* Decides on an item that the compiler has inferred for the pointer `item->base`. Returns the pointer's anchor if the
 * item is to be mapped, with its flags as they are afterwards; or else 0. */
uintptr_t ferry_address_settle_extent(ferry_device *device, ferry_item *item);
/* Whether it lies in, or at the end of, memory that Ferry allocated or was given. */
bool ferry_address_is_on_device(ferry_device *device, uintptr_t value);

/* The word of the arguments that a call's address describes. */
uintptr_t ferry_call_word(const ferry_call *call, const ferry_address *address);
void ferry_call_set_word(const ferry_call *call, const ferry_address *address, uintptr_t value);

#endif
