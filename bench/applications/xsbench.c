// Cross-section look-ups (XSBench, nuclide grid): a binary search and an interpolation for each nuclide of a material.
#include "timing.h"
#include <stdint.h>

typedef struct {
    double energy, total, elastic, absorption, fission, nu_fission;
} GridPoint;
typedef struct {
    int n_isotopes, n_gridpoints, max_nucs;
} Inputs;

#pragma omp declare target
static double lcg(uint64_t *seed)
{
    *seed = (2806196910506780709ULL * *seed + 1) % 9223372036854775808ULL;
    return (double)*seed / 9223372036854775808.0;
}

static long grid_search(long n, double quarry, const GridPoint *a)
{
    long lower = 0, upper = n - 1;
    while (upper - lower > 1) {
        long mid = lower + (upper - lower) / 2;
        if (a[mid].energy > quarry)
            upper = mid;
        else
            lower = mid;
    }
    return lower;
}

static void micro_xs(double e, int nuc, long n, const GridPoint *grid, double *xs)
{
    const GridPoint *low = &grid[nuc * n + grid_search(n, e, &grid[nuc * n])], *high = low + 1;
    double f = (high->energy - e) / (high->energy - low->energy);
    xs[0] = high->total - f * (high->total - low->total);
    xs[1] = high->elastic - f * (high->elastic - low->elastic);
    xs[2] = high->absorption - f * (high->absorption - low->absorption);
    xs[3] = high->fission - f * (high->fission - low->fission);
    xs[4] = high->nu_fission - f * (high->nu_fission - low->nu_fission);
}
#pragma omp end declare target

static void lookups(int n, Inputs in, const GridPoint *grid, const int *num_nucs, const int *mats, const double *concs,
                    double *out)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) {
        uint64_t seed = 1070 + 0x9e3779b97f4a7c15ULL * i;
        lcg(&seed);
        double e = lcg(&seed);
        int mat = (int)(lcg(&seed) * 12);
        double macro[5] = {0};
        for (int j = 0; j < num_nucs[mat]; j++) {
            double xs[5];
            micro_xs(e, mats[mat * in.max_nucs + j], in.n_gridpoints, grid, xs);
            for (int k = 0; k < 5; k++)
                macro[k] += xs[k] * concs[mat * in.max_nucs + j];
        }
        out[i] = macro[0] + macro[1] + macro[2] + macro[3] + macro[4];
    }
}

int main(void)
{
    Inputs in = {opaque(68), opaque(3000), opaque(34)};
    int n = opaque(20000), points = in.n_isotopes * in.n_gridpoints,
        num_nucs[12] = {34, 5, 4, 4, 27, 21, 21, 21, 21, 21, 9, 9};
    GridPoint *grid = allocate(points, sizeof *grid);
    int *mats = allocate(12 * in.max_nucs, sizeof *mats);
    double *concs = allocate(12 * in.max_nucs, sizeof *concs), *out = allocate(n, sizeof *out);
    for (int i = 0; i < points; i++)
        grid[i] = (GridPoint){(i % in.n_gridpoints - 0.9 + 0.8 * noise(i)) / (in.n_gridpoints - 2),
                              noise(i + 1),
                              noise(3 * i),
                              noise(5 * i),
                              noise(7 * i),
                              noise(9 * i)};
    for (int i = 0; i < 12 * in.max_nucs; i++)
        mats[i] = i * 7 % in.n_isotopes, concs[i] = noise(i);
    double best = 0;
#pragma omp target data map(to : grid[:points], num_nucs[:12], mats[:12 * in.max_nucs], concs[:12 * in.max_nucs])
#pragma omp target data map(from : out[:n])
    BEST_OF(6, best, lookups(n, in, grid, num_nucs, mats, concs, out));
    RESULT(best, out, n);
    free(grid), free(mats), free(concs), free(out);
}
