// Gray-Scott reaction-diffusion on a small periodic grid that stays in the L2 caches, with wrap-around by remainder.
#include "timing.h"

typedef struct {
    int n;
    double du, dv, feed, kill, dt;
} Model;

#pragma omp declare target
static double laplacian(const double *a, int i, int j, int n)
{
    return a[((i + 1) % n) * n + j] + a[((i - 1 + n) % n) * n + j] + a[i * n + (j + 1) % n] +
           a[i * n + (j - 1 + n) % n] - 4 * a[i * n + j];
}
#pragma omp end declare target

static void step(Model m, const double *u, const double *v, double *un, double *vn)
{
#pragma omp target teams distribute parallel for collapse(2)
    for (int i = 0; i < m.n; i++)
        for (int j = 0; j < m.n; j++) {
            int c = i * m.n + j;
            double uvv = u[c] * pow(v[c], 2);
            un[c] = u[c] + m.dt * (m.du * laplacian(u, i, j, m.n) - uvv + m.feed * (1 - u[c]));
            vn[c] = v[c] + m.dt * (m.dv * laplacian(v, i, j, m.n) + uvv - (m.feed + m.kill) * v[c]);
        }
}

static void run(Model m, int steps, double *u, double *v, double *un, double *vn)
{
    for (int t = 0; t < steps; t += 2)
        step(m, u, v, un, vn), step(m, un, vn, u, v);
}

int main(void)
{
    Model m = {opaque(200), 0.16, 0.08, 0.035, 0.06, 0.2};
    int n = m.n * m.n;
    double *u = allocate(n, sizeof *u), *v = allocate(n, sizeof *v), *un = allocate(n, sizeof *un),
           *vn = allocate(n, sizeof *vn), best = 0;
    for (int c = 0; c < n; c++)
        u[c] = 0.5 + 0.1 * noise(c), v[c] = 0.25 + 0.1 * noise(3 * c);
#pragma omp target data map(tofrom : u[:n], v[:n]) map(alloc : un[:n], vn[:n])
    BEST_OF(15, best, run(m, 50, u, v, un, vn));
    RESULT(best, v, n);
    free(u), free(v), free(un), free(vn);
}
