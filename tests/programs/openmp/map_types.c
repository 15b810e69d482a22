// Map types, `always`, reference counts and the implicit rules.
// devices: sim opencl cuda
#include "../support/check.h"
#include <ferry.h>
#include <omp.h>

enum { N = 50 };

static void counts(void)
{
    int *a = counting(N), device = omp_get_default_device();
#pragma omp target enter data map(to : a[:N])
#pragma omp target enter data map(alloc : a[:N])
    a[0] = a[1] = 100;
    ferry_accept_stale(&a[0], sizeof *a);
#pragma omp target map(always, to : a [1:1])
    a[2] = a[0] + a[1];
#pragma omp target exit data map(from : a[:N])
    ferry_accept_stale(&a[2], sizeof *a);
    CHECK(a[2] == 2);
#pragma omp target update from(a [2:1])
    CHECK(a[0] == 100 && a[2] == 100);
#pragma omp target enter data map(to : a[:N])
#pragma omp target exit data map(delete : a[:N])
    CHECK(!omp_target_is_present(a, device));
    free(a);
}

static void implicit(void)
{
    int array[N] = {0}, scalar = 1;
    struct {
        int x, y;
    } point = {1, 2};
#pragma omp target
    array[3] = point.y = ++scalar + point.y;
    CHECK(array[3] == 4 && point.y == 4 && scalar == 1);
#pragma omp target defaultmap(tofrom : scalar) map(to : array)
    scalar = array[3]++;
    ferry_accept_stale(array, sizeof array);
    CHECK(scalar == 4 && array[3] == 4);
}

int main(void)
{
    counts();
    implicit();
}
