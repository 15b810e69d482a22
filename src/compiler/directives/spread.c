/* spread.c: `#pragma ferry spread`. The loop that it stands before is found later, by position. */
#include "plan/spread.h"
#include "c/diagnostic.h"
#include "directives/spread.h"
#include "ir/tree.h"

bool is_spread_directive(const struct token *pragma, const struct options *options)
{
    if (options->openacc && token_is(pragma + 1, "acc"))
        return token_is(pragma + 2, "devices") || token_is(pragma + 2, "reflect");
    return token_is(pragma + 1, "ferry");
}

static _Noreturn void reject_word(struct parser *parser, const char *what, const char *const *known)
{
    const struct token *word = parser_peek(parser);
    if (word->kind == TOKEN_PRAGMA_END)
        parser_fail(parser, word - 1, "expected a %s", what);
    struct spelling spelling = {.wrong = arena_string(word->text, (size_t)word->length)};
    for (; *known; known++)
        spelling_offer(&spelling, *known);
    parser_fail(parser, word, "unknown %s '%s'%s", what, spelling.wrong, spelling_hint(&spelling));
}

static struct expr *read_chunk(struct parser *parser)
{
    parser_expect(parser, "(");
    struct expr *chunk = parse_assignment(parser);
    long value;
    if (!type_is_integer(chunk->type))
        error_at(chunk->first, "'chunk' must be an integer");
    else if (constant_integer(chunk, &value) && value < 1)
        error_at(chunk->first, "'chunk' must be at least 1, but is %ld", value);
    parser_expect(parser, ")");
    return chunk;
}

/* spread: "spread" {[","] ("nohost" | "chunk" "(" expression ")")} */
static struct spread read_clauses(struct parser *parser, const struct token *pragma)
{
    struct spread request = {.pragma = pragma};
    if (!parser_accept(parser, "spread"))
        reject_word(parser, "Ferry directive", (const char *const[]){"spread", NULL});
    while (parser_peek(parser)->kind != TOKEN_PRAGMA_END) {
        parser_accept(parser, ",");
        const struct token *clause = parser_peek(parser);
        unsigned flag = parser_accept(parser, "nohost")  ? FERRY_SPREAD_NO_HOST
                        : parser_accept(parser, "chunk") ? FERRY_SPREAD_CHUNK
                                                         : 0;
        if (!flag)
            reject_word(parser, "clause of 'spread'", (const char *const[]){"nohost", "chunk", NULL});
        if (request.flags & flag)
            error_at(clause, "'%s' may appear only once", clause->name->text);
        request.flags |= flag;
        if (flag == FERRY_SPREAD_CHUNK)
            request.chunk = read_chunk(parser);
    }
    parser_next(parser);
    return request;
}

struct stmt *read_spread_directive(struct module *module, struct parser *parser, enum pragma_place place)
{
    const struct token *pragma = parser_next(parser);
    if (token_is(parser_next(parser), "acc")) {
        read_devices_directive(module, parser);
        struct stmt *nothing = new_stmt(STMT_EMPTY, pragma);
        nothing->last = parser_peek(parser) - 1;
        return place == PRAGMA_AT_FILE_SCOPE ? NULL : nothing;
    }
    struct spread request = read_clauses(parser, pragma);
    if (place == PRAGMA_AT_FILE_SCOPE || parser_peek(parser)->kind != TOKEN_PRAGMA) {
        error_at(pragma + 2, "'spread' must be followed by an OpenACC or OpenMP parallel loop that is offloaded");
        return place == PRAGMA_AT_FILE_SCOPE ? NULL : new_stmt(STMT_EMPTY, pragma);
    }
    LIST_PUSH(spread_reader_of(module)->requests, request);
    return parse_statement(parser);
}
