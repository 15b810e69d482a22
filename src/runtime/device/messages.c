#include "device/messages.h"

#include "device/device.h"

void ferry_warn(const ferry_site *site, const ferry_device *device)
{
    ferry_print_warning(site, device ? device->label : NULL);
}

void ferry_stop(const ferry_site *site, const ferry_device *device)
{
    ferry_exit_with_error(site, device ? device->label : NULL);
}
