#include "data/replicas.h"

#include "base/entry.h"
#include "data/spill.h"
#include "data/transfer.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

static int copy_count(void)
{
    return ferry_machine_get()->accelerators + 1;
}

static ferry_interval whole_of(const ferry_replicas *replicas)
{
    return (ferry_interval){replicas->original->host_begin, replicas->original->host_end};
}

ferry_replicas *ferry_replicas_of(ferry_device *home, const ferry_mapping *mapping, const char *name)
{
    ferry_replicas *replicas = mapping->block->replicas;
    if (!replicas) {
        replicas = mapping->block->replicas =
            ferry_new(sizeof *replicas + (size_t)copy_count() * sizeof(ferry_replica));
        replicas->home = home;
        replicas->original = mapping->block;
        replicas->keeper = ferry_device_index(mapping->block->pool->device);
        replicas->on[replicas->keeper] = (ferry_replica){.room = whole_of(replicas), .bias = mapping->bias};
        ferry_intervals_add(&replicas->on[replicas->keeper].valid, whole_of(replicas));
        DL_PREPEND(home->replicas, replicas);
    }
    if (!*replicas->name)
        snprintf(replicas->name, sizeof replicas->name, "%s", name);
    return replicas;
}

void ferry_replicas_destroy(ferry_replicas *replicas)
{
    DL_DELETE(replicas->home->replicas, replicas);
    replicas->original->replicas = NULL;
    for (int i = 0; i < copy_count(); i++) {
        ferry_block_release(replicas->on[i].block);
        ferry_intervals_clear(&replicas->on[i].valid);
    }
    free(replicas);
}

void ferry_replicas_written(ferry_replicas *replicas, int index, ferry_interval run)
{
    for (int i = 0; i < copy_count(); i++)
        (i == index ? ferry_intervals_add : ferry_intervals_remove)(&replicas->on[i].valid, run);
}

ferry_status ferry_replicas_lose(ferry_replicas *replicas, int index)
{
    ferry_intervals *only = &replicas->on[index].valid;
    for (int i = 0; i < copy_count(); i++)
        if (i != index)
            ferry_intervals_remove_all(only, &replicas->on[i].valid);
    if (only->count)
        return ferry_fail(FERRY_DEVICE_LOST, "the device was lost with the only copy of part of '%s'", replicas->name);
    return FERRY_OK;
}

static ferry_status read_from(const ferry_replica *copy, ferry_device *source, const char *name, ferry_stream *stream,
                              uintptr_t bias, ferry_intervals *wanted)
{
    FERRY_EACH_INTERVAL(run, wanted) {
        FERRY_EACH_INTERVAL(valid, &copy->valid) {
            ferry_interval part = ferry_interval_common(*run, *valid);
            if (ferry_interval_bytes(part))
                FERRY_TRY(ferry_copy_between(stream, part.begin + bias, source, part.begin + copy->bias,
                                             ferry_interval_bytes(part), name));
        }
    }
    ferry_intervals_remove_all(wanted, &copy->valid);
    return FERRY_OK;
}

/* The host's copy is asked first by the host, and last by a device. */
ferry_status ferry_replicas_read(const ferry_replica *copies, const char *name, ferry_stream *stream, uintptr_t bias,
                                 ferry_intervals *wanted)
{
    ferry_status status = FERRY_OK;
    for (int turn = 0; turn < copy_count() && wanted->count && (status == FERRY_OK || status == FERRY_DEVICE_LOST);
         turn++) {
        int index = stream ? turn : copy_count() - 1 - turn;
        ferry_device *source = ferry_machine_get()->devices[index];
        if (!source->is_lost)
            status = read_from(&copies[index], source, name, stream, bias, wanted);
    }
    if (wanted->count && (status == FERRY_OK || status == FERRY_DEVICE_LOST))
        status = stream && ferry_stream_wait(stream) != FERRY_OK
                     ? FERRY_DEVICE_LOST
                     : ferry_fail(FERRY_DEVICE_LOST, "a device was lost with the only copy of part of '%s'", name);
    ferry_intervals_clear(wanted);
    return status == FERRY_OK && stream ? ferry_stream_wait(stream) : status;
}

static ferry_status gather(ferry_replicas *replicas, ferry_interval run)
{
    ferry_replica *own = &replicas->on[ferry_device_index(replicas->home)];
    ferry_intervals stale = {0};
    run = ferry_interval_common(run, whole_of(replicas));
    ferry_intervals_add(&stale, run);
    ferry_intervals_remove_all(&stale, &own->valid);
    if (!stale.count) {
        ferry_intervals_clear(&stale);
        return FERRY_OK;
    }
    ferry_stream *stream = ferry_stream_of(replicas->home, FERRY_QUEUE_SYNC);
    FERRY_TRY(ferry_replicas_read(replicas->on, replicas->name, stream, own->bias, &stale));
    ferry_intervals_add(&own->valid, run);
    return FERRY_OK;
}

ferry_status ferry_replicas_gather(const ferry_mapping *mapping, ferry_interval run)
{
    FERRY_TRY(ferry_spill_restore(mapping));
    ferry_replicas *replicas = ferry_mapping_replicas(mapping);
    return replicas ? gather(replicas, run) : FERRY_OK;
}

ferry_status ferry_replicas_take_back(const ferry_mapping *mapping, ferry_interval run)
{
    FERRY_TRY(ferry_replicas_gather(mapping, run));
    ferry_replicas_overwrite(mapping, run);
    return FERRY_OK;
}

static const ferry_mapping *any_mapping(const ferry_replicas *replicas)
{
    FERRY_EACH_MAPPING(mapping, &replicas->home->present, whole_of(replicas).begin, whole_of(replicas).end)
        if (mapping->block == replicas->original)
            return mapping;
    return NULL;
}

ferry_status ferry_replicas_recall(ferry_replicas *replicas)
{
    if (ferry_block_is_spilled(replicas->original))
        return ferry_spill_restore(any_mapping(replicas));
    FERRY_TRY(gather(replicas, whole_of(replicas)));
    ferry_replicas_written(replicas, ferry_device_index(replicas->home), whole_of(replicas));
    return FERRY_OK;
}

ferry_status ferry_replicas_recall_all(ferry_device *home)
{
    ferry_replicas *replicas = NULL, *next = NULL;
    DL_FOREACH_SAFE(home->replicas, replicas, next)
    FERRY_TRY(ferry_replicas_recall(replicas));
    return FERRY_OK;
}

ferry_status ferry_replicas_pin(const ferry_mapping *mapping)
{
    if (!mapping || !mapping->block)
        return FERRY_OK;
    FERRY_TRY(ferry_spill_restore(mapping));
    mapping->block->is_pinned = true;
    return mapping->block->replicas ? ferry_replicas_recall(mapping->block->replicas) : FERRY_OK;
}
