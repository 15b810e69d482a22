/* edits.c: changes to tokens, and the text that results. No edit adds or removes a line. */
#include "cuda/rewriter.h"
#include "support/text.h"

static struct edit *edit_of(const struct rewriter *rewriter, const struct token *token)
{
    return &rewriter->edits[token - rewriter->source->tokens];
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

void edit_replace(struct rewriter *rewriter, const struct token *first, const struct token *last, const char *text)
{
    for (const struct token *token = first; token <= last; token++)
        *edit_of(rewriter, token) = (struct edit){.text = token == first ? text : ""};
}

void edit_before(struct rewriter *rewriter, const struct token *token, const char *text)
{
    struct edit *edit = edit_of(rewriter, token);
    edit->before = arena_format("%s%s", text, or_empty(edit->before));
}

void edit_after(struct rewriter *rewriter, const struct token *token, const char *text)
{
    struct edit *edit = edit_of(rewriter, token);
    edit->after = arena_format("%s%s", or_empty(edit->after), text);
}

static void add_token(const struct rewriter *rewriter, const struct token *token, struct text *out)
{
    const struct edit *edit = edit_of(rewriter, token);
    text_add(out, or_empty(edit->before));
    if (edit->text)
        text_format(out, "%s ", edit->text);
    else
        text_append(out, token->text, (size_t)token->length);
    text_add(out, or_empty(edit->after));
}

const char *edited_tokens(const struct rewriter *rewriter, const struct token *first, const struct token *last)
{
    struct text text = {0};
    for (const struct token *token = first; token <= last; token++) {
        add_token(rewriter, token, &text);
        text_add(&text, " ");
    }
    return text_string(&text);
}

const struct source *edited_source(const struct rewriter *rewriter)
{
    const struct source *source = rewriter->source;
    struct text text = {0};
    const char *from = source->text;
    for (const struct token *token = source->tokens; token->kind != TOKEN_END; token++) {
        text_append(&text, from, (size_t)(token->text - from));
        add_token(rewriter, token, &text);
        from = token->text + token->length;
    }
    text_add(&text, from);
    return lex(source->path, text_string(&text), text.length);
}
