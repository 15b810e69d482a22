// The spectral-element Laplacian of Nekbone: small derivative matrices applied along three directions of each element.
#include "timing.h"

#define MAXP 12
#define AT(i, j, k) ((i) + nx * ((j) + nx * (k)))

static void ax(int nelt, int nx, double *w, const double *u, const double *g, const double *D, const double *Dt)
{
    int np = nx * nx * nx;
#pragma omp target teams distribute parallel for
    for (int e = 0; e < nelt; e++) {
        double ur[MAXP * MAXP * MAXP], us[MAXP * MAXP * MAXP], ut[MAXP * MAXP * MAXP];
        const double *ue = u + e * np, *ge = g + 6 * e * np;
        for (int k = 0; k < nx; k++)
            for (int j = 0; j < nx; j++)
                for (int i = 0; i < nx; i++) {
                    double r = 0, s = 0, t = 0;
                    for (int l = 0; l < nx; l++) {
                        r += D[i + nx * l] * ue[AT(l, j, k)];
                        s += D[j + nx * l] * ue[AT(i, l, k)];
                        t += D[k + nx * l] * ue[AT(i, j, l)];
                    }
                    int p = AT(i, j, k);
                    ur[p] = ge[p] * r + ge[np + p] * s + ge[2 * np + p] * t;
                    us[p] = ge[np + p] * r + ge[3 * np + p] * s + ge[4 * np + p] * t;
                    ut[p] = ge[2 * np + p] * r + ge[4 * np + p] * s + ge[5 * np + p] * t;
                }
        for (int k = 0; k < nx; k++)
            for (int j = 0; j < nx; j++)
                for (int i = 0; i < nx; i++) {
                    double sum = 0;
                    for (int l = 0; l < nx; l++)
                        sum += Dt[i + nx * l] * ur[AT(l, j, k)] + Dt[j + nx * l] * us[AT(i, l, k)] +
                               Dt[k + nx * l] * ut[AT(i, j, l)];
                    w[e * np + AT(i, j, k)] = sum;
                }
    }
}

int main(void)
{
    int nelt = opaque(400), nx = opaque(8), n = nelt * nx * nx * nx;
    double *w = allocate(n, sizeof *w), *u = allocate(n, sizeof *u), *g = allocate(6 * n, sizeof *g),
           *D = allocate(nx * nx, sizeof *D), *Dt = allocate(nx * nx, sizeof *Dt), best = 0;
    for (int i = 0; i < n; i++)
        u[i] = noise(i);
    for (int i = 0; i < 6 * n; i++)
        g[i] = noise(3 * (size_t)i);
    for (int i = 0; i < nx * nx; i++)
        Dt[i / nx + nx * (i % nx)] = D[i] = noise(i + 2) - 0.5;
#pragma omp target data map(to : u[:n], g[:6 * n], D[:nx * nx], Dt[:nx * nx]) map(from : w[:n])
    BEST_OF(20, best, ax(nelt, nx, w, u, g, D, Dt));
    RESULT(best, w, n);
    free(w), free(u), free(g), free(D), free(Dt);
}
