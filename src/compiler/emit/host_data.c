/* host_data.c: a data item as the runtime wants it. Sizes come from the host compiler's own sizeof. */
#include "emit/host.h"
#include "ir/private.h"
#include "ir/static_data.h"
#include "ir/tree.h"

static const char *spell_size(struct printer *printer, struct expr *element)
{
    if (element->kind == EXPR_NAME && variable_size(element->symbol) > type_size(element->type))
        return arena_format("%ld", variable_size(element->symbol));
    return element->type->kind == TYPE_VOID ? "1"
                                            : arena_format("sizeof %s", spell_expr(printer, first_element(element)));
}

/* An array's own length is safer than the expression that once gave it. */
static const char *spell_length(struct printer *printer, struct expr *section)
{
    struct expr *base = section_base(section);
    if (section->kind == EXPR_INDEX || section->operands.items[2] || section->operands.items[3] ||
        base->type->kind != TYPE_ARRAY)
        return spell_expr(printer, section_length(section));
    return arena_format("((long)(%s / %s) - %s)", spell_size(printer, base), spell_size(printer, section),
                        spell_expr(printer, section_lower(section)));
}

const char *spell_item_begin(struct printer *printer, struct expr *item)
{
    struct expr *first = first_element(item);
    if (first->kind == EXPR_INDEX)
        return arena_format("(const void *)(%s + %s)", spell_expr(printer, first->operands.items[0]),
                            spell_expr(printer, first->operands.items[1]));
    return arena_format("(const void *)&%s", spell_expr(printer, first));
}

static bool is_dense(const struct expr *item)
{
    return item->kind == EXPR_SECTION && !item->operands.items[3];
}

static const char *spell_run(struct printer *printer, struct expr *item)
{
    return is_dense(item) ? arena_format("%s * %s", spell_length(printer, item), spell_size(printer, item))
                          : spell_size(printer, item);
}

static const char *spell_stride(struct printer *printer, struct expr *section)
{
    const struct expr *stride = section->operands.items[3];
    return arena_format("(long)%s * %s", spell_size(printer, section), stride ? spell_expr(printer, stride) : "1");
}

/* The sections that repeat the innermost run, outermost first. */
static expr_list outer_sections(struct expr *item)
{
    expr_list sections = {0};
    if (item->kind == EXPR_SECTION || item->kind == EXPR_INDEX) {
        struct expr *base = section_base(item);
        if (base->type->kind == TYPE_ARRAY)
            sections = outer_sections(base);
        if (base->type->kind == TYPE_ARRAY && is_dense(base))
            LIST_PUSH(sections, base);
        if (item->kind == EXPR_SECTION && !is_dense(item))
            LIST_PUSH(sections, item);
    }
    return sections;
}

const char *spell_item_bytes(struct printer *printer, struct expr *item)
{
    struct text text = {0};
    text_add(&text, spell_run(printer, item));
    LIST_EACH(section, outer_sections(item))
        text_format(&text, " + (%s - 1) * %s", spell_length(printer, *section), spell_stride(printer, *section));
    return text.data;
}

struct origin {
    struct expr *object;  /* the variable, or what the last pointer leads to */
    struct expr *pointer; /* that pointer */
    struct expr *record;  /* the outermost struct of which the item is a member */
};

static struct origin origin_of(struct expr *item)
{
    struct origin origin = {.object = first_element(item)};
    while (origin.object->kind != EXPR_NAME && origin.object->operands.count) {
        struct expr *inner = section_base(origin.object);
        if (origin.object->kind == EXPR_MEMBER)
            origin.record = inner;
        else if (inner->type->kind == TYPE_POINTER)
            return (struct origin){origin.object, inner, origin.record};
        origin.object = inner;
    }
    return origin;
}

static bool may_be_attached(struct expr *pointer)
{
    if (pointer->kind != EXPR_NAME)
        return pointer->kind == EXPR_MEMBER || pointer->kind == EXPR_INDEX || pointer->kind == EXPR_DEREFERENCE;
    struct symbol *variable = pointer->symbol;
    return !variable->is_register && (variable->has_static_storage || facts_of(variable)->is_mapped);
}

/* The host may not be able to follow the pointers on the way to a stored one, so the runtime does. */
static void print_path(struct printer *printer, struct expr *place)
{
    struct text hops = {0};
    long count = 0, offset = 0;
    for (struct expr *part = place; part && part->kind != EXPR_NAME; part = section_base(part)) {
        offset +=
            part->kind == EXPR_MEMBER ? part->member->offset : section_lower(part)->integer * type_size(part->type);
        struct expr *base = section_base(part);
        if (base->type->kind != TYPE_POINTER || base->kind == EXPR_NAME)
            continue;
        const char *later = text_string(&hops);
        hops = (struct text){0};
        text_format(&hops, "{1, %ld}, %s", offset, later);
        place = base;
        offset = 0;
        count++;
    }
    put(printer, ", .pointer = (const void *)&$E", place);
    if (count)
        put(printer, ", .rank = $d, .strides = (const ferry_stride[]){$s}", count, text_string(&hops));
}

static void print_fields(struct printer *printer, const struct data_item *item)
{
    struct origin origin = origin_of(item->expr);
    if (item->flags & FERRY_MAP_POINTER_ONLY) {
        put(printer, ".name = $s, .flags = $d", text_quoted(item->name), (long)item->flags);
        if (item->flags & FERRY_MAP_FOLLOWED)
            print_path(printer, origin.pointer);
        else
            put(printer, ", .pointer = (const void *)&$E", origin.pointer);
        return;
    }
    put(printer, ".name = $s, .flags = $d, .begin = $s, .bytes = $s", text_quoted(item->name), (long)item->flags,
        spell_item_begin(printer, item->expr), spell_run(printer, item->expr));
    if (origin.record)
        put(printer, ", .base = (const void *)&$E, .struct_bytes = sizeof $E", origin.record, origin.record);
    else
        put(printer, origin.pointer ? ", .base = (const void *)$E" : ", .base = (const void *)&$E",
            origin.pointer ? origin.pointer : origin.object);
    bool is_device_only = item->move && (item->move->flags & FERRY_MOVE_DEVICE_ONLY);
    if (origin.pointer && (is_device_only || may_be_attached(origin.pointer)))
        put(printer, ", .pointer = (const void *)&$E", origin.pointer);
    expr_list sections = outer_sections(item->expr);
    if (!sections.count)
        return;
    put(printer, ", .rank = $d, .strides = (const ferry_stride[]){", (long)sections.count);
    LIST_EACH(section, sections)
        put(printer, "{$s, $s}, ", spell_length(printer, *section), spell_stride(printer, *section));
    put(printer, "}");
}

void print_item(struct printer *printer, const struct data_item *item)
{
    put(printer, "&(const ferry_item){");
    print_fields(printer, item);
    put(printer, "}");
}

static bool has_inferred_item(const struct capture *capture)
{
    return capture && capture->implicit && capture->implicit->count && capture->implicit->items[0].only_if_unknown;
}

void declare_anchors(struct printer *printer, const struct action *action)
{
    LIST_EACH(capture, action->region->captures)
        if (has_inferred_item(capture))
            put_line(printer, "const void *ferry_anchor$d __attribute__((unused)) = 0;", (long)capture->symbol->id);
}

const char *spell_anchor(struct printer *printer, const struct region *region, const struct capture *capture)
{
    struct symbol *variable = capture->symbol;
    const char *name = spell_expr(printer, use(variable));
    if (capture->anchor)
        return arena_format("%s, %s", spell_item_begin(printer, capture->anchor),
                            spell_item_bytes(printer, capture->anchor));
    if (capture->kind == CAPTURE_REFERENCE)
        return type_is_complete(variable->type) ? arena_format("(const void *)&%s, sizeof %s", name, name)
                                                : arena_format("(const void *)&%s, 1", name);
    const char *own = capture->direction == POINTS_FORWARD ? arena_format("(const void *)%s", name) : "0";
    if (region && has_inferred_item(find_capture(region->captures, variable)))
        return arena_format("ferry_anchor%d ? ferry_anchor%d : %s, 1", variable->id, variable->id, own);
    return arena_format("%s, 1", own);
}

struct cost_search {
    const struct region *region;
    bool is_found;
};

/* A value that may have to come from the device, or a division that may trap where the loop would not. */
static bool find_cost(struct expr *expr, void *context)
{
    struct cost_search *search = context;
    const struct capture *capture =
        expr->kind == EXPR_NAME ? find_capture(search->region->captures, expr->symbol) : NULL;
    search->is_found |=
        is_memory_place(expr) || may_trap_in_division(expr) || (capture && capture->kind == CAPTURE_REFERENCE);
    return true;
}

/* Only the extent shows that a pointer to the start of mapped data is the end of the array before it. */
static bool always_needs_extent(const struct region *region, const struct data_item *item)
{
    struct cost_search search = {.region = region};
    visit_expr(section_lower(item->expr), &(struct visitor){.expr = find_cost, .context = &search});
    visit_expr(section_length(item->expr), &(struct visitor){.expr = find_cost, .context = &search});
    return !search.is_found || find_capture(region->captures, root_variable(item->expr))->direction == POINTS_BACKWARD;
}

/* Returns the item with its bounds in variables. They are computed from the values that the device will see. */
static const struct data_item *open_inferred_item(struct printer *printer, const struct region *region,
                                                  const struct data_item *item)
{
    struct symbol *pointer = root_variable(item->expr);
    struct expr *base = section_base(item->expr);
    const struct token *at = base->first;
    put_open(printer,
             item->iterators.count || always_needs_extent(region, item)
                 ? ""
                 : "if (!ferry_knows_pointer(&$s, (const void *)$N))",
             printer->construct, pointer);
    if (base->kind == EXPR_CAST) {
        put_line(printer, "const char *ferry_bytes = (const char *)$N;", pointer);
        base = build_external("ferry_bytes", base->type, at);
    }
    printer->region = region;
    put_line(printer, "const long ferry_lower = $E, ferry_length = $E;", section_lower(item->expr),
             section_length(item->expr));
    printer->region = NULL;
    put_line(printer, "if (ferry_length > 0)");
    struct data_item *bounded = arena_copy(item, sizeof *item);
    bounded->expr = build_section(base, build_external("ferry_lower", LONG_TYPE, at),
                                  build_external("ferry_length", LONG_TYPE, at));
    return bounded;
}

void print_data_item(struct printer *printer, const struct region *region, const struct data_item *item)
{
    const struct capture *owner = region ? find_capture(region->captures, root_variable(item->expr)) : NULL;
    if (item->iterators.count && has_inferred_item(owner)) {
        put_line(printer, "if (ferry_anchor$d)", (long)owner->symbol->id); /* the region maps their table */
        printer->region = region;
    }
    LIST_EACH(each, item->iterators) {
        facts_of(each->symbol)->is_generated = true;
        put_line(printer, "for ($T $N = $E; $E > 0 ? $N < $E : $N > $E; $N += $E)", each->symbol->type, each->symbol,
                 each->first, each->step, each->symbol, each->bound, each->symbol, each->bound, each->symbol,
                 each->step);
    }
    printer->region = NULL;
    const struct capture *inferred = item->only_if_unknown ? owner : NULL;
    bool gives_anchor = inferred && item->expr == inferred->implicit->items[0].expr;
    if (inferred)
        item = open_inferred_item(printer, region, item);
    put_indent(printer);
    if (printer->output->module->options->checks_mappings)
        print_item_description(printer, item);
    if (gives_anchor)
        put(printer, "ferry_anchor$d = ", (long)inferred->symbol->id);
    put(printer, inferred ? "ferry_add_inferred(&$s, " : "ferry_add(&$s, ", printer->construct);
    print_item(printer, item);
    put(printer, ");\n");
    if (inferred)
        put_close(printer);
}
