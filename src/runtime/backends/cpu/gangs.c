/* gangs.c: runs a kernel's gangs on threads of the host's OpenMP runtime, or on its own if they wait for each other. */
#include "backends/cpu/cpu.h"

#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

static _Thread_local const ferry_dispatch *running; /* for an accelerator, or with a site */
/* Of a running kernel that starts threads of its own, which have no `running`. */
static _Atomic(const ferry_site *) forking_site;

const ferry_frame *ferry_cpu_device_frame(void)
{
    const ferry_frame *frame = running ? running->arguments : NULL;
    return frame && frame->device_type ? frame : NULL;
}

const ferry_site *ferry_cpu_running_site(void)
{
    if (running)
        return running->site;
    return omp_in_parallel() ? forking_site : NULL;
}

static void run_watched(ferry_cpu_code *code, const ferry_dispatch *dispatch, int gang)
{
    const ferry_frame *frame = dispatch->arguments;
    const ferry_dispatch *outer = running;
    const ferry_site *site = dispatch->site;
    if (site)
        ferry_cpu_watch_for_crashes();
    if (frame->threads > 1)
        forking_site = site;
    running = dispatch;
    code(frame, gang);
    running = outer;
    if (frame->threads > 1)
        atomic_compare_exchange_strong(&forking_site, &site, NULL);
}

static void run_gang(ferry_cpu_code *code, const ferry_dispatch *dispatch, int gang)
{
    const ferry_frame *frame = dispatch->arguments;
    if (frame->device_type || dispatch->site)
        run_watched(code, dispatch, gang);
    else
        code(frame, gang);
}

static void run_share(const ferry_dispatch *dispatch, long thread, long threads)
{
    long end = dispatch->gangs * (thread + 1) / threads;
    for (long gang = dispatch->gangs * thread / threads; gang < end; gang++)
        run_gang(dispatch->cpu, dispatch, (int)gang);
}

/* The next gang of one thread's share, on a cache line of its own. */
struct share {
    _Alignas(64) atomic_long next;
    long end;
};

/* Work stealing. A thread starts with its own share, whose data an earlier launch may have left in its caches. */
static void run_stealing(const ferry_dispatch *dispatch, struct share *shares, int thread)
{
    for (int i = 0; i < dispatch->threads; i++) {
        struct share *share = &shares[(thread + i) % dispatch->threads];
        for (long gang; share->next < share->end && (gang = share->next++) < share->end;)
            run_gang(dispatch->cpu, dispatch, (int)gang);
    }
}

/* The team may be smaller than asked for, as it is inside a parallel region of the program. */
static void run_team(const ferry_dispatch *dispatch)
{
    struct share shares[dispatch->deal_gangs ? dispatch->threads : 1];
    for (long i = 0; dispatch->deal_gangs && i < dispatch->threads; i++) {
        atomic_init(&shares[i].next, dispatch->gangs * i / dispatch->threads);
        shares[i].end = dispatch->gangs * (i + 1) / dispatch->threads;
    }
    ferry_size launchers_mode = ferry_float_mode();
#pragma omp parallel num_threads(dispatch->threads)
    {
        ferry_size own_mode = ferry_swap_float_mode(launchers_mode);
        if (dispatch->deal_gangs)
            run_stealing(dispatch, shares, omp_get_thread_num());
        else
            run_share(dispatch, omp_get_thread_num(), omp_get_num_threads());
        ferry_swap_float_mode(own_mode);
    }
}

/* Threads for gangs that may wait for each other. A new thread inherits its creator's floating-point mode. */
struct crew {
    const ferry_dispatch *dispatch;
    atomic_long next;
    sem_t all_taken;
};

static void *run_in_crew(void *context)
{
    struct crew *own = context;
    for (long gang; (gang = own->next++) < own->dispatch->gangs;)
        run_gang(own->dispatch->cpu, own->dispatch, (int)gang);
    sem_post(&own->all_taken);
    return NULL;
}

/* Gangs start in order, as a GPU's blocks do. Whenever none has started for a while, those that run may all be waiting
 * for a later one, so the threads double. */
static void run_waiting_gangs(const ferry_dispatch *dispatch)
{
    enum { PATIENCE_NANOSECONDS = 500000, SECOND = 1000000000 };
    struct crew all = {.dispatch = dispatch};
    pthread_t threads[dispatch->gangs];
    sem_init(&all.all_taken, 0, 0);
    long count = 0;
    for (long wanted = dispatch->threads, seen = 0; seen < dispatch->gangs;) {
        while (count < wanted && count < dispatch->gangs &&
               pthread_create(&threads[count], NULL, run_in_crew, &all) == 0)
            count++;
        if (!count)
            run_in_crew(&all);
        struct timespec end;
        clock_gettime(CLOCK_REALTIME, &end);
        end.tv_sec += (end.tv_nsec + PATIENCE_NANOSECONDS) / SECOND;
        end.tv_nsec = (end.tv_nsec + PATIENCE_NANOSECONDS) % SECOND;
        sem_timedwait(&all.all_taken, &end);
        wanted = all.next == seen && seen >= count ? 2 * count : count;
        seen = all.next;
    }
    while (count)
        pthread_join(threads[--count], NULL);
    sem_destroy(&all.all_taken);
}

void ferry_cpu_run(const ferry_dispatch *dispatch)
{
    if (dispatch->spins && dispatch->gangs > 1)
        run_waiting_gangs(dispatch);
    else if (dispatch->threads > 1)
        run_team(dispatch);
    else if (dispatch->gangs == 1)
        run_gang(dispatch->cpu, dispatch, 0);
    else
        run_share(dispatch, 0, 1);
    if (dispatch->cpu_finish)
        run_gang(dispatch->cpu_finish, dispatch, 0);
}
