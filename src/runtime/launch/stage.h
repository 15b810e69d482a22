/* stage.h: a copy on the host of the device memory that a kernel can reach, for CPU code to work on.
 * The caller holds the device's lock, and while data is added the device is idle. */
#ifndef FERRY_STAGE_H
#define FERRY_STAGE_H

#include "device/device.h"

/* Set `stream` to the device's synchronous one, and zero the rest. */
typedef struct ferry_stage {
    ferry_stream *stream;
    ferry_range_map by_device, by_copy;
    struct ferry_staged **parts;
    size_t count;
} ferry_stage;

/* Copies the whole allocation around the device address `anchor`, and moves `value` to the copy by the same distance.
 * Fails with FERRY_ABSENT if Ferry does not know that memory. */
ferry_status ferry_stage_add(ferry_stage *stage, uintptr_t anchor, uintptr_t *value);
/* Adds all that attached pointers lead to, and makes them lead to the copies. */
ferry_status ferry_stage_follow_attached(ferry_stage *stage);
/* Sends back what changed. Fails if that includes an address of a copy, which would mean nothing on the device. */
ferry_status ferry_stage_write_back(ferry_stage *stage);
void ferry_stage_destroy(ferry_stage *stage);

#endif
