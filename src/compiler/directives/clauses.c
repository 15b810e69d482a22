/* clauses.c: parses a directive's name and clauses, as its dialect's tables say. */
#include "c/diagnostic.h"
#include "directives/directive.h"
#include "ir/tree.h"
#include "support/text.h"

#include <string.h>

const char *token_string(const struct token *token)
{
    return arena_string(token->text, (size_t)token->length);
}

const char *tokens_string(const struct token *first, const struct token *last)
{
    struct text text = {0};
    for (const struct token *token = first; token <= last; token++) {
        if (token > first && token[-1].text + token[-1].length != token->text)
            text_add(&text, " ");
        text_append(&text, token->text, (size_t)token->length);
    }
    return text_string(&text);
}

const struct token *skip_group(const struct token *token)
{
    int depth = 0;
    do {
        if (token->kind == TOKEN_PRAGMA_END || token->kind == TOKEN_END)
            break;
        depth += token_is(token, "(") + token_is(token, "{") - token_is(token, ")") - token_is(token, "}");
        token++;
    } while (depth > 0);
    return token;
}

bool word_listed(const char *list, const char *word)
{
    return list && strstr(arena_format(" %s ", list), arena_format(" %s ", word));
}

static bool token_listed(const char *list, const struct token *token)
{
    return token->kind == TOKEN_WORD && word_listed(list, token->name->text);
}

const struct clause *find_clause(const struct directive *directive, enum clause_id id)
{
    for (int i = directive->clauses.count - 1; i >= 0; i--)
        if (directive->clauses.items[i].spec->id == id)
            return &directive->clauses.items[i];
    return NULL;
}

struct expr *clause_value(const struct directive *directive, enum clause_id id)
{
    const struct clause *clause = find_clause(directive, id);
    return clause && clause->arguments.count ? clone_expr(clause->arguments.items[0].expr) : NULL;
}

bool has_modifier(const struct clause *clause, const char *word)
{
    LIST_EACH(modifier, clause->modifiers)
        if (!strcmp(*modifier, word))
            return true;
    return false;
}

/* ---- Names ---- */

const struct token *after_words(const struct token *token, const char *words)
{
    for (; *words; token++) {
        for (int i = 0; i < token->length; i++, words++)
            if (*words != token->text[i] && (*words != ' ' || token->text[i] != '_'))
                return NULL;
        if (!token->length || (*words && *words++ != ' '))
            return NULL;
    }
    return token;
}

static const struct directive_spec *accept_leaf(struct parser *parser, const struct dialect *dialect, leaf_set allowed)
{
    for (const struct directive_spec *spec = dialect->directives; spec->name; spec++) {
        const struct token *after = after_words(parser_peek(parser), spec->name);
        if (after && (spec->leaves & allowed)) {
            parser_seek(parser, after);
            return spec;
        }
    }
    return NULL;
}

const struct directive_spec *parse_directive_name(struct parser *parser, const struct dialect *dialect,
                                                  struct directive *directive)
{
    directive->words = parser_peek(parser);
    const struct directive_spec *outermost = accept_leaf(parser, dialect, ~(leaf_set)0);
    for (const struct directive_spec *spec = outermost; spec; spec = accept_leaf(parser, dialect, spec->then))
        directive->leaves |= spec->leaves;
    if (outermost)
        directive->name = tokens_string(directive->words, parser_peek(parser) - 1);
    return outermost;
}

void reject_directive_name(struct parser *parser, const struct dialect *dialect)
{
    const struct token *token = parser_peek(parser);
    if (token->kind != TOKEN_WORD)
        parser_fail(parser, token, "expected an %s directive", dialect->title);
    struct spelling word = {.wrong = token->name->text}, pair = {.wrong = tokens_string(token, token + 1)};
    for (const struct directive_spec *spec = dialect->directives; spec->name; spec++)
        spelling_offer(strchr(spec->name, ' ') ? &pair : &word, spec->name);
    const struct spelling *nearest = *spelling_hint(&pair) ? &pair : &word;
    parser_fail(parser, token, "unknown %s directive '%s'%s", dialect->title, nearest->wrong, spelling_hint(nearest));
}

/* ---- Arguments ---- */

static const char *hint_among(const char *wrong, const char *list)
{
    struct spelling spelling = {.wrong = wrong};
    while (list && *list) {
        size_t length = strcspn(list, " ");
        spelling_offer(&spelling, arena_string(list, length));
        list += length + (list[length] == ' ');
    }
    return spelling_hint(&spelling);
}

static const char *parse_word(struct parser *parser, const struct clause *clause, const char *list)
{
    const struct token *token = parser_peek(parser);
    if (!token_listed(list, token))
        parser_fail(parser, token, "'%s' does not take '%s' here%s", clause->spec->name, token_string(token),
                    hint_among(token_string(token), list));
    return parser_next(parser)->name->text;
}

/* iterators: '(' [type] name '=' first ':' bound [':' step] {',' ...} ')' */
static void parse_iterators(struct parser *parser, struct clause *clause)
{
    parser_expect(parser, "(");
    do {
        struct iterator iterator = {0};
        iterator.symbol = parser_at_type_name(parser)
                              ? parse_variable(parser)
                              : parser_declare_variable(parser, token_string(parser_next(parser)), INT_TYPE);
        const struct token *at = parser_expect(parser, "=");
        iterator.first = parse_assignment(parser);
        parser_expect(parser, ":");
        iterator.bound = parse_assignment(parser);
        iterator.step = parser_accept(parser, ":") ? parse_assignment(parser) : build_long(1, at);
        LIST_PUSH(clause->iterators, iterator);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
}

/* A variable may be spelled like a modifier; only the colon tells. */
static bool at_modifiers(const struct token *token, const struct clause_spec *spec)
{
    if (!spec->modifiers)
        return false;
    while (token->kind == TOKEN_WORD || token_is(token, ","))
        token = token_is(token + 1, "(") ? skip_group(token + 1) : token + 1;
    return token_is(token, ":");
}

static void parse_modifiers(struct parser *parser, struct clause *clause)
{
    if (!at_modifiers(parser_peek(parser), clause->spec))
        return;
    while (!parser_accept(parser, ":")) {
        const char *word = parse_word(parser, clause, clause->spec->modifiers);
        LIST_PUSH(clause->modifiers, word);
        if (!strcmp(word, "iterator")) {
            parse_iterators(parser, clause);
        } else if (!strcmp(word, "prefer_type")) {
            parser_seek(parser, skip_group(parser_peek(parser)));
        } else if (!strcmp(word, "mapper")) {
            parser_expect(parser, "(");
            clause->word = token_string(parser_next(parser));
            parser_expect(parser, ")");
        }
        parser_accept(parser, ",");
    }
}

static void add_argument(struct clause *clause, struct expr *expr)
{
    LIST_PUSH(clause->arguments, (struct argument){.expr = expr, .token = expr->first});
}

static void parse_variables(struct parser *parser, struct clause *clause)
{
    do {
        if (clause->spec->id == CLAUSE_DEPEND && parser_accept(parser, "omp_all_memory")) {
            clause->word = "omp_all_memory";
            continue;
        }
        struct expr *item = parse_section(parser);
        if (item->type->kind == TYPE_UNKNOWN)
            continue;
        bool is_place = item->kind == EXPR_NAME || item->kind == EXPR_SECTION || item->kind == EXPR_INDEX ||
                        item->kind == EXPR_MEMBER || item->kind == EXPR_DEREFERENCE;
        if (is_place && root_variable(item))
            add_argument(clause, item);
        else
            error_at(item->first, "'%s' needs a variable, a member or an array section", clause->spec->name);
    } while (parser_accept(parser, ","));
}

/* list: [key ':'] (expression | '*') {(',' | ':') ...} */
static void parse_keyed_expressions(struct parser *parser, struct clause *clause)
{
    do {
        struct argument argument = {.token = parser_peek(parser)};
        if (token_listed(clause->spec->modifiers, argument.token) && token_is(argument.token + 1, ":")) {
            argument.key = parser_next(parser)->name->text;
            parser_next(parser);
        }
        const struct token *next = parser_peek(parser);
        if (token_is(next, "*") && (token_is(next + 1, ",") || token_is(next + 1, ")")))
            parser_next(parser);
        else
            argument.expr = parse_assignment(parser);
        LIST_PUSH(clause->arguments, argument);
    } while (parser_accept(parser, ",") || parser_accept(parser, ":"));
}

static void parse_names(struct parser *parser, struct clause *clause)
{
    do {
        const struct token *token = parser_peek(parser);
        if (token->kind != TOKEN_WORD && token->kind != TOKEN_STRING && !token_is(token, "*"))
            parser_fail(parser, token, "'%s' needs a name", clause->spec->name);
        const char *key = token->kind == TOKEN_STRING ? arena_string(token->text + 1, (size_t)token->length - 2)
                                                      : token_string(token);
        LIST_PUSH(clause->arguments, (struct argument){.key = key, .token = parser_next(parser)});
        while (token_is(parser_peek(parser), "[")) /* a section of a whole variable says no more than its name */
            while (parser_peek(parser)->kind != TOKEN_PRAGMA_END && !token_is(parser_next(parser), "]"))
                continue;
    } while (parser_accept(parser, ","));
}

/* options: {':' clause {[','] clause}} */
static void parse_options(struct parser *parser, struct clause *clause)
{
    clause->options = NEW(struct directive, .leaves = clause->spec->on, .name = clause->spec->name);
    const struct dialect table = {.directives = &(struct directive_spec){0}, .clauses = clause->spec->options};
    while (parser_accept(parser, ":"))
        parse_clauses(parser, &table, table.directives, clause->options);
}

static void parse_arguments(struct parser *parser, struct clause *clause)
{
    const struct clause_spec *spec = clause->spec;
    long constant;
    if (spec->args != ARGS_EXPRESSIONS && spec->args != ARGS_REDUCTION)
        parse_modifiers(parser, clause);
    switch (spec->args) {
    case ARGS_EXPRESSION:
    case ARGS_CONSTANT:
        add_argument(clause, parse_assignment(parser));
        if (spec->id == CLAUSE_GANG_COUNT && parser_accept(parser, ":")) /* the upper of two bounds serves */
            clause->arguments.items[0].expr = parse_assignment(parser);
        struct expr *value = clause->arguments.items[0].expr;
        if (spec->args == ARGS_CONSTANT && (!constant_integer(value, &constant) || constant < 1))
            parser_fail(parser, value->first, "'%s' needs a positive constant", spec->name);
        if (!type_is_scalar(build_decay(value)->type) && value->type->kind != TYPE_UNKNOWN)
            parser_fail(parser, value->first, "'%s' needs a number", spec->name);
        break;
    case ARGS_EXPRESSIONS:
        parse_keyed_expressions(parser, clause);
        break;
    case ARGS_REDUCTION:
        while (spec->id == CLAUSE_INDUCTION && parser_peek(parser)->kind == TOKEN_WORD &&
               !token_is(parser_peek(parser) + 1, ":")) {
            parser_seek(parser, token_is(parser_peek(parser) + 1, "(") ? skip_group(parser_peek(parser) + 1)
                                                                       : parser_peek(parser) + 1);
            parser_expect(parser, ",");
        }
        if (token_is(parser_peek(parser) + 1, ",")) {
            LIST_PUSH(clause->modifiers, parse_word(parser, clause, spec->modifiers));
            parser_next(parser);
        }
        clause->word = token_string(parser_next(parser));
        parser_expect(parser, ":");
        parse_variables(parser, clause);
        break;
    case ARGS_VARIABLES:
        parse_variables(parser, clause);
        if (spec->id == CLAUSE_LINEAR && parser_accept(parser, ":"))
            clause->detail = parse_assignment(parser);
        if (spec->options)
            parse_options(parser, clause);
        break;
    case ARGS_TARGET:
        clause->word = parse_word(parser, clause, spec->words);
        clause->detail = parser_accept(parser, ":") ? parse_assignment(parser) : NULL;
        break;
    case ARGS_WORD:
        clause->word = parse_word(parser, clause, spec->words);
        if (parser_accept(parser, ":"))
            LIST_PUSH(clause->modifiers, parse_word(parser, clause, spec->words));
        else if (parser_accept(parser, ","))
            clause->detail = parse_assignment(parser);
        break;
    default:
        parse_names(parser, clause);
    }
}

static struct clause parse_clause(struct parser *parser, const struct clause_spec *spec, const struct token *name)
{
    struct clause clause = {.spec = spec, .first = name};
    bool has_parentheses = token_is(parser_peek(parser), "(");
    if (spec->args == ARGS_NONE && has_parentheses)
        parser_fail(parser, parser_peek(parser), "'%s' takes no argument", spec->name);
    if (spec->args == ARGS_UNREAD && has_parentheses) {
        parser_seek(parser, skip_group(parser_peek(parser)));
    } else if (spec->args != ARGS_NONE && (has_parentheses || !spec->optional)) {
        parser_expect(parser, "(");
        parser_open_scope(parser);
        parse_arguments(parser, &clause);
        parser_close_scope(parser);
        parser_expect(parser, ")");
    }
    clause.last = parser_peek(parser) - 1;
    return clause;
}

/* ---- Clauses ---- */

static const struct clause_spec *find_spec(struct parser *parser, const struct dialect *dialect,
                                           const struct directive *directive)
{
    const struct token *name = parser_peek(parser);
    if (name->kind != TOKEN_WORD)
        parser_fail(parser, name, "expected a clause before '%s'", token_string(name));
    struct spelling spelling = {.wrong = name->name->text};
    bool exists = false;
    for (const struct clause_spec *spec = dialect->clauses; spec->name; spec++) {
        bool matches = !strcmp(spec->name, spelling.wrong);
        if (matches && (spec->on & directive->leaves))
            return spec;
        exists |= matches;
    }
    if (exists)
        parser_fail(parser, name, "'%s' is not allowed on '%s'", spelling.wrong, directive->name);
    for (const struct clause_spec *spec = dialect->clauses; spec->name; spec++)
        if (spec->on & directive->leaves)
            spelling_offer(&spelling, spec->name);
    for (const struct directive_spec *spec = dialect->directives; spec->name && !directive->clauses.count; spec++)
        spelling_offer(&spelling, strrchr(spec->name, ' ') ? strrchr(spec->name, ' ') + 1 : spec->name);
    parser_fail(parser, name, "unknown clause '%s' on '%s'%s", spelling.wrong, directive->name,
                spelling_hint(&spelling));
}

/* One kernel serves every device, so after `device_type` the clauses for GPUs count, as on any accelerator. */
static bool selects_accelerators(const struct clause *device_type)
{
    LIST_EACH(name, device_type->arguments)
        if (word_listed("* nvidia acc_device_nvidia", name->key))
            return true;
    return false;
}

void parse_clauses(struct parser *parser, const struct dialect *dialect, const struct directive_spec *spec,
                   struct directive *directive)
{
    if (spec->argument) {
        struct clause argument = parse_clause(parser, spec->argument, directive->words);
        if (argument.arguments.count || spec->argument->id == CLAUSE_WAIT)
            LIST_PUSH(directive->clauses, argument);
    }
    bool applies = true;
    for (;;) {
        parser_accept(parser, ",");
        if (parser_peek(parser)->kind == TOKEN_PRAGMA_END || token_is(parser_peek(parser), ")") ||
            token_is(parser_peek(parser), ":"))
            break;
        const struct clause_spec *row = find_spec(parser, dialect, directive);
        const struct token *name = parser_next(parser);
        if (row->id == CLAUSE_UNSUPPORTED)
            parser_fail(parser, name, "'%s' is not implemented", row->name);
        if (row->once && find_clause(directive, row->id))
            error_at(name, "'%s' may appear only once", row->name);
        struct clause clause = parse_clause(parser, row, name);
        if (row->id == CLAUSE_DEVICE_TYPE && (directive->leaves & ACC_ANY & ~(ACC_INIT | ACC_SHUTDOWN | ACC_SET)))
            applies = selects_accelerators(&clause);
        else if (applies)
            LIST_PUSH(directive->clauses, clause);
    }
    directive->words_end = parser_peek(parser);
}
