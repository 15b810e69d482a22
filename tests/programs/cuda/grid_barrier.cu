// On a CPU, as many blocks as a GPU holds may wait for each other, though they outnumber the cores.
// devices: host sim
#include "support/expect.h"

enum { BLOCKS = 264, THREADS = 8 };

__device__ int arrived;

__device__ void meet_all_blocks(int goal)
{
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(&arrived, 1);
        while (*(volatile int *)&arrived < goal)
            ;
    }
    __syncthreads();
}

__global__ void reverse(volatile int *values)
{
    int own = blockIdx.x * THREADS + threadIdx.x;
    values[own] = own;
    meet_all_blocks(BLOCKS);
    int theirs = values[BLOCKS * THREADS - 1 - own];
    meet_all_blocks(2 * BLOCKS);
    values[own] = theirs;
}

int main()
{
    int *values;
    OK(cudaMallocManaged(&values, BLOCKS * THREADS * sizeof *values));
    reverse<<<BLOCKS, THREADS>>>(values);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, BLOCKS * THREADS, values[i] == BLOCKS * THREADS - 1 - i);
}
