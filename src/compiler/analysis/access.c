/* access.c: array accesses and their iteration domains. One walk lists each load and store with its address as affine
 * subscripts, the counted loops around it (its spans), and the tests that it is control dependent on (its conditions):
 *
 *     for (i = 0; i < n; i++)                 span:       0 <= i <= n - 1
 *         if (i > 0 && mode && mask[i])       conditions: i - 1 >= 0;  mode, which is steady;  one that is unknown
 *             y[i] = x[i - 1];                subscript:  i - 1
 *
 * The domain may be too large, never too small. Whatever else may keep an access from happening, such as a `while`, a
 * `switch` or a jump, adds an unknown condition. A subscript that depends on anything but the indices and values that
 * stay the same is unknown. Footprints, dependence and effects are all computed from this list. */
#include "analysis/access.h"

#include "analysis/variance.h"
#include "ir/loop.h"
#include "ir/tree.h"

#include <limits.h>

struct collector {
    const struct definitions *definitions;
    struct stmt *part;
    usage uses, whole_uses;
    bool is_in_part;
    access_list accesses;
    const struct span *spans;
    const struct condition *conditions;
    int labels; /* how many have been passed */
};

static bool is_index(const struct collector *c, const struct expr *expr)
{
    for (const struct span *span = c->spans; span && expr->kind == EXPR_NAME; span = span->outer)
        if (span->index == expr->symbol)
            return true;
    return false;
}

/* Null unless its atoms are indices or steady. */
static poly if_known(const struct collector *c, poly p)
{
    if (!p)
        return NULL;
    LIST_EACH(term, p->terms)
        LIST_EACH(atom, term->atoms)
            if (!is_index(c, *atom) && !is_steady(*atom, c->is_in_part ? c->uses : c->whole_uses))
                return NULL;
    return p;
}

static bool are_known(const struct collector *c, no_wrap_list assumed)
{
    LIST_EACH(assumption, assumed)
        if (!if_known(c, assumption->value))
            return false;
    return true;
}

static poly known_form(const struct collector *c, struct expr *value, no_wrap_list *assumed)
{
    no_wrap_list more = {0};
    poly p = if_known(c, affine_form(c->definitions, value, &more));
    if (!p || !are_known(c, more))
        return NULL;
    LIST_EACH(assumption, more)
        LIST_PUSH(*assumed, *assumption);
    return p;
}

/* ---- Conditions ---- */

static void add_condition(struct collector *c, struct condition condition)
{
    condition.spans = c->spans;
    condition.outer = c->conditions;
    c->conditions = arena_copy(&condition, sizeof condition);
}

static void add_unknown_condition(struct collector *c)
{
    if (!c->conditions || c->conditions->kind != CONDITION_UNKNOWN)
        add_condition(c, (struct condition){.kind = CONDITION_UNKNOWN});
}

/* Forms are signed. One side of an unsigned 64-bit comparison must be an unsigned index that rises; if the other, which
 * is steady, is beyond a long, then a smaller value that no index reaches does as well. */
static poly compared_form(const struct collector *c, struct expr *side, bool is_ordered, no_wrap_list *assumed)
{
    poly p = known_form(c, side, assumed);
    long constant;
    if (!p || !is_ordered || type_is_signed(side->type) || type_size(side->type) < (long)sizeof(long) ||
        poly_is_never_negative(p))
        return p;
    bool has_index = false;
    for (const struct span *span = c->spans; span; span = span->outer) {
        if (!type_is_signed(span->index->type) && poly_gap(p, poly_atom(use(span->index)), &constant) && constant >= 0)
            return p;
        has_index |= poly_mentions(p, span->index);
    }
    if (has_index)
        return NULL;
    return poly_of_value(build_binary(OP_MIN, build_conversion(poly_expr(p, side->first), side->type),
                                      build_integer(LONG_MAX / 4, side->type, side->first)));
}

static void add_comparison(struct collector *c, struct expr *left, enum operator op, struct expr *right)
{
    struct condition condition = {.kind = op == OP_NOT_EQUAL ? CONDITION_NOT_ZERO : CONDITION_NOT_NEGATIVE};
    bool is_ordered = op < OP_EQUAL;
    poly a = compared_form(c, left, is_ordered, &condition.assumed);
    poly gap = poly_subtract(a, compared_form(c, right, is_ordered, &condition.assumed));
    poly negated = poly_multiply(gap, poly_constant(-1));
    condition.value = poly_add(op < OP_GREATER ? negated : gap, poly_constant(-(op == OP_LESS || op == OP_GREATER)));
    if (!condition.value || type_size(left->type) > (long)sizeof(long)) {
        add_unknown_condition(c);
        return;
    }
    add_condition(c, condition);
    condition.value = negated;
    if (op == OP_EQUAL)
        add_condition(c, condition);
}

static void add_test(struct collector *c, struct expr *test, bool outcome)
{
    static const enum operator opposites[] = {
        [OP_LESS] = OP_GREATER_EQUAL, [OP_LESS_EQUAL] = OP_GREATER, [OP_GREATER] = OP_LESS_EQUAL,
        [OP_GREATER_EQUAL] = OP_LESS, [OP_EQUAL] = OP_NOT_EQUAL,    [OP_NOT_EQUAL] = OP_EQUAL};
    struct expr **operands = test->operands.items;
    bool is_binary = test->kind == EXPR_BINARY;
    if (c->is_in_part && is_steady(test, c->uses)) {
        struct expr *holds = outcome ? clone_expr(test) : build_unary(OP_NOT, clone_expr(test));
        add_condition(c, (struct condition){.kind = CONDITION_STEADY, .test = holds});
    } else if (test->kind == EXPR_UNARY && test->op == OP_NOT) {
        add_test(c, operands[0], !outcome);
    } else if (is_binary && test->op == (outcome ? OP_AND : OP_OR)) {
        add_test(c, operands[0], outcome);
        add_test(c, operands[1], outcome);
    } else if (is_binary && test->op >= OP_LESS && test->op <= OP_NOT_EQUAL) {
        add_comparison(c, operands[0], outcome ? test->op : opposites[test->op], operands[1]);
    } else {
        add_comparison(c, test, outcome ? OP_NOT_EQUAL : OP_EQUAL, build_long(0, test->first));
    }
}

/* ---- Expressions ---- */

static bool collect_stmt(struct stmt *stmt, void *context);
static bool collect_expr(struct expr *expr, void *context);

static void collect(struct collector *c, struct expr *expr)
{
    visit_expr(expr, &(struct visitor){collect_stmt, collect_expr, c});
}

static void collect_in(struct collector *c, struct stmt *stmt)
{
    visit_stmt(stmt, &(struct visitor){collect_stmt, collect_expr, c});
}

static bool is_place(const struct expr *expr)
{
    return is_memory_place(expr) || expr->kind == EXPR_NAME || (expr->kind == EXPR_UNARY && expr->op >= OP_REAL);
}

/* Collects what is read in order to find the place. */
static void collect_address(struct collector *c, struct expr *place)
{
    if (!is_place(place)) {
        collect(c, place);
        return;
    }
    for (int i = 0; i < place->operands.count; i++)
        if (i == 0 && place->operands.items[0]->type->kind != TYPE_POINTER)
            collect_address(c, place->operands.items[0]);
        else
            collect(c, place->operands.items[i]);
}

/* Whether the iterations of a loop share the variable, as memory. */
static bool is_shared_memory(const struct collector *c, const struct symbol *variable)
{
    struct use used = usage_find(c->uses, variable);
    if (!variable || (used.is_declared && !variable->has_static_storage))
        return false;
    return !type_is_scalar(variable->type) || used.escapes || !used.symbol;
}

static void add_access(struct collector *c, struct access access)
{
    struct expr *place = access.expr;
    if (place->kind == EXPR_NAME && (facts_of(place->symbol)->spelling || !is_shared_memory(c, named_variable(place))))
        return;
    struct address address = affine_address(c->definitions, place);
    if (address.is_of_variable && !is_shared_memory(c, named_variable(address.base)))
        return;
    LIST_EACH(subscript, address.subscripts) {
        subscript->value = are_known(c, subscript->assumed) ? if_known(c, subscript->value) : NULL;
        subscript->element_bytes = if_known(c, subscript->element_bytes);
    }
    access.base = address.is_of_variable || is_steady(address.base, c->uses) ? address.base : NULL;
    access.subscripts = address.subscripts;
    access.is_of_variable = address.is_of_variable;
    access.may_leave_row = address.may_leave_row;
    access.is_in_union = address.is_in_union;
    access.spans = c->spans;
    access.conditions = c->conditions;
    for (const struct condition *condition = c->conditions; condition; condition = condition->outer)
        access.is_fenced_off |= condition->kind != CONDITION_STEADY;
    LIST_PUSH(c->accesses, access);
}

static void collect_conditional(struct collector *c, struct expr *expr)
{
    const struct condition *outer = c->conditions;
    struct expr *test = expr->operands.items[0];
    collect(c, test);
    for (int i = 1; i < expr->operands.count; i++) {
        add_test(c, test, expr->kind == EXPR_CHOICE ? i == 1 : expr->op == OP_AND);
        collect(c, expr->operands.items[i]);
        c->conditions = outer;
    }
}

static bool collect_expr(struct expr *expr, void *context)
{
    struct collector *c = context;
    struct expr **operands = expr->operands.items;
    if (!c->is_in_part)
        return true;
    if (is_store(expr)) {
        if (expr->operands.count > 1)
            collect(c, operands[1]);
        collect_address(c, operands[0]);
        add_access(c, (struct access){.expr = operands[0], .is_write = true, .is_read = expr->kind != EXPR_ASSIGN});
    } else if (expr->kind == EXPR_ADDRESS || is_decay(expr)) {
        collect_address(c, operands[0]);
    } else if (is_place(expr)) {
        collect_address(c, expr);
        add_access(c, (struct access){.expr = expr, .is_read = true});
    } else if (is_conditional(expr)) {
        collect_conditional(c, expr);
    } else {
        return expr->kind != EXPR_SECTION;
    }
    return false;
}

/* ---- Statements ---- */

/* Of a bound such as min(start + 64, n), one side becomes the span's and the other a condition. */
static poly bound_form(struct collector *c, struct span *span, struct expr *bound, enum operator extreme, long excess)
{
    poly whole = known_form(c, bound, &span->assumed);
    while (bound->kind == EXPR_CAST && type_is_integer(bound->operands.items[0]->type) &&
           poly_fits(poly_atom(bound->operands.items[0]), bound->type))
        bound = bound->operands.items[0];
    bound = defining_value(c->definitions, bound);
    if (whole || bound->kind != EXPR_BINARY || bound->op != extreme ||
        (!type_is_signed(bound->type) && type_size(bound->type) >= (long)sizeof(long)))
        return poly_add(whole, poly_constant(excess));
    poly a = bound_form(c, span, bound->operands.items[0], extreme, excess);
    poly b = bound_form(c, span, bound->operands.items[1], extreme, excess);
    poly room = poly_multiply(poly_subtract(b, poly_atom(use(span->index))), poly_constant(extreme == OP_MIN ? 1 : -1));
    if (a && room)
        add_condition(c, (struct condition){.kind = CONDITION_NOT_NEGATIVE, .value = room});
    else
        span->is_tight = false;
    return a ? a : b;
}

static void enter_span(struct collector *c, const struct dimension *dimension)
{
    struct span *span = NEW(struct span, .index = dimension->index, .is_tight = true, .outer = c->spans);
    bool rises = dimension->test == OP_LESS || dimension->test == OP_LESS_EQUAL;
    bool is_strict = dimension->test == OP_LESS || dimension->test == OP_GREATER;
    poly step = known_form(c, dimension->step, &span->assumed);
    poly first = bound_form(c, span, dimension->first, rises ? OP_MAX : OP_MIN, 0);
    poly last = bound_form(c, span, dimension->bound, rises ? OP_MIN : OP_MAX, is_strict * (rises ? -1L : 1L));
    if (!poly_is_constant(step, &span->step) || (span->step != 1 && span->step != -1)) {
        struct expr *count = dimension_count(dimension);
        poly steps = poly_subtract(if_known(c, poly_of_value(count)), poly_constant(1));
        if (steps && first)
            last = poly_add(first, poly_multiply(steps, step));
        span->is_tight &= steps && span->step;
    }
    /* A negative start may be compared as an unsigned number, and a small unsigned one may have wrapped. */
    if (type_is_integer(dimension->bound->type) && !type_is_signed(dimension->bound->type))
        span->is_tight &= first && poly_sign(first) >= 0 && (poly_sign(first) || poly_is_zero(first));
    if (step) {
        span->low = rises ? first : last;
        span->high = rises ? last : first;
    }
    c->spans = span;
}

static bool may_leave(struct stmt *stmt)
{
    return jumps_from(stmt, STMT_BREAK) || holds_statement(stmt, STMT_GOTO) || holds_statement(stmt, STMT_RETURN);
}

static void collect_loop(struct collector *c, struct stmt *loop)
{
    const struct span *outer = c->spans;
    dimension_list nest = counted_nest(loop);
    LIST_EACH(dimension, nest) {
        collect(c, dimension->first);
        collect(c, dimension->bound);
        collect(c, dimension->step);
        enter_span(c, dimension);
    }
    if (!nest.count || may_leave(loop->body))
        add_unknown_condition(c);
    if (nest.count)
        collect_in(c, loop->body);
    else
        visit_parts(loop, &(struct visitor){collect_stmt, collect_expr, c});
    c->spans = outer;
}

static bool always_jumps(struct stmt *stmt)
{
    if (stmt->kind == STMT_BLOCK)
        return stmt->children.count && always_jumps(stmt->children.items[stmt->children.count - 1]);
    return stmt->kind == STMT_CONTINUE || stmt->kind == STMT_BREAK || stmt->kind == STMT_GOTO ||
           stmt->kind == STMT_RETURN;
}

static void collect_block(struct collector *c, struct stmt *block)
{
    LIST_EACH(entry, block->children) {
        struct stmt *child = *entry;
        int labels = c->labels;
        collect_in(c, child);
        bool is_exit = child->kind == STMT_IF && !child->otherwise && always_jumps(child->body);
        if (c->labels != labels && (child->kind != STMT_SWITCH || holds_statement(child, STMT_LABEL)))
            c->conditions = NEW(struct condition, .kind = CONDITION_UNKNOWN);
        else if (is_exit)
            add_test(c, child->expr, false);
        else if (may_leave(child) || jumps_from(child, STMT_CONTINUE))
            add_unknown_condition(c);
    }
}

static void collect_if(struct collector *c, struct stmt *stmt)
{
    const struct condition *outer = c->conditions;
    collect(c, stmt->expr);
    add_test(c, stmt->expr, true);
    collect_in(c, stmt->body);
    c->conditions = outer;
    if (stmt->otherwise)
        add_test(c, stmt->expr, false);
    collect_in(c, stmt->otherwise);
}

static bool collect_stmt(struct stmt *stmt, void *context)
{
    struct collector *c = context;
    const struct condition *outer = c->conditions;
    c->is_in_part |= stmt == c->part;
    if (is_plain_loop(stmt) || is_construct(stmt, CONSTRUCT_LOOP)) {
        collect_loop(c, stmt);
    } else if (stmt->kind == STMT_BLOCK) {
        collect_block(c, stmt);
    } else if (stmt->kind == STMT_IF) {
        collect_if(c, stmt);
    } else {
        if (stmt->kind == STMT_LABEL || stmt->kind == STMT_CASE || stmt->kind == STMT_DEFAULT) {
            c->labels++; /* a jump here may have passed any test */
            c->conditions = NEW(struct condition, .kind = CONDITION_UNKNOWN);
        }
        if (is_construct(stmt, CONSTRUCT_ATOMIC) && c->is_in_part)
            add_access(c, (struct access){.expr = build_dereference(clone_expr(stmt->construct->value)),
                                          .is_write = true,
                                          .is_read = true,
                                          .is_atomic = true,
                                          .atomic = stmt});
        visit_parts(stmt, &(struct visitor){collect_stmt, collect_expr, c});
    }
    c->conditions = outer;
    c->is_in_part &= stmt != c->part;
    return false;
}

access_list accesses_in_part(struct stmt *whole, struct stmt *part)
{
    struct collector c = {.definitions = definitions_with_steady_atoms(whole), .part = part, .uses = usage_of(part)};
    c.whole_uses = whole == part ? c.uses : usage_of(whole);
    collect_in(&c, whole);
    return c.accesses;
}

access_list accesses_of(struct stmt *stmt)
{
    return accesses_in_part(stmt, stmt);
}

poly access_offset(const struct access *access)
{
    return byte_offset(access->subscripts).value;
}

const struct span *span_around(const struct access *access, const struct symbol *index)
{
    const struct span *span = access->spans;
    while (span && span->index != index)
        span = span->outer;
    return span;
}
