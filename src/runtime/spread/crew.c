/* crew.c: the threads that feed the accelerators. Each feeder of each device has one, from its first loop until the
 * program ends. A thread touches a loop only under the lock, or while it has one of its chunks. */
#include "base/entry.h"
#include "launch/variant.h"
#include "services/lifecycle.h"
#include "spread/loop.h"

#include <stdlib.h>

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_progressed; /* for the feeders, and for the thread that met the loop */
    ferry_loop *loop;                        /* while it runs */
    int chunks;                              /* that are running */
    bool *has_threads;                       /* for each accelerator */
} crew = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0, NULL};

static void start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, argument) != 0)
        ferry_check(NULL, NULL, ferry_fail(FERRY_NO_MEMORY, "cannot start a thread for a device"));
    pthread_detach(thread);
}

/* ---- Chunks. The lock is held, except while one runs. ---- */

static void announce(const ferry_loop *loop)
{
    bool has_awake = false;
    for (int i = 0; i < loop->policy.count - 1; i++)
        has_awake |= loop->policy.workers[i].is_available && !loop->policy.workers[i].is_resting;
    if (has_awake && loop->policy.unclaimed)
        pthread_cond_broadcast(&crew.has_work);
    if (loop->policy.workers[loop->policy.count - 1].is_available || !crew.chunks)
        pthread_cond_signal(&crew.has_progressed);
}

/* A copy from a lost device fails in the same way. */
static bool is_itself_lost(const ferry_member *member, int feeder)
{
    const ferry_stream *stream = member->feeders[feeder].stream;
    return !member->device->is_host && (!stream || member->device->backend->wait(stream->queue) != FERRY_OK);
}

/* Other devices can make up for one that is lost or full, but for nothing else. */
static void survive(ferry_loop *loop, ferry_member *member, int feeder, ferry_status status)
{
    if (status == FERRY_DEVICE_LOST && (member->device->is_lost || is_itself_lost(member, feeder))) {
        ferry_results_lose(loop, member);
    } else if (status != FERRY_NO_MEMORY || member->device->is_host) {
        ferry_stop(loop->site, member->device);
    } else if (!atomic_exchange(&loop->history->has_warned, true)) {
        ferry_fail(status, "it takes no further part in this loop: %s", ferry_failure());
        ferry_warn(loop->site, member->device);
    }
}

static bool run_a_chunk(ferry_loop *loop, int index, int feeder)
{
    ferry_member *member = &loop->members[index];
    ferry_chunk chunk;
    if ((feeder && !member->wants_overlap) || !ferry_policy_next(&loop->policy, index, &chunk))
        return false;
    crew.chunks++;
    pthread_mutex_unlock(&crew.lock);
    ferry_timing timing;
    ferry_swap_float_mode(loop->float_mode);
    ferry_status status = ferry_member_run(loop, member, feeder, chunk, &timing);
    if (status != FERRY_OK)
        survive(loop, member, feeder, status);
    pthread_mutex_lock(&crew.lock);
    if (status == FERRY_OK)
        ferry_policy_done(&loop->policy, index, chunk, timing.seconds, timing.extra_seconds);
    else
        ferry_policy_fail(&loop->policy, index, chunk);
    member->is_invited &= status == FERRY_OK;
    crew.chunks--;
    announce(loop);
    return true;
}

static void *feed_device(void *number)
{
    int index = (int)((uintptr_t)number / FERRY_FEEDERS);
    int feeder = (int)((uintptr_t)number % FERRY_FEEDERS);
    ferry_streams_prefer_sleep();
    pthread_mutex_lock(&crew.lock);
    for (;;)
        if (!crew.loop || !run_a_chunk(crew.loop, index, feeder))
            pthread_cond_wait(&crew.has_work, &crew.lock);
    return NULL;
}

/* ---- Readiness ---- */

static void start_feeders(int index)
{
    if (!crew.has_threads)
        crew.has_threads = ferry_new((size_t)ferry_machine_get()->accelerators * sizeof *crew.has_threads);
    for (uintptr_t feeder = 0; feeder < FERRY_FEEDERS && !crew.has_threads[index]; feeder++)
        start_thread(feed_device, (void *)((uintptr_t)index * FERRY_FEEDERS + feeder));
    crew.has_threads[index] = true;
}

/* Returns whether any worker is available. */
static bool call_roll(ferry_loop *loop)
{
    bool has_any = false;
    loop->policy.expects_more = false;
    for (int i = 0; i < loop->policy.count; i++) {
        const ferry_member *member = &loop->members[i];
        ferry_readiness readiness = member->device->is_host ? FERRY_READY : loop->history->on[i].readiness;
        loop->policy.workers[i].is_available = member->is_invited && readiness == FERRY_READY;
        loop->policy.expects_more |= member->is_invited && readiness == FERRY_PREPARING;
        has_any |= loop->policy.workers[i].is_available;
        if (loop->policy.workers[i].is_available && !member->device->is_host)
            start_feeders(i);
    }
    return has_any;
}

/* It may outlive the loop that asked for it. */
typedef struct preparation {
    ferry_site site;
    ferry_device *device;
    ferry_kernel *kernel;
    size_t argument_bytes;
    ferry_readiness *readiness;
} preparation;

static ferry_status build(const preparation *job)
{
    ferry_plan *plan = NULL;
    FERRY_TRY(ferry_device_prepare(job->device));
    FERRY_TRY(ferry_plan_get(job->device, job->kernel, &plan));
    if (plan->obstacle)
        return ferry_fail(FERRY_UNAVAILABLE, "%s", plan->obstacle);
    if (plan->is_gpu_text && job->argument_bytes > job->device->info.max_argument_bytes)
        return ferry_fail(FERRY_UNAVAILABLE, "its variables take more room than a kernel's arguments have");
    return plan->is_gpu_text ? ferry_variant_general(plan, &(const ferry_variant *){NULL}) : FERRY_OK;
}

static void *prepare(void *argument)
{
    preparation *job = argument;
    ferry_events_at(&job->site);
    bool is_ready = build(job) == FERRY_OK;
    if (!is_ready) {
        ferry_fail(FERRY_UNAVAILABLE, "it takes no part in this loop: %s", ferry_failure());
        ferry_warn(&job->site, job->device);
    }
    pthread_mutex_lock(&crew.lock);
    *job->readiness = is_ready ? FERRY_READY : FERRY_UNABLE;
    if (crew.loop) {
        call_roll(crew.loop);
        announce(crew.loop);
    }
    pthread_cond_signal(&crew.has_progressed);
    pthread_mutex_unlock(&crew.lock);
    free(job);
    ferry_background_end();
    return NULL;
}

static void ask_to_prepare(ferry_loop *loop, int index)
{
    ferry_device *device = loop->members[index].device;
    preparation job = {*loop->site, device, loop->kernel, loop->call->argument_bytes,
                       &loop->history->on[index].readiness};
    *job.readiness = FERRY_PREPARING;
    ferry_background_begin();
    pthread_mutex_unlock(&crew.lock);
    if (device->backend->runs_cpu_code || ferry_plan_has_program(device, loop->kernel))
        prepare(ferry_duplicate(&job, sizeof job));
    else
        start_thread(prepare, ferry_duplicate(&job, sizeof job));
    pthread_mutex_lock(&crew.lock);
}

/* With no device left, even a loop that is not meant for the host runs there. */
static void invite_host(ferry_loop *loop)
{
    if (ferry_machine_get()->offload == FERRY_OFFLOAD_MANDATORY)
        ferry_check(loop->site, NULL,
                    ferry_fail(FERRY_UNAVAILABLE, "no device can run this loop, and OMP_TARGET_OFFLOAD is mandatory"));
    loop->members[loop->policy.count - 1].is_invited = true;
    call_roll(loop);
}

void ferry_crew_invite_host(ferry_loop *loop)
{
    pthread_mutex_lock(&crew.lock);
    invite_host(loop);
    pthread_mutex_unlock(&crew.lock);
}

void ferry_crew_gather(ferry_loop *loop)
{
    pthread_mutex_lock(&crew.lock);
    for (int i = 0; i < loop->policy.count - 1; i++)
        if (loop->members[i].is_invited && loop->history->on[i].readiness == FERRY_UNASKED)
            ask_to_prepare(loop, i);
    while ((!call_roll(loop) || loop->policy.dealing == FERRY_DEAL_BLOCKS) && loop->policy.expects_more)
        pthread_cond_wait(&crew.has_progressed, &crew.lock);
    if (!call_roll(loop))
        invite_host(loop);
    pthread_mutex_unlock(&crew.lock);
}

void ferry_crew_run(ferry_loop *loop)
{
    pthread_mutex_lock(&crew.lock);
    loop->float_mode = ferry_float_mode();
    crew.loop = loop;
    call_roll(loop);
    announce(loop);
    while (loop->policy.unclaimed || crew.chunks) {
        if (!crew.chunks && !call_roll(loop) && !loop->policy.expects_more)
            invite_host(loop);
        if (!run_a_chunk(loop, loop->policy.count - 1, 0))
            pthread_cond_wait(&crew.has_progressed, &crew.lock);
    }
    crew.loop = NULL;
    pthread_mutex_unlock(&crew.lock);
}
