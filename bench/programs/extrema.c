// The least and the greatest difference of two vectors that fit in cache, by fmin and fmax reductions.
// bound: compute
#include "../bench.h"

KERNEL float spread(int n, const float *a, const float *b)
{
    float low = INFINITY, high = -INFINITY;
#pragma acc parallel loop reduction(min : low) reduction(max : high) present(a[:n], b[:n])
    for (int i = 0; i < n; i++) {
        low = fminf(low, a[i] - b[i]);
        high = fmaxf(high, a[i] - b[i]);
    }
    return high - low;
}

int main(void)
{
    int n = 1000000;
    float *a = random_floats(n, 0, 1), *b = random_floats(n, 0, 1), result = 0;
    struct timer timer = {0};
    a[n / 3] = 4, b[n / 3] = 1;
    a[n - 1] = 1, b[n - 1] = 6;

#pragma acc data copyin(a[:n], b[:n])
    while (timer_again(&timer))
        result = spread(n, a, b);

    expect("the spread", result, 8, 0);
    report("extrema", timer.best, 0);
    free(a), free(b);
}
