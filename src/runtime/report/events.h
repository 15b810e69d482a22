/* events.h: the one stream of what the devices do. It feeds the report, the trace and NVTX. Any thread may emit.
 * When nobody listens, each call here costs one test of a flag. The cluster library may use all of it. */
#ifndef FERRY_EVENTS_H
#define FERRY_EVENTS_H

#include "base/entry.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ferry_device;
struct ferry_stream;
struct ferry_mark;

typedef enum ferry_event {
    /* Each device keeps totals of these. */
    FERRY_EVENT_LAUNCH,   /* `bytes` is the kernel's estimated memory traffic, or 0 */
    FERRY_EVENT_BYTES_TO, /* `name` is the variable */
    FERRY_EVENT_BYTES_FROM,
    FERRY_EVENT_BYTES_PEER, /* on the device that receives them */
    FERRY_EVENT_FALLBACK,   /* on the device that could not run the region; `detail` is why; the launch is the host's */
    FERRY_EVENT_COMPILE,
    FERRY_EVENT_CACHE_HIT,
    FERRY_EVENT_KINDS,

    /* These describe a whole operation. Its launches and copies are events of their own. */
    FERRY_EVENT_HALO = FERRY_EVENT_KINDS, /* `name` is the array, `detail` the path, `bytes` what this rank received */
    FERRY_EVENT_COLLECTIVE,               /* other communication; `detail` is the directive */
    FERRY_EVENT_SHARE,                    /* a device's chunk of a spread loop, or its batch of a farm: `iterations` */
    FERRY_EVENT_SHARED_MEMORY,            /* making the shared heap coherent; `detail` is the direction */
    FERRY_EVENT_ALL_KINDS
} ferry_event;

/* Only `kind` is required. Texts and sites are copied, and need last only for the call. */
typedef struct ferry_note {
    ferry_event kind;
    const ferry_site *site;      /* null: the calling thread's current one */
    struct ferry_device *device; /* null: that of the span's stream, or else the host */
    const char *name, *detail;
    size_t bytes, iterations;
} ferry_note;

/* The start of something that takes time. Every span that is started must be finished, on the same thread. */
typedef struct ferry_span {
    struct ferry_stream *stream;
    struct ferry_mark *mark;
    uint64_t nanoseconds;
} ferry_span;

/* Set before the first event, if somebody listens. */
FERRY_API extern bool ferry_events_wanted;
#define FERRY_LISTENING __builtin_expect(ferry_events_wanted, 0)

/* Reads the settings, and has the report and the trace completed when this process exits. */
FERRY_API void ferry_report_start(void);

FERRY_API void ferry_events_set_site(const ferry_site *site);
FERRY_API const ferry_site *ferry_events_site(void);
FERRY_API uint64_t ferry_events_now(void); /* nanoseconds */
/* Null if the stream's work is timed by the calling thread. */
FERRY_API struct ferry_mark *ferry_events_mark(const struct ferry_stream *stream);
FERRY_API void ferry_events_add(const ferry_span *span, const ferry_note *note);

/* An entry point says which directive or routine the calling thread now works for, or null. The site is copied. */
static inline void ferry_events_at(const ferry_site *site)
{
    if (FERRY_LISTENING)
        ferry_events_set_site(site);
}

/* With an open stream, the span times what is enqueued there until FERRY_FINISH, as the device runs it. With null, it
 * times the calling thread. */
static inline ferry_span ferry_span_start(struct ferry_stream *stream)
{
    if (!FERRY_LISTENING)
        return (ferry_span){stream, NULL, 0};
    uint64_t now = ferry_events_now();
    return (ferry_span){stream, stream ? ferry_events_mark(stream) : NULL, now};
}

/* FERRY_FINISH(&span, .kind = FERRY_EVENT_HALO, .name = "p", ...). A null span is an instant.
 * The members are evaluated only if somebody listens. */
#define FERRY_FINISH(span, ...) (FERRY_LISTENING ? ferry_events_add(span, &(ferry_note){__VA_ARGS__}) : (void)0)

/* A construct shows as an NVTX range if a profiler is attached. A thread's ranges nest. */
extern bool ferry_nvtx_wanted;
void ferry_nvtx_push(const ferry_site *site);
void ferry_nvtx_pop(void);

/* ---- Jobs of several ranks ---- */

/* Blocking, ordered messages of at most 1 MiB. A receive asks for exactly the bytes that were sent. */
typedef struct ferry_ranks {
    int rank, count;
    void (*send_to_first)(const void *data, size_t bytes);
    void (*receive)(int rank, void *data, size_t bytes);
} ferry_ranks;

/* If any rank wants events, every rank calls both. It joins straight after a collective call, which aligns the ranks'
 * timelines, and gathers before MPI ends. Rank 0 then prints the job's one summary and holds its one trace. */
FERRY_API void ferry_events_join(const ferry_ranks *ranks);
FERRY_API void ferry_events_gather(void);

#endif
