/* common.h: what the hand-written CUDA peers share. Like a region, each of their steps waits for its result. */
#ifndef FERRY_BENCH_CUDA_COMMON_H
#define FERRY_BENCH_CUDA_COMMON_H

#include "../bench.h"

enum { THREADS = 256 };

static inline void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

static inline void finish(void)
{
    check(cudaGetLastError());
    check(cudaStreamSynchronize(0));
}

template <typename T> static T *to_device(const T *host, size_t count)
{
    T *device;
    check(cudaMalloc(&device, count * sizeof(T)));
    check(cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

/* As many blocks of THREADS as run the kernel at once. */
template <typename Kernel> static int resident_blocks(Kernel kernel)
{
    int processors, each;
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, THREADS, 0));
    return processors * each;
}

/* Every thread of the block calls this; thread 0 stores the block's sum. */
__device__ inline void store_block_sum(double value, double *sums)
{
    __shared__ double warps[THREADS / 32];
    for (int offset = 16; offset; offset /= 2)
        value += __shfl_down_sync(~0u, value, offset);
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / 32; warp++)
            value += warps[warp];
        sums[blockIdx.x] = value;
    }
}

/* Pinned host memory, so that the blocks' sums need no copy. */
static inline double *allocate_sums(int blocks)
{
    double *sums;
    check(cudaMallocHost(&sums, blocks * sizeof *sums));
    return sums;
}

static inline double total(const double *sums, int blocks)
{
    double sum = 0;
    for (int block = 0; block < blocks; block++)
        sum += sums[block];
    return sum;
}

#endif
