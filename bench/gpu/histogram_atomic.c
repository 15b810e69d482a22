#include "histogram.h"

KERNEL void count(int n, const unsigned char *bytes, int *bins)
{
#pragma acc parallel loop present(bins[:BINS])
    for (int bin = 0; bin < BINS; bin++)
        bins[bin] = 0;
#pragma acc parallel loop present(bytes[:n], bins[:BINS])
    for (int i = 0; i < n; i++) {
#pragma acc atomic
        bins[bytes[i]]++;
    }
}

static void step(struct problem *p)
{
    count(p->n, p->bytes, p->bins);
}
