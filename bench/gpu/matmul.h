/* matmul.h: the product of two square matrices of SIZE floats a side, a multiple of 128. */
#include "harness.h"

static struct problem {
    int n;
    float *a, *b, *c;
} posed;

static struct problem *pose(int n, int shape)
{
    size_t count = (size_t)n * n;
    require(n % 128 == 0 && !shape, "SIZE must be a multiple of 128, and there is no SHAPE");
    posed = (struct problem){n, random_array(count, 0, 1), random_array(count, 0, 1), NEW_ARRAY(float, count)};
    return &posed;
}

static double verify(const struct problem *p)
{
    int n = p->n;
    for (int at = 0; at < n * n; at += n / 2 + 1) {
        double sum = 0;
        for (int k = 0; k < n; k++)
            sum += (double)p->a[at / n * n + k] * p->b[k * n + at % n];
        expect("an element", p->c[at], sum, 1e-4);
    }
    return 0;
}
