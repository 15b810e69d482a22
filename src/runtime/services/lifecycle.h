/* lifecycle.h: opening, finishing and resetting devices. Any thread may call. */
#ifndef FERRY_LIFECYCLE_H
#define FERRY_LIFECYCLE_H

#include "device/device.h"

/* Opens the device if need be, and gives it the resident globals of every module now loaded. */
ferry_status ferry_device_prepare(ferry_device *device);
/* The program is about to see an address of this open device, which it may give to the vendor's libraries. */
void ferry_device_expose(ferry_device *device);
/* The program has chosen the device, so the vendor's libraries use it too on this thread. */
ferry_status ferry_device_make_current(ferry_device *device);
/* Waits for its streams, and for what the vendor's libraries have enqueued there. */
ferry_status ferry_device_finish(ferry_device *device);
/* Finishes the device's work, ends its mappings and gives back its idle memory. It can be used again. */
ferry_status ferry_device_reset(ferry_device *device);

/* Between these, a thread of the runtime works on a module's code. Exit and unloading wait for it. */
void ferry_background_begin(void);
void ferry_background_end(void);

#endif
