// Monte Carlo neutron transport through a slab: each history has its own generator and lives a random time.
#include "timing.h"
#include <stdint.h>

typedef struct {
    double thickness, sigma_t, absorb;
} Slab;

#pragma omp declare target
static uint64_t mix(uint64_t z)
{
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31);
}

static double uniform(uint64_t *seed)
{
    *seed = 2806196910506780709ULL * *seed + 1;
    return ((*seed >> 11) + 0.5) / 9007199254740992.0;
}
#pragma omp end declare target

static void transport(int n, Slab s, double *tally)
{
    double through = 0, back = 0, path = 0;
#pragma omp target teams distribute parallel for reduction(+ : through, back, path)
    for (int i = 0; i < n; i++) {
        uint64_t seed = mix(i + 12345);
        double x = 0, mu = 1;
        while (1) {
            double d = -log(uniform(&seed)) / s.sigma_t;
            x += mu * d;
            path += d;
            if (x > s.thickness) {
                through += 1;
                break;
            }
            if (x < 0) {
                back += 1;
                break;
            }
            if (uniform(&seed) < s.absorb)
                break;
            mu = 2 * uniform(&seed) - 1;
        }
    }
    tally[0] = through, tally[1] = back, tally[2] = path;
}

int main(void)
{
    Slab s = {opaque(5), opaque(2), 0.05};
    double best = 0, tally[3];
    BEST_OF(10, best, transport(opaque(100000), s, tally));
    RESULT(best, tally, 3);
}
