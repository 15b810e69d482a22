/* lanes.c: how many of a GPU's threads run one iteration of a loop whose inner loops they share. */
#include "base/entry.h"
#include "data/present.h"
#include "services/construct.h"

enum {
    FEWEST = 4, /* whose 8-byte accesses fill a sector */
    WARP = 32,
    BLOCK = 256,
    TURNS = 4,                /* of the inner loop for each lane, to pay for the reduction and the code around it */
    FILLING_THREADS = 1 << 17 /* about half of what a large GPU holds */
};

static long mapped_bytes(ferry_device *device, const void *array)
{
    pthread_mutex_lock(&device->lock);
    const ferry_mapping *mapping = ferry_present_find_pointee(&device->present, (uintptr_t)array);
    long bytes =
        mapping && mapping->origin != FERRY_ORIGIN_SHARED ? (long)(mapping->host.end - mapping->host.begin) : 0;
    pthread_mutex_unlock(&device->lock);
    return bytes;
}

FERRY_API int ferry_choose_lanes(ferry_construct *construct, long rows, long length, const void *walked,
                                 long element_bytes, int may_span_warps)
{
    if (!construct->state)
        return 1;
    if (walked && rows > 0)
        length = mapped_bytes(construct->device, walked) / element_bytes / rows;
    if (length <= 0)
        return WARP;
    bool are_rows_few = rows > 0 && rows < FILLING_THREADS / WARP;
    if (may_span_warps && length >= (are_rows_few ? TURNS : 4 * TURNS) * BLOCK)
        return BLOCK;
    int lanes = length < FEWEST ? 1 : FEWEST;
    while (lanes < WARP && 2L * lanes * TURNS <= length)
        lanes *= 2;
    return lanes;
}
