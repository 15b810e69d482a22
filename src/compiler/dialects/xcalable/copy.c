/* copy.c: copying the user's tokens with their marks, and the small pieces of generated text. */
#include "c/edits.h"
#include "dialects/xcalable/spell.h"

#include <stdarg.h>
#include <string.h>

struct place *place_at(const struct expander *x, const struct token *token)
{
    return &x->places[token - x->source->tokens];
}

void add_mark(struct expander *x, struct mark mark)
{
    struct mark **link = &place_at(x, mark.first)->marks;
    while (*link && (*link)->last > mark.last)
        link = &(*link)->next;
    mark.next = *link;
    *link = arena_copy(&mark, sizeof mark);
}

void replace_tokens(struct expander *x, const struct token *first, const struct token *last, const char *text)
{
    add_mark(x, (struct mark){.first = first, .last = last, .text = text});
}

void substitute(struct expander *x, const struct expr *expr, const char *text)
{
    replace_tokens(x, expr->first, expr->last, text);
}

/* Returns the mark that spelled the tokens from `first`, up to `last` at most; null if none did. */
static const struct mark *add_marked(struct expander *x, const struct token *first, const struct token *last,
                                     struct text *out)
{
    for (struct mark *mark = place_at(x, first)->marks; mark; mark = mark->next) {
        if (mark->last > last || mark->is_active)
            continue;
        mark->is_active = true;
        const char *text = mark->spell ? mark->spell(x, mark) : mark->text;
        mark->is_active = false;
        if (!text)
            continue;
        text_format(out, " %s", text);
        if (strchr(text, '\n') || memchr(first->text, '\n', (size_t)(mark->last->text - first->text)))
            put_marker(out, mark->last, false);
        return mark;
    }
    return NULL;
}

const char *copy_tokens(struct expander *x, const struct token *first, const struct token *last)
{
    struct text out = {0};
    for (const struct token *token = first; token <= last; token++) {
        const struct mark *mark = add_marked(x, token, last, &out);
        if (mark)
            token = mark->last;
        else
            text_append(&out, token->text, (size_t)token->length);
        const char *end = token->text + token->length;
        if (token < last)
            text_append(&out, end, (size_t)(token[1].text - end));
    }
    return text_string(&out);
}

const char *copy_lines(struct expander *x, const struct token *first, const struct token *last)
{
    struct text out = {0};
    text_add(&out, "\n");
    put_marker(&out, first, false);
    text_format(&out, "%s\n", copy_tokens(x, first, last));
    return text_string(&out);
}

const char *spell(struct expander *x, const struct expr *expr)
{
    return arena_format("(%s)", copy_tokens(x, expr->first, expr->last));
}

const char *spell_long(struct expander *x, const struct expr *expr, const char *otherwise)
{
    return expr ? arena_format("(long)%s", spell(x, expr)) : otherwise;
}

const char *generated(const struct token *at, const char *format, ...)
{
    struct text out = {0};
    text_add(&out, "\n");
    put_marker(&out, at, true);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&out, format, arguments);
    va_end(arguments);
    return text_string(&out);
}

void add_entry(struct text *list, const char *format, ...)
{
    text_add(list, list->length ? ", " : "");
    va_list arguments;
    va_start(arguments, format);
    text_format_list(list, format, arguments);
    va_end(arguments);
}

const char *fresh_name(struct expander *x, const char *stem)
{
    return arena_format("ferry_%s_%d", stem, ++x->name_count);
}

const char *site_at(struct expander *x, const struct token *at)
{
    text_format(&x->sites, "{%s, %s, %d},\n", text_quoted(at->file->name),
                text_quoted(x->function ? x->function->symbol->name : "file scope"), at->line);
    return arena_format("&ferry_xmp_sites[%d]", x->site_count++);
}
