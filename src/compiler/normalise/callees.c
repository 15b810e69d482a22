/* callees.c: puts small functions in place of their calls, so that their loops and pointers show. */
#include "ir/tree.h"
#include "normalise/normalise.h"

enum { MOST_CALLEE_NODES = 600, MOST_ADDED_NODES = 2000 };

/* A kernel and a function may see different instances of a variable with static storage. */
static bool can_inline(const struct expr *call)
{
    struct symbol *callee = called_function(call);
    const struct routine *routine = callee && !facts_of(callee)->bound_to ? facts_of(callee)->code : NULL;
    if (!routine || !routine->body || routine->asks_who ||
        callee->function->parameters.count != call->operands.count - 1 || stmt_mentions(routine->body, callee) ||
        tree_size(routine->body) > MOST_CALLEE_NODES || obstacle_to_tidying(routine->body))
        return false;
    LIST_EACH(used, usage_of(routine->body))
        if (used->symbol->has_static_storage || type_is_variably_modified(used->symbol->type))
            return false;
    return true;
}

static bool separate_result(struct stmt *stmt, void *result)
{
    if (stmt->kind != STMT_RETURN || !stmt->expr)
        return true;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    append(block, new_expression(result ? build_assign(use(result), stmt->expr) : stmt->expr));
    append(block, new_stmt(STMT_RETURN, stmt->first));
    *stmt = *block;
    return false;
}

/* The statements that do the call's work, which leave its value in its place; or null. */
static struct stmt *expansion_of(struct expr *call)
{
    const struct token *at = call->first;
    struct symbol *callee = called_function(call);
    struct symbol *result = call->type->kind == TYPE_VOID ? NULL : new_variable("result", call->type, at);
    struct stmt *body = clone_stmt(facts_of(callee)->code->body), *block = new_stmt(STMT_BLOCK, at);
    visit_stmt(body, &(struct visitor){.stmt = separate_result, .context = result});
    body = flattened(body);
    if (!remove_jumps(body, STMT_RETURN))
        return NULL;
    body = clone_apart(body);
    append(block, result ? new_declaration(result, NULL) : NULL);
    for (int i = 1; i < call->operands.count; i++) {
        struct symbol *parameter = callee->function->parameters.items[i - 1];
        struct symbol *copy = new_variable(parameter->name, parameter->type, at);
        rename_variable(body, parameter, copy);
        append(block, new_declaration(copy, call->operands.items[i]));
    }
    append(block, body);
    *call = *(result ? use(result) : build_long(0, at));
    return flattened(block);
}

/* Expands a call that is made whenever `expr` is evaluated, and that nothing else in it must precede. */
static struct stmt *expand_first(struct expr *expr)
{
    if (!expr || expr->kind == EXPR_VERBATIM)
        return NULL;
    struct stmt *expansion = expr->kind == EXPR_CALL && can_inline(expr) ? expansion_of(expr) : NULL;
    int count = is_conditional(expr) || (expr->kind == EXPR_BINARY && expr->op == OP_COMMA) ? 1 : expr->operands.count;
    for (int i = 0; i < count && !expansion; i++)
        expansion = expand_first(expr->operands.items[i]);
    return expansion;
}

static void inline_in_block(struct stmt *block, long *budget);

static void append_inlined(struct stmt *block, struct stmt *stmt, long *budget)
{
    struct expr *head = stmt->kind == STMT_EXPRESSION || stmt->kind == STMT_IF ? stmt->expr
                        : stmt->kind == STMT_DECLARATION && stmt->initializer  ? stmt->initializer->value
                                                                               : NULL;
    for (struct stmt *expansion; *budget > 0 && (expansion = expand_first(head));) {
        *budget -= tree_size(expansion) + 1;
        LIST_EACH(child, expansion->children)
            append_inlined(block, *child, budget);
    }
    inline_in_block(stmt->body, budget);
    inline_in_block(stmt->otherwise, budget);
    if (stmt->kind != STMT_EXPRESSION || stmt->expr->kind != EXPR_INTEGER)
        append(block, stmt);
}

static void inline_in_block(struct stmt *block, long *budget)
{
    if (!block)
        return;
    stmt_list children = block->children;
    block->children = (stmt_list){0};
    LIST_EACH(child, children)
        append_inlined(block, *child, budget);
}

void inline_small_callees(struct stmt *block)
{
    inline_in_block(block, &(long){MOST_ADDED_NODES});
}
