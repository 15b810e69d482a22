/* common.h: what the hand-written CUDA peers share. Like a region, each of their steps waits for its result. */
#ifndef FERRY_BENCH_CUDA_COMMON_H
#define FERRY_BENCH_CUDA_COMMON_H

#include "../bench.h"

enum { THREADS = 256, WARPS = THREADS / 32 };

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

static inline int blocks_for(int count, int each = THREADS)
{
    return (count + each - 1) / each;
}

struct add {
    template <typename T> __host__ __device__ T operator()(T a, T b) const
    {
        return a + b;
    }
};

struct larger {
    template <typename T> __host__ __device__ T operator()(T a, T b) const
    {
        return fmax(a, b);
    }
};

/* Every thread of the block calls this, and gets the result. `warps` is shared memory that no other call uses. */
template <typename T, typename Combine> __device__ inline T reduce_block(T value, Combine combine, T (&warps)[WARPS])
{
    for (int offset = 16; offset; offset /= 2)
        value = combine(value, __shfl_down_sync(~0u, value, offset));
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = value;
    __syncthreads();
    value = warps[0];
    for (int warp = 1; warp < WARPS; warp++)
        value = combine(value, warps[warp]);
    return value;
}

template <typename Combine> __device__ inline void store_block_result(double value, Combine combine, double *results)
{
    __shared__ double warps[WARPS];
    value = reduce_block(value, combine, warps);
    if (threadIdx.x == 0)
        results[blockIdx.x] = value;
}

/* Pinned host memory, so that the blocks' results need no copy. */
static inline double *allocate_results(int blocks)
{
    double *results;
    check(cudaMallocHost(&results, blocks * sizeof *results));
    return results;
}

template <typename Combine> static double combine_results(const double *results, int blocks, Combine combine)
{
    double value = results[0];
    for (int block = 1; block < blocks; block++)
        value = combine(value, results[block]);
    return value;
}

#endif
