/* cpu_device.c: the state and memory of a device made of CPU threads. */
#include "backends/cpu.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 64,      /* also the room before each allocation, which holds its size */
    JUNK = 0x7b,         /* a huge value in every arithmetic type */
    JUNK_BYTES = 1 << 20 /* the rest of an allocation is left uncommitted */
};

struct ferry_driver {
    ferry_cpu_options options;
    atomic_size_t used_bytes;
    atomic_long launches;
};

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
                               .max_argument_bytes = (size_t)-1};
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

double ferry_cpu_slowdown(const ferry_driver *driver)
{
    return driver->options.slowdown;
}

static bool reserve(ferry_driver *driver, size_t bytes)
{
    size_t used = driver->used_bytes;
    do {
        if (bytes > driver->options.memory_bytes - used)
            return false;
    } while (!atomic_compare_exchange_weak(&driver->used_bytes, &used, used + bytes));
    return true;
}

ferry_status ferry_cpu_allocate(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out)
{
    FERRY_TRY(ferry_cpu_check(driver, 0));
    size_t counted = kind == FERRY_MEMORY_DEVICE ? bytes : 0;
    if (!reserve(driver, counted))
        return ferry_fail(FERRY_NO_MEMORY, "%zu bytes do not fit the device's memory", bytes);
    void *header = NULL;
    if (bytes + ALIGNMENT < bytes || posix_memalign(&header, ALIGNMENT, bytes + ALIGNMENT) != 0) {
        driver->used_bytes -= counted;
        return ferry_fail(FERRY_NO_MEMORY, "the host has no room for %zu bytes", bytes);
    }
    *(size_t *)header = counted;
    *out = (char *)header + ALIGNMENT;
    if (driver->options.junk)
        memset(*out, JUNK, counted < JUNK_BYTES ? counted : JUNK_BYTES);
    return FERRY_OK;
}

void ferry_cpu_release(ferry_driver *driver, ferry_memory kind, void *address)
{
    (void)kind;
    void *header = (char *)address - ALIGNMENT;
    driver->used_bytes -= *(size_t *)header;
    free(header);
}
