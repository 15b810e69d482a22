/* Parallel loops over data that stays on the device, as offload regions or, with -DTARGET, as OpenMP target regions. */
#include "../bench.h"

#define KEPT length(0) alloc_if(0) free_if(0)

enum { LONG = 1 << 22, SHORT = 1 << 14, TERMS = 64 };

KERNEL void triad(int n, float *a, const float *b)
{
#ifdef TARGET
#pragma omp target teams distribute parallel for
#else
#pragma offload target(mic) in(a, b : KEPT)
#pragma omp parallel for
#endif
    for (int i = 0; i < n; i++)
        a[i] = 0.5f * a[i] + b[i];
}

static inline float series(float x)
{
    float value = 0;
    for (int term = 0; term < TERMS; term++)
        value = value * x + 1;
    return value;
}

static double sum_of_series(int n, const float *x)
{
    double sum = 0;
#ifdef TARGET
#pragma omp target teams distribute parallel for reduction(+ : sum)
#else
#pragma omp parallel for reduction(+ : sum)
#endif
    for (int i = 0; i < n; i++)
        sum += series(x[i]);
    return sum;
}

KERNEL double call(int n, const float *x)
{
    double sum;
#ifndef TARGET
#pragma offload target(mic) in(x : KEPT)out(sum)
#endif
    sum = sum_of_series(n, x);
    return sum;
}

int main(void)
{
    float *a = random_floats(LONG, 0, 1), *b = random_floats(LONG, 0, 0.5f);
    double sum = 0, expected = 0;
#pragma offload_transfer target(mic) in(a, b : length(LONG) free_if(0))
    struct timer streaming = {0}, calling = {0};
    while (timer_again(&streaming))
        triad(LONG, a, b);
    while (timer_again(&calling))
        sum = call(16 * SHORT, b);
    for (int round = 0; round < 30; round++)
        triad(SHORT, a, b);
#pragma offload_transfer target(mic) out(a : length(SHORT) alloc_if(0)) nocopy(b : length(0) free_if(1))
    for (int i = 0; i < SHORT; i++)
        expect("the triad's limit", a[i], 2 * b[i], 1e-5);
    for (int i = 0; i < 16 * SHORT; i++)
        expected += 1 / (1.0 - b[i]);
    expect("the sum", sum, expected, 1e-5);
    report("loop", streaming.best, 0);
    report("callee", calling.best, 0);
    return 0;
}
