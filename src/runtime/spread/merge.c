#include "spread/merge.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* What an operator makes of a and b. `wide` is the type to compute in, so that integers wrap. */
#define ARITHMETIC(op, wide, a, b)                                \
    ((op) == FERRY_MERGE_SUM       ? (wide)(a) + (wide)(b)        \
     : (op) == FERRY_MERGE_PRODUCT ? (wide)(a) * (wide)(b)        \
     : (op) == FERRY_MERGE_AND     ? (wide)((a) != 0 && (b) != 0) \
                                   : (wide)((a) != 0 || (b) != 0))
#define ORDERED(op, wide, a, b)                                \
    ((op) == FERRY_MERGE_MAX   ? (wide)((b) > (a) ? (b) : (a)) \
     : (op) == FERRY_MERGE_MIN ? (wide)((b) < (a) ? (b) : (a)) \
                               : ARITHMETIC(op, wide, a, b))
#define INTEGER(op, wide, a, b)                            \
    ((op) == FERRY_MERGE_BIT_AND   ? (wide)(a) & (wide)(b) \
     : (op) == FERRY_MERGE_BIT_OR  ? (wide)(a) | (wide)(b) \
     : (op) == FERRY_MERGE_BIT_XOR ? (wide)(a) ^ (wide)(b) \
                                   : ORDERED(op, wide, a, b))

/* name, FERRY_NUMBER_*, type, wide type, operators, lowest and highest value */
#define NUMBERS(X)                                                             \
    X(truth, BOOL, bool, uint64_t, INTEGER, false, true)                       \
    X(int8, SIGNED, int8_t, uint64_t, INTEGER, INT8_MIN, INT8_MAX)             \
    X(int16, SIGNED, int16_t, uint64_t, INTEGER, INT16_MIN, INT16_MAX)         \
    X(int32, SIGNED, int32_t, uint64_t, INTEGER, INT32_MIN, INT32_MAX)         \
    X(int64, SIGNED, int64_t, uint64_t, INTEGER, INT64_MIN, INT64_MAX)         \
    X(uint8, UNSIGNED, uint8_t, uint64_t, INTEGER, 0, UINT8_MAX)               \
    X(uint16, UNSIGNED, uint16_t, uint64_t, INTEGER, 0, UINT16_MAX)            \
    X(uint32, UNSIGNED, uint32_t, uint64_t, INTEGER, 0, UINT32_MAX)            \
    X(uint64, UNSIGNED, uint64_t, uint64_t, INTEGER, 0, UINT64_MAX)            \
    X(real32, REAL, float, float, ORDERED, -INFINITY, INFINITY)                \
    X(real64, REAL, double, double, ORDERED, -INFINITY, INFINITY)              \
    X(real_long, REAL, long double, long double, ORDERED, -INFINITY, INFINITY) \
    X(complex32, COMPLEX, float _Complex, float _Complex, ARITHMETIC, 0, 0)    \
    X(complex64, COMPLEX, double _Complex, double _Complex, ARITHMETIC, 0, 0)  \
    X(complex_long, COMPLEX, long double _Complex, long double _Complex, ARITHMETIC, 0, 0)

static int plain_identity(int op)
{
    return op == FERRY_MERGE_BIT_AND ? -1 : op == FERRY_MERGE_PRODUCT || op == FERRY_MERGE_AND;
}

/* With no `from`, it stores the identity. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define DEFINE(name, number, type, wide, operators, lowest, highest)             \
    static void merge_##name(int op, void *into, const void *from, size_t count) \
    {                                                                            \
        type *a = into;                                                          \
        const type *b = from;                                                    \
        type identity = op == FERRY_MERGE_MAX   ? (type)(lowest)                 \
                        : op == FERRY_MERGE_MIN ? (type)(highest)                \
                                                : (type)plain_identity(op);      \
        for (size_t i = 0; i < count; i++)                                       \
            a[i] = b ? (type)operators(op, wide, a[i], b[i]) : identity;         \
    }
// NOLINTEND(bugprone-macro-parentheses)
NUMBERS(DEFINE)

static const struct number_type {
    int number;
    size_t bytes;
    void (*merge)(int op, void *into, const void *from, size_t count);
} number_types[] = {
#define ROW(name, number, type, ...) {FERRY_NUMBER_##number, sizeof(type), merge_##name},
    NUMBERS(ROW)};

void ferry_merge(const ferry_footprint *reduction, void *into, const void *from, size_t bytes)
{
    for (size_t i = 0; i < sizeof number_types / sizeof *number_types; i++) {
        const struct number_type *type = &number_types[i];
        if (type->number == reduction->number && type->bytes == (size_t)reduction->number_bytes) {
            type->merge(reduction->merge, into, from, bytes / type->bytes);
            return;
        }
    }
}

void ferry_merge_start(const ferry_footprint *reduction, void *values, size_t bytes)
{
    ferry_merge(reduction, values, NULL, bytes);
}
