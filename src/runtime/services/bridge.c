#include "services/bridge.h"

#include "backends/rows.h"
#include "data/transfer.h"
#include "services/lifecycle.h"
#include "services/memory.h"
#include "services/select.h"

static ferry_driver *host_driver;

static const ferry_backend *backend_of(const ferry_device *device)
{
    return device ? device->backend : &ferry_host_backend;
}

/* The host is opened here, so that a program without device data never looks for GPUs. */
static void open_host(void)
{
    ferry_check(NULL, NULL, ferry_host_backend.open(0, "", &host_driver));
}

static ferry_driver *driver_of(const ferry_device *device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_host);
    return device ? device->driver : host_driver;
}

static ferry_stream *stream_of(const ferry_site *site, ferry_device *device)
{
    ferry_stream *stream = NULL;
    ferry_check(site, device, ferry_stream_open(device, FERRY_QUEUE_SYNC, &stream));
    return stream;
}

static ferry_pool *pool_of(ferry_device *device, ferry_memory kind)
{
    return kind == FERRY_MEMORY_PINNED ? &device->pinned : &device->memory;
}

ferry_device *ferry_bridge_device(const ferry_site *site)
{
    ferry_device *device = ferry_acc_current();
    if (device->is_host)
        return NULL;
    ferry_events_at(site);
    ferry_check(site, device, ferry_device_prepare(device));
    if (device->backend->make_current)
        device->backend->make_current(device->driver, false);
    return device;
}

const char *ferry_bridge_kind(const ferry_device *device)
{
    return backend_of(device)->name;
}

void *ferry_bridge_find(const ferry_site *site, ferry_device *device, const void *host, size_t bytes)
{
    return ferry_memory_mapped(site, device, host, bytes);
}

void ferry_bridge_copy(const ferry_site *site, ferry_device *device, const ferry_transfer *transfer)
{
    if (device)
        ferry_check(site, device, ferry_copy_rows(stream_of(site, device), transfer));
    else
        ferry_rows_copy(transfer);
}

void ferry_bridge_wait(const ferry_site *site, ferry_device *device, bool for_all_queues)
{
    if (device)
        ferry_check(site, device,
                    for_all_queues ? ferry_streams_wait(device) : ferry_stream_wait(stream_of(site, device)));
}

void *ferry_bridge_allocate(const ferry_site *site, ferry_device *device, ferry_memory kind, size_t bytes)
{
    if (!device) {
        void *address = NULL;
        ferry_check(site, NULL, ferry_host_backend.allocate(driver_of(NULL), kind, bytes, &address));
        return address;
    }
    ferry_block *block = NULL;
    ferry_check(site, device, ferry_pool_allocate(pool_of(device, kind), bytes, NULL, &block));
    return (void *)block->address;
}

void ferry_bridge_release(ferry_device *device, ferry_memory kind, void *address)
{
    if (address && device)
        ferry_block_release(ferry_pool_find(pool_of(device, kind), (uintptr_t)address));
    else if (address)
        ferry_host_backend.release(driver_of(NULL), kind, address);
}

bool ferry_bridge_export(ferry_device *device, const void *address, ferry_export *out)
{
    const ferry_backend *backend = backend_of(device);
    return backend->export_memory && backend->export_memory(driver_of(device), address, out) == FERRY_OK;
}

void *ferry_bridge_import(ferry_device *device, const ferry_export *exported)
{
    void *address = NULL;
    return backend_of(device)->import_memory(driver_of(device), exported, &address) == FERRY_OK ? address : NULL;
}

void ferry_bridge_forget(ferry_device *device, const ferry_export *exported, void *address)
{
    if (address)
        backend_of(device)->forget_import(driver_of(device), exported, address);
}
