#include "matmul.h"

KERNEL void multiply(int n, float a[n][n], float b[n][n], float c[n][n])
{
#pragma acc parallel loop collapse(2) present(a[:n], b[:n], c[:n])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i][k] * b[k][j];
            c[i][j] = sum;
        }
}

static void step(struct problem *p)
{
    multiply(p->n, (void *)p->a, (void *)p->b, (void *)p->c);
}
