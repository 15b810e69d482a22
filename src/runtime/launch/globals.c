#include "launch/globals.h"

#include "base/entry.h"
#include "base/least.h"
#include "check/checker.h"
#include "code/module.h"
#include "data/allocate.h"
#include "data/attach.h"
#include "data/data.h"
#include "data/transfer.h"
#include "device/segments.h"

#include <string.h>

ferry_mapping *ferry_globals_find(const ferry_device *device, const ferry_global *global)
{
    uintptr_t begin = (uintptr_t)global->address;
    return ferry_present_find(&device->present, begin, begin + (global->bytes ? global->bytes : 1));
}

static ferry_status load_resident(ferry_stream *stream, const ferry_global *global, const void *load_value)
{
    uintptr_t begin = (uintptr_t)global->address;
    ferry_record record = {
        .item = {.name = global->name, .base = global->address}, .begin = begin, .end = begin + global->bytes};
    bool was_present = ferry_globals_find(stream->device, global) != NULL;
    FERRY_TRY(ferry_mappings_allocate(stream->device, &record, 1, 0, NULL));
    ferry_mapping *mapping = ferry_globals_find(stream->device, global);
    if (mapping->origin == FERRY_ORIGIN_CLAUSE)
        mapping->origin = FERRY_ORIGIN_RESIDENT;
    if (was_present)
        return FERRY_OK;
    uintptr_t value = load_value ? (uintptr_t)load_value : begin;
    FERRY_TRY(global->flags & FERRY_GLOBAL_ZEROED
                  ? ferry_stream_clear(stream, mapping->device.begin, global->bytes)
                  : ferry_copy(stream, FERRY_TO_DEVICE, mapping->device.begin, value, global->bytes));
    if (ferry_checking)
        ferry_checker_loaded(mapping);
    return FERRY_OK;
}

/* `defined` is FERRY_GLOBAL_DEFINED or 0. */
static ferry_status load_residents(ferry_stream *stream, unsigned defined)
{
    const ferry_module_state *state = ferry_modules_first();
    for (; state && state->generation > stream->device->generation; state = state->next) {
        for (int i = 0; i < state->module->global_count; i++) {
            const ferry_global *global = &state->module->globals[i];
            unsigned flags = global->flags & (FERRY_GLOBAL_RESIDENT | FERRY_GLOBAL_DEFINED);
            if (global->bytes && global->address && flags == (FERRY_GLOBAL_RESIDENT | defined))
                FERRY_TRY(load_resident(stream, global, state->load_values[i]));
        }
    }
    return FERRY_OK;
}

static ferry_status relocate(ferry_stream *stream, const ferry_global *global)
{
    for (int i = 0; i < global->relocation_count; i++) {
        const ferry_relocation *relocation = &global->relocations[i];
        uintptr_t start = (uintptr_t)relocation->target;
        const ferry_mapping *target = ferry_present_find(&stream->device->present, start, start + 1);
        if (target && target->origin == FERRY_ORIGIN_RESIDENT)
            FERRY_TRY(ferry_attach_initial(stream, (uintptr_t)global->address + relocation->offset, target,
                                           start + (uintptr_t)relocation->addend));
    }
    return FERRY_OK;
}

static ferry_status relocate_residents(ferry_stream *stream)
{
    const ferry_module_state *state = ferry_modules_first();
    for (; state && state->generation > stream->device->generation; state = state->next)
        for (int i = 0; i < state->module->global_count; i++)
            FERRY_TRY(relocate(stream, &state->module->globals[i]));
    return FERRY_OK;
}

/* Definitions go first, since only they know the value at load. */
ferry_status ferry_globals_load(ferry_device *device)
{
    ferry_stream *stream = NULL;
    FERRY_TRY(ferry_stream_open(device, FERRY_QUEUE_SYNC, &stream));
    pthread_mutex_lock(&device->lock);
    ferry_status status = load_residents(stream, FERRY_GLOBAL_DEFINED);
    if (status == FERRY_OK)
        status = load_residents(stream, 0);
    if (status == FERRY_OK)
        status = relocate_residents(stream);
    pthread_mutex_unlock(&device->lock);
    return status == FERRY_OK ? ferry_stream_wait(stream) : status;
}

void ferry_globals_unload(ferry_device *device, const ferry_module *module)
{
    pthread_mutex_lock(&device->lock);
    for (int i = 0; i < module->global_count; i++) {
        const ferry_global *global = &module->globals[i];
        ferry_mapping *mapping = global->flags & FERRY_GLOBAL_DEFINED ? ferry_globals_find(device, global) : NULL;
        if (mapping && mapping->origin == FERRY_ORIGIN_RESIDENT)
            ferry_present_remove(&device->present, mapping);
    }
    pthread_mutex_unlock(&device->lock);
}

static bool points_to_mapped_data(const ferry_device *device, const ferry_global *global)
{
    uintptr_t value = 0;
    if (!(global->flags & FERRY_GLOBAL_POINTER))
        return false;
    memcpy(&value, global->address, sizeof value);
    return ferry_present_find_pointer(&device->present, value) != NULL;
}

/* Kernels may store its addresses anywhere. */
static ferry_status create_heap(ferry_device *device)
{
    enum { SHARE_OF_MEMORY = 16, MOST_BYTES = 1 << 30 };
    ferry_stream *stream = ferry_stream_of(device, FERRY_QUEUE_SYNC);
    ferry_gpu_heap empty = {.used = sizeof empty,
                            .size = least(device->info.memory_bytes / SHARE_OF_MEMORY, MOST_BYTES)};
    if (ferry_pool_allocate(&device->memory, empty.size, NULL, &device->heap) != FERRY_OK)
        return ferry_fail(FERRY_NO_MEMORY, "there is no room for the heap of kernels: %s", ferry_failure());
    device->addresses_escaped = true;
    FERRY_TRY(ferry_upload(stream, device->heap->address, &empty, sizeof empty));
    return ferry_stream_wait(stream);
}

static ferry_status add_global(ferry_device *device, const ferry_global *global, ferry_items *items)
{
    if (global->flags & FERRY_GLOBAL_HEAP)
        return device->heap || device->backend->runs_cpu_code ? FERRY_OK : create_heap(device);
    if (ferry_uses_host_memory(device) && !ferry_globals_find(device, global))
        return FERRY_OK;
    unsigned back = global->flags & FERRY_GLOBAL_CONSTANT ? 0 : FERRY_MAP_FROM;
    ferry_items_add(items, &(ferry_item){.name = global->name,
                                         .flags = FERRY_MAP_IMPLICIT | FERRY_MAP_TO | back,
                                         .base = global->address,
                                         .begin = global->address,
                                         .bytes = global->bytes});
    if (ferry_globals_find(device, global))
        return FERRY_OK;
    if (!global->bytes && !(global->flags & FERRY_GLOBAL_DEFINED))
        return ferry_fail(FERRY_ABSENT, "'%s' is not present, and its size is unknown: name it in a data clause",
                          global->name);
    if (points_to_mapped_data(device, global))
        ferry_items_add(items, &(ferry_item){.flags = FERRY_MAP_POINTER_ONLY, .pointer = global->address});
    return FERRY_OK;
}

ferry_status ferry_globals_hold(ferry_stream *stream, const ferry_plan *plan, ferry_items *items)
{
    if (!plan->global_count)
        return FERRY_OK;
    ferry_status status = FERRY_OK;
    pthread_mutex_lock(&plan->device->lock);
    for (size_t i = 0; i < plan->global_count && status == FERRY_OK; i++)
        status = add_global(plan->device, &plan->globals[i].global, items);
    pthread_mutex_unlock(&plan->device->lock);
    return status == FERRY_OK ? ferry_data_hold(stream, items) : status;
}

/* Returns whether the plan's table is out of date. */
static bool refresh_addresses(ferry_plan *plan)
{
    if (!plan->table_addresses)
        plan->table_addresses = ferry_new(plan->slot_count * sizeof *plan->table_addresses);
    bool changed = !plan->table;
    for (size_t i = 0; i < plan->global_count; i++) {
        const ferry_used_global *used = &plan->globals[i];
        const ferry_mapping *mapping = ferry_globals_find(plan->device, &used->global);
        uintptr_t address = (uintptr_t)used->global.address + (mapping ? mapping->bias : 0);
        if ((used->global.flags & FERRY_GLOBAL_HEAP) && plan->device->heap)
            address = plan->device->heap->address;
        changed |= plan->table_addresses[used->slot] != address;
        plan->table_addresses[used->slot] = address;
    }
    return changed;
}

/* Any stream may use the table next, so this waits for it. */
static ferry_status replace_table(ferry_plan *plan)
{
    ferry_stream *stream = ferry_stream_of(plan->device, FERRY_QUEUE_SYNC);
    size_t bytes = plan->slot_count * sizeof *plan->table_addresses;
    ferry_block_release(plan->table);
    plan->table = NULL;
    FERRY_TRY(ferry_pool_allocate(&plan->device->memory, bytes, stream, &plan->table));
    FERRY_TRY(ferry_upload(stream, plan->table->address, plan->table_addresses, bytes));
    return ferry_stream_wait(stream);
}

ferry_status ferry_globals_table(ferry_plan *plan, ferry_block **out)
{
    pthread_mutex_lock(&plan->device->lock);
    ferry_status status = refresh_addresses(plan) ? replace_table(plan) : FERRY_OK;
    if (status == FERRY_OK)
        *out = ferry_block_retain(plan->table);
    pthread_mutex_unlock(&plan->device->lock);
    return status;
}
