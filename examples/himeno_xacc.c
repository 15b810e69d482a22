// Himeno in XcalableACC: the sequential loops, mapped onto ranks and their devices by directives.
// Usage: himeno_xacc [N [SWEEPS [PJ [PK]]]], on a grid of N+1 x N+1 x 2N+1 with PJ and PK ranks along j and k.
// ranks: 0 1 3 2
// devices: host sim opencl cuda
// output: residual: 5.80
#include "himeno.h"

#include <xmp.h>

int main(int argc, char **argv)
{
    const struct problem run = read_problem(argc, argv);
    const int ni = run.ni, nj = run.nj, nk = run.nk;
    float f[FIELDS][ni][nj][nk], p[ni][nj][nk], next[ni][nj][nk];
    double residual = 0, start = 0;
#pragma xmp nodes ranks[*][run.pj][run.pk]
#pragma xmp template t[ni][nj][nk]
#pragma xmp distribute t[block][block][block] onto ranks
#pragma xmp align f[*][i][j][k] with t[i][j][k]
#pragma xmp align[i][j][k] with t[i][j][k] ::p, next
#pragma xmp shadow p[1][1][1]

#pragma xmp loop on t[i][j][k]
    for (int i = 0; i < ni; i++)
        for (int j = 0; j < nj; j++)
            for (int k = 0; k < nk; k++) {
                p[i][j][k] = initial_pressure(i, ni);
                for (int field = 0; field < FIELDS; field++)
                    f[field][i][j][k] = field_values[field];
            }

#pragma acc data copyin(f) copy(p) create(next)
    for (int sweep = 0; sweep < run.sweeps; sweep++) {
        start = sweep == 1 ? xmp_wtime() : start; // a GPU compiles its kernels in the first sweep
        residual = 0;
#pragma xmp reflect(p) acc
#pragma xmp loop on t[i][j][k]
#pragma acc parallel loop collapse(3) reduction(+ : residual)
        for (int i = 1; i < ni - 1; i++)
            for (int j = 1; j < nj - 1; j++)
                for (int k = 1; k < nk - 1; k++) {
                    float correction = CORRECTION(f, p, i, j, k);
                    residual += correction * correction;
                    next[i][j][k] = p[i][j][k] + OMEGA * correction;
                }
#pragma xmp loop on t[i][j][k]
#pragma acc parallel loop collapse(3)
        for (int i = 1; i < ni - 1; i++)
            for (int j = 1; j < nj - 1; j++)
                for (int k = 1; k < nk - 1; k++)
                    p[i][j][k] = next[i][j][k];
#pragma xmp reduction(+ : residual)
    }
#pragma xmp task on ranks[0][0][0]
    print_results(&run, xmp_wtime() - start, residual);
}
