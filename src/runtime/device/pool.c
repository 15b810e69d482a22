#include "device/pool.h"

#include "base/entry.h"
#include "check/checker.h"
#include "device/device.h"
#include "device/tools.h"

#include <stdlib.h>

enum {
    GRAIN = 256,
    MOST_IN_FLIGHT = 64, /* released blocks of one size that work may still use; then the host waits for the device */
    MOST_IDLE_PINNED = 64 << 20
};

void ferry_pool_init(ferry_pool *pool, ferry_device *device, ferry_memory kind)
{
    pool->device = device;
    pool->kind = kind;
    pthread_mutex_init(&pool->lock, NULL);
}

static void remove_idle(ferry_pool *pool, ferry_block *block)
{
    ferry_range_map_remove(&pool->idle, &block->range);
    ferry_range_map_remove(&pool->idle_by_size, &block->size);
    pool->idle_bytes -= block->bytes;
}

static ferry_status give_back_all(ferry_pool *pool)
{
    FERRY_TRY(ferry_streams_catch_up(pool->device, true));
    uint64_t horizon = ferry_streams_horizon(pool->device, NULL);
    ferry_range *range = ferry_range_map_at_or_after(&pool->idle, 0);
    while (range) {
        ferry_block *block = FERRY_OWNER(range, ferry_block, range);
        range = ferry_range_map_next(&pool->idle, range);
        if (block->released_at >= horizon)
            continue;
        remove_idle(pool, block);
        if (pool->kind == FERRY_MEMORY_DEVICE)
            ferry_tools_tell_data(acc_ev_free, pool->device, NULL, block->bytes, 0, block->address);
        pool->device->backend->release(pool->device->driver, pool->kind, (void *)block->address);
        free(block);
    }
    return FERRY_OK;
}

ferry_status ferry_pool_give_back(ferry_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    ferry_status status = pool->idle_bytes ? give_back_all(pool) : FERRY_OK;
    pthread_mutex_unlock(&pool->lock);
    return status;
}

/* Takes the best fit that is at most a quarter too large. `in_flight` counts the fits that work may still use. */
static ferry_block *take_idle(ferry_pool *pool, size_t bytes, const ferry_stream *user, int *in_flight)
{
    uint64_t horizon = ferry_streams_horizon(pool->device, user);
    ferry_range *range = ferry_range_map_at_or_after(&pool->idle_by_size, bytes);
    for (*in_flight = 0; range && range->begin - bytes <= bytes / 4 && *in_flight < MOST_IN_FLIGHT; ++*in_flight) {
        ferry_block *block = FERRY_OWNER(range, ferry_block, size);
        if (block->released_at < horizon) {
            remove_idle(pool, block);
            return block;
        }
        range = ferry_range_map_next(&pool->idle_by_size, range);
    }
    return NULL;
}

static ferry_status allocate_fresh(ferry_pool *pool, size_t bytes, ferry_block **out)
{
    ferry_device *device = pool->device;
    if (pool->idle_bytes > (pool->kind == FERRY_MEMORY_PINNED ? MOST_IDLE_PINNED : device->info.memory_bytes / 4))
        FERRY_TRY(give_back_all(pool));
    void *address = NULL;
    ferry_status status = device->backend->allocate(device->driver, pool->kind, bytes, &address);
    if (status == FERRY_NO_MEMORY) {
        FERRY_TRY(give_back_all(pool));
        status = device->backend->allocate(device->driver, pool->kind, bytes, &address);
    }
    FERRY_TRY(status);
    if (pool->kind == FERRY_MEMORY_DEVICE)
        ferry_tools_tell_data(acc_ev_alloc, device, NULL, bytes, 0, (uintptr_t)address);
    *out = ferry_new(sizeof **out);
    (*out)->address = (uintptr_t)address;
    (*out)->bytes = bytes;
    return FERRY_OK;
}

static ferry_status obtain(ferry_pool *pool, size_t bytes, const ferry_stream *user, ferry_block **out)
{
    int in_flight = 0;
    *out = take_idle(pool, bytes, user, &in_flight);
    if (!*out && in_flight) {
        FERRY_TRY(ferry_streams_catch_up(pool->device, in_flight == MOST_IN_FLIGHT));
        *out = take_idle(pool, bytes, user, &in_flight);
    }
    return *out ? FERRY_OK : allocate_fresh(pool, bytes, out);
}

static void explain_shortage(const ferry_pool *pool, size_t bytes)
{
    const ferry_device_info *info = &pool->device->info;
    if (pool->kind == FERRY_MEMORY_PINNED)
        ferry_fail(FERRY_NO_MEMORY, "out of pinned host memory: %zu bytes are needed", bytes);
    else if (info->max_block_bytes && bytes > info->max_block_bytes)
        ferry_fail(FERRY_NO_MEMORY, "out of device memory: %zu bytes are needed, and the driver's largest block is %zu",
                   bytes, info->max_block_bytes);
    else
        ferry_fail(FERRY_NO_MEMORY, "out of device memory: %zu bytes are needed, and %zu of %zu are in use", bytes,
                   (size_t)pool->held_bytes, info->memory_bytes);
}

ferry_status ferry_pool_allocate(ferry_pool *pool, size_t bytes, const ferry_stream *user, ferry_block **out)
{
    ferry_status status = FERRY_NO_MEMORY;
    ferry_block *block = NULL;
    pthread_mutex_lock(&pool->lock);
    if (bytes <= PTRDIFF_MAX)
        status = obtain(pool, bytes ? (bytes + GRAIN - 1) / GRAIN * GRAIN : GRAIN, user, &block);
    if (status == FERRY_OK) {
        *block = (ferry_block){.pool = pool,
                               .address = block->address,
                               .bytes = block->bytes,
                               .holders = 1,
                               .range = {.begin = block->address, .end = block->address + block->bytes}};
        ferry_range_map_insert(&pool->held, &block->range);
        pool->held_bytes += block->bytes;
        *out = block;
    }
    pthread_mutex_unlock(&pool->lock);
    if (status == FERRY_OK && ferry_checking)
        ferry_checker_allocated(block, bytes);
    if (status == FERRY_NO_MEMORY)
        explain_shortage(pool, bytes);
    return status;
}

ferry_block *ferry_block_retain(ferry_block *block)
{
    block->holders++;
    return block;
}

void ferry_block_release(ferry_block *block)
{
    if (!block || --block->holders > 0)
        return;
    if (ferry_checking)
        ferry_checker_released(block);
    ferry_pool *pool = block->pool;
    pthread_mutex_lock(&pool->lock);
    ferry_range_map_remove(&pool->held, &block->range);
    pool->held_bytes -= block->bytes;
    block->released_at = pool->device->streams.clock;
    block->size.begin = block->bytes;
    ferry_range_map_insert(&pool->idle_by_size, &block->size);
    ferry_range_map_insert(&pool->idle, &block->range);
    pool->idle_bytes += block->bytes;
    pthread_mutex_unlock(&pool->lock);
}

ferry_block *ferry_pool_find(ferry_pool *pool, uintptr_t address)
{
    pthread_mutex_lock(&pool->lock);
    ferry_range *range = ferry_range_map_overlap(&pool->held, address, address + 1);
    pthread_mutex_unlock(&pool->lock);
    return FERRY_OWNER(range, ferry_block, range);
}

uintptr_t ferry_pool_find_idle(ferry_pool *pool, uintptr_t address)
{
    pthread_mutex_lock(&pool->lock);
    const ferry_range *range = ferry_range_map_overlap(&pool->idle, address, address + 1);
    uintptr_t begin = range ? range->begin : 0;
    pthread_mutex_unlock(&pool->lock);
    return begin;
}

size_t ferry_pool_room(ferry_pool *pool)
{
    const ferry_device *device = pool->device;
    size_t unused = 0;
    pthread_mutex_lock(&pool->lock);
    size_t room = pool->held_bytes < device->info.memory_bytes ? device->info.memory_bytes - pool->held_bytes : 0;
    if (device->backend->free_bytes && device->driver &&
        device->backend->free_bytes(device->driver, &unused) == FERRY_OK)
        room = unused + pool->idle_bytes;
    pthread_mutex_unlock(&pool->lock);
    return room;
}
