/* job.c: brings every rank's profile and trace to rank 0. Each travels as a stream of bytes, in pieces, so that rank 0
 * needs no more memory for a long trace or for many ranks. */
#include "device/messages.h"
#include "report/report.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PIECE_BYTES = 1 << 16, SAME_CLOCK_NANOSECONDS = 10000000 };

typedef struct rank_header {
    uint64_t joined_at, work, rows;
    int64_t clock_start;
} rank_header;

typedef struct row_header {
    ferry_event kind;
    int line, loop_line;
    ferry_sums sums;
} row_header;

static ferry_job job = {.gathered = 1};
static ferry_ranks ranks;
static uint64_t joined_at;

/* As Open MPI, MPICH and Slurm give it. */
static void find_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
    const char *rank = NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names && !rank; i++)
        rank = getenv(names[i]);
    job.rank = rank ? (int)strtol(rank, NULL, 10) : 0;
}

const ferry_job *ferry_job_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_rank);
    return &job;
}

bool ferry_job_has_own_file(ferry_setting_id setting)
{
    const char *value = ferry_setting_value(setting);
    return value && strstr(value, "%r");
}

char *ferry_job_path(ferry_setting_id setting)
{
    const char *value = ferry_setting_value(setting);
    if (!value)
        return NULL;
    char *path = ferry_new(strlen(value) * sizeof "-2147483647");
    for (char *end = path; *value; value++) {
        if (value[0] == '%' && value[1] == 'r') {
            end += sprintf(end, "%d", ferry_job_get()->rank);
            value++;
        } else {
            *end++ = *value;
        }
    }
    return path;
}

void ferry_events_join(const ferry_ranks *all)
{
    joined_at = ferry_events_now();
    ranks = *all;
}

/* ---- The stream: each piece follows its length, and an empty one ends it ---- */

static ssize_t send_piece(void *unused, const char *data, size_t bytes)
{
    (void)unused;
    bytes = bytes < PIECE_BYTES ? bytes : PIECE_BYTES;
    ranks.send_to_first(&bytes, sizeof bytes);
    if (bytes)
        ranks.send_to_first(data, bytes);
    return (ssize_t)bytes;
}

typedef struct inlet {
    int rank;
    size_t used, held;
    char piece[PIECE_BYTES];
} inlet;

static ssize_t receive_bytes(void *context, char *data, size_t bytes)
{
    inlet *in = context;
    if (in->used == in->held) {
        ranks.receive(in->rank, &in->held, sizeof in->held);
        in->used = 0;
        if (in->held)
            ranks.receive(in->rank, in->piece, in->held);
    }
    bytes = bytes < in->held - in->used ? bytes : in->held - in->used;
    memcpy(data, in->piece + in->used, bytes);
    in->used += bytes;
    return (ssize_t)bytes;
}

static FILE *open_stream(void *context, const char *mode, cookie_io_functions_t functions)
{
    FILE *stream = fopencookie(context, mode, functions);
    if (!stream)
        ferry_check(NULL, NULL, ferry_fail(FERRY_NO_MEMORY, "out of host memory"));
    return stream;
}

/* ---- Its contents: a rank_header, the rows with their texts, and the trace's lines ---- */

static uint64_t own_work(ferry_profile profile)
{
    uint64_t work = ferry_events_now() - joined_at;
    FERRY_EACH_ROW(row, profile)
    if (row->key.kind == FERRY_EVENT_HALO || row->key.kind == FERRY_EVENT_COLLECTIVE)
        work -= row->sums.nanoseconds < work ? row->sums.nanoseconds : work;
    return work;
}

/* When the events' clock read zero. Ranks that agree on that share one clock. */
static int64_t clock_start(void)
{
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    return date.tv_sec * 1000000000 + date.tv_nsec - (int64_t)ferry_events_now();
}

static void send_all(ferry_profile profile)
{
    FILE *out = open_stream(NULL, "w", (cookie_io_functions_t){.write = send_piece});
    rank_header header = {joined_at, own_work(profile), profile.count, clock_start()};
    if (ferry_job_has_own_file(FERRY_SETTING_REPORT))
        profile.count = header.rows = 0;
    else
        job.gathered = 0;
    fwrite(&header, sizeof header, 1, out);
    FERRY_EACH_ROW(row, profile)
    {
        fwrite(&(row_header){row->key.kind, row->key.line, row->key.loop_line, row->sums}, sizeof(row_header), 1, out);
        for (int i = 0; i < ROW_TEXTS; i++)
            fwrite(row->key.text[i], strlen(row->key.text[i]) + 1, 1, out);
    }
    FILE *events = ferry_trace_hand_over();
    if (events) {
        char buffer[BUFSIZ];
        for (size_t bytes = 0; (bytes = fread(buffer, 1, sizeof buffer, events));)
            fwrite(buffer, 1, bytes, out);
        fclose(events);
    }
    fclose(out);
    send_piece(NULL, NULL, 0);
}

static void receive_row(FILE *in)
{
    row_header header = {0};
    bool is_whole = fread(&header, sizeof header, 1, in) == 1;
    ferry_row_key key = {.kind = header.kind, .line = header.line, .loop_line = header.loop_line};
    char *texts[ROW_TEXTS] = {0};
    for (int i = 0; i < ROW_TEXTS; i++) {
        is_whole &= getdelim(&texts[i], &(size_t){0}, '\0', in) > 0;
        key.text[i] = texts[i];
    }
    if (is_whole)
        ferry_profile_merge(ferry_profile_row(&key), &header.sums);
    for (int i = 0; i < ROW_TEXTS; i++)
        free(texts[i]);
}

/* Returns the rank's work. */
static uint64_t receive_all(int rank)
{
    inlet *source = ferry_new(sizeof *source);
    source->rank = rank;
    FILE *in = open_stream(source, "r", (cookie_io_functions_t){.read = receive_bytes});
    rank_header header = {0};
    for (uint64_t i = 0, is_whole = fread(&header, sizeof header, 1, in); is_whole && i < header.rows; i++)
        receive_row(in);
    bool shares_clock = llabs(header.clock_start - clock_start()) < SAME_CLOCK_NANOSECONDS;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, in) > 0;)
        ferry_trace_adopt(line, shares_clock ? 0 : (int64_t)(joined_at - header.joined_at));
    free(line);
    fclose(in);
    free(source);
    return header.work;
}

static void receive_from_others(uint64_t work)
{
    uint64_t total = job.most_work = work;
    for (int rank = 1; rank < ranks.count; rank++) {
        total += work = receive_all(rank);
        if (work > job.most_work) {
            job.most_work = work;
            job.busiest_rank = rank;
        }
    }
    job.mean_work = total / (uint64_t)ranks.count;
    job.gathered = ferry_job_has_own_file(FERRY_SETTING_REPORT) ? 1 : ranks.count;
}

void ferry_events_gather(void)
{
    ferry_events_settle();
    ferry_profile profile = ferry_profile_get();
    if (ranks.rank)
        send_all(profile);
    else if (ranks.count > 1)
        receive_from_others(own_work(profile));
    free(profile.rows);
}
