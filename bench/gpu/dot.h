/* dot.h: the dot product of SIZE doubles, an even number, which the host gets at each step. */
#include "harness.h"

static struct problem {
    int n;
    double *a, *b, sum;
} posed;

static struct problem *pose(int n, int shape)
{
    require(n % 2 == 0 && !shape, "SIZE must be even, and there is no SHAPE");
    posed = (struct problem){n, NEW_ARRAY(double, n), NEW_ARRAY(double, n), 0};
    for (int i = 0; i < n; i++)
        posed.a[i] = i % 16, posed.b[i] = i % 7;
    return &posed;
}

static double verify(const struct problem *p)
{
    double sum = 0;
    for (int i = 0; i < p->n; i++)
        sum += p->a[i] * p->b[i];
    expect("the sum", p->sum, sum, 0);
    return 16.0 * p->n;
}
