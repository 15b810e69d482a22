// A kernel may take a lock through the functions of another file.
// devices: host sim
// with: locks.cu
#include "support/expect.h"

__device__ void acquire(int *lock);
__device__ void release(int *lock);
__device__ int lock;

__global__ void count(int *total)
{
    acquire(&lock);
    int seen = *total;
    if (threadIdx.x < 40)
        *total = seen + 1;
    release(&lock);
}

int main()
{
    int *total;
    OK(cudaMallocManaged(&total, sizeof *total));
    *total = 0;
    count<<<2, 64>>>(total);
    OK(cudaDeviceSynchronize());
    CHECK(*total == 80);
}
