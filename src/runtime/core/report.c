/* report.c: FERRY_REPORT. */
#include "core/device.h"
#include "core/entry.h"
#include "core/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const field_names[FERRY_EVENT_KINDS] = {
    [FERRY_EVENT_LAUNCH] = "launches",       [FERRY_EVENT_BYTES_TO] = "bytes_to",
    [FERRY_EVENT_BYTES_FROM] = "bytes_from", [FERRY_EVENT_BYTES_PEER] = "bytes_peer",
    [FERRY_EVENT_FALLBACK] = "fallbacks",    [FERRY_EVENT_COMPILE] = "compiles",
    [FERRY_EVENT_CACHE_HIT] = "cache_hits",
};

static const char *destination;
static pid_t reporter; /* a forked child does not overwrite its parent's report */

static void read_setting(void)
{
    const char *value = ferry_setting_value(FERRY_SETTING_REPORT);
    if (!value || strcmp(value, "0") == 0)
        return;
    destination = ferry_duplicate(value, strlen(value) + 1);
    reporter = getpid();
    ferry_events_wanted = true;
}

void ferry_report_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_setting);
}

static void print_summary(const ferry_machine *machine)
{
    fprintf(stderr, "ferry: %-18s", "device");
    for (int event = 0; event < FERRY_EVENT_KINDS; event++)
        fprintf(stderr, " %12s", field_names[event]);
    for (int i = 0; i <= machine->accelerators; i++) {
        fprintf(stderr, "\nferry: %-18s", machine->devices[i]->label);
        for (int event = 0; event < FERRY_EVENT_KINDS; event++)
            fprintf(stderr, " %12zu", (size_t)machine->devices[i]->totals[event]);
    }
    fputc('\n', stderr);
}

static void write_json_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            fprintf(file, "\\u%04x", *c);
        else
            fputc(*c, file);
    }
    fputc('"', file);
}

static void write_json(FILE *file, const ferry_machine *machine)
{
    fputs("{\"devices\": [", file);
    for (int i = 0; i <= machine->accelerators; i++) {
        const ferry_device *device = machine->devices[i];
        fprintf(file, "%s\n  {\"kind\": \"%s\", \"name\": ", i ? "," : "", device->backend->name);
        write_json_string(file, device->info.name);
        for (int event = 0; event < FERRY_EVENT_KINDS; event++)
            fprintf(file, ", \"%s\": %zu", field_names[event], (size_t)device->totals[event]);
        fputc('}', file);
    }
    fputs("\n]}\n", file);
}

/* As the launchers of Open MPI and MPICH give it. */
static long process_rank(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (!rank)
        rank = getenv("PMI_RANK");
    return rank ? strtol(rank, NULL, 10) : 0;
}

static FILE *open_destination(void)
{
    char path[PATH_MAX];
    size_t length = 0;
    for (const char *c = destination; *c && length < sizeof path; c++) {
        if (c[0] == '%' && c[1] == 'r') {
            length += (size_t)snprintf(path + length, sizeof path - length, "%ld", process_rank());
            c++;
        } else {
            path[length++] = *c;
        }
    }
    if (length >= sizeof path) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    path[length] = '\0';
    return fopen(path, "we");
}

/* The library's destructor runs after the program's exit handlers and destructors, so it sees their work too. */
__attribute__((destructor)) static void write_report(void)
{
    if (!destination || getpid() != reporter)
        return;
    const ferry_machine *machine = ferry_machine_get();
    if (strcmp(destination, "1") == 0) {
        print_summary(machine);
        return;
    }
    FILE *file = open_destination();
    if (file)
        write_json(file, machine);
    if (!file || fclose(file) != 0) {
        ferry_fail(FERRY_INVALID, "cannot write the report to '%s': %s", destination, strerror(errno));
        ferry_warn(NULL, NULL);
    }
}
