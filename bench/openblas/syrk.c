// The problem of applications/syrk.c, solved by OpenBLAS, which needs the rows in one block.
#include "../applications/timing.h"
#include <cblas.h>

#ifndef ROWS
#define ROWS 500
#define COLUMNS 400
#endif

int main(void)
{
    int n = ROWS, m = COLUMNS;
    double *a = allocate(n * m, sizeof *a), *c = allocate(n * n, sizeof *c), best = 0;
    for (int i = 0; i < n * m; i++)
        a[i] = noise(i);
    BEST_OF(6, best, cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, m, 1.5, a, m, 0.5, c, n));
    RESULT(best, c, n * n);
    free(a), free(c);
}
