/* initializer.c: initializers (C11 6.7.9). Parts are kept in the order of the members or indices. */
#include "c/parser.h"

#include <limits.h>
#include <string.h>

/* A range designator is spelt out as one part per element. */
enum { RANGE_LIMIT = 1 << 22 };

/* An aggregate that is being filled, and the member or element that is next. */
struct level {
    struct initializer *initializer;
    const struct type *type;
    long position;
};

/* From the aggregate that owns the braces down to the one that designators or elided braces have reached. */
typedef LIST(struct level) path;

static void parse_into(struct parser *parser, struct initializer *initializer, const struct type *type);

static bool is_aggregate(const struct type *type)
{
    return type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR || type->kind == TYPE_RECORD;
}

static struct level *innermost(path *levels)
{
    return &levels->items[levels->count - 1];
}

/* Steps over padding bits. False if the aggregate is full. */
static bool has_room(struct level *level)
{
    const struct record *record = level->type->record;
    if (!record)
        return level->type->length < 0 || level->position < level->type->length;
    for (; level->position < record->members.count; level->position++)
        if (record->members.items[level->position].name || !record->members.items[level->position].is_bit_field)
            return true;
    return false;
}

static void advance(struct level *level)
{
    level->position = level->type->record && level->type->record->is_union ? INT_MAX : level->position + 1;
}

static const struct type *part_type(const struct level *level)
{
    return level->type->record ? level->type->record->members.items[level->position].type : level->type->base;
}

/* The part at the level's position, made if it is new. A record's parts use `index` for the member's position. */
static struct initializer *current_part(const struct level *level)
{
    struct initializer *whole = level->initializer;
    const struct record *record = level->type->record;
    if (record && record->is_union && whole->parts.count && whole->parts.items[0]->index != level->position)
        whole->parts.count = 0;
    int low = 0, high = whole->parts.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (whole->parts.items[middle]->index < level->position)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == whole->parts.count || whole->parts.items[low]->index != level->position) {
        LIST_PUSH(whole->parts, NULL);
        struct initializer **place = &whole->parts.items[low];
        memmove(place + 1, place, (size_t)(whole->parts.count - 1 - low) * sizeof(struct initializer *));
        *place = NEW(struct initializer, .index = level->position,
                     .member = record ? &record->members.items[level->position] : NULL);
    }
    return whole->parts.items[low];
}

/* A later designator changes one character of a string, and leaves the rest. */
static void split_string(struct level level, const struct expr *string)
{
    long width = type_size(level.type->base);
    for (; has_room(&level) && level.position < string->string.size / width; advance(&level)) {
        long unit = 0;
        memcpy(&unit, string->string.bytes + level.position * width, (size_t)width);
        current_part(&level)->value = build_integer(unit, type_unqualified(level.type->base), string->first);
    }
}

static void descend(path *levels)
{
    struct level level = {current_part(innermost(levels)), part_type(innermost(levels)), 0};
    if (level.initializer->value && level.initializer->value->kind == EXPR_STRING)
        split_string(level, level.initializer->value);
    level.initializer->value = NULL;
    LIST_PUSH(*levels, level);
}

static bool is_string_for(const struct expr *value, const struct type *type)
{
    return value->kind == EXPR_STRING && type->kind == TYPE_ARRAY && type_is_integer(type->base) &&
           type_size(type->base) == type_size(value->type->base);
}

static bool initializes_whole(const struct expr *value, const struct type *type)
{
    if (type->kind == TYPE_ARRAY)
        return is_string_for(value, type);
    return !is_aggregate(type) || (type->kind == value->type->kind && type->record == value->type->record) ||
           value->type->kind == TYPE_UNKNOWN;
}

static void set_value(struct initializer *initializer, const struct type *type, struct expr *value)
{
    initializer->parts.count = 0;
    initializer->value = type->kind == TYPE_ARRAY ? value : build_conversion(value, type);
}

/* Parses one value or braced list for the current position. One that is in excess is dropped, as compilers do. */
static void parse_part(struct parser *parser, path *levels)
{
    if (parser_at(parser, "{")) {
        if (has_room(innermost(levels)))
            parse_into(parser, current_part(innermost(levels)), part_type(innermost(levels)));
        else
            parser_skip_brackets(parser);
        return;
    }
    struct expr *value = parse_assignment(parser);
    const struct level *outermost = &levels->items[0];
    if (levels->count == 1 && outermost->position == 0 && is_string_for(value, outermost->type)) {
        set_value(outermost->initializer, outermost->type, value);
        return;
    }
    while (has_room(innermost(levels)) && !initializes_whole(value, part_type(innermost(levels))))
        descend(levels);
    if (has_room(innermost(levels)))
        set_value(current_part(innermost(levels)), part_type(innermost(levels)), value);
}

static void designate_member(struct parser *parser, path *levels)
{
    const struct token *name = parser_expect_identifier(parser);
    for (;; descend(levels)) {
        const struct type *type = innermost(levels)->type;
        const struct member *member = type->record ? record_find(type->record, name->name->text) : NULL;
        if (!member)
            parser_fail(parser, name, "'%s' has no member '%s'", type_describe(type), name->name->text);
        innermost(levels)->position = member - type->record->members.items;
        if (member->name)
            return;
    }
}

static bool at_designator(const struct parser *parser)
{
    return parser_at(parser, ".") || parser_at(parser, "[");
}

static void parse_designation(struct parser *parser, path *levels);

static void parse_after_designator(struct parser *parser, path *levels)
{
    if (at_designator(parser)) {
        descend(levels);
        parse_designation(parser, levels);
    } else {
        parser_accept(parser, "=");
        parse_part(parser, levels);
    }
}

/* designation: { . name | [ constant [... constant] ] } = initializer
 * What follows a range is parsed again for each element, so that no node has two parents. */
static void parse_designation(struct parser *parser, path *levels)
{
    if (parser_accept(parser, ".")) {
        designate_member(parser, levels);
        parse_after_designator(parser, levels);
        return;
    }
    const struct token *open = parser_expect(parser, "[");
    long low = parse_constant(parser), high = parser_accept(parser, "...") ? parse_constant(parser) : low;
    parser_expect(parser, "]");
    const struct type *type = innermost(levels)->type;
    if (type->kind != TYPE_ARRAY || low < 0 || high < low || high >= (type->length < 0 ? LONG_MAX - 1 : type->length))
        parser_fail(parser, open, "this designates no element of '%s'", type_describe(type));
    long outer_repeats = parser->context.repeats;
    if (high - low >= RANGE_LIMIT / (outer_repeats + 1))
        parser_fail(parser, open, "a range of more than %d elements is not supported", RANGE_LIMIT);
    const struct token *rest = parser->token;
    int depth = levels->count;
    parser->context.repeats = (outer_repeats + 1) * (high - low + 1) - 1;
    for (long index = low; index <= high; index++) {
        levels->count = depth;
        innermost(levels)->position = index;
        parser_seek(parser, rest);
        parse_after_designator(parser, levels);
    }
    parser->context.repeats = outer_repeats;
}

static void parse_item(struct parser *parser, path *levels)
{
    if (at_designator(parser)) {
        levels->count = 1;
        parse_designation(parser, levels);
    } else if (token_is_identifier(parser->token) && token_is(parser->token + 1, ":")) { /* GNU's old `name: value` */
        levels->count = 1;
        designate_member(parser, levels);
        parser_next(parser);
        parse_part(parser, levels);
    } else {
        while (levels->count > 1 && !has_room(innermost(levels))) {
            levels->count--;
            advance(innermost(levels));
        }
        parse_part(parser, levels);
    }
    advance(innermost(levels));
}

static void parse_aggregate_list(struct parser *parser, struct initializer *initializer, const struct type *type)
{
    path levels = {0};
    initializer->value = NULL;
    initializer->parts.count = 0;
    LIST_PUSH(levels, (struct level){initializer, type, 0});
    while (!parser_at(parser, "}")) {
        parse_item(parser, &levels);
        if (!parser_accept(parser, ","))
            break;
    }
}

static void parse_scalar_list(struct parser *parser, struct initializer *initializer, const struct type *type)
{
    if (parser_at(parser, "}"))
        set_value(initializer, type, build_integer(0, type_basic(TYPE_INT), parser->token));
    else
        parse_into(parser, initializer, type);
    while (parser_accept(parser, ",") && !parser_at(parser, "}")) {
        if (type->kind == TYPE_COMPLEX)
            parser_fail(parser, parser->token, "a list of parts for a complex number is not supported; use CMPLX");
        parse_initializer(parser, type);
    }
}

/* initializer: assignment | { [designation] initializer, ... } */
static void parse_into(struct parser *parser, struct initializer *initializer, const struct type *type)
{
    parser_descend(parser);
    if (!parser_at(parser, "{")) {
        struct expr *value = parse_assignment(parser);
        if (type->kind == TYPE_ARRAY && value->kind == EXPR_COMPOUND)
            *initializer = *value->initializer;
        else if (type->kind == TYPE_ARRAY && !is_string_for(value, type))
            parser_fail(parser, value->first, "an array is initialized by a list in braces, or by a string");
        else
            set_value(initializer, type, value);
    } else if (type->kind == TYPE_UNKNOWN) {
        initializer->value = build_unknown(parser->token);
        parser_skip_brackets(parser);
        initializer->value->last = parser->previous;
    } else {
        parser_next(parser);
        (is_aggregate(type) ? parse_aggregate_list : parse_scalar_list)(parser, initializer, type);
        parser_expect(parser, "}");
    }
    parser_ascend(parser);
}

struct initializer *parse_initializer(struct parser *parser, const struct type *type)
{
    struct initializer *initializer = arena_allocate(sizeof *initializer);
    parse_into(parser, initializer, type);
    return initializer;
}

const struct type *initialized_type(const struct type *type, const struct initializer *initializer)
{
    if (type->kind != TYPE_ARRAY || type->length >= 0 || type->variable_length)
        return type;
    if (initializer->value)
        return type_array(type->base, initializer->value->type->length);
    int count = initializer->parts.count;
    return type_array(type->base, count ? initializer->parts.items[count - 1]->index + 1 : 0);
}
