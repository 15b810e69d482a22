/* batches.c: the entry points around host code that cannot tell when its regions end. */
#include "base/entry.h"
#include "device/batch.h"
#include "device/messages.h"

FERRY_API int ferry_begin_batch(void)
{
    ferry_batch_open();
    return 0;
}

FERRY_API void ferry_end_batch(const int *batch)
{
    (void)batch;
    struct ferry_device *device = NULL;
    const ferry_site *site = NULL;
    if (ferry_batch_close(&device, &site) != FERRY_OK)
        ferry_stop(site, device);
}
