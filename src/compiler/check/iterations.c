#include "check/check.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "support/text.h"

#include <string.h>

static const char step_function[] = "ferry_checker_step", share_function[] = "ferry_checker_share";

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

struct loop_search {
    const struct token *token;
    bool has_threads;
};

/* The source's levels count, since a CPU may run in one thread what a GPU gives to many. */
static bool find_threads(struct stmt *stmt, void *context)
{
    struct loop_search *search = context;
    if (is_construct(stmt, CONSTRUCT_LOOP) && stmt->first == search->token)
        search->has_threads = stmt->construct->forks && (stmt->construct->levels & LEVEL_THREAD);
    return true;
}

static bool is_on_stack(const struct kernel *kernel, struct symbol *variable)
{
    const struct capture *capture = find_capture(kernel->captures, variable);
    return type_is_scalar(variable->type) && !variable->has_static_storage && !facts_of(variable)->is_generated &&
           (capture ? capture->kind != CAPTURE_REFERENCE : usage_find(usage_of(kernel->body), variable).is_declared);
}

/* Taking a variable's address also makes the host compiler show its accesses. */
static void announce_shared_scalars(struct stmt *block, struct stmt *loop, const struct kernel *kernel)
{
    struct loop_search search = {.token = loop->first};
    visit_stmt(kernel->body, &(struct visitor){.stmt = find_threads, .context = &search});
    if (!search.has_threads)
        return;
    LIST_EACH(used, usage_of(loop)) {
        struct symbol *variable = used->symbol;
        if (!used->is_written || used->is_declared || find_private(loop->construct->privates, variable) ||
            !is_on_stack(kernel, variable))
            continue;
        struct expr *name =
            build_intrinsic(text_quoted(variable->name), type_pointer(type_basic(TYPE_CHAR)), loop->first);
        expr_list arguments =
            EXPRS(name, build_address(use(variable)), build_long(type_size(variable->type), loop->first));
        append(block, new_expression(build_intrinsic_call(share_function, type_basic(TYPE_VOID), arguments)));
    }
}

/* `kernel` is null in a routine. */
static void mark(struct stmt *stmt, void *kernel)
{
    if (orders_itself(stmt)) {
        enclose(stmt, FERRY_STEP_EXCLUSIVE, FERRY_STEP_EXCLUSIVE_END);
        return;
    }
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    if (kernel && is_construct(stmt, CONSTRUCT_LOOP))
        announce_shared_scalars(block, stmt, kernel);
    each_substatement(stmt, mark, kernel);
    if (!is_construct(stmt, CONSTRUCT_LOOP) || stmt->construct->is_lockstep)
        return;
    struct stmt *body = new_stmt(STMT_BLOCK, stmt->body->first);
    append(body, announcement(FERRY_STEP_ITERATION, stmt->first));
    append(body, stmt->body);
    stmt->body = body;
    append(block, moved(stmt));
    *stmt = *block;
    enclose(stmt, FERRY_STEP_LOOP, FERRY_STEP_LOOP_END);
}

void mark_iterations(struct stmt *body)
{
    mark(body, NULL);
}

void mark_kernel_iterations(struct stmt *body, const struct kernel *kernel)
{
    mark(body, (void *)kernel);
}

static bool erase_mark(struct stmt *stmt, void *context)
{
    (void)context;
    const struct symbol *callee = stmt->kind == STMT_EXPRESSION ? called_function(stmt->expr) : NULL;
    if (callee && (!strcmp(callee->name, step_function) || !strcmp(callee->name, share_function)))
        *stmt = *new_stmt(STMT_EMPTY, stmt->first);
    return true;
}

struct stmt *without_iteration_marks(const struct stmt *body)
{
    struct stmt *copy = clone_stmt(body);
    visit_stmt(copy, &(struct visitor){.stmt = erase_mark});
    return copy;
}
