/* transpose.h: a square matrix of SIZE floats a side, a multiple of 32, into another. */
#include "harness.h"

static struct problem {
    int n;
    float *from, *to;
} posed;

static struct problem *pose(int n, int shape)
{
    require(n % 32 == 0 && !shape, "SIZE must be a multiple of 32, and there is no SHAPE");
    posed = (struct problem){n, random_array((size_t)n * n, 0, 1), NEW_ARRAY(float, (size_t)n *n)};
    return &posed;
}

static double verify(const struct problem *p)
{
    for (int at = 0, n = p->n; at < n * n; at += 7)
        expect("an element", p->to[at], p->from[at % n * n + at / n], 0);
    return 8.0 * p->n * p->n;
}
