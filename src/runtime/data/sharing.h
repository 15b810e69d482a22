/* sharing.h: shared memory in a device's present table. Each segment is mapped onto itself, so clauses find it present
 * and copy nothing. Any thread may call. */
#ifndef FERRY_SHARING_H
#define FERRY_SHARING_H

#include "device/segments.h"

/* Enters new segments in the present table. Fails for a device that cannot reach the provider's memory. */
ferry_status ferry_sharing_publish(ferry_device *device);
/* Whether a construct leaves this item where it is, because memory is unified and the program asked for no copy. */
bool ferry_sharing_covers(ferry_device *device, const ferry_item *item);

#endif
