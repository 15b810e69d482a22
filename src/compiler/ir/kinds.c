/* kinds.c: the classes into which nodes fall. */
#include "ir/library.h"
#include "ir/tree.h"

bool is_plain_loop(const struct stmt *stmt)
{
    return stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO;
}

bool is_store(const struct expr *expr)
{
    return expr->kind == EXPR_ASSIGN || expr->kind == EXPR_UPDATE || expr->kind == EXPR_STEP;
}

bool is_conditional(const struct expr *expr)
{
    return expr->kind == EXPR_CHOICE || (expr->kind == EXPR_BINARY && (expr->op == OP_AND || expr->op == OP_OR));
}

bool is_memory_place(const struct expr *expr)
{
    return expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_MEMBER;
}

enum operator opposite_comparison(enum operator op)
{
    static const enum operator opposites[] = {
        [OP_LESS] = OP_GREATER_EQUAL, [OP_LESS_EQUAL] = OP_GREATER, [OP_GREATER] = OP_LESS_EQUAL,
        [OP_GREATER_EQUAL] = OP_LESS, [OP_EQUAL] = OP_NOT_EQUAL,    [OP_NOT_EQUAL] = OP_EQUAL};
    return opposites[op];
}

bool may_trap_in_division(const struct expr *expr)
{
    long divisor;
    return (expr->kind == EXPR_BINARY || expr->kind == EXPR_UPDATE) &&
           (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) && type_is_integer(expr->operands.items[1]->type) &&
           !(constant_integer(expr->operands.items[1], &divisor) && divisor > 0);
}

static bool find_harm(struct expr *expr, void *found)
{
    struct library_function known;
    const struct symbol *callee = called_function(expr);
    *(bool *)found |=
        expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_VERBATIM ||
        (is_store(expr) && expr->operands.items[0]->kind != EXPR_NAME) || may_trap_in_division(expr) ||
        (expr->kind == EXPR_CALL && !(callee && library_lookup(callee, &known) && known.kind == LIBRARY_PURE));
    return !*(bool *)found;
}

bool is_harmless(struct stmt *stmt)
{
    bool found = false;
    visit_stmt(stmt, &(struct visitor){.expr = find_harm, .context = &found});
    return !found;
}

static bool find_ordered_access(struct expr *expr, void *found)
{
    *(bool *)found |= (expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC)) != 0;
    return true;
}

bool is_quiet(struct expr *expr)
{
    bool is_ordered = false;
    visit_expr(expr, &(struct visitor){.expr = find_ordered_access, .context = &is_ordered});
    return !is_ordered && !has_side_effects(expr);
}

static bool count_node(struct expr *expr, void *count)
{
    (void)expr;
    ++*(long *)count;
    return true;
}

long tree_size(struct stmt *stmt)
{
    long count = 0;
    visit_stmt(stmt, &(struct visitor){.expr = count_node, .context = &count});
    return count;
}

bool is_atomic_addition(struct stmt *stmt)
{
    if (!is_construct(stmt, CONSTRUCT_ATOMIC) || !stmt->construct->operands.count)
        return false;
    const struct stmt *update = sole_statement(stmt->body);
    return update->kind == STMT_EXPRESSION && is_store(update->expr) &&
           named_variable(update->expr->operands.items[0]) == stmt->construct->symbol;
}
