/* report.h: the listeners to the event stream. Events that differ only in their numbers add up in one row. */
#ifndef FERRY_REPORT_H
#define FERRY_REPORT_H

#include "base/settings.h"
#include "report/events.h"

#include <stdio.h>

/* ---- profile.c. Any thread may add to the table; rows never move or go away. ---- */

enum { ROW_FILE, ROW_FUNCTION, ROW_DIRECTIVE, ROW_DEVICE, ROW_NAME, ROW_DETAIL, ROW_TEXTS };

typedef struct ferry_row_key {
    ferry_event kind;
    int line, loop_line;
    const char *text[ROW_TEXTS]; /* never null */
} ferry_row_key;

typedef struct ferry_sums {
    uint64_t count, bytes, iterations, nanoseconds;
} ferry_sums;

typedef struct ferry_row {
    ferry_row_key key;
    ferry_sums sums; /* over all ranks that were gathered */
    int ranks;
    uint64_t slowest_rank; /* its nanoseconds */
    char *trace_text;      /* the trace's */
    struct ferry_row *next;
} ferry_row;

extern const char *const ferry_event_names[FERRY_EVENT_ALL_KINDS];

ferry_row *ferry_profile_row(const ferry_row_key *key);
void ferry_profile_add(ferry_row *row, const ferry_sums *sums);
/* The sums of another rank. */
void ferry_profile_merge(ferry_row *row, const ferry_sums *sums);

/* A copy of the rows that have events, the longest first. Free `rows` with free(). */
typedef struct ferry_profile {
    ferry_row *rows;
    size_t count;
} ferry_profile;
ferry_profile ferry_profile_get(void);

#define FERRY_EACH_ROW(row, profile) \
    for (const ferry_row *(row) = (profile).rows; (row) < (profile).rows + (profile).count; (row)++)

static inline bool ferry_event_is_copy(ferry_event kind)
{
    return kind == FERRY_EVENT_BYTES_TO || kind == FERRY_EVENT_BYTES_FROM || kind == FERRY_EVENT_BYTES_PEER;
}

/* ---- events.c ---- */

extern bool ferry_reports_callers; /* a kernel gets a row for each call of its function */

/* Waits for the devices' work whose times are not yet known. */
void ferry_events_settle(void);

/* ---- job.c ---- */

typedef struct ferry_job {
    int rank;
    int gathered;       /* how many ranks' rows the profile holds; 0 once they have gone to rank 0 */
    uint64_t mean_work; /* nanoseconds outside communication, if several were gathered */
    uint64_t most_work;
    int busiest_rank;
} ferry_job;
const ferry_job *ferry_job_get(void);
/* The setting with "%r" replaced, to be freed with free(); null if it is unset. */
char *ferry_job_path(ferry_setting_id setting);
bool ferry_job_has_own_file(ferry_setting_id setting);

/* ---- trace.c ---- */

/* Where an event is drawn. */
typedef struct ferry_track {
    const char *device; /* its label, which stays valid */
    const char *kind;   /* a literal, such as "queue" */
    int number;
} ferry_track;

extern bool ferry_tracing; /* set by the start, before the first event */
void ferry_trace_start(void);
void ferry_trace_add(ferry_row *row, const ferry_track *track, uint64_t begin, const ferry_sums *sums);
void ferry_trace_finish(void);
/* Ends a later rank's trace and opens its events for reading, or gives null if they stay in their own file. */
FILE *ferry_trace_hand_over(void);
/* Adds a line that was read from such a file, with `shift` nanoseconds added to its time. */
void ferry_trace_adopt(const char *line, int64_t shift);

/* ---- Output ---- */

/* json.c: a string literal. Bytes that are not UTF-8 become U+FFFD. */
void ferry_json_string(FILE *file, const char *text);
/* bandwidth.c: in bytes a second, for the device with this label; 0 if unknown. Only one thread may call. */
double ferry_bandwidth_of(const char *label);
/* summary.c and advice.c */
void ferry_print_summary(FILE *file, ferry_profile profile);
void ferry_print_advice(FILE *file, ferry_profile profile);

typedef struct ferry_figure {
    char text[24];
} ferry_figure;
ferry_figure ferry_spell_bytes(double bytes);
ferry_figure ferry_spell_time(double nanoseconds);

void ferry_nvtx_start(void);

#endif
