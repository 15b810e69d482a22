/* pool.h: a device's memory of one kind. Released blocks are kept for reuse. Any thread may call.
 * A block may be released while enqueued work still uses it: it is not handed out where that work could see it. */
#ifndef FERRY_POOL_H
#define FERRY_POOL_H

#include "base/range_map.h"
#include "device/stream.h"

typedef struct ferry_block {
    struct ferry_pool *pool;
    uintptr_t address;
    size_t bytes;
    uintptr_t host_begin, host_end;  /* its holder's: the host range for which it has room, if mappings share it */
    struct ferry_replicas *replicas; /* its holder's: see replicas.h */
    bool is_pinned;                  /* likewise */
    bool is_users;                   /* its holder's: the program allocated it, and may free it */

    atomic_int holders;
    ferry_range range;    /* its addresses */
    ferry_range size;     /* while it is idle, begins at its count of bytes */
    uint64_t released_at; /* on the device's clock */
} ferry_block;

typedef struct ferry_pool {
    struct ferry_device *device;
    ferry_memory kind;
    pthread_mutex_t lock;
    ferry_range_map held, idle, idle_by_size;
    atomic_size_t held_bytes;
    size_t idle_bytes;
} ferry_pool;

void ferry_pool_init(ferry_pool *pool, struct ferry_device *device, ferry_memory kind);
/* If only later work of one stream will touch the block, `user` names it; else it is null.
 * Before failing with FERRY_NO_MEMORY, the pool waits for the device and gives back every idle block. */
ferry_status ferry_pool_allocate(ferry_pool *pool, size_t bytes, const ferry_stream *user, ferry_block **out);
ferry_block *ferry_block_retain(ferry_block *block);
void ferry_block_release(ferry_block *block); /* takes null */
/* The held block that contains `address`, or null. */
ferry_block *ferry_pool_find(ferry_pool *pool, uintptr_t address);
/* The start of the idle block that contains `address`, or 0. */
uintptr_t ferry_pool_find_idle(ferry_pool *pool, uintptr_t address);
/* Waits for the device, and gives back every idle block. */
ferry_status ferry_pool_give_back(ferry_pool *pool);
/* How much of the device's memory could be allocated now. It opens no device. */
size_t ferry_pool_room(ferry_pool *pool);

#endif
