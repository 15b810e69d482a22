// The lower triangle of C = alpha A A' + beta C (PolyBench syrk), on arrays of row pointers.
#include "timing.h"

#ifndef ROWS
#define ROWS 500
#define COLUMNS 400
#endif

static double **matrix(int rows, int cols)
{
    double **m = allocate(rows, sizeof *m);
    for (int i = 0; i < rows; i++)
        m[i] = allocate(cols, sizeof **m);
    return m;
}

static void syrk(int n, int m, double alpha, double beta, double **C, double **A)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) {
            C[i][j] *= beta;
            for (int k = 0; k < m; k++)
                C[i][j] += alpha * A[i][k] * A[j][k];
        }
}

int main(void)
{
    int n = opaque(ROWS), m = opaque(COLUMNS);
    double **C = matrix(n, n), **A = matrix(n, m), *out = allocate(n * n, sizeof *out), best = 0;
    for (int i = 0; i < n; i++)
        for (int k = 0; k < m; k++)
            A[i][k] = noise(i * m + k);
#pragma omp target enter data map(to : A[:n], C[:n])
    for (int i = 0; i < n; i++) {
#pragma omp target enter data map(to : A[i][:m], C[i][:n])
    }
    BEST_OF(6, best, syrk(n, m, 1.5, 0.5, C, A));
    for (int i = 0; i < n; i++) {
#pragma omp target exit data map(from : C[i][:n])
        for (int j = 0; j < n; j++)
            out[i * n + j] = C[i][j];
    }
    RESULT(best, out, n * n);
    for (int i = 0; i < n; i++)
        free(C[i]), free(A[i]);
    free(out), free(C), free(A);
}
