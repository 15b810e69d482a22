#include "spread/spread.h"

bool is_spread_directive(const struct token *pragma, const struct options *options)
{
    (void)options;
    return token_is(pragma + 1, "ferry");
}

struct stmt *read_spread_directive(struct module *module, struct parser *parser, enum pragma_place place)
{
    (void)module, (void)place;
    parser_fail(parser, parser_peek(parser), "'spread' is not implemented");
}

void read_device_clauses(struct module *module, struct parser *parser, const struct token *pragma)
{
    (void)module, (void)parser, (void)pragma;
}

void spread_loops(struct module *module)
{
    (void)module;
}
