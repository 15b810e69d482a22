// Through a padded tile in shared memory, so that both the loads and the stores are coalesced.
#include "../gpu/transpose.h"

enum { TILE = 32, ROWS = THREADS / TILE };

__global__ void transpose(int n, const float *__restrict__ from, float *__restrict__ to)
{
    __shared__ float tile[TILE][TILE + 1];
    from += (blockIdx.x * TILE + threadIdx.y) * n + blockIdx.y * TILE + threadIdx.x;
    to += (blockIdx.y * TILE + threadIdx.y) * n + blockIdx.x * TILE + threadIdx.x;
    for (int row = 0; row < TILE; row += ROWS)
        tile[threadIdx.y + row][threadIdx.x] = from[row * n];
    __syncthreads();
    for (int row = 0; row < TILE; row += ROWS)
        to[row * n] = tile[threadIdx.x][threadIdx.y + row];
}

static void step(problem *p)
{
    transpose<<<dim3(p->n / TILE, p->n / TILE), dim3(TILE, ROWS)>>>(p->n, on_device(p->from), on_device(p->to));
    finish();
}
