/* lower_device.c: turns the directives inside device code into constructs. */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/library.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "ir/usage.h"

#include <string.h>

#define WITHOUT_EFFECT                                                                                                \
    (ACC_CACHE | ACC_ROUTINE | OMP_NO_EFFECT | OMP_TRANSFORM | OMP_SECTION | OMP_GROUP_PRIVATE | OMP_DECLARE_TARGET | \
     OMP_DECLARE_REDUCTION | OMP_DECLARE_MAPPER)

struct expr *leaf_condition(const struct directive *directive, const char *leaf)
{
    LIST_EACH(clause, directive->clauses)
        if (clause->spec->id == CLAUSE_IF && (!clause->modifiers.count || has_modifier(clause, leaf)))
            return clone_expr(clause->arguments.items[0].expr);
    return NULL;
}

static void add_task_operand(struct construct *task, enum task_clause clause, struct expr *operand)
{
    if (!operand)
        return;
    LIST_PUSH(task->clauses, clause);
    LIST_PUSH(task->operands, operand);
}

static void add_dependences(struct construct *task, const struct directive *directive)
{
    LIST_EACH(clause, directive->clauses) {
        if (clause->spec->id != CLAUSE_DEPEND)
            continue;
        if (clause->modifiers.count != 1 || clause->iterators.count) {
            error_at(clause->first, "in device code, 'depend' takes one dependence type and no iterator");
            continue;
        }
        /* The types that let siblings overlap, or run in any order, are also met by running them in order. */
        enum task_clause type = has_modifier(clause, "in") ? TASK_READS : TASK_WRITES;
        if (has_modifier(clause, "depobj"))
            error_at(clause->first, "'depobj' is not supported in device code");
        LIST_EACH(argument, clause->arguments)
            add_task_operand(task, type,
                             build_index(build_address(first_element(argument->expr)), build_long(0, clause->first)));
    }
}

struct stmt *followed_by_barrier(const struct directive *directive, struct stmt *stmt)
{
    if (find_clause(directive, CLAUSE_NOWAIT))
        return stmt;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    append(block, stmt);
    append(block, new_construct(CONSTRUCT_BARRIER, NULL, stmt->first));
    return block;
}

/* A construct around `body` that takes the directive's private items. */
static struct stmt *privatising(struct device_scope scope, enum construct_kind kind, const struct directive *directive,
                                struct stmt *body)
{
    body = with_private_copies(clause_items(directive, CLAUSE_PRIVATE), body);
    struct stmt *stmt = new_construct(kind, body, directive->words);
    stmt->construct->privates = lower_privates(scope.reader, directive);
    return stmt;
}

/* A gang loop's reduction is normally complete only when the kernel ends. If the teams use the variable outside that
 * loop, each merges its part as it leaves the loop. */
static bool complete_early_reductions(struct stmt *stmt, void *context)
{
    const struct stmt *teams = context;
    if (!is_construct(stmt, CONSTRUCT_LOOP) || !(stmt->construct->levels & LEVEL_GANG))
        return true;
    struct stmt *loop = moved(stmt);
    *stmt = *new_stmt(STMT_EMPTY, loop->first);
    usage elsewhere = usage_of(teams->body);
    private_list early = {0};
    LIST_EACH(item, loop->construct->privates) {
        struct symbol *variable = root_variable(item->item);
        if ((item->flags & PRIVATE_REDUCTION) && stmt_mentions(teams->body, variable) &&
            !usage_find(elsewhere, variable).is_declared && !find_private(teams->construct->privates, variable))
            LIST_PUSH(early, *item);
    }
    *stmt = *with_locked_reductions(clone_privates(early), loop);
    return false;
}

static struct stmt *lower_teams(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                                struct stmt *body)
{
    struct region *region = scope.region;
    if (!region || (scope.enclosing & ~(OMP_TARGET | OMP_METADIRECTIVE))) {
        error_at(directive->words, "'teams' must stand directly inside 'target'");
        return body;
    }
    region->has_teams = true;
    region->gangs[0] = clause_value(directive, CLAUSE_GANG_COUNT);
    if (find_clause(directive, CLAUSE_THREAD_LIMIT))
        region->threads = clause_value(directive, CLAUSE_THREAD_LIMIT);
    struct expr *condition = leaf_condition(directive, "teams");
    if (condition)
        region->gangs[0] =
            build_choice(condition, region->gangs[0] ? region->gangs[0] : build_long(0, condition->first),
                         build_long(1, condition->first));
    scope.enclosing |= OMP_TEAMS;
    if (leaves != OMP_TEAMS)
        return lower_leaves(scope, directive, leaves & ~OMP_TEAMS, body);
    lower_device_code(scope, body);
    directive = with_default_sharing(directive, body);
    struct stmt *stmt = privatising(scope, CONSTRUCT_SCOPE, directive, body);
    visit_stmt(stmt->body, &(struct visitor){.stmt = complete_early_reductions, .context = stmt});
    private_list privates = stmt->construct->privates;
    stmt->construct->privates = (private_list){0};
    LIST_EACH(item, privates)
        if (item->flags & PRIVATE_REDUCTION)
            LIST_PUSH(region->privates, *item);
        else
            LIST_PUSH(stmt->construct->privates, *item);
    return stmt->construct->privates.count ? stmt : stmt->body;
}

struct expr *requested_threads(const struct directive *directive)
{
    struct expr *count = clause_value(directive, CLAUSE_THREAD_COUNT),
                *condition = leaf_condition(directive, "parallel");
    if (!condition || !(directive->leaves & OMP_PARALLEL))
        return count;
    return build_choice(condition, count ? count : build_long(0, condition->first), build_long(1, condition->first));
}

static struct stmt *lower_parallel(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                                   struct stmt *body)
{
    scope.enclosing |= OMP_PARALLEL;
    struct stmt *fork;
    if (leaves == OMP_PARALLEL) {
        lower_device_code(scope, body);
        fork = privatising(scope, CONSTRUCT_FORK, with_default_sharing(directive, body), body);
    } else {
        fork = new_construct(CONSTRUCT_FORK, lower_leaves(scope, directive, leaves & ~OMP_PARALLEL, body),
                             directive->words);
    }
    fork->construct->value = requested_threads(directive);
    return fork;
}

static struct stmt *lower_single(struct device_scope scope, const struct directive *directive, struct stmt *body)
{
    struct stmt *single =
        new_construct(CONSTRUCT_SINGLE, privatising(scope, CONSTRUCT_SCOPE, directive, body), directive->words);
    single->construct->operands = clause_items(directive, CLAUSE_COPYPRIVATE);
    if (single->construct->operands.count)
        single->construct->gpu_obstacle = "copyprivate";
    return followed_by_barrier(directive, single);
}

static bool depends_on_all_memory(const struct directive *directive)
{
    LIST_EACH(clause, directive->clauses)
        if (clause->spec->id == CLAUSE_DEPEND && clause->word)
            return true;
    return false;
}

static struct stmt *after_earlier_tasks(struct stmt *stmt)
{
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    append(block, new_construct(CONSTRUCT_TASK_WAIT, NULL, stmt->first));
    append(block, stmt);
    return block;
}

/* Two kinds of task are undeferred: one that depends on all memory, so that it precedes its later siblings, and one
 * that joins a reduction, whose original may be a copy that the creating thread changes without a lock. */
static struct stmt *lower_task(struct device_scope scope, const struct directive *directive, struct stmt *body)
{
    body = with_task_reductions(scope.reader, directive, body);
    directive = with_default_sharing(directive, body);
    struct stmt *stmt = privatising(scope, CONSTRUCT_TASK, directive, body);
    struct construct *task = stmt->construct;
    add_dependences(task, directive);
    struct expr *condition = leaf_condition(directive, "task");
    if (depends_on_all_memory(directive) || find_clause(directive, CLAUSE_IN_REDUCTION))
        condition = build_both(condition, build_long(0, directive->words));
    add_task_operand(task, TASK_DEFERRED_IF, condition);
    struct expr *event = clause_value(directive, CLAUSE_DETACH);
    if (event) { /* the host's OpenMP needs a plain variable of its own type */
        replace_in_stmt(stmt->body, event, build_external("ferry_event", type_unqualified(event->type), event->first));
        task->value = event;
        task->gpu_obstacle = "a detached task";
    }
    add_task_operand(task, TASK_FINAL_IF, clause_value(directive, CLAUSE_FINAL));
    LIST_EACH(item, clause_items(directive, CLAUSE_SHARED))
        LIST_PUSH(task->shared, root_variable(*item));
    LIST_EACH(item, clause_items(directive, CLAUSE_IN_REDUCTION))
        LIST_PUSH(task->shared, root_variable(*item));
    const struct clause *rule = find_clause(directive, CLAUSE_DEFAULT);
    task->shares_all = rule && !strcmp(rule->word, "shared");
    return depends_on_all_memory(directive) ? after_earlier_tasks(stmt) : stmt;
}

static struct stmt *lower_synchronisation(const struct directive *directive, leaf_set leaf, struct stmt *body)
{
    const struct token *at = directive->words;
    if (leaf == OMP_BARRIER)
        return new_construct(CONSTRUCT_BARRIER, NULL, at);
    if (leaf == OMP_FLUSH)
        return new_expression(build_intrinsic(INTRINSIC_FENCE, at));
    if (leaf == OMP_CRITICAL) {
        const struct clause *name = find_clause(directive, CLAUSE_NAME);
        struct stmt *critical = new_construct(CONSTRUCT_CRITICAL, body, at);
        critical->construct->text = name ? name->arguments.items[0].key : "";
        return critical;
    }
    if (leaf != OMP_TASKWAIT)
        return new_construct(leaf == OMP_ORDERED ? CONSTRUCT_ORDERED : CONSTRUCT_TASK_GROUP, body, at);
    struct stmt *wait = new_construct(CONSTRUCT_TASK_WAIT, NULL, at);
    if (!depends_on_all_memory(directive))
        add_dependences(wait->construct, directive);
    return wait;
}

static struct stmt *lower_error(const struct directive *directive)
{
    const struct token *at = directive->words;
    const struct clause *when = find_clause(directive, CLAUSE_AT), *severity = find_clause(directive, CLAUSE_SEVERITY);
    bool is_fatal = !severity || !strcmp(severity->word, "fatal");
    struct expr *message = clause_value(directive, CLAUSE_MESSAGE);
    message = message ? message : build_text("the 'error' directive was met", at);
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    if (!when || !strcmp(when->word, "compilation")) {
        const struct expr *text = without_conversions(message);
        (is_fatal ? error_at : warning_at)(
            at, "%s", text->kind == EXPR_STRING ? text->string.bytes : "the 'error' directive was met");
        return block;
    }
    struct expr *stream = build_external("ferry_stderr", type_pointer(type_basic(TYPE_VOID)), at);
    stream->symbol->name = "stderr";
    append(block, new_expression(build_builtin_call(
                      "fprintf", EXPRS(stream, build_text("%s:%d: %s: %s\n", at), build_text(at->file->name, at),
                                       build_integer(at->line, INT_TYPE, at),
                                       build_text(is_fatal ? "error" : "warning", at), build_decay(message)))));
    if (is_fatal)
        append(block, new_expression(build_builtin_call("exit", EXPRS(build_integer(1, INT_TYPE, at)))));
    return block;
}

static struct stmt *lower_single_leaf(struct device_scope scope, const struct directive *directive, leaf_set leaf,
                                      struct stmt *body)
{
    if (leaf & (ACC_ATOMIC | OMP_ATOMIC))
        return lower_atomic(scope.reader, directive, body);
    if (leaf == OMP_SINGLE)
        return lower_single(scope, directive, body);
    if (leaf == OMP_TASK)
        return lower_task(scope, directive, body);
    if (leaf == OMP_SCOPE)
        return followed_by_barrier(directive, privatising(scope, CONSTRUCT_SCOPE, directive, body));
    if (leaf & (OMP_BARRIER | OMP_FLUSH | OMP_CRITICAL | OMP_TASKWAIT | OMP_TASKGROUP | OMP_ORDERED))
        return lower_synchronisation(directive, leaf, body);
    if (leaf == OMP_ERROR)
        return lower_error(directive);
    if (leaf == OMP_SCAN) {
        error_at(directive->words, "'scan' must stand directly in a loop that has an 'inscan' reduction");
    } else if (leaf == OMP_ALLOCATE) {
        struct expr *alignment = clause_value(directive, CLAUSE_ALIGN);
        LIST_EACH(item, clause_items(directive, CLAUSE_NAME))
            if (alignment)
                constant_integer(alignment, &root_variable(*item)->alignment);
    } else if (!(leaf & WITHOUT_EFFECT)) {
        error_at(directive->words, "'%s' is not supported in device code", directive->name);
    }
    return body ? body : new_stmt(STMT_EMPTY, directive->first);
}

static struct stmt *lower_any_leaves(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                                     struct stmt *body)
{
    if (leaves & (ACC_COMPUTE | OMP_DEVICE)) {
        error_at(directive->words, "'%s' cannot be nested in device code", directive->name);
        return new_stmt(STMT_EMPTY, directive->first);
    }
    if (leaves & OMP_TEAMS)
        return lower_teams(scope, directive, leaves, body);
    if ((leaves & OMP_PARALLEL) && !(leaves & (OMP_FOR | OMP_LOOP | OMP_SECTIONS)))
        return lower_parallel(scope, directive, leaves, body);
    if (leaves & OMP_MASKED) {
        struct expr *filter = clause_value(directive, CLAUSE_FILTER);
        struct stmt *masked = new_construct(
            CONSTRUCT_SINGLE, lower_leaves(scope, directive, leaves & ~OMP_MASKED, body), directive->words);
        masked->construct->value = filter ? filter : build_long(0, directive->words);
        return masked;
    }
    if (leaves & OMP_SECTIONS)
        return lower_sections(scope, directive, leaves, body);
    if (leaves & OMP_TASKLOOP)
        return with_task_reductions(scope.reader, directive, lower_loop(scope, directive, leaves, body));
    if (leaves & (ACC_LOOP | OMP_LOOPS))
        return lower_loop(scope, directive, leaves, body);
    if (leaves & OMP_REORDER) {
        body = reorder_loops(directive, without_transformations(body));
        leaves = 0;
    }
    scope.enclosing |= leaves;
    lower_device_code(scope, body);
    return leaves ? lower_single_leaf(scope, directive, leaves, body) : body;
}

struct stmt *lower_leaves(struct device_scope scope, const struct directive *directive, leaf_set leaves,
                          struct stmt *body)
{
    struct stmt source = body ? *body : (struct stmt){0}, *lowered = lower_any_leaves(scope, directive, leaves, body);
    if ((leaves | OMP_TARGET) == (directive->leaves | OMP_TARGET))
        check_default_none(directive, &source, lowered);
    return lowered;
}

static struct expr *either(const struct expr *condition, struct expr *chosen, struct expr *other)
{
    struct expr *any = build_long(0, condition->first);
    return build_choice(clone_expr(condition), chosen ? chosen : any, other ? other : clone_expr(any));
}

/* Where a metadirective may choose `teams`, the host tests the same conditions to shape the launch. It can be wrong
 * if the region falls back, so an alternative without `teams` also keeps to the first gang. */
static struct stmt *lower_team_alternatives(struct device_scope scope, struct stmt *stmt)
{
    struct region *region = scope.region;
    struct expr *limit = region->threads, *gangs = NULL, *threads = NULL;
    struct stmt *chain = NULL;
    for (int i = stmt->children.count - 1; i >= 0; i--) {
        struct stmt *chosen = stmt->children.items[i];
        const struct token *at = chosen->first;
        bool has_teams = chosen->directive->leaves & OMP_TEAMS;
        region->gangs[0] = build_long(1, at);
        region->threads = clone_expr(limit);
        lower_device_code(scope, chosen);
        if (!has_teams)
            chosen = new_if(build_unary(OP_NOT, build_intrinsic(INTRINSIC_GANG, at)), chosen, NULL);
        const struct expr *condition = stmt->directive->conditions.items[i];
        gangs = chain ? either(condition, region->gangs[0], gangs) : region->gangs[0];
        threads = chain ? either(condition, region->threads, threads) : region->threads;
        chain = chain ? new_if(clone_expr(condition), chosen, chain) : chosen;
    }
    region->gangs[0] = gangs;
    region->threads = threads;
    region->shape_needs_place = true;
    return chain;
}

static struct stmt *lower_alternatives(struct device_scope scope, struct stmt *stmt)
{
    scope.enclosing |= OMP_METADIRECTIVE;
    LIST_EACH(child, stmt->children)
        if (scope.region && ((*child)->directive->leaves & OMP_TEAMS))
            return lower_team_alternatives(scope, stmt);
    struct stmt *chain = NULL;
    for (int i = stmt->children.count - 1; i >= 0; i--) {
        struct stmt *chosen = stmt->children.items[i];
        lower_device_code(scope, chosen);
        chain = chain ? new_if(clone_expr(stmt->directive->conditions.items[i]), chosen, chain) : chosen;
    }
    return chain;
}

/* The host's own routine would change the host's setting, which a gang's forks do not read. */
static void lower_team_size_call(struct stmt *stmt)
{
    const struct symbol *callee = called_function(stmt->expr);
    if (!callee || strcmp(callee->name, "omp_set_num_threads") != 0 || stmt->expr->operands.count != 2)
        return;
    expr_list arguments = EXPRS(build_intrinsic(INTRINSIC_FORK_DEPTH, stmt->first), stmt->expr->operands.items[1]);
    struct expr *call = build_intrinsic_call(INTRINSIC_SET_TEAM_SIZE, type_basic(TYPE_VOID), arguments);
    *stmt = *new_hint(NULL, new_expression(call), stmt->first);
    stmt->construct->gpu_obstacle = "a call of 'omp_set_num_threads'";
}

static bool lower_stmt(struct stmt *stmt, void *context)
{
    const struct device_scope *scope = context;
    if (stmt->kind == STMT_EXPRESSION)
        lower_team_size_call(stmt);
    if (stmt->kind != STMT_DIRECTIVE)
        return true;
    const struct directive *directive = stmt->directive;
    bool is_overridden = directive->is_dropped || ((directive->leaves & ACC_ANY) && (scope->enclosing & OMP_TARGET));
    is_overridden |= (directive->leaves & OFFLOAD_ANY) != 0; /* the code is on the device already */
    if (directive->leaves & OFFLOAD_RUN)
        keep_result(directive, stmt->body);
    if (directive->is_unread && !is_overridden && !(directive->leaves & OMP_HOST_ONLY))
        is_overridden = true; /* host OpenMP in a function that has OpenACC directives too */
    struct stmt *body = stmt->body, *lowered;
    if (is_overridden) {
        lower_device_code(*scope, body);
        lowered = body ? body : new_stmt(STMT_EMPTY, stmt->first);
    } else if (directive->leaves & OMP_METADIRECTIVE) {
        lowered = lower_alternatives(*scope, stmt);
    } else {
        lowered = lower_leaves(*scope, directive, directive->leaves, body);
    }
    *stmt = *lowered;
    return false;
}

static bool lower_expr(struct expr *expr, void *context)
{
    const struct device_scope *scope = context;
    if (expr->kind != EXPR_CALL)
        return true;
    LIST_EACH(operand, expr->operands)
        visit_expr(*operand, &(struct visitor){lower_stmt, lower_expr, context});
    select_variant(scope->reader, expr, scope->enclosing);
    resolve_indirect_call(scope->reader, expr);
    return false;
}

void lower_device_code(struct device_scope scope, struct stmt *stmt)
{
    visit_stmt(stmt, &(struct visitor){lower_stmt, lower_expr, &scope});
}
