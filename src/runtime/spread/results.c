/* results.c: what a run of a spread loop starts from and leaves behind: replicas' valid ranges, and reductions. */
#include "data/transfer.h"
#include "spread/loop.h"
#include "spread/merge.h"

#include <stdlib.h>

static ferry_replica *snapshot(const ferry_loop *loop, const ferry_operand *operand)
{
    const ferry_replicas *replicas = ferry_replicas_of(loop->home, operand->mapping, operand->name);
    ferry_replica *copies = ferry_new((size_t)loop->policy.count * sizeof *copies);
    for (int i = 0; i < loop->policy.count; i++) {
        copies[i].bias = replicas->on[i].bias;
        ferry_intervals_add_all(&copies[i].valid, &replicas->on[i].valid);
    }
    return copies;
}

/* Other replicas get their own addresses there, so around the run only the home has a linked pointer. */
static ferry_status take_back_links(const ferry_operands *operands)
{
    for (size_t i = 0; i < operands->link_count; i++) {
        const ferry_stored_pointer *link = &operands->links[i];
        FERRY_TRY(ferry_replicas_take_back(operands->all[link->holder].mapping,
                                           (ferry_interval){link->place, link->place + sizeof(void *)}));
    }
    return FERRY_OK;
}

void ferry_results_start(ferry_loop *loop)
{
    loop->sources = ferry_new(loop->operands.count * sizeof(ferry_replica *));
    loop->totals = ferry_new(loop->operands.count * sizeof *loop->totals);
    pthread_mutex_lock(&loop->home->lock);
    ferry_check(loop->site, loop->home, take_back_links(&loop->operands));
    for (size_t i = 0; i < loop->operands.count; i++) {
        const ferry_operand *operand = &loop->operands.all[i];
        size_t bytes = ferry_interval_bytes(operand->extent);
        if (operand->reduction) {
            loop->totals[i] = ferry_new(bytes);
            ferry_merge_start(operand->reduction, loop->totals[i], bytes);
        } else if (operand->mapping) {
            loop->sources[i] = snapshot(loop, operand);
        }
    }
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
    uintptr_t address = operand->extent.begin + operand->mapping->bias;
    FERRY_TRY(ferry_replicas_take_back(operand->mapping, operand->extent));
    FERRY_TRY(ferry_copy_between(NULL, (uintptr_t)value, loop->home, address, bytes, operand->name));
    ferry_merge(operand->reduction, value, total, bytes);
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
            ferry_merge(operand->reduction, (void *)operand->extent.begin, loop->totals[index], bytes);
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
    return status;
}
