// A dense matrix product, one element of the result to an iteration.
// bound: compute
#include "../bench.h"

KERNEL void multiply(int n, const float *a, const float *b, float *c)
{
#pragma acc parallel loop collapse(2) present(a[:n * n], b[:n * n], c[:n * n])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

int main(void)
{
    int n = 400;
    float *a = random_floats(n * n, -1, 1), *b = random_floats(n * n, -1, 1), *c = allocate(n * n, sizeof *c);
    struct timer timer = {0};

#pragma acc data copyin(a[:n * n], b[:n * n]) copyout(c[:n * n])
    while (timer_again(&timer))
        multiply(n, a, b, c);

    for (int at = 0; at < n * n; at += 37) {
        double sum = 0;
        for (int k = 0; k < n; k++)
            sum += (double)a[at / n * n + k] * b[k * n + at % n];
        expect("an element of the product", c[at], sum, 1e-4);
    }
    report("matmul", timer.best, 0);
    free(a), free(b), free(c);
}
