/* acc_queues.c: OpenACC's routines that wait for and test queues. */
#include "api/routines.h"
#include "services/lifecycle.h"
#include "services/select.h"

#include <time.h>

static bool is_done(const char *routine, int queue, int number)
{
    const ferry_site *site = FERRY_ROUTINE_SITE(routine);
    ferry_device *device = ferry_acc_numbered(site, number);
    if (queue != FERRY_QUEUE_ALL)
        ferry_check(site, device, ferry_acc_queue(queue, &queue));
    if (queue == FERRY_QUEUE_SYNC)
        return true;
    ferry_status status =
        queue == FERRY_QUEUE_ALL ? ferry_streams_poll(device) : ferry_stream_poll(ferry_stream_of(device, queue));
    if (status != FERRY_BUSY)
        ferry_check(site, device, status);
    return status == FERRY_OK;
}

/* Makes queue `waiter` of a device, or the caller if that is acc_async_sync, wait for `queue`. */
static void await(const char *routine, int queue, int waiter, int number)
{
    const ferry_site *site = FERRY_ROUTINE_SITE(routine);
    ferry_device *device = ferry_acc_numbered(site, number);
    ferry_stream *stream = NULL;
    ferry_check(site, device, ferry_acc_queue(waiter, &waiter));
    if (waiter != FERRY_QUEUE_SYNC && !device->is_host) {
        ferry_check(site, device, ferry_device_prepare(device));
        ferry_check(site, device, ferry_stream_open(device, waiter, &stream));
    }
    ferry_check(site, device, ferry_acc_follow(stream, device, queue));
}

/* No back end can wait for one of several queues, so this polls. */
static int await_any(const char *routine, int count, const int *queues, int number)
{
    enum { PAUSE_NANOSECONDS = 20000 };
    for (;;) {
        bool any = false;
        for (int i = 0; i < count; i++) {
            if (queues[i] == acc_async_sync)
                continue;
            any = true;
            if (is_done(routine, queues[i], number))
                return i;
        }
        if (!any)
            return -1;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    }
}

int ferry_acc_async_test(int queue)
{
    return is_done("acc_async_test", queue, FERRY_DEVICE_ACC);
}

int ferry_acc_async_test_device(int queue, int device)
{
    return is_done("acc_async_test_device", queue, device);
}

int ferry_acc_async_test_all(void)
{
    return is_done("acc_async_test_all", FERRY_QUEUE_ALL, FERRY_DEVICE_ACC);
}

int ferry_acc_async_test_all_device(int device)
{
    return is_done("acc_async_test_all_device", FERRY_QUEUE_ALL, device);
}

void ferry_acc_wait(int queue)
{
    await("acc_wait", queue, acc_async_sync, FERRY_DEVICE_ACC);
}

void ferry_acc_wait_device(int queue, int device)
{
    await("acc_wait_device", queue, acc_async_sync, device);
}

void ferry_acc_wait_async(int queue, int waiter)
{
    await("acc_wait_async", queue, waiter, FERRY_DEVICE_ACC);
}

void ferry_acc_wait_device_async(int queue, int waiter, int device)
{
    await("acc_wait_device_async", queue, waiter, device);
}

void ferry_acc_wait_all(void)
{
    await("acc_wait_all", FERRY_QUEUE_ALL, acc_async_sync, FERRY_DEVICE_ACC);
}

void ferry_acc_wait_all_device(int device)
{
    await("acc_wait_all_device", FERRY_QUEUE_ALL, acc_async_sync, device);
}

void ferry_acc_wait_all_async(int waiter)
{
    await("acc_wait_all_async", FERRY_QUEUE_ALL, waiter, FERRY_DEVICE_ACC);
}

void ferry_acc_wait_all_device_async(int waiter, int device)
{
    await("acc_wait_all_device_async", FERRY_QUEUE_ALL, waiter, device);
}

int ferry_acc_wait_any(int count, int *queues)
{
    return await_any("acc_wait_any", count, queues, FERRY_DEVICE_ACC);
}

int ferry_acc_wait_any_device(int count, int *queues, int device)
{
    return await_any("acc_wait_any_device", count, queues, device);
}

int ferry_acc_get_default_async(void)
{
    return ferry_acc_default_queue();
}

void ferry_acc_set_default_async(int queue)
{
    ferry_set_default_queue(queue);
}

void *ferry_acc_get_cuda_stream(int queue)
{
    const ferry_site *site = FERRY_ROUTINE_SITE("acc_get_cuda_stream");
    ferry_device *device = ferry_acc_current();
    if (device->acc_type != acc_device_nvidia)
        return NULL;
    ferry_stream *stream = NULL;
    ferry_check(site, device, ferry_acc_queue(queue, &queue));
    ferry_check(site, device, ferry_device_prepare(device));
    ferry_check(site, device, ferry_stream_open(device, queue, &stream));
    device->backend->make_current(device->driver, false);
    return ferry_stream_lend(stream);
}

FERRY_OLD_SPELLING(acc_async_wait, acc_wait);
FERRY_OLD_SPELLING(acc_async_wait_all, acc_wait_all);
