/* batch.h: deferred waits. Within a batch the program cannot tell when a synchronous region ends, unless the region's
 * work reaches the host's memory or output. So the wait is left to the next region whose work does, or to the batch's
 * end. All of this is the calling thread's own. */
#ifndef FERRY_BATCH_H
#define FERRY_BATCH_H

#include "device/stream.h"

/* Batches nest. The end of the outermost one waits, and on failure says for which device and region. */
void ferry_batch_open(void);
ferry_status ferry_batch_close(struct ferry_device **device, const ferry_site **site);

/* Whether waits for this stream may be deferred at all. */
bool ferry_batch_covers(const ferry_stream *stream);
/* The stream has just got a launch, or some other work if `site` is null. */
void ferry_batch_note(const ferry_stream *stream, const ferry_site *site, bool reaches_host);
/* Takes over the wait for the stream, if it can. */
bool ferry_batch_defer(ferry_stream *stream);
/* A wait for the stream has succeeded. */
void ferry_batch_forget(const ferry_stream *stream);
/* Returns `status`. If it is a fault, its explanation now names the regions that were not waited for. */
ferry_status ferry_batch_blame(const ferry_stream *stream, ferry_status status);

#endif
