/* active.c: which threads of a block take part, while a CPU runs it. */
#include "cudart/private.h"
#include "ferry/grid.h"

#include <string.h>

static void add_runs(ferry_active_set *active, ferry_run row)
{
    const int *skip = active->skip + row.rank;
    int width = active->width, absent = 0;
#pragma omp simd reduction(+ : absent)
    for (int x = 0; x < width; x++)
        absent += skip[x] != 0;
    if (!absent)
        active->runs[active->run_count++] = row;
    for (int x = 0; absent && absent < width && x < width; x++) {
        if (skip[x])
            continue;
        for (row.first = x; x < width && !skip[x];)
            x++;
        row.end = x;
        active->runs[active->run_count++] = row;
    }
}

static int thread_count(const ferry_active_set *active)
{
    return active->width * active->height * active->depth;
}

FERRY_API void ferry_active_update(ferry_active_set *active)
{
    int threads = thread_count(active), waiting = 0, absent = 0;
#pragma omp simd reduction(| : waiting, absent)
    for (int i = 0; i < threads; i++) {
        absent |= active->skip[i];
        waiting |= (active->skip[i] != 0) & (active->skip[i] != FERRY_THREAD_RETURNED);
    }
    if (!absent && !active->is_changed && active->run_count)
        return;
    active->run_count = 0;
    for (int row = 0; row < active->height * active->depth; row++)
        add_runs(active,
                 (ferry_run){row % active->height, row / active->height, row * active->width, 0, active->width});
    active->is_changed = absent != 0;
    active->is_parted = waiting && active->run_count;
}

FERRY_API void ferry_active_start(ferry_active_set *active, unsigned width, unsigned height, unsigned depth)
{
    active->width = (int)width;
    active->height = (int)height;
    active->depth = (int)depth;
    active->is_changed = 1;
    memset(active->skip, 0, (size_t)thread_count(active) * sizeof *active->skip);
    ferry_active_update(active);
}

FERRY_API void ferry_active_move(ferry_active_set *active, int from, int to)
{
    int threads = thread_count(active);
    if (from && !active->is_changed)
        return;
#pragma omp simd
    for (int i = 0; i < threads; i++)
        active->skip[i] = active->skip[i] == from ? to : active->skip[i];
    ferry_active_update(active);
}

/* Threads that only pass by on their way out are as good as returned, and GPUs go on. That is only a warning. */
FERRY_API void ferry_active_report(const ferry_active_set *active, int device, const char *file, int line)
{
    static atomic_int warned_line;
    int here = 0, live = 0, leaving = 0;
    for (int i = 0; i < thread_count(active); i++) {
        here += !active->skip[i];
        live += active->skip[i] != FERRY_THREAD_RETURNED;
        leaving += active->skip[i] == FERRY_THREAD_LEAVING;
    }
    bool is_harmless = here + leaving == live;
    if (is_harmless ? atomic_exchange(&warned_line, line) == line : !ferry_cudart_fault(device, cudaErrorLaunchFailure))
        return;
    ferry_fail(FERRY_INVALID, "only %d of the block's %d live threads reach this barrier; %s", here, live,
               is_harmless ? "the others go on to the kernel's end" : "the launch fails");
    ferry_warn(&(ferry_site){.file = file, .function = "__syncthreads", .line = line},
               ferry_machine_get()->devices[device]);
}
