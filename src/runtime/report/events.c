/* events.c: finds out when each event happened, and hands it to the profile and the trace.
 * Work on a queue runs later than it is enqueued. It is timed by two marks, and waits in its stream's backlog until the
 * device has passed them, so that observing a program does not make it synchronous. */
#include "report/events.h"

#include "check/checker.h"
#include "code/module.h"
#include "device/device.h"
#include "report/locations.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BACKLOG_EVENTS = 2048, RECENT_LAUNCHES = 16 };

typedef struct waiting_event {
    ferry_row *row;
    ferry_sums sums;
    ferry_mark *begin, *end;
    uint64_t enqueued_at;
} waiting_event;

typedef struct backlog {
    const ferry_stream *stream;
    const ferry_backend *backend;
    ferry_track track;
    pthread_mutex_t lock;
    waiting_event ring[BACKLOG_EVENTS];
    size_t added, timed;
    ferry_mark *anchor; /* the end of the last event that was timed */
    uint64_t anchor_time;
    struct backlog *next;
} backlog;

typedef struct recent_launch {
    ferry_site site;
    const ferry_device *device;
    unsigned long generation; /* of the modules */
    ferry_row *row;
} recent_launch;

bool ferry_events_wanted, ferry_reports_callers;
static _Thread_local struct {
    ferry_site site;
    recent_launch launches[RECENT_LAUNCHES];
} this_thread;
static _Atomic(backlog *) backlogs;
static atomic_bool exiting; /* drivers may have shut down */

uint64_t ferry_events_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void ferry_events_set_site(const ferry_site *site)
{
    this_thread.site = site ? *site : (ferry_site){0};
}

const ferry_site *ferry_events_site(void)
{
    return &this_thread.site;
}

/* ---- Backlogs ---- */

static uint64_t nanoseconds_between(const backlog *log, ferry_mark *from, ferry_mark *to)
{
    double seconds = 0;
    bool is_known = from && log->backend->mark_seconds(from, to, &seconds) == FERRY_OK;
    return is_known && seconds > 0 ? (uint64_t)(seconds * 1e9) : 0;
}

/* The device's clock is tied to the host's by the rule that nothing starts before it is enqueued. */
static bool time_oldest(backlog *log, bool block)
{
    waiting_event *event = &log->ring[log->timed % BACKLOG_EVENTS];
    if (log->timed == log->added || log->backend->mark_wait(event->end, block) == FERRY_BUSY)
        return false;
    uint64_t begin = log->anchor_time + nanoseconds_between(log, log->anchor, event->begin);
    if (begin < event->enqueued_at)
        begin = event->enqueued_at;
    event->sums.nanoseconds = nanoseconds_between(log, event->begin, event->end);
    ferry_profile_add(event->row, &event->sums);
    if (ferry_tracing)
        ferry_trace_add(event->row, &log->track, begin, &event->sums);
    log->backend->mark_destroy(event->begin);
    if (log->anchor)
        log->backend->mark_destroy(log->anchor);
    log->anchor = event->end;
    log->anchor_time = begin + event->sums.nanoseconds;
    log->timed++;
    return true;
}

void ferry_events_settle(void)
{
    for (backlog *log = backlogs; log && !exiting; log = log->next) {
        pthread_mutex_lock(&log->lock);
        while (time_oldest(log, true))
            continue;
        pthread_mutex_unlock(&log->lock);
    }
}

static void settle_at_exit(void)
{
    if (ferry_events_wanted)
        ferry_events_settle();
    exiting = true;
}

static ferry_track queue_track(const ferry_stream *stream)
{
    const ferry_device *device = stream->device;
    if (stream->synchronous)
        return (ferry_track){device->label, "synchronous queue", -1};
    return (ferry_track){device->label, "queue", (int)(stream - device->streams.all)};
}

static backlog *backlog_of(const ferry_stream *stream)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    backlog *log = backlogs;
    while (log && log->stream != stream)
        log = log->next;
    if (!log) {
        log = ferry_new(sizeof *log);
        log->stream = stream;
        log->backend = stream->device->backend;
        log->track = queue_track(stream);
        log->next = backlogs;
        pthread_mutex_init(&log->lock, NULL);
        backlogs = log;
        atexit(settle_at_exit); /* after the driver's own handlers, so that it runs before them */
    }
    pthread_mutex_unlock(&lock);
    return log;
}

static void postpone(const ferry_stream *stream, const waiting_event *event)
{
    backlog *log = backlog_of(stream);
    pthread_mutex_lock(&log->lock);
    while (time_oldest(log, log->added - log->timed == BACKLOG_EVENTS))
        continue;
    log->ring[log->added++ % BACKLOG_EVENTS] = *event;
    pthread_mutex_unlock(&log->lock);
}

/* ---- Spans ---- */

static bool works_on_callers_thread(const ferry_stream *stream)
{
    return stream->device->backend->runs_cpu_code && (stream->synchronous || ferry_checking);
}

ferry_mark *ferry_events_mark(const ferry_stream *stream)
{
    const ferry_backend *backend = stream->device->backend;
    ferry_mark *mark = NULL;
    if (!backend->mark || works_on_callers_thread(stream) || exiting)
        return NULL;
    return backend->mark(stream->queue, &mark) == FERRY_OK ? mark : NULL;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static ferry_row *look_up_row(const ferry_note *note, const ferry_site *site, const ferry_device *device)
{
    return ferry_profile_row(&(ferry_row_key){.kind = note->kind,
                                              .line = site->line,
                                              .loop_line = site->loop_line,
                                              .text = {[ROW_FILE] = or_empty(site->file),
                                                       [ROW_FUNCTION] = or_empty(site->function),
                                                       [ROW_DIRECTIVE] = or_empty(site->directive),
                                                       [ROW_DEVICE] = device->label,
                                                       [ROW_NAME] = or_empty(note->name),
                                                       [ROW_DETAIL] = or_empty(note->detail)}});
}

/* A site's texts stay as they are until its module goes, so a launch finds its row by their addresses. */
static ferry_row *row_of(const ferry_note *note, const ferry_device *device)
{
    const ferry_site *site = note->site ? note->site : &this_thread.site;
    if (note->kind != FERRY_EVENT_LAUNCH || note->name || note->detail)
        return look_up_row(note, site, device);
    if (ferry_reports_callers) {
        ferry_note with_caller = *note;
        with_caller.detail = ferry_callers_line();
        return look_up_row(&with_caller, site, device);
    }
    recent_launch *recent = &this_thread.launches[(unsigned)site->line % RECENT_LAUNCHES];
    unsigned long generation = ferry_modules_generation;
    if (recent->generation != generation || recent->device != device || memcmp(&recent->site, site, sizeof *site) != 0)
        *recent = (recent_launch){*site, device, generation, look_up_row(note, site, device)};
    return recent->row;
}

static ferry_track thread_track(const ferry_device *device, ferry_event kind)
{
    static atomic_int threads;
    static _Thread_local int thread = -1;
    if (thread < 0)
        thread = threads++;
    return (ferry_track){device->label, kind == FERRY_EVENT_SHARE ? "shares of thread" : "thread", thread};
}

void ferry_events_add(const ferry_span *span, const ferry_note *note)
{
    uint64_t now = ferry_events_now();
    ferry_stream *stream = span ? span->stream : NULL;
    ferry_device *device = note->device ? note->device : stream ? stream->device : ferry_machine_get()->host;
    if (note->kind < FERRY_EVENT_KINDS)
        device->totals[note->kind] += ferry_event_is_copy(note->kind) ? note->bytes : 1;

    uint64_t begin = span && span->nanoseconds ? span->nanoseconds : now;
    waiting_event event = {.row = row_of(note, device),
                           .sums = {1, note->bytes, note->iterations, now - begin},
                           .begin = stream ? span->mark : NULL,
                           .enqueued_at = begin};
    if (event.begin && stream->device->backend->mark(stream->queue, &event.end) == FERRY_OK) {
        postpone(stream, &event);
        return;
    }
    if (event.begin)
        stream->device->backend->mark_destroy(event.begin);
    ferry_profile_add(event.row, &event.sums);
    if (ferry_tracing) {
        ferry_track track = thread_track(device, note->kind);
        ferry_trace_add(event.row, &track, begin, &event.sums);
    }
}
