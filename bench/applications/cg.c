// Conjugate gradients on a small 27-point CSR matrix (HPCCG style): six short regions in each iteration.
#include "timing.h"

typedef struct {
    int n, nnz, *rowptr, *col;
    double *val;
} Csr;

static void spmv(const Csr *A, const double *x, double *y)
{
    const int n = A->n, *rowptr = A->rowptr, *col = A->col;
    const double *val = A->val;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int k = rowptr[i]; k < rowptr[i + 1]; k++)
            sum += val[k] * x[col[k]];
        y[i] = sum;
    }
}

static double dot(int n, const double *x, const double *y)
{
    double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

static void waxpby(int n, double alpha, const double *x, double beta, const double *y, double *w)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
        w[i] = alpha * x[i] + beta * y[i];
}

static void solve(const Csr *A, const double *b, double *x, double *r, double *p, double *q, int iters)
{
    int n = A->n;
    waxpby(n, 0, b, 0, b, x), waxpby(n, 1, b, 0, b, r), waxpby(n, 1, b, 0, b, p);
    double rr = dot(n, r, r);
    for (int it = 0; it < iters; it++) {
        spmv(A, p, q);
        double alpha = rr / dot(n, p, q), old = rr;
        waxpby(n, 1, x, alpha, p, x);
        waxpby(n, 1, r, -alpha, q, r);
        rr = dot(n, r, r);
        waxpby(n, 1, r, rr / old, p, p);
    }
}

int main(void)
{
    int s = opaque(20), n = s * s * s, nnz = 0, *rowptr = allocate(n + 1, sizeof *rowptr),
        *col = allocate(27 * n, sizeof *col);
    double *val = allocate(27 * n, sizeof *val), *b = allocate(n, sizeof *b), *x = allocate(n, sizeof *x),
           *r = allocate(n, sizeof *r), *p = allocate(n, sizeof *p), *q = allocate(n, sizeof *q), best = 0;
    for (int i = 0; i < n; i++) {
        rowptr[i] = nnz, b[i] = noise(i);
        for (int d = 0; d < 27; d++) {
            int X = i % s + d % 3 - 1, Y = i / s % s + d / 3 % 3 - 1, Z = i / s / s + d / 9 - 1;
            if (X >= 0 && Y >= 0 && Z >= 0 && X < s && Y < s && Z < s)
                col[nnz] = (Z * s + Y) * s + X, val[nnz++] = d == 13 ? 26.5 : -1;
        }
    }
    rowptr[n] = nnz;
    Csr A = {n, nnz, rowptr, col, val};
#pragma omp target data map(to : rowptr[:n + 1], col[:nnz], val[:nnz], b[:n])
#pragma omp target data map(alloc : r[:n], p[:n], q[:n]) map(from : x[:n])
    BEST_OF(20, best, solve(&A, b, x, r, p, q, 40));
    RESULT(best, x, n);
    free(rowptr), free(col), free(val), free(b), free(x), free(r), free(p), free(q);
}
