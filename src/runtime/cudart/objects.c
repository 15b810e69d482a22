#include "check/checker.h"
#include "cudart/private.h"
#include "ferry/grid.h"

#include <stdlib.h>

typedef struct entry {
    ferry_range range;
    ferry_cudart_object object;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ferry_range_map entries;

void ferry_cudart_remember(ferry_cudart_object object)
{
    entry *added =
        ferry_duplicate(&(entry){{.begin = object.begin, .end = object.begin + object.bytes}, object}, sizeof *added);
    if (ferry_checking && object.kind == FERRY_CUDART_DEVICE_MEMORY && object.data)
        ferry_checker_users_block(object.data);
    pthread_mutex_lock(&lock);
    ferry_range_map_insert(&entries, &added->range);
    pthread_mutex_unlock(&lock);
}

static entry *holder_of(const void *address)
{
    return FERRY_OWNER(ferry_range_map_overlap(&entries, (uintptr_t)address, (uintptr_t)address + 1), entry, range);
}

ferry_cudart_object ferry_cudart_find(const void *address)
{
    pthread_mutex_lock(&lock);
    const entry *found = holder_of(address);
    ferry_cudart_object object = found ? found->object : (ferry_cudart_object){0};
    pthread_mutex_unlock(&lock);
    return object;
}

FERRY_API int ferry_grid_are_apart(const void *first, const void *second)
{
    pthread_mutex_lock(&lock);
    const entry *one = holder_of(first), *other = holder_of(second);
    pthread_mutex_unlock(&lock);
    return !first || (one && (!second || (other && other != one)));
}

static ferry_cudart_object remove_and_unlock(entry *found)
{
    ferry_cudart_object object = found ? found->object : (ferry_cudart_object){0};
    if (found)
        ferry_range_map_remove(&entries, &found->range);
    pthread_mutex_unlock(&lock);
    free(found);
    return object;
}

ferry_cudart_object ferry_cudart_forget(const void *address, unsigned kinds)
{
    pthread_mutex_lock(&lock);
    entry *found = holder_of(address);
    bool matches = found && found->object.begin == (uintptr_t)address && (kinds >> found->object.kind & 1);
    return remove_and_unlock(matches ? found : NULL);
}

ferry_cudart_object ferry_cudart_forget_memory_of(const ferry_device *device)
{
    pthread_mutex_lock(&lock);
    entry *found = FERRY_OWNER(ferry_range_map_at_or_after(&entries, 0), entry, range);
    while (found && (found->object.kind != FERRY_CUDART_DEVICE_MEMORY || found->object.device != device))
        found = FERRY_OWNER(ferry_range_map_next(&entries, &found->range), entry, range);
    return remove_and_unlock(found);
}
