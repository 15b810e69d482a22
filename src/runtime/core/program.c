#include "core/program.h"

#include "core/cache.h"
#include "core/entry.h"
#include "core/reach.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ferry_built_program {
    struct ferry_built_program *next;
    ferry_device *device;
    unsigned long generation; /* in which its text was last found current */
    char *text;
    ferry_program *program;
} ferry_built_program;

static ferry_reach reach_runnable_kernels(const ferry_module *module, int language)
{
    ferry_symbol **kernels = ferry_new((size_t)module->code_count * sizeof(ferry_symbol *));
    size_t count = 0;
    for (int i = 0; i < module->code_count; i++) {
        if (!(module->code[i].flags & FERRY_CODE_KERNEL))
            continue;
        kernels[count] = &module->state->symbols[i];
        ferry_reach reach = ferry_reach_from(&kernels[count], 1, language);
        count += !*reach.obstacle;
        free(reach.symbols);
    }
    ferry_reach all = ferry_reach_from(kernels, count, language);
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

static unsigned write_program(FILE *text, const ferry_module *module, int language)
{
    ferry_reach reach = reach_runnable_kernels(module, language);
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
    free(reach.symbols);
    return flags;
}

static ferry_status gather_text(const ferry_module *module, int language, char **text, unsigned *flags)
{
    size_t length = 0;
    FILE *file = open_memstream(text, &length);
    if (file)
        *flags = write_program(file, module, language);
    return file && fclose(file) == 0 ? FERRY_OK : ferry_fail(FERRY_NO_MEMORY, "out of host memory");
}

static ferry_status build(ferry_device *device, ferry_module *module, const char *text, unsigned flags)
{
    ferry_program *program = NULL;
    bool was_cached = false;
    ferry_status status = ferry_cache_build(device->backend, device->driver, text, flags, &program, &was_cached);
    if (status != FERRY_OK)
        return ferry_fail(status, "cannot build this file's kernels: %s", ferry_failure());
    ferry_emit(device, was_cached ? FERRY_EVENT_CACHE_HIT : FERRY_EVENT_COMPILE, 1);
    ferry_built_program built = {.next = module->state->programs,
                                 .device = device,
                                 .text = ferry_duplicate(text, strlen(text) + 1),
                                 .program = program};
    module->state->programs = ferry_duplicate(&built, sizeof built);
    return FERRY_OK;
}

static ferry_built_program *latest_for(const ferry_device *device, const ferry_module *module)
{
    ferry_built_program *built = module->state->programs;
    while (built && built->device != device)
        built = built->next;
    return built;
}

ferry_status ferry_program_get(ferry_device *device, ferry_module *module, ferry_program **out)
{
    ferry_built_program *built = latest_for(device, module);
    if (!built || built->generation != ferry_modules_generation) {
        char *text = NULL;
        unsigned flags = 0;
        ferry_status status = gather_text(module, device->backend->language, &text, &flags);
        if (status == FERRY_OK && text && (!built || strcmp(built->text, text) != 0))
            status = build(device, module, text, flags);
        free(text);
        FERRY_TRY(status);
        built = latest_for(device, module);
        built->generation = ferry_modules_generation;
    }
    *out = built->program;
    return FERRY_OK;
}

void ferry_programs_destroy(ferry_module *module)
{
    while (module->state->programs) {
        ferry_built_program *built = module->state->programs;
        module->state->programs = built->next;
        built->device->backend->unload(built->program);
        free(built->text);
        free(built);
    }
}
