// One k-means iteration (Rodinia style): the nearest centre of each point, then new sums by an array reduction.
#include "timing.h"
#include <float.h>
#include <string.h>

#define MAXK 32
#define MAXF 34

#pragma omp declare target
static double distance2(const double *a, const double *b, int nf)
{
    double ans = 0;
    for (int i = 0; i < nf; i++)
        ans += (a[i] - b[i]) * (a[i] - b[i]);
    return ans;
}

static int nearest(const double *pt, int nf, const double *centres, int k)
{
    int index = 0;
    double min = DBL_MAX;
    for (int c = 0; c < k; c++) {
        double d = distance2(pt, centres + c * nf, nf);
        if (d < min)
            min = d, index = c;
    }
    return index;
}
#pragma omp end declare target

static void iterate(int n, int nf, int k, const double *x, const double *centres, int *member, double *result)
{
    int changed = 0;
    double sums[MAXK * MAXF] = {0};
#pragma omp target teams distribute parallel for reduction(+ : changed)
    for (int i = 0; i < n; i++) {
        int index = nearest(x + i * nf, nf, centres, k);
        if (member[i] != index)
            changed++;
        member[i] = index;
    }
#pragma omp target teams distribute parallel for reduction(+ : sums[:MAXK * MAXF])
    for (int i = 0; i < n; i++)
        for (int f = 0; f < nf; f++)
            sums[member[i] * nf + f] += x[i * nf + f];
    memcpy(result, sums, k * nf * 8);
    result[0] += changed;
}

int main(void)
{
    int n = opaque(40000), nf = opaque(20), k = opaque(32), *member = allocate(n, sizeof *member);
    double *x = allocate(n * nf, sizeof *x), *centres = allocate(k * nf, sizeof *centres),
           *sums = allocate(k * nf, sizeof *sums), best = 0;
    for (int i = 0; i < n * nf; i++)
        x[i] = random_fraction();
    memcpy(centres, x, k * nf * 8);
#pragma omp target data map(to : x[:n * nf], centres[:k * nf]) map(tofrom : member[:n])
    BEST_OF(15, best, iterate(n, nf, k, x, centres, member, sums));
    RESULT(best, sums, k * nf);
    free(member), free(x), free(centres), free(sums);
}
