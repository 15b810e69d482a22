/* fallback.c: runs a region that its GPU cannot, as CPU code on a staged copy of the device's data. */
#include "base/entry.h"
#include "data/address.h"
#include "device/segments.h"
#include "launch/globals.h"
#include "launch/launch.h"
#include "launch/stage.h"

#include <stdlib.h>

static ferry_status stage_argument(ferry_stage *stage, const ferry_call *call, const ferry_address *address)
{
    ferry_device *device = stage->stream->device;
    uintptr_t value = ferry_call_word(call, address);
    ferry_mapping *mapping = NULL;
    FERRY_TRY(ferry_address_translate(device, address, &value, &mapping));
    if (mapping && ferry_shared_holds((void *)mapping->host.begin))
        return FERRY_OK;
    if (mapping)
        FERRY_TRY(ferry_stage_add(stage, mapping->device.begin, &value));
    else if (ferry_shared_holds((void *)value))
        return FERRY_OK;
    else if (value && ferry_address_is_on_device(device, value))
        FERRY_TRY(ferry_stage_add(stage, ferry_pool_find(&device->memory, value) ? value : value - 1, &value));
    else if (value && address->rule == FERRY_ADDRESS_DEVICE)
        return ferry_fail(FERRY_ABSENT, "the extent of the device memory at '%s' is unknown", address->name);
    ferry_call_set_word(call, address, value);
    return FERRY_OK;
}

static ferry_status stage_global(ferry_stage *stage, const ferry_global *global, uintptr_t *entry)
{
    const ferry_mapping *mapping = ferry_globals_find(stage->stream->device, global);
    *entry = (uintptr_t)global->address;
    if (!mapping || ferry_shared_holds(global->address))
        return FERRY_OK;
    *entry += mapping->bias;
    return ferry_stage_add(stage, mapping->device.begin, entry);
}

static ferry_status stage_all(ferry_stage *stage, const ferry_plan *plan, const ferry_call *call, uintptr_t *globals)
{
    FERRY_TRY(ferry_streams_wait(plan->device));
    for (int i = 0; i < call->address_count; i++)
        FERRY_TRY(stage_argument(stage, call, &call->addresses[i]));
    for (size_t i = 0; i < plan->global_count; i++)
        FERRY_TRY(stage_global(stage, &plan->globals[i].global, &globals[plan->globals[i].slot]));
    return ferry_stage_follow_attached(stage);
}

/* The region may wait for another thread that uses the device, so it runs without the device's lock. */
static ferry_status run_staged(ferry_stage *stage, const ferry_plan *plan, const ferry_call *call, uintptr_t *globals)
{
    pthread_mutex_lock(&plan->device->lock);
    ferry_status status = stage_all(stage, plan, call, globals);
    pthread_mutex_unlock(&plan->device->lock);
    FERRY_TRY(status);
    FERRY_TRY(ferry_launch_on_host(plan->device, plan->kernel, call, globals));
    pthread_mutex_lock(&plan->device->lock);
    status = ferry_stage_write_back(stage);
    pthread_mutex_unlock(&plan->device->lock);
    return status;
}

static ferry_status fall_back(ferry_plan *plan, const ferry_site *site, const ferry_call *call, const char *obstacle)
{
    ferry_device *device = plan->device;
    if (ferry_machine_get()->offload == FERRY_OFFLOAD_MANDATORY)
        return ferry_fail(FERRY_UNAVAILABLE, "OMP_TARGET_OFFLOAD is mandatory");
    if ((plan->code_flags & FERRY_CODE_LOADS_POINTERS) && device->addresses_escaped)
        return ferry_fail(FERRY_UNAVAILABLE, "it follows stored pointers, and the program has handled device "
                                             "addresses, so the data that it reaches is unknown");
    if (!atomic_exchange(&plan->warned, true)) {
        ferry_fail(FERRY_UNAVAILABLE, "the region falls back to the host: %s", obstacle);
        ferry_warn(site, device);
    }
    FERRY_FINISH(NULL, .kind = FERRY_EVENT_FALLBACK, .site = site, .device = device, .detail = obstacle);

    ferry_stage stage = {.stream = ferry_stream_of(device, FERRY_QUEUE_SYNC)};
    uintptr_t *globals = ferry_new(plan->slot_count * sizeof *globals);
    ferry_status status = run_staged(&stage, plan, call, globals);
    ferry_stage_destroy(&stage);
    free(globals);
    return status;
}

ferry_status ferry_fall_back(ferry_plan *plan, const ferry_site *site, const ferry_call *call, const char *obstacle)
{
    ferry_status status = fall_back(plan, site, call, obstacle);
    if (status == FERRY_OK)
        return FERRY_OK;
    return ferry_fail(status, "the region can run neither on the device (%s) nor on the host: %s", obstacle,
                      ferry_failure());
}
