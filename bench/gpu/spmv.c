#include "spmv.h"

KERNEL void multiply(int n, const int *start, const int *column, const double *value, const double *x, double *y)
{
#pragma acc parallel loop gang worker default(present)
    for (int row = 0; row < n; row++) {
        double sum = 0;
#pragma acc loop vector reduction(+ : sum)
        for (int k = start[row]; k < start[row + 1]; k++)
            sum += value[k] * x[column[k]];
        y[row] = sum;
    }
}

static void step(struct problem *p)
{
    multiply(p->n, p->start, p->column, p->value, p->x, p->y);
}
