/* acc_memory.c: OpenACC's routines that allocate and copy device memory. */
#include "api/routines.h"
#include "services/memory.h"
#include "services/select.h"

void *ferry_acc_malloc(size_t bytes)
{
    return ferry_memory_allocate(FERRY_ROUTINE_SITE("acc_malloc"), ferry_acc_current(), bytes);
}

void ferry_acc_free(void *address)
{
    ferry_memory_free(FERRY_ROUTINE_SITE("acc_free"), ferry_acc_current(), address);
}

static void copy(const char *routine, ferry_direction direction, void *to, const void *from, size_t bytes, int queue)
{
    ferry_device *device = ferry_acc_current();
    ferry_device *host = ferry_machine_get()->host;
    ferry_events_at(FERRY_ROUTINE_SITE(routine));
    ferry_status status =
        ferry_memory_copy(direction == FERRY_FROM_DEVICE ? host : device, direction == FERRY_TO_DEVICE ? host : device,
                          (ferry_transfer){.to = to, .from = from, .bytes = bytes, .rows = 1}, queue);
    ferry_check(FERRY_ROUTINE_SITE(routine), device, status);
}

void ferry_acc_memcpy_to_device(void *to, void *from, size_t bytes)
{
    copy("acc_memcpy_to_device", FERRY_TO_DEVICE, to, from, bytes, acc_async_sync);
}

void ferry_acc_memcpy_to_device_async(void *to, void *from, size_t bytes, int queue)
{
    copy("acc_memcpy_to_device_async", FERRY_TO_DEVICE, to, from, bytes, queue);
}

void ferry_acc_memcpy_from_device(void *to, void *from, size_t bytes)
{
    copy("acc_memcpy_from_device", FERRY_FROM_DEVICE, to, from, bytes, acc_async_sync);
}

void ferry_acc_memcpy_from_device_async(void *to, void *from, size_t bytes, int queue)
{
    copy("acc_memcpy_from_device_async", FERRY_FROM_DEVICE, to, from, bytes, queue);
}

void ferry_acc_memcpy_device(void *to, void *from, size_t bytes)
{
    copy("acc_memcpy_device", FERRY_WITHIN_DEVICE, to, from, bytes, acc_async_sync);
}

void ferry_acc_memcpy_device_async(void *to, void *from, size_t bytes, int queue)
{
    copy("acc_memcpy_device_async", FERRY_WITHIN_DEVICE, to, from, bytes, queue);
}

static void *find_present(const ferry_site *site, int number, const void *data, size_t bytes, ferry_device **device)
{
    ferry_events_at(site);
    *device = ferry_acc_numbered(site, number);
    void *address = ferry_memory_mapped(site, *device, data, bytes);
    if (!address) {
        ferry_fail(FERRY_ABSENT, "the data is not present (%zu bytes at %p)", bytes, data);
        ferry_stop(site, *device);
    }
    return address;
}

/* Unlike the other copies, this one takes host addresses. */
static void copy_between(const char *routine, void *to, const void *from, size_t bytes, int to_number, int from_number,
                         int queue)
{
    if (!bytes)
        return;
    const ferry_site *site = FERRY_ROUTINE_SITE(routine);
    ferry_device *target = NULL;
    ferry_device *source = NULL;
    ferry_transfer transfer = {.to = find_present(site, to_number, to, bytes, &target),
                               .from = find_present(site, from_number, from, bytes, &source),
                               .bytes = bytes,
                               .rows = 1};
    ferry_check(site, source, ferry_memory_copy(target, source, transfer, queue));
}

void ferry_acc_memcpy_d2d(void *to, void *from, size_t bytes, int to_device, int from_device)
{
    copy_between("acc_memcpy_d2d", to, from, bytes, to_device, from_device, acc_async_sync);
}

void ferry_acc_memcpy_d2d_async(void *to, void *from, size_t bytes, int to_device, int from_device, int queue)
{
    copy_between("acc_memcpy_d2d_async", to, from, bytes, to_device, from_device, queue);
}
