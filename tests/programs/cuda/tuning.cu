// Limits that a program raises, and hints about memory.
// fallback: opencl
#include "support/expect.h"

enum { THREADS = 64, SHARED_WORDS = 15 << 10, SHARED_BYTES = SHARED_WORDS * sizeof(int), DEPTH = 200 };

__global__ void reverse_in_shared(int *data)
{
    extern __shared__ int words[];
    for (int i = threadIdx.x; i < SHARED_WORDS; i += THREADS)
        words[i] = data[i];
    __syncthreads();
    for (int i = threadIdx.x; i < SHARED_WORDS; i += THREADS)
        data[i] = words[SHARED_WORDS - 1 - i];
}

// Each call keeps a frame, since it works after the next has returned.
__device__ int sum_below(const int *data, int count)
{
    volatile int own = data[count];
    return count ? sum_below(data, count - 1) + own : own;
}

__global__ void recurse(int *data, int count)
{
    data[0] = sum_below(data, count);
}

static void check_large_shared_memory(int *data)
{
    int most = 0;
    OK(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    CHECK(most >= SHARED_BYTES);
    reverse_in_shared<<<1, THREADS, SHARED_BYTES>>>(data);
    CHECK(cudaGetLastError() == cudaErrorInvalidValue);
    FAILS(cudaFuncSetAttribute(reverse_in_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, most + 1),
          cudaErrorInvalidValue);
    FAILS(cudaFuncSetAttribute(data, cudaFuncAttributeMaxDynamicSharedMemorySize, 0), cudaErrorInvalidDeviceFunction);
    OK(cudaFuncSetAttribute(reverse_in_shared, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
    OK(cudaFuncSetAttribute(reverse_in_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES));
    reverse_in_shared<<<1, THREADS, SHARED_BYTES>>>(data);
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, SHARED_WORDS, data[i] == SHARED_WORDS - 1 - i);
}

static void check_limits(int *data)
{
    for (int i = 0; i <= DEPTH; i++)
        data[i] = i;
    recurse<<<1, 1>>>(data, DEPTH);
    OK(cudaDeviceSynchronize());
    CHECK(data[0] == DEPTH * (DEPTH + 1) / 2);
    size_t bytes = 0;
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
    OK(cudaDeviceGetLimit(&bytes, cudaLimitStackSize));
    CHECK(bytes == 8192);
    FAILS(cudaDeviceGetLimit(&bytes, (cudaLimit)99), cudaErrorUnsupportedLimit);
}

int main()
{
    int *data, *host = counting(SHARED_WORDS);
    OK(cudaMallocManaged(&data, SHARED_BYTES));
    OK(cudaHostRegister(host, SHARED_BYTES, cudaHostRegisterDefault));
    OK(cudaMemcpy(data, host, SHARED_BYTES, cudaMemcpyDefault));
    OK(cudaHostUnregister(host));
    OK(cudaMemAdvise(data, SHARED_BYTES, cudaMemAdviseSetPreferredLocation, 0));
    OK(cudaMemPrefetchAsync(data, SHARED_BYTES, 0));
    FAILS(cudaMemPrefetchAsync(data, SHARED_BYTES, 99), cudaErrorInvalidDevice);
    check_large_shared_memory(data);
    OK(cudaMemPrefetchAsync(data, SHARED_BYTES, cudaCpuDeviceId, 0));
    check_limits(data);
    OK(cudaFree(data));
    free(host);
}
