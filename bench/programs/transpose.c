// A matrix transpose: either the reads or the writes are strided.
// bound: compute
#include "../bench.h"

KERNEL void transpose(int n, const float *a, float *b)
{
#pragma acc parallel loop collapse(2) present(a[:n * n], b[:n * n])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            b[i * n + j] = a[j * n + i];
}

int main(void)
{
    int n = 1600;
    float *a = random_floats(n * n, -1, 1), *b = allocate(n * n, sizeof *b);
    struct timer timer = {0};

#pragma acc data copyin(a[:n * n]) copyout(b[:n * n])
    while (timer_again(&timer))
        transpose(n, a, b);

    for (int at = 0; at < n * n; at += 7)
        expect("an element", b[at], a[at % n * n + at / n], 0);
    report("transpose", timer.best, 0);
    free(a), free(b);
}
