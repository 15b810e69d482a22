/* read_directive.c: the tables of XcalableMP's directives and clauses, and their reader. */
#include "dialects/xcalable/read.h"
#include "dialects/xcalable/spell.h"

#include <strings.h>

/* ---- Operands ---- */

static expr_list read_list(struct parser *parser, struct expr *(*read)(struct parser *))
{
    expr_list items = {0};
    parser_expect(parser, "(");
    do
        LIST_PUSH(items, read(parser));
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return items;
}

static void read_variables(struct expander *x, struct parser *parser, struct xmp_directive *directive)
{
    (void)x;
    directive->items = read_list(parser, parse_cast);
}

static void read_ids(struct expander *x, struct parser *parser, struct xmp_directive *directive)
{
    (void)x;
    directive->items = read_list(parser, read_integer);
}

static int read_operator(struct parser *parser, bool is_clause)
{
    static const struct {
        const char *spelling;
        int combine;
        bool needs_loop;
    } operators[] = {{"+", FERRY_COMBINE_SUM, false},
                     {"-", FERRY_COMBINE_SUM, true},
                     {"*", FERRY_COMBINE_PRODUCT, false},
                     {"&", FERRY_COMBINE_BIT_AND, false},
                     {"|", FERRY_COMBINE_BIT_OR, false},
                     {"^", FERRY_COMBINE_BIT_XOR, false},
                     {"&&", FERRY_COMBINE_AND, false},
                     {"||", FERRY_COMBINE_OR, false},
                     {"max", FERRY_COMBINE_MAX, false},
                     {"min", FERRY_COMBINE_MIN, false},
                     {"firstmax", FERRY_COMBINE_FIRST_MAX, true},
                     {"firstmin", FERRY_COMBINE_FIRST_MIN, true},
                     {"lastmax", FERRY_COMBINE_LAST_MAX, true},
                     {"lastmin", FERRY_COMBINE_LAST_MIN, true}};
    const struct token *token = parser_peek(parser);
    struct spelling spelling = {.wrong = token_string(token)};
    for (int i = 0; i < COUNT_OF(operators); i++) {
        spelling_offer(&spelling, operators[i].spelling);
        if (strcasecmp(operators[i].spelling, spelling.wrong) != 0)
            continue;
        if (operators[i].needs_loop && !is_clause)
            parser_fail(parser, token, "'%s' is allowed only in a loop's reduction", spelling.wrong);
        parser_next(parser);
        return operators[i].combine;
    }
    parser_fail(parser, token, "unknown reduction '%s'%s", spelling.wrong, spelling_hint(&spelling));
}

/* '(' operator ':' item {',' item} ')'; item: variable ['/' variable {',' variable} '/'] */
static void read_reduction(struct expander *x, struct parser *parser, struct xmp_directive *directive)
{
    (void)x;
    parser_expect(parser, "(");
    int combine = read_operator(parser, directive->body);
    parser_expect(parser, ":");
    do {
        struct reduced_item item = {.combine = combine, .variable = parse_cast(parser)};
        if (parser_accept(parser, "/")) {
            do
                LIST_PUSH(item.locations, parse_cast(parser));
            while (parser_accept(parser, ","));
            parser_expect(parser, "/");
        }
        LIST_PUSH(directive->reductions, item);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
}

/* The list adds nothing to the subscripts of `on`, so it is only checked. */
static void read_indices(struct expander *x, struct parser *parser, struct xmp_directive *directive)
{
    (void)x;
    LIST_EACH(entry, read_entries(parser).list)
        if (entry->first + 1 != entry->end || !loops_over(directive->body, entry->first).count)
            parser_fail(parser, entry->first, "'%s' is not the index of a loop here", token_string(entry->first));
}

/* '(' node [',' tag] ')' */
static void read_partner(struct expander *x, struct parser *parser, struct xmp_directive *directive)
{
    bool is_post = directive->spec->spell == spell_post;
    if (!is_post && !parser_at(parser, "("))
        return;
    parser_expect(parser, "(");
    directive->on = read_reference(x, parser, NULL);
    if (is_post ? parser_expect(parser, ",") != NULL : parser_accept(parser, ","))
        LIST_PUSH(directive->items, read_integer(parser));
    parser_expect(parser, ")");
}

/* name {',' name} codimensions */
static void read_coarray(struct expander *x, struct parser *parser, struct xmp_directive *directive)
{
    if (parser_at(parser, "on") && parser_peek(parser)[1].kind == TOKEN_WORD)
        parser_fail(parser, parser_peek(parser), "'coarray on' is not implemented");
    int first = x->coarrays.count;
    do {
        const struct token *name = parser_expect_identifier(parser);
        if (!parser_lookup(parser, name))
            parser_fail(parser, name, "'%s' is not declared%s", token_string(name), scope_hint(parser, name, false));
        LIST_PUSH(x->coarrays, (struct coarray){.name = name, .is_at_file_scope = !directive->function});
    } while (parser_accept(parser, ","));
    expr_list coextents = read_coextents(parser);
    for (int i = first; i < x->coarrays.count; i++)
        x->coarrays.items[i].coextents = coextents;
}

/* ---- Clauses ---- */

static const struct {
    const char *name;
    enum xmp_clause clause;
} clauses[] = {{"on", XMP_ON},
               {"from", XMP_FROM},
               {"async", XMP_ASYNC},
               {"width", XMP_WIDTH},
               {"orthogonal", XMP_ORTHOGONAL},
               {"acc", XMP_ACC},
               {"reduction", XMP_REDUCTION},
               {"expand", XMP_EXPAND},
               {"margin", XMP_MARGIN},
               {"peel_and_wait", XMP_PEEL},
               {"in", XMP_IN},
               {"out", XMP_OUT},
               {"acquired_lock", XMP_ACQUIRED},
               {"stat", XMP_STAT},
               {"nocomm", XMP_NOCOMM},
               {"host", XMP_HOST}};

static struct expr *read_argument(struct parser *parser)
{
    parser_expect(parser, "(");
    struct expr *value = read_integer(parser);
    parser_expect(parser, ")");
    return value;
}

/* '(' [id ','] width {',' width} ')' */
static void read_widths(struct parser *parser, struct xmp_directive *directive, enum xmp_clause clause)
{
    parser_expect(parser, "(");
    if (clause == XMP_PEEL) {
        directive->async = read_integer(parser);
        parser_expect(parser, ",");
    }
    do
        LIST_PUSH(directive->widths, read_width(parser, clause == XMP_WIDTH ? "periodic" : "unbound"));
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
}

static void read_clause_argument(struct expander *x, struct parser *parser, struct xmp_directive *directive,
                                 enum xmp_clause clause)
{
    if (clause == XMP_ON)
        directive->on = read_reference(x, parser, directive->spec->spell == spell_loop ? directive->body : NULL);
    else if (clause == XMP_FROM)
        directive->from = read_reference(x, parser, NULL);
    else if (clause == XMP_ASYNC)
        directive->async = read_argument(parser);
    else if (clause == XMP_ACQUIRED)
        directive->acquired = read_argument(parser);
    else if (clause == XMP_STAT)
        directive->stat = read_argument(parser);
    else if (clause == XMP_REDUCTION)
        read_reduction(x, parser, directive);
    else if (clause & (XMP_WIDTH | XMP_EXPAND | XMP_MARGIN | XMP_PEEL))
        read_widths(parser, directive, clause);
    else if (clause == XMP_ACC && directive->spec->spell == spell_gmove && parser_at(parser, "("))
        directive->device_items = read_list(parser, parse_cast);
}

static void read_clause(struct expander *x, struct parser *parser, struct xmp_directive *directive)
{
    static const unsigned exclusive[] = {XMP_EXPAND | XMP_MARGIN | XMP_PEEL, XMP_IN | XMP_OUT, XMP_ACC | XMP_HOST};
    const struct token *name = parser_peek(parser);
    struct spelling spelling = {.wrong = token_string(name)};
    unsigned clause = 0;
    for (int i = 0; i < COUNT_OF(clauses); i++)
        if (directive->spec->allows & clauses[i].clause) {
            spelling_offer(&spelling, clauses[i].name);
            clause |= token_is(name, clauses[i].name) ? clauses[i].clause : 0;
        }
    if (!clause)
        parser_fail(parser, name, "'%s' is not a clause of '%s'%s", spelling.wrong, directive->spec->name,
                    spelling_hint(&spelling));
    unsigned conflicts = clause & ~(unsigned)XMP_REDUCTION;
    for (int i = 0; i < COUNT_OF(exclusive); i++)
        conflicts |= clause & exclusive[i] ? exclusive[i] : 0;
    if (directive->clauses & conflicts)
        parser_fail(parser, name, "'%s' repeats or contradicts an earlier clause", spelling.wrong);
    directive->clauses |= clause;
    parser_next(parser);
    read_clause_argument(x, parser, directive, clause);
}

/* ---- Directives ---- */

enum {
    REFLECTING = XMP_WIDTH | XMP_ORTHOGONAL | XMP_ASYNC | XMP_ACC | XMP_HOST,
    COLLECTIVE = XMP_ON | XMP_ACC | XMP_HOST
};

// clang-format off
static const struct xmp_spec specs[] = {
    {.name = "nodes", .declare = read_nodes, .spell = spell_declarative, .is_declarative = true},
    {.name = "template", .declare = read_template, .spell = spell_declarative, .is_declarative = true},
    {.name = "distribute", .declare = read_distribute, .spell = spell_declarative, .is_declarative = true},
    {.name = "align", .declare = read_align, .spell = spell_declarative, .is_declarative = true},
    {.name = "shadow", .declare = read_shadow, .spell = spell_declarative, .is_declarative = true},
    {.name = "static_desc", .declare = read_static_desc, .spell = spell_declarative, .is_declarative = true},
    {.name = "coarray", .read = read_coarray, .spell = spell_declarative, .is_declarative = true},
    {.name = "template_fix", .read = read_template_fix, .spell = spell_template_fix},
    {.name = "loop", .read = read_indices, .spell = spell_loop, .has_body = true, .needs = XMP_ON,
     .allows = XMP_ON | XMP_REDUCTION | XMP_EXPAND | XMP_MARGIN | XMP_PEEL | XMP_ACC},
    {.name = "array", .spell = spell_array_directive, .has_body = true, .allows = XMP_ON, .needs = XMP_ON},
    {.name = "task", .spell = spell_task, .has_body = true, .allows = XMP_ON | XMP_NOCOMM, .needs = XMP_ON},
    {.name = "tasks", .spell = spell_body, .has_body = true},
    {.name = "reflect", .read = read_variables, .spell = spell_reflect, .allows = REFLECTING},
    {.name = "reflect_init", .read = read_variables, .spell = spell_reflect_stage, .allows = REFLECTING},
    {.name = "reflect_do", .read = read_variables, .spell = spell_reflect_stage, .allows = XMP_ASYNC | XMP_ACC | XMP_HOST},
    {.name = "reduce_shadow", .read = read_variables, .spell = spell_reflect, .allows = REFLECTING},
    {.name = "reduction", .read = read_reduction, .spell = spell_reduction, .allows = COLLECTIVE | XMP_ASYNC},
    {.name = "bcast", .read = read_variables, .spell = spell_bcast, .allows = COLLECTIVE | XMP_FROM | XMP_ASYNC},
    {.name = "barrier", .spell = spell_barrier, .allows = COLLECTIVE},
    {.name = "wait_async", .read = read_ids, .spell = spell_wait_async, .allows = COLLECTIVE},
    {.name = "gmove", .spell = spell_gmove, .has_body = true, .allows = XMP_IN | XMP_OUT | XMP_ASYNC | XMP_ACC | XMP_HOST},
    {.name = "post", .read = read_partner, .spell = spell_post},
    {.name = "wait", .read = read_partner, .spell = spell_wait},
    {.name = "lock", .read = read_variables, .spell = spell_lock, .allows = XMP_ACQUIRED | XMP_STAT},
    {.name = "unlock", .read = read_variables, .spell = spell_lock, .allows = XMP_STAT},
};
// clang-format on

static const struct xmp_spec *read_name(struct parser *parser)
{
    const struct token *name = parser_peek(parser);
    if (name->kind != TOKEN_WORD)
        parser_fail_expecting(parser, "an XcalableMP directive");
    struct spelling spelling = {.wrong = name->name->text};
    for (int i = 0; i < COUNT_OF(specs); i++) {
        if (parser_accept(parser, specs[i].name))
            return &specs[i];
        spelling_offer(&spelling, specs[i].name);
    }
    parser_fail(parser, name, "unknown XcalableMP directive '%s'%s", spelling.wrong, spelling_hint(&spelling));
}

static const struct token *find_double_colon(const struct xmp_directive *directive)
{
    int depth = 0;
    for (const struct token *token = directive->first; token < directive->last; token++) {
        depth += token_is(token, "(") + token_is(token, "[") - token_is(token, ")") - token_is(token, "]");
        if (depth == 0 && token_is(token, ":") && token_is(token + 1, ":"))
            return token;
    }
    return NULL;
}

/* attribute {',' attribute} '::' name [shape] {',' name [shape]}. The attributes are read again for each name. */
static void read_combined(struct expander *x, struct parser *parser, struct xmp_directive *directive,
                          const struct token *colons)
{
    parser_seek(parser, colons + 2);
    do {
        const struct token *subject = parser_expect_identifier(parser), *after = read_entries(parser).after;
        parser_seek(parser, directive->first + 2);
        do {
            const struct xmp_spec *attribute = read_name(parser);
            if (!attribute->declare)
                parser_fail(parser, parser->previous, "'%s' cannot stand before '::'", attribute->name);
            attribute->declare(x, parser, directive, subject);
        } while (parser_accept(parser, ","));
        if (parser_peek(parser) != colons)
            parser_fail_expecting(parser, "'::'");
        parser_seek(parser, after);
    } while (parser_accept(parser, ","));
}

static void read_line(struct expander *x, struct parser *parser, struct xmp_directive *directive)
{
    const struct xmp_spec *spec = directive->spec;
    const struct token *colons = spec->declare ? find_double_colon(directive) : NULL;
    parser_seek(parser, directive->first + 3);
    if (colons)
        read_combined(x, parser, directive, colons);
    else if (spec->declare)
        spec->declare(x, parser, directive, NULL);
    else if (spec->read)
        spec->read(x, parser, directive);
    while (parser_peek(parser) != directive->last)
        if (!parser_accept(parser, ","))
            read_clause(x, parser, directive);
    if (spec->needs & ~directive->clauses)
        parser_fail(parser, directive->first + 2, "'%s' needs an 'on' clause", spec->name);
    x->has_one_sided_gmove |= (directive->clauses & (XMP_IN | XMP_OUT)) != 0;
}

/* The statement is read before the clauses, which may name the indices that it declares. */
struct stmt *read_xmp_directive(struct expander *x, struct parser *parser, enum pragma_place place)
{
    const struct token *first = parser_peek(parser), *name = first + 2;
    parser_seek(parser, name);
    struct xmp_directive *directive = NEW(struct xmp_directive, .spec = read_name(parser), .first = first,
                                          .last = pragma_end(first), .function = parser_function(parser));
    const struct xmp_spec *spec = directive->spec;
    if (place == PRAGMA_AT_FILE_SCOPE && !spec->is_declarative)
        parser_fail(parser, name, "'%s' must be inside a function", spec->name);
    if (place == PRAGMA_AS_SUBSTATEMENT && spec->is_declarative)
        parser_fail(parser, name, "'%s' cannot be the body of a statement", spec->name);
    place_at(x, first)->xmp = directive;
    if (spec->has_body) {
        parser_seek(parser, directive->last + 1);
        if (parser_at(parser, "}") || parser_at_declaration(parser))
            parser_fail(parser, name, "'%s' must be followed by a statement", spec->name);
        directive->body = parse_statement(parser);
    }
    read_line(x, parser, directive);
    const struct token *last = directive->body ? directive->body->last : directive->last;
    parser_seek(parser, last + 1);
    if (place != PRAGMA_AT_FILE_SCOPE)
        return NEW(struct stmt, .kind = STMT_DIRECTIVE, .first = first, .last = last, .body = directive->body);
    LIST_PUSH(x->file_directives, directive);
    replace_tokens(x, first, last, "");
    return NULL;
}
