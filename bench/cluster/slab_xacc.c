/* The stencil of slab.h, split along its fastest axis. */
#include "slab.h"

#include <xmp.h>

int main(int argc, char **argv)
{
    (void)argc, (void)argv;
    const int ni = SIZE(1, 48), nj = SIZE(2, 48), nk = SIZE(3, 32);
#ifdef CONSTANT_SIZES
#pragma xmp nodes p[2]
#pragma xmp template t[32]
    float(*u)[48][32], (*v)[48][32];
#else
#pragma xmp nodes p[*]
#pragma xmp template t[nk]
    float(*u)[nj][nk], (*v)[nj][nk];
#endif
#pragma xmp distribute t[block] onto p
#pragma xmp align[*][*][k] with t[k] ::u, v
#pragma xmp shadow[0][0][1] ::u, v
    u = xmp_malloc(xmp_desc_of(u), ni, nj, nk);
    v = xmp_malloc(xmp_desc_of(v), ni, nj, nk);
#pragma xmp loop(k) on t[k]
    for (int i = 0; i < ni; i++)
        for (int j = 0; j < nj; j++)
            for (int k = 0; k < nk; k++)
                u[i][j][k] = v[i][j][k] = initial_value(i, j, k);

    double best = INFINITY;
#pragma acc data copy(u, v)
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int step = 0; step < BATCH; step++) {
#pragma xmp reflect(u) acc
#pragma xmp loop(k) on t[k]
#pragma acc parallel loop collapse(3)
            for (int i = 1; i < ni - 1; i++)
                for (int j = 1; j < nj - 1; j++)
                    for (int k = 1; k < nk - 1; k++)
                        v[i][j][k] = AVERAGE(u, i, j, k);
            void *spare = u;
            u = v;
            v = spare;
        }
        best = fmin(best, now() - start);
    }

    float(*reference)[nj][nk] = sequential_result(ni, nj, nk);
#pragma xmp loop(k) on t[k]
    for (int i = 0; i < ni; i++)
        for (int j = 0; j < nj; j++)
            for (int k = 0; k < nk; k++)
                expect("a point", u[i][j][k], reference[i][j][k], 1e-4);
    if (xmpc_node_num() == 0)
        report("slab", best / BATCH, 0);
    free(reference);
    free(u);
    free(v);
}
