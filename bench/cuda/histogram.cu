// Each block counts in shared memory, from 16-byte loads, and then adds its bins to the result.
#include "../gpu/histogram.h"

static_assert((int)BINS == THREADS, "a thread has a bin");

__global__ void count(int loads, const uint4 *__restrict__ bytes, int *bins)
{
    __shared__ int own[BINS];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < loads; i += gridDim.x * THREADS) {
        uint4 loaded = bytes[i];
        unsigned words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
        for (int byte = 0; byte < 16; byte++)
            atomicAdd(&own[words[byte / 4] >> byte % 4 * 8 & 255], 1);
    }
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

static void step(problem *p)
{
    static int blocks = min(resident_blocks(count), blocks_for(p->n / 16));
    check(cudaMemsetAsync(on_device(p->bins), 0, BINS * sizeof(int)));
    count<<<blocks, THREADS>>>(p->n / 16, (uint4 *)on_device(p->bytes), on_device(p->bins));
    finish();
}
