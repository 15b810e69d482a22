/* values.c: the shapes of values, masks, and conversions between them. A varying value has as many registers as the
 * strip's width needs, so a float and a double each fill theirs. */
#include "vectorise/strip.h"

long lanes_in(const struct strip *s, long bytes)
{
    long lanes = s->b->target.vector_bytes / (bytes < 4 ? 4 : bytes);
    return s->width % lanes ? lanes / 2 : lanes;
}

static const struct type *registers_for(const struct strip *s, const struct type *type)
{
    return register_type(lane_type(type), lanes_in(s, type_size(type)));
}

const struct value *pointer_value(const struct type *type, struct lane_address address)
{
    bool is_uniform = is_word(address.stride, 0) && !address.interleaved;
    return NEW(struct value, type, address.index ? VARYING : is_uniform ? UNIFORM : LINEAR, .address = address);
}

const struct value *uniform_value(struct strip *s, struct expr *scalar)
{
    if (scalar->type->kind == TYPE_POINTER)
        return pointer_value(scalar->type, address_of_scalar(s, scalar));
    return NEW(struct value, scalar->type, UNIFORM, .scalar = define(s->b, scalar));
}

const struct value *linear_value(const struct type *type, struct line line)
{
    return NEW(struct value, type, LINEAR, .line = line);
}

const struct value *varying_value(struct strip *s, const struct type *type, expr_list registers)
{
    if (type->kind != TYPE_POINTER)
        return NEW(struct value, type, VARYING, .registers = registers);
    struct lane_address address = address_of_scalar(s, word(s->b, 0));
    address.index = varying_value(s, type_basic(TYPE_ULONG), registers);
    address.scale = 1;
    return pointer_value(type, address);
}

struct expr *scalar_of(struct strip *s, const struct value *value)
{
    return value->scalar ? value->scalar : cast_to(value->type, address_start(s, value->address, 0));
}

static expr_list registers_of_line(struct strip *s, const struct value *value)
{
    const struct type *type = registers_for(s, value->type);
    struct expr *first = register_splat(s->b, type, line_at(s, value->line, 0));
    expr_list registers = {0};
    for (long start = 0; start < s->width; start += type->length) {
        expr_list steps = {0};
        while (steps.count < type->length)
            LIST_PUSH(steps, word_binary(s->b, OP_MULTIPLY, value->line.stride, word(s->b, start + steps.count)));
        LIST_PUSH(registers, register_binary(s->b, OP_ADD, first, register_of(s->b, type, steps)));
    }
    return registers;
}

expr_list registers_of(struct strip *s, const struct value *value)
{
    const struct type *type = registers_for(s, value->type);
    expr_list registers = {0};
    if (value->shape == UNIFORM) {
        while (registers.count * type->length < s->width)
            LIST_PUSH(registers, register_splat(s->b, type, scalar_of(s, value)));
        return registers;
    }
    if (value->type->kind == TYPE_POINTER)
        return address_registers(s, value->address);
    if (!value->is_mask)
        return value->shape == LINEAR ? registers_of_line(s, value) : value->registers;
    LIST_EACH(mask, mask_registers(s, value, type_size(type->base)))
        LIST_PUSH(registers, register_as(s->b, type, register_unary(s->b, OP_NEGATE, *mask)));
    return registers;
}

expr_list declare_registers(struct strip *s, const char *name, const struct type *type)
{
    expr_list zeros = {0};
    while (zeros.count * lanes_in(s, type_size(type)) < s->width)
        LIST_PUSH(zeros, register_constant(s->b, registers_for(s, type), 0));
    return registers_declared(s->b, name, zeros);
}

void assign_registers(struct strip *s, expr_list variables, const struct value *value)
{
    registers_assigned(s->b, variables, registers_of(s, value));
}

/* ---- Conversions ---- */

static expr_list converted_registers(struct strip *s, expr_list registers, const struct type *lane)
{
    const struct type *from = first_of(registers)->type->base;
    long lanes = lanes_in(s, type_size(lane)), old_lanes = first_of(registers)->type->length;
    expr_list converted = {0};
    if (lanes > old_lanes && type_is_integer(from) && type_is_integer(lane)) {
        for (int i = 0; i < registers.count; i += 2)
            LIST_PUSH(converted, register_as(s->b, register_type(lane, lanes),
                                             register_pack(s->b, registers.items[i], registers.items[i + 1])));
        return converted;
    }
    LIST_EACH(part, registers_regrouped(s->b, registers, lanes < old_lanes ? lanes : old_lanes))
        LIST_PUSH(converted, register_convert(s->b, *part, lane));
    return registers_regrouped(s->b, converted, lanes);
}

/* A char or a short is kept in an int, extended as its type says. */
static struct expr *narrowed(struct builder *b, struct expr *ints, const struct type *type)
{
    long spare_bits = 32 - 8 * type_size(type);
    if (!type_is_signed(type))
        return register_binary(b, OP_BIT_AND, ints, word(b, 0xffffffffL >> spare_bits));
    ints = register_binary(b, OP_SHIFT_LEFT, ints, word(b, spare_bits));
    return register_binary(b, OP_SHIFT_RIGHT, ints, word(b, spare_bits));
}

static struct line converted_line(struct strip *s, const struct value *value, const struct type *type)
{
    if (!value->line.first || !type_is_integer(type) || type_size(type) < 4)
        return (struct line){0};
    if (type_size(type) > type_size(value->type))
        return exact_line(s, value);
    struct line line = value->line;
    line.wraps = type_size(type) == 4 && (line.wraps || type->kind != value->type->kind);
    return line;
}

static const struct value *retyped(const struct value *value, const struct type *type)
{
    struct value *copy = arena_copy(value, sizeof *value);
    copy->type = type;
    return copy;
}

const struct value *convert_value(struct strip *s, const struct value *value, const struct type *type)
{
    const struct type *from = value->type;
    if (type->kind == from->kind || (value->is_mask && type_is_integer(type)))
        return retyped(value, type);
    if (value->shape == UNIFORM) {
        struct value *result = arena_copy(uniform_value(s, cast_to(type, scalar_of(s, value))), sizeof *result);
        if (type_is_integer(type) && type_is_integer(from) && type_size(type) >= 4 && !value->line.wraps) {
            result->line = value->line;
            result->line.wraps = type_size(type) == 4;
        }
        return result;
    }
    if (type->kind == TYPE_BOOL)
        return retyped(mask_value(mask_registers(s, value, type_size(lane_type(from)))), type);
    struct line line = converted_line(s, value, type);
    if (value->shape == LINEAR && line.first && !line.condition)
        return linear_value(type, line);
    expr_list registers = {0};
    bool fits =
        type_is_integer(from) && type_size(from) < type_size(type) && (type_is_signed(type) || !type_is_signed(from));
    LIST_EACH(part, converted_registers(s, registers_of(s, value), lane_type(type)))
        LIST_PUSH(registers, type_size(type) < 4 && !fits ? narrowed(s->b, *part, type) : *part);
    struct value *result = arena_copy(varying_value(s, type, registers), sizeof *result);
    result->line = line;
    /* An int that only grows is the better index. */
    if (type_is_integer(type) && type_size(type) == 8 && type_is_integer(from) && lane_type(from)->kind == TYPE_INT)
        result->core = value;
    return result;
}

static bool have_same_registers(struct strip *s, const struct value *a, const struct value *b)
{
    expr_list first = registers_of(s, a), second = registers_of(s, b);
    for (int i = 0; i < first.count; i++)
        if (!expr_equal(first.items[i], second.items[i]))
            return false;
    return true;
}

static bool is_same_number(struct strip *s, const struct value *a, const struct value *b)
{
    return a && a->type->kind == b->type->kind && !a->is_mask && !b->is_mask && a->type->kind != TYPE_POINTER &&
           have_same_registers(s, a, b);
}

const struct value *select_value(struct strip *s, const struct value *mask, const struct value *then,
                                 const struct value *otherwise)
{
    const struct type *type = then->type;
    if (then->is_mask && otherwise->is_mask)
        return retyped(mask_binary(s, OP_OR, mask_binary(s, OP_AND, mask, then),
                                   mask_binary(s, OP_AND, mask_not(s, mask), otherwise)),
                       type);
    if (is_same_number(s, mask->lesser, then) && is_same_number(s, mask->greater, otherwise))
        return extreme_value(s, OP_MIN, then, otherwise);
    if (is_same_number(s, mask->greater, then) && is_same_number(s, mask->lesser, otherwise))
        return extreme_value(s, OP_MAX, then, otherwise);
    expr_list masks = mask_registers(s, mask, type_size(lane_type(type))), first = registers_of(s, then);
    expr_list registers = registers_selected(s->b, masks, first, registers_of(s, otherwise));
    struct value *result = arena_copy(varying_value(s, type, registers), sizeof *result);
    result->line = line_of_choice(s, mask, then, otherwise);
    return result;
}

/* ---- Masks ---- */

const struct value *mask_value(expr_list registers)
{
    return NEW(struct value, INT_TYPE, VARYING, .registers = registers, .is_mask = true);
}

expr_list mask_registers(struct strip *s, const struct value *value, long bytes)
{
    const struct type *lane = integer_type(bytes, true);
    if (value && value->is_mask)
        return converted_registers(s, value->registers, lane);
    if (!value || value->shape == UNIFORM) {
        struct expr *truth = value ? cast_to(type_basic(TYPE_BOOL), scalar_of(s, value)) : word(s->b, 1);
        return registers_of(s, uniform_value(s, build_unary(OP_NEGATE, cast_to(lane, truth))));
    }
    expr_list masks = {0};
    LIST_EACH(part, registers_of(s, value))
        LIST_PUSH(masks, register_binary(s->b, OP_NOT_EQUAL, *part, register_constant(s->b, (*part)->type, 0)));
    return converted_registers(s, masks, lane);
}

/* The size at which it needs no conversion, if there is one. */
static long own_bytes(const struct strip *s, const struct value *mask)
{
    return mask && mask->is_mask ? type_size(mask->registers.items[0]->type->base) : s->mask_bytes;
}

/* A uniform test that implies that `mask` is `outcome` in all lanes, or null. */
static struct expr *implying(struct strip *s, const struct value *mask, bool outcome)
{
    if (mask->shape != UNIFORM)
        return outcome ? mask->all : mask->none;
    struct expr *is_false = build_unary(OP_NOT, scalar_of(s, mask));
    return define(s->b, outcome ? build_unary(OP_NOT, is_false) : is_false);
}

const struct value *mask_not(struct strip *s, const struct value *mask)
{
    if (mask->shape == UNIFORM)
        return uniform_value(s, implying(s, mask, false));
    struct value *result = NEW(struct value, INT_TYPE, VARYING, .is_mask = true, .all = mask->none, .none = mask->all);
    LIST_EACH(part, mask_registers(s, mask, own_bytes(s, mask)))
        LIST_PUSH(result->registers, register_unary(s->b, OP_COMPLEMENT, *part));
    return result;
}

const struct value *mask_binary(struct strip *s, enum operator op, const struct value *left, const struct value *right)
{
    if (!left)
        return right->is_mask ? right : mask_value(mask_registers(s, right, s->mask_bytes));
    if (left->shape == UNIFORM && right->shape == UNIFORM)
        return uniform_value(s, build_binary(op, scalar_of(s, left), scalar_of(s, right)));
    long bytes = own_bytes(s, left) == own_bytes(s, right) ? own_bytes(s, left) : s->mask_bytes;
    expr_list first = mask_registers(s, left, bytes), second = mask_registers(s, right, bytes);
    struct value *result = NEW(struct value, INT_TYPE, VARYING, .is_mask = true);
    for (int i = 0; i < first.count; i++)
        LIST_PUSH(result->registers,
                  register_binary(s->b, op == OP_AND ? OP_BIT_AND : OP_BIT_OR, first.items[i], second.items[i]));
    for (int outcome = 0; outcome < 2; outcome++) {
        struct expr *one = implying(s, left, outcome), *other = implying(s, right, outcome), *test = NULL;
        if (one && other)
            test = define(s->b, build_binary(outcome == (op == OP_AND) ? OP_BIT_AND : OP_BIT_OR, one, other));
        else if (outcome != (op == OP_AND))
            test = one ? one : other;
        *(outcome ? &result->all : &result->none) = test;
    }
    return result;
}

struct expr *mask_bits(struct strip *s, const struct value *mask)
{
    expr_list registers = mask_registers(s, mask, own_bytes(s, mask));
    struct expr *bits = word(s->b, 0);
    for (int i = 0; i < registers.count; i++) {
        struct expr *shift = word(s->b, i * registers.items[i]->type->length);
        bits = word_binary(s->b, OP_BIT_OR, bits,
                           word_binary(s->b, OP_SHIFT_LEFT, register_bits(s->b, registers.items[i]), shift));
    }
    return bits;
}

struct expr *mask_any(struct strip *s, const struct value *mask)
{
    return registers_bits(s->b, mask_registers(s, mask, own_bytes(s, mask)), OP_BIT_OR);
}

struct expr *mask_all(struct strip *s, const struct value *mask)
{
    return mask->all ? mask->all : registers_are_full(s->b, mask_registers(s, mask, own_bytes(s, mask)));
}
