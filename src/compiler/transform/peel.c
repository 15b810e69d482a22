/* peel.c: index-set splitting. Away from the edges of an array, tests of the index have one outcome, and clamps,
 * quotients and remainders are plain sums. So the iterations fall into runs, in which a simpler body is right.
 *
 *     for (i) b[i] = a[i == 0 ? 0 : i - 1] + a[(i + 1) % n];
 * has, from `next` on,
 *     rest = (next + 1) % n; stop = min(stop, next + n - rest); if (next == 0) stop = next;
 *     shift = rest - next; for (i = next; i < stop; i++) b[i] = a[i - 1] + a[shift + i];
 */
#include "analysis/affine.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "transform/transform.h"

#include <limits.h>
#include <stdlib.h>

enum { SHORTEST_PERIOD = 16, MOST_EDGES = 48 };

struct peeler {
    const struct dimension *range;
    struct stmt *body, *setup;
    struct symbol *next, *stop;
    usage uses;
    const struct definitions *definitions; /* null when the body has changed */
    expr_list limits;
    int edges;
};

/* An integer that is `start` in iteration `next`, and grows by `slope` with each. */
struct ramp {
    struct expr *start;
    long slope;
    no_wrap_list assumed;
};

static bool ramp_of_form(const struct peeler *p, poly form, struct ramp *ramp)
{
    poly slope, rest;
    if (!poly_split(form, use(p->range->index), &slope, &rest) || !poly_is_constant(slope, &ramp->slope))
        return false;
    struct expr *fixed = poly_expr(rest, p->body->first);
    ramp->start = fold(OP_ADD, fixed, fold(OP_MULTIPLY, use(p->next), build_long(ramp->slope, p->body->first)));
    return labs(ramp->slope) < SHRT_MAX && is_invariant(fixed, p->uses) && is_harmless(new_expression(fixed));
}

/* The ramp of `left - right`; `right` may be null. */
static bool find_ramp(struct peeler *p, struct expr *left, struct expr *right, struct ramp *ramp)
{
    if (!type_is_integer(left->type) || (right && !type_is_integer(right->type)))
        return false;
    p->definitions = p->definitions ? p->definitions : definitions_of(p->body);
    *ramp = (struct ramp){0};
    poly form = affine_form(p->definitions, left, &ramp->assumed);
    poly other = right ? affine_form(p->definitions, right, &ramp->assumed) : poly_constant(0);
    /* A form holds modulo 2^64, so an unsigned long must be seen not to be a negative long. */
    for (int side = 0; side < 2 && type_size(left->type) == 8 && !type_is_signed(left->type); side++)
        LIST_PUSH(ramp->assumed, (struct no_wrap){side ? other : form, left->type});
    struct ramp part;
    LIST_EACH(assumed, ramp->assumed)
        if (!ramp_of_form(p, assumed->value, &part))
            return false;
    return ramp_of_form(p, poly_subtract(form, other), ramp);
}

static void limit_length(struct peeler *p, struct expr *length)
{
    LIST_EACH(known, p->limits)
        if (expr_equal(*known, length))
            return;
    LIST_PUSH(p->limits, clone_expr(length));
    append(p->setup,
           new_expression(build_assign(use(p->stop), fold(OP_MIN, use(p->stop), fold(OP_ADD, use(p->next), length)))));
}

static struct expr *endless(const struct peeler *p)
{
    return build_long(1L << 40, p->body->first);
}

/* Ends the run where sign * ramp + shift would be negative. */
static void require_not_negative(struct peeler *p, struct ramp ramp, long sign, long shift)
{
    const struct token *at = p->body->first;
    struct expr *start =
        fold(OP_ADD, fold(OP_MULTIPLY, clone_expr(ramp.start), build_long(sign, at)), build_long(shift, at));
    struct expr *length = sign * ramp.slope >= 0
                              ? endless(p)
                              : fold(OP_MIN,
                                     fold(OP_ADD, fold(OP_DIVIDE, clone_expr(start), build_long(labs(ramp.slope), at)),
                                          build_long(1, at)),
                                     endless(p));
    limit_length(p, build_choice(build_binary(OP_LESS, start, build_long(0, at)), build_long(0, at), length));
}

static void require_no_wrap(struct peeler *p, struct ramp ramp)
{
    LIST_EACH(assumed, ramp.assumed) {
        struct ramp value;
        ramp_of_form(p, assumed->value, &value);
        long bits = 8 * type_size(assumed->type) - type_is_signed(assumed->type),
             most = bits < 62 ? (1L << bits) - 1 : 1L << 62;
        require_not_negative(p, value, 1, type_is_signed(assumed->type) ? most : 0);
        require_not_negative(p, value, -1, most);
    }
    p->edges++;
    p->definitions = NULL;
}

/* Ends the run where `ramp op 0` would fail. */
static void require(struct peeler *p, struct ramp ramp, enum operator op)
{
    const struct token *at = p->body->first;
    require_no_wrap(p, ramp);
    if (op != OP_NOT_EQUAL) {
        require_not_negative(p, ramp, op == OP_LESS || op == OP_LESS_EQUAL ? -1 : 1,
                             op == OP_LESS || op == OP_GREATER ? -1 : 0);
        return;
    }
    struct expr *way = fold(OP_MULTIPLY, ramp.start, build_long(ramp.slope > 0 ? -1 : 1, at));
    struct expr *length = fold(OP_MIN, fold(OP_DIVIDE, clone_expr(way), build_long(labs(ramp.slope), at)), endless(p));
    limit_length(p, build_choice(build_binary(OP_LESS, way, build_long(0, at)), endless(p), length));
}

static struct expr *shared_value(struct peeler *p, const char *name, struct expr *value)
{
    LIST_EACH(stmt, p->setup->children)
        if ((*stmt)->kind == STMT_DECLARATION && expr_equal((*stmt)->initializer->value, value))
            return use((*stmt)->symbol);
    return use(append_variable(p->setup, name, value));
}

/* The ramp in the run's iterations, computed in `type`. */
static struct expr *value_in_run(struct peeler *p, struct ramp ramp, const struct type *type)
{
    struct expr *slope = build_integer(ramp.slope, type, p->body->first);
    struct expr *shift = fold(OP_SUBTRACT, ramp.start, fold(OP_MULTIPLY, use(p->next), clone_expr(slope)));
    struct expr *index = build_conversion(use(p->range->index), type);
    return build_binary(OP_ADD, shared_value(p, "shift", build_conversion(shift, type)),
                        ramp.slope == 1 ? index : build_binary(OP_MULTIPLY, index, slope));
}

/* ---- Tests ---- */

static bool is_comparison(const struct expr *expr)
{
    return expr->kind == EXPR_BINARY && expr->op >= OP_LESS && expr->op <= OP_NOT_EQUAL;
}

/* Replaces the comparisons of the index in `test` by the outcome that lets it be `wanted`. Equality is always the rare
 * outcome. */
static void settle_test(struct peeler *p, struct expr *test, bool wanted)
{
    struct expr *bare = without_conversions(test);
    struct ramp ramp;
    if (bare->kind == EXPR_UNARY && bare->op == OP_NOT) {
        settle_test(p, bare->operands.items[0], !wanted);
    } else if (bare->kind == EXPR_BINARY && (bare->op == OP_AND || bare->op == OP_OR)) {
        LIST_EACH(part, bare->operands)
            settle_test(p, *part, wanted);
    } else if (is_comparison(bare) ? find_ramp(p, bare->operands.items[0], bare->operands.items[1], &ramp)
                                   : find_ramp(p, bare, NULL, &ramp)) {
        enum operator op = is_comparison(bare) ? bare->op : OP_NOT_EQUAL;
        bool outcome = op >= OP_EQUAL ? op == OP_NOT_EQUAL : wanted;
        if (!ramp.slope)
            return;
        require(p, ramp, outcome ? op : opposite_comparison(op));
        *test = *build_integer(outcome, test->type, test->first);
    }
}

static bool is_ramp(struct peeler *p, struct expr *expr)
{
    struct ramp ramp;
    return find_ramp(p, expr, NULL, &ramp) && ramp.slope;
}

/* The usual side is the one that moves with the index: if both do the shorter, and if neither does the longer. */
static void settle_choice(struct peeler *p, struct expr *choice)
{
    struct expr *test = choice->operands.items[0], *then = choice->operands.items[1],
                *otherwise = choice->operands.items[2];
    bool moves[] = {is_ramp(p, then), is_ramp(p, otherwise)};
    bool is_longer = tree_size(new_expression(then)) >= tree_size(new_expression(otherwise));
    if (!moves[0] && !moves[1] && is_harmless(new_expression(choice)))
        return;
    settle_test(p, test, moves[0] != moves[1] ? moves[0] : moves[0] != is_longer);
    long outcome;
    if (constant_integer(test, &outcome))
        *choice = *build_conversion(outcome ? then : otherwise, choice->type);
}

static void settle_extreme(struct peeler *p, struct expr *extreme)
{
    struct expr *left = extreme->operands.items[0], *right = extreme->operands.items[1];
    struct ramp gap;
    if (is_ramp(p, left) == is_ramp(p, right) || !find_ramp(p, left, right, &gap))
        return;
    bool keeps_left = is_ramp(p, left);
    require(p, gap, (extreme->op == OP_MAX) == keeps_left ? OP_GREATER_EQUAL : OP_LESS_EQUAL);
    *extreme = keeps_left ? *left : *right;
}

/* ---- Arithmetic ---- */

/* A run stays within one multiple of the divisor. */
static void settle_division(struct peeler *p, struct expr *expr, enum operator op, struct expr *divisor)
{
    const struct token *at = expr->first;
    struct ramp dividend, period;
    long constant;
    if (!find_ramp(p, expr->operands.items[0], NULL, &dividend) || dividend.slope != 1 ||
        !find_ramp(p, divisor, NULL, &period) || period.slope ||
        (constant_integer(period.start, &constant) && constant < SHORTEST_PERIOD))
        return;
    require(p, dividend, OP_GREATER_EQUAL);
    require(p, period, OP_GREATER);
    struct expr *positive = fold(OP_MAX, period.start, build_long(1, at));
    struct expr *rest = shared_value(p, "rest", fold(OP_REMAINDER, clone_expr(dividend.start), clone_expr(positive)));
    limit_length(p, fold(OP_MIN, fold(OP_SUBTRACT, clone_expr(positive), clone_expr(rest)), endless(p)));
    if (op == OP_DIVIDE)
        *expr = *build_conversion(shared_value(p, "quotient", fold(OP_DIVIDE, dividend.start, positive)), expr->type);
    else
        *expr = *value_in_run(p, (struct ramp){.start = rest, .slope = 1}, expr->type);
}

static void settle_binary(struct peeler *p, struct expr *expr)
{
    struct expr *right = expr->operands.items[1];
    long constant = 0;
    bool is_small = constant_integer(right, &constant) && constant > 0 && constant < INT_MAX;
    if (expr->op == OP_MIN || expr->op == OP_MAX)
        settle_extreme(p, expr);
    else if (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER)
        settle_division(p, expr, expr->op, right);
    else if (expr->op == OP_BIT_AND && is_small && !(constant & (constant + 1)))
        settle_division(p, expr, OP_REMAINDER, build_long(constant + 1, expr->first));
    else if (expr->op == OP_SHIFT_RIGHT && is_small && constant < 31)
        settle_division(p, expr, OP_DIVIDE, build_long(1L << constant, expr->first));
}

/* An unsigned subscript, or one that was cut down from a long, might wrap around within a run. */
static void widen_subscript(struct peeler *p, struct expr *subscript)
{
    struct ramp ramp;
    if (type_size(subscript->type) > 4 || !find_ramp(p, subscript, NULL, &ramp) || !ramp.slope || !ramp.assumed.count)
        return;
    require_no_wrap(p, ramp);
    *subscript = *value_in_run(p, ramp, LONG_TYPE);
}

static bool settle_expr(struct expr *expr, void *context)
{
    struct peeler *p = context;
    LIST_EACH(operand, expr->operands)
        visit_expr(*operand, &(struct visitor){.expr = settle_expr, .context = p});
    if (p->edges > MOST_EDGES)
        return false;
    if (expr->kind == EXPR_CHOICE && expr->operands.items[1])
        settle_choice(p, expr);
    else if (expr->kind == EXPR_BINARY && type_is_integer(expr->type))
        settle_binary(p, expr);
    else if (expr->kind == EXPR_INDEX)
        widen_subscript(p, expr->operands.items[1]);
    return false;
}

/* The longer side is the usual one. But one that only skips the iteration is rare, and so is a short one that adjusts a
 * variable, as in `if (j < 0) j += n`. */
static bool settle_branch(struct stmt *stmt, void *context)
{
    enum { LONGEST_ADJUSTMENT = 12 };
    struct peeler *p = context;
    if (stmt->kind != STMT_IF || p->edges > MOST_EDGES)
        return true;
    settle_expr(stmt->expr, p);
    bool is_rare = jumps_from(stmt->body, STMT_CONTINUE) ||
                   (tree_size(stmt->body) <= LONGEST_ADJUSTMENT && is_harmless(stmt->body));
    settle_test(p, stmt->expr, stmt->otherwise ? tree_size(stmt->body) >= tree_size(stmt->otherwise) : !is_rare);
    return true;
}

struct interior peel_edges(const struct dimension *range, struct stmt *body, struct symbol *next, struct symbol *stop)
{
    struct peeler p = {range,          clone_stmt(body), new_stmt(STMT_BLOCK, body->first), next, stop,
                       usage_of(body), .edges = 0};
    visit_stmt(p.body, &(struct visitor){settle_branch, settle_expr, &p});
    return (struct interior){p.edges ? p.body : NULL, p.setup};
}
