#include "c/edits.h"

#include "support/arena.h"

#include <string.h>

struct lazy_edit {
    const struct token *last;
    const char *(*spell)(void *context);
    void *context;
    bool is_active;
    struct lazy_edit *next;
};

struct edit {
    const char *before, *text, *after; /* each may be null */
    struct lazy_edit *lazy;
};

struct editor {
    const struct source *source;
    const struct token *end;
    struct edit *edits; /* one for each token */
};

struct editor *editor_create(const struct source *source)
{
    const struct token *end = source->tokens;
    while (end->kind != TOKEN_END)
        end++;
    return NEW(struct editor, source, end, arena_allocate((size_t)(end - source->tokens + 1) * sizeof(struct edit)));
}

static struct edit *edit_of(const struct editor *editor, const struct token *token)
{
    return &editor->edits[token - editor->source->tokens];
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

void edit_replace(struct editor *editor, const struct token *first, const struct token *last, const char *text)
{
    for (const struct token *token = first; token <= last; token++)
        *edit_of(editor, token) = (struct edit){.text = token == first ? text : ""};
}

void edit_before(struct editor *editor, const struct token *token, const char *text)
{
    struct edit *edit = edit_of(editor, token);
    edit->before = arena_format("%s%s", text, or_empty(edit->before));
}

void edit_after(struct editor *editor, const struct token *token, const char *text)
{
    struct edit *edit = edit_of(editor, token);
    edit->after = arena_format("%s%s", or_empty(edit->after), text);
}

void edit_lazily(struct editor *editor, const struct token *first, const struct token *last,
                 const char *(*spell)(void *context), void *context)
{
    struct lazy_edit **link = &edit_of(editor, first)->lazy;
    while (*link && (*link)->last > last)
        link = &(*link)->next;
    *link = NEW(struct lazy_edit, last, spell, context, false, *link);
}

const char *replacement_of(const struct editor *editor, const struct token *token)
{
    return edit_of(editor, token)->text;
}

/* Adds the token, or a range that starts with it and ends by `last`. Returns the last token that it has used up. */
static const struct token *add_token(const struct editor *editor, const struct token *token, const struct token *last,
                                     struct text *out)
{
    const struct edit *edit = edit_of(editor, token);
    for (struct lazy_edit *lazy = edit->lazy; lazy; lazy = lazy->next) {
        if (lazy->last > last || lazy->is_active)
            continue;
        lazy->is_active = true;
        const char *text = lazy->spell(lazy->context);
        lazy->is_active = false;
        if (!text)
            continue;
        text_format(out, " %s", text);
        if (strchr(text, '\n') || memchr(token->text, '\n', (size_t)(lazy->last->text - token->text)))
            put_marker(out, lazy->last, false);
        return lazy->last;
    }
    text_add(out, or_empty(edit->before));
    if (edit->text)
        text_format(out, "%s ", edit->text);
    else
        text_append(out, token->text, (size_t)token->length);
    text_add(out, or_empty(edit->after));
    return token;
}

const char *edited_tokens(const struct editor *editor, const struct token *first, const struct token *last)
{
    struct text text = {0};
    for (const struct token *token = first; token <= last; token++) {
        token = add_token(editor, token, last, &text);
        text_add(&text, " ");
    }
    return text_string(&text);
}

/* Starts a line that counts as the token's, and indents it as far as `place` stands in that. */
static void resume_at_column(const struct editor *editor, const struct token *token, const char *place,
                             struct text *out)
{
    enum { WIDEST = 200 }; /* a longer line comes from a macro */
    int column = 0;
    while (column < WIDEST && place - column > editor->source->text && place[-column - 1] != '\n')
        column++;
    put_marker(out, token, false);
    text_format(out, "%*s", column < WIDEST ? column : 0, "");
}

static void add_tokens(const struct editor *editor, const struct token *first, const struct token *last,
                       bool keeps_columns, struct text *out)
{
    bool is_in_pragma = false;
    for (const struct token *token = first; token <= last; token++) {
        bool may_be_lazy = edit_of(editor, token)->lazy;
        size_t before = out->length;
        const char *start = token->text;
        is_in_pragma |= token->kind == TOKEN_PRAGMA;
        token = add_token(editor, token, last, out);
        const char *end = token->text + token->length;
        if (keeps_columns && may_be_lazy && !is_in_pragma && out->length - before != (size_t)(end - start))
            resume_at_column(editor, token, end, out);
        is_in_pragma &= token->kind != TOKEN_PRAGMA_END && !(may_be_lazy && memchr(start, '\n', (size_t)(end - start)));
        if (token < last)
            text_append(out, end, (size_t)(token[1].text - end));
    }
}

void add_edited_text(const struct editor *editor, const struct token *first, const struct token *last, struct text *out)
{
    add_tokens(editor, first, last, false, out);
}

const char *edited_lines(const struct editor *editor, const struct token *first, const struct token *last)
{
    struct text out = {0};
    text_add(&out, "\n");
    resume_at_column(editor, first, first->text, &out);
    add_tokens(editor, first, last, true, &out);
    text_add(&out, "\n");
    return text_string(&out);
}

const struct source *edited_source(const struct editor *editor)
{
    const struct source *source = editor->source;
    struct text text = {0};
    text_append(&text, source->text, (size_t)(source->tokens->text - source->text));
    add_edited_text(editor, source->tokens, editor->end, &text);
    return lex(source->path, text_string(&text), text.length);
}

void put_marker(struct text *text, const struct token *token, bool is_generated)
{
    if (text->length && text->data[text->length - 1] != '\n')
        text_add(text, "\n");
    text_format(text, "# %d %s%s\n", token->line, text_quoted(token->file->name),
                is_generated || token->file->is_system ? " 3" : "");
}
