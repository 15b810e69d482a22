#include "device.h"

#include <openacc.h>
#include <string.h>

bool on_device(void)
{
    return acc_get_device_type() != acc_device_host;
}

void hand_to_device(void *data, long elements)
{
    if (!on_device() || !elements)
        return;
    acc_copyin(data, (size_t)elements * sizeof(long));
    memset(data, 0x55, (size_t)elements * sizeof(long));
}

void take_from_device(void *data, long elements)
{
    if (on_device() && elements)
        acc_copyout(data, (size_t)elements * sizeof(long));
}
