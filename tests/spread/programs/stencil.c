// A resident five-point stencil on the devices alone. Usage: stencil STEPS
#include "../../programs/support/check.h"

#include <string.h>

enum { ROWS = 66, COLUMNS = 50, POINTS = ROWS * COLUMNS };

static void relax(int n, int m, const double *u, double *v)
{
#pragma ferry spread nohost
#pragma acc parallel loop collapse(2) present(u [0:n * m], v [0:n * m])
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < m - 1; j++)
            v[i * m + j] = (u[(i - 1) * m + j] + u[(i + 1) * m + j] + u[i * m + j - 1] + u[i * m + j + 1]) / 4;
}

static void relax_plainly(const double *u, double *v)
{
    for (int k = COLUMNS; k < POINTS - COLUMNS; k++)
        if (k % COLUMNS && k % COLUMNS < COLUMNS - 1)
            v[k] = (u[k - COLUMNS] + u[k + COLUMNS] + u[k - 1] + u[k + 1]) / 4;
}

int main(int argc, char **argv)
{
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 4;
    double *grids[4];
    for (int g = 0; g < 4; g++) {
        grids[g] = zeroed(POINTS, sizeof(double));
        for (int k = 0; k < POINTS; k++)
            grids[g][k] = k * 7 % 13;
    }
    double *u = grids[0], *v = grids[1];
#pragma acc data copy(u [0:POINTS], v [0:POINTS])
    for (int step = 0; step < steps; step++) {
        relax(ROWS, COLUMNS, grids[step % 2], grids[1 - step % 2]);
        relax_plainly(grids[2 + step % 2], grids[3 - step % 2]);
    }
    CHECK_EACH(k, POINTS, u[k] == grids[2][k] && v[k] == grids[3][k]);
    for (int g = 0; g < 4; g++)
        free(grids[g]);
}
