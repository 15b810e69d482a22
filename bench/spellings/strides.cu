// A grid-stride loop, with its step in two spellings.
#include "../bench.h"

enum { COUNT = 1 << 23 };

__global__ void stride_update(int n, const float *x, float *y)
{
    int stride = blockDim.x * gridDim.x;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride)
        y[i] += 2 * x[i];
}

__global__ void stride_assignment(int n, const float *x, float *y)
{
    int stride = blockDim.x * gridDim.x;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i = i + stride)
        y[i] += 2 * x[i];
}

static void time_kernel(const char *name, void (*kernel)(int n, const float *x, float *y))
{
    float *x, *y;
    cudaMallocManaged((void **)&x, COUNT * sizeof *x);
    cudaMallocManaged((void **)&y, COUNT * sizeof *y);
    for (int i = 0; i < COUNT; i++) {
        x[i] = 1;
        y[i] = 0;
    }
    struct timer timer = {0};
    while (timer_again(&timer)) {
        kernel<<<32, 256>>>(COUNT, x, y);
        cudaDeviceSynchronize();
    }
    expect(name, y[COUNT - 1], 2 * timer.steps, 0);
    report(name, timer.best, 0);
    cudaFree(x);
    cudaFree(y);
}

int main(void)
{
    time_kernel("stride_update", stride_update);
    time_kernel("stride_assignment", stride_assignment);
}
