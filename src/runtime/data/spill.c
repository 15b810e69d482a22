#include "data/spill.h"

#include "check/checker.h"
#include "data/address.h"
#include "data/allocate.h"
#include "data/attach.h"
#include "data/transfer.h"

#include <stdio.h>
#include <string.h>

enum { LARGE_PARTS = 64 }; /* a block of such a part of the device's memory is large */

atomic_bool ferry_spill_is_allowed;

static bool is_large(const ferry_device *home, size_t bytes)
{
    return bytes >= home->info.memory_bytes / LARGE_PARTS;
}

/* Points the mappings of one block, and the pointers that are attached to it, into another. */
static ferry_status rehouse(ferry_device *home, ferry_block *from, ferry_block *to)
{
    uintptr_t distance = to->address - from->address;
    ferry_stream *stream = ferry_stream_of(home, FERRY_QUEUE_SYNC);
    to->host_begin = from->host_begin;
    to->host_end = from->host_end;
    if (from->replicas)
        ferry_replicas_destroy(from->replicas);
    ferry_block_retain(from);
    FERRY_EACH_MAPPING(mapping, &home->present, from->host_begin, from->host_end)
        if (mapping->block == from)
            ferry_present_rebase(&home->present, mapping, mapping->bias + distance, ferry_block_retain(to));
    ferry_status status = ferry_attachments_shift(stream, from, distance);
    ferry_block_release(from);
    return status == FERRY_OK ? ferry_stream_wait(stream) : status;
}

/* ---- Out ---- */

void ferry_spill_adopt(ferry_device *home, const ferry_mapping *mapping, const char *name)
{
    if (ferry_mapping_is_spilled(mapping))
        ferry_replicas_of(home, mapping, name);
}

static ferry_status read_contents(ferry_device *home, const ferry_mapping *member, uintptr_t bias, uint64_t serial)
{
    const ferry_block *block = member->block;
    FERRY_EACH_MAPPING(mapping, &home->present, block->host_begin, block->host_end) {
        ferry_interval run = {mapping->host.begin, mapping->host.end};
        if (mapping->block != block || mapping->created_by == serial)
            continue;
        FERRY_TRY(ferry_replicas_gather(mapping, run));
        FERRY_TRY(ferry_copy_between(NULL, run.begin + bias, home, run.begin + mapping->bias, ferry_interval_bytes(run),
                                     NULL));
    }
    return FERRY_OK;
}

static ferry_status spill(ferry_device *home, const ferry_mapping *mapping, uint64_t serial)
{
    ferry_block *from = mapping->block, *to = NULL;
    char name[sizeof from->replicas->name];
    snprintf(name, sizeof name, "%s", from->replicas ? from->replicas->name : "");
    FERRY_TRY(ferry_streams_wait(home));
    FERRY_TRY(ferry_pool_allocate(&ferry_machine_get()->host->memory, from->bytes, NULL, &to));
    ferry_status status = read_contents(home, mapping, mapping->bias + (to->address - from->address), serial);
    if (status == FERRY_OK)
        status = rehouse(home, from, to);
    ferry_spill_adopt(home, mapping, name);
    ferry_block_release(to);
    return status;
}

ferry_status ferry_spill_all(ferry_device *home, uint64_t serial)
{
    FERRY_EACH_MAPPING(mapping, &home->present, 0, UINTPTR_MAX) {
        const ferry_block *block = mapping->block;
        if (block && block->pool == &home->memory && is_large(home, block->bytes) &&
            ferry_block_can_move(&home->present, block) &&
            !ferry_present_find_attachment(&home->present, block->host_begin, block->host_end))
            FERRY_TRY(spill(home, mapping, serial));
    }
    return FERRY_OK;
}

ferry_status ferry_spill_allocate(ferry_device *home, size_t bytes, uint64_t serial, ferry_block **out)
{
    if (!ferry_spill_is_allowed || ferry_checking || home->is_host)
        return FERRY_NO_MEMORY;
    FERRY_TRY(ferry_spill_all(home, serial));
    if (is_large(home, bytes))
        return ferry_pool_allocate(&ferry_machine_get()->host->memory, bytes, NULL, out);
    FERRY_TRY(ferry_spill_drop_shards(home, home));
    return ferry_pool_allocate(&home->memory, bytes, NULL, out);
}

/* ---- Shards ---- */

ferry_status ferry_spill_drop_shard(ferry_replicas *replicas, const ferry_device *device)
{
    ferry_replica *shard = &replicas->on[ferry_device_index(device)], *whole = &replicas->on[replicas->keeper];
    ferry_intervals only_here = {0};
    ferry_intervals_add_all(&only_here, &shard->valid);
    ferry_intervals_remove_all(&only_here, &whole->valid);
    FERRY_TRY(ferry_replicas_read(replicas->on, replicas->name, NULL, whole->bias, &only_here));
    ferry_intervals_add_all(&whole->valid, &shard->valid);
    ferry_intervals_clear(&shard->valid);
    ferry_block_release(shard->block);
    *shard = (ferry_replica){0};
    return FERRY_OK;
}

ferry_status ferry_spill_drop_shards(const ferry_device *home, const ferry_device *device)
{
    for (ferry_replicas *replicas = home->replicas; replicas; replicas = replicas->next)
        if (ferry_block_is_spilled(replicas->original))
            FERRY_TRY(ferry_spill_drop_shard(replicas, device));
    return FERRY_OK;
}

size_t ferry_spill_shard_bytes(const ferry_device *home, const ferry_device *device)
{
    size_t bytes = 0;
    for (const ferry_replicas *replicas = home->replicas; replicas; replicas = replicas->next) {
        const ferry_block *shard = replicas->on[ferry_device_index(device)].block;
        bytes += shard && ferry_block_is_spilled(replicas->original) ? shard->bytes : 0;
    }
    return bytes;
}

/* ---- Back ---- */

ferry_status ferry_spill_restore(const ferry_mapping *mapping)
{
    if (!ferry_mapping_is_spilled(mapping))
        return FERRY_OK;
    ferry_block *from = mapping->block, *to = NULL;
    ferry_replicas *replicas = from->replicas;
    ferry_device *home = replicas->home;
    FERRY_TRY(ferry_spill_drop_shards(home, home));
    ferry_status status = ferry_pool_allocate(&home->memory, from->bytes, NULL, &to);
    if (status != FERRY_OK)
        return ferry_fail(status,
                          "only a spread loop can use '%s', which is shared out because it does not fit the device: %s",
                          *replicas->name ? replicas->name : "this data", ferry_failure());
    ferry_intervals all = {0};
    ferry_intervals_add(&all, (ferry_interval){from->host_begin, from->host_end});
    status = ferry_replicas_read(replicas->on, replicas->name, ferry_stream_of(home, FERRY_QUEUE_SYNC),
                                 mapping->bias + (to->address - from->address), &all);
    if (status == FERRY_OK)
        status = rehouse(home, from, to);
    ferry_block_release(to);
    return status;
}

static const ferry_mapping *mapping_of(ferry_device *home, const ferry_call *call, const ferry_address *address)
{
    uintptr_t value = ferry_call_word(call, address);
    ferry_mapping *mapping = NULL;
    ferry_address_translate(home, address, &value, &mapping);
    return mapping;
}

ferry_status ferry_spill_restore_call(ferry_device *home, const ferry_call *call)
{
    bool needs_room = false;
    for (int i = 0; i < call->address_count; i++)
        needs_room |= ferry_mapping_is_spilled(mapping_of(home, call, &call->addresses[i]));
    if (needs_room)
        FERRY_TRY(ferry_spill_all(home, 0));
    for (int i = 0; i < call->address_count && needs_room; i++) {
        const ferry_mapping *mapping = mapping_of(home, call, &call->addresses[i]);
        ferry_spill_adopt(home, mapping, call->addresses[i].name);
        FERRY_TRY(ferry_spill_restore(mapping));
    }
    return FERRY_OK;
}
