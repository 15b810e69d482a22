/* primary.c: primary expressions (C11 6.5.1), and the builtins that are syntax and not functions.
 * Where a construct selects or folds, the result is the chosen node with the whole construct's tokens. */
#include "c/parser.h"

#include <string.h>

/* ( { block } ): its value is that of the last statement, if that is an expression. */
static struct expr *parse_statement_expression(struct parser *parser)
{
    if (!parser->context.function)
        parser_fail(parser, parser->token, "a statement expression must be inside a function");
    struct expr *expr = expr_create(EXPR_BLOCK, type_basic(TYPE_VOID), parser->token);
    expr->block = parse_block(parser);
    stmt_list children = expr->block->children;
    while (children.count && token_is(children.items[children.count - 1]->first, ";"))
        children.count--;
    struct stmt *last = children.count ? children.items[children.count - 1] : NULL;
    while (last && last->kind == STMT_LABEL)
        last = last->body;
    if (last && last->kind == STMT_EXPRESSION) {
        last->expr = build_decay(last->expr);
        expr->type = type_unqualified(last->expr->type);
    }
    return expr;
}

/* _Generic ( assignment , type-name|default : assignment, ... ) */
static struct expr *parse_generic(struct parser *parser)
{
    const struct token *first = parser->token;
    const struct type *type =
        parser_at_type_name(parser) ? parse_type_name(parser) : type_decayed(parse_assignment(parser)->type);
    struct expr *chosen = NULL, *fallback = NULL;
    while (parser_accept(parser, ",")) {
        const struct type *offered = parser_accept_keyword(parser, KEYWORD_DEFAULT) ? NULL : parse_type_name(parser);
        parser_expect(parser, ":");
        struct expr *value = parse_assignment(parser);
        if (!offered)
            fallback = value;
        else if (!chosen && offered->kind == type->kind && offered->qualifiers == type->qualifiers &&
                 type_compatible(offered, type))
            chosen = value;
    }
    if (type->kind == TYPE_UNKNOWN)
        return build_unknown(first);
    if (!chosen && !fallback)
        parser_fail(parser, first, "no association of this _Generic matches '%s'", type_describe(type));
    return chosen ? chosen : fallback;
}

static struct expr *parse_choose_expr(struct parser *parser)
{
    long condition = parse_constant(parser);
    parser_expect(parser, ",");
    struct expr *then = parse_assignment(parser);
    parser_expect(parser, ",");
    struct expr *otherwise = parse_assignment(parser);
    return condition ? then : otherwise;
}

static struct expr *build_int(struct parser *parser, long value)
{
    return build_integer(value, type_basic(TYPE_INT), parser->token);
}

static struct expr *parse_types_compatible(struct parser *parser)
{
    const struct type *a = parse_type_name(parser);
    parser_expect(parser, ",");
    return build_int(parser, type_compatible(a, parse_type_name(parser)));
}

static struct expr *parse_constant_p(struct parser *parser)
{
    const struct expr *operand = parse_assignment(parser);
    return build_int(parser, operand->kind == EXPR_STRING || constant_arithmetic(operand));
}

/* The values are gcc's `enum type_class`, for an argument after the default promotions. */
static struct expr *parse_classify_type(struct parser *parser)
{
    enum {
        CLASS_VOID = 0,
        CLASS_INTEGER = 1,
        CLASS_POINTER = 5,
        CLASS_REAL = 8,
        CLASS_COMPLEX = 9,
        CLASS_STRUCT = 12,
        CLASS_UNION = 13,
        CLASS_NONE = -1
    };
    const struct type *type = type_decayed(parse_assignment(parser)->type);
    if (type->record)
        return build_int(parser, type->record->is_union ? CLASS_UNION : CLASS_STRUCT);
    if (type_is_integer(type) || type_is_floating(type))
        return build_int(parser, type_is_integer(type) ? CLASS_INTEGER : CLASS_REAL);
    if (type_is_scalar(type))
        return build_int(parser, type->kind == TYPE_POINTER ? CLASS_POINTER : CLASS_COMPLEX);
    return build_int(parser, type->kind == TYPE_VOID ? CLASS_VOID : CLASS_NONE);
}

/* type-name , member { . member | [ expression ] }, as the address of that member in an object at address 0. */
static struct expr *parse_offsetof(struct parser *parser)
{
    const struct type *size_type = type_basic(TYPE_ULONG), *pointer = type_pointer(parse_type_name(parser));
    struct expr *place = build_dereference(build_conversion(build_int(parser, 0), pointer));
    const struct token *first = parser_expect(parser, ",");
    for (place = parse_member(parser, place); !parser_at(parser, ")"); finish_expr(parser, place, first)) {
        if (parser_accept(parser, "[")) {
            place = build_index(place, parse_expression(parser));
            parser_expect(parser, "]");
        } else {
            parser_expect(parser, ".");
            place = parse_member(parser, place);
        }
    }
    struct expr *offset = build_conversion(build_address(place), size_type);
    long value;
    return constant_integer(offset, &value) ? build_integer(value, size_type, first) : offset;
}

/* assignment , type-name */
static struct expr *parse_value_as_type(struct parser *parser)
{
    struct expr *expr = build_unknown(parser->token);
    expr_add_operand(expr, parse_assignment(parser));
    parser_expect(parser, ",");
    expr->type = parse_type_name(parser);
    return expr;
}

/* type-name , assignment */
static struct expr *parse_bit_cast(struct parser *parser)
{
    struct expr *expr = build_unknown(parser->token);
    expr->type = parse_type_name(parser);
    parser_expect(parser, ",");
    expr_add_operand(expr, parse_assignment(parser));
    return expr;
}

static struct expr *parse_tgmath(struct parser *parser)
{
    const struct token *first = parser->token;
    expr_list operands = {0};
    do
        LIST_PUSH(operands, parse_assignment(parser));
    while (parser_accept(parser, ","));
    return build_type_generic_call(operands, first);
}

/* Each parses what lies between the parentheses. */
static const struct {
    const char *name;
    struct expr *(*parse)(struct parser *parser);
} special_forms[] = {
    {"_Generic", parse_generic},
    {"__builtin_bit_cast", parse_bit_cast},
    {"__builtin_choose_expr", parse_choose_expr},
    {"__builtin_classify_type", parse_classify_type},
    {"__builtin_constant_p", parse_constant_p},
    {"__builtin_convertvector", parse_value_as_type},
    {"__builtin_offsetof", parse_offsetof},
    {"__builtin_tgmath", parse_tgmath},
    {"__builtin_types_compatible_p", parse_types_compatible},
    {"__builtin_va_arg", parse_value_as_type},
};

static struct expr *parse_special_form(struct parser *parser)
{
    for (int i = 0; i < COUNT_OF(special_forms); i++)
        if (parser_accept(parser, special_forms[i].name)) {
            parser_expect(parser, "(");
            struct expr *expr = special_forms[i].parse(parser);
            parser_expect(parser, ")");
            return expr;
        }
    return NULL;
}

/* A function that is declared later, or in another block, is still the same entity. */
static struct symbol *implicit_function(struct parser *parser, const struct token *name, expr_list arguments)
{
    struct meaning *meaning = scope_meaning(parser, name->name);
    if (meaning->linked && meaning->linked->kind == SYMBOL_FUNCTION)
        return meaning->linked;
    bool is_generic;
    const struct type *type = implicit_function_type(name->name->text, arguments, &is_generic);
    struct symbol *symbol = symbol_create(SYMBOL_FUNCTION, name->name->text, type, name);
    symbol->is_implicit = true;
    symbol->linkage = LINKAGE_EXTERNAL;
    if (!is_generic && !meaning->linked)
        meaning->linked = symbol;
    return symbol;
}

/* A call of a function that is undeclared or overloaded: the arguments decide which symbol is meant. */
static struct expr *parse_open_call(struct parser *parser, const struct token *name, bool is_overloaded)
{
    expr_list arguments = parse_arguments(parser);
    struct symbol *callee = is_overloaded ? choose_overload(scope_meaning(parser, name->name)->linked, arguments)
                                          : implicit_function(parser, name, arguments);
    return build_call(build_name(callee, name), arguments);
}

static struct expr *function_name(const struct parser *parser, const struct token *at)
{
    const char *name = parser->context.function ? parser->context.function->symbol->name : "";
    long size = (long)strlen(name) + 1;
    const struct type *element = type_qualified(type_basic(TYPE_CHAR), QUALIFIER_CONST);
    struct expr *expr = expr_create(EXPR_STRING, type_array(element, size), at);
    expr->string.bytes = name;
    expr->string.size = size;
    return expr;
}

static struct expr *undeclared_name(struct parser *parser, const struct token *name)
{
    if (token_is(name, "__func__") || token_is(name, "__FUNCTION__") || token_is(name, "__PRETTY_FUNCTION__"))
        return function_name(parser, name);
    if (token_is(name, "true") || token_is(name, "false"))
        return build_integer(token_is(name, "true"), type_basic(TYPE_BOOL), name);
    if (token_is(name, "nullptr"))
        return build_conversion(build_integer(0, type_basic(TYPE_INT), name), type_pointer(type_basic(TYPE_VOID)));
    const struct symbol *linked = scope_meaning(parser, name->name)->linked;
    if (is_builtin_name(name->name->text) || (linked && linked->is_implicit))
        return build_name(implicit_function(parser, name, (expr_list){0}), name);
    error_at(name, "'%s' is not declared%s", name->name->text, scope_hint(parser, name, false));
    return build_unknown(name);
}

static struct expr *parse_name(struct parser *parser)
{
    struct symbol *symbol = parser_lookup(parser, parser->token);
    struct expr *special = symbol ? NULL : parse_special_form(parser);
    if (special)
        return special;
    if (!token_is_identifier(parser->token) || (symbol && symbol->kind == SYMBOL_TYPEDEF))
        parser_fail_expecting(parser, "an expression");
    const struct token *name = parser_next(parser);
    if ((!symbol || symbol->is_overloadable) && parser_at(parser, "("))
        return parse_open_call(parser, name, symbol != NULL);
    return symbol ? build_name(symbol, name) : undeclared_name(parser, name);
}

static struct expr *parse_operand(struct parser *parser)
{
    const struct token *first = parser->token;
    if (first->kind == TOKEN_NUMBER)
        return build_number(parser_next(parser));
    if (first->kind == TOKEN_CHARACTER)
        return build_character(parser_next(parser));
    if (first->kind == TOKEN_STRING) {
        while (parser_next(parser)[1].kind == TOKEN_STRING)
            continue;
        return build_string(first, parser->previous);
    }
    if (!parser_accept(parser, "("))
        return parse_name(parser);
    struct expr *expr = parser_at(parser, "{") ? parse_statement_expression(parser) : parse_expression(parser);
    parser_expect(parser, ")");
    return expr;
}

struct expr *parse_primary(struct parser *parser)
{
    const struct token *first = parser->token;
    return finish_expr(parser, parse_operand(parser), first);
}
