/* construct.c: the entry points that generated code calls for each execution of a directive. */
#include "services/construct.h"

#include "base/entry.h"
#include "check/checker.h"
#include "code/module.h"
#include "data/address.h"
#include "data/data.h"
#include "data/replicas.h"
#include "data/shared_mappings.h"
#include "data/tentative.h"
#include "data/transfer.h"
#include "ferry/shortcut.h"
#include "launch/launch.h"
#include "launch/shape.h"
#include "services/lifecycle.h"
#include "services/select.h"

#include <stdlib.h>
#include <string.h>

void ferry_construct_catch(ferry_construct *construct, ferry_status *first_failure)
{
    if (construct->state)
        construct->state->first_failure = first_failure;
}

static bool has_failed(const ferry_construct_state *state)
{
    return state->first_failure && *state->first_failure != FERRY_OK;
}

static void check(const ferry_construct *construct, ferry_status status)
{
    if (status == FERRY_OK)
        return;
    if (!construct->state || !construct->state->first_failure)
        ferry_stop(construct->site, construct->device);
    if (!has_failed(construct->state))
        *construct->state->first_failure = status;
}

static ferry_device *find_device(const ferry_site *site, int number)
{
    if (number == FERRY_DEVICE_ACC)
        return ferry_acc_current();
    if (number == FERRY_DEVICE_HOST)
        return ferry_machine_get()->host;
    ferry_device *device = NULL;
    ferry_check(site, NULL, ferry_omp_device(number, &device));
    return device;
}

FERRY_API ferry_device *ferry_sole_device;

static void note_sole_device(void)
{
    const ferry_machine *machine = ferry_machine_get();
    if (!machine->accelerators && !__atomic_load_n(&ferry_sole_device, __ATOMIC_RELAXED) &&
        machine->offload != FERRY_OFFLOAD_MANDATORY)
        __atomic_store_n(&ferry_sole_device, machine->host, __ATOMIC_RELEASE);
}

static bool is_compute_construct(const ferry_site *site)
{
    const char *words = site->directive ? site->directive : "";
    return strstr(words, "parallel") || strstr(words, "kernels") || strstr(words, "serial");
}

FERRY_API int ferry_begin(ferry_construct *construct, const ferry_site *site, int device, int queue)
{
    *construct = (ferry_construct){.site = site, .device = find_device(site, device)};
    if (construct->device->is_host) {
        note_sole_device();
        return 0;
    }
    ferry_events_at(site);
    construct->state = ferry_new(sizeof *construct->state);
    if (ferry_nvtx_wanted)
        ferry_nvtx_push(site);
    check(construct, ferry_acc_queue(queue, &queue));
    check(construct, ferry_device_prepare(construct->device));
    check(construct, ferry_stream_open(construct->device, queue, &construct->state->stream));
    if (ferry_tools_listen && is_compute_construct(site)) {
        construct->state->computes = true;
        construct->state->compute.stream = construct->state->stream;
        ferry_tools_call(acc_ev_compute_construct_start, &construct->state->compute);
    }
    return 1;
}

FERRY_API void ferry_end(ferry_construct *construct)
{
    ferry_construct_state *state = construct->state;
    if (!state)
        return;
    ferry_events_at(construct->site);
    for (size_t i = 0; has_failed(state) && i < state->items.held; i++)
        state->items.records[i].item.flags &= ~(unsigned)FERRY_MAP_FROM;
    check(construct, ferry_data_release(state->stream, &state->items));
    check(construct, ferry_stream_settle(state->stream));
    if (state->computes)
        ferry_tools_call(acc_ev_compute_construct_end, &state->compute);
    ferry_items_destroy(&state->items);
    if (ferry_nvtx_wanted)
        ferry_nvtx_pop();
    free(state);
    construct->state = NULL;
    ferry_events_at(NULL);
}

FERRY_API void ferry_await(ferry_construct *construct, int device, int queue)
{
    ferry_device *owner = ferry_acc_numbered(construct->site, device);
    ferry_stream *stream = construct->state ? construct->state->stream : NULL;
    ferry_forget_fetched(construct);
    ferry_check(construct->site, owner, ferry_acc_follow(stream, owner, queue));
}

FERRY_API void ferry_add(ferry_construct *construct, const ferry_item *item)
{
    if (construct->state && !ferry_item_stays_on_host(construct->device, item))
        ferry_items_add(&construct->state->items, item);
}

static void act(const ferry_construct *construct, ferry_data_action *action)
{
    ferry_events_at(construct->site);
    ferry_forget_fetched(construct);
    if (construct->state && !has_failed(construct->state))
        check(construct, action(construct->state->stream, &construct->state->items));
}

/* The body of a data region may change the host's data next, so synchronous copies cannot wait for ferry_end. */
FERRY_API void ferry_hold(ferry_construct *construct)
{
    act(construct, ferry_data_hold);
    if (construct->state)
        check(construct, ferry_stream_settle(construct->state->stream));
}

FERRY_API void ferry_enter(ferry_construct *construct)
{
    act(construct, ferry_data_enter);
}

FERRY_API void ferry_exit(ferry_construct *construct)
{
    act(construct, ferry_data_exit);
}

FERRY_API void ferry_update(ferry_construct *construct)
{
    act(construct, ferry_data_update);
}

static ferry_status translate(ferry_device *device, const ferry_address *address, uintptr_t *value)
{
    ferry_mapping *mapping = NULL;
    pthread_mutex_lock(&device->lock);
    ferry_status status = ferry_address_translate(device, address, value, &mapping);
    uintptr_t old_bias = mapping ? mapping->bias : 0;
    if (status == FERRY_OK)
        status = ferry_replicas_pin(mapping);
    *value += mapping ? mapping->bias - old_bias : 0;
    pthread_mutex_unlock(&device->lock);
    return status;
}

FERRY_API void *ferry_device_address(ferry_construct *construct, const void *value, const ferry_address *address)
{
    uintptr_t result = (uintptr_t)value;
    if (construct->state) {
        check(construct, translate(construct->device, address, &result));
        ferry_device_expose(construct->device);
    }
    return (void *)result;
}

FERRY_API int ferry_knows_pointer(ferry_construct *construct, const void *pointer)
{
    ferry_device *device = construct->device;
    if (!construct->state || !pointer)
        return 1;
    pthread_mutex_lock(&device->lock);
    bool known = ferry_address_is_unambiguous(device, (uintptr_t)pointer);
    pthread_mutex_unlock(&device->lock);
    return known;
}

FERRY_API int ferry_has_host_copy(ferry_construct *construct, const void *pointer)
{
    ferry_device *device = construct->device;
    uintptr_t at = (uintptr_t)pointer;
    pthread_mutex_lock(&device->lock);
    const ferry_mapping *mapping = ferry_present_find(&device->present, at, at + 1);
    bool has_copy =
        mapping && mapping->bias && mapping->origin == FERRY_ORIGIN_CLAUSE && !ferry_address_is_on_device(device, at);
    pthread_mutex_unlock(&device->lock);
    return has_copy;
}

FERRY_API const void *ferry_add_inferred(ferry_construct *construct, const ferry_item *item)
{
    ferry_device *device = construct->device;
    ferry_item parts[FERRY_MOST_PARTS];
    pthread_mutex_lock(&device->lock);
    size_t count = ferry_address_is_on_device(device, (uintptr_t)item->base)
                       ? 0
                       : ferry_tentative_split(&device->present, item, parts);
    uintptr_t anchor = count ? (uintptr_t)parts[0].begin : 0;
    if (!count) {
        parts[0] = *item;
        anchor = ferry_address_settle_extent(device, parts);
        count = anchor != 0;
    }
    pthread_mutex_unlock(&device->lock);
    for (size_t i = 0; i < count; i++)
        ferry_add(construct, &parts[i]);
    return (const void *)anchor;
}

static bool recall_fetched(const ferry_construct_state *state, const void *variable, void *out, size_t bytes)
{
    for (int i = 0; i < state->fetched_count; i++)
        if (state->fetched[i].variable == variable && state->fetched[i].bytes == bytes) {
            memcpy(out, &state->fetched[i].value, bytes);
            return true;
        }
    return false;
}

static void keep_fetched(ferry_construct_state *state, const void *variable, const void *value, size_t bytes)
{
    ferry_fetched fetched = {.variable = variable, .bytes = bytes};
    if (state->fetched_count == FERRY_MOST_FETCHED || bytes > sizeof fetched.value)
        return;
    memcpy(&fetched.value, value, bytes);
    state->fetched[state->fetched_count++] = fetched;
}

FERRY_API void ferry_read_if_present(ferry_construct *construct, const void *variable, void *out, ferry_size bytes)
{
    if (!construct->state || recall_fetched(construct->state, variable, out, bytes))
        return;
    ferry_device *device = construct->device;
    ferry_stream *stream = construct->state->stream;
    uintptr_t begin = (uintptr_t)variable;
    ferry_events_at(construct->site);
    pthread_mutex_lock(&device->lock);
    const ferry_mapping *mapping = ferry_present_find_whole(&device->present, begin, begin + bytes);
    if (ferry_mapping_is_spilled(mapping)) {
        ferry_intervals wanted = {0};
        ferry_intervals_add(&wanted, (ferry_interval){begin, begin + bytes});
        check(construct, ferry_replicas_read(mapping->block->replicas->on, mapping->block->replicas->name, NULL,
                                             (uintptr_t)out - begin, &wanted));
    } else if (mapping) {
        check(construct, ferry_replicas_gather(mapping, (ferry_interval){begin, begin + bytes}));
        check(construct, ferry_copy(stream, FERRY_FROM_DEVICE, (uintptr_t)out, begin + mapping->bias, bytes));
    }
    pthread_mutex_unlock(&device->lock);
    bool is_in_place = !mapping && ferry_uses_host_memory(device);
    if (mapping || is_in_place)
        check(construct, ferry_stream_wait(stream));
    if (is_in_place)
        memcpy(out, variable, bytes);
    if (mapping && !ferry_checking) /* only a copy tells the checker that the host's value went unused */
        keep_fetched(construct->state, variable, out, bytes);
}

FERRY_API void ferry_find_shortcut(const ferry_construct *construct, const ferry_kernel *kernel,
                                   ferry_shortcut *shortcut)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (construct->state || __atomic_load_n(&shortcut->most_work, __ATOMIC_ACQUIRE) ||
        (kernel->cpu_flags & (FERRY_KERNEL_LOOP | FERRY_KERNEL_FORKS)) != FERRY_KERNEL_LOOP)
        return;
    pthread_mutex_lock(&lock);
    if (!shortcut->code) {
        shortcut->code = ferry_best_version(kernel);
        shortcut->device = construct->device->omp_number;
        __atomic_store_n(&shortcut->most_work, FERRY_SMALL_WORK - 1, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
}

static void launch_on_device(const ferry_construct *construct, ferry_kernel *kernel, ferry_call *call)
{
    ferry_tool_event launch = {.stream = construct->state->stream,
                               .info.launch_event = {.kernel_name = kernel->module->code[kernel->code].name,
                                                     .num_gangs = (size_t)call->gangs,
                                                     .num_workers = 1,
                                                     .vector_length = (size_t)call->threads}};
    ferry_tools_tell(acc_ev_enqueue_launch_start, &launch);
    check(construct, ferry_launch_on_stream(construct->state->stream, construct->site, kernel, call));
    ferry_tools_tell(acc_ev_enqueue_launch_end, &launch);
}

FERRY_API void ferry_launch(ferry_construct *construct, ferry_kernel *kernel, ferry_call *call)
{
    ferry_events_at(construct->site);
    ferry_forget_fetched(construct);
    if (!construct->state)
        check(construct, ferry_launch_on_host(construct->device, kernel, call, ferry_host_globals));
    else if (!has_failed(construct->state))
        launch_on_device(construct, kernel, call);
}
