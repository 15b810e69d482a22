#include "emit/leeway.h"

#include "ir/tree.h"
#include "schedule/gpu_leeway.h"

static const struct leeway *leeway_of(const struct kernel *kernel)
{
    static const struct leeway none = {.width = 1};
    return kernel->gpu.leeway ? kernel->gpu.leeway : &none;
}

const char *spell_argument_qualifier(const struct printer *printer, const struct kernel *kernel, int capture)
{
    const struct capture *item = &kernel->captures.items[capture];
    if (symbols_include(kernel->restricted, item->symbol) ||
        (!kernel->region && (item->symbol->type->qualifiers & QUALIFIER_RESTRICT)))
        return "__restrict__ ";
    return is_gpu(printer) && symbols_include(leeway_of(kernel)->parted, item->symbol) ? "FERRY_APART " : "";
}

const char *spell_argument_value(const struct printer *printer, const struct kernel *kernel, int capture)
{
    const struct symbol *variable = kernel->captures.items[capture].symbol;
    const char *value = arena_format("ferry_arguments->a%d", capture);
    if (!is_gpu(printer))
        return value;
    const struct leeway *leeway = leeway_of(kernel);
    for (int i = 0; i < leeway->fixable.count; i++)
        if (leeway->fixable.items[i] == variable)
            return arena_format("FERRY_VARIANT_FIXED(%d, %s)", i, value);
    return symbols_include(leeway->aligned, variable) ? arena_format("FERRY_ALIGNED(%s)", value) : value;
}

static const char *spell_slots(const struct kernel *kernel, const int *slots, symbol_list variables)
{
    unsigned long set = 0;
    LIST_EACH(variable, variables)
        set |= 1UL << slots[find_capture(kernel->captures, *variable) - kernel->captures.items];
    return arena_format("%#lxUL", set);
}

/* Distinct variables do not overlap even where they share a block, so without pointers no pair needs a test. */
static symbol_list untested(const struct kernel *kernel, const struct leeway *leeway)
{
    symbol_list variables = {0};
    LIST_EACH(capture, kernel->captures) {
        if (capture->kind == CAPTURE_POINTER || !leeway->parted.count)
            return leeway->read_only;
        if (capture->kind == CAPTURE_REFERENCE)
            LIST_PUSH(variables, capture->symbol);
    }
    return variables;
}

void print_leeway(struct printer *printer, const struct kernel *kernel)
{
    const struct leeway *leeway = leeway_of(kernel);
    struct printer silent = *printer;
    silent.text = &(struct text){0};
    const int *slots = print_argument_members(&silent, kernel);
    struct text fixables = {0};
    LIST_EACH(variable, leeway->fixable) {
        const struct capture *capture = find_capture(kernel->captures, *variable);
        text_format(&fixables, "{%d, %d, %ld}, ", slots[capture - kernel->captures.items],
                    capture->kind == CAPTURE_REFERENCE, type_size((*variable)->type));
    }
    if (fixables.length)
        put_line(printer, "static const ferry_fixable ferry_fixables[] = {$s};", fixables.data);
    put_line(printer, "static const ferry_leeway ferry_kernel_leeway = {$s, $s, $s, $d, $d, $d, $s};",
             spell_slots(kernel, slots, leeway->parted), spell_slots(kernel, slots, untested(kernel, leeway)),
             spell_slots(kernel, slots, leeway->aligned), (long)leeway->width, (long)leeway->is_counted,
             (long)leeway->fixable.count, fixables.length ? "ferry_fixables" : "0");
}
