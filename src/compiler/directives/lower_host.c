/* lower_host.c: turns the directives in host code into actions. */
#include "c/diagnostic.h"
#include "directives/directives.h"
#include "directives/reader.h"
#include "ir/extents.h"
#include "ir/private.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "support/text.h"

#include <string.h>

struct host_scope {
    struct reader *reader;
    struct function *function;
    action_list *actions;
    const struct visible_clause *visible;
    const struct action *aliasing; /* the innermost action with aliases */
    const struct host_scope *outside_aliasing;
    symbol_list typedefs; /* the variably modified ones in scope */
};

static void lower_stmt(struct stmt *stmt, void *context);

static struct expr *device_of(const struct directive *directive)
{
    const struct clause *device = find_clause(directive, CLAUSE_DEVICE);
    if (directive->leaves & ACC_ANY)
        return build_integer(FERRY_DEVICE_ACC, INT_TYPE, directive->first);
    if (device && has_modifier(device, "ancestor"))
        error_at(device->first, "reverse offload is not implemented");
    return device ? clause_value(directive, CLAUSE_DEVICE)
                  : build_integer(FERRY_DEVICE_OMP, INT_TYPE, directive->first);
}

static void lower_condition(const struct directive *directive, struct action *action)
{
    action->condition = leaf_condition(directive, "target");
    if (!find_clause(directive, CLAUSE_SELF))
        return;
    struct expr *self = clause_value(directive, CLAUSE_SELF);
    action->condition =
        build_both(action->condition, self ? build_unary(OP_NOT, self) : build_long(0, directive->first));
}

static void lower_queues(const struct directive *directive, struct action *action)
{
    action->queue = clause_value(directive, CLAUSE_ASYNC);
    if (!action->queue)
        action->queue = build_integer(find_clause(directive, CLAUSE_ASYNC) ? FERRY_QUEUE_NOVAL : FERRY_QUEUE_SYNC,
                                      INT_TYPE, directive->first);
    LIST_EACH(clause, directive->clauses) {
        if (clause->spec->id != CLAUSE_WAIT)
            continue;
        int before = action->waits.count;
        LIST_EACH(argument, clause->arguments)
            if (!argument->expr)
                error_at(argument->token, "'wait' needs a queue's number");
            else if (argument->key && !strcmp(argument->key, "devnum"))
                action->wait_device = argument->expr;
            else
                LIST_PUSH(action->waits, argument->expr);
        if (action->waits.count == before)
            LIST_PUSH(action->waits, build_integer(FERRY_QUEUE_ALL, INT_TYPE, clause->first));
    }
}

/* A target task is a host task that offloads and waits. */
static void lower_task(const struct directive *directive, struct action *action)
{
    const struct clause *nowait = find_clause(directive, CLAUSE_NOWAIT);
    bool is_deferred = nowait && (directive->leaves & OMP_DEVICE);
    if (!is_deferred && !find_clause(directive, CLAUSE_DEPEND) && !find_clause(directive, CLAUSE_IN_REDUCTION))
        return;
    struct text clauses = {0};
    text_add(&clauses, is_deferred ? "" : " if(0)");
    if (is_deferred && nowait->arguments.count)
        text_format(&clauses, " if%s", tokens_string(nowait->first + 1, nowait->last));
    LIST_EACH(clause, directive->clauses)
        if (clause->spec->id == CLAUSE_DEPEND || clause->spec->id == CLAUSE_IN_REDUCTION)
            text_format(&clauses, " %s", tokens_string(clause->first, clause->last));
    action->task_clauses = text_string(&clauses);
    LIST_EACH(item, clause_items(directive, CLAUSE_IN_REDUCTION))
        symbols_add(&action->task_reductions, root_variable(*item));
}

static void lower_control(const struct directive *directive, struct action *action)
{
    const struct clause *type = find_clause(directive, CLAUSE_DEVICE_TYPE);
    action->control = directive->leaves & ACC_INIT       ? FERRY_CONTROL_INIT
                      : directive->leaves & ACC_SHUTDOWN ? FERRY_CONTROL_SHUTDOWN
                                                         : FERRY_CONTROL_SET;
    for (int i = 0; type && i < type->arguments.count; i++) {
        const char *name = type->arguments.items[i].key;
        action->text = i ? arena_format("%s,%s", action->text, name) : name;
    }
    if (type && type->arguments.count > 1 && action->control == FERRY_CONTROL_SET)
        error_at(type->first, "'set' takes one device type");
    action->device = clause_value(directive, CLAUSE_DEVICE);
    action->queue = clause_value(directive, CLAUSE_DEFAULT_ASYNC);
}

static void lower_aliases(const struct directive *directive, struct action *action)
{
    bool must_exist = (directive->leaves & ACC_HOST_DATA) && !find_clause(directive, CLAUSE_IF_PRESENT);
    LIST_EACH(clause, directive->clauses) {
        if (clause->spec->id != CLAUSE_USE_DEVICE && clause->spec->id != CLAUSE_USE_DEVICE_ADDRESS)
            continue;
        LIST_EACH(argument, clause->arguments) {
            struct expr *item = argument->expr;
            bool is_section = item->kind == EXPR_SECTION;
            while (item->kind == EXPR_SECTION)
                item = section_base(item);
            struct device_alias alias = {
                .item = item,
                .name = arena_format("ferry_alias%d", new_variable("alias", INT_TYPE, item->first)->id),
                .is_pointer = item->type->kind == TYPE_POINTER && (is_section || clause->spec->id == CLAUSE_USE_DEVICE),
                .rule = must_exist ? FERRY_ADDRESS_REQUIRED : FERRY_ADDRESS_POINTER};
            LIST_PUSH(action->aliases, alias);
        }
    }
}

static bool replace_alias(struct expr *expr, void *context)
{
    const struct host_scope *scope = context;
    for (const struct host_scope *outer = scope; outer && outer->aliasing; outer = outer->outside_aliasing)
        LIST_EACH(alias, outer->aliasing->aliases)
            if (expr_equal(expr, alias->item) && expr->first > outer->aliasing->last) {
                LIST_PUSH(*scope->actions, NEW(struct action, .kind = ACTION_REPLACE, .first = expr->first,
                                               .last = expr->last, .text = alias_spelling(alias)));
                return false;
            }
    return true;
}

static bool lower_inner_stmt(struct stmt *stmt, void *scope)
{
    lower_stmt(stmt, scope);
    return false;
}

static void make_visible(struct host_scope *scope, const struct directive *directive)
{
    LIST_EACH(clause, directive->clauses)
        scope->visible = NEW(struct visible_clause, clause, scope->visible);
}

struct exit_check {
    const char *name;
    symbol_map labels; /* inside the region */
};

static bool note_label(struct stmt *stmt, void *context)
{
    struct exit_check *check = context;
    if (stmt->kind == STMT_LABEL)
        symbol_map_set(&check->labels, stmt->symbol, stmt);
    return true;
}

static bool reject_exit(struct stmt *stmt, void *context)
{
    struct exit_check *check = context;
    if (stmt->kind == STMT_RETURN || (stmt->kind == STMT_GOTO && !symbol_map_find(&check->labels, stmt->symbol)))
        error_at(stmt->first, "'%s' cannot leave the region of '%s'", token_string(stmt->first), check->name);
    return true;
}

static void check_exits(const struct directive *directive, struct stmt *body)
{
    struct exit_check check = {.name = directive->name};
    visit_stmt(body, &(struct visitor){.stmt = note_label, .context = &check});
    visit_stmt(body, &(struct visitor){.stmt = reject_exit, .context = &check});
    const struct token *jump = find_jump(body, STMT_BREAK);
    if (jump || (jump = find_jump(body, STMT_CONTINUE)))
        error_at(jump, "a 'break' or 'continue' cannot leave the region of '%s'", directive->name);
}

static void lower_body(const struct host_scope *scope, struct stmt *stmt, struct action *action)
{
    struct host_scope inner = *scope;
    inner.actions = &action->children;
    if (action->kind == ACTION_DATA)
        make_visible(&inner, stmt->directive);
    if (action->aliases.count) {
        inner.aliasing = action;
        inner.outside_aliasing = scope;
    }
    lower_stmt(stmt->body, &inner);
}

static enum action_kind kind_of(const struct directive *directive)
{
    static const struct {
        leaf_set leaves;
        enum action_kind kind;
    } kinds[] = {
        {ACC_COMPUTE | OMP_TARGET | OFFLOAD_RUN, ACTION_COMPUTE},
        {ACC_DATA | ACC_HOST_DATA | OMP_DATA, ACTION_DATA},
        {ACC_DECLARE, ACTION_DECLARE},
        {ACC_ENTER | OMP_ENTER, ACTION_ENTER},
        {ACC_EXIT | OMP_EXIT, ACTION_EXIT},
        {ACC_UPDATE | OMP_UPDATE | OFFLOAD_TRANSFER, ACTION_UPDATE},
        {ACC_WAIT | OFFLOAD_WAIT, ACTION_WAIT},
        {ACC_INIT | ACC_SHUTDOWN | ACC_SET, ACTION_CONTROL},
        {OMP_METADIRECTIVE, ACTION_BRANCH},
        {OMP_DISPATCH | OMP_INTEROP, ACTION_CONTROL},
    };
    for (int i = 0; i < COUNT_OF(kinds) && !directive->is_dropped; i++)
        if (directive->leaves & kinds[i].leaves)
            return kinds[i].kind;
    return ACTION_REPLACE;
}

static void lower_standard_clauses(const struct host_scope *scope, const struct directive *directive,
                                   struct action *action)
{
    action->device = device_of(directive);
    lower_condition(directive, action);
    lower_queues(directive, action);
    lower_task(directive, action);
    lower_data_clauses(scope->reader, directive, &action->data);
    lower_aliases(directive, action);
    if (token_is(directive->words, "target_data") && !find_clause(directive, CLAUSE_NO_GROUP))
        action->text = "#pragma omp taskgroup";
    bool moves_data = action->kind == ACTION_ENTER || action->kind == ACTION_EXIT || action->kind == ACTION_UPDATE;
    if (moves_data && !find_clause(directive, CLAUSE_DATA))
        error_at(directive->words, "'%s' needs a data clause", directive->name);
}

static void lower_device_action(struct host_scope *scope, struct stmt *stmt, struct action *action)
{
    const struct directive *directive = stmt->directive;
    if (directive->leaves & OFFLOAD_ANY)
        lower_request(scope->reader, stmt, action);
    else
        lower_standard_clauses(scope, directive, action);
    if (scope->reader->module->options->keeps_to_host)
        action->condition = build_long(0, directive->first);
    group_sections(&action->data);
    LIST_EACH(item, action->data) {
        /* A pointer that is itself mapped follows its data to the device. */
        struct symbol *variable = root_variable(item->expr);
        if (item->expr->kind == EXPR_NAME)
            facts_of(variable)->is_mapped = true;
    }
    if (action->kind == ACTION_COMPUTE) {
        check_exits(directive, stmt->body);
        LIST_EACH(name, scope->typedefs)
            name_typedef_extents(*name);
        lower_region(scope->reader, stmt, action, scope->visible);
    } else if (action->kind == ACTION_DECLARE) {
        make_visible(scope, directive);
    }
}

static struct action *lower_directive(struct host_scope *scope, struct stmt *stmt)
{
    const struct directive *directive = stmt->directive;
    struct action *action = NEW(struct action, .kind = kind_of(directive), .first = directive->first,
                                .last = directive->last, .function = scope->function);
    if (stmt->last != directive->last) {
        action->body_first = directive->last + 1;
        action->body_last = stmt->last;
    }
    if (action->kind == ACTION_BRANCH) {
        for (int i = 0; i < stmt->children.count; i++) {
            LIST_PUSH(action->children, lower_directive(scope, stmt->children.items[i]));
            LIST_PUSH(action->branch_conditions, directive->conditions.items[i]);
        }
    } else if (action->kind == ACTION_CONTROL && (directive->leaves & ACC_ANY)) {
        action->condition = clause_value(directive, CLAUSE_IF);
        lower_control(directive, action);
    } else if (action->kind == ACTION_CONTROL) {
        lower_task(directive, action);
        action->region =
            NEW(struct region, .plan = stmt->body ? lower_dispatch(scope->reader, stmt) : lower_interop(directive));
        return action;
    } else if ((directive->leaves & OMP_REORDER) && !directive->is_dropped) {
        error_at(directive->words, "'%s' is implemented only in device code", directive->name);
    } else if (token_is(directive->words, "taskgraph")) { /* its tasks are made anew each time */
        action->text = "#pragma omp taskgroup";
    } else if (action->kind != ACTION_REPLACE) {
        lower_device_action(scope, stmt, action);
    } else if (directive->is_unread && !directive->is_dropped && directive->words_end) {
        action->text = arena_format("#pragma omp %s", tokens_string(directive->words, directive->words_end - 1));
    } else {
        action->text = "";
    }
    if (action->kind == ACTION_REPLACE && (directive->leaves & ACC_LOOP) && !directive->is_dropped)
        LIST_PUSH(scope->reader->orphaned_loops, (struct orphaned_loop){directive, scope->function->symbol});
    if (stmt->body && action->kind != ACTION_COMPUTE)
        lower_body(scope, stmt, action);
    return action;
}

static void lower_stmt(struct stmt *stmt, void *context)
{
    struct host_scope *scope = context;
    if (stmt->kind == STMT_DIRECTIVE &&
        (stmt->directive->is_dropped || is_ferry_directive(stmt->first, scope->reader->module->options))) {
        struct action *action = lower_directive(scope, stmt);
        LIST_PUSH(*scope->actions, action);
        return;
    }
    if (stmt->kind == STMT_DECLARATION && stmt->symbol->kind == SYMBOL_TYPEDEF)
        LIST_PUSH(scope->typedefs, stmt->symbol);
    struct host_scope inner = *scope;
    visit_parts(stmt, &(struct visitor){lower_inner_stmt, replace_alias, &inner});
}

/* The `n` of a parameter `a[n]` is read again at each clause, which is wrong if the function changes it. */
static void forget_changing_lengths(const struct function *function)
{
    LIST_EACH(parameter, function->parameters) {
        const struct type *declared = (*parameter)->declared_type;
        usage needed = {0};
        usage_add_expr(&needed, declared ? declared->variable_length : NULL);
        LIST_EACH(used, needed)
            if (count_stores(function->body, used->symbol, false))
                (*parameter)->declared_type = NULL;
    }
}

void lower_host_function(struct reader *reader, struct function *function)
{
    forget_changing_lengths(function);
    find_lasting_variables(reader->module, function);
    lower_stmt(function->body,
               &(struct host_scope){.reader = reader, .function = function, .actions = &reader->module->actions});
}

void check_orphaned_loops(struct module *module)
{
    LIST_EACH(loop, module->reader->orphaned_loops)
        if (!facts_of(loop->function)->routine && !facts_of(loop->function)->code)
            warning_at(loop->directive->words,
                       "this 'loop' is in no compute region and no routine, so it runs in order on the host");
}
