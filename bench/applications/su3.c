// Lattice QCD (MILC su3_bench): each site's four SU(3) links times four matrices, in double complex.
#include "timing.h"
#include <complex.h>

typedef struct {
    double complex e[3][3];
} su3_matrix;
typedef struct {
    su3_matrix link[4];
    int x, y, z, t, index;
    char parity;
} site;

#pragma omp declare target
static void mult_su3_nn(const su3_matrix *a, const su3_matrix *b, su3_matrix *c)
{
    for (int k = 0; k < 3; k++)
        for (int l = 0; l < 3; l++) {
            double complex cc = 0;
            for (int m = 0; m < 3; m++)
                cc += a->e[k][m] * b->e[m][l];
            c->e[k][l] = cc;
        }
}
#pragma omp end declare target

static void multiply(int n, const site *a, const su3_matrix *b, site *c)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
        for (int j = 0; j < 4; j++)
            mult_su3_nn(&a[i].link[j], &b[j], &c[i].link[j]);
}

int main(void)
{
    int n = opaque(8 * 8 * 8 * 16);
    site *a = allocate(n, sizeof *a), *c = allocate(n, sizeof *c);
    su3_matrix *b = allocate(4, sizeof *b);
    for (int i = 0; i < n * 36; i++)
        a[i / 36].link[i / 9 % 4].e[i / 3 % 3][i % 3] = noise(i) + I * noise(3 * i);
    for (int i = 0; i < 36; i++)
        b[i / 9].e[i / 3 % 3][i % 3] = noise(i + 4) - I * noise(5 * i);
    double best = 0;
#pragma omp target data map(to : a[:n], b[:4]) map(tofrom : c[:n])
    BEST_OF(100, best, multiply(n, a, b, c));
    double *out = allocate(n * 36, sizeof *out);
    for (int i = 0; i < n * 36; i++)
        out[i] = cabs(c[i / 36].link[i / 9 % 4].e[i / 3 % 3][i % 3]);
    RESULT(best, out, n * 36);
    free(a), free(c), free(b), free(out);
}
