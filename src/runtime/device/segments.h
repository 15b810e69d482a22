/* segments.h: memory with one address on the host and every device, and its coherence. Any thread may call.
 * It comes in segments from one provider, which last until the program ends. */
#ifndef FERRY_SEGMENTS_H
#define FERRY_SEGMENTS_H

#include "device/device.h"

enum { FERRY_SHARED_PAGE = 4096, FERRY_MOST_SEGMENTS = 256 };

typedef struct ferry_segment {
    uintptr_t begin; /* of a page */
    size_t bytes;
    void *allocation; /* the back end's */
    void *directory;  /* the allocator's */
} ferry_segment;

/* Entries below the count never change. */
extern ferry_segment ferry_segments[FERRY_MOST_SEGMENTS];
extern atomic_int ferry_segment_count;
extern ferry_device *ferry_segment_provider; /* set before the first segment */
/* Set by -fmanaged and `requires unified_shared_memory`: a device that addresses host memory uses it in place. */
extern atomic_bool ferry_memory_is_unified;

/* For what `free` calls, which a sanitizer uses before it is ready to check anything. */
#define FERRY_UNSANITIZED __attribute__((no_sanitize("address", "undefined")))

/* Null if the address is not shared. The newest segments are the largest. */
FERRY_UNSANITIZED static inline const ferry_segment *ferry_segment_of(const void *address)
{
    for (int i = ferry_segment_count - 1; i >= 0; i--)
        if ((uintptr_t)address - ferry_segments[i].begin < ferry_segments[i].bytes)
            return &ferry_segments[i];
    return NULL;
}

static inline bool ferry_shared_holds(const void *address)
{
    return ferry_segment_of(address) != NULL;
}

static inline bool ferry_uses_host_memory(const ferry_device *device)
{
    return ferry_memory_is_unified && device->info.addresses_host;
}

/* The back end's launch, with shared memory made coherent before it. Where the host and a kernel cannot use that
 * memory at once, it also waits for the kernel. */
ferry_status ferry_coherent_launch(ferry_stream *stream, const ferry_dispatch *dispatch);
/* Likewise for its copy. */
ferry_status ferry_coherent_copy(ferry_stream *stream, const ferry_transfer *transfer);
/* Called after a wait for one of the device's streams. */
void ferry_coherence_settle(ferry_device *device);

#endif
