/* spell.c: the user's tokens as the editor gives them, and the small pieces of generated text. */
#include "dialects/xcalable/spell.h"
#include "c/edits.h"

#include <stdarg.h>

struct place *place_at(const struct expander *x, const struct token *token)
{
    return &x->places[token - x->source->tokens];
}

static const char *spell_mark(void *context)
{
    const struct mark *mark = context;
    return mark->spell ? mark->spell(mark->x, mark) : mark->text;
}

void add_mark(struct expander *x, struct mark mark)
{
    mark.x = x;
    edit_lazily(x->editor, mark.first, mark.last, spell_mark, arena_copy(&mark, sizeof mark));
}

void replace_tokens(struct expander *x, const struct token *first, const struct token *last, const char *text)
{
    add_mark(x, (struct mark){.first = first, .last = last, .text = text});
}

void substitute(struct expander *x, const struct expr *expr, const char *text)
{
    replace_tokens(x, expr->first, expr->last, text);
}

const char *copy_tokens(struct expander *x, const struct token *first, const struct token *last)
{
    struct text out = {0};
    add_edited_text(x->editor, first, last, &out);
    return text_string(&out);
}

const char *copy_lines(struct expander *x, const struct token *first, const struct token *last)
{
    return edited_lines(x->editor, first, last);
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
