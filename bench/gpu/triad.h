/* triad.h: a = b + 3 c, on SIZE doubles, an even number. */
#include "harness.h"

static struct problem {
    int n;
    double *a, *b, *c;
} posed;

static struct problem *pose(int n, int shape)
{
    require(n % 2 == 0 && !shape, "SIZE must be even, and there is no SHAPE");
    posed = (struct problem){n, NEW_ARRAY(double, n), NEW_ARRAY(double, n), NEW_ARRAY(double, n)};
    for (int i = 0; i < n; i++)
        posed.b[i] = i % 16, posed.c[i] = i % 7;
    return &posed;
}

static double verify(const struct problem *p)
{
    for (int i = 0; i < p->n; i++)
        expect("an element", p->a[i], i % 16 + 3 * (i % 7), 0);
    return 24.0 * p->n;
}
