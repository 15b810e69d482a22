/* spread_layout.c: XcalableACC's directives for several devices in one node. A loop with `layout` is spread in equal
 * blocks. Data follows the iterations and halos move when they are read, so the other directives only name devices. */
#include "c/build.h"
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "directives/spread.h"

static const struct token *expect_name(struct parser *parser, const char *what)
{
    if (parser_peek(parser)->kind != TOKEN_WORD)
        parser_fail(parser, parser_peek(parser), "expected the name of %s", what);
    return parser_next(parser);
}

static long read_constant(struct parser *parser, long least)
{
    struct expr *expr = parse_assignment(parser);
    long value = 0;
    if (!constant_integer(expr, &value) || value < least)
        parser_fail(parser, expr->first, "expected a constant that is at least %ld", least);
    return value;
}

static const struct token *expect_variable(struct parser *parser)
{
    const struct token *name = expect_name(parser, "an array");
    if (!parser_lookup(parser, name))
        parser_fail(parser, name, "'%s' is undeclared", name->name->text);
    return name;
}

/* subset: type "[" first ":" count "]" | type "(" first ":" last ")". In parentheses, devices count from 1. */
static struct device_set read_subset(struct parser *parser)
{
    expect_name(parser, "a device type");
    bool is_round = parser_accept(parser, "(");
    if (!is_round)
        parser_expect(parser, "[");
    long first = read_constant(parser, is_round);
    parser_expect(parser, ":");
    long second = read_constant(parser, is_round ? first : 1);
    parser_expect(parser, is_round ? ")" : "]");
    return is_round ? (struct device_set){first - 1, second - first + 1} : (struct device_set){first, second};
}

/* devices: name ("[" size "]" | "(" size ")") ["=" subset], where size may be "*" */
static void read_device_set(struct module *module, struct parser *parser)
{
    const struct token *name = expect_name(parser, "a set of devices");
    bool is_round = parser_accept(parser, "(");
    if (!is_round)
        parser_expect(parser, "[");
    long size = parser_accept(parser, "*") ? 0 : read_constant(parser, 1);
    parser_expect(parser, is_round ? ")" : "]");
    struct device_set devices = parser_accept(parser, "=") ? read_subset(parser) : (struct device_set){0, size};
    if (size && size != devices.count)
        error_at(name, "'%s' has %ld devices, but is given %ld", name->name->text, size, devices.count);
    LIST_PUSH(module->reader->spread.sets, (struct named_devices){name->name, devices});
}

void read_devices_directive(struct module *module, struct parser *parser)
{
    bool is_reflect = token_is(parser_next(parser), "reflect");
    if (is_reflect)
        parser_expect(parser, "(");
    do {
        if (is_reflect)
            expect_variable(parser);
        else
            read_device_set(module, parser);
    } while (parser_accept(parser, ","));
    if (is_reflect)
        parser_expect(parser, ")");
    if (parser_peek(parser)->kind != TOKEN_PRAGMA_END)
        parser_fail(parser, parser_peek(parser), "expected the end of the line");
    parser_next(parser);
}

/* The latest of that name, or null. */
static const struct device_set *find_devices(const struct named_devices *list, int count, const struct token *name)
{
    while (count-- > 0)
        if (list[count].name == name->name)
            return &list[count].devices;
    return NULL;
}

/* Moves the parser into the parentheses of the directive's clause of that name, if it has one. */
static const struct token *enter_clause(struct parser *parser, const struct token *pragma, const char *name)
{
    int depth = 0;
    for (const struct token *token = pragma; token->kind != TOKEN_PRAGMA_END; token++) {
        depth += token_is(token, "(") - token_is(token, ")");
        if (!depth && token_is(token, name) && token_is(token + 1, "(")) {
            parser_seek(parser, token + 2);
            return token;
        }
    }
    return NULL;
}

static const struct device_set *read_on_device(struct module *module, struct parser *parser, const struct token *pragma)
{
    if (!enter_clause(parser, pragma, "on_device"))
        return NULL;
    const struct spread_reader *reader = &module->reader->spread;
    const struct token *name = expect_name(parser, "a set of devices");
    const struct device_set *devices = find_devices(reader->sets.items, reader->sets.count, name);
    if (!devices)
        parser_fail(parser, name, "no 'devices' directive declares '%s'", name->name->text);
    parser_expect(parser, ")");
    return devices;
}

/* layout: {"[" ("block" | "*") "]"}. Returns the number of axes. */
static int read_axes(struct parser *parser)
{
    int axes = 0;
    for (; !axes || !parser_accept(parser, ")"); axes++) {
        parser_expect(parser, "[");
        if (!parser_accept(parser, "block") && !parser_accept(parser, "*"))
            parser_fail(parser, parser_peek(parser), "an axis of 'layout' is 'block' or '*'");
        parser_expect(parser, "]");
    }
    return axes;
}

/* shadow: {"[" width [":" width] "]"} */
static int read_shadow(struct parser *parser)
{
    int axes = 0;
    for (; parser_accept(parser, "["); axes++) {
        read_constant(parser, 0);
        if (parser_accept(parser, ":"))
            read_constant(parser, 0);
        parser_expect(parser, "]");
    }
    parser_expect(parser, ")");
    return axes;
}

/* The arrays of a `declare` are the names that start an item of one of its other clauses. */
static void read_declare(struct module *module, struct parser *parser, const struct token *pragma,
                         const struct device_set *devices)
{
    int axes = enter_clause(parser, pragma, "layout") ? read_axes(parser) : 0;
    const struct token *shadow = enter_clause(parser, pragma, "shadow");
    if (shadow && read_shadow(parser) != axes)
        error_at(shadow, "'shadow' needs a 'layout', and one width for each of its axes");
    for (const struct token *token = pragma; axes && token->kind != TOKEN_PRAGMA_END; token++)
        if (token->kind == TOKEN_WORD && (token_is(token - 1, "(") || token_is(token - 1, ",")))
            LIST_PUSH(module->reader->spread.arrays,
                      (struct named_devices){token->name, devices ? *devices : (struct device_set){0}});
}

static void read_loop(struct module *module, struct parser *parser, const struct token *pragma,
                      const struct device_set *devices)
{
    if (!enter_clause(parser, pragma, "layout"))
        return;
    struct spread_reader *reader = &module->reader->spread;
    const struct token *array = expect_variable(parser);
    const struct device_set *own = find_devices(reader->arrays.items, reader->arrays.count, array);
    if (!own)
        parser_fail(parser, array, "no 'declare' gives '%s' a layout", array->name->text);
    LIST_PUSH(reader->requests, (struct spread_request){.pragma = pragma,
                                                        .last = pragma,
                                                        .flags = FERRY_SPREAD_NO_HOST | FERRY_SPREAD_BLOCKS,
                                                        .devices = devices ? *devices : *own});
}

void read_device_clauses(struct module *module, struct parser *parser, const struct token *pragma)
{
    const struct token *next = parser_peek(parser);
    const struct device_set *devices = read_on_device(module, parser, pragma);
    (token_is(pragma + 2, "declare") ? read_declare : read_loop)(module, parser, pragma, devices);
    parser_seek(parser, next);
}
