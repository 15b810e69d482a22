/* type.h: C types, with the layout that the host's LP64 ABI gives them. A type does not change once it is complete. */
#ifndef FERRY_TYPE_H
#define FERRY_TYPE_H

#include "c/token.h"
#include "support/arena.h"

/* An enumeration is its underlying integer type. */
enum type_kind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_CHAR,
    TYPE_SCHAR,
    TYPE_UCHAR,
    TYPE_SHORT,
    TYPE_USHORT,
    TYPE_INT,
    TYPE_UINT,
    TYPE_LONG,
    TYPE_ULONG,
    TYPE_LLONG,
    TYPE_ULLONG,
    TYPE_INT128,
    TYPE_UINT128,
    TYPE_BFLOAT16,
    TYPE_FLOAT16,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_LDOUBLE,
    TYPE_FLOAT128,
    TYPE_VA_LIST,
    TYPE_UNKNOWN, /* of an erroneous expression or an unlisted builtin; it goes with anything, silently */
    TYPE_COMPLEX,
    TYPE_VECTOR,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_FUNCTION,
    TYPE_RECORD
};

enum { QUALIFIER_CONST = 1, QUALIFIER_VOLATILE = 2, QUALIFIER_RESTRICT = 4, QUALIFIER_ATOMIC = 8 };

struct member {
    const char *name; /* null for an anonymous struct or union, or padding bits */
    const struct type *type;
    long offset;               /* for a bit-field, of the byte that holds its first bit */
    int bit_offset, bit_width; /* bit_offset is below 8 */
    bool is_bit_field;
    long alignment; /* after attributes and #pragma pack */
};

struct record {
    const char *tag;          /* or null */
    const char *typedef_name; /* the first file-scope typedef that names it unqualified, or null */
    bool is_union, is_complete;
    bool is_local;          /* declared in a function or a parameter list */
    bool takes_integer;     /* C++: an integer converts to it */
    bool has_custom_layout; /* packed, or aligned beyond nature, by an attribute, _Alignas or #pragma pack */
    LIST(struct member) members;
    long size, alignment;
    int depth; /* of its deepest member's type, plus one */
};

struct type {
    enum type_kind kind;
    unsigned qualifiers;          /* an array's are on its elements */
    const struct type *base;      /* pointee, element, complex part, or result */
    long length;                  /* array, vector; -1 if not given or variable */
    struct expr *variable_length; /* array; this node is shared by every copy of the type */
    struct record *record;
    LIST(const struct type *) parameters; /* adjusted */
    bool is_variadic, has_prototype;
    long alignment; /* from an attribute on a typedef; 0 if natural */
};

/* For kinds up to TYPE_UNKNOWN. */
const struct type *type_basic(enum type_kind kind);
const char *type_basic_spelling(enum type_kind kind);
const struct type *type_pointer(const struct type *pointee);
const struct type *type_array(const struct type *element, long length);
const struct type *type_qualified(const struct type *type, unsigned qualifiers);
const struct type *type_unqualified(const struct type *type);

bool type_is_integer(const struct type *type);  /* with _Bool */
bool type_is_signed(const struct type *type);   /* of an integer type */
bool type_is_floating(const struct type *type); /* real, not complex */
bool type_is_arithmetic(const struct type *type);
bool type_is_scalar(const struct type *type);
bool type_is_complete(const struct type *type);
bool type_has_variable_size(const struct type *type);
bool type_is_variably_modified(const struct type *type);
/* Ignores the outermost qualifiers. */
bool type_compatible(const struct type *a, const struct type *b);

/* 1 for void and functions, as in GNU C; 0 if the type is incomplete or of variable size. */
long type_size(const struct type *type);
long type_alignment(const struct type *type);
const struct type *type_promoted(const struct type *type);
/* The usual arithmetic conversions, C11 6.3.1.8. */
const struct type *type_common(const struct type *a, const struct type *b);
/* For messages. */
const char *type_describe(const struct type *type);

#endif
