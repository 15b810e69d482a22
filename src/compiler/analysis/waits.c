/* waits.c: spin-loop detection. A loop may wait if its end depends on a poll: a read of volatile memory, an atomic, or
 * any load if the loop holds a fence. That is found by a backward slice from the loop's exits, without regard to the
 * order of statements.
 *
 *     while (compare_and_swap(lock, 0, 1)) ;                                    waits
 *     do seen = old; while ((old = compare_and_swap(p, seen, f(seen))) != seen);    is lock-free
 *
 * A lock-free loop gets on whatever the other threads do, so it is no wait. */
#include "analysis/waits.h"

#include "c/typing.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "ir/usage.h"

struct slice {
    const struct threads *threads;
    struct stmt *cycle;
    usage changed;         /* in the cycle */
    symbol_list variables; /* on which its end depends */
    symbol_list *callees;  /* that were searched */
    bool has_fence, has_block_barrier, may_release_lock;
    bool polls;
    bool polls_unseen; /* in a callee or under a lock, where the slice does not follow the value */
};

/* ---- Polls ---- */

bool is_common_memory(struct expr *place)
{
    if ((place->kind != EXPR_NAME && !is_memory_place(place)) || place->type->kind == TYPE_ARRAY ||
        place->type->kind == TYPE_FUNCTION)
        return false;
    const struct symbol *root = root_variable(place);
    for (; place->kind != EXPR_NAME && place->operands.count; place = place->operands.items[0])
        if (place->operands.items[0]->type->kind == TYPE_POINTER && !is_decay(place->operands.items[0]))
            return true;
    return root && (root->spaces || root->has_static_storage);
}

static enum synchronisation synchronisation_of(const struct slice *slice, const struct expr *expr)
{
    const struct symbol *callee = called_function(expr);
    if (intrinsic_of(expr) == INTRINSIC_FENCE)
        return SYNC_FENCE;
    return callee && slice->threads->classify ? slice->threads->classify(callee) : SYNC_NONE;
}

/* An addition changes the value, as when threads draw tickets, so it is no poll unless it adds nothing. */
static bool draws_ticket(struct expr *amount)
{
    long constant;
    return !constant_integer_leniently(without_conversions(amount), &constant) || constant != 0;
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

static bool is_polling_atomic(const struct slice *slice, struct stmt *stmt)
{
    if (!is_construct(stmt, CONSTRUCT_ATOMIC))
        return false;
    const struct construct *atomic = stmt->construct;
    bool captures = false;
    LIST_EACH(used, usage_of(stmt->body))
        captures |= (used->is_written || used->is_followed) && used->symbol != atomic->symbol;
    if (atomic->operands.count)
        return captures && !draws_ticket(atomic->operands.items[0]);
    return atomic->only_reads || (captures && !is_retried_update(stmt, slice->cycle));
}

/* A compare-and-swap is lock-free if it probes a table, or retries with the value that it has seen. */
static bool is_polling_call(const struct slice *slice, struct expr *call, enum synchronisation kind)
{
    struct expr **operands = call->operands.items;
    if (kind < SYNC_ADD || kind == SYNC_INCREMENT || call->operands.count < 3)
        return false;
    if (kind == SYNC_COMPARE_SWAP)
        return slice->may_release_lock ||
               (is_steady(operands[2], slice->changed) && is_steady(operands[1], slice->changed));
    long amount;
    bool may_undo = constant_integer_leniently(without_conversions(operands[2]), &amount) && amount < 0;
    return kind != SYNC_ADD || may_undo || !draws_ticket(operands[2]);
}

static bool is_poll(const struct slice *slice, struct expr *expr)
{
    if (expr->kind == EXPR_CALL)
        return is_polling_call(slice, expr, synchronisation_of(slice, expr));
    const struct symbol *root = is_memory_place(expr) || expr->kind == EXPR_NAME ? root_variable(expr) : NULL;
    if (root && (root->spaces & FOR_BLOCK) && slice->has_block_barrier)
        return false;
    return (slice->has_fence || (expr->type->qualifiers & QUALIFIER_VOLATILE)) &&
           (is_common_memory(expr) || (root && !slice->threads->have_own_locals));
}

/* ---- Whether there are any ---- */

static bool find_synchronisation(struct expr *expr, void *context)
{
    struct slice *slice = context;
    enum synchronisation kind = synchronisation_of(slice, expr);
    slice->has_fence |= kind == SYNC_FENCE;
    slice->has_block_barrier |= kind == SYNC_BLOCK_BARRIER;
    slice->may_release_lock |= kind == SYNC_FENCE || kind == SYNC_EXCHANGE;
    return true;
}

static bool find_poll_in_stmt(struct stmt *stmt, void *context)
{
    struct slice *slice = context;
    slice->polls |= is_polling_atomic(slice, stmt);
    slice->polls_unseen |= is_construct(stmt, CONSTRUCT_CRITICAL);
    return true;
}

static struct slice survey(const struct threads *threads, struct stmt *cycle, symbol_list *callees);

/* The body of a callee that is not yet among `seen`, and is then. */
static struct stmt *new_callee(const struct expr *call, symbol_list *seen)
{
    struct symbol *callee = called_function(call);
    const struct routine *routine = callee ? facts_of(callee)->code : NULL;
    if (!routine || !routine->body || symbols_include(*seen, callee))
        return NULL;
    LIST_PUSH(*seen, callee);
    return routine->body;
}

static bool find_poll_in_expr(struct expr *expr, void *context)
{
    struct slice *slice = context;
    struct stmt *callee = new_callee(expr, slice->callees);
    if (callee) {
        struct slice inner = survey(slice->threads, callee, slice->callees);
        slice->polls_unseen |= inner.polls || inner.polls_unseen || inner.has_fence;
    }
    slice->polls |= is_poll(slice, expr);
    return true;
}

static struct slice survey(const struct threads *threads, struct stmt *cycle, symbol_list *callees)
{
    struct slice slice = {.threads = threads, .cycle = cycle, .changed = usage_of(cycle), .callees = callees};
    visit_stmt(cycle, &(struct visitor){.expr = find_synchronisation, .context = &slice});
    slice.may_release_lock = true; /* until the whole body is seen */
    visit_stmt(cycle, &(struct visitor){find_poll_in_stmt, find_poll_in_expr, &slice});
    return slice;
}

/* ---- The slice ---- */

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

static bool may_set_slice(const struct slice *slice, struct expr *place)
{
    bool has_alias = false;
    LIST_EACH(variable, slice->variables)
        has_alias |= usage_find(slice->changed, *variable).escapes;
    return symbols_include(slice->variables, root_variable(place)) || (has_alias && is_common_memory(place));
}

static bool follow_store(struct expr *expr, void *context)
{
    if (is_store(expr) && may_set_slice(context, expr->operands.items[0]))
        depend_on(context, expr);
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
    else if (is_polling_atomic(slice, stmt))
        slice->polls |= symbols_include(slice->variables, stmt->construct->symbol) || decides_end(slice, stmt);
    return true;
}

bool may_wait(const struct threads *threads, struct stmt *cycle)
{
    struct slice slice = survey(threads, cycle, &(symbol_list){0}), whole = {.threads = threads};
    if (slice.polls_unseen || !slice.polls)
        return slice.polls_unseen;
    visit_stmt(threads->body, &(struct visitor){.expr = find_synchronisation, .context = &whole});
    slice.may_release_lock = whole.may_release_lock;
    slice.polls = false;
    depend_on(&slice, is_plain_loop(cycle) ? cycle->expr : NULL);
    for (int known = -1; known < slice.variables.count;) {
        known = slice.variables.count;
        visit_stmt(cycle, &(struct visitor){follow_statement, follow_store, &slice});
    }
    return slice.polls;
}

/* ---- Code from directives ---- */

/* A loop with a barrier lets the others run. */
bool is_busy_wait(struct stmt *stmt)
{
    return is_plain_loop(stmt) && !is_counted_loop(stmt, NULL) &&
           !holds_construct(stmt, 1U << CONSTRUCT_BARRIER | 1U << CONSTRUCT_FORK | 1U << CONSTRUCT_LOOP) &&
           may_wait(&(struct threads){.body = stmt}, stmt);
}

struct search {
    struct visitor visitor;
    symbol_list visited; /* functions and labels */
    struct stmt *scope;
    const struct token *found;
};

static bool search_callee(struct expr *expr, void *context)
{
    struct search *search = context;
    struct stmt *outer = search->scope, *callee = new_callee(expr, &search->visited);
    visit_stmt(search->scope = callee, &search->visitor);
    search->scope = outer;
    return !search->found;
}

static bool find_wait(struct stmt *stmt, void *context)
{
    struct search *search = context;
    bool jumps_back = stmt->kind == STMT_GOTO && symbols_include(search->visited, stmt->symbol);
    if (stmt->kind == STMT_LABEL)
        LIST_PUSH(search->visited, stmt->symbol);
    if (is_busy_wait(stmt) || (jumps_back && may_wait(&(struct threads){.body = search->scope}, search->scope)))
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
