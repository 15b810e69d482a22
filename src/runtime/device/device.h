/* device.h: the devices of this process. They are found on first use, opened on first need, and never go away.
 * Locks are taken in this order: the modules', a device's, a stream's `buffers_lock`, its pools', its streams'. */
#ifndef FERRY_DEVICE_H
#define FERRY_DEVICE_H

#include "backends/backend.h"
#include "device/messages.h"
#include "device/pool.h"
#include "device/stream.h"
#include "report/events.h"

#include <pthread.h>
#include <stdatomic.h>

/* The indexes of its mappings, which data/present.h keeps. */
typedef struct ferry_present {
    ferry_range_map by_host, by_device, by_base, attachments;
    uint64_t operations;
} ferry_present;

typedef struct ferry_device {
    const ferry_backend *backend;
    int ordinal; /* the back end's */
    const char *options;
    ferry_device_info info;
    char label[32]; /* in messages */
    bool is_host;
    int omp_number;
    int acc_type;
    atomic_int adopted_type; /* acc_device_nvidia, once the program has counted or chosen it as such; else 0 */

    _Atomic(ferry_driver *) driver; /* null until opened */
    atomic_ulong generation;        /* of the modules whose resident globals it holds; 0 for none */
    atomic_int published_segments;  /* of shared memory, that are in its present table */
    atomic_bool is_lost;            /* a spread loop has given it up, and nobody waits for it any more */
    bool is_inherited;              /* the parent of this forked process had opened it, or called its driver */
    ferry_streams streams;
    ferry_pool memory, pinned;

    pthread_mutex_t lock; /* guards `present` and `replicas` */
    ferry_present present;
    struct ferry_replicas *replicas; /* of its mapped blocks */
    ferry_block *heap;               /* of its kernels' malloc, or null; `lock` guards it too */
    atomic_bool addresses_escaped;   /* the user has seen one of its addresses, and may have stored it anywhere */

    atomic_size_t totals[FERRY_EVENT_KINDS]; /* the report's */
} ferry_device;

typedef enum ferry_offload { FERRY_OFFLOAD_DEFAULT, FERRY_OFFLOAD_MANDATORY, FERRY_OFFLOAD_DISABLED } ferry_offload;

typedef struct ferry_machine {
    ferry_device **devices; /* the accelerators, then the host */
    int accelerators;
    ferry_device *host; /* its OpenMP number is also OpenMP's count of devices */
    ferry_offload offload;
} ferry_machine;

/* The back ends of accelerators in this build, null-terminated. */
extern const ferry_backend *const ferry_backends[];

/* The first call reads the settings and finds the devices; if a setting is wrong, it stops the program. */
const ferry_machine *ferry_machine_get(void);
/* That first call ends with this one. */
void ferry_machine_when_found(void (*call)(void));
/* Null before the first call. */
const ferry_machine *ferry_machine_if_found(void);

/* Its place in the machine's `devices`. */
static inline int ferry_device_index(const ferry_device *device)
{
    return device->is_host ? ferry_machine_get()->accelerators : device->omp_number;
}

static inline int ferry_acc_type_of(const ferry_device *device)
{
    return device->adopted_type ? device->adopted_type : device->acc_type;
}

/* Fails for an inherited device, whose threads and context the fork has left behind. */
ferry_status ferry_device_check_process(const ferry_device *device);

#endif
