// A buffer that stays on the device is reused after the host has changed it, and is read before it is back.
#include <stdlib.h>

enum { N = 100 };
volatile double sink;

int main(void)
{
    double *x = calloc(N, sizeof *x), *y = calloc(N, sizeof *y);
#pragma offload_transfer target(mic : 0) in(x, y : length(N) alloc_if(1) free_if(0))
    x[8] = 1; // note: the host wrote it here
#pragma offload target(mic : 0) in(x, y : length(0) alloc_if(0) free_if(0))
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        y[i] = x[i] + 1; // error: the device reads x[8], which is stale
    sink = y[2];         // error: the host reads y[2], which is stale
    // fix: #pragma offload_transfer target(mic) out(y : length(100) alloc_if(0) free_if(0))
#pragma offload_transfer target(mic : 0) out(y : length(N) alloc_if(0) free_if(0)) signal(y)
    sink = y[3]; // error: the host reads y[3], which an unfinished copy owns
#pragma offload_wait target(mic : 0) wait(y)
    sink = y[4];
}
