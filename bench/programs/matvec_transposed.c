// A transposed matrix times a vector: each iteration walks down a column, which coalesces on a GPU.
// bound: compute
#include "../bench.h"

KERNEL void multiply(int rows, int columns, const float *a, const float *x, float *y)
{
#pragma acc parallel loop present(a[:rows * columns], x[:rows], y[:columns])
    for (int j = 0; j < columns; j++) {
        float sum = 0;
        for (int i = 0; i < rows; i++)
            sum += a[i * columns + j] * x[i];
        y[j] = sum;
    }
}

int main(void)
{
    int rows = 1500, columns = 2000;
    float *a = random_floats(rows * columns, -1, 1), *x = random_floats(rows, -1, 1), *y = allocate(columns, sizeof *y);
    struct timer timer = {0};

#pragma acc data copyin(a[:rows * columns], x[:rows]) copyout(y[:columns])
    while (timer_again(&timer))
        multiply(rows, columns, a, x, y);

    for (int j = 0; j < columns; j++) {
        double sum = 0;
        for (int i = 0; i < rows; i++)
            sum += (double)a[i * columns + j] * x[i];
        expect("an element of the product", y[j], sum, 1e-3);
    }
    report("matvec_transposed", timer.best, 0);
    free(a), free(x), free(y);
}
