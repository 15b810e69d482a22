// The omp_target_* routines and the clauses that pass device pointers.
#include "../support/check.h"
#include <omp.h>

enum { N = 128, BYTES = N * sizeof(int) };

static void negate(int *device)
{
#pragma omp target teams distribute parallel for is_device_ptr(device)
    for (int i = 0; i < N; i++)
        device[i] = -device[i];
}

int main(void)
{
    int device = omp_get_default_device(), host = omp_get_initial_device();
    int *a = counting(N), *buffer = omp_target_alloc(BYTES, device);
    CHECK(buffer && omp_target_memcpy(buffer, a, BYTES, 0, 0, device, host) == 0);
    negate(buffer);
    CHECK(omp_target_memcpy(a, buffer, BYTES / 2, 0, BYTES / 2, host, device) == 0);
    omp_target_free(buffer, device);
    CHECK_EACH(i, N, a[i] == (i < N / 2 ? -(i + N / 2) : i));

#pragma omp target data map(tofrom : a[:N]) use_device_ptr(a)
    negate(a);
    CHECK_EACH(i, N, a[i] == (i < N / 2 ? i + N / 2 : -i));
    free(a);
}
