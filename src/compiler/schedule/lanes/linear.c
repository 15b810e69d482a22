/* linear.c: values that are equal in all lanes, or grow evenly across them. */
#include "ir/tree.h"
#include "schedule/lanes/lanes.h"

enum { LARGEST_SLOPE = 1 << 20 };

bool is_lane_uniform(const struct stripper *s, struct expr *expr)
{
    usage uses = {0};
    usage_add_expr(&uses, expr);
    LIST_EACH(used, uses) {
        bool is_own = usage_find(s->uses, used->symbol).is_declared ||
                      (type_is_scalar(used->symbol->type) && may_change(s->uses, used->symbol));
        if (used->symbol == s->row->index || used->is_written || (is_own && !symbols_include(s->uniform, used->symbol)))
            return false;
    }
    return !stores_to_memory(new_expression(expr));
}

static bool is_free_uniform(const struct stripper *s, struct expr *expr)
{
    return is_lane_uniform(s, expr) && is_harmless(new_expression(expr));
}

/* Signed arithmetic does not overflow, so it is exact. */
static bool find_slope(const struct stripper *s, struct expr *expr, bool may_wrap, long *slope)
{
    *slope = expr->kind == EXPR_NAME && expr->symbol == s->row->index;
    if (!type_is_integer(expr->type) || type_size(expr->type) > 8 || (!may_wrap && !type_is_signed(expr->type)))
        return false;
    if (*slope || is_free_uniform(s, expr))
        return true;
    struct expr *left = expr->operands.count ? expr->operands.items[0] : expr;
    if (expr->kind == EXPR_CAST) {
        long growth = type_size(expr->type) - type_size(left->type);
        return expr->type->kind != TYPE_BOOL && (may_wrap || growth >= 0) &&
               find_slope(s, left, may_wrap && growth <= 0, slope);
    }
    long a, b, factor;
    if (expr->kind != EXPR_BINARY || expr->op > OP_MULTIPLY || !find_slope(s, left, may_wrap, &a) ||
        !find_slope(s, expr->operands.items[1], may_wrap, &b))
        return false;
    if (expr->op != OP_MULTIPLY)
        *slope = expr->op == OP_ADD ? a + b : a - b;
    else if (constant_integer(expr->operands.items[a != 0], &factor) && factor > -LARGEST_SLOPE &&
             factor < LARGEST_SLOPE)
        *slope = (a + b) * factor;
    else
        return false;
    return *slope > -LARGEST_SLOPE && *slope < LARGEST_SLOPE;
}

bool is_linear(const struct stripper *s, struct expr *expr, long *slope)
{
    return find_slope(s, expr, false, slope);
}

bool is_linear_in_type(const struct stripper *s, struct expr *expr, long *slope)
{
    return find_slope(s, expr, true, slope);
}

/* It is computed in long, because a lane that the source would not let get so far may overflow an int. */
struct expr *linear_in_lane(const struct stripper *s, struct expr *expr, int lane)
{
    if (is_lane_uniform(s, expr))
        return as_long(clone_expr(expr));
    if (expr->kind == EXPR_NAME)
        return fold(OP_ADD, use(s->next), build_long(lane, expr->first));
    struct expr *left = linear_in_lane(s, expr->operands.items[0], lane);
    return expr->kind == EXPR_CAST ? left : fold(expr->op, left, linear_in_lane(s, expr->operands.items[1], lane));
}

static struct expr *either(struct expr *left, struct expr *right)
{
    return left && right ? build_binary(OP_OR, left, right) : left ? left : right;
}

/* An order between linear values holds in all lanes if it holds in the one where it is closest to failing. */
static struct expr *always_ordered(const struct stripper *s, struct expr *test, enum operator op)
{
    struct expr *left = test->operands.items[0], *right = test->operands.items[1];
    long a, b;
    if (!is_linear(s, left, &a) || !is_linear(s, right, &b))
        return NULL;
    int lane = (op == OP_LESS || op == OP_LESS_EQUAL) == (a > b) ? s->width - 1 : 0;
    return build_binary(op, linear_in_lane(s, left, lane), linear_in_lane(s, right, lane));
}

struct expr *in_all_lanes(const struct stripper *s, struct expr *test, bool outcome)
{
    static const enum operator opposites[] = {
        [OP_LESS] = OP_GREATER_EQUAL, [OP_LESS_EQUAL] = OP_GREATER, [OP_GREATER] = OP_LESS_EQUAL,
        [OP_GREATER_EQUAL] = OP_LESS, [OP_EQUAL] = OP_NOT_EQUAL,    [OP_NOT_EQUAL] = OP_EQUAL};
    if (is_free_uniform(s, test))
        return outcome ? clone_expr(test) : build_unary(OP_NOT, clone_expr(test));
    if (test->kind == EXPR_UNARY && test->op == OP_NOT)
        return in_all_lanes(s, test->operands.items[0], !outcome);
    if (test->kind != EXPR_BINARY || test->op < OP_LESS || test->op > OP_OR || has_side_effects(test))
        return NULL;
    if (test->op == OP_AND || test->op == OP_OR) {
        struct expr *left = in_all_lanes(s, test->operands.items[0], outcome);
        struct expr *right = in_all_lanes(s, test->operands.items[1], outcome);
        if (!left || !right)
            return NULL;
        return (test->op == OP_AND) == outcome ? build_both(left, right) : either(left, right);
    }
    enum operator op = outcome ? test->op : opposites[test->op];
    if (op == OP_NOT_EQUAL)
        return either(always_ordered(s, test, OP_LESS), always_ordered(s, test, OP_GREATER));
    return op == OP_EQUAL ? NULL : always_ordered(s, test, op);
}
