/* statuses.c: the checker reports a CUDA call that fails where the program drops its status.
 *
 *     cudaMemcpy(to, from, bytes, kind);
 * becomes
 *     ferry_checker_ignored("cudaMemcpy", cudaMemcpy(to, from, bytes, kind));
 *
 * It goes by tokens, and so serves C and C++ alike. */
#include "c/edits.h"
#include "check/check.h"

#include <string.h>

static const struct token *matching(const struct token *bracket, int direction)
{
    for (int depth = 0; (depth += token_opens(bracket) - token_closes(bracket)) && bracket->kind != TOKEN_END;)
        bracket += direction;
    return bracket;
}

static bool starts_statement(const struct token *token)
{
    const struct token *before = token - 1, *keyword = token_is(before, ")") ? matching(before, -1) - 1 : NULL;
    if (keyword)
        return token_is(keyword, "if") || token_is(keyword, "for") || token_is(keyword, "while");
    return token_is(before, ";") || token_is(before, "{") || token_is(before, "}") || token_is(before, "else") ||
           before->kind == TOKEN_PRAGMA_END;
}

typedef LIST(const struct name *) name_list;

/* Asking for the last error is how a program clears it. */
static bool declares_call(const struct token *token)
{
    return token->file->is_system && token_is(token - 1, "cudaError_t") && !strstr(token->name->text, "LastError");
}

static bool is_listed(name_list names, const struct name *name)
{
    LIST_EACH(known, names)
        if (*known == name)
            return true;
    return false;
}

const struct source *watch_ignored_statuses(const struct source *source, const struct options *options)
{
    if (!options->checks_mappings || !options->cuda || source->tokens->kind == TOKEN_END)
        return source;
    struct editor *editor = editor_create(source);
    name_list calls = {0};
    for (const struct token *token = source->tokens + 1; token->kind != TOKEN_END; token++) {
        if (token->kind != TOKEN_WORD || !token_is(token + 1, "("))
            continue;
        if (declares_call(token))
            LIST_PUSH(calls, token->name);
        if (token->file->is_system || !is_listed(calls, token->name) || !starts_statement(token))
            continue;
        const struct token *close = matching(token + 1, 1);
        if (close->kind == TOKEN_END || !token_is(close + 1, ";"))
            continue;
        edit_before(editor, token,
                    arena_format("__extension__({ void ferry_ignored(const char *, int) "
                                 "__asm__(\"ferry_checker_ignored\"); ferry_ignored(\"%s\", ",
                                 token->name->text));
        edit_after(editor, close, "); })");
    }
    return edited_source(editor);
}
