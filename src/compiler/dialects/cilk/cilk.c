/* cilk.c: `x = _Cilk_offload f(a)` becomes a statement expression that evaluates the arguments on the host, and
 * offloads the call. `_Cilk_spawn` makes that offload asynchronous. Before any other call it is dropped, as Cilk
 * permits. */
#include "dialects/cilk/cilk.h"

#include "c/diagnostic.h"
#include "c/edits.h"
#include "c/lexer.h"
#include "dialects/statements.h"
#include "directives/directive.h"
#include "directives/marks.h"
#include "support/text.h"

#include <string.h>

/* What is spawned in this variable's scope is waited for when the scope ends. */
#define SPAWN_SCOPE "unsigned long ferry_spawned __attribute__((cleanup(ferry_sync_spawned))) = 0"

enum { MOST_NESTED_OFFLOADS = 20 };

struct rewriter {
    struct editor *editor;
    bool function_spawns;
    int names, depth;
};

static bool is_offload(const struct token *token)
{
    return token_is(token, "_Cilk_offload") || token_is(token, "_Cilk_offload_to");
}

static bool is_device_attribute(const struct token *token)
{
    return (token_is(token, "target") || token_is(token, "__target__")) && token_is(token + 1, "(") &&
           (token_is(token + 2, "mic") || token_is(token + 2, "MIC")) && token_is(token + 3, ")");
}

static bool holds_device_attribute(const struct token *keyword)
{
    for (const struct token *token = keyword + 1, *end = after_brackets(token); token < end; token++)
        if (is_device_attribute(token))
            return true;
    return false;
}

bool is_cilk_keyword(const struct token *token)
{
    if (token->kind != TOKEN_WORD || token->text[0] != '_')
        return false;
    if (token->name->keyword == KEYWORD_ATTRIBUTE)
        return holds_device_attribute(token);
    if (token_is(token, "__declspec"))
        return token_is(token + 1, "(") && !token->file->is_system;
    return is_offload(token) || token_is(token, "_Cilk_shared") || token_is(token, "_Cilk_spawn") ||
           token_is(token, "_Cilk_sync") || token_is(token, "_Cilk_for");
}

/* ---- Generated text ---- */

static void start_line(struct text *out, const struct token *at, bool is_generated)
{
    text_add(out, "\n");
    put_marker(out, at, is_generated);
}

static void add_pragma(struct text *out, const struct token *at, const char *text)
{
    start_line(out, at, true);
    text_format(out, "#pragma %s", text);
    start_line(out, at, true);
}

/* Puts generated lines in place of the tokens up to `end`, which it returns. */
static const struct token *replace_by_lines(struct rewriter *r, const struct token *first, const struct token *end,
                                            struct text *lines)
{
    start_line(lines, first, false);
    edit_replace(r->editor, first, end - 1, lines->data);
    return end;
}

static void rewrite_range(struct rewriter *r, const struct token *token, const struct token *end);

/* Declares a variable with the value of these tokens, rewritten, and gives its name. */
static const char *evaluate(struct rewriter *r, struct text *out, const char *before, const struct token *first,
                            const struct token *end)
{
    const char *name = arena_format("ferry_value%d", ++r->names);
    text_format(out, "__auto_type %s = (%s(", name, before);
    if (++r->depth > MOST_NESTED_OFFLOADS)
        error_at(first, "offloaded calls are nested more than %d levels deep", MOST_NESTED_OFFLOADS);
    else
        rewrite_range(r, first, end);
    r->depth--;
    start_line(out, first, false);
    add_edited_text(r->editor, first, end - 1, out);
    start_line(out, end - 1, true);
    text_add(out, "));");
    return name;
}

/* ---- Offloads ---- */

/* offload: ('_Cilk_offload' | '_Cilk_offload_to' '(' number ')') (callee '(' arguments ')' | '_Cilk_for' ...) */
struct offload {
    const struct token *keyword, *callee, *open, *end; /* `open` is null if there is no call */
    struct text lines, clauses, call;
};

static struct offload read_offload(const struct token *keyword)
{
    struct offload offload = {.keyword = keyword, .callee = keyword + 1};
    if (token_is(keyword, "_Cilk_offload_to")) {
        offload.callee = after_brackets(keyword + 1);
        if (!token_is(keyword + 1, "(") || offload.callee < keyword + 4)
            return offload;
    }
    if (offload.callee->kind != TOKEN_WORD && !token_is(offload.callee, "("))
        return offload;
    const struct token *token = after_brackets(offload.callee);
    while (token_is(token, "[") || token_is(token, ".") || token_is(token, "->"))
        token = after_brackets(token + !token_opens(token));
    offload.end = after_brackets(token);
    offload.open = token_is(token, "(") && token_is(offload.end - 1, ")") ? token : NULL;
    return offload;
}

static const struct token *end_of_argument(const struct token *token, const struct token *close)
{
    while (token < close && !token_is(token, ","))
        token = after_brackets(token);
    return token;
}

/* A constant stays where it is, so that 0 is still a null pointer, and a string is the device's own. */
static bool is_constant(const struct token *first, const struct token *end)
{
    for (const struct token *token = first; token < end; token++)
        if (token->kind != TOKEN_STRING && (token->kind != TOKEN_NUMBER || end > first + 1))
            return false;
    return true;
}

static const char *pass_value(struct rewriter *r, struct offload *offload, const struct token *first,
                              const struct token *end)
{
    const char *text = first < end ? tokens_string(first, end - 1) : "";
    if (is_constant(first, end))
        return text;
    const char *name = evaluate(r, &offload->lines, "(void)0, ", first, end);
    text_format(&offload->clauses, " ferry_argument(%s, %s)", text_quoted(text), name);
    return name;
}

static void evaluate_operands(struct rewriter *r, struct offload *offload)
{
    if (token_is(offload->keyword, "_Cilk_offload_to"))
        text_format(&offload->clauses, "target(mic:%s)",
                    evaluate(r, &offload->lines, "", offload->keyword + 2, offload->callee - 1));
    else
        text_add(&offload->clauses, "target(mic)");
    bool is_named = offload->open == offload->callee + 1;
    text_format(&offload->call, "%s(",
                is_named ? token_string(offload->callee) : pass_value(r, offload, offload->callee, offload->open));
    for (const struct token *token = offload->open + 1, *end; token < offload->end; token = end + 1) {
        end = end_of_argument(token, offload->end - 1);
        text_format(&offload->call, "%s%s", pass_value(r, offload, token, end), token_string(end));
    }
}

/* The loop's own keyword is the last of the tokens that `lines` stand for. */
static const struct token *rewrite_loop(struct rewriter *r, const struct token *first, const struct token *keyword,
                                        struct text *lines)
{
    add_pragma(lines, keyword, "omp parallel for");
    replace_by_lines(r, first, keyword + 1, lines);
    edit_after(r->editor, keyword, "for");
    return keyword + 1;
}

static const struct token *rewrite_offload(struct rewriter *r, const struct token *keyword)
{
    struct offload offload = read_offload(keyword);
    if (!offload.open) {
        error_at(keyword, "'%s' must be followed by a call, or by '_Cilk_for'", token_string(keyword));
        return keyword + 1;
    }
    if (token_is(offload.callee, "_Cilk_for")) {
        const char *number = offload.callee > keyword + 1 ? tokens_string(keyword + 1, offload.callee - 1) : "-1";
        add_pragma(&offload.lines, keyword, arena_format("offload target(mic:%s)", number));
        return rewrite_loop(r, keyword, offload.callee, &offload.lines);
    }
    start_line(&offload.lines, keyword, true);
    text_add(&offload.lines, "__extension__({");
    evaluate_operands(r, &offload);
    const char *call = offload.call.data, *result = arena_format("ferry_value%d", ++r->names);
    text_format(
        &offload.lines,
        "__typeof__(__builtin_choose_expr(__builtin_types_compatible_p(__typeof__(%s), void), 0, %s)) %s = {0};", call,
        call, result);
    add_pragma(&offload.lines, keyword, arena_format("offload %s ferry_result(%s)", offload.clauses.data, result));
    text_format(&offload.lines, "%s; %s; })", call, result);
    return replace_by_lines(r, keyword, offload.end, &offload.lines);
}

/* ---- Spawns ---- */

static bool spawns_offload(const struct token *token)
{
    return token_is(token, "_Cilk_spawn") && is_offload(token + 1);
}

/* The `=` of `place = _Cilk_spawn _Cilk_offload`, if that starts here. Otherwise null. */
static const struct token *spawning_assignment(const struct token *token)
{
    if (!may_start_statement(token))
        return NULL;
    if (token_is(token, "_Cilk_for") || (token->kind == TOKEN_WORD && token->name->keyword >= KEYWORD_IF))
        return NULL;
    while (token->kind != TOKEN_END && token->kind != TOKEN_PRAGMA && !token_closes(token) && !token_is(token, "{") &&
           !token_is(token, ";") && !token_is(token, ":") && !token_is(token, "="))
        token = after_brackets(token);
    return token_is(token, "=") && spawns_offload(token + 1) ? token : NULL;
}

/* spawn: [[type] place '='] '_Cilk_spawn' offload ';' */
static const struct token *rewrite_spawn(struct rewriter *r, const struct token *first, const struct token *equals)
{
    const struct token *keyword = equals ? equals + 1 : first;
    struct offload offload = read_offload(keyword + 1);
    if (!offload.open || !token_is(offload.end, ";") || !r->function_spawns || !may_start_statement(first)) {
        error_at(keyword, "'_Cilk_spawn _Cilk_offload' needs a call that is a statement, or is assigned in one");
        return keyword + 2;
    }
    bool declares = equals && first->kind == TOKEN_WORD && equals > first + 1 && equals[-1].kind == TOKEN_WORD &&
                    !token_is(equals - 2, ".") && !token_is(equals - 2, "->");
    start_line(&offload.lines, keyword, true);
    text_add(&offload.lines, declares ? "; {" : "{");
    const char *place = equals ? evaluate(r, &offload.lines, "&", declares ? equals - 1 : first, equals) : NULL;
    evaluate_operands(r, &offload);
    if (place)
        text_format(&offload.clauses, " out(%s[0:1])", place);
    add_pragma(&offload.lines, keyword, arena_format("offload %s ferry_spawn(&ferry_spawned)", offload.clauses.data));
    text_format(&offload.lines, "%s%s; }", place ? arena_format("*%s = ", place) : "", offload.call.data);
    return replace_by_lines(r, declares ? equals : first, offload.end + 1, &offload.lines);
}

static bool holds_spawn(const struct token *token, const struct token *end)
{
    while (token < end && !spawns_offload(token))
        token++;
    return token < end;
}

/* Each iteration waits for what it has spawned. The inner loop runs once, and gives that a scope. */
static const struct token *rewrite_host_loop(struct rewriter *r, const struct token *keyword)
{
    const struct token *header = rewrite_loop(r, keyword, keyword, &(struct text){0}), *body = after_brackets(header);
    if (!token_is(header, "(") || !holds_spawn(body, after_statement(body)))
        return header;
    struct text lines = {0};
    start_line(&lines, body - 1, true);
    text_add(&lines, "for (" SPAWN_SCOPE ", ferry_once = 1; ferry_once; ferry_once = 0)");
    start_line(&lines, body - 1, false);
    edit_after(r->editor, body - 1, lines.data);
    return header;
}

/* A function waits for what it has spawned before it returns. */
static void begin_function(struct rewriter *r, const struct token *brace, const struct token *end)
{
    r->function_spawns = holds_spawn(brace, end);
    if (r->function_spawns)
        edit_replace(r->editor, brace, brace, "{ extern void ferry_sync_spawned(unsigned long *); " SPAWN_SCOPE ";");
}

/* ---- Attributes ---- */

static const struct token *rewrite_attribute(struct rewriter *r, const struct token *keyword)
{
    const struct token *end = after_brackets(keyword + 1);
    bool is_declspec = token_is(keyword, "__declspec");
    if (is_declspec)
        edit_replace(r->editor, keyword, keyword, "__attribute__(");
    for (const struct token *token = keyword + 1; token < end; token++) {
        if (is_device_attribute(token))
            edit_replace(r->editor, token, token + 3, DEVICE_MARK);
        else if (is_declspec && token_is(token, "align") && token_is(token + 1, "("))
            edit_replace(r->editor, token, token, "aligned");
    }
    if (is_declspec)
        edit_replace(r->editor, end - 1, end - 1, "))");
    return end;
}

/* Returns the next token to look at. */
static const struct token *rewrite_keyword(struct rewriter *r, const struct token *token)
{
    if (is_offload(token))
        return rewrite_offload(r, token);
    if (spawns_offload(token))
        return rewrite_spawn(r, token, NULL);
    if (token_is(token, "_Cilk_for"))
        return rewrite_host_loop(r, token);
    if (token_is(token, "_Cilk_shared"))
        edit_replace(r->editor, token, token, "__attribute__((" SHARED_MARK "))");
    else if (token_is(token, "_Cilk_sync"))
        edit_replace(r->editor, token, token, r->function_spawns ? "ferry_sync_spawned(&ferry_spawned)" : "(void)0");
    else if (token_is(token, "_Cilk_spawn"))
        edit_replace(r->editor, token, token, "");
    else
        return rewrite_attribute(r, token);
    return token + 1;
}

static void rewrite_range(struct rewriter *r, const struct token *token, const struct token *end)
{
    for (const struct token *first = token; token < end;) {
        const struct token *equals = r->function_spawns && token > first ? spawning_assignment(token) : NULL;
        if (token->kind == TOKEN_PRAGMA) {
            while (token->kind != TOKEN_PRAGMA_END)
                token++;
        } else if (equals) {
            token = rewrite_spawn(r, token, equals);
        } else {
            token = is_cilk_keyword(token) ? rewrite_keyword(r, token) : token + 1;
        }
    }
}

const struct source *rewrite_cilk_keywords(const struct source *source)
{
    const struct token *token = source->tokens;
    while (token->kind != TOKEN_END && !is_cilk_keyword(token))
        token++;
    if (token->kind == TOKEN_END)
        return source;
    struct rewriter r = {.editor = editor_create(source)};
    for (token = source->tokens; token->kind != TOKEN_END;) {
        const struct token *brace = token;
        while (brace->kind != TOKEN_END && !token_is(brace, "{"))
            brace++;
        r.function_spawns = false;
        rewrite_range(&r, token, brace);
        token = after_brackets(brace);
        begin_function(&r, brace, token);
        rewrite_range(&r, brace, token);
    }
    return edited_source(r.editor);
}
