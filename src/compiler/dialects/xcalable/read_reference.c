/* read_reference.c: lists of dimensions in both notations, and the names of node arrays and templates. */
#include "dialects/xcalable/read.h"
#include "dialects/xcalable/spell.h"

static struct entry skip_entry(struct parser *parser)
{
    const struct token *first = parser_peek(parser);
    while (!parser_at(parser, ",") && !parser_at(parser, ")") && !parser_at(parser, "]") &&
           parser_peek(parser)->kind != TOKEN_PRAGMA_END)
        if (parser_at(parser, "(") || parser_at(parser, "["))
            parser_skip_brackets(parser);
        else
            parser_next(parser);
    return (struct entry){first, parser_peek(parser)};
}

struct entries read_entries(struct parser *parser)
{
    const struct token *open = parser_peek(parser);
    struct entries entries = {.is_round = parser_accept(parser, "(")};
    if (entries.is_round) {
        do
            LIST_PUSH(entries.list, skip_entry(parser));
        while (parser_accept(parser, ","));
        parser_expect(parser, ")");
    }
    while (!entries.is_round && parser_accept(parser, "[")) {
        LIST_PUSH(entries.list, skip_entry(parser));
        parser_expect(parser, "]");
    }
    if (entries.list.count > MOST_AXES)
        parser_fail(parser, open, "there may be at most %d dimensions", MOST_AXES);
    for (int low = 0, high = entries.list.count - 1; entries.is_round && low < high; low++, high--) {
        struct entry kept = entries.list.items[low];
        entries.list.items[low] = entries.list.items[high];
        entries.list.items[high] = kept;
    }
    entries.after = parser_peek(parser);
    return entries;
}

void finish_entry(struct parser *parser, const struct entry *entry)
{
    if (parser_peek(parser) != entry->end)
        parser_fail_expecting(parser, arena_format("'%s'", token_string(entry->end)));
}

struct expr *read_integer(struct parser *parser)
{
    struct expr *value = parse_assignment(parser);
    if (!type_is_integer(value->type) && value->type->kind != TYPE_UNKNOWN)
        error_at(value->first, "expected an integer, but this has type '%s'", type_describe(value->type));
    return value;
}

struct xmp_subscript read_dummy(struct parser *parser)
{
    struct xmp_subscript subscript = {.kind = SUBSCRIPT_LOOP, .index = parser_expect_identifier(parser)};
    if (parser_at(parser, "+") || parser_at(parser, "-"))
        subscript.first = read_integer(parser);
    return subscript;
}

static struct expr *read_bound(struct parser *parser, const struct entry *entry)
{
    return parser_at(parser, ":") || parser_peek(parser) == entry->end ? NULL : read_integer(parser);
}

/* '*' | index [('+' | '-') expression] | expression | [expression] ':' [expression] [':' [expression]] */
static struct xmp_subscript read_subscript(struct parser *parser, const struct entry *entry, struct stmt *loops)
{
    if (entry->first + 1 == entry->end && parser_accept(parser, "*"))
        return (struct xmp_subscript){.kind = SUBSCRIPT_OWN};
    for (const struct token *token = entry->first; loops && token < entry->end; token++) {
        if (!token_is_identifier(token) || !loops_over(loops, token).count)
            continue;
        if (token != entry->first || !(token + 1 == entry->end || token_is(token + 1, "+") || token_is(token + 1, "-")))
            parser_fail(parser, token, "a loop's index must stand alone here, or before '+' or '-' and an offset");
        return read_dummy(parser);
    }
    struct xmp_subscript subscript = {.first = parser_at(parser, ":") ? NULL : read_integer(parser)};
    if (parser_accept(parser, ":")) {
        subscript.kind = SUBSCRIPT_RANGE;
        subscript.limit = read_bound(parser, entry);
        subscript.step = parser_accept(parser, ":") ? read_bound(parser, entry) : NULL;
    }
    return subscript;
}

void read_subscripts(struct parser *parser, struct reference *reference, struct stmt *loops)
{
    struct entries entries = read_entries(parser);
    reference->is_round = entries.is_round;
    LIST_EACH(entry, entries.list) {
        parser_seek(parser, entry->first);
        LIST_PUSH(reference->subscripts, read_subscript(parser, entry, loops));
        finish_entry(parser, entry);
    }
    parser_seek(parser, entries.after);
}

struct reference read_reference(struct expander *x, struct parser *parser, struct stmt *loops)
{
    const struct token *name = parser_expect_identifier(parser);
    struct reference reference = {.target = expect_space(x, parser, name)};
    read_subscripts(parser, &reference, loops);
    int rank = reference.target->shape.subscripts.count;
    if (reference.subscripts.count && reference.subscripts.count != rank)
        parser_fail(parser, name, "'%s' needs %d subscript%s", name->name->text, rank, rank == 1 ? "" : "s");
    if (reference.target->is_template && !reference.target->onto)
        parser_fail(parser, name, "the template '%s' is not distributed", name->name->text);
    return reference;
}

/* ['/' modifier '/'] expression [':' expression] */
struct width read_width(struct parser *parser, const char *modifier)
{
    struct width width = {.wraps = modifier && parser_accept(parser, "/")};
    if (width.wraps) {
        parser_expect(parser, modifier);
        parser_expect(parser, "/");
    }
    width.below = read_integer(parser);
    width.above = parser_accept(parser, ":") ? read_integer(parser) : width.below;
    return width;
}

/* These names follow C's scopes, but hide none of C's names. So they are declared in a spelling that C cannot have. */
static const char *scoped_spelling(const struct token *name)
{
    return arena_format("xmp %s", token_string(name));
}

void declare_space(struct expander *x, struct parser *parser, struct index_space *space)
{
    const struct binding *known = scope_find(parser, name_intern(scoped_spelling(space->name)), SPACE_ORDINARY);
    if (known && known->depth == parser->depth)
        parser_fail(parser, space->name, "'%s' is already declared", token_string(space->name));
    space->symbol = parser_declare_variable(parser, scoped_spelling(space->name), INT_TYPE);
    space->variable = fresh_name(x, token_string(space->name));
    LIST_PUSH(x->spaces, space);
}

struct index_space *find_space(struct expander *x, struct parser *parser, const struct token *name)
{
    const struct binding *binding = scope_find(parser, name_intern(scoped_spelling(name)), SPACE_ORDINARY);
    LIST_EACH(space, x->spaces)
        if (binding && (*space)->symbol == binding->symbol)
            return *space;
    return NULL;
}

struct index_space *expect_space(struct expander *x, struct parser *parser, const struct token *name)
{
    struct index_space *found = find_space(x, parser, name);
    if (found)
        return found;
    struct spelling spelling = {.wrong = token_string(name)};
    LIST_EACH(space, x->spaces)
        if (find_space(x, parser, (*space)->name))
            spelling_offer(&spelling, token_string((*space)->name));
    parser_fail(parser, name, "'%s' is not a node array or a template%s", spelling.wrong, spelling_hint(&spelling));
}
