/* lower_device.c: turns the directives inside device code into constructs. */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "support/text.h"

#include <string.h>

#define WITHOUT_EFFECT                                                                            \
    (ACC_CACHE | ACC_ROUTINE | OMP_NO_EFFECT | OMP_TRANSFORM | OMP_SECTION | OMP_DECLARE_TARGET | \
     OMP_DECLARE_REDUCTION | OMP_DECLARE_MAPPER)

struct expr *leaf_condition(const struct directive *directive, const char *leaf)
{
    LIST_EACH(clause, directive->clauses)
        if (clause->spec->id == CLAUSE_IF && (!clause->modifiers.count || has_modifier(clause, leaf)))
            return clone_expr(clause->arguments.items[0].expr);
    return NULL;
}

static struct expr *first_element(struct expr *item)
{
    if (item->kind != EXPR_SECTION)
        return clone_expr(item);
    return build_index(first_element(section_base(item)), section_lower(item));
}

const char *dependence_clauses(const struct directive *directive, expr_list *operands)
{
    struct text text = {0};
    LIST_EACH(clause, directive->clauses) {
        if (clause->spec->id != CLAUSE_DEPEND)
            continue;
        if (clause->modifiers.count != 1 || clause->iterators.count) {
            error_at(clause->first, "in device code, 'depend' takes one dependence type and no iterator");
            continue;
        }
        LIST_EACH(argument, clause->arguments) {
            text_format(&text, " depend(%s: $E)", clause->modifiers.items[0]);
            LIST_PUSH(*operands,
                      build_index(build_address(first_element(argument->expr)), build_long(0, clause->first)));
        }
    }
    return text_string(&text);
}

static struct stmt *followed_by_barrier(const struct directive *directive, struct stmt *stmt)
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

/* A task that joins a reduction runs under a lock on the original, which is a legal order of combination. */
static struct stmt *lower_task(struct device_scope scope, const struct directive *directive, struct stmt *body)
{
    if (find_clause(directive, CLAUSE_IN_REDUCTION)) {
        body = new_construct(CONSTRUCT_CRITICAL, body, directive->words);
        body->construct->text = "ferry_task_reduction";
    }
    directive = with_default_sharing(directive, body);
    struct stmt *stmt = privatising(scope, CONSTRUCT_TASK, directive, body);
    struct construct *task = stmt->construct;
    task->text = dependence_clauses(directive, &task->operands);
    struct expr *condition = leaf_condition(directive, "task"), *final = clause_value(directive, CLAUSE_FINAL);
    task->text = arena_format("%s%s%s", task->text, condition ? " if($E)" : "", final ? " final($E)" : "");
    if (condition)
        LIST_PUSH(task->operands, condition);
    if (final)
        LIST_PUSH(task->operands, final);
    LIST_EACH(item, clause_items(directive, CLAUSE_SHARED))
        LIST_PUSH(task->shared, root_variable(*item));
    LIST_EACH(item, clause_items(directive, CLAUSE_IN_REDUCTION))
        LIST_PUSH(task->shared, root_variable(*item));
    const struct clause *rule = find_clause(directive, CLAUSE_DEFAULT);
    task->shares_all = rule && !strcmp(rule->word, "shared");
    return stmt;
}

static struct stmt *lower_synchronisation(const struct directive *directive, leaf_set leaf, struct stmt *body)
{
    const struct token *at = directive->words;
    if (leaf == OMP_BARRIER)
        return new_construct(CONSTRUCT_BARRIER, NULL, at);
    if (leaf == OMP_FLUSH)
        return new_expression(build_intrinsic("ferry_fence()", type_basic(TYPE_VOID), at));
    if (leaf == OMP_CRITICAL) {
        const struct clause *name = find_clause(directive, CLAUSE_NAME);
        struct stmt *critical = new_construct(CONSTRUCT_CRITICAL, body, at);
        critical->construct->text = name ? name->arguments.items[0].key : "";
        return critical;
    }
    struct stmt *hint = new_hint(NULL, body, at);
    hint->construct->text =
        arena_format("omp %s%s", directive->name, dependence_clauses(directive, &hint->construct->operands));
    return hint;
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
    if (leaf == OMP_ALLOCATE) {
        struct expr *alignment = clause_value(directive, CLAUSE_ALIGN);
        LIST_EACH(item, clause_items(directive, CLAUSE_NAME))
            if (alignment)
                constant_integer(alignment, &root_variable(*item)->alignment);
    } else if (!(leaf & WITHOUT_EFFECT)) {
        error_at(directive->words, "'%s' is not supported in device code", directive->name);
    }
    return body ? body : new_stmt(STMT_EMPTY, directive->first);
}

struct stmt *lower_leaves(struct device_scope scope, const struct directive *directive, leaf_set leaves,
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
    if (leaves & (ACC_LOOP | OMP_LOOPS))
        return lower_loop(scope, directive, leaves, body);
    scope.enclosing |= leaves;
    lower_device_code(scope, body);
    return leaves ? lower_single_leaf(scope, directive, leaves, body) : body;
}

static struct stmt *lower_alternatives(struct device_scope scope, struct stmt *stmt)
{
    scope.enclosing |= OMP_METADIRECTIVE;
    struct stmt *chain = NULL;
    for (int i = stmt->children.count - 1; i >= 0; i--) {
        struct stmt *chosen = stmt->children.items[i];
        lower_device_code(scope, chosen);
        chain = chain ? new_if(clone_expr(stmt->directive->conditions.items[i]), chosen, chain) : chosen;
    }
    return chain;
}

static bool lower_stmt(struct stmt *stmt, void *context)
{
    const struct device_scope *scope = context;
    if (stmt->kind != STMT_DIRECTIVE)
        return true;
    const struct directive *directive = stmt->directive;
    bool is_overridden = directive->is_dropped || ((directive->leaves & ACC_ANY) && (scope->enclosing & OMP_TARGET));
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
    return false;
}

void lower_device_code(struct device_scope scope, struct stmt *stmt)
{
    visit_stmt(stmt, &(struct visitor){lower_stmt, lower_expr, &scope});
}
