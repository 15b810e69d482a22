#include "emit/variants.h"

#include "gpu/variants.h"
#include "ir/tree.h"

static const struct variant_options *options_of(const struct kernel *kernel)
{
    static const struct variant_options none = {.width = 1};
    return kernel->gpu.variants ? kernel->gpu.variants : &none;
}

const char *spell_argument_qualifier(const struct printer *printer, const struct kernel *kernel, int capture)
{
    const struct capture *item = &kernel->captures.items[capture];
    if (symbols_include(kernel->restricted, item->symbol) ||
        (!kernel->region && (item->symbol->type->qualifiers & QUALIFIER_RESTRICT)))
        return "__restrict__ ";
    return is_gpu(printer) && symbols_include(options_of(kernel)->parted, item->symbol) ? "FERRY_APART " : "";
}

const char *spell_argument_value(const struct printer *printer, const struct kernel *kernel, int capture)
{
    const struct symbol *variable = kernel->captures.items[capture].symbol;
    const char *value = arena_format("ferry_arguments->a%d", capture);
    if (!is_gpu(printer))
        return value;
    const struct variant_options *options = options_of(kernel);
    for (int i = 0; i < options->fixable.count; i++)
        if (options->fixable.items[i] == variable)
            return arena_format("FERRY_VARIANT_FIXED(%d, %s)", i, value);
    return symbols_include(options->aligned, variable) ? arena_format("FERRY_ALIGNED(%s)", value) : value;
}

static const char *spell_slots(const struct kernel *kernel, const int *slots, symbol_list variables)
{
    unsigned long set = 0;
    LIST_EACH(variable, variables)
        set |= 1UL << slots[find_capture(kernel->captures, *variable) - kernel->captures.items];
    return arena_format("%#lxUL", set);
}

/* Distinct variables do not overlap even where they share a block, so without pointers no pair needs a test. */
static symbol_list untested(const struct kernel *kernel, const struct variant_options *options)
{
    symbol_list variables = {0};
    LIST_EACH(capture, kernel->captures) {
        if (capture->kind == CAPTURE_POINTER || !options->parted.count)
            return options->read_only;
        if (capture->kind == CAPTURE_REFERENCE)
            LIST_PUSH(variables, capture->symbol);
    }
    return variables;
}

void print_variant_options(struct printer *printer, const struct kernel *kernel)
{
    const struct variant_options *options = options_of(kernel);
    struct printer silent = *printer;
    silent.text = &(struct text){0};
    const int *slots = print_argument_members(&silent, kernel);
    struct text fixables = {0};
    LIST_EACH(variable, options->fixable) {
        const struct capture *capture = find_capture(kernel->captures, *variable);
        text_format(&fixables, "{%d, %d, %ld}, ", slots[capture - kernel->captures.items],
                    capture->kind == CAPTURE_REFERENCE, type_size((*variable)->type));
    }
    if (fixables.length)
        put_line(printer, "static const ferry_fixable ferry_fixables[] = {$s};", fixables.data);
    put_line(printer, "static const ferry_variant_options ferry_variants = {$s, $s, $s, $d, $d, $d, $s};",
             spell_slots(kernel, slots, options->parted), spell_slots(kernel, slots, untested(kernel, options)),
             spell_slots(kernel, slots, options->aligned), (long)options->width, (long)options->is_counted,
             (long)options->fixable.count, fixables.length ? "ferry_fixables" : "0");
}
