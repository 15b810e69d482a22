/* extents.c: a dim3's constructor makes each extent 1 unless it is given. C would leave zeros. */
#include "c/diagnostic.h"
#include "dialects/cuda/rewriter.h"

bool is_dim3(const struct type *type)
{
    return type->record && type->record->takes_integer;
}

static long element_count(const struct type *array)
{
    bool has_size = type_is_complete(array) && !type_has_variable_size(array) && type_size(array);
    return has_size ? type_size(array) / type_size(array->base) : 0;
}

static const struct initializer *part_of(const struct initializer *whole, const struct member *member)
{
    for (int i = 0; whole && i < whole->parts.count; i++)
        if (whole->parts.items[i]->member == member)
            return whole->parts.items[i];
    return NULL;
}

/* An object within the one that is being initialised. */
struct part {
    const struct type *type;
    const struct initializer *given; /* null if it is left out */
    const char *designator;
    int depth;
};

struct completion {
    const struct token *open; /* the outermost brace */
    struct text designators;
};

static bool has_own_braces(const struct completion *c, const struct part *part, const struct token *first_value)
{
    int depth = 0;
    for (const struct token *token = c->open + 1; token < first_value; token++)
        depth += token_is(token, "{") - token_is(token, "}");
    return depth == part->depth || (depth && token_is(first_value - 2, "=")) || token_is(first_value - 1, "=");
}

/* With its braces elided, C would take a dim3's extents from numbers that C++ gives to its neighbours. */
static void add_missing_extents(struct completion *c, struct part part)
{
    const struct expr *first = part.given && part.given->parts.count ? part.given->parts.items[0]->value : NULL;
    if (first && !has_own_braces(c, &part, first->first))
        error_at(first->first, "within another initializer, write a dim3 as dim3(...), or in braces of its own");
    LIST_EACH(member, part.type->record->members)
        if (!part_of(part.given, member))
            text_format(&c->designators, "%s.%s = 1, ", part.designator, member->name);
}

static void add_defaults(struct completion *c, struct part part);

static void add_default_elements(struct completion *c, struct part array)
{
    long next = 0;
    for (int i = 0, count = array.given ? array.given->parts.count : 0; i <= count; i++) {
        const struct initializer *given = i < count ? array.given->parts.items[i] : NULL;
        long index = given ? given->index : element_count(array.type);
        if (next < index)
            add_defaults(c, (struct part){array.type->base, NULL,
                                          arena_format("%s[%ld ... %ld]", array.designator, next, index - 1), 0});
        if (given)
            add_defaults(c, (struct part){array.type->base, given, arena_format("%s[%ld]", array.designator, index),
                                          array.depth + 1});
        next = index + 1;
    }
}

static bool holds_dim3(const struct type *type)
{
    bool holds = is_dim3(type) || (type->kind == TYPE_ARRAY && holds_dim3(type->base));
    for (int i = 0; type->kind == TYPE_RECORD && !type->record->is_union && i < type->record->members.count; i++)
        holds = holds || holds_dim3(type->record->members.items[i].type);
    return holds;
}

static void add_defaults(struct completion *c, struct part part)
{
    if ((part.given && part.given->value) || !holds_dim3(part.type))
        return;
    if (is_dim3(part.type))
        add_missing_extents(c, part);
    else if (part.type->kind == TYPE_ARRAY)
        add_default_elements(c, part);
    else
        LIST_EACH(member, part.type->record->members)
            add_defaults(
                c, (struct part){member->type, part_of(part.given, member),
                                 member->name ? arena_format("%s.%s", part.designator, member->name) : part.designator,
                                 part.depth + 1});
}

const char *default_extents(const struct type *type)
{
    struct completion c = {0};
    add_defaults(&c, (struct part){.type = type, .designator = ""});
    return text_string(&c.designators);
}

void complete_extents(struct rewriter *rewriter, const struct type *type, const struct initializer *initializer,
                      const struct token *start)
{
    if (!initializer || initializer->value || !holds_dim3(type))
        return;
    struct completion c = {.open = start};
    while (c.open->kind != TOKEN_END && !token_is(c.open, "{"))
        c.open++;
    add_defaults(&c, (struct part){type, initializer, "", 0});
    const struct token *close = after_brackets(c.open) - 1;
    bool needs_comma = !token_is(close - 1, ",") && close > c.open + 1;
    if (c.designators.length)
        edit_before(rewriter->editor, close, arena_format("%s%s", needs_comma ? ", " : "", c.designators.data));
}
