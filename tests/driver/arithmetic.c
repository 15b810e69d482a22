/* Host code beside a region sets errno and raises exceptions as under cc, and FP_CONTRACT reaches the region. */
#include "../programs/support/check.h"

#include <errno.h>
#include <fenv.h>
#include <math.h>

enum { N = 100 };
static double x[N], y[N], out[N];
static int error_of_exp(double value);

/* Its kernel comes before any host code that calls these functions. */
static void cross_products(void)
{
#pragma STDC FP_CONTRACT OFF
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        out[i] = (x[i] * y[N - 1 - i] - y[i] * x[N - 1 - i]) * exp(sqrt(x[i]));
}

static __attribute__((noinline)) int error_of_exp(double value)
{
    errno = 0;
    volatile double result = exp(value);
    (void)result;
    return errno;
}

static __attribute__((noinline)) int error_of_sqrt(double value)
{
    errno = 0;
    volatile double result = sqrt(value);
    (void)result;
    return errno;
}

static __attribute__((noinline)) void invert(double *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = values[i] != 0 ? 1 / values[i] : 0;
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < N; i++)
        x[i] = y[i] = 0.1 * (i + 1);
    cross_products();
    CHECK_EACH(i, N, out[i] == 0);
    CHECK(error_of_exp(1e5 * argc) == ERANGE && error_of_sqrt(-argc) == EDOM);
    feclearexcept(FE_ALL_EXCEPT);
    invert(out, N * argc);
#ifndef __clang__ /* which by default does not count on traps */
    CHECK(!fetestexcept(FE_DIVBYZERO));
#endif
}
