/* module.c: puts the C form together: the ABI, the user's code, the CPU's device code, and tables that hold the GPU
 * text and register it when the program is loaded. */
#include "c/diagnostic.h"
#include "emit/arithmetic.h"
#include "emit/emit.h"
#include "emit/host.h"
#include "emit/image.h"
#include "emit/variants.h"
#include "ir/grid.h"
#include "ir/tree.h"
#include "vectorise/vectorise.h"

#include <string.h>

extern const char embedded_abi_h[], embedded_variant_inc[], embedded_grid_kernel_h[], embedded_active_set_h[],
    embedded_spread_h[], embedded_time_loop_h[], embedded_cpu_inc[], embedded_x86_64_inc[], embedded_cuda_inc[],
    embedded_opencl_inc[], embedded_gpu_inc[];

struct code {
    const char *name;
    const struct token *token;
    struct piece *pieces; /* one for each device language */
};

struct assembler {
    struct module *module;
    struct output outputs[DEVICE_LANGUAGES];
    LIST(struct code) codes; /* the kernels, in order, then the routines that have bodies */
};

static bool reaches(struct piece *from, const struct symbol *target)
{
    LIST_EACH(callee, from->calls) {
        if (*callee == target)
            return true;
        struct routine *routine = facts_of(*callee)->code;
        if (routine->searched_for == target || !routine->pieces)
            continue;
        routine->searched_for = target;
        if (reaches(&routine->pieces[LANGUAGE_OPENCL], target))
            return true;
    }
    return false;
}

/* OpenCL forbids recursion, and an arena has room for one call of each routine. */
static void mark_recursion(const struct routine *routine)
{
    if (!reaches(&routine->pieces[LANGUAGE_OPENCL], routine->symbol))
        return;
    for (int language = 0; language < FERRY_GPU_LANGUAGES; language++) {
        struct printer printer = {.language = (enum language)language, .piece = &routine->pieces[language]};
        if (language == FERRY_OPENCL || printer.piece->arena_bytes)
            note_obstacle(&printer, routine->symbol->function->first,
                          arena_format("recursion in '%s'", routine->symbol->name));
    }
}

static void print_device_code(struct assembler *a)
{
    struct module *module = a->module;
    for (int language = 0; language < DEVICE_LANGUAGES; language++)
        a->outputs[language] = (struct output){.module = module, .language = (enum language)language};
    LIST_EACH(entry, module->kernels) {
        struct kernel *kernel = *entry;
        kernel->compiled = arena_allocate(sizeof *kernel->compiled);
        for (int language = 0; language < DEVICE_LANGUAGES; language++)
            kernel->compiled->pieces[language] =
                print_kernel(&a->outputs[language], kernel, &kernel->compiled->versions);
        LIST_PUSH(a->codes, (struct code){arena_format("ferry_kernel_%s", kernel->name), kernel->token,
                                          kernel->compiled->pieces});
    }
    LIST_EACH(grid, module->grids) {
        struct kernel *kernel = &(*grid)->kernel;
        kernel->number = a->codes.count;
        kernel->compiled = arena_allocate(sizeof *kernel->compiled);
        for (int language = 0; language < DEVICE_LANGUAGES; language++)
            kernel->compiled->pieces[language] = print_grid(&a->outputs[language], *grid);
        LIST_PUSH(a->codes, (struct code){arena_format("ferry_kernel_%s", kernel->name), kernel->token,
                                          kernel->compiled->pieces});
    }
    struct printer namer = {.output = &a->outputs[LANGUAGE_CUDA], .language = LANGUAGE_CUDA};
    LIST_EACH(entry, module->routines) {
        struct routine *routine = *entry;
        struct piece *pieces = arena_allocate(DEVICE_LANGUAGES * sizeof *pieces);
        for (int language = 0; language < DEVICE_LANGUAGES; language++)
            pieces[language] = print_routine(&a->outputs[language], routine);
        if (routine->body) {
            routine->pieces = pieces;
            LIST_PUSH(a->codes,
                      (struct code){routine_name(&namer, routine->symbol), routine->symbol->function->first, pieces});
        }
    }
    LIST_EACH(routine, module->routines)
        if ((*routine)->body)
            mark_recursion(*routine);
    LIST_EACH(code, a->codes) {
        const char *cuda = code->pieces[LANGUAGE_CUDA].obstacle, *opencl = code->pieces[LANGUAGE_OPENCL].obstacle;
        if (module->options->info && (cuda || opencl))
            note_at(code->token, "%s cannot run this, because of %s",
                    cuda && opencl ? "a GPU"
                    : cuda         ? "CUDA"
                                   : "OpenCL",
                    cuda ? cuda : opencl);
    }
}

static const char *gpu_prelude(int language)
{
    return arena_format("%s%s%s", language == FERRY_CUDA ? embedded_cuda_inc : embedded_opencl_inc,
                        embedded_variant_inc, embedded_gpu_inc);
}

static const char *declarations(struct output *output)
{
    define_remaining_records(output);
    return arena_format("%s%s", text_string(&output->types), text_string(&output->prototypes));
}

static void emit_gpu_form(struct assembler *a, int language, struct text *out)
{
    text_format(out, "%s#define FERRY_GLOBALS_%s 0\n%s", gpu_prelude(language), a->module->id,
                declarations(&a->outputs[language]));
    LIST_EACH(code, a->codes) {
        const struct piece *piece = &code->pieces[language];
        long number = code - a->codes.items;
        if (a->module->kernels.count && number <= a->module->kernels.count)
            define_variant(out, number < a->module->kernels.count ? a->module->kernels.items[number] : NULL, language);
        if (piece->obstacle)
            text_format(out, "\n// %s is left out: %s\n", code->name, text_quoted(piece->obstacle));
        else
            text_format(out, "\n%s", text_string(&piece->text));
    }
}

static void print_code_entry(struct printer *printer, const struct code *code)
{
    const struct piece *pieces = code->pieces;
    struct printer namer = {.output = printer->output, .language = LANGUAGE_CUDA};
    symbol_list callees = {0}, globals = {0};
    put(printer, "    {$s, $d, {", text_quoted(code->name),
        (long)(pieces[LANGUAGE_CUDA].flags | pieces[LANGUAGE_OPENCL].flags));
    for (int language = 0; language < FERRY_GPU_LANGUAGES; language++)
        put(printer, "\n     $s,", pieces[language].obstacle ? "0" : text_quoted(text_string(&pieces[language].text)));
    put(printer, "},\n     {");
    for (int language = 0; language < FERRY_GPU_LANGUAGES; language++)
        put(printer, "$s, ", pieces[language].obstacle ? text_quoted(pieces[language].obstacle) : "0");
    put(printer, "}, (const char *const[]){");
    /* One form may inline a function that another calls. */
    for (int language = 0; language < DEVICE_LANGUAGES; language++)
        LIST_EACH(callee, pieces[language].calls)
            symbols_add(&callees, *callee);
    LIST_EACH(callee, callees)
        put(printer, "$s, ", text_quoted(routine_name(&namer, *callee)));
    put(printer, "0}, (const int[]){");
    for (int language = 0; language < DEVICE_LANGUAGES; language++)
        LIST_EACH(global, pieces[language].globals)
            symbols_add(&globals, *global);
    LIST_EACH(global, globals)
        put(printer, "$d, ", facts_of(*global)->global_number - 1L);
    put(printer, "-1}, {$d, $d}},\n", pieces[LANGUAGE_CUDA].arena_bytes, pieces[LANGUAGE_OPENCL].arena_bytes);
}

static bool has_time_loops(const struct module *module)
{
    LIST_EACH(kernel, module->kernels)
        if ((*kernel)->postponed)
            return true;
    return false;
}

static bool spreads_a_loop(const struct module *module)
{
    LIST_EACH(action, module->regions)
        if ((*action)->region->spread)
            return true;
    return false;
}

static void print_registration(struct assembler *a, struct printer *printer)
{
    const struct module *module = a->module;
    const struct options *options = module->options;
    put(printer, "static const ferry_code ferry_codes[] = {\n");
    LIST_EACH(code, a->codes)
        print_code_entry(printer, code);
    long flags = (options->fast_math ? FERRY_MODULE_FAST_MATH : 0) |
                 (options->no_contract ? FERRY_MODULE_NO_CONTRACT : 0) |
                 (options->prefers_host ? FERRY_MODULE_PREFERS_HOST : 0);
    put(printer, "    {0}};\nstatic ferry_module ferry_this_module = {$s, $d, {\n", text_quoted(module->id), flags);
    for (int language = 0; language < FERRY_GPU_LANGUAGES; language++)
        put(printer, "    $s,\n", text_quoted(a->codes.count ? gpu_prelude(language) : ""));
    put(printer, "    }, {\n");
    for (int language = 0; language < FERRY_GPU_LANGUAGES; language++)
        put(printer, "    $s,\n", text_quoted(declarations(&a->outputs[language])));
    put(printer, "    }, ferry_codes, $d, ferry_globals, $d};\n", (long)a->codes.count, (long)module->globals.count);
    put(printer,
        "__attribute__((constructor(101))) static void ferry_load(void) { $sferry_register(&ferry_this_module); }\n"
        "__attribute__((destructor(101))) static void ferry_unload(void) { ferry_unregister(&ferry_this_module); }\n",
        spreads_a_loop(module) ? "ferry_expect_spread(); " : "");
}

static void add_without_directives(struct text *out, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        if (*text != '#')
            text_format(out, "%.*s\n", (int)length, text);
        text += length + (text[length] == '\n');
    }
}

static void emit_preamble(struct assembler *a, struct text *out)
{
    const struct source *source = a->module->unit->source;
    /* The first marker names the unit, and the host compiler reads the working folder from the second. */
    text_append(out, source->text, (size_t)(source->tokens->text - source->text));
    text_add(out, "\n# 1 \"<ferry>\" 3\n");
    add_without_directives(out, embedded_abi_h);
    if (spreads_a_loop(a->module))
        add_without_directives(out, embedded_spread_h);
    if (has_time_loops(a->module))
        add_without_directives(out, embedded_time_loop_h);
    if (a->module->grids.count)
        add_without_directives(out, embedded_grid_kernel_h);
    if (!a->module->options->cuda) /* whose header includes it */
        add_without_directives(out, embedded_active_set_h);
    begin_device_arithmetic(a->module, out);
    add_without_directives(out, embedded_cpu_inc);
    text_add(out, vector_declarations(a->module));
#ifdef __x86_64__
    add_without_directives(out, embedded_x86_64_inc);
#endif
    end_device_arithmetic(a->module, out);
    text_add(out, text_string(&a->outputs[LANGUAGE_CPU].before_host_code));
    if (a->codes.count || a->module->globals.count || a->module->options->prefers_host)
        text_add(out, "static ferry_module ferry_this_module;\n");
    LIST_EACH(kernel, a->module->kernels) {
        for (int level = 0; level < (*kernel)->compiled->versions; level++)
            text_format(out, "%sstatic ferry_cpu_code ferry_kernel_%s_%d;\n", cpu_attributes(level), (*kernel)->name,
                        level);
        if ((*kernel)->cpu.finish)
            text_format(out, "static ferry_cpu_code ferry_kernel_%s_finish;\n", (*kernel)->name);
    }
    if (source->tokens->kind != TOKEN_END)
        put_marker(out, source->tokens, false);
}

static void emit_image(struct assembler *a, struct text *out)
{
    struct text cuda = {0};
    text_format(&cuda, "%s%s", gpu_prelude(FERRY_CUDA), declarations(&a->outputs[FERRY_CUDA]));
    LIST_EACH(code, a->codes)
        add_to_image(&cuda, code->pieces, code->token);
    print_image(a->module, cuda.data, out);
}

static void allow_unused(struct text *out, const struct symbol *function)
{
    if (function->linkage == LINKAGE_INTERNAL)
        text_format(out, "extern __typeof__(%s) %s __attribute__((unused));\n", function->name, function->name);
}

static void emit_c_form(struct assembler *a, struct text *out)
{
    struct module *module = a->module;
    emit_preamble(a, out);
    print_host_code(&(struct output){.module = module, .language = LANGUAGE_HOST}, out);
    text_add(out, "\n# 1 \"<ferry>\" 3\n");
    /* Device code calls their device versions instead. */
    LIST_EACH(routine, module->routines)
        if ((*routine)->body)
            allow_unused(out, (*routine)->symbol);
    LIST_EACH(function, module->inlined)
        allow_unused(out, *function);
    if (!a->codes.count && !module->globals.count && !module->options->prefers_host)
        return;
    struct text tables = {0};
    struct printer printer = {.output = &a->outputs[LANGUAGE_CPU],
                              .language = LANGUAGE_CPU,
                              .text = &tables,
                              .piece = &(struct piece){.flags = 0}};
    printer.is_static_data = true;
    print_globals(&printer);
    print_registration(a, &printer);
    begin_device_arithmetic(module, out);
    text_add(out, declarations(&a->outputs[LANGUAGE_CPU]));
    text_add(out, tables.data);
    if (module->options->compile_cuda && a->codes.count)
        emit_image(a, out);
    LIST_EACH(code, a->codes)
        text_add(out, text_string(&code->pieces[LANGUAGE_CPU].text));
    printer.text = out;
    LIST_EACH(grid, module->grids)
        print_grid_table(&printer, *grid);
    end_device_arithmetic(module, out);
}

void emit_module(struct module *module, struct text *out)
{
    struct assembler assembler = {.module = module};
    enum output_form form = module->options->form;
    if (form == FORM_IR) {
        emit_ir(module, out);
        return;
    }
    print_device_code(&assembler);
    if (form == FORM_C)
        emit_c_form(&assembler, out);
    else
        emit_gpu_form(&assembler, form == FORM_CUDA ? FERRY_CUDA : FERRY_OPENCL, out);
}
