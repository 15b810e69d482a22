// Implicit vertical diffusion, as in a weather model: a Thomas solve in each column, with private work arrays.
#include "timing.h"

#define MAXLEV 128

static void diffuse(int ncol, int nlev, double dt, const double *kz, const double *t, double *tnew)
{
#pragma omp target teams distribute parallel for
    for (int c = 0; c < ncol; c++) {
        double cp[MAXLEV], dp[MAXLEV];
        double up = -dt * kz[c];
        cp[0] = up / (1 - up);
        dp[0] = t[c] / (1 - up);
        for (int k = 1; k < nlev; k++) {
            double lo = -dt * kz[(k - 1) * ncol + c];
            up = k < nlev - 1 ? -dt * kz[k * ncol + c] : 0;
            double m = 1.0 / (1 - lo - up - lo * cp[k - 1]);
            cp[k] = up * m;
            dp[k] = (t[k * ncol + c] - lo * dp[k - 1]) * m;
        }
        tnew[(nlev - 1) * ncol + c] = dp[nlev - 1];
        for (int k = nlev - 2; k >= 0; k--)
            tnew[k * ncol + c] = dp[k] - cp[k] * tnew[(k + 1) * ncol + c];
    }
}

int main(void)
{
    int ncol = opaque(9000), nlev = opaque(60), n = ncol * nlev;
    double *kz = allocate(n, sizeof *kz), *t = allocate(n, sizeof *t), *tnew = allocate(n, sizeof *tnew), best = 0;
    for (int i = 0; i < n; i++)
        kz[i] = 0.1 + noise(i), t[i] = 250 + 50 * noise(3 * (size_t)i);
#pragma omp target data map(to : kz[:n], t[:n]) map(from : tnew[:n])
    BEST_OF(20, best, diffuse(ncol, nlev, 0.7, kz, t, tnew));
    RESULT(best, tnew, n);
    free(kz), free(t), free(tnew);
}
