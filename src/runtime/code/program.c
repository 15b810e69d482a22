#include "code/program.h"

#include "base/entry.h"
#include "code/cache.h"
#include "code/images.h"
#include "code/reach.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ferry_built_program {
    struct ferry_built_program *next;
    ferry_device *device;
    const ferry_kernel *kernel; /* null if it holds all of the module's that it can */
    char *text;                 /* null for an embedded image */
    ferry_program *program;     /* null while a thread builds it, or if that failed */
    bool is_building;
} ferry_built_program;

static pthread_cond_t build_ended = PTHREAD_COND_INITIALIZER;

/* ---- Text ---- */

static ferry_reach reach_of(const ferry_kernel *kernel, const ferry_device *device)
{
    ferry_symbol *root = &kernel->module->state->symbols[kernel->code];
    return ferry_reach_from(&root, 1, device);
}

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
    int language = reach.backend->language;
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

/* ---- Building ---- */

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
    return status == FERRY_OK ? FERRY_OK : ferry_fail(status, "the kernel does not compile: %s", ferry_failure());
}

static ferry_built_program *add(ferry_module *module, ferry_built_program wanted)
{
    wanted.next = module->state->programs;
    return module->state->programs = ferry_duplicate(&wanted, sizeof wanted);
}

static ferry_built_program *find(const ferry_module *module, const ferry_built_program *wanted)
{
    for (ferry_built_program *built = module->state->programs; built; built = built->next)
        if (built->device == wanted->device && built->kernel == wanted->kernel &&
            (built->text && wanted->text ? strcmp(built->text, wanted->text) == 0 : built->text == wanted->text))
            return built;
    return NULL;
}

/* Takes over `reach`. A kernel that failed is compiled again, for its log; a whole module that failed is not. */
static ferry_status get_compiled(ferry_module *module, ferry_built_program wanted, const char *definitions,
                                 ferry_reach reach, ferry_program **out)
{
    unsigned flags = 0;
    ferry_status status = gather_text(definitions, module, reach, &wanted.text, &flags);
    free(reach.symbols);
    FERRY_TRY(status);
    ferry_built_program *built = find(module, &wanted);
    bool is_new = !built;
    if (is_new)
        built = add(module, wanted);
    else
        free(wanted.text);
    while (built->is_building)
        pthread_cond_wait(&build_ended, &ferry_modules_lock);
    if (!built->program && (is_new || built->kernel))
        FERRY_TRY(build(built, flags));
    *out = built->program;
    return built->program ? FERRY_OK : FERRY_BUILD_FAILED;
}

static ferry_status get_embedded(ferry_device *device, const ferry_kernel *kernel, ferry_program **out)
{
    ferry_reach reach = reach_of(kernel, device);
    bool is_embedded = ferry_image_holds(kernel->module, &reach);
    free(reach.symbols);
    if (!is_embedded)
        return FERRY_ABSENT;
    ferry_built_program wanted = {.device = device};
    const ferry_built_program *loaded = find(kernel->module, &wanted);
    if (!loaded) {
        FERRY_TRY(ferry_image_load(device, kernel->module, &wanted.program));
        loaded = add(kernel->module, wanted);
    }
    *out = loaded->program;
    return FERRY_OK;
}

ferry_status ferry_program_get_variant(ferry_device *device, const ferry_kernel *kernel, const char *definitions,
                                       ferry_program **out)
{
    return get_compiled(kernel->module, (ferry_built_program){.device = device, .kernel = kernel}, definitions,
                        reach_of(kernel, device), out);
}

ferry_status ferry_program_get(ferry_device *device, const ferry_kernel *kernel, ferry_program **out)
{
    if (device->info.compiles_lazily && get_compiled(kernel->module, (ferry_built_program){.device = device}, "",
                                                     reach_runnable_kernels(kernel->module, device), out) == FERRY_OK)
        return FERRY_OK;
    ferry_status embedded = get_embedded(device, kernel, out);
    if (embedded == FERRY_OK)
        return FERRY_OK;
    char refusal[256];
    snprintf(refusal, sizeof refusal, "%s", ferry_failure());
    ferry_status status = ferry_program_get_variant(device, kernel, "", out);
    if (status != FERRY_OK && embedded != FERRY_ABSENT)
        return ferry_fail(status, "%s; and the embedded kernels do not serve: %s", ferry_failure(), refusal);
    return status;
}

bool ferry_program_is_at_hand(const ferry_device *device, const ferry_kernel *kernel)
{
    const ferry_built_program *built = kernel->module->state ? kernel->module->state->programs : NULL;
    while (built && !(built->device == device && built->program && (!built->kernel || built->kernel == kernel)))
        built = built->next;
    return built != NULL;
}

void ferry_programs_destroy(ferry_module *module)
{
    ferry_image_forget(module);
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
