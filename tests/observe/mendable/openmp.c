#include "mendable.h"

static void updates_are_missing(int *a, int *b)
{
#pragma omp target data map(to : a [0:N], b [0:N])
    {
        b[5] = 0;
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++)
            a[i] += b[i];                    // mend
        failures += a[5] != 5 || a[6] != 12; // mend
    }
}

static void clause_copies_too_little(int *a)
{
#pragma omp target teams distribute parallel for map(from : a [0:N])
    for (int i = 0; i < N; i++)
        a[i]++; // mend
    failures += a[1] != 2;
}

struct view {
    int *values;
};

static void pointer_is_not_attached(struct view *view, int *a)
{
    view->values = a;
#pragma omp target data map(to : view [0:1])
#pragma omp target data map(tofrom : a [0:N])
    {
#pragma omp target
        view->values[3] = 9; // mend
    }
    failures += a[3] != 9;
}

static void variables_are_shared(int *a)
{
    int sum = 0, half;
#pragma omp target teams distribute parallel for map(tofrom : sum)
    for (int i = 0; i < N; i++)
        sum += i + 1; // mend
#pragma omp target teams distribute parallel for map(tofrom : a [0:N])
    for (int i = 0; i < N; i++) {
        half = i / 2; // mend
        a[i] = half;
    }
    failures += sum != 5050 || a[9] != 4;
}

static void host_does_not_wait(int *a)
{
#pragma omp target map(tofrom : a [0:N]) nowait
    a[2] = 1;
    failures += a[2] != 1; // mend
#pragma omp taskwait
#pragma omp target enter data map(to : a [0:N])
    free(a); // mend
}

int main(void)
{
    updates_are_missing(ramp(), ramp());
    clause_copies_too_little(ramp());
    pointer_is_not_attached(&(struct view){0}, ramp());
    variables_are_shared(ramp());
    host_does_not_wait(ramp());
    return failures;
}
