#include "launch/variant.h"

#include "base/entry.h"
#include "base/settings.h"
#include "code/program.h"
#include "launch/stacks.h"
#include "launch/tiles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE_WORK = 1 << 20, /* below this a launch's own latency hides what a variant could gain */
    MOST_VARIANTS = 4,
    MOST_WITH_SIZES = 2 /* sizes that have changed twice will change again */
};
#define NEVER ((ferry_size)-1)

static ferry_size least_work;

static void read_setting(void)
{
    const char *value = ferry_setting_value(FERRY_SETTING_SPECIALISE);
    least_work = !value ? LARGE_WORK : strcmp(value, "always") == 0 ? 0 : NEVER;
    if (value && least_work && strcmp(value, "never") != 0) {
        ferry_fail(FERRY_INVALID, "FERRY_SPECIALISE is '%s', but must be always, never or unset", value);
        ferry_stop(NULL, NULL);
    }
}

static bool may_have_variants(const ferry_plan *plan)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_setting);
    return plan->kernel->variants && !plan->device->info.lacks_compiler && plan->device->info.is_gpu &&
           least_work != NEVER;
}

static bool fixes_sizes(const ferry_variant_options *options, const ferry_assumptions *assumes)
{
    for (int i = 0; i < options->fixable_count; i++)
        if ((assumes->fixed >> i & 1) && !options->fixables[i].is_table)
            return true;
    return false;
}

/* ---- Building ---- */

static void write_table(FILE *text, int number, const unsigned char *table, size_t bytes)
{
    fprintf(text, "__constant__ const __align__(16) unsigned char ferry_table_%d[] = {", number);
    for (size_t i = 0; i < bytes; i++)
        fprintf(text, "%d,", table[i]);
    fputs("};\n", text);
}

/* The names are those of the compiler's prelude. */
static void write_definitions(FILE *text, const ferry_variant_options *options, const ferry_assumptions *assumes)
{
    const struct {
        const char *name;
        int value;
    } facts[] = {{"APART", assumes->apart},
                 {"NARROW", assumes->narrow},
                 {"ALIGNED", assumes->aligned},
                 {"WIDTH", assumes->width > 1 ? assumes->width : 0},
                 {"TILE", assumes->tile_side},
                 {"WHOLE", assumes->whole_tiles},
                 {"STAGED", assumes->tile_side && options->tiling.depth},
                 {"SIZED", __builtin_popcount(assumes->fixed) == options->fixable_count}};
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        if (facts[i].value)
            fprintf(text, "#define FERRY_VARIANT_%s %d\n", facts[i].name, facts[i].value);
    fputs("#define FERRY_VARIANT_FIXED(number, argument) FERRY_FIXED_##number(argument)\n", text);
    for (int i = 0; i < options->fixable_count; i++) {
        if (!(assumes->fixed >> i & 1)) {
            fprintf(text, "#define FERRY_FIXED_%d(argument) (argument)\n", i);
        } else if (options->fixables[i].is_table) {
            write_table(text, i, (const unsigned char *)assumes->values[i], options->fixables[i].bytes);
            fprintf(text, "#define FERRY_FIXED_%d(argument) ferry_table_%d\n", i, i);
        } else {
            fprintf(text, "#define FERRY_FIXED_%d(argument) %lu\n", i, assumes->values[i]);
        }
    }
}

static ferry_gpu_needs needs_of(const ferry_plan *plan, ferry_entry *entry, int max_threads,
                                const ferry_assumptions *assumes)
{
    const ferry_device *device = plan->device;
    ferry_gpu_needs needs = {.kernel_flags = plan->kernel->gpu_flags,
                             .language = device->backend->language,
                             .has_warps = device->backend->has_warps,
                             .max_threads = max_threads,
                             .arena_bytes = plan->arena_bytes,
                             .width = assumes->width,
                             .tiling = assumes->tile_side ? &plan->kernel->variants->tiling : NULL,
                             .tile_side = assumes->tile_side};
    for (int i = 0; device->backend->occupancy && i < FERRY_GANG_SIZES; i++)
        if (ferry_gang_sizes[i] <= needs.max_threads)
            needs.resident_gangs[i] = device->backend->occupancy(device->driver, entry, ferry_gang_sizes[i]);
    return needs;
}

/* Lowers `*max_threads` to the entry's own limit. */
static ferry_status find_entry(const ferry_plan *plan, ferry_program *program, const char *suffix, ferry_entry **out,
                               int *max_threads)
{
    const char *stem = plan->kernel->module->code[plan->kernel->code].name;
    char *name = ferry_new(strlen(stem) + strlen(suffix) + 1);
    stpcpy(stpcpy(name, stem), suffix);
    int own = *max_threads;
    ferry_status status = plan->device->backend->find(program, name, out, &own);
    free(name);
    *max_threads = own < *max_threads ? own : *max_threads;
    return status;
}

/* Sets the variant's entry last, and only if all is well. */
static ferry_status load(const ferry_plan *plan, ferry_program *program, ferry_variant *variant)
{
    const ferry_backend *backend = plan->device->backend;
    unsigned flags = plan->kernel->gpu_flags;
    ferry_entry *entry = NULL;
    int max_threads = plan->device->info.max_threads;
    if (plan->recurses && backend->size_stacks)
        FERRY_TRY(ferry_stacks_allow_recursion(plan->device));
    FERRY_TRY(find_entry(plan, program, "", &entry, &max_threads));
    if ((flags & FERRY_KERNEL_FINISH) && !((flags & FERRY_KERNEL_SELF_FINISH) && backend->finishes_in_one_launch))
        FERRY_TRY(find_entry(plan, program, "_finish", &variant->finish, &max_threads));
    variant->needs = needs_of(plan, entry, max_threads, &variant->assumes);
    variant->entry = entry;
    return FERRY_OK;
}

/* These two need ferry_modules_lock, and let go of it while they compile. */

static ferry_status build_general(ferry_plan *plan)
{
    ferry_variant general = {.assumes.width = 1};
    ferry_program *program = NULL;
    FERRY_TRY(ferry_program_get(plan->device, plan->kernel, &program));
    if (plan->general)
        return FERRY_OK;
    FERRY_TRY(load(plan, program, &general));
    __atomic_store_n(&plan->general, ferry_duplicate(&general, sizeof general), __ATOMIC_RELEASE);
    return FERRY_OK;
}

static ferry_status build_variant(const ferry_plan *plan, ferry_variant *variant)
{
    char *definitions = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&definitions, &length);
    if (text)
        write_definitions(text, plan->kernel->variants, &variant->assumes);
    if (!text || fclose(text) != 0)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    ferry_program *program = NULL;
    ferry_status status = ferry_program_get_variant(plan->device, plan->kernel, definitions, &program);
    free(definitions);
    return status == FERRY_OK ? load(plan, program, variant) : status;
}

/* ---- Choosing ---- */

struct search {
    ferry_variant *found;
    int variants, with_sizes;
};

static struct search search(ferry_plan *plan, const ferry_assumptions *assumes)
{
    struct search result = {0};
    for (ferry_variant *variant = __atomic_load_n(&plan->variants, __ATOMIC_ACQUIRE); variant;
         variant = variant->next) {
        if (ferry_assumptions_equal(&variant->assumes, assumes))
            result.found = variant;
        result.variants++;
        result.with_sizes += fixes_sizes(plan->kernel->variants, &variant->assumes);
    }
    return result;
}

static bool has_room(const ferry_plan *plan, const ferry_assumptions *assumes, struct search known)
{
    return known.variants < MOST_VARIANTS &&
           (known.with_sizes < MOST_WITH_SIZES || !fixes_sizes(plan->kernel->variants, assumes));
}

static ferry_variant *add(ferry_plan *plan, ferry_variant variant)
{
    variant.next = plan->variants;
    ferry_variant *added = ferry_duplicate(&variant, sizeof variant);
    __atomic_store_n(&plan->variants, added, __ATOMIC_RELEASE);
    return added;
}

/* Null if the kernel has all the variants that it may have. Threads that need the same one share its compilation. */
static const ferry_variant *find_or_build(ferry_plan *plan, const ferry_site *site, const ferry_assumptions *assumes)
{
    struct search known = search(plan, assumes);
    if (known.found || !has_room(plan, assumes, known))
        return known.found;
    ferry_variant fresh = {.assumes = *assumes};
    pthread_mutex_lock(&ferry_modules_lock);
    ferry_status status = build_variant(plan, &fresh);
    known = search(plan, assumes);
    const ferry_variant *variant = known.found ? known.found : add(plan, fresh);
    pthread_mutex_unlock(&ferry_modules_lock);
    if (status != FERRY_OK && !known.found) {
        ferry_fail(status, "the region runs in its general form: %s", ferry_failure());
        ferry_warn(site, plan->device);
    }
    return variant;
}

static const ferry_variant *find_with_fixed_values(ferry_plan *plan, const ferry_site *site, const ferry_call *call,
                                                   const ferry_assumptions *common)
{
    const ferry_variant *variant = NULL;
    for (int with_sizes = 1; !variant && with_sizes >= 0; with_sizes--) {
        ferry_assumptions assumes = *common;
        ferry_assumptions_fix(plan, call, with_sizes, &assumes);
        if (ferry_assumptions_equal(&assumes, &(ferry_assumptions){.width = 1}))
            return NULL;
        variant = find_or_build(plan, site, &assumes);
    }
    return variant && variant->entry ? variant : NULL;
}

/* Null if the launch gets the general form. Only the compiler knows whether a tile's threads fit in one gang. */
static const ferry_variant *specialise(ferry_plan *plan, const ferry_site *site, const ferry_call *call)
{
    ferry_assumptions common;
    if (!ferry_assumptions_find(plan, call, least_work, &common))
        return NULL;
    const ferry_variant *variant = find_with_fixed_values(plan, site, call, &common);
    if (!common.tile_side || (variant && variant->needs.max_threads >= ferry_tile_threads(variant->needs.tiling)))
        return variant;
    common.tile_side = 0;
    common.whole_tiles = false;
    return find_with_fixed_values(plan, site, call, &common);
}

ferry_status ferry_variant_general(ferry_plan *plan, const ferry_variant **out)
{
    *out = __atomic_load_n(&plan->general, __ATOMIC_ACQUIRE);
    if (*out)
        return FERRY_OK;
    pthread_mutex_lock(&ferry_modules_lock);
    ferry_status status = build_general(plan);
    *out = plan->general;
    pthread_mutex_unlock(&ferry_modules_lock);
    return status;
}

ferry_status ferry_variant_choose(ferry_plan *plan, const ferry_site *site, const ferry_call *call,
                                  const ferry_variant **out)
{
    *out = may_have_variants(plan) ? specialise(plan, site, call) : NULL;
    return *out ? FERRY_OK : ferry_variant_general(plan, out);
}

void ferry_variants_destroy(ferry_plan *plan)
{
    free(plan->general);
    while (plan->variants) {
        ferry_variant *variant = plan->variants;
        plan->variants = variant->next;
        free(variant);
    }
}
