// Regions with malloc, recursion, tasks, timers and output run in full on sim, and fall back from a GPU.
// fallback: opencl cuda
// output: fibonacci 55
#include "../support/check.h"

#include <ferry.h>
#include <offload.h>

enum { N = 100 };

__attribute__((target(mic))) static int fibonacci(int n)
{
    int a = n, b = 0;
    if (n > 1) {
#pragma omp task shared(a)
        a = fibonacci(n - 1);
        b = fibonacci(n - 2);
#pragma omp taskwait
    }
    return a + b;
}

static void tasks_and_timers(void)
{
    double seconds = -1;
#pragma offload target(mic)
    {
        double start = omp_get_wtime();
#pragma omp parallel
#pragma omp single
        printf("fibonacci %d\n", fibonacci(10));
        seconds = omp_get_wtime() - start;
    }
    CHECK(seconds >= 0);
}

static void device_heap(void)
{
    int *own = NULL, sum = 0;
#pragma offload target(mic) nocopy(own)
    own = malloc(N * sizeof *own);
    ferry_accept_stale(&own, sizeof own);
    CHECK(!own == (_Offload_number_of_devices() > 0));
#pragma offload target(mic) nocopy(own)
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        own[i] = i;
#pragma offload target(mic) nocopy(own)
    {
        for (int i = 0; i < N; i++)
            sum += own[i];
        free(own);
    }
    CHECK(sum == N * (N - 1) / 2);
}

static void preallocated(void)
{
    int *remote = NULL, *a = counting(N), last = 0;
#pragma offload target(mic) out(remote)
    remote = malloc(N * sizeof *remote);
#pragma offload target(mic) in(a [0:N] : into(remote [0:N]) preallocated targetptr)
    last = remote[N - 1];
#pragma offload target(mic) inout(remote)
    free(remote), remote = NULL;
    CHECK(last == N - 1 && !remote);
}

int main(void)
{
    tasks_and_timers();
    device_heap();
    preallocated();
    return 0;
}
