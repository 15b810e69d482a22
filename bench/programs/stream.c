// The five STREAM-style kernels, on arrays of 128 MiB.
// bound: memory
#include "../bench.h"

KERNEL void copy(int n, double *c, const double *a)
{
#pragma acc parallel loop present(c[:n], a[:n])
    for (int i = 0; i < n; i++)
        c[i] = a[i];
}

KERNEL void scale(int n, double *b, const double *c, double factor)
{
#pragma acc parallel loop present(b[:n], c[:n])
    for (int i = 0; i < n; i++)
        b[i] = factor * c[i];
}

KERNEL void add(int n, double *c, const double *a, const double *b)
{
#pragma acc parallel loop present(c[:n], a[:n], b[:n])
    for (int i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}

KERNEL void triad(int n, double *a, const double *b, const double *c, double factor)
{
#pragma acc parallel loop present(a[:n], b[:n], c[:n])
    for (int i = 0; i < n; i++)
        a[i] = b[i] + factor * c[i];
}

KERNEL double dot(int n, const double *a, const double *b)
{
    double sum = 0;
#pragma acc parallel loop reduction(+ : sum) present(a[:n], b[:n])
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

int main(void)
{
    int n = 1 << 24;
    double *a = allocate(n, sizeof *a), *b = allocate(n, sizeof *b), *c = allocate(n, sizeof *c), sum = 0;
    struct timer timers[5] = {0};
    for (int i = 0; i < n; i++)
        a[i] = i % 16;

#pragma acc data copy(a[:n]) copyout(b[:n], c[:n])
    {
        while (timer_again(&timers[0]))
            copy(n, c, a);
        while (timer_again(&timers[1]))
            scale(n, b, c, 3);
        while (timer_again(&timers[2]))
            add(n, c, a, b);
        while (timer_again(&timers[3]))
            triad(n, a, b, c, 3);
        while (timer_again(&timers[4]))
            sum = dot(n, a, b);
    }

    long wrong = 0;
    for (int i = 0; i < n; i++) {
        int x = i % 16;
        wrong += a[i] != 15 * x || b[i] != 3 * x || c[i] != 4 * x;
        sum -= 45 * x * x;
    }
    expect("the number of wrong elements", wrong, 0, 0);
    expect("the dot product's error", sum, 0, 0);
    report("copy", timers[0].best, 16.0 * n);
    report("scale", timers[1].best, 16.0 * n);
    report("add", timers[2].best, 24.0 * n);
    report("triad", timers[3].best, 24.0 * n);
    report("dot", timers[4].best, 16.0 * n);
    free(a), free(b), free(c);
}
