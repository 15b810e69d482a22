// A Runge-Kutta stage with dissipation over cells that hold nvar = 5 variables each, nvar being known only at run time.
#include "timing.h"

static void stage(int ncell, int nvar, double alpha, double eps, const double *dt, const double *q, const double *res,
                  const double *scale, double *qn)
{
#pragma omp target teams distribute parallel for collapse(2)
    for (int c = 1; c < ncell - 1; c++)
        for (int m = 0; m < nvar; m++)
            qn[c * nvar + m] = q[c * nvar + m] - alpha * dt[c] * scale[m] * res[c * nvar + m] +
                               eps * (q[(c - 1) * nvar + m] - 2 * q[c * nvar + m] + q[(c + 1) * nvar + m]);
}

static void run(int steps, int ncell, int nvar, const double *dt, double *q, const double *res, const double *scale,
                double *qn)
{
    for (int t = 0; t < steps; t += 2)
        stage(ncell, nvar, 0.5, 0.1, dt, q, res, scale, qn), stage(ncell, nvar, 0.5, 0.1, dt, qn, res, scale, q);
}

int main(void)
{
    int ncell = opaque(40000), nvar = opaque(5), n = ncell * nvar;
    double *q = allocate(n, sizeof *q), *qn = allocate(n, sizeof *qn), *res = allocate(n, sizeof *res),
           *dt = allocate(ncell, sizeof *dt), *scale = allocate(nvar, sizeof *scale), best = 0;
    for (int i = 0; i < n; i++)
        q[i] = qn[i] = 1 + noise(i), res[i] = noise(3 * i) - 0.5;
    for (int c = 0; c < ncell; c++)
        dt[c] = 0.01 * noise(c);
    for (int m = 0; m < nvar; m++)
        scale[m] = 1 + m;
#pragma omp target data map(tofrom : q[:n], qn[:n]) map(to : res[:n], dt[:ncell], scale[:nvar])
    BEST_OF(20, best, run(20, ncell, nvar, dt, q, res, scale, qn));
    RESULT(best, q, n);
    free(q), free(qn), free(res), free(dt), free(scale);
}
