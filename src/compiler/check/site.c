/* site.c: what advice needs to know about a directive: its words, and the loop that repeats it. */
#include "check/check.h"
#include "ir/tree.h"
#include "support/text.h"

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
    int line;
};

static void find_outermost_loop(struct stmt *stmt, void *context)
{
    struct search *search = context;
    if (search->line || search->token < stmt->first || search->token > stmt->last)
        return;
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO)
        search->line = stmt->first->line;
    else if (stmt->kind == STMT_BLOCK && child_reaching(stmt, search->token) < stmt->children.count)
        find_outermost_loop(stmt->children.items[child_reaching(stmt, search->token)], search);
    else
        each_substatement(stmt, find_outermost_loop, search);
}

const char *spell_site(const struct action *action)
{
    const struct token *at = action->first;
    struct search loop = {.token = at};
    if (action->function->body)
        find_outermost_loop(action->function->body, &loop);
    return arena_format("{%s, %s, %d, %d, %s}", text_quoted(at->file->name),
                        text_quoted(title_of(action->function->symbol)), at->line, loop.line,
                        text_quoted(directive_words(at)));
}
