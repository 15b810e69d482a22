// Device pointers: acc_malloc, deviceptr, host_data, and the routines that map and copy.
// devices: sim opencl cuda
#include "../support/check.h"
#include <openacc.h>

enum { N = 256, BYTES = N * sizeof(int) };

static void twice(int *device)
{
#pragma acc parallel loop deviceptr(device)
    for (int i = 0; i < N; i++)
        device[i] *= 2;
}

int main(void)
{
    int *a = counting(N), *device = acc_malloc(BYTES);
    acc_memcpy_to_device(device, a, BYTES);
    twice(device);
    acc_map_data(a, device, BYTES);
    CHECK(acc_deviceptr(a + 3) == device + 3 && acc_hostptr(device + 3) == a + 3 && a[3] == 3);
    acc_update_self(a, BYTES);
    acc_unmap_data(a);
    acc_free(device);
    CHECK_EACH(i, N, a[i] == 2 * i);

    device = acc_copyin(a, BYTES);
#pragma acc host_data use_device(a)
    {
        CHECK(a == device);
        twice(a);
    }
    acc_copyout(a, BYTES);
    CHECK(!acc_is_present(a, BYTES));
    CHECK_EACH(i, N, a[i] == 4 * i);
    free(a);
}
