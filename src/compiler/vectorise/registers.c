/* registers.c: GNU C's operators serve wherever gcc and clang turn them into the right instruction. Elsewhere the
 * instruction is named, by the builtin that the compilers' own <immintrin.h> uses for it. */
#include "vectorise/registers.h"

#include <limits.h>

enum { HALF = 16, FULL = 32, WIDE = 64 }; /* bytes */
enum { CURRENT_ROUNDING = 4 };

const struct type *integer_type(long bytes, bool is_signed)
{
    return type_basic(bytes == 8 ? (is_signed ? TYPE_LLONG : TYPE_ULLONG) : is_signed ? TYPE_INT : TYPE_UINT);
}

const struct type *lane_type(const struct type *scalar)
{
    long size = type_size(scalar);
    if (scalar->kind == TYPE_POINTER)
        return integer_type(size, false);
    if (type_is_integer(scalar) && size <= 8)
        return integer_type(size, size < 4 || type_is_signed(scalar));
    return scalar->kind == TYPE_FLOAT || scalar->kind == TYPE_DOUBLE ? type_basic(scalar->kind) : NULL;
}

const struct type *register_type(const struct type *lane, long lanes)
{
    return NEW(struct type, .kind = TYPE_VECTOR, .base = lane, .length = lanes);
}

const struct type *register_like(const struct expr *model, const struct type *lane)
{
    return register_type(lane, model->type->length);
}

static long lane_bytes(const struct expr *value)
{
    return type_size(value->type->base);
}

static const struct type *integers_like(const struct type *type, bool is_signed)
{
    return register_type(integer_type(type_size(type->base), is_signed), type->length);
}

static const struct type *reals_like(const struct type *type)
{
    return register_type(type_basic(type_size(type->base) == 8 ? TYPE_DOUBLE : TYPE_FLOAT), type->length);
}

static const struct type *filling(long bytes, enum type_kind lane)
{
    return register_type(type_basic(lane), bytes / type_size(type_basic(lane)));
}

static bool is_gcc_on_x86(const struct builder *b)
{
    return b->target.is_x86 && !b->options->host_is_clang;
}

static struct expr *int_constant(const struct builder *b, long value)
{
    return build_integer(value, INT_TYPE, b->at);
}

static struct expr *x86_call(const char *name, const struct type *result, expr_list arguments)
{
    return build_external_call(arena_format("__builtin_ia32_%s", name), result, arguments);
}

static char real_letter(const struct type *type)
{
    return type_size(type->base) == 8 ? 'd' : 's';
}

/* One of gcc's builtins for 64 bytes, in all lanes. After `arguments` it takes values for idle lanes, a bit for each
 * lane, and a rounding mode if it `rounds`. */
static struct expr *x86_wide_builtin(struct builder *b, const char *stem, const struct type *result,
                                     expr_list arguments, bool rounds)
{
    LIST_PUSH(arguments, register_constant(b, result, 0));
    LIST_PUSH(arguments, int_constant(b, -1));
    if (rounds)
        LIST_PUSH(arguments, int_constant(b, CURRENT_ROUNDING));
    return define(b, x86_call(arena_format("%s_mask", stem), result, arguments));
}

/* The x86 builtin `stem` + "ps" or "pd" for registers like the first argument. */
static struct expr *x86_builtin(struct builder *b, const char *stem, expr_list arguments)
{
    const struct type *type = arguments.items[0]->type;
    const char *name = arena_format("%sp%c", stem, real_letter(type));
    if (type_size(type) == WIDE)
        return x86_wide_builtin(b, arena_format("%s512", name), type, arguments, true);
    return define(b, x86_call(arena_format("%s%s", name, type_size(type) == FULL ? "256" : ""), type, arguments));
}

/* ---- Making and reading ---- */

struct expr *register_of(struct builder *b, const struct type *type, expr_list lanes)
{
    struct initializer *all = NEW(struct initializer, 0);
    LIST_EACH(lane, lanes)
        LIST_PUSH(all->parts,
                  NEW(struct initializer, .value = cast_to(type->base, *lane), .index = lane - lanes.items));
    return define(
        b, NEW(struct expr, .kind = EXPR_COMPOUND, .type = type, .first = b->at, .last = b->at, .initializer = all));
}

struct expr *register_splat(struct builder *b, const struct type *type, struct expr *scalar)
{
    scalar = define(b, cast_to(type->base, scalar));
    expr_list lanes = {0};
    while (lanes.count < type->length)
        LIST_PUSH(lanes, scalar);
    return register_of(b, type, lanes);
}

struct expr *register_constant(struct builder *b, const struct type *type, long value)
{
    return register_splat(b, type, build_long(value, b->at));
}

struct expr *register_lane(struct builder *b, struct expr *value, int lane)
{
    struct expr **scalars = value->kind == EXPR_NAME ? symbol_map_find(&b->lanes, value->symbol) : NULL;
    if (scalars)
        return define(b, cast_to(value->type->base, scalars[lane]));
    return define(b, new_node(EXPR_INDEX, OP_ADD, value->type->base, EXPRS(value, int_constant(b, lane))));
}

struct expr *register_as(struct builder *b, const struct type *type, struct expr *value)
{
    return define(b, cast_to(type, value));
}

/* ---- Arithmetic ---- */

struct expr *register_binary(struct builder *b, enum operator op, struct expr *left, struct expr *right)
{
    if (op == OP_MIN || op == OP_MAX)
        return register_extreme(b, op, left, right);
    bool compares = op >= OP_LESS && op <= OP_NOT_EQUAL;
    /* An idle lane may overflow. */
    bool wraps = type_is_integer(left->type->base) && (op <= OP_MULTIPLY || op == OP_SHIFT_LEFT);
    const struct type *type = wraps ? integers_like(left->type, false) : left->type;
    right = right->type->kind == TYPE_VECTOR ? cast_to(type, right) : cast_to(type->base, right);
    struct expr *result = new_node(EXPR_BINARY, op, type, EXPRS(cast_to(type, left), right));
    return define(b, compares ? new_node(EXPR_CAST, OP_ADD, integers_like(type, true), EXPRS(result))
                              : cast_to(left->type, result));
}

struct expr *register_unary(struct builder *b, enum operator op, struct expr *operand)
{
    if (op == OP_NEGATE && type_is_integer(operand->type->base))
        return register_binary(b, OP_SUBTRACT, register_constant(b, operand->type, 0), operand);
    return define(b, new_node(EXPR_UNARY, op, operand->type, EXPRS(operand)));
}

struct expr *register_select(struct builder *b, struct expr *mask, struct expr *then, struct expr *otherwise)
{
    const struct type *type = then->type, *reals = reals_like(type);
    if (expr_equal(then, otherwise))
        return then;
    bool keeps_zeros = expr_equal(otherwise, register_constant(b, type, 0));
    if (b->target.is_x86 && type_size(type) < WIDE && !keeps_zeros) {
        expr_list arguments = EXPRS(cast_to(reals, otherwise), cast_to(reals, then), cast_to(reals, mask));
        return register_as(b, type, x86_builtin(b, "blendv", arguments));
    }
    struct expr *result = register_binary(b, OP_BIT_AND, mask, then);
    if (!keeps_zeros)
        result = register_binary(b, OP_BIT_OR, result,
                                 register_binary(b, OP_BIT_AND, register_unary(b, OP_COMPLEMENT, mask), otherwise));
    return register_as(b, type, result);
}

struct expr *register_extreme(struct builder *b, enum operator op, struct expr *left, struct expr *right)
{
    const struct type *type = left->type;
    const char *stem = op == OP_MAX ? "max" : "min";
    if (b->target.is_x86 && type_is_floating(type->base))
        return x86_builtin(b, stem, EXPRS(left, right));
    if (!is_gcc_on_x86(b) || lane_bytes(left) != 4)
        return register_select(b, register_binary(b, op == OP_MAX ? OP_GREATER : OP_LESS, left, right), left, right);
    const struct type *ints = integers_like(type, true);
    const char *name = arena_format("p%s%cd%ld", stem, type_is_signed(type->base) ? 's' : 'u', 8 * type_size(type));
    expr_list arguments = EXPRS(cast_to(ints, left), cast_to(ints, right));
    return register_as(b, type,
                       type_size(type) == WIDE ? x86_wide_builtin(b, name, ints, arguments, false)
                                               : x86_call(name, ints, arguments));
}

static struct expr *sign_bits(struct builder *b, const struct expr *real)
{
    return register_constant(b, integers_like(real->type, true), lane_bytes(real) == 8 ? LONG_MIN : INT_MIN);
}

struct expr *register_magnitude(struct builder *b, struct expr *x)
{
    if (type_is_integer(x->type->base))
        return register_extreme(b, OP_MAX, x, register_unary(b, OP_NEGATE, x));
    return register_as(b, x->type,
                       register_binary(b, OP_BIT_AND, register_unary(b, OP_COMPLEMENT, sign_bits(b, x)), x));
}

struct expr *register_with_sign_of(struct builder *b, struct expr *positive, struct expr *model)
{
    struct expr *sign = register_binary(b, OP_BIT_AND, sign_bits(b, model), model);
    return register_as(b, positive->type, register_binary(b, OP_BIT_OR, sign, positive));
}

struct expr *register_round(struct builder *b, struct expr *x, enum rounding mode)
{
    expr_list arguments = EXPRS(x, int_constant(b, mode));
    if (type_size(x->type) < WIDE)
        return x86_builtin(b, "round", arguments);
    return x86_wide_builtin(b, arena_format("rndscalep%c", real_letter(x->type)), x->type, arguments, true);
}

/* Where clang has no lasting builtin, the prelude has a function for each type. */
static struct expr *x86_operation(struct builder *b, const char *stem, expr_list arguments)
{
    const struct type *type = first_of(arguments)->type;
    if (!b->options->host_is_clang)
        return x86_builtin(b, stem, arguments);
    const char *name = arena_format("ferry_%s_%s%ld", stem, type_basic_spelling(type->base->kind), type->length);
    return define(b, build_external_call(name, type, arguments));
}

struct expr *register_root(struct builder *b, struct expr *x)
{
    return x86_operation(b, "sqrt", EXPRS(x));
}

struct expr *register_fma(struct builder *b, struct expr *x, struct expr *y, struct expr *z)
{
    if (type_size(x->type) < WIDE)
        return x86_operation(b, "vfmadd", EXPRS(x, y, z));
    return define(b, x86_call(arena_format("vfmaddp%c512_mask", real_letter(x->type)), x->type,
                              EXPRS(x, y, z, int_constant(b, -1), int_constant(b, CURRENT_ROUNDING))));
}

/* A table gives the count for each half of a byte, and a sum of differences adds the bytes. */
struct expr *register_bit_count(struct builder *b, struct expr *x)
{
    const struct type *bytes = filling(FULL, TYPE_CHAR);
    expr_list halves = EXPRS(word(b, 0x0302020102010100), word(b, 0x0403030203020201));
    struct expr *table = cast_to(
        bytes, register_of(b, x->type, EXPRS(halves.items[0], halves.items[1], halves.items[0], halves.items[1])));
    struct expr *sum = NULL;
    for (long shift = 0; shift <= 4; shift += 4) {
        struct expr *half =
            register_binary(b, OP_BIT_AND, shift ? register_binary(b, OP_SHIFT_RIGHT, x, word(b, shift)) : x,
                            word(b, 0x0f0f0f0f0f0f0f0f));
        struct expr *counts = register_as(b, x->type, x86_call("pshufb256", bytes, EXPRS(table, cast_to(bytes, half))));
        sum = sum ? register_binary(b, OP_ADD, sum, counts) : counts;
    }
    expr_list arguments = EXPRS(cast_to(bytes, sum), cast_to(bytes, register_constant(b, x->type, 0)));
    return register_as(b, x->type, x86_call("psadbw256", filling(FULL, TYPE_SHORT), arguments));
}

struct expr *register_bits(struct builder *b, struct expr *mask)
{
    const struct type *type = mask->type;
    if (!b->target.is_x86) {
        struct expr *bits = word(b, 0);
        for (int lane = 0; lane < type->length; lane++) {
            struct expr *bit = build_binary(OP_BIT_AND, as_word(b, register_lane(b, mask, lane)), word(b, 1L << lane));
            bits = word_binary(b, OP_BIT_OR, bits, bit);
        }
        return bits;
    }
    if (type_size(type) == WIDE)
        return as_word(b, x86_call(lane_bytes(mask) == 8 ? "cvtq2mask512" : "cvtd2mask512", INT_TYPE, EXPRS(mask)));
    const char *name = arena_format("movmskp%c%s", real_letter(type), type_size(type) == FULL ? "256" : "");
    return as_word(b, cast_to(type_basic(TYPE_UINT), x86_call(name, INT_TYPE, EXPRS(cast_to(reals_like(type), mask)))));
}

/* ---- Conversions ---- */

/* An instruction that widens or narrows lanes, of which the larger kind fills `bytes`. */
static struct expr *resizing_builtin(struct builder *b, const char *stem, long bytes, const struct type *result,
                                     struct expr *value, bool rounds)
{
    stem = arena_format("%s%ld", stem, 8 * bytes);
    return bytes == WIDE ? x86_wide_builtin(b, stem, result, EXPRS(value), rounds)
                         : define(b, x86_call(stem, result, EXPRS(value)));
}

/* gcc changes the size of a register's lanes by halves, unless it is told the instruction. Null if there is none. */
static struct expr *resized_by_instruction(struct builder *b, struct expr *value, const struct type *type)
{
    static const struct {
        enum type_kind from, to;
        const char *builtin;
        bool rounds;
    } instructions[] = {{TYPE_FLOAT, TYPE_DOUBLE, "cvtps2pd", true}, {TYPE_DOUBLE, TYPE_FLOAT, "cvtpd2ps", true},
                        {TYPE_INT, TYPE_DOUBLE, "cvtdq2pd", false},  {TYPE_DOUBLE, TYPE_INT, "cvttpd2dq", true},
                        {TYPE_INT, TYPE_LLONG, "pmovsxdq", false},   {TYPE_INT, TYPE_ULLONG, "pmovsxdq", false},
                        {TYPE_UINT, TYPE_LLONG, "pmovzxdq", false},  {TYPE_UINT, TYPE_ULLONG, "pmovzxdq", false}};
    for (int i = 0; i < COUNT_OF(instructions) && is_gcc_on_x86(b); i++)
        if (instructions[i].from == value->type->base->kind && instructions[i].to == type->base->kind) {
            value = instructions[i].from == TYPE_UINT ? cast_to(register_like(value, INT_TYPE), value) : value;
            const struct type *result = type_is_integer(type->base) ? integers_like(type, true) : type;
            return register_as(
                b, type,
                resizing_builtin(b, instructions[i].builtin, 8 * type->length, result, value, instructions[i].rounds));
        }
    return NULL;
}

/* AVX2 cannot convert 8-byte integers. Each half becomes the low bits of a double that is a large power of two, and
 * adding the two rounds once. */
static struct expr *double_from_halves(struct builder *b, struct expr *value)
{
    const long two_to_52 = 0x4330000000000000, two_to_84 = 0x4530000000000000;
    long sign = type_is_signed(value->type->base) ? 1L << 31 : 0;
    const struct type *words = integers_like(value->type, false), *reals = reals_like(value->type);
    value = register_as(b, words, value);
    struct expr *low =
        register_binary(b, OP_BIT_OR, register_binary(b, OP_BIT_AND, value, word(b, 0xffffffff)), word(b, two_to_52));
    struct expr *high = register_binary(b, OP_BIT_XOR, register_binary(b, OP_SHIFT_RIGHT, value, word(b, 32)),
                                        word(b, two_to_84 | sign));
    high = register_binary(b, OP_SUBTRACT, register_as(b, reals, high),
                           register_constant(b, words, two_to_84 | sign | 1L << 20));
    return register_binary(b, OP_ADD, high, register_as(b, reals, low));
}

static struct expr *converted_lanes(struct builder *b, struct expr *value, const struct type *type)
{
    const char *spelling = arena_format("__typeof__(%s __attribute__((vector_size(%ld))))",
                                        type_basic_spelling(type->base->kind), type_size(type));
    return define(
        b, build_external_call("__builtin_convertvector", type, EXPRS(value, build_external(spelling, type, b->at))));
}

struct expr *register_convert(struct builder *b, struct expr *value, const struct type *lane)
{
    const struct type *from = value->type->base, *type = register_like(value, lane);
    bool are_integers = type_is_integer(from) && type_is_integer(lane);
    if (from->kind == lane->kind || (are_integers && type_size(from) == type_size(lane)))
        return register_as(b, type, value);
    if (are_integers && type_size(lane) == 4)
        return register_as(b, type, register_half(b, register_pack(b, value, value), 0));
    struct expr *resized = resized_by_instruction(b, value, type);
    if (resized)
        return resized;
    if (lane->kind == TYPE_DOUBLE && type_is_integer(from) && from->kind != TYPE_INT && b->target.is_x86 &&
        type_size(type) < WIDE && !b->options->fast_math)
        return double_from_halves(b, register_convert(b, value, integer_type(8, type_is_signed(from))));
    return converted_lanes(b, value, type);
}

/* ---- Moving lanes ---- */

struct expr *shuffled(struct builder *b, struct expr *first, struct expr *second, expr_list order)
{
    const struct type *type = register_type(first->type->base, order.count);
    expr_list arguments = EXPRS(first, second);
    if (!b->options->host_is_clang)
        LIST_PUSH(arguments, register_of(b, integers_like(type, true), order));
    else
        LIST_EACH(lane, order)
            LIST_PUSH(arguments, *lane);
    const char *name = b->options->host_is_clang ? "__builtin_shufflevector" : "__builtin_shuffle";
    return define(b, build_external_call(name, type, arguments));
}

static expr_list lane_numbers(const struct builder *b, long first, long count, long step)
{
    expr_list numbers = {0};
    while (numbers.count < count)
        LIST_PUSH(numbers, int_constant(b, first + numbers.count * step));
    return numbers;
}

struct expr *register_half(struct builder *b, struct expr *value, int which)
{
    long lanes = value->type->length / 2, bytes = type_size(value->type);
    const struct type *type = register_type(value->type->base, lanes), *doubles = filling(bytes / 2, TYPE_DOUBLE);
    if (b->options->host_is_clang)
        return shuffled(b, value, value, lane_numbers(b, which * lanes, lanes, 1));
    if (!b->target.is_x86) {
        expr_list scalars = {0};
        while (scalars.count < lanes)
            LIST_PUSH(scalars, register_lane(b, value, which * (int)lanes + scalars.count));
        return register_of(b, type, scalars);
    }
    expr_list arguments = EXPRS(cast_to(filling(bytes, TYPE_DOUBLE), value), int_constant(b, which));
    return register_as(b, type,
                       bytes == WIDE ? x86_wide_builtin(b, "extractf64x4", doubles, arguments, false)
                                     : x86_call("vextractf128_pd256", doubles, arguments));
}

struct expr *register_join(struct builder *b, struct expr *low, struct expr *high)
{
    long lanes = 2 * low->type->length, bytes = 2 * type_size(low->type);
    const struct type *type = register_type(low->type->base, lanes);
    if (b->options->host_is_clang)
        return shuffled(b, low, high, lane_numbers(b, 0, lanes, 1));
    if (!b->target.is_x86) {
        expr_list scalars = {0};
        while (scalars.count < lanes)
            LIST_PUSH(scalars,
                      register_lane(b, scalars.count < lanes / 2 ? low : high, scalars.count % (int)(lanes / 2)));
        return register_of(b, type, scalars);
    }
    const struct type *halves = filling(bytes / 2, TYPE_DOUBLE), *doubles = filling(bytes, TYPE_DOUBLE);
    struct expr *whole = x86_call(bytes == WIDE ? "pd512_256pd" : "pd256_pd", doubles, EXPRS(cast_to(halves, low)));
    expr_list arguments = EXPRS(whole, cast_to(halves, high), int_constant(b, 1));
    return register_as(b, type,
                       bytes == WIDE ? x86_wide_builtin(b, "insertf64x4", doubles, arguments, false)
                                     : x86_call("vinsertf128_pd256", doubles, arguments));
}

struct expr *register_pack(struct builder *b, struct expr *first, struct expr *second)
{
    const struct type *ints = filling(type_size(first->type), TYPE_INT);
    return shuffled(b, cast_to(ints, first), cast_to(ints, second), lane_numbers(b, 0, ints->length, 2));
}

struct expr *register_evens_and_odds(struct builder *b, struct expr *first, struct expr *second)
{
    long lanes = first->type->length;
    expr_list order = lane_numbers(b, 0, lanes / 2, 2);
    LIST_EACH(odd, lane_numbers(b, lanes + 1, lanes / 2, 2))
        LIST_PUSH(order, *odd);
    return shuffled(b, first, second, order);
}

expr_list register_zip(struct builder *b, struct expr *first, struct expr *second)
{
    long lanes = first->type->length;
    expr_list orders[2] = {{0}};
    for (long place = 0; place < 2 * lanes; place++)
        LIST_PUSH(orders[place / lanes], int_constant(b, place % 2 * lanes + place / 2));
    return EXPRS(shuffled(b, first, second, orders[0]), shuffled(b, first, second, orders[1]));
}

struct expr *register_unzip(struct builder *b, struct expr *low, struct expr *high, int which)
{
    long lanes = low->type->length;
    if (type_size(low->type) != 2 * HALF || lane_bytes(low) != 4)
        return shuffled(b, low, high, lane_numbers(b, which, lanes, 2));
    /* AVX2 shuffles fastest within halves, and then by pairs. */
    expr_list within = {0}, across = {0};
    for (long lane = 0; lane < lanes; lane++)
        LIST_PUSH(within, int_constant(b, lane / 2 % 2 * lanes + lane / 4 * 4 + lane % 2 * 2 + which));
    for (long pair = 0; pair < lanes / 2; pair++)
        LIST_PUSH(across, int_constant(b, pair % 2 * 2 + pair / 2));
    struct expr *pairs = register_as(b, filling(2 * HALF, TYPE_DOUBLE), shuffled(b, low, high, within));
    return register_as(b, low->type, shuffled(b, pairs, pairs, across));
}

/* Alternates the lanes of two registers from the lower or upper half of each 16 bytes. */
static struct expr *interleaved(struct builder *b, struct expr *first, struct expr *second, int half)
{
    long lanes = first->type->length, side = HALF / lane_bytes(first);
    expr_list order = {0};
    for (long lane = 0; lane < lanes; lane++)
        LIST_PUSH(order, int_constant(b, lane % 2 * lanes + lane / side * side + half * side / 2 + lane % side / 2));
    return shuffled(b, first, second, order);
}

expr_list register_transpose(struct builder *b, expr_list rows)
{
    for (int done = 1; done < rows.count; done *= 2) {
        expr_list mixed = {0};
        for (int row = 0; row < rows.count; row++)
            LIST_PUSH(mixed, interleaved(b, rows.items[row / 2], rows.items[row / 2 + rows.count / 2], row % 2));
        rows = mixed;
    }
    return rows;
}

expr_list registers_regrouped(struct builder *b, expr_list registers, long lanes)
{
    long now = first_of(registers)->type->length;
    if (now == lanes)
        return registers;
    expr_list regrouped = {0};
    for (int i = 0; now > lanes && i < 2 * registers.count; i++)
        LIST_PUSH(regrouped, register_half(b, registers.items[i / 2], i % 2));
    for (int i = 0; now < lanes && i < registers.count; i += 2)
        LIST_PUSH(regrouped, register_join(b, registers.items[i], registers.items[i + 1]));
    return registers_regrouped(b, regrouped, lanes);
}

/* ---- Memory ---- */

bool has_masked_access(const struct builder *b, const struct type *element)
{
    return b->target.is_x86 && type_size(element) >= 4;
}

static const char *unaligned_name(enum type_kind element, long bytes)
{
    return arena_format("ferry_unaligned_%d_%ld", (int)element, bytes);
}

void declare_unaligned_registers(struct text *out)
{
    for (enum type_kind kind = TYPE_CHAR; kind <= TYPE_DOUBLE; kind++)
        for (long bytes = 2 * type_size(type_basic(kind)); bytes <= WIDE && lane_type(type_basic(kind)); bytes *= 2)
            text_format(out, "typedef %s %s __attribute__((vector_size(%ld), aligned(1)));\n",
                        type_basic_spelling(kind), unaligned_name(kind, bytes), bytes);
}

/* The vector at any address. It has the elements' own type, so that it aliases what they do. Only a typedef can lower
 * its alignment, so the cast is spelled as a call. */
static struct expr *vector_at(const struct type *element, long lanes, struct expr *address)
{
    const struct type *type = register_type(type_basic(element->kind), lanes);
    const char *cast = arena_format("(%s *)", unaligned_name(element->kind, type_size(type)));
    return new_node(EXPR_DEREFERENCE, OP_ADD, type,
                    EXPRS(build_external_call(cast, type_pointer(type), EXPRS(address))));
}

/* gcc widens bytes and shorts one at a time, unless it is told the instruction. */
static struct expr *widened(struct builder *b, const struct type *element, struct expr *raw)
{
    const struct type *ints = register_like(raw, INT_TYPE);
    if (!is_gcc_on_x86(b))
        return converted_lanes(b, raw, ints);
    bool is_byte = type_size(element) == 1;
    long bytes = type_size(raw->type);
    if (bytes < HALF)
        raw = register_of(b, register_type(integer_type(bytes, false), HALF / bytes),
                          EXPRS(cast_to(integer_type(bytes, false), raw)));
    raw = cast_to(filling(type_size(raw->type), is_byte ? TYPE_CHAR : TYPE_SHORT), raw);
    const char *stem = arena_format("pmov%cx%cd", type_is_signed(element) ? 's' : 'z', is_byte ? 'b' : 'w');
    return resizing_builtin(b, stem, type_size(ints), ints, raw, false);
}

/* A load that may pass the end of its array, which a sanitizer must not see. */
static struct expr *peeked(struct builder *b, const struct type *element, long lanes, struct expr *address)
{
    const struct type *type = register_type(type_basic(element->kind), lanes), *words = type_basic(TYPE_ULONG);
    expr_list pieces = {0};
    while (8 * pieces.count < type_size(type))
        LIST_PUSH(pieces,
                  snapshot(b, build_external_call("ferry_peek", words, EXPRS(address, word(b, 8L * pieces.count)))));
    if (pieces.count > 1)
        return register_as(b, type, register_of(b, register_type(words, pieces.count), pieces));
    return register_as(b, type, cast_to(integer_type(type_size(type), false), first_of(pieces)));
}

/* Loads, or stores `value`, in the lanes of `mask`. */
static struct expr *masked_access(struct builder *b, struct expr *address, struct expr *value, struct expr *mask)
{
    const struct type *reals = reals_like(mask->type), *result = value ? type_basic(TYPE_VOID) : reals;
    if (type_size(reals) == WIDE)
        return x86_call(arena_format("%sup%c512_mask", value ? "store" : "load", real_letter(reals)), result,
                        EXPRS(cast_to(type_pointer(reals->base), address),
                              value ? cast_to(reals, value) : register_constant(b, reals, 0), register_bits(b, mask)));
    expr_list arguments = EXPRS(cast_to(type_pointer(reals), address), mask);
    if (value)
        LIST_PUSH(arguments, cast_to(reals, value));
    return x86_call(arena_format("mask%sp%c%s", value ? "store" : "load", real_letter(reals),
                                 type_size(reals) == FULL ? "256" : ""),
                    result, arguments);
}

struct expr *register_load(struct builder *b, const struct type *element, long lanes, struct expr *address,
                           struct expr *mask)
{
    if (type_size(element) < 4)
        return widened(b, element,
                       mask ? peeked(b, element, lanes, address) : snapshot(b, vector_at(element, lanes, address)));
    struct expr *loaded = mask ? masked_access(b, address, NULL, mask) : vector_at(element, lanes, address);
    return snapshot(b, cast_to(register_type(lane_type(element), lanes), loaded));
}

void register_store(struct builder *b, const struct type *element, struct expr *address, struct expr *value,
                    struct expr *mask)
{
    struct expr *place = vector_at(element, value->type->length, address);
    if (mask)
        emit(b, new_expression(masked_access(b, address, value, mask)));
    else
        emit_assignment(b, place, type_size(element) < 4 ? converted_lanes(b, value, place->type) : value);
}

struct expr *register_gather(struct builder *b, const struct type *element, struct expr *base, struct expr *index,
                             long scale, struct expr *mask)
{
    const struct type *type = register_like(index, lane_type(element)), *reals = reals_like(type);
    bool is_long = lane_bytes(index) == 8, is_double = type_size(element) == 8;
    bool is_wide = type_size(type) == WIDE || type_size(index->type) == WIDE;
    const char *name;
    if (b->options->host_is_clang)
        name = arena_format("gather%c_p%c%s", is_long ? 'q' : 'd', real_letter(reals),
                            type_size(type) == FULL || is_long ? "256" : "");
    else if (is_long && !is_double)
        name = is_wide ? "gatherdiv16sf" : "gatherdiv4sf256";
    else
        name = arena_format("gather%civ%ld%cf", is_long ? 'd' : 's', type->length, real_letter(reals));
    mask = mask ? mask : register_constant(b, integers_like(type, true), -1);
    expr_list arguments = EXPRS(register_constant(b, reals, 0), cast_to(type_pointer(reals->base), base),
                                cast_to(integers_like(index->type, true), index),
                                is_wide ? register_bits(b, mask) : cast_to(reals, mask), int_constant(b, scale));
    return snapshot(b, cast_to(type, x86_call(name, reals, arguments)));
}
