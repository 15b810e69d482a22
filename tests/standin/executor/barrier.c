/* A block's barriers. A warp arrives when all its live lanes have, and then counts as 32 threads. Threads that have
 * ended are not waited for.
 *
 *     bar.sync number, threads?      bar.arrive number, threads      bar.red.OP result, number, threads?, vote */
#include "machine.h"

enum { WAITS, PASSES, REDUCES };

static void run_barrier(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    divert(warp, lanes, AT_BARRIER, in);
}

static uint32_t value_at(const struct path *path, int index)
{
    return (uint32_t)row_in(path->frame, &path->next->operands[index])[first_lane(path->lanes)];
}

static struct barrier *barrier_of(struct block *block, const struct path *path)
{
    uint32_t number = value_at(path, path->next->form->detail == REDUCES);
    if (number >= BARRIERS)
        fault(CUDA_ERROR_LAUNCH_FAILED, "there is no barrier %u", number);
    return &block->barriers[number];
}

static unsigned expected_threads(const struct path *path)
{
    bool reduces = path->next->form->detail == REDUCES;
    unsigned threads = path->next->operand_count > (reduces ? 3 : 1) ? value_at(path, reduces ? 2 : 1) : 0;
    if (threads % WARP)
        fault(CUDA_ERROR_LAUNCH_FAILED, "a barrier for %u threads is not for whole warps", threads);
    return threads;
}

/* An aligned barrier is one instruction for the whole warp. One for the whole block is __syncthreads, which CUDA
 * allows under a condition only if all threads agree about it. */
void arrive(struct warp *warp)
{
    const struct path *first = warp->paths;
    launch.instruction = first->next;
    struct barrier *barrier = barrier_of(warp->block, first);
    unsigned expected = expected_threads(first);
    if (barrier->warps && barrier->expected_threads != expected)
        fault(CUDA_ERROR_LAUNCH_FAILED, "the warps at a barrier disagree about how many threads it is for");
    if (!barrier->warps++ || expected)
        barrier->site = first->next;
    barrier->expected_threads = expected;
    for (struct path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        const struct instruction *in = path->next;
        if (barrier_of(warp->block, path) != barrier || (in->flags & ALIGNED && in != barrier->site))
            fault(CUDA_ERROR_LAUNCH_FAILED, "divergent barrier: only a part of its threads reaches it");
        barrier->threads += __builtin_popcount(path->lanes);
        barrier->votes +=
            __builtin_popcount(path->lanes & true_lanes(row_in(path->frame, &in->operands[in->operand_count - 1])));
        path->state = ARRIVED;
    }
    launch.counts.barriers++;
    if (first->next->form->detail == PASSES)
        resume(warp, ALL_LANES, ARRIVED, NULL);
    settle_barriers(warp->block);
}

static void finish_barrier(struct warp *warp, const struct path *path, lane_mask lanes)
{
    (void)lanes;
    const struct instruction *in = path->next;
    if (in->form->detail != REDUCES)
        return;
    const struct barrier *barrier = barrier_of(warp->block, path);
    unsigned votes = barrier->votes;
    unsigned result = in->operation == POPULATION ? votes : in->operation == OR ? votes > 0 : votes == barrier->threads;
    ACROSS(path->lanes, row_in(path->frame, in->operands)[lane] = result);
}

void settle_barriers(struct block *block)
{
    for (struct barrier *barrier = block->barriers; barrier < block->barriers + BARRIERS; barrier++) {
        unsigned needed = barrier->expected_threads ? barrier->expected_threads / WARP : block->live_warps;
        if (!barrier->warps || barrier->warps < needed)
            continue;
        for (struct warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
            if (lanes_in_state(warp, ARRIVED) && barrier_of(block, warp->paths) == barrier)
                resume(warp, ALL_LANES, ARRIVED, finish_barrier);
        *barrier = (struct barrier){0};
    }
}

const struct form barrier_forms[] = {
    {"bar", run_barrier, UNTYPED, 2, ORDERING, ALIGNED, .detail = WAITS},
    {"bar.arrive", run_barrier, UNTYPED, 2, ORDERING, ALIGNED, .detail = PASSES},
    {"bar.red", run_barrier, UNSIGNED, 4, ORDERING | OPERATION, ALIGNED, .detail = REDUCES},
    {"barrier", run_barrier, UNTYPED, 2, ORDERING, .detail = WAITS},
    {"barrier.arrive", run_barrier, UNTYPED, 2, ORDERING, .detail = PASSES},
    {"barrier.red", run_barrier, UNSIGNED, 4, ORDERING | OPERATION, .detail = REDUCES},
    {0},
};
