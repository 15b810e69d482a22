#include "transpose.h"

KERNEL void transpose(int n, float from[n][n], float to[n][n])
{
#pragma acc parallel loop collapse(2) present(from[:n], to[:n])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            to[i][j] = from[j][i];
}

static void step(struct problem *p)
{
    transpose(p->n, (void *)p->from, (void *)p->to);
}
