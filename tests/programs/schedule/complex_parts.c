// On a CPU, complex arithmetic gives what C gives, also for infinities, NaNs and signed zeros.
// devices: host sim
// flags: -ffp-contract=off
#include "../support/check.h"
#include <complex.h>
#include <math.h>

enum { KINDS = 7, N = KINDS * KINDS * KINDS * KINDS, RESULTS = 8 };

#define BODY                                         \
    {                                                \
        double complex z = a[i] * b[i], sum = 0;     \
        float complex narrow = (float complex)a[i];  \
        out[0][i] = z;                               \
        out[1][i] = conj(a[i]) * -b[i] + a[i] - 2.5; \
        out[2][i] = creal(a[i]) * b[i] + a[i] / 4.0; \
        out[3][i] = cimag(a[i] * b[i]) + creal(z);   \
        for (int k = 0; k < 3; k++)                  \
            sum += k * b[i] + z;                     \
        out[4][i] = sum;                             \
        narrow *= narrow;                            \
        out[5][i] = narrow;                          \
        out[6][i] = i % 2 ? z * z : 1 - z;           \
        out[7][i] = a[i];                            \
        out[7][i] *= out[7][i] * I;                  \
    }

static _Bool is_same(double x, double y)
{
    return (isnan(x) && isnan(y)) || (x == y && !signbit(x) == !signbit(y));
}

int main(void)
{
    static const double kinds[KINDS] = {0, -0.0, 1.5, -3, 1024, INFINITY, NAN};
    static double complex a[N], b[N], got[RESULTS][N], expected[RESULTS][N];
    for (int i = 0; i < N; i++) {
        a[i] = __builtin_complex(kinds[i % KINDS], kinds[i / KINDS % KINDS]);
        b[i] = __builtin_complex(kinds[i / KINDS / KINDS % KINDS], kinds[i / KINDS / KINDS / KINDS]);
    }
    double complex(*out)[N] = expected;
    for (int i = 0; i < N; i++)
        BODY;
    out = got;
#pragma acc parallel loop copyin(a, b) copyout(out[:RESULTS])
    for (int i = 0; i < N; i++)
        BODY;
    for (int r = 0; r < RESULTS; r++)
        CHECK_EACH(
            i, N, is_same(creal(got[r][i]), creal(expected[r][i])) && is_same(cimag(got[r][i]), cimag(expected[r][i])));
}
