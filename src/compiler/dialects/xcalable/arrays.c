/* arrays.c: references to aligned arrays. A global index becomes a local one by subtracting the axis's origin.
 * Around the outermost loop or region that allows it, an array gets a view: constants for its origins, and a pointer
 * with its local shape. So a loop loads no descriptor, and later passes see ordinary subscripts. */
#include "dialects/xcalable/spell.h"

#include <string.h>

struct mapped_array *find_array(const struct expander *x, const struct symbol *symbol, const struct member *member)
{
    LIST_EACH(array, x->arrays)
        if ((*array)->symbol == symbol && (*array)->member == member)
            return *array;
    return NULL;
}

/* Units that declare the same external array share its variables, by name. */
void name_array(struct expander *x, struct mapped_array *array)
{
    const char *stem = array->symbol->name;
    if (array->member)
        stem = arena_format("%zu%s_%s", strlen(stem), stem, array->member->name);
    if (array->symbol->linkage != LINKAGE_EXTERNAL)
        stem = arena_format("%d_%s", ++x->name_count, stem);
    array->descriptor = arena_format("ferry_xmp_array_%s", stem);
    array->layout = arena_format("ferry_xmp_layout_%s", stem);
    const char *element = array->name;
    LIST_EACH(axis, array->axes)
        element = arena_format("*%s", element);
    array->element_spelling = arena_format("__typeof__(%s)", element);
}

static struct mapped_array *member_array(struct expander *x, struct expr *expr)
{
    const struct mapped_array *pattern = find_array(x, NULL, expr->member);
    if (!pattern)
        return NULL;
    struct symbol *holder = named_variable(expr->operands.items[0]);
    if (!holder || !holder->at_file_scope) {
        error_at(expr->last, "the aligned member '%s' can be used only through a variable of file scope",
                 pattern->name);
        return NULL;
    }
    struct mapped_array *array = find_array(x, holder, expr->member);
    if (!array) {
        array = arena_copy(pattern, sizeof *pattern);
        array->symbol = holder;
        array->name = arena_format("%s.%s", holder->name, pattern->name);
        name_array(x, array);
        LIST_PUSH(x->arrays, array);
    }
    return array;
}

struct mapped_array *array_named(struct expander *x, struct expr *expr)
{
    expr = without_conversions(expr);
    if (expr->kind == EXPR_MEMBER)
        return member_array(x, expr);
    return expr->kind == EXPR_NAME ? find_array(x, expr->symbol, NULL) : NULL;
}

struct chain chain_of(struct expander *x, struct expr *expr)
{
    if (expr->kind != EXPR_INDEX && expr->kind != EXPR_SECTION)
        return (struct chain){.base = expr, .array = array_named(x, expr)};
    struct expr *base = without_conversions(expr->operands.items[0]);
    struct chain chain = {.base = base};
    if (base->type->kind == TYPE_ARRAY)
        chain = chain_of(x, base);
    else
        chain.array = array_named(x, base);
    LIST_PUSH(chain.subscripts, expr);
    return chain;
}

struct expr *enclosing_element(struct expander *x, struct expr *place)
{
    for (;; place = without_conversions(place->operands.items[0])) {
        struct chain chain = chain_of(x, place);
        if (chain.array)
            return chain.subscripts.count == chain.array->axes.count ? place : NULL;
        if (place->kind != EXPR_MEMBER && !(place->kind == EXPR_INDEX && is_decay(place->operands.items[0])))
            return NULL;
    }
}

enum format_kind axis_format(const struct mapped_array *array, const struct axis *axis)
{
    return axis->dimension == COLLAPSED ? FORMAT_WHOLE : array->with->formats.items[axis->dimension].kind;
}

bool is_distinct_array(const struct mapped_array *array)
{
    return !array->symbol->is_parameter || (array->symbol->type->qualifiers & QUALIFIER_RESTRICT);
}

/* ---- Views ---- */

static bool is_folded(const struct mapped_array *array, const struct axis *axis)
{
    return axis_format(array, axis) == FORMAT_CYCLIC && !known_axis(array, axis).has_origin;
}

/* A field of an axis's ferry_axis_layout: the view's constant, or the field itself where `view` is null. */
static const char *axis_field(const struct mapped_array *array, const char *view, int axis, const char *field)
{
    return view ? arena_format("%s_%s%d", view, field, axis)
                : arena_format("%s.axes[%d].%s", array->layout, axis, field);
}

/* The brackets of the local array's type, from one axis on. */
static const char *spell_shape(const struct mapped_array *array, int first)
{
    struct text shape = {0};
    for (int i = first; i < array->axes.count; i++) {
        long stored = known_axis(array, &array->axes.items[i]).stored;
        if (stored >= 0)
            text_format(&shape, "[%ld]", stored);
        else
            text_format(&shape, "[%s]", axis_field(array, NULL, i, "stored"));
    }
    return text_string(&shape);
}

static const char *declare_view(struct expander *x, struct scope *scope, const struct mapped_array *array)
{
    static const char *const fields[] = {"origin", "shift", "cycle", "width"};
    const char *view =
        arena_format(VIEW_PREFIX "%d_%s", ++x->name_count, array->member ? array->member->name : array->name);
    struct text constants = {0};
    for (int i = 0; i < array->axes.count; i++) {
        const struct axis *axis = &array->axes.items[i];
        int count = is_folded(array, axis) ? COUNT_OF(fields) : !known_axis(array, axis).has_origin;
        for (int field = 0; field < count; field++)
            text_format(&constants, " const long %s " UNUSED " = %s;", axis_field(array, view, i, fields[field]),
                        axis_field(array, NULL, i, fields[field]));
    }
    text_add(&scope->prologue, generated(scope->first, "%s (*const %s %s)%s " UNUSED " = %s.storage;%s",
                                         array->element_spelling, is_distinct_array(array) ? "__restrict" : "", view,
                                         spell_shape(array, 1), array->layout, text_string(&constants)));
    LIST_PUSH(scope->views, (struct view){array, view});
    return view;
}

static bool names_array(struct expander *x, const struct foreign_directive *directive, const struct mapped_array *array)
{
    for (int i = 0; directive && i < directive->items.count; i++)
        if (chain_of(x, directive->items.items[i].expr).array == array)
            return true;
    return false;
}

/* No jump may enter the scope of a variably modified pointer. */
static bool may_be_entered_midway(struct stmt *stmt)
{
    return holds_statement(stmt, STMT_LABEL) ||
           (holds_statement(stmt, STMT_CASE) && !holds_statement(stmt, STMT_SWITCH));
}

bool can_hold_view(struct expander *x, struct scope *scope, const struct mapped_array *array)
{
    const struct xmp_directive *ready = array->ready;
    if (ready->function == x->function && ready->first >= scope->first)
        return false;
    bool is_work = scope->xmp
                       ? scope->xmp->spec->spell == spell_loop || scope->xmp->spec->spell == spell_array_directive
                       : scope_has_leaves(scope, ACC_COMPUTE | ACC_LOOP | OMP_TARGET | OMP_LOOPS);
    if (is_work || names_array(x, scope->foreign, array))
        return true;
    if (scope->xmp || scope->foreign || may_be_entered_midway(scope->stmt) ||
        (scope->stmt->kind == STMT_EXPRESSION && !rank_of(scope->stmt->expr)))
        return false;
    if (array->is_dynamic && may_change(scope_facts(scope)->uses, array->symbol))
        return false;
    bool is_set_elsewhere = array->symbol->at_file_scope && (array->is_dynamic || ready->function);
    return !is_set_elsewhere || !scope_facts(scope)->calls_out;
}

static void note_use(struct scope *region, struct mapped_array *array)
{
    LIST_EACH(used, region->used)
        if (*used == array)
            return;
    LIST_PUSH(region->used, array);
}

/* Null if no scope can hold one, and `fallback` is null. */
static const char *find_view(struct expander *x, struct mapped_array *array, struct scope *fallback)
{
    struct scope *holder = fallback;
    const char *known = NULL;
    for (struct scope *scope = x->scope; scope; scope = scope->outer) {
        if (scope_has_leaves(scope, ACC_COMPUTE | OMP_TARGET))
            note_use(scope, array);
        LIST_EACH(view, scope->views)
            known = view->array == array ? view->name : known;
    }
    for (struct scope *scope = x->scope; scope && !known; scope = scope->outer)
        holder = can_hold_view(x, scope, array) ? scope : holder;
    return known ? known : holder ? declare_view(x, holder, array) : NULL;
}

const char *require_view(struct expander *x, struct mapped_array *array)
{
    return find_view(x, array, x->scope);
}

const char *spell_whole_item(struct expander *x, struct mapped_array *array)
{
    const char *item = arena_format("%s[0:%s]", require_view(x, array), axis_field(array, NULL, 0, "stored"));
    /* The copy is made at the first need, since the program may choose its device first. */
    if (symbols_include(x->declared_on_device, array->symbol))
        text_add(&x->scope->prologue,
                 generated(x->scope->first, "#pragma %s%s)\n",
                           x->options->openacc ? "acc enter data copyin(" : "omp target enter data map(to: ", item));
    return item;
}

/* ---- References ---- */

static const char *spell_position(const struct mapped_array *array, const char *view, int axis, const char *index,
                                  bool has_effects)
{
    struct known_axis known = known_axis(array, &array->axes.items[axis]);
    if (known.has_origin)
        return known.origin ? arena_format("(long)%s + %ld", index, -known.origin) : index;
    const char *origin = axis_field(array, view, axis, "origin");
    if (!is_folded(array, &array->axes.items[axis]))
        return arena_format("(long)%s - %s", index, origin);
    const char *cell = arena_format("((long)%s + %s)", index, axis_field(array, view, axis, "shift"));
    const char *cycle = axis_field(array, view, axis, "cycle"), *width = axis_field(array, view, axis, "width");
    if (!array->with->formats.items[array->axes.items[axis].dimension].argument)
        return arena_format("%s / %s - %s", cell, cycle, origin);
    if (!has_effects)
        return arena_format("%s / %s * %s + %s %% %s - %s", cell, cycle, width, cell, width, origin);
    return arena_format("__extension__({ const long ferry_cell = %s; ferry_cell / %s * %s + ferry_cell %% %s; }) - %s",
                        cell, cycle, width, width, origin);
}

static const char *spell_index(struct expander *x, const struct expr *subscript)
{
    if (subscript->kind == EXPR_INDEX)
        return spell(x, subscript->operands.items[1]);
    LIST_EACH(known, x->section_indices)
        if (known->section == subscript)
            return known->text;
    error_at(subscript->last, "a section is allowed only in an assignment statement or a directive");
    return "0";
}

static const char *spell_local_index(struct expander *x, const struct chain *chain, int axis, const char *view)
{
    const struct mapped_array *array = chain->array;
    struct expr *subscript = chain->subscripts.items[axis];
    const char *index = spell_index(x, subscript);
    if (is_local_subscript(x, array, &array->axes.items[axis], subscript))
        return arena_format("%s + %s", index, spell_long(x, array->axes.items[axis].shadow.below, "0"));
    return spell_position(array, view, axis, with_check(x, chain, axis, index),
                          has_side_effects(subscript->operands.items[1]));
}

static bool find_division(struct expr *expr, void *found)
{
    *(bool *)found |= may_trap_in_division(expr);
    return true;
}

static bool has_constant_pitches(const struct mapped_array *array)
{
    for (int i = 1; i < array->axes.count; i++)
        if (known_axis(array, &array->axes.items[i]).stored < 0)
            return false;
    return true;
}

/* Whether the row that the element lies in can be found before the innermost loop, and is worth it. */
static bool takes_row_pointer(struct expander *x, const struct chain *chain)
{
    const struct mapped_array *array = chain->array;
    int last = array->axes.count - 1;
    bool is_ruled_out = !last || !row_in_strips(x->scope) || x->options->local_subscripts ||
                        is_folded(array, &array->axes.items[last]) || has_constant_pitches(array);
    for (int axis = 0; axis < last && !is_ruled_out; axis++) {
        struct expr *index = chain->subscripts.items[axis]->operands.items[1];
        is_ruled_out = !keeps_value_in(x->scope, index) || may_get_check(x, chain, axis);
        visit_expr(index, &(struct visitor){.expr = find_division, .context = &is_ruled_out});
    }
    return !is_ruled_out;
}

static const char *spell_bare_name(struct expander *x, struct mapped_array *array)
{
    if (x->scope && (x->scope->is_on_device || aliasing_scope(x, array->symbol)))
        return require_view(x, array);
    if (array->is_dynamic || array->symbol->is_parameter)
        return arena_format("((%s (*)%s)%s)", array->element_spelling, spell_shape(array, 1), array->name);
    return arena_format("(*(%s (*)%s)%s.storage)", array->element_spelling, spell_shape(array, 0), array->layout);
}

const char *spell_subscripted(struct expander *x, const struct mark *mark)
{
    struct chain chain = chain_of(x, mark->expr);
    struct mapped_array *array = chain.array;
    if (!array && mark->expr->kind == EXPR_SECTION)
        return arena_format("%s[%s]", spell(x, mark->expr->operands.items[0]), spell_index(x, mark->expr));
    if (!array)
        return NULL;
    if (!chain.subscripts.count)
        return spell_bare_name(x, array);
    const char *view = find_view(x, array, NULL);
    const char *place =
        view ? view
             : arena_format("((%s (*)%s)%s.storage)", array->element_spelling, spell_shape(array, 1), array->layout);
    for (int axis = 0; axis < chain.subscripts.count; axis++) {
        if (view && axis == array->axes.count - 1 && takes_row_pointer(x, &chain)) {
            const char *start = arena_format("%s + (%s)", place, spell_position(array, view, axis, "0", false));
            return arena_format("%s[%s]", row_pointer(x, start),
                                with_check(x, &chain, axis, spell_index(x, mark->expr)));
        }
        place = arena_format("%s[%s]", place, spell_local_index(x, &chain, axis, view));
    }
    return place;
}
