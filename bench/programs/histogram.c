// A histogram of bytes, with an atomic update for each.
// bound: compute
#include "../bench.h"

enum { BINS = 256 };

KERNEL void tally(int n, const unsigned char *bytes, int *counts)
{
#pragma acc parallel loop present(bytes[:n], counts[:BINS])
    for (int i = 0; i < n; i++) {
#pragma acc atomic update
        counts[bytes[i]]++;
    }
}

int main(void)
{
    int n = 1 << 21, counts[BINS] = {0}, expected[BINS] = {0};
    unsigned char *bytes = allocate(n, 1);
    struct timer timer = {0};
    for (int i = 0; i < n; i++) {
        bytes[i] = random_below(BINS);
        expected[bytes[i]]++;
    }

#pragma acc data copyin(bytes[:n]) copy(counts)
    while (timer_again(&timer))
        tally(n, bytes, counts);

    for (int bin = 0; bin < BINS; bin++)
        expect("a bin", counts[bin], (double)timer.steps * expected[bin], 0);
    report("histogram", timer.best, 0);
    free(bytes);
}
