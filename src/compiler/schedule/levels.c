/* levels.c: the mapping of loops onto the levels of parallelism: which the gangs share, and which their threads.
 *
 *     loop free (i) { x = f(i); loop free (j) { a[j][i] = x; } }
 * becomes, on a GPU,
 *     loop gang thread (i) { x = f(i); for (j) a[j][i] = x; }
 *
 * On a GPU a gang is a block. A gang loop takes the block's threads too, unless an inner loop would use them better.
 * On a CPU a gang is a thread, and inner loops start threads only where the gangs cannot fill the cores.
 * The pass before this one, `order`, takes away the levels that have one member, or whose members nothing can see. */
#include "analysis/access.h"
#include "analysis/analysis.h"
#include "analysis/launch.h"
#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/schedule.h"

struct position {
    struct scheduler *scheduler;
    struct stmt *root;
    bool has_gangs;   /* no enclosing loop has taken them */
    bool has_threads; /* likewise */
    bool in_fork;
};

struct inner_loops {
    bool has_gang_loop, has_forking_loop;
};

static bool note_inner_loop(struct stmt *stmt, void *context)
{
    struct inner_loops *inner = context;
    if (is_construct(stmt, CONSTRUCT_LOOP)) {
        inner->has_gang_loop |= (stmt->construct->levels & LEVEL_GANG) != 0;
        inner->has_forking_loop |=
            stmt->construct->forks && (stmt->construct->is_free || (stmt->construct->levels & LEVEL_THREAD));
    }
    return true;
}

static bool note_gang_routine(struct expr *expr, void *context)
{
    if (called_function(expr) && facts_of(called_function(expr))->routine == ROUTINE_GANGS)
        ((struct inner_loops *)context)->has_gang_loop = true;
    return true;
}

static struct inner_loops inner_loops_of(struct stmt *stmt)
{
    struct inner_loops inner = {0};
    visit_stmt(stmt, &(struct visitor){note_inner_loop, note_gang_routine, &inner});
    return inner;
}

/* Iterations that one gang runs in turn may reuse its private variables; its threads could not. */
static bool reuses_gang_state(const struct position *at, struct stmt *loop)
{
    const struct kernel *kernel = at->scheduler->kernel;
    usage outside = usage_of(at->root);
    LIST_EACH(used, usage_of(loop->body)) {
        if (used->is_declared || find_private(loop->construct->privates, used->symbol))
            continue;
        const struct capture *capture = kernel ? find_capture(kernel->captures, used->symbol) : NULL;
        bool is_gangs =
            usage_find(outside, used->symbol).is_declared || (kernel && find_private(kernel->privates, used->symbol));
        if ((is_gangs && used->is_followed && facts_of(used->symbol)->is_generated) ||
            ((is_gangs || (capture && capture->kind != CAPTURE_REFERENCE)) && (used->is_written || used->escapes)) ||
            (is_gangs && capture && capture->kind == CAPTURE_POINTER))
            return true;
    }
    return false;
}

/* A struct that each iteration fills before it reads it, as if it had declared it. */
static bool is_scratch_struct(const struct stmt *loop, const struct symbol *variable)
{
    const struct private_item *item = find_private(loop->construct->privates, variable);
    return item && item->flags == (PRIVATE_LAST | PRIVATE_INFERRED) &&
           innermost_element(variable->type)->kind == TYPE_RECORD;
}

static bool follows_own_pointer(const struct position *at, struct stmt *loop)
{
    usage outside = usage_of(at->root);
    LIST_EACH(used, usage_of(loop)) {
        struct use use = usage_find(outside, used->symbol);
        bool is_own = use.is_declared || use.is_written || (used->symbol->is_parameter && !at->scheduler->kernel);
        if (!used->is_declared && is_own && !type_is_arithmetic(innermost_element(used->symbol->type)) &&
            !is_scratch_struct(loop, used->symbol))
            return true;
    }
    return false;
}

/* Iterations that one gang or thread runs in turn may reuse scratch memory, to which it has a pointer of its own. */
static bool may_reuse_scratch(const struct position *at, struct stmt *loop)
{
    if (!follows_own_pointer(at, loop))
        return false;
    const struct dimension *inner = &loop->construct->nest.items[loop->construct->nest.count - 1];
    LIST_EACH(access, accesses_of(loop)) {
        poly stride, rest;
        if (access->is_write &&
            (!access->base || !poly_split(access_offset(access), use(inner->index), &stride, &rest) ||
             poly_is_zero(stride)))
            return true;
    }
    return !has_only_pure_calls(loop->body);
}

/* Where a gang has taken the address of a variable of its own, any pointer that it has set may lead there. */
static bool shares_gang_memory(const struct position *at, struct stmt *loop)
{
    const struct kernel *kernel = at->scheduler->kernel;
    usage inside = usage_of(loop);
    bool has_own_memory = kernel && kernel->privates.count;
    LIST_EACH(used, usage_of(at->root))
        has_own_memory |= used->escapes && used->is_declared && !usage_find(inside, used->symbol).is_declared;
    return has_own_memory && follows_own_pointer(at, loop);
}

bool may_take_threads(const struct scheduler *scheduler, struct stmt *loop)
{
    struct position at = {.scheduler = (struct scheduler *)scheduler, .root = scheduler->body};
    if (loop->construct->levels & LEVEL_THREAD)
        return true;
    return !scheduler->shows_threads && !inner_loops_of(loop->body).has_gang_loop && !reuses_gang_state(&at, loop) &&
           !may_reuse_scratch(&at, loop) && !shares_gang_memory(&at, loop) && !keeps_state(loop);
}

static bool gang_loop_takes_threads(const struct position *at, struct stmt *stmt, struct inner_loops inner)
{
    const struct scheduler *scheduler = at->scheduler;
    if (!scheduler->for_gpu || scheduler->is_tiled || (scheduler->kernel && scheduler->form->lanes) ||
        !may_take_threads(scheduler, stmt))
        return false;
    return !inner.has_forking_loop || stmt->construct->nest.count > 1 || contiguous_dimension(stmt) == 0;
}

/* Only `simd` itself vouches for a loop whose iterations may count on the order in which one thread runs them. */
static bool suits_lanes(const struct position *at, struct stmt *stmt)
{
    const struct construct *loop = stmt->construct;
    if (at->scheduler->is_tiled && loop == at->scheduler->whole)
        return false;
    if (loop->levels & LEVEL_VECTOR)
        return true;
    return (loop->levels || loop->is_free) && !at->scheduler->shows_threads && !keeps_state(stmt) &&
           !may_reuse_scratch(at, stmt) && ((loop->levels & LEVEL_THREAD) || !shares_gang_memory(at, stmt));
}

static void note_levels(const struct scheduler *scheduler, const struct stmt *stmt)
{
    const struct construct *loop = stmt->construct;
    static const char *const shares[] = {"runs in each thread", "is shared among gangs",
                                         "is shared among a gang's threads", "is shared among gangs and their threads"};
    if (!scheduler->options->info)
        return;
    if (loop->nest.count > 1)
        note_at(stmt->first, "nest of %d", loop->nest.count);
    note_at(stmt->first, "on a %s, this loop %s", scheduler->for_gpu ? "GPU" : "CPU",
            shares[loop->levels & (LEVEL_GANG | LEVEL_THREAD)]);
    LIST_EACH(item, loop->privates)
        if ((item->flags & PRIVATE_INFERRED) && (item->flags & PRIVATE_REDUCTION))
            note_at(stmt->first, "implicit reduction(%s:%s)", reduction_spelling(item->op),
                    root_variable(item->item)->name);
}

static void choose(struct stmt *stmt, void *context);

static void choose_for_loop(struct position at, struct stmt *stmt)
{
    struct scheduler *scheduler = at.scheduler;
    struct construct *loop = stmt->construct;
    struct inner_loops inner = inner_loops_of(stmt->body);
    bool takes_gangs = (loop->levels & LEVEL_GANG) || (loop->is_free && at.has_gangs && !inner.has_gang_loop) ||
                       loop == scheduler->whole;
    bool takes_threads = (loop->levels & LEVEL_THREAD) || (loop->is_free && !takes_gangs && !inner.has_gang_loop);
    if (takes_gangs && !takes_threads)
        takes_threads = gang_loop_takes_threads(&at, stmt, inner);
    bool joins_fork = (loop->levels & LEVEL_THREAD) && !loop->forks;
    if (!joins_fork)
        takes_threads = loop->forks = takes_threads && at.has_threads;
    else if (!at.in_fork && scheduler->kernel)
        takes_threads = loop->waits = false;
    bool is_vector = !scheduler->for_gpu && suits_lanes(&at, stmt);
    loop->levels = (takes_gangs ? LEVEL_GANG : 0) | (takes_threads ? LEVEL_THREAD : 0) | (is_vector ? LEVEL_VECTOR : 0);
    scheduler->flags |= takes_gangs ? FERRY_KERNEL_MANY_GANGS : 0;
    if (loop->forks)
        scheduler->flags |= scheduler->for_gpu ? FERRY_KERNEL_MANY_THREADS : FERRY_KERNEL_FORKS;
    note_levels(scheduler, stmt);
    at.has_gangs &= !takes_gangs && !takes_threads;
    at.has_threads &= !takes_threads;
    at.in_fork |= loop->forks;
    choose(stmt->body, &at);
    if (!loop->levels)
        make_sequential(stmt);
}

static void choose(struct stmt *stmt, void *context)
{
    struct position at = *(struct position *)context;
    if (is_construct(stmt, CONSTRUCT_LOOP)) {
        if (at.scheduler->kernel && at.scheduler->kernel->region->is_serial) {
            make_sequential(stmt);
            choose(stmt, &at);
        } else {
            choose_for_loop(at, stmt);
        }
        return;
    }
    if (is_construct(stmt, CONSTRUCT_FORK)) {
        stmt->construct->forks = at.has_threads || !at.scheduler->for_gpu;
        at.scheduler->flags |= at.scheduler->for_gpu ? FERRY_KERNEL_MANY_THREADS : FERRY_KERNEL_FORKS;
        at.has_gangs = at.has_threads = false;
        at.in_fork = true;
    }
    each_substatement(stmt, choose, &at);
}

static bool is_one(const struct expr *request)
{
    long count;
    return request && constant_integer(request, &count) && count == 1;
}

static bool order_loop(struct stmt *stmt, void *has_one_thread)
{
    if (is_construct(stmt, CONSTRUCT_LOOP) &&
        (*(bool *)has_one_thread || (stmt->construct->levels == LEVEL_GANG && !stmt->construct->is_free)))
        make_sequential(stmt);
    return true;
}

/* Whether a region that follows its source has teams enough for a CPU's cores. */
static bool has_many_teams(const struct scheduler *scheduler)
{
    enum { MANY = 16 };
    const struct region *region = scheduler->kernel->region;
    long count;
    if (!scheduler->shows_threads || !region->has_teams)
        return false;
    return region->gangs[0] ? !constant_integer(region->gangs[0], &count) || count >= MANY
                            : inner_loops_of(scheduler->body).has_gang_loop;
}

static bool is_several(const struct expr *request)
{
    long count;
    return !request || (constant_integer(request, &count) && count > 1);
}

/* One thread that runs all the iterations in order keeps every promise about their order. */
static bool drop_unseen_threads(struct stmt *stmt, void *context)
{
    const struct position *at = context;
    struct construct *loop = is_construct(stmt, CONSTRUCT_LOOP) ? stmt->construct : NULL;
    if (!loop || !loop->forks || !(loop->levels & LEVEL_THREAD))
        return !is_construct(stmt, CONSTRUCT_FORK);
    if (loop->is_ordered || has_side_effects(loop->value) || tells_threads_apart(stmt))
        return false;
    bool has_order = loop->has_thread_order && (loop->chunk || loop->is_static || !is_several(loop->value) ||
                                                !is_several(at->scheduler->kernel->region->threads));
    loop->levels &= ~(unsigned)LEVEL_THREAD;
    loop->levels |= has_order || may_reuse_scratch(at, stmt) ? 0 : LEVEL_VECTOR;
    loop->forks = loop->is_free = loop->is_dynamic = loop->is_static = false;
    loop->chunk = loop->value = NULL;
    return false;
}

void keep_order(struct scheduler *scheduler)
{
    const struct region *region = scheduler->kernel->region;
    struct stmt *body = scheduler->body;
    if (!scheduler->shows_threads && is_one(region->gangs[0]) && !region->gangs[1] && !region->is_splittable)
        visit_stmt(body, &(struct visitor){.stmt = order_loop, .context = &(bool){is_one(region->threads)}});
    /* Real threads, if some loop kept them, would make the teams run in turn. */
    if (!scheduler->for_gpu && !scheduler->options->checks_mappings && has_many_teams(scheduler) &&
        (region->threads || !tells_threads_apart(body)))
        visit_stmt(body, &(struct visitor){.stmt = drop_unseen_threads,
                                           .context = &(struct position){scheduler, .root = body}});
}

bool is_one_loop(const struct scheduler *scheduler, struct stmt *body)
{
    const struct construct *loop = is_construct(body, CONSTRUCT_LOOP) ? body->construct : NULL;
    if (!loop || scheduler->shows_threads || scheduler->kernel->region->is_serial || loop->gang_axis > 1 ||
        inner_loops_of(body->body).has_gang_loop)
        return false;
    LIST_EACH(item, loop->privates)
        if ((item->flags & PRIVATE_FIRST) && (item->flags & PRIVATE_LAST))
            return false;
    /* With several gangs, a loop that is not theirs to share is run by each. */
    const struct region *region = scheduler->kernel->region;
    bool has_one_gang = !region->gangs[0] || region->is_splittable;
    return (loop->levels & LEVEL_GANG) || loop->is_free ||
           (has_one_gang && (loop->levels & LEVEL_THREAD) && loop->forks);
}

static bool find_gang_loop(struct stmt *stmt, void *found)
{
    if (is_construct(stmt, CONSTRUCT_LOOP) && (stmt->construct->levels & LEVEL_GANG) && !*(struct stmt **)found)
        *(struct stmt **)found = stmt;
    return true;
}

static void count_iterations(struct scheduler *scheduler)
{
    struct stmt *loop = NULL;
    visit_stmt(scheduler->body, &(struct visitor){.stmt = find_gang_loop, .context = &loop});
    if (loop && is_invariant(nest_count(loop->construct->nest), usage_of(scheduler->body)))
        scheduler->form->iterations = value_or_zero(nest_count(loop->construct->nest));
    if (scheduler->whole && (!scheduler->for_gpu || scheduler->whole->forks))
        scheduler->flags |= FERRY_KERNEL_LOOP;
}

void choose_levels(struct scheduler *scheduler)
{
    struct stmt *body = scheduler->body;
    const struct kernel *kernel = scheduler->kernel;
    struct position at = {.scheduler = scheduler, .root = body};
    if (kernel) {
        scheduler->whole = is_one_loop(scheduler, body) ? body->construct : NULL;
        at.has_gangs = kernel->region->has_teams && !kernel->region->is_splittable;
        struct inner_loops inner = inner_loops_of(body);
        scheduler->flags |= inner.has_gang_loop && kernel->region->has_teams ? FERRY_KERNEL_MANY_GANGS : 0;
        bool gangs_fill_cores = scheduler->whole || inner.has_gang_loop || (at.has_gangs && !scheduler->shows_threads);
        at.has_threads = scheduler->for_gpu || scheduler->shows_threads || !gangs_fill_cores;
        if (!scheduler->for_gpu && at.has_threads &&
            !has_many_teams(scheduler)) /* a callee in another file may fork, too */
            scheduler->flags |= FERRY_KERNEL_FORKS;
    }
    choose(body, &at);
    if (kernel)
        count_iterations(scheduler);
}
