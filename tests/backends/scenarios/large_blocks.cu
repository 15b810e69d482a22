// Blocks of more threads than the device's work-groups have. Only the second kernel's threads work together.
#include "../../programs/cuda/support/expect.h"

enum { BLOCKS = 3, WIDTH = 30, HEIGHT = 33, THREADS = WIDTH * HEIGHT, COUNT = BLOCKS * THREADS };

__global__ void number(int *data)
{
    int own = blockIdx.x * blockDim.x * blockDim.y + threadIdx.y * blockDim.x + threadIdx.x;
    data[own] += own;
}

__global__ void reverse(int *data)
{
    int *block = data + blockIdx.x * blockDim.x, opposite = block[blockDim.x - 1 - threadIdx.x];
    __syncthreads();
    block[threadIdx.x] = opposite;
}

int main()
{
    int *device, host[COUNT];
    OK(cudaMalloc(&device, sizeof host));
    OK(cudaMemset(device, 0, sizeof host));
    number<<<BLOCKS, dim3(WIDTH, HEIGHT)>>>(device);
    reverse<<<BLOCKS, THREADS>>>(device);
    OK(cudaGetLastError());
    OK(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost));
    CHECK_EACH(i, COUNT, host[i] == i / THREADS * THREADS + THREADS - 1 - i % THREADS);
}
