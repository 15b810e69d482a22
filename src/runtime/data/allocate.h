/* allocate.h: finds device memory for data that is not present yet. The caller holds the device's lock. */
#ifndef FERRY_ALLOCATE_H
#define FERRY_ALLOCATE_H

#include "data/items.h"
#include "data/present.h"

/* Adds mappings, with both counts zero and `serial` as their creator, for the wholly absent among sorted `records`.
 * Records that overlap share a mapping. Those that touch, and parts of one struct or array, share a block.
 * `user` is as for ferry_pool_allocate. */
ferry_status ferry_mappings_allocate(ferry_device *device, ferry_record *records, size_t count, uint64_t serial,
                                     const ferry_stream *user);
/* False for null, and if the program may hold an address in it. */
bool ferry_block_can_move(const ferry_present *table, const ferry_block *block);
/* Moves the blocks of two mappings into one, unless they already lie on the device as they do on the host. Attached
 * pointers follow. Fails, naming `name`, if the program may hold an address in either. What `serial` created has no
 * contents yet. */
ferry_status ferry_mappings_join(ferry_stream *stream, const ferry_mapping *first, const ferry_mapping *second,
                                 uint64_t serial, const char *name);

#endif
