/* shared_mappings.h: shared memory in a device's present table. Each segment is mapped onto itself, so clauses find it
 * present and copy nothing. Any thread may call. */
#ifndef FERRY_SHARED_MAPPINGS_H
#define FERRY_SHARED_MAPPINGS_H

#include "device/segments.h"

/* Enters new segments in the present table. Fails for a device that cannot reach the provider's memory. */
ferry_status ferry_shared_mappings_add(ferry_device *device);
/* Whether a construct leaves this item where it is, because memory is unified and the program asked for no copy. */
bool ferry_item_stays_on_host(ferry_device *device, const ferry_item *item);

#endif
