/* specifier.c: declaration specifiers (C11 6.7.1 to 6.7.5). */
#include "c/parser.h"

struct type_words {
    int counts[KEYWORD_COMPLEX + 1];
    bool has_keyword; /* other than _Complex, which may stand beside a name such as _Float32 */
    const struct type *named;
    unsigned qualifiers;
};

unsigned keyword_qualifier(enum keyword keyword)
{
    static const unsigned qualifiers[] = {[KEYWORD_CONST] = QUALIFIER_CONST,
                                          [KEYWORD_VOLATILE] = QUALIFIER_VOLATILE,
                                          [KEYWORD_RESTRICT] = QUALIFIER_RESTRICT,
                                          [KEYWORD_ATOMIC] = QUALIFIER_ATOMIC};
    return keyword <= KEYWORD_ATOMIC ? qualifiers[keyword] : 0;
}

static const struct type *typedef_type(const struct parser *parser, const struct token *token)
{
    const struct symbol *symbol = parser_lookup(parser, token);
    return symbol && symbol->kind == SYMBOL_TYPEDEF ? symbol->type : NULL;
}

bool starts_type_name(const struct parser *parser, const struct token *token)
{
    enum keyword keyword = parser_keyword(parser, token);
    return keyword ? keyword <= KEYWORD_ALIGNAS : typedef_type(parser, token) != NULL;
}

bool parser_at_type_name(const struct parser *parser)
{
    return starts_type_name(parser, parser->token);
}

/* Two names in a row can only be a declaration, with a type that is misspelt or was never declared. */
static bool at_unknown_type(const struct parser *parser)
{
    const struct token *token = parser->token;
    if (!token_is_identifier(token) || parser_keyword(parser, token) || parser_lookup(parser, token))
        return false;
    return (token_is_identifier(token + 1) && !parser_keyword(parser, token + 1)) ||
           (token_is(token + 1, "*") && !parser->context.function);
}

bool parser_at_declaration(const struct parser *parser)
{
    const struct token *token = parser->token;
    while (parser_keyword(parser, token) == KEYWORD_EXTENSION)
        token = parser_after(parser, token);
    enum keyword keyword = parser_keyword(parser, token);
    if (keyword)
        return keyword <= KEYWORD_STATIC_ASSERT;
    return (typedef_type(parser, token) && !token_is(token + 1, ":")) || at_unknown_type(parser);
}

/* typeof ( type-name | expression ), and _Atomic ( type-name ) */
static const struct type *parse_type_operand(struct parser *parser)
{
    parser_next(parser);
    parser_expect(parser, "(");
    const struct type *type = parser_at_type_name(parser) ? parse_type_name(parser) : parse_expression(parser)->type;
    parser_expect(parser, ")");
    return type;
}

/* A specifier that names a whole type, or null. */
static const struct type *parse_named_type(struct parser *parser, enum keyword keyword)
{
    switch (keyword) {
    case KEYWORD_STRUCT:
    case KEYWORD_UNION:
        return parse_record_specifier(parser);
    case KEYWORD_ENUM:
        return parse_enum_specifier(parser);
    case KEYWORD_TYPEOF:
        return parse_type_operand(parser);
    case KEYWORD_TYPEOF_UNQUAL:
        return type_unqualified(parse_type_operand(parser));
    case KEYWORD_ATOMIC:
        return token_is(parser->token + 1, "(") ? type_qualified(parse_type_operand(parser), QUALIFIER_ATOMIC) : NULL;
    case KEYWORD_BIT_INT:
        parser_next(parser);
        parser_skip_brackets(parser);
        return type_basic(TYPE_UNKNOWN);
    default:
        return NULL;
    }
}

static bool parse_typedef_name(struct parser *parser, struct type_words *words)
{
    if (words->named || words->has_keyword)
        return false;
    words->named = typedef_type(parser, parser->token);
    if (words->named)
        cplusplus_use_type_name(parser);
    if (at_unknown_type(parser)) {
        error_at(parser->token, "unknown type name '%s'%s", parser->token->name->text,
                 scope_hint(parser, parser->token, true));
        words->named = type_basic(TYPE_UNKNOWN);
    }
    return words->named && parser_next(parser);
}

static void note_keyword(enum keyword keyword, struct specifiers *specifiers, struct type_words *words)
{
    if (keyword <= KEYWORD_COMPLEX) {
        words->counts[keyword]++;
        words->has_keyword |= keyword != KEYWORD_COMPLEX;
    }
    if (keyword >= KEYWORD_TYPEDEF && keyword <= KEYWORD_REGISTER)
        specifiers->storage = keyword;
    words->qualifiers |= keyword == KEYWORD_CONSTEXPR ? QUALIFIER_CONST : keyword_qualifier(keyword);
    specifiers->is_thread_local |= keyword == KEYWORD_THREAD_LOCAL;
    specifiers->is_inline |= keyword == KEYWORD_INLINE;
    specifiers->is_inferred |= keyword == KEYWORD_AUTO_TYPE;
}

static bool parse_specifier(struct parser *parser, struct specifiers *specifiers, struct type_words *words)
{
    const struct token *token = parser->token;
    enum keyword keyword = parser_keyword(parser, token);
    if (parser_at_attribute(parser)) {
        parse_attributes(parser, &specifiers->attributes);
        return true;
    }
    if (!keyword)
        return !specifiers->is_inferred && parse_typedef_name(parser, words);
    if (keyword == KEYWORD_ALIGNAS && token_is(token + 1, "(")) {
        parse_alignas(parser, &specifiers->attributes);
        return true;
    }
    bool is_being_declared =
        token->name->is_soft_keyword && (words->named || words->has_keyword) && token[1].kind != TOKEN_WORD;
    if (is_being_declared || (keyword > KEYWORD_NORETURN && keyword != KEYWORD_EXTENSION))
        return false;
    const struct type *named = parse_named_type(parser, keyword);
    if (named) {
        words->named = named;
    } else {
        note_keyword(keyword, specifiers, words);
        parser_next(parser);
    }
    return true;
}

/* C11 6.7.2. With no word at all it is int, as in C89. */
static enum type_kind spelled_kind(const struct type_words *words)
{
    const int *counts = words->counts;
    if (counts[KEYWORD_VOID])
        return TYPE_VOID;
    if (counts[KEYWORD_BOOL])
        return TYPE_BOOL;
    if (counts[KEYWORD_FLOAT])
        return TYPE_FLOAT;
    if (counts[KEYWORD_DOUBLE] || (counts[KEYWORD_COMPLEX] && !words->has_keyword))
        return counts[KEYWORD_LONG] ? TYPE_LDOUBLE : TYPE_DOUBLE;
    if (counts[KEYWORD_CHAR])
        return counts[KEYWORD_UNSIGNED] ? TYPE_UCHAR : counts[KEYWORD_SIGNED] ? TYPE_SCHAR : TYPE_CHAR;
    enum type_kind kind = counts[KEYWORD_INT128] ? TYPE_INT128 : counts[KEYWORD_SHORT] ? TYPE_SHORT : TYPE_INT;
    if (counts[KEYWORD_LONG])
        kind = counts[KEYWORD_LONG] > 1 ? TYPE_LLONG : TYPE_LONG;
    return counts[KEYWORD_UNSIGNED] ? kind + 1 : kind;
}

struct specifiers parse_specifiers(struct parser *parser)
{
    struct specifiers specifiers = {.first = parser->token};
    struct type_words words = {0};
    parser_descend(parser);
    while (parse_specifier(parser, &specifiers, &words))
        continue;
    parser_ascend(parser);
    specifiers.is_inferred |= specifiers.storage == KEYWORD_AUTO && !words.named && !words.has_keyword &&
                              token_is_identifier(parser->token) && token_is(parser->token + 1, "=");
    const struct type *type = words.named ? words.named : type_basic(spelled_kind(&words));
    specifiers.type = type_qualified(words.counts[KEYWORD_COMPLEX] ? type_complex(type) : type, words.qualifiers);
    return specifiers;
}
