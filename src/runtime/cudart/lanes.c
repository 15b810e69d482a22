/* lanes.c: which threads of a block take part, while a CPU runs it. */
#include "cudart/private.h"
#include "ferry/grid.h"

#include <string.h>

static void add_runs(ferry_lanes *lanes, ferry_run row)
{
    const int *skip = lanes->skip + row.rank;
    int width = lanes->width, absent = 0;
#pragma omp simd reduction(+ : absent)
    for (int x = 0; x < width; x++)
        absent += skip[x] != 0;
    if (!absent)
        lanes->runs[lanes->run_count++] = row;
    for (int x = 0; absent && absent < width && x < width; x++) {
        if (skip[x])
            continue;
        for (row.first = x; x < width && !skip[x];)
            x++;
        row.end = x;
        lanes->runs[lanes->run_count++] = row;
    }
}

static int thread_count(const ferry_lanes *lanes)
{
    return lanes->width * lanes->height * lanes->depth;
}

FERRY_API void ferry_lanes_update(ferry_lanes *lanes)
{
    int threads = thread_count(lanes), waiting = 0, absent = 0;
#pragma omp simd reduction(| : waiting, absent)
    for (int i = 0; i < threads; i++) {
        absent |= lanes->skip[i];
        waiting |= (lanes->skip[i] != 0) & (lanes->skip[i] != FERRY_LANE_RETURNED);
    }
    if (!absent && !lanes->is_changed && lanes->run_count)
        return;
    lanes->run_count = 0;
    for (int row = 0; row < lanes->height * lanes->depth; row++)
        add_runs(lanes, (ferry_run){row % lanes->height, row / lanes->height, row * lanes->width, 0, lanes->width});
    lanes->is_changed = absent != 0;
    lanes->is_parted = waiting && lanes->run_count;
}

FERRY_API void ferry_lanes_start(ferry_lanes *lanes, unsigned width, unsigned height, unsigned depth)
{
    lanes->width = (int)width;
    lanes->height = (int)height;
    lanes->depth = (int)depth;
    lanes->is_changed = 1;
    memset(lanes->skip, 0, (size_t)thread_count(lanes) * sizeof *lanes->skip);
    ferry_lanes_update(lanes);
}

FERRY_API void ferry_lanes_move(ferry_lanes *lanes, int from, int to)
{
    int threads = thread_count(lanes);
    if (from && !lanes->is_changed)
        return;
#pragma omp simd
    for (int i = 0; i < threads; i++)
        lanes->skip[i] = lanes->skip[i] == from ? to : lanes->skip[i];
    ferry_lanes_update(lanes);
}

/* Threads that only pass by on their way out are as good as returned, and GPUs go on. That is only a warning. */
FERRY_API void ferry_lanes_report(const ferry_lanes *lanes, int device, const char *file, int line)
{
    static atomic_int warned_line;
    int here = 0, live = 0, leaving = 0;
    for (int i = 0; i < thread_count(lanes); i++) {
        here += !lanes->skip[i];
        live += lanes->skip[i] != FERRY_LANE_RETURNED;
        leaving += lanes->skip[i] == FERRY_LANE_LEAVING;
    }
    bool is_harmless = here + leaving == live;
    if (is_harmless ? atomic_exchange(&warned_line, line) == line : !ferry_cudart_fault(device, cudaErrorLaunchFailure))
        return;
    ferry_fail(FERRY_INVALID, "only %d of the block's %d live threads reach this barrier; %s", here, live,
               is_harmless ? "the others go on to the kernel's end" : "the launch fails");
    ferry_warn(&(ferry_site){.file = file, .function = "__syncthreads", .line = line},
               ferry_machine_get()->devices[device]);
}
