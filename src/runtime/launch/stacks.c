#include "launch/stacks.h"

#include "backends/units.h"
#include "base/entry.h"
#include "base/settings.h"

enum { MEMORY_SHARE = 16, MOST_USUAL_BYTES = 64 << 10, GRAIN = 1 << 10, MOST_BYTES = 1 << 30 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool *were_sized; /* for each accelerator */

/* The caller holds the lock. */
static bool *was_sized(const ferry_device *device)
{
    if (!were_sized)
        were_sized = ferry_new((size_t)ferry_machine_get()->accelerators * sizeof *were_sized);
    return &were_sized[device->omp_number];
}

ferry_status ferry_stacks_choose(ferry_device *device, size_t *bytes)
{
    bool sets = *bytes != 0;
    pthread_mutex_lock(&lock);
    ferry_status status = device->backend->size_stacks(device->driver, bytes);
    *was_sized(device) |= sets && status == FERRY_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

static ferry_status obey_setting(ferry_device *device, const char *setting)
{
    char *rest = NULL;
    double bytes = ferry_read_size(setting, &rest);
    if (*rest || !(bytes >= 1 && bytes <= MOST_BYTES))
        return ferry_fail(FERRY_INVALID, "FERRY_STACK_SIZE is '%s', but must be a size such as 32K", setting);
    ferry_status status = device->backend->size_stacks(device->driver, &(size_t){(size_t)bytes});
    return status == FERRY_OK ? FERRY_OK : ferry_fail(status, "FERRY_STACK_SIZE is '%s': %s", setting, ferry_failure());
}

/* Where the memory is short, it takes less. */
static ferry_status grow(ferry_device *device)
{
    size_t threads = (size_t)device->info.cores * (size_t)device->info.core_threads, present = 0;
    size_t wanted = device->info.memory_bytes / MEMORY_SHARE / threads / GRAIN * GRAIN;
    FERRY_TRY(device->backend->size_stacks(device->driver, &present));
    for (size_t bytes = wanted < MOST_USUAL_BYTES ? wanted : MOST_USUAL_BYTES; bytes > present; bytes /= 2) {
        ferry_status status = device->backend->size_stacks(device->driver, &(size_t){bytes});
        if (status != FERRY_NO_MEMORY)
            return status;
    }
    return FERRY_OK;
}

ferry_status ferry_stacks_allow_recursion(ferry_device *device)
{
    const char *setting = ferry_setting_value(FERRY_SETTING_STACK_SIZE);
    ferry_status status = FERRY_OK;
    pthread_mutex_lock(&lock);
    if (!*was_sized(device))
        status = setting ? obey_setting(device, setting) : grow(device);
    *was_sized(device) = status == FERRY_OK;
    pthread_mutex_unlock(&lock);
    return status;
}
