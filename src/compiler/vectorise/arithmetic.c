/* arithmetic.c: C's operators on values of any shape. */
#include "vectorise/strip.h"

struct expr *unless_idle(struct strip *s, struct expr *value, struct expr *harmless)
{
    if (!s->region->may_be_idle)
        return value;
    return new_node(EXPR_CHOICE, OP_ADD, value->type,
                    EXPRS(mask_any(s, s->region->mask), value, cast_to(value->type, harmless)));
}

static expr_list in_each_register(struct strip *s, enum operator op, const struct value *left,
                                  const struct value *right)
{
    bool shifts = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
    bool has_scalar =
        right->shape == UNIFORM && type_is_integer(right->type) && (shifts || op == OP_DIVIDE || op == OP_REMAINDER);
    if (shifts && !has_scalar)
        right = convert_value(s, right, left->type);
    expr_list first = registers_of(s, left), second = registers_of(s, right), registers = {0};
    for (int i = 0; i < first.count; i++)
        LIST_PUSH(registers, register_binary(s->b, op, first.items[i], has_scalar ? right->scalar : second.items[i]));
    return registers;
}

static const struct value *compare_values(struct strip *s, enum operator op, const struct value *left,
                                          const struct value *right)
{
    struct value *mask = NEW(struct value, INT_TYPE, VARYING, .is_mask = true);
    struct expr *agreed = compare_lines(s, op, left, right, mask);
    if (agreed)
        return uniform_value(s, agreed);
    if (left->is_mask && right->shape == UNIFORM && is_word(right->scalar, 0) && op >= OP_EQUAL)
        return op == OP_EQUAL ? mask_not(s, left) : convert_value(s, left, INT_TYPE);
    mask->registers = in_each_register(s, op, left, right);
    if (op == OP_LESS || op == OP_GREATER) {
        mask->lesser = op == OP_LESS ? left : right;
        mask->greater = op == OP_LESS ? right : left;
    }
    return mask;
}

/* No CPU divides integers in vectors. A double holds the quotient of two ints closely enough to be cut to it. */
static const struct value *divide_integers(struct strip *s, enum operator op, const struct value *left,
                                           const struct value *right)
{
    const struct type *type = left->type, *real = type_basic(TYPE_DOUBLE);
    if (type->kind != TYPE_INT || s->b->options->fast_math) {
        struct turns turns = begin_turns(s);
        return end_turns(s, &turns, build_binary(op, value_in_turn(s, &turns, left), value_in_turn(s, &turns, right)));
    }
    const struct value *quotient = convert_value(
        s, binary_value(s, OP_DIVIDE, real, convert_value(s, left, real), convert_value(s, right, real)), type);
    if (op == OP_DIVIDE)
        return quotient;
    return binary_value(s, OP_SUBTRACT, type, left, binary_value(s, OP_MULTIPLY, type, quotient, right));
}

/* The remainder of a sum is mostly a periodic edge's, where one subtraction is enough. */
static expr_list wrapped_sum(struct strip *s, const struct value *sum, const struct value *period)
{
    const struct type *type = sum->type, *natural = type_basic(TYPE_UINT);
    const struct value *less = binary_value(s, OP_SUBTRACT, type, varying_value(s, type, registers_of(s, sum)), period);
    const struct value *wrapped =
        extreme_value(s, OP_MIN, varying_value(s, natural, registers_of(s, convert_value(s, sum, natural))),
                      convert_value(s, less, natural));
    const struct value *limit = extreme_value(s, OP_MAX, period, uniform_value(s, build_integer(0, type, s->b->at)));
    const struct value *fits = binary_value(s, OP_LESS, INT_TYPE, wrapped, convert_value(s, limit, natural));
    fits = s->region->mask ? mask_binary(s, OP_OR, mask_not(s, s->region->mask), fits) : fits;
    expr_list result = registers_declared(s->b, "wrapped", registers_of(s, convert_value(s, wrapped, type)));
    expr_list masks = mask_registers(s, fits, type_size(type));
    open_scope(s->b);
    assign_registers(s, result, divide_integers(s, OP_REMAINDER, sum, period));
    emit_unless_all(s->b, masks, close_scope(s->b));
    return registers_read(s->b, result);
}

/* A divisor that is a power of two has an exact reciprocal. */
static const struct value *exact_reciprocal(struct strip *s, const struct value *divisor)
{
    for (int power = -64; divisor->scalar && divisor->scalar->kind == EXPR_REAL && power <= 64; power++)
        if (divisor->scalar->real == __builtin_ldexpl(1, power))
            return uniform_value(s, build_real(1 / divisor->scalar->real, divisor->type, s->b->at));
    return NULL;
}

static const struct value *operate_on_pointers(struct strip *s, enum operator op, const struct type *type,
                                               const struct value *left, const struct value *right)
{
    if (right->type->kind != TYPE_POINTER) {
        struct expr *bytes = size_of(s, left->type->base);
        bytes = op == OP_ADD ? bytes : word_binary(s->b, OP_SUBTRACT, word(s->b, 0), bytes);
        return pointer_value(type, address_plus(s, left->address, right, bytes));
    }
    const struct value *result =
        binary_value(s, op, type, convert_value(s, left, LONG_TYPE), convert_value(s, right, LONG_TYPE));
    if (op != OP_SUBTRACT)
        return result;
    return binary_value(s, OP_DIVIDE, type, result, uniform_value(s, cast_to(LONG_TYPE, size_of(s, left->type->base))));
}

const struct value *extreme_value(struct strip *s, enum operator op, const struct value *left,
                                  const struct value *right)
{
    const struct value *keeps_left = binary_value(s, op == OP_MAX ? OP_GREATER : OP_LESS, INT_TYPE, left, right);
    if (left->shape == UNIFORM && right->shape == UNIFORM)
        return uniform_value(s, build_choice(keeps_left->scalar, left->scalar, right->scalar));
    struct line line = line_of_choice(s, keeps_left, left, right);
    if (line.first && !line.condition)
        return linear_value(left->type, line);
    return NEW(struct value, left->type, VARYING, .line = line, .registers = in_each_register(s, op, left, right));
}

/* In a subscript, the uniform part of a sum moves the base, so that the lanes' own parts are taken apart only once. */
static void keep_uniform_apart(struct strip *s, struct value *sum, enum operator op, const struct value *left,
                               const struct value *right)
{
    bool is_swapped = op == OP_ADD && left->shape == UNIFORM;
    const struct value *own = is_swapped ? right : left, *common = is_swapped ? left : right;
    if ((op != OP_ADD && op != OP_SUBTRACT) || own->shape != VARYING || common->shape != UNIFORM)
        return;
    struct line line = line_of(s, common);
    sum->core = own;
    sum->shift =
        word_binary(s->b, op, word(s->b, 0), word_binary(s->b, OP_ADD, line.first, distance_at_pace(s, line.pace)));
    sum->addend = op == OP_ADD ? line.offset : -line.offset;
}

static bool is_from_line(const struct value *value)
{
    return value->shape == UNIFORM || value->has_bits_of_line || (value->line.first && is_word(value->line.stride, 1));
}

/* Butterflies and sorting networks move the high bits of an index, which mostly leaves neighbours together. */
static void follow_bits(struct strip *s, struct value *result, enum operator op, const struct value *left,
                        const struct value *right)
{
    bool joins = op == OP_BIT_OR || op == OP_BIT_XOR || op == OP_ADD;
    bool keeps_low_bits = op == OP_BIT_AND && right->shape == UNIFORM && right->scalar->kind != EXPR_INTEGER;
    result->has_bits_of_line =
        joins || op == OP_BIT_AND || op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT || op == OP_SUBTRACT;
    if (!result->line.first &&
        (keeps_low_bits || (joins && (left->line.first || right->line.first) &&
                            (op != OP_ADD || (left->shape != UNIFORM && right->shape != UNIFORM)))))
        result->line = guessed_line(s, result);
}

const struct value *binary_value(struct strip *s, enum operator op, const struct type *type, const struct value *left,
                                 const struct value *right)
{
    if (left->type->kind == TYPE_POINTER)
        return operate_on_pointers(s, op, type, left, right);
    if (op == OP_MIN || op == OP_MAX)
        return extreme_value(s, op, left, right);
    bool is_constant = right->shape == UNIFORM && right->scalar->kind == EXPR_INTEGER;
    bool may_trap = (op == OP_DIVIDE || op == OP_REMAINDER) && type_is_integer(type) &&
                    !(is_constant && right->scalar->integer > 0);
    struct line line = line_of_operation(s, op, left, right);
    if (left->shape == UNIFORM && right->shape == UNIFORM) {
        struct expr *second = may_trap ? unless_idle(s, right->scalar, word(s->b, 1)) : right->scalar;
        return NEW(struct value, type, UNIFORM, define(s->b, build_binary(op, left->scalar, second)), .line = line);
    }
    if (op >= OP_LESS && op <= OP_NOT_EQUAL)
        return compare_values(s, op, left, right);
    if (line.first && !line.condition && is_word(line.stride, 0))
        return uniform_value(s, cast_to(type, line_at(s, line, 0)));
    if (line.first && !line.condition)
        return linear_value(type, line);
    if ((op == OP_BIT_AND || op == OP_BIT_OR) && left->is_mask && right->is_mask)
        return convert_value(s, mask_binary(s, op == OP_BIT_AND ? OP_AND : OP_OR, left, right), type);
    const struct value *reciprocal = op == OP_DIVIDE ? exact_reciprocal(s, right) : NULL;
    if (reciprocal)
        return binary_value(s, OP_MULTIPLY, type, left, reciprocal);
    bool is_periodic =
        may_trap && op == OP_REMAINDER && type->kind == TYPE_INT && right->shape == UNIFORM && left->core;
    expr_list registers = is_periodic ? wrapped_sum(s, left, right)
                          : may_trap  ? registers_of(s, divide_integers(s, op, left, right))
                                      : in_each_register(s, op, left, right);
    struct value *result = NEW(struct value, type, VARYING, .line = line, .registers = registers);
    if (type_is_integer(type) && type->kind != TYPE_UINT)
        keep_uniform_apart(s, result, op, left, right);
    if (type_is_integer(type) && is_from_line(left) && is_from_line(right))
        follow_bits(s, result, op, left, right);
    return result;
}

const struct value *unary_value(struct strip *s, enum operator op, const struct type *type, const struct value *value)
{
    if (op == OP_NOT)
        return mask_not(s, value);
    if (value->shape == UNIFORM)
        return uniform_value(s, build_unary(op, value->scalar));
    if (op == OP_NEGATE && type_is_integer(type))
        return binary_value(s, OP_SUBTRACT, type, uniform_value(s, build_integer(0, type, s->b->at)), value);
    expr_list registers = {0};
    LIST_EACH(part, registers_of(s, value))
        LIST_PUSH(registers, register_unary(s->b, op, *part));
    return varying_value(s, type, registers);
}
