// C = alpha A B + beta C in double, with sizes and leading dimensions known only at run time.
#include "timing.h"

#ifndef SIZE
#define SIZE 1024
#endif
#ifndef REAL
#define REAL double
#endif

static void gemm(int m, int n, int k, REAL alpha, const REAL *a, int lda, const REAL *b, int ldb, REAL beta, REAL *c,
                 int ldc)
{
#pragma omp target teams distribute parallel for collapse(2)
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            REAL sum = 0;
            for (int l = 0; l < k; l++)
                sum += a[i * lda + l] * b[l * ldb + j];
            c[i * ldc + j] = alpha * sum + beta * c[i * ldc + j];
        }
}

int main(void)
{
    int m = opaque(SIZE), n = opaque(SIZE), k = opaque(SIZE);
    REAL *a = allocate(m * k, sizeof *a), *b = allocate(k * n, sizeof *b), *c = allocate(m * n, sizeof *c);
    for (int i = 0; i < m * k; i++)
        a[i] = noise(i), b[i] = noise(3 * (size_t)i);
    double best = 0, start = now();
    // beta is 0, so repeats change nothing: a slow build stops after one.
#pragma omp target data map(to : a[:m * k], b[:k * n]) map(tofrom : c[:m * n])
    BEST_OF(now() - start < 0.3 ? 8 : 1, best, gemm(m, n, k, 1.5, a, opaque(k), b, opaque(n), opaque(0), c, opaque(n)));
    RESULT(best, c, m * n);
    free(a), free(b), free(c);
}
