/* bounds.c: index-set splitting. A test that compares something that rises with x holds for a range of neighbours, so
 * it becomes the bounds of their loop, and needs no mask.
 *
 *     for (x = first; x < end; x++) if (origin + x < n) body;
 * becomes
 *     for (x = first; x < min(end, n - origin); x++) body;
 *
 * threadIdx is unsigned, so such a sum may wrap. A run is then taken in parts within which it does not. */
#include "cpu/block/block.h"

#include <limits.h>

bool rises_with_x(const struct block_facts *facts, struct expr *expr, no_wrap_list *assumed)
{
    long step = 0;
    return type_is_integer(expr->type) && type_size(expr->type) >= (long)sizeof(int) &&
           type_size(expr->type) <= (long)sizeof(long) &&
           poly_is_constant(value_step(NULL, facts->in_run, expr, facts->code->thread[0], assumed), &step) && step == 1;
}

struct expr *value_in_thread(const struct block_facts *facts, struct expr *expr, struct expr *x)
{
    struct expr *copy = clone_expr(expr);
    replace_in_expr(copy, use(facts->code->thread[0]), x);
    return copy;
}

bool is_constant_in_run(const struct block_facts *facts, struct expr *expr)
{
    const struct thread_code *code = facts->code;
    LIST_EACH(used, usage_of(new_expression(expr))) {
        const struct symbol *variable = used->symbol;
        bool is_of_run = variable == code->thread[1] || variable == code->thread[2] || variable == code->group;
        if (variable->has_static_storage || symbols_include(code->shared, variable) ||
            (!is_of_run && variable_varies(facts->in_block, variable)))
            return false;
    }
    return is_harmless(new_expression(expr)) && !has_side_effects(expr);
}

struct expr *clamped(struct expr *value, struct expr *least, struct expr *most)
{
    return build_conversion(fold(OP_MIN, fold(OP_MAX, value, least), most), INT_TYPE);
}

struct expr *bound_as_long(struct expr *bound)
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

/* If the form is x, or x's place in its group, plus a small constant, it fits every type. Gives its value where x is 0,
 * or else null. */
static poly origin_near_x(const struct block_facts *facts, poly form)
{
    const struct thread_code *code = facts->code;
    poly origin = poly_subtract(form, poly_atom(use(code->thread[0])));
    long offset = -1;
    if (!poly_is_constant(origin, &offset) && code->group)
        poly_is_constant(poly_add(origin, poly_multiply(poly_constant(code->group_size), poly_atom(use(code->group)))),
                         &offset);
    return offset >= 0 && offset <= SHRT_MAX ? origin : NULL;
}

/* Ends the part before a value that rises with x passes the end of its type. */
static void end_part_at_wrap(const struct block_facts *facts, struct expr *rising, struct trim *trim)
{
    bool is_signed = type_is_signed(rising->type);
    long most = type_size(rising->type) == sizeof(long) ? (is_signed ? LONG_MAX : -1) : type_limit(rising->type, 1);
    struct expr *room = steps_between(value_in_thread(facts, rising, trim->start),
                                      build_conversion(build_long(most, rising->first), rising->type));
    struct expr *wrap = fold(OP_ADD, fold(OP_ADD, clone_expr(trim->start), room), build_long(1, rising->first));
    trim->wrap = trim->wrap ? fold(OP_MIN, trim->wrap, wrap) : wrap;
}

/* Lists the values within `rising` that may wrap; the affine form says nothing of 64-bit ones. False if one of them
 * moves in another way. */
static bool find_wrapping_values(const struct block_facts *facts, struct expr *rising, expr_list *values)
{
    no_wrap_list assumed = {0};
    if (!rises_with_x(facts, rising, &assumed))
        return false;
    LIST_EACH(assumption, assumed) {
        bool is_fixed = !poly_mentions(assumption->value, facts->code->thread[0]);
        if (is_fixed || (type_size(assumption->type) >= (long)sizeof(int) && origin_near_x(facts, assumption->value)))
            continue;
        struct expr *value = build_conversion(poly_expr(assumption->value, rising->first), assumption->type);
        if (!rises_with_x(facts, value, &(no_wrap_list){0}))
            return false;
        LIST_PUSH(*values, value);
    }
    if (type_size(rising->type) == sizeof(long) &&
        (values->count || !origin_near_x(facts, affine_form(NULL, rising, &assumed))))
        LIST_PUSH(*values, rising);
    return true;
}

/* The x at which `rising` equals the bound. If that lies outside the part, any x on the same side of it. */
static struct expr *meeting_point(const struct block_facts *facts, struct expr *rising, struct expr *bound,
                                  const struct trim *trim)
{
    struct expr *value = value_in_thread(facts, rising, trim->start);
    struct expr *steps = steps_between(value, bound);
    if (type_size(rising->type) < (long)sizeof(long))
        steps = fold(OP_SUBTRACT, clone_expr(bound), value);
    else
        steps = build_choice(build_binary(OP_LESS, clone_expr(bound), value), build_long(-1, bound->first), steps);
    return fold(OP_ADD, clone_expr(trim->start), steps);
}

/* rising `op` bound */
static bool trim_by_comparison(const struct block_facts *facts, enum operator op, struct expr *rising,
                               struct expr *bound, struct trim *trim)
{
    expr_list wrapping = {0};
    struct expr *origin = value_in_thread(facts, rising, build_integer(0, INT_TYPE, rising->first));
    if (op == OP_NOT_EQUAL || !is_constant_in_run(facts, bound) || !is_constant_in_run(facts, origin) ||
        !find_wrapping_values(facts, rising, &wrapping))
        return false;
    LIST_EACH(value, wrapping)
        end_part_at_wrap(facts, *value, trim);
    bool is_upper = op == OP_LESS || op == OP_LESS_EQUAL;
    poly small_origin = wrapping.count ? NULL : origin_near_x(facts, affine_form(NULL, rising, &(no_wrap_list){0}));
    struct expr *equal = small_origin ? fold(OP_SUBTRACT, bound_as_long(bound), poly_expr(small_origin, rising->first))
                                      : meeting_point(facts, rising, bound, trim);
    struct expr *above = fold(OP_ADD, clone_expr(equal), build_long(1, bound->first));
    if (is_upper || op == OP_EQUAL)
        trim->end = fold(OP_MIN, trim->end, op == OP_LESS ? equal : above);
    if (!is_upper)
        trim->first = fold(OP_MAX, trim->first, op == OP_GREATER ? above : equal);
    return true;
}

static bool trim_by_test(const struct block_facts *facts, struct expr *test, bool is_negated, struct trim *trim)
{
    static const enum operator negated[] = {
        [OP_LESS] = OP_GREATER_EQUAL, [OP_LESS_EQUAL] = OP_GREATER, [OP_GREATER] = OP_LESS_EQUAL,
        [OP_GREATER_EQUAL] = OP_LESS, [OP_EQUAL] = OP_NOT_EQUAL,    [OP_NOT_EQUAL] = OP_EQUAL};
    static const enum operator mirrored[] = {[OP_LESS] = OP_GREATER, [OP_LESS_EQUAL] = OP_GREATER_EQUAL,
                                             [OP_GREATER] = OP_LESS, [OP_GREATER_EQUAL] = OP_LESS_EQUAL,
                                             [OP_EQUAL] = OP_EQUAL,  [OP_NOT_EQUAL] = OP_NOT_EQUAL};
    if (is_constant_in_run(facts, test)) {
        struct expr *none = build_long(0, test->first);
        trim->end = build_choice(clone_expr(test), is_negated ? none : trim->end, is_negated ? trim->end : none);
        return true;
    }
    if (test->kind != EXPR_BINARY || test->op < OP_LESS || test->op > OP_NOT_EQUAL)
        return false;
    enum operator op = is_negated ? negated[test->op] : test->op;
    struct expr *left = test->operands.items[0], *right = test->operands.items[1];
    return trim_by_comparison(facts, op, left, right, trim) ||
           trim_by_comparison(facts, mirrored[op], right, left, trim);
}

bool trim_by(const struct block_facts *facts, struct expr *condition, bool is_negated, struct trim *trim)
{
    if (condition->kind == EXPR_UNARY && condition->op == OP_NOT)
        return trim_by(facts, condition->operands.items[0], !is_negated, trim);
    if (condition->kind == EXPR_BINARY && condition->op == (is_negated ? OP_OR : OP_AND)) {
        bool trims = trim_by(facts, condition->operands.items[0], is_negated, trim);
        return trim_by(facts, condition->operands.items[1], is_negated, trim) || trims;
    }
    if (!has_side_effects(trim->rest) && trim_by_test(facts, condition, is_negated, trim))
        return true;
    trim->rest = build_both(trim->rest, is_negated ? build_unary(OP_NOT, condition) : condition);
    return false;
}

/* Whether the value is x plus a small constant. */
static bool find_offset(const struct block_facts *facts, struct expr *value, long *offset)
{
    no_wrap_list assumed = {0};
    poly x = poly_atom(use(facts->code->thread[0]));
    bool is_near = poly_gap(affine_form(NULL, value, &assumed), x, offset) && *offset >= 0 && *offset <= SHRT_MAX;
    LIST_EACH(assumption, assumed)
        is_near &= type_size(assumption->type) >= (long)sizeof(int);
    return is_near;
}

struct multiples multiples_in(const struct block_facts *facts, struct expr *test)
{
    struct multiples none = {0}, found = {0};
    long zero = 1;
    bool is_comparison =
        test->kind == EXPR_BINARY && test->op == OP_EQUAL && constant_integer(test->operands.items[1], &zero) && !zero;
    if (!is_comparison && (test->kind != EXPR_UNARY || test->op != OP_NOT))
        return none;
    struct expr *rest = test->operands.items[0], *is_defined = NULL;
    if (rest->kind == EXPR_CHOICE && rest->operands.items[1] && is_constant_in_run(facts, rest->operands.items[0])) {
        is_defined = clone_expr(rest->operands.items[0]);
        rest = rest->operands.items[1];
    }
    if (rest->kind != EXPR_BINARY || (rest->op != OP_REMAINDER && rest->op != OP_BIT_AND) ||
        type_size(rest->type) != sizeof(int) || !find_offset(facts, rest->operands.items[0], &found.offset) ||
        !is_constant_in_run(facts, rest->operands.items[1]))
        return none;
    const struct token *at = test->first;
    struct expr *period = bound_as_long(rest->operands.items[1]);
    if (rest->op == OP_BIT_AND) {
        struct expr *is_low_bits = build_unary(
            OP_NOT, fold(OP_BIT_AND, clone_expr(period), fold(OP_ADD, clone_expr(period), build_long(1, at))));
        period = fold(OP_ADD, period, build_long(1, at));
        is_defined = build_both(is_defined, is_low_bits);
    }
    is_defined = build_both(is_defined, build_binary(OP_GREATER, clone_expr(period), build_long(0, at)));
    found.period = build_conversion(
        build_choice(is_defined, fold(OP_MIN, period, build_long(2L * SHRT_MAX, at)), build_long(1, at)), INT_TYPE);
    return found;
}
