/* cpu_gangs.c: runs a kernel's gangs on threads of the host's OpenMP runtime. */
#include "backends/cpu.h"

#include <omp.h>
#include <stdatomic.h>

static _Thread_local const ferry_frame *device_frame;

const ferry_frame *ferry_cpu_device_frame(void)
{
    return device_frame;
}

static void run_gang(ferry_cpu_code *code, const ferry_frame *frame, int gang)
{
    if (!frame->device_type) {
        code(frame, gang);
        return;
    }
    const ferry_frame *outer = device_frame;
    device_frame = frame;
    code(frame, gang);
    device_frame = outer;
}

static void run_share(const ferry_dispatch *dispatch, long thread, long threads)
{
    long end = dispatch->gangs * (thread + 1) / threads;
    for (long gang = dispatch->gangs * thread / threads; gang < end; gang++)
        run_gang(dispatch->cpu, dispatch->arguments, (int)gang);
}

static void run_dealt(const ferry_dispatch *dispatch, atomic_long *next)
{
    for (long gang = (*next)++; gang < dispatch->gangs; gang = (*next)++)
        run_gang(dispatch->cpu, dispatch->arguments, (int)gang);
}

/* The team may be smaller than asked for, as it is inside a parallel region of the program. */
static void run_team(const ferry_dispatch *dispatch)
{
    atomic_long next = 0;
#pragma omp parallel num_threads(dispatch->threads)
    {
        if (dispatch->deal_gangs)
            run_dealt(dispatch, &next);
        else
            run_share(dispatch, omp_get_thread_num(), omp_get_num_threads());
    }
}

void ferry_cpu_run(const ferry_dispatch *dispatch)
{
    if (dispatch->threads > 1)
        run_team(dispatch);
    else if (dispatch->gangs == 1)
        run_gang(dispatch->cpu, dispatch->arguments, 0);
    else
        run_share(dispatch, 0, 1);
    if (dispatch->cpu_finish)
        run_gang(dispatch->cpu_finish, dispatch->arguments, 0);
}
