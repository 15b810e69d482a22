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
    symbol_list copied; /* the statement being visited has locals of these names */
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
    for (const struct token *token = expr->first;
         facts_of(variable)->is_shared && !symbols_include(r->copied, variable) && token <= expr->last; token++)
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

typedef struct mention {
    const struct token *token;
    struct symbol *variable;
    const char *clause;
} mention;
typedef LIST(mention) mention_list;

static mention_list mentions_in_clauses(const struct redirection *r, const struct directive *directive)
{
    mention_list mentions = {0};
    const char *clause = "";
    for (const struct token *token = directive->words; token < directive->last; token++) {
        if (token->kind == TOKEN_WORD && token_is(token + 1, "("))
            clause = token->name->text;
        struct symbol *variable = token_is(token - 1, ".") || token_is(token - 1, "->") || token_is(token + 1, "(")
                                      ? NULL
                                      : shared_variable_named(r->module, token);
        if (variable && *clause && !is_hidden(r->function, variable) && !symbols_include(r->copied, variable))
            LIST_PUSH(mentions, (mention){token, variable, clause});
    }
    return mentions;
}

/* To the host compiler, a shared variable is what a pointer leads to, and no clause can privatise that. So the
 * construct gets a local of the same name, whose value goes back afterwards. */
static void copy_for_construct(struct redirection *r, const struct stmt *stmt, const mention *named,
                               struct text *before, struct text *after)
{
    const char *name = named->variable->name;
    bool goes_back = !word_listed("private firstprivate", named->clause);
    if (goes_back && !(stmt->directive->leaves & OMP_PARALLEL))
        error_at(named->token, "on the host, '%s' takes the shared variable '%s' only on a 'parallel' directive",
                 named->clause, name);
    if (!symbols_include(r->copied, named->variable))
        text_format(before, "__typeof__(%s) %s; __builtin_memcpy(&%s, ferry_shared_variable_%s, sizeof %s); ", name,
                    name, name, name, name);
    if (goes_back)
        text_format(after, " __builtin_memcpy(ferry_shared_variable_%s, &%s, sizeof %s);", name, name, name);
    r->copied.capacity = r->copied.count; /* so that the push copies the list */
    LIST_PUSH(r->copied, named->variable);
}

static bool redirect_in(struct stmt *stmt, void *context);

static void redirect_construct(struct redirection r, struct stmt *stmt)
{
    struct text before = {0}, after = {0};
    struct editor *editor = r.module->editor;
    LIST_EACH(named, mentions_in_clauses(&r, stmt->directive))
        if (word_listed("private firstprivate lastprivate reduction linear copyprivate", named->clause))
            copy_for_construct(&r, stmt, named, &before, &after);
    LIST_EACH(named, mentions_in_clauses(&r, stmt->directive))
        edit_replace(editor, named->token, named->token,
                     word_listed("shared flush", named->clause)
                         ? arena_format("%s, ferry_shared_variable_%s", named->variable->name, named->variable->name)
                         : facts_of(named->variable)->host_spelling);
    visit_parts(stmt, &(struct visitor){redirect_in, redirect_name, &r});
    if (!before.length)
        return;
    text_add(&before, "\n");
    put_marker(&before, stmt->first, false);
    edit_replace(editor, stmt->first, stmt->first, arena_format("{ %s#pragma", before.data));
    const char *last = replacement_of(editor, stmt->last);
    edit_replace(editor, stmt->last, stmt->last,
                 arena_format("%s%s }", last ? last : token_string(stmt->last), text_string(&after)));
}

static bool redirect_in(struct stmt *stmt, void *context)
{
    const struct redirection *r = context;
    if (stmt->kind == STMT_DECLARATION)
        check_static_initializer(stmt->symbol);
    if (stmt->kind != STMT_DIRECTIVE || is_ferry_directive(stmt->first, r->module->options))
        return true;
    redirect_construct(*r, stmt);
    return false;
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
            visit_stmt(
                parse_function_body(module->unit, function),
                &(struct visitor){redirect_in, redirect_name, &(struct redirection){module, .function = function}});
    }
    symbol_list needed = {0};
    LIST_EACH(variable, module->shared_variables)
        if (is_needed(module, *variable))
            LIST_PUSH(needed, *variable);
    module->shared_variables = needed;
}
