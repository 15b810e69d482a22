#include "c/typing.h"
#include "support/text.h"

#include <limits.h>
#include <stdarg.h>

#define BASIC(tag, ...) [tag] = {.type = {.kind = tag}, __VA_ARGS__}

static const struct {
    struct type type;
    const char *spelling;
    long size;
    int rank; /* of an integer type, C11 6.3.1.1 */
    bool is_signed;
} basics[] = {
    BASIC(TYPE_VOID, .spelling = "void", .size = 1),
    BASIC(TYPE_BOOL, .spelling = "_Bool", .size = 1, .rank = 1),
    BASIC(TYPE_CHAR, .spelling = "char", .size = 1, .rank = 2, .is_signed = CHAR_MIN < 0),
    BASIC(TYPE_SCHAR, .spelling = "signed char", .size = 1, .rank = 2, .is_signed = true),
    BASIC(TYPE_UCHAR, .spelling = "unsigned char", .size = 1, .rank = 2),
    BASIC(TYPE_SHORT, .spelling = "short", .size = 2, .rank = 3, .is_signed = true),
    BASIC(TYPE_USHORT, .spelling = "unsigned short", .size = 2, .rank = 3),
    BASIC(TYPE_INT, .spelling = "int", .size = 4, .rank = 4, .is_signed = true),
    BASIC(TYPE_UINT, .spelling = "unsigned int", .size = 4, .rank = 4),
    BASIC(TYPE_LONG, .spelling = "long", .size = 8, .rank = 5, .is_signed = true),
    BASIC(TYPE_ULONG, .spelling = "unsigned long", .size = 8, .rank = 5),
    BASIC(TYPE_LLONG, .spelling = "long long", .size = 8, .rank = 6, .is_signed = true),
    BASIC(TYPE_ULLONG, .spelling = "unsigned long long", .size = 8, .rank = 6),
    BASIC(TYPE_INT128, .spelling = "__int128", .size = 16, .rank = 7, .is_signed = true),
    BASIC(TYPE_UINT128, .spelling = "unsigned __int128", .size = 16, .rank = 7),
    BASIC(TYPE_BFLOAT16, .spelling = "__bf16", .size = 2),
    BASIC(TYPE_FLOAT16, .spelling = "_Float16", .size = 2),
    BASIC(TYPE_FLOAT, .spelling = "float", .size = 4),
    BASIC(TYPE_DOUBLE, .spelling = "double", .size = 8),
    BASIC(TYPE_LDOUBLE, .spelling = "long double", .size = sizeof(long double)),
    BASIC(TYPE_FLOAT128, .spelling = "__float128", .size = 16),
    BASIC(TYPE_VA_LIST, .spelling = "__builtin_va_list", .size = sizeof(va_list)),
    BASIC(TYPE_UNKNOWN, .spelling = "int", .size = 4),
};

const struct type *type_basic(enum type_kind kind)
{
    return &basics[kind].type;
}

const char *type_basic_spelling(enum type_kind kind)
{
    return basics[kind].spelling;
}

const struct type *type_pointer(const struct type *pointee)
{
    return NEW(struct type, .kind = TYPE_POINTER, .base = pointee);
}

const struct type *type_array(const struct type *element, long length)
{
    return NEW(struct type, .kind = TYPE_ARRAY, .base = element, .length = length);
}

const struct type *type_complex(const struct type *part)
{
    return NEW(struct type, .kind = TYPE_COMPLEX, .base = part);
}

const struct type *type_vector(const struct type *element, long length)
{
    return NEW(struct type, .kind = TYPE_VECTOR, .base = element, .length = length);
}

const struct type *type_integer(long size, bool is_signed)
{
    for (enum type_kind kind = TYPE_SCHAR; kind <= TYPE_UINT128; kind++)
        if (basics[kind].size == size && basics[kind].is_signed == is_signed)
            return type_basic(kind);
    return NULL;
}

const struct type *type_qualified(const struct type *type, unsigned qualifiers)
{
    if ((type->qualifiers | qualifiers) == type->qualifiers || type->kind == TYPE_FUNCTION)
        return type;
    struct type *copy = arena_copy(type, sizeof *type);
    if (type->kind == TYPE_ARRAY)
        copy->base = type_qualified(type->base, qualifiers);
    else
        copy->qualifiers |= qualifiers;
    return copy;
}

const struct type *type_unqualified(const struct type *type)
{
    const struct type *base = type->kind == TYPE_ARRAY ? type_unqualified(type->base) : type->base;
    if (!type->qualifiers && base == type->base)
        return type;
    if (type->kind <= TYPE_UNKNOWN && !type->alignment)
        return type_basic(type->kind);
    struct type *copy = arena_copy(type, sizeof *type);
    copy->qualifiers = 0;
    copy->base = base;
    return copy;
}

const struct type *type_real_part(const struct type *type)
{
    return type->kind == TYPE_COMPLEX ? type->base : type;
}

const struct type *type_decayed(const struct type *type)
{
    if (type->kind == TYPE_ARRAY)
        return type_pointer(type->base);
    return type->kind == TYPE_FUNCTION ? type_pointer(type) : type_unqualified(type);
}

bool type_is_integer(const struct type *type)
{
    return type->kind >= TYPE_BOOL && type->kind <= TYPE_UINT128;
}

bool type_is_signed(const struct type *type)
{
    return type_is_integer(type) && basics[type->kind].is_signed;
}

bool type_is_floating(const struct type *type)
{
    return type->kind >= TYPE_BFLOAT16 && type->kind <= TYPE_FLOAT128;
}

bool type_is_arithmetic(const struct type *type)
{
    return type_is_integer(type) || type_is_floating(type) || type->kind == TYPE_COMPLEX;
}

bool type_is_scalar(const struct type *type)
{
    return type_is_arithmetic(type) || type->kind == TYPE_POINTER;
}

bool type_is_complete(const struct type *type)
{
    if (type->kind == TYPE_ARRAY)
        return (type->length >= 0 || type->variable_length) && type_is_complete(type->base);
    return type->kind == TYPE_RECORD ? type->record->is_complete : type->kind != TYPE_VOID;
}

bool type_has_variable_size(const struct type *type)
{
    for (; type->kind == TYPE_ARRAY; type = type->base)
        if (type->variable_length)
            return true;
    return false;
}

bool type_is_variably_modified(const struct type *type)
{
    for (; type; type = type->base)
        if (type->variable_length)
            return true;
    return false;
}

static bool types_match(const struct type *a, const struct type *b, bool exactly);

static bool parameters_match(const struct type *a, const struct type *b, bool exactly)
{
    if (!a->has_prototype || !b->has_prototype)
        return !exactly || a->has_prototype == b->has_prototype;
    if (a->parameters.count != b->parameters.count || a->is_variadic != b->is_variadic)
        return false;
    for (int i = 0; i < a->parameters.count; i++)
        if (!types_match(a->parameters.items[i], b->parameters.items[i], exactly))
            return false;
    return true;
}

static bool lengths_match(const struct type *a, const struct type *b, bool exactly)
{
    if (exactly)
        return a->length == b->length && a->variable_length == b->variable_length;
    return a->length < 0 || b->length < 0 || a->length == b->length;
}

/* C11 6.2.7 */
static bool types_match(const struct type *a, const struct type *b, bool exactly)
{
    if (a == b || (!exactly && (a->kind == TYPE_UNKNOWN || b->kind == TYPE_UNKNOWN)))
        return true;
    if (a->kind != b->kind || a->record != b->record || !lengths_match(a, b, exactly))
        return false;
    if (a->kind == TYPE_FUNCTION && !parameters_match(a, b, exactly))
        return false;
    if (a->kind == TYPE_POINTER) {
        const struct type *a_element = a->base, *b_element = b->base;
        while (a_element->kind == TYPE_ARRAY && b_element->kind == TYPE_ARRAY) {
            a_element = a_element->base;
            b_element = b_element->base;
        }
        if (a_element->qualifiers != b_element->qualifiers)
            return false;
    }
    return !a->base || types_match(a->base, b->base, exactly);
}

bool type_compatible(const struct type *a, const struct type *b)
{
    return types_match(a, b, false);
}

bool type_same(const struct type *a, const struct type *b)
{
    return types_match(a, b, true);
}

long type_size(const struct type *type)
{
    long size;
    switch (type->kind) {
    case TYPE_COMPLEX:
        return 2 * type_size(type->base);
    case TYPE_POINTER:
        return sizeof(void *);
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        return type->length < 0 || __builtin_mul_overflow(type->length, type_size(type->base), &size) ? 0 : size;
    case TYPE_FUNCTION:
        return 1;
    case TYPE_RECORD:
        return type->record->size;
    default:
        return basics[type->kind].size;
    }
}

long type_alignment(const struct type *type)
{
    if (type->alignment)
        return type->alignment;
    if (type->qualifiers & QUALIFIER_ATOMIC && type_integer(type_size(type), false))
        return type_size(type);
    switch (type->kind) {
    case TYPE_COMPLEX:
    case TYPE_ARRAY:
        return type_alignment(type->base);
    case TYPE_RECORD:
        return type->record->is_complete ? type->record->alignment : 1;
    case TYPE_VA_LIST:
        return _Alignof(va_list);
    default:
        return type_size(type);
    }
}

const struct type *type_promoted(const struct type *type)
{
    if (type_is_integer(type))
        return type_basic(type->kind < TYPE_INT ? TYPE_INT : type->kind);
    return type_unqualified(type);
}

static enum type_kind common_integer(enum type_kind a, enum type_kind b)
{
    if (basics[a].is_signed == basics[b].is_signed)
        return a > b ? a : b;
    enum type_kind with_sign = basics[a].is_signed ? a : b, without = basics[a].is_signed ? b : a;
    if (basics[without].rank >= basics[with_sign].rank)
        return without;
    return basics[with_sign].size > basics[without].size ? with_sign : with_sign + 1;
}

const struct type *type_common(const struct type *a, const struct type *b)
{
    if (!type_is_arithmetic(a) || !type_is_arithmetic(b))
        return type_basic(TYPE_UNKNOWN);
    if (a->kind == TYPE_COMPLEX || b->kind == TYPE_COMPLEX)
        return type_complex(type_common(type_real_part(a), type_real_part(b)));
    if (type_is_floating(a) || type_is_floating(b))
        return type_basic(a->kind > b->kind ? a->kind : b->kind);
    return type_basic(common_integer(type_promoted(a)->kind, type_promoted(b)->kind));
}

static const char *describe_qualifiers(unsigned qualifiers)
{
    return arena_format(
        "%s%s%s%s", qualifiers & QUALIFIER_CONST ? "const " : "", qualifiers & QUALIFIER_VOLATILE ? "volatile " : "",
        qualifiers & QUALIFIER_RESTRICT ? "restrict " : "", qualifiers & QUALIFIER_ATOMIC ? "_Atomic " : "");
}

static const char *describe_specifier(const struct type *type)
{
    const struct record *record = type->record;
    if (type->kind == TYPE_COMPLEX)
        return arena_format("%s _Complex", type_describe(type->base));
    if (type->kind == TYPE_VECTOR)
        return arena_format("vector(%ld) %s", type->length, type_describe(type->base));
    if (!record)
        return type->kind == TYPE_UNKNOWN ? "<unknown>" : type_basic_spelling(type->kind);
    if (!record->tag && record->typedef_name)
        return record->typedef_name;
    return arena_format("%s %s", record->is_union ? "union" : "struct", record->tag ? record->tag : "<anonymous>");
}

static const char *describe_suffix(const struct type *type)
{
    if (type->kind == TYPE_ARRAY)
        return type->length >= 0 ? arena_format("[%ld]", type->length) : type->variable_length ? "[*]" : "[]";
    struct text list = {0};
    for (int i = 0; i < type->parameters.count; i++)
        text_format(&list, "%s%s", i ? ", " : "", type_describe(type->parameters.items[i]));
    if (type->is_variadic)
        text_add(&list, ", ...");
    return arena_format("(%s)", type->has_prototype && !list.length ? "void" : text_string(&list));
}

const char *type_describe(const struct type *type)
{
    const char *declarator = "";
    for (; type->kind >= TYPE_POINTER && type->kind <= TYPE_FUNCTION; type = type->base) {
        if (type->kind == TYPE_POINTER)
            declarator = arena_format("*%s%s", describe_qualifiers(type->qualifiers), declarator);
        else
            declarator = arena_format(*declarator == '*' ? "(%s)%s" : "%s%s", declarator, describe_suffix(type));
    }
    struct text text = {0};
    text_format(&text, "%s%s %s", describe_qualifiers(type->qualifiers), describe_specifier(type), declarator);
    return arena_string(text.data, text.length - (text.data[text.length - 1] == ' '));
}
