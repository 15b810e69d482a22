/* provider.h: the device that the shared heap's memory comes from: the first GPU, else the first sim, else the host. */
#ifndef FERRY_PROVIDER_H
#define FERRY_PROVIDER_H

#include "device/segments.h"

/* Adds a segment of whole pages. One thread calls at a time. Fails with FERRY_NO_MEMORY if a device has no room. */
ferry_status ferry_provider_add_segment(size_t bytes, void *directory);

#endif
