#include "analysis/effects.h"
#include "analysis/variance.h"
#include "check/check.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "ir/usage.h"

#include <string.h>
#include <uthash.h>

static const char step_function[] = "ferry_checker_step", share_function[] = "ferry_checker_share";

static struct stmt *announcement(long step, const struct token *at)
{
    return new_expression(build_external_call(step_function, type_basic(TYPE_VOID), EXPRS(build_long(step, at))));
}

static void enclose(struct stmt *stmt, long before, long after)
{
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    append(block, announcement(before, stmt->first));
    append(block, moved(stmt));
    append(block, announcement(after, stmt->first));
    *stmt = *block;
}

static struct stmt *shared_memory(const char *name, struct expr *address, struct expr *bytes)
{
    struct expr *text = build_text(name, address->first);
    return new_expression(build_external_call(share_function, type_basic(TYPE_VOID), EXPRS(text, address, bytes)));
}

/* Taking a variable's address also makes the host compiler show its accesses. */
static struct stmt *shared_variable(struct symbol *variable)
{
    return shared_memory(variable->name, build_address(use(variable)),
                         build_long(type_size(variable->type), variable->token));
}

/* `block` says what the iterations share. */
static void announce_loop(struct stmt *loop, struct stmt *block)
{
    struct stmt *body = new_stmt(STMT_BLOCK, loop->body->first);
    append(body, announcement(FERRY_STEP_ITERATION, loop->first));
    append(body, loop->body);
    loop->body = body;
    append(block, moved(loop));
    *loop = *block;
    enclose(loop, FERRY_STEP_LOOP, FERRY_STEP_LOOP_END);
}

static bool orders_itself(const struct stmt *stmt)
{
    return is_construct(stmt, CONSTRUCT_TASK) || (is_construct(stmt, CONSTRUCT_LOOP) && stmt->construct->is_ordered);
}

struct marker {
    const struct kernel *kernel;       /* null in a routine */
    const struct variance *identities; /* what depends on the number of the thread or the gang */
    struct stmt *fork;                 /* the innermost one around, or null */
};

struct source_search {
    const struct stmt *scheduled;
    const struct construct *found;
};

static bool find_source(struct stmt *stmt, void *context)
{
    struct source_search *search = context;
    if (is_construct(stmt, CONSTRUCT_LOOP) && stmt->first == search->scheduled->first)
        search->found = stmt->construct;
    return true;
}

/* The source's levels count, since a CPU may run in one thread what a GPU gives to many. */
static const struct construct *source_of(const struct stmt *loop, const struct marker *marker)
{
    struct source_search search = {loop, loop->construct};
    if (marker->kernel)
        visit_stmt(marker->kernel->body, &(struct visitor){.stmt = find_source, .context = &search});
    return search.found;
}

/* What scheduling has added, such as a gang's share of a reduction, is not in the kernel's own body. */
static bool is_on_stack(const struct kernel *kernel, struct symbol *variable)
{
    const struct capture *capture = find_capture(kernel->captures, variable);
    if (variable->has_static_storage || !stmt_mentions(kernel->body, variable) ||
        type_is_variably_modified(variable->type))
        return false;
    return !capture || (capture->kind != CAPTURE_REFERENCE && type_is_scalar(variable->type));
}

struct private_search {
    const struct symbol *variable;
    bool found;
};

static bool find_private_copy(struct stmt *stmt, void *context)
{
    struct private_search *search = context;
    search->found |= stmt->kind == STMT_CONSTRUCT && find_private(stmt->construct->privates, search->variable);
    return true;
}

/* `fork` is the construct that starts the threads. */
static bool is_threads_own(struct stmt *fork, const struct symbol *variable)
{
    struct private_search search = {variable, usage_find(usage_of(fork), variable).is_declared};
    visit_stmt(fork, &(struct visitor){.stmt = find_private_copy, .context = &search});
    return search.found;
}

static void announce_shared_locals(struct stmt *block, struct stmt *loop, const struct marker *marker)
{
    const struct construct *source = source_of(loop, marker);
    struct stmt *fork = source->forks ? loop : marker->fork;
    if (!marker->kernel || !fork || !(source->levels & LEVEL_THREAD))
        return;
    LIST_EACH(used, usage_of(loop)) {
        struct symbol *variable = used->symbol;
        if (!used->is_written || !is_on_stack(marker->kernel, variable) || is_threads_own(fork, variable))
            continue;
        append(block, shared_variable(variable));
    }
}

static bool may_have_one_thread(const struct stmt *stmt, const struct marker *marker)
{
    if (stmt->kind != STMT_CONSTRUCT || !stmt->construct->value || has_side_effects(stmt->construct->value))
        return false;
    return is_construct(stmt, CONSTRUCT_FORK) ||
           (is_construct(stmt, CONSTRUCT_LOOP) && !(source_of(stmt, marker)->levels & LEVEL_GANG));
}

/* `if` and `num_threads` may ask for one thread, which conflicts with nobody. Returns where the construct now is. */
static struct stmt *exempt_lone_thread(struct stmt *stmt)
{
    const struct token *at = stmt->first;
    struct stmt *block = new_stmt(STMT_BLOCK, at), *construct = moved(stmt);
    struct symbol *is_alone = append_variable(
        block, "is_alone", build_binary(OP_EQUAL, clone_expr(stmt->construct->value), build_long(1, at)));
    append(block, new_if(use(is_alone), announcement(FERRY_STEP_EXCLUSIVE, at), NULL));
    append(block, construct);
    append(block, new_if(use(is_alone), announcement(FERRY_STEP_EXCLUSIVE_END, at), NULL));
    *stmt = *block;
    return construct;
}

static bool is_identity(struct expr *expr, void *context)
{
    (void)context;
    return expr->kind == EXPR_CALL && (effects_of_call(expr).kinds & EFFECT_OBSERVES_THREADS);
}

struct identity_search {
    const struct variance *identities;
    bool found;
};

static bool find_identity(struct expr *expr, void *context)
{
    struct identity_search *search = context;
    search->found |= varies_with(search->identities, expr);
    return false;
}

static bool tells_identity(struct stmt *stmt, const struct marker *marker)
{
    struct identity_search search = {marker->identities, false};
    visit_stmt(stmt, &(struct visitor){.expr = find_identity, .context = &search});
    return search.found;
}

/* Iterations that know their thread or gang may use data of its own, and then follow each other there. */
static bool has_rival_iterations(struct stmt *stmt, const struct marker *marker)
{
    return is_construct(stmt, CONSTRUCT_LOOP) && !stmt->construct->is_lockstep && !tells_identity(stmt->body, marker) &&
           !source_of(stmt, marker)->has_known_schedule;
}

struct origin_search {
    const struct stmt *scheduled;
    bool found;
};

static bool find_origin(struct stmt *stmt, void *context)
{
    struct origin_search *search = context;
    search->found |= is_construct(stmt, search->scheduled->construct->kind) && stmt->first == search->scheduled->first;
    return !search->found;
}

/* Scheduling adds atomics and locks of its own, as to combine a reduction. */
static bool is_users(const struct stmt *stmt, const struct marker *marker)
{
    struct origin_search search = {stmt, !marker->kernel};
    visit_stmt(marker->kernel ? marker->kernel->body : NULL,
               &(struct visitor){.stmt = find_origin, .context = &search});
    return search.found;
}

/* A `critical` excludes only the threads of its own team. */
static long locking_step(const struct stmt *stmt, const struct marker *marker)
{
    if (is_construct(stmt, CONSTRUCT_ATOMIC))
        return FERRY_STEP_ATOMIC;
    const char *name = stmt->construct->text ? stmt->construct->text : "";
    unsigned number;
    HASH_FNV(name, strlen(name), number);
    bool has_teams = marker->kernel && marker->kernel->region && marker->kernel->region->has_teams;
    return (has_teams ? FERRY_STEP_TEAM_LOCK : FERRY_STEP_LOCK) + (long)number * FERRY_STEPS;
}

static void mark(struct stmt *stmt, void *context)
{
    struct marker marker = *(struct marker *)context;
    bool locks = is_construct(stmt, CONSTRUCT_CRITICAL) || is_construct(stmt, CONSTRUCT_ATOMIC);
    if (locks && is_users(stmt, &marker)) {
        enclose(stmt, locking_step(stmt, &marker), FERRY_STEP_UNLOCK);
        return;
    }
    if (locks || orders_itself(stmt)) {
        enclose(stmt, FERRY_STEP_EXCLUSIVE, FERRY_STEP_EXCLUSIVE_END);
        return;
    }
    if (may_have_one_thread(stmt, &marker))
        stmt = exempt_lone_thread(stmt);
    if (is_construct(stmt, CONSTRUCT_FORK))
        marker.fork = stmt;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    bool is_searched = has_rival_iterations(stmt, &marker);
    if (is_searched)
        announce_shared_locals(block, stmt, &marker);
    each_substatement(stmt, mark, &marker);
    if (is_searched)
        announce_loop(stmt, block);
}

void mark_iterations(struct stmt *body)
{
    mark_kernel_iterations(body, NULL);
}

void mark_kernel_iterations(struct stmt *body, const struct kernel *kernel)
{
    mark(body, &(struct marker){.kernel = kernel, .identities = taint_of(body, is_identity, NULL)});
}

void mark_plain_loop(struct stmt *loop)
{
    announce_loop(loop, new_stmt(STMT_BLOCK, loop->first));
}

/* The shared memory that a launch asks for is the rest of the gang's scratch. */
void mark_block_threads(struct stmt *loop, symbol_list shared)
{
    const struct token *at = loop->first;
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    LIST_EACH(variable, shared)
        append(block, shared_variable(*variable));
    append(block, shared_memory("extern __shared__", build_intrinsic(INTRINSIC_GANG_SCRATCH, at),
                                build_intrinsic(INTRINSIC_GANG_SCRATCH_BYTES, at)));
    announce_loop(loop, block);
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
