/* place.h: finds device memory for data that is not present yet. The caller holds the device's lock. */
#ifndef FERRY_PLACE_H
#define FERRY_PLACE_H

#include "data/items.h"
#include "device/device.h"

/* Adds mappings, with both counts zero and `serial` as their creator, for the wholly absent among sorted `records`.
 * Records that overlap share a mapping. Those that touch, and members of one struct, share a block.
 * `user` is as for ferry_pool_allocate. */
ferry_status ferry_place(ferry_device *device, const ferry_record *records, size_t count, uint64_t serial,
                         const ferry_stream *user);

#endif
