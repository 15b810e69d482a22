/* tagged.c: structures, unions and enumerations (C11 6.7.2.1 to 6.7.2.3). */
#include "c/parser.h"

#include <limits.h>

struct member_list {
    LIST(struct member) members;
    LIST(struct layout_request) requests;
};

static const struct token *parse_tag(struct parser *parser, struct attributes *attributes)
{
    parser_next(parser);
    parse_attributes(parser, attributes);
    return token_is_identifier(parser->token) ? parser_next(parser) : NULL;
}

static void bind_tag(struct parser *parser, const struct token *tag, const struct type *type)
{
    if (!tag)
        return;
    scope_bind(parser, SPACE_TAG, symbol_create(SYMBOL_TYPEDEF, tag->name->text, type, tag));
    cplusplus_bind_tag(parser, tag, type);
}

/* member: declarator [: constant] | : constant */
static void parse_member_declarator(struct parser *parser, const struct specifiers *specifiers,
                                    struct member_list *list)
{
    const struct token *first = parser->token;
    struct declarator declarator = parse_declarator(parser, specifiers);
    struct member member = {.name = declarator.name ? declarator.name->name->text : NULL, .type = declarator.type};
    if (member.type->kind == TYPE_FUNCTION || parser_at(parser, "(") || parser_at(parser, "="))
        cplusplus_reject(parser, first, "a struct with functions or initializers");
    if (parser_accept(parser, ":")) {
        member.is_bit_field = true;
        member.bit_width = (int)parse_constant(parser);
        parse_attributes(parser, &declarator.attributes);
    } else if (!member.name) {
        parser_fail_expecting(parser, "a member's name");
    }
    if (!type_is_complete(member.type->kind == TYPE_ARRAY ? member.type->base : member.type))
        parser_fail(parser, first, "a member cannot have the incomplete type '%s'", type_describe(member.type));
    if (type_has_variable_size(member.type))
        parser_fail(parser, first, "a member of variable size is not supported");
    LIST_PUSH(list->members, member);
    LIST_PUSH(list->requests, declarator.attributes.layout);
}

static void parse_member_declaration(struct parser *parser, struct member_list *list)
{
    if (parser_accept(parser, ";") || skip_static_assert(parser))
        return;
    bool names_typedef = token_is_identifier(parser->token) && !parser_keyword(parser, parser->token);
    struct specifiers specifiers = parse_specifiers(parser);
    if (!parser_at(parser, ";")) {
        do
            parse_member_declarator(parser, &specifiers, list);
        while (parser_accept(parser, ","));
    } else if (specifiers.type->record && !specifiers.type->record->tag && !names_typedef) {
        LIST_PUSH(list->members, (struct member){.type = specifiers.type});
        LIST_PUSH(list->requests, specifiers.attributes.layout);
    }
    if (!parser_at(parser, "}"))
        parser_expect(parser, ";");
}

static void parse_record_body(struct parser *parser, struct record *record, struct attributes *attributes)
{
    struct member_list list = {0};
    parser_expect(parser, "{");
    while (!parser_at(parser, "}"))
        parse_member_declaration(parser, &list);
    long pack = packing_at(parser, parser_next(parser));
    parse_attributes(parser, attributes);
    if (record->is_complete)
        parser_fail(parser, parser->previous, "'%s' is defined inside itself", record->tag);
    LIST_EACH(member, list.members) {
        int depth = checked_depth(parser, member->type) + 1;
        record->depth = depth > record->depth ? depth : record->depth;
        LIST_PUSH(record->members, *member);
    }
    record_lay_out(record, list.requests.items, attributes->layout, pack);
}

/* struct|union [tag] [{ members }] */
const struct type *parse_record_specifier(struct parser *parser)
{
    bool is_union = parser_at_keyword(parser, KEYWORD_UNION);
    struct attributes attributes = {0};
    const struct token *tag = parse_tag(parser, &attributes);
    if (parser_at(parser, ":") && !parser->context.function)
        cplusplus_reject(parser, parser->token, "inheritance");
    bool has_body = !tag || parser_at(parser, "{");
    const struct binding *known = tag ? scope_find(parser, tag->name, SPACE_TAG) : NULL;
    if (known && known->depth != parser->depth && (has_body || parser_at(parser, ";")))
        known = NULL;
    const struct type *type = known ? known->symbol->type : NULL;
    if (!type || !type->record || (has_body && type->record->is_complete)) {
        struct record *record = NEW(struct record, .tag = tag ? tag->name->text : NULL, .is_union = is_union,
                                    .is_local = parser->depth > 0);
        type = NEW(struct type, .kind = TYPE_RECORD, .record = record);
        bind_tag(parser, tag, type);
    }
    if (has_body)
        parse_record_body(parser, type->record, &attributes);
    return type;
}

struct enumeration {
    symbol_list constants;
    __int128 least, greatest, next;
};

/* enumerator: name [= constant] */
static void parse_enumerator(struct parser *parser, struct enumeration *enumeration, const struct type *fixed)
{
    const struct token *name = parser_expect_identifier(parser);
    skip_attributes(parser);
    __int128 value = enumeration->next;
    if (parser_accept(parser, "=")) {
        int errors = error_count();
        const struct expr *expr = parse_conditional(parser);
        long bits = 0;
        if (!cplusplus_fold(parser, expr, &bits) && !constant_integer_leniently(expr, &bits) && error_count() == errors)
            error_at(expr->first, "the value of '%s' is not an integer constant", name->name->text);
        value = type_is_signed(expr->type) ? (__int128)bits : (__int128)(unsigned long)bits;
    }
    enum type_kind kind = value == (int)value ? TYPE_INT : value > LONG_MAX ? TYPE_ULONG : TYPE_LONG;
    struct symbol *constant = symbol_create(SYMBOL_CONSTANT, name->name->text, fixed ? fixed : type_basic(kind), name);
    constant->value = (long)value;
    constant->at_file_scope = parser->depth == 0;
    scope_bind(parser, SPACE_ORDINARY, constant);
    LIST_PUSH(enumeration->constants, constant);
    enumeration->least = value < enumeration->least ? value : enumeration->least;
    enumeration->greatest = value > enumeration->greatest ? value : enumeration->greatest;
    enumeration->next = value + 1;
}

/* The narrowest type that holds every value, from int up unless packed; unsigned if none is negative. */
static const struct type *underlying_type(const struct enumeration *enumeration, bool is_packed)
{
    bool is_signed = enumeration->least < 0;
    long size = is_packed ? 1 : 4;
    for (; size < 8; size *= 2) {
        __int128 bound = (__int128)1 << (8 * size - is_signed);
        if (enumeration->least >= -bound && enumeration->greatest < bound)
            break;
    }
    return type_integer(size, is_signed);
}

/* enum [tag] [: type] [{ enumerator, ... }] */
const struct type *parse_enum_specifier(struct parser *parser)
{
    struct attributes attributes = {0};
    const struct token *tag = parse_tag(parser, &attributes);
    const struct type *type = NULL;
    if (parser_at(parser, ":") && starts_type_name(parser, parser->token + 1)) {
        parser_next(parser);
        type = parse_specifiers(parser).type;
    }
    if (parser_accept(parser, "{")) {
        struct enumeration enumeration = {0};
        do {
            if (!parser_at(parser, "}"))
                parse_enumerator(parser, &enumeration, type);
        } while (parser_accept(parser, ","));
        parser_expect(parser, "}");
        parse_attributes(parser, &attributes);
        if (!type)
            type = attributed_type(underlying_type(&enumeration, attributes.layout.is_packed), &attributes);
        LIST_EACH(constant, enumeration.constants)
            if ((*constant)->type->kind != TYPE_INT)
                (*constant)->type = type;
    } else if (!type) {
        const struct binding *known = tag ? scope_find(parser, tag->name, SPACE_TAG) : NULL;
        return known ? known->symbol->type : type_basic(TYPE_UINT);
    }
    bind_tag(parser, tag, type);
    return type;
}
