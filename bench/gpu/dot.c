#include "dot.h"

KERNEL double dot(int n, const double *a, const double *b)
{
    double sum = 0;
#pragma acc parallel loop reduction(+ : sum) present(a[:n], b[:n])
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

static void step(struct problem *p)
{
    p->sum = dot(p->n, p->a, p->b);
}
