/* loops.c: the `loop` directive. Each loop keeps its index and its canonical form, and gets narrower bounds, so any
 * OpenACC or OpenMP directive still applies to it. Bounds that do not change are computed ahead, on the host. */
#include "dialects/xcalable/spell.h"
#include "ir/loop.h"

#include <stdlib.h>
#include <string.h>

/* ---- Owned cells ---- */

struct owned declare_owned(struct expander *x, struct scope *scope, const struct index_space *space, int dimension,
                           const char *shift)
{
    const char *cells = scope_constant(
        x, scope, "ferry_cells", "cells",
        arena_format("ferry_owned_cells(%s, %s, %d)", site_at(x, x->scope->stmt->first), space->variable, dimension));
    struct owned owned = {.first = scope_constant(x, scope, "long", "low", arena_format("%s.first - %s", cells, shift)),
                          .last = scope_constant(x, scope, "long", "high", arena_format("%s.last - %s", cells, shift))};
    const struct format *format = space->is_template ? &space->formats.items[dimension] : NULL;
    if (format && format->kind == FORMAT_CYCLIC) {
        long width = 1;
        owned.is_strided = !format->argument || (constant_integer(format->argument, &width) && width == 1);
        owned.width = scope_constant(x, scope, "long", "width", arena_format("%s.width", cells));
        owned.cycle = scope_constant(x, scope, "long", "cycle", arena_format("%s.cycle", cells));
    }
    /* A falling loop starts from the last, so that must itself be owned. */
    if (owned.is_strided)
        owned.last = scope_constant(x, scope, "long", "high",
                                    arena_format("%s - (%s > %s ? (%s - %s) %% %s : 0)", owned.last, owned.last,
                                                 owned.first, owned.last, owned.first, owned.cycle));
    return owned;
}

/* What a variable in the offset held at the `align` may be gone, so the descriptor is asked. */
struct owned declare_aligned(struct expander *x, struct scope *scope, const struct mapped_array *array, int axis)
{
    const struct axis *along = &array->axes.items[axis];
    long offset = 0;
    bool is_known = !along->offset || constant_integer(along->offset, &offset);
    return declare_owned(x, scope, array->with, along->dimension,
                         is_known ? arena_format("%ld", offset)
                                  : arena_format("ferry_xmp_offset(%s, %d)", array->descriptor, axis + 1));
}

struct owned declare_stored(struct expander *x, struct scope *scope, const struct mapped_array *array, int axis)
{
    if (!array->axes.items[axis].has_shadow)
        return declare_aligned(x, scope, array, axis);
    const char *layout = arena_format("%s.axes[%d]", array->layout, axis);
    return (struct owned){
        .first = scope_constant(x, scope, "long", "low", arena_format("%s.origin", layout)),
        .last = scope_constant(x, scope, "long", "high", arena_format("%s.origin + %s.stored - 1", layout, layout))};
}

const char *spell_in_chunk(const struct owned *owned, const char *index)
{
    return owned->cycle ? arena_format("((long)%s - %s) %% %s < %s", index, owned->first, owned->cycle, owned->width)
                        : NULL;
}

const char *spell_owns(const struct owned *owned, const char *index)
{
    const char *in_chunk = spell_in_chunk(owned, index);
    return arena_format("%s >= %s && %s <= %s && %s", index, owned->first, index, owned->last,
                        in_chunk ? in_chunk : "1");
}

/* ---- Finding the loops ---- */

struct loop_search {
    const struct token *index;
    stmt_list found;
};

static bool starts_index(struct stmt *start, const struct token *index)
{
    const struct symbol *variable = start->symbol;
    if (start->kind == STMT_EXPRESSION && start->expr->kind == EXPR_ASSIGN)
        variable = named_variable(start->expr->operands.items[0]);
    return variable && token_is(index, variable->name);
}

static bool find_loop(struct stmt *stmt, void *context)
{
    struct loop_search *search = context;
    for (int i = 0; stmt->kind == STMT_FOR && i < stmt->children.count; i++)
        if (starts_index(stmt->children.items[i], search->index)) {
            LIST_PUSH(search->found, stmt);
            return false;
        }
    return true;
}

stmt_list loops_over(struct stmt *stmt, const struct token *index)
{
    struct loop_search search = {.index = index};
    visit_stmt(stmt, &(struct visitor){.stmt = find_loop, .context = &search});
    return search.found;
}

const char *read_for(struct stmt *loop, struct dimension *out)
{
    struct stmt header = *loop;
    header.body = new_stmt(STMT_EMPTY, loop->first);
    const char *problem = loop_read_marked_header(&header, out);
    if (!problem && (!type_is_integer(out->index->type) || !type_is_integer(out->bound->type)))
        return "its index and its bound are not both integers";
    return problem;
}

bool loop_rises(const struct dimension *header)
{
    return header->test == OP_LESS || header->test == OP_LESS_EQUAL;
}

/* ---- Narrowing one loop ---- */

struct nest {
    struct expander *x;
    const struct xmp_directive *directive;
    struct scope *anchor;    /* takes the code that goes before and after */
    struct stmt *outermost;  /* the loop that the directive stands on */
    bool is_stacked;         /* the anchor is a directive on that same loop, or this one */
    bool is_annotated;       /* OpenACC or OpenMP runs a loop of the nest */
    bool is_collapsed;       /* nothing may come between the loops */
    const char *member_test; /* of the subscripts that are no indices, or null */
    bool has_steady_test;
};

struct split_loop {
    struct stmt *stmt;
    struct dimension header;
    struct owned owned;
    bool is_hoisted;
    const char *start, *stop; /* of the user's loop; `stop` is exclusive */
    const char *stride;       /* the step's size, or null if it is 1 */
};

static const char *hold(const struct nest *nest, const struct split_loop *loop, const char *type, const char *value)
{
    return loop->is_hoisted ? scope_constant(nest->x, nest->anchor, type, "bound", value)
                            : arena_format("((%s)(%s))", type, value);
}

static const char *extreme(const char *left, const char *relation, const char *right)
{
    return arena_format("%s %s %s ? %s : %s", left, relation, right, left, right);
}

/* The user's expression for the step. Its sign does not matter. */
static struct expr *step_amount(const struct stmt *loop, const struct symbol *index)
{
    struct expr *amount = loop->step->operands.items[1];
    if (loop->step->kind == EXPR_UPDATE)
        return amount;
    expr_list terms = without_conversions(amount)->operands;
    return terms.items[named_variable(terms.items[0]) == index];
}

static bool read_split_loop(const struct nest *nest, struct split_loop *loop)
{
    struct expander *x = nest->x;
    const struct dimension *header = &loop->header;
    const char *problem = read_for(loop->stmt, &loop->header);
    if (problem) {
        error_at(loop->stmt->first, "this loop cannot be split over nodes, because %s", problem);
        return false;
    }
    struct scope *anchor = nest->anchor;
    loop->is_hoisted = (loop->stmt == nest->outermost && anchor == x->scope) ||
                       (nest->has_steady_test && keeps_value_in(anchor, header->first) &&
                        keeps_value_in(anchor, header->bound) && keeps_value_in(anchor, header->step));
    enum expr_kind start = without_conversions(header->first)->kind;
    if (!loop->is_hoisted && (start == EXPR_STEP || start == EXPR_UPDATE || start == EXPR_ASSIGN))
        error_at(header->first->first, "the start of a loop that is split over nodes must not change a variable");
    int beyond = (header->test == OP_LESS_EQUAL) - (header->test == OP_GREATER_EQUAL);
    loop->start = hold(nest, loop, "long", spell(x, header->first));
    loop->stop = hold(nest, loop, "long", arena_format("%s + %d", spell_long(x, header->bound, NULL), beyond));
    long step;
    if (!constant_integer(header->step, &step)) {
        const char *amount = hold(nest, loop, "long", spell(x, step_amount(loop->stmt, header->index)));
        loop->stride = hold(nest, loop, "long", extreme(amount, ">", arena_format("-%s", amount)));
    } else if (labs(step) != 1) {
        loop->stride = arena_format("%ld", labs(step));
    }
    return true;
}

/* The first of from, from + stride, ... that is not before `limit`, in the loop's direction. */
static const char *advanced(bool rises, const char *from, const char *stride, const char *limit)
{
    if (!stride)
        return extreme(from, rises ? ">" : "<", limit);
    return arena_format("%s %s %s ? %s : %s %s (%s - %s + %s - 1) / %s * %s", from, rises ? ">=" : "<=", limit, from,
                        from, rises ? "+" : "-", rises ? limit : from, rises ? from : limit, stride, stride, stride);
}

static const char *spell_guarded(struct expander *x, const struct mark *mark)
{
    return arena_format("{ if (%s) {%s} }", mark->text, copy_lines(x, mark->first, mark->last));
}

/* Whether a unit step can grow to pass over other nodes' cells, with no risk that the index wraps around. */
static bool can_leap(const struct split_loop *loop)
{
    const struct type *type = loop->header.index->type;
    return !loop->stride && type_size(type) >= (long)sizeof(int) && (type_is_signed(type) || loop_rises(&loop->header));
}

/* With chunks, or a step of its own, the owned indices are no progression. The body then tests each. */
static void guard_loop(const struct nest *nest, const struct split_loop *loop)
{
    const struct owned *owned = &loop->owned;
    const char *index = loop->header.index->name;
    struct stmt *inner = loop->stmt;
    while (nest->is_collapsed && sole_statement(inner->body)->kind == STMT_FOR && sole_statement(inner->body)->step)
        inner = sole_statement(inner->body);
    add_mark(nest->x, (struct mark){.first = inner->step->last + 2,
                                    .last = inner->last,
                                    .spell = spell_guarded,
                                    .text = spell_in_chunk(owned, index)});
    if (!nest->is_annotated && can_leap(loop) && loop_rises(&loop->header))
        substitute(nest->x, loop->stmt->step,
                   arena_format("%s += ((long)%s - %s) %% %s == %s - 1 ? %s - %s + 1 : 1", index, index, owned->first,
                                owned->cycle, owned->width, owned->cycle, owned->width));
}

/* An empty range becomes first == stop, at a value that the index's type can hold. */
static void set_bounds(const struct nest *nest, struct split_loop *loop, const char *first, const char *stop)
{
    const struct symbol *index = loop->header.index;
    const char *type = type_basic_spelling(index->type->kind), *before = loop_rises(&loop->header) ? "<" : ">";
    stop = hold(nest, loop, "long", stop);
    if (!type_is_signed(index->type))
        stop = hold(nest, loop, "long", extreme(stop, ">", "0"));
    first = extreme(hold(nest, loop, "long", first), before, stop);
    substitute(nest->x, loop->header.first, hold(nest, loop, type, first));
    substitute(nest->x, loop->stmt->expr, arena_format("%s %s %s", index->name, before, hold(nest, loop, type, stop)));
}

static const char *last_owned(const struct nest *nest, const struct split_loop *loop)
{
    const struct owned *owned = &loop->owned;
    return nest->member_test ? hold(nest, loop, "long",
                                    arena_format("%s ? %s : %s - 1", nest->member_test, owned->last, owned->first))
                             : owned->last;
}

static void narrow_loop(const struct nest *nest, struct split_loop *loop)
{
    const struct owned *owned = &loop->owned;
    bool rises = loop_rises(&loop->header), takes_cycle = owned->is_strided && can_leap(loop);
    const char *last = last_owned(nest, loop), *near = rises ? owned->first : last;
    const char *far = rises ? arena_format("%s + 1", last) : arena_format("%s - 1", owned->first);
    set_bounds(nest, loop,
               takes_cycle ? advanced(rises, near, owned->cycle, loop->start)
                           : advanced(rises, loop->start, loop->stride, near),
               extreme(loop->stop, rises ? "<" : ">", far));
    if (takes_cycle)
        substitute(nest->x, loop->stmt->step,
                   arena_format("%s %s= %s", loop->header.index->name, rises ? "+" : "-", owned->cycle));
    else if (owned->cycle)
        guard_loop(nest, loop);
}

static void widen_loops(const struct nest *nest, struct split_loop *loops, int count)
{
    const char *ranges[MOST_AXES][2];
    for (int i = 0; i < count; i++) {
        const struct split_loop *loop = &loops[i];
        if (!loop->is_hoisted || loop->stride || loop->owned.cycle)
            error_at(loop->stmt->first, "a loop with a width needs fixed bounds, a step of 1 or -1, and a "
                                        "distribution that is not cyclic");
        ranges[i][0] = arena_format("{%s, %s}", loop->owned.first, last_owned(nest, loop));
        ranges[i][1] = loop_rises(&loop->header) ? arena_format("{%s, %s - 1}", loop->start, loop->stop)
                                                 : arena_format("{%s + 1, %s}", loop->stop, loop->start);
    }
    const char *box = add_loop_widths(nest->x, nest->anchor, nest->directive, ranges, count);
    for (int i = 0; i < count; i++) {
        bool rises = loop_rises(&loops[i].header);
        set_bounds(nest, &loops[i], arena_format("%s[%d].%s", box, i, rises ? "lower" : "upper"),
                   arena_format("%s[%d].%s", box, i, rises ? "upper + 1" : "lower - 1"));
    }
}

/* ---- The directive ---- */

static void note_annotation(struct nest *nest, const struct foreign_directive *directive)
{
    nest->is_annotated |= directive != NULL;
    nest->is_collapsed |=
        directive && (find_foreign_clause(directive, CLAUSE_COLLAPSE) || find_foreign_clause(directive, CLAUSE_TILE));
}

static bool find_annotation(struct stmt *stmt, void *context)
{
    struct nest *nest = context;
    if (stmt->kind == STMT_DIRECTIVE)
        note_annotation(nest, place_at(nest->x, stmt->first)->foreign);
    return true;
}

static struct nest read_nest(struct expander *x, const struct xmp_directive *directive)
{
    const leaf_set stackable = ACC_COMPUTE | ACC_LOOP | OMP_TARGET | OMP_TEAMS | OMP_PARALLEL | OMP_LOOPS;
    struct nest nest = {
        .x = x, .directive = directive, .anchor = x->scope, .is_stacked = true, .has_steady_test = true};
    while (scope_has_leaves(nest.anchor->outer, stackable) &&
           sole_statement(nest.anchor->outer->stmt->body) == nest.anchor->stmt)
        nest.anchor = nest.anchor->outer;
    for (; nest.anchor->outer && nest.anchor->outer->is_on_device; nest.is_stacked = false)
        nest.anchor = nest.anchor->outer;
    for (const struct scope *scope = x->scope; scope; scope = scope->outer)
        if (scope_has_leaves(scope, stackable))
            note_annotation(&nest, scope->foreign);
    visit_stmt(directive->body, &(struct visitor){.stmt = find_annotation, .context = &nest});
    nest.outermost = sole_statement(directive->body);
    while (nest.outermost->kind == STMT_DIRECTIVE && nest.outermost->body)
        nest.outermost = sole_statement(nest.outermost->body);
    return nest;
}

/* Only the owners of a plain subscript's cell, or of a triplet's, run the loop. */
static void add_member_test(struct nest *nest, int dimension)
{
    struct expander *x = nest->x;
    struct reference on = nest->directive->on;
    const struct xmp_subscript *subscript = &on.subscripts.items[dimension];
    const char *test;
    if (subscript->kind == SUBSCRIPT_INDEX) {
        struct owned owned = declare_owned(x, nest->anchor, on.target, dimension, "0");
        test = spell_owns(&owned, arena_format("(%s - %d)", spell_long(x, subscript->first, NULL),
                                               on.is_round && !on.target->is_template));
        nest->has_steady_test &= keeps_value_in(nest->anchor, subscript->first);
    } else {
        on.subscripts.items = arena_copy(on.subscripts.items, (size_t)on.subscripts.count * sizeof *subscript);
        for (int i = 0; i < on.subscripts.count; i++)
            on.subscripts.items[i].kind = i == dimension ? SUBSCRIPT_RANGE : SUBSCRIPT_OWN;
        test = scope_constant(
            x, nest->anchor, "int", "member",
            arena_format("ferry_is_member(%s, %s)", site_at(x, nest->directive->first), spell_reference(x, &on)));
    }
    nest->member_test = nest->member_test ? arena_format("%s && %s", nest->member_test, test) : test;
}

static bool check_nest(const struct nest *nest)
{
    const struct xmp_directive *directive = nest->directive;
    const struct token *name = directive->first + 2;
    int errors = error_count();
    if (nest->outermost->kind != STMT_FOR)
        error_at(name, "'loop' must be followed by a 'for' loop");
    if (!nest->is_stacked && (directive->clauses & (XMP_REDUCTION | XMP_MARGIN | XMP_PEEL)))
        error_at(name, "inside a compute region, 'loop' cannot have 'reduction', 'margin' or 'peel_and_wait'");
    bool has_index = false;
    LIST_EACH(subscript, directive->on.subscripts) {
        has_index |= subscript->kind == SUBSCRIPT_LOOP;
        if (subscript->kind == SUBSCRIPT_LOOP && nest->anchor->is_on_device &&
            !keeps_value_in(nest->anchor, subscript->first))
            error_at(subscript->index, "the offset must not change in the compute region");
    }
    if (!has_index && error_count() == errors)
        error_at(name, "'on' has no subscript that is the index of a loop here");
    LIST_EACH(item, directive->reductions)
        if (item->locations.count && nest->is_annotated)
            error_at(item->variable->first, "a reduction with locations cannot be in an OpenACC or OpenMP loop");
    return error_count() == errors;
}

/* Under a task, the owners of some iterations may never reach the loop. */
static void add_owner_check(const struct nest *nest, int dimension, const struct split_loop *loop)
{
    struct expander *x = nest->x;
    const struct reference *on = &nest->directive->on;
    const struct token *at = nest->directive->first;
    if (!loop->is_hoisted || is_in_split_loop(x))
        return;
    const char *shift = arena_format("(%s - %d)", spell_long(x, on->subscripts.items[dimension].first, "0"),
                                     on->is_round && !on->target->is_template);
    text_add(&nest->anchor->prologue,
             generated(at, "ferry_check_loop_owners(%s, %s, %d, %s + %s, %s + %s, %s%s);", site_at(x, at),
                       on->target->variable, dimension, loop->start, shift, loop->stop, shift,
                       loop_rises(&loop->header) ? "" : "-", loop->stride ? loop->stride : "1"));
}

typedef LIST(struct split_loop) split_list;

static bool add_split_loops(const struct nest *nest, int dimension, split_list *out)
{
    const struct reference *on = &nest->directive->on;
    const struct xmp_subscript *subscript = &on->subscripts.items[dimension];
    struct owned owned =
        declare_owned(nest->x, nest->anchor, on->target, dimension, spell_long(nest->x, subscript->first, "0"));
    if (on->is_round && !on->target->is_template) {
        owned.first = arena_format("(%s + 1)", owned.first);
        owned.last = arena_format("(%s + 1)", owned.last);
    }
    stmt_list loops = loops_over(nest->directive->body, subscript->index);
    if (loops.count > 1 && nest->directive->widths.count) {
        error_at(loops.items[1]->first, "with a width, only one loop may have the index '%s'",
                 token_string(subscript->index));
        return false;
    }
    LIST_EACH(stmt, loops) {
        struct split_loop loop = {.stmt = *stmt, .owned = owned};
        LIST_EACH(known, *out)
            if (known->stmt == *stmt) {
                error_at(subscript->index, "'%s' may stand only once in 'on'", token_string(subscript->index));
                return false;
            }
        if (!read_split_loop(nest, &loop))
            return false;
        add_owner_check(nest, dimension, &loop);
        LIST_PUSH(*out, loop);
    }
    return true;
}

const char *spell_loop(struct expander *x, const struct xmp_directive *directive)
{
    struct nest nest = read_nest(x, directive);
    if (!check_nest(&nest))
        return "";
    split_list loops = {0};
    for (int dimension = 0; dimension < directive->on.subscripts.count; dimension++) {
        const struct xmp_subscript *subscript = &directive->on.subscripts.items[dimension];
        if (subscript->kind != SUBSCRIPT_LOOP && (subscript->first || subscript->limit || subscript->step))
            add_member_test(&nest, dimension);
    }
    for (int dimension = 0; dimension < directive->on.subscripts.count; dimension++)
        if (directive->on.subscripts.items[dimension].kind == SUBSCRIPT_LOOP &&
            !add_split_loops(&nest, dimension, &loops))
            return "";
    add_shadow_audit(x, nest.anchor);
    bool runs_in_boxes = directive->widths.count || directive->overlap;
    struct stmt *innermost = nest.outermost;
    LIST_EACH(loop, loops) {
        innermost = loop->stmt->first > innermost->first ? loop->stmt : innermost;
        if (!runs_in_boxes)
            narrow_loop(&nest, loop);
    }
    if (nest.is_stacked)
        warn_of_partial_reductions(x, nest.anchor->stmt);
    add_loop_reductions(x, nest.anchor, directive, innermost);
    if (runs_in_boxes)
        widen_loops(&nest, loops.items, loops.count);
    add_executing_set(x, nest.anchor, directive, nest.is_annotated);
    x->scope->anchor = nest.anchor;
    return spell_body(x, directive);
}
