// The region of programs/launch.c as a bare cuLaunchKernel and a wait.
#include "common.h"
#include <cuda.h>

__global__ void increment(int *values)
{
    values[threadIdx.x] += 1;
}

int main()
{
    int launches = 1000, host[THREADS] = {0}, *values = to_device(host, THREADS), failures = 0;
    void *arguments[] = {&values};
    struct timer timer = {};
    CUfunction function;
    check(cudaGetFuncBySymbol(&function, (const void *)increment));

    while (timer_again(&timer))
        for (int launch = 0; launch < launches; launch++) {
            failures += cuLaunchKernel(function, 1, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL) != CUDA_SUCCESS;
            failures += cuStreamSynchronize(NULL) != CUDA_SUCCESS;
        }

    expect("the number of failed calls", failures, 0, 0);
    check(cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost));
    for (int i = 0; i < THREADS; i++)
        expect("a counter", host[i], (double)timer.steps * launches, 0);
    report("launch", timer.best / launches, 0);
}
