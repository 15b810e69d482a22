/* jacobi.h: a five-point sweep of a square of SIZE doubles a side. The host gets the largest change at each step. */
#include "harness.h"

static struct problem {
    int n;
    double *old, *next, change;
} posed;

static struct problem *pose(int n, int shape)
{
    require(n > 2 && !shape, "SIZE must be above 2, and there is no SHAPE");
    posed = (struct problem){n, NEW_ARRAY(double, (size_t)n *n), NEW_ARRAY(double, (size_t)n *n), 0};
    for (int at = 0; at < n * n; at++)
        posed.old[at] = random_below(1 << 30);
    return &posed;
}

static double verify(const struct problem *p)
{
    int n = p->n;
    double change = 0;
    for (int i = 1; i < n - 1; i++)
        for (int at = i * n + 1; at < (i + 1) * n - 1; at++) {
            double mean = 0.25 * (p->old[at - n] + p->old[at + n] + p->old[at - 1] + p->old[at + 1]);
            expect("a point", p->next[at], mean, 0);
            change = fmax(change, fabs(mean - p->old[at]));
        }
    expect("the largest change", p->change, change, 0);
    return 16.0 * n * n;
}
