/* spill.h: mapped data that does not fit its device. In a program with spread loops, running out of device memory moves
 * the device's large blocks into memory of the host's. Their mappings stay in the device's table, and lead there.
 * Spread loops give each device a shard of such a block, as its replica. Whatever else needs the block brings it back
 * whole. The caller holds the home's lock. */
#ifndef FERRY_SPILL_H
#define FERRY_SPILL_H

#include "data/replicas.h"

extern atomic_bool ferry_spill_is_allowed;

/* Spills every large block that may move. What the operation `serial` has created has no contents yet. */
ferry_status ferry_spill_all(ferry_device *home, uint64_t serial);
/* For a block that `home` could not allocate: makes room by spilling others, or else gives one that is spilled. */
ferry_status ferry_spill_allocate(ferry_device *home, size_t bytes, uint64_t serial, ferry_block **out);
/* Gives a block that is spilled the replicas that it must have, and a name if it has none. */
void ferry_spill_adopt(ferry_device *home, const ferry_mapping *mapping, const char *name);
/* If the mapping's block is spilled, it goes back to its home, and the mapping gets another bias. Takes null. */
ferry_status ferry_spill_restore(const ferry_mapping *mapping);
/* Likewise for all that an ordinary launch names. */
ferry_status ferry_spill_restore_call(ferry_device *home, const ferry_call *call);

/* Frees a device's shard of one spilled block, or of all the home's. What only that device has goes to the host. */
ferry_status ferry_spill_drop_shard(ferry_replicas *replicas, const ferry_device *device);
ferry_status ferry_spill_drop_shards(const ferry_device *home, const ferry_device *device);
size_t ferry_spill_shard_bytes(const ferry_device *home, const ferry_device *device);

#endif
