/* tiles.h: the size of the tiles into which a variant of a GPU kernel cuts its nest. These only compute. */
#ifndef FERRY_TILES_H
#define FERRY_TILES_H

#include "backends/backend.h"

/* The side that suits this launch, or 0 if it is better off without tiles. */
int ferry_tiles_choose(const ferry_tiling *tiling, const ferry_call *call, const ferry_device_info *info,
                       bool *are_whole);
/* 0 if it is unknown. */
size_t ferry_tiles_count(const ferry_tiling *tiling, int side, const ferry_call *call);

static inline int ferry_tile_threads(const ferry_tiling *tiling)
{
    return tiling->axes[0].threads * tiling->axes[1].threads;
}

#endif
