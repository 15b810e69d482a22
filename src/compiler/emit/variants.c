#include "emit/variants.h"

#include "gpu/variants.h"
#include "ir/tree.h"

const char *spell_argument_qualifier(const struct printer *printer, const struct kernel *kernel, int capture)
{
    const struct capture *item = &kernel->captures.items[capture];
    if (symbols_include(kernel->restricted, item->symbol) ||
        (!kernel->region && (item->symbol->type->qualifiers & QUALIFIER_RESTRICT)))
        return "__restrict__ ";
    return is_gpu(printer) && symbols_include(variant_options_of(kernel)->parted, item->symbol) ? "FERRY_APART " : "";
}

const char *spell_argument_value(const struct printer *printer, const struct kernel *kernel, int capture)
{
    const struct symbol *variable = kernel->captures.items[capture].symbol;
    const char *value = arena_format("ferry_arguments->a%d", capture);
    if (!is_gpu(printer))
        return value;
    const struct variant_options *options = variant_options_of(kernel);
    for (int i = 0; i < options->fixable.count; i++)
        if (options->fixable.items[i] == variable)
            return arena_format("FERRY_VARIANT_FIXED(%d, %s)", i, value);
    return symbols_include(options->aligned, variable) ? arena_format("FERRY_ALIGNED(%s)", value) : value;
}

void print_parameter(struct printer *printer, const struct kernel *kernel, const struct stmt *parameter)
{
    const struct variant_options *options = variant_options_of(kernel);
    const struct symbol *variable = parameter->symbol;
    bool is_parted = is_gpu(printer) && symbols_include(options->parted, variable);
    const char *name = arena_format("%s%s", is_parted ? "FERRY_APART " : "", variable_name(printer, variable));
    const char *value = spell_expr(printer, parameter->initializer->value);
    if (is_parted && symbols_include(options->aligned, variable))
        value = arena_format("(%s)FERRY_ALIGNED(%s)", spell_type(printer, variable->type), value);
    put_line(printer, "$s = $s;", spell_declaration(printer, variable->type, name), value);
}

void define_variant(struct text *out, const struct kernel *kernel, int language)
{
    const struct variant_options *options = variant_options_of(kernel ? kernel : &(struct kernel){0});
    bool widens = language == FERRY_CUDA && options->aligned.count;
    int side = widens && options->width > 1 ? 0 : options->tiling.most_side;
    const struct {
        const char *name;
        int value;
    } facts[] = {{"APART", options->parted.count > 0},
                 {"NARROW", options->is_counted},
                 {"ALIGNED", widens},
                 {"WIDTH", widens ? options->width : 1},
                 {"TILE", side},
                 {"STAGED", side && options->tiling.depth}};
    text_add(out, "\n");
    for (int i = 0; i < COUNT_OF(facts); i++)
        text_format(out, "#undef FERRY_VARIANT_%s\n#define FERRY_VARIANT_%s %d\n", facts[i].name, facts[i].name,
                    facts[i].value);
}

static const int *slots_of(const struct printer *printer, const struct kernel *kernel)
{
    struct printer silent = *printer;
    silent.text = &(struct text){0};
    return print_argument_members(&silent, kernel);
}

static const char *spell_slots(const struct kernel *kernel, const int *slots, symbol_list variables)
{
    unsigned long set = 0;
    for (int i = 0; i < kernel->captures.count; i++)
        if (symbols_include(variables, kernel->captures.items[i].symbol))
            set |= 1UL << slots[i];
    return arena_format("%#lxUL", set);
}

const char *spell_results(struct printer *printer, const struct kernel *kernel)
{
    return spell_slots(kernel, slots_of(printer, kernel), variant_options_of(kernel)->results);
}

static void print_stored_pointers(struct printer *printer, const struct kernel *kernel, const int *slots)
{
    const struct variant_options *options = variant_options_of(kernel);
    put_open(printer, "static const ferry_entry_pointer ferry_stored[] =");
    LIST_EACH(stored, options->stored) {
        const struct capture *capture = find_capture(kernel->captures, stored->holder);
        long earlier = 0;
        while (!capture && options->stored.items[earlier].variable != stored->holder)
            earlier++;
        put_line(printer, "{$d, $d, $d, $d},", capture ? slots[capture - kernel->captures.items] : ~earlier,
                 (long)symbols_include(options->read_only, stored->variable),
                 (long)symbols_include(options->aligned, stored->variable), stored->offset);
    }
    put_close(printer);
    put_line(printer, ";");
}

/* Distinct variables do not overlap even where they share a block, so without pointers no pair needs a test. */
static symbol_list untested(const struct kernel *kernel, const struct variant_options *options)
{
    symbol_list variables = {0};
    LIST_EACH(capture, kernel->captures) {
        if (capture->kind == CAPTURE_POINTER || options->stored.count || !options->parted.count)
            return options->read_only;
        if (capture->kind == CAPTURE_REFERENCE)
            LIST_PUSH(variables, capture->symbol);
    }
    return variables;
}

void print_variant_options(struct printer *printer, const struct kernel *kernel)
{
    const struct variant_options *options = variant_options_of(kernel);
    const int *slots = slots_of(printer, kernel);
    struct text fixables = {0};
    LIST_EACH(variable, options->fixable) {
        const struct capture *capture = find_capture(kernel->captures, *variable);
        text_format(&fixables, "{%d, %d, %ld}, ", slots[capture - kernel->captures.items],
                    capture->kind == CAPTURE_REFERENCE, type_size((*variable)->type));
    }
    if (fixables.length)
        put_line(printer, "static const ferry_fixable ferry_fixables[] = {$s};", fixables.data);
    if (options->stored.count)
        print_stored_pointers(printer, kernel, slots);
    const ferry_tiling *tiles = &options->tiling;
    const char *tiling = arena_format("{%d, %d, {{%d, %d}, {%d, %d}}, %d, %d}", tiles->least_side, tiles->most_side,
                                      tiles->axes[ROWS].threads, tiles->axes[ROWS].grows, tiles->axes[COLUMNS].threads,
                                      tiles->axes[COLUMNS].grows, tiles->depth, tiles->is_exact);
    put_line(printer, "static const ferry_variant_options ferry_variants = {$s, $s, $s, $d, $d, $d, $s, $d, $s, $s};",
             spell_slots(kernel, slots, options->parted), spell_slots(kernel, slots, untested(kernel, options)),
             spell_slots(kernel, slots, options->aligned), (long)options->width, (long)options->is_counted,
             (long)options->fixable.count, fixables.length ? "ferry_fixables" : "0", (long)options->stored.count,
             options->stored.count ? "ferry_stored" : "0", tiling);
}
