/* arrays.c: references to aligned arrays. A global index becomes a local one by subtracting the axis's origin.
 * Around the outermost loop or region that allows it, an array gets a view: constants for its origins, and a pointer
 * with its local shape. So a loop loads no descriptor, and later passes see ordinary subscripts. */
#include "analysis/analysis.h"
#include "dialects/xcalable/spell.h"

#include <stdlib.h>
#include <string.h>

struct mapped_array *find_array(const struct expander *x, const struct symbol *symbol, const struct member *member)
{
    LIST_EACH(array, x->arrays)
        if ((*array)->symbol == symbol && (*array)->member == member)
            return *array;
    return NULL;
}

static const char *spell_element(const struct mapped_array *array)
{
    const char *element = array->name;
    LIST_EACH(axis, array->axes)
        element = arena_format("*%s", element);
    return arena_format("__typeof__(%s)", element);
}

static const char *spell_path(struct expr *expr)
{
    if (expr->kind != EXPR_MEMBER)
        return named_variable(expr)->name;
    struct expr *holder = expr->operands.items[0];
    while (holder->kind == EXPR_MEMBER && !holder->member->name)
        holder = holder->operands.items[0];
    return holder->kind == EXPR_DEREFERENCE
               ? arena_format("%s->%s", spell_path(holder->operands.items[0]), expr->member->name)
               : arena_format("%s.%s", spell_path(holder), expr->member->name);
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
    array->element_spelling = spell_element(array);
}

/* The variable from which a member is reached as in s.a.b or p->a.b, or null. */
static struct symbol *start_of_path(struct expr *member, bool *is_pointer)
{
    while (member->kind == EXPR_MEMBER)
        member = member->operands.items[0];
    *is_pointer = member->kind == EXPR_DEREFERENCE;
    return named_variable(*is_pointer ? member->operands.items[0] : member);
}

/* A struct may be copied and changed anywhere, so only the pointer's value says which storage is meant. A view is
 * declared before the loop that uses it, and so before a test of the struct's address in that loop. */
static struct mapped_array *pointer_member(struct expander *x, const struct mapped_array *pattern, struct expr *expr)
{
    LIST_EACH(known, x->arrays)
        if ((*known)->path && expr_equal((*known)->path, expr))
            return *known;
    bool is_pointer;
    struct symbol *start = start_of_path(expr, &is_pointer);
    if (!start) {
        error_at(expr->last, "the aligned member '%s' must be reached from a variable, as in s.%s or p->%s",
                 pattern->name, pattern->name, pattern->name);
        return NULL;
    }
    struct mapped_array *array = arena_copy(pattern, sizeof *pattern);
    array->symbol = start;
    array->path = expr;
    array->name = spell_path(expr);
    const char *found = arena_format("(%s, %s, %s)", site_at(x, expr->first), pattern->descriptor,
                                     is_pointer && start->type->kind == TYPE_POINTER
                                         ? arena_format("(ferry_size)%s ? %s : 0", start->name, array->name)
                                         : array->name);
    array->descriptor = arena_format("ferry_array_at%s", found);
    array->layout = arena_format("(*ferry_layout_at%s)", found);
    array->element_spelling = spell_element(array);
    LIST_PUSH(x->arrays, array);
    return array;
}

static struct mapped_array *member_array(struct expander *x, struct expr *expr)
{
    const struct mapped_array *pattern = find_array(x, NULL, expr->member);
    if (!pattern)
        return NULL;
    if (pattern->is_dynamic)
        return pointer_member(x, pattern, expr);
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

bool precedes_alignment(const struct expander *x, const struct mapped_array *array, const struct token *at)
{
    return array->ready->function == x->function && array->ready->first > at && !array->ready->is_moved;
}

bool is_aligned_pointer(const struct mapped_array *array)
{
    return array->is_dynamic || (array->symbol->is_parameter && !array->member);
}

/* ---- Views ---- */

/* Whether no other name in the scope leads to its storage. A parameter may point to any array that outlives a call. */
static bool is_distinct_in(struct scope *scope, const struct mapped_array *array)
{
    if (is_aligned_pointer(array))
        return !array->member && (array->symbol->type->qualifiers & QUALIFIER_RESTRICT);
    LIST_EACH(used, scope_facts(scope)->uses)
        if (array->symbol->has_static_storage && used->symbol->is_parameter && used->symbol->type->kind == TYPE_POINTER)
            return false;
    return true;
}

static bool is_folded(const struct mapped_array *array, const struct axis *axis)
{
    return axis_format(array, axis) == FORMAT_CYCLIC && !known_axis(array, axis).has_origin;
}

/* A field of an axis's ferry_axis_layout: the view's constant, or the field itself where `view` is null. */
static const char *axis_field(const struct mapped_array *array, const char *view, int axis, const char *field)
{
    return view ? arena_format("ferry_%s%ld_%d", field, strtol(view + strlen(VIEW_PREFIX), NULL, 10), axis)
                : arena_format("%s.axes[%d].%s", array->layout, axis, field);
}

/* The brackets of the local array's type, from one axis on. Where the program sees that type, a length that differs
 * from the declared one is variable, so that the two types are compatible. */
static const char *spell_shape(const struct mapped_array *array, int first, bool is_for_view)
{
    struct text shape = {0};
    for (int i = first; i < array->axes.count; i++) {
        const struct axis *axis = &array->axes.items[i];
        long stored = known_axis(array, axis).stored;
        if (stored >= 0 && (is_for_view || stored == axis->type->length))
            text_format(&shape, "[%ld]", stored);
        else if (array->path) /* it may be null, and then has no length */
            text_format(&shape, "[__extension__(%s ?: 1)]", axis_field(array, NULL, i, "stored"));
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
                                         array->element_spelling, is_distinct_in(scope, array) ? "__restrict" : "",
                                         view, spell_shape(array, 1, true), array->layout, text_string(&constants)));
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

static bool find_store_of_pointer(struct expr *expr, void *found)
{
    struct expr *target = is_store(expr) ? expr->operands.items[0] : NULL;
    *(bool *)found |= (target && target->kind != EXPR_NAME && !type_is_arithmetic(target->type)) ||
                      (expr->kind == EXPR_CALL && !has_only_pure_calls(new_expression(expr)));
    return true;
}

struct store_search {
    struct expr *path;
    bool is_found;
};

static bool find_store_on_path(struct expr *expr, void *context)
{
    struct store_search *search = context;
    for (struct expr *part = search->path; is_store(expr); part = without_conversions(part->operands.items[0])) {
        search->is_found |= expr_equal(part, expr->operands.items[0]);
        if (!part->operands.count)
            break;
    }
    return true;
}

/* Whether the statement assigns the member, or something on the way to it. */
static bool is_stored_to(struct stmt *stmt, struct expr *path)
{
    struct store_search search = {.path = path};
    visit_stmt(stmt, &(struct visitor){.expr = find_store_on_path, .context = &search});
    return search.is_found;
}

/* Whether a pointer may get other storage in the scope. No function is taken to do that while a loop shares work. */
static bool may_be_assigned(struct scope *scope, const struct mapped_array *array, bool is_work)
{
    usage uses = scope_facts(scope)->uses;
    struct use used = usage_find(uses, array->symbol);
    if (!array->path)
        return used.is_written || used.escapes;
    bool stores_pointer = false;
    if (!is_work)
        visit_stmt(scope->stmt, &(struct visitor){.expr = find_store_of_pointer, .context = &stores_pointer});
    return stores_pointer || used.is_declared || is_stored_to(scope->stmt, array->path);
}

bool can_hold_view(struct expander *x, struct scope *scope, const struct mapped_array *array)
{
    const struct xmp_directive *ready = array->ready;
    if (ready->function == x->function && ready->first >= scope->first)
        return false;
    bool is_named = names_array(x, scope->foreign, array);
    if (is_named && aliasing_scope(x, array->symbol) == scope)
        return true;
    bool is_work = scope->xmp
                       ? scope->xmp->spec->spell == spell_loop || scope->xmp->spec->spell == spell_array_directive
                       : scope_has_leaves(scope, ACC_COMPUTE | ACC_LOOP | OMP_TARGET | OMP_LOOPS);
    if (is_aligned_pointer(array) && may_be_assigned(scope, array, is_work))
        return false;
    if (is_work || (is_named && !array->is_dynamic))
        return true;
    if (!is_named && (scope->xmp || scope->foreign || may_be_entered_midway(scope->stmt) ||
                      (scope->stmt->kind == STMT_EXPRESSION && !rank_of(scope->stmt->expr))))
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
    if (!known && x->scope && x->scope->is_on_device && is_aligned_pointer(array) &&
        (!holder || !can_hold_view(x, holder, array) || (holder->outer && holder->outer->is_on_device)))
        error_at(x->scope->stmt->first, "the aligned pointer '%s' must keep its value in a compute region",
                 array->name);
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
        return known.origin ? arena_format("%s + %ldL", index, -known.origin) : index;
    const char *origin = axis_field(array, view, axis, "origin");
    if (!is_folded(array, &array->axes.items[axis]))
        return arena_format("%s - %s", index, origin);
    const char *cell = arena_format("(%s + %s)", index, axis_field(array, view, axis, "shift"));
    const char *cycle = axis_field(array, view, axis, "cycle"), *width = axis_field(array, view, axis, "width");
    if (!array->with->formats.items[array->axes.items[axis].dimension].argument)
        return arena_format("%s / %s - %s", cell, cycle, origin);
    if (!has_effects)
        return arena_format("%s / %s * %s + %s %% %s - %s", cell, cycle, width, cell, width, origin);
    return arena_format("__extension__({ const long ferry_cell = %s; ferry_cell / %s * %s + ferry_cell %% %s; }) - %s",
                        cell, cycle, width, width, origin);
}

/* Whether more terms can follow its text, and keep the sum signed. Messages quote subscripts, so most get no cast. */
static bool is_signed_sum(struct expr *index)
{
    const struct expr *top = index;
    while (top->is_implicit && top->operands.count)
        top = top->operands.items[0];
    bool is_term = top->kind == EXPR_NAME || top->kind == EXPR_INTEGER || top->kind == EXPR_INDEX;
    bool is_arithmetic =
        top->kind == EXPR_BINARY && (top->op == OP_ADD || top->op == OP_SUBTRACT || top->op == OP_MULTIPLY);
    return (is_term || is_arithmetic) && type_is_signed(index->type);
}

static const char *spell_index(struct expander *x, const struct expr *subscript)
{
    struct expr *index = subscript->operands.items[1];
    if (subscript->kind == EXPR_INDEX)
        return is_signed_sum(index) ? copy_tokens(x, index->first, index->last) : spell_long(x, index, NULL);
    LIST_EACH(known, x->section_indices)
        if (known->section == subscript)
            return arena_format("(long)%s", known->text);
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

static const char *spell_bare_name(struct expander *x, struct mapped_array *array, const struct token *at)
{
    if (x->scope && (x->scope->is_on_device || aliasing_scope(x, array->symbol)))
        return require_view(x, array);
    if (array->path || (is_aligned_pointer(array) && precedes_alignment(x, array, at)))
        return NULL;
    if (is_aligned_pointer(array))
        return arena_format("((%s (*)%s)%s)", array->element_spelling, spell_shape(array, 1, false), array->name);
    return arena_format("(*(%s (*)%s)%s.storage)", array->element_spelling, spell_shape(array, 0, false),
                        array->layout);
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
        return spell_bare_name(x, array, mark->first);
    const char *view = find_view(x, array, NULL);
    const char *place = view ? view
                             : arena_format("((%s (*)%s)%s.storage)", array->element_spelling,
                                            spell_shape(array, 1, true), array->layout);
    for (int axis = 0; axis < chain.subscripts.count; axis++)
        place = arena_format("%s[%s]", place, spell_local_index(x, &chain, axis, view));
    return place;
}
