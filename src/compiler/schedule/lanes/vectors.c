#include "schedule/lanes/vectors.h"

#include "ir/tree.h"

static const struct type *integer_of_size(long bytes, bool is_signed)
{
    return type_basic(bytes == 8 ? (is_signed ? TYPE_LLONG : TYPE_ULLONG) : is_signed ? TYPE_INT : TYPE_UINT);
}

static const struct type *vector_with(const struct type *element, long lanes)
{
    return NEW(struct type, .kind = TYPE_VECTOR, .base = element, .length = lanes);
}

static const struct type *bits_of(const struct type *vector)
{
    return vector_with(integer_of_size(type_size(vector->base), true), vector->length);
}

static const struct type *reals_of(const struct type *vector)
{
    return vector_with(type_basic(type_size(vector->base) == 8 ? TYPE_DOUBLE : TYPE_FLOAT), vector->length);
}

const struct type *lane_type(const struct vector_code *code, const struct type *scalar)
{
    long size = type_size(scalar);
    if (scalar->kind == TYPE_BOOL)
        return integer_of_size(code->register_bytes / code->lanes, true);
    if (type_is_integer(scalar) && size <= 8)
        return integer_of_size(size, size < 4 || type_is_signed(scalar));
    return scalar->kind == TYPE_FLOAT || scalar->kind == TYPE_DOUBLE ? type_basic(scalar->kind) : NULL;
}

const struct type *vector_type(const struct vector_code *code, const struct type *scalar)
{
    return vector_with(lane_type(code, scalar), code->lanes);
}

const struct type *mask_type(const struct vector_code *code)
{
    return vector_type(code, type_basic(TYPE_BOOL));
}

static struct expr *new_node(enum expr_kind kind, enum operator op, const struct type *type, expr_list operands)
{
    const struct token *at = operands.items[0]->first;
    return NEW(struct expr, .kind = kind, .op = op, .type = type, .first = at, .last = at, .operands = operands);
}

struct expr *reinterpreted(struct expr *value, const struct type *vector)
{
    return new_node(EXPR_CAST, OP_ADD, vector, EXPRS(value));
}

struct expr *vector_named(struct vector_code *code, struct expr *value)
{
    return use(append_variable(code->block, "vector", value));
}

struct expr *vector_of(const struct type *vector, expr_list lanes)
{
    const struct token *at = lanes.items[0]->first;
    struct initializer *all = NEW(struct initializer, 0);
    LIST_EACH(lane, lanes)
        LIST_PUSH(all->parts, NEW(struct initializer, .value = *lane, .index = lane - lanes.items));
    return NEW(struct expr, .kind = EXPR_COMPOUND, .type = vector, .first = at, .last = at, .initializer = all);
}

struct expr *as_lane(const struct vector_code *code, struct expr *scalar)
{
    const struct type *type = lane_type(code, scalar->type);
    return build_conversion(scalar->type->kind == TYPE_BOOL ? build_unary(OP_NEGATE, scalar) : scalar, type);
}

struct expr *vector_splat(struct vector_code *code, struct expr *scalar)
{
    struct expr *value = append_value(code->block, "scalar", as_lane(code, scalar));
    expr_list lanes = {0};
    for (int lane = 0; lane < code->lanes; lane++)
        LIST_PUSH(lanes, clone_expr(value));
    return vector_of(vector_type(code, scalar->type), lanes);
}

struct expr *vector_lane(struct expr *vector, int lane, const struct type *scalar)
{
    return build_conversion(build_index(clone_expr(vector), build_integer(lane, INT_TYPE, vector->first)), scalar);
}

bool is_wide_vector(const struct type *vector)
{
    return type_size(vector) == WIDE_BYTES;
}

struct expr *vector_zeros(const struct type *vector, const struct token *at)
{
    return vector_of(vector, EXPRS(build_long(0, at)));
}

struct expr *wide_builtin(const char *stem, const struct type *result, expr_list arguments, bool rounds)
{
    enum { CURRENT_ROUNDING = 4 };
    const struct token *at = arguments.items[0]->first;
    LIST_PUSH(arguments, vector_zeros(result, at));
    LIST_PUSH(arguments, build_integer(-1, INT_TYPE, at));
    if (rounds)
        LIST_PUSH(arguments, build_integer(CURRENT_ROUNDING, INT_TYPE, at));
    return build_intrinsic_call(arena_format("__builtin_ia32_%s_mask", stem), result, arguments);
}

/* An instruction that widens or narrows lanes, of which the larger kind fills `bytes`. */
static struct expr *resizing_builtin(const char *stem, int bytes, const struct type *result, struct expr *value,
                                     bool rounds)
{
    stem = arena_format("%s%d", stem, 8 * bytes);
    return bytes == WIDE_BYTES ? wide_builtin(stem, result, EXPRS(value), rounds)
                               : build_intrinsic_call(arena_format("__builtin_ia32_%s", stem), result, EXPRS(value));
}

/* gcc changes the width of a register's lanes by halves, unless it is told the instruction. Null if there is none. */
static struct expr *converted_by_instruction(const struct vector_code *code, struct expr *value,
                                             const struct type *type)
{
    static const struct {
        enum type_kind from, to;
        const char *builtin;
        bool rounds;
    } instructions[] = {{TYPE_FLOAT, TYPE_DOUBLE, "cvtps2pd", true}, {TYPE_DOUBLE, TYPE_FLOAT, "cvtpd2ps", true},
                        {TYPE_INT, TYPE_DOUBLE, "cvtdq2pd", false},  {TYPE_DOUBLE, TYPE_INT, "cvttpd2dq", true},
                        {TYPE_INT, TYPE_LLONG, "pmovsxdq", false},   {TYPE_INT, TYPE_ULLONG, "pmovsxdq", false},
                        {TYPE_UINT, TYPE_LLONG, "pmovzxdq", false},  {TYPE_UINT, TYPE_ULLONG, "pmovzxdq", false}};
    for (int i = 0; i < COUNT_OF(instructions) && 8 * type->length == code->register_bytes; i++)
        if (instructions[i].from == value->type->base->kind && instructions[i].to == type->base->kind) {
            value =
                instructions[i].from == TYPE_UINT ? reinterpreted(value, vector_with(INT_TYPE, type->length)) : value;
            const struct type *result = type->base->kind == TYPE_ULLONG ? bits_of(type) : type;
            return reinterpreted(
                resizing_builtin(instructions[i].builtin, code->register_bytes, result, value, instructions[i].rounds),
                type);
        }
    return NULL;
}

/* Each lane's value in another type; a mask stays a mask. */
static struct expr *converted(const struct vector_code *code, struct expr *value, const struct type *element)
{
    if (value->type->base->kind == element->kind)
        return value;
    const struct type *type = vector_with(element, value->type->length);
    struct expr *direct =
        HAS_AVX2 && !code->options->host_is_clang ? converted_by_instruction(code, value, type) : NULL;
    if (direct)
        return direct;
    const char *spelling =
        arena_format("%s __attribute__((vector_size(%ld)))", type_basic_spelling(element->kind), type_size(type));
    return build_intrinsic_call(
        "__builtin_convertvector", type,
        EXPRS(value, build_intrinsic(arena_format("__typeof__(%s)", spelling), type, value->first)));
}

struct expr *vector_binary(struct vector_code *code, enum operator op, struct expr *left, struct expr *right)
{
    struct expr *result = new_node(EXPR_BINARY, op, left->type, EXPRS(left, converted(code, right, left->type->base)));
    return op >= OP_LESS ? converted(code, reinterpreted(result, bits_of(left->type)), mask_type(code)->base) : result;
}

struct expr *vector_unary(enum operator op, struct expr *operand)
{
    return new_node(EXPR_UNARY, op, operand->type, EXPRS(operand));
}

static struct expr *int_splat(struct vector_code *code, long value, const struct token *at)
{
    return vector_splat(code, build_integer(value, INT_TYPE, at));
}

struct expr *vector_convert(struct vector_code *code, struct expr *value, const struct type *from,
                            const struct type *to)
{
    const struct token *at = value->first;
    if (from->kind == to->kind)
        return value;
    if (to->kind == TYPE_BOOL)
        return vector_binary(code, OP_NOT_EQUAL, value, int_splat(code, 0, at));
    value = converted(code, from->kind == TYPE_BOOL ? vector_unary(OP_NEGATE, value) : value, lane_type(code, to));
    long spare_bits = 32 - 8 * type_size(to);
    if (spare_bits <= 0)
        return value;
    if (!type_is_signed(to))
        return vector_binary(code, OP_BIT_AND, value, int_splat(code, 0xffffffffL >> spare_bits, at));
    value = vector_binary(code, OP_SHIFT_LEFT, converted(code, value, type_basic(TYPE_UINT)),
                          int_splat(code, spare_bits, at));
    return vector_binary(code, OP_SHIFT_RIGHT, converted(code, value, INT_TYPE), int_splat(code, spare_bits, at));
}

const char *x86_name(const char *stem, const struct type *real_vector)
{
    return arena_format("%sp%c", stem, real_vector->base->kind == TYPE_FLOAT ? 's' : 'd');
}

struct expr *x86_builtin(const char *stem, const struct type *real_vector, const struct type *result,
                         expr_list arguments)
{
    const char *name = x86_name(stem, real_vector);
    if (is_wide_vector(real_vector))
        return wide_builtin(arena_format("%s512", name), result, arguments, true);
    return build_intrinsic_call(arena_format("__builtin_ia32_%s%s", name, type_size(real_vector) == 32 ? "256" : ""),
                                result, arguments);
}

/* A wide mask as AVX-512 takes it, with a bit for each lane. */
static struct expr *lane_bits(struct expr *mask)
{
    const char *name = arena_format("__builtin_ia32_cvt%c2mask512", type_size(mask->type->base) == 8 ? 'q' : 'd');
    return build_intrinsic_call(name, INT_TYPE, EXPRS(mask));
}

struct expr *vector_select(struct vector_code *code, struct expr *mask, struct expr *then, struct expr *otherwise)
{
    const struct type *type = then->type, *bits = bits_of(type), *reals = reals_of(type);
    mask = converted(code, mask, bits->base);
    if (HAS_AVX2 && !is_wide_vector(type))
        return reinterpreted(
            x86_builtin("blendv", reals, reals,
                        EXPRS(reinterpreted(otherwise, reals), reinterpreted(then, reals), reinterpreted(mask, reals))),
            type);
    mask = vector_named(code, mask);
    struct expr *kept =
        vector_binary(code, OP_BIT_AND, vector_unary(OP_COMPLEMENT, clone_expr(mask)), reinterpreted(otherwise, bits));
    return reinterpreted(
        vector_binary(code, OP_BIT_OR, vector_binary(code, OP_BIT_AND, mask, reinterpreted(then, bits)), kept), type);
}

struct expr *vector_extreme(struct vector_code *code, enum operator op, struct expr *a, struct expr *b)
{
    if (HAS_AVX2 && type_is_floating(a->type->base))
        return x86_builtin(op == OP_GREATER ? "max" : "min", a->type, a->type, EXPRS(a, b));
    a = vector_named(code, a);
    b = vector_named(code, b);
    return vector_select(code, vector_binary(code, op, clone_expr(a), clone_expr(b)), a, b);
}

struct expr *vector_any(struct vector_code *code, struct expr *mask)
{
    const struct type *reals = reals_of(mask->type);
    if (is_wide_vector(mask->type))
        return lane_bits(mask);
    if (HAS_AVX2)
        return x86_builtin("movmsk", reals, INT_TYPE, EXPRS(reinterpreted(mask, reals)));
    struct expr *any = vector_lane(mask, 0, LONG_TYPE);
    for (int lane = 1; lane < code->lanes; lane++)
        any = build_binary(OP_BIT_OR, any, vector_lane(mask, lane, LONG_TYPE));
    return any;
}

bool can_mask_memory(const struct type *element)
{
    return HAS_AVX2 && type_size(element) >= 4;
}

static void copy_bytes(struct vector_code *code, struct expr *to, struct expr *from, long bytes)
{
    expr_list arguments = EXPRS(to, from, build_long(bytes, to->first));
    append(code->block, new_expression(build_intrinsic_call("__builtin_memcpy", type_basic(TYPE_VOID), arguments)));
}

static struct expr *load_bytes(struct vector_code *code, struct expr *address, const struct type *type)
{
    struct symbol *loaded = new_variable("loaded", type, address->first);
    append(code->block, new_declaration(loaded, NULL));
    copy_bytes(code, build_address(use(loaded)), address, type_size(type));
    return use(loaded);
}

/* gcc widens bytes one at a time unless it is told the instruction. */
static struct expr *load_narrow(struct vector_code *code, struct expr *address)
{
    const struct type *element = address->type->base, *ints = vector_with(INT_TYPE, code->lanes);
    bool is_byte = type_size(element) == 1, is_signed = type_is_signed(element);
    long bytes = type_size(element) * code->lanes;
    if (!HAS_AVX2 || code->options->host_is_clang)
        return converted(code, load_bytes(code, address, vector_with(type_basic(element->kind), code->lanes)),
                         INT_TYPE);
    const struct type *whole =
        vector_with(type_basic(is_byte ? TYPE_CHAR : TYPE_SHORT), (bytes > 16 ? bytes : 16) / type_size(element));
    struct expr *raw = load_bytes(code, address, bytes >= 16 ? whole : integer_of_size(bytes, false));
    if (bytes < 16)
        raw = reinterpreted(vector_of(vector_with(type_basic(TYPE_ULLONG), 2), EXPRS(raw)), whole);
    const char *stem = arena_format("pmov%cx%cd", is_signed ? 's' : 'z', is_byte ? 'b' : 'w');
    return resizing_builtin(stem, (int)type_size(ints), ints, raw, false);
}

/* Loads, or stores `value`, in the lanes of `mask`. */
static struct expr *masked_access(struct vector_code *code, const struct type *type, struct expr *address,
                                  struct expr *value, struct expr *mask)
{
    const struct type *reals = reals_of(type), *result = value ? type_basic(TYPE_VOID) : reals;
    mask = converted(code, mask, bits_of(type)->base);
    if (is_wide_vector(type)) {
        const char *name = arena_format("__builtin_ia32_%s512_mask", x86_name(value ? "storeu" : "loadu", reals));
        return build_intrinsic_call(name, result,
                                    EXPRS(reinterpreted(address, type_pointer(reals->base)),
                                          value ? reinterpreted(value, reals) : vector_zeros(reals, mask->first),
                                          lane_bits(mask)));
    }
    expr_list arguments = EXPRS(reinterpreted(address, type_pointer(reals)), mask);
    if (value)
        LIST_PUSH(arguments, reinterpreted(value, reals));
    return x86_builtin(value ? "maskstore" : "maskload", reals, result, arguments);
}

struct expr *vector_load(struct vector_code *code, struct expr *address, struct expr *mask)
{
    const struct type *element = address->type->base, *type = vector_type(code, element);
    if (type_size(element) < 4)
        return load_narrow(code, address);
    if (!mask)
        return load_bytes(code, address, type);
    return vector_named(code, reinterpreted(masked_access(code, type, address, NULL, mask), type));
}

void vector_store(struct vector_code *code, struct expr *address, struct expr *value, struct expr *mask)
{
    const struct type *element = address->type->base;
    if (mask) {
        append(code->block, new_expression(masked_access(code, value->type, address, value, mask)));
        return;
    }
    value = vector_named(code, type_size(element) < 4 ? converted(code, value, type_basic(element->kind)) : value);
    copy_bytes(code, address, build_address(value), type_size(value->type));
}
