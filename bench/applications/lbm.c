// D2Q9 lattice Boltzmann (BGK) on an array of structs, with obstacles and periodic edges.
#include "timing.h"

#define NSPEEDS 9
typedef struct {
    double speeds[NSPEEDS];
} Cell;
typedef struct {
    int nx, ny;
    double omega;
} Params;

static void step(const Params p, const Cell *cells, Cell *next, const int *obstacles)
{
    const double c_sq = 1.0 / 3.0, w0 = 4.0 / 9.0, w1 = 1.0 / 9.0, w2 = 1.0 / 36.0;
#pragma omp target teams distribute parallel for collapse(2)
    for (int jj = 0; jj < p.ny; jj++) {
        for (int ii = 0; ii < p.nx; ii++) {
            int y_n = (jj + 1) % p.ny, x_e = (ii + 1) % p.nx;
            int y_s = (jj == 0) ? (jj + p.ny - 1) : (jj - 1), x_w = (ii == 0) ? (ii + p.nx - 1) : (ii - 1);
            double s[NSPEEDS];
            s[0] = cells[ii + jj * p.nx].speeds[0];
            s[1] = cells[x_w + jj * p.nx].speeds[1];
            s[2] = cells[ii + y_s * p.nx].speeds[2];
            s[3] = cells[x_e + jj * p.nx].speeds[3];
            s[4] = cells[ii + y_n * p.nx].speeds[4];
            s[5] = cells[x_w + y_s * p.nx].speeds[5];
            s[6] = cells[x_e + y_s * p.nx].speeds[6];
            s[7] = cells[x_e + y_n * p.nx].speeds[7];
            s[8] = cells[x_w + y_n * p.nx].speeds[8];
            Cell *out = &next[ii + jj * p.nx];
            if (obstacles[ii + jj * p.nx]) {
                out->speeds[0] = s[0];
                out->speeds[1] = s[3];
                out->speeds[2] = s[4];
                out->speeds[3] = s[1];
                out->speeds[4] = s[2];
                out->speeds[5] = s[7];
                out->speeds[6] = s[8];
                out->speeds[7] = s[5];
                out->speeds[8] = s[6];
            } else {
                double rho = 0;
                for (int kk = 0; kk < NSPEEDS; kk++)
                    rho += s[kk];
                double u_x = (s[1] + s[5] + s[8] - (s[3] + s[6] + s[7])) / rho;
                double u_y = (s[2] + s[5] + s[6] - (s[4] + s[7] + s[8])) / rho;
                double u_sq = u_x * u_x + u_y * u_y;
                double u[NSPEEDS] = {0, u_x, u_y, -u_x, -u_y, u_x + u_y, -u_x + u_y, -u_x - u_y, u_x - u_y};
                for (int kk = 0; kk < NSPEEDS; kk++) {
                    double w = kk == 0 ? w0 : kk < 5 ? w1 : w2;
                    double equ =
                        w * rho * (1.0 + u[kk] / c_sq + (u[kk] * u[kk]) / (2.0 * c_sq * c_sq) - u_sq / (2.0 * c_sq));
                    out->speeds[kk] = s[kk] + p.omega * (equ - s[kk]);
                }
            }
        }
    }
}

static void run(Params p, int steps, Cell *a, Cell *b, const int *obstacles)
{
    for (int t = 0; t < steps; t += 2)
        step(p, a, b, obstacles), step(p, b, a, obstacles);
}

int main(void)
{
    Params p = {opaque(400), opaque(200), 1.2};
    int n = p.nx * p.ny;
    Cell *a = allocate(n, sizeof *a), *b = allocate(n, sizeof *b);
    int *obstacles = allocate(n, sizeof *obstacles);
    for (int i = 0; i < n; i++) {
        int x = i % p.nx - 100, y = i / p.nx - 100;
        obstacles[i] = x * x + y * y < 400 || i < p.nx;
        for (int k = 0; k < NSPEEDS; k++)
            a[i].speeds[k] = (k == 0  ? 4.0 / 9
                              : k < 5 ? 1.0 / 9
                                      : 1.0 / 36) *
                             (1 + 0.05 * noise(9 * i + k) + 0.1 * (k == 1));
    }
    double best = 0;
#pragma omp target data map(tofrom : a[:n], b[:n]) map(to : obstacles[:n])
    BEST_OF(10, best, run(p, 4, a, b, obstacles));
    RESULT(best, (double *)a, 9 * n);
    free(a), free(b), free(obstacles);
}
