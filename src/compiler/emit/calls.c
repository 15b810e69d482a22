/* calls.c: calls in device code. A routine takes the context first. On a GPU it takes and returns pointers as void *,
 * because units may disagree on what they point to. */
#include "emit/arithmetic.h"
#include "emit/printer.h"
#include "ir/library.h"
#include "ir/tree.h"

#include <string.h>

const char *routine_name(const struct printer *printer, const struct symbol *function)
{
    const struct routine *routine = function->facts->code;
    if (!is_gpu(printer))
        return arena_format(routine->body ? "ferry_cpu_%s" : "ferry_call_%s", function->name);
    if (routine->body && !routine->is_exported)
        return arena_format("ferry_%s_%s", printer->output->module->id, function->name);
    return arena_format("ferry_fn_%s", function->name);
}

static const struct type *passed_as(const struct printer *printer, const struct type *type)
{
    return is_gpu(printer) && type->kind == TYPE_POINTER ? type_pointer(type_basic(TYPE_VOID)) : type_unqualified(type);
}

const char *spell_signature(struct printer *printer, const struct symbol *function, const char *name)
{
    struct text text = {0};
    text_format(&text, "%s(ferry_context ferry", name);
    int count = function->function ? function->function->parameters.count : function->type->parameters.count;
    for (int i = 0; i < count; i++) {
        const struct type *type =
            function->function ? function->function->parameters.items[i]->type : function->type->parameters.items[i];
        text_format(&text, ", %s",
                    spell_declaration(printer, passed_as(printer, type), arena_format("ferry_parameter%d", i)));
    }
    text_add(&text, ")");
    return spell_declaration(printer, passed_as(printer, function->type->base), text.data);
}

static void print_arguments(struct printer *printer, const struct expr *call)
{
    put(printer, "(");
    for (int i = 1; i < call->operands.count; i++)
        put(printer, i > 1 ? ", $E" : "$E", call->operands.items[i]);
    put(printer, ")");
}

static void print_routine_call(struct printer *printer, const struct expr *call, struct symbol *callee)
{
    symbols_add(&printer->piece->calls, callee);
    if (call->type->kind == TYPE_POINTER)
        put(printer, "($T)", call->type);
    put(printer, "$s(ferry", routine_name(printer, callee));
    for (int i = 1; i < call->operands.count; i++) {
        const struct expr *argument = call->operands.items[i];
        if (is_gpu(printer) && argument->type->kind == TYPE_POINTER)
            put(printer, ", ($T)$E", passed_as(printer, argument->type), argument);
        else
            put(printer, ", $E", argument);
    }
    put(printer, ")");
}

/* ---- Output from a GPU ---- */

/* Which arguments a literal format prints with %s. Without one, every pointer to char is taken for a string. */
static bool is_string_argument(const struct expr *format, int number, const struct expr *argument)
{
    if (argument->type->kind != TYPE_POINTER)
        return false;
    if (format->kind != EXPR_STRING)
        return type_size(argument->type->base) == 1 && argument->type->base->kind != TYPE_VOID;
    for (const char *at = format->string.bytes; (at = strchr(at, '%')); at += *at != '\0') {
        for (at++; *at && strchr("-+ #0123456789.*hlLjzt'", *at); at++)
            number -= *at == '*';
        if (*at != '%' && number-- == 0)
            return *at == 's';
    }
    return false;
}

/* One helper for each sequence of strings ('s') and values ('v') writes such a record. */
static const char *output_helper(struct output *output, const char *shape)
{
    const char *name = arena_format("ferry_print_%s", shape);
    LIST_EACH(known, output->helpers)
        if (!strcmp(*known, name))
            return name;
    LIST_PUSH(output->helpers, name);
    struct text parameters = {0}, size = {0}, stores = {0};
    for (int i = 0; shape[i]; i++) {
        bool is_string = shape[i] == 's';
        text_format(&parameters, is_string ? ", FERRY_GLOBAL void *a%d" : ", unsigned long a%d", i);
        text_format(&size, is_string ? " + 1 + ferry_string_words(a%d)" : " + 2", i);
        text_format(&stores,
                    is_string ? "    at = ferry_put_string(at, a%d);\n" : "    at = ferry_put_value(at, a%d);\n", i);
    }
    text_format(
        &output->prototypes,
        "#ifndef FERRY_HAS_%s\n#define FERRY_HAS_%s\nFERRY_FUNCTION int %s(ferry_context ferry, int kind%s)\n{\n"
        "    FERRY_GLOBAL unsigned long *at = ferry_begin_record(ferry, kind, 1%s);\n"
        "    if (!at)\n        return -1;\n%s    return 0;\n}\n#endif\n",
        name, name, name, parameters.data, size.data, stores.data);
    return name;
}

static void print_record(struct printer *printer, int kind, struct expr *format, expr_list arguments)
{
    struct text shape = {0};
    text_add(&shape, "s");
    for (int i = 0; i < arguments.count; i++)
        text_add(&shape, is_string_argument(without_conversions(format), i, arguments.items[i]) ? "s" : "v");
    printer->piece->flags |= FERRY_CODE_PRINTS;
    put(printer, "$s(ferry, $d, $E", output_helper(printer->output, shape.data), (long)kind, format);
    for (int i = 0; i < arguments.count; i++) {
        const struct expr *argument = arguments.items[i];
        put(printer,
            shape.data[i + 1] == 's'           ? ", $E"
            : type_is_floating(argument->type) ? ", ferry_double_bits($E)"
                                               : ", (unsigned long)$E",
            argument);
    }
    put(printer, ")");
}

static expr_list operands_from(const struct expr *call, int first)
{
    return (expr_list){call->operands.items + first, call->operands.count - first, 0};
}

static void print_to_stream(struct printer *printer, struct expr *file, struct expr *format, expr_list arguments)
{
    const char *name = named_variable(file) ? named_variable(file)->name : "";
    if (!strcmp(name, "stderr") || !strcmp(name, "stdout"))
        print_record(printer, strcmp(name, "stdout") ? FERRY_OUTPUT_STDERR : FERRY_OUTPUT_STDOUT, format, arguments);
    else
        note_obstacle(printer, file->first, "output to a file");
}

static void print_output(struct printer *printer, const struct expr *call, const char *name)
{
    struct expr **operands = call->operands.items;
    if (!strcmp(name, "printf"))
        print_record(printer, FERRY_OUTPUT_STDOUT, operands[1], operands_from(call, 2));
    else if (!strcmp(name, "puts") || !strcmp(name, "putchar"))
        print_record(printer, FERRY_OUTPUT_STDOUT, build_text(name[3] == 's' ? "%s\n" : "%c", call->first),
                     operands_from(call, 1));
    else if (!strcmp(name, "fflush"))
        put(printer, "0");
    else if (!strcmp(name, "__assert_fail"))
        print_record(printer, FERRY_OUTPUT_ABORT, build_text("%s:%u: %s: Assertion `%s' failed.\n", call->first),
                     EXPRS(operands[2], operands[3], operands[4], operands[1]));
    else if (strstr(name, "xit"))
        print_record(printer, FERRY_OUTPUT_EXIT, build_text("", call->first), operands_from(call, 1));
    else if (!strcmp(name, "fputs") || !strcmp(name, "fputc"))
        print_to_stream(printer, operands[2], build_text(name[4] == 's' ? "%s" : "%c", call->first),
                        EXPRS(operands[1]));
    else if (!strcmp(name, "fprintf"))
        print_to_stream(printer, operands[1], operands[2], operands_from(call, 3));
    else
        print_record(printer, FERRY_OUTPUT_ABORT,
                     build_text(arena_format("device code called %s\n", name), call->first), (expr_list){0});
}

static bool print_library_call(struct printer *printer, const struct expr *call, const struct symbol *callee)
{
    struct library_function known;
    if (!library_lookup(callee, &known))
        return false;
    const char *spelling = is_gpu(printer) ? known.gpu[printer->language]
                           : known.cpu     ? known.cpu
                                           : pure_math_function(printer->output, call, known.name);
    if (!spelling)
        return false;
    if (known.kind == LIBRARY_OUTPUT) {
        print_output(printer, call, known.name);
    } else if (known.kind == LIBRARY_QUERY || known.kind == LIBRARY_WHO) {
        put(printer, spelling, call->operands.items[call->operands.count - 1]);
    } else {
        put(printer, call->type->kind == TYPE_POINTER ? "($T)" : "", call->type);
        put(printer, "$s", spelling);
        print_arguments(printer, call);
    }
    return true;
}

static void print_intrinsic(struct printer *printer, const struct expr *call)
{
    if (intrinsic_of(call) == INTRINSIC_ZERO) {
        const struct expr *object = call->operands.items[1];
        if (!is_gpu(printer)) {
            put(printer, "__builtin_memset((void *)&$E, 0, $d)", object, type_size(object->type));
            return;
        }
        const struct symbol *variable = root_variable((struct expr *)object);
        bool is_shared = space_of(printer, variable) == SPACE_SHARED;
        put(printer, "FERRY_ZERO_$s($E)",
            is_indirect(printer, variable) ? "GLOBAL"
            : is_shared                    ? "SHARED"
                                           : "PRIVATE",
            object);
        return;
    }
    put(printer, "$N", called_function(call));
    print_arguments(printer, call);
}

/* Offloaded code calls Ferry's versions of malloc and its kin. */
static const char *users_name(const struct symbol *function)
{
    static const char prefix[] = "ferry_device_";
    bool is_redirected = function->is_implicit && !strncmp(function->name, prefix, sizeof prefix - 1);
    return function->name + (is_redirected ? sizeof prefix - 1 : 0);
}

/* See directives/indirect_calls.c. */
static void print_missed_call(struct printer *printer, const struct expr *call)
{
    put(printer, "(");
    print_record(printer, FERRY_OUTPUT_ABORT,
                 build_text("%s:%d: this pointer leads to no device function that its file declares\n", call->first),
                 EXPRS(build_text(call->first->file->name, call->first),
                       build_integer(call->first->line, INT_TYPE, call->first)));
    put(printer, type_is_scalar(call->type) || call->type->kind == TYPE_VOID ? ", $E)" : ", *$E)",
        type_is_scalar(call->type) || call->type->kind == TYPE_VOID
            ? build_conversion(build_integer(0, INT_TYPE, call->first), call->type)
            : build_conversion(build_external("ferry.output", LONG_TYPE, call->first), type_pointer(call->type)));
}

static void print_unknown_call(struct printer *printer, const struct expr *call, const struct symbol *callee)
{
    if (print_control_call(printer, call))
        return;
    if (!is_gpu(printer)) {
        print_operand(printer, call->operands.items[0]);
        print_arguments(printer, call);
    } else if (!callee && call->is_implicit) {
        print_missed_call(printer, call);
    } else if (!callee || !print_gpu_library_call(printer, call, callee)) {
        note_obstacle(printer, call->first,
                      callee ? arena_format("a call of '%s', which has no device version,", users_name(callee))
                             : "a call through a pointer");
    }
}

void print_call(struct printer *printer, const struct expr *call)
{
    struct symbol *callee = called_function(call);
    bool is_device_code = is_gpu(printer) || printer->language == LANGUAGE_CPU;
    if (callee && facts_of(callee)->spelling) {
        print_intrinsic(printer, call);
    } else if (callee && is_gpu(printer) && !strcmp(callee->name, "__builtin_complex")) {
        put(printer, call->type->base->kind == TYPE_FLOAT ? "ferry_cmakef" : "ferry_cmake");
        print_arguments(printer, call);
    } else if (callee && is_device_code && facts_of(callee)->code) {
        print_routine_call(printer, call, callee);
    } else if (!callee || !is_device_code || !print_library_call(printer, call, callee)) {
        print_unknown_call(printer, call, callee);
    }
}
