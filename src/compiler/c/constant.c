/* constant.c: folding. Addresses fold only where they are offsets from an integer, as in a hand-written offsetof. */
#include "c/typing.h"

#include <limits.h>
#include <string.h>

typedef __int128 wide;
typedef unsigned __int128 unsigned_wide;

/* The expression's type says which field holds. */
struct value {
    wide integer;
    long double real;
};

static bool fold(const struct expr *expr, bool is_lenient, struct value *out);

static wide wrapped(wide value, const struct type *type)
{
    if (type->kind == TYPE_BOOL)
        return value != 0;
    int spare = type_is_integer(type) ? 128 - 8 * (int)type_size(type) : 64;
    unsigned_wide top = (unsigned_wide)value << spare;
    return type_is_signed(type) ? (wide)top >> spare : (wide)(top >> spare);
}

long integer_wrapped(long value, const struct type *type)
{
    return (long)wrapped(value, type);
}

static bool give_integer(wide value, const struct type *type, struct value *out)
{
    out->integer = wrapped(value, type);
    return type->kind != TYPE_UINT128 || out->integer >= 0;
}

static bool give_real(long double value, const struct type *type, struct value *out)
{
    out->real = type->kind == TYPE_FLOAT ? (float)value : type->kind == TYPE_DOUBLE ? (double)value : value;
    return type->kind >= TYPE_FLOAT && type->kind <= TYPE_LDOUBLE;
}

static bool fold_truth(const struct expr *expr, bool is_lenient, bool *out)
{
    struct value value = {0};
    bool folds = fold(expr, is_lenient, &value);
    *out = type_is_floating(expr->type) ? value.real != 0 : value.integer != 0;
    return folds;
}

static bool fold_address(const struct expr *expr, bool is_lenient, struct value *out)
{
    struct value index = {0};
    switch (expr->kind) {
    case EXPR_DEREFERENCE:
        return fold(expr->operands.items[0], is_lenient, out);
    case EXPR_MEMBER:
        return fold_address(expr->operands.items[0], is_lenient, out) &&
               give_integer(out->integer + expr->member->offset, type_basic(TYPE_ULONG), out);
    case EXPR_INDEX:
        return !type_has_variable_size(expr->type) && fold(expr->operands.items[0], is_lenient, out) &&
               fold(expr->operands.items[1], is_lenient, &index) &&
               give_integer(out->integer + index.integer * type_size(expr->type), type_basic(TYPE_ULONG), out);
    default:
        return false;
    }
}

static bool fold_converted(const struct expr *operand, const struct type *type, bool is_lenient, struct value *out)
{
    if (operand->type->kind == TYPE_ARRAY)
        return fold_address(operand, is_lenient, out);
    if (!fold(operand, is_lenient, out))
        return false;
    bool from_real = type_is_floating(operand->type);
    if (type_is_floating(type))
        return give_real(from_real ? out->real : (long double)out->integer, type, out);
    if (!from_real)
        return give_integer(out->integer, type, out);
    if (type->kind == TYPE_BOOL)
        return give_integer(out->real != 0, type, out);
    return out->real >= LONG_MIN && out->real <= ULONG_MAX && give_integer((wide)out->real, type, out);
}

static bool fold_unary(const struct expr *expr, bool is_lenient, struct value *out)
{
    bool truth;
    if (expr->op == OP_NOT)
        return fold_truth(expr->operands.items[0], is_lenient, &truth) && give_integer(!truth, expr->type, out);
    if (expr->op > OP_COMPLEMENT || !fold(expr->operands.items[0], is_lenient, out))
        return false;
    if (type_is_floating(expr->type))
        return give_real(-out->real, expr->type, out);
    return give_integer((wide)(~(unsigned_wide)out->integer + (expr->op == OP_NEGATE)), expr->type, out);
}

static bool compare(enum operator op, bool less, bool equal, bool greater)
{
    if (op == OP_EQUAL || op == OP_NOT_EQUAL)
        return equal == (op == OP_EQUAL);
    if (equal)
        return op == OP_LESS_EQUAL || op == OP_GREATER_EQUAL;
    return op <= OP_LESS_EQUAL ? less : greater;
}

#define ARITHMETIC(op, a, b) \
    ((op) == OP_ADD ? (a) + (b) : (op) == OP_SUBTRACT ? (a) - (b) : (op) == OP_MULTIPLY ? (a) * (b) : (a) / (b))

static bool fold_reals(const struct expr *expr, long double a, long double b, struct value *out)
{
    if (expr->op >= OP_LESS)
        return give_integer(compare(expr->op, a < b, a == b, b < a), expr->type, out);
    if (expr->type->kind == TYPE_DOUBLE) /* going through long double would round twice */
        return give_real(ARITHMETIC(expr->op, (double)a, (double)b), expr->type, out);
    return give_real(ARITHMETIC(expr->op, a, b), expr->type, out);
}

static bool fold_integers(const struct expr *expr, wide a, wide b, struct value *out)
{
    const struct type *type = expr->type;
    switch (expr->op) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
        return give_integer((wide)ARITHMETIC(expr->op, (unsigned_wide)a, (unsigned_wide)b), type, out);
    case OP_DIVIDE:
    case OP_REMAINDER:
        if (b == -1)
            return give_integer(expr->op == OP_DIVIDE ? (wide)(0 - (unsigned_wide)a) : 0, type, out);
        return b != 0 && give_integer(expr->op == OP_DIVIDE ? a / b : a % b, type, out);
    case OP_SHIFT_LEFT:
        return b >= 0 && b < 128 && give_integer((wide)((unsigned_wide)a << b), type, out);
    case OP_SHIFT_RIGHT:
        return b >= 0 && b < 128 && give_integer(a >> b, type, out);
    case OP_BIT_AND:
        return give_integer(a & b, type, out);
    case OP_BIT_OR:
        return give_integer(a | b, type, out);
    case OP_BIT_XOR:
        return give_integer(a ^ b, type, out);
    case OP_MIN:
    case OP_MAX:
        return give_integer((a < b) == (expr->op == OP_MIN) ? a : b, type, out);
    default:
        return give_integer(compare(expr->op, a < b, a == b, b < a), type, out);
    }
}

static bool fold_logical(const struct expr *expr, bool is_lenient, struct value *out)
{
    bool truth;
    if (!fold_truth(expr->operands.items[0], is_lenient, &truth))
        return false;
    if (truth == (expr->op == OP_AND) && !fold_truth(expr->operands.items[1], is_lenient, &truth))
        return false;
    return give_integer(truth, expr->type, out);
}

static bool fold_binary(const struct expr *expr, bool is_lenient, struct value *out)
{
    if (expr->op == OP_AND || expr->op == OP_OR)
        return fold_logical(expr, is_lenient, out);
    const struct expr *left = expr->operands.items[0], *right = expr->operands.items[1];
    struct value a = {0}, b = {0};
    if (expr->op == OP_COMMA || !fold(right, is_lenient, &b) || !fold(left, is_lenient, &a))
        return false;
    if (type_is_floating(left->type))
        return fold_reals(expr, a.real, b.real, out);
    if (left->type->kind != TYPE_POINTER || expr->op >= OP_LESS)
        return fold_integers(expr, a.integer, b.integer, out);
    long stride = type_size(left->type->base);
    if (right->type->kind == TYPE_POINTER)
        return stride && give_integer((a.integer - b.integer) / stride, expr->type, out);
    return stride && fold_integers(expr, a.integer, b.integer * stride, out);
}

static bool fold_choice(const struct expr *expr, bool is_lenient, struct value *out)
{
    struct expr *const *operands = expr->operands.items;
    bool truth;
    if (!fold_truth(operands[0], is_lenient, &truth))
        return false;
    return fold_converted(!truth ? operands[2] : operands[1] ? operands[1] : operands[0], expr->type, is_lenient, out);
}

static bool is_call_of(const char *name, const char *family)
{
    size_t length = strlen(family);
    return strncmp(name, family, length) == 0 && strspn(name + length, "l") == strlen(name + length);
}

/* The builtins that headers use in case labels, enumerators and array lengths. */
static bool fold_call(const struct expr *call, bool is_lenient, struct value *out)
{
    const struct expr *callee = call->operands.items[0];
    if (callee->kind != EXPR_NAME || !is_builtin_name(callee->symbol->name) || call->operands.count < 2)
        return false;
    const char *name = callee->symbol->name + strlen("__builtin_");
    const struct expr *argument = call->operands.items[1];
    if (!type_is_integer(argument->type) || !fold(argument, is_lenient, out))
        return false;
    unsigned long value = (unsigned long)out->integer;
    int spare = 64 - 8 * (int)type_size(argument->type);
    if (is_call_of(name, "popcount"))
        return give_integer(__builtin_popcountl(value), call->type, out);
    if (is_call_of(name, "ffs"))
        return give_integer(__builtin_ffsl((long)value), call->type, out);
    if (is_call_of(name, "clz"))
        return value && give_integer(__builtin_clzl(value) - spare, call->type, out);
    if (is_call_of(name, "ctz"))
        return value && give_integer(__builtin_ctzl(value), call->type, out);
    if (strncmp(name, "bswap", 5) == 0)
        return spare >= 0 && give_integer(__builtin_bswap64(value) >> spare, call->type, out);
    return strcmp(name, "expect") == 0;
}

/* The initializer is folded strictly, so that a variable that names itself ends the search. */
static bool fold_variable(const struct symbol *symbol, struct value *out)
{
    return symbol->type->qualifiers == QUALIFIER_CONST && symbol->initializer && symbol->initializer->value &&
           fold(symbol->initializer->value, false, out);
}

static bool fold(const struct expr *expr, bool is_lenient, struct value *out)
{
    if (!type_is_scalar(expr->type) || expr->type->kind == TYPE_COMPLEX)
        return false;
    switch (expr->kind) {
    case EXPR_INTEGER:
        return give_integer(expr->integer, expr->type, out);
    case EXPR_REAL:
        return give_real(expr->real, expr->type, out);
    case EXPR_NAME:
        return is_lenient && fold_variable(expr->symbol, out);
    case EXPR_CAST:
        return fold_converted(expr->operands.items[0], expr->type, is_lenient, out);
    case EXPR_UNARY:
        return fold_unary(expr, is_lenient, out);
    case EXPR_BINARY:
        return fold_binary(expr, is_lenient, out);
    case EXPR_CHOICE:
        return fold_choice(expr, is_lenient, out);
    case EXPR_ADDRESS:
        return fold_address(expr->operands.items[0], is_lenient, out);
    case EXPR_CALL:
        return fold_call(expr, is_lenient, out);
    default:
        return false;
    }
}

static bool fold_to_long(const struct expr *expr, bool is_lenient, long *out)
{
    struct value value = {0};
    if (!type_is_integer(expr->type) || !fold(expr, is_lenient, &value))
        return false;
    if (type_size(expr->type) > 8 && value.integer != (long)value.integer)
        return false;
    *out = (long)value.integer;
    return true;
}

bool constant_integer(const struct expr *expr, long *out)
{
    return fold_to_long(expr, false, out);
}

bool constant_integer_leniently(const struct expr *expr, long *out)
{
    return fold_to_long(expr, true, out);
}

bool constant_arithmetic(const struct expr *expr)
{
    struct value value = {0};
    return fold(expr, false, &value);
}
