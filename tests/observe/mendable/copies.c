// Four loops that copy their data in every step. A data region would keep only the first right.
#include <stdlib.h>
#include <string.h>

enum { N = 1000, STEPS = 20 };

static int alone(int *a, const int *b)
{
    int steps = 0;
    for (int step = 0; step < STEPS; step++) {
#pragma acc parallel loop copy(a [0:N]) copyin(b [0:N])
        for (int i = 0; i < N; i++)
            a[i] += b[i] + 1;
        steps += abs(1);
    }
    return a[5] != steps;
}

static int host_copies(int *a, int *b)
{
    for (int step = 0; step < STEPS; step++) {
#pragma acc parallel loop copyin(a [0:N]) copyout(b [0:N])
        for (int i = 0; i < N; i++)
            b[i] = a[i] + 1;
        memcpy(a, b, N * sizeof *a);
    }
    return a[5] != 2 * STEPS;
}

static int host_swaps(int *a, int *b)
{
    for (int step = 0; step < STEPS; step++) {
#pragma acc parallel loop copyin(a [0:N]) copyout(b [0:N])
        for (int i = 0; i < N; i++)
            b[i] = a[i] + 1;
        int *old = a;
        a = b;
        b = old;
    }
    return a[5] != 3 * STEPS;
}

static int section_moves(int *a)
{
    for (int step = 0; step < STEPS; step++) {
#pragma acc parallel loop copy(a [step:N / 2])
        for (int i = step; i < step + N / 2; i++)
            a[i]++;
    }
    return a[100] != 4 * STEPS;
}

int main(void)
{
    static int a[N], b[N];
    return alone(a, b) || host_copies(a, b) || host_swaps(a, b) || section_moves(a);
}
