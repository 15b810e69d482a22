/* waits.c: finds the loops in which a thread may wait for another, and lets it give way between their turns.
 *
 *     while (atomicCAS(lock, 0, 1)) ;
 * becomes
 *     bool is_repeat = 0;
 *     while (atomicCAS(lock, 0, 1)) { if (is_repeat) yield; is_repeat = 1; }
 *
 * A loop may wait if its end depends on a poll: a read of volatile memory, an atomic, or any load if the loop holds a
 * fence. Lock-free loops, which get on whatever the others do, are left alone, since a yield makes the whole kernel
 * slower: see resumable.c. */
#include "analysis/variance.h"
#include "c/typing.h"
#include "dialects/cuda/kernel.h"
#include "ir/usage.h"

#include <string.h>

struct walk {
    struct stmt *body;
    bool may_release_lock;
    symbol_list labels; /* passed so far */
};

/* A backward slice from the loop's exits, without regard to the order of statements. */
struct slice {
    const struct walk *walk;
    usage changed;         /* in the loop */
    symbol_list variables; /* on which its end depends */
    bool has_fence, has_block_barrier;
    bool polls;
};

static bool calls(const struct expr *expr, const char *prefix)
{
    const struct symbol *callee = called_function(expr);
    return callee && !strncmp(callee->name, prefix, strlen(prefix));
}

static bool find_synchronisation(struct expr *expr, void *context)
{
    struct slice *slice = context;
    slice->has_fence |= calls(expr, "__threadfence");
    slice->has_block_barrier |= calls(expr, "__syncthreads");
    return true;
}

/* Whether the loop is bound to get on: it draws tickets, probes a table, or retries with the value that it has seen. */
static bool is_lock_free(const struct slice *slice, struct expr *atomic)
{
    long amount = 1;
    struct expr **operands = atomic->operands.items;
    if (calls(atomic, "atomicAdd"))
        return !constant_integer_leniently(without_conversions(operands[2]), &amount) || amount > 0;
    if (!calls(atomic, "atomicCAS"))
        return calls(atomic, "atomicInc");
    return !slice->walk->may_release_lock &&
           (!is_steady(operands[2], slice->changed) || !is_steady(operands[1], slice->changed));
}

static bool is_poll(const struct slice *slice, struct expr *expr)
{
    if (calls(expr, "atomic"))
        return expr->operands.count > 2 && !is_lock_free(slice, expr);
    const struct symbol *root = is_memory_place(expr) || expr->kind == EXPR_NAME ? root_variable(expr) : NULL;
    if (root && (root->spaces & FOR_BLOCK) && slice->has_block_barrier)
        return false;
    return is_common_memory(expr) && (slice->has_fence || (expr->type->qualifiers & QUALIFIER_VOLATILE));
}

static bool add_to_slice(struct expr *expr, void *context)
{
    struct slice *slice = context;
    if (expr->kind == EXPR_NAME)
        symbols_add(&slice->variables, expr->symbol);
    slice->polls |= is_poll(slice, expr);
    return true;
}

static void depend_on(struct slice *slice, struct expr *expr)
{
    visit_expr(expr, &(struct visitor){.expr = add_to_slice, .context = slice});
}

static bool follow_store(struct expr *expr, void *context)
{
    struct slice *slice = context;
    if (is_store(expr) && !is_common_memory(expr->operands.items[0]) &&
        symbols_include(slice->variables, root_variable(expr->operands.items[0])))
        depend_on(slice, expr);
    return true;
}

static bool decides_end(const struct slice *slice, struct stmt *stmt)
{
    usage uses = usage_of(stmt);
    LIST_EACH(variable, slice->variables)
        if (may_change(uses, *variable))
            return true;
    return holds_statement(stmt, STMT_BREAK) || holds_statement(stmt, STMT_CONTINUE) ||
           holds_statement(stmt, STMT_GOTO) || holds_statement(stmt, STMT_RETURN);
}

static bool follow_statement(struct stmt *stmt, void *context)
{
    struct slice *slice = context;
    if (stmt->kind == STMT_DECLARATION && symbols_include(slice->variables, stmt->symbol))
        visit_initializer(stmt->initializer, &(struct visitor){.expr = add_to_slice, .context = slice});
    else if (stmt->body && stmt->expr && decides_end(slice, stmt))
        depend_on(slice, stmt->expr);
    return true;
}

static bool find_poll(struct expr *expr, void *context)
{
    struct slice *slice = context;
    slice->polls |= is_poll(slice, expr);
    return true;
}

static bool polls_to_end(const struct walk *walk, struct stmt *loop, struct expr *test)
{
    struct slice slice = {.walk = walk, .changed = usage_of(loop)};
    visit_stmt(loop, &(struct visitor){.expr = find_synchronisation, .context = &slice});
    visit_stmt(loop, &(struct visitor){.expr = find_poll, .context = &slice});
    if (!slice.polls)
        return false;
    slice.polls = false;
    depend_on(&slice, test);
    for (int known = -1; known < slice.variables.count;) {
        known = slice.variables.count;
        visit_stmt(loop, &(struct visitor){follow_statement, follow_store, &slice});
    }
    return slice.polls;
}

static void yield_between_turns(struct stmt *loop)
{
    const struct token *at = loop->first;
    struct stmt *scope = new_stmt(STMT_BLOCK, at), *turn = new_stmt(STMT_BLOCK, at);
    struct symbol *is_repeat = append_variable(scope, "is_repeat", build_integer(0, INT_TYPE, at));
    append(turn, new_if(use(is_repeat), new_barrier(BARRIER_YIELD, at), NULL));
    append(turn, new_expression(build_assign(use(is_repeat), build_integer(1, INT_TYPE, at))));
    append(turn, loop->body);
    loop->body = turn;
    append(scope, moved(loop));
    *loop = *scope;
}

static bool mark_wait(struct stmt *stmt, void *context)
{
    struct walk *walk = context;
    if (stmt->kind == STMT_LABEL)
        LIST_PUSH(walk->labels, stmt->symbol);
    if (stmt->kind == STMT_GOTO && symbols_include(walk->labels, stmt->symbol) &&
        polls_to_end(walk, walk->body, NULL)) {
        struct stmt *jump = moved(stmt);
        *stmt = *new_stmt(STMT_BLOCK, jump->first);
        append(stmt, new_barrier(BARRIER_YIELD, jump->first));
        append(stmt, jump);
        return false;
    }
    if (!is_plain_loop(stmt) || !polls_to_end(walk, stmt, stmt->expr))
        return true;
    visit_stmt(stmt->body, &(struct visitor){.stmt = mark_wait, .context = walk});
    yield_between_turns(stmt);
    return false;
}

static bool find_release(struct expr *expr, void *found)
{
    *(bool *)found |= calls(expr, "__threadfence") || calls(expr, "atomicExch");
    return true;
}

void mark_waits(struct module *module)
{
    LIST_EACH(code, emulated_codes(module)) {
        struct walk walk = {.body = (*code)->body};
        visit_stmt(walk.body, &(struct visitor){.expr = find_release, .context = &walk.may_release_lock});
        visit_stmt(walk.body, &(struct visitor){.stmt = mark_wait, .context = &walk});
    }
}
