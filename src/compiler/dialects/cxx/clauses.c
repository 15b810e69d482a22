/* clauses.c: takes the expressions out of a directive's clauses, so that clang can read them. The dialect's table says
 * which parts they are. The rest stays text, and the directive's usual reader checks it after the lowering.
 *
 *     map(to: a[0:n]) num_teams(k)
 * becomes the text `map(to: ?) num_teams(?)`, with the operands `a[ferry_section(0, n, ferry_omitted())]` and `+(k)`.
 */
#include "c/diagnostic.h"
#include "dialects/cxx/marks.h"

#include <string.h>

static const char *spelled(const struct token *first, const struct token *end)
{
    return first < end ? tokens_string(first, end - 1) : "";
}

static const struct token *step_over(const struct token *token, const struct token *end)
{
    const struct token *next = after_brackets(token);
    return next < end ? next : end;
}

static bool is_scope_operator(const struct token *token)
{
    return token_is(token, ":") && token_is(token + 1, ":") && token->text + 1 == token[1].text &&
           token[2].kind == TOKEN_WORD;
}

/* The first colon, or with `or_comma` the first separator, that is not part of an expression; or `end`. */
static const struct token *separator(const struct token *token, const struct token *end, bool or_comma)
{
    for (int choices = 0; token < end; token = step_over(token + is_scope_operator(token), end)) {
        choices += token_is(token, "?");
        if (token_is(token, ":") ? !is_scope_operator(token) && choices-- == 0 : or_comma && token_is(token, ","))
            return token;
    }
    return end;
}

static bool is_listed(const char *list, const struct token *token)
{
    return token->kind == TOKEN_WORD && word_listed(list, token->name->text);
}

/* Whether these tokens hold a call or a choice, which C cannot have in an item. */
static bool is_computed(const struct token *token, const struct token *end)
{
    for (; token + 1 < end; token++)
        if (token_is(token, "?") || (token_is(token + 1, "(") &&
                                     (token_is(token, ">") || (token->kind == TOKEN_WORD && !token->name->keyword))))
            return true;
    return false;
}

static const char *expression(const struct clause_reading *r, const struct token *first, const struct token *end)
{
    if (!r->captures || !is_computed(first, end))
        return spelled(first, end);
    const char *name = arena_format("ferry_operand%zu", r->captures->length);
    text_format(r->captures, ", %s = %s", name, spelled(first, end));
    return name;
}

static void add_operand(const struct clause_reading *r, struct operand operand)
{
    text_format(&r->mark->text, "%c", OPERAND_HOLE);
    LIST_PUSH(r->mark->operands, operand);
}

static const char *section(const struct clause_reading *r, const struct token *first, const struct token *end)
{
    if (r->user)
        return "[ferry_section(0, 0, ferry_omitted())]";
    const char *parts[3];
    for (int i = 0; i < COUNT_OF(parts); i++) {
        const struct token *colon = separator(first, end, false);
        parts[i] = first < colon ? expression(r, first, colon) : "ferry_omitted()";
        first = colon + (colon < end);
    }
    return arena_format("[ferry_section(%s, %s, %s)]", parts[0], parts[1], parts[2]);
}

static void add_item(const struct clause_reading *r, const struct clause_spec *spec, const struct token *first,
                     const struct token *end)
{
    struct operand item = {.clause = spec};
    struct text text = {0};
    const struct token *rest = first;
    for (const struct token *token = first; token < end; token = step_over(token, end)) {
        const struct token *close = step_over(token, end) - 1;
        if (!token_is(token, "[") || separator(token + 1, close, false) >= close)
            continue;
        bool is_result = rest == first && token_is(token - 1, ")");
        text_add(&text, is_result ? expression(r, rest, token) : spelled(rest, token));
        text_add(&text, section(r, token + 1, close));
        item.is_section = true;
        rest = close + 1;
    }
    item.text = arena_format("%s%s", text_string(&text), spelled(rest, end));
    if (!item.is_section && r->captures && is_computed(first, end)) {
        item.text = arena_format("ferry_operand%zu", r->captures->length);
        text_format(r->captures, ", &%s = %s", item.text, spelled(first, end));
    }
    add_operand(r, item);
}

static void read_clause_list(const struct clause_reading *r, const struct clause_spec *table, const struct token *token,
                             const struct token *end);

/* Whether a part of the arguments is a word of the clause's own. */
static bool is_keyword(const struct clause_spec *spec, const struct token *first, const struct token *end,
                       bool is_before_colon)
{
    if (spec->args == ARGS_REDUCTION)
        return is_before_colon;
    if (first + 1 == end && (token_is(first, "*") || token_is(first, "omp_all_memory")))
        return true;
    if ((spec->args == ARGS_WORD || spec->args == ARGS_TARGET) &&
        (token_is(first - 1, "(") || (spec->args == ARGS_WORD && !token_is(first - 1, ","))))
        return true;
    return is_listed(spec->modifiers, first) && (spec->args == ARGS_EXPRESSIONS ? token_is(end, ":") : is_before_colon);
}

static void read_arguments(const struct clause_reading *r, const struct clause_spec *spec, const struct token *first,
                           const struct token *end)
{
    const struct token *colon = separator(first, end, false);
    bool has_items = spec->args == ARGS_VARIABLES || spec->args == ARGS_REDUCTION || spec->args == ARGS_NAMES;
    struct clause_reading constants = *r;
    constants.captures = NULL;
    for (const struct token *stop; first < end; first = stop + 1) {
        stop = separator(first, end, true);
        if (spec->options && first > colon) {
            read_clause_list(r, spec->options, first, end);
            return;
        }
        if (token_is(first, "iterator") && first < colon && colon < end)
            error_at(first, "'iterator' is not supported in C++");
        if (first == stop || is_keyword(spec, first, stop, first < colon && colon < end))
            text_add(&r->mark->text, spelled(first, stop));
        else if (spec->id == CLAUSE_DEPEND && is_computed(first, stop))
            text_add(&r->mark->text, "omp_all_memory");
        else if (has_items && !(spec->id == CLAUSE_LINEAR && first > colon))
            add_item(r, spec, first, stop);
        else
            add_operand(
                r, (struct operand){
                       .text = arena_format(
                           "+(%s)", expression(spec->args == ARGS_CONSTANT || spec->id == CLAUSE_TILE ? &constants : r,
                                               first, stop))});
        text_add(&r->mark->text, stop < end ? arena_format("%s ", stop->name->text) : "");
    }
}

static bool is_named_by_user(const struct clause_reading *r, const struct token *name)
{
    for (const struct token *token = r->user; token < r->user_end; token++)
        if (token->name == name->name)
            return true;
    return false;
}

static void show_clause(const struct clause_reading *r, const struct clause_spec *spec, const struct token *first,
                        const struct token *end)
{
    const struct token *colon = separator(first, end, false);
    if (spec->id == CLAUSE_DEFAULT)
        text_format(&r->mark->text, " default(%s)", spelled(first, end));
    if (spec->id != CLAUSE_DATA && spec->id != CLAUSE_DEVICE_POINTER)
        return;
    for (first = colon < end ? colon + 1 : first; first < end; first = separator(first, end, true) + 1) {
        const struct token *stop = separator(first, end, true);
        if (!is_named_by_user(r, first) || is_computed(first, first + 4 < stop ? first + 4 : stop))
            continue;
        text_format(&r->mark->text, " %s(", spec->on & ACC_DATA ? spec->name : "create");
        add_item(r, spec, first, stop);
        text_add(&r->mark->text, ")");
    }
}

static bool has_operands(const struct clause_spec *spec)
{
    if (spec->args == ARGS_NAMES)
        return spec->id == CLAUSE_RESIDENT || spec->id == CLAUSE_LINK;
    return spec->args != ARGS_NONE && spec->args != ARGS_UNREAD;
}

static void read_parentheses(const struct clause_reading *r, const struct clause_spec *spec, const struct token *open,
                             const struct token *end)
{
    if (!spec || !has_operands(spec) || end - open < 2 || !token_is(end - 1, ")")) {
        text_add(&r->mark->text, spelled(open, end));
        return;
    }
    text_add(&r->mark->text, "(");
    read_arguments(r, spec, open + 1, end - 1);
    text_add(&r->mark->text, ")");
}

static const struct clause_spec *find_spec(const struct clause_spec *spec, const struct token *name, leaf_set leaves)
{
    while (spec->name && !(token_is(name, spec->name) && (spec->on & leaves)))
        spec++;
    return spec->name ? spec : NULL;
}

/* A target task runs at once, when what it depends on is done. */
static bool read_task_clause(const struct clause_reading *r, const struct clause_spec *spec, const struct token *name,
                             const struct token *end)
{
    if (spec->id == CLAUSE_DEPEND || spec->id == CLAUSE_IN_REDUCTION)
        text_format(r->task, " %s", spelled(name, end));
    if (spec->id == CLAUSE_IN_REDUCTION && name + 1 < end) {
        text_add(&r->mark->text, " map(");
        read_arguments(r, find_spec(r->dialect->clauses, lex("", "map", strlen("map"))->tokens, OMP_TARGET),
                       separator(name + 2, end - 1, false) + 1, end - 1);
        text_add(&r->mark->text, ")");
    }
    return spec->id == CLAUSE_DEPEND || spec->id == CLAUSE_IN_REDUCTION || spec->id == CLAUSE_NOWAIT;
}

static void read_clause_list(const struct clause_reading *r, const struct clause_spec *table, const struct token *token,
                             const struct token *end)
{
    for (const struct token *next; token < end; token = next) {
        const struct clause_spec *spec = find_spec(table, token, r->mark->leaves);
        next = token + 1 < end && token_is(token + 1, "(") ? step_over(token + 1, end) : token + 1;
        if (r->user && spec && next > token + 1)
            show_clause(r, spec, token + 2, next - 1);
        if (r->user || (r->task && spec && read_task_clause(r, spec, token, next)))
            continue;
        text_format(&r->mark->text, " %s",
                    r->captures && token_is(token, "device_resident") ? "create" : token_string(token));
        read_parentheses(r, spec, token + 1, next);
    }
}

void read_clauses_as_cxx(struct clause_reading *reading, const struct token *token, const struct clause_spec *argument)
{
    const struct token *end = token;
    while (end->kind != TOKEN_PRAGMA_END)
        end++;
    if (argument && token_is(token, "(")) {
        read_parentheses(reading, argument, token, step_over(token, end));
        token = step_over(token, end);
    }
    read_clause_list(reading, reading->dialect->clauses, token, end);
}
