/* code.c: whole kernels and routines. */
#include "check/check.h"
#include "emit/printer.h"
#include "emit/variants.h"
#include "gpu/escape.h"
#include "ir/tree.h"
#include "target.h"

const char *cpu_attributes(int level)
{
    const char *features = cpu_features(level);
    return features ? arena_format("__attribute__((target(\"%s\"))) ", features) : "";
}

/* OpenCL allows no pointer among a kernel's arguments, even in a struct. CUDA takes one there for a global address. */
static bool is_passed_as_bytes(const struct printer *printer, const struct type *type)
{
    return printer->language == LANGUAGE_OPENCL && type->kind == TYPE_RECORD;
}

static const char *spell_argument(struct printer *printer, const struct type *type, bool is_number, int index)
{
    if (is_passed_as_bytes(printer, type))
        type = type_array(type_basic(TYPE_CHAR), type_size(type));
    if (!is_number && printer->language == LANGUAGE_CUDA)
        type = type_pointer(type_basic(TYPE_VOID));
    return spell_declaration(printer, type, arena_format("a%d", index));
}

int *print_argument_members(struct printer *printer, const struct kernel *kernel)
{
    enum { WORD = sizeof(ferry_size), MOST_CUDA_BYTES = 4096, MOST_OPENCL_BYTES = 1024 };
    int *slots = arena_allocate(sizeof *slots * (size_t)(kernel->captures.count + 1));
    long offset = sizeof(ferry_frame) + WORD;
    put(printer, "{ ferry_frame frame; long thread_limit;");
    for (int i = 0; i < kernel->captures.count; i++) {
        const struct capture *capture = &kernel->captures.items[i];
        bool is_number = capture->kind == CAPTURE_VALUE && capture->symbol->type->kind != TYPE_POINTER;
        const struct type *type = is_number ? type_unqualified(capture->symbol->type) : type_basic(TYPE_ULONG);
        long alignment = type_alignment(type) > WORD ? type_alignment(type) : WORD;
        offset = (offset + alignment - 1) / alignment * alignment;
        slots[i] = (int)(offset / WORD);
        offset += type_size(type);
        put(printer, " $s __attribute__((aligned($d)));", spell_argument(printer, type, is_number, i), alignment);
    }
    put(printer, " }");
    /* A GPU's compiler may reject the kernel, and with it all others of the file. */
    if (offset > (printer->language == LANGUAGE_CUDA ? MOST_CUDA_BYTES : MOST_OPENCL_BYTES))
        note_obstacle(printer, kernel->token, "more variables than a kernel's arguments hold");
    return slots;
}

void print_argument_struct(struct printer *printer, const struct kernel *kernel)
{
    put(printer, "struct ferry_arguments_$s ", kernel->name);
    print_argument_members(printer, kernel);
    put(printer, ";\n");
}

void unpack_arguments(struct printer *printer, const struct kernel *kernel)
{
    printer->homes = (symbol_map){0};
    for (int i = 0; i < kernel->captures.count; i++) {
        struct symbol *variable = kernel->captures.items[i].symbol;
        bool is_reference = kernel->captures.items[i].kind == CAPTURE_REFERENCE;
        const struct type *type = is_reference ? type_pointer(variable->type) : type_unqualified(variable->type);
        if (is_reference)
            symbol_map_set(&printer->homes, variable, NEW(struct home, variable, .space = SPACE_ARGUMENT));
        const char *name =
            arena_format("%s%s", spell_argument_qualifier(printer, kernel, i), variable_name(printer, variable));
        put_indent(printer);
        put(printer, "$s = ", spell_declaration(printer, type, name));
        put(printer, type->kind == TYPE_POINTER ? "($T)" : is_passed_as_bytes(printer, type) ? "*($T *)" : "", type);
        put(printer, "$s;\n", spell_argument_value(printer, kernel, i));
    }
}

/* They load through the device's pointers, which a finish on the host must not do without need. */
static void load_parameters(struct printer *printer, const struct kernel *kernel, struct stmt *body)
{
    bool are_needed = false;
    LIST_EACH(parameter, kernel->parameters)
        are_needed = are_needed || stmt_mentions(body, (*parameter)->symbol);
    for (int i = 0; are_needed && i < kernel->parameters.count; i++)
        print_parameter(printer, kernel, kernel->parameters.items[i]);
}

/* A host loop rounds as the host's code does, so it gains no fused multiply-add. */
static const char *attributes_of(const struct kernel *kernel, int level)
{
    return is_host_loop(kernel) && cpu_features(level) ? "__attribute__((target(\"avx2,bmi2\"))) "
                                                       : cpu_attributes(level);
}

static void print_cpu_kernel(struct printer *printer, const struct kernel *kernel,
                             const struct device_function *function, const char *suffix, int level)
{
    printer->at = kernel->token;
    printer->cpu_level = level;
    put_indent(printer);
    put(printer, "$sstatic void ferry_kernel_$s$s(const void *ferry_raw, int ferry_gang)\n",
        attributes_of(kernel, level), kernel->name, suffix);
    put_open(printer, "");
    put_line(printer, "const struct ferry_arguments_$s *ferry_arguments = ferry_raw;", kernel->name);
    put_line(printer, "const ferry_context ferry = ferry_enter_gang(&ferry_arguments->frame, ferry_gang, "
                      "ferry_arguments->thread_limit);");
    put_line(printer, "const int ferry_running_on = ferry.frame->device_type ? $d : $d;", (long)PLACE_IS_SIM,
             (long)PLACE_IS_HOST);
    put_line(printer,
             "char *ferry_gang_scratch = (char *)ferry.frame->scratch + ferry_gang * ferry.frame->gang_stride;");
    print_fresh_controls(printer, function->body);
    unpack_arguments(printer, kernel);
    load_parameters(printer, kernel, function->body);
    print_homes(printer, function);
    print_contents(printer, function->body);
    put_close(printer);
}

/* The finish runs as gang 0, from whose scratch it counts the others'. */
static void print_gpu_kernel(struct printer *printer, const struct kernel *kernel, bool is_finish)
{
    const struct device_function *function = &(is_finish ? kernel->finishes : kernel->entries)[printer->language];
    printer->at = kernel->token;
    bool joins = (kernel->gpu.flags & FERRY_KERNEL_SELF_FINISH) && printer->language == LANGUAGE_CUDA;
    bool is_bounded = function->most_threads && printer->language == LANGUAGE_CUDA;
    const char *start =
        is_bounded ? arena_format("FERRY_KERNEL __launch_bounds__(%d)", function->most_threads) : "FERRY_KERNEL";
    put_line(printer, "$s ferry_kernel_$s$s(const struct ferry_arguments_$s $s)",
             is_finish && joins ? "FERRY_INLINE void" : start, kernel->name, is_finish ? "_finish" : "", kernel->name,
             is_finish && joins ? "&ferry_all" : "ferry_all");
    put_open(printer, "");
    put_line(printer, "FERRY_ENTER(struct ferry_arguments_$s, $s);", kernel->name, is_finish ? "0" : "FERRY_GANG");
    unpack_arguments(printer, kernel);
    load_parameters(printer, kernel, function->body);
    print_homes(printer, function);
    print_contents(printer, function->body);
    if (joins && !is_finish)
        put_line(printer, "if (ferry_is_last_gang(ferry_arguments->frame.ticket)) ferry_kernel_$s_finish(ferry_all);",
                 kernel->name);
    put_close(printer);
}

/* Only its widest version is printed, since the loop's own text serves other CPUs. */
static struct piece print_host_loop(struct output *output, const struct kernel *kernel)
{
    struct piece piece = {.flags = 0};
    struct printer printer = {
        .output = output, .language = output->language, .piece = &piece, .text = &piece.text, .at = kernel->token};
    int level = cpu_version_count(output->module->options, kernel->widest_cpu) - 1;
    if (is_gpu(&printer))
        return piece;
    text_format(&output->before_host_code, "%sstatic ferry_cpu_code ferry_kernel_%s;\n", attributes_of(kernel, level),
                kernel->name);
    print_argument_struct(&printer, kernel);
    print_cpu_kernel(&printer, kernel, &kernel->entries[CPU_LANGUAGE], "", level);
    return piece;
}

struct piece print_kernel(struct output *output, const struct kernel *kernel, int *versions)
{
    if (is_host_loop(kernel))
        return print_host_loop(output, kernel);
    struct piece piece = {.flags = FERRY_CODE_KERNEL};
    struct printer printer = {
        .output = output, .language = output->language, .piece = &piece, .text = &piece.text, .at = kernel->token};
    print_argument_struct(&printer, kernel);
    if (is_gpu(&printer)) {
        piece.flags |= may_store_pointers(kernel->gpu.body) ? FERRY_CODE_STORES_POINTERS : 0;
        if (kernel->gpu.finish)
            print_gpu_kernel(&printer, kernel, true);
        print_gpu_kernel(&printer, kernel, false);
        return piece;
    }
    if (kernel->cpu.finish)
        print_cpu_kernel(&printer, kernel, &kernel->finishes[CPU_LANGUAGE], "_finish", FERRY_CPU_BASELINE);
    *versions = cpu_version_count(output->module->options, kernel->widest_cpu);
    struct device_function function = kernel->entries[CPU_LANGUAGE];
    struct stmt *unchecked = output->module->options->checks_mappings && kernel->region ? unchecked_body(kernel) : NULL;
    if (unchecked) {
        put(&printer, "__attribute__((no_sanitize(\"thread\"), noinline))\n");
        function.body = unchecked;
        print_cpu_kernel(&printer, kernel, &function, "_unchecked", FERRY_CPU_BASELINE);
        function.body = body_with_shortcut(kernel);
    }
    for (int level = 0; level < *versions; level++)
        print_cpu_kernel(&printer, kernel, &function, arena_format("_%d", level), level);
    return piece;
}

/* Another unit may or may not have a device version; if it has none, the function itself serves on a CPU. */
static void print_outside_call(struct printer *printer, const struct symbol *function)
{
    struct text arguments = {0};
    for (int i = 0; i < function->type->parameters.count; i++)
        text_format(&arguments, ", ferry_parameter%d", i);
    const char *theirs = arena_format("ferry_cpu_%s", function->name);
    struct text *prototypes = &printer->output->prototypes;
    if (!function->at_file_scope)
        text_format(prototypes, "extern %s;\n", spell_declaration(printer, function->type, function->name));
    text_format(prototypes, "extern %s __attribute__((weak));\n", spell_signature(printer, function, theirs));
    text_format(prototypes, "static __inline__ %s { return %s ? %s(ferry%s) : %s(%s); }\n",
                spell_signature(printer, function, routine_name(printer, function)), theirs, theirs,
                text_string(&arguments), function->name, arguments.length ? arguments.data + 2 : "");
}

struct piece print_routine(struct output *output, const struct routine *routine)
{
    struct piece piece = {.flags = routine->forks ? FERRY_CODE_FORKS : 0};
    const struct symbol *function = routine->symbol;
    struct printer printer = {
        .output = output, .language = output->language, .piece = &piece, .text = &piece.text, .at = function->token};
    if (!routine->body && !is_gpu(&printer)) {
        print_outside_call(&printer, function);
        return piece;
    }
    const char *linkage = is_gpu(&printer) ? "FERRY_ROUTINE " : routine->is_exported ? "" : "static __inline__ ";
    const char *signature =
        arena_format("%s%s", linkage, spell_signature(&printer, function, routine_name(&printer, function)));
    text_format(&output->prototypes, "%s;\n", signature);
    if (!routine->body)
        return piece;
    piece.flags |= is_gpu(&printer) && may_store_pointers(routine->gpu_body) ? FERRY_CODE_STORES_POINTERS : 0;
    put_line(&printer, "$s", signature);
    put_open(&printer, "");
    if (!is_gpu(&printer))
        put_line(&printer, "const int ferry_running_on = ferry.frame->device_type ? $d : $d;", (long)PLACE_IS_SIM,
                 (long)PLACE_IS_HOST);
    for (int i = 0; i < function->function->parameters.count; i++) {
        struct symbol *parameter = function->function->parameters.items[i];
        const struct type *type = type_unqualified(parameter->type);
        put_line(&printer, "$s = $sferry_parameter$d;",
                 spell_declaration(&printer, type, variable_name(&printer, parameter)),
                 type->kind == TYPE_POINTER ? arena_format("(%s)", spell_type(&printer, type)) : "", (long)i);
    }
    print_homes(&printer, &routine->functions[printer.language]);
    print_contents(&printer, routine->functions[printer.language].body);
    put_close(&printer);
    return piece;
}
