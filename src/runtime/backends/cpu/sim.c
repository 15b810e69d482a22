/* sim.c: a coprocessor made of CPU threads, with memory of its own. Each opening makes another. */
#include "backends/cpu/cpu.h"
#include "backends/units.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS, MEMORY, SLOWDOWN, FAIL_AFTER, OPTION_COUNT };

static const struct option_spec {
    const char *name;
    double least, most;
    bool fractional, takes_unit;
} option_specs[OPTION_COUNT] = {
    [THREADS] = {.name = "threads", .least = 1, .most = 4096},
    [MEMORY] = {.name = "memory", .least = 1, .most = 0x1p50, .fractional = true, .takes_unit = true},
    [SLOWDOWN] = {.name = "slowdown", .least = 1, .most = 1e6, .fractional = true},
    [FAIL_AFTER] = {.name = "fail_after", .least = 0, .most = 0x1p50},
};

static ferry_status parse_value(const struct option_spec *spec, const char *text, const char *end, double *out)
{
    char *rest = NULL;
    double value = spec->takes_unit ? ferry_read_size(text, &rest) : strtod(text, &rest);
    bool in_range = value >= spec->least && value <= spec->most;
    if (rest == text || rest != end || !in_range || (!spec->fractional && value != (double)(long)value))
        return ferry_fail(FERRY_INVALID, "'%.*s' is not a valid value for %s", (int)(end - text), text, spec->name);
    *out = value;
    return FERRY_OK;
}

static ferry_status parse_option(const char *text, const char *end, double *values)
{
    for (int i = 0; i < OPTION_COUNT; i++) {
        size_t length = strlen(option_specs[i].name);
        if (strncmp(text, option_specs[i].name, length) == 0 && text[length] == '=')
            return parse_value(&option_specs[i], text + length + 1, end, &values[i]);
    }
    return ferry_fail(FERRY_INVALID, "unknown option '%.*s'; sim takes threads=, memory=, slowdown= and fail_after=",
                      (int)(end - text), text);
}

static ferry_status parse_options(const char *text, ferry_cpu_options *out)
{
    double values[OPTION_COUNT] = {
        [THREADS] = omp_get_max_threads(), [MEMORY] = 0x1p33, [SLOWDOWN] = 1, [FAIL_AFTER] = -1};
    while (*text) {
        const char *end = strchrnul(text, ':');
        FERRY_TRY(parse_option(text, end, values));
        text = *end ? end + 1 : end;
    }
    *out = (ferry_cpu_options){.threads = (int)values[THREADS],
                               .memory_bytes = (size_t)values[MEMORY],
                               .slowdown = values[SLOWDOWN],
                               .fail_after = (long)values[FAIL_AFTER],
                               .junk = true};
    return FERRY_OK;
}

static ferry_status sim_describe(int ordinal, const char *options, ferry_device_info *out)
{
    (void)ordinal;
    ferry_cpu_options parsed;
    FERRY_TRY(parse_options(options, &parsed));
    ferry_cpu_describe("simulated coprocessor", &parsed, out);
    return FERRY_OK;
}

static ferry_status sim_open(int ordinal, const char *options, ferry_driver **out)
{
    (void)ordinal;
    ferry_cpu_options parsed;
    FERRY_TRY(parse_options(options, &parsed));
    return ferry_cpu_open(&parsed, out);
}

const ferry_backend ferry_sim_backend = {
    .name = "sim", .describe = sim_describe, .open = sim_open, FERRY_CPU_MECHANISMS};
