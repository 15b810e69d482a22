#include "jacobi.h"

KERNEL double sweep(int n, double old[n][n], double next[n][n])
{
    double change = 0;
#pragma acc parallel loop collapse(2) reduction(max : change) present(old[:n], next[:n])
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) {
            next[i][j] = 0.25 * (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]);
            change = fmax(change, fabs(next[i][j] - old[i][j]));
        }
    return change;
}

static void step(struct problem *p)
{
    p->change = sweep(p->n, (void *)p->old, (void *)p->next);
}
