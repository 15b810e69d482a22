#include "launch/tiles.h"

enum {
    LEAST_DEPTH = 8,       /* a shorter inner loop does not pay for its barrier */
    STRIPS_FOR_CORE = 1024 /* with fewer threads, more of them hide latency better than longer strips do */
};

static size_t tile_extent(const ferry_tiling *tiling, int axis, int side)
{
    return (size_t)tiling->axes[axis].threads * (size_t)(tiling->axes[axis].grows ? side : 1);
}

size_t ferry_tiles_count(const ferry_tiling *tiling, int side, const ferry_call *call)
{
    size_t count = call->gpu_iterations;
    for (int axis = 0; axis < 2; axis++) {
        size_t extent = call->gpu_extents[axis];
        count = extent ? count / extent * ((extent - 1) / tile_extent(tiling, axis, side) + 1) : 0;
    }
    return count;
}

/* The largest side that gives each core work, and leaves at most a third of the tiles' room empty. */
int ferry_tiles_choose(const ferry_tiling *tiling, const ferry_call *call, const ferry_device_info *info,
                       bool *are_whole)
{
    bool are_strips = ferry_tile_threads(tiling) == 1;
    *are_whole = false;
    if (!call->gpu_iterations)
        return are_strips ? tiling->most_side : 0;
    if (ferry_tile_threads(tiling) > info->max_threads || (tiling->depth && call->gpu_extents[2] < LEAST_DEPTH))
        return 0;
    for (int side = tiling->most_side; side && side >= tiling->least_side; side /= 2) {
        size_t tiles = ferry_tiles_count(tiling, side, call);
        size_t room = tiles * tile_extent(tiling, 0, side) * tile_extent(tiling, 1, side);
        if (tiles < (size_t)info->cores * (are_strips ? STRIPS_FOR_CORE : 1) || room / 3 * 2 > call->gpu_iterations)
            continue;
        *are_whole = !are_strips && tiling->is_exact && room == call->gpu_iterations &&
                     (!tiling->depth || call->gpu_extents[2] % (size_t)tiling->depth == 0);
        return side;
    }
    return 0;
}
