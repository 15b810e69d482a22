// What older programs rely on: a warp in step without barriers, a spin lock, and a barrier in the last branch.
// devices: host opencl
#include "support/expect.h"

extern __shared__ int room[];
__device__ int lock;
__device__ int *results;

__device__ void swap(int *a, int *b)
{
    int kept = *a;
    *a = *b;
    *b = kept;
}

__device__ void scan_warp(volatile int *values, int own)
{
    for (int gap = 1; gap < warpSize; gap *= 2)
        if (own >= gap)
            values[own] += values[own - gap];
}

__global__ void habits(int count)
{
    int own = threadIdx.x, other = 100;
    room[own] = own;
    scan_warp(room, own);
    for (bool is_done = false; !is_done;)
        if (atomicCAS(&lock, 0, 1) == 0) {
            *(volatile int *)&results[warpSize] += 1;
            __threadfence();
            is_done = atomicExch(&lock, 0);
        }
    swap(&own, &other);
    if (other < count) {
        __syncthreads();
        results[other] = own + room[31 - other];
    }
}

/* The warp stays in step from one statement to the next, until it takes a lock. */
__global__ void sum_warp(volatile int *out, float large)
{
    volatile int *values = room;
    int own = threadIdx.x, sum = own;
    values[own] = sum;
    for (int gap = warpSize / 2; gap; gap /= 2) {
        sum += values[own ^ gap];
        values[own] = sum;
    }
    out[own] = __float2int_rn(large) == 0x7fffffff ? sum : -1;
    for (bool is_done = false; !is_done;)
        if (atomicCAS(&lock, 0, 1) == 0) {
            out[warpSize] = out[warpSize] + 1;
            __threadfence();
            is_done = atomicExch(&lock, 0);
        }
}

struct shape {
    int count;
    dim3 extents[2];
};

int main()
{
    int *device, host[33];
    OK(cudaMalloc(&device, sizeof host));
    OK(cudaMemset(device, 0, sizeof host));
    OK(cudaMemcpyToSymbol(results, &device, sizeof device));
    habits<<<1, 32, 32 * sizeof(int)>>>(10);
    OK(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost));
    CHECK_EACH(i, 32, host[i] == (i < 10 ? 100 + (31 - i) * (32 - i) / 2 : 0));
    CHECK(host[32] == 32);

    shape one;
    one.extents[1].x = 32;
    sum_warp<<<one.extents[0], one.extents[1], 32 * sizeof(int)>>>(device, 1e20F);
    OK(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost));
    CHECK_EACH(i, 33, host[i] == (i < 32 ? 496 : 64));
}
