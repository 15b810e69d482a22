// Many Jacobi sweeps of a 2-D Poisson problem that is larger than the caches (two 72 MB grids), swapping pointers.
#include "timing.h"

static void relax(int nx, int ny, int steps, double source, double *u, double *unew)
{
    for (int t = 0; t < steps; t++) {
#pragma omp target teams distribute parallel for collapse(2)
        for (int j = 1; j < ny - 1; j++)
            for (int i = 1; i < nx - 1; i++)
                unew[j * nx + i] =
                    0.25 * (u[j * nx + i - 1] + u[j * nx + i + 1] + u[(j - 1) * nx + i] + u[(j + 1) * nx + i] + source);
        double *tmp = u;
        u = unew;
        unew = tmp;
    }
}

int main(void)
{
    int nx = opaque(3000), ny = opaque(3000), n = nx * ny;
    double *u = allocate(n, sizeof *u), *v = allocate(n, sizeof *v), best = 0;
    for (int i = 0; i < n; i++)
        u[i] = v[i] = noise(i);
#pragma omp target data map(tofrom : u[:n], v[:n])
    BEST_OF(3, best, relax(nx, ny, opaque(20), 1e-3, u, v));
    RESULT(best, u, n);
    free(u), free(v);
}
