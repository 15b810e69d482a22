#include "emit/printer.h"

#include <stdarg.h>
#include <string.h>

bool is_gpu(const struct printer *printer)
{
    return printer->language == LANGUAGE_CUDA || printer->language == LANGUAGE_OPENCL;
}

static void put_formatted(struct printer *printer, const char *format, va_list *arguments)
{
    for (const char *mark; (mark = strchr(format, '$')); format = mark + 2) {
        text_append(printer->text, format, (size_t)(mark - format));
        // NOLINTBEGIN(bugprone-branch-clone,clang-analyzer-valist.Uninitialized): the branches differ in their types
        if (mark[1] == 's')
            text_add(printer->text, va_arg(*arguments, const char *));
        else if (mark[1] == 'd')
            text_format(printer->text, "%ld", va_arg(*arguments, long));
        else if (mark[1] == 'E')
            print_operand(printer, va_arg(*arguments, const struct expr *));
        else if (mark[1] == 'C')
            print_condition(printer, va_arg(*arguments, const struct expr *));
        else if (mark[1] == 'N')
            text_add(printer->text, variable_name(printer, va_arg(*arguments, const struct symbol *)));
        else
            text_add(printer->text, spell_type(printer, va_arg(*arguments, const struct type *)));
        // NOLINTEND(bugprone-branch-clone,clang-analyzer-valist.Uninitialized)
    }
    text_add(printer->text, format);
}

void put(struct printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(printer, format, &arguments);
    va_end(arguments);
}

void put_indent(struct printer *printer)
{
    if (printer->at && (printer->language == LANGUAGE_CPU || printer->language == LANGUAGE_HOST))
        put_marker(printer->text, printer->at, true);
    text_format(printer->text, "%*s", 4 * printer->depth, "");
}

void put_line(struct printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (*format != '#')
        put_indent(printer);
    put_formatted(printer, format, &arguments);
    text_add(printer->text, "\n");
    va_end(arguments);
}

void put_open(struct printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_indent(printer);
    put_formatted(printer, format, &arguments);
    text_add(printer->text, *format ? " {\n" : "{\n");
    printer->depth++;
    va_end(arguments);
}

void put_close(struct printer *printer)
{
    printer->depth--;
    text_format(printer->text, "%*s}\n", 4 * printer->depth, "");
}

void note_obstacle(struct printer *printer, const struct token *at, const char *what)
{
    if (is_gpu(printer) && printer->piece && !printer->piece->obstacle)
        printer->piece->obstacle = arena_format("%s at %s:%d", what, at->file->name, at->line);
}

const char *spell_expr(struct printer *printer, const struct expr *expr)
{
    struct text text = {0}, *outer = printer->text;
    printer->text = &text;
    print_operand(printer, expr);
    printer->text = outer;
    return text_string(&text);
}
