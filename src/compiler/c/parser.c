/* parser.c: moving through the tokens, and recovering from syntax errors. */
#include "c/parser.h"

#include <stdarg.h>
#include <stdio.h>

const struct token *pragma_end(const struct token *pragma)
{
    while (pragma->kind != TOKEN_PRAGMA_END)
        pragma++;
    return pragma;
}

bool parser_claims(const struct parser *parser, const struct token *pragma)
{
    return parser->hooks.claims && parser->hooks.claims(parser->hooks.context, pragma);
}

static const struct token *skip_unclaimed(const struct parser *parser, const struct token *token)
{
    while (token->kind == TOKEN_PRAGMA && !parser_claims(parser, token))
        token = pragma_end(token) + 1;
    return token;
}

const struct token *parser_after(const struct parser *parser, const struct token *token)
{
    return token->kind == TOKEN_END ? token : skip_unclaimed(parser, token + 1);
}

const struct token *parser_peek(const struct parser *parser)
{
    return parser->token;
}

const struct token *parser_next(struct parser *parser)
{
    parser->previous = parser->token;
    parser->token = parser_after(parser, parser->token);
    return parser->previous;
}

void parser_seek(struct parser *parser, const struct token *token)
{
    parser->previous = token - 1;
    parser->token = skip_unclaimed(parser, token);
}

bool parser_at(const struct parser *parser, const char *spelling)
{
    return token_is(parser->token, spelling);
}

bool parser_accept(struct parser *parser, const char *spelling)
{
    return parser_at(parser, spelling) && parser_next(parser);
}

const struct token *parser_expect(struct parser *parser, const char *spelling)
{
    if (!parser_at(parser, spelling))
        parser_fail_expecting(parser, arena_format("'%s'", spelling));
    return parser_next(parser);
}

enum keyword parser_keyword(const struct parser *parser, const struct token *token)
{
    if (!token->name || (token->name->is_soft_keyword && parser_lookup(parser, token)))
        return KEYWORD_NONE;
    return token->name->keyword;
}

bool parser_at_keyword(const struct parser *parser, enum keyword keyword)
{
    return parser_keyword(parser, parser->token) == keyword;
}

bool parser_accept_keyword(struct parser *parser, enum keyword keyword)
{
    return parser_at_keyword(parser, keyword) && parser_next(parser);
}

bool token_is_identifier(const struct token *token)
{
    return token->kind == TOKEN_WORD && (!token->name->keyword || token->name->is_soft_keyword);
}

const struct token *parser_expect_identifier(struct parser *parser)
{
    if (!token_is_identifier(parser->token))
        parser_fail_expecting(parser, "a name");
    return parser_next(parser);
}

struct function *parser_function(const struct parser *parser)
{
    return parser->context.function;
}

void parser_fail(struct parser *parser, const struct token *token, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_at(token, "%s", message);
    parser->failure = parser->token;
    longjmp(*parser->context.recovery, 1);
}

void parser_fail_expecting(struct parser *parser, const char *wanted)
{
    const struct token *token = parser->token;
    if (token->kind == TOKEN_END || token->kind == TOKEN_PRAGMA_END)
        parser_fail(parser, token, "expected %s at the end of the %s", wanted,
                    token->kind == TOKEN_END ? "file" : "directive");
    parser_fail(parser, token, "expected %s before '%.*s'", wanted, token->length, token->text);
}

void parser_skip_brackets(struct parser *parser)
{
    if (!token_opens(parser->token))
        parser_fail_expecting(parser, "'('");
    const struct token *open = parser_next(parser);
    for (int depth = 1; depth > 0; parser_next(parser)) {
        if (parser->token->kind == TOKEN_END || parser->token->kind == TOKEN_PRAGMA_END)
            parser_fail(parser, open, "this '%s' is never closed", open->name->text);
        depth += token_opens(parser->token) - token_closes(parser->token);
    }
}

void parser_descend(struct parser *parser)
{
    if (++parser->context.nesting > NESTING_LIMIT)
        parser_fail(parser, parser->token, "this is nested more than %d levels deep", NESTING_LIMIT);
}

void parser_ascend(struct parser *parser)
{
    parser->context.nesting--;
}

/* Where to go on after the statement at `token` failed at `failure`: after the directive that holds the failure, or
 * else after the next semicolon or closing brace of the statement's own level. */
static const struct token *resumption(const struct token *token, const struct token *failure, bool is_in_block)
{
    int braces = 0, header_parentheses = 0;
    for (; token->kind != TOKEN_END; token++) {
        if (token->kind == TOKEN_PRAGMA) {
            bool began_before = token <= failure;
            token = pragma_end(token);
            if (braces == 0 && began_before && failure <= token)
                return token + 1;
        } else if (token_is(token, "(") && (header_parentheses || token_is(token - 1, "for"))) {
            header_parentheses++;
        } else if (token_is(token, ")") && header_parentheses) {
            header_parentheses--;
        } else if (token_is(token, "{")) {
            braces++;
            header_parentheses = 0;
        } else if (token_is(token, "}") && braces-- == 0) {
            return is_in_block ? token : token + 1;
        }
        bool ends = token_is(token, "}") || (token_is(token, ";") && !header_parentheses);
        if (ends && braces == 0 && token >= failure && !token_is(token + 1, "else") && !token_is(token + 1, ")"))
            return token + 1;
    }
    return token;
}

void parser_attempt(struct parser *parser, void (*parse)(struct parser *, stmt_list *), stmt_list *out)
{
    const struct parser_context context = parser->context;
    const struct token *const first = parser->token;
    const int depth = parser->depth;
    jmp_buf recovery;
    if (setjmp(recovery) == 0) {
        parser->context.recovery = &recovery;
        parse(parser, out);
    } else {
        while (parser->depth > depth)
            parser_close_scope(parser);
        parser_seek(parser, resumption(first, parser->failure, depth > 0));
    }
    parser->context = context;
}

int checked_depth(struct parser *parser, const struct type *type)
{
    int depth = 0;
    for (; type->base; type = type->base)
        depth++;
    depth += type->record ? type->record->depth : 0;
    if (depth > NESTING_LIMIT)
        parser_fail(parser, parser->previous, "this type is nested more than %d levels deep", NESTING_LIMIT);
    return depth;
}
