/* communication.c: tasks, and the directives that communicate in the global view. */
#include "dialects/xcalable/spell.h"

#include <string.h>

const char *spell_body(struct expander *x, const struct xmp_directive *directive)
{
    return copy_lines(x, directive->last + 1, directive->body->last);
}

const char *spell_task_begin(struct expander *x, const struct token *at, const char *name, const char *reference)
{
    return generated(at, "const int %s __attribute__((cleanup(ferry_task_end), unused)) = ferry_task_begin(%s, %s);",
                     name, site_at(x, at), reference);
}

const char *spell_task(struct expander *x, const struct xmp_directive *directive)
{
    const char *name = fresh_name(x, "task"), *on = spell_reference(x, &directive->on);
    struct scope *outer = x->scope->outer;
    /* `tasks` evaluates every reference before the first task runs. */
    if (outer && outer->xmp && outer->xmp->spec->spell == spell_body)
        LIST_EACH(child, outer->xmp->body->children)
            if (*child == x->scope->stmt)
                on = scope_constant(x, outer, "const ferry_reference *", "on", on);
    const char *begin = spell_task_begin(x, directive->first, name, on);
    return arena_format("%s if (%s) {%s}", begin, name, spell_body(x, directive));
}

static const char *spell_async(struct expander *x, const struct xmp_directive *directive)
{
    return directive->async ? arena_format("&(const int){%s}", spell(x, directive->async)) : "0";
}

static void prepare_device_copy(struct expander *x, struct mapped_array *array, bool on_device)
{
    if (on_device && symbols_include(x->declared_on_device, array->symbol))
        spell_whole_item(x, array);
}

/* ---- Shadows ---- */

static const char *spell_widths(struct expander *x, const struct xmp_directive *directive)
{
    struct text list = {0};
    LIST_EACH(width, directive->widths)
        add_entry(&list, "{%s, %s, %d}", spell_long(x, width->below, NULL), spell_long(x, width->above, NULL),
                  width->wraps);
    return list.length ? arena_format("(const ferry_width[]){%s}", list.data) : "0";
}

static const char *spell_flags(const struct xmp_directive *directive)
{
    return arena_format("0%s%s%s", directive->clauses & XMP_ORTHOGONAL ? " | FERRY_REFLECT_ORTHOGONAL" : "",
                        directive->clauses & XMP_ACC ? " | FERRY_REFLECT_DEVICE" : "",
                        !strcmp(directive->spec->name, "reduce_shadow") ? " | FERRY_REFLECT_REDUCE" : "");
}

/* The members of a ferry_shadows. Null after an error. */
static const char *spell_shadows(struct expander *x, const struct xmp_directive *directive, struct expr *item)
{
    struct mapped_array *array = array_named(x, item);
    if (!array) {
        error_at(item->first, "'%s' is not an aligned array", tokens_string(item->first, item->last));
        return NULL;
    }
    if (directive->widths.count && directive->widths.count != array->axes.count) {
        error_at(item->first, "'width' needs one entry for each of the %d axes of '%s'", array->axes.count,
                 array->name);
        return NULL;
    }
    prepare_device_copy(x, array, directive->clauses & XMP_ACC);
    return arena_format("%s, %s, %s, %s", site_at(x, directive->first), array->descriptor, spell_widths(x, directive),
                        spell_flags(directive));
}

/* reflect_init and reflect_do */
const char *spell_reflect_stage(struct expander *x, const struct xmp_directive *directive)
{
    struct text text = {0};
    bool is_init = !strcmp(directive->spec->name, "reflect_init");
    LIST_EACH(item, directive->items) {
        const char *shadows = spell_shadows(x, directive, *item);
        if (shadows && is_init)
            text_add(&text, generated(directive->first, "ferry_reflect_init(&(const ferry_shadows){%s});", shadows));
        else if (shadows)
            text_add(&text, generated(directive->first, "ferry_reflect_do(&(const ferry_shadows){%s}, %s);", shadows,
                                      spell_async(x, directive)));
    }
    return text_string(&text);
}

/* Whether it is a `reflect` that ends where it stands, and whose widths no exchange or loop can change. */
static bool is_plain_reflect(const struct xmp_directive *directive)
{
    bool is_plain = directive && !strcmp(directive->spec->name, "reflect") && !directive->async;
    for (int i = 0; is_plain && i < directive->widths.count; i++)
        is_plain = is_invariant(directive->widths.items[i].below, (usage){0}) &&
                   is_invariant(directive->widths.items[i].above, (usage){0});
    return is_plain;
}

/* The directive, and the reflects after it that can travel with it. */
static xmp_list neighbouring_reflects(struct expander *x, const struct xmp_directive *directive)
{
    xmp_list reflects = {0};
    LIST_PUSH(reflects, directive);
    while (is_plain_reflect(directive) && directive->next && directive->next->first == directive->last + 1) {
        struct xmp_directive *next = place_at(x, directive->next->first)->xmp;
        if (!is_plain_reflect(next) || ((next->clauses ^ directive->clauses) & XMP_ACC))
            break;
        next->is_moved = true;
        LIST_PUSH(reflects, directive = next);
    }
    return reflects;
}

const char *spell_reflect(struct expander *x, const struct xmp_directive *directive)
{
    xmp_list reflects = neighbouring_reflects(x, directive);
    struct text list = {0};
    int count = 0;
    bool is_wrong = false;
    LIST_EACH(reflect, reflects)
        LIST_EACH(item, (*reflect)->items) {
            const char *shadows = spell_shadows(x, *reflect, *item);
            add_entry(&list, "{%s}", shadows ? shadows : "");
            is_wrong |= !shadows;
            count++;
        }
    if (is_wrong)
        return "";
    const char *all = arena_format("(const ferry_shadows[]){%s}, %d", text_string(&list), count);
    struct stmt *next = reflects.items[reflects.count - 1]->next;
    struct xmp_directive *loop;
    const char *stencil = is_plain_reflect(directive) && next ? describe_overlap(x, reflects, next, &loop) : NULL;
    if (!stencil)
        return generated(directive->first, "ferry_reflect(%s, %s);", all, spell_async(x, directive));
    if (x->options->info)
        note_at(directive->first, "where it sends messages, this 'reflect' overlaps the loop after it");
    loop->overlap = arena_format("%s, %s", all, stencil);
    return "";
}

/* ---- Reductions and broadcasts ---- */

struct storage {
    const char *address, *bytes;
    const struct type *element;
};

static bool is_whole_axis(struct expr *subscript)
{
    const struct type *array = without_conversions(subscript->operands.items[0])->type;
    long count;
    return subscript->kind == EXPR_SECTION &&
           (subscript->operands.items[2]
                ? constant_integer(subscript->operands.items[2], &count) && count == array->length
                : !subscript->operands.items[1]);
}

/* Sections are contiguous if every axis after the first is whole. */
static struct storage section_storage(struct expander *x, struct expr *expr, const struct chain *chain)
{
    const char *row = spell(x, chain->base);
    for (int axis = 0;; axis++) {
        struct expr *subscript = chain->subscripts.items[axis];
        row = arena_format("%s[%s]", row, spell_long(x, subscript->operands.items[1], "0"));
        if (subscript->kind != EXPR_SECTION)
            continue;
        bool is_contiguous = !chain->array;
        for (int i = axis; i < chain->subscripts.count; i++) {
            struct expr *later = chain->subscripts.items[i];
            is_contiguous &= (i == axis || is_whole_axis(later)) && !later->operands.items[3];
        }
        if (!is_contiguous)
            error_at(expr->first, "a section here must be contiguous, and of an array that is not aligned");
        return (struct storage){arena_format("&%s", row),
                                arena_format("%s * sizeof %s", spell_count(x, subscript), row),
                                innermost_element(expr->type)};
    }
}

static struct storage storage_of(struct expander *x, struct expr *expr, bool on_device)
{
    struct chain chain = chain_of(x, expr);
    if (chain.array)
        prepare_device_copy(x, chain.array, on_device);
    if (chain.array && !chain.subscripts.count)
        return (struct storage){
            arena_format("%s.storage", chain.array->layout),
            arena_format("%s.elements * sizeof(%s)", chain.array->layout, chain.array->element_spelling),
            chain.array->element};
    if (!is_describable(x, expr)) {
        error_at(expr->first, "expected a variable, an element or a section");
        return (struct storage){"0", "0", INT_TYPE};
    }
    if (rank_of(expr))
        return section_storage(x, expr, &chain);
    const char *text = spell(x, expr);
    if (expr->kind != EXPR_NAME || !expr->symbol->declared_type)
        return (struct storage){arena_format("&%s", text), arena_format("sizeof %s", text),
                                innermost_element(expr->type)};
    const char *extent = spell_extent(x, &chain, 0);
    if (!extent)
        error_at(expr->first, "the length of '%s' is not known here; give a section", expr->symbol->name);
    return (struct storage){text, arena_format("%s * sizeof %s[0]", extent ? extent : "0", text),
                            innermost_element(expr->type->base)};
}

static const char *spell_variable(const struct expr *expr, struct storage storage, bool on_device)
{
    return arena_format("{%s, (void *)%s, (ferry_size)%s, %s, %d}", text_quoted(tokens_string(expr->first, expr->last)),
                        storage.address, storage.bytes, spell_type_code(storage.element), on_device);
}

const char *spell_on_copy(struct expander *x, const struct xmp_directive *directive, struct expr *variable,
                          const char *call)
{
    const struct symbol *symbol = variable->kind == EXPR_NAME ? variable->symbol : NULL;
    if (!symbol || !type_is_arithmetic(symbol->type) || symbol->type->qualifiers || symbol->has_static_storage ||
        (directive->clauses & (XMP_ASYNC | XMP_ACC)))
        return call;
    const char *name = symbol->name, *copy = fresh_name(x, "copy");
    return arena_format("{ __auto_type %s = %s; { __auto_type %s = %s; %s %s = %s; } %s = %s; }", copy, name, name,
                        copy, call, copy, name, name, copy);
}

static void check_reducible(const struct reduced_item *item, const struct type *type)
{
    bool compares = item->combine >= FERRY_COMBINE_MAX;
    bool is_bitwise = item->combine >= FERRY_COMBINE_BIT_AND && item->combine <= FERRY_COMBINE_BIT_XOR;
    if (!strcmp(spell_type_code(type), "FERRY_TYPE_OTHER") || (is_bitwise && !type_is_integer(type)) ||
        (compares && type->kind == TYPE_COMPLEX))
        error_at(item->variable->first, "this reduction cannot combine values of type '%s'", type_describe(type));
    if (item->locations.count && !compares)
        error_at(item->locations.items[0]->first, "only a maximum or a minimum has locations");
}

const char *spell_reduced_item(struct expander *x, const struct reduced_item *item, bool on_device, const char *order,
                               int order_count)
{
    struct storage storage = storage_of(x, item->variable, on_device);
    check_reducible(item, storage.element);
    struct text locations = {0};
    LIST_EACH(location, item->locations)
        add_entry(&locations, "%s", spell_variable(*location, storage_of(x, *location, on_device), on_device));
    return arena_format("&(const ferry_reduction){%s, %d, %s, %d, %s, %d}",
                        spell_variable(item->variable, storage, on_device), item->combine,
                        locations.length ? arena_format("(const ferry_variable[]){%s}", locations.data) : "0",
                        item->locations.count, order, order_count);
}

const char *spell_reduction(struct expander *x, const struct xmp_directive *directive)
{
    struct text text = {0};
    LIST_EACH(item, directive->reductions) {
        const char *call = arena_format("ferry_reduce(%s, %s, %s, %s);", site_at(x, directive->first),
                                        spell_reduced_item(x, item, directive->clauses & XMP_ACC, "0", 0),
                                        spell_reference(x, &directive->on), spell_async(x, directive));
        text_add(&text, generated(directive->first, "%s", spell_on_copy(x, directive, item->variable, call)));
    }
    return text_string(&text);
}

const char *spell_bcast(struct expander *x, const struct xmp_directive *directive)
{
    struct text text = {0};
    bool on_device = directive->clauses & XMP_ACC;
    LIST_EACH(item, directive->items) {
        const char *call = arena_format(
            "ferry_broadcast(%s, &(const ferry_variable)%s, %s, %s, %s);", site_at(x, directive->first),
            spell_variable(*item, storage_of(x, *item, on_device), on_device), spell_reference(x, &directive->from),
            spell_reference(x, &directive->on), spell_async(x, directive));
        text_add(&text, generated(directive->first, "%s", spell_on_copy(x, directive, *item, call)));
    }
    return text_string(&text);
}

const char *spell_barrier(struct expander *x, const struct xmp_directive *directive)
{
    return generated(directive->first, "ferry_barrier(%s, %s, %d);", site_at(x, directive->first),
                     spell_reference(x, &directive->on), (directive->clauses & XMP_ACC) != 0);
}

const char *spell_wait_async(struct expander *x, const struct xmp_directive *directive)
{
    struct text text = {0};
    LIST_EACH(id, directive->items)
        text_add(&text, generated(directive->first, "ferry_wait_async(%s, %s, %s);", site_at(x, directive->first),
                                  spell(x, *id), spell_reference(x, &directive->on)));
    return text_string(&text);
}

/* ---- gmove ---- */

static const char *describe_side(struct expander *x, const struct xmp_directive *directive, struct expr *side)
{
    bool on_device = (directive->clauses & XMP_ACC) && !directive->device_items.count;
    LIST_EACH(item, directive->device_items)
        on_device |= root_variable(*item) == root_variable(side);
    struct mapped_array *array = chain_of(x, side).array;
    if (array)
        prepare_device_copy(x, array, on_device);
    return describe_section(x, side, on_device);
}

static bool is_movable(struct expander *x, struct expr *side)
{
    struct chain chain = chain_of(x, side);
    const struct symbol *root = root_variable(side);
    if (!is_describable(x, side) || side->type->kind == TYPE_ARRAY)
        error_at(side->first, "each side of a 'gmove' must be a variable, an element or a section");
    else if (!chain.array && root && find_array(x, root, NULL))
        error_at(side->first, "'gmove' copies whole elements of an aligned array, and not their members");
    else
        return true;
    return false;
}

const char *spell_gmove(struct expander *x, const struct xmp_directive *directive)
{
    const struct stmt *stmt = sole_statement(directive->body);
    if (stmt->kind != STMT_EXPRESSION || stmt->expr->kind != EXPR_ASSIGN) {
        error_at(directive->first + 2, "'gmove' must be followed by a plain assignment");
        return "";
    }
    struct expr *to = stmt->expr->operands.items[0], *from = without_conversions(stmt->expr->operands.items[1]);

    if (!is_movable(x, to) || !is_movable(x, from))
        return "";
    if (!type_compatible(type_unqualified(to->type), type_unqualified(from->type)))
        error_at(from->first, "'gmove' does not convert '%s' to '%s'", type_describe(from->type),
                 type_describe(to->type));
    const char *mode = directive->clauses & XMP_IN ? "IN" : directive->clauses & XMP_OUT ? "OUT" : "COLLECTIVE";
    return generated(stmt->first, "ferry_gmove(%s, %s, %s, %ld, FERRY_GMOVE_%s, %s);", site_at(x, directive->first),
                     describe_side(x, directive, to), describe_side(x, directive, from), type_size(to->type), mode,
                     spell_async(x, directive));
}
