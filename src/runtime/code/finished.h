/* finished.h: the CUDA images that ferrycc --offload-arch embeds in modules. The caller holds ferry_modules_lock. */
#ifndef FERRY_FINISHED_H
#define FERRY_FINISHED_H

#include "code/reach.h"
#include "device/device.h"

/* Fails with FERRY_ABSENT if the module has no image, or `reach` leaves it; otherwise if the device refuses it. */
ferry_status ferry_finished_load(ferry_device *device, const ferry_module *module, const ferry_reach *reach,
                                 ferry_program **out);
void ferry_finished_forget(const ferry_module *module);

#endif
