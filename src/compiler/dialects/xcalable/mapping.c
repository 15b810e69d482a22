/* mapping.c: the calls that create node arrays and templates, and references to them. */
#include "dialects/xcalable/spell.h"

#include <string.h>
#include <uthash.h>

const char *spell_type_code(const struct type *type)
{
    static const char *const reals[] = {
        [TYPE_FLOAT] = "FLOAT", [TYPE_DOUBLE] = "DOUBLE", [TYPE_LDOUBLE] = "LONG_DOUBLE"};
    enum { BYTE_BITS = 8 };
    enum type_kind part = type->kind == TYPE_COMPLEX ? type->base->kind : type->kind;
    if (type->kind == TYPE_BOOL)
        return "FERRY_TYPE_BOOL";
    if (type_is_integer(type) && type_size(type) <= (long)sizeof(long))
        return arena_format("FERRY_TYPE_%sINT%ld", type_is_signed(type) ? "" : "U", BYTE_BITS * type_size(type));
    if (part >= TYPE_FLOAT && part <= TYPE_LDOUBLE)
        return arena_format("FERRY_TYPE_%s%s", reals[part], type->kind == TYPE_COMPLEX ? "_COMPLEX" : "");
    return "FERRY_TYPE_OTHER";
}

static const char *spell_from_origin(struct expander *x, const struct expr *index, int origin)
{
    return index && origin ? arena_format("%s - %d", spell_long(x, index, NULL), origin) : spell_long(x, index, "0");
}

const char *spell_subscript(struct expander *x, const struct xmp_subscript *subscript, bool is_round, int origin)
{
    if (subscript->kind == SUBSCRIPT_OWN || subscript->kind == SUBSCRIPT_LOOP)
        return "{FERRY_SUB_OWN, 0, 0, 1}";
    const char *first = spell_from_origin(x, subscript->first, origin);
    if (subscript->kind == SUBSCRIPT_INDEX)
        return arena_format("{FERRY_SUB_INDEX, %s, 0, 1}", first);
    const char *limit = is_round ? " | FERRY_SUB_LAST" : " | FERRY_SUB_COUNT";
    return arena_format("{FERRY_SUB_RANGE%s%s, %s, %s, %s}", subscript->first ? "" : " | FERRY_SUB_START",
                        subscript->limit ? limit : "", first,
                        spell_from_origin(x, subscript->limit, is_round ? origin : 0),
                        spell_long(x, subscript->step, "1"));
}

const char *spell_reference(struct expander *x, const struct reference *reference)
{
    if (!reference->target)
        return "0";
    struct text list = {0};
    int origin = reference->is_round && !reference->target->is_template;
    LIST_EACH(subscript, reference->subscripts)
        add_entry(&list, "%s", spell_subscript(x, subscript, reference->is_round, origin));
    return arena_format("&(const ferry_reference){%s, %s}", reference->target->variable,
                        list.length ? arena_format("(const ferry_subscript[]){%s}", list.data) : "0");
}

static const char *spell_nodes_creation(struct expander *x, const struct index_space *nodes, const char *site)
{
    struct text extents = {0};
    LIST_EACH(extent, nodes->shape.subscripts)
        add_entry(&extents, "%s", spell_long(x, extent->first, "FERRY_EXTENT_FREE"));
    const char *source = nodes->subset.target ? "SUBSET" : nodes->takes_executing ? "EXECUTING" : "ENTIRE";
    return arena_format("%s = ferry_nodes_create(%s, %s, %d, (const long[]){%s}, FERRY_NODES_%s, %s);", nodes->variable,
                        site, text_quoted(token_string(nodes->name)), nodes->shape.subscripts.count, extents.data,
                        source, spell_reference(x, &nodes->subset));
}

static bool has_extents(const struct reference *shape)
{
    return shape->subscripts.count && (shape->subscripts.items[0].first || shape->subscripts.items[0].limit);
}

static const char *spell_extents(struct expander *x, const struct reference *shape)
{
    if (!has_extents(shape))
        return "0";
    struct text list = {0};
    LIST_EACH(extent, shape->subscripts) {
        const char *first = spell_long(x, extent->first, "0"), *limit = spell_long(x, extent->limit, NULL);
        if (extent->kind == SUBSCRIPT_INDEX)
            add_entry(&list, shape->is_round ? "{1, %s}" : "{0, %s - 1}", first);
        else if (shape->is_round)
            add_entry(&list, "{%s, %s}", first, limit);
        else
            add_entry(&list, "{%s, %s + %s - 1}", first, first, limit);
    }
    return arena_format("(const ferry_extent[]){%s}", list.data);
}

static const char *spell_formats(struct expander *x, format_list formats)
{
    static const char *const names[] = {"WHOLE", "BLOCK", "CYCLIC", "GBLOCK"};
    struct text list = {0};
    LIST_EACH(format, formats) {
        const struct expr *argument = format->argument;
        const char *fields = "";
        if (argument && format->kind == FORMAT_GBLOCK)
            fields = arena_format(
                ", .sizes = %s, .size_bytes = %ld, .size_count = %ld", spell(x, argument),
                type_size(argument->type->base),
                argument->type->kind == TYPE_ARRAY && argument->type->length > 0 ? argument->type->length : 0);
        else if (argument)
            fields = arena_format(", .has_width = 1, .width = %s", spell_long(x, argument, NULL));
        add_entry(&list, "{.kind = FERRY_FORMAT_%s%s}", names[format->kind], fields);
    }
    return list.length ? arena_format("(const ferry_format[]){%s}", list.data) : "0";
}

static const char *spell_template_creation(struct expander *x, const struct index_space *template, const char *site)
{
    const char *create = arena_format("%s = ferry_template_create(%s, %s, %d, %s);", template->variable, site,
                                      text_quoted(token_string(template->name)), template->shape.subscripts.count,
                                      spell_extents(x, &template->shape));
    return !template->onto
               ? create
               : arena_format("%s ferry_template_distribute(%s, %s, %s, %s);", create, site, template->variable,
                              spell_formats(x, template->formats), template->onto->variable);
}

/* A unit has its own copy of each object, except of a header's template that one unit will fix for all. */
static const char *shared_symbol(const struct expander *x, const struct index_space *space)
{
    bool is_postponed = space->is_template && !has_extents(&space->shape);
    LIST_EACH(format, space->formats)
        is_postponed |= format->kind == FORMAT_GBLOCK && !format->argument;
    const char *file = space->ready->first->file->name, *slash = strrchr(file, '/');
    if (!is_postponed || !strcmp(file, x->source->path))
        return NULL;
    const char *key = arena_format("%s:%d", slash ? slash + 1 : file, space->ready->first->line);
    unsigned hash;
    HASH_FNV(key, strlen(key), hash);
    return arena_format("ferry_xmp_template_%s_%08x", token_string(space->name), hash);
}

static const char *spell_space_creation(struct expander *x, const struct index_space *space)
{
    const struct token *at = space->ready->first;
    const char *site = site_at(x, at), *type = space->is_template ? "ferry_template" : "ferry_nodes";
    const char *create = (space->is_template ? spell_template_creation : spell_nodes_creation)(x, space, site);
    if (space->ready->function)
        return generated(at, "%s *%s __attribute__((cleanup(ferry_descriptor_release))) = 0; %s", type, space->variable,
                         create);
    const char *shared = shared_symbol(x, space);
    if (shared)
        text_format(&x->globals, "__attribute__((weak)) %s *%s __asm__(\"%s\");\n", type, space->variable, shared);
    else
        text_format(&x->globals, "static %s *%s;\n", type, space->variable);
    return generated(at, "if (!%s) { %s }", space->variable, create);
}

/* An object is created at the last directive that describes it. */
const char *spell_declarative(struct expander *x, const struct xmp_directive *directive)
{
    struct text text = {0};
    LIST_EACH(space, x->spaces)
        if ((*space)->ready == directive)
            text_add(&text, spell_space_creation(x, *space));
    LIST_EACH(array, x->arrays)
        if ((*array)->ready == directive && (*array)->descriptor && !(*array)->path)
            text_add(&text, spell_array_creation(x, *array));
    return text_string(&text);
}

const char *spell_template_fix(struct expander *x, const struct xmp_directive *directive)
{
    return generated(directive->first, "ferry_template_fix(%s, %s, %s, %s);", site_at(x, directive->first),
                     directive->on.target->variable, spell_formats(x, directive->formats),
                     spell_extents(x, &directive->on));
}

const char *spell_setup(struct expander *x)
{
    static const char own_file[] = "\n# 1 \"<ferry>\" 3\n";
    struct text text = {0};
    text_format(&text, "%sstatic void ferry_xmp_setup(void) {", own_file);
    LIST_EACH(directive, x->file_directives)
        text_add(&text, spell_declarative(x, *directive));
    text_format(&text,
                "%s%s}\n__attribute__((constructor)) static void ferry_xmp_load(void) "
                "{ ferry_cluster_register(ferry_xmp_setup); }",
                spell_coarray_declarations(x), own_file);
    return text_string(&text);
}
