/* events.h: the one stream of what the devices do, and the report that sums it up. Any thread may emit. */
#ifndef FERRY_EVENTS_H
#define FERRY_EVENTS_H

#include <stdbool.h>
#include <stddef.h>

struct ferry_device;

typedef enum ferry_event {
    FERRY_EVENT_LAUNCH,
    FERRY_EVENT_BYTES_TO,
    FERRY_EVENT_BYTES_FROM,
    FERRY_EVENT_BYTES_PEER,
    FERRY_EVENT_FALLBACK, /* on the device that could not run the region; the launch is the host's */
    FERRY_EVENT_COMPILE,
    FERRY_EVENT_CACHE_HIT,
    FERRY_EVENT_KINDS
} ferry_event;

/* Set before the first event, and only if somebody listens. */
extern bool ferry_events_wanted;

/* Reads FERRY_REPORT, and if it asks for one, has the report written when this process exits. */
void ferry_report_start(void);
void ferry_report_count(struct ferry_device *device, ferry_event event, size_t amount);

static inline void ferry_emit(struct ferry_device *device, ferry_event event, size_t amount)
{
    if (ferry_events_wanted)
        ferry_report_count(device, event, amount);
}

#endif
