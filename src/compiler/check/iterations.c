#include "check/check.h"
#include "ir/tree.h"

#include <string.h>

static const char step_function[] = "ferry_checker_step";

static struct stmt *announcement(int step, const struct token *at)
{
    return new_expression(build_intrinsic_call(step_function, type_basic(TYPE_VOID), EXPRS(build_long(step, at))));
}

static void enclose(struct stmt *stmt, int before, int after)
{
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    append(block, announcement(before, stmt->first));
    append(block, moved(stmt));
    append(block, announcement(after, stmt->first));
    *stmt = *block;
}

static bool orders_itself(const struct stmt *stmt)
{
    return is_construct(stmt, CONSTRUCT_CRITICAL) || is_construct(stmt, CONSTRUCT_ATOMIC) ||
           is_construct(stmt, CONSTRUCT_TASK) || (is_construct(stmt, CONSTRUCT_LOOP) && stmt->construct->is_ordered);
}

static void mark(struct stmt *stmt, void *context)
{
    if (orders_itself(stmt)) {
        enclose(stmt, FERRY_STEP_EXCLUSIVE, FERRY_STEP_EXCLUSIVE_END);
        return;
    }
    each_substatement(stmt, mark, context);
    if (!is_construct(stmt, CONSTRUCT_LOOP) || stmt->construct->is_lockstep)
        return;
    struct stmt *body = new_stmt(STMT_BLOCK, stmt->body->first);
    append(body, announcement(FERRY_STEP_ITERATION, stmt->first));
    append(body, stmt->body);
    stmt->body = body;
    enclose(stmt, FERRY_STEP_LOOP, FERRY_STEP_LOOP_END);
}

void mark_iterations(struct stmt *body)
{
    mark(body, NULL);
}

static bool erase_mark(struct stmt *stmt, void *context)
{
    (void)context;
    const struct symbol *callee = stmt->kind == STMT_EXPRESSION ? called_function(stmt->expr) : NULL;
    if (callee && !strcmp(callee->name, step_function))
        *stmt = *new_stmt(STMT_EMPTY, stmt->first);
    return true;
}

struct stmt *without_iteration_marks(const struct stmt *body)
{
    struct stmt *copy = clone_stmt(body);
    visit_stmt(copy, &(struct visitor){.stmt = erase_mark});
    return copy;
}
