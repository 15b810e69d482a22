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

__global__ void reverse(float *values)
{
    __shared__ float tile[N];
    extern __shared__ float more[];
    tile[threadIdx.x] = more[threadIdx.x] = threadIdx.x + 1;
    __syncthreads();
    float other = tile[N - 1 - threadIdx.x]; // error: the device reads tile[49], and so conflicts
    tile[threadIdx.x] = 2 * other; // error: the device writes tile[50], and so conflicts with another thread
    __syncthreads();
    more[0] += tile[threadIdx.x]; // error: the device reads extern __shared__[0], and so conflicts
    __syncthreads();
    atomicAdd(&tile[0], 1);
    values[threadIdx.x] = 0;
}

__global__ void fill(float *managed)
{ // note: this kernel wrote it
    managed[threadIdx.x] = 1;
}

static void host_does_not_wait(cudaStream_t stream)
{
    float *managed;
    cudaMallocManaged(&managed, 2 * N * sizeof(float));
    fill<<<1, N>>>(managed);
    sink = managed[N];
    sink = managed[3]; // error: the host reads managed[3], which an unfinished kernel owns
    fill<<<1, N, 0, stream>>>(managed + N);
    cudaStreamSynchronize(stream);
    sink = managed[3] + managed[N];
}

int main(void)
{
    float *first, *second, *pinned, *host = (float *)calloc(N, sizeof(float));
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMalloc(&first, N * sizeof(float)); // note: it was allocated here
    cudaMalloc(&second, N * sizeof(float)); // warning: never given back: 400 bytes in 1 block
    cudaMallocHost(&pinned, N * sizeof(float));
    add_to_nothing<<<1, N>>>(first);
    overrun<<<2, 64>>>(second);
    count<<<4, 32>>>(second);
    reverse<<<1, N, N * sizeof(float)>>>(first);
    host_does_not_wait(stream);
    use_host_memory<<<1, N>>>(host);
    cudaMemcpyAsync(pinned, second, N * sizeof(float), cudaMemcpyDeviceToHost, stream); // note: the copy started here
    sink = pinned[1]; // error: which an unfinished copy owns
    cudaStreamSynchronize(stream);
    sink = pinned[2];
    cudaMemcpyAsync(pinned, second, N * sizeof(float), cudaMemcpyDeviceToHost, 0);
    sink = pinned[3]; // error: which an unfinished copy owns
    cudaDeviceSynchronize();
    sink = pinned[4];

    cudaFree(host);
    sink = cudaGetLastError();
    sink = cudaFree(host) != cudaSuccess;
    cudaMemcpy(host, first, 4, cudaMemcpyHostToDevice); // error: cudaMemcpy has failed with cudaErrorInvalidValue
    cudaFree(first);
    cudaFreeHost(pinned);
}
