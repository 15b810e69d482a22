/* stacks.h: the stack of each GPU thread, where the back end can size it. The device is open. Any thread may call.
 * A driver makes room for a kernel's own frames, but cannot know how deep it will recurse. */
#ifndef FERRY_STACKS_H
#define FERRY_STACKS_H

#include "device/device.h"

/* Sets the size that the program asks for, unless `*bytes` is 0; then gives the size. */
ferry_status ferry_stacks_choose(ferry_device *device, size_t *bytes);
/* Before a kernel that recurses. Unless the program has chosen, the stacks get FERRY_STACK_SIZE, or else grow to a
 * share of the device's memory. */
ferry_status ferry_stacks_allow_recursion(ferry_device *device);

#endif
