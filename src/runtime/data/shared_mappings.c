#include "data/shared_mappings.h"

#include "data/present.h"

/* Memory that must be handed over belongs to one device's context. */
static bool can_share(const ferry_device *device)
{
    const ferry_device *provider = ferry_segment_provider;
    if (device == provider)
        return true;
    return !provider->backend->hand_over && (device->backend->runs_cpu_code || device->backend == provider->backend);
}

static void share_everything(ferry_device *device)
{
    pthread_mutex_lock(&device->lock);
    if (!ferry_present_find(&device->present, 1, 2))
        ferry_present_add(&device->present, 1, 1, PTRDIFF_MAX, 0, NULL)->origin = FERRY_ORIGIN_SHARED;
    pthread_mutex_unlock(&device->lock);
}

ferry_status ferry_shared_mappings_add(ferry_device *device)
{
    if (device->info.has_host_memory && !device->generation)
        share_everything(device);
    int count = ferry_segment_count;
    if (!count || device->is_host)
        return FERRY_OK;
    if (device->published_segments >= count && device->generation)
        return FERRY_OK;
    if (!can_share(device))
        return ferry_fail(FERRY_UNAVAILABLE, "it cannot use the program's shared memory, which belongs to %s",
                          ferry_segment_provider->label);
    pthread_mutex_lock(&device->lock);
    for (const ferry_segment *segment = ferry_segments; segment < ferry_segments + count; segment++) {
        uintptr_t begin = segment->begin, end = begin + segment->bytes;
        if (!ferry_present_find(&device->present, begin, end))
            ferry_present_add(&device->present, begin, begin, end, 0, NULL)->origin = FERRY_ORIGIN_SHARED;
    }
    if (device->published_segments < count)
        device->published_segments = count;
    pthread_mutex_unlock(&device->lock);
    return FERRY_OK;
}

/* OpenACC's clauses keep their meaning for stack and static data, as they do in nvc's managed mode. */
bool ferry_item_stays_on_host(ferry_device *device, const ferry_item *item)
{
    if (!ferry_uses_host_memory(device) || !(item->flags & (FERRY_MAP_IMPLICIT | FERRY_MAP_ONE_COUNT)) ||
        (item->flags & FERRY_MAP_POINTER_ONLY))
        return false;
    uintptr_t begin = (uintptr_t)item->begin;
    pthread_mutex_lock(&device->lock);
    bool is_present = ferry_present_find(&device->present, begin, begin + (item->bytes ? item->bytes : 1));
    pthread_mutex_unlock(&device->lock);
    return !is_present;
}
