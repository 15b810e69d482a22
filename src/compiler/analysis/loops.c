/* loops.c: automatic parallelisation. From the outside in, each loop of a `kernels` region, and each `loop auto`,
 * becomes parallel if its scalars can be privatised or reduced (scalars.c) and its iterations are independent
 * (dependence.c). What the proof assumes becomes the loop's guard, which the host tests: see plan/regions.c. A loop
 * that a directive declares parallel only has its scalars settled. */
#include "analysis/alias.h"
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "analysis/effects.h"
#include "analysis/launch.h"
#include "analysis/reductions.h"
#include "analysis/scalars.h"
#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"

/* Each iteration sets a linear variable, whether or not the one before has advanced it. */
static struct stmt *with_linear_value(const struct private_item *item, struct stmt *before, struct stmt *body)
{
    struct symbol *next = append_variable(before, "next", clone_expr(item->item));
    struct stmt *turn = new_stmt(STMT_BLOCK, body->first);
    append(turn, new_expression(build_assign(clone_expr(item->item), use(next))));
    append(turn,
           new_expression(build_assign(use(next), build_binary(OP_ADD, use(next), clone_expr(item->linear_step)))));
    append(turn, body);
    return turn;
}

private_list visible_reductions(struct stmt *loop, private_list items)
{
    private_list visible = {0};
    LIST_EACH(item, items) {
        struct private_item found;
        struct symbol *variable = root_variable(item->item);
        if (item->flags == PRIVATE_REDUCTION && stmt_mentions(loop->body, variable) &&
            (item->declared || !find_reduction(loop, variable, true, &found) || found.op != item->op))
            LIST_PUSH(visible, *item);
    }
    return visible;
}

void make_sequential(struct stmt *loop)
{
    private_list reductions = visible_reductions(loop, loop->construct->privates);
    const struct construct *construct = loop->construct;
    struct stmt *nest = loop->body, *linear = new_stmt(STMT_BLOCK, loop->first);
    LIST_EACH(item, construct->privates)
        if (item->linear_step)
            nest = with_linear_value(item, linear, nest);
    for (int i = construct->nest.count - 1; i >= 0; i--) {
        nest = dimension_as_loop(&construct->nest.items[i], nest);
        nest->is_sequential = true;
        nest->first = loop->first;
    }
    if (linear->children.count) {
        append(linear, nest);
        nest = linear;
    }
    nest = with_reduction_copies(reductions, nest);
    struct stmt *scope = new_construct(CONSTRUCT_SCOPE, nest, loop->first);
    LIST_EACH(item, construct->privates)
        if (item->flags == PRIVATE_FIRST)
            LIST_PUSH(scope->construct->privates, *item);
    *loop = *(scope->construct->privates.count ? scope : nest);
}

static const char if_independent[] = "if its iterations are independent, mark it '#pragma acc loop independent'";

static bool find_impure_call(struct expr *expr, void *found)
{
    if (!*(struct expr **)found && expr->kind == EXPR_CALL && effects_of_call(expr).kinds)
        *(struct expr **)found = expr;
    return true;
}

static const char *obstacle_in_calls(struct stmt *body)
{
    struct expr *call = NULL;
    if (has_only_pure_calls(body))
        return NULL;
    visit_stmt(body, &(struct visitor){.expr = find_impure_call, .context = &call});
    struct effects effects = call ? effects_of_call(call) : effects_of_calls(body);
    if (effects.unseen)
        return arena_format("%s; %s", effects.unseen, if_independent);
    if (!call)
        return arena_format("it calls a function that has side effects; %s", if_independent);
    return arena_format("it calls '%s' (line %d), which %s; %s", called_function(call)->name, call->first->line,
                        effects.kinds & EFFECT_WRITES     ? "writes memory"
                        : effects.kinds & EFFECT_OTHER    ? "has side effects"
                        : effects.kinds & EFFECT_READS    ? "reads memory"
                        : effects.kinds & EFFECT_RECURSES ? "is recursive"
                                                          : "depends on its thread",
                        if_independent);
}

static const char *obstacle_to_proof(struct stmt *loop)
{
    usage uses = usage_of(loop->body);
    LIST_EACH(dimension, loop->construct->nest) {
        if (may_change(uses, dimension->index))
            return "it changes its own index";
        if (has_side_effects(dimension->first) || has_side_effects(dimension->bound) ||
            has_side_effects(dimension->step))
            return "its bounds have side effects";
        LIST_EACH(used, uses)
            if (used->is_written && type_is_scalar(used->symbol->type) && dimension_mentions(dimension, used->symbol))
                return arena_format("it changes '%s', on which its bounds depend", used->symbol->name);
    }
    if (holds_statement(loop->body, STMT_GOTO) || holds_statement(loop->body, STMT_RETURN))
        return "it holds a jump";
    return obstacle_in_calls(loop->body);
}

static bool host_can_test(const struct surroundings *s, struct stmt *loop, struct expr *guard)
{
    if (!s->action)
        return false;
    struct launch *launch = launch_of(s->action->region->captures, s->outermost);
    return known_at_launch(launch, guard) && (loop == s->outermost || !may_overwrite(launch, guard, loop, s->options));
}

/* A reduction by && or || leaves 0 or 1 even if no step runs, so it must start from one of those. */
static const char *guard_truth_values(const struct surroundings *s, struct stmt *loop)
{
    LIST_EACH(item, loop->construct->privates) {
        if (!needs_truth_value(item))
            continue;
        struct symbol *variable = root_variable(item->item);
        if (loop == s->outermost && s->action && find_capture(s->action->region->captures, variable)) {
            struct expr *is_truth =
                build_binary(OP_EQUAL, use(variable), build_unary(OP_NOT, build_unary(OP_NOT, use(variable))));
            loop->construct->guard = build_both(loop->construct->guard, is_truth);
        } else if (loop == s->outermost || !is_construct(s->outermost, CONSTRUCT_LOOP) ||
                   !find_private(s->outermost->construct->privates, variable)) {
            return arena_format("'%s' may hold another value than 0 or 1", variable->name);
        }
    }
    return NULL;
}

/* `guard` is what the loop's scalars and header need. */
static const char *prove(const struct surroundings *s, struct stmt *loop, struct expr *guard)
{
    struct dependence dependence = loop_dependence(loop, s->outermost, s->options);
    if (dependence.directions == (DEPENDENCE_FORWARD | DEPENDENCE_BACKWARD))
        return arena_format("%s; %s", dependence.reason, if_independent);
    if (dependence.directions)
        return arena_format("%s; it would be parallel if it read one array and wrote another", dependence.reason);
    guard = build_both(guard, dependence.guard);
    if (guard && !host_can_test(s, loop, guard))
        return arena_format("its independence depends on values that the host cannot test; %s", if_independent);
    loop->construct->guard = build_both(precondition_of(guard), guard);
    return guard_truth_values(s, loop);
}

/* Returns null, or why the loop must stay sequential; it is then unchanged. */
static const char *try_parallel(const struct surroundings *s, struct stmt *stmt, struct stmt *candidate)
{
    const char *reason = obstacle_to_proof(candidate);
    if (reason)
        return reason;
    struct expr *guard = NULL;
    LIST_EACH(dimension, candidate->construct->nest)
        guard = build_both(guard, dimension_no_wrap(dimension));
    const struct symbol *shared = rule_out_aliased_scalars(s, candidate, &guard);
    shared = shared ? shared : settle_scalars(s, candidate);
    if (shared)
        return arena_format("one iteration passes '%s' on to another; if it need not, declare that inside the loop",
                            shared->name);
    struct stmt original = *stmt;
    *stmt = *candidate;
    if ((reason = prove(s, stmt, guard)))
        *stmt = original;
    return reason;
}

static void note_sequential(const struct surroundings *s, const struct stmt *stmt, const char *reason)
{
    if (s->options->info)
        note_at(stmt->first, "loop stays sequential: %s", reason);
}

/* Returns the parallel loop that `stmt` has become, or null. */
static struct stmt *parallelise_plain_loop(struct surroundings *s, struct stmt *stmt)
{
    struct dimension header;
    const char *fault = loop_read_header(stmt, &header);
    /* The guard tests that an index does not wrap around, unless the loop relies on that to end. */
    if (fault && (loop_read_marked_header(stmt, &header) || stmt->expr->op == OP_NOT_EQUAL)) {
        note_sequential(s, stmt, fault);
        return NULL;
    }
    struct stmt *candidate = new_construct(CONSTRUCT_LOOP, NULL, stmt->first);
    struct construct *loop = candidate->construct;
    loop->is_free = loop->forks = loop->needs_proof = loop->infers_reductions = true;
    struct symbol *index = loop_absorb(candidate, clone_stmt(stmt));
    bool keeps_index = index != loop->nest.items[0].index && is_live_after(s, stmt, index);
    const char *reason = fault && keeps_index ? fault : try_parallel(s, stmt, candidate);
    if (reason) {
        note_sequential(s, stmt, reason);
        return NULL;
    }
    if (!keeps_index)
        return stmt;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first), *inner = moved(stmt);
    append(block, inner);
    append(block, new_expression(build_assign(use(index), dimension_value(&header, dimension_count(&header)))));
    *stmt = *block;
    s->path = NEW(struct path, stmt, 0, s->path);
    s->outermost = s->outermost == stmt ? inner : s->outermost;
    return inner;
}

static void settle(struct stmt *stmt, void *context)
{
    struct surroundings s = *(struct surroundings *)context;
    bool is_loop = stmt->kind == STMT_FOR || is_construct(stmt, CONSTRUCT_LOOP);
    if (!s.outermost)
        s.outermost = stmt;
    if (stmt->kind == STMT_FOR && !stmt->is_sequential && s.action && s.action->region->is_splittable) {
        struct stmt *loop = parallelise_plain_loop(&s, stmt);
        stmt = loop ? loop : stmt;
    } else if (is_construct(stmt, CONSTRUCT_LOOP) && stmt->construct->needs_proof) {
        const char *reason = try_parallel(&s, stmt, clone_stmt(stmt));
        if (reason) {
            note_sequential(&s, stmt, reason);
            make_sequential(stmt);
        }
    } else if (is_construct(stmt, CONSTRUCT_LOOP)) {
        settle_scalars(&s, stmt);
    }
    /* The host runs a sequential loop around the nests of a splittable region. */
    if (s.outermost == stmt && (!is_loop || (stmt->kind == STMT_FOR && s.action && s.action->region->is_splittable)))
        s.outermost = NULL;
    if (stmt->kind != STMT_BLOCK) {
        each_substatement(stmt, settle, &s);
        return;
    }
    struct path step = {stmt, 0, s.path};
    for (s.path = &step; step.child < stmt->children.count; step.child++)
        settle(stmt->children.items[step.child], &s);
}

void settle_loops(struct module *module)
{
    const struct function *function = NULL;
    usage function_uses = {0};
    LIST_EACH(entry, module->regions) {
        const struct action *action = *entry;
        struct stmt *body = action->region->body;
        if (action->function != function) {
            function = action->function;
            function_uses = usage_of(function->body);
            note_steady_parameters(function, function_uses);
        }
        settle(body, &(struct surroundings){module->options, action, body, usage_of(body), function_uses, NULL, NULL});
    }
    LIST_EACH(routine, module->routines) {
        struct stmt *body = (*routine)->body;
        if (!body || !holds_construct(body, 1U << CONSTRUCT_LOOP))
            continue;
        usage uses = usage_of(body);
        note_steady_parameters((*routine)->symbol->function, uses);
        settle(body, &(struct surroundings){module->options, NULL, body, uses, uses, NULL, NULL});
    }
}
