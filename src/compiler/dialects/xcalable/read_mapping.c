/* read_mapping.c: the directives that map data (XcalableMP 1.4, 4.2 and 4.3). */
#include "dialects/xcalable/read.h"
#include "dialects/xcalable/spell.h"

#include <strings.h>

/* In the combined form, the shape follows the name after the '::'. */
static struct index_space *read_shaped(struct parser *parser, struct xmp_directive *directive,
                                       const struct token *subject)
{
    const struct token *resume = parser_peek(parser);
    if (subject)
        parser_seek(parser, subject);
    struct index_space *space = NEW(struct index_space, .name = parser_expect_identifier(parser), .ready = directive);
    read_subscripts(parser, &space->shape, NULL);
    if (!space->shape.subscripts.count)
        parser_fail_expecting(parser, "'(' or '['");
    if (subject)
        parser_seek(parser, resume);
    return space;
}

/* name shape ['=' ('*' | reference)] */
void read_nodes(struct expander *x, struct parser *parser, struct xmp_directive *directive, const struct token *subject)
{
    struct index_space *nodes = read_shaped(parser, directive, subject);
    LIST_EACH(extent, nodes->shape.subscripts)
        if (extent->kind == SUBSCRIPT_RANGE)
            parser_fail(parser, nodes->name, "each extent of a node array is a number or '*'");
    if (parser_accept(parser, "=")) {
        nodes->takes_executing = parser_accept(parser, "*");
        if (!nodes->takes_executing)
            nodes->subset = read_reference(x, parser, NULL);
    }
    declare_space(x, parser, nodes);
}

static void check_template_shape(struct parser *parser, const struct token *name, const struct reference *shape,
                                 bool may_postpone)
{
    bool is_postponed = may_postpone && !shape->subscripts.items[0].first && !shape->subscripts.items[0].limit;
    LIST_EACH(extent, shape->subscripts) {
        bool is_given = extent->kind == SUBSCRIPT_INDEX || (extent->limit && (extent->first || !shape->is_round));
        bool is_open = extent->kind == SUBSCRIPT_RANGE && !extent->first && !extent->limit;
        if (extent->step || !(is_postponed ? is_open : is_given))
            parser_fail(parser, name, "each extent of a template is a size or has two bounds%s",
                        may_postpone ? ", unless all are ':'" : "");
    }
}

void read_template(struct expander *x, struct parser *parser, struct xmp_directive *directive,
                   const struct token *subject)
{
    struct index_space *template = read_shaped(parser, directive, subject);
    template->is_template = true;
    check_template_shape(parser, template->name, &template->shape, true);
    declare_space(x, parser, template);
}

static struct expr *read_sizes(struct parser *parser)
{
    if (token_is(parser_peek(parser) + 1, ")") && parser_accept(parser, "*"))
        return NULL;
    struct expr *sizes = parse_assignment(parser);
    const struct type *type = sizes->type;
    if (type->kind != TYPE_UNKNOWN &&
        !((type->kind == TYPE_ARRAY || type->kind == TYPE_POINTER) && type_is_integer(type->base)))
        error_at(sizes->first, "'gblock' needs an array of integers, but this has type '%s'", type_describe(type));
    return sizes;
}

/* '*' | ('block' | 'cyclic') ['(' expression ')'] | 'gblock' '(' ('*' | array) ')' */
static struct format read_format(struct parser *parser)
{
    static const char *const names[] = {"*", "block", "cyclic", "gblock"};
    struct spelling spelling = {.wrong = token_string(parser_peek(parser))};
    struct format format = {FORMAT_WHOLE, NULL};
    for (; strcasecmp(names[format.kind], spelling.wrong) != 0; format.kind++) {
        spelling_offer(&spelling, names[format.kind]);
        if (format.kind == FORMAT_GBLOCK)
            parser_fail(parser, parser_peek(parser), "unknown distribution '%s'%s", spelling.wrong,
                        spelling_hint(&spelling));
    }
    parser_next(parser);
    if (format.kind == FORMAT_GBLOCK || (format.kind != FORMAT_WHOLE && parser_at(parser, "("))) {
        parser_expect(parser, "(");
        format.argument = format.kind == FORMAT_GBLOCK ? read_sizes(parser) : read_integer(parser);
        parser_expect(parser, ")");
    }
    return format;
}

static format_list read_formats(struct parser *parser)
{
    format_list formats = {0};
    struct entries entries = read_entries(parser);
    LIST_EACH(entry, entries.list) {
        parser_seek(parser, entry->first);
        LIST_PUSH(formats, read_format(parser));
        finish_entry(parser, entry);
    }
    parser_seek(parser, entries.after);
    return formats;
}

static struct index_space *expect_template(struct expander *x, struct parser *parser, const struct token *name)
{
    struct index_space *template = expect_space(x, parser, name);
    if (!template->is_template)
        parser_fail(parser, name, "'%s' is a node array, and a template is needed here", token_string(name));
    return template;
}

static void check_count(struct parser *parser, const struct token *name, int rank, int given, const char *what)
{
    if (rank != given)
        parser_fail(parser, name, "'%s' has %d dimension%s, but the number of %s is %d", token_string(name), rank,
                    rank == 1 ? "" : "s", what, given);
}

/* template formats 'onto' nodes */
void read_distribute(struct expander *x, struct parser *parser, struct xmp_directive *directive,
                     const struct token *subject)
{
    const struct token *name = subject ? subject : parser_expect_identifier(parser);
    struct index_space *template = expect_template(x, parser, name);
    if (template->onto)
        parser_fail(parser, name, "'%s' is already distributed", token_string(name));
    if (template->ready->function != directive->function)
        parser_fail(parser, name, "'%s' must be distributed in the scope that declares it", token_string(name));
    format_list formats = read_formats(parser);
    check_count(parser, name, template->shape.subscripts.count, formats.count, "formats");
    parser_expect(parser, "onto");
    const struct token *onto = parser_expect_identifier(parser);
    struct index_space *nodes = expect_space(x, parser, onto);
    if (nodes->is_template)
        parser_fail(parser, onto, "'%s' is a template, and a node array is needed here", token_string(onto));
    int split = 0;
    LIST_EACH(format, formats)
        split += format->kind != FORMAT_WHOLE;
    check_count(parser, onto, nodes->shape.subscripts.count, split, "formats other than '*'");
    template->formats = formats;
    template->onto = nodes;
    template->ready = directive;
}

/* [formats] template [shape] */
void read_template_fix(struct expander *x, struct parser *parser, struct xmp_directive *directive)
{
    directive->formats = read_formats(parser);
    const struct token *name = parser_peek(parser);
    directive->on = read_reference(x, parser, NULL);
    const struct index_space *template = expect_template(x, parser, name);
    if (directive->on.subscripts.count)
        check_template_shape(parser, name, &directive->on, false);
    if (directive->formats.count)
        check_count(parser, name, template->formats.count, directive->formats.count, "formats");
    for (int i = 0; i < directive->formats.count; i++)
        if (directive->formats.items[i].kind != template->formats.items[i].kind)
            parser_fail(parser, name, "the formats must repeat those that '%s' is distributed with",
                        token_string(name));
}

static struct mapped_array with_axes(struct mapped_array array, const struct type *type)
{
    for (; type->kind == TYPE_ARRAY || (type->kind == TYPE_POINTER && !array.axes.count); type = type->base)
        LIST_PUSH(array.axes, (struct axis){.type = type, .dimension = COLLAPSED});
    array.element = type;
    return array;
}

/* name | struct '.' member, where the struct is named by its tag, a typedef or a variable */
static struct mapped_array read_subject(struct parser *parser, const struct token *name, bool is_combined)
{
    struct symbol *symbol = parser_lookup(parser, name);
    if (is_combined || !parser_accept(parser, ".")) {
        if (!symbol || symbol->kind != SYMBOL_VARIABLE)
            parser_fail(parser, name, "'%s' is not a variable%s", token_string(name), scope_hint(parser, name, false));
        return with_axes(
            (struct mapped_array){.name = symbol->name,
                                  .symbol = symbol,
                                  .is_dynamic = symbol->type->kind == TYPE_POINTER && !symbol->is_parameter},
            symbol->declared_type ? symbol->declared_type : symbol->type);
    }
    const struct binding *tag = scope_find(parser, name->name, SPACE_TAG);
    const struct record *record = tag ? tag->symbol->type->record : symbol ? symbol->type->record : NULL;
    const char *member = token_string(parser_expect_identifier(parser));
    for (int i = 0; record && i < record->members.count; i++) {
        const struct member *found = &record->members.items[i];
        bool is_pointer = found->type->kind == TYPE_POINTER;
        if (found->name && token_is(parser->previous, found->name) && (is_pointer || found->type->kind == TYPE_ARRAY))
            return with_axes((struct mapped_array){.name = member, .member = found, .is_dynamic = is_pointer},
                             found->type);
    }
    parser_fail(parser, name, "'%s' is not a struct with an array or a pointer '%s'", token_string(name), member);
}

/* The first axis that this dummy or colon names, and that has no dimension yet. */
static struct axis *paired_axis(struct parser *parser, struct mapped_array *array, const struct entries *sources,
                                const struct token *dummy)
{
    for (int i = 0; i < array->axes.count; i++)
        if (sources->list.items[i].first->name == dummy->name && array->axes.items[i].dimension == COLLAPSED)
            return &array->axes.items[i];
    parser_fail(parser, dummy, "'%s' matches no further subscript of '%s'", token_string(dummy), array->name);
}

static void read_alignment(struct parser *parser, struct mapped_array *array, const struct entries *sources)
{
    const struct token *name = parser->previous;
    struct entries targets = read_entries(parser);
    check_count(parser, name, array->with->formats.count, targets.list.count, "subscripts");
    for (int dimension = 0; dimension < targets.list.count; dimension++) {
        const struct entry *entry = &targets.list.items[dimension];
        parser_seek(parser, entry->first);
        if (!parser_accept(parser, "*")) {
            struct expr *offset = parser_accept(parser, ":") ? NULL : read_dummy(parser).first;
            struct axis *axis = paired_axis(parser, array, sources, entry->first);
            axis->dimension = dimension;
            axis->offset = offset;
        }
        finish_entry(parser, entry);
    }
    parser_seek(parser, targets.after);
}

static struct entries read_axis_entries(struct parser *parser, const struct token *name,
                                        const struct mapped_array *array)
{
    if (!parser_at(parser, "["))
        parser_fail_expecting(parser, "'['");
    struct entries entries = read_entries(parser);
    check_count(parser, name, array->axes.count, entries.list.count, "subscripts");
    return entries;
}

/* array {'[' (dummy | '*' | ':') ']'} 'with' template subscripts */
void read_align(struct expander *x, struct parser *parser, struct xmp_directive *directive, const struct token *subject)
{
    const struct token *name = subject ? subject : parser_expect_identifier(parser);
    struct mapped_array array = read_subject(parser, name, subject);
    if (find_array(x, array.symbol, array.member))
        parser_fail(parser, name, "'%s' is already aligned", array.name);
    if (array.member && directive->function)
        parser_fail(parser, name, "a struct's member must be aligned at file scope");
    struct entries sources = read_axis_entries(parser, name, &array);
    LIST_EACH(source, sources.list)
        if (source->first + 1 != source->end ||
            !(token_is_identifier(source->first) || token_is(source->first, "*") || token_is(source->first, ":")))
            parser_fail(parser, source->first, "expected a name, '*' or ':'");
    parser_expect(parser, "with");
    array.with = expect_template(x, parser, parser_expect_identifier(parser));
    if (!array.with->onto)
        parser_fail(parser, parser->previous, "the template '%s' is not distributed", token_string(parser->previous));
    read_alignment(parser, &array, &sources);
    array.ready = directive;
    if (array.symbol)
        name_array(x, &array);
    else if (array.is_dynamic)
        array.descriptor = fresh_name(x, "member");
    LIST_PUSH(x->arrays, arena_copy(&array, sizeof array));
}

static struct mapped_array *expect_aligned(struct expander *x, struct parser *parser, const struct token *name,
                                           bool is_combined)
{
    struct mapped_array named = read_subject(parser, name, is_combined);
    struct mapped_array *array = find_array(x, named.symbol, named.member);
    if (!array)
        parser_fail(parser, name, "'%s' is not aligned with a template", named.name);
    return array;
}

static bool is_zero(const struct expr *width)
{
    long value;
    return width && constant_integer(width, &value) && value == 0;
}

/* array {'[' ('*' | width) ']'} */
void read_shadow(struct expander *x, struct parser *parser, struct xmp_directive *directive,
                 const struct token *subject)
{
    const struct token *name = subject ? subject : parser_expect_identifier(parser);
    struct mapped_array *array = expect_aligned(x, parser, name, subject);
    if (array->ready->function != directive->function)
        parser_fail(parser, name, "'%s' must get its shadow in the scope that aligns it", array->name);
    struct entries entries = read_axis_entries(parser, name, array);
    for (int i = 0; i < array->axes.count; i++) {
        struct axis *axis = &array->axes.items[i];
        if (axis->has_shadow)
            parser_fail(parser, name, "'%s' already has a shadow", array->name);
        parser_seek(parser, entries.list.items[i].first);
        axis->shadow = parser_accept(parser, "*") ? (struct width){0} : read_width(parser, NULL);
        axis->has_shadow = !is_zero(axis->shadow.below) || !is_zero(axis->shadow.above);
        finish_entry(parser, &entries.list.items[i]);
    }
    parser_seek(parser, entries.after);
    array->ready = directive;
}

/* A hint that changes nothing: a parameter's descriptor is cheap to make. */
void read_static_desc(struct expander *x, struct parser *parser, struct xmp_directive *directive,
                      const struct token *subject)
{
    (void)directive;
    do {
        const struct token *name = subject ? subject : parser_expect_identifier(parser);
        if (!find_space(x, parser, name))
            expect_aligned(x, parser, name, true);
    } while (!subject && parser_accept(parser, ","));
}
