/* declarator.c: declarators and type names (C11 6.7.6 and 6.7.7).
 * A declarator is read into derived types that lack their base, nearest to the name first; then they are chained. */
#include "c/parser.h"

struct derivation {
    struct declarator result;
    LIST(struct type *) steps;
};

static unsigned parse_qualifiers(struct parser *parser, struct attributes *attributes)
{
    unsigned qualifiers = 0;
    for (;;) {
        parse_attributes(parser, attributes);
        enum keyword keyword = parser_keyword(parser, parser->token);
        if (!keyword_qualifier(keyword) && keyword != KEYWORD_ANNOTATION && keyword != KEYWORD_STATIC)
            return qualifiers;
        qualifiers |= keyword_qualifier(keyword);
        parser_next(parser);
    }
}

/* [ qualifiers [assignment | *] ] */
static struct type *parse_array_suffix(struct parser *parser, struct derivation *derivation)
{
    struct type *array = NEW(struct type, .kind = TYPE_ARRAY, .length = -1);
    derivation->result.array_qualifiers |= parse_qualifiers(parser, &(struct attributes){0});
    if (parser_at(parser, "*") && token_is(parser->token + 1, "]")) {
        array->variable_length = build_unknown(parser_next(parser));
    } else if (!parser_at(parser, "]")) {
        struct expr *length = parse_assignment(parser);
        if (!cplusplus_fold(parser, length, &array->length) &&
            !(parser->depth == 0 ? constant_integer_leniently : constant_integer)(length, &array->length))
            array->variable_length = length;
        else if (array->length < 0)
            parser_fail(parser, length->first, "the length of this array is negative");
    }
    parser_expect(parser, "]");
    return array;
}

void set_parameter_type(struct symbol *parameter, const struct declarator *declarator)
{
    const struct type *type = declarator->type;
    parameter->type = type;
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION)
        parameter->type = type_qualified(type_decayed(type), declarator->array_qualifiers);
    parameter->declared_type = type->kind == TYPE_ARRAY ? type : NULL;
}

static struct symbol *declare_parameter(struct parser *parser, const struct token *name)
{
    struct symbol *parameter = symbol_create(SYMBOL_VARIABLE, name ? name->name->text : NULL, type_basic(TYPE_INT),
                                             name ? name : parser->previous);
    parameter->is_parameter = parameter->is_defined = true;
    if (name)
        scope_bind(parser, SPACE_ORDINARY, parameter);
    else
        parameter->name = name_intern(arena_format("ferry_unnamed_%d", parameter->id))->text;
    return parameter;
}

static void parse_prototype(struct parser *parser, struct type *function, symbol_list *parameters)
{
    function->has_prototype = true;
    do {
        if (parser_accept(parser, "...")) {
            function->is_variadic = true;
            return;
        }
        if (parser->token->kind != TOKEN_WORD && !parser_at_attribute(parser))
            parser_fail_expecting(parser, "a parameter");
        struct specifiers specifiers = parse_specifiers(parser);
        struct declarator declarator = parse_declarator(parser, &specifiers);
        if (declarator.type->kind == TYPE_VOID && !declarator.name)
            return;
        struct symbol *parameter = declare_parameter(parser, declarator.name);
        parameter->is_register = specifiers.storage == KEYWORD_REGISTER;
        set_parameter_type(parameter, &declarator);
        cplusplus_parse_default(parser, parameter);
        LIST_PUSH(*parameters, parameter);
        LIST_PUSH(function->parameters, parameter->type);
    } while (parser_accept(parser, ","));
}

/* ( parameter, ... ) | ( name, ... ) | ( ) */
static struct type *parse_function_suffix(struct parser *parser, struct derivation *derivation)
{
    struct type *function = NEW(struct type, .kind = TYPE_FUNCTION);
    symbol_list parameters = {0};
    const struct token *first = parser->token;
    parser_open_scope(parser);
    if (token_is_identifier(first) && !parser_at_type_name(parser) &&
        (token_is(first + 1, ",") || token_is(first + 1, ")"))) {
        do
            LIST_PUSH(parameters, declare_parameter(parser, parser_expect_identifier(parser)));
        while (parser_accept(parser, ","));
    } else if (!parser_at(parser, ")")) {
        parse_prototype(parser, function, &parameters);
    }
    parser_close_scope(parser);
    parser_expect(parser, ")");
    if (derivation->steps.count == 0)
        derivation->result.parameters = parameters;
    return function;
}

/* Whether the parenthesis here holds a declarator, and not the parameters of an abstract one. */
static bool at_inner_declarator(struct parser *parser)
{
    const struct token *open = parser->token;
    if (!parser_accept(parser, "("))
        return false;
    while (parser_accept_keyword(parser, KEYWORD_ATTRIBUTE))
        parser_skip_brackets(parser);
    bool is_redeclared_typedef =
        token_is(parser->token + 1, ")") && token_is(parser->token + 2, "(") && token_is_identifier(parser->token);
    bool has_parameters = parser_at(parser, ")") || parser_at(parser, "...") || parser_at_attribute(parser) ||
                          (parser_at_type_name(parser) && !is_redeclared_typedef) ||
                          parser_at_keyword(parser, KEYWORD_REGISTER);
    parser_seek(parser, open);
    return !has_parameters;
}

static void parse_suffixes(struct parser *parser, struct derivation *derivation)
{
    int nesting = parser->context.nesting;
    for (;; parser_descend(parser)) {
        if (parser_at(parser, "[") && parser_at_attribute(parser))
            parse_attributes(parser, &derivation->result.attributes);
        else if (parser_accept(parser, "["))
            LIST_PUSH(derivation->steps, parse_array_suffix(parser, derivation));
        else if (!cplusplus_at_arguments(parser) && parser_accept(parser, "("))
            LIST_PUSH(derivation->steps, parse_function_suffix(parser, derivation));
        else
            break;
    }
    parser->context.nesting = nesting;
}

/* declarator: * qualifiers declarator | [name | ( declarator )] { suffix } */
static void parse_steps(struct parser *parser, struct derivation *derivation)
{
    parser_descend(parser);
    parse_attributes(parser, &derivation->result.attributes);
    if (parser_at(parser, "&") || parser_at(parser, "&&"))
        cplusplus_reject(parser, parser->token, "a reference");
    if (parser_accept(parser, "*")) {
        unsigned qualifiers = parse_qualifiers(parser, &derivation->result.attributes);
        parse_steps(parser, derivation);
        LIST_PUSH(derivation->steps, NEW(struct type, .kind = TYPE_POINTER, .qualifiers = qualifiers));
    } else {
        if (token_is_identifier(parser->token)) {
            derivation->result.name = parser_next(parser);
        } else if (at_inner_declarator(parser)) {
            parser_next(parser);
            parse_steps(parser, derivation);
            parser_expect(parser, ")");
        }
        parse_suffixes(parser, derivation);
    }
    parser_ascend(parser);
}

struct declarator parse_declarator(struct parser *parser, const struct specifiers *specifiers)
{
    struct derivation derivation = {.result.attributes = specifiers->attributes};
    parse_steps(parser, &derivation);
    if (parser->hooks.declarator_end)
        parser->hooks.declarator_end(parser->hooks.context, parser, derivation.result.name);
    parse_attributes(parser, &derivation.result.attributes);
    if (parser_accept_keyword(parser, KEYWORD_ASM)) {
        parser_skip_brackets(parser);
        parse_attributes(parser, &derivation.result.attributes);
    }
    const struct type *type = attributed_type(specifiers->type, &derivation.result.attributes);
    for (int i = derivation.steps.count - 1; i >= 0; i--) {
        derivation.steps.items[i]->base = type;
        type = derivation.steps.items[i];
    }
    derivation.result.type = type;
    return derivation.result;
}

const struct type *parse_type_name(struct parser *parser)
{
    if (!parser_at_type_name(parser))
        parser_fail_expecting(parser, "a type");
    struct specifiers specifiers = parse_specifiers(parser);
    struct declarator declarator = parse_declarator(parser, &specifiers);
    if (declarator.name)
        parser_fail(parser, declarator.name, "unexpected '%s' after a type", declarator.name->name->text);
    return declarator.type;
}

struct symbol *parse_variable(struct parser *parser)
{
    if (!parser_at_type_name(parser))
        parser_fail_expecting(parser, "a type");
    struct specifiers specifiers = parse_specifiers(parser);
    struct declarator declarator = parse_declarator(parser, &specifiers);
    if (!declarator.name)
        parser_fail_expecting(parser, "a name");
    return parser_declare_variable(parser, declarator.name->name->text, declarator.type);
}
