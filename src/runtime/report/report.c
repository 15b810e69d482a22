/* report.c: FERRY_REPORT, and the start and end of all listening. */
#include "report/report.h"

#include "check/checker.h"
#include "device/device.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const total_names[FERRY_EVENT_KINDS] = {
    [FERRY_EVENT_LAUNCH] = "launches",       [FERRY_EVENT_BYTES_TO] = "bytes_to",
    [FERRY_EVENT_BYTES_FROM] = "bytes_from", [FERRY_EVENT_BYTES_PEER] = "bytes_peer",
    [FERRY_EVENT_FALLBACK] = "fallbacks",    [FERRY_EVENT_COMPILE] = "compiles",
    [FERRY_EVENT_CACHE_HIT] = "cache_hits",
};

static char *destination;

/* A forked child leaves its parent's files alone. */
static void stop_listening(void)
{
    ferry_events_wanted = false;
}

static void read_settings(void)
{
    destination = ferry_job_path(FERRY_SETTING_REPORT);
    if (destination && strcmp(destination, "0") == 0) {
        free(destination);
        destination = NULL;
    }
    ferry_reports_callers = destination && strcmp(destination, "calls") == 0;
    ferry_nvtx_start();
    ferry_trace_start();
    ferry_events_wanted |= ferry_tracing || destination || ferry_checking;
    if (ferry_events_wanted)
        pthread_atfork(NULL, NULL, stop_listening);
}

void ferry_report_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
}

static uint64_t total_of(ferry_profile profile, const ferry_device *device, ferry_event kind)
{
    uint64_t total = 0;
    FERRY_EACH_ROW(row, profile)
    if (row->key.kind == kind && strcmp(row->key.text[ROW_DEVICE], device->label) == 0)
        total += ferry_event_is_copy(kind) ? row->sums.bytes : row->sums.count;
    return total;
}

static void print_totals(FILE *file, const ferry_machine *machine, ferry_profile profile)
{
    fprintf(file, "ferry: %-18s", "device");
    for (ferry_event kind = 0; kind < FERRY_EVENT_KINDS; kind++)
        fprintf(file, " %11s", total_names[kind]);
    for (int i = 0; i <= machine->accelerators; i++) {
        fprintf(file, "\nferry: %-18s", machine->devices[i]->label);
        for (ferry_event kind = 0; kind < FERRY_EVENT_KINDS; kind++)
            fprintf(file, " %11" PRIu64, total_of(profile, machine->devices[i], kind));
    }
    fputc('\n', file);
}

/* Times are whole nanoseconds with an exponent, because the program may have chosen a locale with a decimal comma. */
static void write_json_row(FILE *file, const ferry_row *row)
{
    static const char *const names[ROW_TEXTS] = {"file", "function", "directive", "device", "name", "detail"};
    fprintf(file, "{\"kind\": \"%s\", \"line\": %d", ferry_event_names[row->key.kind], row->key.line);
    for (int i = 0; i < ROW_TEXTS; i++) {
        fprintf(file, ", \"%s\": ", names[i]);
        ferry_json_string(file, row->key.text[i]);
    }
    fprintf(file,
            ", \"count\": %" PRIu64 ", \"bytes\": %" PRIu64 ", \"iterations\": %" PRIu64 ", \"seconds\": %" PRIu64
            "e-9, \"ranks\": %d}",
            row->sums.count, row->sums.bytes, row->sums.iterations, row->sums.nanoseconds, row->ranks);
}

static void write_json(FILE *file, const ferry_machine *machine, ferry_profile profile)
{
    fputs("{\"devices\": [", file);
    for (int i = 0; i <= machine->accelerators; i++) {
        const ferry_device *device = machine->devices[i];
        fprintf(file, "%s\n  {\"kind\": \"%s\", \"name\": ", i ? "," : "", device->backend->name);
        ferry_json_string(file, device->info.name);
        for (ferry_event kind = 0; kind < FERRY_EVENT_KINDS; kind++)
            fprintf(file, ", \"%s\": %" PRIu64, total_names[kind], total_of(profile, device, kind));
        fputc('}', file);
    }
    fprintf(file, "\n], \"ranks\": %d, \"lines\": [", ferry_job_get()->gathered);
    FERRY_EACH_ROW(row, profile)
    {
        fputs(row > profile.rows ? ",\n  " : "\n  ", file);
        write_json_row(file, row);
    }
    fputs("\n]}\n", file);
}

static void write_report(const ferry_machine *machine, ferry_profile profile)
{
    if (strcmp(destination, "1") == 0 || ferry_reports_callers) {
        fflush(stdout);
        print_totals(stderr, machine, profile);
        ferry_print_summary(stderr, profile);
        ferry_print_advice(stderr, profile);
        return;
    }
    FILE *file = fopen(destination, "we");
    if (file)
        write_json(file, machine, profile);
    if (!file || fclose(file) != 0) {
        ferry_fail(FERRY_INVALID, "cannot write the report to '%s': %s", destination, strerror(errno));
        ferry_warn(NULL, NULL);
    }
}

/* The library's destructor runs after the program's exit handlers and destructors, so it sees their work too. */
__attribute__((destructor)) static void finish(void)
{
    if (!ferry_events_wanted)
        return;
    ferry_trace_finish();
    if (!destination || !ferry_job_get()->gathered)
        return;
    ferry_profile profile = ferry_profile_get();
    write_report(ferry_machine_get(), profile);
    free(profile.rows);
}
