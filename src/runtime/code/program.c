#include "code/program.h"

#include "base/entry.h"
#include "code/cache.h"
#include "code/finished.h"
#include "code/reach.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ferry_built_program {
    struct ferry_built_program *next;
    ferry_device *device;
    unsigned long generation; /* in which its text was last found current */
    char *text;
    ferry_program *program; /* null while a thread builds it, or if that failed */
    bool is_building, is_variant;
} ferry_built_program;

static pthread_cond_t build_ended = PTHREAD_COND_INITIALIZER;

static ferry_reach reach_runnable_kernels(const ferry_module *module, const ferry_device *device)
{
    ferry_symbol **kernels = ferry_new((size_t)module->code_count * sizeof(ferry_symbol *));
    size_t count = 0;
    for (int i = 0; i < module->code_count; i++) {
        if (!(module->code[i].flags & FERRY_CODE_KERNEL))
            continue;
        kernels[count] = &module->state->symbols[i];
        ferry_reach reach = ferry_reach_from(&kernels[count], 1, device);
        count += !*reach.obstacle;
        free(reach.symbols);
    }
    ferry_reach all = ferry_reach_from(kernels, count, device);
    free(kernels);
    return all;
}

static void write_part(FILE *text, const char *part)
{
    if (part)
        fprintf(text, "%s\n", part);
}

static bool is_first_of_its_module(const ferry_reach *reach, size_t index)
{
    for (size_t i = index; i-- > 0;)
        if (reach->symbols[i]->module == reach->symbols[index]->module)
            return false;
    return true;
}

/* Where the modules of one program disagree about floating point, the stricter wins. */
static unsigned strictest(unsigned a, unsigned b)
{
    return (a & b & FERRY_MODULE_FAST_MATH) | ((a | b) & FERRY_MODULE_NO_CONTRACT);
}

static unsigned write_program(FILE *text, const ferry_module *module, ferry_reach reach)
{
    int language = reach.language;
    unsigned flags = module->flags;
    write_part(text, module->prelude[language]);
    for (size_t i = 0; i < reach.count; i++) {
        const ferry_module *involved = reach.symbols[i]->module;
        if (!is_first_of_its_module(&reach, i))
            continue;
        fprintf(text, "#define FERRY_GLOBALS_%s %d\n", involved->id, involved->first_global);
        write_part(text, involved->declarations[language]);
        flags = strictest(flags, involved->flags);
    }
    for (size_t i = 0; i < reach.count; i++)
        write_part(text, reach.symbols[i]->code->text[language]);
    return flags;
}

static ferry_status gather_text(const char *definitions, const ferry_module *module, ferry_reach reach, char **text,
                                unsigned *flags)
{
    size_t length = 0;
    FILE *file = open_memstream(text, &length);
    if (file) {
        fputs(definitions, file);
        *flags = write_program(file, module, reach);
    }
    return file && fclose(file) == 0 ? FERRY_OK : ferry_fail(FERRY_NO_MEMORY, "out of host memory");
}

static ferry_status build(ferry_built_program *built, unsigned flags)
{
    ferry_device *device = built->device;
    ferry_program *program = NULL;
    bool was_cached = false;
    built->is_building = true;
    pthread_mutex_unlock(&ferry_modules_lock);
    ferry_span span = ferry_span_start(NULL);
    ferry_status status = ferry_cache_build(device->backend, device->driver, built->text, flags, &program, &was_cached);
    FERRY_FINISH(&span, .kind = was_cached ? FERRY_EVENT_CACHE_HIT : FERRY_EVENT_COMPILE, .device = device);
    pthread_mutex_lock(&ferry_modules_lock);
    built->is_building = false;
    built->program = program;
    pthread_cond_broadcast(&build_ended);
    return status == FERRY_OK ? FERRY_OK : ferry_fail(status, "cannot build this file's kernels: %s", ferry_failure());
}

static ferry_built_program *latest_for(const ferry_device *device, const ferry_module *module)
{
    ferry_built_program *built = module->state->programs;
    while (built && (built->device != device || built->is_variant))
        built = built->next;
    return built;
}

/* Takes over `fresh`, which has its text. An embedded image spares the compiler, if the device accepts it. */
static ferry_status load_or_build(ferry_module *module, ferry_built_program fresh, const ferry_reach *reach,
                                  unsigned flags)
{
    ferry_status loaded = ferry_finished_load(fresh.device, module, reach, &fresh.program);
    module->state->programs = ferry_duplicate(&fresh, sizeof fresh);
    if (loaded == FERRY_OK)
        return FERRY_OK;
    char refusal[256];
    snprintf(refusal, sizeof refusal, "%s", ferry_failure());
    ferry_status status = build(module->state->programs, flags);
    if (status != FERRY_OK && loaded != FERRY_ABSENT)
        return ferry_fail(status, "%s; and the embedded kernels do not serve: %s", ferry_failure(), refusal);
    return status;
}

/* `latest` may be null. */
static ferry_status refresh(ferry_device *device, ferry_module *module, ferry_built_program *latest)
{
    ferry_built_program fresh = {
        .next = module->state->programs, .device = device, .generation = ferry_modules_generation};
    ferry_reach reach = reach_runnable_kernels(module, device);
    unsigned flags = 0;
    ferry_status status = gather_text("", module, reach, &fresh.text, &flags);
    if (status == FERRY_OK && latest && latest->program && strcmp(latest->text, fresh.text) == 0) {
        latest->generation = fresh.generation;
        free(fresh.text);
    } else if (status == FERRY_OK) {
        status = load_or_build(module, fresh, &reach, flags);
    }
    free(reach.symbols);
    return status;
}

ferry_status ferry_program_get(ferry_device *device, ferry_module *module, ferry_program **out)
{
    for (;;) {
        ferry_built_program *built = latest_for(device, module);
        if (built && built->is_building) {
            pthread_cond_wait(&build_ended, &ferry_modules_lock);
        } else if (!built || !built->program || built->generation != ferry_modules_generation) {
            FERRY_TRY(refresh(device, module, built));
        } else {
            *out = built->program;
            return FERRY_OK;
        }
    }
}

ferry_status ferry_program_build_variant(ferry_device *device, const ferry_kernel *kernel, const char *definitions,
                                         ferry_program **out)
{
    ferry_module_state *state = kernel->module->state;
    ferry_symbol *root = &state->symbols[kernel->code];
    ferry_built_program fresh = {.next = state->programs, .device = device, .is_variant = true};
    unsigned flags = 0;
    ferry_reach reach = ferry_reach_from(&root, 1, device);
    ferry_status status = gather_text(definitions, kernel->module, reach, &fresh.text, &flags);
    free(reach.symbols);
    FERRY_TRY(status);
    ferry_built_program *built = state->programs = ferry_duplicate(&fresh, sizeof fresh);
    FERRY_TRY(build(built, flags));
    *out = built->program;
    return FERRY_OK;
}

void ferry_programs_destroy(ferry_module *module)
{
    ferry_finished_forget(module);
    while (module->state->programs) {
        ferry_built_program *built = module->state->programs;
        if (built->is_building) {
            pthread_cond_wait(&build_ended, &ferry_modules_lock);
            continue;
        }
        module->state->programs = built->next;
        if (built->program)
            built->device->backend->unload(built->program);
        free(built->text);
        free(built);
    }
}
