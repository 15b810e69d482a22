/* cores.c: the host's cores as a numbered device, which works in the host's memory. */
#include "backends/cpu/cpu.h"

static ferry_status cores_describe(int ordinal, const char *options, ferry_device_info *out)
{
    FERRY_TRY(ferry_host_backend.describe(ordinal, options, out));
    out->has_host_memory = true;
    return FERRY_OK;
}

static ferry_status cores_open(int ordinal, const char *options, ferry_driver **out)
{
    return ferry_host_backend.open(ordinal, options, out);
}

const ferry_backend ferry_cores_backend = {
    .name = "cpu", .describe = cores_describe, .open = cores_open, FERRY_CPU_MECHANISMS};
