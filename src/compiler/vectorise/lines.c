/* lines.c: integers that rise evenly across the lanes. Signed arithmetic does not overflow in a lane that runs, so it
 * is done exactly, in words.
 *
 * A clamp, a remainder or an unsigned sum is linear in most strips only. Such a value is varying, but it also carries a
 * line and a condition, so that `a[max(i + k, 0)]` is one load wherever the clamp does nothing. */
#include "vectorise/strip.h"

#include <limits.h>
#include <stdlib.h>

/* A larger factor is a hash's, which may count on overflow. */
enum { LARGEST_FACTOR = 1 << 20 };

static bool is_small(long value)
{
    return value > -LARGEST_FACTOR && value < LARGEST_FACTOR;
}

struct expr *both_hold(struct strip *s, struct expr *left, struct expr *right)
{
    if (!left || !right || expr_equal(left, right))
        return left ? left : right;
    return define(s->b, build_binary(OP_BIT_AND, left, right));
}

struct expr *pace_binary(struct strip *s, enum operator op, struct expr *pace, struct expr *other)
{
    struct expr *result = word_binary(s->b, op, pace ? pace : word(s->b, 0), other ? other : word(s->b, 0));
    return is_word(result, 0) ? NULL : result;
}

struct expr *distance_at_pace(struct strip *s, struct expr *pace)
{
    return pace ? word_binary(s->b, OP_MULTIPLY, s->position, pace) : word(s->b, 0);
}

struct line line_of(struct strip *s, const struct value *value)
{
    if ((value->line.first && !value->line.wraps) || value->shape != UNIFORM || !type_is_integer(value->type))
        return value->line;
    struct expr *zero = word(s->b, 0), *first = as_word(s->b, value->scalar);
    if (first->kind == EXPR_INTEGER && is_small(first->integer))
        return (struct line){zero, zero, .offset = first->integer};
    return (struct line){first, zero, .offset = 0};
}

struct expr *line_at(struct strip *s, struct line line, long lane)
{
    struct expr *rise = word_binary(s->b, OP_MULTIPLY, line.stride, word(s->b, lane));
    struct expr *steady =
        word_binary(s->b, OP_ADD, line.first, word_binary(s->b, OP_ADD, rise, word(s->b, line.offset)));
    return word_binary(s->b, OP_ADD, steady, distance_at_pace(s, line.pace));
}

static struct expr *signed_test(struct strip *s, enum operator op, struct expr *left, struct expr *right)
{
    return define(s->b, build_binary(op, cast_to(LONG_TYPE, left), cast_to(LONG_TYPE, right)));
}

struct line exact_line(struct strip *s, const struct value *value)
{
    struct line line = line_of(s, value);
    if (!line.first || !line.wraps)
        return line;
    line.first = as_word(s->b, cast_to(value->type, line_at(s, line, 0)));
    line.offset = 0;
    line.pace = NULL;
    line.wraps = false;
    struct expr *last = line_at(s, line, s->width - 1);
    line.condition =
        both_hold(s, line.condition, signed_test(s, OP_EQUAL, last, as_word(s->b, cast_to(value->type, last))));
    return line;
}

static struct line sum_of_lines(struct strip *s, enum operator op, struct line a, struct line b)
{
    long offset = op == OP_ADD ? a.offset + b.offset : a.offset - b.offset;
    return (struct line){
        word_binary(s->b, op, a.first, b.first), word_binary(s->b, op, a.stride, b.stride), offset, a.wraps || b.wraps,
        both_hold(s, a.condition, b.condition),  pace_binary(s, op, a.pace, b.pace)};
}

static struct line scaled_line(struct strip *s, struct line line, struct expr *factor)
{
    if (factor->kind != EXPR_INTEGER || !is_small(line.offset)) {
        line.first = word_binary(s->b, OP_ADD, line.first, word(s->b, line.offset));
        line.offset = 0;
    } else if (is_small(factor->integer)) {
        line.offset *= factor->integer;
    } else {
        return (struct line){0};
    }
    line.first = word_binary(s->b, OP_MULTIPLY, line.first, factor);
    line.stride = word_binary(s->b, OP_MULTIPLY, line.stride, factor);
    line.pace = pace_binary(s, OP_MULTIPLY, line.pace, factor);
    return line;
}

/* A strip that stays within one multiple of the divisor has one quotient, and remainders in a row. */
static struct line divided_line(struct strip *s, enum operator op, const struct value *dividend, struct expr *divisor)
{
    struct line line = exact_line(s, dividend);
    if (!is_word(line.stride, 1) || (divisor->kind == EXPR_INTEGER && divisor->integer < 2L * s->width))
        return (struct line){0};
    struct expr *first = line_at(s, line, 0), *zero = word(s->b, 0);
    struct expr *positive = define(s->b, build_binary(OP_MAX, divisor, word(s->b, 1)));
    struct expr *rest = define(s->b, build_binary(OP_REMAINDER, first, positive));
    struct expr *fits = signed_test(s, OP_LESS_EQUAL, word_binary(s->b, OP_ADD, rest, word(s->b, s->width)), divisor);
    struct expr *holds =
        both_hold(s, line.condition, both_hold(s, signed_test(s, OP_GREATER_EQUAL, first, zero), fits));
    if (op == OP_REMAINDER)
        return (struct line){rest, line.stride, .condition = holds};
    return (struct line){define(s->b, build_binary(OP_DIVIDE, first, positive)), zero, .condition = holds};
}

struct line line_of_operation(struct strip *s, enum operator op, const struct value *left, const struct value *right)
{
    struct line a = line_of(s, left), b = line_of(s, right), line = {0};
    if (!a.first || !b.first)
        return line;
    bool are_uniform = left->shape == UNIFORM && right->shape == UNIFORM;
    struct expr *factor = right->shape == UNIFORM ? line_at(s, b, 0) : NULL;
    bool is_constant = factor && factor->kind == EXPR_INTEGER;
    if (op == OP_ADD || op == OP_SUBTRACT)
        line = sum_of_lines(s, op, a, b);
    else if (op == OP_MULTIPLY && left->shape == UNIFORM && (!are_uniform || left->scalar->kind == EXPR_INTEGER))
        line = scaled_line(s, b, line_at(s, a, 0));
    else if (op == OP_MULTIPLY && factor && (is_constant || !are_uniform))
        line = scaled_line(s, a, factor);
    else if (op == OP_SHIFT_LEFT && is_constant && factor->integer >= 0 && factor->integer < 16)
        line = scaled_line(s, a, word(s->b, 1L << factor->integer));
    else if ((op == OP_DIVIDE || op == OP_REMAINDER) && factor && !are_uniform)
        return divided_line(s, op, left, factor);
    else if (op == OP_BIT_AND && is_constant && !are_uniform && factor->integer > 0 && factor->integer < INT_MAX &&
             !(factor->integer & (factor->integer + 1)))
        return divided_line(s, OP_REMAINDER, left, word(s->b, factor->integer + 1));
    line.wraps |= left->type->kind == TYPE_UINT;
    return !line.first || (are_uniform && line.wraps) ? (struct line){0} : line;
}

struct line guessed_line(struct strip *s, const struct value *value)
{
    struct expr *first = cast_to(value->type, register_lane(s->b, first_of(value->registers), 0));
    struct line line = {as_word(s->b, first), word(s->b, 1), .wraps = type_size(value->type) == 4};
    const struct value *guess = varying_value(s, value->type, registers_of(s, linear_value(value->type, line)));
    line.condition =
        mask_all(s, binary_value(s, OP_EQUAL, INT_TYPE, varying_value(s, value->type, value->registers), guess));
    return line;
}

struct line line_of_choice(struct strip *s, const struct value *mask, const struct value *then,
                           const struct value *otherwise)
{
    struct line a = line_of(s, then), b = line_of(s, otherwise);
    struct expr *all = mask->all, *none = mask->none;
    if (mask->shape == UNIFORM) {
        none = define(s->b, build_unary(OP_NOT, scalar_of(s, mask)));
        all = define(s->b, build_unary(OP_NOT, none));
    }
    bool has_a = a.first && all, has_b = b.first && none;
    if (has_a && has_b && expr_equal(a.stride, b.stride)) {
        struct expr *first = define(s->b, build_choice(all, line_at(s, a, 0), line_at(s, b, 0)));
        struct expr *holds = build_binary(OP_BIT_OR, both_hold(s, all, a.condition), both_hold(s, none, b.condition));
        bool is_certain = mask->shape == UNIFORM && !a.condition && !b.condition;
        return (struct line){first, a.stride, 0, a.wraps || b.wraps, is_certain ? NULL : define(s->b, holds), NULL};
    }
    /* The side that moves with the lane is the usual one. */
    bool takes_a = has_a && !is_word(a.stride, 0);
    if (!takes_a && !(has_b && !is_word(b.stride, 0)))
        return (struct line){0};
    struct line line = takes_a ? a : b;
    line.condition = both_hold(s, line.condition, takes_a ? all : none);
    return line;
}

/* An order between two lines holds in all lanes if it holds in the one where it is closest to failing. */
static struct expr *always_ordered(struct strip *s, enum operator op, struct line a, struct line b)
{
    if (op == OP_EQUAL)
        return NULL;
    if (op == OP_NOT_EQUAL)
        return define(s->b,
                      build_binary(OP_BIT_OR, always_ordered(s, OP_LESS, a, b), always_ordered(s, OP_GREATER, a, b)));
    long lane = (op == OP_LESS || op == OP_LESS_EQUAL) == (a.stride->integer > b.stride->integer) ? s->width - 1 : 0;
    return signed_test(s, op, line_at(s, a, lane), line_at(s, b, lane));
}

/* Its line, on condition that comparing it as a long is right. */
static struct line comparable_line(struct strip *s, const struct value *value)
{
    struct line line = exact_line(s, value);
    for (long lane = 0; line.first && !type_is_signed(value->type) && type_size(value->type) == 8 && lane < s->width;
         lane += s->width - 1)
        line.condition =
            both_hold(s, line.condition, signed_test(s, OP_GREATER_EQUAL, line_at(s, line, lane), word(s->b, 0)));
    return line;
}

struct expr *compare_lines(struct strip *s, enum operator op, const struct value *left, const struct value *right,
                           struct value *mask)
{
    struct line a = comparable_line(s, left), b = comparable_line(s, right);
    if (!a.first || !b.first)
        return NULL;
    struct expr *condition = both_hold(s, a.condition, b.condition);
    if (!condition && expr_equal(a.stride, b.stride))
        return signed_test(s, op, line_at(s, a, 0), line_at(s, b, 0));
    if (a.stride->kind != EXPR_INTEGER || b.stride->kind != EXPR_INTEGER)
        return NULL;
    struct expr *all = always_ordered(s, op, a, b), *none = always_ordered(s, opposite_comparison(op), a, b);
    mask->all = all ? both_hold(s, condition, all) : NULL;
    mask->none = none ? both_hold(s, condition, none) : NULL;
    return NULL;
}
