// One five-point Jacobi sweep over a 4096 x 4096 grid.
// bound: memory
#include "../bench.h"

KERNEL void sweep(int n, double *next, const double *u)
{
#pragma acc parallel loop collapse(2) present(next[:n * n], u[:n * n])
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            next[i * n + j] = 0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]);
}

int main(void)
{
    int n = 4096;
    double *u = allocate(n * n, sizeof *u), *next = allocate(n * n, sizeof *next);
    struct timer timer = {0};
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            u[i * n + j] = i * i + 3 * j * j;

#pragma acc data copyin(u[:n * n]) copyout(next[:n * n])
    while (timer_again(&timer))
        sweep(n, next, u);

    long wrong = 0;
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            wrong += next[i * n + j] != u[i * n + j] + 2;
    expect("the number of wrong points", wrong, 0, 0);
    report("jacobi", timer.best, 16.0 * n * n);
    free(u), free(next);
}
