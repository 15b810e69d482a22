// A buffer that stays on the device is reused after the host has changed it, and is read before it is back.
#include <stdlib.h>

enum { N = 100 };
volatile double sink;

#ifdef __FERRY__ // linters know no Cilk
_Cilk_shared int counts[N];

_Cilk_shared void count(void)
{
    counts[1]++;
}

static void sync_is_missing(void)
{
    _Cilk_spawn _Cilk_offload count();
    sink = counts[1]; // error: the host reads counts[1], which an unfinished kernel owns
    _Cilk_sync;
    sink = counts[1];
}
#else
void sync_is_missing(void);
#endif

int main(void)
{
    sync_is_missing();
    double *x = calloc(N, sizeof *x), *y = calloc(N, sizeof *y);
#pragma offload_transfer target(mic : 0) in(x, y : length(N) alloc_if(1) free_if(0))
    x[8] = 1; // note: the host wrote it here
#pragma offload target(mic : 0) in(x, y : length(0) alloc_if(0) free_if(0))
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        y[i] = x[i] + 1; // error: the device reads x[8], which is stale
    sink = y[2];         // error: the host reads y[2], which is stale
#pragma offload_transfer target(mic : 0) out(y : length(N) alloc_if(0) free_if(0)) signal(y)
    sink = y[3]; // error: the host reads y[3], which an unfinished copy owns
#pragma offload_wait target(mic : 0) wait(y)
    double sum = 0;
#pragma offload target(mic : 0) in(y : length(0) alloc_if(0) free_if(0))
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        sum += y[i]; // error: the device reads sum, and so conflicts with another iteration
    sink = y[4] + sum;
    free(x); // error: the host frees 'x : length(100)', which is still mapped
}
