#include "launch/shape.h"

#include "base/least.h"
#include "ferry/active_set.h"
#include "launch/tiles.h"

#include <limits.h>
#include <string.h>

enum {
    DEALT_GANGS_PER_THREAD = 16,
    CACHE_LINE = 64,
    SCRATCH_GRAIN = 16,

    WARP = 32,
    GANG_THREADS = 128,
    USUAL_RESIDENT_THREADS = 2048,
    WAVES = 8,                /* of resident gangs: enough that the last, which may be short, matters little */
    TURNS_BEFORE_MERGING = 8, /* for each thread of a gang that has results to merge */
    EMULATED_LOOP_THREADS = 32,
    EMULATED_GANGS_PER_CORE = 8,

    MOST_SCRATCH = 1 << 30
};

const int ferry_gang_sizes[FERRY_GANG_SIZES] = {256, 128, 64};

/* A size that is absurd stays so, and cannot overflow when it is multiplied by a count of threads. */
static size_t round_up(size_t bytes, size_t grain)
{
    return (least(bytes, (size_t)1 << 48) + grain - 1) / grain * grain;
}

/* At least one, and no more than `wanted`. */
static size_t fitting(size_t wanted, size_t each_bytes, size_t budget)
{
    size_t bytes = 0;
    if (!__builtin_mul_overflow(wanted, each_bytes, &bytes) && bytes <= budget)
        return wanted;
    return each_bytes > budget ? 1 : budget / each_bytes;
}

static size_t scratch_budget(size_t memory_bytes)
{
    return least(memory_bytes / 4, MOST_SCRATCH);
}

static bool has_exact_gangs(unsigned flags, const ferry_call *call)
{
    return call->gangs > 0 && !(flags & FERRY_KERNEL_LOOP);
}

static ferry_dispatch fill_frame(const ferry_call *call, size_t gangs, size_t threads)
{
    ferry_frame *frame = call->arguments;
    frame->begin = 0;
    frame->end = ULONG_MAX;
    frame->gangs = (int)least(gangs, INT_MAX);
    frame->threads = (int)threads;
    return (ferry_dispatch){
        .arguments = frame, .argument_bytes = call->argument_bytes, .gangs = frame->gangs, .threads = frame->threads};
}

ferry_cpu_code *ferry_best_version(const ferry_kernel *kernel)
{
#ifdef __x86_64__
    if (kernel->cpu[FERRY_CPU_AVX512] && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"))
        return kernel->cpu[FERRY_CPU_AVX512];
    if (kernel->cpu[FERRY_CPU_AVX2] && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return kernel->cpu[FERRY_CPU_AVX2];
#endif
    return kernel->cpu[FERRY_CPU_BASELINE];
}

/* Vector code of middling size is fastest on one thread, unless a team has just left the data in its cores' caches. */
static bool stays_on_one_thread(unsigned flags, const ferry_call *call)
{
    enum { MIDDLING_WORK = 12 * FERRY_SMALL_WORK, LAUNCHES_WHILE_SPREAD = 16 };
    static _Thread_local int launches_left;
    if (call->work && call->work < FERRY_SMALL_WORK)
        return true;
    bool is_middling = call->work && call->work < MIDDLING_WORK && (flags & FERRY_KERNEL_VECTORS);
    launches_left = is_middling ? launches_left - (launches_left > 0) : LAUNCHES_WHILE_SPREAD;
    return !launches_left;
}

ferry_dispatch ferry_shape_cpu(const ferry_kernel *kernel, const ferry_call *call, int cores, size_t memory_bytes)
{
    unsigned flags = kernel->cpu_flags;
    bool forks = flags & FERRY_KERNEL_FORKS;
    bool is_alone = forks || stays_on_one_thread(flags, call);
    /* A reduction's gangs, and so its rounding, must not depend on earlier launches. */
    bool keeps_gangs = kernel->cpu_finish && !forks && call->work >= FERRY_SMALL_WORK;
    size_t team = is_alone && !keeps_gangs ? 1 : (size_t)cores, awake = is_alone ? 1 : team;
    size_t stride = round_up(call->cpu_gang_bytes, CACHE_LINE);
    size_t gangs = 1;
    if (has_exact_gangs(flags, call)) {
        gangs = (size_t)call->gangs;
    } else if (flags & FERRY_KERNEL_WAITS) {
        gangs = fitting(least(call->cpu_iterations, FERRY_MOST_WAITING_GANGS), stride, scratch_budget(memory_bytes));
    } else if (team > 1 && (flags & (FERRY_KERNEL_LOOP | FERRY_KERNEL_MANY_GANGS))) {
        gangs = flags & FERRY_KERNEL_UNEVEN ? team * DEALT_GANGS_PER_THREAD : team;
        gangs = fitting(call->cpu_iterations ? least(gangs, call->cpu_iterations) : gangs, stride,
                        scratch_budget(memory_bytes));
    }
    size_t gang_threads = forks ? (size_t)cores : 1;
    if (call->threads > 0)
        gang_threads =
            least(flags & FERRY_KERNEL_EXACT_THREADS ? FERRY_MOST_BLOCK_THREADS : gang_threads, (size_t)call->threads);

    ferry_frame *frame = call->arguments;
    frame->gang_bytes = frame->gang_stride = stride;
    frame->thread_stride = 0;
    ferry_dispatch dispatch = fill_frame(call, gangs, gang_threads);
    dispatch.cpu = ferry_best_version(kernel);
    dispatch.cpu_finish = kernel->cpu_finish;
    dispatch.threads = (int)least(awake, gangs);
    dispatch.spins = flags & FERRY_KERNEL_WAITS;
    dispatch.deal_gangs = (flags & FERRY_KERNEL_UNEVEN) && gangs > team;
    return dispatch;
}

/* The size that lets a core hold the most threads. A smaller one must gain an eighth, as its reductions cost more. */
static size_t best_gang_size(const ferry_gpu_needs *needs)
{
    int best = 0;
    for (int i = 1; i < FERRY_GANG_SIZES; i++)
        if (8 * needs->resident_gangs[i] * ferry_gang_sizes[i] >
            9 * needs->resident_gangs[best] * ferry_gang_sizes[best])
            best = i;
    return (size_t)ferry_gang_sizes[best];
}

static size_t resident_gangs(const ferry_gpu_needs *needs, size_t threads)
{
    for (int i = FERRY_GANG_SIZES - 1; i >= 0; i--)
        if (needs->resident_gangs[i] && (size_t)ferry_gang_sizes[i] >= threads)
            return (size_t)needs->resident_gangs[i];
    return USUAL_RESIDENT_THREADS / (threads > GANG_THREADS ? threads : GANG_THREADS);
}

size_t ferry_exact_threads(unsigned flags, const ferry_call *call)
{
    long asked = call->threads > 0 ? call->threads : call->fork_threads;
    return (flags & FERRY_KERNEL_EXACT_THREADS) && asked > 0 ? least((size_t)asked, FERRY_MOST_BLOCK_THREADS) : 0;
}

static size_t gpu_threads(const ferry_gpu_needs *needs, const ferry_call *call, const ferry_device_info *info)
{
    size_t threads = 1;
    if (needs->kernel_flags & FERRY_KERNEL_LOOP)
        threads = info->is_gpu ? best_gang_size(needs) : EMULATED_LOOP_THREADS;
    else if (needs->kernel_flags & FERRY_KERNEL_MANY_THREADS)
        threads = call->fork_threads < 0 ? FERRY_MOST_BLOCK_THREADS : GANG_THREADS;
    threads = least(threads, (size_t)needs->max_threads);
    return call->threads > 0 && !call->lanes ? least(threads, (size_t)call->threads) : threads;
}

/* A short loop reaches more cores in smaller gangs. Not so under a driver for CPUs, which compiles again for each size.
 */
static size_t spread_over_cores(const ferry_gpu_needs *needs, const ferry_call *call, const ferry_device_info *info,
                                size_t threads)
{
    size_t wanted =
        call->gpu_iterations * (size_t)(call->lanes ? call->lanes : 1) / (size_t)(needs->width ? needs->width : 1);
    if (!info->is_gpu || !call->gpu_iterations || call->gangs > 0 ||
        (needs->kernel_flags & (FERRY_KERNEL_LOOP | FERRY_KERNEL_COSTLY_GANGS)) != FERRY_KERNEL_LOOP)
        return threads;
    while (threads / 2 >= (size_t)ferry_gang_sizes[FERRY_GANG_SIZES - 1] && wanted < threads * (size_t)info->cores)
        threads /= 2;
    return threads;
}

/* OpenCL has no warps: there a group is one thread, or on a GPU the whole gang. */
static size_t lanes_on(const ferry_gpu_needs *needs, const ferry_call *call, const ferry_device_info *info,
                       size_t threads)
{
    if (call->lanes > WARP)
        return info->is_gpu ? threads : 1;
    return call->lanes && needs->has_warps ? (size_t)call->lanes : 1;
}

/* A gang holds whole groups, whose size is a power of two. */
static size_t fit_groups(const ferry_gpu_needs *needs, const ferry_call *call, size_t threads)
{
    if (needs->has_warps && (call->lanes > WARP || threads < (size_t)call->lanes))
        return (size_t)call->lanes;
    while (threads & (threads - 1))
        threads &= threads - 1;
    return threads;
}

static size_t gpu_gangs(const ferry_gpu_needs *needs, const ferry_call *call, const ferry_device_info *info,
                        size_t threads)
{
    unsigned flags = needs->kernel_flags;
    bool is_loop = flags & FERRY_KERNEL_LOOP;
    if (!is_loop && !(flags & FERRY_KERNEL_MANY_GANGS))
        return 1;
    size_t waves = flags & (FERRY_KERNEL_FINISH | FERRY_KERNEL_COSTLY_GANGS) ? 1 : WAVES;
    size_t most =
        (size_t)info->cores * (info->is_gpu ? waves * resident_gangs(needs, threads) : EMULATED_GANGS_PER_CORE);
    if (call->gangs > 0)
        most = least(most, (size_t)call->gangs);
    size_t at_once =
        is_loop ? threads / lanes_on(needs, call, info, threads) * (size_t)(needs->width ? needs->width : 1) : 1;
    if (flags & FERRY_KERNEL_COSTLY_GANGS)
        at_once *= TURNS_BEFORE_MERGING;
    size_t pieces = call->gpu_iterations;
    if (needs->tiling) {
        pieces = ferry_tiles_count(needs->tiling, needs->tile_side, call);
        at_once /= (size_t)ferry_tile_threads(needs->tiling);
    }
    return pieces ? least(most, (pieces - 1) / at_once + 1) : most;
}

static size_t volume(const unsigned *extents)
{
    return (size_t)extents[0] * extents[1] * extents[2];
}

static ferry_dispatch shape_as_given(const ferry_call *call)
{
    const ferry_geometry *geometry = call->geometry;
    ferry_frame *frame = call->arguments;
    frame->gang_stride = frame->gang_bytes + volume(geometry->block) * frame->thread_stride;
    ferry_dispatch dispatch = fill_frame(call, volume(geometry->grid), volume(geometry->block));
    memcpy(dispatch.grid, geometry->grid, sizeof dispatch.grid);
    memcpy(dispatch.block, geometry->block, sizeof dispatch.block);
    dispatch.shared_bytes = geometry->shared_bytes;
    return dispatch;
}

ferry_dispatch ferry_shape_gpu(const ferry_gpu_needs *needs, const ferry_call *call, const ferry_device_info *info)
{
    ferry_frame *frame = call->arguments;
    const ferry_scratch *scratch = &call->gpu[needs->language];
    frame->gang_bytes = round_up(scratch->gang_bytes, SCRATCH_GRAIN);
    frame->thread_stride = round_up(scratch->thread_bytes, SCRATCH_GRAIN) + round_up(needs->arena_bytes, SCRATCH_GRAIN);
    if (call->geometry)
        return shape_as_given(call);

    bool exact = has_exact_gangs(needs->kernel_flags, call);
    size_t budget = scratch_budget(info->memory_bytes);
    size_t threads = spread_over_cores(needs, call, info, gpu_threads(needs, call, info));
    threads = fitting(threads, frame->thread_stride, exact ? budget / (size_t)call->gangs : budget);
    if (threads > WARP)
        threads -= threads % WARP;
    if (threads < ferry_exact_threads(needs->kernel_flags, call))
        threads = ferry_exact_threads(needs->kernel_flags, call);
    if (call->lanes)
        threads = fit_groups(needs, call, threads);
    if (needs->tiling && ferry_tile_threads(needs->tiling) > 1)
        threads = (size_t)ferry_tile_threads(needs->tiling);
    frame->gang_stride = frame->gang_bytes + threads * frame->thread_stride;
    if (exact)
        return fill_frame(call, (size_t)call->gangs, threads);

    size_t gangs = gpu_gangs(needs, call, info, threads);
    return fill_frame(call, fitting(gangs, frame->gang_stride, budget), threads);
}
