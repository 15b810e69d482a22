// Deferred target regions are ordered with host tasks by `depend`.
#include "../support/check.h"

enum { N = 4000 };

int main(void)
{
    static int a[N], b[N];
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : a)
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma omp target enter data map(to : a) nowait depend(inout : a)
#pragma omp target teams distribute parallel for map(from : b) nowait depend(in : a) depend(out : b)
        for (int i = 0; i < N; i++)
            b[i] = 3 * a[i];
#pragma omp target exit data map(release : a) nowait depend(inout : a)
#pragma omp task depend(inout : b)
        for (int i = 0; i < N; i++)
            b[i] += 1;
#pragma omp taskwait
    }
    CHECK_EACH(i, N, b[i] == 3 * i + 1);
}
