/* advice.c: what to change, where the profile shows waste. */
#include "report/dialect.h"
#include "report/report.h"

#include <inttypes.h>
#include <string.h>

enum {
    MANY_COPIES = 10,
    SMALL_COPY_BYTES = 1024, /* such as a reduction's result, which the host needs each time */
    MANY_LAUNCHES = 1000,
    SHORT_KERNEL_NANOSECONDS = 2000,
    UNEVEN_PERCENT = 120
};

static uint64_t count_on_a_rank(const ferry_row *row)
{
    return row->sums.count / (uint64_t)row->ranks;
}

/* An update, or a call of a routine, asks for its copy. A data clause may make one that nobody needs. */
static bool is_repeated_copy(const ferry_row *row)
{
    const char *directive = row->key.text[ROW_DIRECTIVE];
    return (row->key.kind == FERRY_EVENT_BYTES_TO || row->key.kind == FERRY_EVENT_BYTES_FROM) &&
           count_on_a_rank(row) >= MANY_COPIES && row->sums.bytes / row->sums.count >= SMALL_COPY_BYTES &&
           *row->key.text[ROW_NAME] && *directive && strncmp(directive, "xmp", strlen("xmp")) != 0 &&
           !ferry_directive_has(directive, "update") && !ferry_directive_has(directive, "spread");
}

/* Without a loop that a data region could enclose, the function counts as one. */
static bool is_in_same_loop(const ferry_row *a, const ferry_row *b)
{
    return a->key.loop_line == b->key.loop_line && strcmp(a->key.text[ROW_FILE], b->key.text[ROW_FILE]) == 0 &&
           strcmp(a->key.text[ROW_FUNCTION], b->key.text[ROW_FUNCTION]) == 0;
}

static bool is_same_variable(const ferry_row *a, const ferry_row *b)
{
    return is_in_same_loop(a, b) && strcmp(a->key.text[ROW_NAME], b->key.text[ROW_NAME]) == 0;
}

static const ferry_row *first_like(const ferry_row *like, ferry_profile profile,
                                   bool (*is_like)(const ferry_row *, const ferry_row *))
{
    const ferry_row *row = profile.rows;
    while (row < like && !(is_repeated_copy(row) && is_like(row, like)))
        row++;
    return row;
}

static const char *clause_for(const ferry_row *variable, ferry_profile profile, const ferry_dialect *dialect)
{
    bool goes_to = false;
    bool comes_from = false;
    FERRY_EACH_ROW(row, profile)
    {
        goes_to |= row->key.kind == FERRY_EVENT_BYTES_TO && is_same_variable(row, variable);
        comes_from |= row->key.kind == FERRY_EVENT_BYTES_FROM && is_same_variable(row, variable);
    }
    return goes_to && comes_from ? dialect->copy_both : goes_to ? dialect->copy_to : dialect->copy_from;
}

static void print_data_region(FILE *file, const ferry_row *worst, ferry_profile profile)
{
    const ferry_dialect *dialect = ferry_dialect_of(worst->key.text[ROW_DIRECTIVE]);
    if (!dialect->data) {
        fputs("ferry:   keep the data on the device with alloc_if, free_if and nocopy\n", file);
        return;
    }
    if (!worst->key.loop_line) {
        fputs("ferry:   a data region can keep it on the device, once the host does not use it between the launches\n",
              file);
        return;
    }
    fprintf(file, "ferry:   put this before the loop at line %d:\n", worst->key.loop_line);
    fprintf(file, "ferry:   %s", dialect->data);
    FERRY_EACH_ROW(row, profile)
    if (is_repeated_copy(row) && is_in_same_loop(row, worst) && first_like(row, profile, is_same_variable) == row)
        fprintf(file, " %s%s)", clause_for(row, profile, dialect), row->key.text[ROW_NAME]);
    fputc('\n', file);
}

static void begin_advice(FILE *file, const ferry_row *row)
{
    fprintf(file, "ferry:\nferry: %s:%d: advice: ", row->key.text[ROW_FILE], row->key.line);
}

static void advise_on_copies(FILE *file, const ferry_row *worst, ferry_profile profile)
{
    double bytes = 0;
    double time = 0;
    FERRY_EACH_ROW(row, profile)
    {
        if (is_repeated_copy(row) && is_in_same_loop(row, worst)) {
            bytes += (double)row->sums.bytes;
            time += (double)row->sums.nanoseconds;
        }
    }
    begin_advice(file, worst);
    fprintf(file, "'%s' was copied %s the device %" PRIu64 " times; these copies moved %s in %s\n",
            worst->key.text[ROW_NAME], worst->key.kind == FERRY_EVENT_BYTES_TO ? "to" : "from", count_on_a_rank(worst),
            ferry_spell_bytes(bytes).text, ferry_spell_time(time).text);
    print_data_region(file, worst, profile);
}

static bool is_tiny_kernel(const ferry_row *row)
{
    return row->key.kind == FERRY_EVENT_LAUNCH && count_on_a_rank(row) >= MANY_LAUNCHES &&
           row->sums.nanoseconds / row->sums.count < SHORT_KERNEL_NANOSECONDS &&
           strcmp(row->key.text[ROW_DEVICE], "host") != 0;
}

void ferry_print_advice(FILE *file, ferry_profile profile)
{
    FERRY_EACH_ROW(row, profile)
    {
        if (is_repeated_copy(row) && first_like(row, profile, is_in_same_loop) == row) {
            advise_on_copies(file, row, profile);
        } else if (is_tiny_kernel(row)) {
            begin_advice(file, row);
            fprintf(file, "%" PRIu64 " launches ran for %s each; give a launch more work, or move the loop into it\n",
                    count_on_a_rank(row),
                    ferry_spell_time((double)row->sums.nanoseconds / (double)row->sums.count).text);
        } else if (row->key.kind == FERRY_EVENT_FALLBACK) {
            begin_advice(file, row);
            fprintf(file, "the region ran on the host, with its data copied there and back; take this out of it: %s\n",
                    row->key.text[ROW_DETAIL]);
        }
    }
    const ferry_job *job = ferry_job_get();
    if (job->gathered > 1 && 100 * job->most_work > UNEVEN_PERCENT * job->mean_work)
        fprintf(
            file,
            "ferry:\nferry: advice: the others wait for rank %d; a gblock or cyclic distribution can give it less\n",
            job->busiest_rank);
}
