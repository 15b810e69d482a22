/* location.h: memory on the host or on the current device, and copies of boxes between such places. */
#ifndef FERRY_CLUSTER_LOCATION_H
#define FERRY_CLUSTER_LOCATION_H

#include "cluster/geometry/box.h"
#include "services/bridge.h"

typedef struct ferry_location {
    struct ferry_device *device; /* null for the host */
    char *address;
} ferry_location;

/* The program's data, which is always named by its host address. */
typedef struct ferry_data {
    const char *name;
    void *host;
    bool on_device;
} ferry_data;

static inline ferry_location ferry_on_host(void *address)
{
    return (ferry_location){NULL, address};
}

/* Where offset 0 of the data is. On a device, the bytes of `hull` must be present. */
ferry_location ferry_locate(const ferry_site *site, ferry_data data, ferry_extent hull);
ferry_location ferry_locate_box(const ferry_site *site, ferry_data data, const ferry_box *box, int side);

/* The device whose memory MPI is to be given for this data, or null for the host's. See path_message.c. */
struct ferry_device *ferry_device_for_mpi(const ferry_site *site, ferry_data data);

/* Memory for a short while, with no set contents. */
ferry_location ferry_scratch_create(const ferry_site *site, struct ferry_device *device, long bytes);
void ferry_scratch_destroy(ferry_location scratch);

/* The sides must not overlap. With a device, these only enqueue. */
void ferry_enqueue_box(const ferry_site *site, ferry_location to, ferry_location from, const ferry_box *box);
void ferry_enqueue_bytes(const ferry_site *site, ferry_location to, ferry_location from, long bytes);

/* Copy one side of a box to or from a dense buffer, and wait. */
void ferry_pack(const ferry_site *site, ferry_location buffer, ferry_data from, const ferry_box *box);
void ferry_unpack(const ferry_site *site, ferry_data to, ferry_location buffer, const ferry_box *box);
/* The sides may overlap, and the source may repeat an element. It waits. */
void ferry_copy_box(const ferry_site *site, ferry_data to, ferry_data from, const ferry_box *box);

#endif
