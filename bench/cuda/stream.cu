// The kernels of programs/stream.c, one element to a thread.
#include "common.h"

__global__ void copy(double *__restrict__ c, const double *__restrict__ a)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    c[i] = a[i];
}

__global__ void scale(double *__restrict__ b, const double *__restrict__ c, double factor)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    b[i] = factor * c[i];
}

__global__ void add(double *__restrict__ c, const double *__restrict__ a, const double *__restrict__ b)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    c[i] = a[i] + b[i];
}

__global__ void triad(double *__restrict__ a, const double *__restrict__ b, const double *__restrict__ c, double factor)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    a[i] = b[i] + factor * c[i];
}

__global__ void dot(int n, const double *__restrict__ a, const double *__restrict__ b, double *sums)
{
    double sum = 0;
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
        sum += a[i] * b[i];
    store_block_sum(sum, sums);
}

int main()
{
    int n = 1 << 24, blocks = n / THREADS, dot_blocks = resident_blocks(dot);
    double *host = (double *)allocate(n, sizeof *host), *sums = allocate_sums(dot_blocks), sum = 0;
    struct timer timers[5] = {};
    for (int i = 0; i < n; i++)
        host[i] = i % 16;
    double *a = to_device(host, n), *b = to_device(host, n), *c = to_device(host, n);

    for (; timer_again(&timers[0]); finish())
        copy<<<blocks, THREADS>>>(c, a);
    for (; timer_again(&timers[1]); finish())
        scale<<<blocks, THREADS>>>(b, c, 3);
    for (; timer_again(&timers[2]); finish())
        add<<<blocks, THREADS>>>(c, a, b);
    for (; timer_again(&timers[3]); finish())
        triad<<<blocks, THREADS>>>(a, b, c, 3);
    while (timer_again(&timers[4])) {
        dot<<<dot_blocks, THREADS>>>(n, a, b, sums);
        finish();
        sum = total(sums, dot_blocks);
    }

    for (int i = 0; i < n; i++)
        sum -= 45 * host[i] * host[i];
    expect("the dot product's error", sum, 0, 0);
    report("copy", timers[0].best, 16.0 * n);
    report("scale", timers[1].best, 16.0 * n);
    report("add", timers[2].best, 24.0 * n);
    report("triad", timers[3].best, 24.0 * n);
    report("dot", timers[4].best, 16.0 * n);
}
