// What starting a region costs: 256 trivial iterations on data that is present.
// bound: latency
#include "../bench.h"

KERNEL void increment(int n, int *values)
{
#pragma acc parallel loop present(values[:n])
    for (int i = 0; i < n; i++)
        values[i] += 1;
}

int main(void)
{
    int n = 256, launches = 1000, *values = allocate(n, sizeof *values);
    struct timer timer = {0};

#pragma acc data copy(values[:n])
    while (timer_again(&timer))
        for (int launch = 0; launch < launches; launch++)
            increment(n, values);

    for (int i = 0; i < n; i++)
        expect("a counter", values[i], (double)timer.steps * launches, 0);
    report("launch", timer.best / launches, 0);
    free(values);
}
