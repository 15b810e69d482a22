#include "offload/lasting.h"

#include "base/entry.h"
#include "data/data.h"

#include <string.h>

typedef struct storage {
    ferry_range variable;
    const ferry_device *device;
    char *key;
    ferry_block *block;
} storage;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ferry_range_map storages;

static storage *find_storage(const ferry_device *device, const char *key, uintptr_t begin, uintptr_t end)
{
    for (ferry_range *range = ferry_range_map_at_or_after(&storages, begin); range && range->begin == begin;
         range = ferry_range_map_next(&storages, range)) {
        storage *known = FERRY_OWNER(range, storage, variable);
        if (known->device == device && range->end == end && !strcmp(known->key, key))
            return known;
    }
    return NULL;
}

static ferry_status provide_storage(ferry_stream *stream, const char *key, const ferry_item *variable, storage **out)
{
    uintptr_t begin = (uintptr_t)variable->begin, end = begin + variable->bytes;
    *out = find_storage(stream->device, key, begin, end);
    if (*out)
        return FERRY_OK;
    storage made = {.variable = {.begin = begin, .end = end}, .device = stream->device};
    FERRY_TRY(ferry_pool_allocate(&stream->device->memory, variable->bytes, NULL, &made.block));
    made.key = ferry_duplicate(key, strlen(key) + 1);
    *out = ferry_duplicate(&made, sizeof made);
    ferry_range_map_insert(&storages, &(*out)->variable);
    return ferry_stream_clear(stream, made.block->address, variable->bytes);
}

ferry_status ferry_lasting_lend(ferry_stream *stream, const char *key, const ferry_item *variable, bool *is_lent)
{
    ferry_device *device = stream->device;
    uintptr_t begin = (uintptr_t)variable->begin;
    pthread_mutex_lock(&device->lock);
    bool is_present = ferry_present_find(&device->present, begin, begin + variable->bytes);
    pthread_mutex_unlock(&device->lock);
    if (is_present || !variable->bytes)
        return FERRY_OK;
    storage *kept = NULL;
    pthread_mutex_lock(&lock);
    ferry_status status = provide_storage(stream, key, variable, &kept);
    pthread_mutex_unlock(&lock);
    FERRY_TRY(status);
    FERRY_TRY(ferry_data_associate(device, begin, kept->block->address, variable->bytes));
    *is_lent = true;
    return FERRY_OK;
}
