/* expression.c: operators (C11 6.5.2 to 6.5.17). */
#include "c/parser.h"

#include <string.h>

static const int precedences[] = {[OP_OR] = 1,          [OP_AND] = 2,       [OP_BIT_OR] = 3,        [OP_BIT_XOR] = 4,
                                  [OP_BIT_AND] = 5,     [OP_EQUAL] = 6,     [OP_NOT_EQUAL] = 6,     [OP_LESS] = 7,
                                  [OP_LESS_EQUAL] = 7,  [OP_GREATER] = 7,   [OP_GREATER_EQUAL] = 7, [OP_SHIFT_LEFT] = 8,
                                  [OP_SHIFT_RIGHT] = 8, [OP_ADD] = 9,       [OP_SUBTRACT] = 9,      [OP_MULTIPLY] = 10,
                                  [OP_DIVIDE] = 10,     [OP_REMAINDER] = 10};

struct expr *finish_expr(struct parser *parser, struct expr *expr, const struct token *first)
{
    if (expr->height > NESTING_LIMIT)
        parser_fail(parser, first, "this expression is nested more than %d levels deep", NESTING_LIMIT);
    expr->first = first;
    expr->last = parser->previous;
    return expr;
}

/* ( [assignment, ...] ) */
expr_list parse_arguments(struct parser *parser)
{
    expr_list arguments = {0};
    parser_expect(parser, "(");
    if (!parser_at(parser, ")")) {
        do
            LIST_PUSH(arguments, parse_assignment(parser));
        while (parser_accept(parser, ","));
    }
    parser_expect(parser, ")");
    return arguments;
}

static void offer_members(struct spelling *spelling, const struct record *record)
{
    for (int i = 0; i < record->members.count; i++) {
        const struct member *member = &record->members.items[i];
        if (member->name)
            spelling_offer(spelling, member->name);
        else if (member->type->record)
            offer_members(spelling, member->type->record);
    }
}

struct expr *parse_member(struct parser *parser, struct expr *record)
{
    const struct token *name = parser_expect_identifier(parser);
    const struct type *type = record->type;
    if (type->record && record_find(type->record, name->name->text)) {
        do
            record = build_member(record, record_find(record->type->record, name->name->text));
        while (!record->member->name);
        return record;
    }
    struct spelling spelling = {.wrong = name->name->text};
    if (type->record)
        offer_members(&spelling, type->record);
    if (type->kind != TYPE_UNKNOWN && type->kind != TYPE_VECTOR)
        error_at(name, "'%s' has no member '%s'%s", type_describe(type), spelling.wrong, spelling_hint(&spelling));
    struct expr *unknown = build_unknown(name);
    expr_add_operand(unknown, record);
    return unknown;
}

static struct expr *parse_section_bound(struct parser *parser)
{
    if (parser_at(parser, ":") || parser_at(parser, "]"))
        return NULL;
    struct expr *bound = build_promotion(parse_expression(parser));
    if (!type_is_integer(bound->type) && bound->type->kind != TYPE_UNKNOWN)
        error_at(bound->first, "expected an integer, but this has type '%s'", type_describe(bound->type));
    return bound;
}

/* [ expression ] | [ [expression] : [expression] [: [expression]] ] */
static struct expr *parse_subscript(struct parser *parser, struct expr *base)
{
    bool in_section = parser->context.allows_sections, allows_sections = in_section || parser->hooks.has_sections;
    parser->context.allows_sections = false;
    struct expr *start = allows_sections && parser_at(parser, ":") ? NULL : parse_expression(parser);
    struct expr *expr = build_index(base, start ? start : build_integer(0, type_basic(TYPE_INT), parser->token));
    if (allows_sections && parser_accept(parser, ":")) {
        expr->kind = EXPR_SECTION;
        if (!start)
            expr->operands.items[1] = NULL;
        expr_add_operand(expr, parse_section_bound(parser));
        expr_add_operand(expr, parser_accept(parser, ":") ? parse_section_bound(parser) : NULL);
    }
    parser_expect(parser, "]");
    parser->context.allows_sections = in_section;
    return expr;
}

static struct expr *build_step(const struct token *sign, struct expr *operand, bool is_postfix)
{
    struct expr *expr = expr_create(EXPR_STEP, type_unqualified(operand->type), sign);
    expr->op = token_is(sign, "++") ? OP_ADD : OP_SUBTRACT;
    expr->is_postfix = is_postfix;
    expr_add_operand(expr, operand);
    return expr;
}

struct expr *parse_postfix_operators(struct parser *parser, struct expr *expr)
{
    for (const struct token *first = expr->first;; finish_expr(parser, expr, first)) {
        struct expr *added = parser->hooks.postfix ? parser->hooks.postfix(parser->hooks.context, parser, expr) : NULL;
        if (added)
            expr = added;
        else if (parser_accept(parser, "["))
            expr = parse_subscript(parser, expr);
        else if (parser_at(parser, "("))
            expr = build_call(expr, parse_arguments(parser));
        else if (parser_accept(parser, "."))
            expr = parse_member(parser, expr);
        else if (parser_accept(parser, "->"))
            expr = parse_member(parser, build_dereference(expr));
        else if (parser_at(parser, "++") || parser_at(parser, "--"))
            expr = build_step(parser_next(parser), expr, true);
        else
            return expr;
    }
}

static bool at_parenthesized_type(const struct parser *parser)
{
    const struct token *inner = parser_after(parser, parser->token);
    return parser_at(parser, "(") && starts_type_name(parser, inner) && !cplusplus_is_conversion(parser, inner);
}

static const struct type *parse_parenthesized_type(struct parser *parser)
{
    parser_expect(parser, "(");
    const struct type *type = parse_type_name(parser);
    parser_expect(parser, ")");
    return type;
}

static struct expr *parse_compound_literal(struct parser *parser, const struct type *type, const struct token *first)
{
    struct initializer *initializer = parse_initializer(parser, type);
    struct expr *expr = expr_create(EXPR_COMPOUND, initialized_type(type, initializer), first);
    expr->initializer = initializer;
    return parse_postfix_operators(parser, finish_expr(parser, expr, first));
}

/* GNU's __alignof__ of an lvalue knows how that very object is aligned. */
static long object_alignment(const struct expr *expr)
{
    if (expr->kind == EXPR_NAME && expr->symbol->alignment)
        return expr->symbol->alignment;
    return expr->kind == EXPR_MEMBER ? expr->member->alignment : type_alignment(expr->type);
}

/* sizeof|_Alignof ( type-name ) | sizeof|_Alignof unary */
static struct expr *parse_measure(struct parser *parser, bool is_size)
{
    const struct token *keyword = parser_next(parser), *first = parser->token;
    const struct type *type = at_parenthesized_type(parser) ? parse_parenthesized_type(parser) : NULL;
    const struct expr *operand = NULL;
    if (!type || parser_at(parser, "{")) {
        operand = type ? parse_compound_literal(parser, type, first) : parse_cast(parser);
        type = cplusplus_measured(parser, operand);
    }
    if (type->kind == TYPE_UNKNOWN)
        return expr_create(EXPR_VERBATIM, type, keyword);
    if (is_size)
        return build_sizeof(type, keyword);
    return build_integer(operand ? object_alignment(operand) : type_alignment(type), type_basic(TYPE_ULONG), keyword);
}

/* The promotion is a node even where the type stays, so that the operand keeps its own tokens. */
static struct expr *build_plus(struct expr *operand)
{
    struct expr *promoted = build_promotion(operand);
    if (promoted != operand || operand->kind == EXPR_INTEGER || operand->kind == EXPR_REAL)
        return promoted;
    struct expr *cast = expr_create(EXPR_CAST, type_unqualified(operand->type), operand->first);
    expr_add_operand(cast, operand);
    return cast;
}

static struct expr *parse_unary(struct parser *parser)
{
    struct expr *added = parser->hooks.prefix ? parser->hooks.prefix(parser->hooks.context, parser) : NULL;
    if (added)
        return added;
    enum keyword keyword = parser_keyword(parser, parser->token);
    if (keyword == KEYWORD_SIZEOF || keyword == KEYWORD_ALIGNOF)
        return parse_measure(parser, keyword == KEYWORD_SIZEOF);
    if (parser_accept_keyword(parser, KEYWORD_EXTENSION))
        return parse_cast(parser);
    if (parser_accept_keyword(parser, KEYWORD_REAL) || parser_accept_keyword(parser, KEYWORD_IMAGINARY))
        return build_unary(keyword == KEYWORD_REAL ? OP_REAL : OP_IMAGINARY, parse_cast(parser));
    for (enum operator op = OP_NEGATE; op <= OP_COMPLEMENT; op++)
        if (parser_accept(parser, operator_spelling(op)))
            return build_unary(op, parse_cast(parser));
    if (parser_accept(parser, "+"))
        return build_plus(parse_cast(parser));
    if (parser_accept(parser, "&"))
        return build_address(parse_cast(parser));
    if (parser_accept(parser, "*"))
        return build_dereference(parse_cast(parser));
    if (parser_at(parser, "++") || parser_at(parser, "--")) {
        const struct token *sign = parser_next(parser);
        return build_step(sign, parse_cast(parser), false);
    }
    if (parser_accept(parser, "&&"))
        return expr_create(EXPR_VERBATIM, type_pointer(type_basic(TYPE_VOID)), parser_expect_identifier(parser));
    return parse_postfix_operators(parser, parse_primary(parser));
}

/* cast: ( type-name ) cast | ( type-name ) { initializers } postfix | unary */
struct expr *parse_cast(struct parser *parser)
{
    const struct token *first = parser->token;
    parser_descend(parser);
    const struct type *type = at_parenthesized_type(parser) ? parse_parenthesized_type(parser) : NULL;
    struct expr *expr;
    if (!type) {
        expr = parse_unary(parser);
    } else if (parser_at(parser, "{")) {
        expr = parse_compound_literal(parser, type, first);
    } else {
        expr = expr_create(EXPR_CAST, type_unqualified(type), first);
        expr_add_operand(expr, build_decay(parse_cast(parser)));
    }
    parser_ascend(parser);
    return finish_expr(parser, expr, first);
}

/* Whether the token is the spelling of an operator up to `last`, followed by `suffix`. */
static bool find_operator(const struct token *token, enum operator last, const char *suffix, enum operator* out)
{
    bool ends_launch = token_is(token, ">>") && token_is(token + 1, ">");
    if (token->kind != TOKEN_PUNCTUATOR || ends_launch)
        return false;
    const char *text = token->name->text;
    for (*out = OP_ADD; *out <= last; ++*out) {
        const char *spelling = operator_spelling(*out);
        if (text[0] == spelling[0] && strncmp(text, spelling, strlen(spelling)) == 0 &&
            strcmp(text + strlen(spelling), suffix) == 0)
            return true;
    }
    return false;
}

static struct expr *parse_binary(struct parser *parser, int least_precedence)
{
    const struct token *first = parser->token;
    struct expr *expr = parse_cast(parser);
    enum operator op;
    while (find_operator(parser->token, OP_OR, "", &op) && precedences[op] >= least_precedence) {
        parser_next(parser);
        expr = finish_expr(parser, build_binary(op, expr, parse_binary(parser, precedences[op] + 1)), first);
    }
    return expr;
}

/* conditional: binary [? [expression] : conditional] */
struct expr *parse_conditional(struct parser *parser)
{
    struct expr *condition = parse_binary(parser, 1);
    if (!parser_accept(parser, "?"))
        return condition;
    parser_descend(parser);
    struct expr *then = parser_at(parser, ":") ? NULL : parse_expression(parser);
    parser_expect(parser, ":");
    struct expr *otherwise = parse_conditional(parser);
    parser_ascend(parser);
    return finish_expr(parser, build_choice(condition, then, otherwise), condition->first);
}

/* assignment: conditional [=|op= assignment] */
struct expr *parse_assignment(struct parser *parser)
{
    struct expr *target = parse_conditional(parser);
    enum operator op = OP_ADD;
    bool is_plain = parser_at(parser, "=");
    if (!is_plain && !find_operator(parser->token, OP_BIT_XOR, "=", &op))
        return target;
    parser_next(parser);
    parser_descend(parser);
    struct expr *value = parse_assignment(parser);
    parser_ascend(parser);
    return finish_expr(parser, is_plain ? build_assign(target, value) : build_update(op, target, value), target->first);
}

/* expression: assignment, ... */
struct expr *parse_expression(struct parser *parser)
{
    struct expr *expr = parse_assignment(parser);
    while (parser_accept(parser, ","))
        expr = finish_expr(parser, build_binary(OP_COMMA, expr, parse_assignment(parser)), expr->first);
    return expr;
}

struct expr *parse_section(struct parser *parser)
{
    parser->context.allows_sections = true;
    struct expr *expr = parse_assignment(parser);
    parser->context.allows_sections = false;
    return expr;
}

long parse_constant(struct parser *parser)
{
    int errors = error_count();
    const struct expr *expr = parse_conditional(parser);
    long value = 1;
    if (!cplusplus_fold(parser, expr, &value) && !constant_integer_leniently(expr, &value) && error_count() == errors)
        error_at(expr->first, "expected an integer constant");
    return value;
}
