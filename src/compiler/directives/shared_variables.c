/* shared_variables.c: a shared variable lives in the shared heap, where a device's driver chooses the address.
 * Device code finds it in the table of globals. This pass makes the host's code reach it through a pointer. */
#include "c/diagnostic.h"
#include "c/edits.h"
#include "directives/directives.h"
#include "directives/marks.h"
#include "directives/reader.h"
#include "ir/tree.h"
#include "ir/usage.h"

struct redirection {
    struct module *module;
    struct function *function;
};

static struct symbol *shared_variable_named(const struct module *module, const struct token *token)
{
    LIST_EACH(variable, module->shared_variables)
        if (token->name && token->name == (*variable)->token->name)
            return *variable;
    return NULL;
}

static bool reject_constant_use(struct expr *expr, void *context)
{
    (void)context;
    if (expr->kind == EXPR_NAME && facts_of(expr->symbol)->is_shared)
        error_at(expr->first, "the address of the shared variable '%s' is not a constant; assign it in a function",
                 expr->symbol->name);
    return true;
}

static void check_static_initializer(const struct symbol *symbol)
{
    visit_initializer(symbol->initializer, &(struct visitor){.expr = reject_constant_use});
}

static void check_local(const struct symbol *variable)
{
    const struct token *token = variable->token - 1;
    while (token->kind == TOKEN_WORD || token_is(token, ")")) {
        if (token_is(token, ")") && token_is(token - 2, SHARED_MARK))
            error_at(variable->token, "'%s' is not declared at file scope, so it cannot be shared", variable->name);
        token -= token_is(token, ")") && token_is(token - 1, ")") && token_is(token - 3, "(") ? 5 : 1;
        if (token_is(token, "("))
            return;
    }
}

static bool redirect_name(struct expr *expr, void *context)
{
    const struct redirection *r = context;
    if (expr->kind != EXPR_NAME || expr->symbol->kind != SYMBOL_VARIABLE)
        return true;
    struct symbol *variable = expr->symbol;
    if (!variable->at_file_scope && !variable->is_parameter && !facts_of(variable)->is_generated && variable->token)
        check_local(variable);
    for (const struct token *token = expr->first; facts_of(variable)->is_shared && token <= expr->last; token++)
        if (token->name == variable->token->name)
            edit_replace(r->module->editor, token, token, facts_of(variable)->host_spelling);
    return true;
}

static bool is_hidden(const struct function *function, const struct symbol *variable)
{
    LIST_EACH(parameter, function->parameters)
        if ((*parameter)->token && (*parameter)->token->name == variable->token->name)
            return true;
    LIST_EACH(used, usage_of(function->body))
        if (used->is_declared && used->symbol->token->name == variable->token->name)
            return true;
    return false;
}

/* The host compiler reads these clauses, and to it the variable is now what a pointer leads to. */
static void redirect_clauses(const struct redirection *r, const struct directive *directive)
{
    const char *clause = "";
    for (const struct token *token = directive->words; token < directive->last; token++) {
        if (token->kind == TOKEN_WORD && token_is(token + 1, "("))
            clause = token->name->text;
        struct symbol *variable = token_is(token - 1, ".") || token_is(token - 1, "->") || token_is(token + 1, "(")
                                      ? NULL
                                      : shared_variable_named(r->module, token);
        if (!variable || !*clause || is_hidden(r->function, variable))
            continue;
        if (word_listed("private firstprivate lastprivate reduction linear copyprivate", clause))
            error_at(token, "on the host, '%s' cannot take the shared variable '%s'; use a local copy", clause,
                     variable->name);
        edit_replace(r->module->editor, token, token,
                     word_listed("shared flush", clause)
                         ? arena_format("%s, ferry_shared_variable_%s", variable->name, variable->name)
                         : facts_of(variable)->host_spelling);
    }
}

static bool redirect_in(struct stmt *stmt, void *context)
{
    if (stmt->kind == STMT_DECLARATION)
        check_static_initializer(stmt->symbol);
    if (stmt->kind == STMT_DIRECTIVE &&
        !is_ferry_directive(stmt->first, ((struct redirection *)context)->module->options))
        redirect_clauses(context, stmt->directive);
    return true;
}

static bool may_use_any(const struct module *module, const struct function *function)
{
    for (const struct token *token = function->open_brace; token < function->last; token++)
        if (shared_variable_named(module, token) || token_is(token, SHARED_MARK))
            return true;
    return false;
}

/* An external variable that this unit never mentions again need not exist. */
static bool is_needed(const struct module *module, const struct symbol *variable)
{
    for (const struct token *token = variable->token + 1; !variable->is_defined && token->kind != TOKEN_END; token++)
        if (token->name == variable->token->name)
            return true;
    return variable->is_defined || symbols_include(module->globals, variable);
}

void redirect_shared_variables(struct module *module)
{
    if (!module->uses_requests)
        return;
    LIST_EACH(declaration, module->unit->declarations) {
        struct function *function = declaration->symbol->function;
        check_static_initializer(declaration->symbol);
        if (function && !function->first->file->is_system && may_use_any(module, function))
            visit_stmt(parse_function_body(module->unit, function),
                       &(struct visitor){redirect_in, redirect_name, &(struct redirection){module, function}});
    }
    symbol_list needed = {0};
    LIST_EACH(variable, module->shared_variables)
        if (is_needed(module, *variable))
            LIST_PUSH(needed, *variable);
    module->shared_variables = needed;
}
