/* member.c: runs one chunk on one device. The host works on streamed data in place, and on a replica of resident data.
 */
#include "data/transfer.h"
#include "launch/launch.h"
#include "services/lifecycle.h"
#include "spread/clock.h"
#include "spread/loop.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIPELINE_BYTES = 1 << 25, /* larger slices would only delay the first kernel and the last copy */
    OVERLAPPED_PARTS = 32     /* copies that take less of a kernel's time are not worth a second feeder */
};
static const double least_overlapped_seconds = 50e-6;

/* One chunk on its way. */
typedef struct task {
    ferry_loop *loop;
    const ferry_operands *operands;
    ferry_member *member;
    ferry_feeder *feeder;
    ferry_chunk chunk;
    size_t *used, used_count; /* the operands that it touches; a matrix of pointers has many others */
} task;

#define EACH_USED(index, work)                                                                                        \
    for (size_t index##_at = 0, index; index##_at < (work)->used_count && ((index) = (work)->used[index##_at], true); \
         index##_at++)

/* ---- Memory ---- */

/* What the loop writes but does not copy out, the host must not change either. Contested data changes under it. */
static bool is_in_place(const ferry_member *member, const ferry_operand *operand)
{
    return member->device->is_host && !operand->mapping && !operand->reduction && !operand->is_contested &&
           (!operand->is_written || (operand->flags & FERRY_MAP_FROM));
}

static bool is_windowed(const ferry_member *member, const ferry_operand *operand)
{
    return !operand->is_kept && !is_in_place(member, operand);
}

/* What a device must allocate to keep the operand. The caller holds the home's lock. */
static ferry_interval kept_range(const ferry_loop *loop, const ferry_member *member, size_t index)
{
    const ferry_operand *operand = &loop->operands.all[index];
    if (!operand->is_kept || is_in_place(member, operand))
        return (ferry_interval){0};
    if (!operand->mapping)
        return ferry_operand_hull(&loop->operands, index, (ferry_chunk){0, loop->operands.iterations}, false);
    const ferry_replicas *replicas = ferry_mapping_replicas(operand->mapping);
    bool has_one = member->device == loop->home || ferry_mapping_is_spilled(operand->mapping) ||
                   (replicas && replicas->on[ferry_device_index(member->device)].block);
    return has_one ? (ferry_interval){0} : operand->extent;
}

static size_t window_bytes(const ferry_operands *operands, const ferry_member *member, ferry_chunk chunk)
{
    size_t bytes = 0;
    for (size_t i = 0; i < operands->count; i++)
        bytes +=
            is_windowed(member, &operands->all[i]) ? ferry_room_for(ferry_operand_hull(operands, i, chunk, false)) : 0;
    return bytes;
}

/* Slices widen or narrow steadily, so a chunk at one end of the loop is the largest. */
static long iterations_within(const ferry_operands *operands, const ferry_member *member, size_t bytes)
{
    long total = operands->iterations;
    long fitting = 0;
    for (long too_many = total + 1, size = total; fitting + 1 < too_many; size = fitting + (too_many - fitting) / 2) {
        bool fits = window_bytes(operands, member, (ferry_chunk){0, size}) <= bytes &&
                    window_bytes(operands, member, (ferry_chunk){total - size, total}) <= bytes;
        *(fits ? &fitting : &too_many) = size;
    }
    return fitting;
}

long ferry_member_capacity(const ferry_loop *loop, const ferry_member *member, long grain)
{
    const ferry_operands *operands = &loop->operands;
    if (member->device->is_host)
        return operands->iterations;
    size_t used = member->device->memory.held_bytes;
    pthread_mutex_lock(&loop->home->lock);
    for (size_t i = 0; i < operands->count; i++)
        used += ferry_room_for(kept_range(loop, member, i));
    pthread_mutex_unlock(&loop->home->lock);
    if (used > member->device->info.memory_bytes)
        return 0;
    /* Each feeder's window is rounded up, and kernels need scratch. */
    size_t room = (member->device->info.memory_bytes - used) / (2 * FERRY_FEEDERS + 1);
    long most = iterations_within(operands, member, room);
    long piped = iterations_within(operands, member, PIPELINE_BYTES);
    piped = piped > grain ? piped : grain;
    return most < piped || loop->policy.chunk ? most : piped;
}

/* Sizes are powers of two, so that the pool has the block again for the next run. */
static ferry_status provide(ferry_pool *pool, size_t bytes, const ferry_stream *user, ferry_block **block)
{
    if (!bytes || (*block && (*block)->bytes >= bytes))
        return FERRY_OK;
    ferry_block_release(*block);
    *block = NULL;
    size_t rounded = FERRY_COPY_ALIGNMENT;
    while (rounded < bytes)
        rounded *= 2;
    return ferry_pool_allocate(pool, rounded, user, block);
}

/* The caller holds the home's lock. */
static ferry_status keep_operand(ferry_loop *loop, ferry_member *member, size_t index)
{
    const ferry_operand *operand = &loop->operands.all[index];
    ferry_holding *holding = &member->holdings[index];
    int device = ferry_device_index(member->device);
    ferry_replica *replica = loop->sources[index] ? &ferry_mapping_replicas(operand->mapping)->on[device] : NULL;
    ferry_interval range = kept_range(loop, member, index);
    ferry_block **block = replica ? &replica->block : &holding->block;
    if (ferry_interval_bytes(range) && !*block) {
        FERRY_TRY(ferry_pool_allocate(&member->device->memory, ferry_room_for(range), NULL, block));
        *(replica ? &replica->bias : &holding->bias) = ferry_bias_for((*block)->address, range);
    }
    if (replica) {
        holding->bias = replica->bias;
        ferry_intervals_add_all(&holding->have, &loop->sources[index][device].valid);
    }
    return FERRY_OK;
}

/* The caller holds the member's lock. */
static ferry_status set_up(ferry_loop *loop, ferry_member *member)
{
    ferry_plan *plan = NULL;
    FERRY_TRY(ferry_device_prepare(member->device));
    FERRY_TRY(ferry_plan_get(member->device, loop->kernel, &plan));
    if (!member->holdings)
        member->holdings = ferry_new(loop->operands.count * sizeof *member->holdings);
    ferry_status status = FERRY_OK;
    pthread_mutex_lock(&loop->home->lock);
    for (size_t i = 0; i < loop->operands.count && status == FERRY_OK; i++)
        status = keep_operand(loop, member, i);
    pthread_mutex_unlock(&loop->home->lock);
    member->plan = status == FERRY_OK ? plan : NULL;
    return status;
}

/* The caller holds the member's lock. */
static ferry_status open_feeder(const task *work)
{
    ferry_member *member = work->member;
    ferry_feeder *feeder = work->feeder;
    if (!member->plan)
        FERRY_TRY(set_up(work->loop, member));
    if (feeder->arguments)
        return FERRY_OK;
    if (!member->device->is_host)
        FERRY_TRY(ferry_stream_open_feeder(member->device, (int)(feeder - member->feeders), &feeder->stream));
    feeder->arguments = ferry_new(work->loop->call->argument_bytes);
    feeder->globals = ferry_new(work->loop->global_slots * sizeof *feeder->globals);
    feeder->biases = ferry_new(work->operands->count * sizeof *feeder->biases);
    feeder->staging_biases = ferry_new(work->operands->count * sizeof *feeder->biases);
    for (size_t i = 0; i < work->operands->count; i++)
        feeder->biases[i] = member->holdings[i].bias;
    return FERRY_OK;
}

/* ---- Inputs ---- */

static ferry_status settle(const task *work)
{
    return work->feeder->stream ? ferry_stream_wait(work->feeder->stream) : FERRY_OK;
}

/* It uses up `slices`. */
static ferry_status send_slices(const task *work, size_t index, uintptr_t bias, ferry_intervals *slices)
{
    const ferry_operand *operand = &work->operands->all[index];
    const ferry_replica *sources = work->loop->sources[index];
    FERRY_TRY(ferry_rims_send(work->loop, index, work->feeder->stream, bias, slices));
    if (sources)
        return ferry_replicas_read(sources, operand->name, work->feeder->stream, bias, slices);
    if (operand->flags & FERRY_MAP_TO)
        FERRY_EACH_INTERVAL(run, slices)
            FERRY_TRY(ferry_copy_between(work->feeder->stream, run->begin + bias, ferry_machine_get()->host, run->begin,
                                         ferry_interval_bytes(*run), operand->name));
    return FERRY_OK;
}

/* What the chunk may write is fetched too, since a slice changes hands whole, with the gaps that the loop leaves. */
static ferry_status fetch_kept(const task *work, size_t index)
{
    ferry_holding *holding = &work->member->holdings[index];
    ferry_intervals missing = {0};
    ferry_operand_slices(work->operands, index, work->chunk, false, &missing);
    ferry_intervals_remove_all(&missing, &holding->have);
    ferry_intervals wanted = {0};
    ferry_intervals_add_all(&wanted, &missing);
    ferry_status status = missing.count ? send_slices(work, index, holding->bias, &wanted) : FERRY_OK;
    if (status == FERRY_OK) {
        ferry_intervals_add_all(&holding->have, &missing);
        ferry_intervals_add_all(&holding->fetched, &missing);
    }
    ferry_intervals_clear(&wanted);
    ferry_intervals_clear(&missing);
    return status;
}

/* The first chunk has fetched the pointers, so no later fetch undoes this. The home's are right already. */
static ferry_status set_links(const task *work)
{
    ferry_member *member = work->member;
    if (!member->has_links && member->device != work->loop->home)
        FERRY_TRY(ferry_results_set_links(work->loop, member->device, work->feeder->stream, false));
    member->has_links = true;
    return settle(work);
}

/* A chunk that another device has left may lie outside this one's shards. */
static ferry_status check_shards(const task *work)
{
    EACH_USED(i, work) {
        if (!work->loop->sources[i] || !ferry_mapping_is_spilled(work->operands->all[i].mapping))
            continue;
        ferry_interval room = work->loop->sources[i][ferry_device_index(work->member->device)].room;
        if (!ferry_interval_holds(room, ferry_operand_hull(work->operands, i, work->chunk, false)))
            return ferry_fail(FERRY_NO_MEMORY, "it has no room for more of '%s'", work->operands->all[i].name);
    }
    return FERRY_OK;
}

static ferry_status fetch_all_kept(const task *work)
{
    FERRY_TRY(check_shards(work));
    EACH_USED(i, work)
        FERRY_TRY(ferry_rims_save(work->loop, i, work->chunk));
    EACH_USED(i, work)
        if (work->operands->all[i].is_kept && !is_in_place(work->member, &work->operands->all[i]))
            FERRY_TRY(fetch_kept(work, i));
    return set_links(work);
}

/* What must reach the host whole before it counts. Running a chunk again is harmless, unless its results have replaced
 * its inputs or have been merged. */
static ferry_interval staged_range(const task *work, size_t index)
{
    const ferry_operand *operand = &work->operands->all[index];
    if (operand->reduction)
        return operand->extent;
    if (!work->feeder->stream || operand->flags != (FERRY_MAP_TO | FERRY_MAP_FROM))
        return (ferry_interval){0};
    return ferry_operand_hull(work->operands, index, work->chunk, true);
}

/* Lays out a range of each operand in one block. */
static ferry_status lay_out(const task *work, ferry_interval (*range_of)(const task *, size_t), ferry_pool *pool,
                            ferry_block **block, uintptr_t *biases)
{
    size_t bytes = 0;
    EACH_USED(i, work)
        bytes += ferry_room_for(range_of(work, i));
    FERRY_TRY(provide(pool, bytes, work->feeder->stream, block));
    uintptr_t room = bytes ? (*block)->address : 0;
    EACH_USED(i, work) {
        ferry_interval range = range_of(work, i);
        if (ferry_interval_bytes(range))
            biases[i] = ferry_bias_for(room, range);
        room += ferry_room_for(range);
    }
    return FERRY_OK;
}

static ferry_interval window_range(const task *work, size_t index)
{
    bool is_wanted = is_windowed(work->member, &work->operands->all[index]);
    return is_wanted ? ferry_operand_hull(work->operands, index, work->chunk, false) : (ferry_interval){0};
}

/* Where the host finds a chunk's results. */
static uintptr_t host_bias(const task *work, size_t index)
{
    return (work->feeder->stream ? work->feeder->staging_biases : work->feeder->biases)[index];
}

static void *partial_of(const task *work, size_t index)
{
    return (void *)(work->operands->all[index].extent.begin + host_bias(work, index));
}

static ferry_status fill_window(const task *work, size_t index)
{
    const ferry_operand *operand = &work->operands->all[index];
    const ferry_feeder *feeder = work->feeder;
    if (operand->reduction) {
        size_t bytes = ferry_interval_bytes(operand->extent);
        ferry_results_seed(work->loop, index, partial_of(work, index));
        return feeder->stream
                   ? ferry_copy_named(feeder->stream, FERRY_TO_DEVICE, operand->extent.begin + feeder->biases[index],
                                      (uintptr_t)partial_of(work, index), bytes, operand->name)
                   : FERRY_OK;
    }
    ferry_intervals slices = {0};
    ferry_operand_slices(work->operands, index, work->chunk, false, &slices);
    ferry_status status = send_slices(work, index, feeder->biases[index], &slices);
    ferry_intervals_clear(&slices);
    return status;
}

static ferry_status make_room(const task *work)
{
    ferry_device *device = work->member->device;
    ferry_feeder *feeder = work->feeder;
    FERRY_TRY(lay_out(work, window_range, &device->memory, &feeder->window, feeder->biases));
    return feeder->stream ? lay_out(work, staged_range, &device->pinned, &feeder->staging, feeder->staging_biases)
                          : FERRY_OK;
}

static ferry_status fill_windows(const task *work)
{
    EACH_USED(i, work)
        if (is_windowed(work->member, &work->operands->all[i]))
            FERRY_TRY(fill_window(work, i));
    return settle(work);
}

/* ---- The kernel ---- */

static ferry_size part_of(ferry_size whole, const task *work)
{
    double part = (double)ferry_chunk_size(work->chunk) / (double)work->operands->iterations;
    ferry_size scaled = (ferry_size)((double)whole * part + 0.5);
    return whole && !scaled ? 1 : scaled;
}

/* Gangs share a chunk in whole strips, if every core then still gets one. */
static ferry_size in_strips(ferry_size iterations, ferry_size cores)
{
    ferry_size strips = iterations / FERRY_STRIP;
    return strips > cores ? strips : iterations < cores ? iterations : cores;
}

static ferry_call bind_call(const task *work)
{
    ferry_call call = *work->loop->call;
    uint64_t *words = memcpy(work->feeder->arguments, call.arguments, call.argument_bytes);
    words[work->loop->spread->from_slot] = (uint64_t)work->chunk.begin;
    words[work->loop->spread->to_slot] = (uint64_t)work->chunk.end;
    for (size_t i = 0; i < work->operands->binding_count; i++) {
        const ferry_binding *binding = &work->operands->bindings[i];
        (binding->is_global ? work->feeder->globals : words)[binding->slot] =
            binding->value + work->feeder->biases[binding->operand];
    }
    call.arguments = words;
    call.address_count = 0;
    call.cpu_iterations = in_strips(part_of(call.cpu_iterations, work), (ferry_size)work->member->device->info.cores);
    call.gpu_iterations = part_of(call.gpu_iterations, work);
    call.work = part_of(call.work, work);
    call.traffic = part_of(call.traffic, work);
    return call;
}

static ferry_status launch(const task *work)
{
    const ferry_loop *loop = work->loop;
    ferry_device *device = work->member->device;
    ferry_feeder *feeder = work->feeder;
    ferry_call call = bind_call(work);
    if (!feeder->stream)
        return ferry_launch_on_host(device, loop->kernel, &call, feeder->globals);
    size_t table_bytes = loop->global_slots * sizeof *feeder->globals;
    FERRY_TRY(provide(&device->memory, table_bytes, feeder->stream, &feeder->table));
    if (table_bytes)
        FERRY_TRY(ferry_upload(feeder->stream, feeder->table->address, feeder->globals, table_bytes));
    FERRY_TRY(ferry_launch_translated(feeder->stream, loop->site, work->member->plan, &call,
                                      table_bytes ? feeder->table->address : 0));
    return settle(work);
}

/* ---- Results ---- */

/* The slices that the host must get back. */
static ferry_intervals results_of(const task *work, size_t index)
{
    const ferry_operand *operand = &work->operands->all[index];
    ferry_intervals results = {0};
    if (operand->reduction)
        ferry_intervals_add(&results, operand->extent);
    else if (operand->flags & FERRY_MAP_FROM)
        ferry_operand_slices(work->operands, index, work->chunk, true, &results);
    return results;
}

static ferry_status receive_results(const task *work)
{
    const ferry_feeder *feeder = work->feeder;
    ferry_status status = FERRY_OK;
    if (!feeder->stream)
        return FERRY_OK;
    EACH_USED(i, work) {
        ferry_intervals results = results_of(work, i);
        uintptr_t to = ferry_interval_bytes(staged_range(work, i)) ? feeder->staging_biases[i] : 0;
        FERRY_EACH_INTERVAL(run, &results)
            if (status == FERRY_OK)
                status =
                    ferry_copy_named(feeder->stream, FERRY_FROM_DEVICE, run->begin + to, run->begin + feeder->biases[i],
                                     ferry_interval_bytes(*run), work->operands->all[i].name);
        ferry_intervals_clear(&results);
    }
    return status == FERRY_OK ? settle(work) : status;
}

static void deliver(const task *work, size_t index)
{
    const ferry_operand *operand = &work->operands->all[index];
    if (operand->reduction) {
        ferry_results_merge(work->loop, index, partial_of(work, index));
    } else if (operand->mapping) {
        ferry_operand_slices(work->operands, index, work->chunk, true, &work->member->holdings[index].written);
    } else if (work->feeder->stream ? ferry_interval_bytes(staged_range(work, index))
                                    : !is_in_place(work->member, operand)) {
        ferry_intervals results = results_of(work, index);
        FERRY_EACH_INTERVAL(run, &results)
            memcpy((void *)run->begin, (void *)(run->begin + host_bias(work, index)), ferry_interval_bytes(*run));
        ferry_intervals_clear(&results);
    }
}

/* The chunk counts from here on, unless the other feeder has given the device up. The caller holds the member's lock.
 */
static ferry_status commit(const task *work)
{
    if (work->member->device->is_lost)
        return ferry_fail(FERRY_DEVICE_LOST, "the device was lost");
    EACH_USED(i, work)
        deliver(work, i);
    return FERRY_OK;
}

/* ---- A chunk ---- */

typedef ferry_status task_step(const task *work);

static ferry_status timed(task_step *step, const task *work, double *seconds)
{
    double start = ferry_seconds_now();
    ferry_status status = step(work);
    *seconds += ferry_seconds_now() - start;
    return status;
}

/* The wait for the lock is the other feeder's time. */
static ferry_status timed_under(pthread_mutex_t *lock, task_step *step, const task *work, double *seconds)
{
    pthread_mutex_lock(lock);
    ferry_status status = timed(step, work, seconds);
    pthread_mutex_unlock(lock);
    return status;
}

static ferry_status run_task(const task *work, ferry_timing *out)
{
    ferry_member *member = work->member;
    double copying = 0;
    double computing = 0;
    double allocating = 0; /* the pools make that a cost of the first run alone */
    *out = (ferry_timing){0};
    FERRY_TRY(timed_under(&member->lock, open_feeder, work, &allocating));
    FERRY_TRY(timed(make_room, work, &allocating));
    FERRY_TRY(timed_under(&member->lock, fetch_all_kept, work, &out->extra_seconds));
    FERRY_TRY(timed(fill_windows, work, &copying));
    FERRY_TRY(timed_under(&member->kernel_lock, launch, work, &computing));
    FERRY_TRY(timed(receive_results, work, &copying));
    FERRY_TRY(timed_under(&member->lock, commit, work, &copying));
    member->wants_overlap = copying > computing / OVERLAPPED_PARTS && copying > least_overlapped_seconds;
    out->seconds = !member->wants_overlap ? copying + computing : copying > computing ? copying : computing;
    return FERRY_OK;
}

ferry_status ferry_member_run(ferry_loop *loop, ferry_member *member, int feeder, ferry_chunk chunk, ferry_timing *out)
{
    ferry_events_at(loop->site);
    ferry_span span = ferry_span_start(NULL);
    task work = {loop,   &loop->operands,
                 member, &member->feeders[feeder],
                 chunk,  ferry_new(loop->operands.count * sizeof *work.used),
                 0};
    for (size_t i = 0; i < loop->operands.count; i++)
        if (loop->operands.users[i].begin < chunk.end && chunk.begin < loop->operands.users[i].end)
            work.used[work.used_count++] = i;
    ferry_status status = run_task(&work, out);
    free(work.used);
    FERRY_FINISH(&span, .kind = FERRY_EVENT_SHARE, .device = member->device,
                 .iterations = status == FERRY_OK ? (size_t)ferry_chunk_size(chunk) : 0);
    return status;
}

void ferry_member_destroy(const ferry_loop *loop, ferry_member *member)
{
    for (ferry_feeder *feeder = member->feeders; feeder < member->feeders + FERRY_FEEDERS; feeder++) {
        ferry_block_release(feeder->window);
        ferry_block_release(feeder->staging);
        ferry_block_release(feeder->table);
        free(feeder->arguments);
        free(feeder->globals);
        free(feeder->biases);
        free(feeder->staging_biases);
    }
    for (size_t i = 0; i < loop->operands.count && member->holdings; i++) {
        ferry_block_release(member->holdings[i].block);
        ferry_intervals_clear(&member->holdings[i].have);
        ferry_intervals_clear(&member->holdings[i].fetched);
        ferry_intervals_clear(&member->holdings[i].written);
    }
    free(member->holdings);
}
