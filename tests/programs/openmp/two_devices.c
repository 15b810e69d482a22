// The device and if clauses choose where a region runs, and each device keeps its own data.
// devices: sim,sim
#include "../support/check.h"
#include <ferry.h>
#include <omp.h>

static int runs_on_host(int device, int offload)
{
    int on_host = -1;
#pragma omp target device(device) if (target : offload) map(from : on_host)
    on_host = omp_is_initial_device();
    return on_host;
}

int main(void)
{
    int value = 10;
    CHECK(omp_get_num_devices() == 2 && omp_get_initial_device() == 2);
    for (int device = 0; device < 2; device++) {
#pragma omp target enter data map(to : value) device(device)
#pragma omp target map(tofrom : value) device(device)
        value += device + 1;
        ferry_accept_stale(&value, sizeof value);
    }
    for (int device = 0; device < 2; device++) {
        omp_set_default_device(device);
#pragma omp target exit data map(from : value)
        CHECK(value == 11 + device);
    }
    CHECK(!runs_on_host(1, 1) && runs_on_host(1, 0) && runs_on_host(omp_get_initial_device(), 1));
}
