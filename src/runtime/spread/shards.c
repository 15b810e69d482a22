/* shards.c: a loop over resident data that does not fit one device, and so was spilled to the host (see data/spill.h).
 * Each accelerator keeps one block of the iterations, and has memory only for a shard of each such array: the slices of
 * that block, with their halos. Shards stay from loop to loop, so only the halos move. */
#include "base/least.h"
#include "data/spill.h"
#include "spread/loop.h"

/* Neighbouring loops have slightly different blocks, so a shard is wider than one needs: by some iterations, and a
 * part. */
enum { SPARE_ITERATIONS = 2, SPARE_PARTS = 128 };
enum { RESERVED_PARTS = 32 }; /* of a device's memory, for scratch and for small operands */

static bool is_sharded(const ferry_operand *operand)
{
    return !operand->reduction && ferry_mapping_is_spilled(operand->mapping);
}

bool ferry_shards_are_needed(const ferry_operands *operands)
{
    for (size_t i = 0; i < operands->count; i++)
        if (is_sharded(&operands->all[i]))
            return true;
    return false;
}

static ferry_interval shard_for(const ferry_operands *operands, size_t index, ferry_chunk block)
{
    ferry_interval used = ferry_operand_hull(operands, index, block, false);
    size_t bytes = ferry_interval_bytes(used);
    size_t spare = bytes ? SPARE_ITERATIONS * (bytes / (size_t)ferry_chunk_size(block)) + bytes / SPARE_PARTS : 0;
    return ferry_interval_common((ferry_interval){used.begin - least(spare, used.begin), used.end + spare},
                                 operands->all[index].extent);
}

static size_t bytes_for(const ferry_operands *operands, ferry_chunk block)
{
    size_t bytes = 0;
    for (size_t i = 0; i < operands->count; i++)
        bytes += is_sharded(&operands->all[i]) ? ferry_room_for(shard_for(operands, i, block)) : 0;
    return bytes;
}

/* The end of the longest block from `begin`, up to `end`, whose shards the device can hold once it has dropped others.
 */
static long fitting_end(const ferry_loop *loop, const ferry_device *device, long begin, long end)
{
    size_t used = device->memory.held_bytes - ferry_spill_shard_bytes(loop->home, device) +
                  device->info.memory_bytes / RESERVED_PARTS;
    long fitting = begin;
    for (long too_far = end + 1, tried = end; fitting + 1 < too_far; tried = fitting + (too_far - fitting) / 2)
        *(used + bytes_for(&loop->operands, (ferry_chunk){begin, tried}) <= device->info.memory_bytes ? &fitting
                                                                                                      : &too_far) =
            tried;
    return fitting;
}

bool ferry_shards_weigh(ferry_loop *loop)
{
    ferry_worker *workers = loop->policy.workers;
    int host = loop->policy.count - 1;
    double memory_left = 0;
    for (int i = 0; i < host; i++)
        memory_left += workers[i].is_available ? (double)loop->members[i].device->info.memory_bytes : 0;
    long begin = 0;
    pthread_mutex_lock(&loop->home->lock);
    for (int i = 0; i < host; i++) {
        if (!workers[i].is_available)
            continue;
        double memory = (double)loop->members[i].device->info.memory_bytes;
        long share = (long)((double)(loop->policy.total - begin) * (memory / memory_left) + 0.5);
        long end = fitting_end(loop, loop->members[i].device, begin, begin + share);
        workers[i].weight = (double)(end - begin);
        memory_left -= memory;
        begin = end;
    }
    pthread_mutex_unlock(&loop->home->lock);
    workers[host].weight = (double)(loop->policy.total - begin);
    return begin == loop->policy.total;
}

/* The caller holds the home's lock. */
static ferry_status place_on(const ferry_loop *loop, ferry_device *device, ferry_chunk block)
{
    const ferry_operands *operands = &loop->operands;
    for (size_t i = 0; i < operands->count; i++) {
        if (!is_sharded(&operands->all[i]))
            continue;
        ferry_replicas *replicas = ferry_mapping_replicas(operands->all[i].mapping);
        ferry_replica *shard = &replicas->on[ferry_device_index(device)];
        if (ferry_interval_holds(shard->room, ferry_operand_hull(operands, i, block, false)))
            continue;
        ferry_interval room = shard_for(operands, i, block);
        FERRY_TRY(ferry_spill_drop_shard(replicas, device));
        FERRY_TRY(ferry_pool_allocate(&device->memory, ferry_room_for(room), NULL, &shard->block));
        shard->room = room;
        shard->bias = ferry_bias_for(shard->block->address, room);
    }
    return FERRY_OK;
}

ferry_status ferry_shards_place(ferry_loop *loop)
{
    for (int i = 0; i < loop->policy.count - 1; i++) {
        ferry_worker *worker = &loop->policy.workers[i];
        ferry_device *device = loop->members[i].device;
        if (!ferry_chunk_size(worker->own))
            continue;
        pthread_mutex_lock(&loop->home->lock);
        ferry_status status = place_on(loop, device, worker->own);
        if (status == FERRY_NO_MEMORY && (status = ferry_spill_drop_shards(loop->home, device)) == FERRY_OK)
            status = place_on(loop, device, worker->own);
        pthread_mutex_unlock(&loop->home->lock);
        /* A device that is still short of memory fails its first chunk, and others take over. */
        if (status != FERRY_OK && status != FERRY_NO_MEMORY)
            return status;
        long most = ferry_member_capacity(loop, &loop->members[i], worker->grain);
        worker->most = most ? most : 1;
    }
    return FERRY_OK;
}
