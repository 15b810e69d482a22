// One wave of blocks with 16-byte loads. Each stores its sum straight into pinned host memory.
#include "../gpu/dot.h"

__global__ void dot(int pairs, const double2 *__restrict__ a, const double2 *__restrict__ b, double *sums)
{
    double sum = 0;
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < pairs; i += gridDim.x * THREADS) {
        double2 first = a[i], second = b[i];
        sum += first.x * second.x + first.y * second.y;
    }
    store_block_result(sum, add(), sums);
}

static void step(problem *p)
{
    static int blocks = min(resident_blocks(dot), blocks_for(p->n / 2));
    static double *sums = allocate_results(blocks);
    dot<<<blocks, THREADS>>>(p->n / 2, (double2 *)on_device(p->a), (double2 *)on_device(p->b), sums);
    finish();
    p->sum = combine_results(sums, blocks, add());
}
