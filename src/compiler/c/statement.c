/* statement.c: statements (C11 6.8). Each parse_* function fills in a statement whose keyword is consumed. */
#include "c/parser.h"

static struct stmt *parse_statement_at(struct parser *parser, enum pragma_place place);

struct stmt *stmt_create(const struct parser *parser, enum stmt_kind kind, const struct token *first)
{
    return NEW(struct stmt, .kind = kind, .first = first, .last = parser->previous);
}

/* __label__ name, ... ; */
static void parse_local_labels(struct parser *parser)
{
    do {
        const struct token *name = parser_expect_identifier(parser);
        scope_bind(parser, SPACE_LABEL, symbol_create(SYMBOL_LABEL, name->name->text, type_basic(TYPE_VOID), name));
    } while (parser_accept(parser, ","));
    parser_expect(parser, ";");
}

/* Attributes may begin a declaration or a statement, so the token after them decides. */
static bool at_block_declaration(struct parser *parser)
{
    const struct token *first = parser->token, *previous = parser->previous;
    skip_attributes(parser);
    bool is_declaration = parser_at_declaration(parser);
    parser->token = first;
    parser->previous = previous;
    return is_declaration;
}

static void parse_block_item(struct parser *parser, stmt_list *out)
{
    const struct token *first = parser->token;
    if (parser_accept_keyword(parser, KEYWORD_LABEL)) {
        parse_local_labels(parser);
        LIST_PUSH(*out, stmt_create(parser, STMT_EMPTY, first));
    } else if (at_block_declaration(parser)) {
        parse_declaration(parser, out);
    } else {
        LIST_PUSH(*out, parse_statement_at(parser, PRAGMA_IN_BLOCK));
    }
}

/* { { declaration | statement } } */
struct stmt *parse_block(struct parser *parser)
{
    struct stmt *block = stmt_create(parser, STMT_BLOCK, parser_expect(parser, "{"));
    parser_open_scope(parser);
    while (!parser_at(parser, "}") && parser->token->kind != TOKEN_END)
        parser_attempt(parser, parse_block_item, &block->children);
    parser_close_scope(parser);
    block->last = parser_expect(parser, "}");
    return block;
}

static struct expr *parse_condition(struct parser *parser)
{
    parser_expect(parser, "(");
    struct expr *condition = build_decay(parse_expression(parser));
    parser_expect(parser, ")");
    return condition;
}

/* if ( expression ) statement [else statement] */
static void parse_if(struct parser *parser, struct stmt *stmt)
{
    stmt->expr = parse_condition(parser);
    stmt->body = parse_statement(parser);
    if (parser_accept_keyword(parser, KEYWORD_ELSE))
        stmt->otherwise = parse_statement(parser);
}

/* while ( expression ) statement */
static void parse_while(struct parser *parser, struct stmt *stmt)
{
    stmt->expr = parse_condition(parser);
    stmt->body = parse_statement(parser);
}

/* do statement while ( expression ) ; */
static void parse_do(struct parser *parser, struct stmt *stmt)
{
    stmt->body = parse_statement(parser);
    parser_expect(parser, "while");
    stmt->expr = parse_condition(parser);
    parser_expect(parser, ";");
}

/* [expression] ; */
static struct stmt *parse_expression_statement(struct parser *parser)
{
    struct stmt *stmt = stmt_create(parser, parser_at(parser, ";") ? STMT_EMPTY : STMT_EXPRESSION, parser->token);
    if (stmt->kind == STMT_EXPRESSION)
        stmt->expr = parse_expression(parser);
    stmt->last = parser_expect(parser, ";");
    return stmt;
}

/* for ( declaration|[expression]; [expression] ; [expression] ) statement */
static void parse_for(struct parser *parser, struct stmt *stmt)
{
    parser_expect(parser, "(");
    parser_open_scope(parser);
    if (at_block_declaration(parser))
        parse_declaration(parser, &stmt->children);
    else if (!parser_accept(parser, ";"))
        LIST_PUSH(stmt->children, parse_expression_statement(parser));
    if (!parser_at(parser, ";"))
        stmt->expr = build_decay(parse_expression(parser));
    parser_expect(parser, ";");
    if (!parser_at(parser, ")"))
        stmt->step = parse_expression(parser);
    parser_expect(parser, ")");
    stmt->body = parse_statement(parser);
    parser_close_scope(parser);
}

/* switch ( expression ) statement */
static void parse_switch(struct parser *parser, struct stmt *stmt)
{
    const struct type *outer = parser->context.switch_type;
    stmt->expr = build_promotion(parse_condition(parser));
    parser->context.switch_type = stmt->expr->type;
    stmt->body = parse_statement(parser);
    parser->context.switch_type = outer;
}

/* goto name ; | goto * expression ; */
static void parse_goto(struct parser *parser, struct stmt *stmt)
{
    if (parser_accept(parser, "*")) {
        stmt->kind = STMT_VERBATIM;
        stmt->expr = expr_create(EXPR_VERBATIM, type_basic(TYPE_VOID), stmt->first);
        expr_add_operand(stmt->expr, parse_expression(parser));
    } else {
        stmt->symbol = scope_label(parser, parser_expect_identifier(parser));
    }
    parser_expect(parser, ";");
}

static void parse_semicolon(struct parser *parser, struct stmt *stmt)
{
    stmt->last = parser_expect(parser, ";");
}

/* return [expression] ; */
static void parse_return(struct parser *parser, struct stmt *stmt)
{
    if (!parser->context.function)
        parser_fail(parser, stmt->first, "'return' must be inside a function");
    if (!parser_at(parser, ";"))
        stmt->expr = build_conversion(parse_expression(parser), parser->context.function->symbol->type->base);
    parser_expect(parser, ";");
}

/* asm qualifiers ( ... ) ; where each inner parenthesis holds an operand. */
static void parse_asm(struct parser *parser, struct stmt *stmt)
{
    stmt->expr = expr_create(EXPR_VERBATIM, type_basic(TYPE_VOID), stmt->first);
    while (parser->token->kind == TOKEN_WORD)
        parser_next(parser);
    parser_expect(parser, "(");
    while (!parser_at(parser, ")") && !parser_at(parser, ";") && parser->token->kind != TOKEN_END) {
        if (token_is(parser_next(parser), "(")) {
            expr_add_operand(stmt->expr, parse_expression(parser));
            parser_expect(parser, ")");
        }
    }
    stmt->expr->last = parser_expect(parser, ")");
    parser_expect(parser, ";");
}

static const struct {
    enum stmt_kind kind;
    void (*parse)(struct parser *parser, struct stmt *stmt);
} keyword_statements[] = {
    [KEYWORD_ASM] = {STMT_VERBATIM, parse_asm},
    [KEYWORD_IF] = {STMT_IF, parse_if},
    [KEYWORD_WHILE] = {STMT_WHILE, parse_while},
    [KEYWORD_DO] = {STMT_DO, parse_do},
    [KEYWORD_FOR] = {STMT_FOR, parse_for},
    [KEYWORD_SWITCH] = {STMT_SWITCH, parse_switch},
    [KEYWORD_GOTO] = {STMT_GOTO, parse_goto},
    [KEYWORD_BREAK] = {STMT_BREAK, parse_semicolon},
    [KEYWORD_CONTINUE] = {STMT_CONTINUE, parse_semicolon},
    [KEYWORD_RETURN] = {STMT_RETURN, parse_return},
};

static long parse_case_value(struct parser *parser)
{
    const struct type *type = parser->context.switch_type;
    long value = parse_constant(parser);
    return type ? integer_wrapped(value, type) : value;
}

/* (name | default | case constant [... constant]) : statement
 * As in C23, a declaration or the end of the block may follow; the label then has an empty body. */
static struct stmt *parse_labeled(struct parser *parser, enum pragma_place place)
{
    struct stmt *stmt = stmt_create(parser, STMT_LABEL, parser->token);
    if (parser_accept_keyword(parser, KEYWORD_CASE)) {
        stmt->kind = STMT_CASE;
        stmt->low = parse_case_value(parser);
        stmt->high = parser_accept(parser, "...") ? parse_case_value(parser) : stmt->low;
    } else if (parser_accept_keyword(parser, KEYWORD_DEFAULT)) {
        stmt->kind = STMT_DEFAULT;
    } else {
        stmt->symbol = scope_label(parser, parser_next(parser));
    }
    const struct token *colon = parser_expect(parser, ":");
    bool lacks_statement = parser_at(parser, "}") || at_block_declaration(parser);
    stmt->body = lacks_statement ? stmt_create(parser, STMT_EMPTY, colon) : parse_statement_at(parser, place);
    return stmt;
}

static struct stmt *parse_directive(struct parser *parser, enum pragma_place place)
{
    const struct token *pragma = parser->token;
    struct stmt *stmt = parser->hooks.parse(parser->hooks.context, parser, place);
    if (!stmt)
        return stmt_create(parser, STMT_EMPTY, pragma);
    if (!stmt->first)
        stmt->first = pragma;
    if (!stmt->last)
        stmt->last = parser->previous;
    return stmt;
}

static struct stmt *parse_bare_statement(struct parser *parser, enum pragma_place place)
{
    const struct token *first = parser->token;
    enum keyword keyword = parser_keyword(parser, first);
    if (first->kind == TOKEN_PRAGMA)
        return parse_directive(parser, place);
    if (parser_at(parser, "{"))
        return parse_block(parser);
    struct stmt *stmt = parser->hooks.statement ? parser->hooks.statement(parser->hooks.context, parser) : NULL;
    if (stmt) {
        stmt->first = first;
    } else if (keyword == KEYWORD_CASE || keyword == KEYWORD_DEFAULT ||
               (token_is_identifier(first) && token_is(first + 1, ":"))) {
        stmt = parse_labeled(parser, place);
    } else if ((int)keyword < COUNT_OF(keyword_statements) && keyword_statements[keyword].parse) {
        stmt = stmt_create(parser, keyword_statements[keyword].kind, parser_next(parser));
        keyword_statements[keyword].parse(parser, stmt);
    } else {
        stmt = parse_expression_statement(parser);
    }
    stmt->last = parser->previous;
    return stmt;
}

static struct stmt *parse_statement_at(struct parser *parser, enum pragma_place place)
{
    parser_descend(parser);
    skip_attributes(parser);
    struct stmt *stmt = parse_bare_statement(parser, place);
    parser_ascend(parser);
    return stmt;
}

struct stmt *parse_statement(struct parser *parser)
{
    return parse_statement_at(parser, PRAGMA_AS_SUBSTATEMENT);
}
