/* returns.c: `if (c) return; rest` is `if (c) {} else rest`, which needs no jump. */
#include "ir/returns.h"

#include "ir/tree.h"

struct leaving {
    struct symbol *result, *label; /* a kernel has neither */
    bool may_nest, has_jumped;
};

static bool holds_barrier(struct stmt *stmt)
{
    return holds_construct(stmt, 1U << CONSTRUCT_BARRIER);
}

static bool ends_in_return(const struct stmt *stmt)
{
    while (stmt->kind == STMT_BLOCK && stmt->children.count)
        stmt = stmt->children.items[stmt->children.count - 1];
    return stmt->kind == STMT_RETURN;
}

static void leave(struct stmt *stmt, const struct leaving *leaving)
{
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    if (stmt->expr)
        append(block, new_expression(leaving->result ? build_assign(use(leaving->result), stmt->expr) : stmt->expr));
    *stmt = *block;
}

static bool jump_to_end(struct stmt *stmt, void *context)
{
    struct leaving *leaving = context;
    if (stmt->kind != STMT_RETURN)
        return true;
    struct stmt *jump = new_stmt(STMT_GOTO, stmt->first);
    jump->symbol = leaving->label;
    leaving->has_jumped = true;
    leave(stmt, leaving);
    append(stmt, jump);
    return false;
}

/* A thread that has returned does not count at a barrier, but one that merely passes it by does. */
static void nest_rest(struct stmt *block, const struct leaving *leaving)
{
    for (int i = 0; i + 1 < block->children.count; i++) {
        struct stmt *guard = block->children.items[i];
        if (guard->kind != STMT_IF || guard->otherwise || !ends_in_return(guard->body))
            continue;
        struct stmt *rest = new_stmt(STMT_BLOCK, block->children.items[i + 1]->first);
        for (int j = i + 1; j < block->children.count; j++)
            append(rest, block->children.items[j]);
        if (!leaving->label && holds_barrier(rest))
            continue;
        guard->otherwise = rest;
        block->children.count = i + 1;
    }
}

/* Nothing of the function follows `stmt`. */
static void settle_last(struct stmt *stmt, const struct leaving *leaving)
{
    if (stmt->kind == STMT_RETURN) {
        leave(stmt, leaving);
    } else if (stmt->kind == STMT_BLOCK && stmt->children.count) {
        if (leaving->may_nest)
            nest_rest(stmt, leaving);
        settle_last(stmt->children.items[stmt->children.count - 1], leaving);
    } else if (stmt->kind == STMT_IF && (leaving->label || !holds_barrier(stmt))) {
        settle_last(stmt->body, leaving);
        if (stmt->otherwise)
            settle_last(stmt->otherwise, leaving);
    }
}

struct stmt *replace_returns(struct stmt *body, struct symbol *result)
{
    struct leaving leaving = {result, symbol_create(SYMBOL_LABEL, "returned", NULL, body->last),
                              !holds_statement(body, STMT_LABEL), false};
    settle_last(body, &leaving);
    visit_stmt(body, &(struct visitor){.stmt = jump_to_end, .context = &leaving});
    if (!leaving.has_jumped)
        return NULL;
    struct stmt *end = new_stmt(STMT_LABEL, body->last);
    end->symbol = leaving.label;
    end->body = new_stmt(STMT_EMPTY, body->last);
    return end;
}

void nest_after_returns(struct stmt *kernel_body)
{
    settle_last(kernel_body, &(struct leaving){.may_nest = true});
}
