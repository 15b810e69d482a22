/* images.h: the CUDA images that ferrycc --offload-arch embeds in modules. The caller holds ferry_modules_lock. */
#ifndef FERRY_IMAGES_H
#define FERRY_IMAGES_H

#include "code/reach.h"
#include "device/device.h"

/* Whether the module has an image, and that holds all of this code. */
bool ferry_image_holds(const ferry_module *module, const ferry_reach *reach);
/* The module has an image. */
ferry_status ferry_image_load(ferry_device *device, const ferry_module *module, ferry_program **out);
void ferry_image_forget(const ferry_module *module);

#endif
