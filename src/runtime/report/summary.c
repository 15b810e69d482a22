/* summary.c: the profile as a table for people. */
#include "report/report.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_ROWS = 40, LEAST_RATED_NANOSECONDS = 10000000 };

static ferry_figure spell(double value, const char *const *units)
{
    ferry_figure figure;
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    snprintf(figure.text, sizeof figure.text, value < 999.5 ? "%.3g %s" : "%.0f %s", value, *units);
    return figure;
}

ferry_figure ferry_spell_bytes(double bytes)
{
    return spell(bytes, (const char *const[]){"B", "kB", "MB", "GB", "TB", NULL});
}

ferry_figure ferry_spell_time(double nanoseconds)
{
    return spell(nanoseconds, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

static int spell_place(char *text, size_t size, const ferry_row_key *key)
{
    const char *slash = strrchr(key->text[ROW_FILE], '/');
    if (!*key->text[ROW_FILE])
        return snprintf(text, size, "%s", key->text[ROW_FUNCTION]);
    return snprintf(text, size, "%s:%d", slash ? slash + 1 : key->text[ROW_FILE], key->line);
}

static double share_of_loop(const ferry_row *share, ferry_profile profile)
{
    uint64_t all = 0;
    FERRY_EACH_ROW(row, profile)
    if (row->key.kind == FERRY_EVENT_SHARE && row->key.line == share->key.line &&
        strcmp(row->key.text[ROW_FILE], share->key.text[ROW_FILE]) == 0)
        all += row->sums.iterations;
    return all ? (double)share->sums.iterations / (double)all : 0;
}

/* Ranks that share a CPU would disturb the measurement. */
static void print_part_of_bandwidth(FILE *file, const ferry_row *row)
{
    if (!row->sums.bytes || row->sums.nanoseconds < LEAST_RATED_NANOSECONDS || ferry_job_get()->gathered > 1)
        return;
    double most = ferry_bandwidth_of(row->key.text[ROW_DEVICE]);
    if (most > 0)
        fprintf(file, ", %.0f%% of the memory's bandwidth",
                1e11 * (double)row->sums.bytes / (double)row->sums.nanoseconds / most);
}

static void print_subject(FILE *file, const ferry_row *row, ferry_profile profile)
{
    const ferry_row_key *key = &row->key;
    fputs(ferry_event_names[key->kind], file);
    if (*key->text[ROW_NAME])
        fprintf(file, ": %s", key->text[ROW_NAME]);
    else if (key->kind == FERRY_EVENT_LAUNCH)
        fprintf(file, ": %s", key->text[ROW_FUNCTION]);
    if (key->kind == FERRY_EVENT_SHARE)
        fprintf(file, ": %.0f%% of the iterations", 100 * share_of_loop(row, profile));
    if (*key->text[ROW_DETAIL])
        fprintf(file, " (%s)", key->text[ROW_DETAIL]);
    if (key->kind == FERRY_EVENT_LAUNCH)
        print_part_of_bandwidth(file, row);
    if (row->ranks > 1 && row->sums.nanoseconds)
        fprintf(file, ", slowest rank +%.0f%%",
                100 * ((double)row->slowest_rank * row->ranks / (double)row->sums.nanoseconds - 1));
}

static void print_row(FILE *file, const ferry_row *row, ferry_profile profile, int place_width)
{
    const ferry_sums *sums = &row->sums;
    char place[128];
    char rate[sizeof(ferry_figure) + 2] = "";
    spell_place(place, sizeof place, &row->key);
    if (sums->bytes && sums->nanoseconds)
        snprintf(rate, sizeof rate, "%s/s",
                 ferry_spell_bytes(1e9 * (double)sums->bytes / (double)sums->nanoseconds).text);
    fprintf(file, "ferry: %-*s %8s %8" PRIu64 " %8s %10s  %-17s ", place_width, place,
            sums->nanoseconds ? ferry_spell_time((double)sums->nanoseconds).text : "", sums->count,
            sums->bytes ? ferry_spell_bytes((double)sums->bytes).text : "", rate, row->key.text[ROW_DEVICE]);
    print_subject(file, row, profile);
    fputc('\n', file);
}

static void print_imbalance(FILE *file, const ferry_job *job)
{
    fprintf(file, "ferry:\nferry: these are the sums over %d ranks\n", job->gathered);
    fprintf(file, "ferry: imbalance %.0f%%: outside communication, rank %d took %s, and the mean was %s\n",
            100 * ((double)job->most_work / (double)job->mean_work - 1), job->busiest_rank,
            ferry_spell_time((double)job->most_work).text, ferry_spell_time((double)job->mean_work).text);
}

void ferry_print_summary(FILE *file, ferry_profile profile)
{
    ferry_profile shown = {profile.rows, profile.count < MOST_ROWS ? profile.count : MOST_ROWS};
    int width = (int)strlen("line");
    FERRY_EACH_ROW(row, shown)
    {
        int length = spell_place(NULL, 0, &row->key);
        width = length > width ? length : width;
    }
    if (shown.count)
        fprintf(file, "ferry:\nferry: %-*s %8s %8s %8s %10s  %-17s %s\n", width, "line", "time", "count", "bytes",
                "bandwidth", "device", "what");
    FERRY_EACH_ROW(row, shown)
    print_row(file, row, profile, width);
    if (profile.count > shown.count)
        fprintf(file, "ferry: and %zu shorter lines, which FERRY_REPORT=FILE lists\n", profile.count - shown.count);
    if (ferry_job_get()->gathered > 1)
        print_imbalance(file, ferry_job_get());
}
