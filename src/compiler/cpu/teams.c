/* teams.c: thread loops, by loop fission at barriers. A program that is written for a GPU asks for many teams of
 * hundreds of threads. The cores then share the teams, and one core plays all the threads of a team, as it does those
 * of a CUDA block (see block/fission.c).
 *
 *     fork value(256) { staged[@thread] = in[@thread]; barrier; out[@thread] = staged[255 - @thread]; }
 * becomes
 *     for (x < 256) staged[x] = in[x];
 *     for (x < 256) out[x] = staged[255 - x];
 *
 * Needs: every barrier stands in the kernel's own text, and no thread waits for another in any other way. Other teams
 * get that many threads of the host's OpenMP runtime. */
#include "cpu/teams.h"

#include "analysis/waits.h"
#include "c/diagnostic.h"
#include "cpu/block/blocks.h"
#include "ir/library.h"

#include <string.h>

/* A variable that lives across a barrier gets an element for each thread, on the stack. */
enum { MOST_THREAD_BYTES = 2 << 10, FEW_THREADS = 32 };

/* ---- Which teams ---- */

struct survey {
    stmt_list forks;
    symbol_list callees;
    bool in_fork, in_loop, in_callee;
    bool has_request;
    long most_threads; /* that a fork asks for; MOST_BLOCK_THREADS if unknown */
    const char *obstacle;
};

static bool survey_stmt(struct stmt *stmt, void *context);

static bool survey_expr(struct expr *expr, void *context)
{
    struct survey *s = context;
    struct symbol *callee = called_function(expr);
    const struct routine *routine = callee ? facts_of(callee)->code : NULL;
    struct library_function known;
    if (expr->kind == EXPR_BLOCK && holds_construct(expr->block, 1U << CONSTRUCT_BARRIER | 1U << CONSTRUCT_FORK))
        s->obstacle = "a statement expression holds a parallel construct";
    if (expr->kind != EXPR_CALL || (callee && (facts_of(callee)->spelling || symbols_include(s->callees, callee))))
        return true;
    if (routine && routine->body) {
        bool in_callee = s->in_callee;
        LIST_PUSH(s->callees, callee);
        s->in_callee = true;
        visit_stmt(routine->body, &(struct visitor){survey_stmt, survey_expr, s});
        s->in_callee = in_callee;
    } else if (!callee || (routine && !s->in_loop) ||
               (!library_lookup(callee, &known) && !strncmp(callee->name, "omp_", 4))) {
        s->obstacle = "it calls a function that may synchronise";
    }
    return true;
}

static void survey_variables(struct survey *s, struct stmt *body)
{
    long bytes = 0;
    LIST_EACH(used, usage_of(body)) {
        const struct symbol *variable = used->symbol;
        if (used->is_declared && type_is_variably_modified(variable->type))
            s->obstacle = "a thread has an array of variable size";
        else if (used->is_declared && (variable->type->kind != TYPE_POINTER && !type_is_arithmetic(variable->type)))
            bytes += type_size(variable->type);
    }
    if (bytes > MOST_THREAD_BYTES && holds_construct(body, 1U << CONSTRUCT_BARRIER))
        s->obstacle = "a thread has large arrays";
}

static void survey_fork(struct survey *s, struct stmt *fork)
{
    long threads = 0;
    if (fork->construct->value && !constant_integer(fork->construct->value, &threads))
        threads = MOST_BLOCK_THREADS;
    s->most_threads = threads > s->most_threads ? threads : s->most_threads;
    s->has_request |= fork->construct->value != NULL;
    LIST_PUSH(s->forks, fork);
    survey_variables(s, fork->body);
    s->in_fork = true;
    s->in_loop = fork->construct->levels == LEVEL_THREAD;
    visit_stmt(fork->body, &(struct visitor){survey_stmt, survey_expr, s});
    s->in_fork = s->in_loop = false;
}

static bool note_label(struct stmt *stmt, void *found)
{
    *(bool *)found |= stmt->kind == STMT_LABEL && token_is(stmt->symbol->token, stmt->symbol->name);
    return true;
}

static bool has_users_labels(struct stmt *stmt)
{
    bool found = false;
    visit_stmt(stmt, &(struct visitor){.stmt = note_label, .context = &found});
    return found;
}

static bool survey_stmt(struct stmt *stmt, void *context)
{
    enum {
        ANYWHERE = 1U << CONSTRUCT_ATOMIC | 1U << CONSTRUCT_CRITICAL | 1U << CONSTRUCT_HINT | 1U << CONSTRUCT_SCOPE,
        IN_KERNEL =
            1U << CONSTRUCT_BARRIER | 1U << CONSTRUCT_SINGLE | 1U << CONSTRUCT_COMBINE | 1U << CONSTRUCT_WORKSHARE
    };
    struct survey *s = context;
    const struct construct *construct = stmt->kind == STMT_CONSTRUCT ? stmt->construct : NULL;
    if (construct && construct->kind == CONSTRUCT_FORK && !s->in_fork && !s->in_callee) {
        survey_fork(s, stmt);
        if (has_users_labels(stmt) && holds_construct(stmt, 1U << CONSTRUCT_BARRIER))
            s->obstacle = "it has both labels and barriers";
        return false;
    }
    bool is_alone = construct && construct->kind == CONSTRUCT_LOOP && construct->levels == LEVEL_VECTOR;
    if (construct && !is_alone &&
        (!((s->in_callee ? ANYWHERE : ANYWHERE | IN_KERNEL) >> construct->kind & 1) || construct->is_ordered ||
         (construct->kind == CONSTRUCT_SINGLE && construct->operands.count)))
        s->obstacle = "its threads synchronise in other ways than by its own barriers";
    if ((stmt->kind == STMT_SWITCH || is_construct(stmt, CONSTRUCT_HINT)) && stmt->body &&
        holds_construct(stmt, 1U << CONSTRUCT_BARRIER))
        s->obstacle = "a barrier stands in a switch";
    return true;
}

/* One small team had better have the cores. */
static bool is_meant_for_gpus(const struct scheduler *scheduler, const struct survey *s)
{
    const struct region *region = scheduler->kernel->region;
    long gangs = scheduler->flags & FERRY_KERNEL_MANY_GANGS ? 0 : 1, limit = MOST_BLOCK_THREADS;
    if (region->gangs[0] && !constant_integer(region->gangs[0], &gangs))
        gangs = 0;
    if (!region->threads || constant_integer(region->threads, &limit))
        limit = region->threads ? limit : s->most_threads;
    return region->has_teams && (region->threads || s->has_request) && (gangs != 1 || limit > FEW_THREADS);
}

/* ---- One thread's code ---- */

struct player {
    struct symbol *thread;
    struct expr *threads;
};

static bool name_thread(struct expr *expr, void *context)
{
    const struct player *player = context;
    struct symbol *callee = called_function(expr);
    struct library_function known;
    enum intrinsic which = callee && library_lookup(callee, &known) ? known.intrinsic : intrinsic_of(expr);
    if (which == INTRINSIC_THREAD || which == INTRINSIC_THREADS) {
        *expr = *(which == INTRINSIC_THREAD ? use(player->thread) : clone_expr(player->threads));
        return false;
    }
    /* Unlike a call, an intrinsic is known to have one value in all the threads. */
    if (callee && which && !intrinsic_of(expr)) {
        *expr = *build_intrinsic(which, expr->first);
        return false;
    }
    if (!callee || !facts_of(callee)->code || facts_of(callee)->code->is_pure)
        return true;
    LIST_EACH(operand, expr->operands)
        visit_expr(*operand, &(struct visitor){.expr = name_thread, .context = context});
    struct expr *tell = build_assign(build_intrinsic(INTRINSIC_PLAYED_THREAD, expr->first), use(player->thread));
    *expr = *build_binary(OP_COMMA, tell, arena_copy(expr, sizeof *expr));
    return false;
}

/* Every count-th iteration is one of the ways in which they may come free. */
static struct stmt *dealt_in_turn(struct stmt *loop)
{
    struct initializer *start = loop->children.items[0]->initializer;
    struct symbol *index = loop->children.items[0]->symbol;
    start->value = fold(OP_ADD, start->value, build_intrinsic(INTRINSIC_THREAD, loop->first));
    loop->step = build_update(OP_ADD, use(index), build_intrinsic(INTRINSIC_THREADS, loop->first));
    return loop;
}

static bool lower_construct(struct stmt *stmt, void *context)
{
    (void)context;
    const struct token *at = stmt->first;
    if (is_construct(stmt, CONSTRUCT_SINGLE)) {
        struct expr *chosen = stmt->construct->value ? stmt->construct->value : build_integer(0, INT_TYPE, at);
        *stmt = *new_if(build_binary(OP_EQUAL, build_intrinsic(INTRINSIC_THREAD, at), chosen), stmt->body, NULL);
    } else if (is_construct(stmt, CONSTRUCT_WORKSHARE)) {
        *stmt = *dealt_in_turn(stmt->body);
    } else if (is_construct(stmt, CONSTRUCT_COMBINE)) {
        stmt->construct->is_ordered = true;
    }
    return true;
}

/* A constant where the source gives one. */
static struct expr *team_size(const struct scheduler *scheduler, const struct stmt *fork)
{
    const struct expr *limit = scheduler->kernel->region->threads, *request = fork->construct->value;
    long most = MOST_BLOCK_THREADS, asked = MOST_BLOCK_THREADS;
    bool is_known = (limit || request) && (!limit || constant_integer(limit, &most)) &&
                    (!request || constant_integer(request, &asked));
    /* omp_set_num_threads is such a hint. */
    if (!is_known || most < 1 || asked < 1 ||
        (!request && holds_construct(scheduler->kernel->body, 1U << CONSTRUCT_HINT)))
        return build_intrinsic(INTRINSIC_THREADS, fork->first);
    most = most < MOST_BLOCK_THREADS ? most : MOST_BLOCK_THREADS;
    return build_integer(asked < most ? asked : most, INT_TYPE, fork->first);
}

static void run_as_loops(const struct scheduler *scheduler, struct stmt *fork)
{
    const struct token *at = fork->first;
    struct stmt *team = new_stmt(STMT_BLOCK, at), *code = fork->body;
    struct player player = {new_variable("thread", INT_TYPE, at),
                            append_value(team, "threads", team_size(scheduler, fork))};
    visit_stmt(code, &(struct visitor){.stmt = lower_construct});
    visit_stmt(code, &(struct visitor){.expr = name_thread, .context = &player});
    simplify_for_gpu(code);
    struct thread_code block = {
        .target = GRID_ON_CPU,
        .body = code,
        .thread = {player.thread, new_variable("y", INT_TYPE, at), new_variable("z", INT_TYPE, at)},
        .extents = {player.threads, build_integer(1, INT_TYPE, at), build_integer(1, INT_TYPE, at)}};
    append(team, schedule_block(scheduler->options, &block, team));
    fork->body = team;
    fork->construct->forks = false;
}

/* ---- Teams of real threads ---- */

/* They may outnumber the cores, so one that waits must let the others run. */
static bool yield_while_waiting(struct stmt *stmt, void *context)
{
    (void)context;
    if (is_busy_wait(stmt)) {
        struct stmt *body = new_stmt(STMT_BLOCK, stmt->first);
        append(body, new_expression(build_intrinsic(INTRINSIC_YIELD, stmt->first)));
        append(body, stmt->body);
        stmt->body = body;
    }
    return true;
}

void run_teams_as_loops(struct scheduler *scheduler)
{
    const struct kernel *kernel = scheduler->kernel;
    if (kernel && !kernel->follows_source)
        return;
    visit_stmt(scheduler->root, &(struct visitor){.stmt = yield_while_waiting});
    if (!kernel || scheduler->options->checks_mappings)
        return;
    struct survey survey = {.obstacle = find_busy_wait(kernel->body) ? "one thread may wait for another" : NULL};
    visit_stmt(scheduler->root, &(struct visitor){survey_stmt, survey_expr, &survey});
    if (!survey.forks.count || !is_meant_for_gpus(scheduler, &survey))
        return;
    if (scheduler->options->info)
        note_at(kernel->token,
                survey.obstacle ? "on a CPU, each team starts threads of its own, because %s"
                                : "on a CPU, the threads of a team run as loops%s",
                survey.obstacle ? survey.obstacle : "");
    if (survey.obstacle)
        return;
    LIST_EACH(fork, survey.forks)
        run_as_loops(scheduler, *fork);
    if (scheduler->options->optimization >= 2 && kernel->widest_cpu < FERRY_CPU_AVX2)
        scheduler->kernel->widest_cpu = FERRY_CPU_AVX2;
    scheduler->flags &= ~(unsigned)(FERRY_KERNEL_FORKS | FERRY_KERNEL_VECTORS);
}
