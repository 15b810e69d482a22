/* assignment.c: an assignment to a section becomes a nest of loops, one for each section of the target.
 * Where the target is aligned, or an `array` directive names a template, a node runs only the iterations that it owns.
 */
#include "dialects/xcalable/spell.h"

#include <string.h>

struct level {
    const char *counter, *count;
    const char *start, *stop; /* of this node's iterations */
    const char *guard;        /* or null */
    struct expr *section;     /* the first that was met */
};

struct assignment {
    struct expander *x;
    struct expr *expr, *target;
    int rank;
    struct level levels[MOST_AXES];
    const char *condition; /* whether this node has any part in it, or null */
    struct text before, after;
    bool needs_buffer;
    bool fills_shadows; /* there is no `array` directive, and every node can compute any value */
};

static const char *define(struct assignment *a, const char *type, const char *stem, const char *value)
{
    const char *name = fresh_name(a->x, stem);
    text_format(&a->before, " const %s %s " UNUSED " = %s;", type, name, value);
    return name;
}

/* What has no section is evaluated once. */
static bool hoist_scalar(struct expr *expr, void *context)
{
    struct assignment *a = context;
    if (rank_of(expr))
        return true;
    expr = without_conversions(expr);
    if (has_side_effects(expr))
        substitute(a->x, expr, define(a, "__auto_type", "value", spell(a->x, expr)));
    return false;
}

static void check_count(struct assignment *a, const struct level *level, struct expr *section, const char *count)
{
    const struct expr *own = section->operands.items[2], *other = level->section->operands.items[2];
    long left, right;
    if (own && other && constant_integer(other, &left) && constant_integer(own, &right)) {
        if (left != right)
            error_at(own->first, "this section has %ld elements, but the target has %ld", right, left);
    } else if (!a->x->scope->is_on_device && !a->x->offloads && strcmp(count, spell_count(a->x, level->section)) != 0) {
        text_format(&a->before, " ferry_xmp_check_count(%s, %s, %s);", site_at(a->x, section->first), level->count,
                    count);
    }
}

static bool add_section(struct expr *section, void *context)
{
    struct assignment *a = context;
    struct expander *x = a->x;
    if (section->kind != EXPR_SECTION)
        return true;
    visit_expr(section->operands.items[0], &(struct visitor){.expr = add_section, .context = a});
    struct level *level = &a->levels[rank_of(section) - 1];
    const struct expr *first = section->operands.items[1], *step = section->operands.items[3];
    long constant;
    if (step && constant_integer(step, &constant) && constant == 0)
        error_at(step->first, "the step of a section must not be 0");
    if (level->section) {
        check_count(a, level, section, spell_count(x, section));
    } else {
        level->section = section;
        level->count = level->stop = define(a, "long", "count", spell_count(x, section));
    }
    const char *index = level->counter;
    if (step)
        index = arena_format("%s * %s", index, define(a, "long", "step", spell_long(x, step, NULL)));
    if (first)
        index = arena_format("%s + %s", define(a, "long", "first", spell_long(x, first, NULL)), index);
    LIST_PUSH(x->section_indices, (struct section_index){section, arena_format("(%s)", index)});
    return false;
}

/* ---- Owner computes ---- */

static void restrict_level(struct assignment *a, struct level *level, const struct owned *owned, const char *first,
                           const char *step)
{
    const char *steps = define(a, "ferry_extent", "steps",
                               arena_format("ferry_xmp_steps_within(%s, %s, %s, (ferry_extent){%s, %s})", first, step,
                                            level->count, owned->first, owned->last));
    level->start = define(a, "long", "start", arena_format("%s.lower", steps));
    level->stop = define(a, "long", "stop", arena_format("%s.upper + 1", steps));
    level->guard = spell_in_chunk(owned, arena_format("(%s + %s * %s)", first, level->counter, step));
}

static void require_owner(struct assignment *a, const struct owned *owned, const char *index)
{
    const char *owns = spell_owns(owned, index);
    a->condition = a->condition ? arena_format("%s && %s", a->condition, owns) : owns;
}

static bool find_aligned(struct expr *expr, void *context)
{
    struct assignment *a = context;
    a->fills_shadows &= !array_named(a->x, expr);
    return true;
}

static void follow_alignment(struct assignment *a, const struct chain *chain)
{
    struct expander *x = a->x;
    for (int i = 0; i < chain->subscripts.count; i++) {
        const struct axis *axis = &chain->array->axes.items[i];
        struct expr *subscript = chain->subscripts.items[i];
        if (axis_format(chain->array, axis) == FORMAT_WHOLE)
            continue;
        if (x->scope->is_on_device) {
            if (subscript->kind == EXPR_SECTION)
                error_at(subscript->last, "in a compute region, a section cannot span a distributed axis");
            continue;
        }
        struct owned owned = (a->fills_shadows ? declare_stored : declare_aligned)(x, x->scope, chain->array, i);
        if (rank_of(subscript->operands.items[1]))
            error_at(subscript->last, "a distributed axis of the target cannot have a section as its subscript");
        else if (subscript->kind == EXPR_SECTION)
            restrict_level(a, &a->levels[rank_of(subscript) - 1], &owned,
                           spell_long(x, subscript->operands.items[1], "0"),
                           spell_long(x, subscript->operands.items[3], "1"));
        else
            require_owner(a, &owned, spell_long(x, subscript->operands.items[1], NULL));
    }
}

static void follow_template(struct assignment *a, const struct reference *on)
{
    struct expander *x = a->x;
    int ranges = 0;
    for (int dimension = 0; dimension < on->subscripts.count; dimension++) {
        const struct xmp_subscript *subscript = &on->subscripts.items[dimension];
        struct owned owned = declare_owned(x, x->scope, on->target, dimension, "0");
        const char *lower =
            arena_format("ferry_xmp_lower_bound(%s, %d)", on->target->variable, on->subscripts.count - dimension);
        if (subscript->kind == SUBSCRIPT_INDEX)
            require_owner(a, &owned, spell_long(x, subscript->first, NULL));
        else if (subscript->kind == SUBSCRIPT_RANGE && ranges++ < a->rank)
            restrict_level(a, &a->levels[ranges - 1], &owned,
                           define(a, "long", "cell", spell_long(x, subscript->first, lower)),
                           spell_long(x, subscript->step, "1"));
    }
    if (ranges != a->rank)
        error_at(a->target->first, "the target must have as many sections as the template in 'on'");
}

/* The element of an aligned array that the target lies in decides; a template only where there is none. */
static void assign_owners(struct assignment *a, const struct reference *on)
{
    a->fills_shadows = !on;
    if (a->expr->kind != EXPR_STEP)
        visit_expr(a->expr->operands.items[1], &(struct visitor){.expr = find_aligned, .context = a});
    struct expr *place = a->target;
    struct chain chain = chain_of(a->x, place);
    while (!chain.array && chain.base->kind == EXPR_MEMBER) {
        place = chain.base->operands.items[0];
        chain = chain_of(a->x, place);
    }
    if (chain.array)
        follow_alignment(a, &chain);
    else if (on)
        follow_template(a, on);
}

/* ---- Buffers ---- */

/* The iteration's place in a buffer for all iterations, or for this node's. */
static const char *spell_slot(const struct assignment *a, bool is_local, const char **size)
{
    const char *slot = "0";
    *size = "1";
    for (const struct level *level = a->levels; level < a->levels + a->rank; level++) {
        const char *start = is_local ? level->start : "0";
        const char *length = is_local ? arena_format("(%s - %s)", level->stop, start) : level->count;
        slot = arena_format("(%s) * %s + %s - %s", slot, length, level->counter, start);
        *size = arena_format("%s * %s", *size, length);
    }
    return slot;
}

/* Returns the element for the current iteration. */
static const char *add_buffer(struct assignment *a, const struct expr *like, bool is_local, const char *name)
{
    const char *size, *slot = spell_slot(a, is_local, &size);
    text_format(&a->before,
                " __typeof__((void)0, %s) *const %s __attribute__((cleanup(ferry_xmp_release))) = "
                "ferry_xmp_buffer(%s, %s, sizeof *%s);",
                spell(a->x, like), name, site_at(a->x, like->first), size, name);
    return arena_format("%s[%s]", name, slot);
}

static const char *describe_buffer(const struct assignment *a, const char *name)
{
    const char *axes = "", *subscripts = "", *bytes = arena_format("(long)sizeof *%s", name);
    for (int i = a->rank - 1; i >= 0; i--) {
        axes = arena_format("{(ferry_size)%s, %s}, %s", a->levels[i].count, bytes, axes);
        subscripts = arena_format("{FERRY_SUB_RANGE | FERRY_SUB_COUNT, 0, %s, 1}, %s", a->levels[i].count, subscripts);
        bytes = arena_format("%s * %s", bytes, a->levels[i].count);
    }
    return arena_format("&(const ferry_section){.name = \"the value\", .base = %s, .axes = (const ferry_stride[]){%s}, "
                        ".rank = %d, .subscripts = (const ferry_subscript[]){%s}}",
                        name, axes, a->rank, subscripts);
}

/* Another image's sections are fetched before the loops, and stored after them. */
static bool buffer_remote(struct expr *expr, void *context)
{
    struct assignment *a = context;
    if (!is_remote(expr) || !rank_of(expr))
        return true;
    const char *name = fresh_name(a->x, "remote"), *element = add_buffer(a, expr->operands.items[0], false, name);
    if (expr != a->target || a->expr->kind != EXPR_ASSIGN)
        text_format(&a->before, " %s;", spell_get(a->x, expr, describe_buffer(a, name)));
    if (expr == a->target)
        text_format(&a->after, " %s;", spell_put(a->x, expr, describe_buffer(a, name)));
    substitute(a->x, expr, element);
    return false;
}

static bool is_reached_by_pointer(struct expander *x, struct expr *place)
{
    for (; place->kind != EXPR_NAME; place = without_conversions(place->operands.items[0]))
        if (!place->operands.count || without_conversions(place->operands.items[0])->type->kind == TYPE_POINTER) {
            const struct symbol *pointer = place->operands.count ? named_variable(place->operands.items[0]) : NULL;
            const struct mapped_array *array = pointer ? find_array(x, pointer, NULL) : NULL;
            return !pointer || !((pointer->type->qualifiers & QUALIFIER_RESTRICT) || (array && array->is_dynamic));
        }
    return false;
}

/* Cilk leaves a partial overlap undefined, so only an XcalableMP program pays for pointers that might overlap. */
static bool find_overlap(struct expr *expr, void *context)
{
    struct assignment *a = context;
    struct expander *x = a->x;
    bool is_place = expr->kind == EXPR_INDEX || expr->kind == EXPR_SECTION || expr->kind == EXPR_DEREFERENCE ||
                    expr->kind == EXPR_MEMBER;
    if (is_remote(expr) || expr_equal(expr, a->target))
        return false;
    if (is_place && type_compatible(type_unqualified(expr->type), type_unqualified(a->target->type)))
        a->needs_buffer |= root_variable(expr) == root_variable(a->target) ||
                           (x->uses_cluster && !x->scope->is_on_device &&
                            (is_reached_by_pointer(x, expr) || is_reached_by_pointer(x, a->target)));
    return true;
}

/* ---- The statement ---- */

static const char *spell_nest(const struct assignment *a, const char *body)
{
    struct text text = {0};
    if (a->condition)
        text_format(&text, " if (%s)", a->condition);
    for (const struct level *level = a->levels; level < a->levels + a->rank; level++)
        text_format(&text, " for (long %s = %s; %s < %s; %s++)%s", level->counter, level->start, level->counter,
                    level->stop, level->counter, level->guard ? arena_format(" if (%s)", level->guard) : "");
    text_format(&text, " { %s; }", body);
    return text_string(&text);
}

/* Every value is computed before any is stored. */
static const char *spell_buffered(struct assignment *a)
{
    struct expander *x = a->x;
    if (x->scope->is_on_device)
        error_at(a->expr->first, "in a compute region, the two sides of a section assignment must not share an array");
    const char *target = spell(x, a->target), *element = add_buffer(a, a->target, true, fresh_name(x, "buffer"));
    substitute(x, a->target, element);
    const char *start = a->expr->kind == EXPR_ASSIGN ? "" : arena_format("%s = %s; ", element, target);
    const char *compute = spell_nest(a, arena_format("%s%s", start, spell(x, a->expr)));
    return arena_format("%s%s", compute, spell_nest(a, arena_format("%s = %s", target, element)));
}

const char *spell_assignment(struct expander *x, struct stmt *stmt, const struct reference *on)
{
    const char *transfer = on ? NULL : spell_direct_transfer(x, stmt->expr);
    if (transfer)
        return transfer;
    int errors = error_count();
    struct assignment a = {.x = x, .expr = stmt->expr, .rank = rank_of(stmt->expr)};
    if (!a.rank || error_count() > errors)
        return a.rank ? "" : NULL;
    if ((a.expr->kind != EXPR_ASSIGN && a.expr->kind != EXPR_UPDATE && a.expr->kind != EXPR_STEP) ||
        a.rank > MOST_AXES) {
        error_at(stmt->first, "a section is allowed only in an assignment with up to %d dimensions", MOST_AXES);
        return "";
    }
    a.target = a.expr->operands.items[0];
    for (int i = 0; i < a.rank; i++)
        a.levels[i] = (struct level){.counter = define(&a, "long", "counter", "0"), .start = "0"};
    visit_expr(a.expr, &(struct visitor){.expr = hoist_scalar, .context = &a});
    visit_expr(a.expr, &(struct visitor){.expr = add_section, .context = &a});
    assign_owners(&a, on);
    visit_expr(a.expr, &(struct visitor){.expr = buffer_remote, .context = &a});
    if (a.expr->kind != EXPR_STEP && !is_remote(a.target))
        visit_expr(a.expr->operands.items[1], &(struct visitor){.expr = find_overlap, .context = &a});
    const char *loops = a.needs_buffer ? spell_buffered(&a) : spell_nest(&a, spell(x, a.expr));
    return generated(stmt->first, "{%s%s%s }", text_string(&a.before), loops, text_string(&a.after));
}

const char *spell_array_directive(struct expander *x, const struct xmp_directive *directive)
{
    struct stmt *stmt = sole_statement(directive->body);
    if (stmt->kind != STMT_EXPRESSION || !rank_of(stmt->expr))
        error_at(directive->first + 2, "'array' must be followed by an assignment to a section");
    else if (!directive->on.target->is_template)
        error_at(directive->first + 2, "'array' must be on a template");
    else {
        add_shadow_audit(x, x->scope);
        return spell_assignment(x, stmt, &directive->on);
    }
    return "";
}
