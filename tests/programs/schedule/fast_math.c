// Under fast math, the vector forms of the library's functions stay close to the scalar ones.
// flags: -ffast-math
// devices: host sim
#include "../support/check.h"

#include <math.h>

enum { N = 70 };

static __attribute__((noinline)) double expected(double x)
{
    return exp(x) + log(x) + sin(x) + cos(x) + pow(x, x);
}

int main(void)
{
    double wide[N];
    float narrow[N];
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
        double x = 1 + i / 64.0;
        wide[i] = exp(x) + log(x) + sin(x) + cos(x) + pow(x, x);
    }
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
        float x = 1 + i / 64.0F;
        narrow[i] = expf(x) + logf(x) + sinf(x) + cosf(x) + powf(x, x);
    }
    CHECK_EACH(i, N, fabs(wide[i] - expected(1 + i / 64.0)) < 1e-13 && fabs(narrow[i] - wide[i]) < 1e-5);
}
