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

static const struct type *before_conversion(const struct expr *expr)
{
    return cplusplus_type(expr->kind == EXPR_CAST && expr->is_implicit ? expr->operands.items[0] : expr);
}

static bool is_plain_character(const struct expr *expr)
{
    const struct token *first = expr->first, *last = expr->last;
    for (; first < last && token_is(first, "("); last--)
        first++;
    return expr->kind == EXPR_INTEGER && first == last && first->text[0] == '\'' &&
           expr->integer == (char)expr->integer;
}

const struct type *cplusplus_type(const struct expr *expr)
{
    struct expr *const *operands = expr->operands.items;
    if (expr->type->kind != TYPE_INT)
        return expr->type;
    if (is_plain_character(expr))
        return type_basic(TYPE_CHAR);
    if (expr->kind == EXPR_BINARY && expr->op == OP_COMMA)
        return cplusplus_type(operands[1]);
    if ((expr->kind == EXPR_BINARY && expr->op >= OP_LESS) || (expr->kind == EXPR_UNARY && expr->op == OP_NOT))
        return type_basic(TYPE_BOOL);
    if (expr->kind != EXPR_CHOICE || !operands[1])
        return expr->type;
    const struct type *then = before_conversion(operands[1]);
    return then->kind == before_conversion(operands[2])->kind ? then : expr->type;
}

const struct type *cplusplus_measured(struct parser *parser, const struct expr *operand)
{
    const struct type *type = parser->hooks.cplusplus ? cplusplus_type(operand) : operand->type;
    if (type->kind != operand->type->kind)
        respell(parser, operand->first, operand->last, arena_format("(%s)", type_basic_spelling(type->kind)));
    return type;
}

void cplusplus_read_assertion(struct parser *parser)
{
    const struct token *open = parser->token;
    if (!parser->hooks.cplusplus || open->file->is_system || !parser_accept(parser, "("))
        return;
    cplusplus_fold(parser, parse_assignment(parser), &(long){0});
    parser_seek(parser, open);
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
