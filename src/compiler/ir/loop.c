#include "ir/loop.h"

#include "ir/tree.h"
#include "ir/usage.h"

#include <limits.h>

/* With a step up to this, a 64-bit index takes days to come near the end of its range. */
enum { SMALL_STEP = 1 << 16 };

static bool rises(const struct dimension *dimension)
{
    return dimension->test == OP_LESS || dimension->test == OP_LESS_EQUAL;
}

static bool is_strict(const struct dimension *dimension)
{
    return dimension->test == OP_LESS || dimension->test == OP_GREATER;
}

static bool has_small_step(const struct dimension *dimension)
{
    long step;
    return constant_integer(dimension->step, &step) && step >= -SMALL_STEP && step <= SMALL_STEP;
}

static struct expr *as_unsigned(struct expr *value)
{
    return build_conversion(value, type_basic(TYPE_ULONG));
}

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

enum operator mirrored_comparison(enum operator test)
{
    static const enum operator mirrored[] = {[OP_LESS] = OP_GREATER, [OP_LESS_EQUAL] = OP_GREATER_EQUAL,
                                             [OP_GREATER] = OP_LESS, [OP_GREATER_EQUAL] = OP_LESS_EQUAL,
                                             [OP_EQUAL] = OP_EQUAL,  [OP_NOT_EQUAL] = OP_NOT_EQUAL};
    return mirrored[test];
}

static bool read_test(struct expr *test, struct dimension *out)
{
    if (!test || test->kind != EXPR_BINARY || test->op < OP_LESS || test->op > OP_NOT_EQUAL || test->op == OP_EQUAL)
        return false;
    bool index_first = named_variable(test->operands.items[0]) == out->index;
    if (!index_first && named_variable(test->operands.items[1]) != out->index)
        return false;
    out->bound = test->operands.items[index_first];
    out->test = index_first ? test->op : mirrored_comparison(test->op);
    return !expr_mentions(out->bound, out->index);
}

struct expr *increment_of(struct expr *store, const struct symbol *variable, enum operator* op)
{
    if (!store || !is_store(store) || named_variable(store->operands.items[0]) != variable)
        return NULL;
    struct expr *amount =
        store->kind == EXPR_STEP ? build_integer(1, INT_TYPE, store->first) : store->operands.items[1];
    if (store->kind == EXPR_ASSIGN) {
        store = without_conversions(amount);
        if (store->kind != EXPR_BINARY)
            return NULL;
        bool comes_first = named_variable(store->operands.items[0]) == variable;
        if (!comes_first && (store->op != OP_ADD || named_variable(store->operands.items[1]) != variable))
            return NULL;
        amount = store->operands.items[comes_first];
    }
    *op = store->op;
    bool is_fixed = *op <= OP_SUBTRACT && type_is_integer(amount->type) && !expr_mentions(amount, variable);
    return is_fixed ? without_conversions(amount) : NULL;
}

static bool read_step(struct expr *step, struct dimension *out)
{
    enum operator op;
    struct expr *amount = increment_of(step, out->index, &op);
    if (!amount)
        return false;
    long constant;
    if (type_size(out->index->type) == sizeof(int) && type_is_integer(out->index->type) &&
        constant_integer(amount, &constant))
        amount = build_long((int)constant, amount->first); /* adding UINT_MAX subtracts one */
    out->step = op == OP_ADD ? as_long(amount) : fold(OP_SUBTRACT, build_long(0, step->first), amount);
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

static bool leads_away(const struct dimension *dimension)
{
    struct expr *step = dimension->step;
    if (step->kind == EXPR_INTEGER)
        return rises(dimension) ? step->integer <= 0 : step->integer >= 0;
    long zero;
    bool is_subtracted = step->kind == EXPR_BINARY && step->op == OP_SUBTRACT &&
                         constant_integer(step->operands.items[0], &zero) && !zero;
    return is_subtracted && rises(dimension) && !type_is_signed(without_conversions(step->operands.items[1])->type);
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
    if (leads_away(out))
        return "its step leads away from its bound";
    return jumps_from(loop->body, STMT_BREAK) ? "a 'break' leaves it" : NULL;
}

static struct expr *stride_of(const struct dimension *dimension)
{
    struct expr *step = clone_expr(dimension->step);
    return rises(dimension) ? step : fold(OP_SUBTRACT, build_long(0, step->first), step);
}

/* An index that wraps by a power of two comes back to the values that it had, so that the loop never ends. */
static bool repeats_if_it_wraps(const struct dimension *dimension)
{
    long stride, first;
    if (!constant_integer(stride_of(dimension), &stride) || (stride & (stride - 1)))
        return false;
    const struct type *type = dimension->index->type;
    bool keeps_order =
        !type_is_signed(type) || !type_is_integer(dimension->bound->type) || type_is_signed(dimension->bound->type);
    return keeps_order ||
           (type_size(type) >= (long)sizeof(int) && constant_integer(dimension->first, &first) && first >= 0);
}

struct expr *dimension_no_wrap(const struct dimension *dimension)
{
    const struct type *type = dimension->index->type;
    const struct token *at = dimension->first->first;
    const struct type *step_type = without_conversions(dimension->step)->type;
    if (!type_is_integer(type) || type_size(type) > (long)sizeof(long) || repeats_if_it_wraps(dimension))
        return NULL;
    bool is_wide = type_size(type) == sizeof(long), is_signed = type_is_signed(type);
    bool overflow_is_undefined = is_signed && type_size(type) >= (long)sizeof(int) &&
                                 (dimension->step->kind == EXPR_INTEGER ||
                                  (type_is_signed(step_type) && type_size(step_type) <= type_size(type)));
    if (overflow_is_undefined || (is_wide && rises(dimension) && has_small_step(dimension)))
        return NULL;
    /* The room between the last value and the end of the type's range must hold a whole step. */
    unsigned long most = ~0UL >> (64 - 8 * type_size(type) + is_signed), least = is_signed ? ~most : 0;
    struct expr *end = build_integer((long)(rises(dimension) ? most : least), type_basic(TYPE_ULONG), at);
    struct expr *count = dimension_count(dimension);
    struct expr *last =
        as_unsigned(dimension_value(dimension, fold(OP_SUBTRACT, clone_expr(count), build_long(1, at))));
    struct expr *room = rises(dimension) ? build_binary(OP_SUBTRACT, end, last) : build_binary(OP_SUBTRACT, last, end);
    struct expr *range =
        build_binary(OP_LESS_EQUAL, as_unsigned(fold(OP_MULTIPLY, clone_expr(count), stride_of(dimension))),
                     build_integer((long)(most - least), type_basic(TYPE_ULONG), at));
    struct expr *fits =
        build_both(is_wide ? NULL : range, build_binary(OP_GREATER_EQUAL, room, as_unsigned(stride_of(dimension))));
    struct expr *holds = build_both(build_binary(OP_GREATER, stride_of(dimension), build_long(0, at)),
                                    build_binary(OP_OR, build_unary(OP_NOT, count), fits));
    long always;
    return constant_integer(holds, &always) && always ? NULL : holds;
}

/* With `!=`, an unsigned index may start beyond its bound, and reach it from the other side. */
static bool may_start_beyond(const struct dimension *dimension)
{
    const struct type *type = dimension->index->type, *compared = dimension->bound->type;
    long least;
    if (type->kind == TYPE_POINTER ||
        (type_is_signed(type) && (!type_is_integer(compared) || type_is_signed(compared))))
        return false;
    return !constant_integer(rises(dimension) ? dimension->first : dimension->bound, &least) || least;
}

const char *loop_read_header(struct stmt *loop, struct dimension *out)
{
    const char *fault = loop_read_marked_header(loop, out);
    if (fault)
        return fault;
    bool wraps = loop->expr->op == OP_NOT_EQUAL ? may_start_beyond(out) : dimension_no_wrap(out) != NULL;
    return wraps ? "its index may wrap around before it meets the bound" : NULL;
}

bool is_counted_loop(struct stmt *stmt, struct dimension *out)
{
    struct dimension header;
    out = out ? out : &header;
    if (stmt->is_uncounted || loop_read_header(stmt, out) || stmt->children.items[0]->kind != STMT_DECLARATION ||
        holds_statement(stmt->body, STMT_GOTO) || holds_statement(stmt->body, STMT_RETURN))
        return false;
    usage uses = usage_of(stmt->body);
    return !may_change(uses, out->index) && is_invariant(out->bound, uses) && is_invariant(out->step, uses);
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

/* Whether distances between values of the index may not fit in a long. */
static bool needs_unsigned_span(const struct dimension *dimension)
{
    const struct type *type = dimension->index->type;
    long first;
    if (!type_is_integer(type) || type_size(type) != sizeof(long))
        return false;
    bool starts_low =
        type_is_signed(type) || (constant_integer(dimension->first, &first) && first >= 0 && first <= INT_MAX);
    return !has_small_step(dimension) || !starts_low;
}

struct expr *dimension_count(const struct dimension *dimension)
{
    const struct token *at = dimension->first->first;
    struct expr *first = clone_expr(dimension->first), *bound = whole_bound(dimension);
    struct expr *runs = build_binary(dimension->test, clone_expr(first), clone_expr(bound));
    if (type_is_integer(first->type) && type_is_signed(first->type) && !type_is_signed(runs->operands.items[0]->type))
        first = clone_expr(runs->operands.items[0]);
    struct expr *high = rises(dimension) ? bound : first, *low = rises(dimension) ? first : bound;
    struct expr *stride = stride_of(dimension), *count;
    if (needs_unsigned_span(dimension)) {
        count = build_binary(OP_SUBTRACT, as_unsigned(high), as_unsigned(low));
        if (!is_strict(dimension) || stride->kind != EXPR_INTEGER || stride->integer != 1) {
            count = build_binary(OP_SUBTRACT, count, build_long(is_strict(dimension), at));
            count = build_binary(OP_ADD, build_binary(OP_DIVIDE, count, stride), build_long(1, at));
        }
    } else {
        struct expr *span =
            first->type->kind == TYPE_POINTER ? build_binary(OP_SUBTRACT, high, low) : fold(OP_SUBTRACT, high, low);
        struct expr *slack = fold(OP_SUBTRACT, clone_expr(stride), build_long(is_strict(dimension), at));
        count = fold(OP_DIVIDE, fold(OP_ADD, span, slack), stride);
    }
    return as_long(build_choice(runs, as_long(count), build_long(0, at)));
}

struct expr *end_of_range(const struct dimension *dimension)
{
    const struct type *type = dimension->index->type, *bound_type = dimension->bound->type;
    long step;
    if (!type_is_integer(type) || !type_is_integer(bound_type) || type_size(type) > (long)sizeof(long) ||
        type_size(bound_type) > (long)sizeof(long) || !constant_integer(dimension->step, &step) ||
        (step != 1 && step != -1))
        return NULL;
    struct expr *end = clone_expr(dimension->bound);
    if (!is_strict(dimension))
        end = build_binary(step > 0 ? OP_ADD : OP_SUBTRACT, end, build_integer(1, INT_TYPE, end->first));
    return build_binary(step > 0 ? OP_MAX : OP_MIN, end, clone_expr(dimension->first));
}

struct expr *dimension_value(const struct dimension *dimension, struct expr *number)
{
    struct expr *first = clone_expr(dimension->first), *step = clone_expr(dimension->step);
    if (first->type->kind == TYPE_POINTER)
        return build_binary(OP_ADD, first, fold(OP_MULTIPLY, number, step));
    if (!needs_unsigned_span(dimension))
        return build_conversion(fold(OP_ADD, first, fold(OP_MULTIPLY, number, step)), dimension->index->type);
    struct expr *offset = has_small_step(dimension) ? fold(OP_MULTIPLY, number, step)
                                                    : build_binary(OP_MULTIPLY, as_unsigned(number), step);
    return build_conversion(build_binary(OP_ADD, as_unsigned(first), offset), dimension->index->type);
}

bool counts_up_plainly(const struct dimension *dimension)
{
    return dimension->step->kind == EXPR_INTEGER && dimension->step->integer == 1 &&
           type_is_signed(dimension->index->type) && type_size(dimension->index->type) >= 4;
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
