#include "core/events.h"

#include "core/device.h"

bool ferry_events_wanted;
static _Thread_local ferry_site current_site;

void ferry_events_set_site(const ferry_site *site)
{
    current_site = *site;
}

const ferry_site *ferry_events_site(void)
{
    return &current_site;
}

void ferry_events_open(ferry_span *span, ferry_stream *stream)
{
    span->stream = stream;
}

void ferry_events_add(const ferry_span *span, const ferry_note *note)
{
    ferry_device *device = note->device           ? note->device
                           : span && span->stream ? span->stream->device
                                                  : ferry_machine_get()->host;
    bool is_copy = note->kind >= FERRY_EVENT_BYTES_TO && note->kind <= FERRY_EVENT_BYTES_PEER;
    if (note->kind < FERRY_EVENT_KINDS)
        device->totals[note->kind] += is_copy ? note->bytes : 1;
}

void ferry_events_join(const ferry_ranks *ranks)
{
    (void)ranks;
}

void ferry_events_gather(void)
{
}
