// The problem of applications/dgemm.c, solved by OpenBLAS.
#include "../applications/timing.h"
#include <cblas.h>

#ifndef SIZE
#define SIZE 1024
#endif
#ifndef REAL
#define REAL double
#endif
#define GEMM _Generic((REAL)0, float : cblas_sgemm, double : cblas_dgemm)

int main(void)
{
    int n = SIZE;
    REAL *a = allocate(n * n, sizeof *a), *b = allocate(n * n, sizeof *b), *c = allocate(n * n, sizeof *c);
    for (int i = 0; i < n * n; i++)
        a[i] = noise(i), b[i] = noise(3 * (size_t)i);
    double best = 0, start = now();
    BEST_OF(now() - start < 0.3 ? 8 : 1, best,
            GEMM(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1.5, a, n, b, n, 0, c, n));
    RESULT(best, c, n * n);
    free(a), free(b), free(c);
}
