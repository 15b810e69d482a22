/* lower_atomic.c: every form of `atomic` becomes one thing, a statement that maps the old value to the new one and may
 * be run again. So whatever has a side effect is evaluated before it. */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/tree.h"

static struct expr *store_in(struct stmt *stmt)
{
    stmt = sole_statement(stmt);
    if (stmt->kind == STMT_IF)
        return store_in(stmt->body);
    return stmt->kind == STMT_EXPRESSION && is_store(stmt->expr) ? stmt->expr : NULL;
}

static bool copies_from(const struct expr *store, const struct expr *other)
{
    return store->kind == EXPR_ASSIGN &&
           expr_equal(without_conversions(store->operands.items[1]), other->operands.items[0]);
}

/* The expression that changes the location, or null if the statement has none of the standard's forms. */
static struct expr *find_update(const struct directive *directive, struct stmt *body)
{
    bool captures = find_clause(directive, CLAUSE_CAPTURE), compares = find_clause(directive, CLAUSE_COMPARE);
    if (body->kind == STMT_BLOCK && body->children.count == 2 && captures) {
        struct expr *first = store_in(body->children.items[0]), *second = store_in(body->children.items[1]);
        if (!first || !second)
            return NULL;
        if (copies_from(first, second) || (compares && body->children.items[1]->kind == STMT_IF))
            return second;
        return copies_from(second, first) ? first : NULL;
    }
    struct expr *store = body->kind == STMT_IF && !compares ? NULL : store_in(body);
    if (!store || !captures || body->kind == STMT_IF)
        return store;
    struct expr *inner = store->kind == EXPR_ASSIGN ? without_conversions(store->operands.items[1]) : NULL;
    return inner && is_store(inner) ? inner : NULL;
}

struct hoisting {
    struct stmt *prologue;
    struct symbol *value;
};

static bool hoist_effects(struct expr *expr, void *context)
{
    const struct hoisting *hoisting = context;
    /* Where an operator decides whether or when its operands are evaluated, it goes as a whole. */
    bool is_whole = expr->kind == EXPR_CALL || is_store(expr) || is_conditional(expr) || expr->kind == EXPR_BLOCK ||
                    (expr->kind == EXPR_BINARY && expr->op == OP_COMMA);
    if (!is_whole || !has_side_effects(expr) || expr_mentions(expr, hoisting->value))
        return true;
    *expr = *use(append_variable(hoisting->prologue, "operand", clone_expr(expr)));
    return false;
}

/* What `update` adds, if hardware addition gives the same result. */
static struct expr *addend_of(struct expr *update, struct stmt *prologue)
{
    const struct type *type = type_unqualified(update->operands.items[0]->type);
    if (update->kind == EXPR_ASSIGN || (update->op != OP_ADD && update->op != OP_SUBTRACT) || type->kind < TYPE_INT ||
        type->kind > TYPE_DOUBLE || (type_size(type) != 4 && type_size(type) != 8))
        return NULL;
    struct expr *amount = build_long(1, update->first);
    if (update->kind == EXPR_UPDATE) {
        struct expr **operand = &update->operands.items[1];
        if (type_is_integer(type) ? !type_is_integer((*operand)->type) : (*operand)->type->kind != type->kind)
            return NULL;
        *operand = append_value(prologue, "amount", *operand);
        amount = clone_expr(*operand);
    }
    amount = build_conversion(amount, type);
    return update->op == OP_ADD ? amount : build_unary(OP_NEGATE, amount);
}

struct stmt *lower_atomic(const struct reader *reader, const struct directive *directive, struct stmt *body)
{
    body = sole_statement(body);
    bool only_reads = find_clause(directive, CLAUSE_READ);
    struct expr *update = find_update(directive, body), *location = update ? update->operands.items[0] : NULL;
    if (only_reads)
        location = update && update->kind == EXPR_ASSIGN ? without_conversions(update->operands.items[1]) : NULL;
    if (!location || !type_is_scalar(location->type) || !root_variable(location)) {
        error_at(body->first, "this statement does not have a form that 'atomic' takes");
        return body;
    }
    struct stmt *block = new_stmt(STMT_BLOCK, body->first),
                *atomic = new_construct(CONSTRUCT_ATOMIC, body, body->first);
    struct construct *construct = atomic->construct;
    construct->value = use(append_variable(block, "location", build_address(clone_expr(location))));
    construct->symbol = new_variable("value", location->type, body->first);
    construct->only_reads = only_reads;
    replace_in_stmt(body, location, use(construct->symbol));
    visit_stmt(body, &(struct visitor){.expr = hoist_effects, .context = &(struct hoisting){block, construct->symbol}});
    if (!only_reads && !find_clause(directive, CLAUSE_COMPARE))
        construct->operands = EXPRS(addend_of(update, block));

    bool is_ordered = reader->orders_atomics || find_clause(directive, CLAUSE_ORDERING);
    struct stmt *fence = is_ordered ? new_expression(build_intrinsic(INTRINSIC_FENCE, body->first)) : NULL;
    append(block, fence);
    append(block, atomic);
    append(block, clone_stmt(fence));
    return block;
}
