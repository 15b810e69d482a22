/* regions.c: a launch is the only barrier between gangs, so a region whose parts must follow each other becomes several
 * kernels. The host runs the control flow around them, and reads what it needs to know back from the device.
 *
 *     kernels { while (error > limit) { for (i) ...; error = ...; } }
 * becomes
 *     while (error > limit) { launch the loop; launch the statement after it; }
 *
 * A loop whose proof has a guard gets a second, sequential kernel, and the host chooses between them. */
#include "plan/plan.h"

#include "analysis/analysis.h"
#include "analysis/flow.h"
#include "analysis/launch.h"
#include "analysis/reductions.h"
#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "support/text.h"

struct planner {
    struct module *module;
    struct action *action;
    struct region *region;
    LIST(struct kernel *) kernels;
    struct stmt *pending;                                      /* sequential code that no kernel has taken yet */
    struct text implicit[(FERRY_MAP_TO | FERRY_MAP_FROM) + 1]; /* the names that are copied so with no clause */
};

static bool has_parallel_loop(struct stmt *stmt)
{
    return holds_construct(stmt, 1U << CONSTRUCT_LOOP);
}

static struct stmt *new_launch(struct planner *p, struct stmt *body)
{
    const struct token *at = p->region->is_splittable ? body->first : p->action->first;
    struct kernel *kernel = NEW(struct kernel, .token = at, .body = body, .region = p->region,
                                .privates = clone_privates(p->region->privates));
    kernel->name = arena_format("%s_%d_%s_%d", p->action->function->symbol->name, at->line, p->module->id,
                                p->module->kernels.count);
    kernel->number = p->module->kernels.count;
    LIST_PUSH(p->module->kernels, kernel);
    LIST_PUSH(p->kernels, kernel);
    struct stmt *launch = new_construct(CONSTRUCT_LAUNCH, NULL, at);
    launch->construct->kernel = kernel;
    return launch;
}

struct guards {
    struct expr *all;
    struct stmt *body;
    struct launch *launch;
    const struct options *options;
};

/* The guard of the loop that starts the kernel speaks of the values at that moment. */
static bool can_test(const struct guards *guards, struct stmt *loop)
{
    struct expr *guard = loop->construct->guard;
    return loop == sole_statement(guards->body) ||
           (known_at_launch(guards->launch, guard) && !may_overwrite(guards->launch, guard, loop, guards->options));
}

static bool includes_test(const struct expr *all, const struct expr *test)
{
    return all && (expr_equal(all, test) ||
                   (all->kind == EXPR_BINARY && all->op == OP_AND &&
                    (includes_test(all->operands.items[0], test) || includes_test(all->operands.items[1], test))));
}

static void add_tests(struct guards *guards, const struct expr *guard)
{
    if (guard->kind == EXPR_BINARY && guard->op == OP_AND) {
        add_tests(guards, guard->operands.items[0]);
        add_tests(guards, guard->operands.items[1]);
    } else if (!includes_test(guards->all, guard)) {
        guards->all = build_both(guards->all, clone_expr(guard));
    }
}

static bool drop_guarded(struct stmt *stmt, void *context)
{
    (void)context;
    if (!is_construct(stmt, CONSTRUCT_LOOP))
        return true;
    bool is_guarded = stmt->construct->guard;
    LIST_EACH(item, stmt->construct->privates)
        is_guarded |= stmt->construct->needs_proof && needs_truth_value(item);
    if (is_guarded)
        make_sequential(stmt);
    return true;
}

static bool gather_guard(struct stmt *stmt, void *context)
{
    struct guards *guards = context;
    struct expr *guard = is_construct(stmt, CONSTRUCT_LOOP) ? stmt->construct->guard : NULL;
    if (guard && !can_test(guards, stmt))
        visit_stmt(stmt, &(struct visitor){.stmt = drop_guarded});
    else if (guard)
        add_tests(guards, guard);
    return true;
}

/* Where a proof has a guard, a second kernel runs if the guard fails. */
static struct stmt *launch_guarded(struct planner *p, struct stmt *body)
{
    struct guards guards = {NULL, body, launch_of(p->region->captures, body), p->module->options};
    visit_stmt(body, &(struct visitor){.stmt = gather_guard, .context = &guards});
    if (!guards.all)
        return new_launch(p, body);
    struct stmt *careful = clone_stmt(body), *hopeful = new_launch(p, body);
    visit_stmt(careful, &(struct visitor){.stmt = drop_guarded});
    if (p->module->options->info)
        note_at(body->first, "a run-time test for overlap chooses between this loop and a sequential version");
    return new_if(guards.all, hopeful, new_launch(p, careful));
}

static void flush(struct planner *p, struct stmt *plan)
{
    if (p->pending)
        append(plan, new_launch(p, p->pending));
    p->pending = NULL;
}

static void run_on_device(struct planner *p, struct stmt *stmt)
{
    if (!p->pending)
        p->pending = new_stmt(STMT_BLOCK, stmt->first);
    append(p->pending, stmt);
}

static void declare_local(struct planner *p, struct symbol *variable)
{
    LIST_PUSH(p->region->locals, variable);
    facts_of(variable)->is_generated = true;
    struct capture capture = {
        .symbol = variable, .rule = FERRY_ADDRESS_POINTER, .shares_when_written = true, .implicit = NEW(data_list, 0)};
    capture.kind = variable->type->kind == TYPE_POINTER ? CAPTURE_POINTER
                   : type_is_scalar(variable->type)     ? CAPTURE_VALUE
                                                        : CAPTURE_REFERENCE;
    LIST_PUSH(*capture.implicit, (struct data_item){.expr = use(variable), .name = variable->name});
    LIST_PUSH(p->region->captures, capture);
}

static bool is_host_value(struct expr *value)
{
    return is_invariant(value, (usage){0}) || (is_decay(value) && named_variable(value));
}

/* The host can own a variable that only its own statements change, if it is a local of the region or a pointer. */
static bool host_computes(const struct planner *p, struct expr *expr)
{
    if (expr->kind == EXPR_BINARY && expr->op == OP_COMMA)
        return host_computes(p, expr->operands.items[0]) && host_computes(p, expr->operands.items[1]);
    struct symbol *target = is_store(expr) ? named_variable(expr->operands.items[0]) : NULL;
    const struct capture *capture = target ? find_capture(p->region->captures, target) : NULL;
    if (!capture || capture->kind != CAPTURE_POINTER)
        return false;
    return expr->operands.count == 1 || is_host_value(expr->operands.items[1]);
}

static struct expr *host_condition(struct planner *p, struct stmt *plan, struct expr *condition)
{
    if (!is_invariant(condition, (usage){0})) {
        struct symbol *holds = new_variable("holds", type_basic(TYPE_BOOL), condition->first);
        declare_local(p, holds);
        run_on_device(p, new_expression(build_assign(use(holds), condition)));
        condition = use(holds);
    }
    flush(p, plan);
    return condition;
}

static void plan_stmt(struct planner *p, struct stmt *plan, struct stmt *stmt);

static struct stmt *plan_block(struct planner *p, struct stmt *stmt)
{
    if (!stmt)
        return NULL;
    struct stmt *plan = new_stmt(STMT_BLOCK, stmt->first);
    plan_stmt(p, plan, stmt);
    flush(p, plan);
    return plan;
}

static void plan_exit_test(struct planner *p, struct stmt *plan, struct expr *condition)
{
    if (!condition)
        return;
    condition = build_unary(OP_NOT, host_condition(p, plan, condition));
    append(plan, new_if(condition, new_stmt(STMT_BREAK, condition->first), NULL));
}

static bool has_host_index(struct stmt *loop)
{
    dimension_list nest = counted_nest(loop);
    return nest.count && loop->children.items[0]->kind == STMT_DECLARATION &&
           is_invariant(dimension_count(nest.items), (usage){0});
}

static void plan_loop(struct planner *p, struct stmt *plan, struct stmt *stmt)
{
    if (has_host_index(stmt)) {
        struct stmt *start = stmt->children.items[0];
        flush(p, plan);
        declare_local(p, start->symbol);
        *start = *new_expression(build_assign(use(start->symbol), start->initializer->value));
        stmt->body = plan_block(p, stmt->body);
        append(plan, stmt);
        return;
    }
    LIST_EACH(start, stmt->children)
        plan_stmt(p, plan, *start);
    flush(p, plan);
    struct stmt *loop = new_stmt(STMT_FOR, stmt->first), *turn = loop->body = new_stmt(STMT_BLOCK, stmt->first);
    plan_exit_test(p, turn, stmt->kind == STMT_DO ? NULL : stmt->expr);
    plan_stmt(p, turn, absorb_continues(stmt->body));
    if (stmt->step)
        plan_stmt(p, turn, new_expression(stmt->step));
    plan_exit_test(p, turn, stmt->kind == STMT_DO ? stmt->expr : NULL);
    flush(p, turn);
    append(plan, loop);
}

static bool needs_host(struct stmt *stmt)
{
    return has_parallel_loop(stmt) || jumps_from(stmt, STMT_BREAK) || jumps_from(stmt, STMT_CONTINUE) ||
           holds_statement(stmt, STMT_GOTO) || holds_statement(stmt, STMT_LABEL);
}

/* The host takes a block apart if it must run some of it, or if it owns a pointer that the block changes. */
static bool is_opened_by_host(struct stmt *stmt)
{
    if (stmt->kind != STMT_BLOCK)
        return false;
    LIST_EACH(used, usage_of(stmt))
        if (used->is_written && !used->is_declared && used->symbol->type->kind == TYPE_POINTER)
            return true;
    return needs_host(stmt);
}

static void plan_stmt(struct planner *p, struct stmt *plan, struct stmt *stmt)
{
    if (stmt->kind == STMT_EMPTY)
        return;
    if (stmt->kind == STMT_DECLARATION) {
        declare_local(p, stmt->symbol);
        if (stmt->initializer)
            plan_stmt(p, plan, new_expression(build_assign(use(stmt->symbol), stmt->initializer->value)));
    } else if (is_opened_by_host(stmt)) {
        LIST_EACH(child, stmt->children)
            plan_stmt(p, plan, *child);
    } else if (!needs_host(stmt) && !(stmt->kind == STMT_EXPRESSION && host_computes(p, stmt->expr))) {
        run_on_device(p, stmt);
    } else if (stmt->kind == STMT_IF) {
        struct expr *condition = host_condition(p, plan, stmt->expr);
        struct stmt *then = plan_block(p, stmt->body);
        append(plan, new_if(condition, then, plan_block(p, stmt->otherwise)));
    } else if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO) {
        plan_loop(p, plan, stmt);
    } else {
        flush(p, plan);
        append(plan, stmt->kind == STMT_CONSTRUCT ? launch_guarded(p, stmt) : stmt);
    }
}

static bool is_plannable_declaration(struct stmt *stmt)
{
    struct symbol *variable = stmt->symbol;
    struct expr *value = stmt->initializer ? stmt->initializer->value : NULL;
    if (variable->type->kind == TYPE_POINTER && value && !is_host_value(value))
        return false;
    const struct type *leaf = variable->type;
    while (leaf->kind == TYPE_POINTER || leaf->kind == TYPE_ARRAY)
        leaf = leaf->base;
    return variable->kind == SYMBOL_VARIABLE && !variable->has_static_storage && type_is_arithmetic(leaf) &&
           !type_is_variably_modified(variable->type) && !facts_of(variable)->is_extent &&
           (!stmt->initializer || (stmt->initializer->value && variable->type->kind != TYPE_ARRAY));
}

static bool find_unplannable(struct stmt *stmt, void *found)
{
    if (stmt->kind == STMT_DECLARATION)
        *(bool *)found |= !is_plannable_declaration(stmt);
    else if (stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN && stmt->expr->type->kind == TYPE_POINTER)
        *(bool *)found |=
            named_variable(stmt->expr->operands.items[0]) && !is_host_value(stmt->expr->operands.items[1]);
    else if (stmt->kind == STMT_GOTO || stmt->kind == STMT_LABEL)
        *(bool *)found = true;
    else if (stmt->kind == STMT_SWITCH || (stmt->kind == STMT_CONSTRUCT && !is_construct(stmt, CONSTRUCT_LOOP)))
        *(bool *)found |= needs_host(stmt);
    return !is_construct(stmt, CONSTRUCT_LOOP) && (is_opened_by_host(stmt) || needs_host(stmt));
}

bool is_plannable(struct stmt *body)
{
    bool is_unplannable = false;
    visit_stmt(body, &(struct visitor){.stmt = find_unplannable, .context = &is_unplannable});
    return !is_unplannable;
}

/* The position of the last child that mentions what the one at `first` declares. */
static int end_of_scope(const struct stmt *block, int first)
{
    const struct stmt *declaration = block->children.items[first];
    int last = declaration->kind == STMT_DECLARATION ? block->children.count - 1 : first;
    while (last > first && !stmt_mentions(block->children.items[last], declaration->symbol))
        last--;
    return last;
}

/* A variable that the host cannot keep may be one that only serial code uses. That code then becomes a block. */
static bool enclose_serial_code(struct stmt *block, void *context)
{
    (void)context;
    if (block->kind != STMT_BLOCK || !needs_host(block))
        return !is_construct(block, CONSTRUCT_LOOP) && block->kind != STMT_BLOCK;
    stmt_list kept = {0};
    for (int first = 0; first < block->children.count; first++) {
        struct stmt *child = block->children.items[first], *run = new_stmt(STMT_BLOCK, child->first);
        bool is_needed = child->kind == STMT_DECLARATION && !is_plannable_declaration(child);
        int last = first;
        for (int i = first; is_needed && i <= last; i++) {
            int end = end_of_scope(block, i);
            last = end > last ? end : last;
            append(run, block->children.items[i]);
        }
        bool is_enclosed = is_needed && !is_opened_by_host(run);
        LIST_PUSH(kept, is_enclosed ? run : child);
        first = is_enclosed ? last : first;
    }
    block->children = kept;
    return true;
}

/* Gangs would run such loops with no barrier between them. A kernel for each is as right, and faster. */
static bool is_row_of_gang_loops(const struct region *region)
{
    struct stmt *body = sole_statement(region->body);
    usage uses = usage_of(body);
    if (body->kind != STMT_BLOCK || !region->has_teams || region->privates.count || observes_threads(body))
        return false;
    LIST_EACH(child, body->children) {
        const struct construct *loop = is_construct(*child, CONSTRUCT_LOOP) ? (*child)->construct : NULL;
        if ((*child)->kind != STMT_EMPTY && !(loop && (loop->is_free || (loop->levels & LEVEL_GANG))))
            return false;
    }
    LIST_EACH(capture, region->captures)
        if (capture->kind != CAPTURE_REFERENCE && may_change(uses, capture->symbol) &&
            !(usage_find(uses, capture->symbol).is_reduced && capture->shares_when_reduced))
            return false;
    return true;
}

static bool keep_in_one_gang(struct stmt *stmt, void *context)
{
    (void)context;
    if (is_construct(stmt, CONSTRUCT_LOOP)) {
        stmt->construct->levels = 0;
        stmt->construct->is_free = true;
    }
    return true;
}

static struct stmt *plan_region(struct planner *p)
{
    struct region *region = p->region;
    if (!has_parallel_loop(region->body) || (!region->is_splittable && !is_row_of_gang_loops(region)))
        return launch_guarded(p, region->body);
    visit_stmt(region->body, &(struct visitor){.stmt = enclose_serial_code});
    if (is_plannable(region->body))
        return plan_block(p, region->body);
    if (p->module->options->info)
        note_at(p->action->first, "one gang runs this region, because the host cannot run the code around its loops");
    region->has_teams = false;
    visit_stmt(region->body, &(struct visitor){.stmt = keep_in_one_gang});
    return launch_guarded(p, region->body);
}

static usage kernel_usage(const struct kernel *kernel)
{
    usage uses = usage_of(kernel->body);
    usage_add_privates(&uses, kernel->privates);
    for (int axis = 0; axis < COUNT_OF(kernel->region->gangs) && kernel->region->gangs[1]; axis++)
        usage_add_expr(&uses, kernel->region->gangs[axis]);
    return uses;
}

static void list_implicit(struct planner *p, const struct data_item *item)
{
    struct text *names = &p->implicit[item->flags & (FERRY_MAP_TO | FERRY_MAP_FROM)];
    if (!facts_of(root_variable(item->expr))->is_resident)
        text_format(names, "%s%s%s", names->length ? ", " : "", item->name, item->only_if_unknown ? "[...]" : "");
}

/* "[...]" stands for an extent that comes from the loops. */
static void note_implicit(const struct planner *p)
{
    static const char *const clauses[] = {NULL, "copyin", "copyout", "copy"};
    struct text all = {0};
    for (int i = 1; i < COUNT_OF(clauses); i++)
        if (p->implicit[i].length)
            text_format(&all, " %s(%s)", clauses[i], text_string(&p->implicit[i]));
    if (all.length && p->module->options->info)
        note_at(p->action->first, "implicit%s", text_string(&all));
}

static bool is_needed_later(const struct planner *p, const struct symbol *variable)
{
    return variable->has_static_storage || is_read_later_in(p->action->function, p->action->first, variable);
}

/* Only now is it known which variables the kernels use, and change. */
static void complete_captures(struct planner *p)
{
    usage all = {0};
    LIST_EACH(kernel, p->kernels) {
        usage_add_stmt(&all, (*kernel)->body);
        usage_add_privates(&all, (*kernel)->privates);
    }
    LIST_EACH(capture, p->region->captures) {
        struct use used = usage_find(all, capture->symbol);
        bool is_changed = may_change(all, capture->symbol);
        if (capture->kind == CAPTURE_POINTER && is_changed && p->region->is_splittable &&
            (p->kernels.count > 1 || is_needed_later(p, capture->symbol)))
            error_at(used.token,
                     "the device changes the pointer '%s', which later code uses; change a copy of it instead",
                     capture->symbol->name);
        if (capture->kind == CAPTURE_VALUE &&
            ((capture->shares_when_written && is_changed) || (capture->shares_when_reduced && used.is_reduced)))
            capture->kind = CAPTURE_REFERENCE;
        if (!used.symbol || !capture->implicit || capture->kind == CAPTURE_VALUE ||
            (capture->kind == CAPTURE_POINTER && symbols_include(p->region->locals, capture->symbol)))
            continue;
        struct data_item inferred = {
            .expr = use(capture->symbol), .name = capture->symbol->name, .only_if_unknown = true};
        LIST_EACH(item, *capture->implicit) {
            if (!is_changed && capture->kind == CAPTURE_REFERENCE && capture->rule != FERRY_ADDRESS_MAPPED &&
                item->expr->kind == EXPR_NAME)
                item->flags &= ~(unsigned)FERRY_MAP_FROM;
            LIST_PUSH(p->action->data, *item);
            if (!item->only_if_unknown)
                list_implicit(p, item);
            inferred.flags |= item->only_if_unknown ? item->flags : 0;
        }
        if (inferred.flags)
            list_implicit(p, &inferred);
    }
    LIST_EACH(kernel, p->kernels)
        LIST_EACH(used, kernel_usage(*kernel)) {
            const struct capture *capture = find_capture(p->region->captures, used->symbol);
            if (capture && !used->is_declared)
                LIST_PUSH((*kernel)->captures, *capture);
            else if (!used->is_declared && !used->symbol->has_static_storage)
                LIST_PUSH((*kernel)->captures, (struct capture){.symbol = used->symbol, .kind = CAPTURE_VALUE});
        }
}

void plan_regions(struct module *module)
{
    LIST_EACH(action, module->regions) {
        struct planner planner = {.module = module, .action = *action, .region = (*action)->region};
        planner.region->plan = plan_region(&planner);
        complete_captures(&planner);
        note_implicit(&planner);
    }
}
