// Two kernels, each with its arithmetic in place and in a small function.
#include "../bench.h"

enum { SIDE = 2048, SITES = 4096 };

typedef struct {
    double x[SITES], y[SITES], z[SITES];
} field;

static inline int at(int i, int j, int n)
{
    return i * n + j;
}

KERNEL void collapsed_pasted(int n, float *restrict a, const float *restrict b)
{
#pragma acc parallel loop collapse(2) copy(a [0:n * n]) copyin(b [0:n * n])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            a[i * n + j] = b[j * n + i];
}

KERNEL void collapsed_called(int n, float *restrict a, const float *restrict b)
{
#pragma acc parallel loop collapse(2) copy(a [0:n * n]) copyin(b [0:n * n])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            a[at(i, j, n)] = b[at(j, i, n)];
}

#pragma acc routine seq
static inline double site_product(const field *a, const field *b, int i)
{
    return a->x[i] * b->x[i] + a->y[i] * b->y[i] + a->z[i] * b->z[i];
}

KERNEL double reduction_pasted(const field *a, const field *b)
{
    double total = 0;
#pragma acc kernels copyin(a [0:1], b [0:1])
#pragma acc loop reduction(+ : total)
    for (int i = 0; i < SITES; i++)
        total += a->x[i] * b->x[i] + a->y[i] * b->y[i] + a->z[i] * b->z[i];
    return total;
}

KERNEL double reduction_called(const field *a, const field *b)
{
    double total = 0;
#pragma acc kernels copyin(a [0:1], b [0:1])
#pragma acc loop reduction(+ : total)
    for (int i = 0; i < SITES; i++)
        total += site_product(a, b, i);
    return total;
}

static void time_transpose(const char *name, void (*transpose)(int n, float *a, const float *b))
{
    float *a = allocate((size_t)SIDE * SIDE, sizeof *a), *b = random_floats((size_t)SIDE * SIDE, 1, 2);
    struct timer timer = {0};
    while (timer_again(&timer))
        transpose(SIDE, a, b);
    for (int i = 0; i < SIDE; i++)
        expect(name, a[at(i, 7, SIDE)], b[at(7, i, SIDE)], 0);
    report(name, timer.best, 0);
    free(a), free(b);
}

static void time_reduction(const char *name, double (*product)(const field *a, const field *b))
{
    static field a, b;
    for (int i = 0; i < SITES; i++) {
        a.x[i] = a.y[i] = a.z[i] = i % 2;
        b.x[i] = b.y[i] = b.z[i] = 2;
    }
    struct timer timer = {0};
    while (timer_again(&timer))
        expect(name, product(&a, &b), 3 * SITES, 0);
    report(name, timer.best, 0);
}

int main(void)
{
    time_transpose("collapsed_pasted", collapsed_pasted);
    time_transpose("collapsed_called", collapsed_called);
    time_reduction("reduction_pasted", reduction_pasted);
    time_reduction("reduction_called", reduction_called);
}
