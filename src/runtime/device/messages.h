/* messages.h: how an entry point reports the calling thread's last failure. `site` and `device` may be null. */
#ifndef FERRY_MESSAGES_H
#define FERRY_MESSAGES_H

#include "base/entry.h"

void ferry_warn(const ferry_site *site, const struct ferry_device *device);
_Noreturn void ferry_stop(const ferry_site *site, const struct ferry_device *device);

static inline void ferry_check(const ferry_site *site, const struct ferry_device *device, ferry_status status)
{
    if (status != FERRY_OK)
        ferry_stop(site, device);
}

#endif
