#include "schedule/waits.h"

#include "ir/loop.h"
#include "ir/tree.h"
#include "ir/usage.h"

struct search {
    struct visitor visitor;
    symbol_list visited; /* functions and labels */
    struct stmt *scope;
    const struct token *found;
};

static bool search_callee(struct expr *expr, void *context)
{
    struct search *search = context;
    struct symbol *callee = called_function(expr);
    const struct routine *routine = callee ? facts_of(callee)->code : NULL;
    if (routine && routine->body && !symbols_include(search->visited, callee)) {
        struct stmt *outer = search->scope;
        LIST_PUSH(search->visited, callee);
        visit_stmt(search->scope = routine->body, &search->visitor);
        search->scope = outer;
    }
    return !search->found;
}

/* A compare-and-swap that is retried with a new expectation succeeds as soon as nobody interferes. */
static bool is_retried_update(struct stmt *atomic, struct stmt *loop)
{
    usage in_loop = usage_of(loop), in_atomic = usage_of(atomic->body);
    if (!usage_find(in_atomic, atomic->construct->symbol).is_written)
        return false;
    LIST_EACH(used, in_atomic) {
        struct symbol *variable = used->symbol;
        bool is_read = count_mentions(atomic->body, variable) > count_stores(atomic->body, variable, true);
        if (variable != atomic->construct->symbol && is_read && usage_find(in_loop, variable).is_written)
            return true;
    }
    return false;
}

/* An addition changes the value, as when threads draw tickets, so it is no poll unless it may add nothing. */
static bool is_poll(struct stmt *atomic, struct stmt *loop)
{
    const struct construct *construct = atomic->construct;
    long amount;
    bool captures = false;
    LIST_EACH(used, usage_of(atomic->body))
        captures |= used->is_written && used->symbol != construct->symbol;
    if (construct->operands.count)
        return captures && constant_integer(construct->operands.items[0], &amount) && !amount;
    return construct->only_reads || (captures && !is_retried_update(atomic, loop));
}

static bool find_poll_in_stmt(struct stmt *stmt, void *context)
{
    struct search *search = context;
    if (is_construct(stmt, CONSTRUCT_CRITICAL) ||
        (is_construct(stmt, CONSTRUCT_ATOMIC) && is_poll(stmt, search->scope)))
        search->found = stmt->first;
    return !search->found;
}

static bool find_poll_in_expr(struct expr *expr, void *context)
{
    struct search *search = context;
    if (intrinsic_of(expr) == INTRINSIC_FENCE || (expr->type->qualifiers & QUALIFIER_VOLATILE))
        search->found = expr->first;
    return search_callee(expr, search);
}

static bool polls(struct stmt *loop)
{
    struct search search = {.scope = loop};
    search.visitor = (struct visitor){find_poll_in_stmt, find_poll_in_expr, &search};
    visit_stmt(loop, &search.visitor);
    return search.found;
}

/* A loop with a barrier lets the others run. */
bool is_busy_wait(struct stmt *stmt)
{
    return is_plain_loop(stmt) && !is_counted_loop(stmt, NULL) &&
           !holds_construct(stmt, 1U << CONSTRUCT_BARRIER | 1U << CONSTRUCT_FORK | 1U << CONSTRUCT_LOOP) && polls(stmt);
}

static bool find_wait(struct stmt *stmt, void *context)
{
    struct search *search = context;
    bool jumps_back = stmt->kind == STMT_GOTO && symbols_include(search->visited, stmt->symbol);
    if (stmt->kind == STMT_LABEL)
        LIST_PUSH(search->visited, stmt->symbol);
    if (is_busy_wait(stmt) || (jumps_back && polls(search->scope)))
        search->found = stmt->first;
    return !search->found;
}

const struct token *find_busy_wait(struct stmt *stmt)
{
    struct search search = {.scope = stmt};
    search.visitor = (struct visitor){find_wait, search_callee, &search};
    visit_stmt(stmt, &search.visitor);
    return search.found;
}
