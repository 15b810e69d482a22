/* acc_data.c: OpenACC's routines for mapped data. */
#include "api/routines.h"
#include "data/data.h"
#include "services/lifecycle.h"
#include "services/memory.h"
#include "services/select.h"

/* Does what the directive with this one item would. */
static void act(const char *routine, void (*action)(ferry_construct *), const ferry_item *item, int queue)
{
    ferry_construct construct;
    const ferry_site *site = FERRY_ROUTINE_SITE(routine);
    ferry_begin(&construct, site, FERRY_DEVICE_ACC, queue);
    ferry_add(&construct, item);
    action(&construct);
    ferry_end(&construct);
}

static void act_on_data(const char *routine, void (*action)(ferry_construct *), unsigned flags, void *data,
                        size_t bytes, int queue)
{
    act(routine, action, &(ferry_item){.flags = flags, .base = data, .begin = data, .bytes = bytes}, queue);
}

static void act_on_pointer(const char *routine, void (*action)(ferry_construct *), unsigned flags, void **pointer,
                           int queue)
{
    act(routine, action, &(ferry_item){.flags = flags | FERRY_MAP_POINTER_ONLY, .pointer = pointer}, queue);
}

void *ferry_acc_copyin(void *data, size_t bytes)
{
    act_on_data("acc_copyin", ferry_enter, FERRY_MAP_TO, data, bytes, acc_async_sync);
    return ferry_acc_deviceptr(data);
}

void ferry_acc_copyin_async(void *data, size_t bytes, int queue)
{
    act_on_data("acc_copyin_async", ferry_enter, FERRY_MAP_TO, data, bytes, queue);
}

void *ferry_acc_create(void *data, size_t bytes)
{
    act_on_data("acc_create", ferry_enter, 0, data, bytes, acc_async_sync);
    return ferry_acc_deviceptr(data);
}

void ferry_acc_create_async(void *data, size_t bytes, int queue)
{
    act_on_data("acc_create_async", ferry_enter, 0, data, bytes, queue);
}

void ferry_acc_copyout(void *data, size_t bytes)
{
    act_on_data("acc_copyout", ferry_exit, FERRY_MAP_FROM, data, bytes, acc_async_sync);
}

void ferry_acc_copyout_async(void *data, size_t bytes, int queue)
{
    act_on_data("acc_copyout_async", ferry_exit, FERRY_MAP_FROM, data, bytes, queue);
}

void ferry_acc_copyout_finalize(void *data, size_t bytes)
{
    act_on_data("acc_copyout_finalize", ferry_exit, FERRY_MAP_FROM | FERRY_MAP_DELETE, data, bytes, acc_async_sync);
}

void ferry_acc_copyout_finalize_async(void *data, size_t bytes, int queue)
{
    act_on_data("acc_copyout_finalize_async", ferry_exit, FERRY_MAP_FROM | FERRY_MAP_DELETE, data, bytes, queue);
}

void ferry_acc_delete(void *data, size_t bytes)
{
    act_on_data("acc_delete", ferry_exit, 0, data, bytes, acc_async_sync);
}

void ferry_acc_delete_async(void *data, size_t bytes, int queue)
{
    act_on_data("acc_delete_async", ferry_exit, 0, data, bytes, queue);
}

void ferry_acc_delete_finalize(void *data, size_t bytes)
{
    act_on_data("acc_delete_finalize", ferry_exit, FERRY_MAP_DELETE, data, bytes, acc_async_sync);
}

void ferry_acc_delete_finalize_async(void *data, size_t bytes, int queue)
{
    act_on_data("acc_delete_finalize_async", ferry_exit, FERRY_MAP_DELETE, data, bytes, queue);
}

void ferry_acc_update_device(void *data, size_t bytes)
{
    act_on_data("acc_update_device", ferry_update, FERRY_MAP_TO | FERRY_MAP_PRESENT, data, bytes, acc_async_sync);
}

void ferry_acc_update_device_async(void *data, size_t bytes, int queue)
{
    act_on_data("acc_update_device_async", ferry_update, FERRY_MAP_TO | FERRY_MAP_PRESENT, data, bytes, queue);
}

void ferry_acc_update_self(void *data, size_t bytes)
{
    act_on_data("acc_update_self", ferry_update, FERRY_MAP_FROM | FERRY_MAP_PRESENT, data, bytes, acc_async_sync);
}

void ferry_acc_update_self_async(void *data, size_t bytes, int queue)
{
    act_on_data("acc_update_self_async", ferry_update, FERRY_MAP_FROM | FERRY_MAP_PRESENT, data, bytes, queue);
}

void ferry_acc_attach(void **pointer)
{
    act_on_pointer("acc_attach", ferry_enter, 0, pointer, acc_async_sync);
}

void ferry_acc_attach_async(void **pointer, int queue)
{
    act_on_pointer("acc_attach_async", ferry_enter, 0, pointer, queue);
}

void ferry_acc_detach(void **pointer)
{
    act_on_pointer("acc_detach", ferry_exit, 0, pointer, acc_async_sync);
}

void ferry_acc_detach_async(void **pointer, int queue)
{
    act_on_pointer("acc_detach_async", ferry_exit, 0, pointer, queue);
}

void ferry_acc_detach_finalize(void **pointer)
{
    act_on_pointer("acc_detach_finalize", ferry_exit, FERRY_MAP_DELETE, pointer, acc_async_sync);
}

void ferry_acc_detach_finalize_async(void **pointer, int queue)
{
    act_on_pointer("acc_detach_finalize_async", ferry_exit, FERRY_MAP_DELETE, pointer, queue);
}

void ferry_acc_map_data(void *data, void *address, size_t bytes)
{
    const ferry_site *site = FERRY_ROUTINE_SITE("acc_map_data");
    ferry_device *device = ferry_acc_current();
    if (device->is_host || !bytes)
        return;
    ferry_events_at(site);
    ferry_check(site, device, ferry_device_prepare(device));
    ferry_check(site, device, ferry_data_associate(device, (uintptr_t)data, (uintptr_t)address, bytes));
}

void ferry_acc_unmap_data(void *data)
{
    ferry_device *device = ferry_acc_current();
    if (!device->is_host)
        ferry_check(FERRY_ROUTINE_SITE("acc_unmap_data"), device, ferry_data_disassociate(device, (uintptr_t)data));
}

void *ferry_acc_deviceptr(void *data)
{
    return ferry_memory_lend(FERRY_ROUTINE_SITE("acc_deviceptr"), ferry_acc_current(), data);
}

void *ferry_acc_hostptr(void *address)
{
    ferry_device *device = ferry_acc_current();
    if (device->is_host)
        return address;
    uintptr_t begin = (uintptr_t)address;
    pthread_mutex_lock(&device->lock);
    const ferry_mapping *mapping = ferry_present_find_on_device(&device->present, begin, begin + 1);
    uintptr_t host = mapping ? begin - mapping->bias : 0;
    pthread_mutex_unlock(&device->lock);
    return (void *)host;
}

int ferry_acc_is_present(void *data, size_t bytes)
{
    return ferry_memory_is_present(FERRY_ROUTINE_SITE("acc_is_present"), ferry_acc_current(), data, bytes);
}

FERRY_OLD_SPELLING(acc_pcopyin, acc_copyin);
FERRY_OLD_SPELLING(acc_present_or_copyin, acc_copyin);
FERRY_OLD_SPELLING(acc_pcreate, acc_create);
FERRY_OLD_SPELLING(acc_present_or_create, acc_create);
