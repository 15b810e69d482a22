/* stencil.h: a small 7-point stencil that is split along its fastest axis, so that its faces are single elements far
 * apart. The time goes into exchanging them. Both versions are checked against this sequential one. */
#ifndef STENCIL_H
#define STENCIL_H

#include "../bench.h"

#ifndef N
#define N 32
#endif
enum { BATCH = 200, BATCHES = 10 }; /* a batch has an even count of steps */

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are plain names
#define AVERAGE(u, i, j, k) \
    ((u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1]) * (1.0 / 6))
// NOLINTEND(bugprone-macro-parentheses)

static double reference[2][N][N][N];

static double initial_value(int i, int j, int k)
{
    return (i * 7 + j * 13 + k * k) % 17;
}

/* Leaves the result in reference[0]. */
static void compute_reference(void)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++)
                reference[0][i][j][k] = reference[1][i][j][k] = initial_value(i, j, k);
    for (int step = 0; step < BATCH * BATCHES; step++)
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++)
                for (int k = 1; k < N - 1; k++)
                    reference[!(step % 2)][i][j][k] = AVERAGE(reference[step % 2], i, j, k);
}

#endif
