/* farm.c: batches dealt to a thread for each accelerator and to host workers. The caller's thread merges them. */
#include "spread/farm.h"

#include "base/entry.h"
#include "base/settings.h"
#include "services/select.h"
#include "spread/clock.h"
#include "spread/policy.h"

#include <errno.h>
#include <limits.h>
#include <omp.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
#include <ferry.h>
#pragma GCC visibility pop

enum { WAITING_PER_WORKER = 16, MOST_HOST_WORKERS = 4096 };

typedef struct slot {
    void *result;
    bool is_full;
} slot;

typedef struct farm {
    void *(*work)(size_t batch, void *context);
    void *context;

    pthread_mutex_t lock;
    pthread_cond_t may_start, may_merge;
    ferry_policy policy;
    long merged;
    slot *slots; /* a ring of policy.lookahead */
} farm;

typedef struct hand {
    farm *farm;
    int index;
    ferry_device *device;
    pthread_t thread;
} hand;

static _Thread_local const ferry_device *own_device;

bool ferry_farm_is_working(void)
{
    return own_device != NULL;
}

int ferry_farm_device(void)
{
    return own_device && !own_device->is_host ? own_device->omp_number : -1;
}

static void bind_thread(ferry_device *device)
{
    own_device = device;
    ferry_acc_choose(device);
    omp_set_default_device(device->omp_number);
    if (device->is_host)
        omp_set_num_threads(1);
    ferry_streams_prefer_sleep();
}

/* A worker's first batch is set aside for it, and is among the earliest. */
static bool take_batch(farm *all, int index, ferry_chunk *batch)
{
    ferry_policy *policy = &all->policy;
    while (policy->unclaimed) {
        bool has_room =
            ferry_chunk_size(policy->workers[index].own) || policy->rest.begin < all->merged + policy->lookahead;
        if (has_room && ferry_policy_next(policy, index, batch))
            return true;
        pthread_cond_wait(&all->may_start, &all->lock);
    }
    return false;
}

static void *run_batches(void *argument)
{
    const hand *self = argument;
    farm *all = self->farm;
    bind_thread(self->device);
    pthread_mutex_lock(&all->lock);
    for (ferry_chunk batch; take_batch(all, self->index, &batch);) {
        pthread_mutex_unlock(&all->lock);
        double start = ferry_seconds_now();
        ferry_span span = ferry_span_start(NULL);
        void *result = all->work((size_t)batch.begin, all->context);
        FERRY_FINISH(&span, .kind = FERRY_EVENT_SHARE, .site = FERRY_ROUTINE_SITE("ferry_farm"), .device = self->device,
                     .iterations = 1);
        double seconds = ferry_seconds_now() - start;
        pthread_mutex_lock(&all->lock);
        ferry_policy_done(&all->policy, self->index, batch, seconds, 0);
        all->slots[batch.begin % all->policy.lookahead] = (slot){result, true};
        if (batch.begin == all->merged)
            pthread_cond_signal(&all->may_merge);
        pthread_cond_broadcast(&all->may_start);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

/* The caller holds the lock. */
static void merge_in_order(farm *all, void (*merge)(size_t batch, void *result, void *context))
{
    while (all->merged < all->policy.total) {
        slot *next = &all->slots[all->merged % all->policy.lookahead];
        while (!next->is_full)
            pthread_cond_wait(&all->may_merge, &all->lock);
        pthread_mutex_unlock(&all->lock);
        if (merge)
            merge((size_t)all->merged, next->result, all->context);
        pthread_mutex_lock(&all->lock);
        next->is_full = false;
        if (all->policy.rest.begin >= all->merged++ + all->policy.lookahead)
            pthread_cond_broadcast(&all->may_start);
    }
}

static int host_worker_count(int accelerators)
{
    const char *digits = ferry_setting_value(FERRY_SETTING_FARM_WORKERS);
    char *rest = "";
    long count = digits ? strtol(digits, &rest, 10) : omp_get_max_threads() - accelerators;
    if (digits && (*rest || count < 0 || count > MOST_HOST_WORKERS))
        ferry_check(FERRY_ROUTINE_SITE("ferry_farm"), NULL,
                    ferry_fail(FERRY_INVALID, "FERRY_FARM_WORKERS: '%s' is not a number from 0 to %d", digits,
                               MOST_HOST_WORKERS));
    if (accelerators && ferry_machine_get()->offload == FERRY_OFFLOAD_MANDATORY)
        return 0;
    return count > 0 || (digits && accelerators) ? (int)count : 1;
}

static void add_hand(hand **hands, int *count, ferry_device *device)
{
    *hands = ferry_grow(*hands, (size_t)*count, sizeof **hands);
    (*hands)[(*count)++].device = device;
}

/* A farm inside a batch has that batch's device alone. Returns how many hands there are. */
static int list_hands(hand **out)
{
    const ferry_machine *machine = ferry_machine_get();
    int count = 0;
    int accelerators = ferry_acc_default_device()->is_host ? 0 : machine->host->omp_number;
    for (int i = 0; i < accelerators; i++)
        if (!machine->devices[i]->is_lost && (!own_device || own_device == machine->devices[i]))
            add_hand(out, &count, machine->devices[i]);
    for (int workers = own_device ? !count : host_worker_count(count); workers > 0; workers--)
        add_hand(out, &count, machine->host);
    return count;
}

int ferry_farm(size_t count, void *(*work)(size_t batch, void *context),
               void (*merge)(size_t batch, void *result, void *context), void *context)
{
    if (!work || count > LONG_MAX / 2)
        return EINVAL;
    hand *hands = NULL;
    int hand_count = list_hands(&hands);
    hand_count = count < (size_t)hand_count ? (int)count : hand_count;
    long lookahead = (long)hand_count * WAITING_PER_WORKER;
    farm all = {
        .work = work,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .may_start = PTHREAD_COND_INITIALIZER,
        .may_merge = PTHREAD_COND_INITIALIZER,
        .policy = {.workers = ferry_new((size_t)hand_count * sizeof(ferry_worker)), .chunk = 1, .lookahead = lookahead},
        .slots = ferry_new((size_t)lookahead * sizeof(slot))};
    int error = 0;
    pthread_mutex_lock(&all.lock);
    for (int i = 0; i < hand_count && !error; i++) {
        hands[i] = (hand){.farm = &all, .index = i, .device = hands[i].device};
        all.policy.workers[i] = (ferry_worker){.is_available = true, .grain = 1, .most = 1};
        error = pthread_create(&hands[i].thread, NULL, run_batches, &hands[i]);
        all.policy.count += !error;
    }
    all.policy.total = all.policy.count ? (long)count : 0;
    ferry_policy_start(&all.policy);
    merge_in_order(&all, merge);
    pthread_mutex_unlock(&all.lock);
    for (int i = 0; i < all.policy.count; i++)
        pthread_join(hands[i].thread, NULL);
    ferry_policy_end(&all.policy);
    free(all.policy.workers);
    free(all.slots);
    free(hands);
    return all.policy.count ? 0 : error;
}
