// A thread walks down a strip of a column, and keeps the rows above and below in registers.
#include "../gpu/jacobi.h"

enum { STRIP = 8 };

__global__ void sweep(int n, int across, int tiles, const double *__restrict__ old, double *__restrict__ next,
                      double *changes)
{
    double change = 0;
    for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        int top = 1 + tile / across * STRIP, j = tile % across * THREADS + threadIdx.x, at = top * n + j;
        if (j == 0 || j >= n - 1)
            continue;
        double above = old[at - n], here = old[at];
#pragma unroll
        for (int i = 0; i < STRIP; i++, at += n) {
            if (top + i >= n - 1)
                break;
            double below = old[at + n], mean = 0.25 * (above + below + old[at - 1] + old[at + 1]);
            next[at] = mean;
            change = fmax(change, fabs(mean - here));
            above = here, here = below;
        }
    }
    store_block_result(change, larger(), changes);
}

static void step(problem *p)
{
    int across = blocks_for(p->n - 1), tiles = across * blocks_for(p->n - 2, STRIP);
    static int blocks = min(resident_blocks(sweep), tiles);
    static double *changes = allocate_results(blocks);
    sweep<<<blocks, THREADS>>>(p->n, across, tiles, on_device(p->old), on_device(p->next), changes);
    finish();
    p->change = combine_results(changes, blocks, larger());
}
