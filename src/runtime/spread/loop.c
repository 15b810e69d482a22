/* loop.c: the entry point of a spread loop. It finds the data, picks the devices, and runs the loop on one of them if
 * there is no more to gain. */
#include "spread/loop.h"

#include "base/entry.h"
#include "check/checker.h"
#include "data/data.h"
#include "data/spill.h"
#include "launch/launch.h"
#include "services/construct.h"
#include "spread/balance.h"
#include "spread/farm.h"

#include <stdlib.h>

enum { CORE_THREADS = 1024, EMULATED_CORE_THREADS = 256 }; /* how many keep one core of a GPU busy */
static const double least_cpu_seconds = 100e-6, least_gpu_seconds = 1.5e-3;

/* A loop uses the whole machine, so threads that meet one take turns. The lock guards histories and the balance. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static ferry_balance balance;

static void warn_once(const ferry_loop *loop, const ferry_device *device, const char *what)
{
    if (atomic_exchange(&loop->history->has_warned, true))
        return;
    ferry_fail(FERRY_UNAVAILABLE, "%s, because %s", what, ferry_failure());
    ferry_warn(loop->site, device);
}

/* ---- Devices ---- */

static long grain_of(const ferry_loop *loop, const ferry_device *device)
{
    bool is_cpu = device->backend->runs_cpu_code;
    ferry_size pieces = is_cpu ? loop->call->cpu_iterations : loop->call->gpu_iterations;
    long inner = (long)pieces / loop->spread->count;
    long width = (long)device->info.cores * (is_cpu ? 1 : device->info.is_gpu ? CORE_THREADS : EMULATED_CORE_THREADS);
    return inner > 1 ? (width + inner - 1) / inner : width;
}

static bool is_wanted(const ferry_spread *spread, const ferry_device *device, int index)
{
    if (device->is_host)
        return !(spread->flags & FERRY_SPREAD_NO_HOST);
    return !device->is_lost && (!spread->device_count ||
                                (index >= spread->first_device && index - spread->first_device < spread->device_count));
}

static void invite(ferry_loop *loop, int index)
{
    ferry_device *device = ferry_machine_get()->devices[index];
    ferry_member *member = &loop->members[index];
    ferry_worker *worker = &loop->policy.workers[index];
    *member =
        (ferry_member){.device = device, .lock = PTHREAD_MUTEX_INITIALIZER, .kernel_lock = PTHREAD_MUTEX_INITIALIZER};
    *worker = (ferry_worker){.pace = loop->history->on[index].pace,
                             .grain = grain_of(loop, device),
                             .least_seconds = device->info.is_gpu ? least_gpu_seconds : least_cpu_seconds,
                             .weight = 1};
    if (device->backend->runs_cpu_code && loop->call->cpu_iterations <= (ferry_size)loop->spread->count)
        worker->multiple = (long)device->info.cores * FERRY_STRIP;
    worker->most = ferry_member_capacity(loop, member, worker->grain);
    member->is_invited = is_wanted(loop->spread, device, index) && worker->most > 0;
    if (!worker->most && is_wanted(loop->spread, device, index)) {
        ferry_fail(FERRY_NO_MEMORY, "the data that it would have to hold does not fit its memory");
        warn_once(loop, device, "it takes no part in this loop");
    }
}

/* What an ordinary region has brought back to the home would take the room of its shards. */
static void spill_the_rest(const ferry_loop *loop)
{
    pthread_mutex_lock(&loop->home->lock);
    ferry_status status = ferry_spill_all(loop->home, 0);
    pthread_mutex_unlock(&loop->home->lock);
    ferry_check(loop->site, loop->home, status);
}

static void weigh_by_memory(ferry_loop *loop)
{
    if (ferry_shards_weigh(loop))
        return;
    ferry_fail(FERRY_NO_MEMORY, "its data does not fit the devices' memories");
    warn_once(loop, NULL, "the host runs part of this loop");
    ferry_crew_invite_host(loop);
}

static void share_out(ferry_loop *loop)
{
    ferry_policy *policy = &loop->policy;
    bool has_shards = ferry_shards_are_needed(&loop->operands);
    if (has_shards)
        spill_the_rest(loop);
    policy->count = ferry_machine_get()->accelerators + 1;
    policy->workers = ferry_new((size_t)policy->count * sizeof *policy->workers);
    policy->iteration_bytes = ferry_operands_resident_bytes(&loop->operands);
    policy->is_even = loop->call->work && !(loop->kernel->cpu_flags & FERRY_KERNEL_UNEVEN);
    policy->is_repeat = loop->history->has_run;
    policy->dealing = has_shards || (loop->spread->flags & FERRY_SPREAD_BLOCKS) ? FERRY_DEAL_BLOCKS
                      : policy->iteration_bytes > 0                             ? FERRY_DEAL_BY_DATA
                                                                                : FERRY_DEAL_FREELY;
    loop->members = ferry_new((size_t)policy->count * sizeof *loop->members);
    for (int i = 0; i < policy->count; i++)
        invite(loop, i);
    ferry_crew_gather(loop);
    if (policy->dealing == FERRY_DEAL_BY_DATA) {
        pthread_mutex_lock(&loop->home->lock);
        ferry_balance_weigh(&balance, policy, loop->home->replicas != NULL);
        pthread_mutex_unlock(&loop->home->lock);
    }
    if (has_shards)
        weigh_by_memory(loop);
    ferry_policy_start(policy);
    if (has_shards)
        ferry_check(loop->site, loop->home, ferry_shards_place(loop));
}

static void run_on_all(ferry_loop *loop)
{
    ferry_policy *policy = &loop->policy;
    share_out(loop);
    ferry_results_start(loop);
    ferry_crew_run(loop);
    ferry_events_at(loop->site);
    ferry_check(loop->site, loop->home, ferry_results_finish(loop));
    if (policy->dealing == FERRY_DEAL_BY_DATA)
        ferry_balance_learn(&balance, policy);
    ferry_policy_end(policy);
    loop->history->has_run = true;
    for (int i = 0; i < policy->count; i++) {
        loop->history->on[i].pace = policy->workers[i].pace;
        ferry_member_destroy(loop, &loop->members[i]);
    }
    free(loop->members);
    free(policy->workers);
}

/* ---- One device ---- */

static bool is_home_enough(const ferry_loop *loop)
{
    const ferry_machine *machine = ferry_machine_get();
    for (int i = 0; i <= machine->accelerators; i++)
        if (is_wanted(loop->spread, machine->devices[i], i) != (machine->devices[i] == loop->home))
            return false;
    size_t bytes = loop->home->memory.held_bytes;
    const ferry_items *streamed = &loop->operands.streamed;
    for (size_t i = 0; i < streamed->count; i++)
        bytes += streamed->records[i].end - streamed->records[i].begin;
    size_t room = loop->home->info.memory_bytes;
    if (ferry_shards_are_needed(&loop->operands))
        return false;
    return !streamed->count || (!loop->policy.chunk && bytes < room - room / 8);
}

/* As an ordinary region, up to where its results would leave the device. */
static ferry_status run_on_home(const ferry_loop *loop, ferry_construct_state *state)
{
    const ferry_items *streamed = &loop->operands.streamed;
    for (size_t i = 0; i < streamed->count; i++)
        ferry_items_add(&state->items, &streamed->records[i].item);
    FERRY_TRY(ferry_data_hold(state->stream, &state->items));
    ferry_call call = *loop->call;
    call.arguments = ferry_duplicate(call.arguments, call.argument_bytes);
    ferry_status status = ferry_launch_on_stream(state->stream, loop->site, loop->kernel, &call);
    free(call.arguments);
    return status == FERRY_OK ? ferry_stream_settle(state->stream) : status;
}

static const ferry_operand *first_resident(const ferry_operands *operands)
{
    for (size_t i = 0; i < operands->count; i++)
        if (operands->all[i].mapping)
            return &operands->all[i];
    return NULL;
}

/* Returns false if the device was lost, and the host still has all that the loop needs. */
static bool try_on_home(ferry_loop *loop, ferry_construct_state *state)
{
    ferry_status status = run_on_home(loop, state);
    const ferry_operand *resident = first_resident(&loop->operands);
    if (status == FERRY_DEVICE_LOST && resident)
        ferry_fail(status, "the device was lost with the only copy of '%s'", resident->name);
    if (status != FERRY_DEVICE_LOST || resident) {
        ferry_check(loop->site, loop->home, status);
        return true;
    }
    ferry_results_lose(loop, &(ferry_member){.device = loop->home, .lock = PTHREAD_MUTEX_INITIALIZER});
    for (size_t i = 0; i < state->items.held; i++)
        state->items.records[i].item.flags &= ~(unsigned)FERRY_MAP_FROM;
    return false;
}

/* ---- Entry ---- */

static ferry_status find_operands(ferry_loop *loop, ferry_construct_state *state)
{
    ferry_plan *plan = NULL;
    ferry_check(loop->site, NULL, ferry_plan_get(ferry_machine_get()->host, loop->kernel, &plan));
    loop->global_slots = plan->slot_count;
    /* A pointer is attached only to data that is mapped. */
    ferry_check(loop->site, loop->home,
                (plan->code_flags & FERRY_CODE_LOADS_POINTERS) || (loop->spread->flags & FERRY_SPREAD_HELD)
                    ? ferry_data_hold(state->stream, &state->items)
                    : ferry_operands_hold(&loop->operands, state->stream, &state->items));
    return ferry_operands_find(&loop->operands, loop->home, plan, loop->call, loop->spread);
}

static ferry_spread_history *history_of(const ferry_spread *spread)
{
    ferry_spread_history *history = __atomic_load_n(spread->history, __ATOMIC_ACQUIRE);
    if (history)
        return history;
    pthread_mutex_lock(&turn);
    history = *spread->history;
    if (!history)
        history = ferry_new(sizeof *history + ((size_t)ferry_machine_get()->accelerators + 1) * sizeof *history->on);
    __atomic_store_n(spread->history, history, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&turn);
    return history;
}

/* A forked child has none of the crew's threads. */
static bool has_crew(void)
{
    const ferry_machine *machine = ferry_machine_get();
    for (int i = 0; i < machine->accelerators; i++)
        if (machine->devices[i]->is_inherited)
            return false;
    return true;
}

FERRY_API void ferry_expect_spread(void)
{
    ferry_spill_is_allowed = true;
}

FERRY_API void ferry_launch_spread(ferry_construct *construct, ferry_kernel *kernel, ferry_call *call,
                                   const ferry_spread *spread)
{
    if ((spread->flags & FERRY_SPREAD_CHUNK) && spread->chunk < 1)
        ferry_check(construct->site, NULL,
                    ferry_fail(FERRY_INVALID, "the 'chunk' of 'spread' must be at least 1, but is %ld", spread->chunk));
    ferry_construct_state *state = construct->state;
    ferry_forget_fetched(construct);
    if (!state || ferry_checking || ferry_farm_is_working() || !has_crew()) {
        ferry_hold(construct);
        ferry_launch(construct, kernel, call);
        return;
    }
    ferry_loop loop = {.site = construct->site,
                       .home = construct->device,
                       .kernel = kernel,
                       .call = call,
                       .spread = spread,
                       .history = history_of(spread),
                       .policy = {.total = spread->count, .chunk = spread->chunk},
                       .rims_lock = PTHREAD_MUTEX_INITIALIZER,
                       .totals_lock = PTHREAD_MUTEX_INITIALIZER};
    ferry_events_at(loop.site);
    if (spread->count <= 0) {
        if (!(spread->flags & FERRY_SPREAD_HELD))
            ferry_check(loop.site, loop.home, ferry_operands_hold(&loop.operands, state->stream, &state->items));
    } else if (find_operands(&loop, state) != FERRY_OK) {
        warn_once(&loop, NULL, "this loop runs on one device");
        ferry_check(loop.site, loop.home, run_on_home(&loop, state));
    } else if (!is_home_enough(&loop) || !try_on_home(&loop, state)) {
        ferry_check(loop.site, loop.home, ferry_streams_wait(loop.home));
        pthread_mutex_lock(&turn);
        run_on_all(&loop);
        pthread_mutex_unlock(&turn);
    }
    ferry_operands_destroy(&loop.operands);
}
