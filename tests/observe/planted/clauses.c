// Clauses that the checker stops at. The argument picks one.
#include <stdlib.h>

enum { N = 600 };

int main(int argc, char **argv)
{
    static int table[N];
    int n = N * argc / 2, *a = calloc(N, sizeof *a);
    switch (*argv[1]) {
    case 'h':
#pragma acc parallel loop copy(a[0 : n * n]) // stops h: 'a[0 : n * n]' leaves the host's allocation
        for (int i = 0; i < n; i++)
            a[i] = i;
        break;
    case 's':
#pragma acc enter data copyin(table[1 : n]) // stops s: it has elements 1 to 600, and that has 0 to 599
        break;
    default:
#pragma omp parallel num_threads(1)
    {
#pragma omp target nowait map(a[ : n]) // stops f: 'a[ : n]' is memory that the host has freed
        a[0] = table[0];
        free(a);
    }
        return 0;
    }
    free(a);
}
