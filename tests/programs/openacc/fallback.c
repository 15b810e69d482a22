// A region that a GPU cannot run warns, and still works on the device's copy of the data.
// fallback: opencl cuda
#include "../support/check.h"

enum { N = 32 };

int main(void)
{
    int *a = counting(N);
#pragma acc data copy(a[:N])
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a[i] += 100;
#pragma acc parallel loop
        for (int i = 0; i < N; i++) {
            long double wide = 0x1p62L + a[i];
            a[i] = 2 * (int)(wide - 0x1p62L);
        }
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a[i] += 1;
    }
    CHECK_EACH(i, N, a[i] == 2 * i + 201);
    free(a);
}
