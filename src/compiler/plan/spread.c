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

static struct kernel *launched_by(struct stmt *plan)
{
    plan = plan ? sole_statement(plan) : NULL;
    return plan && is_construct(plan, CONSTRUCT_LAUNCH) ? plan->construct->kernel : NULL;
}

/* The region's one kernel. If a proof has a guard, the one that runs when that holds.
 */
static struct kernel *only_kernel(const struct region *region)
{
    struct stmt *plan = sole_statement(region->plan);
    bool is_guarded = plan->kind == STMT_IF && only_loop(region->body) && launched_by(plan->otherwise);
    return launched_by(is_guarded ? plan->body : plan);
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

static const char *obstacle_in_loop(const struct kernel *kernel, struct launch *launch, struct stmt *loop)
{
    const struct dimension *outer = loop->construct->nest.items;
    if (observes_threads(kernel->body))
        return "its threads ask for their numbers, or wait for each other";
    if (!type_is_integer(outer->index->type) || may_change(usage_of(loop->body), outer->index))
        return "its index is not a plain integer";
    return known_at_launch(launch, dimension_count(outer)) ? NULL : "the host cannot compute its bounds";
}

static const char *split(struct region *region, struct spread *spread)
{
    struct kernel *kernel = only_kernel(region);
    struct stmt *loop = kernel ? only_loop(kernel->body) : NULL;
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
    spread->kernel = kernel;
    region->spread = spread;
    return NULL;
}

static bool is_fixed(const struct expr *step)
{
    return !step || (step->kind == EXPR_INTEGER && step->integer == 0);
}

static void note_data(const struct spread *spread)
{
    LIST_EACH(slice, spread->slices) {
        bool is_whole = false;
        LIST_EACH(other, spread->slices)
            is_whole |= other->variable == slice->variable && !other->stored == !slice->stored &&
                        is_fixed(other->low_step) && is_fixed(other->high_step);
        note_at(spread->request.pragma,
                slice->reduced ? "the devices' results for '%s' are merged"
                : is_whole     ? "what all iterations read of '%s' is copied to each device"
                               : "each device gets only its slices of '%s'",
                slice->variable->name);
    }
}

static void spread_region(struct module *module, struct region *region, const struct spread_request *request)
{
    struct spread *spread = NEW(struct spread, .request = *request);
    const char *obstacle = split(region, spread);
    if (obstacle)
        warning_at(spread->request.pragma, "this loop runs on one device, because %s", obstacle);
    if (obstacle || !module->options->info)
        return;
    note_at(spread->request.pragma, "this loop is spread over the devices%s",
            spread->request.flags & FERRY_SPREAD_NO_HOST ? "" : " and the host");
    note_data(spread);
}

/* A loop that the source leaves for the compiler to prove parallel counts, even if the proof has failed. */
static bool is_parallel_loop(const struct action *action, const struct token *statement)
{
    const struct region *region = action->region;
    bool is_left_to_proof = region->is_splittable;
    for (const struct token *token = action->first; token < statement; token++)
        is_left_to_proof |= token_is(token, "auto");
    if (region->is_serial)
        return false;
    return is_left_to_proof || observes_threads(region->body) ? token_is(statement, "for")
                                                              : only_loop(region->body) != NULL;
}

void spread_loops(struct module *module)
{
    LIST_EACH(action, module->regions)
        LIST_EACH(request, (*action)->region->spread_requests)
            if (!(request->flags & FERRY_SPREAD_BLOCKS) && !is_parallel_loop(*action, request->statement))
                error_at(request->pragma + 2,
                         "'spread' must be followed by an OpenACC or OpenMP parallel loop that is offloaded");
            else if (!(*action)->region->spread)
                spread_region(module, (*action)->region, request);
}
