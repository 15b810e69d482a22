/* visible.h: OFFLOAD_DEVICES, which hides some of the accelerators that were found. */
#ifndef FERRY_VISIBLE_H
#define FERRY_VISIBLE_H

#include "device/device.h"

/* Called once, before the host is added. The accelerators that stay are numbered from 0, in the order of the list. */
ferry_status ferry_keep_visible(ferry_machine *machine);
/* The number that an accelerator had before that. */
int ferry_physical_number(int number);

#endif
