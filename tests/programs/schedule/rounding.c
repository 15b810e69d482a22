// Every thread that runs a region on a CPU rounds as the thread that met it does, and then goes back to its own mode.
// devices: host sim,sim
// flags: -frounding-math
#include "../support/check.h"

#include <fenv.h>

enum { N = 200000 };
static double in[N], out[N];

static void check_all(void)
{
    volatile double one = 1, three = 3;
    CHECK_EACH(i, N, out[i] == one / three);
    for (int i = 0; i < N; i++)
        out[i] = 0;
}

static void divide_in_every_way(void)
{
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        out[i] = in[i] / 3;
    check_all();
#pragma acc parallel loop async
    for (int i = 0; i < N; i++)
        out[i] = in[i] / 3;
#pragma acc wait
    check_all();
#pragma ferry spread chunk(5000)
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        out[i] = in[i] / 3;
    check_all();
#pragma omp target parallel num_threads(3)
    {
#pragma omp for
        for (int i = 0; i < N; i++)
            out[i] = in[i] / 3;
    }
    check_all();
}

int main(void)
{
    for (int i = 0; i < N; i++)
        in[i] = 1;
    divide_in_every_way();
    fesetround(FE_UPWARD);
    divide_in_every_way();
    fesetround(FE_TONEAREST);
#pragma omp parallel num_threads(2)
    CHECK(fegetround() == FE_TONEAREST);
    divide_in_every_way();
}
