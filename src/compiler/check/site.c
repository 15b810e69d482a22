/* site.c: what advice needs to know about a directive: its words, and the loop that a data region could enclose. */
#include "check/check.h"
#include "ir/tree.h"
#include "support/text.h"

#include <string.h>

static const char *directive_words(const struct token *pragma)
{
    struct text words = {0};
    int depth = 0;
    if (pragma->kind != TOKEN_PRAGMA)
        return arena_string(pragma->text, (size_t)pragma->length);
    for (const struct token *token = pragma + 1; token->kind != TOKEN_PRAGMA_END; token++) {
        depth += token_is(token, "(") - token_is(token, ")");
        if (token->kind == TOKEN_WORD && !depth)
            text_format(&words, "%s%.*s", words.length ? " " : "", token->length, token->text);
    }
    return text_string(&words);
}

struct search {
    const struct token *token;
    struct stmt *loop;
};

static void find_outermost_loop(struct stmt *stmt, void *context)
{
    struct search *search = context;
    if (search->loop || search->token < stmt->first || search->token > stmt->last)
        return;
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO)
        search->loop = stmt;
    else if (stmt->kind == STMT_BLOCK && child_reaching(stmt, search->token) < stmt->children.count)
        find_outermost_loop(stmt->children.items[child_reaching(stmt, search->token)], search);
    else
        each_substatement(stmt, find_outermost_loop, search);
}

struct host_code {
    const struct stmt *loop;
    bool may_use_data;
};

static bool has_word(const char *words, const char *word)
{
    return strstr(arena_format(" %s ", words), arena_format(" %s ", word));
}

static bool is_compute_or_wait(const struct stmt *stmt)
{
    const char *words = directive_words(stmt->first);
    if (!strcmp(words, "acc wait") || !strcmp(words, "omp taskwait"))
        return true;
    if (has_word(words, "acc"))
        return has_word(words, "parallel") || has_word(words, "kernels") || has_word(words, "serial");
    return has_word(words, "target") && !has_word(words, "data") && !has_word(words, "update");
}

/* Whether a subscript or a bound in one of the loop's clauses has this variable. */
static bool sizes_a_section(const struct stmt *loop, const struct symbol *variable)
{
    bool in_pragma = false;
    int depth = 0;
    for (const struct token *token = loop->first; token <= loop->last; token++) {
        in_pragma = token->kind == TOKEN_PRAGMA || (in_pragma && token->kind != TOKEN_PRAGMA_END);
        depth += in_pragma * (token_is(token, "[") - token_is(token, "]"));
        if (depth && token_is(token, variable->name))
            return true;
    }
    return false;
}

static bool note_host_stmt(struct stmt *stmt, void *context)
{
    struct host_code *code = context;
    if (stmt->kind == STMT_DIRECTIVE)
        code->may_use_data |= !is_compute_or_wait(stmt);
    else if (stmt->kind == STMT_DECLARATION)
        code->may_use_data |= !type_is_arithmetic(stmt->symbol->type) || sizes_a_section(code->loop, stmt->symbol);
    return stmt->kind != STMT_DIRECTIVE && !code->may_use_data;
}

static bool note_host_expr(struct expr *expr, void *context)
{
    struct host_code *code = context;
    const struct symbol *variable = expr->kind == EXPR_NAME ? expr->symbol : NULL;
    const struct symbol *target = is_store(expr) ? named_variable(expr->operands.items[0]) : NULL;
    code->may_use_data |= expr->kind == EXPR_VERBATIM || (target && sizes_a_section(code->loop, target)) ||
                          (variable && !type_is_arithmetic(variable->type) && !is_library_symbol(variable));
    return !code->may_use_data;
}

/* Whether the host only computes with numbers between the loop's regions, and calls only the library. */
static bool leaves_data_alone(struct stmt *loop)
{
    struct host_code code = {loop, false};
    visit_stmt(loop, &(struct visitor){note_host_stmt, note_host_expr, &code});
    return !code.may_use_data;
}

const char *spell_site(const struct action *action)
{
    const struct token *at = action->first;
    struct search search = {.token = at};
    if (action->function->body)
        find_outermost_loop(action->function->body, &search);
    return arena_format(
        "{%s, %s, %d, %d, %s}", text_quoted(at->file->name), text_quoted(title_of(action->function->symbol)), at->line,
        search.loop && leaves_data_alone(search.loop) ? search.loop->first->line : 0, text_quoted(directive_words(at)));
}
