/* bounds.c: expressions that rise by one from each thread to the next along x. threadIdx is unsigned, and the host
 * compiler must assume that sums with it wrap. For a test, a run is taken in parts within which the sum does not. In a
 * subscript, threads that come before the wrap get a negative index. That matters only in an array of 2^32 elements. */
#include "cpu/block/block.h"
#include "ir/tree.h"
#include "ir/usage.h"

#include <limits.h>

static bool is_sum(const struct expr *expr)
{
    return expr->kind == EXPR_BINARY && (expr->op == OP_ADD || expr->op == OP_SUBTRACT);
}

/* Which operand of a sum holds x. */
static int rising_side(const struct block_schedule *block, struct expr *sum)
{
    return !expr_mentions(sum->operands.items[0], block->thread[0]);
}

bool rises_with_x(const struct block_schedule *block, struct expr *expr)
{
    if (!type_is_integer(expr->type) || (type_size(expr->type) != sizeof(int) && type_size(expr->type) != sizeof(long)))
        return false;
    if (expr->kind == EXPR_CAST)
        return rises_with_x(block, expr->operands.items[0]);
    if (!is_sum(expr))
        return expr->kind == EXPR_NAME && expr->symbol == block->thread[0];
    int side = rising_side(block, expr);
    struct expr *other = expr->operands.items[!side];
    return (expr->op == OP_ADD || side == 0) && !expr_mentions(other, block->thread[0]) && !has_side_effects(other) &&
           rises_with_x(block, expr->operands.items[side]);
}

static struct expr *at_thread(const struct block_schedule *block, struct expr *expr, struct expr *x)
{
    struct expr *copy = clone_expr(expr);
    replace_in_expr(copy, use(block->thread[0]), x);
    return copy;
}

/* The narrow sum inside a wide one. */
static struct expr *narrow_part(const struct block_schedule *block, struct expr *expr)
{
    while (type_size(expr->type) == sizeof(long))
        expr = expr->operands.items[expr->kind == EXPR_CAST ? 0 : rising_side(block, expr)];
    return expr;
}

static bool is_plain_x(struct expr *rising)
{
    return without_conversions(rising)->kind == EXPR_NAME;
}

struct expr *origin_of(const struct block_schedule *block, struct expr *expr)
{
    const struct token *at = expr->first;
    if (is_plain_x(expr))
        return build_long(0, at);
    if (type_size(expr->type) == sizeof(long) && expr->kind == EXPR_CAST)
        return origin_of(block, expr->operands.items[0]);
    if (type_size(expr->type) == sizeof(long)) {
        int side = rising_side(block, expr);
        return fold(expr->op, origin_of(block, expr->operands.items[side]), clone_expr(expr->operands.items[!side]));
    }
    struct expr *origin = at_thread(block, expr, build_integer(0, INT_TYPE, at));
    if (type_is_signed(expr->type))
        return as_long(origin);
    struct expr *last = usage_of(new_expression(origin)).count
                            ? build_binary(OP_SUBTRACT, clone_expr(block->extents[0]), build_integer(1, expr->type, at))
                            : build_integer(MOST_BLOCK_THREADS, expr->type, at);
    return fold(OP_SUBTRACT, build_binary(OP_ADD, origin, last), clone_expr(last));
}

static bool straighten(struct expr *expr, void *context)
{
    struct block_schedule *block = context;
    bool offsets = expr->kind == EXPR_INDEX || (is_sum(expr) && expr->op == OP_ADD && expr->type->kind == TYPE_POINTER);
    if (!offsets || !rises_with_x(block, expr->operands.items[1]))
        return true;
    struct expr *index = expr->operands.items[1], *narrow = narrow_part(block, index);
    if (!type_is_signed(narrow->type) && !is_plain_x(narrow)) {
        if (without_conversions(index) != without_conversions(narrow)) /* a wide sum may bring it back into range */
            return true;
        const struct type *element = expr->kind == EXPR_INDEX ? expr->type : expr->type->base;
        long bytes = type_has_variable_size(element) || !type_is_complete(element) ? 1 : type_size(element);
        if (!block->wrapping_element_bytes || bytes < block->wrapping_element_bytes)
            block->wrapping_element_bytes = bytes;
    }
    expr->operands.items[1] = fold(OP_ADD, origin_of(block, index), use(block->thread[0]));
    return true;
}

void straighten_subscripts(struct block_schedule *block, struct stmt *stmt)
{
    visit_stmt(stmt, &(struct visitor){.expr = straighten, .context = block});
}

/* ---- Conditions ---- */

/* The same for all threads of a run, and safe to compute for none. */
static bool is_constant_in_run(struct block_schedule *block, struct expr *expr)
{
    struct expr *copy = clone_expr(expr);
    for (int axis = 1; axis < AXES; axis++)
        replace_in_expr(copy, use(block->thread[axis]), build_integer(0, INT_TYPE, expr->first));
    LIST_EACH(used, usage_of(new_expression(copy)))
        if (used->symbol->has_static_storage || symbols_include(block->code.shared, used->symbol))
            return false;
    return is_harmless(new_expression(copy)) && is_uniform(block, copy);
}

struct expr *clamped(struct expr *value, struct expr *least, struct expr *most)
{
    return build_conversion(fold(OP_MIN, fold(OP_MAX, value, least), most), INT_TYPE);
}

/* A long to which 1 can be added. */
static struct expr *bound_as_long(struct expr *bound)
{
    if (type_size(bound->type) < (long)sizeof(long))
        return as_long(clone_expr(bound));
    struct expr *most = build_integer(LONG_MAX / 2, bound->type, bound->first);
    return build_extreme(OP_GREATER, as_long(build_extreme(OP_LESS, clone_expr(bound), most)),
                         build_long(LONG_MIN / 2, bound->first));
}

/* How many steps lead from `low` up to `high`, or a number beyond any block's threads. */
static struct expr *steps_between(struct expr *low, struct expr *high)
{
    const struct type *wide = type_basic(TYPE_ULONG);
    struct expr *steps =
        build_binary(OP_SUBTRACT, build_conversion(clone_expr(high), wide), build_conversion(clone_expr(low), wide));
    return as_long(build_extreme(OP_LESS, steps, build_integer(MOST_BLOCK_THREADS, wide, low->first)));
}

/* Ends the part before `rising`, or a narrower sum within it, wraps. */
static void end_part_at_wrap(const struct block_schedule *block, struct expr *rising, struct trim *trim)
{
    if (is_plain_x(rising))
        return;
    bool is_wide_sum = type_size(rising->type) == sizeof(long), is_signed = type_is_signed(rising->type);
    long most = is_wide_sum ? (is_signed ? LONG_MAX : -1) : (is_signed ? INT_MAX : (long)UINT_MAX);
    struct expr *room = steps_between(at_thread(block, rising, trim->start),
                                      build_conversion(build_long(most, rising->first), rising->type));
    struct expr *wrap = fold(OP_ADD, fold(OP_ADD, clone_expr(trim->start), room), build_long(1, rising->first));
    trim->wrap = trim->wrap ? fold(OP_MIN, trim->wrap, wrap) : wrap;
    if (is_wide_sum)
        end_part_at_wrap(block, narrow_part(block, rising), trim);
}

/* The x at which the two are equal; or any x before the part, or after it, if that is where they are. */
static struct expr *meeting_point(const struct block_schedule *block, struct expr *rising, struct expr *bound,
                                  const struct trim *trim)
{
    if (is_plain_x(rising))
        return bound_as_long(bound);
    struct expr *value = at_thread(block, rising, trim->start);
    struct expr *steps = steps_between(value, bound);
    if (type_size(rising->type) < (long)sizeof(long))
        steps = fold(OP_SUBTRACT, clone_expr(bound), value);
    else
        steps = build_choice(build_binary(OP_LESS, clone_expr(bound), value), build_long(-1, bound->first), steps);
    return fold(OP_ADD, clone_expr(trim->start), steps);
}

/* rising `op` bound */
static bool trim_by_comparison(struct block_schedule *block, enum operator op, struct expr *rising, struct expr *bound,
                               struct trim *trim)
{
    if (op == OP_NOT_EQUAL || !rises_with_x(block, rising) || !is_constant_in_run(block, bound) ||
        !is_constant_in_run(block, origin_of(block, rising)))
        return false;
    end_part_at_wrap(block, rising, trim);
    bool is_upper = op == OP_LESS || op == OP_LESS_EQUAL;
    struct expr *equal = meeting_point(block, rising, bound, trim);
    struct expr *above = fold(OP_ADD, clone_expr(equal), build_long(1, bound->first));
    if (is_upper || op == OP_EQUAL)
        trim->end = fold(OP_MIN, trim->end, op == OP_LESS ? equal : above);
    if (!is_upper)
        trim->first = fold(OP_MAX, trim->first, op == OP_GREATER ? above : equal);
    return true;
}

static bool trim_by_test(struct block_schedule *block, struct expr *test, bool is_negated, struct trim *trim)
{
    static const enum operator negated[] = {
        [OP_LESS] = OP_GREATER_EQUAL, [OP_LESS_EQUAL] = OP_GREATER, [OP_GREATER] = OP_LESS_EQUAL,
        [OP_GREATER_EQUAL] = OP_LESS, [OP_EQUAL] = OP_NOT_EQUAL,    [OP_NOT_EQUAL] = OP_EQUAL};
    static const enum operator mirrored[] = {[OP_LESS] = OP_GREATER, [OP_LESS_EQUAL] = OP_GREATER_EQUAL,
                                             [OP_GREATER] = OP_LESS, [OP_GREATER_EQUAL] = OP_LESS_EQUAL,
                                             [OP_EQUAL] = OP_EQUAL,  [OP_NOT_EQUAL] = OP_NOT_EQUAL};
    if (is_constant_in_run(block, test)) {
        struct expr *none = build_long(0, test->first);
        trim->end = build_choice(clone_expr(test), is_negated ? none : trim->end, is_negated ? trim->end : none);
        return true;
    }
    if (test->kind != EXPR_BINARY || test->op < OP_LESS || test->op > OP_NOT_EQUAL)
        return false;
    enum operator op = is_negated ? negated[test->op] : test->op;
    struct expr *left = test->operands.items[0], *right = test->operands.items[1];
    return trim_by_comparison(block, op, left, right, trim) ||
           trim_by_comparison(block, mirrored[op], right, left, trim);
}

bool trim_by(struct block_schedule *block, struct expr *condition, bool is_negated, struct trim *trim)
{
    if (condition->kind == EXPR_UNARY && condition->op == OP_NOT)
        return trim_by(block, condition->operands.items[0], !is_negated, trim);
    if (condition->kind == EXPR_BINARY && condition->op == (is_negated ? OP_OR : OP_AND)) {
        bool trims = trim_by(block, condition->operands.items[0], is_negated, trim);
        return trim_by(block, condition->operands.items[1], is_negated, trim) || trims;
    }
    if (!has_side_effects(trim->rest) && trim_by_test(block, condition, is_negated, trim))
        return true;
    trim->rest = build_both(trim->rest, is_negated ? build_unary(OP_NOT, condition) : condition);
    return false;
}
