/* Kernels in CUDA's manner, as ports to OpenMP write them. Each is timed, and checked against a plain loop on one core.
 */
#include "../bench.h"

#include <omp.h>
#include <string.h>

enum { COUNT = 1 << 20, ORDER = 512, TILE = 16, THREADS = 256, NARROW = 64 };

KERNEL void axpy_loop(const float *x, float *y, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = 2 * x[i] + x[n + i];
}

KERNEL void axpy_teams(const float *x, float *y, int n)
{
#pragma omp target teams num_teams(n / THREADS) thread_limit(THREADS)
#pragma omp parallel
    {
        int i = omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num();
        if (i < n)
            y[i] = 2 * x[i] + x[n + i];
    }
}

KERNEL void sums_loop(const float *x, float *y, int n)
{
    for (int team = 0; team < n / NARROW; team++) {
        float sum = 0;
        for (int i = 0; i < NARROW; i++)
            sum += x[team * NARROW + i];
        y[team] = sum;
    }
}

KERNEL void sums_teams(const float *x, float *y, int n __attribute__((unused)))
{
#pragma omp target teams num_teams(n / NARROW) thread_limit(NARROW)
    {
        float part[NARROW];
#pragma omp parallel num_threads(NARROW)
        {
            int own = omp_get_thread_num(), team = omp_get_team_num();
            part[own] = x[team * NARROW + own];
            for (int gap = NARROW / 2; gap > 0; gap /= 2) {
#pragma omp barrier
                if (own < gap)
                    part[own] += part[own + gap];
            }
            if (own == 0)
                y[team] = part[0];
        }
    }
}

KERNEL void product_loop(const float *x, float *y, int n)
{
    for (int row = 0; row < n; row++)
        for (int k = 0; k < n; k++)
            for (int column = 0; column < n; column++)
                y[row * n + column] += x[row * n + k] * x[(n + k) * n + column];
}

KERNEL void product_teams(const float *x, float *y, int n)
{
    int tiles = n / TILE;
#pragma omp target teams num_teams(tiles *tiles) thread_limit(TILE *TILE)
    {
        float left[TILE][TILE], right[TILE][TILE];
#pragma omp parallel
        {
            int tx = omp_get_thread_num() % TILE, ty = omp_get_thread_num() / TILE;
            int column = omp_get_team_num() % tiles * TILE + tx, row = omp_get_team_num() / tiles * TILE + ty;
            float sum = 0;
            for (int start = 0; start < n; start += TILE) {
                left[ty][tx] = x[row * n + start + tx];
                right[ty][tx] = x[(n + start + ty) * n + column];
#pragma omp barrier
                for (int k = 0; k < TILE; k++)
                    sum += left[ty][k] * right[k][tx];
#pragma omp barrier
            }
            y[row * n + column] = sum;
        }
    }
}

static float *in, *out, *expected;

/* The first run, on zeros, gives the result. */
static void measure(const char *name, void (*kernel)(const float *, float *, int), int n)
{
    struct timer timer = {0};
    memset(out, 0, COUNT * sizeof *out);
#pragma omp target update to(out [0:COUNT])
    kernel(in, out, n);
    if (strstr(name, "_loop"))
        memcpy(expected, out, COUNT * sizeof *out);
#pragma omp target update from(out [0:COUNT]) if (!strstr(name, "_loop"))
    for (int i = 0; i < COUNT; i++)
        expect(name, out[i], expected[i], 1e-3);
    while (timer_again(&timer))
        kernel(in, out, n);
    report(name, timer.best, 0);
}
#define MEASURE(kernel, n) measure(#kernel, kernel, n)

int main(void)
{
    in = random_floats(2L * COUNT, -1, 1);
    out = allocate(COUNT, sizeof *out);
    expected = allocate(COUNT, sizeof *expected);
#pragma omp target data map(to : in [0:2 * COUNT]) map(alloc : out [0:COUNT])
    {
        MEASURE(axpy_loop, COUNT);
        MEASURE(axpy_teams, COUNT);
        MEASURE(sums_loop, COUNT);
        MEASURE(sums_teams, COUNT);
        MEASURE(product_loop, ORDER);
        MEASURE(product_teams, ORDER);
    }
}
