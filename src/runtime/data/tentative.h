/* tentative.h: items with FERRY_MAP_TENTATIVE. The caller holds the device's lock. */
#ifndef FERRY_TENTATIVE_H
#define FERRY_TENTATIVE_H

#include "data/items.h"
#include "data/present.h"

/* Narrows the item to the memory around its base that can be one array. False if there is none. */
bool ferry_tentative_clip(const ferry_present *table, ferry_item *item);
/* Takes any item. If several arrays have a share of it, and the region may mean any of them, returns how many, and an
 * item for each; those will lie on the device as they do on the host. Otherwise returns 0. */
enum { FERRY_MOST_PARTS = 3 };
size_t ferry_tentative_split(const ferry_present *table, const ferry_item *item, ferry_item parts[FERRY_MOST_PARTS]);
/* Takes any record. If it is tentative and goes back, sets its `first_contents` to what its new mapping holds. It
 * waits. */
ferry_status ferry_tentative_watch(ferry_stream *stream, ferry_record *record, const ferry_mapping *mapping);
/* Copies out what differs from those. It waits. */
ferry_status ferry_tentative_copy_changes(ferry_stream *stream, const ferry_record *record,
                                          const ferry_mapping *mapping);

#endif
