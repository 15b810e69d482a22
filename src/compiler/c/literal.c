/* literal.c: the values and types of numbers, characters and strings (C11 6.4.4 and 6.4.5). */
#include "c/diagnostic.h"
#include "c/lexer.h"
#include "c/typing.h"
#include "support/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *suffix;
    enum type_kind kind;
} real_suffixes[] = {{"", TYPE_DOUBLE},      {"f", TYPE_FLOAT},       {"l", TYPE_LDOUBLE},   {"d", TYPE_DOUBLE},
                     {"w", TYPE_LDOUBLE},    {"q", TYPE_FLOAT128},    {"f16", TYPE_FLOAT16}, {"f32", TYPE_FLOAT},
                     {"f64", TYPE_DOUBLE},   {"f128", TYPE_FLOAT128}, {"f32x", TYPE_DOUBLE}, {"f64x", TYPE_LDOUBLE},
                     {"bf16", TYPE_BFLOAT16}};

static struct expr *invalid_number(const struct token *token)
{
    error_at(token, "'%.*s' is not a number that Ferry can read", token->length, token->text);
    return build_unknown(token);
}

static struct expr *real_number(const struct token *token, const char *digits, bool is_imaginary)
{
    char *suffix;
    long double value = strtold(digits, &suffix);
    for (int i = 0; i < COUNT_OF(real_suffixes); i++) {
        if (strcmp(suffix, real_suffixes[i].suffix) != 0)
            continue;
        const struct type *type = type_basic(real_suffixes[i].kind);
        if (type->kind == TYPE_FLOAT)
            value = strtof(digits, NULL);
        else if (type->kind == TYPE_DOUBLE)
            value = strtod(digits, NULL);
        return build_real(value, is_imaginary ? type_complex(type) : type, token);
    }
    return invalid_number(token);
}

static struct expr *integer_number(const struct token *token, const char *digits, bool is_imaginary)
{
    char *suffix;
    unsigned long value = strncmp(digits, "0b", 2) == 0 ? strtoul(digits + 2, &suffix, 2) : strtoul(digits, &suffix, 0);
    if (suffix[strspn(suffix, "ul")])
        return invalid_number(token);
    bool is_unsigned = strchr(suffix, 'u'), may_be_unsigned = is_unsigned || digits[0] == '0';
    enum type_kind kind = strstr(suffix, "ll") ? TYPE_LLONG : strchr(suffix, 'l') ? TYPE_LONG : TYPE_INT;
    if (kind == TYPE_INT && value > (may_be_unsigned ? UINT_MAX : INT_MAX))
        kind = TYPE_LONG;
    if (is_unsigned || value > (kind == TYPE_INT ? INT_MAX : LONG_MAX))
        kind++;
    if (is_imaginary)
        return build_real(value, type_complex(type_basic(kind)), token);
    return build_integer((long)value, type_basic(kind), token);
}

struct expr *build_number(const struct token *token)
{
    char *digits = arena_allocate((size_t)token->length + 1), *end = digits;
    bool is_imaginary = false;
    for (int i = 0; i < token->length; i++) {
        char letter = (char)tolower((unsigned char)token->text[i]);
        if (letter == 'i' || letter == 'j')
            is_imaginary = true;
        else if (letter != '\'')
            *end++ = letter;
    }
    bool is_real = strpbrk(digits, strncmp(digits, "0x", 2) == 0 ? ".p" : ".e");
    return is_real ? real_number(token, digits, is_imaginary) : integer_number(token, digits, is_imaginary);
}

static const struct type *element_type(const struct token *token)
{
    if (token->text[0] == 'L')
        return type_integer(sizeof(wchar_t), WCHAR_MIN < 0);
    if (token->text[0] == 'U')
        return type_basic(TYPE_UINT);
    return type_basic(token->text[0] == 'u' && token->text[1] != '8' ? TYPE_USHORT : TYPE_CHAR);
}

static void add_unit(struct text *bytes, unsigned long unit, long width)
{
    for (long i = 0; i < width; i++, unit >>= 8)
        text_append(bytes, &(char){(char)unit}, 1);
}

/* As UTF-8, UTF-16 or UTF-32, by the width. */
static void add_code_point(struct text *bytes, unsigned long code, long width)
{
    if (width == 2 && code > 0xFFFF) {
        add_unit(bytes, 0xD800 | (code - 0x10000) >> 10, width);
        add_unit(bytes, 0xDC00 | (code & 0x3FF), width);
    } else if (width > 1 || code < 0x80) {
        add_unit(bytes, code, width);
    } else {
        int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        add_unit(bytes, 0xFF80U >> following | code >> 6 * following, width);
        while (following--)
            add_unit(bytes, 0x80 | (code >> 6 * following & 0x3F), width);
    }
}

static unsigned long scan_utf8(const char **at)
{
    unsigned long code = (unsigned char)*(*at)++;
    int following = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : code >= 0xC0 ? 1 : 0;
    if (following)
        code &= 0x3FU >> following;
    for (; following && (**at & 0xC0) == 0x80; following--)
        code = code << 6 | (*(*at)++ & 0x3F);
    return code;
}

static void add_contents(struct text *bytes, const struct token *token, long width)
{
    for (const char *at = strpbrk(token->text, "\"'") + 1; at < token->text + token->length - 1;) {
        if (at[0] == '\\' && (at[1] == 'u' || at[1] == 'U'))
            add_code_point(bytes, scan_escape(&at), width);
        else if (at[0] == '\\')
            add_unit(bytes, scan_escape(&at), width);
        else if (width > 1)
            add_code_point(bytes, scan_utf8(&at), width);
        else
            text_append(bytes, at++, 1);
    }
}

struct expr *build_character(const struct token *token)
{
    const struct type *type = element_type(token);
    size_t width = (size_t)type_size(type);
    struct text bytes = {0};
    add_contents(&bytes, token, (long)width);
    unsigned long value = 0;
    if (width > 1 && bytes.length)
        memcpy(&value, bytes.data + bytes.length - width, width);
    else
        for (size_t i = 0; i < bytes.length; i++)
            value = value << 8 | (unsigned char)bytes.data[i];
    if (token->text[0] != '\'')
        return build_integer((long)value, width > 1 ? type : type_basic(TYPE_UCHAR), token);
    return build_integer(bytes.length == 1 ? integer_wrapped((long)value, type) : (long)value, type_basic(TYPE_INT),
                         token);
}

struct expr *build_string(const struct token *first, const struct token *last)
{
    const struct type *element = type_basic(TYPE_CHAR);
    for (const struct token *token = first; token <= last && element->kind == TYPE_CHAR; token++)
        element = element_type(token);
    long width = type_size(element);
    struct text bytes = {0};
    for (const struct token *token = first; token <= last; token++)
        add_contents(&bytes, token, width);
    add_unit(&bytes, 0, width);
    struct expr *expr = expr_create(EXPR_STRING, type_array(element, (long)bytes.length / width), first);
    expr->last = last;
    expr->string.bytes = bytes.data;
    expr->string.size = (long)bytes.length;
    return expr;
}
