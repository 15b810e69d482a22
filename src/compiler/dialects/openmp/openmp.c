/* openmp.c:
 *
 *     ([n][m])p                       becomes    (*(__typeof__(*p) (*)[n][m])p)
 *
 *     begin declare variant match(s)             static void f_ferry_variant1(int x) {...}
 *     void f(int x) {...}             becomes    declare variant(f_ferry_variant1) match(s)
 *     end declare variant                        void f(int x);
 *
 * The two pragmas stay, so that the reader can skip a range whose selector never holds. */
#include "dialects/openmp/openmp.h"

#include "c/diagnostic.h"
#include "c/edits.h"
#include "c/parser.h"
#include "directives/directive.h"

struct rewriter {
    struct editor *editor;
    LIST(const char *) selectors; /* of the ranges that are open */
    int variants;
    bool has_edits;
};

static const struct token *after_operand(const struct token *token)
{
    while (token_is(token, "*") || token_is(token, "&"))
        token++;
    token = after_brackets(token);
    while (token_is(token, "[") || token_is(token, ".") || token_is(token, "->"))
        token = after_brackets(token + !token_opens(token));
    return token;
}

static void rewrite_shapes(struct rewriter *r, const struct token *pragma)
{
    const struct token *end = pragma_end(pragma);
    for (const struct token *open = pragma; open < end; open++) {
        const struct token *operand = token_is(open, "(") && token_is(open + 1, "[") ? after_brackets(open) : end;
        if (operand >= end || after_operand(operand) > end)
            continue;
        const struct token *last = after_operand(operand) - 1;
        edit_replace(r->editor, open, open, arena_format("(*(__typeof__(*%s) (*)", tokens_string(operand, last)));
        edit_after(r->editor, last, ")");
        r->has_edits = true;
    }
}

static void define_variant(struct rewriter *r, const struct token *first, const struct token *brace)
{
    const struct token *name = first;
    while (name < brace && (name->kind != TOKEN_WORD || name->name->keyword || !token_is(name + 1, "(")))
        name = after_brackets(name);
    if (name >= brace) {
        error_at(first, "the declarator of this variant is not implemented; give its result's type a name");
        return;
    }
    const char *own = arena_format("%s_ferry_variant%d", token_string(name), ++r->variants);
    for (const struct token *token = first; token < name; token++)
        if (token_is(token, "static") || token_is(token, "extern"))
            edit_replace(r->editor, token, token, "");
    edit_replace(r->editor, name, name, own);
    edit_before(r->editor, first, "static __attribute__((unused)) ");

    const struct token *last = after_brackets(brace) - 1;
    struct text after = {0};
    text_add(&after, "\n");
    put_marker(&after, name, false);
    text_format(&after, "#pragma omp declare variant(%s) match(", own);
    LIST_EACH(selector, r->selectors)
        text_format(&after, "%s%s", selector == r->selectors.items ? "" : ", ", *selector);
    text_format(&after, ")\n%s;\n", tokens_string(first, brace - 1));
    put_marker(&after, last, false);
    edit_after(r->editor, last, after.data);
    r->has_edits = true;
}

static void read_pragma(struct rewriter *r, const struct token *pragma)
{
    if (pragma->file->is_system || !token_is(pragma + 1, "omp"))
        return;
    rewrite_shapes(r, pragma);
    const struct token *match = after_words(pragma + 2, "begin declare variant match (");
    if (match && pragma_end(pragma) > match + 1)
        LIST_PUSH(r->selectors, tokens_string(match, pragma_end(pragma) - 2));
    else if (after_words(pragma + 2, "end declare variant") && r->selectors.count)
        r->selectors.count--;
}

const struct source *rewrite_openmp_syntax(const struct source *source)
{
    struct rewriter r = {.editor = editor_create(source)};
    const struct token *first = source->tokens; /* of a declaration at file scope */
    bool has_initializer = false;
    int depth = 0;
    for (const struct token *token = first; token->kind != TOKEN_END; token++) {
        bool is_body = !depth && token_is(token, "{") && token > first && token_is(token - 1, ")") && !has_initializer;
        if (is_body && r.selectors.count)
            define_variant(&r, first, token);
        if (is_body)
            first = after_brackets(token);
        if (token->kind == TOKEN_PRAGMA) {
            read_pragma(&r, token);
            token = pragma_end(token);
        }
        depth += token_opens(token) - token_closes(token);
        has_initializer |= !depth && token_is(token, "=");
        if (!depth && (token_is(token, ";") || token->kind == TOKEN_PRAGMA_END)) {
            first = token + 1;
            has_initializer = false;
        }
    }
    return r.has_edits ? edited_source(r.editor) : source;
}
