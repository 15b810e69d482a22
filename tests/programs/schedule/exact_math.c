/* Under -Kieee, a region calls the same math library as the host. */
// devices: host
// flags: -O2 --force-vectors -Kieee
#include "../support/check.h"

#include <math.h>

enum { N = 1003 };

int main(void)
{
    static double x[N], y[N];
    for (int i = 0; i < N; i++)
        x[i] = i / 97.0;
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        y[i] = exp(sin(x[i]));
    CHECK_EACH(i, N, y[i] == exp(sin(x[i])));
}
