/* attribute.c: the attributes and the pragma that change a type or a layout. The others are the host compiler's. */
#include "c/lexer.h"
#include "c/parser.h"

#include <stdlib.h>
#include <string.h>

/* An attribute's word may be wrapped in double underscores. */
static bool is_word(const struct token *token, const char *word)
{
    size_t length = strlen(word);
    if ((size_t)token->length == length + 4 && strncmp(token->text, "__", 2) == 0)
        return strncmp(token->text + 2, word, length) == 0 && strncmp(token->text + 2 + length, "__", 2) == 0;
    return token_is(token, word);
}

static long parse_constant_argument(struct parser *parser)
{
    parser_expect(parser, "(");
    long value = parse_constant(parser);
    parser_expect(parser, ")");
    return value;
}

static void request_alignment(struct attributes *attributes, long alignment)
{
    if (alignment > attributes->layout.alignment)
        attributes->layout.alignment = alignment;
}

/* ( constant [, constant] ... ) */
static void parse_launch_bounds(struct parser *parser, struct attributes *attributes)
{
    parser_expect(parser, "(");
    attributes->launch_bounds[0] = parse_constant(parser);
    if (parser_accept(parser, ","))
        attributes->launch_bounds[1] = parse_constant(parser);
    parser_expect(parser, ")");
}

/* attribute: [word ::] word [( arguments )] */
static void parse_attribute(struct parser *parser, struct attributes *attributes)
{
    const struct token *word = parser_next(parser);
    if (parser_accept(parser, ":")) {
        parser_expect(parser, ":");
        word = parser_next(parser);
    }
    attributes->layout.is_packed |= is_word(word, "packed");
    attributes->is_overloadable |= is_word(word, "overloadable");
    attributes->has_cleanup |= is_word(word, "cleanup");
    bool has_arguments = parser_at(parser, "(") && !token_is(parser->token + 1, ")");
    if (is_word(word, "aligned"))
        request_alignment(attributes, has_arguments ? parse_constant_argument(parser) : (long)_Alignof(max_align_t));
    else if (is_word(word, "vector_size"))
        attributes->vector_bytes = parse_constant_argument(parser);
    else if (is_word(word, "ext_vector_type") || is_word(word, "neon_vector_type"))
        attributes->vector_length = parse_constant_argument(parser);
    else if (is_word(word, "ferry_space"))
        attributes->spaces |= (unsigned)parse_constant_argument(parser);
    else if (is_word(word, "ferry_title") && has_arguments && parser->token[1].kind == TOKEN_STRING)
        attributes->title = line_marker_name(&(struct line_marker){.quoted_name = parser->token[1].text,
                                                                   .quoted_length = (size_t)parser->token[1].length});
    else if (is_word(word, "ferry_launch_bounds"))
        parse_launch_bounds(parser, attributes);
    else if (is_word(word, "mode") && has_arguments)
        attributes->mode = parser->token + 1;
    if (parser_at(parser, "("))
        parser_skip_brackets(parser);
}

bool parser_at_attribute(const struct parser *parser)
{
    return parser_at_keyword(parser, KEYWORD_ATTRIBUTE) || (parser_at(parser, "[") && token_is(parser->token + 1, "["));
}

/* attributes: { __attribute__ (( attribute, ... )) | [[ attribute, ... ]] } */
void parse_attributes(struct parser *parser, struct attributes *attributes)
{
    while (parser_at_attribute(parser)) {
        bool is_gnu = parser_accept_keyword(parser, KEYWORD_ATTRIBUTE);
        parser_expect(parser, is_gnu ? "(" : "[");
        parser_expect(parser, is_gnu ? "(" : "[");
        do {
            if (parser->token->kind == TOKEN_WORD)
                parse_attribute(parser, attributes);
        } while (parser_accept(parser, ","));
        parser_expect(parser, is_gnu ? ")" : "]");
        parser_expect(parser, is_gnu ? ")" : "]");
    }
}

void skip_attributes(struct parser *parser)
{
    parse_attributes(parser, &(struct attributes){0});
}

/* _Alignas ( type-name | constant ) */
void parse_alignas(struct parser *parser, struct attributes *attributes)
{
    parser_next(parser);
    parser_expect(parser, "(");
    request_alignment(attributes,
                      parser_at_type_name(parser) ? type_alignment(parse_type_name(parser)) : parse_constant(parser));
    parser_expect(parser, ")");
}

static const struct type *type_of_mode(const struct token *mode, bool is_signed)
{
    static const struct {
        const char *name;
        long size;
    } integers[] = {{"QI", 1},   {"HI", 2},   {"SI", 4},      {"DI", 8},         {"TI", 16},
                    {"byte", 1}, {"word", 8}, {"pointer", 8}, {"unwind_word", 8}};
    static const struct {
        const char *real, *complex;
        enum type_kind kind;
    } floats[] = {{"HF", "HC", TYPE_FLOAT16},
                  {"SF", "SC", TYPE_FLOAT},
                  {"DF", "DC", TYPE_DOUBLE},
                  {"XF", "XC", TYPE_LDOUBLE},
                  {"TF", "TC", TYPE_FLOAT128}};
    for (int i = 0; i < COUNT_OF(integers); i++)
        if (is_word(mode, integers[i].name))
            return type_integer(integers[i].size, is_signed);
    for (int i = 0; i < COUNT_OF(floats); i++) {
        if (is_word(mode, floats[i].real))
            return type_basic(floats[i].kind);
        if (is_word(mode, floats[i].complex))
            return type_complex(type_basic(floats[i].kind));
    }
    return type_basic(TYPE_UNKNOWN);
}

const struct type *attributed_type(const struct type *type, const struct attributes *attributes)
{
    unsigned qualifiers = type->qualifiers;
    if (attributes->mode && type_is_arithmetic(type))
        type = type_of_mode(attributes->mode, type_is_signed(type));
    if (type_is_integer(type) || type_is_floating(type)) {
        long length = attributes->vector_bytes / type_size(type);
        if (attributes->vector_length)
            length = attributes->vector_length == 3 ? 4 : attributes->vector_length;
        if (length > 0)
            type = type_vector(type_basic(type->kind), length);
    }
    return type_qualified(type, qualifiers);
}

struct saved_packing {
    const struct name *label;
    long limit;
    const struct saved_packing *below;
};

/* pack ( [number] ) | pack ( push|pop [, label] [, number] ). Returns the new limit. */
static long obey_pack(const struct token *token, long limit, const struct saved_packing **stack)
{
    bool pushes = token_is(token, "push"), pops = token_is(token, "pop");
    const struct name *label = NULL;
    long number = token_is(token, ")") ? 0 : -1;
    for (token += pushes || pops; token->kind != TOKEN_PRAGMA_END; token++) {
        if (token->kind == TOKEN_NUMBER)
            number = strtol(token->text, NULL, 0);
        else if (token->kind == TOKEN_WORD)
            label = token->name;
    }
    if (pushes)
        *stack = NEW(struct saved_packing, label, limit, *stack);
    while (pops && *stack) {
        pops = label && (*stack)->label != label;
        limit = (*stack)->limit;
        *stack = (*stack)->below;
    }
    return number >= 0 && number <= 16 && (number & (number - 1)) == 0 ? number : limit;
}

/* Function bodies are parsed out of order, so the limits are found beforehand. */
void collect_packings(struct parser *parser)
{
    const struct saved_packing *stack = NULL;
    long limit = 0;
    for (const struct token *token = parser->unit->source->tokens; token->kind != TOKEN_END; token++)
        if (token->kind == TOKEN_PRAGMA && token_is(token + 1, "pack") && token_is(token + 2, "(")) {
            limit = obey_pack(token + 3, limit, &stack);
            LIST_PUSH(parser->packings, (struct packing){token, limit});
        }
}

long packing_at(const struct parser *parser, const struct token *token)
{
    int low = 0, high = parser->packings.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (parser->packings.items[middle].token < token)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? parser->packings.items[low - 1].limit : 0;
}
