/* host_launch.c: the host code that launches one kernel. */
#include "c/diagnostic.h"
#include "emit/host.h"
#include "emit/host_spread.h"
#include "emit/variants.h"
#include "gpu/variants.h"
#include "ir/tree.h"
#include "plan/spread.h"

static void print_descriptor(struct printer *printer, const struct kernel *kernel)
{
    print_variant_options(printer, kernel);
    put_indent(printer);
    put(printer,
        "static ferry_kernel ferry_code = {.module = &ferry_this_module, .code = $d, .cpu_flags = $d, .gpu_flags = $d, "
        ".variants = &ferry_variants, .results = $s, .cpu = {",
        (long)kernel->number, (long)kernel->cpu.flags, (long)kernel->gpu.flags, spell_results(printer, kernel));
    for (int level = 0; level < kernel->compiled->versions; level++)
        put(printer, "ferry_kernel_$s_$d, ", kernel->name, (long)level);
    put(printer, kernel->cpu.finish ? "}, .cpu_finish = ferry_kernel_$s_finish};\n" : "}};\n", kernel->name);
}

/* A kernel that is one empty loop follows no pointer, so its arrays may be empty too, and thus absent. */
static const char *spell_rule(struct printer *printer, const struct kernel *kernel, const struct capture *capture)
{
    if (capture->rule != FERRY_ADDRESS_REQUIRED || !(kernel->cpu.flags & FERRY_KERNEL_LOOP) || !kernel->cpu.iterations)
        return arena_format("%d", capture->rule);
    return arena_format("(%s) ? %d : %d", spell_expr(printer, kernel->cpu.iterations), FERRY_ADDRESS_REQUIRED,
                        FERRY_ADDRESS_POINTER);
}

/* Returns how many addresses the runtime must translate. */
static long print_arguments(struct printer *printer, const struct kernel *kernel, const int **slots)
{
    const struct region *fetching = printer->region;
    printer->region = NULL;
    put_indent(printer);
    put(printer, "struct ");
    *slots = print_argument_members(printer, kernel);
    put(printer, " ferry_values;\n");
    put_line(printer, "ferry_address ferry_addresses[$d];", kernel->captures.count + 1L);
    long count = 0;
    for (long i = 0; i < kernel->captures.count; i++) {
        const struct capture *capture = &kernel->captures.items[i];
        const char *cast = capture->kind == CAPTURE_REFERENCE            ? "(ferry_size)&"
                           : capture->symbol->type->kind == TYPE_POINTER ? "(ferry_size)"
                                                                         : "";
        put_line(printer, "ferry_values.a$d = $s$N;", i, cast, capture->symbol);
        if (capture->kind == CAPTURE_VALUE && capture->prefers_device)
            put_line(printer,
                     "if ($s.state) ferry_read_if_present(&$s, (const void *)&$N, &ferry_values.a$d, sizeof $N);",
                     printer->construct, printer->construct, capture->symbol, i, capture->symbol);
        if (capture->kind == CAPTURE_VALUE)
            continue;
        put_line(printer, "if ($s.state) ferry_addresses[$d] = (ferry_address){$s, $s, $d, $s};", printer->construct,
                 count++, text_quoted(with_users_names(capture->symbol->name)), spell_rule(printer, kernel, capture),
                 (long)(*slots)[i], spell_anchor(printer, kernel->region, capture));
    }
    printer->region = fetching;
    return count;
}

static void print_sum(struct printer *printer, const char *field, expr_list sizes)
{
    put(printer, ", $s = 0", field);
    LIST_EACH(size, sizes)
        put(printer, " + $E", *size);
}

/* A hint may use the host's value of a variable, even if the device has another. */
static void print_hint(struct printer *printer, const char *field, const struct expr *value)
{
    const struct region *fetching = printer->region;
    printer->region = NULL;
    put(printer, value ? ", $s = $E" : ", $s = 0", field, value);
    printer->region = fetching;
}

/* An estimate is 0, or unknown, if a pointer that it follows may not lead to host memory. */
static void print_estimate(struct printer *printer, const struct kernel *kernel, const char *field, struct expr *value)
{
    usage uses = {0};
    struct expr *is_readable = NULL;
    usage_add_expr(&uses, value);
    LIST_EACH(used, uses) {
        const struct capture *capture = find_capture(kernel->captures, used->symbol);
        if (!used->is_followed || !capture || capture->kind != CAPTURE_POINTER || capture->rule == FERRY_ADDRESS_MAPPED)
            continue;
        const char *test = arena_format("(%s.state && ferry_has_host_copy(&%s, (const void *)%s))", printer->construct,
                                        printer->construct, variable_name(printer, used->symbol));
        is_readable = build_both(is_readable, build_external(test, INT_TYPE, kernel->token));
    }
    print_hint(printer, field, is_readable ? build_choice(is_readable, value, build_long(0, kernel->token)) : value);
}

/* Opens the block that holds the ordinary launch. Returns whether the kernel can have a shortcut. */
static bool print_shortcut(struct printer *printer, const struct kernel *kernel, expr_list scratch)
{
    if (kernel->region->spread || !kernel->work || !(kernel->cpu.flags & FERRY_KERNEL_LOOP) ||
        printer->output->module->options->checks_mappings) {
        put_open(printer, "");
        return false;
    }
    const struct region *fetching = printer->region;
    printer->region = NULL;
    put_line(printer, "static ferry_shortcut ferry_this_shortcut;");
    put_line(printer,
             scratch.count ? "char ferry_scratch_room[FERRY_SHORTCUT_SCRATCH] __attribute__((aligned(64)));" : "");
    put_indent(printer);
    put(printer, kernel->postponed ? "if (ferry_postponed_launches || " : "if (");
    put(printer, "!ferry_take_shortcut(&$s, &ferry_this_shortcut, &ferry_values.frame, $E, ", printer->construct,
        kernel->work);
    printer->region = fetching;
    put(printer, "0");
    LIST_EACH(size, scratch)
        put(printer, " + $E", *size);
    put(printer, kernel->cpu.finish ? ", ferry_kernel_$s_finish" : ", 0", kernel->name);
    put(printer, ", $s))\n", scratch.count ? "ferry_scratch_room" : "0");
    put_open(printer, "");
    return true;
}

void print_launch(struct printer *printer, struct kernel *kernel)
{
    const struct region *region = kernel->region;
    const struct piece *pieces = kernel->compiled->pieces;
    printer->at = kernel->token;
    put_open(printer, "");
    print_descriptor(printer, kernel);
    bool is_spread = kernel->spread;
    if (is_spread)
        print_spread_range(printer, kernel->spread);
    else if (region->defers_data) /* the sequential version of a spread loop, whose items still wait */
        put_line(printer, "ferry_hold(&$s);", printer->construct);
    const int *slots;
    long addresses = print_arguments(printer, kernel, &slots);
    put_line(printer, "ferry_values.thread_limit = $s_threads;", printer->construct);
    bool has_shortcut = print_shortcut(printer, kernel, pieces[LANGUAGE_CPU].gang_scratch);
    put_indent(printer);
    put(printer,
        "ferry_call ferry_this_call = {.arguments = &ferry_values, .argument_bytes = sizeof ferry_values, "
        ".addresses = ferry_addresses, .address_count = $d, .threads = $s_threads",
        addresses, printer->construct);
    /* Every field is given, or gcc first clears the whole struct with a slow string instruction. */
    put(printer, region->gangs[0] && !region->is_splittable ? ", .gangs = $s_gangs" : ", .gangs = 0",
        printer->construct);
    print_hint(printer, ".fork_threads", kernel->fork_threads);
    print_hint(printer, ".lanes", kernel->gpu.lanes ? use(kernel->gpu.lanes) : NULL);
    print_hint(printer, ".cpu_iterations", kernel->cpu.iterations);
    print_estimate(printer, kernel, ".gpu_iterations", kernel->gpu.iterations);
    for (int axis = 0; axis < TILE_AXES; axis++)
        print_estimate(printer, kernel, arena_format(".gpu_extents[%d]", axis),
                       variant_options_of(kernel)->extents[axis]);
    struct expr *apart = variant_options_of(kernel)->are_apart;
    struct expr *is_on_device = build_external(arena_format("!!%s.state", printer->construct), INT_TYPE, kernel->token);
    print_hint(printer, ".are_apart", apart ? build_both(is_on_device, apart) : NULL);
    print_hint(printer, ".work", kernel->work);
    print_hint(printer, ".traffic", kernel->traffic);
    print_sum(printer, ".cpu_gang_bytes", pieces[LANGUAGE_CPU].gang_scratch);
    for (int language = 0; language < FERRY_GPU_LANGUAGES; language++) {
        print_sum(printer, arena_format(".gpu[%d].gang_bytes", language), pieces[language].gang_scratch);
        print_sum(printer, arena_format(".gpu[%d].thread_bytes", language), pieces[language].thread_scratch);
    }
    put(printer, ", .geometry = 0};\n");
    if (kernel->postponed)
        print_postponement(printer, kernel, slots);
    if (is_spread)
        print_spread_launch(printer, kernel, slots);
    else
        put_line(printer, "ferry_launch(&$s, &ferry_code, &ferry_this_call);", printer->construct);
    if (has_shortcut)
        put_line(printer, "ferry_find_shortcut(&$s, &ferry_code, &ferry_this_shortcut);", printer->construct);
    put_close(printer);
    put_close(printer);
}
