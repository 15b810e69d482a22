#include "launch/launch.h"

#include "backends/cpu/cpu.h"
#include "base/entry.h"
#include "check/checker.h"
#include "data/address.h"
#include "data/data.h"
#include "data/spill.h"
#include "data/tentative.h"
#include "data/transfer.h"
#include "device/batch.h"
#include "device/output.h"
#include "device/segments.h"
#include "launch/forks.h"
#include "launch/globals.h"
#include "launch/shape.h"
#include "launch/variant.h"

#include <omp.h>
#include <stdlib.h>

enum { SCRATCH_ALIGNMENT = 64, STACK_SCRATCH = 16384, PARTIAL_BYTES = 16 };

static ferry_frame *start_frame(const ferry_call *call, const ferry_device *device)
{
    ferry_frame *frame = call->arguments;
    frame->globals = frame->output = frame->scratch = frame->ticket = 0;
    frame->device = device->omp_number;
    frame->device_type = device->is_host ? 0 : ferry_acc_type_of(device);
    return frame;
}

ferry_status ferry_launch_on_host(const ferry_device *seen_as, const ferry_kernel *kernel, const ferry_call *call,
                                  const uintptr_t *globals)
{
    ferry_device *host = ferry_machine_get()->host;
    ferry_frame *frame = start_frame(call, seen_as);
    ferry_dispatch dispatch = ferry_shape_cpu(kernel, call, omp_get_max_threads(), host->info.memory_bytes);
    dispatch.site = call->crash_site;

    _Alignas(SCRATCH_ALIGNMENT) char stack_scratch[STACK_SCRATCH];
    void *heap_scratch = NULL;
    size_t bytes = ferry_scratch_bytes(frame);
    if (bytes > sizeof stack_scratch && posix_memalign(&heap_scratch, SCRATCH_ALIGNMENT, bytes) != 0)
        return ferry_fail(FERRY_NO_MEMORY, "out of memory: the region's private data needs %zu bytes", bytes);
    frame->scratch = (uintptr_t)(heap_scratch ? heap_scratch : stack_scratch);
    frame->globals = (uintptr_t)globals;

    ferry_span span = ferry_span_start(NULL);
    ferry_cpu_run(&dispatch);
    FERRY_FINISH(&span, .kind = FERRY_EVENT_LAUNCH, .bytes = call->traffic);
    frame->scratch = 0;
    if (heap_scratch)
        free(heap_scratch);
    return FERRY_OK;
}

/* One launch on an accelerator, and the blocks that it keeps until it is enqueued. */
typedef struct launch {
    ferry_stream *stream;
    const ferry_site *site;
    ferry_plan *plan;
    const ferry_variant *variant; /* null for CPU code */
    const ferry_call *call;
    ferry_frame *frame;
    ferry_block *snapshots, *table, *scratch;
    bool host_finishes, reaches_host;
} launch;

/* Takes back from other devices what the kernel reaches other than through its arguments. */
static ferry_status recall_unnamed(const ferry_plan *plan)
{
    if (plan->code_flags & FERRY_CODE_LOADS_POINTERS)
        return ferry_replicas_recall_all(plan->device);
    for (size_t i = 0; i < plan->global_count; i++) {
        ferry_replicas *replicas = ferry_mapping_replicas(ferry_globals_find(plan->device, &plan->globals[i].global));
        if (replicas)
            FERRY_TRY(ferry_replicas_recall(replicas));
    }
    return FERRY_OK;
}

/* A kernel does not start on data that is still on its way, unless the program has left two queues unordered. A
 * synchronous copy that is unfinished is another thread's. */
static ferry_status await_contents(const ferry_stream *stream, ferry_mapping *mapping)
{
    ferry_stream *filler = mapping->filler;
    if (!filler || filler == stream || (!filler->synchronous && !stream->synchronous))
        return FERRY_OK;
    mapping->filler = NULL;
    return ferry_stream_reach(filler, mapping->filled_at);
}

static bool is_device_memory(ferry_device *device, const ferry_mapping *mapping, uintptr_t value)
{
    return mapping ? mapping->block && mapping->block->pool == &device->memory
                   : ferry_pool_find(&device->memory, value) != NULL;
}

/* Whether the kernel may print, or reach the host's memory other than through its arguments. A stored pointer that
 * is not known to be attached may lead to pinned or managed memory. */
static bool may_reach_host(const ferry_plan *plan, const ferry_variant *variant)
{
    return (plan->code_flags & FERRY_CODE_PRINTS) || ferry_memory_is_unified || ferry_segment_count ||
           ((plan->code_flags & FERRY_CODE_LOADS_POINTERS) && !(variant && variant->assumes.apart));
}

static ferry_status translate_addresses(launch *work)
{
    const ferry_call *call = work->call;
    if (work->stream->device->replicas) {
        FERRY_TRY(ferry_spill_restore_call(work->stream->device, call));
        FERRY_TRY(recall_unnamed(work->plan));
    }
    for (const ferry_address *address = call->addresses; address < call->addresses + call->address_count; address++) {
        uintptr_t value = ferry_call_word(call, address);
        ferry_mapping *mapping = NULL;
        FERRY_TRY(ferry_address_translate(work->stream->device, address, &value, &mapping));
        ferry_call_set_word(call, address, value);
        work->reaches_host |=
            address->rule != FERRY_ADDRESS_SNAPSHOT && value && !is_device_memory(work->stream->device, mapping, value);
        if (ferry_mapping_replicas(mapping))
            FERRY_TRY(ferry_replicas_recall(mapping->block->replicas));
        if (mapping && !work->stream->synchronous)
            mapping->last_async_user = work->stream;
        if (mapping)
            FERRY_TRY(await_contents(work->stream, mapping));
    }
    return FERRY_OK;
}

/* Room for a copy that is aligned as the original is. */
static size_t snapshot_room(const ferry_address *address)
{
    if (address->rule != FERRY_ADDRESS_SNAPSHOT || !address->bytes)
        return 0;
    return (address->bytes / SCRATCH_ALIGNMENT + 2) * SCRATCH_ALIGNMENT;
}

static ferry_status take_snapshots(launch *work)
{
    const ferry_call *call = work->call;
    size_t total = 0;
    for (int i = 0; i < call->address_count; i++) {
        if (call->addresses[i].rule == FERRY_ADDRESS_SNAPSHOT && call->addresses[i].bytes > PTRDIFF_MAX)
            return ferry_fail(FERRY_INVALID, "'%s' has a negative length", call->addresses[i].name);
        total += snapshot_room(&call->addresses[i]);
    }
    if (!total)
        return FERRY_OK;
    FERRY_TRY(ferry_pool_allocate(&work->stream->device->memory, total, work->stream, &work->snapshots));
    uintptr_t room = work->snapshots->address;
    for (const ferry_address *address = call->addresses; address < call->addresses + call->address_count; address++) {
        if (!snapshot_room(address))
            continue;
        uintptr_t anchor = (uintptr_t)address->anchor;
        uintptr_t copy = room + anchor % SCRATCH_ALIGNMENT;
        FERRY_TRY(ferry_upload(work->stream, copy, address->anchor, address->bytes));
        FERRY_FINISH(NULL, .kind = FERRY_EVENT_BYTES_TO, .device = work->stream->device, .name = address->name,
                     .bytes = address->bytes);
        ferry_call_set_word(call, address, ferry_call_word(call, address) - anchor + copy);
        room += snapshot_room(address);
    }
    return FERRY_OK;
}

static ferry_status allocate_scratch(launch *work)
{
    size_t bytes = ferry_scratch_bytes(work->frame);
    if (!bytes)
        return FERRY_OK;
    ferry_device *device = work->stream->device;
    ferry_status status = ferry_pool_allocate(work->host_finishes ? &device->pinned : &device->memory, bytes,
                                              work->stream, &work->scratch);
    if (status != FERRY_OK)
        return ferry_fail(status, "no room for the region's private data: %s", ferry_failure());
    work->frame->scratch = work->scratch->address;
    return FERRY_OK;
}

/* A stream runs one kernel at a time, so one ticket serves them all. */
static ferry_status provide_ticket(ferry_stream *stream, ferry_frame *frame)
{
    if (!stream->ticket) {
        ferry_block *block = NULL;
        FERRY_TRY(ferry_pool_allocate(&stream->device->memory, sizeof(unsigned), stream, &block));
        stream->ticket = block;
        FERRY_TRY(ferry_stream_clear(stream, block->address, sizeof(unsigned)));
    }
    frame->ticket = stream->ticket->address;
    return FERRY_OK;
}

/* The caller holds the stream's `buffers_lock`. */
static ferry_status enqueue_gpu_entries(const launch *work, ferry_dispatch *dispatch)
{
    const ferry_plan *plan = work->plan;
    if (plan->code_flags & FERRY_CODE_PRINTS)
        FERRY_TRY(ferry_output_buffer(work->stream, &work->frame->output));
    if ((plan->kernel->gpu_flags & FERRY_KERNEL_FINISH) && !work->variant->finish && !work->host_finishes)
        FERRY_TRY(provide_ticket(work->stream, work->frame));
    dispatch->entry = work->variant->entry;
    FERRY_TRY(ferry_stream_launch(work->stream, dispatch));
    if (!work->variant->finish)
        return FERRY_OK;
    dispatch->entry = work->variant->finish;
    dispatch->gangs = 1;
    return ferry_stream_launch(work->stream, dispatch);
}

/* Where the host waits for the results anyway, gangs write their parts straight to pinned memory. That saves them a
 * fence and an atomic, and the last one a second pass. Nothing else may be in the scratch. */
static bool can_finish_on_host(const launch *work)
{
    ferry_size results = work->plan->kernel->results;
    ferry_device *device = work->stream->device;
    const ferry_call *call = work->call;
    if (!results || !work->stream->synchronous || work->variant->finish ||
        work->frame->gang_stride > (ferry_size)__builtin_popcountl(results) * PARTIAL_BYTES)
        return false;
    for (const ferry_address *address = call->addresses; address < call->addresses + call->address_count; address++)
        if ((results >> address->slot & 1) && ferry_pool_find(&device->pinned, ferry_call_word(call, address)))
            results ^= (ferry_size)1 << address->slot;
    return !results;
}

static ferry_status enqueue_gpu_text(launch *work)
{
    const ferry_device *device = work->stream->device;
    ferry_dispatch dispatch = ferry_shape_gpu(&work->variant->needs, work->call, &device->info);
    work->host_finishes = can_finish_on_host(work);
    FERRY_TRY(allocate_scratch(work));
    pthread_mutex_lock(&work->stream->buffers_lock);
    ferry_status status = enqueue_gpu_entries(work, &dispatch);
    pthread_mutex_unlock(&work->stream->buffers_lock);
    return status;
}

static ferry_status enqueue_cpu_code(launch *work)
{
    const ferry_device_info *info = &work->stream->device->info;
    ferry_dispatch dispatch = ferry_shape_cpu(work->plan->kernel, work->call, info->cores, info->memory_bytes);
    dispatch.site = work->site;
    FERRY_TRY(allocate_scratch(work));
    return ferry_stream_launch(work->stream, &dispatch);
}

/* Another thread's region may reduce into the same variable. */
static ferry_status finish_on_host(const launch *work)
{
    FERRY_TRY(ferry_stream_wait(work->stream));
    pthread_mutex_lock(&work->stream->buffers_lock);
    work->plan->kernel->cpu_finish(work->frame, 0);
    pthread_mutex_unlock(&work->stream->buffers_lock);
    return FERRY_OK;
}

static ferry_status enqueue_kernel(launch *work)
{
    ferry_span span = ferry_span_start(work->stream);
    ferry_status status = work->variant ? enqueue_gpu_text(work) : enqueue_cpu_code(work);
    FERRY_FINISH(&span, .kind = FERRY_EVENT_LAUNCH, .bytes = work->call->traffic);
    if (status == FERRY_OK && work->host_finishes)
        status = finish_on_host(work);
    ferry_block_release(work->scratch);
    return status;
}

static ferry_status enqueue(launch *work)
{
    ferry_device *device = work->stream->device;
    pthread_mutex_lock(&device->lock);
    ferry_status status = translate_addresses(work);
    pthread_mutex_unlock(&device->lock);
    FERRY_TRY(status);
    FERRY_TRY(take_snapshots(work));
    if (work->plan->global_count) {
        FERRY_TRY(ferry_globals_table(work->plan, &work->table));
        work->frame->globals = work->table->address;
    }
    if (ferry_checking)
        ferry_checker_launching(work->call);
    ferry_batch_note(work->stream, work->site, work->reaches_host || may_reach_host(work->plan, work->variant));
    return enqueue_kernel(work);
}

ferry_status ferry_launch_translated(ferry_stream *stream, const ferry_site *site, ferry_plan *plan,
                                     const ferry_call *call, uintptr_t globals)
{
    launch work = {
        .stream = stream, .site = site, .plan = plan, .call = call, .frame = start_frame(call, stream->device)};
    if (plan->is_gpu_text)
        FERRY_TRY(ferry_variant_general(plan, &work.variant));
    work.frame->globals = globals;
    return enqueue_kernel(&work);
}

static ferry_status fall_back(ferry_plan *plan, const ferry_site *site, const ferry_call *call, const char *obstacle)
{
    pthread_mutex_lock(&plan->device->lock);
    ferry_status status = ferry_replicas_recall_all(plan->device);
    pthread_mutex_unlock(&plan->device->lock);
    return status == FERRY_OK ? ferry_fall_back(plan, site, call, obstacle) : status;
}

/* The caller holds the device's lock. Another library's device memory is unknown too, but the host cannot read it. */
static bool is_only_on_host(ferry_device *device, const ferry_address *address, uintptr_t value)
{
    ferry_mapping *mapping = NULL;
    ferry_item byte = {.base = (const void *)value, .begin = (const void *)value, .bytes = 1};
    return address->rule == FERRY_ADDRESS_POINTER && value &&
           ferry_address_translate(device, address, &value, &mapping) == FERRY_OK && !mapping &&
           !ferry_address_is_on_device(device, value) && !ferry_pool_find(&device->pinned, value) &&
           ferry_tentative_clip(&device->present, &byte);
}

/* Unified memory promises that any pointer works, but on most GPUs only the heap is shared. */
static bool needs_host_memory(ferry_device *device, const ferry_call *call)
{
    if (!ferry_memory_is_unified || !device->info.is_gpu || device->info.addresses_host)
        return false;
    bool needs = false;
    pthread_mutex_lock(&device->lock);
    for (int i = 0; i < call->address_count && !needs; i++)
        needs = is_only_on_host(device, &call->addresses[i], ferry_call_word(call, &call->addresses[i]));
    pthread_mutex_unlock(&device->lock);
    return needs;
}

/* Null if the kernel can have the threads that the launch needs. */
static const char *why_too_narrow(const ferry_gpu_needs *needs, const ferry_call *call)
{
    if (call->geometry && ferry_volume(call->geometry->block) > (size_t)needs->max_threads)
        return "its threads work together in blocks larger than the device's work-groups";
    if (ferry_exact_threads(needs->kernel_flags, call) > (size_t)needs->max_threads)
        return "it asks for teams larger than the device's work-groups";
    return NULL;
}

static ferry_status launch_or_fall_back(ferry_stream *stream, const ferry_site *site, ferry_plan *plan,
                                        const ferry_call *call)
{
    if (plan->obstacle)
        return fall_back(plan, site, call, plan->obstacle);
    if (plan->is_gpu_text && call->argument_bytes > stream->device->info.max_argument_bytes)
        return fall_back(plan, site, call, "its variables take more room than a kernel's arguments have");
    if (needs_host_memory(stream->device, call))
        return fall_back(plan, site, call, "a pointer leads to host memory outside the shared heap");
    const ferry_variant *variant = NULL;
    if (plan->is_gpu_text)
        FERRY_TRY(ferry_variant_choose(plan, site, call, &variant));
    const char *shortage = variant ? why_too_narrow(&variant->needs, call) : NULL;
    if (shortage)
        return fall_back(plan, site, call, shortage);
    ferry_forks_warn(plan, site);
    launch work = {.stream = stream,
                   .site = site,
                   .plan = plan,
                   .variant = variant,
                   .call = call,
                   .frame = start_frame(call, stream->device)};
    ferry_status status = enqueue(&work);
    ferry_block_release(work.table);
    ferry_block_release(work.snapshots);
    return status;
}

ferry_status ferry_launch_on_stream(ferry_stream *stream, const ferry_site *site, ferry_kernel *kernel,
                                    const ferry_call *call)
{
    ferry_plan *plan = NULL;
    FERRY_TRY(ferry_plan_get(stream->device, kernel, &plan));
    ferry_items globals = {0};
    ferry_status status = ferry_globals_hold(stream, plan, &globals);
    if (status == FERRY_OK)
        status = launch_or_fall_back(stream, site, plan, call);
    if (status == FERRY_OK)
        status = ferry_data_release(stream, &globals);
    ferry_items_destroy(&globals);
    return status;
}
