// Each device has its own memory and globals, and `if` keeps a region on the host.
// devices: sim,sim
#include "../support/check.h"
#include <ferry.h>
#include <openacc.h>

static int counter = 10;
#pragma acc declare copyin(counter)

static int runs_on_host(int offload)
{
    int on_host = -1;
#pragma acc serial if (offload) copyout(on_host)
    on_host = acc_on_device(acc_device_host);
    return on_host;
}

int main(void)
{
    acc_device_t type = acc_get_device_type();
    CHECK(type != acc_device_host && acc_get_num_devices(type) == 2);
    for (int device = 0; device < 2; device++) {
        acc_set_device_num(device, type);
#pragma acc serial
        counter += device + 1;
    }
    ferry_accept_stale(&counter, sizeof counter);
    CHECK(counter == 10);
    for (int device = 0; device < 2; device++) {
#pragma acc set device_num(device)
#pragma acc update self(counter)
        CHECK(acc_get_device_num(type) == device && counter == 11 + device);
    }
    CHECK(runs_on_host(0) && !runs_on_host(1));
}
