// A sparse matrix in compressed rows, with 8 to 24 entries a row near the diagonal, times a vector.
// bound: memory
#include "../bench.h"

KERNEL void multiply(int n, const int *start, const int *column, const double *value, const double *x, double *y)
{
#pragma acc parallel loop default(present)
    for (int row = 0; row < n; row++) {
        double sum = 0;
        for (int k = start[row]; k < start[row + 1]; k++)
            sum += value[k] * x[column[k]];
        y[row] = sum;
    }
}

int main(void)
{
    int n = 1 << 20, *start = allocate(n + 1, sizeof *start);
    for (int row = 0; row < n; row++)
        start[row + 1] = start[row] + 8 + random_below(17);
    int entries = start[n], *column = allocate(entries, sizeof *column);
    double *value = allocate(entries, sizeof *value), *x = allocate(n, sizeof *x), *y = allocate(n, sizeof *y);
    struct timer timer = {0};
    for (int row = 0; row < n; row++) {
        x[row] = row % 11;
        for (int k = start[row]; k < start[row + 1]; k++) {
            column[k] = (row + 40 * (k - start[row]) + random_below(40)) & (n - 1);
            value[k] = k % 7 - 3;
        }
    }

#pragma acc data copyin(start[:n + 1], column[:entries], value[:entries], x[:n]) copyout(y[:n])
    while (timer_again(&timer))
        multiply(n, start, column, value, x, y);

    for (int row = 0; row < n; row += 13) {
        double sum = 0;
        for (int k = start[row]; k < start[row + 1]; k++)
            sum += value[k] * x[column[k]];
        expect("a row's product", y[row], sum, 0);
    }
    report("spmv", timer.best, 12.0 * entries + 20.0 * n);
    free(start), free(column), free(value), free(x), free(y);
}
