// Complex arithmetic and a complex reduction.
#include "../support/check.h"
#include <complex.h>

enum { N = 64 };

int main(void)
{
    double complex z[N], sum = 1;
    for (int i = 0; i < N; i++)
        z[i] = i + 2 * I;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < N; i++) {
        z[i] = z[i] * conj(z[i]) / (2 * I) + cimag(z[i]);
        sum += z[i];
    }
    CHECK_EACH(i, N, cabs(z[i] - (2 - 0.5 * (i * i + 4) * I)) < 1e-9);
    for (int i = 0; i < N; i++)
        sum -= z[i];
    CHECK(cabs(sum - 1) < 1e-9);
}
