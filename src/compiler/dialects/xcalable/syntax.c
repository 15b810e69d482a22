/* syntax.c: what XcalableMP adds to C outside its pragmas, as hooks of the parser. */
#include "dialects/xcalable/read.h"
#include "dialects/xcalable/spell.h"

static bool claims(void *context, const struct token *pragma)
{
    const struct options *options = ((const struct expander *)context)->options;
    return token_is(pragma + 1, "xmp") || (options->openacc && token_is(pragma + 1, "acc")) ||
           (options->openmp && token_is(pragma + 1, "omp"));
}

/* Bodies are read after the file scope, so that they see every alignment. */
static bool needs_body(void *context, const struct token *pragma)
{
    (void)context, (void)pragma;
    return false;
}

static struct stmt *parse_pragma(void *x, struct parser *parser, enum pragma_place place)
{
    return (token_is(parser_peek(parser) + 1, "xmp") ? read_xmp_directive : read_foreign_directive)(x, parser, place);
}

static bool starts_cosubscripts(const struct token *token)
{
    return token_is(token, ":") && token_is(token + 1, "[") && !token_is(token + 2, "[");
}

static const char *spell_descriptor(struct expander *x, const struct mark *mark)
{
    const struct mapped_array *array = array_named(x, mark->expr);
    if (!array)
        error_at(mark->expr->first, "xmp_desc_of needs a node array, a template or an aligned array");
    return array ? arena_format("((void *)%s)", array->descriptor) : "";
}

/* xmp_desc_of ( name ) */
static struct expr *parse_descriptor(void *context, struct parser *parser)
{
    struct expander *x = context;
    const struct token *first = parser_peek(parser);
    if (!parser_accept(parser, "xmp_desc_of"))
        return NULL;
    parser_expect(parser, "(");
    const struct token *name = parser_peek(parser);
    const struct symbol *variable = parser_lookup(parser, name);
    const struct index_space *space = find_space(x, parser, name);
    struct mark mark = {.first = first};
    if (space && !(variable && find_array(x, variable, NULL))) {
        mark.text = arena_format("((void *)%s)", space->variable);
        parser_next(parser);
    } else {
        mark.spell = spell_descriptor;
        mark.expr = parse_assignment(parser);
    }
    mark.last = parser_expect(parser, ")");
    add_mark(x, mark);
    return expr_create(EXPR_VERBATIM, type_pointer(type_basic(TYPE_VOID)), first);
}

/* : [ expression ] { [ expression ] } */
static struct expr *parse_cosubscripts(struct parser *parser, struct expr *place)
{
    struct expr *remote = expr_create(EXPR_VERBATIM, place->type, place->first);
    remote->is_postfix = true;
    expr_add_operand(remote, place);
    parser_next(parser);
    while (parser_accept(parser, "[")) {
        expr_add_operand(remote, read_integer(parser));
        parser_expect(parser, "]");
    }
    return remote;
}

/* The parser shows every operand here, also those of `sizeof` and `typeof`, which leave no tree. */
static struct expr *parse_postfix(void *x, struct parser *parser, struct expr *operand)
{
    enum expr_kind kind = operand->kind;
    struct mark mark = {.first = operand->first, .last = operand->last, .expr = operand};
    if (kind == EXPR_NAME || kind == EXPR_MEMBER || kind == EXPR_INDEX || kind == EXPR_SECTION)
        mark.spell = spell_subscripted;
    else if (is_remote(operand))
        mark.spell = spell_remote_read;
    if (mark.spell)
        add_mark(x, mark);
    return starts_cosubscripts(parser_peek(parser)) ? parse_cosubscripts(parser, operand) : NULL;
}

/* `x:[k] = 1;` would pass for a label. */
static struct stmt *parse_remote_statement(void *context, struct parser *parser)
{
    (void)context;
    const struct token *first = parser_peek(parser);
    if (!token_is_identifier(first) || !starts_cosubscripts(first + 1))
        return NULL;
    struct stmt *stmt = stmt_create(parser, STMT_EXPRESSION, first);
    stmt->expr = parse_expression(parser);
    parser_expect(parser, ";");
    return stmt;
}

/* : { [ expression ] } [ * ] */
expr_list read_coextents(struct parser *parser)
{
    expr_list coextents = {0};
    parser_expect(parser, ":");
    for (parser_expect(parser, "["); !parser_accept(parser, "*"); parser_next(parser)) {
        LIST_PUSH(coextents, read_integer(parser));
        parser_expect(parser, "]");
        if (!parser_at(parser, "["))
            parser_fail(parser, parser->previous, "the last codimension must be '*'");
    }
    parser_expect(parser, "]");
    return coextents;
}

static void end_declarator(void *context, struct parser *parser, const struct token *name)
{
    struct expander *x = context;
    if (!name)
        return;
    place_at(x, name)->declarator_last = parser->previous;
    const struct token *colon = parser_peek(parser);
    if (!starts_cosubscripts(colon))
        return;
    LIST_PUSH(x->coarrays, (struct coarray){name, read_coextents(parser), parser->depth == 0});
    replace_tokens(x, colon, parser->previous, "");
}

struct parser_hooks xcalable_hooks(struct expander *x)
{
    return (struct parser_hooks){.claims = claims,
                                 .needs_body = needs_body,
                                 .parse = parse_pragma,
                                 .context = x,
                                 .prefix = parse_descriptor,
                                 .postfix = parse_postfix,
                                 .statement = parse_remote_statement,
                                 .declarator_end = end_declarator,
                                 .has_sections = true};
}
