#include "ir/loop.h"

#include "ir/tree.h"

#include <limits.h>

static bool read_start(struct stmt *loop, struct dimension *out)
{
    if (loop->children.count != 1)
        return false;
    struct stmt *start = loop->children.items[0];
    if (start->kind == STMT_DECLARATION && start->initializer) {
        out->index = start->symbol;
        out->first = start->initializer->value;
    } else if (start->kind == STMT_EXPRESSION && start->expr->kind == EXPR_ASSIGN) {
        out->index = named_variable(start->expr->operands.items[0]);
        out->first = start->expr->operands.items[1];
    }
    return out->index && out->first;
}

static bool read_test(struct expr *test, struct dimension *out)
{
    static const enum operator mirrored[] = {[OP_LESS] = OP_GREATER,
                                             [OP_LESS_EQUAL] = OP_GREATER_EQUAL,
                                             [OP_GREATER] = OP_LESS,
                                             [OP_GREATER_EQUAL] = OP_LESS_EQUAL,
                                             [OP_NOT_EQUAL] = OP_NOT_EQUAL};
    if (!test || test->kind != EXPR_BINARY || test->op < OP_LESS || test->op > OP_NOT_EQUAL || test->op == OP_EQUAL)
        return false;
    bool index_first = named_variable(test->operands.items[0]) == out->index;
    if (!index_first && named_variable(test->operands.items[1]) != out->index)
        return false;
    out->bound = test->operands.items[index_first];
    out->test = index_first ? test->op : mirrored[test->op];
    return !expr_mentions(out->bound, out->index);
}

static bool read_step(struct expr *step, struct dimension *out)
{
    if (!step || (step->kind != EXPR_STEP && step->kind != EXPR_UPDATE && step->kind != EXPR_ASSIGN) ||
        named_variable(step->operands.items[0]) != out->index)
        return false;
    struct expr *amount = step->kind == EXPR_STEP ? build_long(1, step->first) : step->operands.items[1];
    if (step->kind == EXPR_ASSIGN) {
        step = without_conversions(amount);
        if (step->kind != EXPR_BINARY)
            return false;
        bool index_first = named_variable(step->operands.items[0]) == out->index;
        if (!index_first && (step->op != OP_ADD || named_variable(step->operands.items[1]) != out->index))
            return false;
        amount = step->operands.items[index_first];
    }
    if ((step->op != OP_ADD && step->op != OP_SUBTRACT) || !type_is_integer(amount->type) ||
        expr_mentions(amount, out->index))
        return false;
    amount = without_conversions(amount);
    out->step = step->op == OP_ADD ? as_long(amount) : fold(OP_SUBTRACT, build_long(0, step->first), amount);
    return true;
}

/* With `!=`, a narrow index may count past its largest value, and an unsigned one down past zero. */
static bool may_wrap(const struct dimension *dimension)
{
    const struct type *type = dimension->index->type;
    long bound;
    if (!type_is_integer(type))
        return false;
    return type_size(type) < (long)sizeof(int) ||
           (!type_is_signed(type) && dimension->step->integer < 0 && constant_integer(dimension->bound, &bound) &&
            (bound < 0 || bound == UINT_MAX));
}

const char *loop_read_marked_header(struct stmt *loop, struct dimension *out)
{
    *out = (struct dimension){0};
    if (loop->kind != STMT_FOR)
        return "it is not a 'for' loop";
    if (!read_start(loop, out))
        return "it does not start by setting one index";
    if (!type_is_integer(out->index->type) && out->index->type->kind != TYPE_POINTER)
        return "its index is neither an integer nor a pointer";
    if (!read_test(loop->expr, out))
        return "its condition does not compare the index with a bound";
    if (!read_step(loop->step, out))
        return "its step does not add a fixed amount to the index";
    if (out->test == OP_NOT_EQUAL) {
        if (out->step->kind != EXPR_INTEGER)
            return "it compares with '!=' and its step is not constant";
        if (may_wrap(out))
            return "its index may wrap around before it meets the bound";
        out->test = out->step->integer > 0 ? OP_LESS : OP_GREATER;
    }
    bool rises = out->test == OP_LESS || out->test == OP_LESS_EQUAL;
    if (out->step->kind == EXPR_INTEGER && (rises ? out->step->integer <= 0 : out->step->integer >= 0))
        return "its step leads away from its bound";
    return jumps_from(loop->body, STMT_BREAK) ? "a 'break' leaves it" : NULL;
}

const char *loop_read_header(struct stmt *loop, struct dimension *out)
{
    const char *fault = loop_read_marked_header(loop, out);
    long least;
    if (fault || loop->expr->op != OP_NOT_EQUAL || out->index->type->kind == TYPE_POINTER ||
        (type_is_signed(out->index->type) && (!type_is_integer(out->bound->type) || type_is_signed(out->bound->type))))
        return fault;
    bool is_bounded = constant_integer(out->test == OP_LESS ? out->first : out->bound, &least) && !least;
    return is_bounded ? NULL : "its index may wrap around before it meets the bound";
}

struct symbol *loop_absorb(struct stmt *loop, struct stmt *stmt)
{
    struct dimension dimension;
    if (loop_read_marked_header(stmt, &dimension))
        return NULL;
    struct symbol *original = dimension.index;
    loop->body = stmt->body;
    if (stmt->children.items[0]->kind != STMT_DECLARATION) {
        dimension.index = new_variable(original->name, original->type, stmt->first);
        rename_variable(loop->body, original, dimension.index);
    }
    LIST_PUSH(loop->construct->nest, dimension);
    return original;
}

/* The bound as an integer that the index compares with in the same way. */
static struct expr *whole_bound(const struct dimension *dimension)
{
    struct expr *bound = clone_expr(dimension->bound);
    if (!type_is_floating(bound->type))
        return bound;
    bool rounds_up = dimension->test == OP_LESS || dimension->test == OP_GREATER_EQUAL;
    struct expr *whole = as_long(clone_expr(bound));
    return fold(rounds_up ? OP_ADD : OP_SUBTRACT, whole,
                build_binary(rounds_up ? OP_LESS : OP_GREATER, clone_expr(whole), bound));
}

struct expr *dimension_count(const struct dimension *dimension)
{
    const struct token *at = dimension->first->first;
    bool rises = dimension->test == OP_LESS || dimension->test == OP_LESS_EQUAL;
    bool is_strict = dimension->test == OP_LESS || dimension->test == OP_GREATER;
    struct expr *first = clone_expr(dimension->first), *bound = whole_bound(dimension);
    struct expr *runs = build_binary(dimension->test, clone_expr(first), clone_expr(bound));
    struct expr *high = rises ? bound : first, *low = rises ? first : bound;
    struct expr *span =
        first->type->kind == TYPE_POINTER ? build_binary(OP_SUBTRACT, high, low) : fold(OP_SUBTRACT, high, low);
    struct expr *stride = clone_expr(dimension->step);
    if (!rises)
        stride = fold(OP_SUBTRACT, build_long(0, at), stride);
    struct expr *slack = fold(OP_SUBTRACT, clone_expr(stride), build_long(is_strict, at));
    return as_long(build_choice(runs, fold(OP_DIVIDE, fold(OP_ADD, span, slack), stride), build_long(0, at)));
}

struct expr *dimension_value(const struct dimension *dimension, struct expr *number)
{
    struct expr *first = clone_expr(dimension->first), *offset = fold(OP_MULTIPLY, number, clone_expr(dimension->step));
    if (first->type->kind == TYPE_POINTER)
        return build_binary(OP_ADD, first, offset);
    return build_conversion(fold(OP_ADD, first, offset), dimension->index->type);
}

bool dimension_mentions(const struct dimension *dimension, const struct symbol *symbol)
{
    return expr_mentions(dimension->first, symbol) || expr_mentions(dimension->bound, symbol) ||
           expr_mentions(dimension->step, symbol);
}

struct stmt *dimension_as_loop(const struct dimension *dimension, struct stmt *body)
{
    struct expr *step = clone_expr(dimension->step);
    if (type_is_integer(dimension->index->type))
        step = build_conversion(step, type_promoted(dimension->index->type));
    struct stmt *loop =
        new_counted_loop(dimension->index, clone_expr(dimension->first), clone_expr(dimension->bound), step, body);
    loop->expr->op = dimension->test;
    return loop;
}

struct expr *nest_count(dimension_list nest)
{
    struct expr *count = build_long(1, nest.items[0].first->first);
    LIST_EACH(dimension, nest)
        count = fold(OP_MULTIPLY, count, dimension_count(dimension));
    return count;
}
