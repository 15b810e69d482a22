// Many steps of the 3-D heat equation with a 7-point stencil, on two 64 MB grids described by a struct.
#include "timing.h"

typedef struct {
    int nx, ny, nz;
    double dx, dy, dz, dt, kappa;
} Domain;
#define IDX(i, j, k) (((size_t)(k)*d.ny + (j)) * d.nx + (i))

static void evolve(Domain d, int steps, double *T, double *Tn)
{
    const double cx = d.kappa * d.dt / (d.dx * d.dx), cy = d.kappa * d.dt / (d.dy * d.dy),
                 cz = d.kappa * d.dt / (d.dz * d.dz);
    for (int t = 0; t < steps; t++) {
#pragma omp target teams distribute parallel for collapse(3)
        for (int k = 1; k < d.nz - 1; k++)
            for (int j = 1; j < d.ny - 1; j++)
                for (int i = 1; i < d.nx - 1; i++) {
                    double c = T[IDX(i, j, k)];
                    Tn[IDX(i, j, k)] = c + cx * (T[IDX(i + 1, j, k)] - 2 * c + T[IDX(i - 1, j, k)]) +
                                       cy * (T[IDX(i, j + 1, k)] - 2 * c + T[IDX(i, j - 1, k)]) +
                                       cz * (T[IDX(i, j, k + 1)] - 2 * c + T[IDX(i, j, k - 1)]);
                }
        double *tmp = T;
        T = Tn;
        Tn = tmp;
    }
}

int main(void)
{
    Domain d = {opaque(200), opaque(200), opaque(200), 1, 1.1, 1.2, 0.1, 1};
    int n = d.nx * d.ny * d.nz;
    double *T = allocate(n, sizeof *T), *Tn = allocate(n, sizeof *Tn), best = 0;
    for (int i = 0; i < n; i++)
        T[i] = Tn[i] = noise(i);
#pragma omp target data map(tofrom : T[:n], Tn[:n])
    BEST_OF(3, best, evolve(d, opaque(16), T, Tn));
    RESULT(best, T, n);
    free(T), free(Tn);
}
