/* teams.c: which kernels must run on the very teams, threads and schedules that their source asks for. Others may be
 * given any shape. A kernel follows its source if it can tell the difference: it asks who runs it, synchronises, keeps
 * state in a thread's private copy, or may count on the order of the iterations that one thread gets.
 *
 * Where that depends on values at run time, kernel versioning leaves the choice to the host:
 *
 *     launch k;   k: loop thread value(n) (i) { a[i] = a[i - 1] + 1; }
 * becomes
 *     if (n == 1) launch k_exact; else launch k;
 */
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "analysis/flow.h"
#include "analysis/launch.h"
#include "analysis/waits.h"
#include "c/diagnostic.h"
#include "ir/library.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/schedule.h"

struct study {
    struct module *module;
    struct kernel *kernel;
    struct launch *launch;
    struct expr *condition; /* under which it must follow the source; a constant if that is known */
};

/* ---- Conditions that the host tests ---- */

static bool is_constant(const struct expr *expr, long value)
{
    long constant;
    return expr && constant_integer(expr, &constant) && constant == value;
}

static struct expr *truth(const struct study *s, bool holds)
{
    return build_integer(holds, INT_TYPE, s->kernel->token);
}

static struct expr *either(struct expr *left, struct expr *right)
{
    if (is_constant(left, 0) || is_constant(right, 1))
        return right;
    return is_constant(right, 0) || is_constant(left, 1) ? left : build_binary(OP_OR, left, right);
}

static struct expr *both(struct expr *left, struct expr *right)
{
    if (is_constant(left, 1) || is_constant(right, 0))
        return right;
    return is_constant(right, 1) || is_constant(left, 0) ? left : build_binary(OP_AND, left, right);
}

/* `on_host` is the request's value before the launch, or null if the host has none. */
static struct expr *asks_for_one(const struct study *s, const struct expr *request, struct expr *on_host)
{
    long count;
    if (!request || constant_integer(request, &count))
        return truth(s, request && count == 1);
    return on_host ? build_binary(OP_EQUAL, on_host, build_long(1, request->first)) : truth(s, true);
}

static struct expr *has_one_thread(const struct study *s, const struct construct *loop)
{
    if (!(loop->levels & LEVEL_THREAD))
        return truth(s, true);
    struct expr *request = loop->value && is_argument_value(s->kernel, loop->value) ? clone_expr(loop->value) : NULL;
    return either(
        asks_for_one(s, loop->value, request),
        asks_for_one(s, s->kernel->region->threads, build_intrinsic(INTRINSIC_ASKED_THREADS, s->kernel->token)));
}

static struct expr *has_one_gang(const struct study *s, const struct construct *loop)
{
    if (!(loop->levels & LEVEL_GANG))
        return truth(s, true);
    return asks_for_one(s, s->kernel->region->gangs[0], build_intrinsic(INTRINSIC_ASKED_GANGS, s->kernel->token));
}

/* ---- What a loop may count on ---- */

bool keeps_state(struct stmt *loop)
{
    usage uses = usage_of(loop->body);
    LIST_EACH(item, loop->construct->privates) {
        struct symbol *variable = root_variable(item->item);
        struct use used = usage_find(uses, variable);
        if (!(item->flags & PRIVATE_FIRST) || item->linear_step)
            continue;
        if (used.escapes || item->item->kind != EXPR_NAME ||
            (used.is_written && (!type_is_scalar(variable->type) || reads_before_writing(loop->body, variable))))
            return true;
    }
    return false;
}

struct call_search {
    symbol_list seen;
    bool found;
};

static bool find_outside_call(struct expr *expr, void *context)
{
    struct call_search *search = context;
    struct symbol *callee = called_function(expr);
    const struct routine *routine = callee ? facts_of(callee)->code : NULL;
    if (routine && !symbols_include(search->seen, callee)) {
        LIST_PUSH(search->seen, callee);
        search->found |= !routine->body;
        visit_stmt(routine->body, &(struct visitor){.expr = find_outside_call, .context = search});
    }
    return !search->found;
}

/* Such a function may ask which thread runs it. */
static bool calls_other_file(struct stmt *stmt)
{
    struct call_search search = {0};
    visit_stmt(stmt, &(struct visitor){.expr = find_outside_call, .context = &search});
    return search.found;
}

static bool erase_team_query(struct expr *expr, void *context)
{
    (void)context;
    struct library_function known;
    if (called_function(expr) && library_lookup(called_function(expr), &known) &&
        (known.intrinsic == INTRINSIC_GANG || known.intrinsic == INTRINSIC_GANGS))
        *expr = *build_integer(0, INT_TYPE, expr->first);
    return true;
}

static bool find_state(struct stmt *stmt, void *found)
{
    *(bool *)found |=
        is_construct(stmt, CONSTRUCT_LOOP) && (stmt->construct->levels & LEVEL_THREAD) && keeps_state(stmt);
    return true;
}

bool tells_threads_apart(struct stmt *stmt)
{
    bool has_state = false;
    struct stmt *trial = clone_stmt(stmt);
    visit_stmt(trial, &(struct visitor){find_state, erase_team_query, &has_state});
    return has_state || observes_threads(trial) || calls_other_file(stmt) || find_busy_wait(stmt);
}

/* The condition under which an iteration may depend on an earlier one. */
static struct expr *may_depend(const struct study *s, struct stmt *loop)
{
    if (!has_only_pure_calls(loop) || holds_construct(loop, 1U << CONSTRUCT_ATOMIC | 1U << CONSTRUCT_CRITICAL))
        return truth(s, true);
    LIST_EACH(used, usage_of(loop->body))
        if (!used->is_declared && (used->is_written || used->escapes) && type_is_scalar(used->symbol->type) &&
            !find_private(loop->construct->privates, used->symbol))
            return truth(s, true);
    struct stmt *trial = clone_stmt(loop);
    if (prove_independent(trial, trial, s->module->options))
        return truth(s, true);
    struct expr *guard = trial->construct->guard;
    return guard && known_at_launch(s->launch, guard) ? build_unary(OP_NOT, guard) : truth(s, guard != NULL);
}

static bool is_long_chunk(const struct expr *chunk)
{
    return chunk && !is_constant(chunk, 1);
}

/* The condition under which the program knows that one thread gets certain iterations. */
static struct expr *knows_its_schedule(const struct study *s, const struct construct *loop)
{
    const struct region *region = s->kernel->region;
    bool knows_gangs = !(loop->levels & LEVEL_GANG) || region->gangs[0] || loop->gang_chunk;
    bool knows_threads = is_long_chunk(loop->chunk) || (loop->is_static && (loop->value || region->threads));
    bool knows_runs = is_long_chunk(loop->gang_chunk) || (loop->is_gang_static && region->gangs[0]);
    return either(truth(s, knows_gangs && knows_threads),
                  both(has_one_thread(s, loop), either(truth(s, knows_runs), has_one_gang(s, loop))));
}

static bool study_loop(struct stmt *stmt, void *context)
{
    struct study *s = context;
    if (!is_construct(stmt, CONSTRUCT_LOOP) || !stmt->construct->has_thread_order)
        return true;
    const struct construct *loop = stmt->construct;
    const struct region *region = s->kernel->region;
    bool has_size = loop->value || region->threads || region->gangs[0];
    bool has_shape = has_size || loop->is_static || loop->is_gang_static || loop->chunk;
    if ((has_shape && keeps_state(stmt)) || (has_size && calls_other_file(stmt->body)) ||
        (!(loop->levels & LEVEL_GANG) && find_busy_wait(stmt->body)))
        s->condition = truth(s, true);
    struct expr *knows = knows_its_schedule(s, loop);
    if (!is_constant(knows, 0))
        s->condition = either(s->condition, both(knows, may_depend(s, stmt)));
    return true;
}

static bool find_named_order(struct stmt *stmt, void *found)
{
    struct construct *loop = is_construct(stmt, CONSTRUCT_LOOP) ? stmt->construct : NULL;
    if (loop && loop->has_thread_order) {
        loop->has_known_schedule =
            loop->value || loop->chunk || loop->gang_chunk || loop->is_static || loop->is_gang_static;
        *(bool *)found |= loop->has_known_schedule;
    }
    return true;
}

bool mark_named_schedules(struct stmt *body)
{
    bool found = false;
    visit_stmt(body, &(struct visitor){.stmt = find_named_order, .context = &found});
    return found;
}

/* ---- Following the source ---- */

/* No less than the request; null if the host cannot tell. */
static struct expr *upper_bound(const struct study *s, struct expr *request)
{
    if (is_argument_value(s->kernel, request))
        return as_long(clone_expr(request));
    request = without_conversions(request);
    if (request->kind != EXPR_CHOICE || !request->operands.items[1])
        return NULL;
    struct expr *then = upper_bound(s, request->operands.items[1]), *other = upper_bound(s, request->operands.items[2]);
    return then && other ? fold(OP_MAX, then, other) : NULL;
}

static bool note_request(struct stmt *stmt, void *context)
{
    struct study *s = context;
    struct expr **most = &s->kernel->fork_threads;
    if ((!is_construct(stmt, CONSTRUCT_FORK) && !is_construct(stmt, CONSTRUCT_LOOP)) || !stmt->construct->value ||
        is_constant(*most, -1))
        return true;
    struct expr *bound = upper_bound(s, stmt->construct->value);
    *most = !bound ? build_long(-1, stmt->first) : *most ? fold(OP_MAX, *most, bound) : bound;
    return true;
}

static bool mark_known_schedule(struct stmt *stmt, void *study)
{
    if (is_construct(stmt, CONSTRUCT_LOOP) && stmt->construct->has_thread_order)
        stmt->construct->has_known_schedule = !is_constant(knows_its_schedule(study, stmt->construct), 0);
    return true;
}

static void follow_source(struct study s, struct kernel *kernel)
{
    s.kernel = kernel;
    kernel->follows_source = true;
    visit_stmt(kernel->body, &(struct visitor){.stmt = note_request, .context = &s});
    visit_stmt(kernel->body, &(struct visitor){.stmt = mark_known_schedule, .context = &s});
}

static struct stmt *launch_exact_twin(const struct study *s, const struct stmt *launch)
{
    struct kernel *twin = arena_copy(s->kernel, sizeof *twin);
    twin->name = arena_format("%s_exact", twin->name);
    twin->number = s->module->kernels.count;
    twin->body = clone_stmt(twin->body);
    twin->privates = clone_privates(twin->privates);
    LIST_PUSH(s->module->kernels, twin);
    follow_source(*s, twin);
    struct stmt *other = clone_stmt(launch);
    other->construct->kernel = twin;
    return other;
}

static bool study_launch(struct stmt *launch, void *context)
{
    if (!is_construct(launch, CONSTRUCT_LAUNCH))
        return true;
    struct kernel *kernel = launch->construct->kernel;
    struct study s = {.module = context, .kernel = kernel, .launch = launch_of(kernel->captures, kernel->body)};
    s.condition = truth(&s, observes_threads(kernel->body));
    if (is_constant(s.condition, 0) && !kernel->spread)
        visit_stmt(kernel->body, &(struct visitor){.stmt = study_loop, .context = &s});
    if (is_constant(s.condition, 1)) {
        follow_source(s, kernel);
    } else if (!is_constant(s.condition, 0)) {
        if (s.module->options->info)
            note_at(launch->first, "a test at run time chooses a version that keeps each thread's iterations in order");
        struct stmt *exact = launch_exact_twin(&s, launch);
        *launch = *new_if(s.condition, exact, moved(launch));
    }
    return false;
}

void find_exact_teams(struct module *module)
{
    LIST_EACH(action, module->regions)
        visit_stmt((*action)->region->plan, &(struct visitor){.stmt = study_launch, .context = module});
}
