/* spread.c: makes the kernel of a spread loop run any range of its outermost loop. The range comes in two ordinary
 * arguments, so every schedule of the nest stays open, and may differ between the devices. */
#include "plan/spread.h"
#include "analysis/analysis.h"
#include "analysis/launch.h"
#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "plan/plan.h"
#include "support/text.h"

static bool only_declares(struct stmt *stmt)
{
    if (stmt->kind != STMT_DECLARATION)
        return stmt->kind == STMT_EMPTY;
    return !stmt->initializer || (stmt->initializer->value && !has_side_effects(stmt->initializer->value));
}

/* The parallel loop that `stmt` consists of, apart from declarations that any device may repeat. */
static struct stmt *only_loop(struct stmt *stmt)
{
    if (is_construct(stmt, CONSTRUCT_SCOPE))
        return only_loop(stmt->body);
    if (stmt->kind != STMT_BLOCK)
        return is_construct(stmt, CONSTRUCT_LOOP) ? stmt : NULL;
    struct stmt *inner = NULL;
    LIST_EACH(child, stmt->children) {
        if (!only_declares(*child) && inner)
            return NULL;
        inner = only_declares(*child) ? inner : *child;
    }
    return inner ? only_loop(inner) : NULL;
}

struct kernel *launched_by(struct stmt *plan)
{
    plan = plan ? sole_statement(plan) : NULL;
    return plan && is_construct(plan, CONSTRUCT_LAUNCH) ? plan->construct->kernel : NULL;
}

static struct symbol *new_bound(struct region *region, struct kernel *kernel, const char *name)
{
    struct symbol *bound = new_variable(name, LONG_TYPE, kernel->token);
    facts_of(bound)->is_generated = true;
    LIST_PUSH(region->locals, bound);
    LIST_PUSH(kernel->captures, (struct capture){.symbol = bound, .kind = CAPTURE_VALUE});
    return bound;
}

/* A loop that rises by one keeps its index. Another counts positions, since its bounds could leave the index's type. */
static void narrow(struct stmt *loop, const struct spread *spread)
{
    struct dimension *outer = loop->construct->nest.items;
    struct dimension whole = *outer;
    if (whole.step->kind == EXPR_INTEGER && whole.step->integer == 1) {
        outer->first = dimension_value(&whole, use(spread->from));
        outer->bound = fold(OP_ADD, clone_expr(whole.first), use(spread->to));
        outer->test = OP_LESS;
        return;
    }
    struct symbol *position = new_variable("position", LONG_TYPE, loop->first);
    *outer = (struct dimension){position, use(spread->from), use(spread->to), build_long(1, loop->first), OP_LESS};
    loop->construct->operands = (expr_list){0};
    replace_in_stmt(loop->body, use(whole.index), dimension_value(&whole, use(position)));
}

const char *obstacle_in_loop(const struct kernel *kernel, struct launch *launch, struct stmt *loop)
{
    const struct dimension *outer = loop->construct->nest.items;
    if (observes_threads(kernel->body))
        return "its threads ask for their numbers, or wait for each other";
    if (!type_is_integer(outer->index->type) || may_change(usage_of(loop->body), outer->index))
        return "its index is not a plain integer";
    return known_at_launch(launch, dimension_count(outer)) ? NULL : "the host cannot compute its bounds";
}

static const char *split(struct region *region, struct kernel *kernel, struct spread *spread)
{
    struct stmt *loop = only_loop(kernel->body);
    if (!loop)
        return "it is not one loop that is known to be parallel";
    struct launch *launch = launch_of(kernel->captures, kernel->body);
    const char *obstacle = obstacle_in_loop(kernel, launch, loop);
    if (obstacle || (obstacle = find_slices(kernel, launch, loop, &spread->slices)))
        return obstacle;
    spread->count = dimension_count(loop->construct->nest.items);
    spread->from = new_bound(region, kernel, "from");
    spread->to = new_bound(region, kernel, "to");
    narrow(loop, spread);
    kernel->spread = spread;
    region->spread = true;
    return NULL;
}

static bool is_fixed(const struct expr *step)
{
    return !step || (step->kind == EXPR_INTEGER && step->integer == 0);
}

static bool is_read_by_all(const struct slice *slice)
{
    bool has_any_row = slice->row && slice->row_step->kind == EXPR_INTEGER && slice->row_step->integer == FERRY_ANY_ROW;
    return has_any_row || (is_fixed(slice->row_step) && is_fixed(slice->low_step) && is_fixed(slice->high_step));
}

static void note_data(const struct spread *spread, const struct token *at)
{
    static const char *const treatments[] = {"in slices", "whole on each device", "merged"};
    symbol_list treated[COUNT_OF(treatments)] = {0};
    LIST_EACH(slice, spread->slices) {
        bool is_whole = false;
        LIST_EACH(other, spread->slices)
            is_whole |= other->variable == slice->variable && !other->stored == !slice->stored &&
                        !other->row == !slice->row && is_read_by_all(other);
        symbols_add(&treated[slice->use >= FERRY_USE_REDUCE ? 2 : is_whole], slice->variable);
    }
    for (int i = 0; i < COUNT_OF(treatments); i++) {
        struct text names = {0};
        LIST_EACH(variable, treated[i])
            text_format(&names, "%s%s", names.length ? ", " : "", (*variable)->name);
        if (names.length)
            note_at(at, "%s %s", text_string(&names), treatments[i]);
    }
}

struct spreader {
    const struct module *module;
    struct region *region;
    const struct spread_request *request;
    const struct kernel *only_kernel; /* if the region is one loop */
    bool has_loop;
};

static bool find_token(struct expr *expr, void *context)
{
    struct spreader *s = context;
    s->has_loop |= expr->first >= s->request->statement && expr->first <= s->request->last;
    return !s->has_loop;
}

/* Whether the kernel has a loop, and code of the statement that the request stands before. */
static bool is_meant(struct spreader s, const struct kernel *kernel)
{
    if (kernel == s.only_kernel)
        return true;
    s.has_loop = s.request->flags & FERRY_SPREAD_BLOCKS;
    visit_stmt(kernel->body, &(struct visitor){.expr = find_token, .context = &s});
    return s.has_loop && (holds_loop(kernel->body) || holds_construct(kernel->body, 1U << CONSTRUCT_LOOP));
}

static void spread_kernel(struct spreader *s, struct kernel *kernel)
{
    if (!is_meant(*s, kernel))
        return;
    s->has_loop = true;
    if (kernel->spread)
        return;
    struct spread *spread = NEW(struct spread, .request = *s->request);
    const struct token *at = s->only_kernel ? s->request->pragma : kernel->token;
    const char *obstacle = split(s->region, kernel, spread);
    if (obstacle)
        warning_at(at, "this loop runs on one device, because %s", obstacle);
    if (obstacle || !s->module->options->info)
        return;
    note_at(at, "this loop is spread over the devices%s",
            s->request->flags & FERRY_SPREAD_NO_HOST ? "" : " and the host");
    note_data(spread, at);
}

/* Where a proof has a guard, the kernel that runs when that holds; else that of a plain launch, or null. */
static struct kernel *hopeful_kernel(struct stmt *plan)
{
    plan = sole_statement(plan);
    bool is_guarded = plan->kind == STMT_IF && plan->otherwise && is_construct(plan->otherwise, CONSTRUCT_LAUNCH);
    return launched_by(is_guarded ? plan->body : plan);
}

static bool spread_in_plan(struct stmt *stmt, void *spreader)
{
    struct kernel *kernel = hopeful_kernel(stmt);
    if (kernel)
        spread_kernel(spreader, kernel);
    return !kernel;
}

/* A loop that the source leaves for the compiler to prove parallel counts, even if the proof has failed. */
static bool has_parallel_loop(const struct action *action, const struct token *statement)
{
    const struct region *region = action->region;
    bool is_left_to_proof = false;
    for (const struct token *token = action->first; token < statement; token++)
        is_left_to_proof |= token_is(token, "auto");
    if (region->is_serial)
        return false;
    return region->is_splittable || holds_construct(region->body, 1U << CONSTRUCT_LOOP) ||
           ((is_left_to_proof || observes_threads(region->body)) && token_is(statement, "for"));
}

static void serve(const struct module *module, const struct action *action, const struct spread_request *request)
{
    struct region *region = action->region;
    struct spreader s = {module, region, request, hopeful_kernel(region->plan), false};
    if ((request->flags & FERRY_SPREAD_BLOCKS) || has_parallel_loop(action, request->statement))
        visit_stmt(region->plan, &(struct visitor){.stmt = spread_in_plan, .context = &s});
    if (!s.has_loop)
        error_at(request->pragma + 2, "'spread' must be followed by a parallel loop that is offloaded");
    region->defers_data = s.only_kernel && s.only_kernel->spread && !action->request;
}

void spread_loops(struct module *module)
{
    LIST_EACH(action, module->regions)
        LIST_EACH(request, (*action)->region->spread_requests)
            serve(module, *action, request);
}
