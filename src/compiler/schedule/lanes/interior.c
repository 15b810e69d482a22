/* interior.c: what neighbouring lanes read is contiguous only once clamps, wrap-arounds and the like are gone. */
#include "ir/tree.h"
#include "schedule/lanes/lanes.h"

#include <limits.h>

static const long largest_exact_double = 1L << 52;

static bool includes(const struct expr *all, const struct expr *test)
{
    return all && (expr_equal(all, test) ||
                   (all->kind == EXPR_BINARY && all->op == OP_AND &&
                    (includes(all->operands.items[0], test) || includes(all->operands.items[1], test))));
}

static void assume(struct interior *interior, struct expr *test)
{
    if (!includes(interior->condition, test))
        interior->condition = build_both(interior->condition, test);
}

static struct expr *shared_value(struct interior *interior, const char *name, struct expr *value)
{
    LIST_EACH(stmt, interior->setup->children)
        if (expr_equal((*stmt)->initializer->value, value))
            return use((*stmt)->symbol);
    return use(append_variable(interior->setup, name, value));
}

static struct expr *lane_number(const struct stripper *s)
{
    return build_conversion(build_binary(OP_SUBTRACT, use(s->row->index), use(s->next)), INT_TYPE);
}

/* Of a choice at an edge, the usual side is the one that varies, or else the shorter. */
static void take_usual_side(const struct stripper *s, struct interior *interior, struct expr *choice)
{
    struct expr *then = choice->operands.items[1], *otherwise = choice->operands.items[2];
    if (!then || is_lane_uniform(s, choice->operands.items[0]) ||
        (is_lane_uniform(s, then) && is_lane_uniform(s, otherwise)) ||
        (!type_is_integer(choice->type) && is_harmless(new_expression(choice))))
        return;
    bool outcome =
        is_lane_uniform(s, otherwise) ||
        (!is_lane_uniform(s, then) && tree_size(new_expression(then)) < tree_size(new_expression(otherwise)));
    struct expr *test = in_all_lanes(s, choice->operands.items[0], outcome);
    if (test) {
        assume(interior, test);
        *choice = *build_conversion(outcome ? then : otherwise, choice->type);
    }
}

/* A strip that stays within one multiple of the divisor has one quotient, and remainders in a row. */
static void divide_once(const struct stripper *s, struct interior *interior, struct expr *division)
{
    struct expr *dividend = division->operands.items[0], *divisor = division->operands.items[1];
    const struct token *at = division->first;
    long slope, constant;
    if (!is_linear(s, dividend, &slope) || slope != 1 || !is_linear(s, divisor, &slope) ||
        !is_lane_uniform(s, divisor) || (constant_integer(divisor, &constant) && constant < 2L * s->width))
        return;
    struct expr *first = linear_in_lane(s, dividend, 0);
    struct expr *positive = build_extreme(OP_GREATER, as_long(clone_expr(divisor)), build_long(1, at));
    struct expr *rest = shared_value(interior, "rest", fold(OP_REMAINDER, clone_expr(first), clone_expr(positive)));
    assume(interior, build_binary(OP_GREATER_EQUAL, clone_expr(first), build_long(0, at)));
    assume(interior, build_binary(OP_LESS_EQUAL, fold(OP_ADD, clone_expr(rest), build_long(s->width, at)),
                                  as_long(clone_expr(divisor))));
    if (division->op == OP_DIVIDE)
        *division =
            *build_conversion(shared_value(interior, "quotient", fold(OP_DIVIDE, first, positive)), division->type);
    else
        *division = *build_binary(OP_ADD, build_conversion(rest, division->type),
                                  build_binary(OP_SUBTRACT, use(s->row->index), use(s->next)));
    *division = *build_conversion(clone_expr(division), dividend->type);
}

/* The first lane's value of an integer that rises by one, assumed to lie from 0 to `limit` in all lanes; or null. */
static struct expr *first_of_run(const struct stripper *s, struct interior *interior, struct expr *value, long limit)
{
    long slope;
    if (!is_linear_in_type(s, value, &slope) || slope != 1)
        return NULL;
    struct expr *first = clone_expr(value);
    replace_in_expr(first, use(s->row->index), use(s->next));
    first = shared_value(interior, "first", as_long(first));
    assume(interior, build_binary(OP_LESS_EQUAL, build_conversion(clone_expr(first), type_basic(TYPE_ULONG)),
                                  build_long(limit - s->width, value->first)));
    return first;
}

/* AVX2 cannot convert 64-bit integers. */
static void convert_once(const struct stripper *s, struct interior *interior, struct expr *cast)
{
    const struct type *real = type_basic(TYPE_DOUBLE);
    struct expr *first = first_of_run(s, interior, cast->operands.items[0], largest_exact_double);
    if (first)
        *cast = *build_conversion(build_binary(OP_ADD, build_conversion(first, real), lane_number(s)), cast->type);
}

/* A subscript that is unsigned, or cut down from a long, might wrap around within a strip. */
static void widen_subscript(const struct stripper *s, struct interior *interior, struct expr *element)
{
    struct expr *subscript = element->operands.items[1];
    long slope, limit = type_is_signed(subscript->type) ? INT_MAX : UINT_MAX;
    struct expr *first = is_linear(s, subscript, &slope) ? NULL : first_of_run(s, interior, subscript, limit);
    if (first)
        element->operands.items[1] = fold(OP_ADD, first, fold(OP_SUBTRACT, use(s->row->index), use(s->next)));
}

struct rewriting {
    const struct stripper *s;
    struct interior *interior;
};

static bool rewrite(struct expr *expr, void *context)
{
    const struct rewriting *r = context;
    LIST_EACH(operand, expr->operands)
        visit_expr(*operand, &(struct visitor){.expr = rewrite, .context = context});
    if (expr->kind == EXPR_CHOICE)
        take_usual_side(r->s, r->interior, expr);
    else if (expr->kind == EXPR_BINARY && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER))
        divide_once(r->s, r->interior, expr);
    else if (expr->kind == EXPR_CAST && type_is_floating(expr->type) && type_size(expr->operands.items[0]->type) == 8)
        convert_once(r->s, r->interior, expr);
    else if (expr->kind == EXPR_INDEX && type_size(expr->operands.items[1]->type) == 4)
        widen_subscript(r->s, r->interior, expr);
    return false;
}

void assume_interior(const struct stripper *s, struct interior *interior, struct stmt *code)
{
    visit_stmt(code, &(struct visitor){.expr = rewrite, .context = &(struct rewriting){s, interior}});
}
