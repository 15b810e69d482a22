// Particle-in-cell charge deposition: cloud-in-cell weights added to a 2-D grid with floating-point atomics.
#include "timing.h"

typedef struct {
    double x, y, vx, vy, q;
} Particle;
typedef struct {
    int nx, ny;
    double dx, dy;
} Grid;

static void deposit(int n, const Particle *p, Grid g, double *rho)
{
#pragma omp target teams distribute parallel for
    for (int c = 0; c < g.nx * g.ny; c++)
        rho[c] = 0;
#pragma omp target teams distribute parallel for
    for (int k = 0; k < n; k++) {
        double fx = p[k].x / g.dx, fy = p[k].y / g.dy;
        int i = (int)floor(fx), j = (int)floor(fy);
        double wx = fx - i, wy = fy - j, q = p[k].q;
        int i1 = (i + 1) % g.nx, j1 = (j + 1) % g.ny;
#pragma omp atomic
        rho[j * g.nx + i] += q * (1 - wx) * (1 - wy);
#pragma omp atomic
        rho[j * g.nx + i1] += q * wx * (1 - wy);
#pragma omp atomic
        rho[j1 * g.nx + i] += q * (1 - wx) * wy;
#pragma omp atomic
        rho[j1 * g.nx + i1] += q * wx * wy;
    }
}

int main(void)
{
    Grid g = {opaque(128), opaque(128), 0.5, 0.25};
    int n = opaque(300000), cells = g.nx * g.ny;
    Particle *p = allocate(n, sizeof *p);
    double *rho = allocate(cells, sizeof *rho), best = 0;
    for (int k = 0; k < n; k++) {
        p[k].x = g.nx * g.dx * random_fraction();
        p[k].y = g.ny * g.dy * random_fraction();
        p[k].vx = p[k].vy = 0, p[k].q = 1 + noise(k);
    }
#pragma omp target data map(to : p[:n]) map(from : rho[:cells])
    BEST_OF(8, best, deposit(n, p, g, rho));
    RESULT(best, rho, cells);
    free(p), free(rho);
}
