#include "dialects/statements.h"

#include "c/parser.h"
#include "directives/directive.h"

bool may_start_statement(const struct token *token)
{
    const struct token *before = token - 1;
    return before->kind == TOKEN_PRAGMA_END || (before->name && word_listed("; : { } ) else do", before->name->text));
}

/* Steps over pragmas, labels and the headers of statements, and notes each `if` and `do` in `open`. */
static const struct token *innermost_statement(const struct token *token, token_list *open)
{
    for (;;) {
        if (token_is(token, "if") || token_is(token, "do"))
            LIST_PUSH(*open, token);
        if (token->kind == TOKEN_PRAGMA)
            token = pragma_end(token) + 1;
        else if (token->name && word_listed("if for while switch _Cilk_for", token->name->text))
            token = after_brackets(token + 1);
        else if (token->kind == TOKEN_WORD && token_is(token + 1, ":"))
            token += 2;
        else if (token_is(token, "do"))
            token++;
        else
            return token;
    }
}

static const struct token *after_simple_statement(const struct token *token)
{
    if (token_is(token, "{"))
        return after_brackets(token);
    while (token->kind != TOKEN_END && !token_closes(token) && !token_is(token, ";"))
        token = after_brackets(token);
    return token + token_is(token, ";");
}

const struct token *after_statement(const struct token *token)
{
    token_list open = {0};
    token = after_simple_statement(innermost_statement(token, &open));
    while (open.count) {
        if (token_is(open.items[--open.count], "do"))
            token = after_simple_statement(token);
        else if (token_is(token, "else"))
            token = after_simple_statement(innermost_statement(token + 1, &open));
    }
    return token;
}
