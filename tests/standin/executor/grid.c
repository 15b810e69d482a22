/* Runs a launch. Blocks run in turn, and so do a block's warps, each until it has to wait. Successive blocks take
 * their threads in opposite orders, so that a missing barrier shows whichever way the data flows. While the blocks
 * that have started only spin, more start beside them, up to as many as the device holds at once. */
#include "machine.h"

#include <utlist.h>

enum { PATIENCE = 256 }; /* the turns that a block's warps get before other blocks do */

struct launch launch;
static struct block *spare_blocks;

struct standin_dim3 index_in(struct standin_dim3 shape, size_t flat)
{
    return (struct standin_dim3){flat % shape.x, flat / shape.x % shape.y, flat / shape.x / shape.y};
}

static size_t volume(struct standin_dim3 shape)
{
    return (size_t)shape.x * shape.y * shape.z;
}

/* Only the pages that are touched take memory. */
static void *reserve(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        fault(CUDA_ERROR_LAUNCH_FAILED, "there is no memory for a block");
    return pages;
}

static void start_warp(struct block *block, unsigned number)
{
    struct warp *warp = &block->warps[number];
    const struct function *entry = launch.kernel->entry;
    size_t threads = volume(launch.shape.block) - number * WARP;
    if (!warp->registers) {
        warp->registers = reserve(WARP_REGISTERS * sizeof(row));
        warp->local = reserve((size_t)WARP * LOCAL_STRIDE);
    }
    warp->block = block;
    warp->first_thread = number * WARP;
    warp->alive = threads >= WARP ? ALL_LANES : (1U << threads) - 1;
    EACH_LANE(lane, warp->alive)
    {
        enter_frame(warp, entry, warp->registers, lane, LOCAL_WINDOW);
        warp->registers[STACK_TAKEN][lane] = 0;
    }
    add_path(warp, (struct path){warp->alive, READY, entry->code, warp->registers, entry->code->rank});
}

static struct block *start_block(size_t number)
{
    static bool runs_backwards;
    struct block *block = spare_blocks;
    if (block) {
        LL_DELETE(spare_blocks, block);
    } else {
        block = allocate(1, sizeof *block);
        block->shared = reserve(DYNAMIC_SHARED_START + STANDIN_OPT_IN_SHARED_BYTES);
    }
    block->index = index_in(launch.shape.grid, number);
    block->runs_backwards = runs_backwards;
    runs_backwards = !runs_backwards;
    block->warp_count = block->live_warps = (volume(launch.shape.block) + WARP - 1) / WARP;
    memset(block->barriers, 0, sizeof block->barriers);
    memset(block->shared, STANDIN_GARBAGE, launch.kernel->facts.shared_bytes);
    memset(block->shared + DYNAMIC_SHARED_START, STANDIN_GARBAGE, launch.shape.shared_bytes);
    for (unsigned warp = 0; warp < block->warp_count; warp++)
        start_warp(block, warp);
    return block;
}

__attribute__((noreturn)) static void report_deadlock(const struct block *block)
{
    const struct warp *stuck = block->warps;
    for (const struct warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
        if (!stuck->alive || lanes_in_state(warp, MEETING))
            stuck = warp;
    const struct path *path = stuck->paths;
    while (path->state != MEETING && path + 1 < stuck->paths + stuck->path_count)
        path++;
    launch.warp = stuck;
    launch.instruction = path->next;
    fault(CUDA_ERROR_LAUNCH_FAILED, path->state == MEETING
                                        ? "divergent shuffle: a thread in its mask does not reach it with that mask"
                                        : "divergent barrier: only a part of its threads reaches it");
}

/* Returns whether the block has ended. */
static bool run_block(struct block *block)
{
    for (int turns = 0; block->live_warps && turns < PATIENCE;) {
        bool has_run = false, has_yielded = false;
        for (unsigned i = 0; i < block->warp_count; i++) {
            struct warp *warp = &block->warps[block->runs_backwards ? block->warp_count - 1 - i : i];
            has_run |= take_turn(warp);
            has_yielded |= lanes_in_state(warp, YIELDED) != 0;
        }
        if (!has_run)
            report_deadlock(block);
        turns += has_yielded;
    }
    return !block->live_warps;
}

struct standin_counts run_grid(const struct standin_launch *shape, const void *argument)
{
    launch = (struct launch){.shape = *shape, .kernel = shape->kernel};
    memcpy(launch.kernel->argument, argument, launch.kernel->facts.argument_bytes);
    struct block *resident = NULL, *block = NULL;
    for (size_t started = 0, ended = 0; ended < volume(shape->grid);) {
        if (started < volume(shape->grid) && started - ended < shape->resident_blocks) {
            block = start_block(started++);
            LL_APPEND(resident, block);
        }
        for (struct block **link = &resident; *link;) {
            block = *link;
            if (!run_block(block)) {
                link = &block->next;
                continue;
            }
            *link = block->next;
            LL_PREPEND(spare_blocks, block);
            ended++;
        }
    }
    launch.warp = NULL;
    launch.kernel->instructions_run += launch.counts.instructions;
    forget_written();
    fflush(stdout);
    return launch.counts;
}
