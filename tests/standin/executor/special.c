/* The special registers. */
#include "machine.h"

#include <time.h>

/* The first four have the parts .x, .y and .z. */
enum special {
    THREAD,
    BLOCK_SHAPE = 3,
    BLOCK = 6,
    GRID_SHAPE = 9,
    LANE = 12,
    WARP_NUMBER,
    WARP_SIZE,
    LANES_EQUAL,
    LANES_BELOW,
    LANES_UP_TO,
    LANES_ABOVE,
    LANES_FROM,
    PROCESSOR,
    PROCESSORS,
    DYNAMIC_SHARED_BYTES,
    CLOCK,
    CLOCK_64,
    TIMER,
};

static const char *const names[] = {
    [THREAD] = "%tid.x",
    "%tid.y",
    "%tid.z",
    [BLOCK_SHAPE] = "%ntid.x",
    "%ntid.y",
    "%ntid.z",
    [BLOCK] = "%ctaid.x",
    "%ctaid.y",
    "%ctaid.z",
    [GRID_SHAPE] = "%nctaid.x",
    "%nctaid.y",
    "%nctaid.z",
    [LANE] = "%laneid",
    [WARP_NUMBER] = "%warpid",
    [WARP_SIZE] = "WARP_SZ",
    [LANES_EQUAL] = "%lanemask_eq",
    [LANES_BELOW] = "%lanemask_lt",
    [LANES_UP_TO] = "%lanemask_le",
    [LANES_ABOVE] = "%lanemask_gt",
    [LANES_FROM] = "%lanemask_ge",
    [PROCESSOR] = "%smid",
    [PROCESSORS] = "%nsmid",
    [DYNAMIC_SHARED_BYTES] = "%dynamic_smem_size",
    [CLOCK] = "%clock",
    [CLOCK_64] = "%clock64",
    [TIMER] = "%globaltimer",
};

int find_special(const char *name)
{
    for (int special = 0; special < (int)COUNT_OF(names); special++)
        if (strcmp(names[special], name) == 0)
            return special;
    return -1;
}

static unsigned part(struct standin_dim3 index, int special)
{
    return special % 3 == 0 ? index.x : special % 3 == 1 ? index.y : index.z;
}

static uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t read_special(const struct warp *warp, int special, unsigned lane)
{
    if (special < BLOCK_SHAPE)
        return part(index_in(launch.shape.block, warp->first_thread + lane), special);
    if (special < LANE)
        return part(special < BLOCK        ? launch.shape.block
                    : special < GRID_SHAPE ? warp->block->index
                                           : launch.shape.grid,
                    special);
    if (special >= CLOCK)
        return nanoseconds();
    uint64_t own = (uint64_t)1 << lane;
    const uint64_t values[] = {[LANE] = lane,
                               [WARP_NUMBER] = warp->first_thread / WARP,
                               [WARP_SIZE] = WARP,
                               [LANES_EQUAL] = own,
                               [LANES_BELOW] = own - 1,
                               [LANES_UP_TO] = 2 * own - 1,
                               [LANES_ABOVE] = -2 * own,
                               [LANES_FROM] = -own,
                               [PROCESSOR] = warp->block->index.x % STANDIN_MULTIPROCESSORS,
                               [PROCESSORS] = STANDIN_MULTIPROCESSORS,
                               [DYNAMIC_SHARED_BYTES] = launch.shape.shared_bytes};
    return values[special];
}

void run_special(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    uint64_t *result = operand_row(warp, in, 0);
    EACH_LANE(lane, lanes)
    result[lane] = read_special(warp, in->operands[1].offset, lane);
}
