/* batches.c: finds host code that runs several regions and cannot tell when each of them ends. The runtime then need
 * not wait for a region that leaves nothing on the host, until the batch ends.
 *
 *     for (step) { region; swap(u, v); region; }    becomes    batch { for (step) { region; swap(u, v); region; } }
 *
 * Code can tell by reading a clock, or by talking to another thread or process. So a batch calls only the library
 * functions that Ferry knows, and functions of this file that are as quiet; it has no volatile or atomic access; and
 * its only directives map data or launch. */
#include "c/parse.h"
#include "ir/library.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "plan/plan.h"

enum { MANY = 2 };

struct summary {
    int regions; /* that it may run; more than one counts as MANY */
    bool can_tell;
};

struct batcher {
    struct module *module;
    struct function *function; /* whose code is being wrapped */
    symbol_map functions;      /* their summaries */
};

struct survey {
    struct batcher *batcher;
    struct summary found;
};

static const struct action *action_at(action_list actions, const struct token *token)
{
    LIST_EACH(entry, actions) {
        const struct action *action = *entry;
        if (action->first <= token && token <= action->last)
            return action;
        if (action->body_first && action->body_first <= token && token <= action->body_last)
            return action_at(action->children, token);
    }
    return NULL;
}

/* The runtime does not see where a pointer that is passed as a value leads. */
static bool is_plain_action(const struct action *action)
{
    if (!action || action->kind < ACTION_COMPUTE || action->kind > ACTION_WAIT || action->request ||
        action->task_clauses || action->aliases.count ||
        (action->region && (action->region->spread || action->region->is_host_loop)))
        return false;
    for (int i = 0; action->region && i < action->region->captures.count; i++) {
        const struct capture *capture = &action->region->captures.items[i];
        if (capture->kind == CAPTURE_VALUE && capture->symbol->type->kind == TYPE_POINTER)
            return false;
    }
    return true;
}

static struct summary summarise(struct batcher *batcher, struct stmt *stmt);

static void join(struct summary *all, struct summary part)
{
    all->regions += part.regions;
    all->regions = all->regions < MANY ? all->regions : MANY;
    all->can_tell |= part.can_tell;
}

/* Only the bodies that have been parsed are known. A recursive call can tell. */
static struct summary summarise_call(struct batcher *batcher, const struct expr *call)
{
    const struct symbol *callee = called_function(call);
    if (callee && library_lookup(callee, &(struct library_function){0}))
        return (struct summary){0};
    if (!callee || !callee->function || !callee->function->body)
        return (struct summary){.can_tell = true};
    struct summary *known = symbol_map_find(&batcher->functions, callee);
    if (!known) {
        symbol_map_set(&batcher->functions, callee, known = NEW(struct summary, .can_tell = true));
        *known = summarise(batcher, callee->function->body);
    }
    return *known;
}

static bool survey_expr(struct expr *expr, void *context)
{
    struct survey *survey = context;
    survey->found.can_tell |=
        expr->kind == EXPR_VERBATIM || (expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC));
    if (expr->kind == EXPR_CALL)
        join(&survey->found, summarise_call(survey->batcher, expr));
    return !survey->found.can_tell;
}

static void survey_parts(struct survey *survey, struct stmt *stmt);

static bool survey_stmt(struct stmt *stmt, void *context)
{
    struct survey *survey = context;
    const struct action *action =
        stmt->kind == STMT_DIRECTIVE ? action_at(survey->batcher->module->actions, stmt->first) : NULL;
    survey->found.can_tell |= (stmt->kind == STMT_DIRECTIVE && !is_plain_action(action)) ||
                              (stmt->kind == STMT_DECLARATION && stmt->symbol->has_cleanup);
    if (action && action->region) {
        join(&survey->found, (struct summary){.regions = action->region->is_splittable ? MANY : 1});
    } else if (is_plain_loop(stmt)) {
        struct survey turn = {.batcher = survey->batcher};
        survey_parts(&turn, stmt);
        join(&survey->found, (struct summary){turn.found.regions * MANY, turn.found.can_tell});
    } else {
        return !survey->found.can_tell;
    }
    return false;
}

static void survey_parts(struct survey *survey, struct stmt *stmt)
{
    visit_parts(stmt, &(struct visitor){survey_stmt, survey_expr, survey});
}

/* The host compiler's own directives leave no node. */
static bool holds_foreign_pragma(action_list actions, const struct token *first, const struct token *last)
{
    for (const struct token *token = first; token <= last; token++) {
        const struct action *action = token->kind == TOKEN_PRAGMA ? action_at(actions, token) : NULL;
        if (action && action->region)
            token = action->body_last;
        else if (token->kind == TOKEN_PRAGMA && !is_plain_action(action))
            return true;
    }
    return false;
}

static struct summary summarise(struct batcher *batcher, struct stmt *stmt)
{
    struct survey survey = {.batcher = batcher};
    visit_stmt(stmt, &(struct visitor){survey_stmt, survey_expr, &survey});
    survey.found.can_tell =
        survey.found.can_tell || holds_foreign_pragma(batcher->module->actions, stmt->first, stmt->last);
    return survey.found;
}

/* ---- Wrapping ---- */

/* The list that holds, or would hold, the actions within the statement. */
static action_list *actions_around(action_list *actions, const struct stmt *stmt)
{
    LIST_EACH(action, *actions)
        if ((*action)->body_first && (*action)->body_first <= stmt->first && stmt->last <= (*action)->body_last)
            return actions_around(&(*action)->children, stmt);
    return actions;
}

/* An action that replaces no token. It follows those that are already there. */
static void insert_before(action_list *actions, const struct token *token, const char *text, struct function *function)
{
    struct action *action = NEW(struct action, ACTION_REPLACE, token, token - 1, .function = function, .text = text);
    LIST_PUSH(*actions, action);
    for (struct action **place = &actions->items[actions->count - 1];
         place > actions->items && place[-1]->last >= token; place--) {
        place[0] = place[-1];
        place[-1] = action;
    }
}

static bool may_wrap(const struct module *module, struct stmt *loop)
{
    bool follows_pragma = loop->first[-1].kind == TOKEN_PRAGMA_END;
    return is_plain_loop(loop) && !has_entries(loop) &&
           (!follows_pragma || is_plain_action(action_at(module->actions, loop->first - 2)));
}

static bool wrap(struct batcher *batcher, struct stmt *stmt, const char *kind)
{
    struct summary summary = summarise(batcher, stmt);
    if (summary.can_tell || summary.regions < MANY)
        return false;
    action_list *actions = actions_around(&batcher->module->actions, stmt);
    insert_before(
        actions, stmt->first,
        arena_format("{ const int ferry_%s __attribute__((unused, cleanup(ferry_end_%s))) = ferry_begin_%s();", kind,
                     kind, kind),
        batcher->function);
    insert_before(actions, stmt->last + (stmt->kind != STMT_BLOCK), "}", batcher->function);
    return true;
}

static bool wrap_loops(struct stmt *stmt, void *context)
{
    struct batcher *batcher = context;
    if (stmt->kind == STMT_DIRECTIVE) {
        const struct action *action = action_at(batcher->module->actions, stmt->first);
        return is_plain_action(action) && !action->region;
    }
    return !is_plain_loop(stmt) || !may_wrap(batcher->module, stmt) || !wrap(batcher, stmt, "batch");
}

bool wrap_batch(struct module *module, struct function *function, struct stmt *loop, const char *kind)
{
    return may_wrap(module, loop) && wrap(&(struct batcher){module, function, .functions = {0}}, loop, kind);
}

static bool calls_into_regions(const struct module *module, const struct function *function)
{
    for (const struct token *token = function->open_brace; token < function->last; token++)
        for (int i = 0; token->name && token_is(token + 1, "(") && i < module->regions.count; i++)
            if (module->regions.items[i]->function && token_is(token, module->regions.items[i]->function->symbol->name))
                return true;
    return false;
}

function_list functions_that_may_batch(struct module *module)
{
    function_list functions = {0};
    symbol_map seen = {0};
    if (!module->regions.count || module->options->checks_mappings || module->uses_requests || module->grids.count)
        return functions;
    LIST_EACH(declaration, module->unit->declarations) {
        struct symbol *symbol = declaration->symbol;
        struct function *function = symbol->function;
        if (!function || symbol_map_find(&seen, symbol) || facts_of(symbol)->routine)
            continue;
        symbol_map_set(&seen, symbol, symbol);
        if (!function->body && !function->first->file->is_system && calls_into_regions(module, function))
            parse_function_body(module->unit, function);
        if (function->body)
            LIST_PUSH(functions, function);
    }
    return functions;
}

void find_batches(struct module *module)
{
    struct batcher batcher = {.module = module};
    LIST_EACH(function, functions_that_may_batch(module)) {
        batcher.function = *function;
        if (!wrap(&batcher, (*function)->body, "batch"))
            visit_stmt((*function)->body, &(struct visitor){.stmt = wrap_loops, .context = &batcher});
    }
}
