#include "c/diagnostic.h"
#include "c/typing.h"

const char *operator_spelling(enum operator op)
{
    static const char *const spellings[] = {
        [OP_ADD] = "+",          [OP_SUBTRACT] = "-",       [OP_MULTIPLY] = "*",
        [OP_DIVIDE] = "/",       [OP_REMAINDER] = "%",      [OP_SHIFT_LEFT] = "<<",
        [OP_SHIFT_RIGHT] = ">>", [OP_BIT_AND] = "&",        [OP_BIT_OR] = "|",
        [OP_BIT_XOR] = "^",      [OP_LESS] = "<",           [OP_LESS_EQUAL] = "<=",
        [OP_GREATER] = ">",      [OP_GREATER_EQUAL] = ">=", [OP_EQUAL] = "==",
        [OP_NOT_EQUAL] = "!=",   [OP_AND] = "&&",           [OP_OR] = "||",
        [OP_COMMA] = ",",        [OP_NEGATE] = "-",         [OP_NOT] = "!",
        [OP_COMPLEMENT] = "~",   [OP_REAL] = "__real__",    [OP_IMAGINARY] = "__imag__",
        [OP_MIN] = "min",        [OP_MAX] = "max"};
    return spellings[op];
}

struct symbol *symbol_create(enum symbol_kind kind, const char *name, const struct type *type, const struct token *at)
{
    static int count;
    return NEW(struct symbol, .kind = kind, .name = name, .id = ++count, .token = at, .type = type);
}

struct expr *expr_create(enum expr_kind kind, const struct type *type, const struct token *at)
{
    return NEW(struct expr, .kind = kind, .type = type, .first = at, .last = at);
}

void expr_add_operand(struct expr *parent, struct expr *operand)
{
    LIST_PUSH(parent->operands, operand);
    if (!operand)
        return;
    if (operand->height >= parent->height)
        parent->height = operand->height + 1;
    if (operand->first && (!parent->first || operand->first < parent->first))
        parent->first = operand->first;
    if (operand->last && (!parent->last || operand->last > parent->last))
        parent->last = operand->last;
}

static struct expr *over_one(enum expr_kind kind, const struct type *type, struct expr *operand)
{
    struct expr *expr = expr_create(kind, type, operand->first);
    expr_add_operand(expr, operand);
    return expr;
}

static struct expr *over_two(enum expr_kind kind, enum operator op, const struct type *type, struct expr *left,
                             struct expr *right)
{
    struct expr *expr = over_one(kind, type, left);
    expr->op = op;
    expr_add_operand(expr, right);
    return expr;
}

static bool has_kind(const struct expr *expr, enum type_kind kind)
{
    return expr->type->kind == kind;
}

/* Reports that `operand` is not what `wanted` says, unless its type is unknown. */
static const struct type *misuse(const struct expr *operand, const char *wanted)
{
    if (!has_kind(operand, TYPE_UNKNOWN))
        error_at(operand->first, "expected %s, but this has type '%s'", wanted, type_describe(operand->type));
    return type_basic(TYPE_UNKNOWN);
}

static const struct type *mismatch(const char *spelling, const struct expr *left, const struct expr *right)
{
    if (!has_kind(left, TYPE_UNKNOWN) && !has_kind(right, TYPE_UNKNOWN))
        error_at(left->first, "invalid operands to '%s': '%s' and '%s'", spelling, type_describe(left->type),
                 type_describe(right->type));
    return type_basic(TYPE_UNKNOWN);
}

struct expr *build_unknown(const struct token *at)
{
    return expr_create(EXPR_VERBATIM, type_basic(TYPE_UNKNOWN), at);
}

struct expr *build_integer(long value, const struct type *type, const struct token *at)
{
    struct expr *expr = expr_create(EXPR_INTEGER, type, at);
    expr->integer = integer_wrapped(value, type);
    return expr;
}

struct expr *build_real(long double value, const struct type *type, const struct token *at)
{
    struct expr *expr = expr_create(EXPR_REAL, type, at);
    enum type_kind kind = type_real_part(type)->kind;
    expr->real = kind == TYPE_FLOAT ? (float)value : kind == TYPE_DOUBLE ? (double)value : value;
    return expr;
}

struct expr *build_name(struct symbol *symbol, const struct token *at)
{
    if (symbol->kind == SYMBOL_CONSTANT)
        return build_integer(symbol->value, symbol->type, at);
    struct expr *expr = expr_create(EXPR_NAME, symbol->type, at);
    expr->symbol = symbol;
    return expr;
}

static struct expr *implicit_cast(struct expr *value, const struct type *type)
{
    struct expr *cast = over_one(EXPR_CAST, type, value);
    cast->is_implicit = true;
    return cast;
}

struct expr *build_decay(struct expr *value)
{
    bool decays = has_kind(value, TYPE_ARRAY) || has_kind(value, TYPE_FUNCTION);
    return decays ? implicit_cast(value, type_decayed(value->type)) : value;
}

struct expr *build_conversion(struct expr *value, const struct type *type)
{
    value = build_decay(value);
    if (type->kind == TYPE_UNKNOWN || type_same(value->type, type))
        return value;
    if (type->kind == TYPE_VA_LIST || has_kind(value, TYPE_VA_LIST))
        return value; /* it is a pointer in disguise on some hosts */
    if (type->record && type->record->takes_integer && type_is_arithmetic(value->type))
        return implicit_cast(value, type_unqualified(type));
    bool has_no_conversion = type->kind == TYPE_RECORD || has_kind(value, TYPE_RECORD) || has_kind(value, TYPE_VOID);
    if (has_no_conversion && type->kind != TYPE_VOID)
        return implicit_cast(value, misuse(value, arena_format("'%s'", type_describe(type))));
    return implicit_cast(value, type_unqualified(type));
}

/* C11 6.3.1.1: a bit-field is promoted by its width, whatever its declared type. */
static const struct type *promoted_type(const struct expr *value)
{
    const struct expr *field = value;
    while (field->kind == EXPR_ASSIGN || field->kind == EXPR_UPDATE || (field->kind == EXPR_STEP && !field->is_postfix))
        field = field->operands.items[0];
    if (field->kind == EXPR_MEMBER && field->member->is_bit_field && field->member->bit_width <= 32)
        return type_basic(field->member->bit_width < 32 || type_is_signed(field->type) ? TYPE_INT : TYPE_UINT);
    return type_promoted(value->type);
}

struct expr *build_promotion(struct expr *value)
{
    value = build_decay(value);
    return type_is_integer(value->type) ? build_conversion(value, promoted_type(value)) : value;
}

static const struct type *unary_type(enum operator op, const struct expr *operand)
{
    if (op == OP_NOT)
        return type_is_scalar(operand->type) ? type_basic(TYPE_INT) : misuse(operand, "a number or a pointer");
    if (!type_is_arithmetic(operand->type) && !has_kind(operand, TYPE_VECTOR))
        return misuse(operand, "a number");
    if (op == OP_REAL || op == OP_IMAGINARY)
        return type_qualified(type_real_part(operand->type), operand->type->qualifiers);
    return type_unqualified(operand->type);
}

struct expr *build_unary(enum operator op, struct expr *operand)
{
    operand = op == OP_NEGATE || op == OP_COMPLEMENT ? build_promotion(operand) : build_decay(operand);
    struct expr *expr = over_one(EXPR_UNARY, unary_type(op, operand), operand);
    expr->op = op;
    return expr;
}

static bool is_comparison(enum operator op)
{
    return op >= OP_LESS && op <= OP_NOT_EQUAL;
}

static bool is_shift(enum operator op)
{
    return op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
}

static bool is_offset(const struct expr *expr)
{
    return type_is_integer(expr->type) || has_kind(expr, TYPE_UNKNOWN);
}

static struct expr *pointer_operation(enum operator op, struct expr *left, struct expr *right)
{
    if (op == OP_ADD && !has_kind(left, TYPE_POINTER))
        return pointer_operation(op, right, left);
    if (is_comparison(op)) {
        bool left_leads =
            has_kind(left, TYPE_POINTER) && (!has_kind(right, TYPE_POINTER) || right->type->base->kind != TYPE_VOID);
        const struct type *common = left_leads ? left->type : right->type;
        return over_two(EXPR_BINARY, op, type_basic(TYPE_INT), build_conversion(left, common),
                        build_conversion(right, common));
    }
    if (op == OP_SUBTRACT && has_kind(left, TYPE_POINTER) && has_kind(right, TYPE_POINTER))
        return over_two(EXPR_BINARY, op, type_basic(TYPE_LONG), left, right);
    if ((op == OP_ADD || op == OP_SUBTRACT) && is_offset(right))
        return over_two(EXPR_BINARY, op, type_unqualified(left->type), left, build_promotion(right));
    return over_two(EXPR_BINARY, op, mismatch(operator_spelling(op), left, right), left, right);
}

/* A scalar beside a vector takes the element's type. */
static struct expr *vector_operand(struct expr *operand, const struct type *vector)
{
    return has_kind(operand, TYPE_VECTOR) ? operand : build_conversion(operand, vector->base);
}

static struct expr *vector_operation(enum operator op, struct expr *left, struct expr *right)
{
    const struct type *vector = type_unqualified(has_kind(left, TYPE_VECTOR) ? left->type : right->type);
    const struct type *result = vector;
    if (is_comparison(op))
        result = type_vector(type_integer(type_size(vector->base), true), vector->length);
    return over_two(EXPR_BINARY, op, result, vector_operand(left, vector), vector_operand(right, vector));
}

/* The type in which an operation on two numbers is done. */
static const struct type *operation_type(enum operator op, const struct expr *left, const struct expr *right)
{
    bool needs_integers = op >= OP_REMAINDER && op <= OP_MAX;
    bool (*is_allowed)(const struct type *) = needs_integers ? type_is_integer : type_is_arithmetic;
    if (!is_allowed(left->type) || !is_allowed(right->type))
        return mismatch(operator_spelling(op), left, right);
    return is_shift(op) ? promoted_type(left) : type_common(promoted_type(left), promoted_type(right));
}

struct expr *build_binary(enum operator op, struct expr *left, struct expr *right)
{
    left = build_decay(left);
    right = build_decay(right);
    if (op == OP_COMMA)
        return over_two(EXPR_BINARY, op, type_unqualified(right->type), left, right);
    if (op == OP_AND || op == OP_OR)
        return over_two(EXPR_BINARY, op, type_basic(TYPE_INT), left, right);
    if (has_kind(left, TYPE_POINTER) || has_kind(right, TYPE_POINTER))
        return pointer_operation(op, left, right);
    if (has_kind(left, TYPE_VECTOR) || has_kind(right, TYPE_VECTOR))
        return vector_operation(op, left, right);
    const struct type *type = operation_type(op, left, right);
    return over_two(EXPR_BINARY, op, is_comparison(op) ? type_basic(TYPE_INT) : type, build_conversion(left, type),
                    is_shift(op) ? build_promotion(right) : build_conversion(right, type));
}

struct expr *build_assign(struct expr *target, struct expr *value)
{
    const struct type *type =
        has_kind(target, TYPE_ARRAY) ? misuse(target, "something to assign to") : type_unqualified(target->type);
    return over_two(EXPR_ASSIGN, OP_ADD, type, target, build_conversion(value, type));
}

struct expr *build_update(enum operator op, struct expr *target, struct expr *value)
{
    value = build_decay(value);
    if (has_kind(target, TYPE_VECTOR)) {
        value = vector_operand(value, target->type);
    } else if (has_kind(target, TYPE_POINTER)) {
        value = build_promotion(value);
    } else {
        const struct type *type = operation_type(op, target, value);
        value = is_shift(op) ? build_promotion(value) : build_conversion(value, type);
    }
    return over_two(EXPR_UPDATE, op, type_unqualified(target->type), target, value);
}

/* C11 6.3.2.3 */
static bool is_null_pointer(const struct expr *expr)
{
    long value;
    if (!has_kind(expr, TYPE_POINTER))
        return true;
    return expr->kind == EXPR_CAST && expr->type->base->kind == TYPE_VOID && !expr->type->base->qualifiers &&
           constant_integer(expr->operands.items[0], &value) && value == 0;
}

/* C11 6.5.15 */
static const struct type *choice_type(const struct expr *a, const struct expr *b)
{
    if (type_is_arithmetic(a->type) && type_is_arithmetic(b->type))
        return type_common(promoted_type(a), promoted_type(b));
    if (has_kind(a, TYPE_VOID) || has_kind(b, TYPE_VOID))
        return type_basic(TYPE_VOID);
    if (has_kind(a, TYPE_POINTER) && is_null_pointer(b))
        return a->type;
    if (has_kind(b, TYPE_POINTER) && is_null_pointer(a))
        return b->type;
    if (has_kind(a, TYPE_POINTER)) {
        const struct type *left = a->type->base, *right = b->type->base;
        const struct type *pointee = type_compatible(left, right) ? left : type_basic(TYPE_VOID);
        return type_pointer(type_qualified(pointee, left->qualifiers | right->qualifiers));
    }
    return a->type->kind == b->type->kind ? a->type : mismatch("?:", a, b);
}

struct expr *build_choice(struct expr *condition, struct expr *then, struct expr *otherwise)
{
    condition = build_decay(condition);
    then = then ? build_decay(then) : NULL;
    otherwise = build_decay(otherwise);
    const struct type *type = type_unqualified(choice_type(then ? then : condition, otherwise));
    struct expr *expr = over_one(EXPR_CHOICE, type, condition);
    expr_add_operand(expr, then ? build_conversion(then, type) : NULL);
    expr_add_operand(expr, build_conversion(otherwise, type));
    return expr;
}

struct expr *build_address(struct expr *operand)
{
    return over_one(EXPR_ADDRESS, type_pointer(operand->type), operand);
}

struct expr *build_dereference(struct expr *pointer)
{
    pointer = build_decay(pointer);
    const struct type *type = has_kind(pointer, TYPE_POINTER) ? pointer->type->base : misuse(pointer, "a pointer");
    return over_one(EXPR_DEREFERENCE, type, pointer);
}

struct expr *build_index(struct expr *base, struct expr *index)
{
    base = build_decay(base);
    index = build_decay(index);
    if (has_kind(index, TYPE_POINTER) && !has_kind(base, TYPE_POINTER))
        return build_index(index, base);
    const struct type *type = base->type->base;
    if (!has_kind(base, TYPE_POINTER) && !has_kind(base, TYPE_VECTOR))
        type = misuse(base, "an array or a pointer");
    else if (!is_offset(index))
        type = misuse(index, "an integer subscript");
    return over_two(EXPR_INDEX, OP_ADD, type, base, build_promotion(index));
}

struct expr *build_member(struct expr *record, const struct member *member)
{
    unsigned inherited = record->type->qualifiers & (QUALIFIER_CONST | QUALIFIER_VOLATILE);
    struct expr *expr = over_one(EXPR_MEMBER, type_qualified(member->type, inherited), record);
    expr->member = member;
    return expr;
}

/* C11 6.5.2.2 */
static struct expr *convert_argument(struct expr *argument, const struct type *function, int position)
{
    if (position >= function->parameters.count)
        return has_kind(argument, TYPE_FLOAT) ? build_conversion(argument, type_basic(TYPE_DOUBLE))
                                              : build_promotion(argument);
    const struct type *parameter = function->parameters.items[position];
    bool is_transparent_union = parameter->record && parameter->record->is_union && !has_kind(argument, TYPE_RECORD);
    return is_transparent_union ? build_decay(argument) : build_conversion(argument, parameter);
}

struct expr *build_call(struct expr *callee, expr_list arguments)
{
    if (callee->kind != EXPR_NAME || callee->symbol->kind != SYMBOL_FUNCTION)
        callee = build_decay(callee);
    const struct type *function = has_kind(callee, TYPE_POINTER) ? callee->type->base : callee->type;
    bool is_callable = function->kind == TYPE_FUNCTION;
    int wanted = function->parameters.count;
    if (function->has_prototype && (arguments.count < wanted || (arguments.count > wanted && !function->is_variadic)))
        error_at(callee->first, "too %s arguments: the function takes %d and is given %d",
                 arguments.count < wanted ? "few" : "many", wanted, arguments.count);
    struct expr *call =
        over_one(EXPR_CALL, is_callable ? type_unqualified(function->base) : misuse(callee, "a function"), callee);
    for (int i = 0; i < arguments.count; i++)
        expr_add_operand(call, convert_argument(arguments.items[i], function, i));
    return call;
}

struct expr *build_sizeof(const struct type *type, const struct token *at)
{
    if (type->kind != TYPE_VOID && !type_is_complete(type))
        error_at(at, "the size of '%s' is not known", type_describe(type));
    if (!type_has_variable_size(type))
        return build_integer(type_size(type), type_basic(TYPE_ULONG), at);
    struct expr *expr = expr_create(EXPR_SIZEOF, type_basic(TYPE_ULONG), at);
    expr->measured = type;
    return expr;
}
