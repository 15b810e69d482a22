/* trace.c: FERRY_TRACE, in the Trace Event format. Events go to the file as they come, one to a line.
 * A rank is a process there, and a track a thread. */
#include "device/messages.h"
#include "report/report.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FILE_START "{\"traceEvents\":[{\"ts\":"
#define LINE_START ",{\"ts\":"

enum { MOST_RANKS = 1000000 };

bool ferry_tracing;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *file;
static char *path;
static ferry_track *tracks;
static size_t track_count;

/* Perfetto takes the ids for Linux's: none may be 0, and a thread's must be unique in the whole trace. */
static int process_id(void)
{
    return ferry_job_get()->rank + 1;
}

static size_t thread_id(size_t track)
{
    return (track + 1) * MOST_RANKS + (size_t)process_id();
}

static void warn_of_failure(void)
{
    ferry_fail(FERRY_INVALID, "cannot write the trace to '%s': %s", path, strerror(errno));
    ferry_warn(NULL, NULL);
}

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    if (file)
        fflush(file);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&lock);
}

static bool is_waiting_for_first_rank(void)
{
    return ferry_job_get()->rank && !ferry_job_has_own_file(FERRY_SETTING_TRACE);
}

void ferry_trace_start(void)
{
    path = ferry_job_path(FERRY_SETTING_TRACE);
    if (!path)
        return;
    if (!strcmp(path, "0") || !strcmp(path, "1")) { /* meant as a switch */
        bool is_on = *path == '1';
        free(path);
        path = is_on ? ferry_duplicate("trace.json", sizeof "trace.json") : NULL;
        if (!is_on)
            return;
    }
    int rank = ferry_job_get()->rank;
    if (is_waiting_for_first_rank()) {
        size_t bytes = strlen(path) + sizeof ".2147483647";
        char *own = ferry_new(bytes);
        snprintf(own, bytes, "%s.%d", path, rank);
        free(path);
        path = own;
    }
    file = fopen(path, "w+e");
    if (!file) {
        warn_of_failure();
        return;
    }
    ferry_tracing = true;
    pthread_atfork(before_fork, after_fork, after_fork);
    fprintf(file, FILE_START "0,\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"rank %d\"}}\n",
            process_id(), rank);
}

static size_t track_id(const ferry_track *track)
{
    for (size_t i = 0; i < track_count; i++)
        if (tracks[i].device == track->device && tracks[i].kind == track->kind && tracks[i].number == track->number)
            return thread_id(i);
    tracks = ferry_grow(tracks, track_count, sizeof *tracks);
    tracks[track_count] = *track;
    fprintf(file,
            LINE_START "0,\"ph\":\"M\",\"pid\":%d,\"tid\":%zu,\"name\":\"thread_name\",\"args\":{\"name\":\"%s, %s",
            process_id(), thread_id(track_count), track->device, track->kind);
    if (track->number >= 0)
        fprintf(file, " %d", track->number);
    fputs("\"}}\n", file);
    return thread_id(track_count++);
}

static void write_name(FILE *text, const ferry_row_key *key)
{
    char name[512];
    const char *subject = *key->text[ROW_NAME] ? key->text[ROW_NAME] : key->text[ROW_FUNCTION];
    if (key->kind == FERRY_EVENT_LAUNCH)
        snprintf(name, sizeof name, "%s:%d", subject, key->line);
    else
        snprintf(name, sizeof name, "%s: %s", ferry_event_names[key->kind], subject);
    ferry_json_string(text, name);
}

/* What all events of a row have in common. It leaves "args" open. */
static char *render(const ferry_row_key *key)
{
    char *result = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&result, &length);
    if (!text)
        return NULL;
    fprintf(text, "\"ph\":\"X\",\"pid\":%d,\"cat\":\"%s\",\"name\":", process_id(), ferry_event_names[key->kind]);
    write_name(text, key);
    fputs(",\"args\":{\"file\":", text);
    ferry_json_string(text, key->text[ROW_FILE]);
    fprintf(text, ",\"line\":%d", key->line);
    if (*key->text[ROW_DETAIL]) {
        fputs(",\"detail\":", text);
        ferry_json_string(text, key->text[ROW_DETAIL]);
    }
    fclose(text);
    return result;
}

static void write_event(ferry_row *row, size_t track, uint64_t begin, const ferry_sums *sums)
{
    if (!row->trace_text)
        row->trace_text = render(&row->key);
    if (!row->trace_text)
        return;
    fprintf(file, LINE_START "%" PRIu64 ".%03d,\"dur\":%" PRIu64 ".%03d,\"tid\":%zu,%s,\"%s\":%" PRIu64 "}}\n",
            begin / 1000, (int)(begin % 1000), sums->nanoseconds / 1000, (int)(sums->nanoseconds % 1000), track,
            row->trace_text, sums->iterations ? "iterations" : "bytes",
            sums->iterations ? sums->iterations : sums->bytes);
}

void ferry_trace_add(ferry_row *row, const ferry_track *track, uint64_t begin, const ferry_sums *sums)
{
    pthread_mutex_lock(&lock);
    if (file)
        write_event(row, track_id(track), begin, sums);
    pthread_mutex_unlock(&lock);
}

void ferry_trace_finish(void)
{
    pthread_mutex_lock(&lock);
    FILE *finished = file;
    file = NULL;
    pthread_mutex_unlock(&lock);
    if (!finished)
        return;
    bool failed = fputs("]}\n", finished) < 0 || ferror(finished);
    if (fclose(finished) != 0 || failed)
        warn_of_failure();
}

FILE *ferry_trace_hand_over(void)
{
    if (!ferry_tracing || !is_waiting_for_first_rank())
        return NULL;
    pthread_mutex_lock(&lock);
    FILE *events = file;
    file = NULL;
    pthread_mutex_unlock(&lock);
    unlink(path);
    rewind(events);
    return events;
}

void ferry_trace_adopt(const char *line, int64_t shift)
{
    const char *start = *line == '{' ? FILE_START : LINE_START;
    if (strncmp(line, start, strlen(start)) != 0)
        return;
    char *rest = NULL;
    int64_t time = strtoll(line + strlen(start), &rest, 10) * 1000;
    if (*rest == '.')
        time += strtoll(rest + 1, &rest, 10) + shift;
    time = time > 0 ? time : 0;
    pthread_mutex_lock(&lock);
    if (file)
        fprintf(file, LINE_START "%" PRId64 ".%03d%s", time / 1000, (int)(time % 1000), rest);
    pthread_mutex_unlock(&lock);
}
