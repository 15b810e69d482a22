/* spread.c: `#pragma ferry spread`. It is matched to its region by position, once the regions are made. */
#include "directives/spread.h"

#include "c/diagnostic.h"
#include "directives/reader.h"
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
static struct spread_request read_clauses(struct parser *parser, const struct token *pragma)
{
    struct spread_request request = {.pragma = pragma};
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
    struct spread_request request = read_clauses(parser, pragma);
    if (place == PRAGMA_AT_FILE_SCOPE ||
        (parser_peek(parser)->kind != TOKEN_PRAGMA && !(module->reader->enclosing & (ACC_KERNELS | OFFLOAD_RUN)))) {
        error_at(pragma + 2, "'spread' must be followed by a parallel loop that is offloaded");
        return place == PRAGMA_AT_FILE_SCOPE ? NULL : new_stmt(STMT_EMPTY, pragma);
    }
    struct stmt *governed = parse_statement(parser);
    request.last = parser_peek(parser) - 1;
    LIST_PUSH(module->reader->spread.requests, request);
    return governed;
}

static const struct token *after_pragma(const struct token *pragma)
{
    while (pragma->kind != TOKEN_PRAGMA_END)
        pragma++;
    return pragma + 1;
}

/* The first token after the pragmas that start here. Sets `is_ignored` if one is of a standard that is turned off. */
static const struct token *skip_pragmas(const struct token *token, const struct options *options, bool *is_ignored)
{
    for (; token->kind == TOKEN_PRAGMA; token = after_pragma(token))
        *is_ignored |=
            (token_is(token + 1, "acc") && !options->openacc) || (token_is(token + 1, "omp") && !options->openmp);
    return token;
}

/* Only another dialect's line for the same loop may come between. */
static bool leads_to(const struct token *pragma, const struct token *directive)
{
    for (pragma = after_pragma(pragma); pragma->kind == TOKEN_PRAGMA && pragma != directive;
         pragma = after_pragma(pragma))
        if (pragma[1].name == directive[1].name)
            return false;
    return pragma == directive;
}

/* A request may stand inside a region that gives each loop a kernel. */
static bool covers(const struct spread_request *request, const struct action *action)
{
    bool is_inside = action->first <= request->pragma && request->pragma < action->body_last;
    if (request->flags & FERRY_SPREAD_BLOCKS)
        return is_inside;
    return is_inside ? action->region->is_splittable || action->request : leads_to(request->pragma, action->first);
}

void attach_spread_requests(struct module *module)
{
    LIST_EACH(request, module->reader->spread.requests) {
        bool is_served = false;
        request->statement = skip_pragmas(request->pragma, module->options, &is_served);
        LIST_EACH(action, module->regions)
            if (covers(request, *action)) {
                LIST_PUSH((*action)->region->spread_requests, *request);
                is_served = true;
            }
        if (!is_served)
            error_at(request->pragma + 2, request->flags & FERRY_SPREAD_BLOCKS
                                              ? "'layout' is not implemented on a loop outside a compute region"
                                              : "'spread' must be followed by a parallel loop that is offloaded");
    }
}
