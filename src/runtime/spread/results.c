/* results.c: what a run of a spread loop starts from and leaves behind: replicas' valid ranges, and reductions. */
#include "data/transfer.h"
#include "spread/loop.h"
#include "spread/merge.h"

#include <stdlib.h>
#include <string.h>

static ferry_replica *snapshot(const ferry_loop *loop, const ferry_operand *operand)
{
    const ferry_replicas *replicas = ferry_replicas_of(loop->home, operand->mapping, operand->name);
    ferry_replica *copies = ferry_new((size_t)loop->policy.count * sizeof *copies);
    for (int i = 0; i < loop->policy.count; i++) {
        copies[i].bias = replicas->on[i].bias;
        copies[i].room = replicas->on[i].room;
        ferry_intervals_add_all(&copies[i].valid, &replicas->on[i].valid);
    }
    return copies;
}

/* ---- Links ---- */

/* Other replicas get their own addresses there, so around the run only the home has a linked pointer. */
static ferry_status take_back_links(const ferry_operands *operands)
{
    for (size_t first = 0, count = 0; first < operands->link_count; first += count) {
        count = ferry_links_in_run(operands, first);
        FERRY_TRY(ferry_replicas_take_back(operands->all[operands->links[first].holder].mapping,
                                           ferry_links_place(operands, first, count)));
    }
    return FERRY_OK;
}

static const ferry_replica *replica_on(const ferry_loop *loop, size_t operand, const ferry_device *device)
{
    return &ferry_mapping_replicas(loop->operands.all[operand].mapping)->on[ferry_device_index(device)];
}

ferry_status ferry_results_set_links(const ferry_loop *loop, const ferry_device *device, ferry_stream *stream,
                                     bool restores)
{
    const ferry_operands *operands = &loop->operands;
    ferry_status status = FERRY_OK;
    for (size_t first = 0, count = 0; first < operands->link_count && status == FERRY_OK; first += count) {
        const ferry_stored_pointer *links = &operands->links[first];
        count = ferry_links_in_run(operands, first);
        uintptr_t *values = ferry_new(count * sizeof *values);
        for (size_t i = 0; i < count; i++)
            if (links[i].attached)
                values[i] = links[i].value + (restores ? operands->all[links[i].target].mapping->bias
                                                       : replica_on(loop, links[i].target, device)->bias);
        uintptr_t place = links->place + replica_on(loop, links->holder, device)->bias;
        if (stream)
            status = ferry_upload(stream, place, values, count * sizeof *values);
        else
            memcpy((void *)place, values, count * sizeof *values);
        free(values);
    }
    return status;
}

/* A pointer to spilled data leads to the home's shard only while the loop runs. */
static ferry_status set_links_on_home(const ferry_loop *loop, bool restores)
{
    if (!loop->operands.link_count || !ferry_shards_are_needed(&loop->operands))
        return FERRY_OK;
    ferry_stream *stream = ferry_stream_of(loop->home, FERRY_QUEUE_SYNC);
    FERRY_TRY(ferry_results_set_links(loop, loop->home, stream, restores));
    return ferry_stream_wait(stream);
}

/* ---- Reductions ---- */

static bool is_store(const ferry_operand *operand)
{
    return operand->reduction->merge == FERRY_MERGE_STORE;
}

/* The caller holds the home's lock. */
static ferry_status read_variable(const ferry_loop *loop, const ferry_operand *operand, void *value)
{
    const ferry_mapping *mapping = operand->mapping;
    FERRY_TRY(ferry_replicas_take_back(mapping, operand->extent));
    return ferry_copy_between(NULL, (uintptr_t)value, mapping ? loop->home : ferry_machine_get()->host,
                              operand->extent.begin + (mapping ? mapping->bias : 0),
                              ferry_interval_bytes(operand->extent), operand->name);
}

static ferry_status start_total(ferry_loop *loop, size_t index)
{
    const ferry_operand *operand = &loop->operands.all[index];
    size_t bytes = ferry_interval_bytes(operand->extent);
    char *total = loop->totals[index] = ferry_new(2 * bytes);
    if (is_store(operand))
        FERRY_TRY(read_variable(loop, operand, total));
    else
        ferry_merge_start(operand->reduction, total, bytes);
    memcpy(total + bytes, total, bytes);
    return FERRY_OK;
}

void ferry_results_seed(const ferry_loop *loop, size_t index, void *partial)
{
    size_t bytes = ferry_interval_bytes(loop->operands.all[index].extent);
    memcpy(partial, loop->totals[index] + bytes, bytes);
}

static void combine(const ferry_operand *operand, void *into, const void *from)
{
    if (is_store(operand))
        memcpy(into, from, ferry_interval_bytes(operand->extent));
    else
        ferry_merge(operand->reduction, into, from, ferry_interval_bytes(operand->extent));
}

void ferry_results_merge(ferry_loop *loop, size_t index, const void *partial)
{
    size_t bytes = ferry_interval_bytes(loop->operands.all[index].extent);
    if (memcmp(partial, loop->totals[index] + bytes, bytes) == 0)
        return;
    pthread_mutex_lock(&loop->totals_lock);
    combine(&loop->operands.all[index], loop->totals[index], partial);
    pthread_mutex_unlock(&loop->totals_lock);
}

/* ---- A run ---- */

void ferry_results_start(ferry_loop *loop)
{
    loop->sources = ferry_new(loop->operands.count * sizeof(ferry_replica *));
    loop->totals = ferry_new(loop->operands.count * sizeof *loop->totals);
    loop->rims = ferry_new(loop->operands.count * sizeof *loop->rims);
    pthread_mutex_lock(&loop->home->lock);
    ferry_check(loop->site, loop->home, take_back_links(&loop->operands));
    for (size_t i = 0; i < loop->operands.count; i++)
        if (loop->operands.all[i].reduction)
            ferry_check(loop->site, loop->home, start_total(loop, i));
    for (size_t i = 0; i < loop->operands.count; i++)
        if (!loop->operands.all[i].reduction && loop->operands.all[i].mapping)
            loop->sources[i] = snapshot(loop, &loop->operands.all[i]);
    ferry_check(loop->site, loop->home, set_links_on_home(loop, false));
    pthread_mutex_unlock(&loop->home->lock);
}

/* These two need the home's lock. What was fetched is recorded first, since a write elsewhere outdates it. */
static void record_fetched(const ferry_loop *loop, const ferry_member *member)
{
    for (size_t i = 0; i < loop->operands.count && member->holdings && !member->device->is_lost; i++)
        if (loop->sources[i])
            ferry_intervals_add_all(
                &ferry_mapping_replicas(loop->operands.all[i].mapping)->on[ferry_device_index(member->device)].valid,
                &member->holdings[i].fetched);
}

static void record_written(const ferry_loop *loop, const ferry_member *member)
{
    for (size_t i = 0; i < loop->operands.count && member->holdings; i++)
        FERRY_EACH_INTERVAL(run, &member->holdings[i].written)
            ferry_replicas_written(ferry_mapping_replicas(loop->operands.all[i].mapping),
                                   ferry_device_index(member->device), *run);
}

static ferry_status lose_replicas(ferry_device *home, const ferry_device *lost)
{
    ferry_status status = FERRY_OK;
    pthread_mutex_lock(&home->lock);
    for (ferry_replicas *replicas = home->replicas; replicas && status == FERRY_OK; replicas = replicas->next)
        status = ferry_replicas_lose(replicas, ferry_device_index(lost));
    pthread_mutex_unlock(&home->lock);
    return status;
}

void ferry_results_lose(ferry_loop *loop, ferry_member *member)
{
    ferry_device *device = member->device;
    pthread_mutex_lock(&member->lock);
    if (!atomic_exchange(&device->is_lost, true)) {
        pthread_mutex_lock(&loop->home->lock);
        record_written(loop, member);
        pthread_mutex_unlock(&loop->home->lock);
        const ferry_machine *machine = ferry_machine_get();
        for (int i = 0; i < machine->accelerators; i++)
            ferry_check(loop->site, device, lose_replicas(machine->devices[i], device));
        ferry_fail(FERRY_DEVICE_LOST, "%s; its unfinished iterations run elsewhere", ferry_failure());
        ferry_warn(loop->site, device);
    }
    pthread_mutex_unlock(&member->lock);
}

/* The caller holds the home's lock. */
static ferry_status merge_on_home(const ferry_loop *loop, const ferry_operand *operand, const void *total, void *value)
{
    ferry_stream *stream = ferry_stream_of(loop->home, FERRY_QUEUE_SYNC);
    size_t bytes = ferry_interval_bytes(operand->extent);
    FERRY_TRY(read_variable(loop, operand, value));
    combine(operand, value, total);
    uintptr_t address = operand->extent.begin + operand->mapping->bias;
    FERRY_TRY(ferry_copy_named(stream, FERRY_TO_DEVICE, address, (uintptr_t)value, bytes, operand->name));
    return ferry_stream_wait(stream);
}

static ferry_status finish_operand(const ferry_loop *loop, size_t index)
{
    const ferry_operand *operand = &loop->operands.all[index];
    size_t bytes = ferry_interval_bytes(operand->extent);
    if (!operand->reduction)
        return operand->mapping && operand->mapping->block->is_pinned ? ferry_replicas_pin(operand->mapping) : FERRY_OK;
    if (!operand->mapping) {
        if (operand->flags & FERRY_MAP_FROM)
            combine(operand, (void *)operand->extent.begin, loop->totals[index]);
        return FERRY_OK;
    }
    void *value = ferry_new(bytes);
    ferry_status status = merge_on_home(loop, operand, loop->totals[index], value);
    free(value);
    return status;
}

ferry_status ferry_results_finish(ferry_loop *loop)
{
    pthread_mutex_lock(&loop->home->lock);
    for (int i = 0; i < loop->policy.count; i++)
        record_fetched(loop, &loop->members[i]);
    for (int i = 0; i < loop->policy.count; i++)
        record_written(loop, &loop->members[i]);
    ferry_status status = take_back_links(&loop->operands);
    status = status == FERRY_OK ? set_links_on_home(loop, true) : status;
    for (size_t i = 0; i < loop->operands.count; i++) {
        status = status == FERRY_OK ? finish_operand(loop, i) : status;
        for (int device = 0; device < loop->policy.count && loop->sources[i]; device++)
            ferry_intervals_clear(&loop->sources[i][device].valid);
        free(loop->sources[i]);
        free(loop->totals[i]);
    }
    pthread_mutex_unlock(&loop->home->lock);
    free(loop->sources);
    free(loop->totals);
    ferry_rims_destroy(loop);
    return status;
}
