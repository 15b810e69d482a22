/* cplusplus.c: where the C-like part of C++ is parsed differently from C. The hooks learn how C spells it. */
#include "c/parser.h"
#include "support/text.h"

static void respell(struct parser *parser, const struct token *first, const struct token *last, const char *text)
{
    parser->hooks.cplusplus->respell(parser->hooks.context, first, last, text);
}

void cplusplus_reject(struct parser *parser, const struct token *at, const char *what)
{
    if (parser->hooks.cplusplus && !at->file->is_system)
        parser->hooks.cplusplus->reject(parser->hooks.context, at, what);
}

/* A variable or a function of the same name, as in `struct stat`, hides the tag. */
void cplusplus_bind_tag(struct parser *parser, const struct token *tag, const struct type *type)
{
    const struct binding *ordinary = parser->hooks.cplusplus ? scope_find(parser, tag->name, SPACE_ORDINARY) : NULL;
    if (!parser->hooks.cplusplus || (ordinary && ordinary->depth == parser->depth))
        return;
    struct symbol *name = symbol_create(SYMBOL_TYPEDEF, tag->name->text, type, tag);
    name->tag_keyword = !type->record ? "enum" : type->record->is_union ? "union" : "struct";
    scope_bind(parser, SPACE_ORDINARY, name);
}

void cplusplus_use_type_name(struct parser *parser)
{
    const struct symbol *name = parser_lookup(parser, parser->token);
    if (name->tag_keyword)
        respell(parser, parser->token, parser->token, arena_format("%s %s", name->tag_keyword, name->name));
}

bool cplusplus_is_conversion(const struct parser *parser, const struct token *token)
{
    bool is_one_word = token_is_identifier(token) || parser_keyword(parser, token) <= KEYWORD_UNSIGNED;
    return parser->hooks.cplusplus && !token->file->is_system && is_one_word && starts_type_name(parser, token) &&
           token_is(token + 1, "(") && !(token_is(token + 2, "*") && token_is(token + 3, ")"));
}

bool cplusplus_at_arguments(const struct parser *parser)
{
    const struct token *name = parser->previous, *first = parser->token + 1;
    if (!parser->hooks.cplusplus || !parser_at(parser, "(") || name->file->is_system || !token_is_identifier(name))
        return false;
    if (first->kind != TOKEN_WORD)
        return !token_is(first, ")") && !token_is(first, "...");
    if (starts_type_name(parser, first))
        return cplusplus_is_conversion(parser, first) && !token_is(first + 2, "*");
    return parser_keyword(parser, first) != KEYWORD_REGISTER && first[1].kind != TOKEN_WORD &&
           (parser_lookup(parser, first) || token_is(first + 1, "(") || token_is(first + 1, "<") ||
            parser_keyword(parser, first));
}

void cplusplus_parse_default(struct parser *parser, struct symbol *parameter)
{
    if (!parser->hooks.cplusplus || !parser_at(parser, "="))
        return;
    const struct token *sign = parser_next(parser);
    parse_assignment(parser);
    struct text text = {0};
    for (const struct token *token = sign + 1; token <= parser->previous; token++)
        text_format(&text, "%.*s ", token->length, token->text);
    parameter->default_argument = text_string(&text);
    respell(parser, sign, parser->previous, "");
}

void cplusplus_note_constant(struct parser *parser, struct symbol *variable, const struct initializer *initializer)
{
    long value;
    if (parser->hooks.cplusplus && variable->type->qualifiers == QUALIFIER_CONST && initializer && initializer->value &&
        constant_integer_leniently(initializer->value, &value))
        variable->initializer =
            NEW(struct initializer, .value = build_integer(value, initializer->value->type, variable->token));
}

bool cplusplus_fold(struct parser *parser, const struct expr *expr, long *out)
{
    if (!parser->hooks.cplusplus || constant_integer(expr, out) || !constant_integer_leniently(expr, out))
        return false;
    respell(parser, expr->first, expr->last, arena_format("%ld", *out));
    return true;
}

/* extern "C" declaration | extern "C" { declarations } */
bool cplusplus_skip_linkage(struct parser *parser)
{
    const struct token *first = parser->token;
    if (parser->open_linkages && parser_accept(parser, "}")) {
        parser->open_linkages--;
    } else if (parser->hooks.cplusplus && parser_at(parser, "extern") && first[1].kind == TOKEN_STRING) {
        parser_seek(parser, first + 2);
        parser->open_linkages += parser_accept(parser, "{");
    } else {
        return false;
    }
    bool governs_one = parser->previous->kind == TOKEN_STRING;
    respell(parser, first, parser->previous, governs_one && !parser_at(parser, "static") ? "extern" : "");
    return true;
}
