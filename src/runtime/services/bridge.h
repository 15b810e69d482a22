/* bridge.h: how the cluster library uses devices. With events.h and home.h, it is all that libferry exports to it.
 * A null device is the host. Work goes to the device's synchronous stream. A failure stops the program. */
#ifndef FERRY_BRIDGE_H
#define FERRY_BRIDGE_H

#include "backends/backend.h"
#include "base/entry.h"

/* From now on, an OpenACC device number past the last wraps around: programs for Omni count devices from 1. */
FERRY_API void ferry_bridge_wrap_device_numbers(void);
/* The current OpenACC device, ready for use, also by a GPU-aware MPI on the calling thread. */
FERRY_API struct ferry_device *ferry_bridge_device(const ferry_site *site);
/* The name of its back end. */
FERRY_API const char *ferry_bridge_kind(const struct ferry_device *device);
/* The device's copy of those bytes, or null if any is absent. It holds until the next directive. */
FERRY_API void *ferry_bridge_find(const ferry_site *site, struct ferry_device *device, const void *host, size_t bytes);

FERRY_API void ferry_bridge_copy(const ferry_site *site, struct ferry_device *device, const ferry_transfer *transfer);
FERRY_API void ferry_bridge_wait(const ferry_site *site, struct ferry_device *device, bool for_all_queues);

FERRY_API void *ferry_bridge_allocate(const ferry_site *site, struct ferry_device *device, ferry_memory kind,
                                      size_t bytes);
FERRY_API void ferry_bridge_release(struct ferry_device *device, ferry_memory kind, void *address);

/* As the back end's, for FERRY_MEMORY_DEVICE from ferry_bridge_allocate. Where there is no such path, the first gives
 * false and the second null. */
FERRY_API bool ferry_bridge_export(struct ferry_device *device, const void *address, ferry_export *out);
FERRY_API void *ferry_bridge_import(struct ferry_device *device, const ferry_export *exported);
FERRY_API void ferry_bridge_forget(struct ferry_device *device, const ferry_export *exported, void *address);

#endif
