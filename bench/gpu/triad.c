#include "triad.h"

KERNEL void triad(int n, double *a, const double *b, const double *c, double factor)
{
#pragma acc parallel loop present(a[:n], b[:n], c[:n])
    for (int i = 0; i < n; i++)
        a[i] = b[i] + factor * c[i];
}

static void step(struct problem *p)
{
    triad(p->n, p->a, p->b, p->c, 3);
}
