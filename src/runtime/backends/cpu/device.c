/* device.c: the state of a device made of CPU threads. */
#include "backends/cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>

ferry_status ferry_cpu_count(int *out)
{
    *out = 1;
    return FERRY_OK;
}

void ferry_cpu_describe(const char *name, const ferry_cpu_options *options, ferry_device_info *out)
{
    *out = (ferry_device_info){.vendor = "Ferry",
                               .driver = FERRY_VERSION,
                               .memory_bytes = options->memory_bytes,
                               .cores = options->threads,
                               .max_threads = options->threads,
                               .max_argument_bytes = (size_t)-1,
                               .addresses_host = true,
                               .shares_concurrently = true};
    snprintf(out->name, sizeof out->name, "%s", name);
}

ferry_status ferry_cpu_open(const ferry_cpu_options *options, ferry_driver **out)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    (*out)->options = *options;
    return FERRY_OK;
}

void ferry_cpu_close(ferry_driver *driver)
{
    free(driver);
}

ferry_status ferry_cpu_check(ferry_driver *driver, long launches)
{
    long limit = driver->options.fail_after;
    if (limit >= 0 && atomic_fetch_add(&driver->launches, launches) + launches > limit)
        return ferry_fail(FERRY_DEVICE_LOST, "the device was lost after %ld launches", limit);
    return FERRY_OK;
}

ferry_status ferry_cpu_connect(ferry_driver *driver, ferry_driver *peer)
{
    FERRY_TRY(ferry_cpu_check(driver, 0));
    return ferry_cpu_check(peer, 0);
}
