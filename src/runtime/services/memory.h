/* memory.h: what the memory routines of both standards share. A device here may be the host. Any thread may call. */
#ifndef FERRY_MEMORY_H
#define FERRY_MEMORY_H

#include "device/device.h"

/* Null for zero bytes, or if there is no room. */
void *ferry_memory_allocate(const ferry_site *site, ferry_device *device, size_t bytes);
/* Takes null. Any other address that the program did not allocate stops it. */
void ferry_memory_free(const ferry_site *site, ferry_device *device, void *address);

/* Copies the rows of `transfer`, whose direction does not count, on `queue` of the accelerator involved.
 * Between two accelerators the copy is synchronous, and passes through the host if they cannot be connected. */
ferry_status ferry_memory_copy(ferry_device *to, ferry_device *from, ferry_transfer transfer, int queue);

/* Whether all of `bytes` at `host` (or the one byte, for 0) is present. */
bool ferry_memory_is_present(const ferry_site *site, ferry_device *device, const void *host, size_t bytes);
/* If so, the device's address for them, else null. The caller may read and write them until the next spread loop. */
void *ferry_memory_mapped(const ferry_site *site, ferry_device *device, const void *host, size_t bytes);
/* Likewise for one byte, and for an address that the program gets to see. */
void *ferry_memory_lend(const ferry_site *site, ferry_device *device, const void *host);

#endif
