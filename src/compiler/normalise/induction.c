/* induction.c: induction-variable substitution. An integer or a pointer that a counted loop advances evenly is computed
 * from the loop's index, so that no iteration depends on the one before and subscripts show their strides.
 *
 *     for (i = 0; i < n; i++) { *p = b[k]; p++; k += 2; }
 * becomes
 *     for (i = 0; i < n; i++) p[i] = b[k + i * 2];  p += max(n, 0);  k += max(n, 0) * 2;
 *
 * Inner loops come first, so a pointer that walks a whole nest is found too. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"

#include <stdlib.h>

enum { LONGEST_STEP = 64, MOST_AMOUNT_NODES = 100 }; /* an amount grows with each loop of a nest */

struct counter {
    struct symbol *variable, *own;
    struct expr *amount; /* that one turn adds */
    int increments, stores, mentions;
    bool is_subscript;
};

struct census {
    symbol_map counters;
    LIST(struct counter *) in_order;
    bool is_in_address;
};

static bool can_count(const struct body *body, const struct symbol *variable)
{
    if (!variable || !is_plain_scalar(body, variable) || type_is_variably_modified(variable->type))
        return false;
    return variable->type->kind == TYPE_POINTER ||
           (type_is_integer(variable->type) &&
            (type_size(variable->type) == sizeof(int) || type_size(variable->type) == sizeof(long)));
}

static void note_increment(struct census *census, const struct loop_changes *changes, struct expr *store)
{
    struct symbol *variable = is_store(store) ? named_variable(store->operands.items[0]) : NULL;
    enum operator op;
    struct expr *amount = can_count(changes->body, variable) ? increment_of(store, variable, &op) : NULL;
    if (!amount || tree_size(new_expression(amount)) > MOST_AMOUNT_NODES || !keeps_value(changes, amount) ||
        usage_find(changes->uses, variable).is_declared ||
        (changes->synchronises && (roles_of(changes->body, variable) & ROLE_SHARED)))
        return;
    struct counter *counter = symbol_map_find(&census->counters, variable);
    if (!counter) {
        symbol_map_set(&census->counters, variable, counter = NEW(struct counter, .variable = variable));
        LIST_PUSH(census->in_order, counter);
    }
    amount = clone_expr(amount);
    if (op == OP_SUBTRACT || counter->amount)
        amount = fold(op, counter->amount ? counter->amount : build_long(0, store->first), amount);
    counter->amount = amount;
    counter->increments++;
    counter->mentions -= store->kind == EXPR_ASSIGN ? 2 : 1;
}

static bool note_use(struct expr *expr, void *context)
{
    struct census *census = context;
    struct counter *stored =
        is_store(expr) ? symbol_map_find(&census->counters, named_variable(expr->operands.items[0])) : NULL;
    struct counter *named = expr->kind == EXPR_NAME ? symbol_map_find(&census->counters, expr->symbol) : NULL;
    if (stored)
        stored->stores++;
    if (named) {
        named->mentions++;
        named->is_subscript |= census->is_in_address;
    }
    bool was_in_address = census->is_in_address;
    census->is_in_address =
        expr->kind == EXPR_INDEX ||
        (was_in_address && (expr->kind == EXPR_CAST || (expr->kind == EXPR_BINARY && expr->op <= OP_MULTIPLY)));
    LIST_EACH(operand, expr->operands)
        visit_expr(*operand, &(struct visitor){.expr = note_use, .context = census});
    census->is_in_address = was_in_address;
    return !expr->operands.count;
}

/* A subscript is far from the ends of its type, and is computed in that. Any other counter may pass from one end to the
 * other, which only unsigned arithmetic allows a product to do. */
static struct expr *advanced(const struct counter *counter, struct expr *turns, struct expr *amount)
{
    const struct type *type = counter->variable->type;
    const struct type *arithmetic = type->kind == TYPE_POINTER                       ? LONG_TYPE
                                    : counter->is_subscript || !type_is_signed(type) ? type
                                                                                     : type_basic(TYPE_ULONG);
    struct expr *distance = build_binary(OP_MULTIPLY, as_operand(turns, arithmetic), as_operand(amount, arithmetic));
    return as_operand(build_binary(OP_ADD, use(counter->variable), distance), type);
}

/* How far `value` lies from the dimension's start, in the direction of its step. An int that counts each step fits that
 * distance. */
static struct expr *distance_to(const struct counter *counter, const struct dimension *dimension, struct expr *value)
{
    struct expr *first = clone_expr(dimension->first);
    bool is_narrow = counter->is_subscript && type_size(counter->variable->type) == sizeof(int) &&
                     labs(dimension->step->integer) == 1;
    if (!is_narrow && type_size(value->type) < (long)sizeof(long))
        value = as_long(value);
    return dimension->step->integer > 0 ? build_binary(OP_SUBTRACT, value, first)
                                        : build_binary(OP_SUBTRACT, first, value);
}

static struct expr *value_in_turn(const struct counter *counter, const struct dimension *dimension)
{
    long stride = labs(dimension->step->integer), amount;
    struct expr *distance = distance_to(counter, dimension, use(dimension->index));
    if (constant_integer(counter->amount, &amount) && amount % stride == 0)
        return advanced(counter, distance, build_long(amount / stride, distance->first));
    distance = build_binary(OP_DIVIDE, distance, build_integer(stride, distance->type, distance->first));
    return advanced(counter, distance, clone_expr(counter->amount));
}

static struct stmt *catching_up(const struct counter *counter, const struct dimension *dimension)
{
    struct expr *end = end_of_range(dimension),
                *count = end ? distance_to(counter, dimension, end) : dimension_count(dimension);
    struct stmt *update =
        new_expression(build_assign(use(counter->variable), advanced(counter, count, clone_expr(counter->amount))));
    if (is_harmless(new_expression(counter->amount)))
        return update;
    return new_if(build_binary(dimension->test, clone_expr(dimension->first), clone_expr(dimension->bound)), update,
                  NULL);
}

/* A loop that a directive declares parallel has no counters: each thread may be counting its own iterations. */
static bool read_dimension(struct stmt *loop, struct dimension *out)
{
    if (is_construct(loop, CONSTRUCT_LOOP) && loop->construct->needs_proof && loop->construct->nest.count == 1)
        *out = loop->construct->nest.items[0];
    else if (loop->kind != STMT_FOR || loop->is_uncounted || loop_read_header(loop, out))
        return false;
    /* With a long step, the distance from the start may not fit the index's type. */
    return type_is_integer(out->index->type) && out->step->kind == EXPR_INTEGER &&
           out->step->integer >= -LONGEST_STEP && out->step->integer <= LONGEST_STEP &&
           !holds_statement(loop->body, STMT_GOTO);
}

static bool use_own_counter(struct expr *expr, void *counters)
{
    const struct counter *counter = expr->kind == EXPR_NAME ? symbol_map_find(counters, expr->symbol) : NULL;
    if (counter && counter->own) {
        expr->symbol = counter->own;
        expr->type = counter->own->type;
    }
    return true;
}

struct derivation {
    struct body *body;
    symbol_map subscripts; /* the counters that inner loops have shown to be such */
    bool has_changed;
};

static void derive_in_loop(struct stmt *out, struct stmt *loop, void *context)
{
    struct derivation *d = context;
    struct dimension dimension;
    struct census census = {0};
    append(out, loop);
    if (!read_dimension(loop, &dimension))
        return;
    struct loop_changes changes = changes_in(d->body, loop);
    if (!keeps_value(&changes, dimension.bound) || may_change(usage_of(loop->body), dimension.index))
        return;
    LIST_EACH(stmt, certain_statements(loop->body))
        if ((*stmt)->kind == STMT_EXPRESSION)
            note_increment(&census, &changes, (*stmt)->expr);
    visit_stmt(loop->body, &(struct visitor){.expr = note_use, .context = &census});
    struct stmt *turn = new_stmt(STMT_BLOCK, loop->body->first);
    LIST_EACH(entry, census.in_order) {
        struct counter *counter = *entry;
        /* One that nothing else reads is a reduction. */
        if (counter->stores != counter->increments || !counter->mentions)
            continue;
        if (!turn->children.count && !keeps_value(&changes, dimension.first)) {
            struct expr *first = dimension.first;
            out->children.count--;
            overwrite(first, use(append_variable(out, "first", clone_expr(first))));
            append(out, loop);
        }
        counter->is_subscript |= symbol_map_find(&d->subscripts, counter->variable) != NULL;
        if (counter->is_subscript)
            symbol_map_set(&d->subscripts, counter->variable, counter);
        counter->own = new_variable(counter->variable->name, counter->variable->type, counter->variable->token);
        append(turn, new_declaration(counter->own, value_in_turn(counter, &dimension)));
        append(out, catching_up(counter, &dimension));
    }
    if (!turn->children.count)
        return;
    visit_stmt(loop->body, &(struct visitor){.expr = use_own_counter, .context = &census.counters});
    append(turn, loop->body);
    loop->body = turn;
    d->has_changed = true;
}

void substitute_induction_variables(struct body *body)
{
    struct derivation d = {.body = body};
    if (!holds_loop(body->tree) || holds_construct(body->tree, 1U << CONSTRUCT_TASK))
        return;
    find_roles(body);
    rewrite_statements(body->tree, derive_in_loop, &d);
    if (d.has_changed)
        propagate_values(body);
}
