/* inline.c: a call is inlined where it is a statement, or the whole value of an assignment, initializer or return. A
 * call anywhere else runs on one thread. Variables are not renamed: without recursion, two inlined copies are never
 * live at once. */
#include "analysis/analysis.h"
#include "ir/returns.h"
#include "ir/tree.h"

#define PARALLEL (1U << CONSTRUCT_LOOP | 1U << CONSTRUCT_FORK | 1U << CONSTRUCT_BARRIER | 1U << CONSTRUCT_SINGLE)

struct inliner {
    symbol_list active;
    symbol_list sequential; /* found to hold nothing parallel, callees included */
};

static bool inline_in(struct stmt *stmt, void *context);

/* The callee's body with its own calls inlined, or null if the call should stay. */
static struct stmt *parallel_body(struct inliner *inliner, const struct expr *call)
{
    struct symbol *callee = called_function(call);
    const struct routine *routine = callee ? facts_of(callee)->code : NULL;
    if (!routine || !routine->body || symbols_include(inliner->active, callee) ||
        symbols_include(inliner->sequential, callee) || callee->function->parameters.count != call->operands.count - 1)
        return NULL;
    if (!routine->asks_who && !facts_of(callee)->routine && !holds_construct(routine->body, PARALLEL))
        return NULL;
    struct stmt *body = clone_stmt(routine->body);
    LIST_PUSH(inliner->active, callee);
    visit_stmt(body, &(struct visitor){.stmt = inline_in, .context = inliner});
    inliner->active.count--;
    if (holds_construct(body, PARALLEL))
        return body;
    LIST_PUSH(inliner->sequential, callee);
    return NULL;
}

static struct expr *whole_call(struct stmt *stmt)
{
    struct expr *value = stmt->kind == STMT_DECLARATION ? (stmt->initializer ? stmt->initializer->value : NULL)
                         : stmt->kind == STMT_EXPRESSION || stmt->kind == STMT_RETURN ? stmt->expr
                                                                                      : NULL;
    if (value && (value->kind == EXPR_ASSIGN || value->kind == EXPR_UPDATE))
        value = value->operands.items[1];
    while (value && value->kind == EXPR_CAST)
        value = value->operands.items[0];
    return value && value->kind == EXPR_CALL ? value : NULL;
}

/* Appends the callee's work to `block`, and leaves its result in place of the call. */
static void expand_call(struct stmt *block, struct expr *call, struct stmt *body)
{
    const struct token *at = call->first;
    struct symbol *result = call->type->kind == TYPE_VOID ? NULL : new_variable("result", call->type, at);
    append(block, result ? new_declaration(result, NULL) : NULL);
    struct stmt *scope = new_stmt(STMT_BLOCK, at);
    for (int i = 1; i < call->operands.count; i++)
        append(scope,
               new_declaration(called_function(call)->function->parameters.items[i - 1], call->operands.items[i]));
    renew_labels(body);
    append(scope, body);
    append(block, scope);
    append(block, replace_returns(body, result));
    *call = *(result ? use(result) : build_long(0, at));
}

static void append_inlined(struct inliner *inliner, struct stmt *block, struct stmt *stmt)
{
    struct expr *call = whole_call(stmt);
    struct stmt *body = call ? parallel_body(inliner, call) : NULL;
    if (body)
        expand_call(block, call, body);
    else
        visit_stmt(stmt, &(struct visitor){.stmt = inline_in, .context = inliner});
    if (!body || stmt->kind != STMT_EXPRESSION || stmt->expr != call)
        append(block, stmt);
}

static void brace_call(struct stmt *stmt)
{
    if (stmt && whole_call(stmt)) {
        struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
        append(block, moved(stmt));
        *stmt = *block;
    }
}

static bool inline_in(struct stmt *stmt, void *context)
{
    if (stmt->kind != STMT_BLOCK) {
        brace_call(stmt->body);
        brace_call(stmt->otherwise);
        return !is_construct(stmt, CONSTRUCT_ATOMIC);
    }
    stmt_list children = stmt->children;
    stmt->children = (stmt_list){0};
    LIST_EACH(child, children)
        append_inlined(context, stmt, *child);
    return false;
}

static bool stop_at_expr(struct expr *expr, void *context)
{
    (void)expr;
    (void)context;
    return false;
}

void inline_parallel_routines(struct module *module)
{
    LIST_EACH(action, module->regions) {
        struct stmt *body = (*action)->region->body;
        brace_call(body);
        visit_stmt(body, &(struct visitor){inline_in, stop_at_expr, &(struct inliner){.active = {0}}});
    }
}
