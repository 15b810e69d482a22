/* host.c: the host's own cores and memory as a device. */
#include "backends/cpu/cpu.h"

#include <omp.h>
#include <unistd.h>

static ferry_cpu_options host_options(void)
{
    return (ferry_cpu_options){.threads = omp_get_max_threads(),
                               .memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE),
                               .fail_after = -1};
}

static ferry_status host_describe(int ordinal, const char *options, ferry_device_info *out)
{
    if (ordinal != 0 || *options)
        return ferry_fail(FERRY_INVALID, "the host's cores take no number and no options");
    ferry_cpu_options host = host_options();
    ferry_cpu_describe("host CPU", &host, out);
    return FERRY_OK;
}

static ferry_status host_open(int ordinal, const char *options, ferry_driver **out)
{
    ferry_device_info info;
    FERRY_TRY(host_describe(ordinal, options, &info));
    ferry_cpu_options host = host_options();
    return ferry_cpu_open(&host, out);
}

const ferry_backend ferry_host_backend = {
    .name = "host", .describe = host_describe, .open = host_open, FERRY_CPU_MECHANISMS};
