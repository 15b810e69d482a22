#include "stencil.h"

#include <xmp.h>

#pragma xmp nodes p[2]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
static double u[N][N][N], v[N][N][N];
#pragma xmp align u[*][*][k] with t[k]
#pragma xmp align v[*][*][k] with t[k]
#pragma xmp shadow u[0][0][1]
#pragma xmp shadow v[0][0][1]

static void two_steps(void)
{
#pragma xmp reflect(u)
#pragma xmp loop(k) on t[k]
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++)
            for (int k = 1; k < N - 1; k++)
                v[i][j][k] = AVERAGE(u, i, j, k);
#pragma xmp reflect(v)
#pragma xmp loop(k) on t[k]
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++)
            for (int k = 1; k < N - 1; k++)
                u[i][j][k] = AVERAGE(v, i, j, k);
}

int main(void)
{
#pragma xmp loop(k) on t[k]
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++)
                u[i][j][k] = v[i][j][k] = initial_value(i, j, k);

    double best = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int step = 0; step < BATCH; step += 2)
            two_steps();
        best = fmin(best, now() - start);
    }

    compute_reference();
#pragma xmp loop(k) on t[k]
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++)
                expect("a point", u[i][j][k], reference[0][i][j][k], 1e-12);
    if (xmpc_node_num() == 0)
        report("stencil", best / BATCH, 0);
}
