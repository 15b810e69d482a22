#include "device/batch.h"

#include "device/device.h"

enum { MOST_NAMED = 8 };

/* Only one stream at a time has its wait deferred. */
static _Thread_local struct {
    int depth;
    ferry_stream *deferred;
    const ferry_stream *shows;               /* has work that reaches the host */
    const ferry_site *launched;              /* by the current region */
    const ferry_site *unchecked[MOST_NAMED]; /* the regions since the last wait */
    int count;                               /* may exceed the room */
} batch;

void ferry_batch_open(void)
{
    batch.depth++;
}

ferry_status ferry_batch_close(ferry_device **device, const ferry_site **site)
{
    ferry_stream *stream = batch.deferred;
    if (--batch.depth || !stream)
        return FERRY_OK;
    *device = stream->device;
    *site = batch.launched = batch.count ? batch.unchecked[0] : NULL;
    batch.deferred = NULL;
    return ferry_stream_settle(stream);
}

bool ferry_batch_covers(const ferry_stream *stream)
{
    return batch.depth && stream->synchronous && !stream->device->backend->runs_cpu_code && !stream->lent &&
           (!batch.deferred || batch.deferred == stream);
}

void ferry_batch_note(const ferry_stream *stream, const ferry_site *site, bool reaches_host)
{
    if (!ferry_batch_covers(stream))
        return;
    batch.shows = reaches_host ? stream : batch.shows;
    batch.launched = site ? site : batch.launched;
}

bool ferry_batch_defer(ferry_stream *stream)
{
    if (!ferry_batch_covers(stream) || batch.shows == stream)
        return false;
    bool is_new = batch.launched;
    for (int i = 0; i < batch.count && i < MOST_NAMED; i++)
        is_new &= batch.unchecked[i] != batch.launched;
    if (is_new && batch.count < MOST_NAMED)
        batch.unchecked[batch.count] = batch.launched;
    batch.count += is_new && batch.count <= MOST_NAMED;
    batch.launched = NULL;
    batch.deferred = stream;
    stream->leads = true;
    return true;
}

void ferry_batch_forget(const ferry_stream *stream)
{
    if (batch.shows == stream)
        batch.shows = NULL;
    if (stream->synchronous && (!batch.deferred || batch.deferred == stream)) {
        batch.deferred = NULL;
        batch.launched = NULL;
        batch.count = 0;
    }
}

ferry_status ferry_batch_blame(const ferry_stream *stream, ferry_status status)
{
    if (status != FERRY_DEVICE_LOST || (batch.deferred && batch.deferred->device != stream->device))
        return status;
    for (int i = 0; i < batch.count && i < MOST_NAMED; i++)
        if (batch.unchecked[i] != batch.launched)
            ferry_fail(status,
                       "%s\nferry: %s:%d: note: the fault may instead lie in this region, which was not waited for",
                       ferry_failure(), batch.unchecked[i]->file, batch.unchecked[i]->line);
    if (batch.count > MOST_NAMED)
        ferry_fail(status, "%s\nferry: note: or in a later one", ferry_failure());
    batch.count = 0;
    return status;
}
