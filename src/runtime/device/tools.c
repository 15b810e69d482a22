#include "device/tools.h"

#include "device/device.h"

#include <string.h>
#include <unistd.h>

enum { MOST_CALLBACKS = 16 };

typedef struct listener {
    acc_prof_callback callback;
    int registrations;
    bool is_off;
} listener;

typedef struct audience {
    listener listeners[MOST_CALLBACKS];
    int count;
    bool is_off; /* that of acc_ev_none stands for every event */
} audience;

atomic_bool ferry_tools_listen;
static audience audiences[acc_ev_last];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_thread_off, is_in_callback;

static void change_listener(audience *all, acc_prof_callback callback, acc_register_t what, bool is_on)
{
    listener *one = all->listeners, *end = one + all->count;
    while (one < end && one->callback != callback)
        one++;
    if (one == end && what == acc_reg && is_on) {
        if (all->count == MOST_CALLBACKS)
            ferry_check(FERRY_ROUTINE_SITE("acc_prof_register"), NULL,
                        ferry_fail(FERRY_NO_MEMORY, "an event takes at most %d callbacks", MOST_CALLBACKS));
        all->listeners[all->count++] = (listener){callback, 1, false};
    } else if (one < end && what == acc_toggle) {
        one->is_off = !is_on;
    } else if (one < end && !(one->registrations += is_on ? 1 : -1)) {
        memmove(one, one + 1, (size_t)(end - one - 1) * sizeof *one);
        all->count--;
    }
}

void ferry_tools_switch(acc_event_t kind, acc_prof_callback callback, acc_register_t what, bool is_on)
{
    if (kind >= acc_ev_last)
        return;
    pthread_mutex_lock(&lock);
    if (what == acc_toggle_per_thread)
        is_thread_off = !is_on;
    else if (callback)
        change_listener(&audiences[kind], callback, what, is_on);
    else if (what == acc_toggle)
        audiences[kind].is_off = !is_on;
    ferry_tools_listen = ferry_events_wanted = true;
    pthread_mutex_unlock(&lock);
}

/* Negative for a directive of another dialect. */
static int construct_of(const ferry_site *site)
{
    static const char *const directives[] = {
        [acc_construct_parallel] = "acc parallel", [acc_construct_kernels] = "acc kernels",
        [acc_construct_data] = "acc data",         [acc_construct_enter_data] = "acc enter",
        [acc_construct_exit_data] = "acc exit",    [acc_construct_host_data] = "acc host_data",
        [acc_construct_declare] = "acc declare",   [acc_construct_init] = "acc init",
        [acc_construct_shutdown] = "acc shutdown", [acc_construct_set] = "acc set",
        [acc_construct_update] = "acc update",     [acc_construct_wait] = "acc wait",
        [acc_construct_serial] = "acc serial"};
    if (!site->directive)
        return acc_construct_runtime_api;
    for (int i = 0; i <= acc_construct_serial; i++)
        if (directives[i] && !strncmp(site->directive, directives[i], strlen(directives[i])))
            return i;
    return -1;
}

static bool is_end(acc_event_t kind)
{
    return kind == acc_ev_device_init_end || kind == acc_ev_device_shutdown_end ||
           (kind >= acc_ev_enter_data_start && (kind - acc_ev_enter_data_start) % 2);
}

static void complete(acc_event_t kind, acc_construct_t construct, acc_other_event_info *info)
{
    bool is_data = (kind >= acc_ev_create && kind <= acc_ev_free) ||
                   (kind >= acc_ev_enqueue_upload_start && kind <= acc_ev_enqueue_download_end);
    bool is_launch = kind == acc_ev_enqueue_launch_start || kind == acc_ev_enqueue_launch_end;
    bool computes = construct <= acc_construct_kernels || construct == acc_construct_serial;
    info->event_type = kind;
    info->valid_bytes = (int)(is_data     ? sizeof(acc_data_event_info)
                              : is_launch ? sizeof(acc_launch_event_info)
                                          : sizeof *info);
    info->parent_construct = construct;
    info->implicit |= computes && kind >= acc_ev_enter_data_start && kind <= acc_ev_exit_data_end;
}

static acc_api_info api_of(const ferry_device *device)
{
    const char *kind = device->backend->name;
    return (acc_api_info){.device_api = !strcmp(kind, "cuda")     ? acc_device_api_cuda
                                        : !strcmp(kind, "opencl") ? acc_device_api_opencl
                                                                  : acc_device_api_other,
                          .valid_bytes = offsetof(acc_api_info, vendor),
                          .device_type = (acc_device_t)ferry_acc_type_of(device)};
}

void ferry_tools_call(acc_event_t kind, ferry_tool_event *event)
{
    const ferry_site *site = ferry_events_site();
    pthread_mutex_lock(&lock);
    audience all = audiences[kind];
    all.is_off |= audiences[acc_ev_none].is_off;
    pthread_mutex_unlock(&lock);
    if (all.is_off || is_thread_off || is_in_callback || construct_of(site) < 0)
        return;
    const ferry_stream *stream = event->stream;
    const ferry_device *device = stream ? stream->device : event->device;
    ssize_t queue = stream && !stream->synchronous ? stream - device->streams.all : acc_async_sync;
    acc_prof_info where = {.event_type = kind,
                           .valid_bytes = sizeof where,
                           .version = _ACC_PROF_INFO_VERSION,
                           .device_type = (acc_device_t)ferry_acc_type_of(device),
                           .device_number = device->is_host ? 0 : device->omp_number,
                           .thread_id = gettid(),
                           .async = queue,
                           .async_queue = queue,
                           .src_file = site->file,
                           .func_name = site->function,
                           .line_no = site->file ? site->line : -1,
                           .end_line_no = -1,
                           .func_line_no = -1,
                           .func_end_line_no = -1};
    acc_api_info api = api_of(device);
    complete(kind, (acc_construct_t)construct_of(site), &event->info.other_event);
    is_in_callback = true;
    for (int i = 0; i < all.count; i++) {
        const listener *one = &all.listeners[is_end(kind) ? all.count - 1 - i : i];
        if (!one->is_off)
            one->callback(&where, &event->info, &api);
    }
    is_in_callback = false;
}
