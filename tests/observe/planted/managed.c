// Shared memory needs no copies, but iterations can still conflict in it, and the host must still wait.
#include <stdlib.h>

enum { N = 100 };

int main(void)
{
    int *bins = calloc(4, sizeof *bins), *a = calloc(N, sizeof *a);
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        bins[i % 4]++; // error: the device reads bins[0], and so conflicts with another iteration
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
        int *own = malloc(2 * sizeof *own);
        own[0] = own[1] = i;
        a[i] = own[i % 2];
        free(own);
    }
#pragma acc parallel loop async
    for (int i = 0; i < N; i++)
        a[i] = i;
    bins[0] = a[5]; // error: the host reads a[5], which an unfinished kernel owns
#pragma acc wait
    bins[1] = a[5];
    free(a);
    free(bins);
}
