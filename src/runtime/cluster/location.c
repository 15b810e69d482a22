#include "cluster/location.h"

ferry_location ferry_locate(const ferry_site *site, ferry_data data, ferry_extent hull)
{
    struct ferry_device *device = data.on_device ? ferry_bridge_device(site) : NULL;
    if (!device || hull.upper <= hull.lower)
        return (ferry_location){device, data.host};
    char *found = ferry_bridge_find(site, device, (char *)data.host + hull.lower, (size_t)(hull.upper - hull.lower));
    if (!found)
        ferry_job_fail(site, "'%s' is not present on the device, or not all that the directive needs of it", data.name);
    return (ferry_location){device, found - hull.lower};
}

ferry_location ferry_locate_box(const ferry_site *site, ferry_data data, const ferry_box *box, int side)
{
    ferry_extent hull = FERRY_EMPTY_HULL;
    ferry_box_widen(box, side, &hull);
    return ferry_locate(site, data, hull);
}

ferry_location ferry_scratch_create(const ferry_site *site, struct ferry_device *device, long bytes)
{
    size_t size = (size_t)ferry_most(bytes, 1);
    char *address = device ? ferry_bridge_allocate(site, device, FERRY_MEMORY_DEVICE, size) : malloc(size);
    if (!address)
        ferry_job_fail(site, "there is no memory for a buffer of %ld bytes", bytes);
    return (ferry_location){device, address};
}

void ferry_scratch_destroy(ferry_location scratch)
{
    if (scratch.device)
        ferry_bridge_release(scratch.device, FERRY_MEMORY_DEVICE, scratch.address);
    else
        free(scratch.address);
}

/* Drivers want each pitch to clear what lies inside it. */
static bool clears(const ferry_box_axis *axis, long to_bytes, long from_bytes)
{
    return axis->stride[FERRY_TO] >= to_bytes && axis->stride[FERRY_FROM] >= from_bytes;
}

/* Puts up to two innermost axes into the transfer, and returns how many axes are left. */
static int take_inner_axes(const ferry_box *box, bool on_host, ferry_transfer *transfer)
{
    int left = box->rank;
    if (!left || !(on_host || clears(&box->axes[left - 1], box->bytes, box->bytes)))
        return left;
    const ferry_box_axis *rows = &box->axes[--left];
    transfer->rows = (size_t)rows->count;
    transfer->to_pitch = (size_t)rows->stride[FERRY_TO];
    transfer->from_pitch = (size_t)rows->stride[FERRY_FROM];
    if (!left ||
        !(on_host || clears(rows - 1, rows->count * rows->stride[FERRY_TO], rows->count * rows->stride[FERRY_FROM])))
        return left;
    const ferry_box_axis *planes = &box->axes[--left];
    transfer->planes = (size_t)planes->count;
    transfer->to_plane_pitch = (size_t)planes->stride[FERRY_TO];
    transfer->from_plane_pitch = (size_t)planes->stride[FERRY_FROM];
    return left;
}

void ferry_enqueue_box(const ferry_site *site, ferry_location to, ferry_location from, const ferry_box *box)
{
    struct ferry_device *device = to.device ? to.device : from.device;
    ferry_transfer transfer = {.direction = FERRY_WITHIN_DEVICE, .bytes = (size_t)box->bytes, .rows = 1};
    if (to.device != from.device)
        transfer.direction = to.device ? FERRY_TO_DEVICE : FERRY_FROM_DEVICE;
    int outer = take_inner_axes(box, !device, &transfer);
    long counts[FERRY_BOX_AXES];
    long index[FERRY_BOX_AXES];
    for (int i = 0; i < outer; i++) {
        counts[i] = box->axes[i].count;
        index[i] = 0;
    }
    do {
        long offset[] = {box->offset[FERRY_TO], box->offset[FERRY_FROM]};
        for (int i = 0; i < outer; i++)
            for (int side = 0; side < FERRY_SIDES; side++)
                offset[side] += index[i] * box->axes[i].stride[side];
        transfer.to = to.address + offset[FERRY_TO];
        transfer.from = from.address + offset[FERRY_FROM];
        ferry_bridge_copy(site, device, &transfer);
    } while (ferry_next_index(index, counts, outer));
}

void ferry_enqueue_bytes(const ferry_site *site, ferry_location to, ferry_location from, long bytes)
{
    if (bytes)
        ferry_enqueue_box(site, to, from, &(ferry_box){.bytes = bytes});
}

static void move_and_wait(const ferry_site *site, ferry_location to, ferry_location from, const ferry_box *box)
{
    ferry_enqueue_box(site, to, from, box);
    ferry_bridge_wait(site, to.device ? to.device : from.device, false);
}

void ferry_pack(const ferry_site *site, ferry_location buffer, ferry_data from, const ferry_box *box)
{
    ferry_box packing = ferry_box_packed(box, FERRY_TO, 0);
    move_and_wait(site, buffer, ferry_locate_box(site, from, box, FERRY_FROM), &packing);
}

void ferry_unpack(const ferry_site *site, ferry_data to, ferry_location buffer, const ferry_box *box)
{
    ferry_box unpacking = ferry_box_packed(box, FERRY_FROM, 0);
    move_and_wait(site, ferry_locate_box(site, to, box, FERRY_TO), buffer, &unpacking);
}

void ferry_copy_box(const ferry_site *site, ferry_data to, ferry_data from, const ferry_box *box)
{
    struct ferry_device *device = to.on_device && from.on_device ? ferry_bridge_device(site) : NULL;
    ferry_location buffer = ferry_scratch_create(site, device, ferry_box_bytes(box));
    ferry_pack(site, buffer, from, box);
    ferry_unpack(site, to, buffer, box);
    ferry_scratch_destroy(buffer);
}
