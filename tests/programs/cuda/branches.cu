// Device code sees __CUDA_ARCH__, and host code does not. A branch that cannot be built gives way to the other.
#include "support/expect.h"

#ifdef __CUDA_ARCH__
#include <limits.h>
#define SIDE 2
#define BOTH __host__ __device__
#define TABLE __constant__
#define MOST_THREADS 256
const int scale = 10;
enum { WIDTH = 4 };
#else
#define SIDE 1
#define BOTH
#define TABLE static const
#define MOST_THREADS 1
const int scale = 20;
enum { WIDTH = 8 };
#endif
const int area = WIDTH * scale;
TABLE int primes[] = {2, 3, 5, 7};
__device__ int first_value = SIDE;

#if __CUDA_ARCH__ >= 200
__device__ int bits_of_char()
{
    return CHAR_BIT;
}

__device__ int lane_in_ptx()
{
    int lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}
#endif

BOTH int side();

BOTH int side()
{
    int value = SIDE;
    if (value)
        goto done;
    value = 0;
done:
    return value;
}

__host__ __device__ int sizes(int which)
{
    return area + primes[which];
}

__host__ __device__ void count(int *counter, int *lane)
{
#ifdef __CUDA_ARCH__
    asm("mov.u32 %0, %%laneid;" : "=r"(*lane));
#else
    *lane = 77;
#endif
#ifndef __CUDA_ARCH__
    *counter += 1000;
#else
    atomicAdd(counter, 1);
#endif
}

__global__ void __launch_bounds__(MOST_THREADS) kernel(int *out)
{
    int lane = 0;
    count(&out[0], &lane);
    if (blockIdx.x || threadIdx.x != 5)
        return;
    out[1] = lane;
    out[2] = side();
    out[3] = sizes(3);
    out[4] = first_value;
#if __CUDA_ARCH__ >= 200
    out[5] = bits_of_char();
#endif
#if __CUDA_ARCH__ >= 300
    out[6] = 100 + lane_in_ptx();
#else
    out[6] = threadIdx.x % warpSize;
#endif
#if __CUDA_ARCH__ >= 530
    out[7] = __clusterSizeInBlocks();
#else
    out[7] = 9;
#endif
}

int main()
{
    int *device, out[8], counter = 0, lane = 0;
    OK(cudaMalloc(&device, sizeof out));
    OK(cudaMemset(device, 0, sizeof out));
    kernel<<<8, 256>>>(device);
    OK(cudaMemcpy(out, device, sizeof out, cudaMemcpyDeviceToHost));
    const int expected[] = {8 * 256, 77, 2, 47, 2, 8, 5, 9};
    CHECK_EACH(i, 8, out[i] == expected[i]);
    count(&counter, &lane);
    CHECK(counter == 1000 && side() == 1 && sizes(0) == 162 && SIDE == 1);
}
