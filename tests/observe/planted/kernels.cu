// Each kernel, and the host, has one bug. A comment gives what the checker must say about its line.
#include <cuda_runtime.h>
#include <stdlib.h>

enum { N = 100 };
volatile float sink;

__global__ void add_to_nothing(float *sums)
{
    sums[threadIdx.x] += 1; // error: which has no value
}

__global__ void overrun(float *out)
{
    out[blockIdx.x * blockDim.x + threadIdx.x] = 1; // error: the device writes out[100], outside the allocation
}

__global__ void count(float *total)
{
    if (threadIdx.x == 0)
        total[0] += 1; // error: and so conflicts with another thread
}

__global__ void use_host_memory(float *values)
{
    values[threadIdx.x] = 2; // error: through a pointer to host memory
}

int main(void)
{
    float *first, *second, *pinned, *host = (float *)calloc(N, sizeof(float));
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMalloc(&first, N * sizeof(float));
    cudaMalloc(&second, N * sizeof(float));
    cudaMallocHost(&pinned, N * sizeof(float));
    add_to_nothing<<<1, N>>>(first);
    overrun<<<2, 64>>>(second);
    count<<<4, 32>>>(second);
    use_host_memory<<<1, N>>>(host);
    cudaMemcpyAsync(pinned, second, N * sizeof(float), cudaMemcpyDeviceToHost, stream);
    sink = pinned[1]; // error: which an unfinished copy owns
    // fix: cudaStreamSynchronize
    cudaStreamSynchronize(stream);
    sink = pinned[2];
}
