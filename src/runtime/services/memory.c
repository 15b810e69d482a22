#include "services/memory.h"

#include "backends/rows.h"
#include "base/entry.h"
#include "check/checker.h"
#include "data/replicas.h"
#include "data/transfer.h"
#include "device/segments.h"
#include "services/lifecycle.h"
#include "services/select.h"

#include <stdlib.h>

void *ferry_memory_allocate(const ferry_site *site, ferry_device *device, size_t bytes)
{
    if (!bytes)
        return NULL;
    ferry_events_at(site);
    ferry_check(site, device, ferry_device_prepare(device));
    ferry_block *block = NULL;
    ferry_status status = ferry_pool_allocate(&device->memory, bytes, NULL, &block);
    if (status == FERRY_NO_MEMORY)
        return NULL;
    ferry_check(site, device, status);
    block->is_users = true;
    if (ferry_checking)
        ferry_checker_users_block(block);
    ferry_device_expose(device);
    return (void *)block->address;
}

void ferry_memory_free(const ferry_site *site, ferry_device *device, void *address)
{
    if (!address)
        return;
    ferry_block *block = ferry_pool_find(&device->memory, (uintptr_t)address);
    if (!block || !block->is_users || block->address != (uintptr_t)address) {
        ferry_fail(FERRY_INVALID, "%p is not memory that the program allocated on this device", address);
        ferry_stop(site, device);
    }
    ferry_block_release(block);
}

static ferry_status copy_on(ferry_device *device, const ferry_transfer *transfer, int queue)
{
    ferry_stream *stream = NULL;
    FERRY_TRY(ferry_device_prepare(device));
    FERRY_TRY(ferry_stream_open(device, queue, &stream));
    FERRY_TRY(ferry_copy_rows(stream, transfer));
    return ferry_stream_settle(stream);
}

static ferry_status copy_through_host(ferry_device *to, ferry_device *from, const ferry_transfer *transfer)
{
    ferry_transfer down = *transfer;
    ferry_transfer up = *transfer;
    down.direction = FERRY_FROM_DEVICE;
    up.direction = FERRY_TO_DEVICE;
    up.from = down.to = ferry_new(transfer->bytes * transfer->rows);
    up.from_pitch = down.to_pitch = transfer->bytes;
    ferry_status status = copy_on(from, &down, FERRY_QUEUE_SYNC);
    if (status == FERRY_OK)
        status = copy_on(to, &up, FERRY_QUEUE_SYNC);
    free(down.to);
    return status;
}

static ferry_status copy_across(ferry_device *to, ferry_device *from, const ferry_transfer *transfer, int queue)
{
    FERRY_TRY(ferry_device_prepare(to));
    FERRY_TRY(ferry_device_prepare(from));
    FERRY_TRY(ferry_stream_follow(NULL, ferry_stream_of(from, queue)));
    if (!ferry_devices_connect(to, from))
        return copy_through_host(to, from, transfer);
    ferry_stream *stream = ferry_stream_of(to, FERRY_QUEUE_SYNC);
    FERRY_TRY(ferry_copy_from_peer(stream, *transfer, NULL));
    return ferry_stream_wait(stream);
}

/* OpenACC gives that no effect, and OpenCL refuses it. */
static bool is_onto_itself(const ferry_device *to, const ferry_device *from, const ferry_transfer *transfer)
{
    return transfer->to == transfer->from && (transfer->rows == 1 || transfer->to_pitch == transfer->from_pitch) &&
           (to == from || ferry_shared_holds(transfer->to));
}

ferry_status ferry_memory_copy(ferry_device *to, ferry_device *from, ferry_transfer transfer, int queue)
{
    FERRY_TRY(ferry_acc_queue(queue, &queue));
    if (!transfer.bytes || !transfer.rows)
        return FERRY_OK;
    if (!transfer.to || !transfer.from)
        return ferry_fail(FERRY_INVALID, "an address is null");
    if (is_onto_itself(to, from, &transfer))
        return FERRY_OK;
    if (to->is_host && from->is_host) {
        ferry_rows_copy(&transfer);
        return FERRY_OK;
    }
    if (to == from)
        transfer.direction = FERRY_WITHIN_DEVICE;
    else if (to->is_host || from->is_host)
        transfer.direction = to->is_host ? FERRY_FROM_DEVICE : FERRY_TO_DEVICE;
    else
        return copy_across(to, from, &transfer, queue);
    return copy_on(to->is_host ? from : to, &transfer, queue);
}

typedef enum interest { IN_PRESENCE, IN_CONTENTS, IN_ADDRESS } interest;

static void *look_up(const ferry_site *site, ferry_device *device, const void *host, size_t bytes, interest wanted)
{
    if (device->is_host)
        return (void *)host;
    ferry_check(site, device, ferry_device_prepare(device));
    ferry_interval run = {(uintptr_t)host, (uintptr_t)host + (bytes ? bytes : 1)};
    pthread_mutex_lock(&device->lock);
    const ferry_mapping *mapping = ferry_present_find_whole(&device->present, run.begin, run.end);
    if (wanted != IN_PRESENCE)
        ferry_check(site, device,
                    wanted == IN_ADDRESS ? ferry_replicas_pin(mapping) : ferry_replicas_take_back(mapping, run));
    uintptr_t address = mapping ? run.begin + mapping->bias : 0;
    pthread_mutex_unlock(&device->lock);
    return (void *)address;
}

bool ferry_memory_is_present(const ferry_site *site, ferry_device *device, const void *host, size_t bytes)
{
    return look_up(site, device, host, bytes, IN_PRESENCE) != NULL;
}

void *ferry_memory_mapped(const ferry_site *site, ferry_device *device, const void *host, size_t bytes)
{
    return look_up(site, device, host, bytes, IN_CONTENTS);
}

void *ferry_memory_lend(const ferry_site *site, ferry_device *device, const void *host)
{
    void *address = look_up(site, device, host, 0, IN_ADDRESS);
    ferry_device_expose(device);
    return address;
}
