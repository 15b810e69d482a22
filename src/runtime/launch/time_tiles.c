/* time_tiles.c: time tiling. Each waiting launch gets a skew: how many outer iterations it must stay behind the first,
 * so that it touches nothing that an earlier launch has yet to. Each thread then sweeps its block once, running all the
 * launches a skew apart, and leaves out that many iterations at each end. A second pass fills those wedges.
 *
 *     launch 2      /--\    /--\    /--\
 *     launch 1     / 1  \ 2/ 1  \ 2/ 1  \
 *     launch 0    /______\/______\/______\     one block for each thread
 */
#include "ferry/time_loop.h"

#include "backends/cpu/cpu.h"
#include "base/entry.h"
#include "code/module.h"
#include "launch/launch.h"
#include "launch/shape.h"
#include "report/events.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LAUNCHES = 32, LEAST_USEFUL_SKEW = 4, CHUNK_BYTES = 32 << 10, ALIGNMENT = 64 };
/* Some CPUs report the third caches of all their dies as one. */
enum { NEAR_THIRD_CACHE = 32 << 20 };

typedef struct waiting {
    const ferry_kernel *kernel;
    ferry_call call; /* its arguments start a block, which also holds the slices and the copies of variables */
    const ferry_slice *slices;
    int slice_count;
    long count, skew;
} waiting;

typedef struct sweep {
    ferry_frame frame; /* of the dispatch that runs the sweep */
    waiting launches[MOST_LAUNCHES];
    int length;
    long count, chunk; /* outer iterations: the most of any launch, and those that run at a time */
} sweep;

FERRY_API _Thread_local int ferry_postponed_launches;
static _Thread_local sweep *pending;
static _Thread_local int depth;

static long lesser(long a, long b)
{
    return a < b ? a : b;
}

static long greater(long a, long b)
{
    return a > b ? a : b;
}

/* ---- Running ---- */

static void run_range(const waiting *launch, long from, long to)
{
    from = greater(from, 0);
    to = lesser(to, launch->count);
    if (from >= to)
        return;
    _Alignas(ALIGNMENT) char arguments[launch->call.argument_bytes];
    ferry_frame *frame = memcpy(arguments, launch->call.arguments, sizeof arguments);
    ferry_size each = launch->call.cpu_iterations / (ferry_size)launch->count;
    *frame = (ferry_frame){.begin = (ferry_size)from * each,
                           .end = (ferry_size)to * each,
                           .globals = (uintptr_t)ferry_host_globals,
                           .gangs = 1,
                           .threads = 1,
                           .device = ferry_machine_get()->host->omp_number};
    ferry_best_version(launch->kernel)(frame, 0);
}

static long block_start(const sweep *b, long block)
{
    return b->count * block / b->frame.gangs;
}

static void sweep_block(const void *arguments, int block)
{
    const sweep *b = arguments;
    long first = block_start(b, block), end = block_start(b, block + 1L);
    for (long front = first; front < end; front += b->chunk)
        for (const waiting *launch = b->launches; launch < b->launches + b->length; launch++)
            run_range(launch, greater(front - launch->skew, first + launch->skew),
                      lesser(front + b->chunk, end) - launch->skew);
}

/* The first block also has the half wedge at the far end. */
static void fill_wedge(const void *arguments, int block)
{
    const sweep *b = arguments;
    for (long edge = block; edge <= b->frame.gangs; edge += b->frame.gangs)
        for (const waiting *launch = b->launches; launch < b->launches + b->length; launch++)
            run_range(launch, block_start(b, edge) - launch->skew, block_start(b, edge) + launch->skew);
}

FERRY_API void ferry_run_postponed(void)
{
    sweep *b = pending;
    if (!b)
        return;
    ferry_device *host = ferry_machine_get()->host;
    ferry_dispatch dispatch = {.arguments = b, .gangs = b->frame.gangs, .threads = b->frame.gangs};
    for (int pass = 0; pass < 2 && b->length > 1; pass++) {
        dispatch.cpu = pass ? fill_wedge : sweep_block;
        ferry_cpu_run(&dispatch);
    }
    if (b->length == 1)
        ferry_check(NULL, host,
                    ferry_launch_on_host(host, b->launches->kernel, &b->launches->call, ferry_host_globals));
    for (int i = 0; i < b->length; i++)
        free(b->launches[i].call.arguments);
    free(b);
    pending = NULL;
    ferry_postponed_launches = 0;
}

FERRY_API int ferry_begin_time_loop(void)
{
    return ++depth;
}

FERRY_API void ferry_end_time_loop(const int *unused)
{
    (void)unused;
    if (!--depth)
        ferry_run_postponed();
}

/* ---- Planning ---- */

typedef struct extent {
    long low, high;
} extent;

static extent extent_of(const ferry_slice *slice, long count)
{
    return (extent){(long)slice->base + slice->low + lesser(0, slice->low_step * (count - 1)),
                    (long)slice->base + slice->high + greater(0, slice->high_step * (count - 1))};
}

static bool overlap(extent a, extent b)
{
    return a.low < b.high && b.low < a.high;
}

/* The greatest distance between iterations of two launches that conflict: -1 if none do, and `count` if any may. */
static long reach_between(const waiting *earlier, const waiting *later)
{
    long reach = -1;
    for (const ferry_slice *a = earlier->slices; a < earlier->slices + earlier->slice_count; a++)
        for (const ferry_slice *b = later->slices; b < later->slices + later->slice_count; b++) {
            if ((!a->is_write && !b->is_write) || !overlap(extent_of(a, earlier->count), extent_of(b, later->count)))
                continue;
            long step = a->low_step, apart = (long)(b->base - a->base);
            if (step <= 0 || a->high_step != step || b->low_step != step || b->high_step != step)
                return greater(earlier->count, later->count);
            reach = greater(reach, greater(apart + b->high - a->low - 1, a->high - apart - b->low - 1) / step);
        }
    return reach;
}

/* What one outer iteration of all the launches adds to the caches: each array counts once. */
static long bytes_of_iteration(const waiting *launches, int length)
{
    long bytes = 0;
    for (const waiting *launch = launches; launch < launches + length; launch++)
        for (const ferry_slice *slice = launch->slices; slice < launch->slices + launch->slice_count; slice++) {
            bool is_new = true;
            for (const waiting *other = launches; other <= launch && is_new; other++)
                for (const ferry_slice *known = other->slices;
                     known < other->slices + other->slice_count && known != slice; known++)
                    is_new &= !overlap(extent_of(known, other->count), extent_of(slice, launch->count));
            bytes += is_new * labs(slice->low_step);
        }
    return greater(bytes, 1);
}

static long cache_bytes(int name, long usual)
{
    long bytes = sysconf(name);
    return bytes > 0 ? bytes : usual;
}

/* The skew at which a sweep still fits the nearest cache that is of use; negative if the whole data fits that. */
static long greatest_skew(long bytes, long count, long threads)
{
    static _Thread_local long second, third;
    second = second ? second : cache_bytes(_SC_LEVEL2_CACHE_SIZE, 512 << 10);
    third = third ? third : lesser(cache_bytes(_SC_LEVEL3_CACHE_SIZE, NEAR_THIRD_CACHE), NEAR_THIRD_CACHE);
    long in_flight = 2 + greater(CHUNK_BYTES / bytes, 1), skew = second * 3 / 4 / bytes - in_flight;
    bool fits = bytes * count < 2 * threads * second;
    if (skew < LEAST_USEFUL_SKEW) {
        skew = lesser(third / threads / 2, 16 * second) / bytes - in_flight;
        fits = bytes * count < third;
    }
    return fits ? -1 : lesser(skew, count / threads / 4);
}

/* Gives the sweep's next launch its skew, and returns whether it may join. */
static bool fits_sweep(sweep *b)
{
    waiting *added = &b->launches[b->length];
    added->skew = 0;
    for (const waiting *earlier = b->launches; earlier < added; earlier++)
        added->skew = greater(added->skew, earlier->skew + greater(reach_between(earlier, added), 0));
    long bytes = bytes_of_iteration(b->launches, b->length + 1), count = greater(b->count, added->count);
    if (added->skew > greatest_skew(bytes, count, b->frame.gangs))
        return false;
    b->count = count;
    b->chunk = greater(CHUNK_BYTES / bytes, 1);
    return true;
}

static size_t aligned(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Copies all that the host may change before the launch runs. */
static bool keep(waiting *launch)
{
    size_t slices_at = aligned(launch->call.argument_bytes);
    size_t used = slices_at + aligned(sizeof(ferry_slice) * (size_t)launch->slice_count), bytes = used;
    for (int i = 0; i < launch->slice_count; i++)
        bytes += launch->slices[i].slot ? aligned((size_t)launch->slices[i].high) : 0;
    char *block = aligned_alloc(ALIGNMENT, bytes);
    if (!block)
        return false;
    ferry_size *words = memcpy(block, launch->call.arguments, launch->call.argument_bytes);
    ferry_slice *slices = memcpy(block + slices_at, launch->slices, sizeof *slices * (size_t)launch->slice_count);
    for (ferry_slice *slice = slices; slice < slices + launch->slice_count; slice++) {
        if (!slice->slot)
            continue;
        memcpy(block + used, (const void *)slice->base, (size_t)slice->high); // NOLINT(performance-no-int-to-ptr)
        slice->base = words[slice->slot] = (uintptr_t)(block + used);
        used += aligned((size_t)slice->high);
    }
    launch->call.arguments = block;
    launch->slices = slices;
    return true;
}

FERRY_API int ferry_postpone(const ferry_kernel *kernel, const ferry_call *call, long count, const ferry_slice *slices,
                             int slice_count)
{
    if (!depth || ferry_events_wanted || count <= 0 || call->cpu_gang_bytes || !call->cpu_iterations)
        return 0;
    for (bool is_fresh = false; !is_fresh;) {
        is_fresh = !pending;
        if (is_fresh) {
            pending = ferry_new(sizeof *pending);
            pending->frame.gangs = omp_get_max_threads();
        }
        if (pending->length < MOST_LAUNCHES) {
            pending->launches[pending->length] = (waiting){kernel, *call, slices, slice_count, count, 0};
            if (fits_sweep(pending) && keep(&pending->launches[pending->length]))
                return ferry_postponed_launches = ++pending->length;
        }
        ferry_run_postponed();
    }
    return 0;
}
